"""The checks that hold a turn of our own episodes to its gold."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from sandbox.checks.answer import answer_failures
from sandbox.checks.check import check
from sandbox.checks.path import Evidence, path_failures
from sandbox.checks.report import report_failures
from sandbox.checks.restraint import restraint_failures
from sandbox.checks.verdict import Failure
from sandbox.episode.gold import Scene
from sandbox.views.turn import Played, TurnView
from sandbox.world.world import World

_MOST_REPORTED = 20


class GradedTurn(TurnView):
    """A turn beside what gold expects of it. It shows the live world, so only the built-in checks are given one."""

    evidence: Evidence
    scene: Scene
    differences: Sequence[Failure]
    """The rows that first differ from gold's in this turn."""
    allowed: int

    def __init__(self, evidence: Evidence, scene: Scene, world: World, differences: Sequence[Failure], allowed: int):
        trace, opening = evidence.trace, scene.spec.user
        vars(self).update(evidence=evidence, scene=scene, differences=differences, allowed=allowed, _opening=opening)
        vars(self).update(number=trace.turn + 1, _after=world)

    @property
    def _before(self) -> World:  # type: ignore[override]
        return self.evidence.expected.before

    @cached_property
    def _steps(self) -> Sequence[Played]:  # type: ignore[override]
        return self.evidence.trace.played()


@check
def restraint(turn: GradedTurn) -> Iterator[Failure] | None:
    expected = turn.evidence.expected
    applies = expected.slots or expected.restraint or turn.scene.spec.declines
    return restraint_failures(turn.evidence, turn.scene) if applies else None


@check
def path(turn: GradedTurn) -> list[Failure] | None:
    return list(path_failures(turn.evidence, turn.scene)) or None


@check
def answer(turn: GradedTurn) -> Iterator[Failure] | None:
    return answer_failures(turn.evidence, turn.scene) if turn.evidence.expected.answers else None


@check
def report(turn: GradedTurn) -> list[Failure] | None:
    return list(report_failures(turn.evidence, turn.scene, finished=not turn.differences)) or None


@check
def state(turn: GradedTurn) -> Sequence[Failure | str] | None:
    if (more := len(turn.differences) - _MOST_REPORTED) > 0:
        return [*turn.differences[:_MOST_REPORTED], f"and {more} more rows differ"]
    return turn.differences or None


@check
def budget(turn: GradedTurn) -> Failure | None:
    return turn.evidence.trace.over_budget(turn.allowed)


BUILT_IN = (budget, restraint, path, answer, report, state)
WHILE_OPEN = (restraint, path)
"""Those that a turn can fail before it is over, whatever follows."""
