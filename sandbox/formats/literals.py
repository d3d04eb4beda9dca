"""JSON and Python literals at a position in model text. Nothing is evaluated, and nothing is completed."""

import json
import re
import unicodedata
from collections.abc import Callable

from sandbox import limits
from sandbox.calls import Json
from sandbox.formats.plain import NOT_FINITE, TOO_DEEP, TOO_MANY_DIGITS, Broken, quoted

CUT_OFF = "A call is cut off before its end. Send the whole call again."
NAME = r"[^\W\d][\w.\-]{0,255}+"

_SPACE = re.compile(r"\s*+")
# Python before 3.11.5 mismatches a possessive repeat of a group, so only single characters are repeated that way.
_STRING = re.compile(
    r"""([rRuU]?)(?:"{3}((?:[^"\\]++|\\.|"(?!""))*)"{3}|'{3}((?:[^'\\]++|\\.|'(?!''))*)'{3}"""
    r"""|"(?!"")((?:[^"\\]++|\\.)*)"|'(?!'')((?:[^'\\]++|\\.)*)')""",
    re.DOTALL,
)
_ESCAPE = re.compile(
    r"\\(?:u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|u\w{4}|U\w{8}|x\w\w|N\{[\w -]{1,90}\}|[0-7]{1,3}|.)", re.DOTALL
)
_SIMPLE_ESCAPES = dict(zip("\\'\"abfnrtv\n", [*"\\'\"\a\b\f\n\r\t\v", ""], strict=True))
_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9][0-9]*+(?:_[0-9]++)*)(\.[0-9]*+)?|(\.[0-9]++))([eE][-+]?[0-9]++)?(?![\w.])")
_WORD = re.compile(r"\w++")
_CONSTANTS = {"true": True, "True": True, "false": False, "False": False, "null": None, "None": None}
_LAST_WORD = re.compile(r"[\w.+-]*+\s*+\Z")
# Gemma writes strings between these tokens, and keys bare.
_GEMMA_QUOTES = ('<|"|>', "<escape>")
_BARE_KEY = re.compile(r"""[^:,{}<"'\n][^:,{}<"\n]*+""")
# Room for the list and objects that wrap a call's arguments.
_DEPTH = limits.NESTING + 4


def skip(text: str, at: int) -> int:
    """Return the position of the next character that is not white space."""
    return _SPACE.match(text, at).end()  # type: ignore[union-attr]


def unexpected(text: str, at: int, wanted: str) -> Broken:
    if _LAST_WORD.match(text, at):
        return Broken(CUT_OFF)
    return Broken(f"A call cannot be read: expected {wanted} at {quoted(text[at : at + 30])}. Send it again.")


def put(mapping: dict[str, Json], key: str, value: Json) -> None:
    if key in mapping:
        raise Broken(f"{quoted(key)} is given twice in one call. Give it once, or make two calls.")
    mapping[key] = value


