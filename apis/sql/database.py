"""A SQLite database as a store: bytes that forks share, a connection on first use, and the net changes."""

import sqlite3
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from sandbox import Change, InputError, Shape, Store
from sandbox.apis.sql.connection import Connection, Key, Outcome, SqlError, plain
from sandbox.apis.sql.loading import build
from sandbox.apis.sql.schema import Layout, Schema, read_schema
from sandbox.apis.sql.syntax import Statement

MAX_GROWTH = 16 << 20
SAMPLE_ROWS = 200
_HEADER = 100  # bytes, which hold SQLite's version and a count of writes
_KEYED_READS = 500


@dataclass(frozen=True)
class _Start:
    """What every fork shares."""

    prefix: str
    image: bytes
    schema: Schema
    sample: tuple[Mapping[str, Any], ...]
    _rows: dict[str, dict[Key, Key]] = field(default_factory=dict)

    def rows(self, table: str) -> Mapping[Key, Key]:
        """Return a table's starting rows, which are read when any fork first changes it."""
        if table in self.schema.tables and table not in self._rows:
            self._rows[table] = self.schema.tables[table].read(Connection(self.image, len(self.image)))
        return self._rows.get(table, {})


@dataclass(frozen=True)
class _State:
    """What a database holds besides its bytes. A write replaces it and changes nothing in it."""

    schema: Schema
    changes: Mapping[tuple[str, Hashable], Change]
    draws: int = 0
    last_rowid: int = 0


