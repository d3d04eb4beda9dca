"""Hosting: existing, plain, stateful code as an app, without rewriting it."""

import copy
import dataclasses
import inspect
import pickle
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from enum import Enum
from pathlib import Path
from random import Random
from typing import Any, ClassVar, Self

from pydantic_core import to_json

from sandbox.calls import Json
from sandbox.errors import InputError, ToolError, suggest
from sandbox.hosting.functions import Function, finished, with_self
from sandbox.hosting.variables import Variable
from sandbox.world.app import App, Blueprint
from sandbox.world.store import Change, DataError, Shape, Store
from sandbox.world.tool import Tool, by_name


class Instance(Store):
    """A hosted object. Forks share it, and a call works on a copy, so the state before is never touched."""

    data: Json = None
    """What the world gave it to start from."""

    def __init__(self, app: type["Hosted"], start: Any) -> None:
        self._app = app
        self._start = self.current = start

    @classmethod
    def load(cls, name: str, data: Json, folder: Path, *parameters: Any) -> Self:
        store = cls(parameters[0], parameters[0].create({} if data is None else copy.deepcopy(data)))
        store.data = data
        return store

    def contents(self) -> object:
        return self.data  # the object itself may hold a fresh id or the time at which it was built

    def fork(self) -> Self:
        return copy.copy(self)

    def snapshot(self) -> Any:
        before = self.current
        try:
            self.current = pickle.loads(pickle.dumps(before, pickle.HIGHEST_PROTOCOL))
        except (pickle.PicklingError, AttributeError, TypeError):
            self.current = copy.deepcopy(before)  # slower, but takes local classes and lambdas
        return before

    def restore(self, snapshot: Any) -> None:
        self.current = snapshot

    def commit(self, snapshot: Any) -> bool:
        return any(not change.shape.incidental for change in differences(self._app, snapshot, self.current))

    def changes(self) -> Iterable[Change]:
        return () if self.current is self._start else differences(self._app, self._start, self.current)


class Method(Tool):
    """A hosted object's method."""

    def run(self, app: "Hosted", arguments: dict[str, Any]) -> str:
        app.state.touch()
        try:
            with app.around_call():
                result = finished(self.call(app.state.current, arguments))
                return to_json(result, fallback=attributes, inf_nan_mode="null").decode()
        except Exception as error:
            # Nothing checked an argument without a type, so a wrong one shows only as the error it causes.
            unchecked = any(each.annotation is each.empty for each in self.parameters())
            if app.refuses(error) or (unchecked and isinstance(error, TypeError | AttributeError | ArithmeticError)):
                raise ToolError(f"{type(error).__name__}: {error}") from error
            raise


