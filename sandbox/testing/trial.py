"""Calls made in a fresh world, each watched for every fault that one call can show."""

import copy
import dataclasses
import functools
import inspect
import json
import math
import operator
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from pydantic import BaseModel

from sandbox.calls import Call, Json, Result
from sandbox.hosting.functions import finished
from sandbox.hosting.hosted import Method
from sandbox.testing.deadline import Overdue, deadline
from sandbox.testing.findings import Fault
from sandbox.testing.outside import Code, Outside
from sandbox.testing.pool import Keys
from sandbox.testing.rules import rule_faults
from sandbox.testing.traps import Traps
from sandbox.views.turn import Played, TurnView
from sandbox.world.app import App, blueprint
from sandbox.world.store import Change, DataError
from sandbox.world.table import Single, Table
from sandbox.world.tool import Tool
from sandbox.world.world import Origin, World

_TIMESTAMP = re.compile(r"\d\d:\d\d:\d\d\.\d+|\b\d{10}\.\d+|datetime\.datetime\([\d, ]+")


class TrialStart(NamedTuple):
    """A world that calls start from."""

    name: str
    origin: Origin
    now: datetime


class Link(NamedTuple):
    """A value that an earlier step returned. It follows that step when steps before it are left out."""

    value: Json
    step: int
    keys: Keys


class PlannedCall(NamedTuple):
    number: int
    tool: str
    arguments: dict[str, Json]
    """These may hold links to earlier steps."""


@dataclass(frozen=True)
class TriedCall:
    """One call and what came of it."""

    call: Call
    result: Result | None
    changes: Sequence[Change]
    faults: Sequence[Fault]


class Bench:
    """One app in one starting world, under traps."""

    def __init__(self, app: type[App], start: TrialStart, code: Code, traps: Traps, timeout: float) -> None:
        self.app, self.start, self.code, self.traps, self.timeout = app, start, code, traps, timeout
        self.returned: list[Any] = []
        """What the running tool returned, before the engine wrote it as text."""
        tools = {name: (owner, self._tapped(tool)) for name, (owner, tool) in start.origin.tools.items()}
        self.origin = replace(start.origin, tools=tools)
        tables = [each for stores in start.origin.stores.values() for each in stores.values()]
        rows = [(each.shape.name, row) for each in tables if isinstance(each, Table | Single) for row in each.rows()]
        roots = [*(("", each) for each in (*code.modules, *code.classes)), *_fields(rows)]
        self.outside = Outside(roots, code)

    def run(self, steps: Sequence[PlannedCall], *, forking: bool = False) -> list[TriedCall]:
        trial = Trial(self, forking=forking)
        return [trial.make(step) for step in steps]

    def repeated(self, steps: Sequence[PlannedCall], first: Sequence[TriedCall]) -> list[TriedCall]:
        """Return the calls made, with a fault on the first that goes differently when the world is forked each step."""
        made = list(first)
        for at, (one, other) in enumerate(zip(first, self.run(steps, forking=True), strict=True)):
            if any(fault.kind in ("randomness", "clock", "disk", "state", "json") for fault in one.faults):
                break
            if _alike(one, other):
                continue
            if _TIMESTAMP.sub("", _shown(one)) == _TIMESTAMP.sub("", _shown(other)):
                fault = Fault("clock", "gives a later time when the calls are repeated")
            elif all(_alike(one, self.run(steps[: at + 1])[at]) for _ in range(8)):
                fault = Fault("state", "goes differently in a fork of the world, as when a method's result is cached")
            else:
                fault = Fault("randomness", "goes differently when the same calls are repeated in a fresh world")
            made[at] = replace(one, faults=(*one.faults, fault))
            break
        return made

    def _tapped(self, tool: Tool) -> Tool:
        @functools.wraps(tool.function)
        def function(app: Any, /, **arguments: Any) -> Any:
            result = tool.function(app, **arguments)
            self.returned.append(finished(result) if isinstance(tool, Method) else result)
            return self.returned[-1]

        twin = copy.copy(tool)
        twin.function = function
        return twin


