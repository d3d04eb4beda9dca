"""Pinned files from their authors' GitHub repositories, kept in the user's cache."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from sandbox.errors import InputError
from sandbox.reading import read_text

_HOST = "https://raw.githubusercontent.com"
_SECONDS = 60
_BYTES = 1 << 26
_CONNECTIONS = 8


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class Pin(NamedTuple):
    """One file at one commit."""

    commit: str
    checksum: str
    path: str
    digest: Callable[[bytes], str] = sha256
    """What gives the hash, for a file of which only a part is pinned and used."""

    def is_in(self, folder: Path) -> bool:
        try:
            return self.digest((folder / self.path).read_bytes()) == self.checksum
        except OSError:
            return False


def read_pins(path: Path) -> list[Pin]:
    """Read lines of `commit SHA`, each followed by lines of `SHA256  PATH`."""
    pins, commit = [], ""
    for line in read_text(path).splitlines():
        first, _, rest = line.partition(" ")
        if first == "commit":
            commit = rest
        elif first not in ("", "#"):
            pins.append(Pin(commit, first, rest.strip()))
    return pins


def cache_folder(name: str) -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("SANDBOX_CACHE") or user_cache_path("toolcall-sandbox")).expanduser() / name


def fetch(name: str, repository: str, pins: Sequence[Pin]) -> Path:
    """Return the cached folder, having fetched what is absent or damaged. Nothing is written until all is checked."""
    folder = cache_folder(name)
    wanted = [pin for pin in pins if not pin.is_in(folder)]
    pool = ThreadPoolExecutor(_CONNECTIONS)
    try:
        contents = list(pool.map(lambda pin: _download(repository, pin), wanted))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    try:
        for pin, content in zip(wanted, contents, strict=True):
            _write(folder / pin.path, content)
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}. Set SANDBOX_CACHE to a writable folder.") from None
    return folder


def version(files: Iterable[Path], pins: Sequence[Pin]) -> str:
    """Name some data by its commits where all of it is pinned, and else by its own hash."""
    commits = {pin.checksum: pin.commit[:7] for pin in pins}
    hashes = sorted(sha256(file.read_bytes()) for file in files)
    if all(each in commits for each in hashes):
        return "+".join(sorted({commits[each] for each in hashes}))
    return f"unpinned, sha256 {sha256(''.join(hashes).encode())[:12]}"


def _download(repository: str, pin: Pin) -> bytes:
    from http.client import HTTPException
    from urllib.request import urlopen

    host = (os.environ.get("SANDBOX_MIRROR") or _HOST).rstrip("/")
    url = f"{host}/{repository}/{pin.commit}/{quote(pin.path)}"
    advice = f"Try again, or clone github.com/{repository} and name the folder with --data."
    try:
        with urlopen(url, timeout=_SECONDS) as response:
            content: bytes = response.read(_BYTES)
    except (OSError, HTTPException, ValueError) as error:
        raise InputError(f"{url} could not be fetched ({error}). {advice}") from None
    if pin.digest(content) != pin.checksum:
        raise InputError(f"{url} came cut off or changed: its sha256 is not {pin.checksum}. {advice}")
    return content


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, "draft")
        draft.write_bytes(content)
        draft.replace(path)
