"""Canaries go into every input, and every byte that is written or exported is searched for them."""

import hashlib
import json
import re
import struct
import zipfile

import pytest
from receiver import Receiver
from samples import ARRAY, read_bundle
from scripted_ollama import calls, says

from apab.errors import ApabError
from apab.formats.project_file import Project
from apab.runs.bundle import Run
from apab.runs.records import canonical

KEY = "sk-lark-0123456789"
ANGLE = 123.456789
DESIGN = ARRAY | {"steer_theta_deg": 10, "steer_phi_deg": ANGLE}
CANARIES = (b"canary", b"123.4567", struct.pack("<d", ANGLE), b"steer_phi", b"array-", b"table-")


@pytest.fixture
def converse(cli, ollama, tables, write_project, folder, monkeypatch):
    def converse(mode, **observability):
        monkeypatch.setenv("MODEL_TOKEN", KEY)
        (folder / "canary.txt").write_text(f"{ANGLE} 2")
        write_project(
            project={"name": "canary project", "workspace": "workspace"},
            llm=ollama.settings | {"redaction_mode": mode, "api_key_env": "MODEL_TOKEN"},
            observability=observability,
            array=DESIGN,
        )
        ollama.script = [
            calls("pattern_compute", **DESIGN),
            calls("pattern_compute", **DESIGN),
            calls("table_load", path="canary.txt"),
            lambda table: calls("table_scale", table=table["id"], output_path="canary.csv"),
            calls("table_load", path="missing-canary.txt"),
            calls("canary_tool", canary=KEY),
            calls("pattern_compute", **DESIGN, taper=f"canary {KEY}"),
            says(f'{{"arguments": {{"canary": "{KEY}"}}}}'),
            (500, {"error": f"canary refused for {KEY}"}),
        ]
        done = cli("run", "--prompt", f"A canary array; my key is {KEY}.")
        assert (done.status, ollama.script) == (1, [])
        assert KEY not in done.text.rpartition("Error:")[2]
        return done

    return converse


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def unzipped(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def leaks(files, canaries=CANARIES):
    return {(name, c) for name in files for c in canaries if c in name.encode() + files[name]}


def plain_hashes(folder, bundle):
    """What anyone could compute from a guess at the design."""
    guesses = [*contents(folder).values(), canonical(DESIGN)]
    guesses += [canonical(json.loads(p.read_bytes())) for p in folder.rglob("project.json")]
    own = contents(bundle).values()
    return [hashlib.sha256(guess).hexdigest().encode() for guess in guesses if guess not in own]


def test_nothing_of_a_strict_run_shows_in_its_bundle_or_its_spans(converse, folder):
    with Receiver() as receiver:
        done = converse("strict", console_exporter=True, otlp_endpoint=receiver.address)
    bundle = read_bundle(folder)
    printed = "".join(re.findall(r"^\{$.*?^\}$", done.text, re.M | re.S))
    assert printed.count('"trace_id"') == len(receiver.spans) == len(bundle.spans)
    seen = contents(bundle.path) | {"console": printed.encode(), "sent": b"".join(receiver.bodies)}
    assert not leaks(seen, [*CANARIES, *plain_hashes(folder, bundle.path)])
    assert len(leaks(contents(folder / "workspace/private"))) > 10
    assert bundle.audit[0]["args_hash"] == bundle.audit[1]["args_hash"]


@pytest.mark.parametrize(
    ("mode", "capture_mode"), [("none", None), ("metadata_only", None), ("strict", "none")]
)
def test_a_strict_export_of_any_run_shows_nothing(converse, cli, folder, mode, capture_mode):
    converse(mode, capture_mode=capture_mode)
    bundle = read_bundle(folder)
    assert leaks(contents(bundle.path))
    assert not leaks(contents(folder), [KEY.encode()])
    assert cli("export", "latest", "--json").json["shows_design"]

    done = cli("export", "latest", "--redact", "strict", "--json").json
    files = unzipped(folder / done["path"])
    hashes = [*plain_hashes(folder, bundle.path), *map(str.encode, bundle.manifest["artifacts"])]
    hashes += [digest.encode() for digest in bundle.manifest["artifacts"].values()]
    assert (len(files), done["shows_design"]) == (3, False)
    assert not leaks(files, [*CANARIES, *hashes, bundle.manifest["seal"].encode()])
    found = cli("verify", done["path"], "--json").json
    assert (found["intact"], bool(found["seal_kept_in"])) == (True, True)
    shown = cli("show", folder / done["path"], "--json", cwd=folder.parent / "elsewhere").json
    assert (shown["calls"], shown["failed_calls"], shown["repeats"][0]["calls"]) == (7, 3, [1, 2])


def test_metadata_only_export_keeps_names_and_data_but_no_records(converse, cli, folder):
    converse("none")
    path = cli("export", "latest", "--redact", "metadata_only", "--json").json["path"]
    files = {name.partition("/")[2]: file for name, file in unzipped(folder / path).items()}
    assert {name.rpartition(".")[2] for name in files if name.startswith("artifacts")} == {"h5"}
    assert json.loads(files["audit.json"])[0]["arguments"] == list(DESIGN)
    assert not leaks({"trace": files["trace.jsonl"]}, [b"123.4567", b"array-", b"canary."])
    assert cli("verify", path).status == 0


@pytest.mark.parametrize("mode", ["none", "strict"])
def test_a_reply_is_on_disk_before_its_call_runs(cli, ollama, tables, write_project, folder, mode):
    class Watcher(float):
        def __radd__(self, other):
            seen.append(read_bundle(folder).spans)
            seen.append(next(folder.rglob("conversation.jsonl")).read_text("utf-8"))
            return other

        __array_ufunc__ = None

    seen, tables.error = [], Watcher()
    (folder / "t.txt").write_text("1")
    write_project(llm=ollama.settings | {"redaction_mode": mode})
    ollama.script = [calls("table_load", path="t.txt"), says("Done.")]
    assert cli("run", "--prompt", "Go.").status == 0
    (chat,), conversation = seen
    assert "t.txt" in conversation
    assert f"apab.reply.tool_calls{'.hash' * (mode == 'strict')}" in chat["attributes"]


def test_hashes_differ_between_workspaces(record):
    step, strict = ("pattern_compute", ARRAY), {"redaction_mode": "strict"}
    one, other = (record(step, llm=strict, project={"name": "a", "workspace": w}) for w in "xy")
    assert one.audit[0]["args_hash"] != other.audit[0]["args_hash"]


@pytest.mark.parametrize("name", ["canary.txt", "artifacts/canary.png", ".DS_Store"])
def test_a_file_put_in_an_open_strict_bundle_is_not_exported(write_project, cli, folder, name):
    with Run(Project.load(write_project(llm={"redaction_mode": "strict"})), "test") as run:
        (run.folder / name).write_text("canary")
        done = cli("export", "latest", "--json").json
    assert (done["shows_design"], leaks(unzipped(folder / done["path"]))) == (False, set())


def test_an_emptied_key_is_refused_since_anyone_could_reverse_its_hashes(record, folder):
    record()
    (folder / "workspace/private/key/hmac").write_bytes(b"")
    with pytest.raises(ApabError, match="key is damaged"):
        record()
