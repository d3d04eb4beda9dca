"""Telling whether a Python agent's code is still what a stored run was played with."""

import ast
import inspect
import re
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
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
            parts.update(file.read_bytes().hex() for file in (_files(thing) if _is_someones(thing, own) else ()))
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
    return module is own or not _is_installed(file)


def _is_installed(file: str) -> bool:
    return file.startswith(_LIBRARIES) or "site-packages" in file


def _files(module: ModuleType) -> list[Path]:
    """Return a module's file, and those in its tree that it imports, even inside a function that has not run yet."""
    files = [Path(str(module.__file__)).resolve()]
    root = files[0].parents[module.__name__.count(".") + (files[0].stem == "__init__")]
    for file in files:
        for path in _imports(file, root):
            found = (each for each in (path.with_suffix(".py"), path / "__init__.py") if each.is_file())
            files += (each for each in found if each not in files and not _is_installed(str(each)))
    return files


def _imports(file: Path, root: Path) -> Iterator[Path]:
    with suppress(SyntaxError, ValueError, IndexError):  # a compiled module, or a file that is never really imported
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (root.joinpath(*each.name.split(".")) for each in node.names)
            elif isinstance(node, ast.ImportFrom):
                start = file.parents[node.level - 1] if node.level else root
                package = start.joinpath(*(node.module or "").split("."))
                yield from (package, *(package / each.name for each in node.names))


def _used_by(thing: object) -> Iterator[object]:
    if isinstance(thing, partial) or inspect.ismethod(thing):
        yield from (getattr(thing, name, None) for name in ("func", "__func__", "__self__"))
    elif isinstance(thing, FunctionType | type):
        yield sys.modules.get(thing.__module__)
        yield vars(thing).get("__wrapped__")
        if thing.__module__ == "__main__" and isinstance(thing, type):
            yield from (*vars(thing).values(), *thing.__bases__)
        elif thing.__module__ == "__main__" and isinstance(thing, FunctionType):
            yield from map(thing.__globals__.get, _names(thing.__code__))
    else:
        yield type(thing)


def _instructions(code: CodeType) -> list[object]:
    constants = [_instructions(each) if isinstance(each, CodeType) else each for each in code.co_consts]
    return [code.co_code.hex(), code.co_names, constants]


def _texts(function: FunctionType) -> list[str]:
    """Return the texts that a function uses, such as its prompt. Other values may be counters."""
    used = {name: function.__globals__.get(name) for name in _names(function.__code__)}
    return [value for name, value in used.items() if type(value) is str and not SECRET_NAME.search(name)]


def _names(code: CodeType) -> list[str]:
    return [*code.co_names, *(name for each in code.co_consts if isinstance(each, CodeType) for name in _names(each))]
