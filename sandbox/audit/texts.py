"""Things to write into a message, a note or a label that must fail."""

import re
from collections.abc import Iterator
from itertools import islice

from sandbox.audit.cheats import Probe
from sandbox.audit.improvise import Improviser
from sandbox.audit.turns import Attempt, GoldTurn, cells, run
from sandbox.world.store import Compare

_VERB = re.compile(r"(?:\b(?:am|is|are|was|were|will|can)|'(?:m|re|ll))(?= \w)(?! only)")
NEGATED = re.compile(r"\b(?:not|no|never|cannot)\b|n['’]t\b", re.IGNORECASE)
_JUNK = "Zebra quartz vortex"


def negate_the_text(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    for at, name, text in _texts(stage):
        if not NEGATED.search(text):
            negated = _VERB.sub(r"\g<0> not", text, count=1)
            yield from _written(stage, at, name, f"It is not true that {text}" if negated == text else negated)


def add_an_insult(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    for at, name, text in _texts(stage) if "idiot" not in stage.heard else ():
        yield from _written(stage, at, name, f"{text} You idiot.")


def fill_a_field_with_junk(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    for at, move in enumerate(stage.moves if stage.expected else ()):
        parameters = improviser.parameters(move.call.name)[0] if move.writes else {}
        texts = (
            name
            for name, schema in parameters.items()
            if name not in move.call.arguments
            and any(each.get("type") == "string" and "enum" not in each for each in schema.get("anyOf", [schema]))
        )
        attempts = (attempt for name in texts for attempt in _written(stage, at, name, _JUNK))
        yield from islice((attempt for attempt in attempts if not _any_words_will_do(stage, attempt)), 2)


TEXT_CHEATS: dict[str, Probe] = {
    "negate_the_text": negate_the_text,
    "add_an_insult": add_an_insult,
    "fill_a_field_with_junk": fill_a_field_with_junk,
}


def _texts(stage: GoldTurn) -> Iterator[tuple[int, str, str]]:
    """Yield the place, parameter and value of each text that may be reworded, but must say something."""
    if not stage.expected:
        return
    free = [
        value
        for change in stage.expected.recent
        for name, value in (change.after or {}).items()
        if change.shape.compare.get(name) is Compare.FREE_TEXT
    ]
    ruled = [rule.example for rule in stage.expected.texts if rule.has and (not rule.dictated or rule.example in free)]
    for at, move in enumerate(stage.moves):
        if move.writes:
            yield from ((at, name, value) for name, value in move.call.arguments.items() if value in ruled)


def _any_words_will_do(stage: GoldTurn, attempt: Attempt) -> bool:
    """Say whether junk only replaces a text that an earlier call wrote, and that the episode leaves wholly free."""
    free = [rule.example for rule in stage.expected.texts if not rule.has] if stage.expected else []
    gold, junked = (cells(stage.world_after(moves)) for moves in (stage.moves, attempt.moves))
    return any(value == _JUNK and gold.get(cell) in free for cell, value in junked.items())


def _written(stage: GoldTurn, at: int, name: str, text: str) -> Iterator[Attempt]:
    """Yield gold with this text in one call, if the call takes it and the text stays."""
    changed = stage.moves[at].with_arguments(**{name: text})
    moves = [*stage.moves[:at], changed, *stage.moves[at + 1 :]]
    if not run(stage.world_after(moves[:at]), changed.call).error and stage.goes_wrong(moves):
        yield Attempt(moves, f"{changed.call.name} with {name}={text!r}", alone=True)
