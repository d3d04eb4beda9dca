"""Rows, and the markers that say how their fields are identified, linked and compared."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict
from typing_extensions import TypeAliasType

from sandbox.errors import InputError
from sandbox.world.store import Compare, Shape

T = TypeVar("T")


@dataclass(frozen=True)
class _Identity:
    issued: bool


@dataclass(frozen=True)
class _RefersTo:
    kind: str


@dataclass(frozen=True)
class Seen:
    """Marks a field that other people see, so that a wrong value is lasting harm even once it is put right.

    With `Annotated[Moment, Seen(by="guests")]`, they see it only while the field `guests` is not empty.
    """

    by: str = ""


Id = Annotated[str, _Identity(issued=True)]
"""A row's id, issued by its table. New rows match gold's whatever ids they got."""
Serial = Annotated[int, _Identity(issued=True)]
"""Like `Id`, for an API whose ids are integers."""
Key = Annotated[str, _Identity(issued=False)]
"""A row's id when callers choose it, such as a path."""
Exact = Annotated[T, Compare.EXACT]
Unordered = Annotated[T, Compare.UNORDERED]
Ignored = Annotated[T, Compare.IGNORED]
Incidental = Annotated[T, Compare.INCIDENTAL]
FreeText = Annotated[str, Compare.FREE_TEXT]

if TYPE_CHECKING:
    Ref = TypeAliasType("Ref", str, type_params=(T,))
else:

    class Ref:
        """`Ref[Plant]` or `Ref["Plant"]` is the id of a Plant, and `Ref[Row]` that of any row.

        It is an integer if Plant's id is a `Serial`. Before Plant is defined, say so with `Ref["Plant", int]`.
        """

        def __class_getitem__(cls, target):
            target, held = target if isinstance(target, tuple) else (target, int if _is_numbered(target) else str)
            kind = target if isinstance(target, str) else target.__name__
            return Annotated[held, _RefersTo("*" if kind == "Row" else kind)]


class Row(BaseModel):
    """One frozen record of an app's state."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        defer_build=True,
        validate_by_name=True,
    )

    append_only: ClassVar[bool] = False
    """Set for what cannot be taken back, such as a sent message: only incidental fields may then change."""
    incidental: ClassVar[bool] = False
    """Set for state that counts only where an episode asks, such as a login."""


@dataclass(frozen=True)
class RowType:
    """What a table knows about its rows."""

    row: type[Row]
    shape: Shape
    key: str
    """The field that identifies a row, or nothing."""
    noun: str
    uncounted: frozenset[str]
    """The fields whose change is not a write."""
    numbered: bool
    """Whether its ids are integers."""

    @property
    def texts(self) -> list[str]:
        """The fields that hold text, whatever it looks like."""
        return [name for name, info in self.row.model_fields.items() if _is_text(info.annotation)]


@lru_cache(maxsize=1024)
def describe(row: type[Row], name: str) -> RowType:
    """Read a row class's markers for the table called `name`."""
    row.model_rebuild()
    key, kind = "", ""
    refs: dict[str, tuple[str, ...]] = {}
    compare: dict[str, Compare] = {}
    seen: dict[str, str] = {}
    for field, info in row.model_fields.items():
        for marker in (*info.metadata, *_markers(info.annotation, (row,))):
            if isinstance(marker, _Identity) and not key and marker in info.metadata:
                key, kind = field, row.__name__ if marker.issued else ""
                if marker.issued:
                    refs[field] = (name,)
            elif isinstance(marker, _Identity) and marker.issued:
                refs[field] = ("*",)
            elif isinstance(marker, _RefersTo):
                refs[field] = (*refs.get(field, ()), marker.kind)
            elif isinstance(marker, Compare):
                compare.setdefault(field, marker)
            elif isinstance(marker, Seen) and marker in info.metadata:
                seen[field] = marker.by or field
    if unknown := sorted({*seen.values()} - row.model_fields.keys()):
        raise InputError(f'{row.__name__} has Seen(by="{unknown[0]}"), but no such field.')
    noun = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", row.__name__).lower()
    uncounted = frozenset(field for field, how in compare.items() if how in (Compare.IGNORED, Compare.INCIDENTAL))
    shape = Shape(name, kind, refs, compare, row.incidental, row.append_only, seen)
    return RowType(row, shape, key, noun, uncounted, _is_numbered(row))


def holds_decimals(row: object) -> bool:
    fields = row.model_fields.values() if isinstance(row, type) and issubclass(row, Row) else ()
    return any(Decimal in (info.annotation, *_markers(info.annotation, ())) for info in fields)


def _is_numbered(row: object) -> bool:
    fields = row.model_fields.values() if isinstance(row, type) and issubclass(row, Row) else ()
    return any(info.annotation is int and _Identity(issued=True) in info.metadata for info in fields)


def _is_text(annotation: Any) -> bool:
    parts = get_args(annotation)
    if get_origin(annotation) is Annotated:
        return _is_text(parts[0])
    if get_origin(annotation) is Literal:
        return all(isinstance(part, str | None) for part in parts)
    return all(part is type(None) or _is_text(part) for part in parts) if parts else annotation is str


def _markers(annotation: Any, within: tuple[type, ...]) -> Iterator[Any]:
    """Yield the markers inside unions and containers, and the references inside nested models."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        if annotation not in within:
            for info in annotation.model_fields.values():
                nested = (*info.metadata, *_markers(info.annotation, (*within, annotation)))
                yield from (marker for marker in nested if not isinstance(marker, Compare))
        return
    for part in get_args(annotation):
        yield part
        yield from _markers(part, within)
