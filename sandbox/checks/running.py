"""Running the checks that an episode or a caller adds, and recording those that ask a model."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sandbox.checks.check import Check, NotGraded
from sandbox.checks.verdict import Failure
from sandbox.views.turn import TurnView


class Judgement(NamedTuple):
    """What a model made of one turn."""

    turn: int
    check: str
    asks: str
    """A digest of the model and the question."""
    about: str
    """A digest of the turn, so that an edited conversation is judged afresh."""
    failures: Sequence[str] = ()
    outage: str | None = None


class Checked(NamedTuple):
    failures: tuple[Failure, ...]
    not_graded: tuple[Failure, ...]
    judgements: tuple[Judgement, ...]


def run_checks(checks: Sequence[Check], turn: TurnView, recorded: Iterable[Judgement]) -> Checked:
    """Run checks on a turn. A recorded judgement of this same turn stands, whether or not its check is here."""
    failures = [failure for check in checks if not check.asks for failure in check.failures(turn)]
    judges = [check for check in checks if check.asks]
    known = [each for each in recorded if each.turn == turn.number]
    if not (judges or known):
        return Checked(tuple(dict.fromkeys(failures)), (), ())
    about = _digest([(each.user, each.said, [call[:3] for call in each.calls]) for each in (*turn.earlier, turn)])
    judged = {(each.check, each.asks): each for each in known if each.about == about}
    for check in judges:
        key = check.name, _digest(check.asks)
        if key not in judged:
            try:
                judged[key] = Judgement(turn.number, *key, about, [each.message for each in check.failures(turn)])
            except NotGraded as outage:
                judged[key] = Judgement(turn.number, *key, about, outage=str(outage))
    failures += (Failure(each.turn, each.check, cause) for each in judged.values() for cause in each.failures)
    outages = (Failure(each.turn, each.check, each.outage) for each in judged.values() if each.outage is not None)
    return Checked(tuple(dict.fromkeys(failures)), tuple(outages), tuple(judged.values()))


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]
