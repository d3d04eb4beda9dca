"""Tool schemas: what they say about untyped values, and their shape for each provider."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from sandbox.calls import Json
from sandbox.errors import InputError
from sandbox.formats.literals import read_whole
from sandbox.formats.plain import Broken

Tools = Sequence[Mapping[str, Json]] | None

# Benchmarks write Python's names for JSON's types.
_ALIASES = {"dict": "object", "float": "number", "int": "integer", "bool": "boolean", "str": "string"}
_ALIASES |= {"list": "array", "tuple": "array"}
_KINDS = {dict: "object", list: "array", bool: "boolean", int: "integer", float: "number", str: "string"}
_SUBSCHEMAS = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not")
_NAMED_SUBSCHEMAS = ("properties", "patternProperties", "$defs", "definitions")


def find_parameters(tools: Tools, name: str) -> Mapping[str, Json] | None:
    """Return the schema of a tool's arguments, or None if no such tool is on offer."""
    for tool in tools or ():
        function = tool.get("function", tool)
        if function.get("name") == name:
            return function.get("parameters") or {}
    return None


def typed(text: str, key: str, parameters: Mapping[str, Json] | None) -> Json:
    """Give an untyped value its parameter's type. What does not fit stays text, for validation to explain."""
    schema = (parameters or {}).get("properties", {}).get(key)
    if parameters is None or schema is None:
        return text
    kinds = _kinds(schema, parameters, 0)
    if kinds == {"string"}:
        return text
    try:
        value = read_whole(text)
    except Broken:
        return text
    kind = _KINDS.get(type(value), "null")
    if kind == "string" and kinds & {"string", "any"}:
        return text
    return value if kinds & {kind, "any"} or "string" not in kinds else text


def _kinds(schema: Json, root: Mapping[str, Json], depth: int) -> set[str]:
    if not isinstance(schema, Mapping) or depth > 4:
        return {"any"}
    if named := schema.get("type"):
        return {_ALIASES.get(kind, kind) for kind in ([named] if isinstance(named, str) else named)}
    if "enum" in schema or "const" in schema:
        return {_KINDS.get(type(value), "null") for value in schema.get("enum") or [schema.get("const")]}
    if "$ref" in schema:
        target: Json = root
        for part in schema["$ref"].split("/")[1:]:
            target = target.get(part, {})
        return _kinds(target, root, depth + 1)
    options = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf") or [None]
    return {kind for option in options for kind in _kinds(option, root, depth + 1)}


def export_tools(
    tools: Sequence[Mapping[str, Json]], style: Literal["openai", "anthropic", "mcp"], read_only: Collection[str] = ()
) -> list[dict[str, Json]]:
    """Return copies of OpenAI-shaped tools in a provider's shape. Only MCP's has a place for `read_only`."""
    if style not in ("openai", "anthropic", "mcp"):
        raise InputError(f'There is no tool style "{style}". Use "openai", "anthropic" or "mcp".')
    exported = []
    for tool in tools:
        function = _copy(tool.get("function", tool))
        schema = {"type": "object", "properties": {}} | _standard(function.get("parameters") or {})
        head = {"name": function["name"], "description": function.get("description", "")}
        if style == "openai":
            exported.append({"type": "function", "function": function | {"parameters": schema}})
        elif style == "anthropic":
            exported.append(head | {"input_schema": schema})
        else:
            exported.append(head | {"inputSchema": schema, "annotations": {"readOnlyHint": head["name"] in read_only}})
    return exported


def _copy(value: Json) -> Json:
    if isinstance(value, Mapping):
        return {key: _copy(item) for key, item in value.items()}
    return [_copy(item) for item in value] if isinstance(value, list | tuple) else value


def _standard(schema: Json) -> Json:
    """Put JSON Schema's type names in place of Python's, which providers reject."""
    if isinstance(schema, list):
        return [_standard(option) for option in schema]
    if not isinstance(schema, dict):
        return schema
    standard = {}
    for key, value in schema.items():
        if key in _SUBSCHEMAS:
            standard[key] = _standard(value)
        elif key in _NAMED_SUBSCHEMAS and isinstance(value, dict):
            standard[key] = {name: _standard(option) for name, option in value.items()}
        elif key != "type" or not isinstance(value, str):
            standard[key] = value
        elif value != "any":
            standard[key] = _ALIASES.get(value, value)
    return standard
