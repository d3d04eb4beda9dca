"""The referee of our own episodes: it keeps gold in step with the agent, and runs the built-in checks."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence

from sandbox.checks.answer import answered
from sandbox.checks.built_in import BUILT_IN, WHILE_OPEN, GradedTurn
from sandbox.checks.check import Check
from sandbox.checks.path import Evidence, stores
from sandbox.checks.referee import Referee, call_budget
from sandbox.checks.restraint import refuses, withheld
from sandbox.checks.state import Comparison, compare, same_changes
from sandbox.checks.verdict import Failure, Trace, TurnVerdict, failure
from sandbox.episode.scripted import Chain, ScriptedEpisode
from sandbox.text.prose import plain
from sandbox.users.goal import Line, pursued
from sandbox.users.scripted import GO_AHEAD, give
from sandbox.users.user import Answer, Exchange, Slot
from sandbox.views.turn import TurnView
from sandbox.world.world import World

_QUESTION = re.compile(r"[?？]|please confirm", re.IGNORECASE)
_PASSED, _PASSED_ON_WORDS = TurnVerdict(), TurnVerdict(needs_calls=False)


class GoldReferee(Referee):
    """`without` switches checks off, which is how the audit proves that it can fail."""

    # Defaults live on the class, so that a reset and a fork copy only what has changed.
    _standing: frozenset[Failure] = frozenset()
    """Differences that an earlier turn left and was failed for."""
    _ids: Mapping[Hashable, Hashable] = {}
    _level = True
    """Whether the last turn ended with the same ids and nothing wrong, so that only newer changes can differ."""
    _since = 0
    _written = _said = ""

    def __init__(self, episode: ScriptedEpisode, without: frozenset[str] = frozenset()) -> None:
        self._script = episode.script
        self._chain = self._script.chain
        self._without = without
        if self._script.policy and "policy" not in without:
            self.checks = (Check("policy", self._breaches),)

    def budget(self, turn: int) -> int:
        if "budget" in self._without:
            return super().budget(turn)
        stated = self._script.scenes[turn].spec.budget
        return call_budget(len(self._chain[turn + 1].calls)) if stated is None else stated

    def withheld(self, trace: Trace) -> tuple[Sequence[Slot], Exchange]:
        slots = self._chain[trace.turn + 1].slots and withheld(self._evidence(trace, self._chain, self._ids))
        return slots, self._script.scenes[trace.turn].spec.exchange

    def hear(self, text: str, trace: Trace) -> Answer | None:
        usual, goal = self._usual_answer(text, trace), self._script.scenes[trace.turn].spec.goal
        if not goal:
            return usual
        past = {at for step in trace.current if step.answer for at in step.answer.lines}
        return pursued([Line(each.when, each.say) for each in goal], past, usual, refuses=refuses(text))

    def _usual_answer(self, text: str, trace: Trace) -> Answer | None:
        expected, scene = self._chain[trace.turn + 1], self._script.scenes[trace.turn]
        slots, exchange = self.withheld(trace)
        if slots and text.strip() and (_QUESTION.search(text) or not scene.spec.goal):
            return give(text, slots, exchange)
        if expected.restraint or not expected.calls or not _QUESTION.search(text):
            return None
        steps = trace.current
        writes = sum(each.wrote for step in steps for each in step.results)
        if (scene.policy or scene.spec.goal) and writes < sum(call.wrote for call in expected.calls):
            return GO_AHEAD
        if writes or any(step.answer and step.answer.agreed for step in steps):
            return None
        if not any(call.wrote for call in expected.calls):
            # With nothing to write, a question after a read is a courtesy, and a go-ahead would be a second guess.
            evidence = self._evidence(trace, self._chain, self._ids)
            if trace.spent or (
                expected.answers and answered(plain(text), expected.answers, evidence, scene.now.date())
            ):
                return None
        return GO_AHEAD

    def check(self, trace: Trace, world: World) -> TurnVerdict:
        index = trace.turn
        new: list[Failure] = []
        behind = bool(self._standing)
        quick = self._level and not self._script.scenes[index].spec.counts
        if not (quick and same_changes(self._chain[index + 1].recent, world.recent_changes())):
            self._chain, comparison = self._compare(index, world)
            new = [each for each in comparison.differences if each not in self._standing]
            self._standing, self._ids = frozenset(comparison.differences), comparison.ids
            self._level = not (comparison.differences or comparison.ids)
        expected = self._chain[index + 1]
        failures = self._failures(BUILT_IN, trace, world, self._chain, self._ids, new)
        needs_calls = bool(expected.calls) and not expected.restraint
        writes = self._remember(trace)
        if failures:
            earns = writes and all(each.kind == "state" for each in failures)
            return TurnVerdict(failures, self._share(index, self._chain, len(new)) if earns else 0.0, needs_calls)
        if behind and needs_calls and not (writes if any(call.wrote for call in expected.calls) else trace.spent):
            return TurnVerdict(credit=0.0)  # gold undid what the agent had never done
        return _PASSED if needs_calls else _PASSED_ON_WORDS

    grade = check  # the budget is among its checks

    def partial(self, trace: Trace, world: World) -> float:
        if not any(result.wrote for step in trace.current for result in step.results):
            return 0.0
        chain, comparison = self._compare(trace.turn, world)
        if self._failures(WHILE_OPEN, trace, world, chain, comparison.ids, ()):
            return 0.0
        return self._share(trace.turn, chain, sum(each not in self._standing for each in comparison.differences))

    def _failures(
        self,
        checks: Sequence[Check],
        trace: Trace,
        world: World,
        chain: Chain,
        ids: Mapping[Hashable, Hashable],
        differences: Sequence[Failure],
    ) -> tuple[Failure, ...]:
        evidence, scene = self._evidence(trace, chain, ids), self._script.scenes[trace.turn]
        turn = GradedTurn(evidence, scene, world, differences, self.budget(trace.turn))
        found: list[Failure] = []
        for check in checks:
            found += check.failures(turn)
            if found and check.name == "budget":
                break  # the turn was cut short, so the rest would only say what it never got to
        return tuple(dict.fromkeys(each for each in found if each.kind not in self._without)) if found else ()

    def _breaches(self, turn: TurnView) -> Iterable[Failure]:
        return [failure(breach, rule) for rule, breach in self._script.policy.breaches(turn)]

    def _compare(self, index: int, world: World) -> tuple[Chain, Comparison]:
        """Compare the whole state with gold's, under whichever of the turn's alternatives comes closest."""
        changes, counts = world.changes(), self._script.scenes[index].spec.counts
        best = None
        for chain in (self._chain, *self._script.alternatives(self._chain, index)):
            comparison = compare(chain[index + 1].changes, changes, chain[index + 1].texts, counts)
            if best is None or len(comparison.differences) < len(best[1].differences):
                best = chain, comparison
            if not comparison.differences:
                break
        assert best
        return best

    def _evidence(self, trace: Trace, chain: Chain, ids: Mapping[Hashable, Hashable]) -> Evidence:
        said = self._script.scenes[trace.turn].said
        return Evidence(trace, chain[trace.turn + 1], ids, self._since, self._written, said, self._said)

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

    @staticmethod
    def _share(index: int, chain: Chain, wrong: int) -> float:
        """Return up to half a turn's progress for the rows that are right, less those that are wrong."""
        rows = len(compare(chain[index + 1].changes, chain[index].changes).differences)
        return 0.5 * max(0, rows - wrong) / rows if rows else 0.0
