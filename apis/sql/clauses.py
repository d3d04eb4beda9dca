"""The parts of the structured tools' statements. Names are always quoted and values always bound."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictFloat, StrictInt, WithJsonSchema

from sandbox import ToolError
from sandbox.apis.sql.syntax import quote

_SCALARS = [{"type": kind} for kind in ("string", "number", "boolean", "null")]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Value = Annotated[
    Annotated[str, Field(max_length=100_000)]
    | StrictBool
    | Annotated[StrictInt, Field(ge=-(1 << 63), lt=1 << 63)]
    | StrictFloat
    | None,
    WithJsonSchema({"anyOf": _SCALARS}),
]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Condition(_Part):
    column: Name = Field(description='The column, or "table.column" in a join.')
    operator: Literal["=", "!=", "<", "<=", ">", ">=", "like", "not like", "in", "not in"] = Field(
        "=", description='How to compare. With "like", % stands for any text and case is ignored.'
    )
    value: Value | Annotated[list[Value], Field(max_length=500)] = Field(
        description='What to compare with: a list for "in" and "not in", or null with "=" and "!=".'
    )


class Join(_Part):
    table: Name = Field(description="The table to join.")
    left: Name = Field(description='A column of an earlier table, as "table.column".')
    right: Name = Field(description="The column of the joined table that must equal it.")
    keep_unmatched: bool = Field(False, description="Also keep rows that have no match in the joined table.")


class Order(_Part):
    column: Name = Field(description='The column, or "table.column" in a join.')
    descending: bool = Field(False, description="Put the largest first.")


def column_of(name: str, tables: Sequence[str]) -> str:
    """Quote a column's name. A dot divides it only after the name of one of the statement's tables."""
    table, _, rest = name.partition(".")
    if rest and table.lower() in (each.lower() for each in tables):
        return f"{quote(table)}.{rest if rest == '*' else quote(rest)}"
    return name if name == "*" else quote(name)


def joined(table: str, joins: Sequence[Join]) -> str:
    tables, sql = [table], quote(table)
    for join in joins:
        tables.append(join.table)
        right = column_of(join.right, tables)
        if right == quote(join.right):
            right = f"{quote(join.table)}.{right}"
        kind = "LEFT JOIN" if join.keep_unmatched else "JOIN"
        sql += f" {kind} {quote(join.table)} ON {column_of(join.left, tables)} = {right}"
    return sql


def filtered(conditions: Sequence[Condition], tables: Sequence[str]) -> tuple[str, list[Any]]:
    """Return a WHERE clause and its values."""
    tests, values = [], []
    for condition in conditions:
        operator: str = condition.operator
        given = condition.value if isinstance(condition.value, list) else [condition.value]
        if isinstance(condition.value, list) and operator not in ("in", "not in"):
            raise ToolError(f'The operator "{operator}" takes one value. Use "in" for a list.')
        if None in given and operator not in ("=", "!="):
            raise ToolError(f'Nothing is "{operator}" null. Use "=" or "!=" to test for null.')
        if None in given:
            operator = "IS" if operator == "=" else "IS NOT"
        tests.append(f"{column_of(condition.column, tables)} {operator} ({', '.join('?' * len(given))})")
        values += given
    return " WHERE " + " AND ".join(tests) if tests else "", values
