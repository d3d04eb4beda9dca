"""The check that everything from an agent passes: plain JSON, within the limits, in a copy of our own."""

import json
import math
import re
from collections.abc import Mapping

from sandbox import limits
from sandbox.calls import Call, Json

SURROGATE = re.compile("[\ud800-\udfff]")
INTEGER_BOUND = 10**limits.INTEGER_DIGITS
NAME_CHARACTERS = 256
TOO_LONG = f"The reply is over {limits.ACTION_CHARACTERS:,} characters long. Send less at a time."
TOO_MANY_CALLS = f"The reply has over {limits.ACTION_CALLS} calls. Send fewer at a time."
TOO_DEEP = f"The arguments are nested over {limits.NESTING} levels deep. Flatten them."
TOO_MANY_VALUES = f"The arguments hold over {limits.ACTION_VALUES:,} values. Send less at a time."
TOO_MANY_DIGITS = f"An integer has over {limits.INTEGER_DIGITS} digits. Use a smaller one."
NOT_FINITE = "NaN and infinity are not JSON numbers. Use a finite number."


class Broken(ValueError):
    """Why an output cannot be run, in words for the model."""


def encodable(text: str) -> str:
    """Replace lone surrogates, which UTF-8 cannot hold."""
    return text if text.isascii() else SURROGATE.sub("\ufffd", text)


def quoted(text: str) -> str:
    """Quote a bit of the model's own output for an error."""
    return json.dumps(encodable(text if len(text) <= 60 else text[:57] + "..."), ensure_ascii=False)


def as_json(arguments: Json) -> str:
    return json.dumps(arguments, ensure_ascii=False)


def plain_arguments(value: object) -> dict[str, Json]:
    """Return a copy of a call's arguments as plain JSON, or raise ValueError with words that a model can act on."""
    return Allowance().arguments(value)


class Allowance:
    """What one action has used of the limits."""

    __slots__ = ("calls", "characters", "values")

    def __init__(self) -> None:
        self.characters = self.values = self.calls = 0

    def call(self, name: object, arguments: object, call_id: object = "") -> Call:
        self.calls += 1
        if self.calls > limits.ACTION_CALLS:
            raise Broken(TOO_MANY_CALLS)
        if not isinstance(name, str) or not name.strip():
            raise Broken('A call has no tool name. Write it as {"name": "tool_name", "arguments": {...}}.')
        if len(name) > NAME_CHARACTERS or SURROGATE.search(name):
            raise Broken(f"{quoted(name)} is not a tool's name. Use one of the tools on offer.")
        return Call(str.__str__(name), self.arguments(arguments), plain_id(call_id))

    def arguments(self, value: object) -> dict[str, Json]:
        if not isinstance(value, Mapping):
            raise Broken('The arguments must be one JSON object, as in {"parameter": "value"}.')
        copy: dict[str, Json] = self._copy(value, 1)
        return copy

    def _copy(self, value: object, depth: int) -> Json:
        self.values += 1
        if self.values > limits.ACTION_VALUES:
            raise Broken(TOO_MANY_VALUES)
        if isinstance(value, str):
            return self._text(value)
        if value is None or value is True or value is False:
            return value
        if isinstance(value, int):
            number = int.__int__(value)
            if not -INTEGER_BOUND < number < INTEGER_BOUND:
                raise Broken(TOO_MANY_DIGITS)
            return number
        if isinstance(value, float):
            if not math.isfinite(value):
                raise Broken(NOT_FINITE)
            return float.__float__(value)
        if not isinstance(value, dict | list | tuple | Mapping):
            raise Broken(
                f"An argument is of type {quoted(type(value).__name__)}, which is not JSON. "
                "Use strings, numbers, booleans, null, lists and objects."
            )
        # A value that contains itself ends here too.
        if depth > limits.NESTING:
            raise Broken(TOO_DEEP)
        if isinstance(value, list | tuple):
            return [self._copy(item, depth + 1) for item in value]
        return {self._text(key): self._copy(item, depth + 1) for key, item in value.items()}

    def _text(self, value: object) -> str:
        if not isinstance(value, str):
            raise Broken("A key in the arguments is not a string. Put keys in double quotes.")
        text = str.__str__(value)
        self.characters += len(text)
        if self.characters > limits.ACTION_CHARACTERS:
            raise Broken(TOO_LONG)
        if not text.isascii() and SURROGATE.search(text):
            raise Broken("A string holds half of a surrogate pair. Write the whole character, or leave it out.")
        return text


def plain_id(value: object) -> str:
    """Return the agent's id for a call, or nothing if it cannot serve as one."""
    usable = isinstance(value, str) and len(value) <= 16 * NAME_CHARACTERS and not SURROGATE.search(value)
    return str.__str__(value) if usable else ""
