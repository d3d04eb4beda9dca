"""The ways to write one call in text: as JSON, as Python, as XML, or as a name with its arguments after it."""

import re

from sandbox.calls import Call, Json
from sandbox.formats.literals import (
    CUT_OFF,
    NAME,
    read_items,
    read_literal,
    read_value,
    read_whole,
    repeated,
    skip,
    unexpected,
)
from sandbox.formats.objects import RawCall, draft_of
from sandbox.formats.plain import Allowance, Broken, quoted
from sandbox.formats.schemas import Tools, find_parameters, typed

EXAMPLE = '{"name": "tool_name", "arguments": {...}}'
FENCE = re.compile(r"```[\w]{0,20}+\s*+")
PYTHON_CALL = re.compile(rf"(print\(\s*+(?={NAME}\())?(?:default_api\.|functions\.)?({NAME})\(")
PYTHON_LIST = re.compile(rf"\[\s*+{NAME}\(")
_PREFIX = r"(?:\w{1,20}:|｜DSML｜)?"
_LABEL = r"""["']?([^<>"'\n]{1,256}+)["']?"""
XML_CALL = re.compile(rf"<(?:function=|{_PREFIX}(?:invoke|function) name=){_LABEL}\s?>")

_KEYWORD = re.compile(r"([^\W\d]\w*+)\s*+=(?!=)\s*+")
_PARAMETER = re.compile(rf'<(?:parameter=|{_PREFIX}parameter name=){_LABEL}(?: string="(true|false)")?\s?>')
_XML_END = re.compile(rf"</{_PREFIX}(?:function|invoke)>")
# A closing tag ends a value only where the call goes on properly. Models also leave it out between lines.
_VALUE_END = re.compile(
    rf"</{_PREFIX}parameter>(?=\s*+(?:{_PARAMETER.pattern}|{_XML_END.pattern}|</[\w:]*tool_call>))"
    r"|(?<=\n)(?=<parameter=\w++>|</function>\s*+(?:</tool_call>|\Z))"
)
_GLM_KEY = re.compile(r"<(\w{0,10}arg)_key>([^<]*+)</\1_key>\s*+<\1_value>")
_GLM_VALUE_END = re.compile(r"</\w{0,10}arg_value>(?=\s*+(?:<\w{0,10}arg_key>|</\w{0,10}tool_call>))")
# Kimi numbers a name, DeepSeek may put a type before it, Mistral an id after it, and Gemma writes `call:`.
_NAMED = re.compile(
    r"(?:function\s*+<[｜|]tool[▁_]sep[｜|]>\s*+(?=\w)|(?P<gemma>call:))?"
    rf"(?P<whole>(?:functions\.)?(?P<name>{NAME})(?P<number>:[0-9]{{1,9}})?)\s*+(?:\[CALL_ID\](?P<id>[\w-]{{1,64}}+))?"
    r"(?P<announced>\[ARGS\]|<\|tool_call_argument_begin\|>|<[｜|]tool[▁_]sep[｜|]>)?\s*+"
)


