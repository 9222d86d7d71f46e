"""Tools and calls in OpenAI's "function" format, which Ollama and many other servers share."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from apab.providers.protocol import ToolCall, ToolSpec, new_call_id


def function(tool: ToolSpec) -> dict[str, Any]:
    return {"name": tool.name, "description": tool.description, "parameters": tool.input_schema}


def function_tool(tool: ToolSpec) -> dict[str, Any]:
    return {"type": "function", "function": function(tool)}


def without_reasoning(text: str) -> str:
    """A server that does not know a model's template leaves its reasoning at the text's head."""
    return text.rpartition("</think>")[2]


def written_call(call: ToolCall) -> dict[str, str]:
    return {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)}


def read_call(call_id: str | None, called: Mapping[str, Any]) -> ToolCall:
    """The arguments may be an object, or the text of one that a model wrote and nobody checked."""
    name, call_id = called["name"], call_id or new_call_id()
    arguments = written = called.get("arguments") or {}
    if isinstance(written, str):
        with suppress(ValueError):
            arguments = json.loads(written, parse_constant=str)
    if isinstance(arguments, dict):
        return ToolCall(name, arguments, call_id)
    return ToolCall(name, {}, call_id, unreadable=str(written))
