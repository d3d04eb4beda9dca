"""From a suite's name, a file or a folder to episodes."""

import json
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from importlib import resources
from pathlib import Path
from typing import Any, cast

from pydantic_core import PydanticSerializationError, to_json

from sandbox.benchmarks import NAMES, Options, benchmark
from sandbox.checks.check import checks_in
from sandbox.episode.base import Endless, Episode
from sandbox.errors import InputError, suggest
from sandbox.hosting.plugins import AppSource, app_sources, resolve_apps
from sandbox.reading import Document, read_documents
from sandbox.reading.documents import READ_SUFFIXES, SUFFIXES
from sandbox.reading.values import finite
from sandbox.world.app import App

Episodes = str | Path | Episode | Mapping[str, Any] | Iterable[Episode | Mapping[str, Any]]
_SUITES = ("core", "expert", "generated/train", "generated/test", *NAMES)


def load(
    episodes: Episodes,
    *,
    apps: Iterable[AppSource] = (),
    data: str | Path | None = None,
    mode: str | None = None,
    snapshots: bool = False,
) -> Sequence[Episode]:
    """Return episodes, each with its `.id`. Those from files have had their gold replayed.

    Args:
        episodes: A suite's name, a file or folder, loaded episodes, or episodes as dicts with the keys of a file.
        apps: Apps that are not installed: App classes, plain classes to host, or plugin files.
        data: A benchmark's data, instead of the cached download.
        mode: `fc` or `prompt`, for a benchmark that has both.
        snapshots: Ask at each turn for the call as far as it is known, and run nothing.
    """
    options = Options(Path(data) if data else None, mode)
    found = find_episodes(episodes, app_sources(apps), options, snapshots=snapshots, prove=True)
    return found if isinstance(found, Endless) else list(found)


def find_episodes(
    source: Episodes, plugins: Sequence[AppSource], options: Options, *, snapshots: bool = False, prove: bool = False
) -> Sequence[Episode]:
    """Like `load`, but the result may be shared, and gold is replayed only on `prove`."""
    if options.mode not in (None, "fc", "prompt"):
        raise InputError(f"mode is fc or prompt, not {options.mode!r}.")
    found = _found(source, plugins, options, prove)
    if snapshots:
        from sandbox.generate.snapshots import as_snapshots

        found = as_snapshots(found)
    if not (checks := checks_in(plugins)):
        return found
    if isinstance(found, Endless):
        return found.with_checks(tuple(dict.fromkeys([*found.checks, *checks])))
    return [each.with_checks(tuple(dict.fromkeys([*each.checks, *checks]))) for each in found]


def find_episode(episodes: Sequence[Episode], wanted: str) -> Episode:
    if isinstance(episodes, Endless):
        return episodes.find(wanted).with_checks(episodes.checks)
    for episode in episodes:
        if episode.id == wanted:
            return episode
    raise InputError(f'there is no episode "{wanted}".{suggest(str(wanted), (episode.id for episode in episodes))}')


def _found(source: Episodes, plugins: Sequence[AppSource], options: Options, prove: bool) -> Sequence[Episode]:
    if isinstance(source, Endless):
        return source
    if not isinstance(source, str | Path):
        given: Any = [source] if isinstance(source, Episode | Mapping) else source
        given = given if isinstance(given, list | tuple) else list(given)
        if given and isinstance(given[0], Mapping):
            return _proved(_episodes(_as_documents(given), resolve_apps(plugins), "episodes"), prove)
        if not (given and isinstance(given[0], Episode)):
            raise InputError("give a suite's name, a file, a folder, or at least one episode: loaded, or as a dict.")
        return cast(Sequence[Episode], given)
    if isinstance(source, str) and "?" in source and not os.path.exists(source):
        from sandbox.generate.filters import read_options
        from sandbox.generate.narrowing import narrowed

        name, _, query = source.rpartition("?")
        return narrowed(_found(name, plugins, options, prove), read_options(query.split("&")))
    if isinstance(source, str) and not Path(source).suffix.endswith(SUFFIXES):
        name, _, part = source.partition("/")
        if name == "generated":
            from sandbox.generate.stream import Stream

            return Stream(part, {}, plugins)
        if name == "core" or (name == "expert" and not os.path.exists(source)):  # someone's own folder came first
            fixed = _fixed(name, resolve_apps(plugins))
            return [find_episode(fixed, part)] if part else fixed
        if found := benchmark(source):
            return found.load(part, options)
        if not os.path.exists(source):
            core = _fixed("core", resolve_apps(plugins))
            if named := [episode for episode in core if episode.id == source]:
                return named
            hint = suggest(source, [*_SUITES, *(each.id for each in core)]) or f" The suites are {', '.join(_SUITES)}."
            raise InputError(f'"{source}" is no suite, file or folder.{hint}')
    return _proved(_from_files(Path(source), resolve_apps(plugins), Path(source).stem), prove)


