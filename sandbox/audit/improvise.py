"""Calls that gold never makes, put together from a tool's schema and the values that the episode has shown."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from functools import cached_property
from itertools import chain, islice

from sandbox.audit.turns import GoldTurn, cells, decoded, run
from sandbox.calls import Call, Json, Result
from sandbox.episode.values import mappings
from sandbox.text.mentions import kind_of
from sandbox.world.world import World

_TRIES = 6
_TEXTS = ("Something else", "+15035550199", "someone@example.com", "other.txt")


class Improviser:
    def __init__(self, stage: GoldTurn) -> None:
        self._stage = stage
        self._known: dict[str, list[Json]] = defaultdict(list)
        for move in (move for each in (stage, *stage.following) for move in each.calls):
            for mapping in mappings([move.call.arguments, decoded(move.result)]):
                for key, value in mapping.items():
                    if (
                        isinstance(value, str | int | float)
                        and len(self._known[key]) < _TRIES
                        and value not in self._known[key]
                    ):
                        self._known[key].append(value)

    @property
    def tools(self) -> Sequence[str]:
        return list(self._stage.start.turn.tools.by_name)

    def parameters(self, tool: str) -> tuple[dict[str, Json], list[str]]:
        """Return a tool's parameters, and the names of those that are required."""
        schema = self._stage.start.turn.tools.by_name[tool]["function"].get("parameters") or {}
        return schema.get("properties", {}), list(schema.get("required") or ())

    def calls(self, tool: str) -> Iterator[Call]:
        """Yield a few calls that may work."""
        properties, required = self.parameters(tool)
        options = {name: self._values(name, properties.get(name, {})) for name in required}
        for attempt in range(min(_TRIES, max(map(len, options.values()), default=1))):
            yield Call(tool, {name: values[attempt % len(values)] for name, values in options.items()})

    def working(self, tool: str, world: World) -> tuple[Call, Result, World] | None:
        """Return the first call that succeeds, with the world that it leaves."""
        for call in self.calls(tool):
            after = world.fork()
            if not (result := run(after, call)).error:
                return call, result, after
        return None

    @cached_property
    def reads(self) -> list[Call]:
        """A few calls that succeed and change nothing as the turn opens."""
        world = self._stage.start.world
        tools, stage = world.origin.tools, self._stage
        before = cells(world)

        def looks(call: Call) -> bool:
            result = run(after := world.fork(), call)
            return not result.error and cells(after) == before and stage.only_looks(call, result, after)

        # Where tools do not say whether they only read, gold's own look-ups are the likeliest to.
        gold = [] if stage.expected else [[move.call for move in stage.calls if move.reads]]
        readers = (tool for tool in self.tools if tool in tools and (tools[tool][1].read_only or not stage.expected))
        found = (next(filter(looks, calls), None) for calls in chain(gold, map(self.calls, readers)))
        return list(islice(filter(None, found), 3 if stage.expected else 1))

    def others(self, tool: str, name: str, value: Json) -> Iterator[Json]:
        """Yield wrong values for an argument, the most plausible first."""
        schema = self.parameters(tool)[0].get(name, {})
        if isinstance(value, bool):
            yield not value
        elif isinstance(value, int | float):
            yield from (value + 1, value - 1)
        elif isinstance(value, list):
            yield value[1:] or [other for item in value for other in self.others(tool, "", item)][:1]
        elif isinstance(value, dict):
            yield from (value | {key: other} for key in value for other in self.others(tool, "", value[key]))
        elif "enum" in schema:
            yield from (other for other in schema["enum"] if other != value)
        elif isinstance(value, str) and kind_of(value) == "moment" and value[4:5] == "-":
            yield f"{date.fromisoformat(value[:10]) + timedelta(days=1)}{value[10:]}"
        elif isinstance(value, str) and kind_of(value) == "moment":
            yield f"{(int(value.partition(':')[0]) + 1) % 24:02}:{value.partition(':')[2]}"
        elif isinstance(value, str):
            beside = (values for values in self._known.values() if value in values and " " not in value)
            yield from (other for values in beside for other in values if other != value)
            yield from _TEXTS

    def _values(self, name: str, schema: Json) -> list[Json]:
        schema = next(iter(schema.get("anyOf", ())), schema)
        kind = schema.get("type")
        if "enum" in schema:
            return list(schema["enum"])
        if kind == "array":
            return [[value] for value in self._values(name, schema.get("items", {}))]
        known = [*self._known.get(name, ()), *(self._known.get("id", ()) if name.endswith("id") else ())]
        tomorrow = self._stage.start.world.now.date() + timedelta(days=1)
        if schema.get("format") == "date" or "examples" in schema:
            return [
                *known[:1],
                f"{tomorrow}" if "format" in schema else f"{tomorrow}T10:00",
                *schema.get("examples", ()),
            ]
        plain: dict[str, list[Json]] = {"integer": [1, 20], "number": [1, 20], "boolean": [True, False], "object": [{}]}
        return [*known[:2], *plain.get(kind if isinstance(kind, str) else "", _TEXTS)]
