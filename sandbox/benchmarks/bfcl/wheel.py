"""The pinned `bfcl-eval` wheel, which holds BFCL's data, prompts and backend classes.

It is read in place and never installed: its own dependencies include torch and a pinned numpy.
"""

import builtins
import hashlib
import io
import json
import os
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.abc import SourceLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from sandbox.errors import InputError

VERSION = "2026.3.23"
FILENAME = f"bfcl_eval-{VERSION}-py3-none-any.whl"
SHA256 = "3bb6dfa5f0c68ad403c9ec50b00db2bb3b4cc9b38ab1ff33f48fe30d853d3a0a"

_PACKAGE = "bfcl_eval"
_REQUIREMENT = f"bfcl-eval=={VERSION}"
_DOWNLOAD_SECONDS = 600
_OFFLINE = (
    f"Run `pip download --no-deps {_REQUIREMENT}` where that works, "
    f"and name the {FILENAME} that it saves with --data or SANDBOX_BFCL_WHEEL."
)


@dataclass(frozen=True)
class Wheel:
    """The checked wheel. Members are named from inside its package, as in `data/BFCL_v4_parallel.json`.

    All wheels are equal, since they hold the same bytes, so one can key a cache. One pickles as its path.
    """

    path: Path = field(compare=False)
    _archive: zipfile.ZipFile = field(compare=False, repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return _find_again, (self.path,)

    def text(self, member: str) -> str:
        """Return a member's text."""
        return self._archive.read(f"{_PACKAGE}/{member}").decode()

    def records(self, member: str) -> list[Any]:
        """Return a fresh copy of the values in a JSON Lines member."""
        return [json.loads(line) for line in self.text(member).split("\n") if line.strip()]

    def constant(self, module: str, name: str) -> Any:
        """Return a value from `constants/`, as in `constant("default_prompts", "MAXIMUM_STEP_LIMIT")`. It is shared."""
        return getattr(_constants(self, module), name)

    def module(self, name: str, stand_ins: Mapping[str, object] | None = None) -> ModuleType:
        """Run a module such as `constants.enums` afresh, outside `sys.modules`.

        Its imports of `bfcl_eval` come from this wheel, never from an installed copy. `stand_ins` maps the full
        names of other modules to what it gets in their place.
        """
        known = dict(stand_ins or {})

        def importer(wanted: str, *rest: Any) -> object:
            if wanted not in known and wanted.startswith(f"{_PACKAGE}."):
                known[wanted] = self.module(wanted.removeprefix(f"{_PACKAGE}."), stand_ins)
            return known[wanted] if wanted in known else builtins.__import__(wanted, *rest)

        module = ModuleType(f"{_PACKAGE}.{name}")
        vars(module)["__builtins__"] = {**vars(builtins), "__import__": importer}
        _Loader(self._archive).exec_module(module)
        return module


class _Loader(SourceLoader):
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive

    def get_filename(self, fullname: str) -> str:
        return fullname.replace(".", "/") + ".py"

    def get_data(self, path: str) -> bytes:
        return self._archive.read(path)


@lru_cache(maxsize=16)
def _constants(wheel: Wheel, module: str) -> ModuleType:
    return wheel.module(f"constants.{module}")


def find_wheel(data: Path | None = None) -> Wheel:
    """Return the wheel that `data` or `SANDBOX_BFCL_WHEEL` names, or else the cached one, fetched if need be."""
    named = data or os.environ.get("SANDBOX_BFCL_WHEEL")
    if named:
        return _named(Path(named).expanduser())
    from platformdirs import user_cache_path

    cache = os.environ.get("SANDBOX_CACHE") or user_cache_path("toolcall-sandbox")
    cached = Path(cache).expanduser() / "bfcl" / FILENAME
    return _open(cached) or _fetch(cached)


def _find_again(path: Path) -> Wheel:
    """An episode may be unpickled on a machine that keeps the wheel elsewhere."""
    return _open(path) or find_wheel()


def _named(path: Path) -> Wheel:
    file = path / FILENAME if path.is_dir() else path
    if not file.is_file():
        raise InputError(f"{path}: BFCL's wheel is not there. {_OFFLINE}")
    wheel = _open(file)
    if wheel is None:
        raise InputError(f"{file}: this is unreadable, damaged or another file (expected sha256 {SHA256}). {_OFFLINE}")
    return wheel


def _open(path: Path) -> Wheel | None:
    try:
        stat = path.stat()
        return _checked(path.absolute(), stat.st_size, stat.st_mtime_ns)
    except OSError:
        return None


@lru_cache(maxsize=4)
def _checked(path: Path, size: int, modified: int) -> Wheel | None:
    # Held in memory: the bytes that were checked are the bytes that run, and forked processes share no file position.
    content = path.read_bytes()
    return Wheel(path, zipfile.ZipFile(io.BytesIO(content))) if hashlib.sha256(content).hexdigest() == SHA256 else None


def _fetch(cached: Path) -> Wheel:
    try:
        cached.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cached.parent) as folder:
            _download(folder)
            fetched = Path(folder, FILENAME)
            if _open(fetched) is None:
                raise InputError(f"The {FILENAME} that pip fetched does not have the sha256 {SHA256}. {_OFFLINE}")
            fetched.replace(cached)
    except OSError as error:
        raise InputError(f"{cached.parent}: {error.strerror}. Set SANDBOX_CACHE to a writable folder.") from error
    return _named(cached)


def _download(folder: str) -> None:
    # Wheels only, since pip would run the build script of a source archive before its hash could be checked.
    command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:", "--no-input", "--quiet"]
    command += ["--disable-pip-version-check", "--dest", folder, _REQUIREMENT]
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=_DOWNLOAD_SECONDS)
    except subprocess.TimeoutExpired:
        raise InputError(f"pip did not fetch {_REQUIREMENT} in {_DOWNLOAD_SECONDS} seconds. {_OFFLINE}") from None
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise InputError(f"pip could not fetch {_REQUIREMENT} ({cause}). {_OFFLINE}")
