"""Telling whether an episode is still the one that a stored result was for."""

import hashlib
import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from sandbox.calls import Json
from sandbox.episode.base import Episode
from sandbox.episode.scripted import ScriptedEpisode
from sandbox.episode.toolset import Toolset
from sandbox.rollout import Rollout, Settings
from sandbox.world.store import Store
from sandbox.world.table import Table


def fingerprint(episode: Episode, rules: str) -> str:
    """Digest the episode as written, its tools and starting data, and all that gold says and is told."""
    rollout = Rollout(episode.with_checks(()), Settings(rules=rules)).follow_gold()
    stores = [store for app in rollout.world.origin.stores.values() for store in app.values()]
    tables = [_table(store) for store in stores if isinstance(store, Table)]
    written = episode.document.data if isinstance(episode, ScriptedEpisode) else None
    first = digest([episode.id, written, tables, [_tools(turn.tools) for turn in rollout.turns], rollout.messages()])
    return first + digest([_contents(store) for store in stores if not isinstance(store, Table)])


def unchanged(stored: str, present: str) -> bool:
    """The first release stored only the first half of a fingerprint, which knows of no state but tables."""
    return bool(stored) and present.startswith(stored)


def digest(value: Json) -> str:
    return hashlib.sha256(json.dumps(value, default=_plain).encode()).hexdigest()[:16]


@lru_cache(maxsize=256)
def _table(table: Table[Any]) -> str:
    return digest(list(table.rows()))


@lru_cache(maxsize=8)
def _contents(store: Store) -> str:
    return digest(store.contents())


@lru_cache(maxsize=256)
def _tools(tools: Toolset) -> str:
    return digest(tools.schemas)


def _plain(value: object) -> Json:
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    if isinstance(value, set | frozenset):
        return sorted(map(str, value))
    return dict(value) if isinstance(value, Mapping) else str(value)
