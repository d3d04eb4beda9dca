"""The one best choice among many, for templates whose gold must have no equal."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from heapq import nlargest
from typing import TypeVar

from sandbox.episodes.templates.expert.subsets import members, subset_cents
from sandbox.generate.template import Case

T = TypeVar("T")


def sole_best(c: Case, scored: Iterable[tuple[int, T]]) -> T:
    """Return the choice with the highest score. Give way if it has no rival, or ties with one."""
    top = nlargest(2, scored)
    c.require(len(top) == 2 and top[0][0] > top[1][0])
    return top[0][1]


def best_within(c: Case, offers: Sequence[tuple[T, Decimal, Decimal]], room: Decimal) -> list[T]:
    """Of offers of a thing, its cost and its gain, return the things that gain most and together fit in `room`.

    Give way if taking them by gain, or by gain for cost, would find the same.
    """
    things, costs, gains = zip(*offers, strict=True)
    most, spent, gained = int(100 * room), subset_cents(costs), subset_cents(gains)
    fitting = ((gained[subset], subset) for subset, cost in enumerate(spent) if cost <= most)
    best = sole_best(c, fitting)
    for merits in (gains, [gain / cost for _, cost, gain in offers]):
        greedy = 0
        for at in sorted(range(len(offers)), key=merits.__getitem__, reverse=True):
            if spent[greedy | 1 << at] <= most:
                greedy |= 1 << at
        c.require(greedy != best)
    return members(things, best)
