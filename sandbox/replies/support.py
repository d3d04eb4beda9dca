"""The numbers, times, days and names in a report that the record does not bear out.

A value is wrong in two ways. It stands in place of one that was written, and is no part of what was done. Or nothing
in the whole conversation gives it, and no simple sum does.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta
from heapq import nsmallest
from itertools import islice

from sandbox.replies import vocabulary as known
from sandbox.replies.phrases import phrases, stem
from sandbox.replies.reading import Reading
from sandbox.replies.record import Facts, TurnRecord
from sandbox.replies.sentences import Clause, content_of
from sandbox.text.mentions import WEEKDAYS, days, folded, holds, phones, quantities, times
from sandbox.text.units import Unit, converted, measured, units_named

_ROUGHLY = phrases("about, around, roughly, approximately, nearly, almost, over, under, or so")
_SUMMING = ("total", "sum", "together", "average", "combined", "in all", "other", "rest", "remaining", "both")
_SMALL = 12
"""Up to here a number may be a count of anything."""
_SHORT = 7
_MOST_CLAUSES = 60
_MOST_OPERANDS = 40
_NAME = re.compile(r"(?<![\w@./-])[A-Z][a-z]{2,20}(?: [A-Z][a-z]{1,20}){0,3}(?![\w@/-]|\.\w)")
_FILE = re.compile(r"[\w.+-]{1,60}@[\w.-]{1,60}\w|\b[\w-]{1,60}\.(?:txt|csv|md|pdf|json|docx?|xlsx?|png|jpg)\b")
_OF_A_PERSON = re.compile(
    r" (?:now )?(?:knows|is (?:now )?(?:a|one) |has (?:your|received|been (?:told|notified|invited|paid))|will get)"
)
_INSIDE_A_SENTENCE = re.compile(r"(?<=[\w,] )[A-Z][a-z]+")
_QUOTED = re.compile(r'["“]([^"”\n]{3,200})["”]')
_PATH = re.compile(r"~(?:/[\w-]{1,40}){1,8}(?![\w/-]|\.\w)")
_ON_THE_CLOCK = re.compile(r"[ap]\.?m\b|\b(?:at|by|until|from) ")
"""Without these, 3:55 may be a song's length."""
_NO_NAMES = known.COMMON_NAMES | known.FILLER
_MAY_TELL_WHEN = re.compile(r"\d|day|[ap]m\b|noon|night|clock", re.IGNORECASE)
_HOURS_AND_MINUTES = re.compile(r"\b\d? ?(?:h|hrs?|hours?)\b,? (?:and )?\d")
_POINTS = frozenset(("to", "for", "from", "with", "by", "told", "at"))


def unsupported(reading: Reading, record: TurnRecord) -> Iterator[str]:
    """Yield the values that a reply should not hold."""
    clauses = [
        each for each in reading.clauses[:_MOST_CLAUSES] if not (each.has(known.ADVICE) or each.has(known.NEGATIONS))
    ]
    told = Facts(reading.text, record.now.date())
    first = reading.sentences[0].clauses if reading.sentences else ()
    claims = {*first, *(deed.clause for deed in reading.deeds)}
    yield from _quotations(reading, record) if record.writes and not record.plain_only else ()
    for clause in clauses:
        claim = bool(record.writes) and (clause in claims or len(clauses) <= 3)
        outright = any(deed.clause is clause and deed.voice != "passive" for deed in reading.deeds)
        if record.plain_only and not (claim and len(record.writes) == 1 and (outright or len(clauses) == 1)):
            continue
        outright = outright and len(clause.words) <= _SHORT
        yield from _numbers(clause, told, record, claim=claim and clause in claims, outright=outright)
        yield from _moments(clause, told, record, claim=claim) if _MAY_TELL_WHEN.search(clause.text) else ()
        yield from _names(clause, told, record, claim=claim)


def _quotations(reading: Reading, record: TurnRecord) -> Iterator[str]:
    """Yield the quoted words and the paths that are not what was written."""
    for sentence in reading.statements[:_MOST_CLAUSES]:
        for quoted in _QUOTED.findall(sentence.text) if not sentence.has(known.ADVICE | {"say", "not"}) else ():
            if content_of(quoted) - record.everything.words and len(quoted.split()) > 1:
                yield f'"{quoted}"'
        paths = _PATH.findall(sentence.text)
        if paths and sentence is reading.sentences[0] and not sentence.has(known.ADVICE):
            yield from (path for path in paths if content_of(path) - record.done.words - content_of(record.said))


