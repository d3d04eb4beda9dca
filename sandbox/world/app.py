"""The class that a mock API extends, and what the engine reads from it."""

import copyreg
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from random import Random
from typing import TYPE_CHECKING, Any, ClassVar, get_args, get_origin, get_type_hints

from sandbox.errors import InputError
from sandbox.world.row import holds_decimals
from sandbox.world.store import Store
from sandbox.world.tool import DecimalTool, F, Tool, by_name

if TYPE_CHECKING:
    from sandbox.world.world import World


class _AppType(type):
    """Lets an app that no module holds, one from a plugin file or a hosted class, pickle as the way to make it."""


def _reduce(app: _AppType) -> Any:
    return vars(app).get("_recipe") or app.__qualname__


copyreg.pickle(_AppType, _reduce)


class App(metaclass=_AppType):
    """A mock API. Annotate its tables and the apps that it needs, and mark its tools with `@tool`."""

    name: ClassVar[str]
    _recipe: ClassVar[tuple[Callable[..., Any], tuple[Any, ...]]]
    _blueprint: ClassVar["Blueprint"]
    _world: "World"

    def __init_subclass__(cls) -> None:
        if not hasattr(cls, "name"):
            cls.name = cls.__name__.lower()

    @property
    def now(self) -> datetime:
        """The world's local time. It stands still during a turn."""
        return self._world.now

    @property
    def zone(self) -> tzinfo:
        """The time zone of `now`."""
        return self._world.zone

    def random(self, *about: object) -> Random:
        """Return random numbers that depend only on `about`, so that no other call can change them."""
        return Random(repr((self.name, *about)))

    def prepare(self) -> None:
        """Complete or check this app's own tables once, when a world is loaded. Raise InputError for bad data."""

    def _viewed(self) -> Any:
        """Return what a check sees of this app, which is bound to a world that will be thrown away."""
        return self

    @classmethod
    def _describe(cls) -> "Blueprint":
        stores, needs = {}, {}
        for base in reversed(cls.__mro__[: cls.__mro__.index(App)]):
            bare = type("Bare", (), {"__annotations__": inspect.get_annotations(base), "__module__": base.__module__})
            for attribute, hint in get_type_hints(bare).items():
                kind = get_origin(hint) or hint
                if isinstance(kind, type) and issubclass(kind, Store):
                    stores[attribute] = (kind, get_args(hint))
                elif isinstance(kind, type) and issubclass(kind, App):
                    needs[attribute] = kind
        members = {name: member for base in reversed(cls.__mro__) for name, member in vars(base).items()}
        make = DecimalTool if any(holds_decimals(row) for _, rows in stores.values() for row in rows) else Tool
        tools = by_name(
            make(name, member, member._tool_read_only)
            for name, member in members.items()
            if hasattr(member, "_tool_read_only")
        )
        return Blueprint(stores, needs, tools, [member for member in members.values() if hasattr(member, "_is_rule")])

    if not TYPE_CHECKING:

        def __getattr__(self, attribute):
            parts = blueprint(type(self))
            if attribute in parts.stores:
                value = self._world.store(self.name, attribute)
            elif attribute in parts.needs:
                value = self._world.app(parts.needs[attribute].name)
            else:
                raise AttributeError(f"{type(self).__name__} has no attribute {attribute!r}")
            setattr(self, attribute, value)
            return value


@dataclass(frozen=True)
class Blueprint:
    """An app's parts, by attribute name."""

    stores: Mapping[str, tuple[type[Store], tuple[Any, ...]]]
    needs: Mapping[str, type[App]]
    tools: Mapping[str, Tool]
    rules: Sequence[Callable[..., Any]] = ()


def rule(method: F, /) -> F:
    """Make an app's method a rule of its policy. It is given each turn as it ends, and returns None or the breach.

    Its docstring is its sentence in the system message.
    """
    if not (method.__doc__ or "").strip():
        raise InputError(f"the rule {method.__name__} needs a docstring, which is how the agent is told of it.")
    method.__dict__["_is_rule"] = True
    return method


def blueprint(app: type[App]) -> Blueprint:
    """Return an app's parts, reading them from the class on first use."""
    if "_blueprint" not in vars(app):
        app._blueprint = app._describe()
    return app._blueprint
