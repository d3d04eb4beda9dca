"""Twins: episodes that differ from another in one fact, which changes what is right."""

from collections.abc import Iterator
from dataclasses import replace

from sandbox.calls import Json
from sandbox.errors import InputError
from sandbox.reading import Document


def with_twins(document: Document) -> Iterator[Document]:
    """Yield an episode, and each of its `twins` as a whole episode."""
    if not (isinstance(document.data, dict) and "twins" in document.data):
        yield document
        return
    original = {key: value for key, value in document.data.items() if key != "twins"}
    yield replace(document, data=original)  # which is checked before its twins are made from it
    twins = document.data["twins"]
    for place, twin in enumerate(twins if isinstance(twins, list) else [twins]):
        turns = twin.get("turns", []) if isinstance(twin, dict) else None
        if not (isinstance(turns, list) and "id" in twin and all(isinstance(each, dict) for each in turns)):
            cause = "a twin is a mapping with an `id`, and any of `world`, a list of `turns` and the other keys."
            raise InputError(f"{document.where('twins', place)}: {cause}")
        merged = [old | new for old, new in zip(original["turns"], turns, strict=False)]
        whole = {
            "world": [*_layers(original.get("world")), *_layers(twin.get("world"))],
            "turns": [*merged, *max(original["turns"], turns, key=len)[len(merged) :]],
            "twin_of": original["id"],
        }
        yield replace(document, data=original | twin | whole)


def _layers(world: Json) -> list[Json]:
    return world if isinstance(world, list) else [] if world is None else [world]
