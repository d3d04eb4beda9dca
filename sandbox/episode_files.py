"""Episodes that are written down: in files and folders, in the suites that are shipped, or as dicts."""

import json
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from importlib import resources
from pathlib import Path
from typing import Any

from pydantic_core import PydanticSerializationError, to_json

from sandbox.episode.base import Episode
from sandbox.episode.scripted import ScriptedEpisode
from sandbox.episode.twins import with_twins
from sandbox.errors import InputError
from sandbox.reading import Document, read_documents
from sandbox.reading.documents import READ_SUFFIXES, SUFFIXES
from sandbox.reading.values import finite
from sandbox.recorded import RecordedEpisode, is_recorded
from sandbox.world.app import App


@lru_cache(maxsize=4)
def shipped(suite: str, apps: tuple[type[App], ...]) -> Sequence[Episode]:
    return tuple(from_files(Path(str(resources.files("sandbox.episodes"))) / suite, apps, suite))


def from_files(path: Path, apps: Sequence[type[App]], suite: str) -> list[Episode]:
    if episodes := _episodes(_documents(path), apps, suite):
        return episodes
    raise InputError(f"{path}: there are no episodes here. They are {', '.join(SUFFIXES)} files.")


def from_dicts(episodes: Iterable[Any], apps: Sequence[type[App]]) -> list[Episode]:
    return _episodes(_as_documents(episodes), apps, "episodes")


def _episodes(documents: Iterable[Document], apps: Sequence[type[App]], suite: str) -> list[Episode]:
    episodes: dict[str, ScriptedEpisode | RecordedEpisode] = {}
    for document in (twin for each in documents for twin in with_twins(each)):
        recorded = is_recorded(document.data)
        episode = RecordedEpisode(document, suite) if recorded else ScriptedEpisode(document, apps, suite)
        if (first := episodes.setdefault(episode.id, episode)) is not episode:
            raise InputError(f'{document.where("id")}: the id "{episode.id}" is also at {first.document.where("id")}.')
    return list(episodes.values())


def _as_documents(episodes: Iterable[Any]) -> Iterator[Document]:
    """Copy dicts as plain JSON. Paths in them start from the working folder."""
    for number, episode in enumerate(episodes, 1):
        try:
            data = json.loads(to_json({"format": 1, **episode}), parse_constant=finite)
        except (TypeError, ValueError, PydanticSerializationError) as error:
            raise InputError(f"episode {number} must be a dict of plain data: {error}") from None
        yield Document(data, Path(f"<episode {number}>"), 1, ().__iter__)


def _documents(path: Path) -> Iterator[Document]:
    """Yield a file's episodes, or those of a folder, where fixtures may lie beside them."""
    if not os.path.isdir(path):
        # All are read first: broken syntax can cut a document short, and is then the cause to name.
        for document in list(read_documents(path)):
            yield from document.items() if isinstance(document.data, list) else [document]
        return
    for entry in sorted(path.iterdir()):
        if entry.name.startswith(".") or (entry / "fixture.yaml").is_file():
            continue
        if entry.is_dir() and entry.is_symlink():
            warnings.warn(f"{entry} is a link to a folder, so its episodes are not read.", stacklevel=1)
        elif entry.is_dir() or (entry.is_file() and entry.name.lower().endswith(READ_SUFFIXES)):
            for document in _documents(entry):
                keys = document.data.keys() if isinstance(document.data, dict) else set()
                if "turns" in keys or {"id", "apps"} <= keys or {"id", "format"} <= keys:
                    yield document
                elif {"apps", "turns"} & {key.lower() for key in keys}:
                    cause = 'this is not read as an episode, because it lacks "id" or "turns"'
                    warnings.warn(f"{document.where()}: {cause}.", stacklevel=1)
