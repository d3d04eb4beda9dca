"""What untrusted SQL may do, and how much of it."""

import sqlite3
from typing import Literal

from sandbox.apis.sql.syntax import fold

Mode = Literal["read", "write", "load"]
STEPS_PER_TICK = 100
SHORT = 1_000
"""The bytes in a value that one step handles at the lowest cost."""
WATCHER = "sandbox_touched"

_FUNCTIONS = frozenset(
    """-> ->> abs acos acosh asin asinh atan atan2 atanh avg ceil ceiling char coalesce concat concat_ws cos cosh count
    cume_dist current_date current_time current_timestamp date datetime degrees dense_rank exp first_value floor format
    glob group_concat hex if ifnull iif instr json json_array json_array_length json_extract json_group_array
    json_group_object json_insert json_object json_patch json_quote json_remove json_replace json_set json_type
    json_valid julianday lag last_insert_rowid last_value lead length like likelihood likely ln log log10 log2 lower
    ltrim max min mod nth_value ntile nullif octet_length percent_rank pi pow power printf quote radians random
    randomblob rank replace round row_number rtrim sign sin sinh sqrt strftime string_agg substr substring sum tan tanh
    time timediff total trim trunc typeof unicode unixepoch unlikely upper zeroblob""".split()  # noqa: SIM905
)
_PRAGMAS = ("table_info", "table_xinfo", "foreign_key_list", "index_list", "index_info")
_HIDDEN = ("dbstat", "sqlite_dbpage", "sqlite_stmt", "sqlite_memstat", "sqlite_temp_master", "bytecode", "tables_used")
_WRITES = (sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE)
_REMOVALS = (sqlite3.SQLITE_ALTER_TABLE, sqlite3.SQLITE_DROP_TABLE)
_DEFINITIONS = (
    *_REMOVALS,
    sqlite3.SQLITE_CREATE_TABLE,
    sqlite3.SQLITE_CREATE_INDEX,
    sqlite3.SQLITE_CREATE_VIEW,
    sqlite3.SQLITE_CREATE_TRIGGER,
    sqlite3.SQLITE_DROP_INDEX,
    sqlite3.SQLITE_DROP_VIEW,
    sqlite3.SQLITE_DROP_TRIGGER,
    sqlite3.SQLITE_REINDEX,
)


class Guard:
    """One connection's authorizer and step budget. With no `mode`, the SQL is our own and runs freely."""

    def __init__(self) -> None:
        self.mode: Mode | None = None
        self.steps = 0
        self.weight = 1
        """How many steps on short values each of the running statement's steps counts for."""
        self.refusal = ""
        self.redefined = False
        """Whether a statement may have changed the schema."""
        self.wrote = False
        """Whether the running statement is an INSERT, UPDATE or DELETE."""
        self.inserted = False
        self.filled: set[str] = set()
        """The tables that it, or a trigger, may insert into."""
        self._altering = False

    def next_statement(self) -> None:
        self.refusal, self.wrote, self.inserted, self._altering = "", False, False, False
        self.filled.clear()

    def tick(self) -> bool:
        return self.spend(STEPS_PER_TICK * self.weight)

    def spend(self, steps: int) -> bool:
        """Charge for work, and say whether the budget has run out."""
        if self.mode is None:
            return False
        self.steps -= steps
        return self.steps < 0

    def authorize(
        self, action: int, first: str | None, second: str | None, database: str | None, source: str | None
    ) -> int:
        if self.mode and (refusal := self._judge(action, fold(first or ""), fold(second or ""), database, source)):
            self.refusal = self.refusal or refusal
            return sqlite3.SQLITE_DENY
        return sqlite3.SQLITE_OK

    def _judge(self, action: int, first: str, second: str, database: str | None, source: str | None) -> str:
        if action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_RECURSIVE):
            return ""
        if action == sqlite3.SQLITE_READ:
            return f"{first} cannot be read" if first in _HIDDEN and not self._altering else ""
        if action == sqlite3.SQLITE_FUNCTION:
            ours = (second == WATCHER and source) or (self._altering and second.startswith("sqlite_"))
            return "" if ours or second in _FUNCTIONS else f"the function {second}() is not available"
        if action == sqlite3.SQLITE_PRAGMA:
            allowed = first in _PRAGMAS or self._altering
            return "" if allowed else f"the only pragmas are {', '.join(_PRAGMAS)}"
        if action in (sqlite3.SQLITE_TRANSACTION, sqlite3.SQLITE_SAVEPOINT):
            return "each call is one transaction, so leave out BEGIN, COMMIT, ROLLBACK and SAVEPOINT"
        # SQLite asks this for its own bookkeeping, even to open json_each, and refuses a statement that tries it.
        if action in _WRITES and first == "sqlite_master":
            return ""
        if self.mode == "read" and action in (*_WRITES, *_DEFINITIONS):
            return "this tool only reads. Change data with `execute_sql`"
        if self._altering and action in (*_WRITES, sqlite3.SQLITE_DROP_TEMP_TRIGGER):
            return ""
        if database != "temp" and action in _WRITES:
            self.wrote = True
            self.inserted |= action == sqlite3.SQLITE_INSERT and source is None
            if action == sqlite3.SQLITE_INSERT:
                self.filled.add(first)
            return f"{first} cannot be changed" if first.startswith("sqlite_") and self.mode != "load" else ""
        if database != "temp" and action in _DEFINITIONS:
            self.redefined = True
            self._altering |= action in _REMOVALS
            return ""
        if action == sqlite3.SQLITE_ANALYZE and self.mode == "load":
            return ""
        return "there is only this one database: no ATTACH, VACUUM, ANALYZE, and no temporary or virtual tables"
