"""The report's figures: each run's score, whole and by group, and its failures by kind."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sandbox.calls import Json
from sandbox.checks.verdict import Failure
from sandbox.perturb import NOISE_LEVELS
from sandbox.report.paired import Passes, passes_of
from sandbox.runs.metrics import metrics_of
from sandbox.runs.plan import run_figures
from sandbox.runs.record import Header, Record, Tokens
from sandbox.runs.trials import trial_figures

NOISE = "noise level"
MAIN_GROUPS = ("suite", NOISE, "pattern", "app")


class Score(NamedTuple):
    passed: int
    total: int
    value: float
    """pass@1. `low` and `high` are the ends of its 95% interval."""
    low: float
    high: float


@dataclass(frozen=True)
class Summary:
    """One run."""

    path: Path
    header: Header
    score: Score | None
    """None until the run has a rollout."""
    groups: Mapping[str, Mapping[str, Score]]
    failures: Mapping[str, int]
    """How many rollouts have a mistake of each kind."""
    outages: Mapping[str, int]
    waste: Mapping[str, int]
    not_graded: int
    """How many rollouts have a check that could not be run."""
    passes: Passes
    tokens: Tokens
    metrics: Mapping[str, Json]

    @property
    def total(self) -> int:
        return self.score.total if self.score else 0


def mistakes(record: Record) -> list[Failure]:
    """Return the failures that are the agent's own."""
    excused = ("outage", "unfinished") if record.outage else ()
    return [failure for failure in record.outcome.verdict.failures if failure.kind not in excused]


def kinds_of(record: Record) -> list[str]:
    return list(dict.fromkeys(failure.kind for failure in mistakes(record)))


def groups_of(record: Record) -> dict[str, list[str]]:
    verdict = record.outcome.verdict
    labels = {"suite": [verdict.suite], NOISE: [record.outcome.noise], **verdict.labels}
    return {name: list(dict.fromkeys(values)) for name, values in labels.items() if any(values)}


def summarised(path: Path, header: Header, records: Sequence[Record]) -> Summary:
    groups: dict[str, dict[str, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        for name, values in groups_of(record).items():
            for value in values:
                groups[name][value].append(record)
    return Summary(
        path,
        header,
        _score(records) if records else None,
        {name: {value: _score(found) for value, found in group.items()} for name, group in groups.items()},
        Counter(kind for record in records for kind in kinds_of(record)),
        Counter(record.outage.kind for record in records if record.outage),
        Counter(kind for record in records for kind in record.outcome.verdict.costs),
        sum(bool(record.outcome.verdict.not_graded) for record in records),
        passes_of(records),
        Tokens(sum(each.tokens.prompt for each in records), sum(each.tokens.completion for each in records)),
        metrics_of([record.outcome for record in records]) | run_figures(records) if records else {},
    )


def _score(records: Sequence[Record]) -> Score:
    passed = sum(record.outcome.verdict.passed for record in records)
    return Score(passed, len(records), **trial_figures(records)["pass@1"])


def side_by_side(tables: Sequence[Mapping[str, Json]], order: Iterable[str] = ()) -> dict[str, list[Json]]:
    """Return each key's value in each table, with the keys in `order` first."""
    keys = dict.fromkeys(key for table in tables for key in table)
    return {key: [table.get(key) for table in tables] for key in (*order, *keys) if key in keys}


def score_tables(runs: Sequence[Summary]) -> dict[str, dict[str, list[Score | None]]]:
    tables = {}
    for name, groups in side_by_side([run.groups for run in runs], MAIN_GROUPS).items():
        found = [group or {} for group in groups]
        values = sorted({value for group in found for value in group})
        tables[name] = side_by_side(found, NOISE_LEVELS if name == NOISE else values)
    return tables


def count_table(counts: Sequence[Mapping[str, int]]) -> dict[str, list[int | None]]:
    """The commonest kind comes first."""
    total = sum(map(Counter, counts), Counter[str]())
    return side_by_side(counts, sorted(total, key=lambda kind: (-total[kind], kind)))


def flattened(figures: Mapping[str, Json], prefix: str = "") -> Iterator[tuple[str, Json]]:
    for name, value in figures.items():
        if isinstance(value, Mapping) and value.keys() != {"value", "low", "high"}:
            yield from flattened(value, f"{prefix}{name} / ")
        else:
            yield f"{prefix}{name}", value
