"""Values that know where they come from, so that gold's `$ref`, `$value` and `$slot` forms write themselves."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from sandbox.calls import Json
from sandbox.text.mentions import leaves, spelled


class Unfit(Exception):
    """The world or the conversation does not suit a template just now. That is no bug: another one is tried."""


class TemplateBug(Exception):
    """A bug in a template."""


@dataclass(frozen=True)
class Value:
    """A slot, a part of a result, or something worked out from those."""

    value: Any
    form: Json
    """How it is written in gold."""
    paths: tuple[str, ...] = ()
    """The parts of results that it comes from."""
    withheld: tuple[str, ...] = ()
    """The withheld slots that it comes from."""
    claims: tuple[tuple[Json, ...], ...] = ()
    """Groups of plain values in it. The agent must be able to know one of each group."""
    own: Collection[Json] = ()
    """What gold itself wrote into the world. Reading that back is no look-up."""

    def __format__(self, spec: str) -> str:
        return format(self.value, spec)

    def __getitem__(self, key: str | int) -> "Value":
        part = self.value[key]
        if isinstance(part, str) and to_the_minute(part) in self.own:
            return Value(part, part, own=self.own)
        return looked_up(part, f"{self.form['$ref']}.{key}", self.own)

    def rows(self) -> list["Value"]:
        """Return the items of a list, or of a result that has only one page."""
        if isinstance(self.value, dict) and self.value.get("pages", 1) > 1:
            raise Unfit("a result has several pages")
        items = self["items"] if isinstance(self.value, dict) else self
        return [items[at] for at in range(len(items.value))]

    def one(self, fits: Callable[[Any], object] = lambda row: True, /, **fields: object) -> "Value":
        """Return the only row that fits. Test just what the user said, so that a second such row is noticed."""
        wanted = {name: plain(value) for name, value in fields.items()}.items()
        found = [row for row in self.rows() if all(row.value.get(k) == v for k, v in wanted) and fits(row.value)]
        if len(found) != 1:
            raise Unfit(f"the request fits {'several rows' if found else 'no row'}")
        return found[0]


@dataclass(frozen=True, kw_only=True)
class Slot(Value):
    """A part of a request that the user may hold back, get wrong, change, or leave to be found."""

    name: str
    words: str
    written: str
    """Its wording in a text or a note, which must hold on any day."""
    question: str = ""
    asks: tuple[str, ...] = ()
    noun: str = ""
    vague: str = ""
    role: str = ""
    """How the user gives it apart from the request, as in "send it to {}", where it could be taken for another slot."""
    other: "Slot | None" = None


def looked_up(value: Json, path: str, own: Collection[Json]) -> Value:
    return Value(value, {"$ref": path}, (path,), own=own)


def to_the_minute(value: str) -> str:
    return re.sub(r"(\d\d:\d\d):00$", r"\1", value)


def derive(value: object, /, *sources: Value) -> Value:
    """Return a value that is worked out from slots or results. With no source, it follows from the user's words."""
    paths = tuple(dict.fromkeys(path for source in sources for path in source.paths))
    form = {"$value": plain(value), "from": list(paths) if paths[1:] else paths[0]} if paths else plain(value)
    withheld = _withheld(sources)
    return Value(value, _needing(withheld, form), paths, withheld)


def text(example: str | Value, /, *has: object, lacks: Sequence[object] = ()) -> Value:
    """Return free text. Any wording passes that holds each of `has` (one from a list) and none of `lacks`."""
    form = {"$text": plain(example), "has": form_of(has)} | ({"lacks": plain(lacks)} if lacks else {})
    groups = [tuple(leaves(plain(entry))) for entry in has if not any(parts(entry))]
    withheld = _withheld(list(parts(example)))
    return Value(plain(example), _needing(withheld, form), withheld=withheld, claims=tuple(groups))


def filled(pattern: str, /, *values: Value) -> Value:
    """Return text, such as a query, with a value at each `{}`."""
    pieces = [f"${{{each.paths[0]}}}" if each.form == {"$ref": "".join(each.paths)} else plain(each) for each in values]
    whole, withheld = pattern.format(*(spelled(plain(each)) for each in values)), _withheld(values)
    form = {"$format": pattern.format(*map(spelled, pieces))}
    return Value(whole, _needing(withheld, whole if form["$format"] == whole else form), withheld=withheld)


def either(first: object, /, *others: object) -> Value:
    """Return alternatives, any of which is right."""
    return Value(plain(first), {"$any": form_of([first, *others])}, claims=tuple(claims_in(first)))


def plain(value: Any) -> Json:
    """Return the JSON that a tool is given."""
    if isinstance(value, Value):
        return plain(value.value)
    if isinstance(value, datetime | time):
        return value.isoformat(timespec="minutes")
    if isinstance(value, date):
        return value.isoformat()
    return float(value) if isinstance(value, Decimal) else _mapped(plain, value)


def form_of(value: Any) -> Json:
    """Return the JSON that gold holds."""
    if isinstance(value, Value):
        return value.form
    return _mapped(form_of, value) if isinstance(value, dict | list | tuple) else plain(value)


def parts(value: Any) -> Iterator[Value]:
    return (leaf for leaf in leaves(value) if isinstance(leaf, Value))


def claims_in(value: Any) -> Iterator[tuple[Json, ...]]:
    for leaf in leaves(value):
        yield from leaf.claims if isinstance(leaf, Value) else [(plain(leaf),)]


def _mapped(change: Callable[[Any], Json], value: Any) -> Json:
    if isinstance(value, dict):
        return {key: change(part) for key, part in value.items()}
    return [change(part) for part in value] if isinstance(value, list | tuple) else value


def _withheld(sources: Sequence[Value]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for source in sources for name in source.withheld))


def _needing(withheld: Sequence[str], form: Json) -> Json:
    return {"$slot": list(withheld), "is": form} if withheld else form
