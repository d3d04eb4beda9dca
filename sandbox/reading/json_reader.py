"""JSON and JSON Lines, by the `json` module, within our limits."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from sandbox.reading.values import DEPTH, HALF_CHARACTER, TOO_DEEP, BadValue, finite, integer, repeated, shown

_VALUE = re.compile(r"[^\s\ufeff]")
_LAST_WORD = re.compile(r"[\w.+\\-]*+\s*+\Z")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


def read_json(text: str, *, strict: bool) -> Iterator[tuple[Any, int, str]]:
    """Yield each top-level value with its first line and its source."""
    decoder = (
        json.JSONDecoder(object_pairs_hook=_mapping, parse_int=integer, parse_float=finite, parse_constant=finite)
        if strict
        else json.JSONDecoder()
    )
    line, counted, end = 1, 0, 0
    while found := _VALUE.search(text, end):
        start = found.start()
        line += text.count("\n", counted, start)
        counted = start
        try:
            data, end = decoder.raw_decode(text, start)
            if strict and _too_deep(data):
                raise BadValue(line, TOO_DEEP)
            if strict and _SURROGATE_ESCAPE.search(text, start, end):
                json.dumps(data, ensure_ascii=False).encode()
        except json.JSONDecodeError as error:
            raise _syntax_fault(error, start, line) from None
        except RecursionError:
            raise BadValue(line, TOO_DEEP) from None
        except ValueError as error:
            raise BadValue(line, HALF_CHARACTER if isinstance(error, UnicodeError) else str(error)) from None
        yield data, line, text[start:end]


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(repeated(key))
    return mapping


def _too_deep(data: Any) -> bool:
    level = [data] if type(data) in (dict, list) else []
    for _ in range(DEPTH):
        level = [
            child
            for node in level
            for child in (node.values() if type(node) is dict else node)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return False
    return True


def _syntax_fault(error: json.JSONDecodeError, start: int, line: int) -> BadValue:
    text = error.doc
    if text[start] in '[{"' and (error.msg.startswith("Unterminated") or _LAST_WORD.match(text, error.pos)):
        what = "the file" if "\n" in text[start:].rstrip() else "the last line"
        return BadValue(line, f"{what} is cut off: the value that starts here is never closed. Finish or remove it.")
    near = shown(text[error.pos : error.pos + 20].partition("\n")[0])
    return BadValue(
        error.lineno,
        f"invalid JSON at column {error.colno}, near {near}, in the value that starts on line {line}: "
        f"{error.msg.removesuffix(' at')}. JSON takes double quotes, and no comments or trailing commas.",
    )
