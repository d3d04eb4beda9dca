"""BFCL's backend classes as hosted apps under its rules: no validation, no rollback, and its own result texts."""

import json
import marshal
import pickle
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from types import SimpleNamespace
from typing import Any, Self

from sandbox.benchmarks.bfcl.backends import Padding, backend_class, copied
from sandbox.benchmarks.bfcl.decode import executed_call
from sandbox.benchmarks.bfcl.guards import ARGUMENT_CHARACTERS, GUARDS
from sandbox.benchmarks.bfcl.wheel import Wheel
from sandbox.calls import Call, Json, Result
from sandbox.errors import InputError
from sandbox.hosting.hosted import Hosted, Instance, differences
from sandbox.limits import RESULT_CHARACTERS
from sandbox.world.store import Change
from sandbox.world.tool import Tool
from sandbox.world.world import Origin, World, tools_of

_RAISED = "Error during execution: "
_IMMUTABLE = frozenset((str, int, float, bool, type(None)))
_new = tuple.__new__
# `json.dumps` builds this encoder anew for every value, which costs more than most results do.
_chunks = json.encoder.c_make_encoder(  # type: ignore[attr-defined]
    None, json.JSONEncoder().default, json.encoder.encode_basestring_ascii, None, ": ", ", ", False, False, True
)


class Frozen:
    """An object's attributes at one moment: those that cannot change as they are, and the rest as bytes."""

    __slots__ = ("_bytes", "_draws", "_names", "_shared")

    def __init__(self, attributes: Mapping[str, Any]) -> None:
        self._draws = attributes["_random"].copy() if "_random" in attributes else None
        self._shared = {name: each if type(each) in _IMMUTABLE else None for name, each in attributes.items()}
        self._names = [name for name, each in attributes.items() if type(each) not in _IMMUTABLE and name != "_random"]
        self._bytes = pickle.dumps([attributes[name] for name in self._names], pickle.HIGHEST_PROTOCOL)

    def thawed(self) -> dict[str, Any]:
        attributes = self._shared.copy()
        attributes.update(zip(self._names, pickle.loads(self._bytes)))  # noqa: B905 (`strict` is slow)
        if self._draws:
            attributes["_random"] = self._draws.copy()
        return attributes


class Scenario:
    """How one object starts. It is built when a rollout first calls it."""

    def __init__(self, app: type["BfclBackend"], data: bytes) -> None:
        self.app, self._data = app, data

    @cached_property
    def _built(self) -> Any:
        """Never called, so that it can stand for the start."""
        return self.app.create(marshal.loads(self._data))

    @cached_property
    def frozen(self) -> Frozen:
        return Frozen(vars(self._built))

    @cached_property
    def public(self) -> dict[str, Any]:
        return {name: each for name, each in vars(self._built).items() if name[0] != "_"}


class Running(Instance):
    """An object that calls change in place. It is not made until the first of them."""

    current: Any = None
    _frozen: Frozen | None = None

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario

    def live(self) -> Any:
        """Return the object, which the caller may change."""
        if self.current is None:
            self.current = object.__new__(self.scenario.app.hosts)
            self.current.__dict__ = (self._frozen or self.scenario.frozen).thawed()
        return self.current

    def public(self, earlier: Mapping[str, Any] = {}) -> dict[str, Any]:
        """Return a copy of the attributes that BFCL compares. It shares those that an `earlier` copy has right."""
        attributes = {name: each for name, each in vars(self.live()).items() if name[0] != "_"}
        for name, each in attributes.items():
            if type(each) not in _IMMUTABLE:
                attributes[name] = earlier[name] if name in earlier and earlier[name] == each else copied(each)
        return attributes

    def fork(self) -> Self:
        twin = type(self)(self.scenario)
        twin._frozen = self._frozen if self.current is None else Frozen(vars(self.current))
        return twin

    def snapshot(self) -> Frozen:
        return Frozen(vars(self.live()))

    def restore(self, snapshot: Frozen) -> None:
        self.current, self._frozen = None, snapshot

    def changes(self) -> Iterable[Change]:
        if self.current is None and self._frozen is None:
            return ()
        return differences(self.scenario.app, SimpleNamespace(**self.scenario.public), SimpleNamespace(**self.public()))


