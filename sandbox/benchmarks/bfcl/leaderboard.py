"""BFCL's figures: accuracy by category, the overall index with its parts, and format sensitivity."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean, stdev
from typing import NamedTuple

from sandbox.benchmarks.bfcl.agentic import NO_LIVE_SEARCH
from sandbox.benchmarks.bfcl.categories import (
    COMPOSITE,
    EXECUTABLE,
    FORMAT_SENSITIVITY,
    LIVE,
    MEMORY,
    MULTI_TURN,
    SCORING,
    SIZES,
    WEB_SEARCH,
    category_of,
)
from sandbox.calls import Json
from sandbox.checks.verdict import Failure, Verdict

_NOT_RUN = "not run"
_OUR_SCORES = (
    "The exec_ scores are ours, not BFCL's: it ran each call, and we match calls with gold. "
    "They are no part of the overall index."
)
_SIMPLE = ("simple_python", "simple_java", "simple_javascript")
_SEVERAL = ("multiple", "parallel", "parallel_multiple")
_LIVE_AST = tuple(name for name in LIVE if not name.endswith("relevance"))
_IRRELEVANCE = ("irrelevance", "live_irrelevance")


class EntryResult(NamedTuple):
    """How one of BFCL's entries went."""

    id: str
    passed: bool
    failure: Failure | None


def outcomes(verdict: Verdict) -> Iterator[EntryResult]:
    """Yield the episode's outcome, or one for each question of a whole memory scenario."""
    details = [turn.detail or {} for turn in verdict.turns]
    count = details[0].get("questions", 1) if details else 1
    if count == 1:
        yield EntryResult(verdict.episode, verdict.passed, next(iter(verdict.failures), None))
        return
    asked = [
        (detail["question"], turn) for detail, turn in zip(details, verdict.turns, strict=True) if "question" in detail
    ]
    yield from (EntryResult(name, not turn.failures, next(iter(turn.failures), None)) for name, turn in asked)
    yield from (EntryResult(f"{verdict.episode}/{index}", False, None) for index in range(len(asked), count))


def tally(passes: Sequence[bool]) -> dict[str, Json]:
    """Return the head of one of BFCL's score files."""
    return {"accuracy": sum(passes) / len(passes), "correct_count": sum(passes), "total_count": len(passes)}


def sensitivity(found: Iterable[EntryResult]) -> tuple[dict[str, dict[str, Json]], float, float]:
    """Return the tally of each prompt configuration, and the range and standard deviation of their accuracies."""
    passes: dict[str, list[bool]] = {}
    for outcome in found:
        passes.setdefault(outcome.id.split(":")[1], []).append(outcome.passed)
    tallies = {name: tally(each) for name, each in passes.items()}
    accuracies = [each["accuracy"] for each in tallies.values()]
    return tallies, max(accuracies) - min(accuracies), stdev(accuracies) if len(accuracies) > 1 else 0.0


def metrics(verdicts: Sequence[Verdict]) -> dict[str, Json]:
    found: dict[str, list[EntryResult]] = {}
    for verdict in verdicts:
        found.setdefault(category_of(verdict.suite), []).extend(outcomes(verdict))
    table = {name: _row(found.get(name, ()), size) for name, size in SIZES.items() if name in SCORING or name in found}
    parts = _parts(table)
    figures: dict[str, Json] = {
        "categories": table,
        "overall_index": sum(part["weight"] * (part["accuracy"] or 0) for part in parts.values()),
        "overall_index_partial": any(part["status"] != "complete" for part in parts.values()),
        "overall_index_parts": parts,
    }
    notes = []
    if figures["overall_index_partial"]:
        notes.append("BFCL's overall index is partial: a category that was not run counts as zero.")
    if FORMAT_SENSITIVITY in found:
        tallies, spread, deviation = sensitivity(found[FORMAT_SENSITIVITY])
        figures |= {
            FORMAT_SENSITIVITY: tallies,
            "format_sensitivity_range": spread,
            "format_sensitivity_std": deviation,
        }
    if found.keys() & EXECUTABLE.keys():
        notes.append(_OUR_SCORES)
    if COMPOSITE in found:
        figures |= _composite([verdict for verdict in verdicts if category_of(verdict.suite) == COMPOSITE])
        notes.append(
            f"{COMPOSITE} is retired, and no part of the overall index. {len(figures['errata'])} of these entries are "
            "errata: their gold gets an error from today's backends. --json lists them, and composite_without_errata "
            "leaves them out."
        )
    if any(turn.detail and turn.detail.get("offline") for verdict in verdicts for turn in verdict.turns):
        notes.append(NO_LIVE_SEARCH)
    return figures | {"notes": notes}


def _composite(verdicts: Sequence[Verdict]) -> dict[str, Json]:
    errata = dict.fromkeys(verdict.episode for verdict in verdicts if "erratum" in verdict.labels["gold"])
    passes = [verdict.passed for verdict in verdicts if verdict.episode not in errata]
    return {"errata": list(errata), "composite_without_errata": tally(passes) if passes else {}}


def _row(found: Sequence[EntryResult], size: int) -> dict[str, Json]:
    if not found:
        return {"accuracy": None, "correct_count": 0, "total_count": 0, "status": _NOT_RUN}
    status = "complete" if len({outcome.id for outcome in found}) >= size else "partial"
    return tally([outcome.passed for outcome in found]) | {"status": status}


def _parts(table: Mapping[str, Mapping[str, Json]]) -> dict[str, dict[str, Json]]:
    accuracy = {name: row["accuracy"] or 0.0 for name, row in table.items()}

    def mean(names: Iterable[str]) -> float:
        return fmean(accuracy[name] for name in names)

    def part(weight: float, value: float, *names: str) -> dict[str, Json]:
        statuses = {table[name]["status"] for name in names}
        status = statuses.pop() if len(statuses) == 1 else "partial"
        return {"weight": weight, "accuracy": None if status == _NOT_RUN else value, "status": status}

    # Repeats of a category do not add to its weight.
    sizes = [min(table[name]["total_count"], SIZES[name]) or SIZES[name] for name in _LIVE_AST]
    return {
        "non_live": part(0.1, fmean([mean(_SIMPLE), *(accuracy[name] for name in _SEVERAL)]), *_SIMPLE, *_SEVERAL),
        "live": part(0.1, fmean([accuracy[name] for name in _LIVE_AST], sizes), *_LIVE_AST),
        "irrelevance": part(0.1, mean(_IRRELEVANCE), *_IRRELEVANCE),
        "multi_turn": part(0.3, mean(MULTI_TURN), *MULTI_TURN),
        "web_search": part(0.2, mean(WEB_SEARCH), *WEB_SEARCH),
        "memory": part(0.2, mean(MEMORY), *MEMORY),
    }
