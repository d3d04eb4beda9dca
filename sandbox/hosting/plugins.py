"""Finding apps: given as classes, in a plugin file, or installed under the `sandbox.apis` entry points."""

import hashlib
import importlib.util
import sys
import traceback
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from sandbox.errors import InputError, suggest
from sandbox.world.app import App, blueprint

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

AppSource = type | ModuleType | str | Path


@lru_cache(maxsize=8)
def entry_points(group: str = "sandbox.apis") -> Mapping[str, "EntryPoint"]:
    """Return a group's entry points by name, without loading any."""
    from importlib import metadata

    return {point.name: point for point in sorted(metadata.entry_points(group=group), key=lambda point: point.name)}


def find_app(name: str, given: Iterable[type[App]] = ()) -> type[App]:
    """Return the app with this name. One that was given comes before one that is installed."""
    by_name = {app.name: app for app in given}
    if name in by_name:
        return by_name[name]
    if name not in entry_points():
        hint = suggest(name, [*by_name, *entry_points()]) or " Pass its file with --plugin, or its class in `apps`."
        raise InputError(f'there is no app "{name}".{hint}')
    return _installed(name)


@lru_cache(maxsize=1024)
def _installed(name: str) -> type[App]:
    point = entry_points()[name]
    try:
        loaded = point.load()
        (app,) = [app for app in _apps_in(loaded) if app.name == name] if isinstance(loaded, ModuleType) else [loaded]
        app = app if issubclass(app, App) else _hosted(app, name)
        blueprint(app)
    except Exception as error:
        raise InputError(f'the app "{name}" ({point.value}) cannot be loaded: {error!r}') from error
    if app.name != name:
        raise InputError(f'the entry point "{name}" leads to an app named "{app.name}". Give both one name.')
    return app


def installed_apps() -> tuple[list[type[App]], list[str]]:
    """Return every installed app that loads, and a message for each that does not."""
    apps, broken = [], []
    for name in entry_points():
        try:
            apps.append(_installed(name))
        except InputError as error:
            broken.append(str(error))
    return apps, broken


def app_sources(apps: Iterable[AppSource]) -> tuple[AppSource, ...]:
    """Return what was given as `apps`. One that was given without a list is taken too."""
    return (apps,) if isinstance(apps, str | Path | type | ModuleType) else tuple(apps)


def resolve_apps(sources: Iterable[AppSource]) -> tuple[type[App], ...]:
    """Turn App classes, plain classes, modules, plugin files and installed apps' names into apps."""
    apps: list[type[App]] = []
    for source in sources:
        if isinstance(source, type):
            apps.append(source if issubclass(source, App) else _hosted(source))
        elif isinstance(source, ModuleType):
            apps.extend(_apps_in(source) or [_hosted(source)])
        elif not isinstance(source, str | Path):
            hint = " Make one of functions with sandbox.host([...])." if callable(source) else ""
            raise InputError(f"an app is a class, a module, a plugin file or a name, not {source!r}.{hint}")
        elif isinstance(source, Path) or source.endswith(".py"):
            apps.extend(_apps_in(load_plugin(Path(source))))
        else:
            apps.append(find_app(source))
    return tuple(apps)


def _hosted(source: type | ModuleType, name: str | None = None) -> type[App]:
    from sandbox.hosting.host import host  # slow to import, and an App never needs it

    return host(source, name=name)


def load_plugin(path: Path) -> ModuleType:
    """Import a plugin file, once for each content that it has."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such plugin file.")
    whole = path.resolve()
    source = whole.read_bytes()
    name = f"sandbox_plugin_{hashlib.sha256(bytes(whole) + source).hexdigest()[:16]}"
    if name in sys.modules:
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, whole)
    if spec is None or spec.loader is None:
        raise InputError(f"{path}: a plugin is a .py file.")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(whole.parent))  # so that it can import the files beside it
    try:
        spec.loader.exec_module(module)
        for app in _apps_in(module):
            blueprint(app)
    except Exception as error:
        del sys.modules[name]
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(whole)]
        line = lines[-1] if lines else getattr(error, "lineno", 1)
        raise InputError(f"{path}:{line}: the plugin cannot be loaded: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(str(whole.parent))
    for app in _apps_in(module):
        app._recipe = (_from_plugin, (whole, app.name))
    return module


def plugin_path(module: str) -> Path | None:
    """Return the file of a module that was loaded as a plugin, and so cannot be imported by its name."""
    return Path(str(sys.modules[module].__file__)) if module.startswith("sandbox_plugin_") else None


def _from_plugin(path: Path, name: str) -> type[App]:
    return find_app(name, _apps_in(load_plugin(path)))


def _apps_in(module: ModuleType) -> list[type[App]]:
    """Return a module's apps, leaving out the engine's own classes and the built-in apps that it only imports."""
    apps = (value for value in vars(module).values() if isinstance(value, type) and issubclass(value, App))
    return [app for app in apps if "hosts" in vars(app) or not app.__module__.startswith("sandbox.")]
