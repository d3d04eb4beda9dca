"""Finding templates and fake worlds: in plugins, or installed under the `sandbox.templates` entry points."""

import pkgutil
import sys
import warnings
from collections.abc import Iterable, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, TypeVar

from sandbox.errors import InputError
from sandbox.generate.expert import ExpertTemplate
from sandbox.generate.fake import FakeData
from sandbox.generate.request import Template
from sandbox.hosting.plugins import AppSource, entry_points, find_app, load_plugin, resolve_apps
from sandbox.world.app import App, blueprint

if TYPE_CHECKING:
    from sandbox.generate.derived import Derived

T = TypeVar("T")
Named = TypeVar("Named", bound=Template | ExpertTemplate)


class Catalog:
    """What episodes are made from. A plugin's app, template or fake world replaces an installed one of its name."""

    def __init__(self, plugins: Sequence[AppSource] = (), named: Iterable[str] = ()) -> None:
        self.given = resolve_apps(plugins)
        self.modules = own = tuple(module for plugin in plugins if (module := _module_of(plugin)))
        namesakes = {app.name for app in self.given if _only_shares_a_name(app)}
        fakes = [each for each in _found(FakeData, _installed()) if each.app not in namesakes]
        self.fakes = {each.app: each for each in (*fakes, *_found(FakeData, own))}
        self.templates = _by_name(Template, own, namesakes)
        self.expert_templates = _by_name(ExpertTemplate, own, namesakes)
        self.derived = self._derived([*self.given, *(self.app(name) for name in named if name in entry_points())])
        self.fakes |= {name: each.fake for name, each in self.derived.items() if each.templates}
        self.templates += tuple(template for each in self.derived.values() for template in each.templates)

    def app(self, name: str) -> type[App]:
        return find_app(name, self.given)

    def fit_together(self, names: Iterable[str]) -> bool:
        """Say whether these apps can be in one episode, which they cannot if two have a tool of one name."""
        tools = [tool for name in set(names) for tool in blueprint(self.app(name)).tools]
        return len(tools) == len(set(tools))

    def _derived(self, apps: Iterable[type[App]]) -> dict[str, "Derived"]:
        """Work out templates for those of the user's own apps that have none."""
        covered = {app for each in self.templates for app in each.apps}
        bare = [app for app in apps if app.name not in covered and not app.__module__.startswith("sandbox.apis")]
        if not bare:
            return {}
        from sandbox.generate.derived import derived  # slow to import, and built-in apps never need it

        return {app.name: derived(app, tuple(self.fakes.values())) for app in bare}


def find_templates(plugins: Sequence[AppSource] = ()) -> tuple[Template, ...]:
    return Catalog(plugins).templates


def _by_name(kind: type[Named], own: Sequence[ModuleType], namesakes: set[str]) -> tuple[Named, ...]:
    installed = [each for each in _found(kind, _installed()) if namesakes.isdisjoint(each.apps)]
    found = {each.name: each for each in (*installed, *_found(kind, own))}
    return tuple(found[name] for name in sorted(found))


def _only_shares_a_name(app: type[App]) -> bool:
    """Say whether an app takes an installed one's name without its tools and tables."""
    if app.name not in entry_points():
        return False
    own, installed = blueprint(app), blueprint(find_app(app.name))
    return not (installed.tools.keys() <= own.tools.keys() and installed.stores.keys() <= own.stores.keys())


def _module_of(plugin: AppSource) -> ModuleType | None:
    if isinstance(plugin, type):
        return sys.modules.get(plugin.__module__)
    return load_plugin(Path(plugin)) if isinstance(plugin, str | Path) and str(plugin).endswith(".py") else None


@cache
def _installed() -> tuple[ModuleType, ...]:
    modules = []
    points = entry_points("sandbox.templates")
    if not points:
        raise InputError("no templates are installed. Install toolcall-sandbox again.")
    waiting = [point.module for point in points.values()]
    for name in waiting:
        try:
            module = import_module(name)
        except Exception as error:
            warnings.warn(f"the templates in {name} cannot be loaded: {error!r}", stacklevel=1)
            continue
        waiting += [f"{name}.{each.name}" for each in pkgutil.iter_modules(getattr(module, "__path__", []))]
        modules.append(module)
    return tuple(modules)


def _found(kind: type[T], modules: Iterable[ModuleType]) -> list[T]:
    return [value for module in modules for value in vars(module).values() if isinstance(value, kind)]
