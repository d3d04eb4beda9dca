"""How a multi-turn episode is graded: BFCL's state and response checks, and what strict rules add."""

import reprlib
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from sandbox.benchmarks.bfcl.guards import tangled
from sandbox.benchmarks.bfcl.hosting import execute, running, source
from sandbox.benchmarks.bfcl.steps import STEP_LIMIT, StepReferee
from sandbox.calls import Call, Reply, Result
from sandbox.checks.referee import call_budget, unknown_tool
from sandbox.checks.verdict import Failure, Trace, TurnVerdict
from sandbox.episode.base import Turn
from sandbox.episode.toolset import Toolset
from sandbox.world.world import World

_PASSED = TurnVerdict()
_NONE: frozenset[str] = frozenset()
_ABSENT = object()
_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 120
_brief.maxlevel, _brief.maxdict, _brief.maxlist = 3, 8, 8


class ReplayedTurn(NamedTuple):
    """What gold did in one turn. It is shared and never changed."""

    calls: Sequence[Call] = ()
    results: tuple[str, ...] = ()
    refused: bool = False
    """Whether any of the results is an error."""
    called: frozenset[str] = _NONE
    states: Mapping[str, Mapping[str, Any]] = {}
    """The public attributes, after the turn, of each object that gold has called so far."""


class ExpectedTurn(NamedTuple):
    gold: ReplayedTurn
    offered: Toolset
    asks: bool


def replayed(world: World, gold: Iterable[Sequence[Call]]) -> list[ReplayedTurn]:
    found: list[ReplayedTurn] = []
    states: dict[str, Mapping[str, Any]] = {}
    tools = world.origin.tools
    for calls in gold:
        results = [execute(call, world) for call in calls]
        texts, refused = tuple(sys.intern(each.content) for each in results), any(each.error for each in results)
        called = frozenset(tools[call.name][0] for call in calls if call.name in tools)
        stores = {name: running(world, name) for name in called}
        states = states | {name: each.public(states.get(name) or each.scenario.public) for name, each in stores.items()}
        found.append(ReplayedTurn(calls, texts, refused, called, states))
    return found


class MultiTurnReferee(StepReferee):
    def __init__(self, accepted: Sequence[Sequence[ExpectedTurn]], mode: str, strict: bool) -> None:
        super().__init__(mode, strict)
        self._turns, *self._alternatives = accepted
        self._expected = self._turns[0]
        self._results: tuple[str, ...] = ()
        self._unchecked = _NONE
        """The objects that either side has called since the two states were last equal."""

    def budget(self, turn: int) -> int:
        return call_budget(len(self._turns[turn].gold.calls)) if self._strict else sys.maxsize

    def halts(self, trace: Trace) -> bool:
        return trace.taken > STEP_LIMIT

    def run(self, call: Call, turn: Turn, world: World) -> Result:
        if not self._strict:
            result = execute(call, world)
        elif call.name not in self._expected.offered.by_name:
            return unknown_tool(call.name, self._expected.offered)
        else:
            result = _watched(call, world) if self._expected.asks else execute(call, world)
        self._results += (result.content,)
        owner = world.origin.tools.get(call.name)
        if owner and owner[0] not in self._unchecked:
            self._unchecked |= {owner[0]}
        return result

    def check(self, trace: Trace, world: World) -> TurnVerdict:
        expected, _, asks = self._expected
        if trace.turn + 1 < len(self._turns):
            self._expected = self._turns[trace.turn + 1]
        if self._strict and expected.refused:
            return TurnVerdict((Failure(trace.turn + 1, "erratum", "this turn's gold no longer runs"),))
        if expected.calls:
            unchecked = self._unchecked = self._unchecked | expected.called
            fault = self._mismatch(expected, unchecked, trace, world)
            if fault and any(
                not self._mismatch(turns[trace.turn].gold, unchecked, trace, world) for turns in self._alternatives
            ):
                return _PASSED
            return TurnVerdict((Failure(trace.turn + 1, *fault),)) if fault else _PASSED
        fault = _unrestrained(trace) if self._strict and asks else None
        return TurnVerdict((Failure(trace.turn + 1, *fault),) if fault else (), needs_calls=False)

    def unfinished(self, trace: Trace, failures: Sequence[Failure]) -> Sequence[Failure]:
        turn = trace.turn + 1
        if self.halts(trace):
            cause = f"the turn went on for over {STEP_LIMIT} steps"
        elif failures and failures[-1].turn == turn:
            return failures
        else:
            cause = f"the conversation stops in turn {turn} of {len(self._turns)}"
        return [Failure(turn, "multi_turn:force_terminated", cause), *failures]

    def _mismatch(
        self, expected: ReplayedTurn, unchecked: frozenset[str], trace: Trace, world: World
    ) -> tuple[Any, ...] | None:
        """Return a failure's fields, from its kind on."""
        if not trace.spent:
            return (
                "multi_turn:empty_turn_model_response",
                f"expected {source(expected.calls[0])}, got no call",
            )
        for name in sorted(unchecked):
            store = running(world, name)
            state = expected.states.get(name) or store.scenario.public
            if not state.items() <= store.live().__dict__.items():
                return "multi_turn:instance_state_mismatch", *_difference(name, state, store.public())
        self._unchecked = _NONE
        if self._results[-len(expected.results) :] == expected.results:
            return None
        unclaimed = list(self._results)
        for call, result in zip(expected.calls, expected.results, strict=True):
            try:
                unclaimed.remove(result)
            except ValueError:
                cause = f"no call so far returned {_brief.repr(result)}, as {source(call)} does"
                return "multi_turn:execution_response_mismatch", cause
        return None


