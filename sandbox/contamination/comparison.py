"""The statistics. Losses are compared as ratios, because a better model's are lower in proportion."""

from collections.abc import Sequence
from math import exp, sqrt
from typing import NamedTuple

FEWEST_EPISODES = 10
THRESHOLD = 0.95
"""A ratio must be surely below this. Enough episodes would show any two suites to differ by a little."""


class Score(NamedTuple):
    """One part of one episode. Losses are in nats, summed over its tokens."""

    characters: int
    loss: float
    reference: float | None = None


class Side(NamedTuple):
    """One suite's loss per character."""

    episodes: int
    loss: float
    reference: float | None


class Comparison(NamedTuple):
    old: Side
    new: Side
    ratio: float
    """The old suite's loss over the new one's, divided by the reference's own ratio if there is one."""
    low: float
    high: float

    @property
    def looks_seen(self) -> bool:
        return self.high < THRESHOLD


def compare(old: Sequence[Score], new: Sequence[Score]) -> Comparison:
    """Return the ratio with its 95% interval over episodes."""
    (first, first_variance), (second, second_variance) = _rate(old), _rate(new)
    # Student's t for the smaller suite, to the first term of its expansion.
    half = (1.96 + 2.37 / (min(len(old), len(new)) - 1)) * sqrt(first_variance + second_variance)
    ratio = first / second
    return Comparison(_side(old), _side(new), ratio, ratio * exp(-half), ratio * exp(half))


def _rate(scores: Sequence[Score]) -> tuple[float, float]:
    """Return the loss per character or per nat of the reference's, and its logarithm's variance by the delta method."""
    pairs = [(each.loss, each.characters if each.reference is None else each.reference) for each in scores]
    losses, bases = map(sum, zip(*pairs, strict=True))
    spread = sum((loss / losses - base / bases) ** 2 for loss, base in pairs)
    return losses / bases, spread * len(pairs) / (len(pairs) - 1)


def _side(scores: Sequence[Score]) -> Side:
    characters = sum(each.characters for each in scores)
    references = [each.reference for each in scores if each.reference is not None]
    reference = sum(references) / characters if references else None
    return Side(len(scores), sum(each.loss for each in scores) / characters, reference)
