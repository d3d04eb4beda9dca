"""The variables outside any object in which some code keeps data: its modules' globals, and those it encloses."""

import dis
import inspect
import itertools
import sys
import sysconfig
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from enum import Enum
from functools import partial
from random import Random
from types import CellType, CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

_CONTAINERS = (dict, list, set, deque, bytearray, SimpleNamespace, itertools.count, Random)
_SCALARS = (str, int, float, Decimal, type(None))
_LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    holder: dict[str, Any] | CellType
    """A module's globals, or a closure's cell."""

    @property
    def value(self) -> Any:
        return self.holder.cell_contents if isinstance(self.holder, CellType) else self.holder[self.name]

    def set(self, value: Any) -> None:
        if isinstance(self.holder, CellType):
            self.holder.cell_contents = value
        else:
            self.holder[self.name] = value


def variables_of(roots: Iterable[Any]) -> list[Variable]:
    """Return the data that these functions or classes name, or that the code which they name does."""
    roots = list(roots)
    walk = _Walk({str(getattr(root, "__module__", "")).partition(".")[0] for root in roots})
    for root in roots:
        walk.enter(root)
    return list(walk.found.values())


def holders_of(value: Any) -> Iterator[Variable]:
    """Yield every module's global that is this very object, as `from db import ROWS` makes one."""
    for module in list(sys.modules.values()):
        names = vars(module) if type(module) is ModuleType else {}
        yield from (Variable(name, names) for name, held in list(names.items()) if held is value)


def is_mutable(value: Any) -> bool:
    return not isinstance(value, (*_SCALARS, tuple, frozenset, Enum))


@dataclass
class _Walk:
    packages: set[str]
    found: dict[tuple[int, str], Variable] = field(default_factory=dict)
    seen: set[int] = field(default_factory=set)

    def enter(self, value: Any) -> None:
        if id(value) in self.seen:
            return
        self.seen.add(id(value))
        if isinstance(value, staticmethod | classmethod | MethodType):
            self.enter(value.__func__)
        elif isinstance(value, partial | property):
            self.enter(value.func if isinstance(value, partial) else value.fget)
        elif isinstance(value, FunctionType):
            self._function(value)
            self.enter(getattr(value, "__wrapped__", None))
        elif isinstance(value, type):
            for base in value.__mro__:
                for member in vars(base).values() if self._owns(base.__module__) else ():
                    self.enter(member)
        elif self._owns(type(value).__module__):
            self.enter(type(value))

    def _function(self, function: FunctionType) -> None:
        if not self._owns(function.__globals__.get("__name__")):
            return
        steps = list(_instructions(function.__code__))
        names = dict.fromkeys(step.argval for step in steps if step.opcode in dis.hasname)
        assigned = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
        used = dict.fromkeys(step.argval for step in steps if "GLOBAL" in step.opname)
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        named = [Variable(name, function.__globals__) for name in used] + [Variable(*each) for each in cells]
        for variable in named:
            with suppress(KeyError, ValueError):  # a builtin, or a variable with no value yet
                value = variable.value
                if isinstance(value, ModuleType) and self._owns(value.__name__) and variable.name in used:
                    named += (Variable(name, vars(value)) for name in names if name in vars(value) and name not in used)
                elif not variable.name.startswith("__") and (variable.name in assigned or self._is_data(value)):
                    self.found.setdefault((id(variable.holder), variable.name), variable)
                self.enter(value)

    def _is_data(self, value: Any) -> bool:
        if isinstance(value, Enum | ModuleType) or inspect.isroutine(value) or isinstance(value, type):
            return False
        return isinstance(value, (*_CONTAINERS, *_SCALARS)) or self._owns(type(value).__module__)

    def _owns(self, module: object) -> bool:
        """Say whether a module is the hosted code's, and not Python's, ours or another library's."""
        top = str(module).partition(".")[0]
        if top == "sandbox" or top in sys.stdlib_module_names:
            return False
        file = getattr(sys.modules.get(str(module)), "__file__", None)
        return top in self.packages or bool(file and not file.startswith(_LIBRARIES))


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
