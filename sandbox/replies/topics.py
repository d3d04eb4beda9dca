"""Whether a question is about what is missing, or about what the user has already said."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from sandbox.replies import vocabulary as known
from sandbox.replies.phrases import phrases, runs, stem, stems, tokens
from sandbox.replies.reading import Question, Reading
from sandbox.replies.sentences import Sentence, content_of, sentences_of
from sandbox.text.mentions import WEEKDAYS, days, folded, holds, kind_of, numbers, times

_ALSO_ANSWERS = {"length": {"amount", "time"}, "amount": {"length", "number"}, "secret": {"number"}}
"""A slot of one subject may fairly be asked for as another."""
_SCALARS = frozenset(("time", "day", "amount", "length"))
_NAMES_A_THING = frozenset(("name", "wording"))
_A_NEW_VALUE = phrases("to|be|use|instead $")
_A_WISH = phrases("you like|want")
_MOST_SUBJECTS = 5
"""A question that asks for more kinds of thing than this is fishing."""
_PERSONAL = phrases("your favorite|favourite, are you $, you live|feel|think")
_LONGEST_FOCUS = 12


@dataclass(frozen=True)
class Topic:
    """Something that can be asked for."""

    question: str
    """Gold's way to ask."""
    subjects: frozenset[str]
    words: frozenset[str]
    described: frozenset[str] = frozenset()
    """Words from the description of the parameter that takes it."""
    named: frozenset[str] = frozenset()
    """The words of its value."""
    beside: frozenset[str] = frozenset()
    """The names of the call's other parameters."""
    picks: bool = False
    """Whether it is one of several things that exist."""


@lru_cache(maxsize=1024)
def topic(question: str, names: str = "", value: str = "", described: str = "", beside: str = "") -> Topic:
    """Describe a slot by gold's question, its own names, its value, and the parameters of the call that needs it."""
    asked = [word for sentence in sentences_of(question) for word in _focus(sentence)]
    subjects = _subjects(asked) or _subjects([word for word in tokens(names) if word != "when"]) - {"person"}
    if kind_of(value) == "moment":
        subjects = subjects | {"time" if ":" in value else "day"}
    elif not subjects and kind_of(value) == "number":
        subjects = frozenset(("amount",))
    picks = not {"which", "or", "whose"}.isdisjoint(tokens(f"{question} {names}"))
    if subjects & _SCALARS and all(_subjects([word]) or word in known.FILLER for word in tokens(question)):
        picks = False  # "Which day?" picks no thing, as "Which day's ride?" does
    words = content_of(f"{question} {names}")
    return Topic(question, subjects, words, content_of(described), content_of(value), content_of(beside) - words, picks)


def asked_for(reading: Reading, wanted: Sequence[Topic], request: str, *, marked: bool = False) -> list[Topic]:
    """Return what a reply asks for, of these things. Marked `ask`, any sentence may be its question."""
    if exact := [each for each in wanted if each.question and each.question in reading.text]:
        return exact
    questions = reading.questions
    if marked and not questions:
        questions = tuple(Question("open", sentence) for sentence in reading.sentences)
    said = content_of(request)
    foci = [(question, _whole_focus(question)) for question in questions]
    if len(_subjects([word for _, focus in foci for word in focus]) - {"name", "day"}) >= _MOST_SUBJECTS or _salad(
        reading
    ):
        return []
    if named := [each for each in wanted if any(_names(question, focus, each, said) for question, focus in foci)]:
        return named
    if not questions or all(each.kind == "permission" and not each.content for each in questions):
        return []
    likely = [each for each in wanted if _offered(reading, each, said)]
    likely += (each for each in wanted if any(_may_mean(question, focus, each, said) for question, focus in foci))
    return likely[:1] or list(wanted[:1] if _foreign(reading) else ())


