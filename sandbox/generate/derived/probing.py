"""Learning what each tool does by calling it on forks of a sample world. Names only say what to try first."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product
from random import Random
from typing import NamedTuple

from sandbox.calls import Json
from sandbox.episode.values import mappings
from sandbox.generate.derived.resources import (
    Field,
    Record,
    Resource,
    named_by,
    nested,
    parameters_of,
    resources_of,
    words_of,
)
from sandbox.generate.derived.samples import samples
from sandbox.generate.tracked import Value
from sandbox.world.app import App, blueprint
from sandbox.world.world import World

_MOST_GUESSES = 40
_MOST_OPTIONAL = 16


@dataclass(frozen=True, eq=False)
class Reader:
    """A way to see a table's rows. `needs` and `filters` give, for each parameter, the field whose value it takes."""

    tool: str
    resource: Resource
    needs: Mapping[Field, str]
    filters: Mapping[Field, str]
    shows: Mapping[str, str]
    """Each field's name in the result."""
    paged: bool

    def part_for(self, row: Record, parts: Sequence[Value]) -> Value | None:
        """Return the part of a result that is this row. Another table's row may have the same number."""
        key = self.resource.key.name
        for part in (part for part in parts if part.value.get(self.shows[key]) == row[key]):
            if sum(part.value.get(there) == row[name] for name, there in self.shows.items()) >= min(2, len(self.shows)):
                return part
        return None


class Effect(NamedTuple):
    """What one call did: the tables that gained and lost rows, and each changed field's new value."""

    added: Mapping[str, Record]
    removed: frozenset[tuple[str, Json]]
    changed: Mapping[tuple[str, Json, str], Json]

    def to(self, row: tuple[str, Json]) -> Record:
        """Return the changed fields of one row, given its table and key."""
        return {cell[2]: value for cell, value in self.changed.items() if cell[:2] == row}


@dataclass(frozen=True, eq=False)
class Writer:
    """A tool that changes something."""

    tool: str
    subject: Resource | None
    """The table of the row that it is given, if it is given one."""
    own: Mapping[Field, str]
    """The parameters that only say which row, each with its field."""
    inputs: Sequence[Field]
    """Those whose values come from the user."""
    sets: Mapping[Field, str]
    """The inputs that go straight into a field of that row."""
    resets: bool
    """Whether it clears the fields that are left out, as PUT does."""
    adds: Sequence[str]
    removes: bool
    fixes: Mapping[str, Json]
    """The row's other fields that change, each with the value that it got."""


@dataclass(frozen=True)
class Survey:
    """All that is known of an app."""

    app: str
    resources: Mapping[str, Resource]
    readers: Sequence[Reader]
    writers: Sequence[Writer]
    unread: Sequence[str]
    """The writing tools whose effect is not known."""


def surveyed(app: type[App], world: World) -> Survey:
    """A tool that is not marked as read-only may still only read."""
    resources, tools = resources_of(app), blueprint(app).tools
    prober = _Prober(app, resources, world)
    writers = {name: prober.writer(name) for name, tool in tools.items() if not tool.read_only}
    readers = [reader for name in tools if not writers.get(name) for reader in prober.readers(name)]
    unread = [name for name, writer in writers.items() if not (writer or any(each.tool == name for each in readers))]
    return Survey(app.name, resources, readers, list(filter(None, writers.values())), unread)


