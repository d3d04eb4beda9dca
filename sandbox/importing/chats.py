"""`sandbox import`: logged chats to episodes whose gold is what the logged agent did."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from sandbox.calls import Json
from sandbox.episode.base import Episode
from sandbox.episode.scripted import ScriptedEpisode
from sandbox.errors import InputError
from sandbox.formats.logs import holds_messages, messages_of, tools_of
from sandbox.formats.plain import encodable
from sandbox.importing.exchanges import LoggedTurn, exchanges_of
from sandbox.importing.executed import executed_turns
from sandbox.importing.gold import moved
from sandbox.importing.matched import inferred_tools, matched_episode
from sandbox.reading import Document
from sandbox.recorded import RecordedEpisode
from sandbox.rollout import Rollout
from sandbox.runs.logs import episode_named, logged_chats
from sandbox.world.app import App, blueprint


@dataclass(frozen=True)
class Backend:
    """What the logged calls are to run on."""

    apps: Sequence[type[App]]
    world: str | None = None
    now: str | None = None


@dataclass
class ImportedChats:
    episodes: list[dict[str, Json]] = field(default_factory=list)
    left_out: list[tuple[str, str]] = field(default_factory=list)
    """Where each chat is, and why."""


class _Chat(NamedTuple):
    id: str
    system: str
    tools: Sequence[Json]
    exchanges: Sequence[LoggedTurn]


def import_chats(paths: Sequence[Path], backend: Backend | None, folder: Path) -> ImportedChats:
    """Return episodes to be kept in `folder`. Each has been replayed, and passes."""
    if backend:  # A wrong world is said once, and not for every chat.
        blank = _scripted({"format": 1, "id": "import", "turns": [{"user": "Hello."}]}, backend, Path.cwd())
        try:
            blank.world()
        except InputError as error:
            raise InputError(str(error).removeprefix(f"{blank.document.where()}: ")) from None
    logged = [(document.where(), chat) for document, chat in _chats(paths)]
    readable = [chat for _, chat in logged if isinstance(chat, _Chat)]
    # The tools of all the chats are on offer in each, so that the list does not give the answer away.
    seen = inferred_tools(
        made.call for chat in readable for each in chat.exchanges for made in each.made if not made.failed
    )
    imported, places = ImportedChats(), dict[str, str]()
    for where, chat in logged:
        try:
            if isinstance(chat, InputError):
                raise chat
            episode = _episode(chat._replace(tools=chat.tools or seen), backend, folder)
            if (content := json.dumps({**episode, "id": ""})) in places:
                raise InputError(f"it is the same as the chat at {places[content]}")
        except InputError as error:
            imported.left_out.append((where, str(error).rstrip(".")))
        else:
            places[content] = where
            imported.episodes.append(episode)
    return imported


def _chats(paths: Sequence[Path]) -> Iterator[tuple[Document, _Chat | InputError]]:
    taken: set[str] = set()
    for path in paths:
        for number, document in enumerate(logged_chats(path), 1):
            named = episode_named(document.data) or f"{document.path.name.partition('.')[0]}-{number}"
            name = re.sub(r"[^\w-]+", "-", named).strip("-")[:60] or "chat"  # It names a file too.
            names = (name if count == 1 else f"{name}-{count}" for count in range(1, len(taken) + 2))
            name = next(each for each in names if each.casefold() not in taken)
            taken.add(name.casefold())
            try:
                yield document, _chat(name, document.data)
            except InputError as error:
                yield document, error


def _chat(name: str, data: Json) -> _Chat:
    if not holds_messages(data):
        raise InputError('it has no list of "messages"')
    messages, tools = messages_of(data), tools_of(data)
    first = next((at for at, message in enumerate(messages) if message["role"] == "user"), 0)
    system = "\n\n".join(message["content"] for message in messages[:first] if message["role"] == "system")
    if any(message["role"] == "system" for message in messages[first:]):
        raise InputError("a system message comes after the user has spoken")
    return _Chat(name, encodable(system), tools, exchanges_of(messages, tools))


def _episode(chat: _Chat, backend: Backend | None, folder: Path) -> dict[str, Json]:
    data: dict[str, Json] = {"format": 1, "id": chat.id, **({"instructions": chat.system} if chat.system else {})}
    episode: Episode
    if backend is None:
        data |= matched_episode(chat.exchanges, chat.tools, chat.system)
        episode = RecordedEpisode(_document(data, folder))
    else:
        backend = _narrowed(backend, chat)
        turns = executed_turns(
            chat.exchanges, chat.system, lambda turns: _scripted(data | {"turns": turns}, backend, folder)
        )
        episode = _scripted(data | {"turns": turns}, backend, folder)
        data = episode.document.data
    if not (verdict := Rollout(episode).follow_gold().verdict()):
        raise InputError(f"it does not pass as gold: turn {verdict.failures[0].turn}, {verdict.failures[0].message}")
    return data


def _narrowed(backend: Backend, chat: _Chat) -> Backend:
    """Keep the apps whose tools the logged agent was offered."""
    offered = {tool["function"]["name"] for tool in chat.tools}
    return replace(backend, apps=[app for app in backend.apps if offered & blueprint(app).tools.keys()] or backend.apps)


def _scripted(data: dict[str, Json], backend: Backend, folder: Path) -> ScriptedEpisode:
    setting = {
        "apps": [app.name for app in backend.apps],
        "world": moved(backend.world, Path(), folder),
        "now": backend.now,
    }
    head = {key: value for key, value in (data | setting).items() if value is not None and key != "turns"}
    return ScriptedEpisode(_document(head | {"turns": data["turns"]}, folder), backend.apps)


def _document(data: dict[str, Json], folder: Path) -> Document:
    try:
        plain = json.loads(json.dumps(data, ensure_ascii=False, allow_nan=False).encode())
    except ValueError:
        raise InputError("its tools hold NaN or half of a character") from None
    return Document(plain, folder / f"{data['id']}.yaml", 1, lambda: iter(()))
