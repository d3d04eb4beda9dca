"""The chats in log files and stored runs. `score` and `import` both read them here."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from sandbox.calls import Json
from sandbox.errors import InputError
from sandbox.formats.logs import is_message
from sandbox.reading import Document, read_documents
from sandbox.runs.store import is_run, read_header, read_records


def logged_chats(path: Path) -> Iterator[Document]:
    """Yield each chat in a file or folder. Whatever a model may have written is let through, NaN for instance."""
    if not path.exists():
        raise InputError(f"{path}: there is no such file.")
    if is_run(path):
        settings = read_header(path).settings
        for row, each in enumerate(read_records(path), 1):
            yield Document(each.conversation(settings), path, row, lambda: iter(()))
        return
    for file in sorted([*path.glob("*.json*"), *path.glob("*.ndjson*")]) if path.is_dir() else [path]:
        for document in read_documents(file, strict=False):
            is_many = isinstance(document.data, list) and not _is_bare_chat(document.data)
            for chat in document.items() if is_many else [document]:
                yield replace(chat, data={"messages": chat.data}) if _is_bare_chat(chat.data) else chat


def episode_named(chat: Json) -> str | None:
    """Return the id of the episode that a chat says it is of."""
    holders = [chat, chat.get("metadata")] if isinstance(chat, dict) else []
    named = (
        holder.get(key) for key in ("episode", "episode_id", "id") for holder in holders if isinstance(holder, dict)
    )
    return next((each for each in named if isinstance(each, str)), None)


def _is_bare_chat(data: Json) -> bool:
    return isinstance(data, list) and bool(data) and is_message(data[0])
