"""What every kind of source is read into."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from sandbox.importing.specs.schemas import Schema

Action = Literal["list", "get", "create", "update", "put", "delete"]
"""`put` changes a row, and adds it if there is none."""


@dataclass(frozen=True)
class Parameter:
    name: str
    schema: Schema
    required: bool
    place: str = "body"
    """Or `path`, `query`, `header` or `cookie`."""

    @property
    def needed(self) -> bool:
        """A strict schema requires every parameter, and lets those that are not needed be null."""
        return self.required and not self.schema.get("nullable")


@dataclass(frozen=True)
class Role:
    """What an operation seems to do to a resource, by its path or its name."""

    action: Action
    noun: str
    family: Hashable
    """Shared by the operations that certainly concern one resource."""
    key: str = ""
    """The parameter that says which row."""


@dataclass(frozen=True)
class Operation:
    name: str
    origin: str
    """Where the source has it, such as `GET /pets`."""
    description: str
    writes: bool
    parameters: tuple[Parameter, ...]
    result: Schema
    role: Role | None = None
    parents: Mapping[str, str] = field(default_factory=dict)
    """The parameters that say under what it works, each with the noun that it seems to name."""
    tags: tuple[str, ...] = ()


class LeftOut(NamedTuple):
    """An operation that cannot be a tool."""

    name: str
    reason: str
    tags: tuple[str, ...] = ()
