"""Running episodes' code in a thread, so that a slow judge holds up nobody, and a stuck tool can be left behind."""

import asyncio
import ctypes
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from queue import SimpleQueue
from types import FrameType
from typing import Any, TypeVar

from sandbox.errors import InputError
from sandbox.world.world import World

T = TypeVar("T")
_Jobs = SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]
_TO_UNWIND = 1.0
_LOOKS = 8


class StuckTool(InputError):
    """A tool has not returned in time."""

    def __init__(self, message: str, *, ended: bool) -> None:
        super().__init__(message)
        self.ended = ended
        """Whether its thread could be stopped."""

    def __reduce__(self) -> Any:
        return InputError, self.args


class Stepper:
    """Does one job at a time, and all in one thread until a tool sticks, since tools need not be thread-safe."""

    def __init__(self, tool_timeout: float) -> None:
        self._limit, self._turn = tool_timeout, asyncio.Lock()
        self._start()

    async def do(self, job: Callable[[], T], *, halt: float) -> T:
        """Return the job's result. For its first `halt` seconds, nothing else on the event loop runs."""
        async with self._turn:
            future: Future[T] = Future()
            self._jobs.put((job, future))
            call, looks = None, 0
            while not await _finished(future, self._limit / _LOOKS, halt):
                # Only one call's time counts, and not the wait for a judge or a user.
                stack = list(traceback.walk_stack(sys._current_frames()[self._thread.ident or 0]))
                running = next((frame for frame, _ in stack if frame.f_code is World.call.__code__), None)
                call, looks = running, looks + 1 if running is call else 0
                if call and looks >= _LOOKS:
                    raise self._abandoned(call, stack[0][0], future)
            return future.result()

    def close(self) -> None:
        self._jobs.put(None)

    def _start(self) -> None:
        self._jobs: _Jobs = SimpleQueue()
        self._thread = threading.Thread(target=_work, args=(self._jobs,), daemon=True)
        self._thread.start()

    def _abandoned(self, call: FrameType, innermost: FrameType, future: Future[Any]) -> StuckTool:
        tool = f"{call.f_locals['name']} (at {Path(innermost.f_code.co_filename).name}:{innermost.f_lineno})"
        # This ends a loop, which would go on taking the processor. A thread that only waits never notices it.
        ctypes.pythonapi.PyThreadState_SetAsyncExc(
            ctypes.c_ulong(self._thread.ident or 0), ctypes.py_object(SystemExit)
        )
        ended = bool(wait([future], min(_TO_UNWIND, self._limit)).done)
        self.close()
        self._start()
        return StuckTool(f"the tool {tool} has not returned in {self._limit:g} s (--tool-timeout).", ended=ended)


def _work(jobs: _Jobs) -> None:
    for job, future in iter(jobs.get, None):
        settle(future, job)


def settle(future: Future[T], job: Callable[[], T]) -> None:
    """Do a job, and give the future its result or its exception."""
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(job())
        except StopIteration as error:  # a future that holds this one never wakes its waiter
            future.set_exception(RuntimeError(repr(error)).with_traceback(error.__traceback__))
        except BaseException as error:
            future.set_exception(error)


async def _finished(future: Future[Any], seconds: float, halt: float) -> bool:
    if halt and (wait([future], min(halt, seconds)).done or halt >= seconds):
        return future.done()
    woken = asyncio.wrap_future(future)
    woken.add_done_callback(lambda done: done.cancelled() or done.exception())  # `future` is the one that is read
    await asyncio.wait([woken], timeout=seconds - halt)
    return future.done()
