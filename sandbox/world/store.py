"""What every kind of state offers the engine: a fork, a way back, and its net changes."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple, Self

from sandbox.calls import Json
from sandbox.errors import InputError


class Compare(Enum):
    """How the state check treats a field. Unmarked text compares trimmed and case-blind."""

    EXACT = "exact"
    UNORDERED = "unordered"
    FREE_TEXT = "free text"
    IGNORED = "ignored"
    INCIDENTAL = "incidental"


@dataclass(frozen=True)
class Shape:
    """What the state check needs to know about one table."""

    name: str
    """Such as `garden.plants`."""
    kind: str = ""
    """The name by which references point here. Empty if keys are chosen by callers, not issued by the world."""
    refs: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each field that holds issued ids, its own included, their kinds or tables' names. `*` stands for any kind."""
    compare: Mapping[str, Compare] = field(default_factory=dict)
    incidental: bool = False
    kept: bool = False
    """Whether a row, once added, cannot be taken back."""
    seen: Mapping[str, str] = field(default_factory=dict)
    """The fields that other people see, each with the field that is empty while nobody does."""


class Change(NamedTuple):
    """One row at the episode's start and now. None stands for a row that does not exist."""

    shape: Shape
    key: Hashable
    before: Mapping[str, Any] | None
    after: Mapping[str, Any] | None

    @property
    def table(self) -> str:
        """Such as `garden.plants`."""
        return self.shape.name


class DataError(InputError):
    """A fault in a world's data, with the keys that lead to it so that the loader can name the line."""

    def __init__(self, message: str, *keys: str | int) -> None:
        super().__init__(message)
        self.keys = keys


class Store(ABC):
    """A piece of an app's state. `Table` is one; subclass this for state that is not rows, such as a database.

    The loaded store is shared by every rollout and thread, and is only ever forked.
    """

    _journal: dict["Store", Any]

    @classmethod
    @abstractmethod
    def load(cls, name: str, data: Json, folder: Path, *parameters: Any) -> Self:
        """Build the starting state from a world's `data`, which is None where the world has none.

        `name` is `app.attribute`, `folder` is where relative paths start, and `parameters` are the type arguments
        in the app's annotation. Raise InputError for bad data.
        """

    @abstractmethod
    def fork(self) -> Self:
        """Return an independent copy."""

    @abstractmethod
    def snapshot(self) -> Any:
        """Return whatever `restore` needs to come back to the present state."""

    @abstractmethod
    def restore(self, snapshot: Any) -> None:
        """Undo a failed call."""

    @abstractmethod
    def commit(self, snapshot: Any) -> bool:
        """Keep a call's work, and say whether it changed anything that is not incidental."""

    @abstractmethod
    def changes(self) -> Iterable[Change]:
        """Return the rows that may differ from the start."""

    def recent_changes(self) -> Iterable[Change]:
        """Return at least the rows touched in this turn. Overriding it, with `begin_turn`, only saves time."""
        return self.changes()

    def begin_turn(self) -> None:  # noqa: B027 (optional)
        """Forget which rows are recent."""

    def rows(self) -> Iterable[Mapping[str, Any]]:
        """Return the starting rows, among which the answer check finds the look-alikes of a right answer."""
        return ()

    def contents(self) -> object:
        """Return whatever decides the starting state, as JSON or bytes. A run is not resumed once this has changed."""
        return list(self.rows())

    def touch(self) -> None:
        """Join the running call, so that a failure is undone. Call this before any change."""
        if self not in self._journal:
            self._journal[self] = self.snapshot()
