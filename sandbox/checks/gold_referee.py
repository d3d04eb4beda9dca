"""The referee of our own episodes: it keeps gold in step with the agent, and runs the built-in checks."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

from sandbox.calls import Call
from sandbox.checks.built_in import BUILT_IN, WHILE_OPEN, GradedTurn
from sandbox.checks.check import Check
from sandbox.checks.costs import costs_of
from sandbox.checks.credit import credited, progress
from sandbox.checks.lasting import lasting_misses
from sandbox.checks.path import Evidence, stores
from sandbox.checks.referee import Referee, call_budget
from sandbox.checks.restraint import withheld
from sandbox.checks.situation import situation_of
from sandbox.checks.state import Comparison, Miss, compare, same_changes
from sandbox.checks.verdict import Failure, Trace, TurnVerdict, failure
from sandbox.episode.base import Turn
from sandbox.episode.gold import Expected
from sandbox.episode.scripted import Chain, ScriptedEpisode
from sandbox.replies.reading import read
from sandbox.text.mentions import leaves
from sandbox.users.goal import Line, pursued
from sandbox.users.hearing import respond
from sandbox.users.user import Answer, Exchange, Slot
from sandbox.views.turn import TurnView
from sandbox.world.world import World

_TASKS: WeakKeyDictionary[Expected, Sequence[Miss]] = WeakKeyDictionary()


class _OpenTurn(NamedTuple):
    """How the state compared with gold's after the latest write."""

    at: tuple[int, int]
    """The turn, and the writes made in it."""
    chain: Chain
    ids: Mapping[Hashable, Hashable]
    progress: float


