"""What a person types, as an action, and what they might type next."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from sandbox.calls import Json
from sandbox.episode.toolset import Toolset
from sandbox.errors import InputError, suggest
from sandbox.formats import parse

_VALUE_ENDS = re.compile(r"\s+(?=[\w.-]+=)|\s*\Z")
_NAMED = re.compile(r"\s*([\w.-]+)=")


def action_of(line: str, tools: Toolset) -> Json:
    """Read `tool name=value …`, a call as a model writes it, or words for the user."""
    name, _, rest = line.partition(" ")
    if name in tools.by_name and (not rest or "_" in name or _NAMED.match(rest) or rest.lstrip().startswith("{")):
        return {"name": name, "arguments": _arguments(rest.strip(), _parameters(tools, name))}
    if _NAMED.match(rest) or (not rest and re.fullmatch(r"\w+_\w+", name) and suggest(name, tools.by_name)):
        raise InputError(f'there is no tool "{name}".{suggest(name, tools.by_name)} To say this to the user, use /say.')
    if re.fullmatch(r"[\w.]+\(.*\)", line):
        line = f"[{line}]"
    if error := parse(line, tools.schemas).error:
        raise InputError(error)
    return line


def completions(text: str, tools: Toolset, seen: Sequence[tuple[str, Json]]) -> Iterator[tuple[str, int, str]]:
    """Yield what could come next, how many typed characters it replaces, and a hint. `seen` has values by field."""
    name, space, rest = text.partition(" ")
    if not space:
        for each, schema in tools.by_name.items():
            if name in each:
                yield each, len(name), schema["function"].get("description", "")
        return
    parameters = _parameters(tools, name) if name in tools.by_name else {}
    word = rest.rpartition(" ")[2]
    key, equals, begun = word.partition("=")
    if not equals:
        for each, schema in parameters.items():
            if each.startswith(word) and not re.search(rf"(^| ){re.escape(each)}=", rest):
                yield f"{each}=", len(word), schema.get("description", "")
    elif key in parameters:
        fixed = parameters[key].get("enum") or ([True, False] if parameters[key].get("type") == "boolean" else [])
        fitting = [each for each in seen if key.removesuffix("s").endswith(each[0].removesuffix("s"))] or seen
        options = {_typed(value): field for field, value in [("", value) for value in fixed] or fitting}
        for option, field in options.items():
            if option.lstrip('"').lower().startswith(begun.lstrip('"').lower()):
                yield option, len(begun), field


def _typed(value: Json) -> str:
    plain = isinstance(value, str) and re.fullmatch(r"[\w@+./:-]+", value)
    return value if plain else json.dumps(value, ensure_ascii=False)


def _parameters(tools: Toolset, name: str) -> dict[str, Json]:
    return dict(tools.by_name[name]["function"].get("parameters", {}).get("properties", {}))


def _arguments(text: str, parameters: dict[str, Json]) -> Json:
    if text.startswith("{"):
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"the arguments are not JSON: {error}.") from None
    arguments = {}
    while text.strip():
        if not (named := _NAMED.match(text)):
            takes = ", ".join(parameters) or "none"
            raise InputError(f'write each argument as name=value, not "{text.strip()[:40]}". This tool takes {takes}.')
        if named[1] in arguments:
            raise InputError(f"{named[1]} is given twice.")
        arguments[named[1]], text = _value(text[named.end() :], parameters.get(named[1], {}).get("type"))
    return arguments


def _value(text: str, kind: Json) -> tuple[Json, str]:
    """Split off one value. Without quotes it runs to the next `name=`, and is text if the parameter is."""
    if text[:1] == "'" and "'" in text[1:]:
        value, _, rest = text[1:].partition("'")
        return value, rest
    if text[:1] == '"' or (text[:1] in ("[", "{") and kind != "string"):
        try:
            decoded, end = json.JSONDecoder().raw_decode(text)
        except (ValueError, RecursionError):
            raise InputError(f"{text[:40]} is not JSON. Close each quote and bracket, and quote text inside.") from None
        return decoded, text[end:]
    ends = next(_VALUE_ENDS.finditer(text))
    bare: Json = text[: ends.start()]
    if kind != "string":
        with suppress(ValueError):
            bare = json.loads(bare)
    return [bare] if kind == "array" else bare, text[ends.end() :]
