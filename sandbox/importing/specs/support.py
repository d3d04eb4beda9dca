"""The functions that a written plugin may need. Their source is copied into it, so that it can be edited whole."""

from collections.abc import Iterable
from typing import Any

from sandbox.errors import ToolError


def given(**fields: Any) -> dict[str, Any]:
    """Leave out what the caller left out."""
    return {name: value for name, value in fields.items() if value is not None}


def matching(rows: Iterable[Any], **wanted: Any) -> list[Any]:
    """Keep the rows with these values. None asks for nothing, and a list on either side means any of its values."""

    def values(value: Any) -> tuple[Any, ...]:
        return value if isinstance(value, tuple) else (value,)

    asked = {name: values(value) for name, value in wanted.items() if value not in (None, ())}
    return [
        row for row in rows if all(any(each in asked[name] for each in values(getattr(row, name))) for name in asked)
    ]


def one(rows: Iterable[Any], noun: str, /, **wanted: Any) -> Any:
    """Return the row with these values, or refuse the call."""
    for row in rows:
        if all(getattr(row, name) == value for name, value in wanted.items()):
            return row
    raise ToolError(
        f"There is no {noun} with " + ", ".join(f'{name} "{value}"' for name, value in wanted.items()) + "."
    )


def containing(rows: Iterable[Any], words: str | None) -> list[Any]:
    """Keep the rows whose text has all these words."""
    texts = ((row, " ".join(each for _, each in row if isinstance(each, str)).casefold()) for row in rows)
    return [row for row, text in texts if all(word in text for word in (words or "").casefold().split())]


def within(rows: Iterable[Any], field: str, low: Any = None, high: Any = None) -> list[Any]:
    """Keep the rows whose field lies between two values, both included."""
    if low is not None:
        rows = [row for row in rows if getattr(row, field) is not None and getattr(row, field) >= low]
    if high is not None:
        rows = [row for row in rows if getattr(row, field) is not None and getattr(row, field) <= high]
    return list(rows)


def window(
    rows: list[Any],
    size: int | None,
    *,
    page: int | None = None,
    offset: int | None = None,
    after: Any = None,
    key: str = "id",
) -> tuple[list[Any], bool]:
    """Return one page of rows, and whether more follow. Pages count from 1, and a cursor is the last row's id."""
    size = size if size and size > 0 else 30
    start = max(offset or 0, 0) + max((page or 1) - 1, 0) * size
    if after:
        ids = [str(getattr(row, key)) for row in rows]
        if after not in ids:
            raise ToolError(f'"{after}" is no cursor of this list. Leave it out to start from the beginning.')
        start += ids.index(after) + 1
    return rows[start : start + size], start + size < len(rows)
