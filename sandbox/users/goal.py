"""A user with a goal: further wishes and reactions within one turn, each said when it is called for."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from sandbox.users.user import Answer


class Line(NamedTuple):
    when: Literal["done", "confirm", "refused"]
    """`done` is a wish, said once the agent has finished what came before. The others react to that work."""
    say: str


def pursued(goal: Sequence[Line], past: Collection[int], usual: Answer | None, *, refuses: bool) -> Answer | None:
    """Return what the user says, given what one with no goal would say and the lines that are behind it."""
    due = []
    for at, line in enumerate(goal):
        if at not in past:
            due.append(at)
            if line.when == "done":
                break
    # A change of mind that no request to confirm has drawn out is said anyway, or gold could not be reached.
    wanted = ("confirm",) if usual else ("refused", "confirm", "done") if refuses else ("confirm", "done")
    found = next((at for when in wanted for at in due if goal[at].when == when), None)
    if found is None or (usual and not usual.agreed):
        return usual
    return Answer(goal[found].say, lines=tuple(due) if goal[found].when == "done" else (found,))
