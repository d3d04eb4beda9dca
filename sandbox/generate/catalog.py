"""Finding templates: in plugin files, beside given apps, or installed under the `sandbox.templates` entry points."""

import pkgutil
import sys
import warnings
from collections.abc import Iterator, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

from sandbox.errors import InputError
from sandbox.generate.template import Template
from sandbox.hosting.plugins import AppSource, entry_points, load_plugin


def find_templates(plugins: Sequence[AppSource] = ()) -> tuple[Template, ...]:
    """Return the installed templates and the plugins', by name. A plugin's replaces an installed one of its name."""
    found = {each.name: each for each in _installed()}
    for plugin in plugins:
        if isinstance(plugin, type):
            module = sys.modules.get(plugin.__module__)
        else:
            module = load_plugin(Path(plugin)) if isinstance(plugin, Path) or plugin.endswith(".py") else None
        found |= {each.name: each for each in (_templates_in(module) if module else ())}
    return tuple(found[name] for name in sorted(found))


@cache
def _installed() -> tuple[Template, ...]:
    found: list[Template] = []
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
        found += _templates_in(module)
    return tuple(found)


def _templates_in(module: ModuleType) -> Iterator[Template]:
    return (value for value in vars(module).values() if isinstance(value, Template))
