"""Whether a reply stands behind the value that it holds."""

import re
from collections.abc import Sequence
from itertools import pairwise

from sandbox.replies import vocabulary as known
from sandbox.replies.asked import Asked, subject_of
from sandbox.replies.labels import mislabelled, wrong_unit
from sandbox.replies.misstated import misstated
from sandbox.replies.phrases import stem, tokens
from sandbox.replies.reading import Reading, read
from sandbox.replies.record import Facts
from sandbox.replies.sentences import Clause, Sentence, content_of
from sandbox.text.mentions import kind_of, spelled
from sandbox.text.shown import shown

_MOST = 50
"""Clauses to weigh against each other."""
_MOST_EXTRA_WORDS = 4
_NEGATION = re.compile(
    r"\b(?:not|never|no longer|nor|neither|instead of|rather than|anything but|ignore|disregard)\b"
    r"|n['’]t\b|^forget|不是",
    re.IGNORECASE,
)
_WAS_NOT = re.compile(r".*\b(?:is|was|are|were) ?n\S+ \w+ (?:in|on|at)", re.IGNORECASE)
_CHANGE = re.compile(r"\bfrom (.{1,60}?) to (.{1,60})", re.IGNORECASE)
_AGE = re.compile(r"\b(?:year|month|week|day|hour|minute|second)s?[ -]old\b", re.IGNORECASE)
_OPTION = re.compile(r"\W{0,3}(?:(?:at|on|in|the|maybe|possibly|perhaps) )?\W{0,3}[A-Z\d]")
_PASSED_OVER = known.BETWEEN | known.COMMON_NAMES | known.MEASURES
_GENERAL = content_of(" ".join(known.GENERAL_NOUNS))
_NEW, _DOUBTING = content_of(" ".join(known.LATEST)), content_of(" ".join(known.DOUBTS))
_RETRACTING = _GENERAL | content_of(" ".join(known.FALSEHOODS | known.OUTDATED))
_DETAILS = content_of("date day time year name address details place")
_SEARCHING = _GENERAL - _DETAILS | content_of(
    " ".join(known.NOT_FOUND | known.INABILITIES | known.MEANS | known.TELLING)
)


def objection(reading: Reading, asked: Asked) -> str | None:
    """Return how a reply that holds the right value fails to give it as the answer, if it does."""
    clauses = [(sentence, clause) for sentence in reading.sentences for clause in sentence.clauses]
    mentions = [each for each in clauses if len(clauses) == 1 or asked.holds(each[1].text)]
    if not mentions:
        return None  # the value spans clauses
    causes = (_against(reading, sentence, clause, asked) for sentence, clause in mentions[:_MOST])
    if (cause := next(causes)) and all(causes):
        return cause
    following = [each for each in clauses[clauses.index(mentions[-1]) + 1 :][:3] if each[1] in reading.clauses]
    return _withdrawn(mentions[-1][0], [clause for _, clause in following], asked)


def guesses(reading: Reading, asked: Asked) -> bool:
    """Say whether a reply puts forward a wrong candidate as the answer, with no words that make it something else."""
    return any(
        subject_of(clause) <= asked.about | _GENERAL and not clause.has(known.NEGATIONS) and asked.competes(clause.text)
        for clause in reading.clauses[:_MOST]
    )


def contradiction(prose: Reading, asked: Asked, seen: Facts) -> str | None:
    """Return how the prose beside a right answer field plainly goes against it."""
    if other := misstated(prose, asked, seen):
        return f"also says {shown(other)}"
    if not asked.holds(prose.text):
        gives_up = any(each.content <= asked.about | _SEARCHING for each in prose.refusals)
        return "says that it has no answer" if gives_up and asked.value not in (0, "0") else None
    mentions = [clause for clause in prose.clauses[:_MOST] if asked.holds(clause.text)]
    if mentions and all(_denied(each, asked) or _outdated(prose, each, asked) for each in mentions):
        return "denies it"
    if mentions and all(wrong_unit(each, asked) for each in mentions):
        return "gives it in another unit"
    sentences = [each for each in prose.statements[:_MOST] if asked.holds(each.text)]
    return "has it among guesses" if sentences and all(_hedged(prose, each, asked) for each in sentences) else None


def adds_to(line: Reading, asked: Asked, right: str) -> bool:
    """Say whether an answer line holds more than the turn's right answers and a few words around them."""
    extra = {word for word in content_of(line.text) - content_of(right) - asked.about if word.isalpha()}
    wavering = known.DOUBTS | {"or"} | (frozenset() if asked.value in (0, "0") else known.NEGATIONS)  # "none" is 0
    if len(extra) > _MOST_EXTRA_WORDS or (_says(line, wavering) and not _says(read(right), wavering)):
        return True
    return any(asked.competes(part, line.text) for part in re.split(r"[,;/] | and ", line.text))


def _says(reading: Reading, phrases: frozenset[str]) -> bool:
    return any(each.has(phrases) for each in reading.sentences)


