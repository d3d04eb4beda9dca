"""The flags that several commands share."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter, validators

from sandbox.benchmarks import Options
from sandbox.calls import Json
from sandbox.episode.base import Endless, Episode
from sandbox.errors import InputError
from sandbox.perturb import NOISE_LEVELS
from sandbox.rollout import Settings
from sandbox.runs.processes import Processes, Spread
from sandbox.suites import find_episode, find_episodes

EpisodesArgument = Annotated[
    str, Parameter(help="A suite (core, generated/test, bfcl/multi_turn, …), a file or a folder.")
]
JsonFlag = Annotated[bool, Parameter(name="--json", help="Print one JSON object.")]
Plugins = Annotated[
    tuple[str, ...], Parameter(name="--plugin", help="A Python file with apps or checks. Repeat it for several.")
]
Positive = Parameter(validator=validators.Number(gte=1))
_FROM_A_STREAM = 100


@Parameter(name="*", group="Episodes")
@dataclass(frozen=True, kw_only=True)
class Selection:
    """Which episodes.

    Args:
        episode: Only the episode with this id. Repeat it for several.
        limit: Only the first so many; 100 of an endless suite by default.
        data: A benchmark's data, instead of the cached download.
        mode: Function calling or prompting.
        snapshots: Ask at each turn for the call as far as it is known, and run nothing.
    """

    plugin: Plugins = ()
    episode: tuple[str, ...] = ()
    limit: Annotated[int | None, Positive] = None
    data: Path | None = None
    mode: Literal["fc", "prompt"] | None = None
    snapshots: bool = False

    @property
    def options(self) -> Options:
        return Options(self.data, self.mode)

    def everything(self, source: str) -> Sequence[Episode]:
        return find_episodes(source, self.plugin, self.options, snapshots=self.snapshots)

    def load(self, source: str) -> Sequence[Episode]:
        found = self.everything(source)
        if self.episode:
            found = [find_episode(found, wanted) for wanted in self.episode]
        return found.first(self.limit or _FROM_A_STREAM) if isinstance(found, Endless) else found[: self.limit]

    def one(self, source: str) -> Episode:
        found = self.load(source)
        if len(found) > 1:
            raise InputError(f'"{source}" has several episodes. Pick one, as in --episode {found[0].id}.')
        return found[0]


@Parameter(name="*", group="Env")
@dataclass(frozen=True, kw_only=True)
class EnvFlags:
    """How episodes are played.

    Args:
        rules: For a public benchmark; official by default.
        noise: On names: clean, slight, medium, heavy or union. Give several with commas, or "all".
        faults: The chance that a step meets a time-out or rate limit.
        distractors: How many useless tools to offer besides.
        reward: What is paid.
        stop_on_failure: End an episode at its first failed turn.
        user: A user of your own, as MODULE:NAME or FILE.py:NAME.
        replies: By default prose, which is read by rules. A marked one ends with a status line, which is exact.
        seed: Decides noise and faults.
    """

    rules: Literal["official", "strict"] | None = None
    noise: tuple[str, ...] = ()
    faults: float | None = None
    distractors: int | None = None
    reward: Literal["outcome", "progress", "shaped"] | None = None
    stop_on_failure: bool = False
    user: str | None = None
    replies: Literal["prose", "marked"] | None = None
    seed: int = 0

    def given(self) -> dict[str, Json]:
        """Return the settings that were chosen, for a command that takes one noise level."""
        if len(self._levels()) > 1:
            raise InputError("this command takes one noise level.")
        return self._chosen() | ({"noise": self._levels()[0]} if self.noise else {})

    def settings(self) -> Settings:
        return Settings(**self.given())

    def each_level(self) -> list[Settings]:
        return [Settings(**self._chosen(), noise=level) for level in self._levels() or ["clean"]]

    def _chosen(self) -> dict[str, Json]:
        names = ("rules", "faults", "distractors", "reward", "stop_on_failure", "user", "replies")
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def _levels(self) -> list[str]:
        levels = [level.strip() for given in self.noise for level in given.split(",")]
        return list(NOISE_LEVELS if "all" in levels else dict.fromkeys(levels))


@Parameter(name="*", group="Scale")
@dataclass(frozen=True, kw_only=True)
class Scale:
    """Where the work runs.

    Args:
        workers: How many local processes.
        ray: The address of a Ray cluster to run on instead.
    """

    workers: Annotated[int, Positive] = 1
    ray: str | None = None

    def spread(self) -> Spread:
        if self.ray is None:
            return Processes(self.workers)
        from sandbox.integrations.ray import Cluster

        return Cluster(self.ray)
