"""Arguments written as tags. Their values are bare text, so the tool's schema gives them types."""

import re
from collections.abc import Mapping

from sandbox import limits
from sandbox.calls import Json
from sandbox.formats.literals import CUT_OFF, keyed, put, read_whole, skip, unexpected
from sandbox.formats.plain import TOO_DEEP, Broken, quoted
from sandbox.formats.schemas import member, typed, typed_as
from sandbox.formats.tokens import FAMILY, MINIMAX, XML, XML_END

Parameters = Mapping[str, Json] | None

_LABEL = r"""["']?([^<>"'\n]{1,256}+)["']?"""
XML_CALL = re.compile(rf"(?:{XML}){_LABEL}\s?>")
_PARAMETER = re.compile(rf'<(?:parameter=|{FAMILY}param(?:eter)? name=){_LABEL}(?: string="(true|false)")?\s?>')
# A closing tag ends a value only where the call goes on properly. Models also leave it out between lines.
_VALUE_END = re.compile(
    rf"</{FAMILY}param(?:eter)?>(?=\s*+(?:{_PARAMETER.pattern}|{XML_END}|</[\w:]*tool_call>))"
    r"|(?<=\n)(?=<parameter=\w++>|</function>\s*+(?:</tool_call>|\Z))"
)
_LAST_TAG = re.compile(r"</([^<>]{0,60}+)>\s*+\Z")
_GLM_KEY = re.compile(r"<(\w{0,10}arg)_key>([^<]*+)</\1_key>\s*+<\1_value>")
_GLM_VALUE_END = re.compile(r"</\w{0,10}arg_value>(?=\s*+(?:<\w{0,10}arg_key>|</\w{0,10}tool_call>))")
_ELEMENT = re.compile(rf"\s*+{re.escape(MINIMAX)}<(?!/)([^<>]{{1,256}}+)>")


def read_parameters(text: str, at: int, parameters: Parameters) -> tuple[dict[str, Json], int]:
    """Read `<parameter=name>` and `<parameter name="name">` tags, or MiniMax's, which are named after their keys."""
    if _ELEMENT.match(text, at):
        members, at = _elements(text, at, parameters, parameters, 1)
        return keyed(members), at
    arguments: dict[str, Json] = {}
    while parameter := _PARAMETER.match(text, at):
        end = _VALUE_END.search(text, parameter.end())
        if not end:
            raise Broken("A call is cut off. End each value with </parameter> and the call with </function>.")
        key, value = parameter[1].strip(), text[parameter.end() : end.start()]
        misclosed = not end[0] and (last := _LAST_TAG.search(value)) and f"<{last[1]}" not in value
        if misclosed or _PARAMETER.search(value):
            raise Broken(f"The value of {quoted(key)} is never closed. End it with </parameter>.")
        if parameter[2]:
            put(arguments, key, value if parameter[2] == "true" else read_whole(value))
        else:
            line_break = "\r\n" if value.startswith("\r\n") else "\n"
            put(arguments, key, typed(value.removeprefix(line_break).removesuffix(line_break), key, parameters))
        at = skip(text, end.end())
    return arguments, at


def read_pairs(text: str, at: int, parameters: Parameters) -> tuple[dict[str, Json], int]:
    """Read GLM's `<arg_key>` and `<arg_value>` tags."""
    arguments: dict[str, Json] = {}
    while pair := _GLM_KEY.match(text, at):
        end = _GLM_VALUE_END.search(text, pair.end())
        if not end:
            raise Broken(CUT_OFF)
        key, value = pair[2].strip(), text[pair.end() : end.start()]
        if "arg_key>" in value:
            raise Broken(f"The value of {quoted(key)} is never closed. End it with </arg_value>.")
        put(arguments, key, typed(value, key, parameters))
        at = skip(text, end.end())
    return arguments, at


def _elements(text: str, at: int, schema: Json, root: Parameters, depth: int) -> tuple[list[tuple[str, Json]], int]:
    if depth > limits.NESTING:
        raise Broken(TOO_DEEP)
    members = []
    while element := _ELEMENT.match(text, at):
        key, start = element[1], element.end()
        inner = member(schema, key, root)
        if _ELEMENT.match(text, start):
            parts, at = _elements(text, start, inner, root, depth + 1)
            is_list = all(name == "item" for name, _ in parts)
            value = [part for _, part in parts] if is_list else keyed(parts)
        elif (at := text.find(MINIMAX, start)) < 0:
            raise Broken(CUT_OFF)
        else:
            value = typed_as(text[start:at], inner, root)
        if not text.startswith(closer := f"{MINIMAX}</{key}>", at):
            raise unexpected(text, at, quoted(f"</{key}>"))
        members.append((key, value))
        at += len(closer)
    return members, skip(text, at)
