"""Google's Gemini, through `generateContent` of its Developer API."""

import json
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

import httpx2
from google.genai import Client, errors, types
from google.genai.client import DebugConfig

from apab.errors import ProviderError
from apab.providers.base import HttpProvider, Said
from apab.providers.connection import NO_KEY, tls_context
from apab.providers.history import system_text
from apab.providers.prices import Tokens
from apab.providers.protocol import Message, ToolCall, ToolSpec, new_call_id

# What the API takes in place of a signature, on a call that this model did not make.
_UNSIGNED = "skip_thought_signature_validator"
_CUT_OFF = ("MAX_TOKENS", "CONTINUATION")
_GARBLED = (
    "MALFORMED_FUNCTION_CALL",
    "MALFORMED_RESPONSE",
    "TOO_MANY_TOOL_CALLS",
    "UNEXPECTED_TOOL_CALL",
)


class GeminiProvider(HttpProvider):
    name = "gemini"
    api = "the Gemini API"
    default_address = "https://generativelanguage.googleapis.com"
    key_variable = "GEMINI_API_KEY"
    key_header = ("X-Goog-Api-Key", "{}")
    request_errors = (errors.APIError, httpx2.HTTPError)
    address_form = "the server's address without /v1beta"

    @cached_property
    def client(self) -> Client:
        # Each of these would otherwise come from a variable, one of which records to files.
        return Client(
            api_key=NO_KEY,
            vertexai=False,
            debug_config=DebugConfig(client_mode=None),
            http_options=types.HttpOptions(
                base_url=self.address,
                api_version="v1beta",
                httpx_client=self.http,
                async_client_args={"verify": tls_context(), "ssl": tls_context()},
                timeout=max(1, round(self.settings.timeout_s * 1000)),
            ),
        )

    def find_model(self) -> None:
        if "generateContent" not in (
            self.client.models.get(model=self.model).supported_actions or ()
        ):
            raise ProviderError(f"{self.model} cannot converse; set llm.model to one that can.")

    def ask(self, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> Said:
        functions = [
            types.FunctionDeclaration(
                name=tool.name,
                description=tool.description,
                parameters_json_schema=tool.input_schema,
            )
            for tool in tools
        ]
        config = types.GenerateContentConfig(
            system_instruction=system_text(messages) or None,
            tools=[types.Tool(function_declarations=functions)] if tools else None,
            max_output_tokens=self.settings.max_reply_tokens,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
            automatic_continuation=False,
        )
        response = self.client.models.generate_content(
            model=self.model, contents=_wire_contents(messages), config=config
        )
        return _read(response.model_dump(mode="json", exclude_none=True))


def _read(response: dict[str, Any]) -> Said:
    tokens = None
    if usage := response.get("usage_metadata"):
        output = usage.get("candidates_token_count", 0) + usage.get("thoughts_token_count", 0)
        cached = usage.get("cached_content_token_count", 0)
        tokens = Tokens(usage.get("prompt_token_count", 0), output, cached)
    if reason := response.get("prompt_feedback", {}).get("block_reason"):
        return Said(reason, tokens=tokens or Tokens(), ending="refused")
    candidate = response["candidates"][0]
    ending = candidate.get("finish_reason", "STOP")
    if ending == "MISSING_THOUGHT_SIGNATURE":
        return Said(ending, tokens=tokens, ending="stale")
    if ending in _GARBLED:
        return Said("", tokens=tokens)
    if ending not in ("STOP", *_CUT_OFF):
        return Said(candidate.get("finish_message", ending), tokens=tokens, ending="refused")
    parts = candidate.get("content", {}).get("parts", [])
    text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
    calls = [
        ToolCall(call["name"], call.get("args", {}), call.get("id") or new_call_id())
        for call in _calls(parts)
    ]
    return Said(text, calls, parts, tokens, "cut_off" if ending in _CUT_OFF else "done")


def _calls(parts: Sequence[Any]) -> list[Any]:
    return [part["function_call"] for part in parts if "function_call" in part]


def _wire_contents(messages: Sequence[Message]) -> list[Any]:
    contents = []
    given_ids: set[str] = set()
    spoken = (message for message in messages if message.role != "system")
    for role, turn in groupby(spoken, lambda message: message.role):
        parts = [part for message in turn for part in _wire_parts(message, given_ids)]
        given_ids = {call.get("id") for call in _calls(parts)}
        content = {"role": "model" if role == "assistant" else "user", "parts": parts}
        # As JSON, so that signatures are read as base64.
        contents.append(types.Content.model_validate_json(json.dumps(content)))
    return contents


def _wire_parts(message: Message, given_ids: set[str]) -> list[Any]:
    """A result carries its call's id only if the model gave one; otherwise order pairs them."""
    if message.raw:
        return list(message.raw.content)
    if call := message.answers:
        response = {"error" if message.failed else "output": message.text}
        named = {"id": call.id} if call.id in given_ids else {}
        return [{"function_response": {"name": call.name, "response": response, **named}}]
    words: list[Any] = [{"text": message.text}] if message.text else []
    return words + [
        {
            "function_call": {"name": call.name, "args": call.arguments},
            "thought_signature": _UNSIGNED,
        }
        for call in message.tool_calls
    ]
