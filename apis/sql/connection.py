"""An in-memory SQLite connection that runs untrusted statements within limits."""

import math
import re
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from sandbox import ToolError
from sandbox.apis.sql.expansion import MAX_EXPANSION, Stored, stored
from sandbox.apis.sql.functions import Functions
from sandbox.apis.sql.guard import STEPS_PER_TICK, WATCHER, Guard, Mode
from sandbox.apis.sql.syntax import Statement, quote

MAX_ROWS = 200
MAX_RESULT_CHARACTERS = 100_000
MAX_COLUMNS = 500
# A step costs time and memory in proportion to the values that it handles, so the budget is steps times length.
# A run starts with short values and many steps, and starts again at the next length if it meets a longer one.
LENGTHS = (1_000, 5_000, 25_000, 125_000)
WORK = 3_000_000_000
WORK_PER_BYTE = 1_000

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
        self._room = 0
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
        raw.set_progress_handler(self.guard.spend, STEPS_PER_TICK)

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
        self.own("SAVEPOINT attempt")
        outcomes: list[Outcome] = []
        for longest in LENGTHS:
            self.own("SELECT 1 FROM sqlite_master LIMIT 0")  # reading the schema must not count as the statement's work
            self.functions.start(now, draws, last_rowid, longest)
            outcomes.clear()
            unlimited = self._raw.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, longest)
            self.guard.mode, self.guard.steps = mode, (WORK + WORK_PER_BYTE * size) // longest
            self._room = MAX_EXPANSION
            try:
                outcomes.extend(map(self._execute, statements))
                self._definitions()  # no call may leave a schema that cannot be compiled
                return outcomes
            except (sqlite3.Error, ValueError, OverflowError, MemoryError) as error:
                if not isinstance(error, sqlite3.DataError | MemoryError):
                    raise SqlError(self._cause(error), min(len(outcomes), len(statements) - 1)) from None
            finally:
                self.guard.mode = None
                self._raw.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, unlimited)
            if not self._raw.in_transaction:
                break
            self.own("ROLLBACK TO attempt")
            self._stored = None
        raise SqlError(f"a value or row would be over {LENGTHS[-1]:,} bytes", len(outcomes))

    def finish(self, keep: bool) -> None:
        if self._raw.in_transaction:
            self.own("COMMIT" if keep else "ROLLBACK")
        self.touched.clear()
        if self.guard.redefined and not keep:
            self._stored = None
        self.guard.redefined = False

    def _definitions(self) -> Stored:
        if self._stored is None:
            mode, self.guard.mode = self.guard.mode, None
            longest = self._raw.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 1 << 30)
            rows = self.own("SELECT type, name, sql FROM main.sqlite_master WHERE sql NOT NULL AND type != 'index'")
            self._raw.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, longest)
            self.guard.mode = mode
            self._stored = stored(tuple(row for row in rows if row[0] != "table" or _AS.search(row[2])))
            # Reading the schema again and again is work too. The first reading is free, as forks repeat it.
            self._room -= self._stored.total * self.guard.redefined // 4
        return self._stored

    def _execute(self, statement: Statement) -> Outcome:
        self.guard.next_statement()
        if self.guard.mode == "load":
            self._room = MAX_EXPANSION
        if not _ONLY_STORED.match(statement.text):
            known = self._definitions()
            self._room -= known.growth(statement.text, self._room)
        if statement.verb in ("create", "alter", "drop"):
            self._stored = None
        cursor = self._raw.cursor()
        rows: list[dict[str, Any]] = []
        truncated, size = False, 0
        try:
            cursor.execute(statement.text, statement.values)
            names = _distinct([column[0] for column in cursor.description or ()])
            for values in cursor:
                row = dict(zip(names, map(plain, values), strict=True))
                size += len(repr(row))
                if truncated := (len(rows) == MAX_ROWS or (size > MAX_RESULT_CHARACTERS and bool(rows))):
                    break
                rows.append(row)
            rowid = cursor.lastrowid
        finally:
            cursor.close()
        changed = 0
        if self.guard.mode == "write" and self.guard.wrote and statement.verb != "drop":
            self.guard.mode = None
            changed, self.guard.mode = self.own("SELECT changes()")[0][0], "write"
        if self.guard.inserted and rowid:
            self.functions.last_rowid = rowid
        return Outcome(rows if names else None, truncated, changed)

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
