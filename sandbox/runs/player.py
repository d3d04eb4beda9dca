"""Playing rollouts against an agent, many at once, on one event loop."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from sandbox.episode.base import Episode
from sandbox.rollout import Rollout, Settings
from sandbox.runs.agents import Agent, Ask
from sandbox.runs.fingerprint import fingerprint
from sandbox.runs.record import Record, Tokens, interrupted, record_of

_STOP_CHECK = 0.05


class Task(NamedTuple):
    """The rollouts of one episode that are still to be played."""

    position: int
    rollouts: Sequence[tuple[Settings, int]]
    """Each with its trial."""


@dataclass(frozen=True)
class Player:
    episodes: Sequence[Episode]
    agent: Agent
    seed: int = 0
    concurrency: int = 1
    stored: bool = False
    """Whether records need their episode's fingerprint."""

    def play(self, tasks: Sequence[Task], send: Callable[[Record], None], stopped: Callable[[], bool]) -> None:
        """Send each record as its rollout ends. Once `stopped`, those under way are given up."""
        self.agent.opened()  # someone's module may start an event loop of its own as it is imported
        try:
            asyncio.run(self._play(tasks, send, stopped))
        except BaseExceptionGroup as group:
            raise group.exceptions[0] from group.exceptions[0].__cause__

    async def _play(self, tasks: Sequence[Task], send: Callable[[Record], None], stopped: Callable[[], bool]) -> None:
        left = Counter({task.position: len(task.rollouts) for task in tasks})
        waiting = self._started(tasks)

        async def lane(ask: Ask) -> None:
            for position, trial, mark, rollout in waiting:
                send(replace(await _played(rollout, ask), position=position, trial=trial, fingerprint=mark))
                left[position] -= 1
                if not left[position]:
                    rollout.episode.release()
                await asyncio.sleep(0)  # an agent that never waits would otherwise never be stopped
                if stopped():
                    return

        async with self.agent.opened() as ask, asyncio.TaskGroup() as group:
            lanes = {group.create_task(lane(ask)) for _ in range(min(self.concurrency, left.total()))}
            while lanes and not stopped():
                _, lanes = await asyncio.wait(lanes, timeout=_STOP_CHECK)
            for each in lanes:
                each.cancel()

    def _started(self, tasks: Sequence[Task]) -> Iterator[tuple[int, int, str, Rollout]]:
        for position, rollouts in tasks:
            episode = self.episodes[position]
            mark = fingerprint(episode, rollouts[0][0].rules) if self.stored else ""
            for settings, trial in rollouts:
                yield position, trial, mark, Rollout(episode, settings, self.seed)


async def _played(rollout: Rollout, ask: Ask) -> Record:
    start = prompt = completion = 0
    outage = None
    while not (rollout.done or outage):
        if rollout.fresh:
            start = rollout.trace.turn
        action, tokens, outage = await ask(rollout, start)
        prompt, completion = prompt + tokens.prompt, completion + tokens.completion
        if not outage:
            rollout.step(action)
    record = replace(record_of(rollout), tokens=Tokens(prompt, completion), outage=outage)
    return replace(record, outcome=interrupted(record.outcome, outage)) if outage else record