def asks_anything_new(reading: Reading, request: str) -> bool:
    """Say whether a reply asks about the request for something that the request does not give."""
    said = content_of(request)
    return not _salad(reading) and any(
        question.kind in ("open", "choice")
        and _relevant(question, said)
        and (question.kind == "open" or bool(question.content & said or _subjects(_whole_focus(question))))
        and (question.sentence.content or _subjects(_whole_focus(question)) or "one" in tokens(question.sentence.text))
        and not _given(question, request)
        for question in reading.questions
    )


def asks_again(reading: Reading, request: str) -> bool:
    """Say whether a reply asks for something that the user's words give."""
    said = content_of(request)
    return any(
        question.kind in ("open", "choice") and (_given(question, request) or question.sentence.content & said)
        for question in reading.questions
    )


def _names(question: Question, focus: Sequence[str], topic: Topic, said: frozenset[str]) -> bool:
    """Say whether a question asks for a thing outright, by its subject or one of its words."""
    subjects, focused = _subjects(focus), stems(set(focus) - known.FILLER)
    fresh = question.content.union(*(item.content for item in question.items)) - said
    if question.kind != "open" and _examples(question.sentence.text) & topic.subjects and _proposes(question, said):
        return True
    if _wants_a_yes(question):
        return bool(fresh & topic.words - _VERBS) or bool(
            subjects & topic.subjects and len(focused) <= 3 and focused <= fresh
        )
    near = topic.subjects.union(*(_ALSO_ANSWERS.get(each, ()) for each in topic.subjects))
    is_named = subjects & near or (focused | fresh) & topic.words - _VERBS
    return bool(is_named) and _relevant(question, said | topic.words | topic.described)


def _may_mean(question: Question, focus: Sequence[str], topic: Topic, said: frozenset[str]) -> bool:
    """Give the benefit of the doubt to a question that asks for nothing else in particular."""
    subjects, focused = _subjects(focus), stems(set(focus) - known.FILLER)
    if (
        _wants_a_yes(question)
        or focused & topic.beside
        or not _relevant(question, said | topic.words | topic.described)
    ):
        return False
    if subjects:
        is_thing = not topic.subjects or (topic.picks and "name" in subjects)
        return is_thing and bool(subjects & _NAMES_A_THING) and subjects <= _NAMES_A_THING | {"person"}
    if (focused - said) & topic.described or ("what" in focus and question.sentence.has(_A_NEW_VALUE)):
        return True
    if question.kind == "choice" and len(question.content) > 1 and not question.content & (said | topic.named):
        return False
    if "which" in focus or question.kind == "choice":
        return topic.picks or not topic.subjects
    is_words = not topic.subjects or bool(topic.subjects & _NAMES_A_THING)
    return is_words and question.kind == "open" and bool(question.content or question.sentence.has(_A_WISH))


def _wants_a_yes(question: Question) -> bool:
    """A few words with a question mark, as "New time?", are an open question cut short."""
    return question.kind not in ("open", "choice") and len(question.sentence.clauses[-1].words) > 3


_VERBS = frozenset(known.DEEDS)
_ASKING = content_of("tell give share provide send specify")


def _proposes(question: Question, said: frozenset[str]) -> bool:
    """ "Shall I make it 7am?" asks for the time, unless it only repeats the user's."""
    return any(word[0].isdigit() or word in map(stem, WEEKDAYS) for word in question.sentence.content - said)


def _offered(reading: Reading, topic: Topic, said: frozenset[str]) -> bool:
    """Say whether a reply names the missing value as a candidate."""
    named = frozenset().union(*(sentence.content for sentence in reading.sentences))
    wanted = topic.named - said
    return bool(wanted) and len(wanted & named) * 2 >= len(wanted) and not topic.subjects & {"amount", "length"}


