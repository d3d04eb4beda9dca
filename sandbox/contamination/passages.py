"""The text that is particular to each episode: the user's words and gold's calls."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sandbox.episode.base import Episode

PARTS = {"words": "the user's words", "calls": "gold's calls"}
"""Each is compared apart. Fine-tuning often learns the calls alone, and suites mix the two differently."""


class Line(NamedTuple):
    part: str
    text: str


Passage = tuple[Line, ...]


def passages(episodes: Iterable[Episode]) -> list[Passage]:
    """Return each distinct passage once, since copies are no more evidence. Lines that most have are left out."""
    whole = dict.fromkeys(tuple(dict.fromkeys(_lines(episode))) for episode in episodes)
    counts = Counter(line for passage in whole for line in passage)
    common = max(1, len(whole) // 2)
    own = (tuple(line for line in passage if counts[line] <= common) for passage in whole)
    return list(dict.fromkeys(filter(None, own)))


def _lines(episode: Episode) -> Iterator[Line]:
    for turn in episode.turns("official"):
        said = (message["content"] for message in turn.messages if message["role"] == "user")
        yield from (Line("words", line.strip()) for text in said for line in text.splitlines() if line.strip())
        for call in (call for step in turn.gold if not isinstance(step, str) for call in step):
            yield Line("calls", json.dumps({"name": call.name, "arguments": call.arguments}, ensure_ascii=False))
    episode.release()
