"""pass@k and pass^k, with confidence intervals. docs/running.md gives the method."""

from collections import defaultdict
from collections.abc import Iterable
from math import comb, sqrt
from statistics import NormalDist, fmean

from sandbox.runs.record import Record

_Z = NormalDist().inv_cdf(0.975)


def trial_figures(records: Iterable[Record]) -> dict[str, dict[str, float]]:
    """Return each figure's `value`, and the `low` and `high` ends of its 95% interval."""
    episodes: dict[int, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        episodes[record.position][record.outcome.noise].append(record.outcome.verdict.passed)
    counts = [[(len(trials), sum(trials)) for trials in levels.values()] for levels in episodes.values()]
    most = min((tried for levels in counts for tried, _ in levels), default=0)
    sizes = [k for k in range(1, most + 1) if k <= 5 or k in (10, most) or k.bit_count() == 1]
    figures = {}
    for sign, chance, wanted in (("@", _any_passes, sizes), ("^", _all_pass, sizes[1:])):
        for k in wanted:
            value = fmean(fmean(chance(*level, k) for level in levels) for levels in counts)
            figures[f"pass{sign}{k}"] = {"value": value, **wilson(value, len(counts))}
    return figures


def _all_pass(tried: int, passed: int, k: int) -> float:
    return comb(passed, k) / comb(tried, k)


def _any_passes(tried: int, passed: int, k: int) -> float:
    return 1 - _all_pass(tried, tried - passed, k)


def wilson(share: float, episodes: int) -> dict[str, float]:
    """Trials of one episode are not independent, so the sample's size is the number of episodes."""
    pull = _Z**2 / episodes
    middle, half = share + pull / 2, sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = (middle - half) / (1 + pull), (middle + half) / (1 + pull)
    return {"low": min(share, max(0.0, low)), "high": max(share, min(1.0, high))}
