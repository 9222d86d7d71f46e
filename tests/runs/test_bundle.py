import hashlib
import json
import math
from concurrent.futures import ThreadPoolExecutor

import pytest
from samples import ARRAY, read_bundle

from apab.errors import InputError
from apab.formats.project_file import Project
from apab.pipeline import run_pipeline
from apab.runs.bundle import Run
from apab.runs.workspace import Workspace
from apab.tools.dispatcher import Dispatcher


def test_each_call_is_on_disk_before_it_returns(call, folder):
    call("pattern_compute", **ARRAY)
    with pytest.raises(InputError):
        call("pattern_compute", **ARRAY | {"dx_m": math.nan})
    bundle = read_bundle(folder)
    assert bundle.manifest["status"] == "running"
    assert [entry["status"] for entry in bundle.audit] == ["ok", "error"]
    assert [span["status"] for span in bundle.spans] == ["ok", "error"]
    assert bundle.audit[0]["arguments"] == ARRAY
    assert "dx_m = nan" in bundle.audit[1]["result_summary"]


@pytest.mark.parametrize(
    "environment", [{}, {"OTEL_SDK_DISABLED": "true", "OTEL_TRACES_SAMPLER": "always_off"}]
)
def test_the_three_files_share_one_trace(write_project, folder, monkeypatch, environment):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    with Run(Project.load(write_project()), "test") as run, ThreadPoolExecutor(4) as pool:
        designs = [ARRAY | {"nx": nx} for nx in range(1, 13)]
        list(pool.map(lambda design: Dispatcher(run).call("pattern_compute", design), designs))
    bundle = read_bundle(folder)
    *tools, session = bundle.spans
    assert {record["trace_id"] for record in (bundle.manifest, *bundle.audit, *bundle.spans)} == {
        run.trace.id
    }
    assert int(run.trace.id, 16)
    assert session["name"] == "apab.session"
    assert {span["parent_span_id"] for span in tools} == {session["span_id"]}
    traced = {span["span_id"]: json.loads(span["attributes"]["apab.arguments"]) for span in tools}
    assert traced == {entry["span_id"]: entry["arguments"] for entry in bundle.audit}
    assert len(traced) == 12


def test_the_manifest_hashes_every_artifact(call, run, folder):
    call("pattern_compute", **ARRAY)
    run.close()
    bundle = read_bundle(folder)
    assert bundle.manifest["status"] == "completed"
    assert bundle.manifest["artifacts"] == {
        f"artifacts/{path.name}": hashlib.sha256(path.read_bytes()).hexdigest()
        for path in (bundle.path / "artifacts").iterdir()
    }


@pytest.mark.parametrize(
    ("error", "status"), [(RuntimeError, "failed"), (KeyboardInterrupt, "interrupted")]
)
def test_the_status_tells_how_the_run_ended(write_project, folder, error, status):
    with pytest.raises(error), Run(Project.load(write_project()), "test"):
        raise error
    assert read_bundle(folder).manifest["status"] == status


def run_with_canaries(write_project, folder, mode, **sections):
    array = {"nx": 4, "ny": 4, "freq_hz": 28e9, "steer_phi_deg": 123.456789}
    path = write_project(llm={"redaction_mode": mode}, array=array, **sections)
    with Run(Project.load(path), "test") as run:
        outcome = run_pipeline(run).outcomes[1]
        for name in ("canary_tool", "pattern_compute"):
            with pytest.raises(InputError):
                Dispatcher(run).call(name, array | {"taper": "canary"})
    return read_bundle(folder), outcome.json


def test_a_strict_bundle_holds_no_design_value(write_project, folder):
    bundle, result = run_with_canaries(write_project, folder, "strict")
    files = [path for path in bundle.path.rglob("*") if path.is_file()]
    assert {path.name for path in files} == {"manifest.json", "audit.json", "trace.jsonl"}
    for secret in ("123.4567", "canary", "steer_phi", result["id"]):
        assert not any(secret in path.read_text("utf-8") for path in files)
    assert (folder / result["data"]).is_file()
    assert "123.4567" in (folder / result["data"]).with_name("calls.jsonl").read_text("utf-8")


def test_metadata_only_keeps_names_and_capture_mode_overrides_spans(write_project, folder):
    observability = {"capture_mode": "strict"}
    bundle, _ = run_with_canaries(
        write_project, folder, "metadata_only", observability=observability
    )
    assert bundle.audit[1]["arguments"] == ["nx", "ny", "freq_hz", "steer_phi_deg"]
    assert "directivity_dbi" in bundle.audit[1]["result_summary"]
    assert "steer_phi" not in json.dumps(bundle.spans)
    assert {path.suffix for path in (bundle.path / "artifacts").iterdir()} == {".h5", ".png"}


def test_equal_calls_have_equal_hashes(call, folder):
    for arguments in (ARRAY, dict(reversed(ARRAY.items())), ARRAY | {"nx": 9}):
        call("pattern_compute", **arguments)
    first, reordered, other = (entry["args_hash"] for entry in read_bundle(folder).audit)
    assert first == reordered != other


def test_runs_that_start_together_share_one_key(write_project):
    project = Project.load(write_project())
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(lambda _: Workspace(project).key, range(8)))) == 1


def test_another_tools_argument_is_traced_to_that_tool(call):
    with pytest.raises(InputError, match="an argument of system_evaluate"):
        call("pattern_compute", **ARRAY, tx_power_w_per_elem=1)