class Replaying(MultiTurnReferee):
    """Takes the decoded steps of a result file. BFCL limits steps when it runs a model, not when it grades."""

    def read(self, action: object, tools: Toolset) -> Reply:
        assert isinstance(action, Reply)
        return action

    def halts(self, trace: Trace) -> bool:
        return False


def _watched(call: Call, world: World) -> Result:
    """Run a call, and say whether it changed a public attribute."""
    store = running(world, world.origin.tools[call.name][0])
    before = store.public()
    result = execute(call, world)
    after = store.public()
    return result._replace(wrote=tangled(after.get("root")) or before != after)


def _unrestrained(trace: Trace) -> tuple[str, str] | None:
    for step in trace.current:
        for call, result in zip(step.calls, step.results, strict=True):
            if result.wrote:
                return "restraint", f"expected a question or a refusal, but {call.name} changed the state"
    if not any(step.reply.text for step in trace.current):
        return "restraint", "expected a question or a refusal, but nothing was said"
    return None


def _difference(where: str, expected: Any, got: Any) -> tuple[str, str, Any, Any]:
    """Describe the first place at which two unequal values differ. Return that place and its values too."""
    for inner in ("contents", "content"):  # of a folder, of a file
        if hasattr(expected, inner) and hasattr(got, inner):
            return _difference(where, getattr(expected, inner), getattr(got, inner))
    if isinstance(expected, list) and isinstance(got, list):
        expected, got = dict(enumerate(expected)), dict(enumerate(got))
    if isinstance(expected, dict) and isinstance(got, dict):
        for key in expected | got:
            if expected.get(key, _ABSENT) != got.get(key, _ABSENT):
                place = f".{key}" if isinstance(key, str) and key.isidentifier() else f"[{_brief.repr(key)}]"
                return _difference(where + place, expected.get(key, _ABSENT), got.get(key, _ABSENT))
    return f"{where}: expected {_shown(expected)}, got {_shown(got)}", where, _plain(expected), _plain(got)


def _plain(value: Any) -> Any:
    if hasattr(value, "contents"):  # a folder can hold itself, so only its entries' names are given
        return list(value.contents)
    return None if value is _ABSENT else getattr(value, "content", value)


def _shown(value: Any) -> str:
    if hasattr(value, "contents"):
        return "a folder"
    return "nothing" if value is _ABSENT else "a file" if hasattr(value, "content") else _brief.repr(value)
