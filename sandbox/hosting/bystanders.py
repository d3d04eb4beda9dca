"""Threads that use no files and no clock while a tool runs, and so do not mind the process being patched."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakSet

BYSTANDERS: WeakSet[threading.Thread] = WeakSet()


def stand_by() -> None:
    BYSTANDERS.add(threading.current_thread())


@contextmanager
def standing_by() -> Iterator[None]:
    stand_by()
    try:
        yield
    finally:
        BYSTANDERS.discard(threading.current_thread())
