"""JSON Schemas of tools, in the plain form that every client and model server keeps intact."""

from copy import deepcopy
from functools import cache
from typing import Any

from pydantic import BaseModel, create_model

from apab.spec.base import BOUNDS
from apab.tools.tool import Tool

_SIZES = ("minItems", "maxItems", "minLength", "maxLength", "pattern", "additionalProperties")
# Any other range is a guard against slips, which nobody needs to be told beforehand.
_USEFUL_RANGES = (1, 100)


def input_schema(tool: Tool) -> dict[str, Any]:
    """As short as it can be, since a model reads every tool's before it does anything."""
    return deepcopy(_input_schema(tool))


@cache
def _input_schema(tool: Tool) -> dict[str, Any]:
    schema = _in_words(_plain_schema(_unborrowed(tool), nullable=False))
    # What a stored design can supply is needed only without one.
    if tool.starts_from and "design" not in schema.get("required", ()):
        required, own = schema.pop("required", ()), tool.arguments.__annotations__
        for field in (schema["properties"][name] for name in required if name not in own):
            _add_sentence(field, "Required without design")
        if always := [name for name in required if name in own]:
            schema["required"] = always
    if tool.borrows:
        meaning = f"Id to start from, and/or {' and '.join(tool.borrows)} arguments"
        schema["properties"]["design"]["description"] = meaning
    else:
        schema["additionalProperties"] = False
    return schema


def _unborrowed(tool: Tool) -> type[BaseModel]:
    """Every field is described once in the list of tools, which a model has to read whole."""
    if not tool.borrows:
        return tool.arguments
    lent = {name for lender in tool.borrows.values() for name in lender.model_fields}
    lent -= {"design", *tool.arguments.__annotations__}
    fields: dict[str, Any] = {
        name: (field.annotation, field)
        for name, field in tool.arguments.model_fields.items()
        if name not in lent
    }
    return create_model(tool.name, **fields)


def _in_words(node: dict[str, Any]) -> dict[str, Any]:
    """With ranges and defaults in the descriptions, as some servers keep nothing else."""
    for key in _SIZES:
        node.pop(key, None)
    above, least, below, most = (node.pop(key, None) for key in BOUNDS.values())
    low, high = above if least is None else least, below if most is None else most
    narrowest, widest = _USEFUL_RANGES
    if low is not None and high is not None and narrowest <= high - low <= widest:
        _add_sentence(node, f"From {low:g} to {high:g}")
    if (default := node.pop("default", None)) and default != [0]:
        shown = f"{default:g}" if isinstance(default, float) else str(default).lower()
        _add_sentence(node, f"Default {shown}")
    for part in (node.get("items", {}), *node.get("properties", {}).values()):
        if part:
            _in_words(part)
    if words := node.get("items", {}).pop("description", None):
        _add_sentence(node, words)
    return node


def _add_sentence(node: dict[str, Any], sentence: str) -> None:
    node["description"] = ". ".join(filter(None, (node.get("description"), sentence)))


def output_schema(tool: Tool) -> dict[str, Any]:
    return _plain_schema(tool.result, nullable=True)


def _plain_schema(model: type[BaseModel], nullable: bool) -> dict[str, Any]:
    schema = model.model_json_schema()
    schema.pop("description", None)
    return _inline(schema, schema.pop("$defs", {}), nullable)


def _inline(node: dict[str, Any], definitions: dict[str, Any], nullable: bool) -> dict[str, Any]:
    """`node` without $ref or titles. An optional value admits null, by anyOf, if `nullable`."""
    node = {BOUNDS.get(key, key): value for key, value in node.items() if key != "title"}
    if node.get("default", ...) in (None, []):
        del node["default"]
    if reference := node.pop("$ref", None):
        target = _inline(definitions[reference.rpartition("/")[2]], definitions, nullable)
        target.pop("description", None)
        return target | node
    if options := node.pop("anyOf", None):
        (option,) = (option for option in options if option.get("type") != "null")
        inner = _inline(option, definitions, nullable)
        return {"anyOf": [inner, {"type": "null"}]} | node if nullable else inner | node
    if "const" in node:
        node["enum"] = [node.pop("const")]
    if pair := node.pop("prefixItems", None):
        node["items"] = pair[0]
    for key in ("items", "additionalProperties"):
        if isinstance(node.get(key), dict):
            node[key] = _inline(node[key], definitions, nullable)
    if fields := node.get("properties"):
        node["properties"] = {k: _inline(v, definitions, nullable) for k, v in fields.items()}
    return node
