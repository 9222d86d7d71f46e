"""One run and its bundle: manifest.json, audit.json, trace.jsonl and artifacts/."""

import hashlib
import platform
import secrets
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from opentelemetry.trace import Span

from apab import __version__
from apab.formats.project_file import Project
from apab.runs.records import FORMAT_VERSION, JsonList, append_line, encode
from apab.runs.redaction import Redaction
from apab.runs.store import Store
from apab.runs.tracing import Trace, end_span, span_id
from apab.runs.usage import ProviderUsage
from apab.runs.workspace import Workspace, write_atomically

_DEPENDENCIES = ("numpy", "scipy", "finufft", "h5py", "matplotlib", "pydantic", "mcp")


@dataclass(frozen=True)
class CallRecord:
    """One tool call in full, before any redaction."""

    tool: str
    arguments: Mapping[str, Any]
    result: dict[str, Any] | None
    error: str | None
    duration_s: float
    artifacts: list[Path]


class Run:
    """Records are written as they happen. Use it as a context manager, so that it is closed."""

    def __init__(self, project: Project, frontend: str) -> None:
        config = project.config
        self.project = project
        self.workspace = Workspace(project)
        self.store = Store(self.workspace.store)
        mode = config.llm.redaction_mode
        capture_mode = config.observability.capture_mode or mode
        self.redaction = Redaction(mode, capture_mode, self.workspace.key)

        started = datetime.now(UTC)
        self.id = f"{started:%Y%m%d-%H%M%S}-{started.microsecond // 1000:03}{secrets.token_hex(2)}"
        self.folder = self.workspace.runs / self.id
        shared, withheld = self.folder / "artifacts", self.workspace.private / self.id
        self._artifacts = shared if self.redaction.shares_artifacts else withheld
        self._records = shared if self.redaction.shares_records else withheld
        shared.mkdir(parents=True)
        self._records.mkdir(exist_ok=True)

        self._lock = threading.RLock()
        self._hashes: dict[Path, str] = {}
        self._audit = JsonList(self.folder / "audit.json")
        self.trace = Trace(self.folder / "trace.jsonl", config.observability.console_exporter)
        settings = config.model_dump(mode="json", exclude_unset=True)
        self.manifest: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "run_id": self.id,
            "frontend": frontend,
            "status": "running",
            "started_at": started,
            "finished_at": None,
            "trace_id": self.trace.id,
            "config_hash": self.redaction.config_hash(settings),
            "redaction_mode": mode,
            "dependency_versions": dependency_versions(),
            "provider": None,
            "model": None,
            "usage": ProviderUsage(),
        }
        self.save_record("project.json", encode(settings, indent=2))
        self._write_manifest()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close(error)

    def close(self, error: BaseException | None = None) -> None:
        with self._lock:
            if self.manifest["finished_at"]:
                return
            end_span(self.trace.root, error)
            for journal in self._records.glob("*.jsonl"):
                with journal.open("rb") as file:
                    self._hashes[journal] = hashlib.file_digest(file, "sha256").hexdigest()
            ending = "failed" if isinstance(error, Exception) else "interrupted"
            self.manifest["status"] = ending if error else "completed"
            self.manifest["finished_at"] = datetime.now(UTC)
            self._write_manifest()

    def save_artifact(self, stem: str, suffix: str, content: bytes) -> Path:
        """Keep data or a picture, under a name that no other artifact of this run has."""
        with self._lock:
            return self._save(self._artifacts / f"{len(self._hashes):03}-{stem}{suffix}", content)

    def save_record(self, name: str, content: bytes) -> Path:
        """Keep a file that shows the run's inputs in full."""
        with self._lock:
            return self._save(self._records / name, content)

    def log_message(self, message: object) -> None:
        """Add one message to the record of the conversation."""
        with self._lock:
            append_line(self._records / "conversation.jsonl", message)

    def use_model(self, provider: str, model: str) -> None:
        with self._lock:
            self.manifest.update(provider=provider, model=model)
            self._write_manifest()

    def log_usage(self, usage: ProviderUsage) -> None:
        with self._lock:
            self.manifest["usage"] += usage
            self._write_manifest()

    def log_call(self, call: CallRecord, span: Span) -> None:
        """Journal a finished call: in full where that is allowed, and redacted in the audit."""
        redaction = self.redaction
        outcome = encode(call.result).decode() if call.error is None else call.error
        span.set_attributes(
            {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": call.tool}
            | redaction.span_attributes("apab.arguments", call.arguments)
            | redaction.span_attributes("apab.result", outcome)
        )
        entry = {
            "tool": call.tool,
            "arguments": redaction.audit_arguments(call.arguments),
            "args_hash": redaction.keyed_hash(call.arguments),
            "result_summary": redaction.audit_summary(outcome),
            "status": "ok" if call.error is None else "error",
            "duration_s": call.duration_s,
            "trace_id": self.trace.id,
            "span_id": span_id(span),
            "artifacts": self._bundled_hashes(call.artifacts),
        }
        full = {name: getattr(call, name) for name in ("tool", "arguments", "result", "error")}
        with self._lock:
            append_line(self._records / "calls.jsonl", {"span_id": entry["span_id"], **full})
            self._audit.append(entry)

    def _save(self, path: Path, content: bytes) -> Path:
        path.write_bytes(content)
        self._hashes[path] = hashlib.sha256(content).hexdigest()
        return path

    def _bundled_hashes(self, paths: list[Path]) -> dict[str, str]:
        return {
            f"artifacts/{path.name}": self._hashes[path]
            for path in paths
            if path.parent.parent == self.folder
        }

    def _write_manifest(self) -> None:
        manifest = {**self.manifest, "artifacts": self._bundled_hashes(list(self._hashes))}
        write_atomically(self.folder / "manifest.json", encode(manifest, indent=2))


@cache
def dependency_versions() -> dict[str, str]:
    versions = {name: version(name) for name in _DEPENDENCIES}
    return {"apab": __version__, "python": platform.python_version(), **versions}
