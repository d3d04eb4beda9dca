"""Events: what changes a world without being the agent's doing, such as a reply to a text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Arrival(NamedTuple):
    """One row that an event adds, changes or removes."""

    app: str
    table: str
    key: str
    fields: Mapping[str, Any] | None
    """None removes the row."""


@dataclass(frozen=True)
class Event:
    """It happens as its turn begins or, with a `table`, straight after the first call that writes a fitting row."""

    arrivals: Sequence[Arrival]
    table: str = ""
    where: Mapping[str, Any] = field(default_factory=dict)

    def answers(self, table: str, row: Mapping[str, Any]) -> bool:
        return table == self.table and all(_folded(row[name]) == _folded(value) for name, value in self.where.items())


def _folded(value: Any) -> Any:
    return value.strip().casefold() if isinstance(value, str) else value
