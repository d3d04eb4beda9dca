"""A finished turn, as checks and rules read it."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import zip_longest
from typing import Any, NamedTuple

from pydantic_core import to_jsonable_python

from sandbox.calls import Call, Json, Result
from sandbox.views.frozen import FrozenDict, frozen
from sandbox.views.world import WorldView, changes_between
from sandbox.world.store import Change
from sandbox.world.tool import BadArguments
from sandbox.world.world import World

_NEVER_RAN = ("unknown_tool", "invalid_arguments", "budget_exceeded")


class CallView(NamedTuple):
    """One call that reached a tool."""

    name: str
    arguments: dict[str, Any]
    """As the tool received them. One that was left out reads as its default."""
    result: Json
    ok: bool
    agreed: tuple[str, ...] = ()
    """The agent's messages to which the user had said yes, in this turn, before the call."""


class Played(NamedTuple):
    """One action of the agent's, and what came back."""

    said: str
    calls: Sequence[Call] = ()
    results: Sequence[Result] = ()
    """Empty where nothing runs."""
    heard: str = ""
    agreed: bool = False


class TurnView:
    """What happened in one turn. Nothing here can be changed, so every check sees the same."""

    def __init__(
        self,
        opening: str,
        steps: Sequence[Played],
        before: World,
        after: World,
        previous: "TurnView | None",
        gold: Sequence[str | Sequence[Call]] = (),
    ) -> None:
        vars(self).update(_opening=opening, _steps=steps, _before=before, _after=after, _previous=previous)
        vars(self).update(number=previous.number + 1 if previous else 1, _gold=gold)

    _opening: str
    _steps: Sequence[Played]
    _before: World
    _after: World
    _previous: "TurnView | None" = None
    _gold: Sequence[str | Sequence[Call]] = ()
    number: int
    """Counted from 1."""

    @property
    def earlier(self) -> tuple["TurnView", ...]:
        """The turns before this one."""
        turns, turn = [], self._previous
        while turn:
            turns.append(turn)
            turn = turn._previous
        return tuple(reversed(turns))

    @cached_property
    def user(self) -> str:
        """The user's words in this turn."""
        return "\n".join(filter(None, (self._opening, *(each.heard for each in self._steps))))

    @cached_property
    def said(self) -> str:
        """The agent's words in this turn, without its reasoning."""
        return "\n".join(filter(None, (each.said for each in self._steps)))

    def mentions(self, value: object) -> bool:
        """Say whether the agent said a value, in any common spelling."""
        from sandbox.text.prose import names  # slow to import

        return value not in (None, "") and names(self.said, as_said(value), self._after.now.date())

    @cached_property
    def calls(self) -> tuple[CallView, ...]:
        """Under their true names. A call that did not fit its tool never ran, and is left out."""
        found = []
        agreed: tuple[str, ...] = ()
        for said, calls, results, _, yes in self._steps:
            for call, result in zip_longest(calls, results):
                if result is None:
                    found.append(CallView(call.name, frozen(call.arguments), None, True, agreed))
                elif result.error not in _NEVER_RAN:
                    found.append(CallView(call.name, self._received(call), _data(result), not result.error, agreed))
            agreed = (*agreed, said) if yes else agreed
        return tuple(found)

    @cached_property
    def changes(self) -> tuple[Change, ...]:
        """The rows that the agent added, changed or removed in this turn."""
        return tuple(changes_between(self._before.changes(), self._after.changes()))

    @property
    def gold(self) -> tuple[str | Call, ...]:
        """One right way to do the turn: its calls and its words, in order."""
        steps = ([step] if isinstance(step, str) else step for step in self._gold)
        return tuple(
            each if isinstance(each, str) else Call(each.name, frozen(each.arguments))
            for step in steps
            for each in step
        )

    @property
    def before(self) -> WorldView:
        """The world as the turn began."""
        return WorldView(self._before)

    @property
    def world(self) -> WorldView:
        """The world as the turn ended."""
        return WorldView(self._after)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("A turn is read-only.")

    def __repr__(self) -> str:
        return f"<Turn {self.number}>"

    def _received(self, call: Call) -> dict[str, Any]:
        with suppress(KeyError, BadArguments):  # a benchmark may run calls that fit no schema
            bound = frozen(self._after.origin.tools[call.name][1].bind(call.arguments, self._after))
            arguments = _Arguments({name: value for name, value in bound.items() if name in call.arguments})
            arguments.defaults = bound
            return arguments
        return FrozenDict(frozen(call.arguments))


class _Arguments(FrozenDict):
    defaults: dict[str, Any]

    def __missing__(self, name: str) -> Any:
        return self.defaults[name]

    def get(self, name: str, otherwise: Any = None) -> Any:
        return self.defaults.get(name, otherwise)


def as_said(value: object) -> Json:
    """Return a typed value as plain data."""
    return to_jsonable_python(value, fallback=str)


def _data(result: Result) -> Json:
    try:
        return frozen(json.loads(result.content))
    except ValueError:  # a benchmark's tools may answer in prose
        return result.content