class GoldReferee(Referee):
    """`without` switches checks off, which is how the audit proves that it can fail."""

    # Defaults live on the class, so that a reset and a fork copy only what has changed.
    _standing: frozenset[Failure] = frozenset()
    """Differences that an earlier turn left and was failed for."""
    _missed: Collection[Hashable] = ()
    """The rows of those differences."""
    _ids: Mapping[Hashable, Hashable] = {}
    _level = True
    """Whether the last turn ended with the same ids and nothing wrong, so that only newer changes can differ."""
    _since = 0
    _written = _said = ""
    _marked = False
    _open: _OpenTurn | None = None

    def __init__(self, episode: ScriptedEpisode, without: frozenset[str] = frozenset()) -> None:
        self._script = episode.script
        self._chain = self._script.chain
        self._without = without
        if self._script.policy and "policy" not in without:
            self.checks = (Check("policy", self._breaches),)

    def require_marks(self, turns: Sequence[Turn]) -> Sequence[Turn]:
        self._marked = True
        return self._script.marked_turns

    def budget(self, turn: int) -> int:
        if "budget" in self._without:
            return super().budget(turn)
        stated = self._script.scenes[turn].spec.budget
        return call_budget(len(self._chain[turn + 1].calls)) if stated is None else stated

    def withheld(self, trace: Trace) -> tuple[Sequence[Slot], Exchange]:
        slots = self._chain[trace.turn + 1].slots and withheld(self._evidence(trace, self._chain, self._ids))
        return slots, self._script.scenes[trace.turn].spec.exchange

    def hear(self, text: str, trace: Trace) -> Answer | None:
        scene, (slots, _) = self._script.scenes[trace.turn], self.withheld(trace)
        closes = text == self._chain[trace.turn + 1].steps[-1]  # gold's last words end a turn
        if closes and not (slots or scene.spec.goal):
            return None
        reading, usual = read(text), None
        if slots or (reading.questions and not closes) or reading.status in ("ask", "confirm"):
            usual = respond(reading, situation_of(reading, self._evidence(trace, self._chain, self._ids), scene, slots))
        if not scene.spec.goal or (self._marked and not reading.status):
            return usual
        past = {at for step in trace.current if step.answer for at in step.answer.lines}
        refuses = reading.status == "cannot" if self._marked else reading.objects
        return pursued([Line(each.when, each.say) for each in scene.spec.goal], past, usual, refuses=refuses)

    def check(self, trace: Trace, world: World) -> TurnVerdict:
        index = trace.turn
        misses: list[Miss] = []
        behind = self._missed
        quick = self._level and not self._script.scenes[index].spec.counts
        if not (quick and same_changes(self._chain[index + 1].recent, world.recent_changes())):
            self._chain, comparison = self._compare(trace, world)
            misses = [each for each in comparison.misses if each.failure not in self._standing]
            self._standing, self._ids = frozenset(comparison.differences), comparison.ids
            self._missed = {each.row for each in comparison.misses}
            self._level = not (comparison.misses or comparison.ids)
        expected, evidence = self._chain[index + 1], self._evidence(trace, self._chain, self._ids)
        misses += lasting_misses(evidence, world)
        failures = self._failures(BUILT_IN, evidence, world, [each.failure for each in misses])
        needs_calls = bool(expected.calls) and not expected.restraint
        verdict = TurnVerdict(failures, None, needs_calls, costs={} if "costs" in self._without else costs_of(evidence))
        writes = self._remember(trace)
        if failures:
            return credited(verdict, misses, self._task(index, self._chain), behind, wrote=writes)
        if behind and needs_calls and not (writes if any(call.wrote for call in expected.calls) else trace.spent):
            return verdict._replace(credit=0.0)  # gold undid what the agent had never done
        return verdict

    grade = check  # the budget is among its checks

    def partial(self, trace: Trace, world: World) -> float:
        index, writes = trace.turn, sum(result.wrote for step in trace.current for result in step.results)
        if not writes:
            return 0.0
        # Only a write changes the comparison, unless the turn counts what reads leave behind.
        if not self._open or self._open.at != (index, writes) or self._script.scenes[index].spec.counts:
            chain, comparison = self._compare(trace, world)
            wrong = sum(each not in self._standing for each in comparison.differences)
            self._open = _OpenTurn((index, writes), chain, comparison.ids, progress(wrong, self._task(index, chain)))
        evidence = self._evidence(trace, self._open.chain, self._open.ids)
        return (
            0.0 if not self._open.progress or self._failures(WHILE_OPEN, evidence, world, ()) else self._open.progress
        )

    def _failures(
        self, checks: Sequence[Check], evidence: Evidence, world: World, differences: Sequence[Failure]
    ) -> tuple[Failure, ...]:
        index = evidence.trace.turn
        turn = GradedTurn(evidence, self._script.scenes[index], world, differences, self.budget(index))
        found: list[Failure] = []
        for check in checks:
            found += check.failures(turn)
            if found and check.name == "budget":
                break  # the turn was cut short, so the rest would only say what it never got to
        return tuple(dict.fromkeys(each for each in found if each.kind not in self._without)) if found else ()

    def _breaches(self, turn: TurnView) -> Iterable[Failure]:
        return [failure(breach, rule) for rule, breach in self._script.policy.breaches(turn)]

    def _compare(self, trace: Trace, world: World) -> tuple[Chain, Comparison]:
        """Compare the whole state with gold's, under whichever of the turn's alternatives comes closest."""
        index, heard = trace.turn, partial(self._heard_before, trace)
        changes, counts = world.changes(), self._script.scenes[index].spec.counts
        best = None
        for chain in (self._chain, *self._script.alternatives(self._chain, index)):
            comparison = compare(chain[index + 1].changes, changes, chain[index + 1].texts, counts, heard)
            if best is None or len(comparison.differences) < len(best[1].differences):
                best = chain, comparison
            if not comparison.differences:
                break
        assert best
        return best

    def _heard_before(self, trace: Trace, text: str) -> str:
        """Return what the user said or agreed to, and what tools showed until the agent first wrote a text."""
        heard = [self._said, self._script.scenes[trace.turn].said]
        for step in trace.steps:
            if step.answer:
                heard += step.answer.text, step.reply.text if step.answer.agreed else ""
            for call, result in zip(step.calls, step.results, strict=True):
                if result.wrote and _puts(call, text.strip()):
                    return "\n".join(heard)
                if not result.error:
                    heard.append(result.content)
        return "\n".join(heard)

    def _evidence(self, trace: Trace, chain: Chain, ids: Mapping[Hashable, Hashable]) -> Evidence:
        expected, scenes = chain[trace.turn + 1], self._script.scenes
        return Evidence(trace, expected, ids, self._since, self._written, scenes, self._said, self._marked)

    def _remember(self, trace: Trace) -> bool:
        """Keep what later turns need to know of this one, and say whether it wrote."""
        expected, wrote = self._chain[trace.turn + 1], False
        for step in trace.current:
            for call, result in zip(step.calls, step.results, strict=True):
                wrote |= result.wrote
                if stores(call, result, expected):
                    self._written += repr(call.arguments).lower()
        scenes = self._script.scenes
        if trace.turn + 1 < len(scenes) and scenes[trace.turn + 1].spec.new_conversation:
            self._since, self._said = len(trace.steps), f"{self._said}{scenes[trace.turn].said}\n"
        return wrote

    def _task(self, index: int, chain: Chain) -> Sequence[Miss]:
        """Return what a turn has to change. That follows from gold alone, so all rollouts share it."""
        expected, counts = chain[index + 1], self._script.scenes[index].spec.counts
        if expected not in _TASKS:
            _TASKS[expected] = compare(expected.changes, chain[index].changes, (), counts).misses
        return _TASKS[expected]


def _puts(call: Call, text: str) -> bool:
    """Say whether a call wrote a text, or added to either end of it."""
    given = (each.strip() for each in leaves(call.arguments) if isinstance(each, str) and each.strip())
    return any(text in each or text.startswith(each) or text.endswith(each) for each in given)
