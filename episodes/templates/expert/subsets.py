"""Every subset of a short list, for templates that ask for the best one. Bit `i` of a mask stands for entry `i`."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import TypeVar

T = TypeVar("T")


def subset_cents(amounts: Iterable[Decimal]) -> list[int]:
    """Return each subset's sum in cents, at the index of its mask."""
    sums = [0]
    for cents in (int(amount * 100) for amount in amounts):
        sums += [each + cents for each in sums]
    return sums


def members(entries: Sequence[T], mask: int) -> list[T]:
    return [entry for at, entry in enumerate(entries) if mask >> at & 1]
