"""Dictionaries and lists that compare and print as usual, and cannot be changed."""

from typing import Any, NoReturn

from pydantic import BaseModel


def refuse(*arguments: Any, **named: Any) -> NoReturn:
    raise TypeError("This is a read-only view. Only a tool's call changes the world.")


class FrozenDict(dict[str, Any]):
    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = refuse

    def __reduce__(self) -> Any:
        return dict, (dict(self),)


class FrozenList(list[Any]):
    __setitem__ = __delitem__ = __iadd__ = __imul__ = refuse
    append = clear = extend = insert = pop = remove = reverse = sort = refuse

    def __reduce__(self) -> Any:
        return list, (list(self),)


def frozen(value: Any) -> Any:
    """Return an equal value that shares nothing changeable with this one."""
    if isinstance(value, dict):
        return FrozenDict({key: frozen(part) for key, part in value.items()})
    if isinstance(value, list):
        return FrozenList(map(frozen, value))
    if isinstance(value, BaseModel):
        return value.model_copy(update={name: frozen(part) for name, part in vars(value).items()})
    if isinstance(value, set):
        return frozenset(value)
    return tuple(map(frozen, value)) if type(value) is tuple else value
