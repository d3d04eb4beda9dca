"""A source's names, as words and as Python names."""

import keyword
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import inflection

from sandbox.world.row import Row

_BUILTINS = frozenset({"bool", "dict", "float", "int", "len", "list", "self", "str", "tuple"})
IMPORTS = {
    "collections.abc": ("Iterable",),
    "typing": ("Annotated", "Any", "Literal"),
    "pydantic": ("Field",),
    "sandbox": (
        *("App", "Day", "Exact", "FreeText", "Id", "Ignored", "Key", "Moment", "Money", "Ref", "Row", "Serial"),
        *("Table", "ToolError", "Unordered", "tool"),
    ),
}
"""All that a plugin may import."""
IMPORTED = frozenset(name for names in IMPORTS.values() for name in names)
_IN_METHODS = ("containing", "each", "found", "given", "matching", "more", "one", "row", "shown", "window", "within")
_IN_ROWS = frozenset({*dir(Row), "Config"})


@lru_cache(maxsize=2**14)
def snake(name: str) -> str:
    """Return what `dueDate`, `due-date` and `DUE_DATE` share."""
    name = re.sub(r"(?<=[A-Z]{2})s(?![a-z])", "S", unicodedata.normalize("NFKC", name))  # IDs is one word
    return "_".join(re.findall(r"[^\W_]+", inflection.underscore(name)))


def singular(name: str) -> str:
    return name.removesuffix("s") if name.endswith("caches") else inflection.singularize(name)


def is_id(name: str) -> bool:
    return snake(name).rpartition("_")[2] in ("id", "uid", "uuid", "sid", "number", "identifier")


def identifier(name: str) -> str:
    """Return the name itself if Python takes it, and otherwise the nearest that it does."""
    if not name.isidentifier() or name.startswith("_") or unicodedata.normalize("NFKC", name) != name:
        signed = {"+": "plus_", "-": "minus_"}.get(name[:1], "") + snake(name)
        name = "".join(letter for letter in signed if f"a{letter}".isidentifier())
    name = name if name.isidentifier() and not name.startswith("_") else f"x_{name}"
    return f"{name}_" if keyword.iskeyword(name) or name in _BUILTINS or name in ("l", "I", "O") else name


def field_names(names: Iterable[str]) -> dict[str, str]:
    """Return the Python name of each of a tool's parameters, or of a row's fields."""
    wanted = {name: _field_name(name) for name in names}
    taken = Namespace(wanted)
    return {name: name if variable == name else taken.take(variable) for name, variable in wanted.items()}


def _field_name(name: str) -> str:
    name = identifier(name)
    name = f"x_{name}" if name.startswith(("model_dump", "model_validate")) else name
    return f"{name}_" if name in _IN_METHODS or name in _IN_ROWS or name in IMPORTED else name


class Namespace:
    """Gives out each name once."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)

    def take(self, *choices: str) -> str:
        """Return the first choice that is free, or else the first with a number."""
        numbered = (f"{choices[0]}{number}" for number in range(2, len(self._taken) + 3))
        name = next((each for each in choices if each not in self._taken), None)
        name = name or next(each for each in numbered if each not in self._taken)
        self._taken.add(name)
        return name


def class_name(name: str) -> str:
    words = inflection.camelize(re.sub(r"[^a-z0-9_]", "", snake(name))).replace("_", "")
    return words if words[:1].isalpha() and not keyword.iskeyword(words) and len(words) > 1 else f"Item{words}"
