"""`host`: making an app of a plain class, a module or a list of functions."""

import re
import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from sandbox.errors import InputError
from sandbox.hosting.functions import Function, as_class, functions_in
from sandbox.hosting.hosted import Hosted, as_data
from sandbox.hosting.variables import variables_of


def host(
    plain: type | ModuleType | Sequence[Function],
    *,
    state: Any = None,
    name: str | None = None,
    methods: Collection[str] | None = None,
    read_only: Collection[str] = (),
    incidental: Collection[str] = (),
    refusals: tuple[type[Exception], ...] = Hosted.refusals,
    files: bool = False,
    clock: bool = False,
    threads: bool = False,
) -> type[Hosted]:
    """Make an app of plain code. A class's public methods are the tools, and its attributes are the state.

    Args:
        plain: A class, a module or a list of functions. The state of functions is the variables that they use.
        state: For functions, their main piece of state. One whose first parameter is named `state` is passed it.
        name: The app's name; by default the class's in snake case, or the module's.
        methods: The methods to offer, if not all public ones.
        read_only: The methods that change nothing.
        incidental: Attributes that do not count in the state check, such as a cache or a log.
        refusals: Exceptions that the model should read as a refusal, besides those of the class's own module.
        files: Let `open`, `pathlib`, `os` and `shutil` reach the world's files instead of the real disk.
        clock: Let `datetime` and `time` give the world's time.
        threads: Allow `files` and `clock`, which patch the whole process, while other threads run.
    """
    if isinstance(plain, type):
        if state is not None:
            raise InputError("state= is for functions. A class is built from the world's data.")
        name = name or re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", plain.__name__).lower()
    elif isinstance(plain, ModuleType):
        name, plain = name or _module_name(plain.__name__), functions_in(plain)
    elif isinstance(plain, list | tuple) and plain:
        name = name or _module_name(getattr(plain[0], "__module__", ""))
    else:
        raise InputError(f"host takes a class, a module or a list of functions, not {plain!r}.")
    options = {"name": name, "methods": methods, "read_only": read_only, "incidental": incidental, "refusals": refusals}
    if files or clock:
        from sandbox.hosting.patched import Patched

        return _host(Patched, plain, options | {"uses_files": files, "uses_clock": clock, "threads": threads}, state)
    return _host(Hosted, plain, options, state)


def _module_name(module: str) -> str:
    """A script and a plugin file go by the file's name."""
    file = getattr(sys.modules.get(module), "__file__", None)
    return Path(file).stem if file and Path(file).stem != "__init__" else module.rpartition(".")[2].strip("_")


def _host(
    base: type[Hosted], plain: type | Sequence[Function], options: dict[str, Any], state: Any = None
) -> type[Hosted]:
    recipe: tuple[Any, ...] = (base, plain, options)
    if isinstance(plain, type):
        outside = [(each, as_data(each.value, ())) for each in variables_of([plain])]
    else:
        plain, state = as_class(options["name"], plain, state)
        recipe, outside = (*recipe, state), []
    members = {"hosts": plain, "_recipe": (_host, recipe), "_outside": outside, "__doc__": plain.__doc__, **options}
    app: type[Hosted] = type(plain.__name__, (base,), members)
    return app