class _Prober:
    def __init__(self, app: type[App], resources: Mapping[str, Resource], world: World) -> None:
        self._app, self._resources, self._world = app, resources, world
        self._records = {table: each.records(world.app(app.name)) for table, each in resources.items()}
        self._tools = blueprint(app).tools

    def readers(self, tool: str) -> list[Reader]:
        found = (self._reader(tool, each) for each in self._resources.values() if self._records[each.table])
        return [reader for reader in found if reader]

    def writer(self, tool: str) -> Writer | None:
        parameters = parameters_of(self._tools[tool])
        if not any(each.required for each in parameters):  # a row cannot do without its key, whatever the schema says
            keys = [each.key.name for each in self._resources.values() if not each.issued]
            parameters = [replace(each, required=each.name in keys) for each in parameters]
        for guess in islice(self._guesses(tool, parameters), _MOST_GUESSES):
            for key in self._likely_keys(tool, guess):
                rows: Sequence[Record] = self._records[key.target] if key else [{}] * 3
                for turn, row in enumerate(rows):
                    if writer := self._tried(tool, guess, key, row, turn):
                        return writer
        return None

    def _call(self, tool: str, *calls: Mapping[Field, Json]) -> tuple[Json, Effect] | None:
        """Return the last call's result and the effect of them all, unless it fails."""
        world = self._world.fork()
        try:
            result = [world.call(tool, nested(values)) for values in calls][-1]
        except Exception:  # an app may crash on a wrong guess, which says no more than a refusal
            return None
        if result.error:
            return None
        added, removed = {}, set()
        changed: dict[tuple[str, Json, str], Json] = {}
        for change in world.changes() if result.wrote or calls[1:] else ():
            table = change.shape.name.removeprefix(f"{self._app.name}.")
            if table not in self._resources or change.shape.incidental:
                continue
            if change.after is None:
                removed.add((table, change.key))
                continue
            resource = self._resources[table]
            now = resource.record(world.app(self._app.name), change.key)
            old = next((row for row in self._records[table] if row[resource.key.name] == change.key), {})
            if old:
                changed |= {(table, change.key, name): value for name, value in now.items() if value != old[name]}
            else:
                added[table] = now
        return json.loads(result.content), Effect(added, frozenset(removed), changed)

    def _reader(self, tool: str, resource: Resource) -> Reader | None:
        parameters = parameters_of(self._tools[tool])
        required = [each for each in parameters if each.required]
        options = product(*(self._fields_for(each, resource) for each in required))
        for names, row in product(islice(options, 6), self._records[resource.table][:6]):
            needs = dict(zip(required, names, strict=True))
            given = {parameter: row[name] for parameter, name in needs.items()}
            called = self._call(tool, given)
            if called and not any(called[1]) and (shows := _shown(called[0], resource, row)):
                if any(self._ignores(tool, given, each, resource, row) for each in needs):
                    continue
                filters = {
                    parameter: name
                    for parameter in parameters
                    for name in self._fields_for(parameter, resource)[: not parameter.required]
                    if (narrower := self._call(tool, given | {parameter: row[name]}))
                    and narrower != called
                    and _shown(narrower[0], resource, row)
                }
                return Reader(tool, resource, needs, filters, shows, any(each.name == "page" for each in parameters))
        return None

    def _ignores(self, tool: str, given: dict[Field, Json], parameter: Field, resource: Resource, row: Record) -> bool:
        """Say whether a row shows whatever a parameter is. No agent could be expected to look for it that way."""
        if resource.like(parameter) or parameter.schema["type"] != "string":
            return False
        called = self._call(tool, given | {parameter: "qzqzqz"})
        return bool(called and _shown(called[0], resource, row))

    def _fields_for(self, parameter: Field, resource: Resource) -> list[str]:
        """Return the fields whose value a reader's parameter may want, the likeliest first."""
        named, alike = named_by(parameter, self._resources), resource.like(parameter)
        found = [alike.name] if alike else []
        found += [resource.key.name] if resource in named else []
        found += [name for name, each in resource.fields.items() if each.target in [one.table for one in named]]
        if not (found or named) and parameter.kind in (
            "unknown",
            "username",
            "word",
            "name",
            "title",
            "text",
            "code",
            "count",
        ):
            found = [*resource.label[-1:], *([resource.key.name] if parameter.required else [])]
        if parameter.required and not parameter.stem:  # a bare `id` may be the parent's
            found += [name for name, each in resource.fields.items() if each.target]
        return [name for name in found if len(resource.fields[name].path) == 1]

    def _guesses(self, tool: str, parameters: Sequence[Field]) -> Iterator[list[Field]]:
        """Yield the parameters with each way to take some of them for rows' keys."""
        in_its_name = set(words_of(tool))
        filled = [each for each in self._resources.values() if self._records[each.table]]
        filled.sort(key=lambda each: (each.noun.split()[-1] not in in_its_name, -len(each.names & in_its_name)))
        options = []
        for parameter in parameters:
            fitting = [each for each in filled if each.key.schema["type"] == parameter.schema["type"]]
            named = named_by(parameter, self._resources) if parameter.stem else fitting[: parameter.required]
            named = [each for each in named if each in fitting and parameter.kind != "choice"]
            # A tool that makes a row with a key of the caller's choice would refuse one that is taken.
            tables = [*(each.table for each in named[:2]), ""]
            if parameter.required and parameter.kind in (
                "code",
                "count",
                "unknown",
                "word",
                "person",
                "uuid",
                "email",
                "username",
            ):
                tables += [each.table for each in fitting if each not in named[:2]]
            options.append([replace(parameter, target=table) for table in tables[: None if parameter.required else 1]])
        ranks = sorted(islice(product(*(range(len(each)) for each in options)), 5000), key=sum)
        return ([each[at] for each, at in zip(options, rank, strict=True)] for rank in ranks)

    def _likely_keys(self, tool: str, parameters: Sequence[Field]) -> Sequence[Field | None]:
        """Return the parameters that may say which row the tool is about. A child comes before its parents."""
        keys = [each for each in parameters if each.target and each.required and len(each.path) == 1]

        def rank(key: Field) -> tuple[bool, bool]:
            resource = self._resources[key.target]
            pointed_to = any(
                field.target == key.target != other.target
                for other in keys
                for field in self._resources[other.target].fields.values()
            )
            return pointed_to, not resource.names & set(words_of(tool))

        return sorted(keys, key=rank) or [None]

    def _tried(self, tool: str, parameters: list[Field], key: Field | None, row: Record, turn: int) -> Writer | None:
        """Call with the row's own values wherever it has any, and then vary one parameter at a time."""
        subject = self._resources[key.target] if key else None
        alike = {each: name for each in parameters if subject and each is not key and (name := _alike(each, subject))}
        parameters = [each for each in parameters if each is not key]
        required = [each for each in parameters if each.required]
        fresh = {each: self._values(each, subject, row, alike.get(each, ""), turn) for each in parameters}
        if not all(fresh[each] for each in required):
            return None
        own = {key: subject.key.name} if key and subject else {}
        held = {each: alike[each] for each in required if row.get(alike.get(each, "")) is not None}
        for kept in (held, {each: name for each, name in held.items() if each.target}, {}):
            base = {each: fresh[each][0] for each in required}
            base |= {each: row[name] for each, name in (own | kept).items()}
            if called := self._call(tool, base):
                break
        else:
            return None
        effect, it = called[1], (subject.table, row[subject.key.name]) if subject else ("", None)
        inputs, resets = [], False
        sets: dict[Field, str] = {}
        for parameter in [*required, *[each for each in parameters if not each.required][:_MOST_OPTIONAL]]:
            in_scope = subject and parameter in kept and kept[parameter] in subject.scope
            value, varied = self._varied(tool, base, effect, parameter, () if in_scope else fresh[parameter])
            same = [name for name, new in (varied.to(it) if varied else {}).items() if stored_as(value, new)]
            if parameter in kept and (not varied or (not same and self._is_a_path(parameter))):
                own[parameter] = kept[parameter]
            elif varied or parameter.required:
                inputs.append(parameter)
            if same:
                sets[parameter] = alike[parameter] if alike.get(parameter) in same else same[0]
                twice = None if parameter.required else self._call(tool, base | {parameter: value}, base)
                resets |= bool(twice and not stored_as(value, twice[1].to(it).get(sets[parameter])))
        if not (any(effect) or sets):
            return None
        fixes = {name: value for name, value in effect.to(it).items() if name not in sets.values()}
        return Writer(tool, subject, own, inputs, sets, resets, list(effect.added), it in effect.removed, fixes)

    def _is_a_path(self, parameter: Field) -> bool:
        """Say whether a parameter names a parent under which rows are read, as in /projects/{id}/tasks."""
        reads = (each for tool in self._tools.values() if tool.read_only for each in parameters_of(tool))
        return bool(parameter.target) and any(each.required and each.name == parameter.name for each in reads)

    def _varied(
        self, tool: str, base: dict[Field, Json], effect: Effect, parameter: Field, values: Sequence[Json]
    ) -> tuple[Json, Effect | None]:
        """Return a value for one parameter that makes the call do something else, and what it then does."""
        for value in [each for each in values if each != base.get(parameter)][:4]:
            if (called := self._call(tool, base | {parameter: value})) and called[1] != effect:
                return value, called[1]
        return None, None

    def _values(self, parameter: Field, subject: Resource | None, row: Record, alike: str, turn: int) -> list[Json]:
        """Return values that the row does not have yet. Small numbers are the likeliest to be within its limits."""
        if parameter.target:
            key = self._resources[parameter.target].key.name
            found = [each[key] for each in self._records[parameter.target] if each is not row]
        else:
            like = subject.fields[alike] if subject and alike and parameter.kind in ("word", "unknown") else parameter
            found = samples(like, subject.noun if subject else "thing", Random(turn), self._world.now)
            keys = [
                each[resource.key.name] for table, resource in self._resources.items() for each in self._records[table]
            ]
            found = [each for each in found if each not in keys]
        found = [each for each in found if each != row.get(alike)] or found
        if parameter.kind in ("money", "count"):
            return sorted(found)
        return [*found[turn:], *found[:turn]]


def _alike(parameter: Field, subject: Resource) -> str:
    field = subject.like(parameter)
    if not field and parameter.target:
        field = next((each for each in subject.fields.values() if each.target == parameter.target), None)
    return field.name if field and field is not subject.key and len(field.path) == 1 else ""


def stored_as(given: Json, stored: Json) -> bool:
    """An amount is stored as text with its cents, and a time with its seconds."""
    if isinstance(given, bool) or isinstance(stored, bool):
        return stored is given
    return stored in (given, f"{given}:00") or (isinstance(given, int | float) and stored == f"{given:.2f}")


def _shown(result: Json, resource: Resource, row: Record) -> dict[str, str]:
    """Return the fields of a row that a result shows, with their names there."""
    key = resource.key.name
    for part in mappings(result):
        names = [name for name, value in part.items() if value == row[key] and not isinstance(value, bool)]
        same = {name: name for name, value in part.items() if name != key and name in row and row[name] == value}
        enough = 2 * (len(same) + 1) > min(len(part), len(row))
        if names and (enough or (resource.label and same.keys() >= {*resource.label} and key in names)):
            return same | {key: key if key in names else names[0]}
    return {}
