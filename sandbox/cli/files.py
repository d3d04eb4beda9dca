"""Writing a command's output file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from sandbox.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """Open a file that takes the place of `path` only once it is complete."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    special = path.exists() and not path.is_file()  # such as /dev/stdout, which cannot be replaced
    path = path if special else path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path if special else path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with draft.open("w", encoding="utf-8", newline="\n") as file:
            yield file
        if not special:
            draft.replace(path)
    finally:
        if not special:
            draft.unlink(missing_ok=True)


def append_whole(path: Path, data: bytes) -> None:
    """Add all of the data to a file, or none of it if the disk fills up."""
    with path.open("ab", buffering=0) as file:  # one write, so that several processes can share the file
        written = 0
        try:
            while written < len(data):
                written += file.write(data[written:])
        except OSError:
            if written:
                file.truncate(file.tell() - written)
            raise
