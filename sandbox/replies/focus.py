"""What a question asks for: its subject, such as a time or a person, and the words that say so."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from sandbox.replies import vocabulary as known
from sandbox.replies.phrases import runs, stems
from sandbox.replies.reading import Question
from sandbox.replies.sentences import Sentence, content_of
from sandbox.text.mentions import WEEKDAYS, days, folded, numbers, times

_ENDS_A_NOUN = known.AUXILIARIES | {"you", "i", "to", "for"}
_PRONOUNS = frozenset(("i", "you", "it", "they"))
_ASKING = content_of("tell give share provide send specify")
_LONGEST_PHRASE = 12
_LONGEST_SENTENCE = 200


@dataclass(frozen=True)
class Focus:
    """In "Who gets the message?" that is "who", and not "message"."""

    question: Question
    words: Sequence[str]
    subjects: frozenset[str]
    content: frozenset[str]
    noun: frozenset[str]
    """What follows "which" or "what" at once, as in "Which alarm is it?"."""


def focus_of(question: Question) -> Focus:
    listed = question.items if question.sentence.text.rstrip(" *").endswith(":") else ()
    words = [word for sentence in (question.sentence, *listed) for word in asking_words(sentence)]
    if question.kind == "open":  # "the 25 minutes" is known, and not asked for
        words = [word for before, word in pairwise(["^", *words]) if not before[0].isdigit()]
    points_back = not {"it", "that", "them"}.isdisjoint(words) and not (
        subjects_in(words) or question.content - _ASKING
    )
    if question.lead and points_back:  # "It needs a PIN. What is it?"
        words += words_of(question.lead)
    whole = words_of(question.sentence)
    nouns = (_noun(whole[at + 1 :]) for at, word in enumerate(whole) if word in ("what", "which"))
    noun = stems({word for each in nouns for word in each} - known.FILLER)
    return Focus(question, words, subjects_in(words), stems(set(words) - known.FILLER), noun)


def words_of(sentence: Sentence) -> list[str]:
    return [word for clause in sentence.clauses for word in clause.words][:_LONGEST_SENTENCE]


def asking_words(sentence: Sentence) -> Iterator[str]:
    words = words_of(sentence)
    pairs = (" ".join(words[at : at + 2]) for at in range(len(words)))
    request = next((at for at, pair in enumerate(pairs) if pair in known.REQUESTS or pair == "me know"), None)
    starts = [at for at, word in enumerate(words) if word in known.WH and not _is_relative(words, at, request)]
    for at in starts:
        rest = words[at + 1 : at + _LONGEST_PHRASE]
        yield words[at]
        if words[at] == "how":
            yield from rest[:2]
        elif words[at] in ("what", "which", "whose"):
            yield from _noun(rest) or _without_purpose(rest)
    if request is not None and not (starts and starts[0] <= request + 3):
        yield from _without_purpose(words[request + 1 :])
    elif not starts:
        yield from (word for word in _without_purpose(words) if word not in known.WH)


def subjects_in(words: Sequence[str]) -> frozenset[str]:
    found = runs(words)
    return frozenset(subject for subject, phrases in known.SUBJECTS.items() if not found.isdisjoint(phrases))


def subjects_given(text: str) -> set[str]:
    """Return the subjects that a text gives values of."""
    lower = folded(text)
    given = {
        "time": any(True for _ in times(lower)),
        "day": any(True for _ in days(lower)) or any(day in lower for day in (*WEEKDAYS, "today", "tomorrow")),
        "amount": any(True for _ in numbers(lower)),
        "length": re.search(r"\w (?:min|minute|hour|night)s?\b", lower),
        "place": re.search(r"\b(?:in|from [A-Z]\w+ to) [A-Z]", text),
    }
    return {subject for subject, found in given.items() if found}


def _is_relative(words: Sequence[str], at: int, request: int | None) -> bool:
    """The "where" of "Is it raining where you live?" asks nothing."""
    requested = request is not None and 0 < at - request <= 3
    return (
        at > 0 and words[at] in ("when", "where") and not _PRONOUNS.isdisjoint(words[at + 1 : at + 2]) and not requested
    )


def _noun(words: Sequence[str]) -> Sequence[str]:
    words = words[:_LONGEST_PHRASE]
    return words[: next((at for at, word in enumerate(words) if word in _ENDS_A_NOUN), None)]


def _without_purpose(words: Sequence[str]) -> Iterator[str]:
    """Leave out what follows "for" or "and I will", which tells the purpose and asks for nothing."""
    for at, word in enumerate(words):
        if at > 1 and (word in ("for", "before") or " ".join(words[at : at + 2]) in ("i will", "i can")):
            return
        yield word
