import pytest
from samples import ARRAY

from apab.errors import InputError
from apab.formats.project_file import Project
from apab.runs.bundle import Run
from apab.tools.dispatcher import Dispatcher


def linked(*paths):
    return [pytest.param(path, marks=pytest.mark.symlinks) for path in paths]


@pytest.fixture
def outside(folder, run, request):
    path = folder.parent / "outside"
    path.mkdir()
    (path / "apab.yaml").write_text("project: {name: elsewhere}")
    if not request.node.get_closest_marker("symlinks"):
        return path
    for base in (folder, run.workspace.root):
        (base / "link").symlink_to(path)
    (folder / "sub").mkdir()
    (folder / "sub" / "apab.yaml").symlink_to(path / "apab.yaml")
    (run.workspace.root / "dangling.png").symlink_to(path / "new.png")
    return path


@pytest.mark.parametrize(
    "path",
    ["../outside/apab.yaml", "{outside}/apab.yaml", *linked("link/apab.yaml", "link", "sub")],
)
def test_reading_outside_the_project_is_refused(call, outside, path):
    with pytest.raises(InputError, match=r"outside the project folder.*read_paths"):
        call("project_validate", path=path.format(outside=outside))


@pytest.mark.symlinks
def test_a_listed_folder_may_be_read(write_project, outside):
    project = Project.load(write_project(project={"name": "a", "read_paths": ["../outside"]}))
    with Run(project, "test") as run:
        outcome = Dispatcher(run).call("project_validate", {"path": "link/apab.yaml"})
    assert outcome.json["name"] == "elsewhere"


def test_the_workspace_key_may_not_be_read(call):
    with pytest.raises(InputError, match="private"):
        call("project_validate", path="workspace/private/key/hmac")


@pytest.mark.parametrize(
    "path",
    [
        "../a.png",
        "workspace/../a.png",
        "{outside}/a.png",
        "{outside}/../project/a.png",
        *linked("link/a.png", "workspace/link/a.png", "dangling.png"),
        "runs/a.png",
        "workspace/store/a.png",
        "nul\0.png",
        "apab.yaml",
    ],
)
def test_writing_outside_the_workspace_is_refused(call, folder, outside, path):
    with pytest.raises(InputError, match="output_path = "):
        call("pattern_plot_cuts", **ARRAY, output_path=path.format(outside=outside))
    assert not [found for found in folder.parent.rglob("*.png") if not found.is_symlink()]


@pytest.mark.parametrize(
    "path", ["plots/a.svg", "workspace/plots/a.svg", "{folder}/workspace/plots/a.svg"]
)
def test_an_output_path_may_be_written_three_ways(call, folder, path):
    result = call("pattern_plot_cuts", **ARRAY, output_path=path.format(folder=folder))
    assert result["output_path"] == "workspace/plots/a.svg"
    assert "<svg" in (folder / result["output_path"]).read_text(encoding="utf-8")


def test_a_scaffold_stays_in_the_workspace_and_is_never_overwritten(call, outside):
    path = call("project_init", name="../../panel")["path"]
    assert path.startswith("workspace/projects/")
    assert call("project_validate", path=path)["name"] == "../../panel"
    with pytest.raises(InputError, match="already exists"):
        call("project_init", name="../../panel")
    with pytest.raises(InputError, match="outside the workspace"):
        call("project_init", name="a", path=str(outside / "new"))


def test_an_id_is_not_a_path(call):
    with pytest.raises(InputError, match="is not the id of a result"):
        call("pattern_compute", design="../../apab")
