"""API-Bank's text format, and a comparison that stands in for executing the call."""

import re
from collections.abc import Mapping

from sandbox.benchmarks.answers import TextFormat, shown
from sandbox.calls import Call, Json
from sandbox.formats import parse

SEARCH = "ToolSearcher"
_OPENING = re.compile(r"\[(\w++)\(")
_KEY = re.compile(r"[\s,]*+(\w++)\s*+=\s*+")
_CLOSING = re.compile(r"[\s,]*+\)\s*+\]")
_NEXT = r"(?=,\s*+\w++\s*+=|(?:,\s*+)?\)\s*+\])"
_BARE_END = re.compile(_NEXT)
_ENDS = {opener: re.compile(rf"{re.escape(closer)}\s*+{_NEXT}") for opener, closer in ("''", '""', "[]")}
_ESCAPE = re.compile(r"""\\(['"\\n])""")
_FREE_TEXT = re.compile("(Add|Modify|Query)(Agenda|Reminder|Meeting)")


def decode(text: str) -> list[Call]:
    """Read the first `[Name(key='value')]`. The authors escape no quotes, so a value ends where the next key starts."""
    opening = _OPENING.search(text)
    if not opening:
        raise ValueError("the text holds no [Name(key='value')]")
    arguments, at = {}, opening.end()
    while not _CLOSING.match(text, at):
        key = _KEY.match(text, at)
        start = key.end() if key else at
        opener = text[start : start + 1]
        end = key and _ENDS.get(opener, _BARE_END).search(text, start + (opener in _ENDS))
        if not key or not end:
            raise ValueError("the call is cut off, or is not written as [Name(key='value')]")
        at = end.end()
        value = text[start:at].strip()
        arguments[key[1]] = _ESCAPE.sub(_unescaped, value[1:-1]) if opener in "'\"" else value
    return [Call(opening[1], arguments)]


def _unescaped(match: re.Match[str]) -> str:
    return "\n" if match[1] == "n" else match[1]


BRACKETED = TextFormat(_OPENING.search, decode)


def with_types(call: Call, schema: Mapping[str, Json] | None) -> Call:
    """Turn text into the list, number or boolean that the tool takes, where it spells one."""
    properties = schema["function"]["parameters"]["properties"] if schema else {}
    arguments = {
        key: value if properties.get(key, {}).get("type", "string") == "string" else _literal(value)
        for key, value in call.arguments.items()
    }
    return call._replace(arguments=arguments)


def _literal(value: Json) -> Json:
    calls = parse(f"[f(value={value.strip()})]").calls if isinstance(value, str) else ()
    return calls[0].arguments["value"] if len(calls) == 1 and list(calls[0].arguments) == ["value"] else value


def difference(gold: Call, call: Call) -> tuple[str, str] | None:
    """Return the authors' name for what is wrong with a call, and the cause."""
    if call.name != gold.name:
        return "API_NAME_MISMATCH", f"expected {gold.name}, got {shown(call.name)}"
    if gold.name == SEARCH:
        return None
    if call.arguments.keys() != gold.arguments.keys():
        kind = "INVALID_INPUT_PARAMETER" if call.arguments.keys() - gold.arguments.keys() else "MISS_INPUT_ARGUMENT"
        return kind, f"expected the parameters {shown(sorted(gold.arguments))}, got {shown(sorted(call.arguments))}"
    for key, wanted in gold.arguments.items():
        if not _accepts(gold.name, key, _plain(wanted), _plain(call.arguments[key])):
            return "INPUT_MISMATCH", f"{key}: expected {shown(wanted)}, got {shown(call.arguments[key])}"
    return None


def _plain(value: Json) -> Json:
    if isinstance(value, str) and value.lstrip().startswith("["):
        value = _literal(value)
    return [str(item).strip() for item in value] if isinstance(value, list) else str(value).strip()


def _accepts(tool: str, key: str, wanted: Json, given: Json) -> bool:
    if key == "health_data" or wanted == given:
        return True
    if not (isinstance(wanted, str) and isinstance(given, str)):
        return False
    if key in ("content", "meeting_topic") and _FREE_TEXT.fullmatch(tool):
        left, right = (
            set((text.lower() if tool.endswith("Reminder") else text).split(" ")) for text in (wanted, given)
        )
        return 2 * len(left & right) > len(left | right)
    if tool == "Calculator":
        return wanted.replace(" ", "") == given.replace(" ", "")
    return key in ("name", "device_id") and tool.endswith(("Scene", "Switch")) and wanted.lower() == given.lower()
