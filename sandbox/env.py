"""The Gymnasium face of a rollout."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import gymnasium
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils import seeding

from sandbox.benchmarks import Options
from sandbox.calls import Json
from sandbox.checks.check import Check, Function
from sandbox.checks.verdict import Verdict
from sandbox.copies import own_copy
from sandbox.episode.base import Endless, Episode
from sandbox.errors import InputError
from sandbox.hosting.plugins import AppSource, app_sources
from sandbox.rollout import Rollout, Settings
from sandbox.settings import Reward
from sandbox.suites import Episodes, find_episode, find_episodes
from sandbox.users.user import AnyUser
from sandbox.views.world import WorldView, change_lines, changes_between, table_lines
from sandbox.world.store import Change

Observation = dict[str, list[Json]]
_SEEDS = 2**31 - 1
_MADE_ON_USE = frozenset(("action_space", "observation_space", "spec", "_np_random", "_np_random_seed"))
_ENGINE = frozenset(
    ("_episodes", "_settings", "_rollout", "_next_seed", "_paid", "_by_id", "_by_difficulty", "_version", "_source")
)


class _JsonSpace(gymnasium.Space[Any]):
    """Gymnasium's own spaces cannot hold free text or lists of messages."""

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self)

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"

    def _text(self) -> str:
        return f"Message {self.np_random.integers(1_000_000)}."


class ActionSpace(_JsonSpace):
    def sample(self, mask: Any = None, probability: Any = None) -> str:
        return self._text()

    def contains(self, x: Any) -> bool:
        return isinstance(x, str | dict | list | tuple) or hasattr(x, "model_dump")


class ObservationSpace(_JsonSpace):
    def sample(self, mask: Any = None, probability: Any = None) -> Observation:
        return {"messages": [{"role": "user", "content": self._text()}], "tools": []}

    def contains(self, x: Any) -> bool:
        return (
            isinstance(x, dict) and x.keys() == {"messages", "tools"} and all(isinstance(v, list) for v in x.values())
        )


