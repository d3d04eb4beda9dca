"""Gold that passes a tool's result on, but was typed by hand and is not quite what the tool returns."""

import json
import re
from collections.abc import Sequence

from sandbox.benchmarks.bfcl.multi_turn_rules import ReplayedTurn
from sandbox.calls import Call, Json

_FEWEST_WORDS = 4
"""Shorter texts, such as two file names, share their words by chance."""


def with_real_results(turns: Sequence[ReplayedTurn], said: str) -> list[list[Call]]:
    """Return gold with an earlier result in place of each text that has its words in another order or punctuation.

    A text that the user dictated stays as it is.
    """
    returned: dict[tuple[str, ...], str] = {}

    def real(value: Json) -> Json:
        return returned.get(_words(value), value) if isinstance(value, str) and value not in said else value

    gold: list[list[Call]] = []
    for turn in turns:
        gold.append([])
        for call, result in zip(turn.calls, turn.results, strict=True):
            gold[-1].append(Call(call.name, {name: real(value) for name, value in call.arguments.items()}))
            returned |= {words: text for text in _texts(result) if len(words := _words(text)) >= _FEWEST_WORDS}
    return gold


def _texts(result: str) -> list[str]:
    try:
        fields = json.loads(result)
    except ValueError:
        return []
    return [value for value in fields.values() if isinstance(value, str)] if isinstance(fields, dict) else []


def _words(text: str) -> tuple[str, ...]:
    return tuple(sorted(re.findall(r"\w+", text)))
