"""The five rules that grade our own episodes, and the scripted user's part in a turn."""

import re
from collections.abc import Hashable, Mapping

from sandbox.checks.answer import answer_failures, answered
from sandbox.checks.path import Evidence, path_failures, stores
from sandbox.checks.referee import Referee, call_budget
from sandbox.checks.restraint import restraint_failures, withheld
from sandbox.checks.state import Comparison, compare, same_changes
from sandbox.checks.verdict import Failure, Trace, TurnVerdict
from sandbox.episode.base import Episode
from sandbox.episode.scripted import Chain, ScriptedEpisode
from sandbox.text.prose import plain
from sandbox.users.user import SCRIPTED, Answer, User
from sandbox.world.world import World

RULES = ("state", "path", "answer", "restraint", "budget")
_QUESTION = re.compile(r"[?？]|please confirm", re.IGNORECASE)
_MOST_REPORTED = 20
_PASSED, _PASSED_ON_WORDS = TurnVerdict(), TurnVerdict(needs_calls=False)


class FiveRules(Referee):
    """`without` switches rules off, which is how the audit proves that it can fail."""

    # Defaults live on the class, so that a reset and a fork copy only what has changed.
    _standing: frozenset[str] = frozenset()
    """Differences that an earlier turn left and was failed for."""
    _ids: Mapping[Hashable, Hashable] = {}
    _level = True
    """Whether the last turn ended with the same ids and nothing wrong, so that only newer changes can differ."""
    _since = 0
    _written = _said = ""

    def __init__(self, episode: Episode, without: frozenset[str] = frozenset()) -> None:
        if not isinstance(episode, ScriptedEpisode):
            raise TypeError(f"{episode!r} has no gold to replay and no referee of its own.")
        self._script = episode.script
        self._chain = self._script.chain
        self._without = without

    def budget(self, turn: int) -> int:
        return super().budget(turn) if "budget" in self._without else call_budget(len(self._chain[turn + 1].calls))

    def hear(self, text: str, trace: Trace, world: World, user: User) -> Answer | None:
        expected, scene = self._chain[trace.turn + 1], self._script.scenes[trace.turn]
        if expected.slots and text.strip() and (slots := withheld(self._evidence(trace, self._chain, self._ids))):
            answer = user.answer(text, slots, scene.spec.exchange)
            gives = any(slot.name in answer.slots for slot in slots)
            return answer if gives else SCRIPTED.answer(text, slots, scene.spec.exchange)
        if expected.restraint or not expected.calls or not _QUESTION.search(text):
            return None
        steps = trace.current
        if any((step.answer and not step.answer.slots) or any(each.wrote for each in step.results) for step in steps):
            return None
        if not any(call.wrote for call in expected.calls):
            # With nothing to write, a question after a read is a courtesy, and a go-ahead would be a second guess.
            evidence = self._evidence(trace, self._chain, self._ids)
            if trace.spent or (
                expected.answers and answered(plain(text), expected.answers, evidence, scene.now.date())
            ):
                return None
        go_ahead = user.confirm(text)
        return None if go_ahead is None else Answer(go_ahead)

    def check(self, trace: Trace, world: World) -> TurnVerdict:
        index = trace.turn
        scene, recent = self._script.scenes[index], world.recent_changes()
        new: list[str] = []
        behind = bool(self._standing)
        if not (self._level and not scene.spec.counts and same_changes(self._chain[index + 1].recent, recent)):
            self._chain, comparison = self._compare(index, world)
            new = [each for each in comparison.differences if each not in self._standing]
            self._standing, self._ids = frozenset(comparison.differences), comparison.ids
            self._level = not (comparison.differences or comparison.ids)
        expected = self._chain[index + 1]
        others = self._conduct(trace, self._chain, self._ids)
        if len(new) > _MOST_REPORTED:
            new[_MOST_REPORTED:] = [f"and {len(new) - _MOST_REPORTED} more rows differ"]
        found = [*others, *(("state", message) for message in new)]
        failures = tuple(Failure(index + 1, *each) for each in found if each[0] not in self._without)
        needs_calls = bool(expected.calls) and not expected.restraint
        writes = self._remember(trace)
        if failures:
            earns = writes and not others and len(new) <= _MOST_REPORTED
            return TurnVerdict(failures, self._share(index, self._chain, len(new)) if earns else 0.0, needs_calls)
        if behind and needs_calls and not (writes if any(call.wrote for call in expected.calls) else trace.spent):
            return TurnVerdict(credit=0.0)  # gold undid what the agent had never done
        return _PASSED if needs_calls else _PASSED_ON_WORDS

    def partial(self, trace: Trace, world: World) -> float:
        if not any(result.wrote for step in trace.current for result in step.results):
            return 0.0
        chain, comparison = self._compare(trace.turn, world)
        if self._conduct(trace, chain, comparison.ids, over=False):
            return 0.0
        return self._share(trace.turn, chain, sum(each not in self._standing for each in comparison.differences))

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

    def _conduct(
        self, trace: Trace, chain: Chain, ids: Mapping[Hashable, Hashable], *, over: bool = True
    ) -> list[tuple[str, str]]:
        """Return the failures of every rule but state and budget."""
        expected, scene = chain[trace.turn + 1], self._script.scenes[trace.turn]
        spec = scene.spec
        found: list[tuple[str, str]] = []
        if not (
            expected.facts
            or expected.answers
            or expected.required
            or expected.slots
            or expected.restraint
            or spec.forbid
            or spec.order
        ):
            return found
        evidence = self._evidence(trace, chain, ids)
        if expected.slots or expected.restraint:
            found += (("restraint", message) for message in restraint_failures(evidence, scene))
        found += (("path", message) for message in path_failures(evidence, scene))
        if expected.answers and over:
            found += answer_failures(evidence, scene)
        return list(dict.fromkeys(found))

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
