import pytest

from apab.errors import InputError
from apab.formats.project_file import Project, write_project_file

CLEAN = "project:\n  name: café\narray:\n  nx: 8\n  ny: 8\n  freq_hz: 28e9\n  taper: taylor\n"


def load(folder, content):
    path = folder / "apab.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Project.load(path).config


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("array", "Array").replace("taylor", "Taylor").replace("nx", "NX"),
        CLEAN.replace("28e9", "28 GHz").replace("8\n", "08\n"),
        CLEAN + "llm:\nrequirements:\n",
    ],
)
def test_files_as_people_save_them(folder, content):
    assert load(folder, content).stored_fields() == load(folder, CLEAN).stored_fields()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "llm:\n  redaction: strict\n", "llm.redaction: .*did you mean redaction_mode"),
        (CLEAN + "  nx: 16\n", "line 8: .*duplicate key"),
        (CLEAN.replace("  ny", "\tny"), "line 5"),
        (CLEAN.encode("latin-1"), "UTF-8"),
        (CLEAN.replace("nx: 8", "nx: 0"), r"array\.nx = 0"),
        (CLEAN + "sweep:\n  freq_start_hz: 28e9\n", "unit_cell: is required with sweep"),
        (CLEAN + "requirements: [gain is high]\n", r"requirements\[0\] = 'gain is high'"),
        ("project: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("", "holds no sections"),
        pytest.param("#" * 2_000_000, "larger than the limit", id="huge"),
    ],
)
def test_bad_files_name_the_cause(folder, content, message):
    with pytest.raises(InputError, match=message):
        load(folder, content)


@pytest.mark.parametrize(
    "line", ["api_key: sk-secret", "api_key_env: sk-secret", "base_url: http://me:sk-secret@host"]
)
def test_a_key_in_the_file_is_refused_without_being_repeated(folder, line):
    with pytest.raises(InputError, match=r"api_key_env") as raised:
        load(folder, f"{CLEAN}llm:\n  {line}\n")
    assert "sk-secret" not in str(raised.value)


@pytest.mark.parametrize(
    "name", ["no", "007", 'a: "b" #c', "x\nllm: {}", "天线 👩\u200d🔬", "a b " * 40]
)
def test_any_name_survives_the_scaffold(folder, name):
    path = write_project_file(folder, name, quickstart=False)
    assert Project.load(path).config.project.name == name