class Trial:
    """One sequence of calls."""

    def __init__(self, bench: Bench, *, forking: bool = False) -> None:
        self._bench, self._forking = bench, forking
        self._world = World(bench.origin, bench.start.now)
        self._changes: Sequence[Change] = ()
        self._turn: TurnView | None = None
        self.results: dict[int, Json] = {}
        bench.traps.reset()

    def make(self, step: PlannedCall) -> TriedCall:
        bench = self._bench
        world = self._world = self._world.fork() if self._forking else self._world
        call = Call(step.tool, _resolved(step.arguments, self.results))
        faults: list[Fault] = []
        result = error = own = None
        start = world.fork() if blueprint(bench.app).rules else None
        bench.returned.clear()
        with bench.traps.watching(faults):
            try:
                own = Outside([("self", world.app(bench.app)), *self._rows()], bench.code)
                with deadline(bench.timeout):
                    result = world.call(call.name, copy.deepcopy(call.arguments))
            except (Exception, SystemExit, Overdue) as raised:
                error = raised
        for name in [*(own.take_back() if own else ()), *bench.outside.take_back()]:
            faults.append(Fault("state", f"changes {name}", name))
        if bench.returned and (flaw := _flaw(bench.returned[-1], ()) or error):
            faults.append(Fault("json", f"returns {flaw}" if flaw is not error else f"returns no JSON: {error}"))
        elif isinstance(error, DataError):  # a hosted object that this world cannot build
            raise error
        elif error and not any(fault.kind == "disk" for fault in faults):  # it failed for want of the real disk
            faults.append(bench.code.crash(error))
        before, self._changes = self._changes, world.changes()
        if result and result.wrote and bench.origin.tools[call.name][1].read_only:
            moved = (each for each in (*self._changes, *before) if (each in before) != (each in self._changes))
            faults.append(Fault("read_only", f"changes {', '.join(dict.fromkeys(each.shape.name for each in moved))}"))
        if result and not result.error:
            self.results[step.number] = json.loads(result.content)
        if start and result:
            faults += self.end_turn(start, Played("", [call], [result]))
        return TriedCall(call, result, self._changes, faults)

    def end_turn(self, start: World | None = None, *steps: Played) -> list[Fault]:
        """Show the app's rules a turn of these steps and a reply."""
        bench, end = self._bench, self._world.fork()
        self._turn = TurnView("Please see to it.", [*steps, Played("Done.")], start or end, end, self._turn)
        return list(rule_faults(bench.app, self._turn, bench.code, bench.timeout))

    def _rows(self) -> Iterator[tuple[str, Any]]:
        stores = (each for stores in self._bench.origin.stores.values() for each in stores.values())
        tables = {each.shape.name for each in stores if isinstance(each, Table | Single)}
        return _fields([(each.shape.name, each.after or {}) for each in self._changes if each.shape.name in tables])


def _resolved(value: Json, results: Mapping[int, Json]) -> Json:
    """Return arguments with each link replaced by what its step returned this time, or else the first time."""
    if isinstance(value, Link):
        try:
            return functools.reduce(operator.getitem, value.keys, results[value.step])
        except (LookupError, TypeError):
            return value.value
    if isinstance(value, dict):
        return {key: _resolved(part, results) for key, part in value.items()}
    return [_resolved(part, results) for part in value] if isinstance(value, list) else value


def _fields(rows: Sequence[tuple[str, Mapping[str, Any]]]) -> Iterator[tuple[str, Any]]:
    for table, row in rows:
        for field, value in row.items():
            if not isinstance(value, str | int | float | None):
                yield f"a row of {table} in place, through its field {field}", value


def _shown(made: TriedCall) -> str:
    return repr((made.result, [(each.shape.name, each.key, each.after) for each in made.changes]))


def _alike(one: TriedCall, other: TriedCall) -> bool:
    return (one.result, one.changes) == (other.result, other.changes) or _shown(one) == _shown(other)


def _flaw(value: Any, within: tuple[int, ...]) -> str | None:
    """Name what the engine would write as text although JSON has no one way to hold it."""
    if isinstance(value, str | int | None) or id(value) in within:
        return None
    if isinstance(value, float | Decimal):
        return None if math.isfinite(value) else f"the number {value}"
    if isinstance(value, set | frozenset):
        return "a set, whose order differs from one process to the next"
    if isinstance(value, bytes | bytearray):
        return "bytes"
    if inspect.iscoroutine(value):
        value.close()
        return "a coroutine"
    parts: Any = value.values() if isinstance(value, Mapping) else value if isinstance(value, list | tuple) else ()
    if isinstance(value, BaseModel):
        parts = value.model_dump(warnings=False).values()
    elif dataclasses.is_dataclass(value):
        parts = (getattr(value, field.name) for field in dataclasses.fields(value))
    return next(filter(None, (_flaw(part, (*within, id(value))) for part in parts)), None)
