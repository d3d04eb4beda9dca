"""Spreading numbered jobs over local processes, with the results in order."""

import gc
import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

T = TypeVar("T")
MOST_WORKERS = 61 if sys.platform == "win32" else sys.maxsize  # Windows can wait on no more
_job: Callable[[int], Any]  # set once in each worker process, so that chunks need not carry it


class Spread(Protocol):
    def __call__(self, job: Callable[[int], T], count: int) -> Iterator[T]:
        """Yield `job(0)` to `job(count - 1)`. The job and its results must pickle."""


@dataclass(frozen=True)
class Processes:
    workers: int = 1

    def __call__(self, job: Callable[[int], T], count: int) -> Iterator[T]:
        if self.workers == 1 or count < 2:
            yield from map(job, range(count))
            return
        pool = ProcessPoolExecutor(min(self.workers, count, MOST_WORKERS), initializer=_receive, initargs=(job,))
        try:
            yield from pool.map(_run, range(count), chunksize=max(1, min(64, count // (8 * self.workers))))
        finally:
            pool.shutdown(cancel_futures=True)


def _receive(job: Callable[[int], Any]) -> None:
    global _job
    _job = job
    gc.freeze()  # or each worker's collections would scan, and so copy, all the episodes that it inherited
    threading.Thread(target=_end_with_the_parent, daemon=True).start()


def _end_with_the_parent() -> None:
    """After `kill -9`, a worker left behind would wait for ever, or go on paying for answers that nobody keeps."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(index: int) -> Any:
    return _job(index)
