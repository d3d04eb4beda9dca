"""API-Bank's tool descriptions. They are constants of Python classes, which are read as data and never run."""

import ast
import json
from collections.abc import Mapping
from pathlib import Path

from sandbox.benchmarks.answers import records, typed
from sandbox.benchmarks.download import sha256
from sandbox.calls import Json
from sandbox.errors import InputError
from sandbox.reading import read_text

Description = Mapping[str, Json]

_FIELDS = ("description", "input_parameters", "output_parameters")
_SHAPE = "{name, description, input_parameters, output_parameters}"
_TYPES: Mapping[str, Json] = {
    "int": {"type": "integer"},
    "float": {"type": "number"},
    "bool": {"type": "boolean"},
    "list": {"type": "array", "items": {}},
    "list(str)": {"type": "array", "items": {"type": "string"}},
}
_UNREADABLE = (SyntaxError, ValueError, LookupError, TypeError, AttributeError, RecursionError, MemoryError)


def read_tools(root: Path) -> dict[str, Description]:
    """Read the authors' `apis` folder, or else the same descriptions from `data/tools.json`."""
    tools = []
    for path in sorted(root.glob("apis/*.py")):
        source = read_text(path)
        try:
            tools += _described(source)
        except _UNREADABLE as error:
            raise InputError(f"{path}: its tool cannot be read ({error}). Restore the authors' file.") from None
    if not tools:
        if not (root / "data/tools.json").is_file():
            raise InputError(f"{root}: the tools' descriptions are not there. Copy the authors' apis folder into it.")
        tools = [record.read(described, _SHAPE) for record in records(root / "data/tools.json")]
    return {tool["name"]: tool for tool in tools}


def description_hash(source: bytes) -> str:
    """Hash the part of a tool's file that is used."""
    try:
        return sha256(json.dumps(_described(source.decode()), sort_keys=True).encode())
    except _UNREADABLE:
        return ""


def _described(source: str) -> list[Description]:
    tools = []
    for node in ast.parse(source).body:
        if isinstance(node, ast.ClassDef):
            assigned = {ast.unparse(each.targets[0]): each.value for each in node.body if isinstance(each, ast.Assign)}
            if all(name in assigned for name in _FIELDS):
                fields = {name: ast.literal_eval(assigned[name]) for name in _FIELDS}
                tools.append(described({"name": node.name, **fields}))
    return tools


def described(data: Json) -> Description:
    for parameter in data["input_parameters"].values():
        typed(parameter["type"], str)
    return {"name": typed(data["name"], str), **{name: data[name] for name in _FIELDS}}


def schema(tool: Description) -> dict[str, Json]:
    """Return a tool in OpenAI's shape. The descriptions do not say which parameters are required."""
    properties = {
        name: {**_TYPES.get(each["type"], {"type": "string"}), "description": each.get("description", "")}
        for name, each in tool["input_parameters"].items()
    }
    parameters = {"type": "object", "properties": properties}
    function = {"name": tool["name"], "description": tool["description"], "parameters": parameters}
    return {"type": "function", "function": function}
