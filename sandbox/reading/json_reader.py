"""JSON and JSON Lines. The C decoder does the reading; a slower walk finds lines when something is wrong."""

import json
import re
from collections.abc import Iterator
from typing import Any

from sandbox.reading.values import DEPTH, TOO_DEEP, BadValue, Keys, finite, integer, repeated, shown

_GAP = re.compile(r"[\s\ufeff]*")
_TOKEN = re.compile(
    r'"(?:[^"\\]++|\\.)*"|[\[\]{}]|-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|-?Infinity|NaN|true|false|null'
)
_CUT = re.compile(r"[\w.+\\-]*+\s*+\Z")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_json(text: str) -> Iterator[tuple[Any, int, str]]:
    """Yield each top-level value with its first line and its source."""
    decoder = json.JSONDecoder(object_pairs_hook=_mapping, parse_int=integer, parse_float=finite, parse_constant=finite)
    line, counted, end = 1, 0, 0
    while (start := _GAP.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", counted, start)
        counted = start
        try:
            data, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise _syntax_fault(text, start, line, error) from None
        except (ValueError, RecursionError):
            _check(text[start:], line)
            raise BadValue(line, TOO_DEEP) from None
        source = text[start:end]
        if _too_deep(data) or _SURROGATE_ESCAPE.search(source):
            _check(source, line)
        yield data, line, source


def json_lines(source: str, line: int) -> Iterator[tuple[Keys, int]]:
    """Yield the key path and line of every node."""
    return ((keys, at) for keys, at, _, _ in _tokens(source, line))


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise ValueError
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


def _tokens(source: str, line: int) -> Iterator[tuple[Keys, int, str, bool]]:
    """Yield each key and value of the first document: its path, line, token, and whether it is a key."""
    keys: list[str | int] = []
    wants_key, counted = False, 0
    for match in _TOKEN.finditer(source):
        token = match[0]
        line += source.count("\n", counted, match.start())
        counted = match.start()
        if token in "]}":
            keys.pop()
        elif wants_key:
            keys[-1], wants_key = json.loads(token), False
            yield tuple(keys), line, token, True
            continue
        else:
            if keys and isinstance(keys[-1], int):
                keys[-1] += 1
            yield tuple(keys), line, token, False
            if token in "[{":
                keys.append(-1 if token == "[" else "")
        if not keys:
            return
        wants_key = isinstance(keys[-1], str)


def _check(source: str, first_line: int) -> None:
    """Raise the first fault that JSON's grammar lets through, if there is one."""
    seen: set[Keys] = set()
    for keys, line, token, is_key in _tokens(source, first_line):
        if is_key:
            if keys in seen:
                raise BadValue(line, repeated(str(keys[-1])))
            seen.add(keys)
        if token in "[{":
            if len(keys) >= DEPTH:
                raise BadValue(line, TOO_DEEP)
        elif token[0] == '"':
            if _SURROGATE_ESCAPE.search(token) and _SURROGATE.search(json.loads(token)):
                raise BadValue(line, f"{shown(token[1:-1])} holds half of a surrogate pair. Remove that \\u escape.")
        elif token not in ("true", "false", "null"):
            try:
                (integer if token.lstrip("-").isdigit() else finite)(token)
            except ValueError as error:
                raise BadValue(line, str(error)) from None


def _syntax_fault(text: str, start: int, line: int, error: json.JSONDecodeError) -> BadValue:
    last = text.count("\n", 0, len(text.rstrip())) + 1
    if text[start] in '[{"' and (error.msg.startswith("Unterminated") or _CUT.match(text, error.pos)):
        if line == last:
            return BadValue(last, "the last line is cut off. Remove it, or write the file again.")
        return BadValue(last, f"the file is cut off: the value that starts on line {line} is never closed. Finish it.")
    first, _, rest = text[start : error.pos + 1].partition("\n")
    if first[:1] == "{" and len(first) > 1 and (rest[:1] == "{" or text[error.pos] == "\n" == text[start + len(first)]):
        return BadValue(line, "this line's JSON is cut off before its end. Remove the line or finish it.")
    found = text[error.pos : error.pos + 20].partition("\n")[0]
    problem = error.msg.removesuffix(" at")
    return BadValue(
        error.lineno,
        f"invalid JSON at column {error.colno}, near {shown(found)}: {problem[0].lower()}{problem[1:]}. "
        "JSON takes double quotes, and no comments or trailing commas.",
    )