def _proved(episodes: Sequence[Episode], prove: bool) -> Sequence[Episode]:
    for episode in episodes if prove else ():
        episode.turns("official")
    return episodes


@lru_cache(maxsize=4)
def _fixed(suite: str, apps: tuple[type[App], ...]) -> Sequence[Episode]:
    return tuple(_from_files(Path(str(resources.files("sandbox.episodes"))) / suite, apps, suite))


def _from_files(path: Path, apps: Sequence[type[App]], suite: str) -> list[Episode]:
    if episodes := _episodes(_documents(path), apps, suite):
        return episodes
    raise InputError(f"{path}: there are no episodes here. They are {', '.join(SUFFIXES)} files.")


def _episodes(documents: Iterable[Document], apps: Sequence[type[App]], suite: str) -> list[Episode]:
    # These take long to import, and a benchmark needs none of them.
    from sandbox.episode.scripted import ScriptedEpisode
    from sandbox.episode.twins import with_twins
    from sandbox.recorded import RecordedEpisode, is_recorded

    episodes: dict[str, ScriptedEpisode | RecordedEpisode] = {}
    for document in (twin for each in documents for twin in with_twins(each)):
        recorded = is_recorded(document.data)
        episode = RecordedEpisode(document, suite) if recorded else ScriptedEpisode(document, apps, suite)
        if (first := episodes.setdefault(episode.id, episode)) is not episode:
            raise InputError(f'{document.where("id")}: the id "{episode.id}" is also at {first.document.where("id")}.')
    return list(episodes.values())


def _as_documents(episodes: Iterable[Any]) -> Iterator[Document]:
    """Copy dicts as plain JSON. Paths in them start from the working folder."""
    for number, episode in enumerate(episodes, 1):
        try:
            data = json.loads(to_json({"format": 1, **episode}), parse_constant=finite)
        except (TypeError, ValueError, PydanticSerializationError) as error:
            raise InputError(f"episode {number} must be a dict of plain data: {error}") from None
        yield Document(data, Path(f"<episode {number}>"), 1, ().__iter__)


def _documents(path: Path) -> Iterator[Document]:
    """Yield a file's episodes, or those of a folder, where fixtures may lie beside them."""
    if not os.path.isdir(path):
        # All are read first: broken syntax can cut a document short, and is then the cause to name.
        for document in list(read_documents(path)):
            yield from document.items() if isinstance(document.data, list) else [document]
        return
    for entry in sorted(path.iterdir()):
        if entry.name.startswith(".") or (entry / "fixture.yaml").is_file():
            continue
        if entry.is_dir() and entry.is_symlink():
            warnings.warn(f"{entry} is a link to a folder, so its episodes are not read.", stacklevel=1)
        elif entry.is_dir() or (entry.is_file() and entry.name.lower().endswith(READ_SUFFIXES)):
            for document in _documents(entry):
                keys = document.data.keys() if isinstance(document.data, dict) else set()
                if "turns" in keys or {"id", "apps"} <= keys or {"id", "format"} <= keys:
                    yield document
                elif {"apps", "turns"} & {key.lower() for key in keys}:
                    cause = 'this is not read as an episode, because it lacks "id" or "turns"'
                    warnings.warn(f"{document.where()}: {cause}.", stacklevel=1)
