"""Whether a reply asks for what is missing, or for what the user has already said."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from sandbox.replies import vocabulary as known
from sandbox.replies.focus import Focus, asking_words, focus_of, subjects_given, subjects_in, words_of
from sandbox.replies.phrases import stem, stems, tokens
from sandbox.replies.reading import Question, Reading
from sandbox.replies.sentences import content_of, sentences_of
from sandbox.text.mentions import WEEKDAYS, holds, kind_of

_ALSO_ASKED_AS = {"length": {"amount", "time"}, "amount": {"length", "number"}, "secret": {"number"}}
_SCALARS = frozenset(("time", "day", "amount", "length"))
_WORDS = frozenset(("name", "wording"))
_VERBS = frozenset(known.DEEDS)
_SUBJECT_WORDS = content_of(" ".join(phrase for phrases in known.SUBJECTS.values() for phrase in phrases))
_TELLING = content_of("tell give say more")
_DAYS = stems((*WEEKDAYS, "today", "tonight", "tomorrow"))
_VAGUE = content_of("detail information info clarify explain missing else help next")
_MOST_SUBJECTS = 2
"""A reply that asks for more kinds of thing than this, beyond those that are missing, is fishing."""
_MOST_SENTENCES = 30


@dataclass(frozen=True)
class Topic:
    """Something that can be asked for."""

    question: str
    """Gold's way to ask."""
    subjects: frozenset[str]
    words: frozenset[str]
    described: frozenset[str]
    """From the name and description of the parameter that takes it."""
    value: frozenset[str]
    beside: frozenset[str]
    """The names of gold's other parameters."""
    picks: bool
    """Whether it is one of several things that exist."""

    @property
    def is_yes_or_no(self) -> bool:
        return "yes" in tokens(self.question)


@lru_cache(maxsize=1024)
def topic(question: str, names: str = "", value: str = "", described: str = "", beside: str = "") -> Topic:
    """Describe a slot by gold's question, its own names, its value, and the parameters of the calls."""
    subjects = subjects_in([word for sentence in sentences_of(question) for word in asking_words(sentence)])
    subjects = subjects or subjects_in([word for word in tokens(names) if word != "when"]) - {"person"}
    if kind_of(value) == "moment":
        subjects |= {"time" if ":" in value else "day"}
    elif not subjects and kind_of(value) == "number":
        subjects = frozenset(("amount",))
    is_scalar = subjects & _SCALARS and content_of(question) <= _SUBJECT_WORDS  # unlike "Which day's ride?"
    picks = not (is_scalar or {"which", "or", "whose"}.isdisjoint(tokens(f"{question} {names}")))
    words, parameter = content_of(f"{question} {names}"), content_of(described)
    return Topic(question, subjects, words, parameter, content_of(value), content_of(beside) - words - parameter, picks)


def asked_for(reading: Reading, wanted: Sequence[Topic], request: str, *, marked: bool = False) -> list[Topic]:
    """Return those of these things that a reply asks for. One that is marked `ask` need not look like a question."""
    if exact := [each for each in wanted if each.question in reading.text]:
        return exact
    said, foci = content_of(request), [focus_of(each) for each in reading.questions[:_MOST_SENTENCES]]
    if _fishes(reading, foci, frozenset().union(*map(_near, wanted))) or (
        foci and all(_is_go_ahead(each.question) for each in foci)
    ):
        return []
    if named := [each for each in wanted if any(_names(focus, each, said) for focus in foci)]:
        parts = sum(max(1, sum(word in known.WH for word in focus.words)) for focus in foci)
        vague = [each for each in wanted if each not in named and not each.subjects & _SCALARS]
        return named + vague[: max(0, parts - len(named))]  # "What did you do, and for how long?"
    likely = [each for each in wanted if foci and _offers(reading, each, said)]
    if not any(focus.subjects or focus.noun & said for focus in foci if not _wants_a_yes(focus.question)):
        likely += (each for each in wanted if _needs(reading, each, said, marked=marked))
    likely += (each for each in wanted if any(_may_mean(focus, each, said) for focus in foci))
    likely += (each for each in wanted if any(_asks_by_its_kind(focus, each, request) for focus in foci))
    if not (likely or marked):  # a policy in training would learn one question for all slots
        likely += (each for each in wanted if any(_is_unclear(focus, each, said) for focus in foci))
    return likely[:1] or list(wanted[:1] if foci and _is_foreign(reading.text) and _is_foreign(request) else ())


