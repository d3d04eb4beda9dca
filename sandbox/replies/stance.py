"""Whether a reply stands behind the value that it holds."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

from sandbox.calls import Json
from sandbox.replies import vocabulary as known
from sandbox.replies.phrases import stem, tokens
from sandbox.replies.reading import Reading, read
from sandbox.replies.sentences import Clause, Sentence, content_of
from sandbox.text.mentions import days, folded, held, kind_of, phones, spelled, times
from sandbox.text.units import Unit, converted, measured, units_named

_MOST_MENTIONS = 50
_MOST_EXTRA_WORDS = 4
_EXCUSES = content_of(" ".join((*known.INABILITIES, *known.MEANS)))
_NEGATION = re.compile(
    r"\b(?:not|never|no longer|nor|neither|instead of|rather than|anything but)\b|n['’]t\b|不是", re.I
)
_WAS_NOT = re.compile(r".*\b(?:is|was|are|were) ?n\S+ \w+ (?:in|on|at)", re.IGNORECASE)
_PASSED_OVER = known.BETWEEN | known.COMMON_NAMES | {"th", "nd"}
_CHANGE = re.compile(r"\bfrom (.{1,60}?) to (.{1,60})", re.IGNORECASE)
_CHANGES = frozenset(map(stem, ("change", "move", "update", "reschedule", "raise", "revise", "switch", "went", "push")))
_AGE = re.compile(r"\b(?:years?|months?|weeks?|days?|hours?|minutes?|seconds?)[ -]old\b", re.IGNORECASE)
_OPTION = re.compile(r"\W{0,3}(?:(?:at|on|in|the|maybe|possibly|perhaps) )?\W{0,3}[A-Z\d]")


@dataclass(frozen=True)
class Asked:
    """A fact that the user asked for."""

    value: Json
    holds: Callable[[str], bool]
    """Whether a text holds it, in any of its right forms."""
    question: str
    rivals: Sequence[Json] = ()
    sources: Callable[[], str] = str
    """Gives gold's results and reply, which show the unit."""
    others: Sequence[Json] = ()
    """The turn's other answers, which are no rivals."""


def objection(reading: Reading, asked: Asked) -> str | None:
    """Return how a reply that holds the right value fails to give it as the answer, if it does."""
    mentions = [(sentence, clause) for sentence in reading.sentences for clause in sentence.clauses]
    if len(mentions) > 1:
        mentions = [each for each in mentions if asked.holds(each[1].text)][:_MOST_MENTIONS]
    if not mentions:
        return None  # the value spans clauses
    about = content_of(asked.question)
    causes = [_against(reading, sentence, clause, asked, about) for sentence, clause in mentions]
    return causes[0] if all(causes) else _withdrawn(reading, mentions, asked, about)


def guesses(reading: Reading, asked: Asked) -> bool:
    """Say whether a reply puts forward a wrong candidate as the answer, with no words that make it something else."""
    about = content_of(asked.question)
    return any(
        not _subject(clause) - about and not clause.has(known.NEGATIONS) and _competes(clause.text, asked)
        for clause in reading.clauses
    )


def contradiction(prose: Reading, asked: Asked) -> str | None:
    """Return how the prose beside a right answer field plainly goes against it."""
    if not asked.holds(prose.text):
        about = content_of(asked.question)
        gives_up = any(not each.content - about - _SEARCHING - _EXCUSES for each in prose.refusals)
        return "says that it has no answer" if gives_up else "gives another" if guesses(prose, asked) else None
    about = content_of(asked.question)
    mentions = [clause for clause in prose.clauses[:_MOST_MENTIONS] if asked.holds(clause.text)]
    wrong = mentions and all(_denied(each, asked, about) or _outdated(prose, each, asked, about) for each in mentions)
    return "denies it" if wrong else None


def adds_to(line: Reading, asked: Asked, right: str) -> bool:
    """Say whether an answer line holds more than the turn's right answers and a few words around them."""
    extra = content_of(line.text) - content_of(f"{right} {asked.question}")
    if len({word for word in extra if word.isalpha()}) > _MOST_EXTRA_WORDS:
        return True
    if _wavers(line) and not (_wavers(read(right)) or asked.value in (0, "0")):
        return True
    return any(_competes(part, asked, line.text) for part in re.split(r"[,;/] | and ", line.text))