class ToolsEnv(gymnasium.Env[Observation, Any]):
    """Steps an agent through an episode's turns. `sandbox.make` builds one."""

    _rollout: Rollout | None = None
    _next_seed: int | None = None
    _paid = 0.0
    _version = 0
    _source: dict[str, Any] | None = None
    """The arguments that named the episodes, so that the spec is plain data."""
    metadata = {"render_modes": ["ansi"], "render_fps": 1}  # noqa: RUF012 (Gymnasium's own attribute)

    def __init__(
        self,
        episodes: Sequence[Episode],
        settings: Settings,
        user: AnyUser | None = None,
        render_mode: str | None = None,
    ) -> None:
        if render_mode not in (None, "ansi"):
            raise InputError(f'render_mode is "ansi" or None, not {render_mode!r}.')
        self._episodes, self.render_mode = episodes, render_mode
        self._settings = settings if user is None else replace(settings, user=user)

    # These are made on first use, because most envs and forks never need them.
    @cached_property
    def action_space(self) -> ActionSpace:  # type: ignore[override]
        return ActionSpace()

    @cached_property
    def observation_space(self) -> ObservationSpace:  # type: ignore[override]
        return ObservationSpace()

    @cached_property
    def spec(self) -> EnvSpec:  # type: ignore[override]
        source = self._source or {"episodes": self._episodes}
        arguments = {**source, "render_mode": self.render_mode, **vars(self._settings)}
        return replace(gymnasium.spec(f"sandbox/Tools-v{self._version}"), kwargs=arguments)

    @cached_property
    def _np_random(self) -> Any:  # type: ignore[override]
        return None if self._np_random_seed is None else seeding.np_random(self._np_random_seed)[0]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start an episode that is drawn from the seed.

        Args:
            seed: Decides the episode, its noise and its faults.
            options: For this episode only: an `episode` by its id, or a `difficulty` to draw from; and a `noise`.
        """
        episodes, settings = self._chosen(options) if options else (self._episodes, self._settings)
        if seed is not None:
            if not (isinstance(seed, int) and seed >= 0):
                raise InputError(f"a seed is a Python int, 0 or more, not {seed!r}.")
            self._np_random_seed = seed
            self.__dict__.pop("_np_random", None)
        elif self._np_random_seed == -1:  # Gymnasium's mark for a generator that the caller has set
            seed = int(self.np_random.integers(_SEEDS))
        elif (seed := self._next_seed) is None:
            seed = int.from_bytes(os.urandom(4)) % _SEEDS
        drawn = _mixed(seed)
        self._next_seed = (drawn >> 32) % _SEEDS
        rollout = self._rollout = Rollout(episodes[drawn % len(episodes)], settings, seed)
        self._paid = 0.0
        return {"messages": rollout.opening(), "tools": rollout.tools.observed()}, self._info(rollout)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Take a call, a list of calls, an assistant message or model text. A reply with no call ends the turn."""
        rollout = self._rollout or self._started()
        observation = {"messages": rollout.step(action), "tools": rollout.tools.observed()}
        paid, self._paid = self._paid, rollout.score
        terminated = rollout.done and not rollout.truncated
        return observation, self._paid - paid, terminated, rollout.truncated, self._info(rollout)

    def fork(self) -> Self:
        """Return an env in the same state, independent from here on."""
        twin = object.__new__(type(self))
        for name, value in vars(self).items():
            if name not in _MADE_ON_USE:  # the rest that is not the engine's is a subclass's own memory
                vars(twin)[name] = value if name in _ENGINE else own_copy(value)
        twin._rollout = self._rollout and self._rollout.fork()
        return twin

    @property
    def world(self) -> WorldView:
        """The world as it is now, read-only: `env.world["contacts"].contacts`."""
        return WorldView(self._started().world.fork())

    @property
    def user(self) -> Any:
        """This rollout's copy of the user that `make` was given, or None."""
        return self._started().user

    def changes(self) -> list[Change]:
        """Return the rows that the agent has added, changed or removed since the start."""
        return changes_between((), self._started().world.changes())

    def render(self) -> Any:
        """With `render_mode="ansi"`, return the world and its changes as text."""
        if self.render_mode is None:
            return None
        rollout = self._started()
        title = f"{rollout.episode.id}, turn {rollout.trace.turn + 1} of {len(rollout.turns)}"
        lines = [f"{title}, {rollout.world.now:%Y-%m-%d %H:%M}", *table_lines(rollout.world.fork())]
        return "\n".join([*lines, "", "Changes:", *(list(change_lines(self.changes())) or ["none"])])

    def verdict(self) -> Verdict:
        """Return how the episode has gone so far."""
        return self._started().verdict()

    def gold(self) -> Json:
        """Return gold's next action, under the names on offer. It assumes that this turn has followed gold so far."""
        return self._started().gold()

    def conversation(self) -> dict[str, Json]:
        """Return the episode so far as a recorded conversation, which `sandbox score` reads."""
        return self._started().conversation()

    def _started(self) -> Rollout:
        if self._rollout is None:
            raise gymnasium.error.ResetNeeded("Call env.reset() first.")
        return self._rollout

    def _info(self, rollout: Rollout) -> dict[str, Any]:
        info = {
            "episode": rollout.episode.id,
            "episode_id": rollout.episode.id,
            "seed": rollout.seed,
            "turn": rollout.trace.turn + 1,
            "new_conversation": rollout.fresh,
            "passed": rollout.done and rollout.passed,
        }
        if self._version:
            del info["episode"]  # Gymnasium's RecordEpisodeStatistics writes there
        return info

    def _chosen(self, options: dict[str, Any]) -> tuple[Sequence[Episode], Settings]:
        if unknown := options.keys() - {"episode", "difficulty", "noise"}:
            raise InputError(f'reset takes "episode", "difficulty" and "noise", and was given {sorted(unknown)}.')
        settings = replace(self._settings, noise=options["noise"]) if "noise" in options else self._settings
        if "difficulty" not in options:
            return [self._find(options["episode"])] if "episode" in options else self._episodes, settings
        if "episode" in options:
            raise InputError('give reset an "episode" or a "difficulty" to draw one from, not both.')
        from sandbox.generate.narrowing import narrowed

        if (level := str(options["difficulty"])) not in self._by_difficulty:
            self._by_difficulty[level] = narrowed(self._episodes, {"difficulty": level})
        return self._by_difficulty[level], settings

    @cached_property
    def _by_difficulty(self) -> dict[str, Sequence[Episode]]:
        return {}

    def _find(self, wanted: str | Episode) -> Episode:
        if isinstance(wanted, Episode):
            return wanted
        return (None if isinstance(self._episodes, Endless) else self._by_id.get(wanted)) or find_episode(
            self._episodes, wanted
        )

    @cached_property
    def _by_id(self) -> dict[str, Episode]:
        return {episode.id: episode for episode in self._episodes}


