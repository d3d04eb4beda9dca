"""Noticing that code asks for the time, the disk or entropy, while giving it none of the real clock or disk."""

import importlib.util
import os
import random
import sys
import time
import zoneinfo
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

from sandbox.hosting import patching
from sandbox.testing.findings import Fault, Kind

_READERS = ("zoneinfo", "dateutil.tz", "pytz", "linecache")
_COPYING = ("add_real_directory", "add_real_file")


class Traps:
    """A context in which the process is patched. Within it, `watching` reports on one stretch of code."""

    def __init__(self) -> None:
        self._sprung: dict[Kind, str] = {}
        self._armed = False
        self._used_disk = True
        self._stack = ExitStack()
        libraries = (importlib.util.find_spec(name) for name in ("pytz", "dateutil"))
        bundled = (os.path.join(os.path.dirname(each.origin), "zoneinfo") for each in libraries if each and each.origin)
        self._zones = tuple(filter(os.path.isdir, (patching.TZDATA, *zoneinfo.TZPATH, *bundled)))

    def __enter__(self) -> "Traps":
        seed = random.Random.seed

        def seeding(generator: random.Random, a: Any = None, version: int = 2) -> None:
            if a is None:
                self._note("randomness", "makes a Random without a seed")
            seed(generator, a, version)

        entropy = self._noting("randomness", "draws on the system's entropy, as uuid4 and secrets do", os.urandom)
        with ExitStack() as stack:
            stack.callback(random.setstate, random.getstate())
            stack.enter_context(mock.patch.object(os, "urandom", entropy))
            stack.enter_context(mock.patch.object(random, "_urandom", entropy))
            stack.enter_context(mock.patch.object(random.Random, "seed", seeding))
            stack.enter_context(mock.patch.object(time, "sleep", self._noting("clock", "sleeps", lambda _: None)))
            self._clock = stack.enter_context(patching.counted_clock())
            self._disk = stack.enter_context(patching.fake_disk(0.0, self._used))
            self._stack = stack.pop_all()
        self.reset()
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.close()

    def reset(self) -> None:
        """Empty the fake disk of all but time zones, and move the shared generator off any seed that code gave it."""
        random.seed("not a seed that a plugin would choose")
        if not self._used_disk:
            return
        self._used_disk = False
        patching.wipe(self._disk)
        for folder in self._zones:
            if not self._disk.exists(folder):
                self._disk.add_real_directory(folder)

    @contextmanager
    def watching(self, faults: list[Fault]) -> Iterator[None]:
        """Add to `faults` the traps that the enclosed code springs."""
        self._sprung, self._armed = {}, True
        clock, generators, modules = self._clock(), _shared_generators(), len(sys.modules)
        variables = os.environ.copy()
        try:
            yield
        finally:
            if self._clock() != clock:
                self._note("clock", "reads the machine's time")
            if _shared_generators() != generators:
                self._note("randomness", "uses the process's shared random generator")
                random.seed(0.5)
            if os.environ.copy() != variables:
                self._note("state", "changes an environment variable")
                for name in os.environ.keys() - variables.keys():
                    del os.environ[name]
                os.environ.update(variables)
            self._armed = False
            # A library may do any of this once, on being imported. If it is the tool, the next call shows it.
            if len(sys.modules) == modules:
                faults += (Fault(kind, message) for kind, message in self._sprung.items())

    def _note(self, kind: Kind, message: str) -> None:
        if self._armed:
            self._sprung.setdefault(kind, message)

    def _noting(self, kind: Kind, message: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            self._note(kind, message)
            return function(*arguments)

        return call

    def _used(self, path: str) -> None:
        if not self._armed or "disk" in self._sprung or path.startswith(self._zones):
            return
        frame: Any = sys._getframe()
        while frame:
            # pyfakefs copies a real folder when it is first looked into, and names the folders above it as it does.
            if str(frame.f_globals.get("__name__")).startswith(_READERS) or frame.f_code.co_name in _COPYING:
                return
            frame = frame.f_back
        self._used_disk = True
        self._note("disk", f"uses the path {path}")


def _shared_generators() -> object:
    numpy = sys.modules.get("numpy.random")
    state = numpy.get_state() if numpy else None
    return random.getstate(), state and (state[1].tobytes(), state[2])