class Bodies:
    """Reads calls out of one text. Each method takes a position and returns the position after what it read."""

    def __init__(self, text: str, tools: Tools) -> None:
        self.text, self.tools = text, tools
        self.calls: list[Call] = []
        self.allowance = Allowance()

    def offers(self, name: str) -> bool:
        return find_parameters(self.tools, name) is not None

    def add(self, draft: RawCall) -> None:
        self.calls.append(self.allowance.call(draft.name, draft.decoded(), draft.id))

    def any_call(self, at: int, closer: str) -> int:
        text = self.text
        if PYTHON_LIST.match(text, at):
            return self.python_list(at)
        if text.startswith(("{", "["), at):
            value, end = read_value(text, at)
            self.objects(value)
            return end
        if text.startswith("<", at) and XML_CALL.match(text, at):
            return self.xml(at)
        if PYTHON_CALL.match(text, at):
            return self.python(at)
        return self._named(at, closer)

    def objects(self, value: Json) -> None:
        if isinstance(value, dict) and "tool_calls" in value:
            value = value["tool_calls"]
        for call in value if isinstance(value, list) and value else [value]:
            if not isinstance(call, dict):
                raise Broken(f"A call must be a JSON object, as in {EXAMPLE}.")
            self.add(draft_of(call, strict=True))

    def arguments(self, name: str, at: int, call_id: str = "") -> int:
        """Read the JSON arguments of a call whose name came first. They may be fenced."""
        text = self.text
        at = skip(text, at)
        fence = FENCE.match(text, at)
        at = fence.end() if fence else at
        if not text.startswith(("{", '"'), at):
            raise unexpected(text, at, f"the arguments of {quoted(name)} as a JSON object")
        value, end = read_value(text, at)
        self.add(RawCall(name, value, call_id))
        return self.after_fence(end) if fence else end

    def after_fence(self, at: int) -> int:
        after = skip(self.text, at)
        return after + 3 if self.text.startswith("```", after) else at

    def python_list(self, at: int) -> int:
        return read_items(self.text, at, "]", self.python)

    def python(self, at: int) -> int:
        text = self.text
        head = PYTHON_CALL.match(text, at)
        if not head:
            raise unexpected(text, at, 'a call like tool_name(parameter="value")')
        name = head[2] if self.offers(head[2]) else head[2].removesuffix(".call")  # Llama's built-in tools
        if not head[1] and head[0] != name + "(" and self.offers(head[0][:-1]):
            name = head[0][:-1]
        arguments: dict[str, Json] = {}
        named = False

        def item(at: int) -> int:
            nonlocal named
            keyword = _KEYWORD.match(text, at)
            value, end = read_literal(text, keyword.end() if keyword else at)
            if keyword:
                key, named = keyword[1], True
            else:
                order = list((find_parameters(self.tools, name) or {}).get("properties", ()))
                if named or len(arguments) >= len(order):
                    raise Broken(f'An argument of {quoted(name)} has no name. Write each as parameter="value".')
                key = order[len(arguments)]
            _put(arguments, key, value)
            return end

        end = read_items(text, head.end() - 1, ")", item)
        if head[1]:
            end = skip(text, end) + 1
            if text[end - 1 : end] != ")":
                raise unexpected(text, end - 1, '")"')
        self.add(RawCall(name, arguments))
        return end

    def xml(self, at: int) -> int:
        text = self.text
        head = XML_CALL.match(text, at)
        if not head:
            raise unexpected(text, at, "<function=tool_name>")
        name, at = head[1].strip(), skip(text, head.end())
        if text.startswith(("{", "```"), at):
            at = self.arguments(name, at)
            close = _XML_END.match(text, skip(text, at))
            return close.end() if close else self.clean_end(at)
        parameters = find_parameters(self.tools, name)
        arguments: dict[str, Json] = {}
        while parameter := _PARAMETER.match(text, at):
            end = _VALUE_END.search(text, parameter.end())
            if not end:
                raise Broken("A call is cut off. End each value with </parameter> and the call with </function>.")
            key, value = parameter[1].strip(), text[parameter.end() : end.start()]
            if parameter[2]:
                _put(arguments, key, value if parameter[2] == "true" else read_whole(value))
            else:
                if value.startswith("\r\n"):
                    value = value[2:].removesuffix("\r\n")
                else:
                    value = value.removeprefix("\n").removesuffix("\n")
                _put(arguments, key, typed(value, key, parameters))
            at = skip(text, end.end())
        close = _XML_END.match(text, at)
        if not close and not text.startswith("</tool_call>", at):
            raise unexpected(text, at, "<parameter=name> or </function>")
        self.add(RawCall(name, arguments))
        return close.end() if close else at

    def clean_end(self, at: int) -> int:
        """Check that no piece of a call is left after what was read."""
        after = skip(self.text, at)
        if self.text.startswith(("{", "}", "]", ")", ",", '"'), after):
            raise unexpected(self.text, after, "the end of the call")
        return at

    def _named(self, at: int, closer: str) -> int:
        text = self.text
        head = _NAMED.match(text, at)
        if not head:
            raise unexpected(text, at, f"a call like {EXAMPLE}")
        name, at = head["name"], head.end()
        if head["gemma"] and text.startswith("{", at):
            value, at = read_literal(text, at, bare_keys=True)
            self.add(RawCall(name, value))
            return at
        call_id = head["id"] or (head["whole"] if head["number"] else "")
        if text.startswith(("{", "```"), at):
            return self.arguments(name, at, call_id)
        arguments: dict[str, Json] = {}
        parameters = find_parameters(self.tools, name)
        while pair := _GLM_KEY.match(text, at):
            end = _GLM_VALUE_END.search(text, pair.end())
            if not end:
                raise Broken(CUT_OFF)
            key, value = pair[2].strip(), text[pair.end() : end.start()]
            if _GLM_KEY.search(value):
                raise Broken(f"The value of {quoted(key)} is never closed. End it with </arg_value>.")
            _put(arguments, key, typed(value, key, parameters))
            at = skip(text, end.end())
        if not closer or not text.startswith(closer, at):
            raise unexpected(text, at, f"the arguments of {quoted(name)}")
        self.add(RawCall(name, arguments, call_id))
        return at


def _put(arguments: dict[str, Json], key: str, value: Json) -> None:
    if key in arguments:
        raise repeated(key)
    arguments[key] = value
