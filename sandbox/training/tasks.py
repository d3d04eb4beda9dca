"""Which episodes the recipe trains on, and which it keeps for measuring."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import NamedTuple

from sandbox.env import ToolsEnv
from sandbox.episode.base import Episode
from sandbox.integrations.tokens import Chat, TokenRollout
from sandbox.rollout import Rollout
from sandbox.settings import Settings
from sandbox.suites import load

CLEAN = ("clean",)
NOISY = ("slight", "medium", "heavy", "union")
_MOST_TOKENS = 4096


class Task(NamedTuple):
    episode: Episode
    settings: Settings
    seed: int

    def rollout(self, chat: Chat) -> TokenRollout:
        return TokenRollout(ToolsEnv([self.episode], self.settings), chat, seed=self.seed, max_length=_MOST_TOKENS)


@dataclass(frozen=True)
class Tasks:
    """Each use has a seed of the generator to itself."""

    measured: int
    """How many episodes each figure is taken on."""
    data: Path | None = None
    """BFCL's, instead of the cached download."""

    def gold(self, start: int, noise: Sequence[str]) -> Iterator[Task]:
        return self._unmeasured(_tiny("train", seed=0), start, noise)

    def practice(self, start: int) -> Iterator[Task]:
        return self._unmeasured(_tiny("train", seed=2), start, CLEAN)

    def exam(self, name: str) -> list[Task]:
        """Return the episodes of `train`, `noisy`, `test` or `bfcl`."""
        if name == "bfcl":
            entries = load("bfcl/simple_python", data=self.data)[: self.measured]
            return [Task(entry, Settings(), 0) for entry in entries]
        episodes = _tiny("test" if name == "test" else "train", seed=1)
        return [_task(episodes, at, NOISY if name == "noisy" else CLEAN) for at in range(self.measured)]

    def _unmeasured(self, episodes: Sequence[Episode], start: int, noise: Sequence[str]) -> Iterator[Task]:
        """Tiny episodes are so short that some come up again in other worlds, word for word. Leave those out."""
        tasks = (_task(episodes, at, noise) for at in count(start))
        return (task for task in tasks if _words(task.episode) not in self._measured_words)

    @cached_property
    def _measured_words(self) -> set[tuple[str, ...]]:
        return {_words(task.episode) for task in self.exam("train")}


def _tiny(split: str, seed: int) -> Sequence[Episode]:
    return load(f"generated/{split}?difficulty=tiny&seed={seed}")


def _task(episodes: Sequence[Episode], index: int, noise: Sequence[str]) -> Task:
    settings = Settings(reward="shaped", noise=noise[index % len(noise)], stop_on_failure=True, replies="marked")
    return Task(episodes[index], settings, index)


def _words(episode: Episode) -> tuple[str, ...]:
    chat = Rollout(episode).follow_gold().conversation()["messages"]
    return tuple(message["content"].casefold() for message in chat if message["role"] == "user")
