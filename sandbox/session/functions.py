"""A tool's schema as a Python function, since frameworks read signatures and docstrings."""

import inspect
import json
import keyword
import re
from collections.abc import Callable, Mapping
from functools import reduce
from operator import or_
from typing import Any, Literal, NotRequired

from pydantic_core import to_jsonable_python
from typing_extensions import TypedDict

from sandbox.calls import Json

_SIMPLE = {"string": str, "integer": int, "number": float, "boolean": bool, "null": type(None)}
_IN_THE_SIGNATURE = ("type", "description", "title", "default", "enum", "const", "items", "properties", "required")
_DEPTH = 8
_RESERVED = ("model_config", "self", "args", "callbacks", "run_manager")
"""Pydantic and LangChain take parameters with these names for their own."""


def as_function(tool: Mapping[str, Json], call: Callable[[str, dict[str, Json]], Json]) -> Callable[..., Json]:
    """Return a function that passes its arguments to `call`. `tool` has a name, a description and parameters."""
    schema = tool["parameters"]
    properties, required = schema.get("properties", {}), schema.get("required", ())
    keys = _python_names(sorted(properties, key=lambda key: key not in required))
    parameters = [_parameter(name, properties[key], key in required, schema) for name, key in keys.items()]
    signature = inspect.Signature(parameters)
    nullable = {parameter.name for parameter in parameters if parameter.default is None}

    def function(*values: Json, **named: Json) -> Json:
        given = signature.bind_partial(*values).arguments | named
        # Frameworks send None for whatever the model left out.
        sent = {
            keys.get(name, name): value for name, value in given.items() if not (value is None and name in nullable)
        }
        return call(tool["name"], {key: _plain(value) for key, value in sent.items()})

    lines = [f"    {name}: {words}" for name, key in keys.items() if (words := _described(properties[key]))]
    function.__name__ = function.__qualname__ = re.sub(r"[^\w-]", "_", tool["name"])
    function.__doc__ = "\n".join([tool.get("description") or tool["name"], *(["", "Args:", *lines] if lines else [])])
    function.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


def _python_names(keys: list[str]) -> dict[str, str]:
    """Return each key under a name that Python and pydantic allow: `from_` for `from`, `reply_to` for `reply-to`."""
    names: dict[str, str] = {}
    for key in keys:
        name = "".join(each if f"a{each}".isidentifier() else "_" for each in key).lstrip("_")
        name = name if name.isidentifier() else f"p_{name}"
        while keyword.iskeyword(name) or name in _RESERVED or name in names or (name != key and name in keys):
            name += "_"
        names[name] = key
    return names


def _parameter(name: str, schema: Json, required: bool, root: Json) -> inspect.Parameter:
    default = inspect.Parameter.empty if required else schema.get("default") if isinstance(schema, dict) else None
    kind = _type(schema, root, name, 0)
    kind = kind | None if default is None else kind
    return inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=default, annotation=kind)


def _type(schema: Json, root: Json, name: str, depth: int) -> Any:
    if not isinstance(schema, dict) or depth > _DEPTH:
        return Any
    if "$ref" in schema:
        target = reduce(lambda found, key: found.get(key, {}), schema["$ref"].split("/")[1:], root)
        return _type(target, root, name, depth + 1)
    kind = schema.get("type")
    options = schema.get("anyOf") or schema.get("oneOf")
    if options := options or (isinstance(kind, list) and [schema | {"type": each} for each in kind]):
        return reduce(or_, (_type(option, root, name, depth + 1) for option in options))
    values = schema.get("enum") or ([schema["const"]] if "const" in schema else ())
    if values and kind != "array" and not any(isinstance(value, dict | list) for value in values):
        return Literal[tuple(values)]
    if kind == "array":
        return list[_type(schema.get("items"), root, name, depth + 1)]  # type: ignore[misc]
    if members := schema.get("properties"):
        required = schema.get("required", ())
        types = {key: _type(member, root, key, depth + 1) for key, member in members.items()}
        fields = {key: each if key in required else NotRequired[each] for key, each in types.items()}
        record = TypedDict(re.sub(r"\W", "", name.title()) or "Value", fields)  # type: ignore[misc]
        record.__doc__ = "\n".join(f"{key}: {words}" for key in members if (words := _described(members[key])))
        return record
    if kind == "object":
        return dict[str, _type(schema.get("additionalProperties"), root, name, depth + 1)]  # type: ignore[misc]
    return _SIMPLE.get(kind or "", Any)


def _described(schema: Json) -> str:
    """Return a parameter's description, with the limits that its type does not show."""
    if not isinstance(schema, dict):
        return ""
    limits = [
        f"{key}: {json.dumps(value, ensure_ascii=False)}"
        for part in (schema, *schema.get("anyOf", ()))
        for key, value in part.items()
        if key not in (*_IN_THE_SIGNATURE, "$ref", "additionalProperties") and isinstance(value, str | int | float)
    ]
    return " ".join([*schema.get("description", "").split(), *([f"({', '.join(limits)})"] if limits else [])])


def _plain(value: object) -> object:
    """Return dates, decimals and models as JSON. What is not JSON at all goes on, for the rollout to refuse."""
    try:
        return to_jsonable_python(value)
    except ValueError:
        return value
