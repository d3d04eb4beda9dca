"""Calls that no special token announces: bare or fenced JSON, Python calls, and ReAct. They may equally be prose."""

import re

from sandbox.calls import Json
from sandbox.formats.bodies import FENCE, PYTHON_CALL, PYTHON_LIST, Bodies
from sandbox.formats.literals import CUT_OFF, NAME, read_value, skip
from sandbox.formats.objects import ARGUMENT_KEYS, NAME_KEYS, WRAPPER_KEYS, RawCall, draft_of
from sandbox.formats.plain import Broken
from sandbox.formats.schemas import find_parameters, typed
from sandbox.formats.tokens import OPEN, THOUGHT

_FIRST_KEYS = "|".join((*NAME_KEYS, *ARGUMENT_KEYS, *WRAPPER_KEYS, "tool_calls", "type", "id", "thought"))
_OBJECT = rf"""(?:functools)?(?:\[\s*+)?\{{\s*+["'](?:{_FIRST_KEYS})["']"""
START = rf"(?:```\w{{0,20}}+\s*+)?(?:{_OBJECT}|(?:\[\s*+)?{NAME}\()"
ACTION = r"(?:\*\*)?Action(?: ?[0-9]{1,3})?:"

_JSON = re.compile(_OBJECT)
_HEAD = re.compile(
    rf"""["'](?:{"|".join(NAME_KEYS)})["']\s*+:\s*+["']([^"'\n]*+)(?:["']\s*+(?:,\s*+(?:["'](\w*+))?)?)?"""
    r"""|["'](?:arguments|tool_calls)["']\s*+:"""
)
_NAMES_ARGUMENT = re.compile(r"\s*+(?:\w++\s*+=(?!=)|\)\s*+[,\]]|\w*+\)?\s*+\Z)")
_LINE_END = re.compile(r"[ \t\r]*+(?:\n|\Z|```|</s>|<[|｜])")
_MARKED = re.compile(f"{THOUGHT}|{OPEN}")
_SEPARATOR = re.compile(r"\s*+[;,]?\s*+")
_ACTION = re.compile(
    rf"{ACTION}(?:\*\*)?[ \t]*+`?({NAME})`?(?:\(\))?\s*+"
    r"(?:(?:\*\*)?Action[ _]Input(?: ?[0-9]{1,3})?:(?:\*\*)?\s*+(?P<input>)|(?:Action ?\w*+)?\Z)"
)
_PLAIN_INPUT = re.compile(r"(?!Observation:)[^\n<]*+(?:<(?![|｜])[^\n<]*+)*")
# Reading what turns out to be prose can cost the whole text, so only so many doubtful starts are tried.
_TRIES = 16


