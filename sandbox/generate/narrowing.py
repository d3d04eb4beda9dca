"""Filters on episodes that already exist, and a stream under other filters."""

from collections.abc import Mapping, Sequence
from typing import cast

from sandbox.episode.base import Endless, Episode
from sandbox.episode.scripted import ScriptedEpisode
from sandbox.errors import InputError
from sandbox.generate.filters import DIFFICULTIES, Filters, difficulty_of, require
from sandbox.generate.snapshots import Snapshots, SnapshotStream
from sandbox.generate.stream import Stream


def narrowed(episodes: Sequence[Episode], options: Mapping[str, str]) -> Sequence[Episode]:
    """Return the episodes that pass these filters. On a stream, each replaces the filter of its name."""
    if isinstance(episodes, SnapshotStream):
        return SnapshotStream(cast(Endless, narrowed(episodes.stream, options))).with_checks(episodes.checks)
    if isinstance(episodes, Stream):
        merged = {"seed": str(episodes.seed), **episodes.filters.given, **options}
        return Stream(episodes.split, merged, episodes.plugins).first(len(episodes)).with_checks(episodes.checks)
    wanted, scripted = Filters.of(options), [_scripted(episode) for episode in episodes]
    labels = [{**each.labels, "difficulty": [_difficulty(each)]} for each in scripted]
    asked = [(key, value) for key, value in wanted.given.items() if key not in ("only", "turns")]
    for key, value in (*asked, *(("app", app) for app in wanted.apps)):
        known = {label for each in labels for label in each.get(key, ())}
        require(key, value, sorted(known.union(DIFFICULTIES) if key == "difficulty" else known))
    found = [
        episode
        for episode, each, own in zip(episodes, scripted, labels, strict=True)
        if all(value in own.get(key, ()) for key, value in asked)
        and wanted.allow(each.spec.apps)
        and len(each.spec.turns) in wanted.lengths
    ]
    if not found:
        written = " and ".join(f"{key}={value}" for key, value in wanted.given.items())
        raise InputError(f"none of the {len(episodes):,} episodes has {written}.")
    return found


def _scripted(episode: Episode) -> ScriptedEpisode:
    inner = episode.episode if isinstance(episode, Snapshots) else episode
    if not isinstance(inner, ScriptedEpisode):
        raise InputError(f"{episode.suite} takes no filters. Name one of its parts instead.")
    return inner


def _difficulty(episode: ScriptedEpisode) -> str:
    turns = episode.spec.turns
    calls = sum(len(turn.gold) for turn in turns)
    return episode.spec.difficulty or difficulty_of(calls, len(turns), len(episode.labels.get("pattern", ())))
