"""One app's starting state from the layers of a world. Episodes share what they have in common."""

import os
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from sandbox.calls import Json
from sandbox.errors import InputError
from sandbox.reading import Document
from sandbox.world.app import App, blueprint
from sandbox.world.row import describe
from sandbox.world.store import Store
from sandbox.world.table import Single, Table, csv_rows
from sandbox.world.world import load_stores

_FEW_ROWS = 200


@dataclass(frozen=True, eq=False)
class Part:
    """One app's data in one layer, and where it is written."""

    data: Json
    document: Document
    keys: tuple[str | int, ...] = ()


@dataclass(frozen=True)
class _Source:
    """One store's data in one layer. Sources are equal where they would load the same."""

    data: Json = field(compare=False)
    folder: Path
    identity: Hashable
    """None for data that only this episode has. A cache holds the source, so no id in it is ever used again."""
    versions: tuple[Hashable, ...] = ()
    """Those of the files that the data names."""


Layers = tuple[_Source, ...]


def version(path: Path) -> Hashable:
    """Return what changes when a file is edited or replaced, or None if there is no such file."""
    with suppress(OSError, ValueError):
        status = os.stat(path)
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None


def stores_of(app: type[App], parts: Sequence[Part], episode: Document) -> Mapping[str, Store]:
    layers: dict[str, Layers] = {}
    try:
        for part in parts:
            if not isinstance(part.data, dict):
                load_stores(app, part.data, Path())  # which refuses all but None, and that empties the app
                layers = {}
                continue
            for attribute, data in part.data.items():
                source = _source(app, attribute, data, part.document.path.parent, is_own=part.document is episode)
                layers[attribute] = _laid(_kind(app, attribute), layers.get(attribute, ()), source)
        is_shared = all(source.identity is not None for sources in layers.values() for source in sources)
        return (_shared_app if is_shared else _load_app)(app, tuple(layers.items()))
    except InputError as error:
        _shared_names.cache_clear()  # a missing file may be there next time
        keys = getattr(error, "keys", ())[: None if len(parts) == 1 else 1]
        raise InputError(f"{parts[-1].document.where(*parts[-1].keys, *keys)}: {error}") from None


def _kind(app: type[App], attribute: str) -> type[Store] | None:
    return blueprint(app).stores.get(attribute, (None,))[0]


def _source(app: type[App], attribute: str, data: Json, folder: Path, *, is_own: bool) -> _Source:
    kind, source = _kind(app, attribute), _Source(data, folder, id(data))
    is_rows = kind is Single or (kind is Table and isinstance(data, list))
    names = () if is_rows else tuple(_names(data)) if is_own else _shared_names(source)
    versions = tuple(filter(None, (version(folder / name) for name in names)))
    if not versions:
        return _Source(data, folder, None) if is_own else source
    return _Source(data, folder, repr(data), versions)


def _names(data: Json, *, is_top: bool = True) -> Iterator[str]:
    """Yield the texts that may be paths. A list below the top holds rows."""
    if isinstance(data, str) and (is_top or "." in data[-9:]):
        yield data
    elif isinstance(data, dict | list) and (is_top or isinstance(data, dict)):
        for each in data.values() if isinstance(data, dict) else data:
            yield from _names(each, is_top=is_top and isinstance(each, str))


@lru_cache(maxsize=256)
def _shared_names(source: _Source) -> tuple[str, ...]:
    return tuple(name for name in _names(source.data) if version(source.folder / name))


def _laid(kind: type[Store] | None, under: Layers, over: _Source) -> Layers:
    """A table's rows add up, and so do the keys of other mappings. Anything else replaces what is under it."""
    if not under or over.data is None or under[-1].data is None:
        return (over,)
    adds = kind is Table or (isinstance(over.data, dict) and isinstance(under[-1].data, dict))
    return (*under, over) if adds else (over,)


def _load_app(app: type[App], layers: tuple[tuple[str, Layers], ...]) -> Mapping[str, Store]:
    loaders = {attribute: partial(_store, app, attribute, sources) for attribute, sources in layers}
    return load_stores(app, dict.fromkeys(loaders), Path(), loaders)


def _store(app: type[App], attribute: str, layers: Layers) -> Store:
    is_shared = all(source.identity is not None for source in layers)
    return (_shared_store if is_shared else _load_store)(app, attribute, layers)


def _load_store(app: type[App], attribute: str, layers: Layers) -> Store:
    kind, parameters = blueprint(app).stores[attribute]
    data = layers[0].data
    if layers[1:] and kind is Table:
        return _layered_table(app, attribute, layers)
    for source in layers[1:]:
        data = data | source.data
    return kind.load(f"{app.name}.{attribute}", data, layers[-1].folder, *parameters)


_shared_app = lru_cache(maxsize=128)(_load_app)
_shared_store = lru_cache(maxsize=256)(_load_store)


def _layered_table(app: type[App], attribute: str, layers: Layers) -> Store:
    """Share the layers up to the episode's own, so that an episode costs what it adds and not the whole table."""
    cut = next((at for at, source in enumerate(layers) if source.identity is None), len(layers) - 1)
    below, table = _shared_rows(app, attribute, layers[:cut]) if cut else ({}, None)
    above = _keyed(app, attribute, layers[cut:], below)
    if table is None:
        return _table(app, attribute, below | above)
    changed = [row for key, row in above.items() if key in below]
    return table.under(changed, [row for key, row in above.items() if key not in below])


@lru_cache(maxsize=64)
def _shared_rows(app: type[App], attribute: str, layers: Layers) -> tuple[dict[Hashable, Json], Table[Any] | None]:
    """Return the rows as written, and their table if it is worth sharing and needs nothing from later layers."""
    rows = _keyed(app, attribute, layers, {})
    with suppress(InputError):
        return rows, _table(app, attribute, rows) if len(rows) > _FEW_ROWS else None
    return rows, None


def _keyed(app: type[App], attribute: str, layers: Layers, below: Mapping[Hashable, Json]) -> dict[Hashable, Json]:
    """Lay each row over an earlier one with the same key. A row without a key is always new."""
    kind = describe(blueprint(app).stores[attribute][1][0], attribute)
    rows: dict[Hashable, Json] = {}
    for source in layers:
        for row in source.data if isinstance(source.data, list) else csv_rows(kind, source.data, source.folder):
            key = str(row[kind.key]) if isinstance(row, dict) and kind.key in row else len(below) + len(rows)
            earlier = rows.get(key) or below.get(key)
            rows[key] = earlier | row if earlier else row
    return rows


def _table(app: type[App], attribute: str, rows: Mapping[Hashable, Json]) -> Table[Any]:
    return Table.load(f"{app.name}.{attribute}", list(rows.values()), Path(), *blueprint(app).stores[attribute][1])
