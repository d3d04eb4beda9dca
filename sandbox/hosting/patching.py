"""Putting a fake disk and a frozen clock under ordinary code. Both patch the whole process, so both are guarded."""

import copy
import errno
import io
import os
import pathlib
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from importlib import resources
from importlib.machinery import ExtensionFileLoader
from types import MethodType
from typing import Any
from unittest import mock
from zoneinfo import TZPATH, ZoneInfoNotFoundError

from freezegun import api, freeze_time
from pyfakefs import helpers
from pyfakefs.fake_filesystem import FakeFilesystem
from pyfakefs.fake_filesystem_unittest import Patcher

from sandbox.errors import InputError
from sandbox.hosting.bystanders import BYSTANDERS

TEMP = "/tmp"
TZDATA = str(resources.files("tzdata"))
Witness = Callable[[str], None]

_RealPath, _RealPurePath = type(pathlib.Path()), pathlib.PurePath
_TURN = threading.RLock()
_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_READS = frozenset({"open", "os.listdir", "os.scandir"})
_WRITES = frozenset(
    {
        *("os.chmod", "os.chown", "os.link", "os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.symlink"),
        *("os.truncate", "os.utime", "os.setxattr", "os.removexattr", "sqlite3.connect"),
        *("os.exec", "os.fork", "os.posix_spawn", "os.spawn", "os.startfile", "os.system", "subprocess.Popen"),
    }
)
_MAY_READ = ("importlib._bootstrap", "_frozen_importlib", "zipimport", "linecache", "tokenize", "pyfakefs.", __name__)
# freezegun's own list is of prefixes such as "gi", which would leave a module named gifts on the wall clock.
_ON_REAL_TIME = ("threading", "multiprocessing", "_pytest.terminal", "_pytest.runner", "six.moves", "prompt_toolkit")


class _ThisThread(threading.local):
    fence: tuple[bool, Witness | None] | None = None
    disk: FakeFilesystem | None = None
    witness: Witness | None = None


_thread = _ThisThread()


@contextmanager
def exclusively(who: str, remedy: str, *, threads: bool = False) -> Iterator[None]:
    """Take the one turn at patching. Refuse if another thread would meet the patches, unless `threads` allows it."""
    running = [each for each in threading.enumerate() if not each.daemon and each not in BYSTANDERS]
    others = [each.name for each in running if each is not threading.current_thread()]
    if others and not threads:
        cause = f"{who} patches the whole process, and other threads are running ({', '.join(others[:5])})."
        raise InputError(f"{cause} {remedy}")
    with _TURN:
        yield


@contextmanager
def fenced(witness: Witness | None = None, *, reads: bool = False) -> Iterator[None]:
    """Deny this thread the real disk, also by the ways round pyfakefs, such as sqlite3 and child processes."""
    _install_fence()
    before = _thread.fence, sys.dont_write_bytecode
    _thread.fence, sys.dont_write_bytecode = (reads, witness or (before[0] and before[0][1])), True
    try:
        yield
    finally:
        _thread.fence, sys.dont_write_bytecode = before


@lru_cache(maxsize=1)
def _install_fence() -> None:
    sys.addaudithook(_audit)  # Python cannot remove a hook, so it stays, idle


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if (event not in _READS and event not in _WRITES) or _thread.fence is None:
        return
    reads, witness = _thread.fence
    target = arguments[0] if arguments else ""
    if event == "open" and (isinstance(target, int) or target in ("/dev/null", "/dev/urandom")):
        return
    if event == "sqlite3.connect" and (target in ("", ":memory:") or "mode=memory" in str(target)):
        return
    reading = event in _READS and not (event == "open" and arguments[2] & _WRITE_FLAGS)
    if reading and (reads or str(sys._getframe(1).f_globals.get("__name__")).startswith(_MAY_READ)):
        return
    if reading and str(target).startswith((TZDATA, *TZPATH)):
        return
    if witness:
        witness(f"{target} ({event})")
    raise PermissionError(errno.EACCES, f"{event} would reach the real disk", str(target))


@contextmanager
def fake_disk(stamp: float, witness: Witness | None = None) -> Iterator[FakeFilesystem]:
    """Give the process an empty disk whose files bear one time. `witness` hears of every path that is used."""
    outer, outer_witness = _thread.disk, _thread.witness
    if outer is None and Patcher.REF_COUNT:
        raise InputError("pyfakefs is already at work in this process, and it has only one disk. Stop it first.")
    with ExitStack() as stack:
        stack.enter_context(mock.patch.object(helpers, "now", lambda: stamp))
        stack.enter_context(mock.patch("zoneinfo._common.load_tzdata", _open_zone))
        stack.enter_context(mock.patch.object(tempfile, "tempdir", TEMP))
        disk = outer or _watched(stack.enter_context(_patcher()).fs)
        # A Path that was made earlier is of another class, and would equal none that is made now.
        for kind in (_RealPath, type(pathlib.Path())):
            stack.enter_context(mock.patch.object(kind, "__eq__", _same_path))
        stack.enter_context(fenced(witness))
        try:
            _thread.disk, _thread.witness = disk, None
            wipe(disk)
            _thread.witness = witness
            yield disk
        finally:
            _thread.disk, _thread.witness = outer, outer_witness


