"""A world: some apps, their state and a clock. Calls run here, whole or not at all."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar, overload

from sandbox import limits
from sandbox.calls import Json, Result, failed
from sandbox.errors import Denied, InputError, ToolError, suggest
from sandbox.world.app import App, blueprint
from sandbox.world.events import Event
from sandbox.world.store import Change, DataError, Store
from sandbox.world.table import Single, Table
from sandbox.world.tool import BadArguments, Tool

A = TypeVar("A", bound=App)
T = TypeVar("T")
DEFAULT_NOW = datetime(2031, 3, 4, 9)


@dataclass(frozen=True, eq=False)
class Origin:
    """What every fork of a world shares. Nothing in it ever changes."""

    apps: Mapping[str, type[App]]
    tools: Mapping[str, tuple[str, Tool]]
    """Each tool by its name, with its app's name."""
    stores: Mapping[str, Mapping[str, Store]]
    zone: tzinfo = UTC


class World:
    """One rollout's state. A store is forked from the origin when it is first used."""

    __slots__ = ("_apps", "_journal", "_stores", "_waiting", "now", "origin")

    def __init__(self, origin: Origin, now: datetime = DEFAULT_NOW) -> None:
        self.origin = origin
        self.now = now
        self._apps: dict[str, App] = {}
        self._stores: dict[tuple[str, str], Store] = {}
        self._journal: dict[Store, Any] = {}
        self._waiting: Sequence[Event] = ()

    @classmethod
    def of(
        cls,
        apps: Sequence[type[App]],
        data: Mapping[str, Json] | None = None,
        *,
        now: datetime = DEFAULT_NOW,
        zone: tzinfo = UTC,
        folder: Path = Path(),
    ) -> "World":
        """Build a world that offers these apps' tools, from data by app name."""
        present = with_needs(apps)
        stores = {name: load_stores(app, (data or {}).get(name), folder) for name, app in present.items()}
        return cls(Origin(present, tools_of(apps), stores, zone), now)

    @property
    def zone(self) -> tzinfo:
        return self.origin.zone

    @classmethod
    def like(cls, other: "World") -> Self:
        """Return an independent world in another's state."""
        twin = cls(other.origin, other.now)
        twin._waiting = other._waiting
        for key, store in other._stores.items():
            twin._adopt(key, store)
        return twin

    def fork(self) -> "World":
        return self.like(self)

    def begin_turn(self, now: datetime | None, events: Sequence[Event] = ()) -> None:
        """Move the clock, and let the turn's events happen or wait for their write."""
        self.now, self._waiting = now or self.now, events
        for store in self._stores.values():
            store.begin_turn()
        if events:
            self._happen([event for event in events if not event.table])

    @overload
    def app(self, which: str) -> App: ...
    @overload
    def app(self, which: type[A]) -> A: ...
    def app(self, which: str | type[App]) -> App:
        """Return an app, bound to this world."""
        name = which if isinstance(which, str) else which.name
        app = self._apps.get(name)
        if app is None:
            kind = self.origin.apps[name]
            app = self._apps[name] = object.__new__(kind)
            app._world = self
            kind.__init__(app)
        return app

    def store(self, app: str, attribute: str) -> Store:
        store = self._stores.get((app, attribute))
        return self._adopt((app, attribute), self.origin.stores[app][attribute]) if store is None else store

    def call(self, name: str, arguments: dict[str, Json]) -> Result:
        """Run one tool. A refusal is undone and returned; a bug in the app is undone and raised."""
        app, tool = self.origin.tools[name]
        try:
            content = tool.run(self._apps.get(app) or self.app(app), tool.bind(arguments, self))
        except BadArguments as bad:
            return self._undone(failed("invalid_arguments", str(bad)))
        except ToolError as refusal:
            result = failed("refused", str(refusal)[: limits.RESULT_CHARACTERS // 8])
            return self._undone(result._replace(denied=isinstance(refusal, Denied)))
        except BaseException as bug:
            self._undone(None)
            bug.add_note(f"Raised by the tool {app}.{name}, called with {str(arguments)[:500]}. The call was undone.")
            raise
        if len(content) > limits.RESULT_CHARACTERS:
            cause = f"The result would be over {limits.RESULT_CHARACTERS:,} characters. Ask for less."
            return self._undone(failed("result_too_large", cause))
        wrote, due = False, self._due() if self._waiting else ()
        while self._journal:
            store, snapshot = self._journal.popitem()
            wrote |= store.commit(snapshot)
        if due and wrote:
            self._happen(due)
        return Result(content, None, wrote)

    def changes(self) -> list[Change]:
        """Return the net changes since the start, incidental ones included."""
        found = (change for key in sorted(self._stores) for change in self._stores[key].changes())
        return [change for change in found if change.before != change.after]

    def recent_changes(self) -> list[Change]:
        """Return at least the rows touched in this turn, even those that are as they began."""
        return [change for store in self._stores.values() for change in store.recent_changes()]

    def _due(self) -> Sequence[Event]:
        tables = (store for store in self._journal if isinstance(store, Table | Single))
        rows = [(table.shape.name, row) for table in tables for row in table.written()]
        return [event for event in self._waiting if any(event.answers(*row) for row in rows)]

    def _happen(self, events: Sequence[Event]) -> None:
        self._waiting = [event for event in self._waiting if event not in events]
        for app, attribute, key, fields in (arrival for event in events for arrival in event.arrivals):
            table = self.store(app, attribute)
            assert isinstance(table, Table | Single)
            table.arrive(key, fields)

    def _adopt(self, key: tuple[str, str], store: Store) -> Store:
        twin = self._stores[key] = store.fork()
        twin._journal = self._journal
        return twin

    def _undone(self, result: T) -> T:
        while self._journal:
            store, snapshot = self._journal.popitem()
            store.restore(snapshot)
        return result


def with_needs(apps: Iterable[type[App]]) -> dict[str, type[App]]:
    """Return these apps and those they depend on, by name."""
    present: dict[str, type[App]] = {}
    waiting = list(apps)
    for app in waiting:
        if app.name not in present:
            present[app.name] = app
            waiting.extend(blueprint(app).needs.values())
    return present


def tools_of(apps: Iterable[type[App]]) -> dict[str, tuple[str, Tool]]:
    tools: dict[str, tuple[str, Tool]] = {}
    for app in apps:
        for name, tool in blueprint(app).tools.items():
            if tools.setdefault(name, (app.name, tool))[0] != app.name:
                cause = f'the apps {tools[name][0]} and {app.name} both have a tool "{name}". Rename one.'
                raise DataError(cause, "apps")
    return tools


def load_stores(
    app: type[App], data: Json, folder: Path, loaders: Mapping[str, Callable[[], Store]] | None = None
) -> dict[str, Store]:
    """Build one app's starting state from its part of a world's data. `loaders` build some stores instead."""
    kinds = blueprint(app).stores
    data = {} if data is None else data
    if not isinstance(data, dict):
        raise DataError(f"the data of {app.name} must be a mapping with any of: {', '.join(kinds)}.")
    for attribute in data:
        if attribute not in kinds:
            cause = f'{app.name} has no "{attribute}"; it has {", ".join(kinds) or "no state"}.'
            raise DataError(cause + suggest(attribute, kinds), attribute)
    stores: dict[str, Store] = {}
    for attribute, (kind, parameters) in kinds.items():
        load = partial(kind.load, f"{app.name}.{attribute}", data.get(attribute), folder, *parameters)
        try:
            stores[attribute] = (loaders or {}).get(attribute, load)()
        except InputError as error:
            raise DataError(str(error), attribute, *getattr(error, "keys", ())) from None
    _check_references(stores)
    if app.prepare is App.prepare:
        return stores
    world = World(Origin({app.name: app}, {}, {app.name: stores}))
    world.app(app).prepare()
    # A table that `prepare` left alone stays shared with other episodes.
    prepared = {name: store for (_, name), store in world._stores.items() if store in world._journal}
    return stores | {name: store.settled() for name, store in prepared.items() if isinstance(store, Table | Single)}


def _check_references(stores: Mapping[str, Store]) -> None:
    """Refuse a row that points to no row of its own app's tables."""
    tables = {name: store for name, store in stores.items() if isinstance(store, Table)}
    issuers = [(table.shape.kind, table) for table in tables.values()]
    for attribute, table in tables.items():
        for field, kinds in table.shape.refs.items():
            targets = [other for kind, other in issuers if kind in kinds]
            for index, row in enumerate(table.rows() if targets else ()):
                held = row[field] if isinstance(row[field], list | tuple) else (row[field],)
                for key in held:
                    if isinstance(key, str | int) and not any(key in target for target in targets):
                        cause = f'{table.shape.name} has {field} "{key}", which is no row of {targets[0].shape.name}.'
                        raise DataError(cause, attribute, index, field)
