"""Java and JavaScript source text as values, by the declared type. Text that does not fit its type stays text."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

# Far longer than any accepted number or collection. It keeps the lazy patterns below quick on any text.
_CHARACTERS = 2_000
_WHOLE = r"(-?\d+)"
_DECIMAL = r"(-?\d+(?:\.\d+)?)"
_SCIENTIFIC = r"(-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)"
_NUMBERS: Mapping[tuple[str, str], tuple[str, Callable[[str], Any]]] = {
    ("java", "byte"): (_WHOLE, int),
    ("java", "short"): (_WHOLE, int),
    ("java", "integer"): (_WHOLE, int),
    ("java", "long"): (_WHOLE + "[lL]", int),
    ("java", "float"): (_SCIENTIFIC + "[fF]", float),
    ("java", "double"): (_SCIENTIFIC, float),
    ("javascript", "integer"): (_WHOLE, int),
    ("javascript", "Bigint"): (_WHOLE + "n", int),
    ("javascript", "float"): (_DECIMAL, float),
}
_BOOLEANS = {"true": True, "false": False}
_NEW_LIST = r"new\s+ArrayList<\w*>\("
_NEW_MAP = r"new\s+HashMap<.*?>\s*+\(\)"
_ROWS = r"\s*+\[(?>\]\s*+,\s*+\[|.)*?\]\s*+"


def converted(text: str, language: str, declared: str, item: str = "") -> Any:
    """Return the value that source text stands for. `item` is the declared type of a collection's elements."""
    if (language, declared) == ("javascript", "String"):
        return unquoted(text)
    if len(text) > _CHARACTERS:
        return text
    if (language, declared) in _NUMBERS:
        pattern, number = _NUMBERS[language, declared]
        match = re.match(pattern + "$", text)
        return number(match[1]) if match else text
    match declared:
        case "boolean" | "Boolean":
            return _BOOLEANS.get(text, text)
        case "Array":
            return _java_array(text, item)
        case "ArrayList":
            return _java_list(text, item)
        case "HashMap":
            return _java_map(text)
        case "array":
            return _javascript_array(text.strip(), item)
        case "dict":
            return _javascript_object(text.strip())
    return text


def unquoted(text: str, quotes: str = "\"'") -> str:
    return text[1:-1] if text and text[0] in quotes and text[-1] == text[0] else text


def _java_array(text: str, item: str) -> Any:
    match = re.search(r"new\s+\w+\[\]\s*\{([^}\n]*)\}", text)
    return [converted(each, "java", item) for each in _split(match[1]) if each] if match else text


def _java_list(text: str, item: str) -> Any:
    if match := re.search(_NEW_LIST + r"Arrays\.asList\((.+?)\)\)", text):
        elements = _split(match[1])
    elif match := re.search(_NEW_LIST + r"\)\s*\{\{((?s:.+?))\}\}", text):
        elements = [each.strip() for each in re.findall(r"add\((.+?)\)", match[1])]
    else:
        return [] if re.search(_NEW_LIST + r"\)", text) else text
    return [each[1:-1] if item in ("String", "char") else converted(each, "java", item) for each in elements]


def _java_map(text: str) -> Any:
    if match := re.search(_NEW_MAP + r"\s*+\{([^}]*+)\}", text, re.DOTALL):
        pairs = re.findall(r'put\("(.*?)",\s*+([^)\n]*+)\)', match[1])
        return {key: _guessed(value.strip(), "java") for key, value in pairs}
    return {} if re.search(_NEW_MAP, text) else text


def _javascript_array(text: str, item: str = "") -> Any:
    if match := re.match(rf"\[{_ROWS}\]|new\s+Array\({_ROWS}\)", text):
        rows = [row.strip() for row in re.findall(r"\[([^\]\n]*)\]", match[0])]
        rows[:1] = [row.removeprefix("[") for row in rows[:1]]
        return [[_guessed(each, "javascript") for each in _split(row)] for row in rows]
    match = re.match(r"\[([^\]\n]*)\]|new\s+Array\(([^)\n]*)\)", text)
    if not match:
        return text
    inside = (match[1] or match[2] or "").strip()
    elements = _split(inside) if inside else []
    return [converted(each, "javascript", item) if item else _guessed(each, "javascript") for each in elements]


def _javascript_object(text: str) -> Any:
    match = re.match(r"\{([^}\n]*)\}", text)
    if not match:
        return text
    found, rest = {}, match[1]
    while ":" in (rest := rest.lstrip(":")):
        key, _, rest = rest.partition(":")
        value, *more = re.split(r",\s*(?=[^,]+:)", rest, maxsplit=1)
        value = value.strip()
        listed = value.startswith("[") and value.endswith("]")
        parsed = _javascript_array(value) if listed else _guessed(value.strip("\"'").strip(), "javascript")
        found[key.strip().strip("\"'")] = parsed
        rest = "".join(more)
    return found


def _guessed(text: str, language: str) -> Any:
    """Return a value that has no declared type."""
    if text in _BOOLEANS:
        return _BOOLEANS[text]
    if (bare := unquoted(text, '"' if language == "java" else "\"'")) != text:
        return bare
    for suffixed in ("long", "float") if language == "java" else ():
        if (value := converted(text, language, suffixed)) != text:
            return value
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return text


def _split(text: str) -> list[str]:
    return [each.strip() for each in text.split(",")]