class Unmarked:
    """Tells calls from prose that looks like them."""

    def __init__(self, bodies: Bodies) -> None:
        self.bodies, self.text = bodies, bodies.text
        self.tries = _TRIES

    def read(self, start: int, *, first: bool) -> tuple[int, bool]:
        """Read from the start of a line. Return where to go on, and whether calls stood before that or prose."""
        text, bodies = self.text, self.bodies
        fence = FENCE.match(text, start)
        at = fence.end() if fence else start
        sure = self._is_sure(at, alone=first and not fence)
        if sure is None or (not sure and self.tries <= 0):
            return start + 1, False
        count = len(bodies.calls)
        try:
            end, found = self._calls(at, sure)
        except Broken:
            end, found = start + 1, False
            if sure:
                # A fenced sketch with prose on both sides explains a call and makes none.
                end = text.find("```", at) + 3 if fence and not first and self.tries > 0 else 0
                if end < 3 or skip(text, end) == len(text) or _MARKED.search(text, at, end):
                    raise
        if not found:
            del bodies.calls[count:]
            self.tries -= 1
        return bodies.after_fence(end) if fence and found else end, found

    def _is_sure(self, at: int, *, alone: bool) -> bool | None:
        """Say whether a start can only be a call's, or None if it cannot be one."""
        text, offers = self.text, self.bodies.offers
        if _JSON.match(text, at):
            head = _HEAD.search(text, at, at + 400)
            if not head or head[1] is None:
                return bool(head)
            cut = skip(text, head.end()) == len(text)
            begun = cut and bool(head[2]) and any(key.startswith(head[2]) for key in ARGUMENT_KEYS)
            return head[2] in ARGUMENT_KEYS or begun or (cut and (alone or offers(head[1])))
        listed = PYTHON_LIST.match(text, at)
        call = PYTHON_CALL.match(text, skip(text, at + 1) if listed else at)
        if not call:
            return None
        named = _NAMES_ARGUMENT.match(text, call.end())
        if listed:
            literal = text.startswith(("'", '"'), call.end()) or (alone and text[-200:].rstrip().endswith(")]"))
            return bool(named) or literal or offers(call[2])
        if offers(call[2]) or (alone and (text.startswith(")", call.end()) or (named and "=" in named[0]))):
            return bool(named and "=" in named[0]) and alone
        return None

    def _calls(self, at: int, sure: bool) -> tuple[int, bool]:
        text, bodies = self.text, self.bodies
        start = at
        while True:
            if _JSON.match(text, at):
                value, end = read_value(text, at + len("functools") * text.startswith("f", at))
                if at == start and not self._is_call(value):
                    if sure and self.tries <= 0:
                        raise Broken("The reply mixes calls with data that looks like calls. Send only the calls.")
                    return end, False
                bodies.objects(value)
            else:
                listed = text.startswith("[", at)
                end = bodies.python_list(at) if listed else bodies.python(at)
                goes_on = not _LINE_END.match(text, end) and not text.startswith((";", ","), end)
                if at == start and (text.startswith("(", end) if listed else goes_on):
                    return end, False
            at = _SEPARATOR.match(text, end).end()  # type: ignore[union-attr]
            if not _JSON.match(text, at) and self._is_sure(at, alone=True) is None:
                if text.startswith(",", end) and text[start] not in "[{":
                    return end, False
                return bodies.clean_end(end + text.startswith(";", end)), True

    def _is_call(self, value: Json) -> bool:
        offers = self.bodies.offers
        if isinstance(value, dict) and value.get("tool_calls"):
            return True
        for item in value if isinstance(value, list) else [value]:
            if not isinstance(item, dict):
                continue
            draft = draft_of(item, strict=True)
            inner = item["function"] if isinstance(item.get("function"), dict) else item
            if "arguments" in inner and (draft.name is not None or len(inner) == 1):
                return True
            is_whole = isinstance(draft.arguments, dict) and not draft.flaw
            if isinstance(draft.name, str) and "description" not in inner and (is_whole or offers(draft.name)):
                return True
        return False

    def action(self, start: int, *, after_thought: bool) -> int | None:
        """Read a ReAct action, or return None for a line of prose that starts with "Action:"."""
        text, bodies = self.text, self.bodies
        head = _ACTION.match(text, start)
        if not head:
            return None
        name, at = head[1], head.end()
        if head["input"] is None:
            if after_thought or bodies.offers(name):
                raise Broken('An action has no input. Add a line "Action Input: {...}".')
            return None
        if text.startswith(("{", "```"), at):
            return bodies.clean_end(bodies.arguments(name, at))
        line = _PLAIN_INPUT.match(text, at)
        value = line[0].strip() if line else ""
        if at == len(text):
            raise Broken(CUT_OFF)
        parameters = find_parameters(bodies.tools, name) or {}
        keys = list(parameters.get("properties", ()))
        if value.lower() in ("", "none", "null"):
            bodies.add(RawCall(name, {}))
        elif len(keys) == 1:
            given = read_value(value, 0)[0] if value[0] == '"' == value[-1] and value.count('"') == 2 else None
            if value[0] == '"' and given is None:
                raise Broken(CUT_OFF)
            bodies.add(RawCall(name, {keys[0]: typed(value, keys[0], parameters) if given is None else given}))
        else:
            raise Broken('"Action Input:" must be followed by a JSON object, as in {"parameter": "value"}.')
        return line.end() if line else at