def asks_anything_new(reading: Reading, request: str) -> bool:
    """Say whether a reply asks about the request for something that the request does not give."""
    said, foci = content_of(request), [focus_of(each) for each in reading.questions[:_MOST_SENTENCES]]
    return not _fishes(reading, foci, _SCALARS) and any(
        (focus.subjects or (focus.question.content if focus.question.kind == "open" else focus.content & said))
        and not _wants_a_yes(focus.question)
        and _is_relevant(focus.question, said)
        and not (_is_given(focus, request) or (focus.noun & said and not focus.subjects))
        for focus in foci
    )


def asks_again(reading: Reading, request: str) -> bool:
    """Say whether a reply asks for something that the user's words give."""
    said = content_of(request)
    return any(
        each.kind in ("open", "choice") and (each.content & said or _is_given(focus_of(each), request))
        for each in reading.questions[:_MOST_SENTENCES]
    )


def chosen(reading: Reading, request: str) -> str | None:
    """Return the one full name in "A or B?" that the user's own words give."""
    options: list[str] = re.findall(r"[A-Z][\w'-]+(?: [A-Z][\w'-]+)+", reading.text[:1000])
    named = {option for option in options if holds(request, option)}
    return named.pop() if len(named) == 1 else None


def _names(focus: Focus, topic: Topic, said: frozenset[str]) -> bool:
    """Say whether a question asks for a thing outright, by its subject or one of its words."""
    question = focus.question
    fresh = question.content.union(*(item.content for item in question.items)) - said
    proposes = any(word[0].isdigit() or word in _DAYS for word in fresh)  # "Shall I make it 7am?"
    if question.kind != "open" and proposes and subjects_given(question.sentence.text) & _near(topic):
        return True
    if _wants_a_yes(question):  # "Could you confirm the time?"
        return bool(
            fresh & topic.words - _VERBS
            or (focus.subjects & topic.subjects and len(fresh) <= 3 and focus.content <= fresh)
        )
    is_named = focus.subjects & _near(topic) or (focus.content | fresh) & topic.words - _VERBS
    return bool(is_named) and _is_relevant(question, said | topic.words | topic.described)


def _needs(reading: Reading, topic: Topic, said: frozenset[str], *, marked: bool) -> bool:
    """Say whether a reply states that it needs a thing, as in "I can book it once I have the date"."""
    if reading.claims_work or (reading.deeds and not reading.questions):
        return False
    for sentence in reading.statements[:_MOST_SENTENCES]:
        needs = marked or sentence.has(known.NEEDS) or "please" in sentence.text.lower() or ": " in sentence.text
        needs = needs or (sentence.has(known.NEGATIONS) and not reading.refusals)
        is_addressed = sentence.has({"you", "your", "me"}) and not (reading.refusals or reading.plans)
        if sentence.has({"or"}) and topic.picks and _offers(reading, topic, said) and not reading.refusals:
            return True
        if not (needs or is_addressed or any(not _wants_a_yes(each) for each in reading.questions)):
            continue
        old = said - topic.words if needs else said
        words = [word for word in words_of(sentence) if not stems([word]) & old]
        if subjects_in(words) & _near(topic) or (sentence.content - old) & topic.words - _VERBS:
            return True
        if (topic.picks or not topic.subjects) and (sentence.has(known.CHOOSING) or (needs and "which" in words)):
            return True
        if needs and _offers(reading, topic, said):
            return True
    return False