def _numbers(clause: Clause, told: Facts, record: TurnRecord, *, claim: bool, outright: bool) -> Iterator[str]:
    """In an `outright` claim, such as "Logged 900 ml", a number is what was written and no sum."""
    text = clause.text
    if lines := list(phones(text)):
        digits = re.sub(r"[ ().-]", "", record.everything.text)
        yield from (line for line in lines if len(line) > 9 and line[-7:] not in digits and ":" not in text)
        return
    if _HOURS_AND_MINUTES.search(text):
        return
    each_found = list(islice(measured(text), _MOST_OPERANDS))
    if not record.writes and any(holds(record.gold, str(found)) for found, _ in each_found):
        return  # the answer check weighs what stands beside an answer
    for found, unit in each_found:
        number = abs(float(found))
        if claim and _miscounts(number, text, told, record, outright=outright):
            yield str(found)
        if record.writes and number in record.done.amounts:
            if unit and _other_unit(number, unit, record):
                yield f"{found} {unit.name}"
            continue
        if not claim and (number <= _SMALL or number in record.everything.numbers):
            continue
        slack = 0.5 * 10.0 ** int(found.as_tuple().exponent)
        is_rounded = clause.has(_ROUGHLY) or "~" in text or (number > 1000 and number % 100 == 0 and not outright)
        slack = max(slack, 0.05 * number) if is_rounded else slack
        is_aside = not outright and (record.answers or (number <= _SMALL and not unit))
        if claim and not is_aside and _replaces(number, unit, clause, told, record):
            operands = set() if outright else record.done.amounts & told.amounts | record.written.amounts
            if not _derived(number, slack, unit, record.done.amounts, operands, record):
                yield str(found)
        elif number > _SMALL and not (record.plain_only or _is_estimate(unit) or record.everything.has(number)):
            operands = told.amounts - {number} | record.written.amounts | {record.now.year}
            may_sum = (record.answers and not unit) or any(word in told.text for word in _SUMMING)
            is_sum = may_sum and _sums(number, slack, record.everything.amounts)
            if not (is_sum or _derived(number, slack, unit, record.everything.amounts, operands, record)):
                yield str(found)


def _miscounts(number: float, text: str, told: Facts, record: TurnRecord, *, outright: bool) -> bool:
    """Say whether a claim gives another number than the request did for the same thing, as "5 stars" for "4 stars"."""
    if (
        number in record.written.amounts
        or not record.written.amounts
        or not (outright or number not in record.done.amounts)
    ):
        return False
    labels = {label for each, label in _counted(text) if each == number}
    requested = [(each, label) for each, label in _counted(record.request) if each in record.written.amounts]
    left_out = {label for each, label in requested if each not in told.amounts}
    is_sum = not outright and _derived(number, 0.005, None, record.done.amounts, told.amounts - {number}, record)
    return bool(labels & left_out) and not (is_sum or any(each == number for each, _ in _counted(record.request)))


def _counted(text: str) -> Iterator[tuple[float, str]]:
    """Yield each number with its currency, or with each of the next few words."""
    for number, before, after in islice(quantities(text), _MOST_OPERANDS):
        words = re.match(r"(?: [a-z]+){0,5}", after)
        labels = content_of(re.split(r" (?:to|for|from|in|at|on|and)\b", words[0])[0]) if words else frozenset()
        unit = ["$"] if before.endswith("$") else [each.name for each in units_named(" ".join(after.split()[:1]))]
        yield from ((abs(float(number)), label) for label in unit or labels)


def _is_estimate(unit: Unit | None) -> bool:
    """Spans and shares are worked out from dates and totals in too many ways to follow."""
    return bool(unit and unit.measures in ("time", "age", "share"))


def _replaces(number: float, unit: Unit | None, clause: Clause, told: Facts, record: TurnRecord) -> bool:
    """Say whether a number stands where one that was written should."""
    written = record.written.amounts
    if not written or written & told.amounts or clause.has(known.EARLIER - {"was", "were"}):
        return False
    if record.done.has(number) and (
        number > _SMALL or re.search(rf"[–-] ?{number:.0f}\b|\b(?:at|to|the) {number:.0f}", clause.text)
    ):
        return False
    spoken = {each.measures for _, each in measured(record.request) if each}
    if unit and _is_estimate(unit) and unit.measures not in spoken:
        return False
    return number != 1 and not (number == len(record.writes) or re.search(r"\brows?\b", clause.text))


def _other_unit(number: float, unit: Unit, record: TurnRecord) -> bool:
    given = {each for amount, each in measured(record.request) if each and float(amount) == number}
    named = given or units_named(record.done.text)
    alike = {each for each in named if each.measures == unit.measures}
    return bool(alike) and unit not in alike and (bool(given) or not _is_estimate(unit))


