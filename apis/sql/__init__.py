"""A real SQLite database, through free SQL or through structured calls."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field

from sandbox import App, ToolError, tool
from sandbox.apis.sql.clauses import Condition, Join, Name, Order, Value, column_of, filtered, joined
from sandbox.apis.sql.connection import MAX_ROWS, Outcome, SqlError
from sandbox.apis.sql.database import Database
from sandbox.apis.sql.syntax import Statement, quote, split

__all__ = ["Sql"]

MAX_STATEMENTS = 100

Script = Annotated[str, Field(min_length=1, max_length=50_000)]
Conditions = Annotated[tuple[Condition, ...], Field(max_length=20)]
Record = Annotated[dict[Name, Value], Field(min_length=1, max_length=500)]

_HINTS = {
    "no such table": " `list_tables` gives the names.",
    "no such column": " `describe_table` gives the names.",
    "has no column": " `describe_table` gives the names.",
    "constraint failed": " `describe_table` shows the constraints.",
    "ambiguous column": ' Write it as "table.column".',
}


class Sql(App):
    name = "sql"
    database: Database

    @tool(read_only=True)
    def list_tables(self) -> dict[str, Any]:
        """List the database's tables and views, each with the names of its columns."""
        sql = "SELECT name, type FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
        return {"tables": [self._outline(**row) for row in self._all(f"{sql} ORDER BY name")]}

    @tool(read_only=True)
    def describe_table(self, table: Name) -> dict[str, Any]:
        """Show how a table or view is defined (types, keys, constraints, indexes, triggers) and its number of rows.

        Args:
            table: The table's name.
        """
        count = self._all(f"SELECT count(*) AS count FROM {quote(table)}")[0]["count"]
        sql = "SELECT sql FROM sqlite_master WHERE tbl_name = ? COLLATE NOCASE AND sql NOT NULL ORDER BY rowid"
        return {"definition": ";\n".join(row["sql"] for row in self._all(sql, table)), "row_count": count}

    @tool(read_only=True)
    def query_sql(self, sql: Script) -> dict[str, Any]:
        """Run one SQLite SELECT and return up to 200 rows. It cannot change anything.

        Args:
            sql: The statement. date('now') is today's local date.
        """
        statements = list(split(sql))
        if len(statements) != 1:
            raise ToolError(f"`sql` must hold one statement, not {len(statements)}.")
        return _rows(self._run(statements, write=False)[0])

    @tool
    def execute_sql(self, sql: Script) -> dict[str, Any]:
        """Run SQLite statements that change data or the schema. If one fails, none takes effect.

        Args:
            sql: One or more statements, separated by semicolons. Add RETURNING to see new ids.
        """
        statements = list(split(sql))
        if statements and statements[0].verb == "begin" and statements[-1].verb in ("commit", "end"):
            statements = statements[1:-1]
        if not 1 <= len(statements) <= MAX_STATEMENTS:
            raise ToolError(f"`sql` must hold 1 to {MAX_STATEMENTS} statements, not {len(statements)}.")
        outcomes = self._run(statements, write=True)
        shown = [_rows(outcome) for outcome in outcomes if outcome.rows is not None]
        earlier = {"earlier_results": shown[:-1]} if shown[1:] else {}
        return {"rows_changed": sum(outcome.changed for outcome in outcomes), **earlier, **(shown[-1] if shown else {})}

    @tool(read_only=True)
    def select_rows(
        self,
        table: Name,
        columns: Annotated[tuple[Name, ...], Field(max_length=500)] = (),
        where: Conditions = (),
        joins: Annotated[tuple[Join, ...], Field(max_length=8)] = (),
        order_by: Annotated[tuple[Order, ...], Field(max_length=8)] = (),
        limit: Annotated[int, Field(ge=1, le=MAX_ROWS)] = 50,
        offset: Annotated[int, Field(ge=0, le=10**9)] = 0,
    ) -> dict[str, Any]:
        """Read rows from a table without writing SQL. For sums, counts and groups, use `query_sql`.

        Args:
            table: The table or view to read.
            columns: The columns to return, as "table.column" in a join. All if left out.
            where: Conditions that must all hold.
            joins: Other tables to join. Where a column's name repeats, the later one ends in _2.
            order_by: How to sort the rows.
            limit: The most rows to return.
            offset: How many rows to skip.
        """
        tables = [table, *(join.table for join in joins)]
        condition, values = filtered(where, tables)
        wanted = ", ".join(column_of(name, tables) for name in columns) or "*"
        order = ", ".join(column_of(each.column, tables) + " DESC" * each.descending for each in order_by)
        sql = f"SELECT {wanted} FROM {joined(table, joins)}{condition}{order and ' ORDER BY '}{order} LIMIT ? OFFSET ?"
        outcome = self._run([Statement(sql, (*values, limit + 1, offset))], write=False)[0]
        rows = outcome.rows or []
        return _rows(Outcome(rows[:limit], outcome.truncated or len(rows) > limit, 0))

    @tool
    def insert_rows(
        self, table: Name, rows: Annotated[list[Record], Field(min_length=1, max_length=MAX_STATEMENTS)]
    ) -> dict[str, Any]:
        """Add rows to a table, and return them with their new ids. If one is refused, none is added.

        Args:
            table: The table to add to.
            rows: The new rows, each an object from column name to value. Leave out ids and what has a default.
        """
        statements = []
        for row in rows:
            names, marks = ", ".join(map(quote, row)), ", ".join("?" * len(row))
            sql = f"INSERT INTO {quote(table)} ({names}) VALUES ({marks}) RETURNING *"
            statements.append(Statement(sql, tuple(row.values())))
        added = [row for outcome in self._run(statements, write=True) for row in outcome.rows or ()]
        return {"rows_changed": len(added), "rows": added}

    @tool
    def update_rows(
        self, table: Name, values: Record, where: Annotated[Conditions, Field(min_length=1)]
    ) -> dict[str, Any]:
        """Set columns in every row that meets the conditions, and return those rows as they now are.

        Args:
            table: The table to change.
            values: An object from column name to new value. Values are stored as given, not read as SQL.
            where: Conditions that must all hold.
        """
        assignments = ", ".join(f"{quote(name)} = ?" for name in values)
        return self._change(f"UPDATE {quote(table)} SET {assignments}", list(values.values()), table, where)

    @tool
    def delete_rows(self, table: Name, where: Annotated[Conditions, Field(min_length=1)]) -> dict[str, Any]:
        """Delete every row that meets the conditions, and return the deleted rows.

        Args:
            table: The table to delete from.
            where: Conditions that must all hold.
        """
        return self._change(f"DELETE FROM {quote(table)}", [], table, where)

    def _change(self, sql: str, values: list[Any], table: str, where: Sequence[Condition]) -> dict[str, Any]:
        condition, more = filtered(where, [table])
        outcome = self._run([Statement(f"{sql}{condition} RETURNING *", values + more)], write=True)[0]
        return {"rows_changed": outcome.changed, **_rows(outcome)}

    def _outline(self, name: str, type: str) -> dict[str, Any]:
        try:
            columns = [row["name"] for row in self._all("SELECT name FROM pragma_table_xinfo(?)", name)]
        except ToolError as broken:  # a view outlives the tables that it reads
            return {"name": name, "type": type, "error": str(broken).partition(". ")[0]}
        return {"name": name, "type": type, "columns": columns}

    def _all(self, sql: str, *values: Any) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = []
        while True:
            outcome = self._run([Statement(f"{sql} LIMIT -1 OFFSET {len(rows)}", values)], write=False)[0]
            rows += outcome.rows or ()
            if not outcome.truncated:
                return rows

    def _run(self, statements: list[Statement], write: bool) -> list[Outcome]:
        try:
            return self.database.run(statements, self.now, write=write)
        except SqlError as error:
            which = f" in number {error.index + 1} of {len(statements)}" if statements[1:] and error.index >= 0 else ""
            hint = next((hint for sign, hint in _HINTS.items() if sign in str(error)), "")
            raise ToolError(f"SQL error{which}: {error}.{hint}") from None


def _rows(outcome: Outcome) -> dict[str, Any]:
    return {"rows": outcome.rows or []} | ({"truncated": True} if outcome.truncated else {})
