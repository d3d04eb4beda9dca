"""The ways to write one call in text: as JSON, as Python, as XML, or as a name with its arguments after it."""

import re

from sandbox.calls import Call, Json
from sandbox.formats.literals import (
    NAME,
    put,
    read_items,
    read_literal,
    read_value,
    skip,
    unexpected,
)
from sandbox.formats.objects import RawCall, draft_of
from sandbox.formats.plain import Allowance, Broken, quoted
from sandbox.formats.schemas import Tools, find_parameters
from sandbox.formats.tokens import APERTUS_END, XML_END
from sandbox.formats.xml import XML_CALL, read_pairs, read_parameters

EXAMPLE = '{"name": "tool_name", "arguments": {...}}'
FENCE = re.compile(r"```[\w]{0,20}+\s*+")
PYTHON_CALL = re.compile(rf"(print\(\s*+(?={NAME}\())?(?:default_api\.|functions\.)?({NAME})\(")
PYTHON_LIST = re.compile(rf"\[\s*+{NAME}\(")

_KEYWORD = re.compile(r"([^\W\d]\w*+)\s*+=(?!=)\s*+")
_XML_END = re.compile(XML_END)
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
            self.objects(_under_names(value) if closer == APERTUS_END else value)
            return end
        if XML_CALL.match(text, at):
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
            put(arguments, key, value)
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
        arguments, at = read_parameters(text, at, find_parameters(self.tools, name))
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
        arguments, at = read_pairs(text, at, find_parameters(self.tools, name))
        if not closer or not text.startswith(closer, at):
            raise unexpected(text, at, f"the arguments of {quoted(name)}")
        self.add(RawCall(name, arguments, call_id))
        return at


def _under_names(value: Json) -> Json:
    """Apertus writes a call as `{"tool_name": {...}}`."""
    if isinstance(value, list):
        return [_under_names(call) if isinstance(call, dict) else call for call in value]
    if len(value) != 1:
        return value
    [(name, arguments)] = value.items()
    return {"name": name, "arguments": arguments}
