"""Values worth passing again, so that calls get past look-ups: from the starting world, results and earlier calls."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from random import Random
from typing import NamedTuple

from pydantic_core import to_jsonable_python

from sandbox.calls import Json
from sandbox.world.tool import Tool
from sandbox.world.world import Origin

_MOST = 30
Keys = tuple[str | int, ...]


class Label(NamedTuple):
    """Where values were met."""

    context: str
    field: str
    text: bool


class Pool:
    """The values met so far in one sequence of calls."""

    def __init__(self, values: Mapping[Label, tuple[Json, ...]] | None = None) -> None:
        self._values = dict(values or {})
        self._last: Label | None = None

    @classmethod
    def of(cls, origin: Origin) -> "Pool":
        pool = cls()
        for stores in origin.stores.values():
            for attribute, store in stores.items():
                for row in list(store.rows())[:_MOST]:
                    pool.add(attribute, to_jsonable_python(dict(row), fallback=str, bytes_mode="hex"))
        for name, (_, tool) in origin.tools.items():
            for parameter, value in _hints(tool):
                pool.add(name, {parameter: value})
        return pool

    def fork(self) -> "Pool":
        return Pool(self._values)

    def add(self, context: str, data: Json) -> None:
        for keys, value in values_in(data):
            *above, field = [key for key in keys if isinstance(key, str)] or ["id"]
            label = Label(" ".join([context, *above]), field, isinstance(value, str))
            held = self._values.get(label, ())
            if len(held) < _MOST and value not in held:
                self._values[label] = (*held, value)

    def mixed(self, tool: str, name: str, value: Json, schema: Json, random: Random, chance: float) -> Json:
        """Return a drawn value with some of its parts swapped for values that were met under a similar name."""
        schema = schema if isinstance(schema, dict) else {}
        if isinstance(value, dict) and "properties" not in schema:  # its keys are data too, such as column names
            keys = (self.mixed(tool, "column key name", key, {}, random, chance) for key in value)
            value = dict(zip(keys, value.values(), strict=True))
        if isinstance(value, dict):
            parts = schema.get("properties", {})
            return {key: self.mixed(tool, key, part, parts.get(key), random, chance) for key, part in value.items()}
        if isinstance(value, list):
            return [self.mixed(tool, name, part, schema.get("items"), random, chance) for part in value]
        if isinstance(value, bool | None) or "enum" in schema:
            return value
        labels = [label for label in self._values if label.text == isinstance(value, str)]
        weights = [_affinity(tool, name, label) for label in labels]
        # A value that nothing in the pool is named like is more often left as it was drawn.
        if not labels or random.random() > (chance if max(weights) >= 8 else chance / 2):
            return value
        # Two parameters of one call often take the same kind of thing, as in a move or a comparison.
        if not (self._last and self._last in labels and max(weights) < 8 and random.random() < 0.5):
            self._last = random.choices(labels, weights)[0]
        return random.choice(self._values[self._last])


def values_in(data: Json, keys: Keys = ()) -> Iterator[tuple[Keys, Json]]:
    """Yield the texts and numbers that could be passed again, with the keys that lead to each."""
    if isinstance(data, dict):
        for key, part in list(data.items())[:_MOST]:
            yield from values_in(part, (*keys, key))
    elif isinstance(data, list):
        for index, part in enumerate(data[:10]):
            yield from values_in(part, (*keys, index))
    elif (isinstance(data, str) and 0 < len(data) <= 200) or (type(data) in (int, float) and abs(data) < 10**7):
        yield keys, data


def _hints(tool: Tool) -> Iterator[tuple[str, Json]]:
    """Yield the examples that a tool's descriptions quote, and the constants that its code may compare with."""
    for name, schema in tool.schema["function"]["parameters"]["properties"].items():
        yield from ((name, text) for text in re.findall(r'"([^"]+)"', schema.get("description", "")))
    constants = getattr(getattr(tool.function, "__code__", None), "co_consts", ())
    yield from (("constant", each) for each in constants if type(each) in (int, float, str) and len(str(each)) < 20)


@lru_cache(maxsize=2**16)
def _affinity(tool: str, parameter: str, label: Label) -> float:
    wanted, field, context = _words(parameter), _words(label.field), _words(label.context)
    score = len(wanted & (field | context)) + (wanted == field) + bool(_words(tool) & context) / 2
    return float(12 ** (score + (field == {"id"} and bool(wanted & context))))


def _words(name: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[a-z]+", name.lower())}
