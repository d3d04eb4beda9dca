"""The Gymnasium face of a rollout."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils import seeding

from sandbox.benchmarks import Options
from sandbox.calls import Json
from sandbox.checks.verdict import Verdict
from sandbox.episode.base import Endless, Episode
from sandbox.errors import InputError
from sandbox.hosting.plugins import AppSource
from sandbox.rollout import Rollout, Settings
from sandbox.suites import Episodes, find_episode, find_episodes
from sandbox.users.user import SCRIPTED, User

Observation = dict[str, list[Json]]
_SEEDS = 2**31 - 1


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

    def __init__(self, episodes: Sequence[Episode], settings: Settings, user: User = SCRIPTED) -> None:
        self._episodes, self._settings, self._user = episodes, settings, user

    # These are made on first use, because most envs and forks never need them.
    @cached_property
    def action_space(self) -> ActionSpace:  # type: ignore[override]
        return ActionSpace()

    @cached_property
    def observation_space(self) -> ObservationSpace:  # type: ignore[override]
        return ObservationSpace()

    @cached_property
    def spec(self) -> EnvSpec:  # type: ignore[override]
        arguments = {"episodes": self._episodes, "user": self._user, **vars(self._settings)}
        return replace(gymnasium.spec("sandbox/Tools-v0"), kwargs=arguments)

    @cached_property
    def _np_random(self) -> Any:  # type: ignore[override]
        return None if self._np_random_seed is None else seeding.np_random(self._np_random_seed)[0]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start an episode: `options={"episode": ID}`, or else one drawn from the seed."""
        if seed is not None:
            if not (isinstance(seed, int) and seed >= 0):
                raise InputError(f"a seed is a Python int, 0 or more, not {seed!r}.")
            self._np_random_seed = seed
            self.__dict__.pop("_np_random", None)
        elif (seed := self._next_seed) is None:
            seed = int.from_bytes(os.urandom(4)) % _SEEDS
        drawn = _mixed(seed)
        self._next_seed = (drawn >> 32) % _SEEDS
        if options and (unknown := options.keys() - {"episode"}):
            raise InputError(f'reset has one option, "episode", and was given {sorted(unknown)}.')
        episode = self._find(options["episode"]) if options else self._episodes[drawn % len(self._episodes)]
        rollout = self._rollout = Rollout(episode, self._settings, seed, user=self._user)
        self._paid = 0.0
        return {"messages": rollout.opening(), "tools": rollout.tools.observed()}, _info(rollout)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Take a call, a list of calls, an assistant message or model text. A reply with no call ends the turn."""
        rollout = self._rollout or self._started()
        observation = {"messages": rollout.step(action), "tools": rollout.tools.observed()}
        paid, self._paid = self._paid, rollout.score
        return observation, self._paid - paid, rollout.done and not rollout.truncated, rollout.truncated, _info(rollout)

    def fork(self) -> "ToolsEnv":
        """Return an env in the same state, independent from here on."""
        twin = ToolsEnv(self._episodes, self._settings, self._user)
        twin._rollout = self._rollout and self._rollout.fork()
        twin._next_seed, twin._paid = self._next_seed, self._paid
        return twin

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
    reward: str = "outcome",
    rules: str = "official",
    noise: str = "clean",
    faults: float = 0.0,
    distractors: int = 0,
    stop_on_failure: bool = False,
    snapshots: bool = False,
    user: User = SCRIPTED,
    data: str | Path | None = None,
    mode: str | None = None,
) -> ToolsEnv:
    """Return an env.

    Args:
        episodes: A suite's name, a file or folder, or episodes from `load`, which many envs can share.
        apps: Apps that are not installed: App classes, plain classes to host, or plugin files.
        reward: `outcome` pays 1 at the end of a pass; `progress` pays as turns are done.
        rules: For a public benchmark, its `official` rules or `strict` ones.
        noise: On tool and parameter names: `clean`, `slight`, `medium`, `heavy` or `union`.
        faults: The chance that a step meets a time-out or rate limit.
        distractors: How many useless tools to offer besides.
        stop_on_failure: End the episode at the first failed turn.
        snapshots: Ask at each turn for the call as far as it is known, and run nothing.
        user: A `User` to speak instead of the script.
        data: A benchmark's data, instead of the cached download.
        mode: `fc` or `prompt`, for a benchmark that has both.
    """
    settings = Settings(reward, rules, noise, faults, distractors, stop_on_failure)
    options = Options(Path(data) if data else None, mode)
    return ToolsEnv(find_episodes(episodes, tuple(apps), options, snapshots=snapshots, prove=True), settings, user)


def _info(rollout: Rollout) -> dict[str, Any]:
    return {
        "episode": rollout.episode.id,
        "seed": rollout.seed,
        "turn": rollout.trace.turn + 1,
        "new_conversation": rollout.fresh,
        "passed": rollout.done and rollout.passed,
    }


def _mixed(seed: int) -> int:
    """SplitMix64: neighbouring seeds give unrelated numbers, for far less than seeding a generator costs."""
    seed = (seed + 0x9E3779B97F4A7C15) % 2**64
    seed = (seed ^ seed >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    seed = (seed ^ seed >> 27) * 0x94D049BB133111EB % 2**64
    return seed ^ seed >> 31
