"""The learning curves as a picture."""

from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from sandbox.calls import Json

_BLUE, _ORANGE = "#1f63b0", "#c8641b"
_SMOOTHED_STEPS = 10


def draw(results: Mapping[str, Json], file: Path) -> None:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    tuning, grpo = figure.subplots(1, 2, sharey=True)
    tuning.set(title="Fine-tuning on gold", xlabel="Thousands of tokens", ylabel="New episodes passed", ylim=(0, 1))
    tuning.yaxis.set_major_formatter(PercentFormatter(1))
    _rates(tuning, {point["tokens"] // 1000: point for point in results["curve"]}, "o-")

    rewards, compared = results["rewards"], results["experiments"]["GRPO"]
    grpo.set(title=f"GRPO, from {results['curve'][1]['tokens']:,} tokens of gold", xlabel="Steps")
    _rates(grpo, {0: compared["before"], len(rewards): compared["after"]}, "o")
    steps = range(1, len(rewards) + 1)
    smoothed = [fmean(rewards[max(0, step - _SMOOTHED_STEPS) : step]) for step in steps]
    grpo.plot(steps, smoothed, color=_ORANGE, label=f"Reward in training, mean of {_SMOOTHED_STEPS} steps")
    grpo.legend(loc="upper left", frameon=False)
    figure.savefig(file, dpi=130)


def _rates(axes: Any, points: Mapping[int, Mapping[str, float]], style: str) -> None:
    rates = points.values()
    errors = [[abs(rate[end] - rate["value"]) for rate in rates] for end in ("low", "high")]
    values, label = [rate["value"] for rate in rates], "New episodes passed, with 95% interval"
    axes.errorbar(list(points), values, errors, fmt=style, color=_BLUE, capsize=3, clip_on=False, label=label)
    for at, rate in points.items():
        axes.annotate(f"{rate['value']:.0%}", (at, rate["high"]), (0, 5), textcoords="offset points", ha="center")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.25)
