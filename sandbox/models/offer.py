"""Tools under names that every provider takes, and calls turned from the true names to those and back."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from sandbox.calls import Call, Json, Message
from sandbox.formats import assistant_message, parse

_NOT_IN_A_NAME, _NOT_IN_A_KEY = re.compile(r"[^a-zA-Z0-9_-]"), re.compile(r"[^a-zA-Z0-9_.-]")
_LONGEST = 64


class Offer:
    """OpenAI refuses a dot in a tool's name, and Anthropic a space or an accent in a parameter's."""

    def __init__(self, schemas: Sequence[Mapping[str, Json]] = ()) -> None:
        functions = [schema["function"] for schema in schemas]
        self._names = _aliases((each["name"] for each in functions), _NOT_IN_A_NAME)
        self._keys = {each["name"]: _aliases(_properties(each), _NOT_IN_A_KEY) for each in functions}
        self.schemas = [{**schema, "function": self._function(schema["function"])} for schema in schemas]

    @cached_property
    def for_chat(self) -> str:
        """The tools are most of a request, and the same at every step."""
        return json.dumps(self.schemas)

    @cached_property
    def for_responses(self) -> str:
        # Left to itself, that API makes a schema strict, and the model then fills every optional parameter.
        return json.dumps([{"type": "function", "strict": False, **each["function"]} for each in self.schemas])

    def outward(self, function: Message) -> Message:
        """Return a recorded call's name and arguments as a server takes them, even where the model broke them."""
        name, text = function["name"], function["arguments"]
        try:
            arguments = json.loads(text)
        except (ValueError, TypeError, RecursionError):
            arguments = None
        if not isinstance(arguments, dict):
            text = json.dumps({"unreadable": text})
        elif keys := self._keys.get(name):
            text = json.dumps(_renamed(arguments, keys))
        return {"name": self._names.get(name) or _plain(name, _NOT_IN_A_NAME), "arguments": text}

    def inward(self, message: Message) -> Message:
        """Return a model's message with its calls under their true names, even calls that it wrote as text."""
        if not (self._names or any(self._keys.values())):
            return message
        reply = parse(message, self.schemas)
        calls = tuple(map(self._true, reply.calls))
        if calls == reply.calls:
            return message
        ids = [call.id or f"call_{number}" for number, call in enumerate(calls)]
        return assistant_message(reply._replace(calls=calls, raw=None), ids)

    def _true(self, call: Call) -> Call:
        name = _reversed(self._names).get(call.name, call.name)
        return Call(name, _renamed(call.arguments, _reversed(self._keys.get(name, {}))), call.id)

    def _function(self, function: Mapping[str, Json]) -> dict[str, Json]:
        shown = {**function, "name": self._names.get(function["name"], function["name"])}
        if isinstance(function.get("parameters"), Mapping):
            keys, parameters = self._keys[function["name"]], dict(function["parameters"])
            if keys:
                parameters["properties"] = _renamed(parameters["properties"], keys)
            if isinstance(required := parameters.get("required"), list):
                parameters["required"] = list(dict.fromkeys(keys.get(key, key) for key in required))
            shown["parameters"] = parameters
        return shown


def _properties(function: Mapping[str, Json]) -> Iterable[str]:
    return (function.get("parameters") or {}).get("properties") or ()


def _aliases(names: Iterable[str], refused: re.Pattern[str]) -> dict[str, str]:
    """Give each name that would be refused another, which no other name has."""
    listed = list(names)
    taken, aliases = set(listed), {}
    for name in listed:
        alias = plain = _plain(name, refused)
        if plain != name:
            number = 1
            while alias in taken:
                number += 1
                alias = f"{plain[: _LONGEST - 5]}_{number}"
            taken.add(alias)
            aliases[name] = alias
    return aliases


def _plain(name: str, refused: re.Pattern[str]) -> str:
    return refused.sub("_", name)[-_LONGEST:] or "_"  # a long dotted name says most at its end


def _renamed(values: Mapping[str, Json], keys: Mapping[str, str]) -> dict[str, Json]:
    return {keys.get(key, key): value for key, value in values.items()}


def _reversed(aliases: Mapping[str, str]) -> dict[str, str]:
    return {alias: name for name, alias in aliases.items()}
