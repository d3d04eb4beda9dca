"""A database's schema as the state check sees it: each table's keys and links, and each definition in one spelling."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from sandbox import Shape
from sandbox.apis.sql.connection import Connection, Key, SqlError
from sandbox.apis.sql.syntax import fold, quote, words_of

_AFFINITIES = (("int", "integer"), ("char", "text"), ("clob", "text"), ("text", "text"), ("blob", "blob"))
_REALS = ("real", "floa", "doub")


@dataclass(frozen=True)
class Layout:
    """One table. Names are folded, because SQLite ignores their case."""

    shape: Shape
    columns: tuple[str, ...]
    key: tuple[str, ...]
    """The primary key's columns, or a name for the rowid."""
    select: str
    """Reads the key and then the columns."""

    def read(self, connection: Connection, key: Key | None = None) -> dict[Key, Key]:
        """Return the row with this key, or all of them, by key."""
        where = "" if key is None else " WHERE " + " AND ".join(f"{quote(column)} IS ?" for column in self.key)
        width = len(self.key)
        rows = {row[:width]: row[width:] for row in connection.own(self.select + where, key or ())}
        # SQLite lets such rows in, and nothing could tell two of them apart.
        if any(None in found for found in rows):
            raise SqlError(f"a row of {self.shape.name} has no value for its primary key, {', '.join(self.key)}", -1)
        return rows


@dataclass(frozen=True)
class Schema:
    tables: Mapping[str, Layout]
    definitions: Mapping[str, Mapping[str, Any]]
    """By type and name, such as `table orders`."""
    deferred: bool
    """Whether a foreign key is checked only at the commit."""

    def check_links(self, connection: Connection) -> None:
        """Refuse now what the commit would refuse too late."""
        if self.deferred and (broken := connection.own("PRAGMA main.foreign_key_check")):
            raise SqlError(f"FOREIGN KEY constraint failed: a row of {broken[0][0]} is not in {broken[0][2]}", -1)


def read_schema(connection: Connection, prefix: str) -> Schema:
    """Read the schema, naming each table's shape `prefix.table`."""
    listed = connection.own("SELECT type, name, sql FROM main.sqlite_master WHERE sql NOT NULL ORDER BY name")
    objects = [(kind, fold(name), words_of(sql)) for kind, name, sql in listed if not fold(name).startswith("sqlite_")]
    tables = {name: _Table(connection, name, words) for kind, name, words in objects if kind == "table"}
    definitions = {
        f"{kind} {name}": tables[name].definition(tables) if kind == "table" else {"definition": " ".join(words)}
        for kind, name, words in objects
    }
    layouts = {name: table.layout(tables, prefix) for name, table in tables.items()}
    return Schema(layouts, definitions, any("deferred" in words for _, _, words in objects))


class _Table:
    """What SQLite's pragmas say of one table."""

    def __init__(self, connection: Connection, name: str, words: list[str]) -> None:
        if words[1] == "virtual":
            raise SqlError(f"{name} is a virtual table, whose changes cannot be followed. Drop it", -1)
        self.name, self.words = name, words
        self.info = connection.own(f"PRAGMA main.table_xinfo({quote(name)})")
        self.primary = tuple(fold(row[1]) for row in sorted(self.info, key=lambda row: row[5]) if row[5])
        self.links = connection.own(f"PRAGMA main.foreign_key_list({quote(name)})")
        indexes = connection.own(f"PRAGMA main.index_list({quote(name)})")
        self.issues_ids = len(self.primary) == 1 and all(index[3] != "pk" for index in indexes)
        self.unique = sorted(
            ", ".join(fold(row[2]) for row in connection.own(f"PRAGMA main.index_info({quote(index[1])})"))
            for index in indexes
            if index[3] == "u"
        )

    def layout(self, tables: Mapping[str, "_Table"], prefix: str) -> Layout:
        columns = tuple(fold(row[1]) for row in self.info if not row[6])
        names = [fold(row[1]) for row in self.info]
        key = self.primary or tuple(name for name in ("rowid", "_rowid_", "oid") if name not in names)[:1]
        if not key:
            raise SqlError(f"{self.name} hides its rowid, so it needs a primary key", -1)
        issuers = {column: self._issuer(column, tables) for column in columns}
        refs = {column: (f"{prefix}.{issuer}",) for column, issuer in issuers.items() if issuer}
        # New rows whose key is or holds an issued number pair up by their content.
        paired = not self.primary or any(column in refs for column in key)
        name = f"{prefix}.{self.name}"
        select = f"SELECT {', '.join(map(quote, key + columns))} FROM main.{quote(self.name)}"
        return Layout(Shape(name, name if paired else "", refs), columns, key, select)

    def definition(self, tables: Mapping[str, "_Table"]) -> dict[str, Any]:
        columns = {
            f"column {fold(name)}": affinity(declared)
            + " not null" * bool(required and not primary)
            + (f" default {' '.join(words_of(default))}" if default and fold(default) != "null" else "")
            for _, name, declared, required, default, primary, _ in self.info
        }
        links = sorted(
            f"{column} references {table}({target}) on update {fold(link[5])} on delete {fold(link[6])}"
            for link in self.links
            for column, table, target in [self._link(link, tables)]
        )
        lists = {"primary key": self.primary, "foreign keys": links, "unique": self.unique}
        lists["constraints"] = sorted(self._constraints())
        return columns | {label: "; ".join(parts) for label, parts in lists.items() if parts}

    def _link(self, link: Key, tables: Mapping[str, "_Table"]) -> tuple[str, str, str]:
        parent = tables.get(fold(link[2]))
        implied = parent.primary[link[1] : link[1] + 1] if parent else ()
        return fold(link[3]), fold(link[2]), fold(link[4] or "".join(implied))

    def _issuer(self, column: str, tables: Mapping[str, "_Table"], seen: tuple[tuple[str, str], ...] = ()) -> str:
        """Return the table whose rowids a column holds, following foreign keys."""
        for own, table, target in (self._link(link, tables) for link in self.links):
            if own == column and table in tables and (table, target) not in seen and len(seen) < 4:
                return tables[table]._issuer(target, tables, (*seen, (self.name, column)))
        return self.name if self.issues_ids and self.primary == (column,) else ""

    def _constraints(self) -> Iterator[str]:
        """Yield what no pragma shows: checks, generated columns, collations and conflict rules."""
        words, at = self.words, 0
        while at < len(words):
            start, word = at, words[at]
            at += 1
            if word in ("check", "as") and words[at : at + 1] == ["("]:
                depth = 0
                while at < len(words) and (depth or at == start + 1):
                    depth += (words[at] == "(") - (words[at] == ")")
                    at += 1
                yield " ".join(words[start:at])
            elif word in ("collate", "conflict", "initially"):
                yield " ".join(words[start : at + 1])
        if words[-1] == "strict" or words[-4:-2] == ["strict", ","]:
            yield "strict"


def affinity(declared: str) -> str:
    declared = fold(declared) or "blob"
    fallback = "real" if any(part in declared for part in _REALS) else "numeric"
    return next((kind for part, kind in _AFFINITIES if part in declared), fallback)