class Database(Store):
    """Runs untrusted SQL. Each call is one transaction."""

    def __init__(self, start: _Start, image: bytes, state: _State) -> None:
        self._start = start
        self._image: bytes | None = image
        """None while only the connection has the latest changes."""
        self._state = state
        self._connection: Connection | None = None
        self._undo: bytes | None = None
        """The bytes from before the running call, if its transaction had to end early."""

    @classmethod
    def load(cls, name: str, data: Any, folder: Path, *parameters: Any) -> Self:
        prefix = name.partition(".")[0]
        try:
            connection = build(data, folder)
            schema = read_schema(connection, prefix)
            schema.check_links(connection)
            sample: list[Mapping[str, Any]] = []
            for layout in schema.tables.values():
                layout.read(connection, (None,) * len(layout.key))
                rows = connection.own(f"{layout.select} LIMIT {SAMPLE_ROWS}")
                sample += (_named(layout, row[len(layout.key) :]) for row in rows)
        except (SqlError, sqlite3.Error, UnicodeError) as error:
            raise InputError(f"{error}.") from None
        start = _Start(prefix, connection.image(), schema, tuple(sample))
        return cls(start, start.image, _State(schema, {}))

    def run(self, statements: Sequence[Statement], now: datetime, *, write: bool) -> list[Outcome]:
        """Run statements at the world's time, or raise SqlError, after which the call must fail."""
        self.touch()
        if self._connection is None:
            self._connection = Connection(self._bytes(), len(self._start.image) + MAX_GROWTH)
        connection, state = self._connection, self._state
        # Only COMMIT can tell whether SQLite accepts deferred foreign keys, so it runs while the call can still fail.
        early = write and (state.schema.deferred or any("deferred" in each.text.lower() for each in statements))
        if early and self._undo is None:
            self._undo = self._bytes()
        try:
            if write:
                connection.watch({name: layout.key for name, layout in state.schema.tables.items()})
            outcomes = connection.run(statements, "write" if write else "read", now, state.draws, state.last_rowid)
            if write:
                self._record(connection)
            if early:
                self._keep(state)
        except sqlite3.Error as error:
            raise SqlError(str(error), -1) from None
        return outcomes

    def fork(self) -> Self:
        return type(self)(self._start, self._bytes(), self._state)

    def __reduce__(self) -> tuple[Any, ...]:
        journal = {name: value for name, value in vars(self).items() if name == "_journal"}
        return type(self), (self._start, self._bytes(), self._state), journal

    def snapshot(self) -> _State:
        return self._state

    def restore(self, snapshot: _State) -> None:
        self._state = snapshot
        if self._undo is not None:
            self._image, self._connection, self._undo = self._undo, None, None
        elif self._connection:
            self._connection.finish(keep=False)

    def commit(self, snapshot: _State) -> bool:
        self._undo = None
        self._keep(snapshot)
        if self._state is snapshot:
            return False
        for key, change in self._state.changes.items():
            old = snapshot.changes.get(key)
            if change is not old and change.after != (old.after if old else change.before):
                return True
        return False

    def changes(self) -> Iterable[Change]:
        return self._state.changes.values()

    def rows(self) -> Iterable[Mapping[str, Any]]:
        return self._start.sample

    def _keep(self, before: _State) -> None:
        if self._connection is None:
            return
        self._connection.finish(keep=True)
        if self._state is not before:
            self._image = None
        if self._state.schema is not before.schema:
            self._bytes()
            self._connection = None  # its triggers watch the old tables

    def contents(self) -> bytes:
        return self._start.image[_HEADER:]

    def _bytes(self) -> bytes:
        if self._image is None:
            assert self._connection
            self._image = self._connection.image()
        return self._image

    def _record(self, connection: Connection) -> None:
        """Compare with the start the rows that the triggers saw, or every row if the schema may have changed."""
        state, start = self._state, self._start
        changes = dict(state.changes)
        schema = read_schema(connection, start.prefix) if connection.guard.redefined else state.schema
        schema.check_links(connection)
        touched: dict[str, list[Key]] = {}
        if connection.guard.redefined:
            # What was changed and is now as it began must still be reported, as no change.
            changes = {key: old._replace(after=old.before) for key, old in changes.items()}
            shape, before, after = Shape(start.prefix), start.schema.definitions, schema.definitions
            for name in {**before, **after}:
                if before.get(name) != after.get(name):
                    changes["", name] = Change(shape, name, *_aligned(before.get(name), after.get(name)))
            touched = {table: [] for table in {**start.schema.tables, **schema.tables}}
        else:
            for table, key in connection.touched:
                touched.setdefault(table, []).append(key)
        for table, keys in touched.items():
            self._compare(connection, schema, table, keys, changes)
        functions = connection.functions
        draws = state.draws + (functions.random is not None and bool(touched))
        self._state = replace(state, schema=schema, changes=changes, draws=draws, last_rowid=functions.last_rowid)

    def _compare(
        self, connection: Connection, schema: Schema, table: str, keys: list[Key], changes: dict[Any, Change]
    ) -> None:
        """Put into `changes` the rows with these keys, or with no keys all rows that differ."""
        was, layout = self._start.schema.tables.get(table), schema.tables.get(table)
        old = self._start.rows(table)
        new: dict[Key, Key] = {}
        if layout and 0 < len(keys) <= _KEYED_READS:
            for key in keys:
                new |= layout.read(connection, key)
        elif layout:
            new = layout.read(connection)
        if not keys:
            alike = was and layout and was.columns == layout.columns
            keys = [key for key in {**old, **new} if not alike or old.get(key) != new.get(key)]
        for key in keys:
            before = _named(was, old[key]) if was and key in old else None
            after = _named(layout, new[key]) if layout and key in new else None
            if either := layout or was:
                name = plain(key[0]) if len(key) == 1 else tuple(map(plain, key))
                changes[table, key] = Change(either.shape, name, *_aligned(before, after))


def _named(layout: Layout, values: Key) -> dict[str, Any]:
    return dict(zip(layout.columns, map(plain, values), strict=True))


def _aligned(before: Mapping[str, Any] | None, after: Mapping[str, Any] | None) -> tuple[Any, Any]:
    """Give both versions the same fields, so that a column that was added and left empty changes no row."""
    if before is None or after is None:
        return before, after
    blank = dict.fromkeys([*before, *after])
    return {**blank, **before}, {**blank, **after}
