"""A referee applies one set of rules to one rollout. The rollout has the loop; every decision is made here."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

from sandbox.calls import Call, Reply, Result, failed
from sandbox.checks.check import Check
from sandbox.checks.verdict import Failure, Trace, TurnVerdict
from sandbox.episode.base import Episode, Turn
from sandbox.episode.toolset import Toolset
from sandbox.errors import suggest
from sandbox.formats import parse
from sandbox.users.user import Answer, Exchange, Slot
from sandbox.world.world import World


class Referee(ABC):
    """Only `check` has no default. Keep state in immutable attributes, or extend `fork`."""

    checks: Sequence[Check] = ()
    """What the episode itself adds to the caller's checks."""

    @abstractmethod
    def check(self, trace: Trace, world: World) -> TurnVerdict:
        """Grade the turn that has just ended."""

    def grade(self, trace: Trace, world: World) -> TurnVerdict:
        """Return the verdict on a turn. One that ran out of calls fails for that alone."""
        over = trace.over_budget(self.budget(trace.turn))
        return TurnVerdict((over,)) if over else self.check(trace, world)

    def require_marks(self, turns: Sequence[Turn]) -> Sequence[Turn]:
        """Go by marked replies from here on, and return turns that ask for them. A benchmark keeps its own rules."""
        return turns

    def brief(self, turn: Turn, world: World) -> Turn:
        """Return a turn that starts a new conversation, with whatever its messages show of the world filled in."""
        return turn

    def read(self, action: object, tools: Toolset) -> Reply:
        """Find the calls in an action. This never raises and changes nothing."""
        return parse(action, tools.schemas)

    def run(self, call: Call, turn: Turn, world: World) -> Result:
        """Execute a call."""
        if call.name not in turn.tools.by_name:
            return unknown_tool(call.name, turn.tools)
        return world.call(call.name, call.arguments)

    def budget(self, turn: int) -> int:
        """Return how many calls a turn allows. One more is refused, and the episode is truncated."""
        return sys.maxsize

    def halts(self, trace: Trace) -> bool:
        """Say whether the step just executed truncates the episode for a reason other than the budget."""
        return False

    def skip_turns(self, trace: Trace) -> int | None:
        """After a halt, return how many turns to drop so that the episode goes on with a new conversation."""
        return None

    def hear(self, text: str, trace: Trace) -> Answer | None:
        """Return what the episode's user says to a reply without calls, or None if that reply ends the turn."""
        return None

    def withheld(self, trace: Trace) -> tuple[Sequence[Slot], Exchange] | None:
        """Return the slots that the user has yet to give, and how. None if nobody may speak within a turn."""
        return None

    def partial(self, trace: Trace, world: World) -> float:
        """Return the progress, below 1, that the open turn has made."""
        return 0.0

    def unfinished(self, trace: Trace, failures: Sequence[Failure]) -> Sequence[Failure]:
        """Return the failures of a rollout that has turns left to play."""
        return failures or [Failure(trace.turn + 1, "unfinished", "the conversation stops before this turn is over")]

    def fork(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin


class RefereedEpisode(Episode):
    """An episode with rules of its own, such as a benchmark's."""

    @abstractmethod
    def referee(self, rules: str) -> Referee:
        """Return a fresh referee for `official` or `strict` rules."""


def call_budget(gold_calls: int) -> int:
    return 2 * gold_calls + 6


def unknown_tool(name: str, tools: Toolset) -> Result:
    hint = suggest(name, tools.by_name) or " Use one of the tools on offer."
    return failed("unknown_tool", f'There is no tool "{name[:200]}".{hint}')
