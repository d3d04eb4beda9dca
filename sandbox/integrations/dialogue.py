"""What the trainers' adapters share: tasks as plain data, and an episode played in chat messages."""

import asyncio
import itertools
import json
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple, TypeVar

from sandbox.calls import Json, Message
from sandbox.env import ToolsEnv, make
from sandbox.episode.base import Endless
from sandbox.errors import InputError
from sandbox.formats import export_tools
from sandbox.integrations.stopping import stopped_reward
from sandbox.models.history import SENT, acceptable
from sandbox.models.offer import Offer

T = TypeVar("T")


class Start(NamedTuple):
    """All that decides a task, so that every rollout of a group meets the same one."""

    episode: str
    seed: int


def is_endless(env: ToolsEnv) -> bool:
    return len(env._episodes) == Endless.length


def every_start(env: ToolsEnv, seed: int = 0) -> Iterator[Start]:
    """Yield the episodes in order, round and round, each with a seed of its own."""
    episodes = env._episodes
    return (Start(episodes[row % len(episodes)].id, seed + row) for row in itertools.count())


def starts(env: ToolsEnv, count: int | None = None, seed: int = 0) -> list[Start]:
    """Return the first `count`, or one for each episode."""
    if count is None and is_endless(env):
        raise InputError("This suite is endless. Give count, the number of episodes to take.")
    if count is not None and not (isinstance(count, int) and count > 0):
        raise InputError(f"count is a number of episodes, 1 or more, not {count!r}.")
    return list(itertools.islice(every_start(env, seed), count or len(env._episodes)))


def start_in(row: Mapping[str, Json]) -> Start:
    if not {"episode", "seed"} <= row.keys():
        raise InputError(f"A row with the keys {sorted(row)} names no episode and seed. Train on the adapter's rows().")
    return Start(str(row["episode"]), int(row["seed"]))


def env_for(arguments: Mapping[str, Json]) -> ToolsEnv:
    """Return the env for `make`'s arguments, loaded once a process. Fork it before use."""
    return _made(json.dumps(arguments, sort_keys=True))


@lru_cache(maxsize=16)
def _made(arguments: str) -> ToolsEnv:
    return make(**json.loads(arguments))


async def beside_the_loop(env: ToolsEnv, work: Callable[[], T]) -> T:
    """Use a thread only where a user or a judge may wait for a model. A patched app must not meet other threads."""
    rollout = env._started()
    if rollout.user is not None or any(check.asks for check in (*rollout.episode.checks, *rollout.settings.checks)):
        return await asyncio.to_thread(work)
    return work()


class Dialogue:
    """One rollout for a chat API: send `messages` and `tools`, and give the reply to `step`, until `done`."""

    def __init__(self, env: ToolsEnv, start: Start) -> None:
        self.env = env.fork()
        self.env.reset(seed=start.seed, options={"episode": start.episode})
        self._rollout = self.env._started()
        self._sent: list[Message] = []

    @property
    def done(self) -> bool:
        return self._rollout.done

    @property
    def tools(self) -> list[Json]:
        return self._offer().schemas

    @property
    def messages(self) -> list[Message]:
        """The present conversation. The model's replies keep what the record lacks, such as their reasoning."""
        chat = self._rollout.chat()
        replies = [message for message in chat if message["role"] == "assistant"]
        for message, sent in zip(reversed(replies), reversed(self._sent), strict=False):
            message[SENT] = sent
        return acceptable(chat, self._offer(), echo=True)

    async def step(self, reply: Message) -> None:
        *_, info = await beside_the_loop(self.env, lambda: self.env.step(self._offer().inward(reply)))
        self._sent = [] if info["new_conversation"] else [*self._sent, reply]

    def reward(self) -> float:
        """Return what the episode has earned, if it ends here."""
        return stopped_reward(self.env, self._rollout.settled)

    def _offer(self) -> Offer:
        return Offer(export_tools(self._rollout.tools.copy(), "openai"))
