"""The tools on offer in a turn, and the cheap private copy of them that each observation carries."""

import copy
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

from sandbox.calls import Json

Parts = list[tuple[int, str | int, Json]]
"""The dicts and lists in a schema, which are all that needs copying. Each has its holder's place, and its key there."""


class Toolset:
    """Tool schemas in OpenAI's shape, shared between rollouts and never changed."""

    def __init__(self, schemas: Iterable[dict[str, Json]] = ()) -> None:
        self.schemas = tuple(schemas)
        self.by_name: dict[str, dict[str, Json]] = {each["function"]["name"]: each for each in self.schemas}

    @classmethod
    def joined(cls, toolsets: Sequence["Toolset"]) -> "Toolset":
        """Return the tools of several sets, sharing what each has worked out for copying."""
        whole = cls(schema for each in toolsets for schema in each.schemas)
        whole._parts = [parts for each in toolsets for parts in each._parts]
        return whole

    def copy(self) -> list[dict[str, Json]]:
        """Return the schemas as an ordinary list that the caller may change."""
        schemas = list(map(dict.copy, self.schemas))
        for at, parts in enumerate(self._parts):
            copies: list[Json] = [schemas[at]]
            for holder, key, part in parts:
                copies[holder][key] = twin = part.copy()
                copies.append(twin)
        return schemas

    def observed(self) -> list[dict[str, Json]]:
        """Return a list that copies the schemas when it is first looked into."""
        listed = _CopiedOnUse(self.schemas)
        listed.source = self
        return listed

    @cached_property
    def _parts(self) -> list[Parts]:
        return list(map(_parts_of, self.schemas))


def _parts_of(schema: dict[str, Json]) -> Parts:
    found: Parts = [(0, "", schema)]
    for at, (_, _, holder) in enumerate(found):
        inside = holder.items() if isinstance(holder, dict) else enumerate(holder)
        found += [(at, key, part) for key, part in inside if isinstance(part, (dict, list))]
    return found[1:]


class _CopiedOnUse(list[dict[str, Json]]):
    """Copying forty schemas costs several steps, and many steps never read them."""

    __slots__ = ("source",)
    source: Toolset | None

    def own(self) -> None:
        source = getattr(self, "source", None)
        if source is not None:
            self.source = None
            list.__init__(self, source.copy())

    def __radd__(self, other: list[Any]) -> list[Any]:
        return other + list(self)

    def __deepcopy__(self, memo: Any) -> Any:
        return _CopiedOnUse(copy.deepcopy(list(self), memo))  # Gymnasium's checker compares a copy's types

    def __reduce_ex__(self, protocol: Any) -> Any:
        return list, (list(self),)


def _owning(method: Callable[..., Any]) -> Callable[..., Any]:
    def call(self: _CopiedOnUse, *arguments: Any, **named: Any) -> Any:
        for each in (self, *arguments):
            if isinstance(each, _CopiedOnUse):
                each.own()
        return method(self, *arguments, **named)

    return call


for _name in (
    *("__add__", "__delitem__", "__getitem__", "__iadd__", "__imul__", "__iter__", "__mul__", "__reversed__"),
    *("__rmul__", "__setitem__", "append", "clear", "copy", "extend", "insert", "pop", "remove", "reverse", "sort"),
):
    setattr(_CopiedOnUse, _name, _owning(getattr(list, _name)))
