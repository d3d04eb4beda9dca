"""BFCL's backend classes as hosted apps under its rules: no validation, no rollback, and its own result texts."""

import json
import pickle
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache
from types import SimpleNamespace
from typing import Any, Self

from sandbox.benchmarks.bfcl.backends import backend_class
from sandbox.benchmarks.bfcl.decode import executed_call
from sandbox.benchmarks.bfcl.guards import ARGUMENT_CHARACTERS, GUARDS
from sandbox.benchmarks.bfcl.wheel import Wheel
from sandbox.calls import Call, Json, Result
from sandbox.errors import InputError
from sandbox.world.app import Blueprint
from sandbox.world.hosted import Hosted, Instance, Method, differences
from sandbox.world.store import Change
from sandbox.world.tool import BadArguments, Tool
from sandbox.world.world import Origin, World, tools_of

_RAISED = "Error during execution: "
_encode = json.JSONEncoder(check_circular=False).encode


class Scenario:
    """How one object starts. It is built when a rollout first calls it, and then kept as bytes."""

    def __init__(self, app: type["Backend"], data: Json) -> None:
        self.app, self._data = app, data

    @cached_property
    def frozen(self) -> bytes:
        return _freeze(self.app.create(self._data))

    @cached_property
    def public(self) -> dict[str, Any]:
        return public(self.frozen)


class Running(Instance):
    """An object that calls change in place. Until the first one, it is only the bytes that it will be made from."""

    current: Any = None
    _frozen: bytes | None = None

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario

    @property
    def untouched(self) -> bool:
        return self.current is None and self._frozen is None

    def live(self) -> Any:
        if self.current is None:
            self.current = object.__new__(self.scenario.app.hosts)
            self.current.__dict__ = pickle.loads(self._frozen or self.scenario.frozen)
        return self.current

    def fork(self) -> Self:
        twin = type(self)(self.scenario)
        twin._frozen = self._frozen if self.current is None else _freeze(self.current)
        return twin

    def snapshot(self) -> bytes:
        return _freeze(self.live())

    def restore(self, snapshot: bytes) -> None:
        self.current, self._frozen = None, snapshot

    def changes(self) -> Iterable[Change]:
        if self.untouched:
            return ()
        before, after = SimpleNamespace(**self.scenario.public), SimpleNamespace(**public(self.snapshot()))
        return differences(self.scenario.app, before, after)


class _Unchecked(Method):
    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        super().__init__(name, function, read_only=False)
        self._guard = GUARDS.get(name)

    def bind(self, arguments: dict[str, Json], context: Any) -> dict[str, Any]:
        text = repr(arguments)
        if len(text) > ARGUMENT_CHARACTERS:
            raise BadArguments(f"`{self.name}` was not run. Send at most {ARGUMENT_CHARACTERS:,} characters.")
        if "(" in text:  # BFCL rewrites whatever looks like a call, inside strings too
            owners = {name: app for name, (app, _) in context.origin.tools.items()}
            call = executed_call(source(Call(self.name, arguments)), owners)
            if call.name == self.name:
                return call.arguments
        # The object may keep a list and extend it later.
        return _copy(arguments) if "[" in text else arguments

    def run(self, app: Any, arguments: dict[str, Any]) -> str:
        held = app.state.live()
        try:
            value = self._guard(self.function, held, arguments) if self._guard else self.function(held, **arguments)
            if type(value) is dict:
                try:
                    return _encode(value)
                except (TypeError, ValueError):
                    pass
            return str(value)
        except InputError:
            raise
        except Exception as error:
            return f"{_RAISED}{error}"


class Backend(Hosted):
    """Its data is the scenario and the long-context flag, or None for a class that starts empty."""

    def __init__(self) -> None:
        self.state = self._world.store(self.name, "state")  # type: ignore[assignment]

    @classmethod
    def create(cls, data: Json) -> Any:
        instance = cls.hosts()
        if data is not None and hasattr(instance, "_load_scenario"):
            instance._load_scenario(*_copy(data))
        return instance

    @classmethod
    def _describe(cls) -> Blueprint:
        methods = super()._describe().tools
        tools = {name: _Unchecked(name, method.function) for name, method in methods.items()}
        return Blueprint({"state": (Running, (cls,))}, {}, tools)


def origin(wheel: Wheel, data: Mapping[str, Json]) -> Origin:
    """Return the start of a world that holds these classes, by name."""
    apps, tools = apps_and_tools(wheel, tuple(data))
    return Origin(apps, tools, {name: {"state": Running(Scenario(app, data[name]))} for name, app in apps.items()})


def running(world: World, name: str) -> Running:
    return world.store(name, "state")  # type: ignore[return-value]


def execute(call: Call, world: World) -> Result:
    """Run a call, and mark the results in which a backend says no."""
    if call.name not in world.origin.tools:
        return Result(f"{_RAISED}name {call.name[:200]!r} is not defined", "unknown_tool")
    result = world.call(call.name, call.arguments)
    if result.content.startswith(('{"error"', _RAISED)) and not result.error:
        return Result(result.content, "refused")
    return result


def source(call: Call) -> str:
    """Return a call as Python text."""
    return f"{call.name}({', '.join(f'{name}={value!r}' for name, value in call.arguments.items())})"


def public(frozen: bytes) -> dict[str, Any]:
    """Return a copy of the attributes that BFCL compares."""
    return {name: value for name, value in pickle.loads(frozen).items() if name[0] != "_"}


def _copy(value: Json) -> Json:
    return pickle.loads(pickle.dumps(value))


def _freeze(instance: Any) -> bytes:
    return pickle.dumps(vars(instance), pickle.HIGHEST_PROTOCOL)


@lru_cache(maxsize=128)
def apps_and_tools(
    wheel: Wheel, names: tuple[str, ...]
) -> tuple[dict[str, type[Backend]], dict[str, tuple[str, Tool]]]:
    apps = {name: _app(wheel, name) for name in names}
    return apps, tools_of(apps.values())


@lru_cache(maxsize=16)
def _app(wheel: Wheel, name: str) -> type[Backend]:
    return type(name, (Backend,), {"name": name, "hosts": backend_class(wheel, name)})