def make(
    episodes: Episodes = "core",
    *,
    apps: Iterable[AppSource] = (),
    reward: Reward = "outcome",
    rules: str = "official",
    noise: str = "clean",
    faults: float = 0.0,
    distractors: int = 0,
    stop_on_failure: bool = False,
    snapshots: bool = False,
    user: AnyUser | str | None = None,
    checks: Iterable[Check | Function] = (),
    replies: str = "prose",
    render_mode: str | None = None,
    data: str | Path | None = None,
    mode: str | None = None,
) -> ToolsEnv:
    """Return an env.

    Args:
        episodes: A suite's name, a file or folder, or episodes from `load`, which many envs can share.
        apps: Apps that are not installed: App classes, plain classes to host, or plugin files.
        reward: `outcome` pays 1 at the end of a pass; `progress` pays as turns are done; `shaped` also counts
            near misses, waste and harm. Or give a function of the final verdict.
        rules: For a public benchmark, its `official` rules or `strict` ones.
        noise: On tool and parameter names: `clean`, `slight`, `medium`, `heavy` or `union`.
        faults: The chance that a step meets a time-out or rate limit.
        distractors: How many useless tools to offer besides.
        stop_on_failure: End the episode at the first failed turn.
        snapshots: Ask at each turn for the call as far as it is known, and run nothing.
        user: A user of your own, to speak instead of the script. Each rollout gets a copy.
        checks: Checks of your own, which every turn must pass too.
        replies: `prose` is read by rules. `marked` replies end with a status line, which is exact.
        render_mode: `ansi` makes `render` return the world and its changes.
        data: A benchmark's data, instead of the cached download.
        mode: `fc` or `prompt`, for a benchmark that has both.
    """
    settings = Settings(reward, rules, noise, faults, distractors, stop_on_failure, checks, user, replies)
    options = Options(Path(data) if data else None, mode)
    apps = app_sources(apps)
    found = find_episodes(episodes, apps, options, snapshots=snapshots, prove=True)
    env = ToolsEnv(found, settings, render_mode=render_mode)
    if isinstance(episodes, str):
        env._source = {"episodes": episodes, "apps": apps, "snapshots": snapshots, "data": data, "mode": mode}
    return env


def _make_v1(**options: Any) -> ToolsEnv:
    env = make(**options)
    env._version = 1
    return env


make.metadata = _make_v1.metadata = ToolsEnv.metadata  # type: ignore[attr-defined]


def _mixed(seed: int) -> int:
    """SplitMix64: neighbouring seeds give unrelated numbers, for far less than seeding a generator costs."""
    seed = (seed + 0x9E3779B97F4A7C15) % 2**64
    seed = (seed ^ seed >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    seed = (seed ^ seed >> 27) * 0x94D049BB133111EB % 2**64
    return seed ^ seed >> 31
