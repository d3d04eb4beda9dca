"""An in-memory SQLite connection that runs untrusted statements within limits."""

import math
import re
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from sandbox import ToolError
from sandbox.apis.sql.expansion import MAX_EXPANSION, Stored, stored
from sandbox.apis.sql.functions import Functions
from sandbox.apis.sql.guard import SHORT, STEPS_PER_TICK, WATCHER, Guard, Mode
from sandbox.apis.sql.syntax import Statement, quote
from sandbox.apis.sql.weights import step_weight

MAX_ROWS = 200
MAX_RESULT_CHARACTERS = 100_000
MAX_CALL_CHARACTERS = 2_000_000
MAX_COLUMNS = 500
# A step costs time and memory in proportion to the values that it handles, so steps are weighted by length.
# A statement starts with short values, and starts again at the next length if it meets a longer one.
LENGTHS = (SHORT, 5_000, 25_000, 50_000, 125_000)
STEPS = 3_000_000
_LAST_ROWID = (1 << 63) - 1

_AS = re.compile(r"\bas\b", re.IGNORECASE)
_ONLY_STORED = re.compile(r"create\s+(view|trigger)\s", re.IGNORECASE)

Key = tuple[Any, ...]


class SqlError(ToolError):
    """A statement that failed or was refused."""

    def __init__(self, cause: str, index: int) -> None:
        super().__init__(cause)
        self.index = index


@dataclass(frozen=True)
class Outcome:
    """What one statement returned."""

    rows: list[dict[str, Any]] | None
    truncated: bool
    changed: int
    """The rows that the statement itself inserted, updated or deleted."""


