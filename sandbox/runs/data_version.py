"""Naming the data that a score was earned on, so that two scores are compared only where that is fair."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

from sandbox.benchmarks import Options, benchmark
from sandbox.calls import Json
from sandbox.episode.base import Endless, Episode
from sandbox.episode.fixtures import world_files
from sandbox.episode.scripted import ScriptedEpisode
from sandbox.generate.snapshots import Snapshots
from sandbox.hosting.plugins import AppSource

_BUILT_IN = ("sandbox.episodes", "sandbox.fixtures", "sandbox.apis", "sandbox.generate")


def data_version(episodes: Sequence[Episode], plugins: Sequence[AppSource], options: Options) -> str:
    """Return a benchmark's version, or else a digest of the files that the episodes are made from.

    It reads files and not episodes, so it is the same for any part of a built-in suite, and costs no replay.
    """
    listed = [] if isinstance(episodes, Endless) else episodes
    if listed and (found := benchmark(listed[0].suite)):
        return found.pull(options).version
    sources = {*map(_folder_of, _BUILT_IN), *_named_by(listed)}
    sources |= {Path(plugin) for plugin in plugins if isinstance(plugin, str | Path) and os.path.isfile(plugin)}
    files = {file.resolve() for source in sources for file in _files(source)}
    digests = sorted(_digest(file.read_bytes()) for file in files)
    return _digest("".join(digests).encode())[:12]


def _folder_of(package: str) -> Path:
    spec = find_spec(package)
    assert spec and spec.origin
    return Path(spec.origin).parent


def _named_by(episodes: Sequence[Episode]) -> Iterator[Path]:
    """Yield the episodes' own files, and those of their worlds. Most name the same few, so each is sought once."""
    layers: dict[Path, list[Json]] = defaultdict(list)
    for each in episodes:
        episode = each.episode if isinstance(each, Snapshots) else each
        if isinstance(episode, ScriptedEpisode):
            world = episode.spec.world
            layers[episode.document.path] += world if isinstance(world, list) else [world]
    for path, listed in layers.items():
        named = {each for each in listed if isinstance(each, str)}
        inline = [each for each in listed if not isinstance(each, str)]
        yield path
        yield from world_files([*named, {"data": inline}], path.parent)


def _files(source: Path) -> Iterator[Path]:
    if source.is_file():
        yield source
    for file in source.rglob("*"):
        if file.is_file() and not any(part.startswith((".", "__pycache__")) for part in file.relative_to(source).parts):
            yield file


def _digest(content: bytes) -> str:
    """A checkout on Windows has other line endings, and the same data."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