def _derived(
    number: float, slack: float, unit: Unit | None, pool: set[float], told: set[float], record: TurnRecord
) -> bool:
    """Say whether a number is another rounded or converted, or comes of two others, one of them in the reply."""
    near = nsmallest(_MOST_OPERANDS, pool, key=lambda each: abs(each - number))
    shown = sorted(told)[:_MOST_OPERANDS]
    results: list[float] = [*near[:1], sum(told), *_running_totals(shown)]
    for low, high in zip(converted(number - slack, unit), converted(number + slack, unit), strict=True) if unit else ():
        if any(low - 0.01 * abs(low) <= each <= high + 0.01 * abs(high) for each in pool | told):
            return True
    for one in shown:
        for other in (*near, *shown):
            results += (one + other, abs(one - other))
            if other in shown and other:
                results += (one * other, one / other)
        results += (one / count for count in range(2, _SMALL + 1) if not record.writes)
    return any(abs(number - each) <= slack for each in results)


def _running_totals(numbers: Sequence[float]) -> Iterator[float]:
    yield from (
        sum(numbers[start:stop]) for start in range(len(numbers)) for stop in range(start + 2, len(numbers) + 1)
    )


def _sums(number: float, slack: float, pool: set[float]) -> bool:
    """A total may add up any rows that it read, so only a number beyond their reach is ruled out."""
    return number <= sum(each for each in pool if each < number) + slack


def _moments(clause: Clause, told: Facts, record: TurnRecord, *, claim: bool) -> Iterator[str]:
    text = folded(clause.text)
    said = set(times(text))
    if said and (_ON_THE_CLOCK.search(text) or (claim and record.written.times)) and not said & record.done.times:
        replaced = claim and record.written.times and not record.written.times & told.times
        if replaced or not (record.plain_only or said & record.everything.times or _reachable(said, record)):
            yield "{}:{:02}".format(*min(said))
    dates = {(month, day) for _, month, day in days(text)}
    if dates and not dates & record.done.days:
        replaced = claim and record.written.days and not record.written.days & told.days
        soon = {(each.month, each.day) for each in (record.now + timedelta(days=ahead) for ahead in range(-1, 8))}
        if replaced or not (record.plain_only or dates & (record.everything.days | soon)):
            yield "the date {:02}-{:02}".format(*min(dates))
    named = {day for day in WEEKDAYS if day in text}
    if named and claim and record.written.weekdays and not told.weekdays & record.written.weekdays:
        fair = Facts(f"{record.request}\n{record.gold if record.answers else ''}", told.today)
        yield from (day.title() for day in sorted(named - fair.weekdays))


def _reachable(said: set[tuple[int, int]], record: TurnRecord) -> bool:
    """Say whether a time is one of the turn's, moved by one of its spans or by whole hours, as between zones."""
    spans = {0.0, *record.done.amounts, *(each / 60 for each in record.done.amounts)}
    gaps = {abs((hour - h) * 60 + minute - m) for hour, minute in said for h, m in record.done.times}
    return any(gap % 60 == 0 or gap in spans or 1440 - gap in spans for gap in gaps)


def _names(clause: Clause, told: Facts, record: TurnRecord, *, claim: bool) -> Iterator[str]:
    for file in _FILE.findall(clause.text.lower()):
        written = _FILE.findall(record.done.text) if claim else []
        if file not in record.everything.text and file not in record.done.text:
            yield file
        elif written and file not in written and not any(each in told.text for each in written):
            yield from [file] if not clause.runs & {"left", "kept"} else []
    for match in _NAME.finditer(clause.text):
        before = re.findall(r"\w+", clause.text[: match.start()].lower())[-1:]
        words = [word for word in match[0].lower().split() if word not in _NO_NAMES]
        words = [word for word in words if stem(word) not in known.DEEDS and word not in known.RECORDS]
        after = clause.text[match.end() :].lstrip("*")
        is_subject = len(words) > 1 or bool(_OF_A_PERSON.match(after))
        if not (words and (before or is_subject)) or after[:1] == ":":
            continue
        source = record.done if claim else record.everything
        if all(word in source.text for word in words) or not (strange := content_of(" ".join(words)) - source.words):
            continue
        requested = content_of(" ".join(_INSIDE_A_SENTENCE.findall(record.request)))
        people = requested - content_of(" ".join(known.COMMON_NAMES))
        pointed = bool(before) and (before[0] in _POINTS or stem(before[0]) in known.DEEDS)
        replaced = claim and (pointed or is_subject) and bool(people) and not people <= told.words
        if strange - record.everything.words:
            if replaced or (claim and pointed) or (len(words) > 1 and after[:1] == " "):
                yield match[0]
        elif replaced and not strange & content_of(record.said):
            yield match[0]