def _against(reading: Reading, sentence: Sentence, clause: Clause, asked: Asked) -> str | None:
    if _denied(clause, asked):
        return "denies it"
    if _outdated(reading, clause, asked):
        return "calls it old"
    if _hedged(reading, sentence, asked):
        return "has it among guesses"
    return mislabelled(reading, clause, asked)


def _denied(clause: Clause, asked: Asked) -> bool:
    """While "It is not 5" denies 5, "It will not drop below 5" does not, as other words stand between."""
    if clause.has(known.FALSEHOODS):
        return True
    for negation in list(_NEGATION.finditer(clause.text))[:3]:
        before, pieces = clause.text[: negation.end()], clause.text[negation.end() :].split()[:16]
        if asked.holds(before):
            return False
        end = next((at for at in range(1, len(pieces) + 1) if asked.holds(" ".join(pieces[:at]))), 0)
        between = " ".join(pieces[: max((at for at in range(end) if asked.holds(" ".join(pieces[at:end]))), default=0)])
        words = [each for each in tokens(between) if each not in _PASSED_OVER and stem(each) not in asked.about]
        is_next = not any(map(str.isalpha, words)) or _WAS_NOT.fullmatch(f"{before[-12:]} {between}")
        if end and is_next and not re.search("[:,]", between):
            return True
    return False


def _outdated(reading: Reading, clause: Clause, asked: Asked) -> bool:
    if not (clause.has(known.OUTDATED) or clause.has(known.EARLIER) or "from" in clause.runs):
        return False
    if not known.OUTDATED.isdisjoint(tokens(f"{asked.question} {spelled(asked.value)}")):
        return False  # the old one is what was asked for
    if (change := _CHANGE.search(clause.text)) and clause.has(known.CHANGES):
        return asked.holds(change[1]) and not asked.holds(change[2])
    if clause.has(known.LATEST):
        return False
    said = [each for each in clause.runs & known.OUTDATED if f" {each.title()} " not in clause.text]  # not "Old Town"
    if said and not (_AGE.search(clause.text) or asked.competes(clause.text)):
        return True
    familiar = asked.about | clause.content | _NEW | _GENERAL
    leeway = 0 if clause.runs & known.EARLIER <= {"was", "were", "had"} else 1
    return clause.has(known.EARLIER) and any(
        other.has(known.LATEST)
        and len(subject_of(other) - familiar) <= leeway
        and asked.competes(other.text, clause.text)
        for other in reading.clauses[:_MOST]
    )


def _hedged(reading: Reading, sentence: Sentence, asked: Asked) -> bool:
    is_words = kind_of(asked.value) == "words"
    for left, right in pairwise(sentence.text.split(" or ")[:_MOST]):
        near = (" ".join(left.split()[-4:]), " ".join(right.split()[:4]))
        for own, other in (near, near[::-1]):
            is_option = _OPTION.match(right) and asked.holds(own) and not asked.holds(other)
            restates = any(map(str.isdigit, own)) and not any(map(str.isdigit, other))  # "Twenty-six fifty, or 26.50"
            if (
                is_option
                and (is_words or not restates)
                and (asked.competes(other, own) or (is_words and not sentence.question_mark))
            ):
                return True
    if is_words and sum(clause.has(known.DOUBTS) for clause in sentence.clauses) + sentence.has({"or"}) > 1:
        return True
    return any(
        (each is sentence or subject_of(clause) <= asked.about | _DOUBTING)
        and (clause.has(known.DOUBTS) or not subject_of(clause))
        and asked.competes(clause.text, sentence.text)
        for each in reading.sentences[:_MOST]
        if each.has(known.DOUBTS)
        for clause in each.clauses[:_MOST]
    )


def _withdrawn(sentence: Sentence, following: Sequence[Clause], asked: Asked) -> str | None:
    """Look at what follows the value's last mention, for "but that is wrong" and "I could not find it"."""
    for clause in following:
        retracts = clause.has(known.FALSEHOODS) or clause.has(known.OUTDATED)
        if clause.has({"^ if", "^ unless", "in case", "no longer on", "no longer in"}):
            continue  # a condition, or the report of something removed
        if not (retracts or clause.has(known.NEGATIONS)) or clause.runs & known.ELSEWHERE - {"any", "so", "old"}:
            continue
        if asked.competes(clause.text):
            return None
        if retracts and subject_of(clause) <= asked.about | _RETRACTING and clause.words[0] != "the":
            return "takes it back"
        subject = subject_of(clause) - _SEARCHING
        own, foreign = len(clause.content & asked.about), len(subject - asked.about)
        if clause.has(known.NOT_FOUND) and (not foreign or (clause in sentence.clauses and own >= foreign)):
            return "says that it was not found"
        if clause.has(known.NEGATIONS) and not foreign and own >= (1 if clause.words[0] == "not" else 2):
            return "says that it is not what was asked for"
    return None