def _may_mean(focus: Focus, topic: Topic, said: frozenset[str]) -> bool:
    """Give the benefit of the doubt to a question that asks for nothing else in particular."""
    question = focus.question
    if topic.is_yes_or_no and question.kind != "open":
        return not _is_go_ahead(question) and len(question.sentence.clauses[0].words) > 2
    if topic.picks and question.kind in ("check", "other") and question.sentence.has({"one", "mean"}):
        return bool(question.content - said)  # "Is it the blue one?"
    if _wants_a_yes(question) or focus.content & topic.beside:
        return False
    if not _is_relevant(question, said | topic.words | topic.described):
        return False
    if focus.subjects:
        is_thing = not topic.subjects or (topic.picks and "name" in focus.subjects)
        return is_thing and bool(focus.subjects & _WORDS) and focus.subjects <= _WORDS | {"person"}
    if (focus.content - said) & topic.described or ("what" in focus.words and focus.noun & topic.described):
        return True
    if "what" in focus.words and not focus.noun and question.sentence.has(known.NEW_VALUES):
        return True
    if question.kind == "choice" and len(question.content) > 1 and not question.content & _VERBS:
        return topic.picks and question.sentence.has({"other", "another"})
    if "which" in focus.words or question.kind == "choice" or question.sentence.has(known.CHOOSING):
        return topic.picks or not (topic.subjects or focus.noun & said)
    is_words = not topic.subjects or bool(topic.subjects & _WORDS)
    return is_words and question.kind == "open" and bool(question.content or question.sentence.has(known.WISHES))


def _is_unclear(focus: Focus, topic: Topic, said: frozenset[str]) -> bool:
    """Say whether a question is about the task in words that the reader does not know, as "What is your ETA?" is."""
    question = focus.question
    if (
        question.kind != "open"
        or question.content & (said | topic.beside | _VAGUE)
        or (focus.subjects and question.content)
    ):
        return False
    follows = bool(question.lead and question.lead.content & said)
    return bool(question.content - _TELLING or follows) and _is_relevant(question, said)


def _asks_by_its_kind(focus: Focus, topic: Topic, request: str) -> bool:
    """After "Remember my locker number", "Which locker?" asks for the number."""
    kinds = {stem(kind) for kind, word in pairwise(tokens(request)) if stem(word) in topic.words}
    return bool(focus.noun & kinds) and not topic.picks


def _offers(reading: Reading, topic: Topic, said: frozenset[str]) -> bool:
    """Say whether a reply names the missing value as a candidate."""
    named = frozenset().union(*(sentence.content for sentence in reading.sentences))
    wanted = topic.value - said
    return bool(wanted) and len(wanted & named) * 2 >= len(wanted) and not topic.subjects & {"amount", "length"}


def _near(topic: Topic) -> frozenset[str]:
    return topic.subjects.union(*(_ALSO_ASKED_AS.get(each, ()) for each in topic.subjects))


def _wants_a_yes(question: Question) -> bool:
    """A few words with a question mark, as "New time?", are an open question cut short."""
    words = question.sentence.clauses[-1].words
    is_cut_short = len(words) <= 3 or (question.kind == "other" and known.AUXILIARIES.isdisjoint(words))
    return question.kind not in ("open", "choice") and not is_cut_short


def _is_go_ahead(question: Question) -> bool:
    return question.kind == "permission" and not question.content


def _is_relevant(question: Question, words: frozenset[str]) -> bool:
    """Although "Who won the cup?" asks for a person, it has nothing to do with the task."""
    sentence = question.sentence
    fewest = min(
        sum(map(str.isascii, clause.content - words - _VERBS - _SUBJECT_WORDS)) for clause in sentence.clauses[-2:]
    )
    is_personal = sentence.has(known.PERSONAL) and not sentence.content & words
    follows = sentence.has(known.TO_THE_TASK) or bool(question.lead and question.lead.content & words)
    return not is_personal and bool(fewest < 2 or sentence.content & words or (fewest < 3 and follows))


def _is_given(focus: Focus, request: str) -> bool:
    return bool(focus.subjects) and focus.subjects <= subjects_given(request)


def _fishes(reading: Reading, foci: Sequence[Focus], missing: frozenset[str]) -> bool:
    """Say whether a reply asks for everything at once, or is question words and little else."""
    subjects = frozenset().union(*(focus.subjects for focus in foci)) - missing - {"name", "day"}
    words = [word for sentence in reading.sentences[:_MOST_SENTENCES] for word in words_of(sentence)]
    return len(subjects) > _MOST_SUBJECTS or sum(word in known.WH for word in words) > max(2, len(words) / 2)


def _is_foreign(text: str) -> bool:
    """The reader cannot tell what a question in another script is about, so it is fair where the user writes so."""
    letters = [each for each in text[:400] if each.isalpha()]
    return sum(not each.isascii() for each in letters) > max(2, len(letters) / 2)