class BfclBackend(Hosted):
    """Its data is the scenario and the long-context flag, or None for a class that starts empty."""

    @classmethod
    def create(cls, data: Json) -> Any:
        instance = cls.hosts()
        if data is not None and hasattr(instance, "_load_scenario"):
            instance._load_scenario(*data)
        return instance


class BackendWorld(World):
    __slots__ = ()

    def call(self, name: str, arguments: dict[str, Json]) -> Result:
        return execute(Call(name, arguments), self)


def origin(wheel: Wheel, data: Mapping[str, Json]) -> Origin:
    """Return the start of a world that holds these classes, by name. Equal data gives the same one."""
    # Unlike pickle, marshal's version 2 writes equal data as equal bytes.
    return _origin(wheel, tuple([_scenario(wheel, name, marshal.dumps(each, 2)) for name, each in data.items()]))


@lru_cache(maxsize=1024)
def _scenario(wheel: Wheel, name: str, data: bytes) -> Scenario:
    return Scenario(_app(wheel, name), data)


@lru_cache(maxsize=1024)
def _origin(wheel: Wheel, scenarios: tuple[Scenario, ...]) -> Origin:
    stores = {each.app.name: {"state": Running(each)} for each in scenarios}
    return Origin(*apps_and_tools(wheel, tuple(stores)), stores)


def running(world: World, name: str) -> Running:
    return world.store(name, "state")  # type: ignore[return-value]


def execute(call: Call, world: World) -> Result:
    """Run a call as BFCL does. Unlike our own apps' calls, this checks no argument and undoes nothing."""
    name, arguments, _ = call
    tools = world.origin.tools
    if name not in tools:
        return Result(f"{_RAISED}name {name[:200]!r} is not defined", "unknown_tool")
    app, tool = tools[name]
    text = repr(arguments)
    if len(text) > ARGUMENT_CHARACTERS:
        return Result(f"{_RAISED}the arguments are over {ARGUMENT_CHARACTERS:,} characters long", "invalid_arguments")
    if "(" in text:  # BFCL rewrites whatever looks like a call, inside strings too
        rewritten = executed_call(source(call), {each: owner for each, (owner, _) in tools.items()})
        arguments = rewritten.arguments if rewritten.name == name else arguments
    if "[" in text:  # the object may keep a list and extend it later
        arguments = {key: each.copy() if type(each) is list else each for key, each in arguments.items()}
    held = running(world, app).live()
    try:
        value = GUARDS[name](tool.function, held, arguments) if name in GUARDS else tool.function(held, **arguments)
        content = _as_json(value) if type(value) is dict else str(value)
    except InputError:
        raise
    except Exception as error:
        return Result(f"{_RAISED}{error}"[:RESULT_CHARACTERS], "refused")
    if len(content) > RESULT_CHARACTERS:
        return Result(f"{_RAISED}the result is over {RESULT_CHARACTERS:,} characters long", "result_too_large")
    return _new(Result, (content, "refused" if type(value) is dict and "error" in value else None, False, False))


def source(call: Call) -> str:
    """Return a call as Python text."""
    return f"{call.name}({', '.join(f'{name}={value!r}' for name, value in call.arguments.items())})"


def _as_json(result: dict[str, Any]) -> str:
    try:
        for each in result.values():
            if type(each) is Padding:
                texts = (each.text if type(each) is Padding else json.dumps(each) for each in result.values())
                return f"{{{', '.join(map('{}: {}'.format, map(json.dumps, result), texts))}}}"
        return "".join(_chunks(result, 0))
    except (TypeError, ValueError):
        return str(result)


@lru_cache(maxsize=128)
def apps_and_tools(
    wheel: Wheel, names: tuple[str, ...]
) -> tuple[dict[str, type[BfclBackend]], dict[str, tuple[str, Tool]]]:
    apps = {name: _app(wheel, name) for name in names}
    return apps, tools_of(apps.values())


@lru_cache(maxsize=16)
def _app(wheel: Wheel, name: str) -> type[BfclBackend]:
    return type(name, (BfclBackend,), {"name": name, "hosts": backend_class(wheel, name)})
