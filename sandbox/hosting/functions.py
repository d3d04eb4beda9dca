"""Plain functions as a class that can be hosted: their data becomes its attributes, and is lent to them for a call."""

import copy
import inspect
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import wraps
from types import FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from sandbox.errors import InputError, suggest
from sandbox.hosting.variables import Variable, holders_of, is_mutable, variables_of
from sandbox.world.awaiting import awaited

Function = Callable[..., Any]
_TURN = threading.RLock()
_STATE = "state"


def functions_in(module: ModuleType) -> list[Function]:
    """Return the functions in `__all__`, or else the public ones that the module defines."""
    own = [name for name, value in vars(module).items() if getattr(value, "__module__", None) == module.__name__]
    names = getattr(module, "__all__", [name for name in own if not name.startswith("_")])
    return [value for name in names if isinstance(value := getattr(module, name), FunctionType)]


def as_class(name: str, functions: Sequence[Function], state: Any = None) -> tuple[type, Any]:
    """Return a class with these functions as its methods, and what stands for `state` in another process."""
    for at, function in enumerate(functions):
        if not isinstance(function, FunctionType | MethodType) or not function.__name__.isidentifier():
            raise InputError(f"host takes functions that have names, and {function!r} is not one.")
        if any(other.__name__ == function.__name__ for other in functions[:at]):
            raise InputError(f'two of the functions to host are named "{function.__name__}". Rename one.')
    if not functions:
        raise InputError(f"there are no functions to host in {name}.")
    data = _Data(functions, state)

    def __init__(self: Any, /, **given: Any) -> None:
        vars(self).update(data.start(given))

    methods = {function.__name__: _method(function, data) for function in functions}
    members = {"__init__": __init__, "__module__": functions[0].__module__, **methods}
    return type(name.title().replace("_", ""), (), members), _Named(data.main) if data.main in data.found else state


def with_self(function: Function, call: Function | None = None, *, instead_of_first: bool = False) -> Function:
    """Return a method with a function's parameters and docstring. It calls `call`, or the function without `self`."""

    @wraps(function)
    def method(instance: Any, /, *given: Any, **arguments: Any) -> Any:
        return call(instance, *given, **arguments) if call else function(*given, **arguments)

    signature = inspect.signature(function)
    rest = list(signature.parameters.values())[1 if instead_of_first else 0 :]
    first = inspect.Parameter("_instance", inspect.Parameter.POSITIONAL_ONLY)
    vars(method)["__signature__"] = signature.replace(parameters=[first, *rest])
    return method


def finished(result: Any) -> Any:
    """Run what a call has left to run, while its state is still the one at hand."""

    async def collected() -> list[Any]:
        return [each async for each in result]

    if inspect.isasyncgen(result):
        return awaited(collected())
    if inspect.isawaitable(result):
        return awaited(result)
    return list(result) if inspect.isgenerator(result) else result


class _Named(NamedTuple):
    """State by its variable's name. A pickled copy would not be the object that the functions use."""

    name: str


class _Data:
    """What some functions keep: each piece under one name, with every variable that holds it."""

    def __init__(self, functions: Sequence[Function], state: Any) -> None:
        self._values: dict[str, Any] = {}
        self._variables: dict[str, list[Variable]] = {}
        for variable in variables_of(functions):
            self._variables[self.name_of(variable.value, variable.name)].append(variable)
        self.found = set(self._values)
        state = self._values[state.name] if isinstance(state, _Named) else state
        self.main = "" if state is None else self.name_of(state, _STATE)
        owners = (function.__self__ for function in functions if isinstance(function, MethodType))
        for owner in owners:
            if not isinstance(owner, type):
                self.name_of(owner, type(owner).__name__.lower())
        for name, value in self._values.items():
            self._variables[name] += holders_of(value) if is_mutable(value) else ()
            try:
                copy.deepcopy(value)
            except (TypeError, copy.Error) as error:
                raise InputError(f"{name} cannot be hosted, since each rollout needs a copy of it: {error}.") from None
        reached = self.main and self._variables[self.main]
        if self.main and not reached and not any(self.passed_to(function) for function in functions):
            cause = "no function can reach this state. Keep it in a global or enclosed variable that they use,"
            raise InputError(f"{cause} or give them a first parameter named `state`.")
        self._start = copy.deepcopy(self._values)

    def name_of(self, value: Any, wanted: str) -> str:
        """Return the name of a piece of data, giving it one if it is new."""
        name = next((name for name, held in self._values.items() if held is value and is_mutable(value)), None)
        while name is None:
            if wanted not in self._values:
                name, self._values[wanted], self._variables[wanted] = wanted, value, []
            wanted += "_"
        return name

    def passed_to(self, function: Function) -> str | None:
        """Return the name of the piece that a function is given as its first argument."""
        if isinstance(function, MethodType):
            return next((name for name, held in self._values.items() if held is function.__self__), None)
        return self.main or None if list(inspect.signature(function).parameters)[:1] == [_STATE] else None

    def start(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Return a copy of the data, with a world's values for whole pieces or for parts of the main one."""
        values = copy.deepcopy(self._start)
        main = values.get(self.main)
        for name, value in given.items():
            if name in values:
                values[name] = _filled(values[name], value)
            elif isinstance(main, dict):
                main[name] = value
            elif main is not None and hasattr(main, name):
                setattr(main, name, value)
            else:
                hint = suggest(name, values) or f" They use: {', '.join(values) or 'none'}."
                raise ValueError(f'its functions use no variable "{name}".{hint}')
        return values

    @contextmanager
    def lent(self, values: dict[str, Any]) -> Iterator[None]:
        """Point the variables at one rollout's data. They are the whole process's, so calls take turns."""
        with _TURN:
            before = [(name, each, each.value) for name, held in self._variables.items() for each in held]
            lent = dict(values)
            for name, variable, _ in before:
                variable.set(lent[name])
            try:
                yield
            finally:
                values.update({name: each.value for name, each, _ in before if each.value is not lent[name]})
                for _, variable, value in before:
                    variable.set(value)


def _filled(old: Any, new: Any) -> Any:
    """A world's data is JSON, and the variable may be a `defaultdict`, a set or an object."""
    if isinstance(old, dict) and isinstance(new, dict):
        old.clear()
        old.update(new)
        return old
    if hasattr(old, "__dict__") and isinstance(new, dict):
        vars(old).update(new)
        return old
    return set(new) if isinstance(old, set) and isinstance(new, list) else new


def _method(function: Function, data: _Data) -> Function:
    first = data.passed_to(function)
    plain = function.__func__ if first and isinstance(function, MethodType) else function

    def call(instance: Any, /, *given: Any, **arguments: Any) -> Any:
        with data.lent(values := vars(instance)):
            return finished(plain(values[first], *given, **arguments) if first else plain(*given, **arguments))

    return with_self(plain, call, instead_of_first=bool(first))
