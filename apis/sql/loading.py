"""A world's data as a database's bytes: from SQL, CSV, JSON, inline rows or a SQLite file."""

import json
import os
import re
import sqlite3
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any

from sandbox import InputError, read_csv, read_documents, read_text
from sandbox.apis.sql.connection import Connection, SqlError
from sandbox.apis.sql.schema import affinity
from sandbox.apis.sql.syntax import Statement, fold, quote, split

MAX_BYTES = 128 << 20
LOADING_TIME = datetime(2031, 1, 1)
_VALUES_AT_ONCE = 200
_MAGIC = b"SQLite format 3\0"
_SKIPPED = ("begin", "commit", "end", "pragma", "vacuum")  # what dumps wrap their content in
_FORMS = "a file (.sql, .csv, .json or SQLite), a mapping with `script` and `tables`, or a list of these"


def build(data: Any, folder: Path) -> Connection:
    """Return a connection to the database that `data` describes."""
    sources = list(data) if isinstance(data, list) else [] if data is None else [data]
    connection = _open(folder / sources[0]) if sources and isinstance(sources[0], str) else None
    if connection is None:
        connection = Connection(b"", MAX_BYTES)
    else:
        del sources[0]
    connection.own("PRAGMA foreign_keys = OFF")  # rows may come before those that they point to
    for source in sources:
        if isinstance(source, str):
            _add_file(connection, folder / source)
        elif isinstance(source, dict) and "csv" in source:
            _add_table(connection, Path(str(source["csv"]).removesuffix(".gz")).stem, source, folder)
        elif isinstance(source, dict) and source.keys() <= {"script", "tables"}:
            if not isinstance(source.get("script", ""), str):
                raise InputError("`script` holds SQL as text.")
            _add_script(connection, source.get("script", ""), "script")
            _add_tables(connection, source.get("tables", {}), folder, "tables")
        else:
            raise InputError(f"a database is {_FORMS}, not {str(source)[:80]}.")
    connection.run([], "load", LOADING_TIME)  # which checks that the schema of a SQLite file can be compiled
    connection.finish(keep=True)
    return connection


def _open(path: Path) -> Connection | None:
    """Open a copy of a SQLite file. Any other file is left to the readers, which also say why it cannot be read."""
    try:
        with path.open("rb") as file:
            if file.read(len(_MAGIC)) != _MAGIC:
                return None
            image = _MAGIC + file.read(MAX_BYTES)
    except (OSError, ValueError):
        return None
    if len(image) > MAX_BYTES:
        raise InputError(f"{path}: the database is over {MAX_BYTES:,} bytes. Use a part of it.")
    log = path.with_name(path.name + "-wal")
    if log.is_file() and log.stat().st_size:
        raise InputError(f"{path}: some changes are still in {log.name}. Close the program that has the file open.")
    try:
        # Bytes 18 and 19 choose write-ahead logging, which a database in memory cannot use.
        connection = Connection(image[:18] + b"\1\1" + image[20:], MAX_BYTES)
        connection.own("PRAGMA ignore_check_constraints = ON")
        if (verdict := connection.own("PRAGMA quick_check(1)")[0][0]) != "ok":
            raise sqlite3.DatabaseError(verdict)
        connection.own("PRAGMA ignore_check_constraints = OFF")
    except sqlite3.Error as error:
        raise InputError(f"{path}: SQLite cannot use this file ({error}). Save it again.") from None
    return connection


def _add_file(connection: Connection, path: Path) -> None:
    name, _, suffix = path.name.removesuffix(".gz").rpartition(".")
    if suffix.lower() == "sql":
        _add_script(connection, read_text(path), str(path))
    elif suffix.lower() in ("csv", "tsv"):
        _add_table(connection, name, path.name, path.parent)
    elif suffix.lower() in ("json", "jsonl", "ndjson"):
        found = [document.data for document in read_documents(path)]
        whole = found[0] if len(found) == 1 and suffix.lower() == "json" else found
        if isinstance(whole, list):
            _add_rows(connection, name, whole, str(path))
        else:
            _add_tables(connection, whole, None, str(path))
    elif os.path.isfile(path):  # which, unlike Path's, takes a name that is too long
        raise InputError(f"{path}: name a .sql, .csv or .json file, or a SQLite file, which must come first.")
    else:
        raise InputError(f"{path}: there is no such file. A database is {_FORMS}.")


def _add_script(connection: Connection, script: str, where: str) -> None:
    _run(connection, [each for each in split(script) if each.verb not in _SKIPPED], f"{where}:")


