"""Wrappers for the backend methods that could run without end, or whose results depend on more than their object."""

import decimal
import re
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from types import MappingProxyType
from typing import Any

ARGUMENT_CHARACTERS = 100_000
PRECISION_DIGITS = 1_000
POWER_BITS = 100_000
NEW_FOLDERS = 64
TREE_ENTRIES = 20_000

Guard = Callable[[Callable[..., Any], Any, dict[str, Any]], Any]
"""Takes a method, its object and its arguments. What it raises, the model reads as the method's own error."""

_FORECAST = threading.Lock()
_LISTED = re.compile(r"(?<=one of \{)[^}]+|(?<=for update: ).+", re.DOTALL)


def tangled(folder: Any) -> bool:
    """Say whether a folder is too large to walk. Copies share their subfolders, so one can even hold itself."""
    waiting = [folder]
    for each in waiting:
        waiting.extend(getattr(each, "contents", {}).values())
        if len(waiting) > TREE_ENTRIES:
            return True
    return False


def _walks(method: Callable[..., Any], files: Any, arguments: dict[str, Any]) -> Any:
    if tangled(files._navigate_to_directory(arguments.get("path"))):
        raise ValueError(f"the folder holds itself, or over {TREE_ENTRIES:,} entries")
    return method(files, **arguments)


def _makes_folder(method: Callable[..., Any], files: Any, arguments: dict[str, Any]) -> Any:
    """Bound the depth of the tree, which copying and comparing it recurse through."""
    source = arguments.get("source", "")
    if "source" in arguments and not hasattr(files._current_dir.contents.get(source), "contents"):
        return method(files, **arguments)
    made = getattr(files, "_folders_made", 0)
    if made == NEW_FOLDERS:
        raise ValueError(f"at most {NEW_FOLDERS} folders can be made, copied or moved")
    result = method(files, **arguments)
    files._folders_made = made + ("error" not in (result or ()))
    return result


def _precise(method: Callable[..., Any], maths: Any, arguments: dict[str, Any]) -> Any:
    for name, value in arguments.items():
        digits = len(value) if isinstance(value, str) else 0.0
        if name in ("precision", "decimal_places"):
            with suppress(TypeError, ValueError):
                digits = abs(float(value))
        if digits > PRECISION_DIGITS:
            raise ValueError(f"{name} takes at most {PRECISION_DIGITS:,} digits")
    with decimal.localcontext(decimal.Context(rounding=decimal.ROUND_HALF_EVEN, traps=[decimal.InvalidOperation])):
        return method(maths, **arguments)


def _power(method: Callable[..., Any], maths: Any, arguments: dict[str, Any]) -> Any:
    match arguments:
        case {"base": int(base), "exponent": int(times)} if (base.bit_length() - 1) * max(times, 0) > POWER_BITS:
            raise ValueError("the result is too large")
    return method(maths, **arguments)


def _replaces(method: Callable[..., Any], memory: Any, arguments: dict[str, Any]) -> Any:
    old, new = str(arguments.get("old_text")), str(arguments.get("new_text"))
    if len(memory.memory) + memory.memory.count(old) * (len(new) - len(old)) > ARGUMENT_CHARACTERS:
        raise ValueError(f"the memory would be over {ARGUMENT_CHARACTERS:,} characters long")
    return method(memory, **arguments)


def _lists_set(method: Callable[..., Any], app: Any, arguments: dict[str, Any]) -> Any:
    """Sort the set that an error prints, whose order follows the hash seed."""
    result = method(app, **arguments)
    if "error" in result:
        result["error"] = _LISTED.sub(lambda found: ", ".join(sorted(found[0].split(", "))), result["error"])
    return result


def _forecast(method: Callable[..., Any], car: Any, arguments: dict[str, Any]) -> Any:
    """In long context, every car writes its temperature into the same dict."""
    with _FORECAST:
        return dict(method(car, **arguments))


def _posts(method: Callable[..., Any], account: Any, arguments: dict[str, Any]) -> Any:
    """The default list of mentions is stored in the post, where `mention` extends it for everyone."""
    return method(account, **{"mentions": [], **arguments})


GUARDS: Mapping[str, Guard] = MappingProxyType(
    {
        **dict.fromkeys(("find", "du"), _walks),
        **dict.fromkeys(("mkdir", "cp", "mv"), _makes_folder),
        **dict.fromkeys(("logarithm", "square_root", "round_number"), _precise),
        **dict.fromkeys(("book_flight", "edit_ticket"), _lists_set),
        "power": _power,
        "memory_replace": _replaces,
        "get_outside_temperature_from_google": _forecast,
        "post_tweet": _posts,
    }
)
