"""A turn's `events`, checked against the world's tables."""

from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import ValidationError

from sandbox.calls import Json
from sandbox.episode.schema import EventSpec
from sandbox.errors import suggest
from sandbox.world.events import Arrival, Event
from sandbox.world.store import DataError
from sandbox.world.table import Single, Table
from sandbox.world.world import Origin


def events_of(specs: Sequence[EventSpec], origin: Origin, turn: int) -> tuple[Event, ...]:
    """Return a turn's events. A DataError's message continues "turn N …"."""
    events = []
    for place, spec in enumerate(specs):
        try:
            arrivals = list(_arrivals(spec, origin, f"{turn + 1}{place + 1:02}"))
            where = {name: _typed(_table(spec.after_write, origin), name, value) for name, value in spec.where.items()}
            events.append(Event(arrivals, spec.after_write and _table(spec.after_write, origin).shape.name, where))
        except DataError as error:
            raise DataError(f"has an event that cannot happen: {error}", "events", place) from None
    return tuple(events)


def _arrivals(spec: EventSpec, origin: Origin, number: str) -> Iterator[Arrival]:
    if not (spec.rows or spec.remove):
        raise DataError("it changes nothing. Give it `rows` or `remove`.")
    for name, rows in spec.rows.items():
        table = _table(name, origin)
        app, _, attribute = name.partition(".")
        kind = table.row_type
        for count, row in enumerate(rows if isinstance(rows, list) else [rows], 1):
            fields = {field: _typed(table, field, value) for field, value in row.items()}
            # No table issues an id with a letter before its number, so the agent's own ids stay as they are.
            own = f"{kind.noun.replace(' ', '_')}_e{number}{count}" if isinstance(table, Table) else ""
            key = fields.get(kind.key, own) if own else ""
            table.fork().arrive(key, fields)  # so that a new row that lacks a field is found now, and not in a step
            yield Arrival(app, attribute, key, fields)
    for name, keys in spec.remove.items():
        if not isinstance(_table(name, origin), Table):
            raise DataError(f"it removes the one row of {name}.")
        app, _, attribute = name.partition(".")
        yield from (Arrival(app, attribute, key, None) for key in keys)


def _table(name: str, origin: Origin) -> Table[Any] | Single[Any]:
    tables = {
        f"{app}.{attribute}": store
        for app, stores in origin.stores.items()
        for attribute, store in stores.items()
        if isinstance(store, Table | Single)
    }
    if name not in tables:
        raise DataError(f'it names "{name}", which is no table.{suggest(name, tables)}')
    return tables[name]


def _typed(table: Table[Any] | Single[Any], name: str, value: Json) -> Any:
    row = table.row_type.row
    if name not in row.model_fields:
        raise DataError(
            f'it names the field "{name}", which {table.shape.name} lacks.{suggest(name, row.model_fields)}'
        )
    try:
        return getattr(row.__pydantic_validator__.validate_assignment(row.model_construct(), name, value), name)
    except ValidationError as invalid:
        raise DataError(f"it has a bad {name}, {str(value)[:80]!r}: {invalid.errors()[0]['msg']}.") from None
