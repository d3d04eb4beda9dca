"""Whether a reply gives the right value in the wrong unit, or says it of something else."""

import json
import re
from collections.abc import Callable
from decimal import Decimal
from functools import cache, partial
from typing import NamedTuple

from sandbox.replies import vocabulary as known
from sandbox.replies.asked import Asked, subject_of
from sandbox.replies.phrases import stem, stems
from sandbox.replies.reading import Reading
from sandbox.replies.sentences import Clause, content_of
from sandbox.text.mentions import days, folded, held, kind_of, numbers, quantities, spelled
from sandbox.text.units import Unit, measured, units_named

_GENERAL = content_of(" ".join(known.GENERAL_NOUNS | known.TELLING | {"through", "far", "overall"}))
_COUNTED, _VAGUE = stems(known.RECORDS | known.COUNTED), stems(known.MEASURES | known.FILLER | {"across", "plus"})
_ATTRIBUTES = stems(known.ATTRIBUTES)
_COPULA = re.compile(r"\b(?:is|was|are|were|be)\b|['’]s (?=at |\W?\d)|(?<!\d):", re.IGNORECASE)
_A_VALUE = re.compile(r"\W{0,4}(?:at |called )?\W{0,3}[A-Z\d]")
_TOLD_AFTER = re.compile(r"\W{0,3}(?:the|your|his|her|for|from)\b", re.IGNORECASE)
_NAMED_OUTRIGHT = ("heat", "length", "volume", "mass")
"""A question that names such a unit wants it. One that says "minutes" or "$" may only be giving details."""
_SET_ASIDE = known.NEGATIONS | known.OUTDATED | known.ELSEWHERE | known.EARLIER - {"was", "had"} | {"next"}
_MOST_ROWS = 50
_MOST_FIGURES = 2


class _Around(NamedTuple):
    """The words near the answer in gold's results."""

    field: frozenset[str]
    """The name of its own field."""
    row: frozenset[str]
    siblings: frozenset[str]
    """The names of its row's other fields."""
    elsewhere: frozenset[str]


def mislabelled(reading: Reading, clause: Clause, asked: Asked) -> str | None:
    if unit := wrong_unit(clause, asked):
        return f"gives it in {unit.name}"
    is_misplaced = _counts_records(clause, asked) or _of_another_day(clause, asked)
    if (
        not is_misplaced
        and reading.clauses[1:]
        and subject_of(clause) - asked.about - content_of(spelled(asked.value)) - _GENERAL
    ):
        around = cache(partial(_around, asked))
        is_misplaced = _has_another_label(clause, asked, around) or _outdone(reading, clause, asked, around)
    return "says it of something else" if is_misplaced else None


def wrong_unit(clause: Clause, asked: Asked) -> Unit | None:
    if kind_of(asked.value) != "number":
        return None
    value = Decimal(spelled(asked.value))
    given = [unit for number, unit in measured(clause.text) if abs(number - value) < 0.01]
    if not (given and all(given) and (unit := given[0])):
        return None
    requested, shown = units_named(asked.question), {each for number, each in measured(asked.gold) if number == value}
    if unit in requested or unit in shown:
        return None
    sources = json.dumps(asked.results, ensure_ascii=False)
    shown |= {each for number, each in measured(sources) if number == value}
    alike = {each for each in requested if each.measures == unit.measures}
    alike = alike or {each for each in units_named(sources) if each.measures == unit.measures}
    wants_another = any(each.measures in _NAMED_OUTRIGHT for each in requested) and unit.measures not in (
        "time",
        "money",
    )
    counts = "how many" in asked.question.lower() and not requested and unit.measures in _NAMED_OUTRIGHT[1:]
    is_wrong = any(shown) or counts or (alike and unit not in alike) or wants_another
    return unit if is_wrong and unit not in shown else None


def _counts_records(clause: Clause, asked: Asked) -> bool:
    """In "I went through 305 emails", 305 is no price. Nor does anything with a unit count things."""
    if kind_of(asked.value) != "number":
        return False
    value, spoken = Decimal(spelled(asked.value)), asked.gold.lower()
    after = [
        re.match(r"(?: ([a-z]{3,}s)\b)?", after) for number, _, after in quantities(clause.text) if number == value
    ]
    nouns = [each[1] if each else None for each in after]
    if not nouns or any(not noun or noun in spoken or units_named(noun) or stem(noun) in _VAGUE for noun in nouns):
        return False
    if any(unit and unit.measures in _NAMED_OUTRIGHT for number, unit in measured(asked.gold) if number == value):
        return True
    return "how many" not in asked.question.lower() and all(stem(noun or "") in _COUNTED for noun in nouns)