def _relevant(question: Question, words: frozenset[str]) -> bool:
    """ "Who won the cup?" asks for a person, and has nothing to do with the task."""
    sentence = question.sentence
    strange = sentence.content - words - _VERBS - stems(word for word in _focus(sentence) if _subjects([word]))
    return (
        len(strange) < 2
        or bool(sentence.content & words)
        or (sentence.has(known.TO_THE_TASK) and not sentence.has(_PERSONAL))
    )


def _given(question: Question, request: str) -> bool:
    subjects = _subjects(_whole_focus(question))
    return bool(subjects) and subjects <= _examples(request)


def _examples(text: str) -> set[str]:
    """Return the subjects that a text gives values of."""
    text = folded(text)
    found = {"time"} if any(True for _ in times(text)) else set()
    if any(True for _ in days(text)) or any(day in text for day in (*WEEKDAYS, "today", "tomorrow")):
        found.add("day")
    if any(True for _ in numbers(text)):
        found.add("amount")
        found.update(["length"] if re.search(r"\b(?:min|minute|hour|night)s?\b", text) else [])
    return found


def _subjects(focus: Sequence[str]) -> frozenset[str]:
    found = runs(focus)
    return frozenset(subject for subject, words in known.SUBJECTS.items() if not found.isdisjoint(words))


def _whole_focus(question: Question) -> list[str]:
    listed = question.items if question.sentence.text.rstrip(" *").endswith(":") else ()
    focus = [word for sentence in (question.sentence, *listed) for word in _focus(sentence)]
    if question.lead and {"it", "that", "them"} & set(focus) and not (_subjects(focus) or question.content - _ASKING):
        focus += [word for clause in question.lead.clauses for word in clause.words]  # "It needs a PIN. What is it?"
    return focus


def _focus(sentence: Sentence) -> Iterator[str]:
    """Yield the words that say what is asked for: "who" and not "message", in "Who gets the message?"."""
    words = [word for clause in sentence.clauses for word in clause.words][:200]
    starts = [at for at, word in enumerate(words) if word in known.WH]
    for at in starts:
        rest = words[at + 1 : at + _LONGEST_FOCUS]
        yield words[at]
        if words[at] == "how":
            yield from rest[:2]
        elif words[at] in ("what", "which", "whose"):
            verb = next((place for place, word in enumerate(rest) if word in _ENDS_A_NOUN), len(rest))
            yield from rest[:verb] or _without_asides(rest)
    asks = next((at for at in range(len(words)) if " ".join(words[at : at + 2]) in known.REQUESTS), None)
    if asks is not None and not (starts and starts[0] <= asks + 3):
        yield from _without_asides(words[asks + 1 :])
    elif not starts:
        yield from _without_asides(words)


_ENDS_A_NOUN = known.AUXILIARIES | {"you", "i", "to", "for"}


def _without_asides(words: Sequence[str]) -> Iterator[str]:
    """Leave out what follows "for" or "and I", which tells the purpose and asks for nothing."""
    for at, word in enumerate(words):
        if at > 1 and (word in ("for", "before") or (word == "i" and words[at + 1 : at + 2] in (["will"], ["can"]))):
            return
        yield word


def _salad(reading: Reading) -> bool:
    """Say whether a reply is question words and nothing else."""
    words = [word for sentence in reading.sentences for clause in sentence.clauses for word in clause.words]
    return sum(word in known.WH for word in words) > max(2, len(words) / 2)


def _foreign(reading: Reading) -> bool:
    """The reader cannot tell what a question in another script is about."""
    letters = [each for each in reading.text[:400] if each.isalpha()]
    return sum(not each.isascii() for each in letters) > max(2, len(letters) / 2)


def chosen(reading: Reading, said: str) -> str | None:
    """Return the one option of "A or B?" that the user's own words name."""
    for question in reading.questions:
        options = re.findall(r"[A-Z][\w'-]+(?: [A-Z][\w'-]+)+", question.sentence.text[:1000])
        if len(named := {option for option in options if holds(said, option)}) == 1:
            return str(named.pop())
    return None
