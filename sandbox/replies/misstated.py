"""The wrong value that a reply's prose gives as the answer, though its answer field is right.

A value is given as the answer when its clause is about nothing but the question. In any other clause it may be some
other fact, so there it is wrong only if the conversation never showed it.
"""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence, Set
from datetime import timedelta
from decimal import Decimal
from itertools import islice, permutations
from statistics import mean

from sandbox.replies import vocabulary as known
from sandbox.replies.asked import Asked, subject_of
from sandbox.replies.phrases import phrases
from sandbox.replies.reading import Reading
from sandbox.replies.record import Facts
from sandbox.replies.sentences import Clause, content_of
from sandbox.text.mentions import NEAR_DAYS, WEEKDAYS, days, folded, held, holds, kind_of, quantities, spelled, times
from sandbox.text.units import converted, measured

_MOST = 30
"""Clauses, and figures, to weigh against each other."""
_SMALL = 12
_ASIDES = known.ADVICE - {"may"} | known.NEGATIONS | known.OUTDATED | phrases("today is, as of, right now")
_NEUTRAL = content_of(" ".join([*known.GENERAL_NOUNS - {"next", "last"}, *known.CALENDAR]))
_COMMON = content_of(" ".join(known.COMMON_NAMES))
_WEEKDAY = re.compile(
    rf"\b(?i:{'|'.join((*WEEKDAYS, *NEAR_DAYS))})\b|\b(?:Mon|Tues?|Wed|Thu(?:rs?)?|Fri|Sat|Sun)\b(?! [A-Z][a-z]{{3}})"
)
_COUNT = re.compile(r"\W{0,3}[a-z]{2}")
_THINGS = re.compile(r" ([a-z]{2,}[^s\W]s)\b")
_NAME = re.compile(r"\b[A-Z][a-z]{1,30}(?: [A-Z][a-z]{1,30}){0,5}\b")
_LINKS = re.compile(r"\b(?:is|was|are|were|the|called|named)\b|['’]s\b")


def misstated(prose: Reading, asked: Asked, seen: Facts) -> str | None:
    """Return the words that give another answer. `seen` is all that the user and the tools have said."""
    clauses = [each for each in prose.clauses[:_MOST] if not each.has(_ASIDES)]
    kind = kind_of(asked.value)
    if kind == "moment":
        found = _moments(clauses, asked, seen)
    elif asked.holds(prose.text):
        return None
    else:
        found = (_numbers if kind == "number" else _names)(clauses, asked, seen)
    return next((clause.text.strip() for clause in found), None)


def _is_on_topic(clause: Clause, asked: Asked, given: str = "") -> bool:
    return subject_of(clause) <= asked.topic | _NEUTRAL | content_of(asked.gold) | content_of(given)


def _moments(clauses: Sequence[Clause], asked: Asked, seen: Facts) -> Iterator[Clause]:
    """The date, the time and the weekday must each be right, as a reply may give any of them alone."""
    own = Facts(spelled(asked.value), seen.today)
    right = Facts(" ; ".join(map(spelled, (asked.value, *asked.others))), seen.today)

    def wrong(part: Callable[[str], Set[Hashable]], true: Set[Hashable], shown: Set[Hashable]) -> Iterator[Clause]:
        given = [(clause, values) for clause in clauses if (values := part(clause.text))]
        is_stated = any(values & true for _, values in given)
        for clause, values in given:
            signs = _is_on_topic(clause, asked), not values & shown
            if not values & true and (all(signs) if is_stated else any(signs)):
                yield clause

    if own.days:
        dates = _dates(right.text)
        yield from wrong(lambda text: set(days(folded(text))), dates, _dates(seen.text))
        near = {word: seen.today + timedelta(days=ahead) for word, ahead in NEAR_DAYS.items()}
        soon = {word[:3] for word, day in near.items() if (day.year, day.month, day.day) in dates}
        named = {day[:3] for day in right.weekdays} | soon
        yield from wrong(_weekdays, named, {word[:3] for word in (*seen.weekdays, *near)})
    if own.times - {(0, 0)} and not any(asked.holds(each.text) and _times(each.text) for each in clauses):
        yield from wrong(_times, right.times, seen.times)


def _dates(text: str) -> set[tuple[int, int, int]]:
    return {(each, month, day) for year, month, day in days(text) for each in (year, 0)}


def _times(text: str) -> set[tuple[int, int]]:
    return set(times(folded(text)))


def _weekdays(text: str) -> set[str]:
    return {word[:3].lower() for word in _WEEKDAY.findall(text)}


