"""An episode's `world`: inline data and fixtures, laid over each other."""

import os
import warnings
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from importlib import resources
from pathlib import Path
from zoneinfo import ZoneInfo

from pydantic import TypeAdapter, ValidationError

from sandbox.calls import Json
from sandbox.episode.layers import Part, stores_of, version
from sandbox.episode.schema import EpisodeSpec, check_format
from sandbox.errors import InputError, suggest
from sandbox.hosting.plugins import entry_points
from sandbox.reading import Document, read_documents
from sandbox.reading.documents import READ_SUFFIXES
from sandbox.text.mentions import leaves
from sandbox.world.app import App
from sandbox.world.store import DataError
from sandbox.world.values import Moment
from sandbox.world.world import DEFAULT_NOW, Origin, tools_of, with_needs

_TOP = "fixture.yaml"
_SETTINGS = ("format", "now", "timezone")
_ASIDE = (".", "_", "x-")
"""How a file or a key starts that is not meant to be read, such as one that only holds YAML anchors."""


def build_origin(spec: EpisodeSpec, apps: Sequence[type[App]], document: Document) -> tuple[Origin, datetime]:
    """Return the starting world and time of an episode."""
    present = with_needs(apps)
    parts: dict[str, list[Part]] = {name: [] for name in present}
    clock: dict[str, Json] = {}
    for keys, layer in _layers(spec.world):
        if isinstance(layer, dict):
            for name, data in layer.items():
                if name in present:
                    parts[name].append(Part(data, document, (*keys, name)))
                elif name not in entry_points():
                    cause = f'the world has data for "{name}", which is not among the apps.{suggest(name, present)}'
                    raise DataError(cause, *keys, name)
            continue
        if not isinstance(layer, str):
            raise DataError("a world is data by app, a fixture's name or path, or a list of those.", *keys)
        path = _find(layer, document.path.parent, keys)
        top = _read(path / _TOP if path.is_dir() else path)
        clock |= _clock(top)
        for name, part in _fixture_parts(path, top, present):
            parts[name].append(part)
    stores = {name: stores_of(present[name], found, document) for name, found in parts.items()}
    zone = _zone(spec.timezone) if spec.timezone else clock.get("timezone", UTC)
    return Origin(present, tools_of(apps), stores, zone), spec.now or clock.get("now", DEFAULT_NOW)


def world_files(world: Json, folder: Path) -> Iterator[Path]:
    """Yield the fixtures that a world names, and the files, such as CSVs, that it or they name in turn."""
    for keys, layer in _layers(world):
        if not isinstance(layer, str):
            names = {leaf for leaf in leaves(layer) if isinstance(leaf, str) and "." in leaf[-9:-1]}
            yield from (folder / name for name in names if os.path.isfile(folder / name))
            continue
        path = _find(layer, folder, keys)
        for file in (file for file in path.iterdir() if file.name.endswith(READ_SUFFIXES)) if path.is_dir() else [path]:
            yield file
            with suppress(InputError):  # a table, which names no others
                yield from world_files({"data": _read(file).data}, file.parent)


def _layers(world: Json) -> Iterator[tuple[tuple[str | int, ...], Json]]:
    if isinstance(world, list):
        yield from ((("world", index), layer) for index, layer in enumerate(world))
    elif world is not None:
        yield ("world",), world


def _find(name: str, folder: Path, keys: tuple[str | int, ...]) -> Path:
    built_in = Path(str(resources.files("sandbox.fixtures")))
    for path in (folder / name, *(folder / f"{name}{suffix}" for suffix in READ_SUFFIXES), built_in / name):
        if os.path.isfile(path) or os.path.isfile(path / _TOP):  # Path's raises on a name that is too long
            return path
    known = sorted(path.parent.name for path in built_in.glob("*/fixture.yaml"))
    raise DataError(f'there is no fixture "{name}" in {folder}. The built-in ones are {", ".join(known)}.', *keys)


def _read(path: Path) -> Document:
    return _read_version(path.absolute(), version(path))


@lru_cache(maxsize=64)
def _read_version(path: Path, version: Hashable) -> Document:
    documents = list(read_documents(path))
    if len(documents) != 1:
        raise InputError(f"{path}:1: a fixture file holds one mapping, and this one has {len(documents)}.")
    return documents[0]


