import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from samples import ARRAY, read_bundle
from scripted_ollama import calls, says

from apab.cli import commands

EXAMPLE = Path(__file__).parents[2] / "examples" / "mmwave_28ghz.yaml"


@pytest.fixture
def quick(folder, monkeypatch):
    """As `apab`, but in this process, which has loaded the numerical libraries already."""
    monkeypatch.chdir(folder)

    def command(*arguments):
        done = CliRunner().invoke(commands, arguments, catch_exceptions=False)
        return subprocess.CompletedProcess(arguments, done.exit_code, done.stdout, done.stderr)

    return command


def test_quickstart_is_the_example_and_meets_its_requirements(apab, folder):
    assert apab("init", "--quickstart").returncode == 0
    assert (folder / "apab.yaml").read_text("utf-8").endswith(EXAMPLE.read_text("utf-8"))
    done = apab("run")
    assert (done.returncode, done.stderr) == (0, "")
    for text in ("eirp_dbw >=", "Free-space path loss", " met", "report.html"):
        assert text in done.stdout
    assert "Warning" not in done.stdout

    bundle = read_bundle(folder)
    steps = ["project_validate", "edgefem_run_unit_cell", "pattern_compute", "system_evaluate"]
    assert [entry["tool"] for entry in bundle.audit[:4]] == steps
    report = (bundle.path / "artifacts" / "report.html").read_text("utf-8")
    assert report.count("data:image/png") == len(list(bundle.path.glob("artifacts/*.png"))) == 6


def test_init_never_overwrites(quick, folder):
    assert quick("init", "--dir", "new", "--name", "first").returncode == 0
    again = quick("init", "--dir", "new", "--quickstart")
    assert (again.returncode, "already exists" in again.stderr) == (2, True)
    assert "first" in (folder / "new" / "apab.yaml").read_text()
    assert quick("run", "new/apab.yaml").returncode == 0


def test_an_unmet_requirement_exits_3_and_the_report_escapes_text(quick, write_project):
    name = "<script>alert(1)</script>"
    write_project(project={"name": name}, array=ARRAY, requirements=["directivity_dbi >= 30"])
    done = quick("run", "--json")
    summary = json.loads(done.stdout)
    assert (done.returncode, summary["requirements_met"]) == (3, False)
    assert summary["requirements"][0]["margin"] == pytest.approx(23.039 - 30, abs=1e-3)
    report = Path(summary["report"]).read_text("utf-8")
    assert "<script>a" not in report
    assert "&lt;script&gt;" in report


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run"], "`apab init` writes one"),
        (["tool", "call", "pattern_compute", "--args", "{nx: 8"], "close each bracket"),
        (["tool", "call", "pattern_compute", "--args", '{"nx": NaN}'], "nx = nan"),
    ],
)
def test_bad_input_exits_2_without_a_traceback(apab, arguments, message):
    done = apab(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_one_tool_from_the_shell(quick, folder):
    assert "pattern_compute" in quick("tool", "list").stdout
    done = quick("tool", "call", "pattern_compute", "--args", json.dumps(ARRAY))
    assert json.loads(done.stdout)["directivity_dbi"] == pytest.approx(23.039, abs=1e-3)
    assert read_bundle(folder).manifest["status"] == "completed"


def test_a_prompt_is_answered_and_the_files_requirements_are_judged(quick, ollama, write_project):
    write_project(llm=ollama.settings, array=ARRAY, requirements=["directivity_dbi >= 30"])
    ollama.script = [calls("pattern_compute", **ARRAY), says("[bold]All met.\x1b[2J")]
    done = quick("run", "--prompt", "Check it.")
    assert done.returncode == 3
    assert "[bold]All met.[2J" in done.stdout
    assert "23.04 dBi" in done.stdout
    assert "NOT MET" in done.stdout
    assert "directivity_dbi >= 30" in ollama.requests[0]["messages"][0]["content"]


def test_a_conversation_keeps_its_context_through_a_failure(apab, ollama, write_project):
    write_project(llm=ollama.settings)
    ollama.script = [calls("pattern_compute", **ARRAY), says("One."), (500, {}), says("Three.")]
    done = apab("design", stdin="first\nsecond\n\nthird\nexit\n")
    assert done.returncode == 1, done.stderr
    assert "One." in done.stdout
    assert "Three." in done.stdout
    asked = [m["content"] for m in ollama.requests[-1]["messages"] if m["role"] == "user"]
    assert asked == ["first", "second", "third"]


def test_doctor_checks_the_model(quick, ollama, write_project):
    write_project(llm=ollama.settings)
    assert quick("doctor").returncode == 0
    ollama.capabilities = ["completion"]
    done = quick("doctor", "--json")
    (failure,) = (check for check in json.loads(done.stdout)["checks"] if not check["ok"])
    assert (done.returncode, failure["name"]) == (1, "Model")
    assert "llm.model" in failure["detail"]


def test_listing_the_tools_loads_no_numerics():
    code = "import sys, apab.cli, apab.tools.registry as r; r.all_tools(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "apab.tools.builtin.pattern" in loaded
    assert not {"numpy", "matplotlib", "h5py"} & set(loaded)
