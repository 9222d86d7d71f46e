"""Calls as they go, on standard error."""

from collections.abc import Mapping
from typing import Any

from apab.agent.listener import AgentListener
from apab.cli.activity import Activity
from apab.cli.terminal import tell
from apab.errors import ApabError
from apab.runs.records import encode
from apab.tools.dispatcher import Listener, Outcome


class ToolWatcher(Listener):
    """Shows each call's progress, and leaves nothing behind."""

    def __init__(self, activity: Activity) -> None:
        self._activity = activity

    def tool_started(self, name: str, arguments: Mapping[str, Any]) -> None:
        self._activity.begin(name)

    def tool_progressed(self, done: int, total: int) -> None:
        self._activity.advance(done, total)

    def tool_finished(self, outcome: Outcome) -> None:
        self._activity.begin()


class StepWatcher(ToolWatcher):
    """On a terminal, also ticks off each call."""

    def tool_finished(self, outcome: Outcome) -> None:
        super().tool_finished(outcome)
        if self._activity.visible:
            took = "cached" if outcome.cached else f"{outcome.duration_s:.2f} s"
            tell(f"✓ {outcome.tool.name} ({took})", "good")


class AgentWatcher(StepWatcher, AgentListener):
    """Also tells what the model asks for and gets wrong, terminal or not."""

    def model_asked(self) -> None:
        self._activity.begin("Waiting for the model")

    def model_remarked(self, text: str) -> None:
        tell(text, "faint")

    def model_corrected(self, reason: str) -> None:
        tell(reason, "warning")

    def tool_started(self, name: str, arguments: Mapping[str, Any]) -> None:
        tell(f"→ {name} {encode(arguments).decode()}", "faint")
        super().tool_started(name, arguments)

    def tool_failed(self, name: str, error: ApabError) -> None:
        tell(f"✗ {name}: {error}", "bad")
