"""Bringing records back from wherever they are played, so that one process keeps them."""

import multiprocessing
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection, wait
from pickle import PicklingError
from queue import Empty, Queue

from sandbox.errors import InputError
from sandbox.hosting.bystanders import standing_by
from sandbox.runs.player import Player, Task
from sandbox.runs.processes import MOST_WORKERS, Processes, Spread
from sandbox.runs.record import Record

Keep = Callable[[Sequence[Record]], None]
Send = Callable[[Record], None]
_BACKLOG = 128
_BETWEEN_COMMITS, _LAST_WAIT = 0.05, 3.0


def gather(player: Player, tasks: Sequence[Task], spread: Spread, keep: Keep) -> None:
    """Play the tasks, and call `keep` in this thread. After Ctrl-C it may be given the latest records twice."""
    if not isinstance(spread, Processes):
        size = -(-2 * player.concurrency // len(tasks[0].rollouts))
        batches = [tasks[start : start + size] for start in range(0, len(tasks), size)]
        for records in spread(_Batches(player, batches), len(batches)):
            keep(records)
    elif (workers := min(spread.workers, len(tasks), MOST_WORKERS)) > 1:
        _kept(partial(_in_processes, player, [tasks[at::workers] for at in range(workers)], spread), keep)
    else:
        player.agent.opened()  # some modules can be imported only in the main thread
        with standing_by():
            _kept(lambda send, stop: player.play(tasks, send, stop.is_set), keep)


def _kept(play: Callable[[Send, threading.Event], None], keep: Keep) -> None:
    """Play in another thread, so that no request waits for the disk, and a notebook's event loop is left alone."""
    arrived: Queue[Record | BaseException | None] = Queue(_BACKLOG)
    stop, over = threading.Event(), threading.Event()
    held: list[Record] = []
    errors: list[BaseException] = []

    def work() -> None:
        try:
            play(arrived.put, stop)
        except BaseException as error:
            arrived.put(error)
        else:
            arrived.put(None)

    def take(patience: float | None) -> None:
        for _ in range(max(1, arrived.qsize())):
            if isinstance(item := arrived.get(timeout=patience), Record):
                held.append(item)
            else:
                errors.extend([item] if item else [])
                over.set()

    threading.Thread(target=work, daemon=True).start()
    try:
        while not over.is_set():
            take(None)
            keep(held)
            held.clear()
            over.wait(_BETWEEN_COMMITS)
    except BaseException:
        stop.set()
        with suppress(Empty):
            while not over.is_set():
                take(_LAST_WAIT)
        with suppress(InputError):  # what stopped the run is the error to report
            keep(held)
        raise
    if errors:
        raise errors[0]


@dataclass(frozen=True)
class _Batches:
    """A job for another machine, which can only answer when it is done. So each is short."""

    player: Player
    batches: Sequence[Sequence[Task]]

    def __call__(self, index: int) -> list[Record]:
        records: list[Record] = []
        self.player.play(self.batches[index], records.append, lambda: False)
        return records


@dataclass(frozen=True)
class _Shares:
    """A job for a local process, which sends each record down a pipe at once. None on a pipe means "stop"."""

    player: Player
    shares: Sequence[Sequence[Task]]
    pipes: Sequence[Connection]

    def __call__(self, index: int) -> None:
        pipe = self.pipes[index]
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C too, and says when to stop
        try:
            self.player.play(self.shares[index], pipe.send, pipe.poll)
        except BaseException:
            pipe.send(None)
            raise


def _in_processes(
    player: Player, shares: Sequence[Sequence[Task]], spread: Spread, send: Send, stop: threading.Event
) -> None:
    ours, theirs = zip(*(multiprocessing.Pipe() for _ in shares), strict=True)
    relay = threading.Thread(target=_relay, args=(list(ours), send, stop), daemon=True)
    relay.start()
    try:
        list(spread(_Shares(player, shares, theirs), len(shares)))
    except PicklingError as error:
        raise InputError(f"workers cannot be sent this run ({error}). Give the agent as MODULE:NAME.") from None
    except BrokenExecutor:
        raise InputError("a worker process was killed, perhaps for want of memory. Try fewer workers.") from None
    finally:
        for pipe in theirs:
            pipe.close()
        relay.join()


def _relay(pipes: list[Connection], send: Send, stop: threading.Event) -> None:
    untold = pipes.copy()
    while pipes:
        ready = wait(pipes, timeout=0.05)
        for pipe in [pipe for pipe in pipes if pipe in ready]:
            try:
                record = pipe.recv()
            except (EOFError, OSError):
                pipes.remove(pipe)
                pipe.close()
                continue
            if record is None:
                stop.set()
            else:
                send(record)
        while stop.is_set() and untold:
            with suppress(OSError):
                untold.pop().send(None)
