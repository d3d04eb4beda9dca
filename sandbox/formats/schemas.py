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
    return typed_as(text, (parameters or {}).get("properties", {}).get(key), parameters)


def member(schema: Json, key: str, root: Mapping[str, Json] | None) -> Json:
    """Return the schema of an object's member or a list's items, or None if it is not known."""
    for option in _options(schema, root or {}):
        for found in (option.get("properties", {}).get(key), option.get("items"), option.get("additionalProperties")):
            if isinstance(found, Mapping):
                return found
    return None


def typed_as(text: str, schema: Json, root: Mapping[str, Json] | None) -> Json:
    if root is None or schema is None:
        return text
    kinds = {kind for option in _options(schema, root) for kind in _kinds(option)}
    if kinds == {"string"}:
        return text
    if not text and kinds - {"null"} in ({"array"}, {"object"}):
        return [] if "array" in kinds else {}
    try:
        value = read_whole(text)
    except Broken:
        return text
    kind = _KINDS.get(type(value), "null")
    if kind == "string" and kinds & {"string", "any"}:
        return text
    return value if kinds & {kind, "any"} or "string" not in kinds else text


def _options(schema: Json, root: Mapping[str, Json], depth: int = 0) -> list[Mapping[str, Json]]:
    """Return the plain schemas that one stands for, through references and unions."""
    if not isinstance(schema, Mapping) or depth > 4:
        return [{}]
    if schema.get("type") or "enum" in schema or "const" in schema:
        return [schema]
    if "$ref" in schema:
        target: Json = root
        for part in schema["$ref"].split("/")[1:]:
            target = target.get(part, {})
        return _options(target, root, depth + 1)
    union = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")
    return [option for each in union for option in _options(each, root, depth + 1)] if union else [schema]


def _kinds(schema: Mapping[str, Json]) -> set[str]:
    if named := schema.get("type"):
        return {_ALIASES.get(kind, kind) for kind in ([named] if isinstance(named, str) else named)}
    if "enum" in schema or "const" in schema:
        return {_KINDS.get(type(value), "null") for value in schema.get("enum") or [schema.get("const")]}
    return {"any"}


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
