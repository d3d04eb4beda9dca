"""A run from start to finish: what is left to play, keeping it, and the totals."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil
from pathlib import Path
from statistics import fmean

from sandbox.calls import Json
from sandbox.checks.verdict import Verdict
from sandbox.episode.base import Endless, Episode
from sandbox.errors import InputError
from sandbox.rollout import Settings
from sandbox.runs.agents import Agent
from sandbox.runs.collect import gather
from sandbox.runs.fingerprint import digest, fingerprint, unchanged
from sandbox.runs.metrics import metrics_of
from sandbox.runs.player import TOOL_TIMEOUT, Player, Task
from sandbox.runs.processes import Spread
from sandbox.runs.record import Header, Record
from sandbox.runs.store import RunWriter, read_records, writing
from sandbox.runs.trials import trial_figures

_MOST_OUTAGES_IN_A_ROW = 20
_SIGNS_OF_LIFE = ("cut_off", "context_overflow", "filtered", "tool_timeout")
Advance = Callable[[str], None]


@dataclass(frozen=True)
class Plan:
    """All that decides a run's results."""

    episodes: Sequence[Episode]
    agent: Agent
    levels: Sequence[Settings]
    """The same but for their noise."""
    seed: int = 0
    trials: int = 1
    mode: str | None = None
    snapshots: bool = False
    data: str = ""
    """The version of the episodes' data."""

    @property
    def size(self) -> int:
        return len(self.episodes) * len(self.levels) * self.trials

    def header(self) -> Header:
        listed = self.episodes[:1] if isinstance(self.episodes, Endless) else self.episodes
        suites = {episode.suite for episode in listed}
        settings = {
            "episodes": ", ".join(sorted(suites if len(suites) == 1 else {each.partition("/")[0] for each in suites})),
            "selection": f"{len(self.episodes)} episodes (ids {digest([episode.id for episode in listed])[:8]})",
            **self.agent.settings,
            **replace(self.levels[0], checks=(*listed[0].checks, *self.levels[0].checks)).stored(),
            "noise": sorted(level.noise for level in self.levels),
            "faults": float(self.levels[0].faults),
            **{name: getattr(self, name) for name in ("seed", "trials", "mode", "snapshots", "data")},
        }
        return Header(self.agent.name, json.loads(json.dumps(settings)), self.size)


@dataclass(frozen=True)
class Run:
    """A finished run. A rollout that met an outage is in the total, and has not passed."""

    total: int
    passed: int
    _records: Sequence[Record] = field(repr=False)
    data: str = field(default="", repr=False)
    """The version of the episodes' data."""

    @property
    def verdicts(self) -> list[Verdict]:
        """By episode, then noise level, then trial."""
        return [record.outcome.verdict for record in self._records]

    @cached_property
    def metrics(self) -> dict[str, Json]:
        """The figures that `sandbox run --json` prints."""
        return metrics_of([record.outcome for record in self._records]) | run_figures(self._records)


def run_figures(records: Sequence[Record]) -> dict[str, Json]:
    """Return the figures that a run has besides those of its outcomes."""
    kinds = Counter(record.outage.kind for record in records if record.outage)
    figures: dict[str, Json] = {"outages": kinds.total(), "outages_by_kind": dict(sorted(kinds.items()))}
    if 0 < kinds.total() < len(records):
        passed = sum(record.outcome.verdict.passed for record in records)
        figures["accuracy_without_outages"] = passed / (len(records) - kinds.total())
    return figures | {
        "prompt_tokens": sum(record.tokens.prompt for record in records),
        "completion_tokens": sum(record.tokens.completion for record in records),
        "retries": sum(record.retries for record in records),
        **_latency(sorted(seconds for record in records for seconds in record.latencies)),
        "trials": trial_figures(records),
    }


def _latency(ordered: Sequence[float]) -> dict[str, Json]:
    if not ordered:
        return {}
    ranks = {name: ordered[ceil(share * len(ordered)) - 1] for name, share in (("p50", 0.5), ("p95", 0.95), ("max", 1))}
    return {"latency": {"requests": len(ordered), "mean": fmean(ordered), **ranks}}


