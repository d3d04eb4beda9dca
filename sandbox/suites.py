"""From a suite's name, a file or a folder to episodes. Each source is slow to import, so that waits for its use."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from sandbox.benchmarks import NAMES, Options, benchmark
from sandbox.checks.check import checks_in
from sandbox.episode.base import Endless, Episode
from sandbox.errors import InputError, suggest
from sandbox.hosting.plugins import AppSource, app_sources, resolve_apps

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
            from sandbox.episode_files import from_dicts

            return _proved(from_dicts(given, resolve_apps(plugins)), prove)
        if not (given and isinstance(given[0], Episode)):
            raise InputError("give a suite's name, a file, a folder, or at least one episode: loaded, or as a dict.")
        return cast(Sequence[Episode], given)
    if isinstance(source, str) and "?" in source and not os.path.exists(source):
        from sandbox.generate.filters import read_options
        from sandbox.generate.narrowing import narrowed

        name, _, query = source.rpartition("?")
        return narrowed(_found(name, plugins, options, prove), read_options(query.split("&")))
    if isinstance(source, str) and (suite := _named(source, plugins, options)) is not None:
        return suite
    from sandbox.episode_files import from_files

    return _proved(from_files(Path(source), resolve_apps(plugins), Path(source).stem), prove)


def _named(source: str, plugins: Sequence[AppSource], options: Options) -> Sequence[Episode] | None:
    """Return the suite or the core episode of this name, or None if it is a path."""
    from sandbox.reading.documents import SUFFIXES

    if Path(source).suffix.endswith(SUFFIXES):
        return None
    name, _, part = source.partition("/")
    if name == "generated":
        from sandbox.generate.stream import Stream

        return Stream(part, {}, plugins)
    if found := benchmark(source):
        return found.load(part, options)
    if name != "core" and os.path.exists(source):  # someone's own folder named `expert` came first
        return None
    from sandbox.episode_files import shipped

    if name in ("core", "expert"):
        fixed = shipped(name, resolve_apps(plugins))
        return [find_episode(fixed, part)] if part else fixed
    core = shipped("core", resolve_apps(plugins))
    if named := [episode for episode in core if episode.id == source]:
        return named
    hint = suggest(source, [*_SUITES, *(each.id for each in core)]) or f" The suites are {', '.join(_SUITES)}."
    raise InputError(f'"{source}" is no suite, file or folder.{hint}')


def _proved(episodes: Sequence[Episode], prove: bool) -> Sequence[Episode]:
    for episode in episodes if prove else ():
        episode.turns("official")
    return episodes
