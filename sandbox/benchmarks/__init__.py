"""Public benchmarks as episodes. Each has a folder of its own, and its quirks stay there."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, cast

from sandbox.calls import Json
from sandbox.checks.verdict import Verdict
from sandbox.episode.base import Episode
from sandbox.settings import Settings

if TYPE_CHECKING:
    from sandbox.outcome import Outcome

NAMES = ("bfcl", "hammerbench", "rotbench", "api-bank")


@dataclass(frozen=True)
class Options:
    """Where a benchmark's data is, and how its prompts and results are written."""

    data: Path | None = None
    """A folder or wheel to use instead of the cache."""
    mode: str | None = None
    """`fc` or `prompt`. None is the benchmark's own way, or for result files whatever they look like."""
    underscore_to_dot: bool = False
    judge_model: str | None = None
    judge_url: str | None = None


@dataclass(frozen=True)
class DataSource:
    """A benchmark's data and whose it is."""

    version: str
    licence: str
    credit: str
    path: Path


@dataclass(frozen=True)
class Scored:
    """The outcomes of some files, one for each result in them. The caller finds missing and repeated ids."""

    outcomes: Sequence["Outcome"]
    unknown: Sequence[str] = ()
    """Results that belong to none of the episodes."""
    notes: Sequence[str] = ()
    expected: Sequence[str] | None = None
    """The ids that these files should hold, where that is not every episode's."""

    @property
    def verdicts(self) -> list[Verdict]:
        return [outcome.verdict for outcome in self.outcomes]


class Benchmark(Protocol):
    """What a benchmark's package defines."""

    def pull(self, options: Options) -> DataSource:
        """Make sure that the data is here, fetching it unless `options.data` names it."""

    def load(self, part: str, options: Options) -> Sequence[Episode]:
        """Return the episodes of `NAME/part`, or all of them for an empty part."""

    def score(self, episodes: Sequence[Episode], paths: Sequence[Path], settings: Settings, options: Options) -> Scored:
        """Grade the benchmark's own result files, by playing them through rollouts."""

    def metrics(self, verdicts: Sequence[Verdict]) -> dict[str, Json]:
        """Return the benchmark's own figures, as fractions. A mapping of mappings is printed as a table."""


def benchmark(suite: str) -> Benchmark | None:
    """Return the benchmark that a suite's name begins with, if any."""
    name = suite.partition("/")[0]
    return cast(Benchmark, import_module(f"{__name__}.{name.replace('-', '_')}")) if name in NAMES else None