class Hosted(App):
    """An app around a plain class. `host` makes one; subclass this to change how the object is built or called."""

    hosts: ClassVar[type]
    methods: ClassVar[Collection[str] | None] = None
    read_only: ClassVar[Collection[str]] = ()
    incidental: ClassVar[Collection[str]] = ()
    refusals: ClassVar[tuple[type[Exception], ...]] = (ValueError, LookupError, OSError)
    _outside: ClassVar[Sequence[tuple[Variable, Any]]] = ()
    """The variables that its code uses beyond the object, each with its value when it was hosted."""
    state: Instance

    @classmethod
    def create(cls, data: Json) -> Any:
        """Build the object: what the constructor names is passed to it, and the rest is set as attributes."""
        if not isinstance(data, dict):
            raise DataError(f"the state of {cls.name} must be a mapping of constructor arguments and attributes.")
        takes = inspect.signature(cls.hosts).parameters
        takes_all = any(each.kind is each.VAR_KEYWORD for each in takes.values())
        passed = {name: value for name, value in data.items() if takes_all or name in takes}
        try:
            instance = cls.hosts(**passed)
        except (TypeError, ValueError, LookupError) as error:
            raise DataError(f"{cls.hosts.__name__} cannot be built from this world: {error}") from None
        for name, value in data.items():
            if name not in passed:
                if not hasattr(instance, name):
                    cause = f'{cls.hosts.__name__} has no argument or attribute "{name}".'
                    raise DataError(cause + suggest(name, [*takes, *attributes(instance)]), name)
                setattr(instance, name, value)
        return instance

    @classmethod
    def changed_outside(cls) -> list[str]:
        """Return the variables beyond the object that are not as they were when it was hosted."""
        changed = (variable.name for variable, start in cls._outside if as_data(variable.value, ()) != start)
        return [name for name in changed if name not in cls.incidental]

    def _viewed(self) -> Any:
        self.state.touch()  # which makes a copy
        return self.state.current

    def around_call(self) -> AbstractContextManager[object]:
        """Return the context that each method runs in."""
        return nullcontext()

    def refuses(self, error: Exception) -> bool:
        """Say whether an exception is the class's way of saying no, rather than a bug."""
        return isinstance(error, self.refusals) or type(error).__module__ == self.hosts.__module__

    @classmethod
    def _describe(cls) -> Blueprint:
        members = {name: member for base in reversed(cls.hosts.__mro__) for name, member in vars(base).items()}
        rules = {name: member for name, member in members.items() if hasattr(member, "_is_rule")}
        public: dict[str, Function] = {}
        for name, member in members.items():
            if name.startswith("_") or name in rules:
                continue
            if inspect.isfunction(member):
                public[name] = member
            # A class method is most often a constructor, so it is offered only by name.
            elif isinstance(member, staticmethod) or (isinstance(member, classmethod) and name in (cls.methods or ())):
                public[name] = with_self(getattr(cls.hosts, name))
        for name in (*(cls.methods or ()), *cls.read_only):
            if name not in public:
                raise InputError(f'{cls.hosts.__name__} has no public method "{name}".{suggest(name, public)}')
        offered = public if cls.methods is None else cls.methods
        reads = {*cls.read_only, *(name for name in public if getattr(public[name], "_tool_read_only", False))}
        tools = by_name(Method(name, public[name], name in reads) for name in dict.fromkeys(offered))
        own = super()._describe()
        return Blueprint({"state": (Instance, (cls,))}, own.needs, tools, [*rules.values(), *own.rules])


def differences(app: type[Hosted], before: Any, after: Any) -> Iterator[Change]:
    """Compare two objects: each attribute is a table, and a dictionary's entries are its rows."""
    old, new = attributes(before), attributes(after)
    for attribute in old | new:
        was, now = _rows(as_data(old.get(attribute), ())), _rows(as_data(new.get(attribute), ()))
        shape = Shape(f"{app.name}.{attribute}", incidental=attribute in app.incidental)
        for key in was | now:
            if was.get(key) != now.get(key):
                yield Change(shape, key, was.get(key), now.get(key))


def attributes(instance: Any) -> dict[str, Any]:
    """Return an object's own attributes, in slots or not."""
    slots = (name for base in type(instance).__mro__ for name in getattr(base, "__slots__", ()))
    held = {name: getattr(instance, name) for name in slots if name[:2] != "__" and hasattr(instance, name)}
    return held | getattr(instance, "__dict__", {})


def _rows(value: Any) -> dict[Any, Mapping[str, Any]]:
    entries = value if isinstance(value, dict) else {"": value}
    return {key: entry if isinstance(entry, dict) else {"value": entry} for key, entry in entries.items()}


def as_data(value: Any, within: tuple[int, ...]) -> Any:
    """Return a value that compares by content, even where its class compares by identity."""
    if isinstance(value, str | int | float | Enum | None):
        return value
    if id(value) in within or isinstance(value, Random) or inspect.isroutine(value):
        return None
    within = (*within, id(value))
    if isinstance(value, Mapping):
        return {key: as_data(entry, within) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [as_data(entry, within) for entry in value]
    if not any("__eq__" in vars(base) for base in type(value).__mro__[:-1]) or dataclasses.is_dataclass(value):
        return as_data(attributes(value), within)
    return value
