"""Exact choices among a dozen or so sums of money. A subset is a number whose bits say which sums are in it."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from heapq import nlargest
from typing import TypeVar

from sandbox.generate.template import Case

T = TypeVar("T")


def totals(amounts: Iterable[Decimal]) -> list[int]:
    """Return the total of every subset, in hundredths."""
    found = [0]
    for amount in amounts:
        step = int(100 * amount)
        found += [total + step for total in found]
    return found


def members(things: Sequence[T], subset: int) -> list[T]:
    return [thing for bit, thing in enumerate(things) if subset >> bit & 1]


def sole_best(c: Case, scored: Iterable[tuple[int, T]]) -> T:
    """Return the choice with the highest score. Give way if it has no rival, or ties with one."""
    top = nlargest(2, scored)
    c.require(len(top) == 2 and top[0][0] > top[1][0])
    return top[0][1]


def best_within(c: Case, offers: Sequence[tuple[T, Decimal, Decimal]], room: Decimal) -> list[T]:
    """Of offers of a thing, its cost and its gain, return the things that gain most and together fit in `room`."""
    things, costs, gains = zip(*offers, strict=True)
    most, gained = int(100 * room), totals(gains)
    fitting = ((gained[subset], subset) for subset, cost in enumerate(totals(costs)) if cost <= most)
    return members(things, sole_best(c, fitting))
