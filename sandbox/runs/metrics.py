"""The figures of any set of outcomes. docs/metrics.md defines them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import takewhile
from statistics import fmean

from sandbox.benchmarks import benchmark
from sandbox.calls import Json
from sandbox.outcome import Outcome
from sandbox.perturb import NOISE_LEVELS

_STAGES = {"tool_selection": "named", "parameter_identification": "identified", "content_filling": "filled"}


def metrics_of(outcomes: Sequence[Outcome]) -> dict[str, Json]:
    """Return the general figures, with a benchmark's own in their place where it has them."""
    if not outcomes:
        return {}
    verdicts = [outcome.verdict for outcome in outcomes]
    counts = _total(outcomes)
    lapses = Counter(each.kind for verdict in verdicts for each in verdict.user_lapses)
    rewards = [outcome.reward for outcome in outcomes if outcome.reward is not None]
    figures = {
        "accuracy": fmean(verdict.passed for verdict in verdicts),
        "reward": fmean(rewards) if len(rewards) == len(outcomes) else None,
        "func_acc": _share(counts["named"], counts["gold_calls"]),
        "args_acc": _share(counts["filled"], counts["gold_calls"]),
        "phr": _share(counts["invented"], counts["named"]),
        "pmr": _share(counts["missed"], counts["named"]),
        "pr": fmean(
            len(list(takewhile(lambda turn: not turn.failures, each.turns))) / max(1, each.total_turns)
            for each in verdicts
        ),
        "sr": fmean(verdict.passed for verdict in verdicts),
        **{stage: _share(counts[key], counts["gold_calls"]) for stage, key in _STAGES.items()},
        "questions_on_target": _share(
            sum(each.questions_on_target for each in verdicts), sum(each.questions for each in verdicts)
        ),
        "not_graded": sum(bool(verdict.not_graded) for verdict in verdicts) or None,
        "user_strayed": lapses["strayed"] or None,
        "user_outages": lapses["outage"] or None,
        "toolace": _toolace(outcomes),
        **_by_noise(outcomes),
    }
    found = benchmark(verdicts[0].suite)
    return {name: value for name, value in figures.items() if value not in (None, {})} | (
        found.metrics(verdicts) if found else {}
    )


def _total(outcomes: Sequence[Outcome]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for outcome in outcomes:
        counts.update(outcome.counts)
    return counts


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _by_noise(outcomes: Sequence[Outcome]) -> dict[str, Json]:
    levels = {level: found for level in NOISE_LEVELS if (found := [each for each in outcomes if each.noise == level])}
    if list(levels) == ["clean"]:
        return {}
    table: dict[str, dict[str, Json]] = {}
    for level, found in levels.items():
        counts = _total(found)
        table[level] = {"accuracy": fmean(each.verdict.passed for each in found)}
        table[level] |= {stage: _share(counts[key], counts["gold_calls"]) for stage, key in _STAGES.items()}
        table[level]["corrected_names"] = counts["corrected_names"]
    accuracies = [row["accuracy"] for row in table.values()]
    spread = max(accuracies) - min(accuracies) if len(levels) > 1 else None
    return {"corrected_names": _total(outcomes)["corrected_names"], "noise_spread": spread, "by_noise": table}


def _toolace(outcomes: Sequence[Outcome]) -> dict[str, Json]:
    """ToolACE's summary, each figure only where these episodes can measure it."""
    kinds: dict[str, list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        kinds[next(iter(outcome.verdict.labels.get("kind", ())), "")].append(outcome)
    counts = _total(
        [each for kind, found in kinds.items() if kind not in ("relevance", "irrelevance") for each in found]
    )
    ast, sound = _share(counts["ast"], counts["call_turns"]), _share(counts["sound"], counts["call_turns"])
    ran, checked = "calls ran without error", "calls parse, name an offered tool and satisfy its schema"
    means = [ran] * bool(counts["executed_turns"]) + [checked] * (counts["executed_turns"] < counts["call_turns"])
    summary = {
        "ast": ast,
        "exec": sound,
        "overall": None if ast is None or sound is None else (ast + sound) / 2,
        "relevance": _share(counts["called"], counts["call_turns"]),
        "irrelevance": _share(counts["restrained"], counts["restraint_turns"]),
        "exec_means": "; where nothing runs, ".join(means) or None,
    }
    for kind in ("relevance", "irrelevance"):
        if kinds[kind]:
            summary[kind] = fmean(outcome.verdict.passed for outcome in kinds[kind])
    return {name: value for name, value in summary.items() if value is not None}
