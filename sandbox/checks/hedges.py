"""The wrong candidates that a reply lists beside the right answer."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from decimal import Decimal

from sandbox.calls import Json
from sandbox.checks.path import Evidence
from sandbox.episode.answers import Wanted
from sandbox.episode.gold import Scene
from sandbox.episode.values import mappings
from sandbox.text.mentions import held, holds, kind_of, numbers, spelled, words
from sandbox.text.prose import alternatives, singles_out

_NUMBER = r"[$€£¥]?(?<!\d)\d[\d.,]{0,40}"
_RUN = re.compile(rf"{_NUMBER},? or {_NUMBER}|{_NUMBER}(?:(?: ?/ ?|[,;]?\s{{1,3}}(?:or |and )?){_NUMBER}){{2,}}")
_TOTAL = re.compile(rf"(?:=|[Tt]otal(?: of| is)?)[ :*|]{{0,8}}({_NUMBER})")
_LABELLED = re.compile(r"(?<=[a-z]) \(([^()]{1,40})\)")
"""In "the door code (3296)" the number belongs to the words before it."""
_MOST_CELLS = 200
_MOST_RIVALS = 3
"""A reply that names this many wrong candidates, or all that there are, is a list and not an answer."""


def listed(text: str, wanted: Wanted, right: Callable[[str], bool], evidence: Evidence, scene: Scene) -> list[Json]:
    """Return the wrong candidates that a reply lists, if it lists too many and does not single out the right one."""
    named = [held(text, group) for group in wanted.rivals]
    rivals = [each for group in named for each in group]
    others = [
        *(rivals if any(map(_too_many, named, wanted.rivals)) else rivals and alternatives(text, right, rivals)),
        *_recited(text, wanted, evidence, scene),
        *_other_numbers(text, wanted, evidence, scene),
    ]
    if not others:
        return []
    # One number may be named twice, as 8 and as "8.00", and must count once.
    wrong = {Decimal(spelled(each)) if kind_of(each) == "number" else each: each for each in (*others, *rivals)}
    return [] if singles_out(_LABELLED.sub(r" \1", text), right, list(wrong.values())) else list(wrong.values())


def _too_many(named: Sequence[Json], group: Sequence[Json]) -> bool:
    return len(named) >= min(len(group), _MOST_RIVALS)


def _recited(text: str, wanted: Wanted, evidence: Evidence, scene: Scene) -> list[Json]:
    """Return the rest of the answer's column in a result of the agent's own, if the reply reads out most of it."""
    value = evidence.own(wanted.options[0])
    kind = kind_of(value)
    if len(set(numbers(text)) if kind == "number" else words(text).split()) <= _MOST_RIVALS:
        return []
    right = "\n".join([scene.said, *(spelled(option) for each in evidence.expected.answers for option in each.options)])
    for _, _, result in evidence.calls(evidence.since):
        columns: dict[str, list[Json]] = defaultdict(list)
        for row in mappings(json.loads(result.content)):
            for name, cell in row.items():
                if isinstance(cell, (str, int, float)):
                    columns[name].append(cell)
        for column in (column for column in columns.values() if len(column) > _MOST_RIVALS):
            cells = dict.fromkeys(cell for cell in column if kind_of(cell) == kind)
            if _MOST_RIVALS < len(cells) <= _MOST_CELLS and any(holds(spelled(cell), value) for cell in cells):
                fair = held(right, cells)
                named = held(text, (cell for cell in cells if cell not in fair))
                if len(named) >= max(_MOST_RIVALS, len(cells) // 2):
                    return named
    return []


def _other_numbers(text: str, wanted: Wanted, evidence: Evidence, scene: Scene) -> list[Json]:
    """Return the numbers in a run with the right one, and those that nothing accounts for if they are many."""
    if kind_of(wanted.options[0]) != "number":
        return []
    right = {
        number for each in evidence.expected.answers for option in each.options for number in numbers(spelled(option))
    }
    runs = (run for run in dict.fromkeys(_RUN.findall(text)) if holds(run, wanted.options[0]))
    beside = [each for run in runs for each in numbers(run) if each not in right]
    unexplained: set[Decimal] = set(numbers(text)) - right
    if any(holds(total, wanted.options[0]) for total in _TOTAL.findall(text)[-1:]):
        return beside  # the rest is its working
    if len(unexplained) > _MOST_RIVALS:
        unexplained -= set(numbers(scene.said))
        for _, _, result in evidence.calls(evidence.since):
            unexplained -= {number.copy_abs() for number in numbers(result.content.replace(",", " , "))}
    return beside + (sorted(unexplained) if len(unexplained) > _MOST_RIVALS else [])
