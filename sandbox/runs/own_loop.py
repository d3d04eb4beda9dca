"""Agents that drive a `Session` themselves. Each hands its actions to the run, which steps them like anyone's."""

import asyncio
import inspect
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress
from functools import partial, update_wrapper
from queue import SimpleQueue
from typing import Any, TypeVar, cast

from sandbox.errors import InputError
from sandbox.rollout import Rollout
from sandbox.runs.agents import Agent, AgentReply, PythonAgent
from sandbox.runs.stepper import settle
from sandbox.session import Session

Loop = TypeVar("Loop", bound=Callable[..., object])
_MARK = "runs_own_loop"
_TO_FINISH = 5.0
"""Seconds for an agent to return once its conversation is over."""


def own_loop(agent: Loop) -> Loop:
    """Mark an agent that takes a `Session` and plays it to the end, for `run` and `--agent`. It may be async."""
    try:
        inspect.signature(agent).bind(None)
    except TypeError:
        raise InputError(f"own_loop takes a function of one argument, the session, and not {agent!r}.") from None
    marked = agent if inspect.isfunction(agent) else update_wrapper(partial(agent), agent, updated=())
    setattr(marked, _MARK, True)
    return cast(Loop, marked)


def as_it_runs(agent: Agent) -> Agent:
    """Return the agent, or its like with a session if it was marked so."""
    if isinstance(agent, PythonAgent) and getattr(agent.function(), _MARK, False):
        return _LoopAgent(**vars(agent))
    return agent


class _LoopAgent(PythonAgent):
    @asynccontextmanager
    async def opened(self) -> AsyncIterator["Loops"]:
        loops = Loops(self)
        try:
            yield loops
        finally:
            loops.close()


class _RelayedSession(Session):
    """It waits while the run takes each step, so that tools keep to the run's thread and its time limit."""

    def _begin(self, rollout: Rollout, system: str) -> None:
        super()._begin(rollout, system)
        self.action: Future[object] = Future()
        self.stepped = threading.Semaphore(0)
        self.ended = False

    @property
    def done(self) -> bool:
        return self.ended or self._rollout.done

    def end(self) -> None:
        self.ended = True
        self.stepped.release()

    def _step(self, action: object) -> None:
        self._noted = []
        self.action.set_result(action)
        self.stepped.acquire()


class Loops:
    """The loops that are under way in one process. It is an `Ask`."""

    def __init__(self, agent: PythonAgent) -> None:
        self._agent, self._function = agent, agent.function()
        self._playing: dict[Rollout, tuple[_RelayedSession, Future[object]]] = {}
        # Threads and the event loop outlive a rollout, because frameworks tie their connections to them.
        self._threads: list[SimpleQueue[Any]] = []
        self._idle: list[SimpleQueue[Any]] = []
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._serve_coroutines, daemon=True).start()

    async def __call__(self, rollout: Rollout, start: int) -> AgentReply:
        return await self._agent.timed(partial(self._action, rollout), is_async=True)

    async def end(self, rollout: Rollout) -> None:
        """Tell a loop that its conversation is over. What it raises from then on changes no verdict."""
        if rollout in self._playing:
            session, returned = self._playing.pop(rollout)
            session.end()
            await _either(returned, timeout=_TO_FINISH if rollout.done else 0)
            returned.cancel()

    def close(self) -> None:
        for session, _ in self._playing.values():
            session.end()
        for jobs in self._threads:
            jobs.put(None)
        self._loop.call_soon_threadsafe(self._loop.stop)

    async def _action(self, rollout: Rollout) -> object:
        if rollout in self._playing:
            session, returned = self._playing[rollout]
            session.action = Future()
            session.stepped.release()
        else:
            session = _RelayedSession._of(rollout, self._agent.system)
            _, returned = self._playing[rollout] = session, self._started(session)
        await _either(session.action, returned)
        if session.action.done():
            return session.action.result()
        returned.result()
        raise RuntimeError("the agent returned before the conversation was over. Go on until listen() gives None")

    def _started(self, session: Session) -> Future[object]:
        if inspect.iscoroutinefunction(self._function):
            return asyncio.run_coroutine_threadsafe(self._awaited(session), self._loop)
        if not self._idle:
            jobs: SimpleQueue[Any] = SimpleQueue()
            self._threads.append(jobs)
            self._idle.append(jobs)
            threading.Thread(target=self._serve_functions, args=(jobs,), daemon=True).start()
        returned: Future[object] = Future()
        self._idle.pop().put((session, returned))
        return returned

    async def _awaited(self, session: Session) -> object:
        try:
            return await self._function(session)
        except SystemExit as error:  # It would stop the event loop, and every other agent on it.
            raise RuntimeError(repr(error)).with_traceback(error.__traceback__) from None

    def _serve_functions(self, jobs: SimpleQueue[Any]) -> None:
        def play(session: Session) -> object:
            try:
                result = self._function(session)
                if inspect.iscoroutine(result):
                    return asyncio.run_coroutine_threadsafe(result, self._loop).result()
                return result
            finally:
                self._idle.append(jobs)

        for session, returned in iter(jobs.get, None):
            settle(returned, partial(play, session))

    def _serve_coroutines(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:  # On leaving, it cancels what is left.
            runner.get_loop().run_forever()


async def _either(*futures: Future[Any], timeout: float | None = None) -> None:
    loop, finished = asyncio.get_running_loop(), asyncio.Event()

    def wake(future: object) -> None:
        with suppress(RuntimeError):  # An agent that was given up on may return after the run has.
            loop.call_soon_threadsafe(finished.set)

    for future in futures:
        future.add_done_callback(wake)
    with suppress(TimeoutError):
        await asyncio.wait_for(finished.wait(), timeout)