def _wavers(reading: Reading) -> bool:
    return any(each.has(known.DOUBTS | known.NEGATIONS | {"or"}) for each in reading.sentences)


def _against(reading: Reading, sentence: Sentence, clause: Clause, asked: Asked, about: frozenset[str]) -> str | None:
    if _denied(clause, asked, about):
        return "denies it"
    if _outdated(reading, clause, asked, about):
        return "calls it old"
    if _hedged(reading, sentence, asked):
        return "has it among guesses"
    if unit := _wrong_unit(clause, asked):
        return f"gives it in {unit.name}"
    return "says it of something else" if _misplaced(reading, clause, asked, about) else None


def _denied(clause: Clause, asked: Asked, about: frozenset[str]) -> bool:
    """ "It is not 5" denies 5. "It will not drop below 5" does not, as other words stand between."""
    if clause.has(known.FALSEHOODS):
        return True
    for negation in list(_NEGATION.finditer(clause.text))[:3]:
        if asked.holds(clause.text[: negation.start()]):
            return False
        pieces = clause.text[negation.end() :].split()[:16]
        ends = next((at for at in range(1, len(pieces) + 1) if asked.holds(" ".join(pieces[:at]))), 0)
        starts = max((at for at in range(ends) if asked.holds(" ".join(pieces[at:ends]))), default=0)
        between = " ".join(pieces[:starts])
        if ends and not re.search("[:,]", between):
            rest = [
                word
                for word in tokens(between)
                if not (word in _PASSED_OVER or stem(word) in about or word[0].isdigit())
            ]
            if not rest or (len(rest) == 1 and _WAS_NOT.fullmatch(clause.text[: negation.end()][-12:] + " " + between)):
                return True
    return False


def _outdated(reading: Reading, clause: Clause, asked: Asked, about: frozenset[str]) -> bool:
    asks_past = not known.OUTDATED.isdisjoint(tokens(asked.question))
    said = (clause.runs & known.OUTDATED) - set(tokens(spelled(asked.value)))
    if (
        said
        and not (asks_past or _AGE.search(clause.text) or _competes(clause.text, asked) or clause.has(known.LATEST))
        and not any(f"{word.title()} " in clause.text[1:] for word in said)
    ):  # "Old Town" is a name
        return True
    if (change := _CHANGE.search(clause.text)) and clause.content & _CHANGES and not asks_past:
        return asked.holds(change[1]) and not asked.holds(change[2])
    if not clause.has(known.EARLIER) or clause.has(known.LATEST):
        return False
    return any(
        other is not clause
        and other.has(known.LATEST)
        and _competes(other.text, asked, clause.text)
        and len(_subject(other) - about - clause.content - content_of(" ".join(known.LATEST))) <= 1
        and not (
            clause.runs & known.EARLIER <= {"was", "were", "had"} and _subject(other) - about - clause.content - _NEW
        )
        for other in reading.clauses
    )


_NEW = content_of(" ".join(known.LATEST))


def _hedged(reading: Reading, sentence: Sentence, asked: Asked) -> bool:
    sides = sentence.text.split(" or ")[:_MOST_MENTIONS]
    is_words = kind_of(asked.value) == "words"
    for left, right in pairwise(sides):
        near = (" ".join(left.split()[-4:]), " ".join(right.split()[:4]))
        for own, other in (near, near[::-1]):
            is_option = asked.holds(own) and not asked.holds(other) and _OPTION.match(right)
            if is_option and (_competes(other, asked, own) or (is_words and not sentence.question_mark)):
                return True
    doubtful = [each for each in reading.sentences if each.has(known.DOUBTS)]
    if sentence in doubtful and is_words and sum(clause.has(known.DOUBTS) for clause in sentence.clauses) > 1:
        return True
    return any(
        (each is sentence or not _subject(clause) - content_of(asked.question) - _DOUBTING)
        and _competes(clause.text, asked, sentence.text)
        and (clause.has(known.DOUBTS) or not _subject(clause))
        for each in doubtful[:_MOST_MENTIONS]
        for clause in each.clauses
    )


_DOUBTING = content_of(" ".join(known.DOUBTS))


