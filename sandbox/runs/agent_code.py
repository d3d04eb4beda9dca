"""Telling whether a Python agent's code is still what a stored run was played with."""

import inspect
import re
import sys
import sysconfig
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType

import sandbox
from sandbox.runs.fingerprint import digest

SECRET_NAME = re.compile("(KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
_LIBRARIES = (*map(sysconfig.get_path, ("stdlib", "purelib", "platlib")), *sandbox.__path__)


def code_digest(agent: object) -> str:
    """Digest the agent, its file, and the files that it imports, apart from installed libraries.

    Of a script or a notebook, only the functions that the agent uses count, since the rest holds the run's own flags.
    """
    own = inspect.getmodule(agent)
    parts: set[str] = set()
    waiting, seen = [agent], {id(agent)}
    for thing in waiting:
        if isinstance(thing, ModuleType):
            if not _is_someones(thing, own):
                continue
            parts.add(Path(str(thing.__file__)).read_bytes().hex())
        elif isinstance(thing, FunctionType) and (thing is agent or thing.__module__ == "__main__"):
            parts.add(digest([_instructions(thing.__code__), _texts(thing)]))
        for each in _used_by(thing):
            if id(each) not in seen:
                seen.add(id(each))
                waiting.append(each)
    return digest(sorted(parts))


def _is_someones(module: ModuleType, own: ModuleType | None) -> bool:
    file = vars(module).get("__file__")
    if module.__name__ == "__main__" or not (file and Path(file).is_file()):
        return False
    return module is own or not (file.startswith(_LIBRARIES) or "site-packages" in file)


def _used_by(thing: object) -> Iterator[object]:
    kind = type(thing)  # not isinstance, which would wake a lazy proxy
    if isinstance(thing, ModuleType):
        yield from list(vars(thing).values())
    elif kind is partial or inspect.ismethod(thing):
        yield from (getattr(thing, name, None) for name in ("func", "__func__", "__self__"))
    elif isinstance(thing, FunctionType | type):
        yield sys.modules.get(thing.__module__)
        yield vars(thing).get("__wrapped__")
        if thing.__module__ == "__main__" and isinstance(thing, type):
            yield from (*vars(thing).values(), *thing.__bases__)
        elif thing.__module__ == "__main__" and isinstance(thing, FunctionType):
            yield from map(thing.__globals__.get, _names(thing.__code__))
    else:
        yield kind


def _instructions(code: CodeType) -> list[object]:
    constants = [_instructions(each) if isinstance(each, CodeType) else each for each in code.co_consts]
    return [code.co_code.hex(), code.co_names, constants]


def _texts(function: FunctionType) -> list[str]:
    """Return the texts that a function uses, such as its prompt. Other values may be counters."""
    used = {name: function.__globals__.get(name) for name in _names(function.__code__)}
    return [value for name, value in used.items() if type(value) is str and not SECRET_NAME.search(name)]


def _names(code: CodeType) -> list[str]:
    return [*code.co_names, *(name for each in code.co_consts if isinstance(each, CodeType) for name in _names(each))]
