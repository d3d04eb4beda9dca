"""Two runs compared on the episodes that both played, which is sharper than comparing their two intervals."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from math import sqrt
from statistics import NormalDist, fmean, pvariance
from typing import NamedTuple

from sandbox.runs.record import Record

Passes = Mapping[tuple[str, str], Mapping[str, float]]
"""For each suite and id, the share of trials that passed at each noise level."""


class Difference(NamedTuple):
    episodes: int
    value: float
    """The second run's pass@1 minus the first's. `low` and `high` are the ends of its 95% interval."""
    low: float
    high: float


def passes_of(records: Iterable[Record]) -> Passes:
    trials: dict[tuple[str, str], dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        verdict = record.outcome.verdict
        trials[verdict.suite, verdict.episode][record.outcome.noise].append(verdict.passed)
    return {episode: {noise: fmean(each) for noise, each in levels.items()} for episode, levels in trials.items()}


def difference(first: Passes, second: Passes) -> Difference | None:
    """Return None if the runs share no episode at any noise level."""
    gaps = [
        fmean(second[episode][noise] - levels[noise] for noise in shared)
        for episode, levels in first.items()
        if (shared := levels.keys() & second.get(episode, {}).keys())
    ]
    if not gaps:
        return None
    # Bonett and Price add one win for each side, so that a few episodes which agree do not look like certainty.
    padded, value = [*gaps, 1.0, -1.0], fmean(gaps)
    middle, half = fmean(padded), NormalDist().inv_cdf(0.975) * sqrt(pvariance(padded) / len(padded))
    return Difference(len(gaps), value, min(value, max(-1.0, middle - half)), max(value, min(1.0, middle + half)))