def _numbers(clauses: Sequence[Clause], asked: Asked, seen: Facts) -> Iterator[Clause]:
    right = float(spelled(asked.value))
    figures = [float(number) for clause in clauses for number, _ in measured(clause.text)][:_MOST]
    if figures[1:] and _comes_of(right, figures):
        return  # they are its working
    given = [(clause, number) for clause in clauses for number in _figures(clause, asked)][:_MOST]
    on_topic = [clause for clause, _ in given if _is_on_topic(clause, asked)]
    if len(on_topic) == 1:
        yield from on_topic
    for clause, number in given:
        is_made_up = number > _SMALL and not seen.has(number)
        is_gap = seen.has(round(abs(right - number), 2))
        is_aside = clause not in on_topic and (given[1:] or is_gap or clause.has(known.COMPARISONS))
        if is_made_up and not (is_aside or _comes_of(number, [right, *(each for each in figures if each != number)])):
            yield clause


def _figures(clause: Clause, asked: Asked) -> Iterator[float]:
    """Yield the numbers that could be taken for the answer: no count of other things, and no other measure."""
    right = Decimal(spelled(asked.value))
    has_unit = any(unit for number, unit in measured(asked.gold) if number == right)
    others = set(asked.candidates(clause.text, asked.gold if has_unit else ""))
    counts = "how many" in asked.question.lower()
    for (number, unit), (_, _, after) in zip(measured(clause.text), quantities(clause.text), strict=True):
        if unit and any(abs(each - float(right)) < 1 for each in converted(float(number), unit)):
            continue
        is_span = unit and unit.measures in ("time", "age", "share") and not has_unit
        # "How many miles" asks for no count of things, as "how many emails" does.
        is_of_things = has_unit and (things := _THINGS.match(after)) and things[1] not in known.MEASURES
        is_count = not unit and abs(number) <= _SMALL and _COUNT.match(after) and (is_of_things or not counts)
        is_no_amount = (number == 1 and "one" in clause.words) or after.startswith(("st", "nd", "rd", "th"))
        if number in others and not (is_span or is_count or is_no_amount):
            yield float(number)


def _comes_of(number: float, operands: Sequence[float]) -> bool:
    results = [sum(operands), mean(operands)]
    for one, other in permutations(operands, 2):
        results += one + other, one - other, one * other, one / (other or 1)
    return any(abs(number - each) <= (0.5 if number.is_integer() else 0.01) for each in results)


def _names(clauses: Sequence[Clause], asked: Asked, seen: Facts) -> Iterator[Clause]:
    """Phone numbers, addresses and codes are names too, of a shape that tells them from other facts."""
    value = spelled(asked.value)
    fair = "\n".join(map(spelled, (value, asked.question, *asked.others)))
    digits = re.sub(r"\D", "", value)  # a phone number may be given in part
    for clause in clauses:
        others = map(spelled, (*held(clause.text, asked.rivals), *asked.candidates(clause.text)))
        wrong = [each for each in islice(others, _MOST) if not (holds(fair, each) or each in digits)]
        names = islice(_NAME.finditer(clause.text), _MOST) if _NAME.fullmatch(value) else ()
        strange = (each for each in names if content_of(each[0]) - content_of(fair) - _COMMON)
        if (
            any(_is_on_topic(clause, asked, each) for each in wrong)
            or (wrong and held(seen.text, wrong) != wrong)
            or any(_takes_its_place(each, clause, asked, seen) for each in strange)
        ):
            yield clause


def _takes_its_place(name: re.Match[str], clause: Clause, asked: Asked, seen: Facts) -> bool:
    """A name that was shown is some other true fact, unless it follows the words that gold's answer follows."""
    value, lead = spelled(asked.value), clause.text[: name.start()]
    is_shown, is_long = folded(name[0]) in seen.text, " " in name[0]
    if not any(map(str.isalpha, lead)):  # any word that opens a sentence has a capital
        return is_long and not (is_shown or clause.text[name.end() :].strip(' ."*'))
    if not _is_on_topic(clause, asked, name[0]):
        return is_long and not is_shown
    label = _LINKS.sub(" ", lead).lower().strip(' :"*').split()[-1:]
    usual = _LINKS.sub(" ", asked.gold.partition(value)[0]).lower().split()[-1:]
    fields = {field for row in asked.rows for field, cell in row.items() if cell == value}
    return not is_shown or (label != ["it"] and label == usual) or bool(fields.intersection(label))