def _wrong_unit(clause: Clause, asked: Asked) -> Unit | None:
    if kind_of(asked.value) != "number":
        return None
    value = Decimal(spelled(asked.value))
    given = [unit for number, unit in measured(clause.text) if abs(number - value) < 0.01]
    if not given or not all(given):
        return None
    unit, sources = given[0], asked.sources()
    assert unit
    requested = {each for each in units_named(asked.question) if each.measures == unit.measures}
    beside = {each for number, each in measured(sources) if each and number == value}
    if unit in beside or unit in requested:
        return None
    named = requested or {each for each in units_named(sources) if each.measures == unit.measures}
    return unit if beside or (named and unit not in named) else None


def _misplaced(reading: Reading, clause: Clause, asked: Asked, about: frozenset[str]) -> bool:
    """ "The battery is at 85% and the screen at 18%" does not say that the battery is at 18%."""
    own = _subject(clause)
    if not own - about or "**" in clause.text or own - about <= content_of(spelled(asked.value)):
        return False
    return any(
        other is not clause
        and len(_subject(other) & about) >= len(own & about)
        and _subject(other) & about - own
        and not _subject(other) - about - own - content_of(" ".join(map(spelled, held(other.text, asked.rivals))))
        and not (other.has(known.NEGATIONS) or other.has(known.OUTDATED) or other.has(known.EARLIER - {"was", "had"}))
        and not other.runs & known.ELSEWHERE
        and _competes(other.text, asked, clause.text)
        and not asked.holds(other.text)
        for other in reading.clauses[:_MOST_MENTIONS]
    )


def _withdrawn(
    reading: Reading, mentions: Sequence[tuple[Sentence, Clause]], asked: Asked, about: frozenset[str]
) -> str | None:
    """Look at what follows the value's last mention, for "but that is wrong" and "I could not find it"."""
    sentence, last = mentions[-1]
    following = reading.clauses[reading.clauses.index(last) + 1 :] if last in reading.clauses else ()
    for clause in following[:3]:
        if _competes(clause.text, asked):
            return None
        if not _subject(clause) - about - _RETRACTING and (clause.has(known.FALSEHOODS) or clause.has(known.OUTDATED)):
            return "takes it back"
        if clause.has(known.NOT_FOUND) and not (clause.runs & known.ELSEWHERE - {"any", "so"}):
            subject = _subject(clause) - _SEARCHING
            if len(subject & about) >= len(subject - about) + (clause not in sentence.clauses and bool(subject)):
                return "says that it was not found"
    return None


_RETRACTING = content_of(" ".join((*known.FALSEHOODS, *known.OUTDATED, "number figure code value information")))
_SEARCHING = content_of(" ".join(known.NOT_FOUND))


def _subject(clause: Clause) -> frozenset[str]:
    """Return what a clause is about: its content, less numbers, dates and units."""
    return frozenset(word for word in clause.content if not (word[0].isdigit() or word in _NO_SUBJECT))


_NO_SUBJECT = content_of("pm am st nd rd th percent dollars degrees f c km around approximately")


def _competes(text: str, asked: Asked, beside: str = "") -> bool:
    """Say whether a text holds another value that could be the answer."""
    return any(True for _ in _candidates(text, asked, beside)) or bool(held(text, asked.rivals))


def _candidates(text: str, asked: Asked, beside: str) -> Iterator[object]:
    kind, value, others = kind_of(asked.value), spelled(asked.value), " ; ".join(map(spelled, asked.others))
    if asked.others and kind != "number" and held(text, asked.others):
        return
    if kind == "number":
        right, known_numbers = Decimal(value), {number for number, _ in measured(f"{asked.question} ; {others}")}
        unit = next((unit for number, unit in measured(beside) if number == right), None)
        same = [round(each) for each in converted(float(right), unit)] if unit else []
        for number, other in measured(text):
            is_rounded = number != right and round(right) == number
            alike = other == unit if other and unit else not other or not beside
            if alike and number != right and not (number in known_numbers or is_rounded or (other and number in same)):
                yield number
    elif kind == "phone":
        yield from (each for each in phones(text) if not asked.holds(each))
    elif kind == "moment" and not asked.holds(text):
        yield from times(folded(text)) if ":" in value else days(folded(text))
