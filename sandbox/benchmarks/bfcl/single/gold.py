"""One answer to each entry. BFCL lists only what it accepts, so an answer has to be put together."""

import json
from collections.abc import Mapping
from typing import Any

from sandbox.benchmarks.bfcl.single.entries import Entry, ExpectedCall
from sandbox.benchmarks.bfcl.single.matching import match_argument, tool_name
from sandbox.calls import Call, Json
from sandbox.episode.base import GoldStep

_REFUSAL = "I cannot do that with the functions and the details that I was given."
_BLANKS: Mapping[str, Json] = {"integer": 0, "float": 0.0, "boolean": False, "array": [], "tuple": [], "dict": {}}
_SUFFIXES = {("java", "long"): "L", ("java", "float"): "f", ("javascript", "Bigint"): "n"}


def gold_step(entry: Entry, underscored: bool) -> GoldStep:
    if entry.kind == "irrelevance":
        return _REFUSAL
    if entry.kind == "relevance":  # BFCL records no answer, and takes any call
        doc = entry.docs[0]
        schemas = {name: doc["parameters"]["properties"][name] for name in doc["parameters"]["required"]}
        blanks = {name: each.get("enum", [_BLANKS.get(each["type"], "")])[0] for name, each in schemas.items()}
        return (Call(tool_name(doc, underscored), blanks),)
    return tuple(Call(tool_name(each.doc, underscored), _arguments(each, entry.language)) for each in entry.expected)


def _arguments(expected: ExpectedCall, language: str) -> dict[str, Json]:
    """Give each parameter its first alternative that passes. Where none does, the entry is an erratum."""
    parameters, arguments = expected.doc["parameters"], {}
    for name, accepted in expected.accepted.items():
        optional = "" in accepted and name not in parameters["required"]
        if optional and accepted[0] == "":
            continue
        values = [value for each in accepted if each != "" or not optional for value in (_chosen(each), each)]
        if language != "python":
            values = [_source(value, language, parameters["properties"].get(name, {})) for value in values]
        passing = [value for value in values if match_argument(expected, name, value, language) is None]
        if passing or (values and not optional):
            arguments[name] = (passing or values)[0]
    return arguments


def _chosen(alternative: Json) -> Json:
    """Choose among the alternatives that each key of a dict has in its turn."""
    if isinstance(alternative, list):
        return [_chosen(each) if isinstance(each, dict) else each for each in alternative]
    if not isinstance(alternative, dict):
        return alternative
    choices = {key: each if isinstance(each, list) else [each] for key, each in alternative.items()}
    return {key: each[0] for key, each in choices.items() if each and each[0] != ""}


def _source(value: Any, language: str, schema: Mapping[str, Json]) -> str:
    """Write a value as Java or JavaScript, the way that BFCL reads it back."""
    declared, item = schema.get("type", ""), schema.get("items", {})
    if isinstance(value, str):
        return value
    if declared == "HashMap":
        puts = " ".join(f"put({json.dumps(key)}, {json.dumps(each)});" for key, each in value.items())
        return "new HashMap<String, Object>() {{ " + puts + " }}"
    if declared == "Array":  # BFCL would keep the quotes of a string
        element = {"integer": "int", "any": "Object"}.get(item["type"], item["type"])
        return f"new {element}[]{{{', '.join(_source(each, language, item) for each in value)}}}"
    if declared == "ArrayList":
        elements = (json.dumps(each) if isinstance(each, str) else _source(each, language, item) for each in value)
        return f"new ArrayList<>(Arrays.asList({', '.join(elements)}))"
    return json.dumps(value, ensure_ascii=False) + _SUFFIXES.get((language, declared), "")