def _clock(top: Document) -> dict[str, Json]:
    try:
        check_format(top.data, "a fixture")
        clock: dict[str, Json] = {"timezone": _zone(top.data["timezone"])} if "timezone" in top.data else {}
        return clock | ({"now": _moment(str(top.data["now"]))} if "now" in top.data else {})
    except DataError as error:
        raise InputError(f"{top.where(*error.keys)}: {error}") from None


@lru_cache(maxsize=64)
def _moment(text: str) -> datetime:
    try:
        return TypeAdapter(Moment).validate_python(text)
    except ValidationError:
        raise DataError(f'"{text}" is no local time. Write it as 2031-03-04T11:40.', "now") from None


@lru_cache(maxsize=1)
def _zone_names() -> dict[str, str]:
    """Some disks tell the case of a zone's file and some do not, so its name is spelled as tzdata lists it."""
    return {zone.lower(): zone for zone in (resources.files("tzdata") / "zones").read_text(encoding="utf-8").split()}


def _zone(name: Json) -> ZoneInfo:
    try:
        return ZoneInfo(_zone_names().get(str(name).lower()) or name)
    except (KeyError, ValueError, TypeError, OSError):
        raise DataError(f'"{name}" is no time zone. Use an IANA name, such as Europe/Lisbon.', "timezone") from None


def _fixture_parts(path: Path, top: Document, apps: Collection[str]) -> Iterator[tuple[str, Part]]:
    """Yield a fixture's data for these apps, and warn of what no app would read."""
    is_episode = not path.is_dir() and isinstance(top.data.get("world"), dict)
    keys = ("world",) if is_episode else ()
    for name, data in (top.data["world"] if is_episode else top.data).items():
        if name in _SETTINGS or name.startswith(_ASIDE):
            continue
        if path.is_dir():
            _skipped(f'{top.where(name)}: "{name}" is not read. In a fixture folder each app has a file of its own.')
        elif name in apps:
            yield name, Part(data, top, (*keys, name))
        elif not _is_app(name):
            _skipped(f'{top.where(*keys, name)}: "{name}" is no app, so it is not read.{suggest(name.lower(), apps)}')
    for name, file in _app_files(path, apps).items() if path.is_dir() else ():
        yield name, Part((document := _read(file)).data, document)


def _app_files(folder: Path, apps: Collection[str]) -> dict[str, Path]:
    names = sorted(name for name in os.listdir(folder) if not name.startswith(_ASIDE))
    usual = {name for name in names if name.endswith(".yaml") and (name == _TOP or _is_app(name[:-5]))}
    files = {app: folder / f"{app}.yaml" for app in apps if f"{app}.yaml" in usual}
    others = [name for name in names if name not in usual and name.lower().endswith((*READ_SUFFIXES, ".csv", ".tsv"))]
    if others:
        describing = (
            name for name in names if name.lower().endswith(READ_SUFFIXES) and _is_app(name.partition(".")[0])
        )
        named = {leaf for name in describing for leaf in _texts(folder / name, version(folder / name))}
        for name in (name for name in others if name not in named):
            app, is_document = name.partition(".")[0], name.lower().endswith(READ_SUFFIXES)
            if is_document and app in apps and app not in files:
                files[app] = folder / name
            elif app in files or not is_document or not _is_app(app):
                _skipped(
                    f"{folder / name} is left out of the fixture: no app has or names it.{suggest(app.lower(), apps)}"
                )
    return files


@lru_cache(maxsize=256)
def _texts(path: Path, version: Hashable) -> frozenset[str]:
    """Return the names of the files that a file may refer to."""
    with suppress(InputError):  # it may be a table that another file names, or for an app that is not in use
        return frozenset(os.path.basename(leaf) for leaf in leaves(_read(path).data) if isinstance(leaf, str))
    return frozenset()


def _is_app(name: str) -> bool:
    """Say whether any app that is installed or loaded has this name. A fixture may serve more than an episode uses."""
    if name in entry_points():
        return True
    classes = [App]
    for each in classes:
        classes += each.__subclasses__()
    return any(each.name == name for each in classes[1:])


def _skipped(message: str) -> None:
    warnings.warn(message, stacklevel=1)
