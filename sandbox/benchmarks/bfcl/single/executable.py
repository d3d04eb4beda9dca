"""The retired executable sets. BFCL compared results, but does not ship the functions, so we compare the calls."""

import ast
import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from sandbox.benchmarks.bfcl.decode import python_calls
from sandbox.calls import Json

_STATED_DEFAULT = re.compile(r"Default (?:as |to |is )?(\S+)$")


def accepted_call(source: str, docs: Sequence[Mapping[str, Json]]) -> dict[str, dict[str, list[Json]]]:
    """Return a gold call as the other categories write it: each parameter with the values that are accepted."""
    node = ast.parse(source, mode="eval").body
    assert isinstance(node, ast.Call)
    name = ast.unparse(node.func)
    parameters = next(doc for doc in docs if doc["name"] == name)["parameters"]
    node.keywords += map(ast.keyword, parameters["properties"], node.args)
    node.args = []
    arguments = json.loads(json.dumps(python_calls(ast.unparse(node))[0][name]))
    accepted = {key: [value] for key, value in arguments.items()}
    for key, schema in parameters["properties"].items():
        if key not in parameters["required"]:
            default = _default(schema)
            if key not in arguments:
                accepted[key] = ["", default]
            elif same_value(arguments[key], default):
                accepted[key].append("")
    return {name: accepted}


def same_value(given: Any, gold: Any) -> bool:
    """Say whether a function would be expected to treat two values alike."""
    if isinstance(gold, list):
        return isinstance(given, list | tuple) and len(given) == len(gold) and all(map(same_value, given, gold))
    if isinstance(gold, str):
        return isinstance(given, str) and "".join(given.lower().split()) == "".join(gold.lower().split())
    if type(gold) is float and type(given) is float:
        return math.isclose(given, gold, rel_tol=1e-9)
    return isinstance(given, bool) == isinstance(gold, bool) and bool(given == gold)


def _default(schema: Mapping[str, Json]) -> Json:
    """Some parameters name their default only in their description."""
    if "default" in schema or not (stated := _STATED_DEFAULT.search(schema["description"])):
        return schema.get("default")
    return stated[1] if schema["type"] == "string" else json.loads(stated[1].lower())