def _add_tables(connection: Connection, tables: Any, folder: Path | None, where: str) -> None:
    """Add tables by name. Only a world's own data has a `folder`: a file that it names cannot name others."""
    if not isinstance(tables, dict):
        raise InputError(f"{where}: give a list of rows under each table's name.")
    for name, rows in tables.items():
        if isinstance(rows, str | dict) and folder is not None:
            _add_table(connection, name, rows, folder)
        else:
            _add_rows(connection, name, rows, f"{where}: {name}")


def _add_table(connection: Connection, table: str, source: Any, folder: Path) -> None:
    # SQLite keeps dates as text, and its date functions read only ISO ones.
    sheet = read_csv(source, folder, dated=_text_columns(connection, table))
    path = sheet.path
    if not _exists(connection, table):
        _create(connection, table, sheet.rows or [dict.fromkeys(sheet.columns)], str(path))
    _insert(connection, table, zip(sheet.lines, sheet.rows, strict=True), f"{path}:")


def _add_rows(connection: Connection, table: str, rows: Any, where: str) -> None:
    if not isinstance(rows, list) or not all(isinstance(row, dict) and row for row in rows):
        raise InputError(f"{where}: a table is a list of rows, each a mapping from column to value.")
    worded = {fold(column) for row in rows for column, value in row.items() if isinstance(value, str)}
    texts = _text_columns(connection, table) if _exists(connection, table) else worded
    rows = [{column: _cell(value, fold(column) in texts) for column, value in row.items()} for row in rows]
    if not _exists(connection, table):
        if not rows:
            raise InputError(f"{where}: a table with no rows needs a CREATE TABLE in `script`.")
        _create(connection, table, rows, where)
    _insert(connection, table, enumerate(rows, 1), f"{where}, row ")


def _exists(connection: Connection, table: str) -> bool:
    return any(fold(name) == fold(table) for (name,) in connection.own("SELECT name FROM sqlite_master"))


def _text_columns(connection: Connection, table: str) -> set[str]:
    columns = connection.own("SELECT name, type FROM pragma_table_info(?)", (table,))
    return {fold(name) for name, declared in columns if affinity(declared) == "text"}


def _create(connection: Connection, table: str, rows: list[dict[str, Any]], where: str) -> None:
    """Create a table whose types fit the rows. A column `id` that tells them apart is its primary key."""
    import sqlite_utils

    types = sqlite_utils.suggest_column_types(rows)
    ids = {row.get("id") for row in rows} - {None}
    builder = sqlite_utils.Database(memory=True, execute_plugins=False)
    sql = builder.create_table_sql(table, types, pk="id" if len(ids) == len(rows) else None)
    builder.close()
    # Without AUTOINCREMENT a deleted id is issued again, and the order of a delete and an insert would matter.
    sql = re.sub(r"(?m)^ +.id. INTEGER PRIMARY KEY", r"\g<0> AUTOINCREMENT", sql)
    _run(connection, [Statement(sql.strip())], f"{where}:")


def _insert(connection: Connection, table: str, rows: Iterable[tuple[int, dict[str, Any]]], where: str) -> None:
    numbered = list(rows)
    try:
        _run(connection, list(_inserts(table, numbered, _VALUES_AT_ONCE)), where)
    except InputError:
        connection.finish(keep=False)
        _run(connection, list(_inserts(table, numbered, 1)), where)  # a row at a time, to name the bad one's line


def _inserts(table: str, rows: list[tuple[int, dict[str, Any]]], most_values: int) -> Iterator[Statement]:
    """Yield statements that each add as many rows as fit, and one at least."""
    for columns, group in groupby(rows, lambda row: tuple(row[1])):
        alike, size = list(group), max(1, most_values // len(columns))
        into, marks = f"{quote(table)} ({', '.join(map(quote, columns))})", f"({', '.join('?' * len(columns))})"
        for batch in (alike[at : at + size] for at in range(0, len(alike), size)):
            values = tuple(value for _, row in batch for value in row.values())
            yield Statement(f"INSERT INTO {into} VALUES {', '.join(marks for _ in batch)}", values, batch[0][0])


def _cell(value: Any, is_text: bool) -> Any:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return str(value) if is_text else value + 0  # a YAML number prints as it was written, and a sum is a plain one
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def _run(connection: Connection, statements: list[Statement], where: str) -> None:
    try:
        connection.run(statements, "load", LOADING_TIME)
    except SqlError as error:
        fix = " Replace the no-break spaces (U+00A0) with ordinary ones." * ("\xa0" in str(error))
        raise InputError(f"{where}{statements[error.index].line}: {error}.{fix}") from None
    connection.finish(keep=True)
