"""The ways that prompt mode asks for calls to be written."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any
from xml.etree import ElementTree

from sandbox.benchmarks.bfcl.decode import (
    Decoded,
    Undecodable,
    bracketed,
    decoding,
    python_calls,
    python_literal,
    shallow,
)
from sandbox.benchmarks.bfcl.single.syntax_trees import java_call, javascript_call

_XML_TYPES: Mapping[str, Callable[[str], Any]] = {
    "integer": int,
    "float": float,
    "boolean": lambda text: text.lower() == "true",
    "null": lambda text: None,
    **dict.fromkeys(("array", "tuple", "object", "dict"), python_literal),
}


def decode_text(output: object, notation: str, tagged: bool) -> Decoded | None:
    """Decode prompt-mode output. Java or JavaScript that is valid but calls nothing gives None."""
    text = bracketed(output)
    if tagged:
        text = _inside(text, "TOOLCALL").strip()
    with decoding():
        match notation:
            case "java":
                return java_call(text[1:-1])
            case "javascript":
                return javascript_call(text[1:-1])
            case "json":
                return _json_calls(text)
            case "verbose_xml" | "concise_xml":
                root = ElementTree.fromstring(f"<functions>{_inside(text, 'functions')}</functions>")
                return [_xml_call(each, notation == "verbose_xml") for each in root.findall("function")]
        return python_calls(text)


def _inside(text: str, tag: str) -> str:
    inside, closed, _ = text.partition(f"<{tag}>")[2].partition(f"</{tag}>")
    if not closed:
        raise Undecodable(f"it has no <{tag}>…</{tag}>")
    return inside


def _json_calls(text: str) -> Decoded:
    if 0 <= text.find("[") < text.rfind("]"):
        text = text[text.find("[") : text.rfind("]") + 1]
    # BFCL stops at the first `}]`, even one that closes a list among the arguments.
    if (start := re.search(r"\[\s*\{", text)) and (end := re.compile(r"\}\s*\]").search(text, start.end())):
        text = text[start.start() : end.end()]
    try:
        items = [item for item in shallow(json.loads(text)) if isinstance(item, dict)]
    except json.JSONDecodeError:
        return []
    return [{_member(item, "function"): _member(item, "parameters")} for item in items]


def _xml_call(function: ElementTree.Element, verbose: bool) -> dict[str, Any]:
    group = function.find("params") if verbose else None
    arguments = {}
    for each in (function if group is None else group).findall("param"):
        name = each.get("name") if verbose else _member(each.attrib, "name")
        text = each.get("value", "") if verbose else (each.text or "").strip()
        arguments[name] = shallow(_XML_TYPES.get(each.get("type", ""), str)(text))
    return {_member(function.attrib, "name"): arguments}


def _member(members: Mapping[str, Any], name: str) -> Any:
    if name not in members:
        raise Undecodable(f'a call lacks "{name}"')
    return members[name]