class Connection:
    """Belongs to one store, so it is used by one thread at a time, though not always the same one."""

    def __init__(self, image: bytes, max_bytes: int) -> None:
        self.guard = Guard()
        self.touched: dict[tuple[str, Key], None] = {}
        """The table and key of each row that the watching triggers have seen."""
        self._stored: Stored | None = None
        self._room = self._returned = 0
        # A cached statement would skip the authorizer, and carry its step count from one call to the next.
        self._raw = raw = sqlite3.connect(
            ":memory:", isolation_level=None, check_same_thread=False, cached_statements=0
        )
        self.functions = Functions(raw, self.guard)
        if image:
            raw.deserialize(image)
        raw.text_factory = partial(str, errors="replace")
        raw.setlimit(sqlite3.SQLITE_LIMIT_COLUMN, MAX_COLUMNS)
        raw.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        raw.setlimit(sqlite3.SQLITE_LIMIT_TRIGGER_DEPTH, 50)
        self._page_size: int = self.own("PRAGMA page_size")[0][0]
        raw.executescript(
            "PRAGMA temp_store = MEMORY; PRAGMA foreign_keys = ON; PRAGMA recursive_triggers = ON;"
            f"PRAGMA max_page_count = {max_bytes // self._page_size}"
        )
        raw.create_function(WATCHER, -1, partial(_note, self.touched))
        raw.set_authorizer(self.guard.authorize)
        raw.set_progress_handler(self.guard.tick, STEPS_PER_TICK)

    def __del__(self) -> None:
        self._raw.close()
        self.functions.close()

    def own(self, sql: str, values: Sequence[Any] = ()) -> list[Key]:
        """Run SQL that we wrote, with no limits."""
        return self._raw.execute(sql, values).fetchall()

    def image(self) -> bytes:
        return self._raw.serialize() if self.own("PRAGMA page_count")[0][0] else b""

    def watch(self, keys: Mapping[str, Sequence[str]]) -> None:
        """Have every later change to these tables noted in `touched`, by their key columns."""
        if self.guard.redefined or self.own("SELECT 1 FROM sqlite_temp_master LIMIT 1"):
            return
        for number, (table, columns) in enumerate(keys.items()):
            name = table.replace("'", "''")
            old, new = (
                f"SELECT {WATCHER}('{name}', {', '.join(f'{row}.{quote(column)}' for column in columns)});"
                for row in ("OLD", "NEW")
            )
            # Temporary triggers fire first, so none of the database's own can keep a change from them.
            for event, body in (("INSERT", new), ("UPDATE", old + new), ("DELETE", old)):
                trigger = f"{WATCHER}_{event}_{number} AFTER {event} ON main.{quote(table)}"
                self.own(f"CREATE TEMP TRIGGER {trigger} BEGIN {body} END")

    def run(
        self, statements: Sequence[Statement], mode: Mode, now: datetime, draws: int = 0, last_rowid: int = 0
    ) -> list[Outcome]:
        """Run statements in a transaction that stays open until `finish`, or raise SqlError."""
        size = self.own("PRAGMA page_count")[0][0] * self._page_size + sum(len(each.text) for each in statements)
        if not self._raw.in_transaction:
            self.own("BEGIN")
        self.own("SELECT 1 FROM sqlite_master LIMIT 0")  # reading the schema must not count as the statements' work
        self.functions.start(now, draws, last_rowid)
        self.guard.steps, self._room, self._returned = STEPS + size, MAX_EXPANSION, 0
        outcomes: list[Outcome] = []
        try:
            for statement in statements:
                outcomes.append(self._at_any_length(statement, mode))
            self._definitions()  # no call may leave a schema that cannot be compiled
        except (sqlite3.Error, ValueError, OverflowError) as error:
            raise SqlError(self._cause(error), min(len(outcomes), len(statements) - 1)) from None
        return outcomes

    def finish(self, keep: bool) -> None:
        if self._raw.in_transaction:
            self.own("COMMIT" if keep else "ROLLBACK")
        self.touched.clear()
        if self.guard.redefined and not keep:
            self._stored = None
        self.guard.redefined = False

    def _at_any_length(self, statement: Statement, mode: Mode) -> Outcome:
        began = self.guard.steps, self._room, self._returned
        random = self.functions.random.getstate() if self.functions.random else None
        self.own("SAVEPOINT attempt")
        for longest in LENGTHS:
            with suppress(sqlite3.DataError, MemoryError):
                outcome = self._execute(statement, mode, longest)
                self.own("RELEASE attempt")
                return outcome
            if not self._raw.in_transaction:
                break
            self.own("ROLLBACK TO attempt")
            self._stored = None
            self.guard.steps, self._room, self._returned = began
            self.functions.rewind(random)
        raise ValueError(f"a value or row would be over {LENGTHS[-1]:,} bytes")

    @contextmanager
    def _guarded(self, mode: Mode, longest: int) -> Iterator[None]:
        self.guard.mode, self.functions.longest = mode, longest
        unlimited = self._raw.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, longest)
        try:
            yield
        finally:
            self.guard.mode = None
            self._raw.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, unlimited)

    def _definitions(self) -> Stored:
        if self._stored is None:
            rows = self.own("SELECT type, name, sql FROM main.sqlite_master WHERE sql NOT NULL AND type != 'index'")
            self._stored = stored(tuple(row for row in rows if row[0] != "table" or _AS.search(row[2])))
            # Reading the schema again and again is work too. The first reading is free, as forks repeat it.
            self._room -= self._stored.total * self.guard.redefined // 4
        return self._stored

    def _execute(self, statement: Statement, mode: Mode, longest: int) -> Outcome:
        self.guard.next_statement()
        if mode == "load":
            self._room = MAX_EXPANSION
        if not _ONLY_STORED.match(statement.text):
            known = self._definitions()
            self._room -= known.growth(statement.text, self._room)
        if statement.verb in ("create", "alter", "drop"):
            self._stored = None
        self.guard.weight = step_weight(statement, longest, self.own)
        with self._guarded(mode, longest):
            with closing(self._raw.cursor()) as cursor:
                cursor.execute(statement.text, statement.values)
                rows, truncated = self._fetch(cursor, longest) if cursor.description else (None, False)
                rowid = cursor.lastrowid
            if wrote := mode == "write" and self.guard.wrote and statement.verb != "drop":
                self._check_rowids()
        if self.guard.inserted and rowid:
            self.functions.last_rowid = rowid
        return Outcome(rows, truncated, self.own("SELECT changes()")[0][0] if wrote else 0)

    def _fetch(self, cursor: sqlite3.Cursor, longest: int) -> tuple[list[dict[str, Any]], bool]:
        """Return the rows that fit in a result, and whether there are more."""
        names = _distinct([column[0] for column in cursor.description])
        rows: list[dict[str, Any]] = []
        size = 0
        for values in cursor:
            # A row can hold many megabytes, which must not be spelled out only to be refused.
            least = sum(len(value) for value in values if isinstance(value, str | bytes)) if longest > SHORT else 0
            row = dict(zip(names, map(plain, values), strict=True)) if least <= MAX_CALL_CHARACTERS else {}
            length = len(repr(row)) if row else least
            size += length
            if len(rows) == MAX_ROWS or (rows and size > MAX_RESULT_CHARACTERS):
                return rows, True
            self._returned += length
            if self._returned > MAX_CALL_CHARACTERS:
                raise ValueError(f"the result would be over {MAX_CALL_CHARACTERS:,} characters. Ask for less")
            rows.append(row)
        return rows, False

    def _check_rowids(self) -> None:
        """Once a table holds the last rowid, SQLite draws new ones from the machine's own random numbers."""
        for table in sorted(self.guard.filled):
            with suppress(sqlite3.OperationalError):  # a view, or a table without rowids
                if self.own(f"SELECT 1 FROM main.{quote(table)} WHERE _rowid_ = {_LAST_ROWID}"):
                    raise ValueError(f"the id {_LAST_ROWID} leaves no room for new rows in {table}. Use a smaller one")

    def _cause(self, error: Exception) -> str:
        if self.guard.steps < 0:
            return "that is too much work. Add conditions, join on keys, and give recursion an end"
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
            return "the database is full. Delete rows to make room"
        return self.guard.refusal or str(error).rstrip(".")


def plain(value: Any) -> Any:
    """Return a cell as JSON: a blob as its SQL literal, and a float without the noise of its last digits."""
    if isinstance(value, float):
        return float(f"{value:.15g}") if math.isfinite(value) and abs(value) < 1e308 else str(value)
    return f"x'{value.hex()}'" if isinstance(value, bytes) else value


def _note(touched: dict[tuple[str, Key], None], table: str, *key: Any) -> None:
    touched[table, key] = None


def _distinct(names: list[str]) -> list[str]:
    found: dict[str, None] = {}
    for name in names:
        candidate, number = name, 1
        while candidate in found or (number > 1 and candidate in names):
            number += 1
            candidate = f"{name}_{number}"
        found[candidate] = None
    return list(found)
