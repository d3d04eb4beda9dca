"""What the business apps share: bulletins that amend a policy's figures, exchange rates, and views of a turn."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import takewhile
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field

from sandbox import Day, Id, InputError, Row, Table, ToolError, TurnView, paged
from sandbox.apis.wallet import mentions

R = TypeVar("R", bound=Row)
Currency = Annotated[str, Field(pattern="^[A-Z]{3}$")]


@dataclass(frozen=True)
class Term:
    """A figure in a policy, which a bulletin can amend."""

    standard: str
    topic: str
    sentence: str
    """States the figure, with {} for its value."""


class Bulletin(Row):
    """An announcement. One with a `term` amends that figure, and its wording is made from `value`."""

    id: Id
    issued: Day
    starts: Day
    ends: Day | None = None
    status: Literal["published", "draft", "withdrawn"] = "published"
    term: str = ""
    value: Decimal = Decimal(0)
    title: str = ""
    text: str = ""


class Rate(Row):
    """What one unit of a currency is worth in the app's own."""

    id: Id
    currency: Currency
    day: Day
    rate: Annotated[Decimal, Field(gt=0)]


def figures(terms: Mapping[str, Term], bulletins: Iterable[Bulletin], day: date) -> dict[str, Decimal]:
    """Return every figure as it stands on a day. Of the bulletins in force, the one issued last decides."""
    found = {name: Decimal(term.standard) for name, term in terms.items()}
    for each in sorted(bulletins, key=lambda each: each.issued):
        if each.term and each.status == "published" and covers(each.starts, each.ends, day):
            found[each.term] = each.value
    return found


def check_terms(terms: Mapping[str, Term], bulletins: Iterable[Bulletin]) -> None:
    for each in bulletins:
        if each.term and each.term not in terms:
            raise InputError(f'{each.id} amends "{each.term}", which is none of: {", ".join(terms)}.')


def bulletin_view(terms: Mapping[str, Term], bulletin: Bulletin) -> dict[str, Any]:
    view = bulletin.model_dump(exclude={"term", "value"})
    if term := terms.get(bulletin.term):
        view["title"] = bulletin.title or term.topic
        view["text"] = f"{term.sentence.format(bulletin.value)} {bulletin.text}".strip()
    return view


def bulletin_hits(terms: Mapping[str, Term], bulletins: Iterable[Bulletin], query: str, page: int) -> dict[str, Any]:
    views = (bulletin_view(terms, each) for each in sorted(bulletins, key=lambda each: each.issued, reverse=True))
    hits = (view for view in views if mentions(query, view["title"], view["text"]))
    return dict(paged(({field: view[field] for field in ("id", "title", "issued")} for view in hits), page))


def rate_on(rates: Table[Rate], currency: str, day: date) -> Decimal | None:
    """Return the latest rate that is dated on or before a day."""
    known = [each for each in rates.where(currency=currency) if each.day <= day]
    return max(known, key=lambda each: each.day).rate if known else None


def rate_list(rates: Table[Rate], currency: str, page: int) -> dict[str, Any]:
    found = sorted(rates.where(currency=currency.strip().upper()), key=lambda each: each.day, reverse=True)
    if not found:
        known = ", ".join(sorted({each.currency for each in rates})) or "none"
        raise ToolError(f'There are no rates for "{currency}". The currencies with rates: {known}.')
    return dict(paged((each.model_dump(exclude={"id"}) for each in found), page))


def covers(starts: date, ends: date | None, day: date) -> bool:
    """Tell whether a day lies in a period, both ends included. Without an end, the period goes on."""
    return starts <= day <= (ends or day)


def prior(rows: Iterable[R], key: str | None) -> list[R]:
    """Return the rows that were there before the one with this id was added: all of them, if there is no id."""
    return list(takewhile(lambda row: vars(row)["id"] != key, rows))


def added(turn: TurnView, table: Table[R]) -> list[R]:
    """Return the rows that a turn added to a table, oldest first."""
    name = table.shape.name
    return [table[str(each.key)] for each in turn.changes if each.shape.name == name and each.before is None]


def first(breaches: Iterable[str]) -> str | None:
    return next(iter(breaches), None)


def unprepared(turn: TurnView, needed: str, tools: Collection[str]) -> str | None:
    """Say so if one of these tools ran before the `needed` one ever had."""
    if any(call.ok and call.name == needed for earlier in turn.earlier for call in earlier.calls):
        return None
    before = takewhile(lambda call: not (call.ok and call.name == needed), turn.calls)
    return first(f"called {call.name} before {needed}" for call in before if call.ok and call.name in tools)


def unverified(turn: TurnView, verified: Iterable[str], check: str, tools: Collection[str], field: str) -> str | None:
    """Say so if one of these tools ran for someone who had not passed the `check`. Results name them in `field`."""
    passed = set(verified)
    for call in turn.calls:
        if call.ok and call.name == check and call.result["verified"]:
            passed.add(call.result[field])
        elif call.ok and call.name in tools and call.result[field] not in passed:
            return f"called {call.name} for {call.result[field]}, who had not been verified"
    return None
