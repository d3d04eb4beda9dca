"""A check: a function of a finished turn that says what went wrong in it."""

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, overload

from sandbox.checks.verdict import Failure
from sandbox.errors import InputError
from sandbox.hosting.plugins import load_plugin, plugin_path
from sandbox.views.turn import TurnView

Found = str | Failure | Iterable[str | Failure] | None
Function = Callable[[Any], Found]


class NotGraded(Exception):
    """Raised by a check that asks a model and got no usable answer. It is no failure of the agent's."""


@dataclass(frozen=True)
class Check:
    name: str
    """The kind of its failures."""
    function: Function
    asks: str = ""
    """For a check that asks a model: the model and the question. What it finds is recorded, and not asked again."""

    def __call__(self, turn: TurnView) -> Found:
        return self.function(turn)

    def failures(self, turn: TurnView) -> list[Failure]:
        try:
            found = self.function(turn)
            return [] if found is None else list(self._placed(found, turn))
        except Exception as bug:
            bug.add_note(f'Raised by the check "{self.name}", in turn {turn.number}.')
            raise

    def _placed(self, found: object, turn: TurnView) -> Iterator[Failure]:
        if isinstance(found, Failure):
            yield found._replace(turn=turn.number, kind=found.kind or self.name)
        elif isinstance(found, str | None):
            yield from [Failure(turn.number, self.name, found)] if found else ()
        elif isinstance(found, Iterator | list | tuple):
            yield from (failure for each in found for failure in self._placed(each, turn))
        else:
            raise TypeError(f"A check returns None, or what went wrong as text, not {found!r}.")

    def __deepcopy__(self, memo: Any) -> "Check":
        return self

    def __reduce__(self) -> Any:
        """The decorator has taken the function's name, so a check that a module holds pickles by that name."""
        module, name = getattr(self.function, "__module__", ""), getattr(self.function, "__name__", "")
        if getattr(sys.modules.get(module), name, None) is self:
            return _found, (plugin_path(module) or module, name)
        return Check, (self.name, self.function, self.asks)


@overload
def check(name: Function, /) -> Check: ...
@overload
def check(name: str, /) -> Callable[[Function], Check]: ...
def check(name: str | Function, /) -> Check | Callable[[Function], Check]:
    """Make a function a check. It is given each turn as it ends, and returns None or what went wrong.

    Args:
        name: The `kind` of its failures. A bare `@check` takes the function's name.
    """
    if isinstance(name, str) and name:
        return lambda function: Check(name, function)
    if isinstance(name, Check):
        return name
    if not callable(name):
        raise InputError(f'a check is a function of a turn, marked with @sandbox.check("name"), not {name!r}.')
    return Check(getattr(name, "__name__", type(name).__name__), name)


def checks_in(plugins: Iterable[object]) -> tuple[Check, ...]:
    """Return the checks that plugin files hold."""
    files = (Path(each) for each in plugins if isinstance(each, str | Path) and str(each).endswith(".py"))
    values = (value for file in files for value in vars(load_plugin(file)).values())
    return tuple(dict.fromkeys(value for value in values if isinstance(value, Check)))


def _found(module: Path | str, name: str) -> Check:
    found: Check = getattr(load_plugin(module) if isinstance(module, Path) else import_module(module), name)
    return found
