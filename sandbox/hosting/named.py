"""Finding someone's object by its name on the command line."""

import importlib
import sys
import traceback
from pathlib import Path
from typing import Any

from sandbox.errors import InputError, suggest
from sandbox.hosting.plugins import load_plugin


def imported(source: str, role: str, folder: Path) -> Any:
    """Return what `MODULE:NAME` or `FILE.py:NAME` names. `role` is what errors call it, such as "agent"."""
    place, _, name = source.rpartition(":")
    if not (place and name):
        raise InputError(f'give the {role} as MODULE:NAME or FILE.py:NAME, not "{source}".')
    if place.endswith(".py"):
        if not (folder / place).is_file():
            raise InputError(f"{place}: there is no such file in {folder}.")
        found: Any = load_plugin(folder / place)
    else:
        if str(folder) not in sys.path:
            sys.path.insert(0, str(folder))
        try:
            found = importlib.import_module(place)
        except Exception as error:
            missing = isinstance(error, ModuleNotFoundError) and f"{place}.".startswith(f"{error.name}.")
            cause = f"there is no such module, installed or in {folder}" if missing else located_error(error)
            raise InputError(f'the {role}\'s module "{place}" cannot be imported: {cause}.') from error
    for part in name.split("."):
        if not hasattr(found, part):
            raise InputError(f'{place} has no "{name}".{suggest(part, dir(found))}')
        found = getattr(found, part)
    return found


def located_error(error: BaseException) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} (at {Path(frame.filename).name}:{frame.lineno})"
