"""The world of an episode that is being composed: its starting data, and its state after the calls so far."""

import copy
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from sandbox.calls import Json
from sandbox.generate.tracked import TemplateBug, Unfit, to_the_minute
from sandbox.text.mentions import leaves
from sandbox.world.app import App, blueprint
from sandbox.world.store import Store
from sandbox.world.table import Single, Table
from sandbox.world.world import World, load_stores


@dataclass(frozen=True)
class RanCall:
    """A gold call that has run."""

    tool: str
    arguments: dict[str, Json]
    now: datetime
    content: str
    wrote: bool
    failed: bool

    @property
    def result(self) -> Json:
        return json.loads(self.content)


class LiveWorld:
    """Rows are planted in the starting data, so a plant stands only if every earlier call still gives its result."""

    def __init__(self, apps: Sequence[type[App]], data: Mapping[str, Json], now: datetime, zone: tzinfo) -> None:
        self._world = World.of(apps, data, now=now, zone=zone)
        self.data = {name: data[name] for name in self._world.origin.apps if name in data}
        self.now = now
        self.made: tuple[RanCall, ...] = ()
        self.own: frozenset[str] = frozenset()
        """What gold wrote without having read it."""
        self.tools = self._world.origin.tools
        self._planted: tuple[tuple[str, str], ...] = ()

    def fork(self) -> "LiveWorld":
        twin = copy.copy(self)
        twin._world = self._world.fork()
        return twin

    @property
    def world(self) -> World:
        self.settle()
        if self._world.now != self.now:
            self._world.begin_turn(self.now)
        return self._world

    def call(self, tool: str, arguments: dict[str, Json]) -> RanCall:
        if tool not in self.tools:
            raise TemplateBug(f'gold calls "{tool}", which none of the apps offers')
        result = self.world.call(tool, copy.deepcopy(arguments))
        made = RanCall(tool, arguments, self.now, result.content, result.wrote, bool(result.error))
        for value in leaves(arguments) if result.wrote else ():
            if isinstance(value, str) and not any(value in each.content for each in self.made):
                self.own |= {to_the_minute(value)}
        self.made += (made,)
        return made

    def plant(self, table: str, fields: dict[str, Json], random: Random) -> dict[str, Json]:
        app, _, name = table.partition(".")
        origin = self._world.origin
        if name not in origin.stores.get(app, {}):
            raise TemplateBug(f'a row is planted in "{table}", which is no table of the apps')
        if any(each.shape.name == table and each.shape.kind and not each.before for each in self._world.changes()):
            raise Unfit("a planted row would change the ids that earlier turns were issued")
        held: Any = self.data.get(app, {}).get(name)
        if blueprint(origin.apps[app]).stores[name][0] is Single or isinstance(held, dict):
            held = (held or {}) | fields
        else:
            shape = getattr(origin.stores[app][name], "shape", None)
            if shape and shape.kind and "id" in shape.refs and "id" not in fields:
                fields = {"id": self._new_id(app, name, random), **fields}
            held = [*(held or ())]
            held.insert(random.randint(0, len(held)) if "id" in fields else len(held), fields)
        self.data = self.data | {app: self.data.get(app, {}) | {name: held}}
        self._planted += ((app, name),)
        return fields

    def edit(self, table: str, key: str, fields: dict[str, Json] | None) -> None:
        """Change a row of the starting data, or with no fields leave it out."""
        app, _, name = table.partition(".")
        store, rows = self._world.origin.stores.get(app, {}).get(name), list(self.data.get(app, {}).get(name, ()))
        field = store.row_type.key if isinstance(store, Table) else ""
        at = next((at for at, row in enumerate(rows) if field and row.get(field) == key), None)
        if at is None:
            raise TemplateBug(f'{table} has no row "{key}" to change')
        rows[at : at + 1] = [] if fields is None else [rows[at] | fields]
        self.data = self.data | {app: self.data[app] | {name: rows}}
        self._planted += ((app, name),)

    def _new_id(self, app: str, table: str, random: Random) -> str:
        """Return an id like its neighbours', so that a planted row does not stand out."""
        tables = self.data.get(app, {})
        prefix = re.sub(r"\d+$", "", str((tables.get(table) or [{}])[0].get("id", table[0])))
        taken = json.dumps(tables)
        while json.dumps(key := f"{prefix}{random.randrange(100, 1000 + len(taken) // 50)}") in taken:
            pass
        return key

    def settle(self) -> None:
        """Take in the rows that have been planted."""
        if not self._planted:
            return
        origin = self._world.origin
        fresh = {app: self._loaded_again(app) for app in dict(self._planted)}
        world = World(replace(origin, stores={**origin.stores, **fresh}))
        for made in self.made:
            world.begin_turn(made.now)
            result = world.call(made.tool, copy.deepcopy(made.arguments))
            if (result.content, result.wrote) != (made.content, made.wrote):
                raise Unfit("a planted row would change an earlier turn")
        self._world, self._planted = world, ()

    def _loaded_again(self, app: str) -> dict[str, Store]:
        """Tables without a new row are kept, unless the app prepares them from each other."""
        origin = self._world.origin
        stores = origin.stores[app] if origin.apps[app].prepare is App.prepare else {}
        kept = {name: partial(stores.__getitem__, name) for name in stores if (app, name) not in self._planted}
        return load_stores(origin.apps[app], self.data[app], Path(), kept)
