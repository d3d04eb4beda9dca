"""An episode's `world`: inline data and fixtures, laid over each other."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from importlib import resources
from pathlib import Path
from zoneinfo import ZoneInfo

from pydantic import TypeAdapter, ValidationError

from sandbox.calls import Json
from sandbox.episode.schema import EpisodeSpec, check_format
from sandbox.errors import InputError, suggest
from sandbox.hosting.plugins import entry_points
from sandbox.reading import Document, read_documents
from sandbox.text.mentions import leaves
from sandbox.world.app import App, blueprint
from sandbox.world.row import describe
from sandbox.world.store import DataError, Store
from sandbox.world.table import Table, csv_rows
from sandbox.world.values import Moment
from sandbox.world.world import DEFAULT_NOW, Origin, load_stores, tools_of, with_needs

SUFFIXES = (".yaml", ".yml", ".json", ".jsonl")


@dataclass(frozen=True, eq=False)
class _Part:
    """One app's data in one layer, and where it is written."""

    data: Json
    document: Document
    keys: tuple[str | int, ...] = ()


def build_origin(spec: EpisodeSpec, apps: Sequence[type[App]], document: Document) -> tuple[Origin, datetime]:
    """Return the starting world and time of an episode."""
    present = with_needs(apps)
    parts: dict[str, list[_Part]] = {name: [] for name in present}
    clock: dict[str, Json] = {}
    for keys, layer in _layers(spec.world):
        if isinstance(layer, dict):
            for name, data in layer.items():
                if name in present:
                    parts[name].append(_Part(data, document, (*keys, name)))
                elif name not in entry_points():
                    cause = f'the world has data for "{name}", which is not among the apps.{suggest(name, present)}'
                    raise DataError(cause, *keys, name)
            continue
        if not isinstance(layer, str):
            raise DataError("a world is data by app, a fixture's name or path, or a list of those.", *keys)
        path = _find(layer, document.path.parent, keys)
        top = _read(path / "fixture.yaml" if path.is_dir() else path)
        clock |= _clock(top)
        for name in present:
            if part := _fixture_part(path, top, name):
                parts[name].append(part)
    stores = {name: _stores(present[name], tuple(found), document) for name, found in parts.items()}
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
        for file in path.glob("*.yaml") if path.is_dir() else [path]:
            yield file
            yield from world_files({"data": _read(file).data}, file.parent)


def _layers(world: Json) -> Iterator[tuple[tuple[str | int, ...], Json]]:
    if isinstance(world, list):
        yield from ((("world", index), layer) for index, layer in enumerate(world))
    elif world is not None:
        yield ("world",), world


def _find(name: str, folder: Path, keys: tuple[str | int, ...]) -> Path:
    built_in = Path(str(resources.files("sandbox.fixtures")))
    for path in (folder / name, *(folder / f"{name}{suffix}" for suffix in SUFFIXES), built_in / name):
        if os.path.isfile(path) or os.path.isfile(path / "fixture.yaml"):  # Path's raises on a name that is too long
            return path
    known = sorted(path.parent.name for path in built_in.glob("*/fixture.yaml"))
    raise DataError(f'there is no fixture "{name}" in {folder}. The built-in ones are {", ".join(known)}.', *keys)


def _read(path: Path) -> Document:
    status = path.stat()
    return _read_version(path.absolute(), status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=64)
def _read_version(path: Path, modified: int, size: int) -> Document:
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


def _zone(name: Json) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, TypeError, OSError):
        raise DataError(f'"{name}" is no time zone. Use an IANA name, such as Europe/Lisbon.', "timezone") from None


def _fixture_part(path: Path, top: Document, app: str) -> _Part | None:
    if path.is_dir():
        file = path / f"{app}.yaml"
        return _Part((document := _read(file)).data, document) if file.is_file() else None
    if isinstance(top.data.get("world"), dict):
        return _Part(top.data["world"][app], top, ("world", app)) if app in top.data["world"] else None
    return _Part(top.data[app], top, (app,)) if app in top.data else None


def _stores(app: type[App], parts: tuple[_Part, ...], episode: Document) -> Mapping[str, Store]:
    if not parts:
        return _empty(app)
    if len(parts) == 1 and parts[0].document is not episode:
        return _shared(app, _Identity(parts[0]))
    return _load(app, parts)


class _Identity:
    """A fixture's part as a cache key. Holding the part keeps its data's id from being used again."""

    def __init__(self, part: _Part) -> None:
        self.part = part

    def __hash__(self) -> int:
        return id(self.part.data)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.part.data is self.part.data


@lru_cache(maxsize=128)
def _empty(app: type[App]) -> Mapping[str, Store]:
    return load_stores(app, None, Path())


@lru_cache(maxsize=64)
def _shared(app: type[App], key: _Identity) -> Mapping[str, Store]:
    return _load(app, (key.part,))


def _load(app: type[App], parts: tuple[_Part, ...]) -> Mapping[str, Store]:
    data: Json = None
    folders: dict[str, Path] = {}
    try:
        for part in parts:
            data = _overlaid(app, data, folders, part)
            folders |= dict.fromkeys(part.data if isinstance(part.data, dict) else (), part.document.path.parent)
        return load_stores(app, data, parts[0].document.path.parent, folders)
    except InputError as error:
        keys = getattr(error, "keys", ())[: None if len(parts) == 1 else 1]
        raise InputError(f"{parts[-1].document.where(*parts[-1].keys, *keys)}: {error}") from None


def _overlaid(app: type[App], under: Json, folders: Mapping[str, Path], part: _Part) -> Json:
    if not (isinstance(under, dict) and isinstance(part.data, dict)):
        return part.data
    merged = under | part.data
    for attribute, over in part.data.items():
        below = under.get(attribute)
        kind, parameters = blueprint(app).stores.get(attribute, (None, ()))
        if kind is Table and below is not None and over is not None:
            table = describe(parameters[0], attribute)
            layers = (below, folders[attribute]), (over, part.document.path.parent)
            listed = [
                row
                for layer, folder in layers
                for row in (layer if isinstance(layer, list) else csv_rows(table, layer, folder))
            ]
            merged[attribute] = _by_key(listed, table.key)
        elif isinstance(over, dict) and isinstance(below, dict):
            merged[attribute] = below | over
    return merged


def _by_key(listed: list[Json], key: str) -> list[Json]:
    """Lay each row over an earlier one with the same key."""
    rows: dict[object, Json] = {}
    for place, row in enumerate(listed):
        identity = str(row[key]) if isinstance(row, dict) and key in row else place
        rows[identity] = rows[identity] | row if identity in rows else row
    return list(rows.values())
