"""Types that many apps need for fields, arguments and results: money, times and pages."""

from collections.abc import Iterable
from datetime import date, datetime
from decimal import ROUND_HALF_EVEN, Context, Decimal, DivisionByZero, InvalidOperation, Overflow
from typing import Annotated, Any, Generic, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, WithJsonSchema
from typing_extensions import TypedDict

from sandbox.errors import ToolError

T = TypeVar("T")
_CENT = Decimal("0.01")
ARITHMETIC = Context(28, ROUND_HALF_EVEN, -999_999, 999_999, 1, 0, [], [DivisionByZero, InvalidOperation, Overflow])
"""Python's default context, for `localcontext`: other code in the process may have changed the thread's own."""


def _cents(amount: Decimal) -> Decimal:
    if amount.adjusted() >= 12:
        raise ValueError("the amount is too large")
    cents = amount.quantize(_CENT, context=ARITHMETIC.copy())
    if cents != amount:
        raise ValueError("an amount has at most two decimal places")
    return cents if cents else cents.copy_abs()


def _written(value: Any) -> Any:
    """Refuse bare numbers, which pydantic would read as seconds since 1970."""
    if isinstance(value, int | float) or (isinstance(value, str) and value[4:5] != "-"):
        raise ValueError("write a date as 2031-03-04, and a date with a time as 2031-03-04T15:30")
    return value


def _near(day: date) -> date:
    if not 1900 <= day.year <= 2200:
        raise ValueError("the year must be between 1900 and 2200")
    return day


def _local(moment: datetime, info: ValidationInfo) -> datetime:
    _near(moment)
    if moment.tzinfo is None:
        return moment
    if info.context is None:
        raise ValueError("write the local time, without an offset")
    local = moment.astimezone(info.context.zone).replace(tzinfo=None)
    _near(local)
    return local


Money = Annotated[Decimal, AfterValidator(_cents), WithJsonSchema({"type": "number"})]
"""An exact amount with two decimal places."""
Day = Annotated[date, BeforeValidator(_written), AfterValidator(_near)]
"""A date that is safe to calculate with."""
Moment = Annotated[
    datetime,
    BeforeValidator(_written),
    AfterValidator(_local),
    WithJsonSchema({"type": "string", "examples": ["2031-03-04T15:30"]}),
]
"""A date and time on the world's own clock, comparable with `App.now`. An argument with an offset is converted."""
PageNumber = Annotated[int, Field(ge=1, description="Which page of results to show, from 1.")]


class Page(TypedDict, Generic[T]):
    items: list[T]
    page: int
    pages: int
    total: int


def paged(items: Iterable[T], page: int = 1, size: int = 10) -> Page[T]:
    """Return one page of a long result, with the counts that tell a model whether there is more."""
    found = list(items)
    pages = max(1, -(-len(found) // size))
    if not 1 <= page <= pages:
        raise ToolError(f"There is no page {page}: the last is {pages}.")
    return {"items": found[(page - 1) * size : page * size], "page": page, "pages": pages, "total": len(found)}
