"""Everything mutable that an app can reach outside its world, remembered so that a change is seen and taken back."""

import copy
import inspect
import io
import itertools
import os
import sys
import traceback
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from random import Random
from types import CellType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from sandbox.hosting.hosted import attributes
from sandbox.testing.deadline import Overdue
from sandbox.testing.findings import Fault
from sandbox.world.app import App
from sandbox.world.store import Store

_ENGINE_ATTRIBUTES = ("_blueprint", "_outside", "_recipe", "_world")
_ABSENT = object()


class Code:
    """Which modules are the plugin's: those of its classes, and their neighbours by folder or package."""

    def __init__(self, app: type[App]) -> None:
        self.classes = [*app.__mro__, *getattr(app, "hosts", object).__mro__]
        names = {each.__module__ for each in self.classes if not _foreign(each.__module__)}
        self._packages = {name.partition(".")[0] for name in names}
        self._folders = {_folder(name) for name in names} - {""}
        self.modules = [sys.modules[name] for name in sorted(names) if name in sys.modules]

    def owns(self, module: object) -> bool:
        if not isinstance(module, str) or _foreign(module):
            return False
        return module.partition(".")[0] in self._packages or _folder(module) in self._folders

    def crash(self, error: BaseException) -> Fault:
        """Describe an exception by the last line of the plugin that it passed through."""
        frames = [
            each for each in traceback.walk_tb(error.__traceback__) if self.owns(each[0].f_globals.get("__name__"))
        ]
        where = f"{frames[-1][0].f_code.co_filename}:{frames[-1][1]}" if frames else ""
        cause = " ".join(str(error).split())[:300]
        if isinstance(error, Overdue):
            return Fault("timeout", cause, "", where)
        return Fault("exception", f"raises {type(error).__name__}: {cause}", f"{type(error).__name__} {where}", where)


def _foreign(module: str) -> bool:
    top = module.partition(".")[0]
    return not module.startswith("sandbox.apis.") if top == "sandbox" else top in sys.stdlib_module_names


def _folder(module: str) -> str:
    return (getattr(sys.modules.get(module), "__file__", None) or "").rpartition(os.sep)[0]


class Outside:
    """A shallow copy of each mutable object that some roots lead to."""

    def __init__(self, roots: Iterable[tuple[str, Any]], code: Code) -> None:
        self._code = code
        self._copies: list[tuple[str, Any, Any]] = []
        self._spaces: list[tuple[str, Any, dict[str, Any]]] = []
        self.open_files: list[str] = []
        """The real files that are held open for writing."""
        waiting, seen = deque(roots), {}
        while waiting:
            name, value = waiting.popleft()
            if not isinstance(value, str | int | float | None) and id(value) not in seen:
                seen[id(value)] = value
                waiting.extend(self._enter(name, value))

    def take_back(self) -> list[str]:
        """Undo every change since the start, and return the names of what had changed."""
        changed = []
        for at, (name, value, saved) in enumerate(self._copies):
            if not _same(_content(value), saved):
                changed.append(name)
                _put_back(value, saved)
                self._copies[at] = name, value, copy.copy(_content(value))
        for prefix, owner, held in self._spaces:
            if not _same(vars(owner), held):
                changed += (prefix + key for key in _reset(owner, held))
        return changed

    def _enter(self, name: str, value: Any) -> Iterator[tuple[str, Any]]:
        """Remember one object, and yield those that it holds."""
        if (
            isinstance(value, dict | list | set | deque | bytearray | itertools.count | CellType)
            or type(value) is Random
        ):
            self._copies.append((name, value, copy.copy(_content(value))))
        if isinstance(value, dict):
            yield from ((name, part) for part in value.values())
        elif isinstance(value, list | tuple | deque | CellType):
            yield from ((name, part) for part in (_content(value) if isinstance(value, CellType) else value))
        elif isinstance(value, staticmethod | classmethod | MethodType):
            yield name, value.__func__
        elif isinstance(value, io.IOBase):
            path = getattr(value, "name", None)
            if isinstance(path, str) and not path.startswith(("<", "/dev/")) and not value.closed and value.writable():
                self.open_files.append(path)
        elif isinstance(value, ModuleType):
            if self._code.owns(value.__name__):
                yield from self._space("the module's global ", value)
        elif isinstance(value, type):
            if value in self._code.classes[:1] or self._code.owns(value.__module__):
                yield from self._space(f"the class attribute {value.__name__}.", value)
        elif isinstance(value, FunctionType):
            if self._code.owns(value.__module__):
                defaults = (*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values())
                yield from ((f"a default argument of {value.__name__}", each) for each in defaults)
                cells = zip(value.__code__.co_freevars, value.__closure__ or (), strict=True)
                yield from ((f"the enclosed variable {variable}", cell) for variable, cell in cells)
                yield from self._space(f"the function attribute {value.__name__}.", value)
        elif isinstance(value, App | SimpleNamespace) or self._code.owns(type(value).__module__):
            if hasattr(value, "__dict__") and not isinstance(value, Store):
                yield from self._space(f"{name}.", value)
            elif not isinstance(value, Store):
                yield from ((f"{name}.{key}", part) for key, part in attributes(value).items())

    def _space(self, prefix: str, owner: Any) -> Iterator[tuple[str, Any]]:
        held = dict(vars(owner))
        self._spaces.append((prefix, owner, held))
        for key, value in held.items():
            if not key.startswith("__") and key not in _ENGINE_ATTRIBUTES and not isinstance(value, App):
                yield prefix + key, value


def _content(value: Any) -> Any:
    if isinstance(value, CellType):
        with suppress(ValueError):
            return [value.cell_contents]
        return []
    return value.getstate() if type(value) is Random else repr(value) if type(value) is itertools.count else value


def _same(now: Any, saved: Any) -> bool:
    try:
        return bool(now == saved)
    except (ValueError, TypeError):  # an array that was replaced has no single truth value
        return False


def _put_back(value: Any, saved: Any) -> None:
    if isinstance(value, Random):
        value.setstate(saved)
    elif isinstance(value, CellType):
        value.cell_contents = saved[0] if saved else None
    elif not isinstance(value, itertools.count):
        value.clear()
        (value.update if isinstance(value, dict | set) else value.extend)(saved)


def _reset(owner: Any, held: dict[str, Any]) -> Iterator[str]:
    """Give a module, class or object its attributes back, and yield the names of those that were state."""
    for key in [*held, *(key for key in vars(owner) if key not in held)]:
        was, now = held.get(key, _ABSENT), vars(owner).get(key, _ABSENT)
        if was is now or key.startswith("__") or key in _ENGINE_ATTRIBUTES or isinstance(now, Store | App | ModuleType):
            continue
        if isinstance(inspect.getattr_static(type(owner), key, None), cached_property):
            continue
        yield key
        if not isinstance(owner, type):
            vars(owner).pop(key) if was is _ABSENT else vars(owner).update({key: was})
        elif was is _ABSENT:
            delattr(owner, key)
        else:
            setattr(owner, key, was)
