"""HammerBench's figures, as each of its scorers counts them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from sandbox.benchmarks.answers import listed, share
from sandbox.calls import Json
from sandbox.checks.verdict import Verdict

_ROUGE = (
    "Values were compared by ROUGE-L, so args_acc, pr and sr are not comparable with the published figures, "
    "which used a model as judge. --judge-model and --judge-url choose one."
)


class _GradedSnapshot(NamedTuple):
    detail: Mapping[str, Json]
    passed: bool
    named: bool
    """Whether its name counts as right. The dialogue scorer takes that from the dialogue's first turn."""
    counted: bool
    """Whether it is one of the units of `func_acc`. The dialogue scorer has one for each dialogue."""
    asked_to_reject: bool
    """Whether it is one of the units of `rejection_rate`."""


def metrics(verdicts: Sequence[Verdict]) -> dict[str, Json]:
    figures = _figures(verdicts)
    types = defaultdict[str, list[Verdict]](list)
    for verdict in verdicts:
        types[verdict.suite.removeprefix("hammerbench/")].append(verdict)
    figures["by_type"] = {name: _figures(group) for name, group in types.items()}
    slices, altered = defaultdict[str, list[_GradedSnapshot]](list), defaultdict[str, list[_GradedSnapshot]](list)
    for name, group in types.items():
        for snapshot in _snapshots(group):
            detail = snapshot.detail
            if detail["number"] == 1 and not detail["last"]:
                slices["first"].append(snapshot)
            if detail["last"] and detail["number"] > 1:
                slices["last"].append(snapshot)
            if detail["altered"]:
                altered[name].append(snapshot)
    for key, groups in (("by_snapshot", slices), ("altered_turns", altered)):
        if groups:
            figures[key] = {name: _slice(group) for name, group in groups.items()}
    figures["notes"] = list(_notes(verdicts))
    return figures


def _snapshots(verdicts: Sequence[Verdict]) -> Iterator[_GradedSnapshot]:
    for verdict in verdicts:
        details = [turn.detail or {} for turn in verdict.turns]
        for index, (turn, detail) in enumerate(zip(verdict.turns, details, strict=True)):
            per_dialogue = detail["scorer"] == "dialogue"
            named = (details[0] if per_dialogue else detail).get("name_ok", False)
            counted = not (per_dialogue and index)
            asked = "name_ok" not in detail if verdict.labels["type"][0] == "IS" else counted
            yield _GradedSnapshot(detail, not turn.failures, named, counted, asked)


def _figures(verdicts: Sequence[Verdict]) -> dict[str, Json]:
    snapshots = list(_snapshots(verdicts))
    dialogues = [passes for _, passes in _dialogues(verdicts) if passes]
    return {
        **_call_figures(snapshots),
        "func_acc": share(each.named for each in snapshots if each.counted and "name_ok" in each.detail),
        "pr": share([*passes, False].index(False) / len(passes) for passes in dialogues),
        "sr": share(all(passes) for passes in dialogues),
        "rejection_rate": share(each.detail["rejected"] for each in snapshots if each.asked_to_reject),
        "unparsed_rate": share(not each.detail["parsed"] for each in snapshots),
    }


def _slice(snapshots: Sequence[_GradedSnapshot]) -> dict[str, Json]:
    figures = _call_figures(snapshots)
    if not any("name_ok" in each.detail for each in snapshots):
        figures = {**dict.fromkeys(figures), "snapshots": len(snapshots)}
    return {**figures, "passed": share(each.passed for each in snapshots)}


def _call_figures(snapshots: Sequence[_GradedSnapshot]) -> dict[str, Json]:
    labelled = [each for each in snapshots if "name_ok" in each.detail]
    return {
        "snapshots": len(snapshots),
        "func_acc": share(each.named for each in labelled),
        "args_acc": share(
            each.detail["args_ok"] and (each.named or each.detail["scorer"] == "snapshot") for each in labelled
        ),
        "phr": share(each.detail["extra"] > 0 for each in labelled if each.named),
        "pmr": share(each.detail["missing"] > 0 for each in labelled if each.named),
    }


def _dialogues(verdicts: Sequence[Verdict]) -> Iterator[tuple[str, list[bool]]]:
    """Yield each dialogue's name and passes, or no passes if some of its snapshots have no verdict."""
    loose = defaultdict[tuple[str, int, int], dict[int, bool]](dict)
    repeats = Counter[tuple[str, int]]()
    for verdict in verdicts:
        passes = [not turn.failures for turn in verdict.turns]
        detail = verdict.turns[0].detail if verdict.turns else None
        if detail is None or verdict.total_turns > 1:
            yield verdict.episode, passes + [False] * (verdict.total_turns - len(passes))
        else:
            name = f"{verdict.suite}_{detail['dialogue']}".removeprefix("hammerbench/")
            repeats[name, detail["number"]] += 1
            loose[name, repeats[name, detail["number"]], detail["siblings"]][detail["number"]] = passes[0]
    for (name, _, siblings), turns in loose.items():
        yield name, [turns[number] for number in sorted(turns)] if len(turns) == siblings else []


def _notes(verdicts: Sequence[Verdict]) -> Iterator[str]:
    details = [snapshot.detail for snapshot in _snapshots(verdicts)]
    if not all(detail["judge"] for detail in details):
        yield _ROUGE
    for judge in sorted({detail["judge"] for detail in details if detail["judge"]}):
        yield f"Values were judged by {judge}. The published figures used the authors' own judge and prompt."
    if unclear := sum(detail.get("judge_unclear", False) for detail in details):
        yield f"The judge answered neither True nor False on {unclear} snapshots, which count as failed."
    if partial := [name for name, passes in _dialogues(verdicts) if not passes]:
        yield f"pr and sr leave out the dialogues that lack a result for some snapshot: {listed(partial)}."
    if unplayed := sum(verdict.total_turns - len(verdict.turns) for verdict in verdicts):
        yield f"{unplayed} turns were not played. They fail in pr and sr, and the other figures leave them out."
    if any(verdict.labels["type"][0].startswith("ir-") for verdict in verdicts):
        yield "The ir- types pass by refusing. As in the authors' scorer, they still count in func_acc and args_acc."
