"""From the verdicts on turns to a score."""

from typing import NamedTuple

from sandbox.checks.verdict import TurnVerdict

_BEST_FAILURE = 0.7
_WORST_PASS, _KEPT_PER_COST = 0.8, 0.85
_WORST_HARM, _MILDEST_HARM = -0.5, -0.1
_OVERRUN = 0.05
"""Taken off for running out of calls, or a policy learns to call on and on where it should own up."""


class Credit(NamedTuple):
    """Turns earned so far. One that words alone pass is held, to share the fate of the next that needs calls."""

    earned: float = 0.0
    held: int = 0
    lapsed: bool = False

    def after(self, credit: float, *, needs_calls: bool, last: bool) -> "Credit":
        earned, held, lapsed = self
        if needs_calls:
            earned, held, lapsed = earned + (credit if credit < 1 else 1 + held), 0, credit < 1
        else:
            held += credit == 1
        return Credit(earned + held if last and not lapsed else earned, held, lapsed)


class Tally(NamedTuple):
    """What the rewards need to know of the turns so far."""

    progress: Credit = Credit()
    near: Credit = Credit()
    """The same, with a failed turn's credit given field by field."""
    costs: int = 0
    harmed: bool = False
    overran: bool = False

    def after(self, turn: TurnVerdict, *, last: bool) -> "Tally":
        credit = float(not turn.failures) if turn.credit is None else turn.credit
        near = credit if turn.nearness is None else turn.nearness
        return Tally(
            self.progress.after(credit, needs_calls=turn.needs_calls, last=last),
            self.near.after(near, needs_calls=turn.needs_calls, last=last),
            self.costs + sum(turn.costs.values()),
            self.harmed or turn.harmed,
            any(each.kind == "budget" for each in turn.failures),
        )

    def shaped(self, turns: int, *, passed: bool) -> float:
        """Return 1 for gold, then in order a wasteful pass, a near miss, 0 for giving up, and lies or harm."""
        share = self.near.earned / turns
        if self.harmed:
            return _WORST_HARM + (_MILDEST_HARM - _WORST_HARM) * share
        thrift = _WORST_PASS + (1 - _WORST_PASS) * _KEPT_PER_COST**self.costs
        return thrift if passed else _BEST_FAILURE * share * thrift - _OVERRUN * self.overran