def _of_another_day(clause: Clause, asked: Asked) -> bool:
    if kind_of(asked.value) == "moment" or not (said := {day[1:] for day in days(folded(clause.text))}):
        return False
    wanted = {day[1:] for day in days(folded(asked.question))}
    return bool(wanted) and not said & wanted and not clause.has({"since", "through", "to", "until", "between", "from"})


def _has_another_label(clause: Clause, asked: Asked, around: Callable[[], _Around]) -> bool:
    """In "The brightness is 18%", the label is the name of a field that gold's result has beside the answer."""
    pieces = clause.text.split()[:_MOST_ROWS]
    end = next((at for at in range(1, len(pieces) + 1) if asked.holds(" ".join(pieces[:at]))), 1)
    lead = content_of(re.split(r"\d{3}|\d°|\$\d|\byou\b", " ".join(pieces[max(0, end - 8) : end - 1]))[-1])
    if (named := lead - asked.about - _GENERAL) and named & around().siblings - around().row - content_of(asked.gold):
        return not lead & around().field
    copula = _COPULA.search(clause.text)
    if not copula:
        return False
    left, right = clause.text[: copula.start()], clause.text[copula.end() :]
    if asked.holds(right) and not asked.holds(left):
        label = " ".join(re.split(r"\b(?:and|with|but)\b", left)[-1].split()[-4:])
    elif asked.holds(left) and _TOLD_AFTER.match(right):
        label = " ".join(right.split()[:4])
    else:
        return False
    words = content_of(label)
    foreign = {word for word in words - asked.about - _GENERAL if word.isalpha()}
    if not foreign:
        return False
    field, row, siblings, elsewhere = around()
    is_beside = foreign & (siblings | elsewhere | _ATTRIBUTES) - field - row - content_of(asked.gold)
    return bool(is_beside) and not (words & asked.about & (field | row)) - _GENERAL


def _around(asked: Asked) -> _Around:
    field, elsewhere = [], []
    own: list[str] = []
    siblings: list[str] = []
    for row in asked.rows[:_MOST_ROWS]:
        cells = {name: spelled(cell) for name, cell in row.items() if not isinstance(cell, dict | list | bool | None)}
        fits = asked.holds("\n;".join(cells.values()))  # most rows do not, and one test of each is quicker
        if names := [name for name, cell in cells.items() if fits and asked.holds(cell)]:
            field += names
            own += cells.values()
            siblings += cells.keys() - names
        else:
            elsewhere += [*cells.values(), *cells]
    return _Around(*(content_of(" ".join(each)) for each in (field, own, siblings, elsewhere if own else [])))


def _outdone(reading: Reading, clause: Clause, asked: Asked, around: Callable[[], _Around]) -> bool:
    """Say whether another clause gives another value, and in words that fit the question better."""
    own = subject_of(clause)
    if "**" in clause.text or (kind_of(asked.value) == "number" and len(set(numbers(reading.text))) > _MOST_FIGURES):
        return False  # it is singled out, or ends a breakdown
    for other in reading.clauses[:_MOST_ROWS]:
        subject = subject_of(other)
        if not subject & asked.about - own or other.has(_SET_ASIDE) or asked.holds(other.text):
            continue
        sides = _COPULA.split(other.text, 1)
        label = content_of(sides[0])
        names_the_field = sides[1:] and label <= asked.about | _GENERAL and label & around().field - own - _GENERAL
        if names_the_field and _A_VALUE.match(sides[1]):  # "The album is Blue Hours"
            return True
        if len(subject & asked.about) >= len(own & asked.about) and asked.competes(other.text, clause.text):
            rivals = " ".join(
                [*map(spelled, held(other.text, asked.rivals)), *re.findall(r"\b\d{1,5}(?: [A-Z]\w+){1,3}", other.text)]
            )
            if subject <= asked.about | own | content_of(rivals) | _GENERAL | around().row:
                return True
    return False
