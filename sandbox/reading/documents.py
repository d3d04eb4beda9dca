"""The documents in a YAML, JSON or JSON Lines file, each able to say where its parts stand."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from sandbox.errors import InputError
from sandbox.reading.json_reader import read_json
from sandbox.reading.text import read_text, unfenced
from sandbox.reading.values import BadValue, Keys

SUFFIXES = (".yaml", ".yml", ".json", ".jsonl")
READ_SUFFIXES = tuple(suffix + packing for packing in ("", ".gz") for suffix in (*SUFFIXES, ".ndjson"))


@dataclass(frozen=True, slots=True)
class Document:
    """One top-level value of a file."""

    data: Any
    """Plain JSON values."""
    path: Path
    line: int
    _lines: Callable[[], Iterator[tuple[Keys, int]]] = field(repr=False, compare=False)

    def where(self, *keys: str | int) -> str:
        """Return `file:line` of the deepest node on a key path. It reads the text again, so keep it for errors."""
        depth, line = -1, self.line
        with suppress(BadValue):  # the text may be broken just past this document
            for path, at in self._lines():
                if len(path) > depth and path == keys[: len(path)]:
                    depth, line = len(path), at
                    if depth == len(keys):
                        break
        return f"{self.path}:{line}"

    def items(self) -> Iterator["Document"]:
        """Yield the entries of a document that is a list, as documents."""
        for index, data in enumerate(self.data):
            yield Document(data, self.path, self.line, partial(_lines_under, self._lines, index))


def _lines_under(lines: Callable[[], Iterator[tuple[Keys, int]]], index: int) -> Iterator[tuple[Keys, int]]:
    return ((path[1:], line) for path, line in lines() if path[:1] == (index,))


def _json_lines(source: str, line: int) -> Iterator[tuple[Keys, int]]:
    yield (), line
    if "\n" in source:
        from sandbox.reading.yaml_reader import node_lines

        # YAML's parser finds the lines. It lacks some of JSON's escapes, and those of keys matter little.
        yield from node_lines(source.replace("\\ud", "ud").replace("\\uD", "uD"), 1, line - 1)


def read_documents(path: str | Path, *, strict: bool = True) -> Iterator[Document]:
    """Yield the documents in a YAML, JSON or JSON Lines file. Any other name is read as JSON if it starts as JSON.

    Args:
        path: The file.
        strict: False lets JSON hold what a model may write: NaN, half a character, a repeated key, deep nesting.
    """
    path = Path(path)
    text = unfenced(read_text(path))
    name = path.name.lower().removesuffix(".gz")
    is_json = name.endswith((".json", ".jsonl", ".ndjson")) or (
        not name.endswith((".yaml", ".yml")) and text.lstrip().startswith(("{", "["))
    )
    try:
        if is_json:
            for data, line, source in read_json(text, strict=strict):
                yield Document(data, path, line, partial(_json_lines, source, line))
        else:
            from sandbox.reading.yaml_reader import node_lines, read_yaml

            for data, line in read_yaml(text):
                yield Document(data, path, line, partial(node_lines, text, line))
    except BadValue as fault:
        raise InputError(f"{path}:{fault.line}: {fault.cause}") from None


def dump_yaml(data: Any) -> str:
    """Return JSON values as one YAML document. Short mappings and lists are written on one line."""
    import yaml

    from sandbox.reading.yaml_writer import Dumper

    plain = json.loads(json.dumps(data, allow_nan=False))  # no tuples, subclasses or shared values
    return yaml.dump(plain, Dumper=Dumper, sort_keys=False, allow_unicode=True, width=1 << 30)
