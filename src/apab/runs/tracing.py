"""OpenTelemetry spans of one run, written to trace.jsonl as each ends."""

import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from opentelemetry.context import Context
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, SpanLimits, TracerProvider
from opentelemetry.sdk.trace.export import (
    ConsoleSpanExporter,
    SimpleSpanProcessor,
    SpanExporter,
    SpanExportResult,
)
from opentelemetry.sdk.trace.sampling import ALWAYS_ON
from opentelemetry.trace import (
    Span,
    StatusCode,
    format_span_id,
    format_trace_id,
    set_span_in_context,
)

from apab import __version__
from apab.runs.records import append_line


class Trace:
    """A private tracer: it neither reads nor feeds the process's global one."""

    def __init__(self, path: Path, console: bool) -> None:
        path.touch()
        provider = TracerProvider(
            sampler=ALWAYS_ON,
            resource=Resource({"service.name": "apab", "service.version": __version__}),
            shutdown_on_exit=False,
            span_limits=SpanLimits(
                max_span_attributes=SpanLimits.UNSET, max_span_attribute_length=SpanLimits.UNSET
            ),
        )
        # OTEL_SDK_DISABLED is meant for telemetry. It must not switch off the audit trail.
        provider._disabled = False
        provider.add_span_processor(SimpleSpanProcessor(_FileExporter(path)))
        if console:
            provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=sys.stderr)))
        self._tracer = provider.get_tracer("apab")
        self.root = self._tracer.start_span("apab.session", Context())
        self.id = format_trace_id(self.root.get_span_context().trace_id)

    @contextmanager
    def span(self, name: str, parent: Span | None = None) -> Iterator[Span]:
        span = self._tracer.start_span(name, set_span_in_context(parent or self.root, Context()))
        try:
            yield span
        except BaseException as error:
            end_span(span, error)
            raise
        end_span(span, None)


def end_span(span: Span, error: BaseException | None) -> None:
    """Of an error only the type is recorded here, since its text may hold design values."""
    if error:
        span.set_attribute("error.type", type(error).__name__)
    span.set_status(StatusCode.ERROR if error else StatusCode.OK)
    span.end()


def span_id(span: Span) -> str:
    return format_span_id(span.get_span_context().span_id)


class _FileExporter(SpanExporter):
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        for span in spans:
            start_ns, end_ns = span.start_time or 0, span.end_time or 0
            record = {
                "name": span.name,
                "trace_id": format_trace_id(span.context.trace_id),
                "span_id": format_span_id(span.context.span_id),
                "parent_span_id": format_span_id(span.parent.span_id) if span.parent else None,
                "start_time": datetime.fromtimestamp(start_ns / 1e9, UTC),
                "duration_s": (end_ns - start_ns) / 1e9,
                "status": span.status.status_code.name.lower(),
                "attributes": dict(span.attributes or {}),
            }
            with self._lock:
                append_line(self._path, record)
        return SpanExportResult.SUCCESS
