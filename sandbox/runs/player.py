"""Playing rollouts against an agent, many at once, on one event loop."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from typing import NamedTuple, TypeVar

from sandbox.episode.base import Episode
from sandbox.episode.scripted import ScriptedEpisode
from sandbox.errors import InputError
from sandbox.hosting.bystanders import stand_by, standing_by
from sandbox.hosting.patched import Patched
from sandbox.models.completion import Outage, Tokens
from sandbox.rollout import Rollout, Settings
from sandbox.runs.agents import Agent, AgentReply, Ask, PythonAgent
from sandbox.runs.fingerprint import fingerprint
from sandbox.runs.own_loop import Loops, as_it_runs
from sandbox.runs.record import Record, interrupted, record_of
from sandbox.runs.score import regraded
from sandbox.runs.stepper import Stepper, StuckTool
from sandbox.world.world import with_needs

T = TypeVar("T")
TOOL_TIMEOUT = 60.0
_STOP_CHECK = _USUAL_STEP = 0.05


class Task(NamedTuple):
    """The rollouts of one episode that are still to be played."""

    position: int
    rollouts: Sequence[tuple[Settings, int]]
    """Each with its trial."""
    unjudged: Mapping[tuple[str, int], Record] = {}
    """Those that were played and lack only a judge's answer, by noise level and trial."""


class _Ready(NamedTuple):
    position: int
    episode: Episode
    fingerprint: str
    settings: Settings
    trial: int
    unjudged: Record | None


@dataclass(frozen=True)
class Player:
    episodes: Sequence[Episode]
    agent: Agent
    seed: int = 0
    concurrency: int = 1
    stored: bool = False
    """Whether records need their episode's fingerprint."""
    tool_timeout: float = TOOL_TIMEOUT

    def play(self, tasks: Sequence[Task], send: Callable[[Record], None], stopped: Callable[[], bool]) -> None:
        """Send each record as its rollout ends. Once `stopped`, those under way are given up."""
        self.agent.opened()  # someone's module may start an event loop of its own as it is imported
        try:
            with standing_by():
                asyncio.run(self._play(tasks, send, stopped))
        except BaseExceptionGroup as group:
            raise group.exceptions[0] from group.exceptions[0].__cause__

    async def _play(self, tasks: Sequence[Task], send: Callable[[Record], None], stopped: Callable[[], bool]) -> None:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(initializer=stand_by))  # looks up hosts
        left = Counter({task.position: len(task.rollouts) for task in tasks})

        async def lane(waiting: Iterator[_Ready], halt: float) -> None:
            while not stopped() and (ready := await stepper.do(partial(next, waiting, None), halt=inf)):
                if halt < inf and _may_wait(ready):
                    with closing(Stepper(self.tool_timeout)) as own:
                        record = await self._played(ready, ask, own, 0)
                else:
                    record = await self._played(ready, ask, None if _is_built_in(ready) else stepper, halt)
                send(replace(record, position=ready.position, trial=ready.trial, fingerprint=ready.fingerprint))
                left[ready.position] -= 1
                if not left[ready.position]:
                    ready.episode.release()
                await asyncio.sleep(0)  # an agent that never waits would otherwise never be stopped

        async def in_lanes(count: int, waiting: Iterator[_Ready], halt: float) -> None:
            async with asyncio.TaskGroup() as group:
                lanes = {group.create_task(lane(waiting, halt)) for _ in range(min(count, left.total()))}
                while lanes and not stopped():
                    _, lanes = await asyncio.wait(lanes, timeout=_STOP_CHECK)
                for each in lanes:
                    each.cancel()

        # An app that patches the disk or the clock does so for every thread. So those episodes come last: the event
        # loop stands still for their steps, and someone's own agent is never at work during one.
        patching: list[Task] = []
        with closing(Stepper(self.tool_timeout)) as stepper:
            async with as_it_runs(self.agent).opened() as ask:
                await in_lanes(self.concurrency, self._readied(tasks, patching), _USUAL_STEP)
                count = 1 if isinstance(self.agent, PythonAgent) else self.concurrency
                await in_lanes(count, self._readied(patching, None), inf)

    def _readied(self, tasks: Sequence[Task], patching: list[Task] | None) -> Iterator[_Ready]:
        for task in tasks:
            episode, rules = self.episodes[task.position], task.rollouts[0][0].rules
            if patching is not None and _patches(episode):
                patching.append(task)
                continue
            episode.turns(rules)  # gold is replayed once, and not by each rollout that starts at the same time
            mark = fingerprint(episode, rules) if self.stored else ""
            for settings, trial in task.rollouts:
                yield _Ready(task.position, episode, mark, settings, trial, task.unjudged.get((settings.noise, trial)))

    async def _played(self, ready: _Ready, ask: Ask, stepper: Stepper | None, halt: float) -> Record:
        async def do(job: Callable[[], T]) -> T:
            return await stepper.do(job, halt=halt) if stepper else job()

        if ready.unjudged:
            return await do(partial(self._judged, ready.episode, ready.settings, ready.unjudged))
        rollout = await do(partial(Rollout, ready.episode, ready.settings, self.seed))
        replies: list[AgentReply] = []
        start, outage = 0, None
        while not (rollout.done or outage):
            if rollout.fresh:
                start = rollout.trace.turn
            replies.append(await ask(rollout, start))
            if outage := replies[-1].outage:
                break
            try:
                await do(partial(rollout.step, replies[-1].action))
            except StuckTool as stuck:
                if halt == inf and not stuck.ended:
                    raise InputError(
                        f"{stuck} Its fake disk or clock is still in place, so the run cannot go on."
                    ) from None
                outage = Outage("tool_timeout", str(stuck))
        if isinstance(ask, Loops):
            await ask.end(rollout)
        record = replace(
            record_of(rollout),
            tokens=Tokens(*map(sum, zip(*(reply.tokens for reply in replies), strict=True))),
            retries=sum(reply.retries for reply in replies),
            latencies=[round(reply.seconds, 4) for reply in replies if reply.seconds is not None],
            outage=outage,
        )
        return replace(record, outcome=interrupted(record.outcome, outage)) if outage else record

    def _judged(self, episode: Episode, settings: Settings, stored: Record) -> Record:
        """Grade the stored actions again, which asks the judges what they have not answered, and the agent nothing."""
        conversation = stored.conversation({**settings.stored(), "seed": self.seed})
        record = record_of(regraded(episode, conversation, vars(settings)))
        return replace(record, tokens=stored.tokens, retries=stored.retries, latencies=stored.latencies)


def _may_wait(ready: _Ready) -> bool:
    """Say whether a step may wait for a model, as a judge or a user."""
    checks = (*ready.episode.checks, *ready.settings.checks)
    return ready.settings.user is not None or any(check.asks for check in checks)


def _is_built_in(ready: _Ready) -> bool:
    """Say whether a step runs only our own code. That never sticks, and so need not be handed to another thread."""
    episode, settings = ready.episode, ready.settings
    if not isinstance(episode, ScriptedEpisode) or episode.checks or settings.checks or settings.user is not None:
        return False
    return all(app.__module__.startswith("sandbox.apis.") for app in episode.script.origin.apps.values())


def _patches(episode: Episode) -> bool:
    apps = with_needs(episode.apps()).values() if isinstance(episode, ScriptedEpisode) else ()
    return any(issubclass(app, Patched) for app in apps)
