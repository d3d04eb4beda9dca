"""Where in a result the rows are: at the top, or wrapped as in `{data: [...], has_more: true}`."""

from typing import NamedTuple

from sandbox.importing.specs.names import singular, snake
from sandbox.importing.specs.schemas import Schema, as_object

_WRAPPERS = ("data", "items", "results", "result", "records", "value", "values", "content", "entries", "embedded")


class Held(NamedTuple):
    keys: tuple[str, ...]
    """The properties that lead to the rows."""
    row: Schema


def listed(result: Schema, noun: str) -> Held | None:
    """Find the rows in a result that lists them."""
    if result.get("type") == "array":
        row = as_object(result["items"])
        return Held((), row) if row.get("type") in ("object", None) else None
    properties = result.get("properties", {})
    if "id" in properties:
        return None
    named = [name for name in properties if wraps(name, noun)]
    arrays = [name for name, part in properties.items() if part.get("type") == "array"]
    for name in named or (arrays if len(arrays) == 1 and len(properties) <= 6 else ()):
        if inner := listed(properties[name], noun):
            return Held((name, *inner.keys), inner.row)
    return None


def single(result: Schema, noun: str) -> Held:
    """Find the row in a result that shows one."""
    properties = result.get("properties", {})
    for name, part in () if "id" in properties or len(properties) > 4 else properties.items():
        if wraps(name, noun) and "properties" in as_object(part):
            return Held((name,), as_object(part))
    return Held((), result)


def wraps(name: str, noun: str) -> bool:
    return snake(name) in _WRAPPERS or f"_{noun}".endswith(f"_{singular(snake(name))}")
