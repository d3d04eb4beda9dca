"""RoTBench's figures."""

from collections import defaultdict
from collections.abc import Sequence

from sandbox.benchmarks.answers import share
from sandbox.benchmarks.rotbench.stages import STAGES
from sandbox.calls import Json
from sandbox.checks.verdict import Verdict


def metrics(verdicts: Sequence[Verdict]) -> dict[str, Json]:
    figures: dict[str, Json] = _shares(verdicts)
    figures["by_level"] = levels = _grouped(verdicts, "turn", "level")
    figures["by_scenario"] = _grouped(verdicts, "scenario")
    figures["by_noise_kind"] = _grouped(verdicts, "noise")
    turns = defaultdict[str, list[dict[str, float]]](list)
    for name, shares in levels.items():
        turns[name.partition("/")[0]].append(shares)
    if spread := {turn: _spread(shares) for turn, shares in turns.items() if len(shares) > 1}:
        figures["spread"] = spread
    return figures


def _shares(verdicts: Sequence[Verdict]) -> dict[str, float]:
    details = [(verdict.turns and verdict.turns[0].detail) or {} for verdict in verdicts]
    return {key: share(detail.get(key, False) for detail in details) for key in (*STAGES, "invented_tools")}


def _grouped(verdicts: Sequence[Verdict], *labels: str) -> dict[str, dict[str, float]]:
    groups = defaultdict[str, list[Verdict]](list)
    for verdict in verdicts:
        groups["/".join(verdict.labels[label][0] for label in labels)].append(verdict)
    return {name: {"cases": len(group), **_shares(group)} for name, group in groups.items()}


def _spread(levels: Sequence[dict[str, float]]) -> dict[str, float]:
    return {stage: max(each[stage] for each in levels) - min(each[stage] for each in levels) for stage in STAGES}