def keyed(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    mapping: dict[str, Json] = {}
    for key, value in pairs:
        put(mapping, key, value)
    return mapping


def _integer(digits: str) -> int:
    if len(digits) > 2 * limits.INTEGER_DIGITS:
        raise Broken(TOO_MANY_DIGITS)
    return int(digits)


def _constant(_: str) -> None:
    raise Broken(NOT_FINITE)


# Models often put a real line break in a string, and it can mean only one thing.
_decode = json.JSONDecoder(
    object_pairs_hook=keyed, parse_int=_integer, parse_constant=_constant, strict=False
).raw_decode


def read_value(text: str, at: int) -> tuple[Json, int]:
    """Read JSON, or else a Python literal, and return it with the position after it."""
    try:
        return _decode(text, at)
    except RecursionError:
        raise Broken(TOO_DEEP) from None
    except json.JSONDecodeError as error:
        if error.msg.startswith("Invalid \\") and not _LAST_WORD.match(text, error.pos + 1):
            raise Broken(f"{quoted(text[error.pos :][:6])} is not a JSON escape. Write a backslash as \\\\.") from None
    return read_literal(text, at)


def read_whole(text: str) -> Json:
    """Read text that must be one value and nothing else."""
    value, end = read_value(text, skip(text, 0))
    if skip(text, end) < len(text):
        raise Broken(f"The arguments go on after their end, at {quoted(text[end:][:30])}. Give each call one object.")
    return value


def read_literal(text: str, at: int, depth: int = 0, *, bare_keys: bool = False) -> tuple[Json, int]:
    """Read a Python literal. JSON's `true`, `false` and `null` count too."""
    if text.startswith(("{", "[", "("), at):
        if depth > _DEPTH:
            raise Broken(TOO_DEEP)
        return (_mapping if text[at] == "{" else _sequence)(text, at, depth + 1, bare_keys)
    if match := _STRING.match(text, at):
        body = match[match.lastindex or 0]
        return body if match[1] in ("r", "R") else _ESCAPE.sub(_unescape, body), match.end()
    if match := _NUMBER.match(text, at):
        return float(match[0]) if match.lastindex else _integer(match[0]), match.end()
    if (match := _WORD.match(text, at)) and match[0] in _CONSTANTS:
        return _CONSTANTS[match[0]], match.end()
    for mark in _GEMMA_QUOTES if bare_keys else ():
        if text.startswith(mark, at):
            end = text.find(mark, at + len(mark))
            if end < 0:
                raise Broken(CUT_OFF)
            return text[at + len(mark) : end], end + len(mark)
    if text.startswith(("'", '"'), at):
        raise Broken("A string in a call is never closed. Send the whole call again.")
    raise unexpected(text, at, "a literal value (a quoted string, number, boolean, null, list or object), not code,")


def read_items(text: str, at: int, closer: str, read_item: Callable[[int], int]) -> int:
    """Read items between commas from the bracket at `at`, and return the position after its closer."""
    at = skip(text, at + 1)
    while not text.startswith(closer, at):
        at = skip(text, read_item(at))
        if text.startswith(",", at):
            at = skip(text, at + 1)
        elif not text.startswith(closer, at):
            raise unexpected(text, at, f'"," or "{closer}" after a literal value')
    return at + 1


def _sequence(text: str, start: int, depth: int, bare_keys: bool) -> tuple[Json, int]:
    items = []

    def item(at: int) -> int:
        value, at = read_literal(text, at, depth, bare_keys=bare_keys)
        items.append(value)
        return at

    end = read_items(text, start, "]" if text[start] == "[" else ")", item)
    only_grouped = text[start] == "(" and len(items) == 1 and not text[start : end - 1].rstrip().endswith(",")
    return items[0] if only_grouped else items, end


def _mapping(text: str, start: int, depth: int, bare_keys: bool) -> tuple[Json, int]:
    pairs = []

    def item(at: int) -> int:
        if bare_keys and (word := _BARE_KEY.match(text, at)):
            key, end = word[0].rstrip(), word.end()
        elif _STRING.match(text, at) or text.startswith(("'", '"', *_GEMMA_QUOTES), at):
            key, end = read_literal(text, at, depth, bare_keys=bare_keys)
        else:
            raise unexpected(text, at, "a key in double quotes")
        end = skip(text, end)
        if not text.startswith(":", end):
            raise unexpected(text, end, '":"')
        value, end = read_literal(text, skip(text, end + 1), depth, bare_keys=bare_keys)
        pairs.append((key, value))
        return end

    end = read_items(text, start, "}", item)
    return keyed(pairs), end


def _unescape(match: re.Match[str]) -> str:
    kind, rest = match[0][1], match[0][2:]
    try:
        if kind == "u":
            return str(json.loads(f'"{match[0]}"'))
        if kind in "xU":
            return chr(int(rest, 16))
        if kind == "N":
            return unicodedata.lookup(rest[1:-1])
    except (ValueError, KeyError, OverflowError):
        raise Broken(f"{quoted(match[0])} is not a valid escape. Write a backslash as \\\\.") from None
    return chr(int(kind + rest, 8)) if kind in "01234567" else _SIMPLE_ESCAPES.get(kind, match[0])