@contextmanager
def _patcher() -> Iterator[Patcher]:
    """Keep the modules that are first imported meanwhile. pyfakefs forgets them, and a compiled one loads only once."""
    known, imported, fakes = set(sys.modules), {}, {}
    try:
        with Patcher(use_known_patches=False) as patcher:  # those would import pandas and Django, if installed
            try:
                yield patcher
            finally:
                imported = {name: module for name, module in list(sys.modules.items()) if name not in known}
                fakes = {id(fake): name for name, fake in patcher.fake_modules.items()}
    finally:
        reals = {fake: sys.modules.get(name, pathlib.Path) for fake, name in fakes.items()}
        for name, module in imported.items():
            if id(module) not in reals:
                sys.modules[name] = module
                _make_real(getattr(module, "__dict__", {}), reals)


def _make_real(names: dict[str, Any], reals: dict[int, Any]) -> None:
    for name, value in list(names.items()):
        if id(value) in reals:
            names[name] = reals[id(value)]
        elif isinstance(value, MethodType) and id(value.__self__) in reals:
            names[name] = getattr(reals[id(value.__self__)], value.__name__, value)
        elif isinstance(value, type) and value.__module__ == "pyfakefs.fake_pathlib":
            names[name] = getattr(pathlib, value.__name__.removeprefix("Fake"), value)


def with_real_paths(value: Any) -> Any:
    """Copy a value on the fake disk so that it can outlive it, which pyfakefs's own Path objects cannot."""
    with mock.patch.object(type(pathlib.Path()), "__deepcopy__", lambda path, _: _RealPath(str(path)), create=True):
        return copy.deepcopy(value)


def _same_path(path: object, other: object) -> bool:
    return isinstance(other, _RealPurePath) and str(path) == str(other)


def wipe(disk: FakeFilesystem) -> None:
    disk.reset()
    disk.cwd = "/"
    disk.shuffle_listdir_results = False  # shuffling would draw on the global random generator
    if not disk.exists(TEMP):
        disk.create_dir(TEMP)


def _watched(disk: Any) -> FakeFilesystem:
    def watching(method: Callable[..., Any]) -> Callable[..., Any]:
        def call(path: Any, *rest: Any, **named: Any) -> Any:
            if _thread.witness:
                _thread.witness(str(path))
            return method(path, *rest, **named)

        return call

    for name in ("absnormpath", "lresolve", "resolve_path"):  # every operation on a path goes through one of these
        setattr(disk, name, watching(getattr(disk, name)))
    watched: FakeFilesystem = disk
    return watched


def _open_zone(key: str) -> io.BytesIO:
    """Let ZoneInfo read tzdata, which the fake disk does not hold."""
    try:
        with io.FileIO(f"{TZDATA}/zoneinfo/{key}") as file:
            return io.BytesIO(file.readall())
    except (OSError, ValueError):
        raise ZoneInfoNotFoundError(f"No time zone found with key {key}") from None


@contextmanager
def frozen_clock(now: datetime, zone: tzinfo) -> Iterator[None]:
    """Stop the process's clock at a local time, and make that time's offset the machine's."""
    local = now.replace(tzinfo=zone)
    offset, stamp = local.utcoffset() or timedelta(), local.timestamp()
    hours, minutes = divmod(int(abs(offset).total_seconds()) // 60, 60)
    freezer = freeze_time(local.astimezone(UTC), tz_offset=offset)
    freezer.ignore = _ON_REAL_TIME

    def exact_now(cls: Any, tz: tzinfo | None = None) -> Any:
        """freezegun adds the offset to a time in a named zone too, which makes it a different instant."""
        return cls.fromtimestamp(stamp, tz)

    with ExitStack() as stack:
        if hasattr(time, "tzset"):
            stack.callback(time.tzset)
            stack.enter_context(variable("TZ", f"<{local.tzname()}>{'+-'[offset.days == 0]}{hours}:{minutes:02}"))
            time.tzset()
        stack.enter_context(mock.patch.object(api.FakeDatetime, "now", classmethod(exact_now)))
        stack.enter_context(_sparing_compiled_modules())
        stack.enter_context(freezer)
        yield


@contextmanager
def counted_clock() -> Iterator[Callable[[], object]]:
    """Freeze the clock so that it moves only when it is read. Yield a function that shows it without moving it."""
    freezer = freeze_time("2001-02-03", auto_tick_seconds=1)
    freezer.ignore = (*_ON_REAL_TIME, "logging", "hypothesis.")  # the last times every garbage collection
    with _sparing_compiled_modules(), freezer as clock:
        yield lambda: clock.time_to_freeze


@contextmanager
def _sparing_compiled_modules() -> Iterator[None]:
    """Load them with the real `datetime`. One that extends freezegun's, as pandas would, crashes the process."""

    def unfrozen(load: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            with mock.patch.multiple("datetime", date=api.real_date, datetime=api.real_datetime):
                return load(*arguments)

        return call

    create, execute = unfrozen(ExtensionFileLoader.create_module), unfrozen(ExtensionFileLoader.exec_module)
    with mock.patch.multiple(ExtensionFileLoader, create_module=create, exec_module=execute):
        yield


@contextmanager
def variable(name: str, value: str) -> Iterator[None]:
    """Set one environment variable for a while."""
    before = os.environ.get(name)
    os.environ[name] = value
    try:
        yield
    finally:
        if before is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = before