def with_seconds(figures: Mapping[str, Json]) -> dict[str, Json]:
    """Write latencies as text, since every other float among the figures is shown as a percentage."""
    if "latency" not in figures:
        return dict(figures)
    latency = {name: f"{each:.2f} s" if isinstance(each, float) else each for name, each in figures["latency"].items()}
    return {**figures, "latency": latency}


def carry_out(
    plan: Plan,
    out: Path | None,
    concurrency: int,
    spread: Spread,
    advance: Advance = lambda status: None,
    tool_timeout: float = TOOL_TIMEOUT,
) -> list[Record]:
    """Play whatever `out` does not hold yet, and return every record in order, without its conversation."""
    with writing(out, plan.header()) if out else nullcontext() as store:
        ledger = _Ledger(store, advance)
        if out:
            ledger.resume(plan, out)
        if tasks := ledger.tasks(plan):
            player = Player(plan.episodes, plan.agent, plan.seed, concurrency, out is not None, tool_timeout)
            gather(player, tasks, spread, ledger.keep)
    return [
        ledger.records[position, level.noise, trial]
        for position in range(len(plan.episodes))
        for level in plan.levels
        for trial in range(1, plan.trials + 1)
    ]


class _Ledger:
    def __init__(self, store: RunWriter | None, advance: Advance) -> None:
        self.records: dict[tuple[int, str, int], Record] = {}
        self._store, self._advance = store, advance
        self._tried: set[tuple[int, str, int]] = set()
        self._unjudged: dict[int, dict[tuple[str, int], Record]] = defaultdict(dict)
        self._passed = self._outages = self._in_a_row = 0

    def resume(self, plan: Plan, path: Path) -> None:
        position, mark = -1, ""
        for record in read_records(path):
            if record.outage:
                self._tried.add(_key(record))
                continue
            if record.position != position:
                position = record.position
                episode = plan.episodes[position]
                mark = fingerprint(episode, plan.levels[0].rules)
                episode.release()
            if not unchanged(record.fingerprint, mark):
                cause = f'the episode "{record.outcome.verdict.episode}", its world or its tools have changed'
                raise InputError(f"{path}: {cause} since this run began. Name another file.")
            if record.outcome.verdict.not_graded:
                self._unjudged[position][record.outcome.noise, record.trial] = record
            else:
                self._note(record)

    def tasks(self, plan: Plan) -> list[Task]:
        rollouts = [(level, trial) for level in plan.levels for trial in range(1, plan.trials + 1)]
        left = {
            at: [(level, trial) for level, trial in rollouts if (at, level.noise, trial) not in self.records]
            for at in range(len(plan.episodes))
        }
        return [Task(at, each, self._unjudged.get(at, {})) for at, each in left.items() if each]

    def keep(self, records: Sequence[Record]) -> None:
        if self._store and records:
            self._store.add(records)
        for record in records:
            self._note(record)
            if not record.outage or record.outage.kind in _SIGNS_OF_LIFE:
                self._in_a_row = 0
            elif _key(record) not in self._tried:  # or rollouts that always fail would stop every resumed run
                self._in_a_row += 1
                if self._in_a_row >= _MOST_OUTAGES_IN_A_ROW:
                    cause = f"{_MOST_OUTAGES_IN_A_ROW} rollouts in a row met an outage, so the run was stopped"
                    raise InputError(f"{cause}. The last was {record.outage.kind}: {record.outage.message}")

    def _note(self, record: Record) -> None:
        self.records[_key(record)] = replace(record, transcript=(), gold=(), tools=())
        self._passed += record.outcome.verdict.passed
        self._outages += bool(record.outage)
        outages = f", {self._outages} outages" if self._outages else ""
        self._advance(f"{self._passed / len(self.records):.0%} passed{outages}")


def _key(record: Record) -> tuple[int, str, int]:
    return record.position, record.outcome.noise, record.trial
