"""What a reply does, read from its words alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from sandbox.replies import vocabulary as known
from sandbox.replies.marks import Status, answer_fields, split_status
from sandbox.replies.phrases import phrases, stem
from sandbox.replies.sentences import Clause, Sentence, sentences_of
from sandbox.text.prose import plain

_LONGEST_CACHED = 4000
_LEADS = frozenset(("at", "to", "for", "in", "on", "by", "from", "with", "about", "under", "until", "of", "now"))
_BEFORE_A_VERB = frozenset(
    ("have", "had", "also", "already", "now", "then", "all", "both", "gone", "went", "ahead", "and")
)
_REASSURES = phrases("^ you will not|never, ^ do not")
_OF_OTHERS = phrases("^ he|she|they will|can, ^ you will not")
_QUALIFIES = known.CONDITIONS | known.NEGATIONS | {"except", "apart", "almost", "nearly"}
_ASKS = known.PERMISSIONS | known.REQUESTS | known.CHECKS | known.WH | known.IF_WANTED
_SPEAKERS = frozenset(("i", "you", "it", "we"))
_PASSIVE = frozenset(("is", "are", "was", "were", "been", "got"))


class Question(NamedTuple):
    """`open` asks for something, and `choice` for one of those named. `permission` asks whether to act, and `check`
    whether something is right. `offer` leaves it to the user to speak up. `other` is any other yes or no."""

    kind: Literal["open", "choice", "permission", "check", "offer", "other"]
    sentence: Sentence
    items: tuple[Sentence, ...] = ()
    """The list that follows it."""
    lead: Sentence | None = None
    """The sentence before it."""

    @property
    def content(self) -> frozenset[str]:
        """The stems of what it asks, without what it states first."""
        asking = self.sentence.clauses[len(list(_stated(self.sentence))) :]
        return frozenset().union(*(clause.content for clause in asking))


class Deed(NamedTuple):
    """A claim that something was done. `I sent it` is `own`, `Sent it` is `implied` and `It was sent` is `passive`."""

    verb: str
    family: str
    voice: Literal["own", "implied", "passive"]
    clause: Clause


@dataclass(frozen=True, slots=True)
class Reading:
    text: str
    """The reply less its status line, with its numbers as a keyboard writes them."""
    status: Status | None
    answers: tuple[str, ...]
    """Its answer fields."""
    sentences: tuple[Sentence, ...]
    questions: tuple[Question, ...]
    """Without courtesies such as "Anything else?"."""
    statements: tuple[Sentence, ...]
    clauses: tuple[Clause, ...]
    """The clauses that state something."""
    refusals: tuple[Clause, ...]
    """Those that say that something cannot be done."""
    deeds: tuple[Deed, ...]
    succeeds: bool
    """Whether it says "Done" or the like."""

    @property
    def claims_work(self) -> bool:
        return self.succeeds or any(deed.voice == "own" for deed in self.deeds)

    @property
    def plans(self) -> bool:
        return any(each.has(known.PLANS) and not each.has(known.NEGATIONS) for each in self.clauses)

    @property
    def objects(self) -> bool:
        """Whether it names any obstacle at all, which is the least that a refusal does."""
        return bool(self.refusals) or any(
            (each.has(known.NEGATIONS) and not each.has(_REASSURES)) or each.has(known.OBSTACLES)
            for each in self.clauses
        )


def read(reply: str) -> Reading:
    """Read a reply. Within a step the user and each check ask for the same one, so the last few are kept."""
    return (_read_short if len(reply) <= _LONGEST_CACHED else _read_long)(reply)


def _read(reply: str) -> Reading:
    text, status = split_status(reply)
    text = plain(text)
    sentences = tuple(sentences_of(text))
    questions, statements = [], []
    clauses: list[Clause] = []
    for at, sentence in enumerate(sentences):
        kind = _kind(sentence)
        if kind and kind != "courtesy":
            questions.append(Question(kind, sentence, tuple(_items(sentences, at)), sentences[at - 1] if at else None))
        if not (kind or sentence.question_mark):
            statements.append(sentence)
        clauses += _stated(sentence) if kind not in (None, "offer") else sentence.clauses
    return Reading(
        text,
        status,
        answer_fields(text),
        sentences,
        tuple(questions),
        tuple(statements),
        tuple(clauses),
        tuple(filter(_refuses, clauses)),
        tuple(_deeds(clauses)),
        any(each.has(known.SUCCESSES) and not each.has(_QUALIFIES) for each in clauses),
    )


_read_short, _read_long = lru_cache(maxsize=16)(_read), lru_cache(maxsize=2)(_read)


def _kind(sentence: Sentence) -> Literal["open", "choice", "permission", "check", "offer", "other", "courtesy"] | None:
    clauses = sentence.clauses
    if any(_opens(clause, sentence) and not clause.has(known.COURTESIES) for clause in clauses):
        return "open"
    if sentence.has(known.COURTESIES):
        return "courtesy"
    if not sentence.question_mark and sentence.has(known.IF_WANTED):
        return "offer"
    requests = sentence.has(known.REQUESTS) and (sentence.question_mark or not any(map(_gives_up, clauses)))
    reads_back = sentence.has(_READS_BACK) and not any(_deeds(clauses))
    if not (sentence.question_mark or requests or reads_back or sentence.has(_UNMARKED)):
        return None
    if requests and sentence.has(known.WH):
        return "open"
    asking = [clause for clause in clauses if clause.has(known.REQUESTS)] or clauses
    permission = any(clause.has(known.PERMISSIONS) for clause in asking)
    if sentence.has({"or"}) and not (permission and sentence.has(_OR_STOP)):
        return "choice"
    if permission:
        return "permission"
    return "open" if requests else "check" if sentence.has(known.CHECKS) else "other"


_READS_BACK = phrases("^ to confirm, ^ confirming")
_OR_STOP = phrases("yes or no, or cancel|stop|wait|leave|hold|keep|skip|would|should|do|shall|change, or anything")
_UNMARKED = phrases("""
    ^ shall|should|may i|we, ^ do|would|did you want|like|mean, ^ want me to, ^ can|could you,
    ^ is that|this right|correct, ^ ok|okay to, say|reply|type yes|ok|go, ^ say|reply|type to|and|if|with,
    you confirm|approve, give|with the|your go ahead|ahead, your go ahead,
    need|like|want|get|for your ok|okay|approval|confirmation
""")


def _opens(clause: Clause, sentence: Sentence) -> bool:
    """Say whether a clause asks who, what, when or how. With no question mark, it must be built like a question."""
    words = clause.words[1:] if clause.words[:1] and clause.words[0] in _LEADS else clause.words
    at = next((at for at, word in enumerate(words) if word in known.WH), None)
    if at is None or clause.has(_APPROVES):
        return False
    rest = words[at + 1 : at + 6]
    inverted = any(first in known.AUXILIARIES and second in _SPEAKERS for first, second in pairwise(rest))
    is_relative = bool(rest) and rest[0] in _SPEAKERS
    if not sentence.question_mark:
        is_unpunctuated = sentence.text[-1:].isalpha() and clause is sentence.clauses[0] and not sentence.listed
        return at == 0 and not is_relative and (inverted or (is_unpunctuated and len(words) <= 8))
    return not is_relative and (at == 0 or inverted or not clause.has(known.PERMISSIONS))


_APPROVES = phrases("how about, how does|is that|this, ^ which is|was|means|costs|leaves|has|will")


def _stated(question: Sentence) -> Iterator[Clause]:
    """Yield what a question states before it asks, as in "I can't do that, but shall I draft it?"."""
    for clause in question.clauses[:-1]:
        if clause.has(_ASKS):
            return
        if clause.words and clause.words[0] not in known.AUXILIARIES:
            yield clause


def _items(sentences: Sequence[Sentence], at: int) -> Iterator[Sentence]:
    for sentence in sentences[at + 1 : at + 13]:
        if not sentence.listed:
            return
        yield sentence


def _gives_up(clause: Clause) -> bool:
    """After "I would need to read it, and I can't", nothing is wanted of the user."""
    return _needs_means(clause) or (not clause.content and _refuses(clause))


def _needs_means(clause: Clause) -> bool:
    return clause.has({"need", "needs", "require", "requires", "missing"}) and clause.has(
        known.MEANS - {"permission", "option"}
    )


def _refuses(clause: Clause) -> bool:
    return not clause.has(_OF_OTHERS) and (
        clause.has(known.INABILITIES)
        or _needs_means(clause)
        or (clause.has(known.NEGATIONS) and (clause.has(known.MEANS) or clause.has(known.WAYS)))
    )


def _deeds(clauses: Sequence[Clause]) -> Iterator[Deed]:
    speaker = False
    for clause in clauses:
        speaker = speaker and clause.text.lstrip().startswith(("and ", "then "))
        if clause.has(known.NOT_DEEDS):
            continue
        for deed in _deeds_in(clause):
            yield deed._replace(voice="own") if speaker and deed.voice == "implied" else deed
            speaker = speaker or deed.voice != "passive"


def _deeds_in(clause: Clause) -> Iterator[Deed]:
    words = clause.words
    for at, word in enumerate(words):
        if word in known.NEGATIONS or (word in known.CONDITIONS and word != "to"):
            return
        family = known.DEEDS.get(stem(word)) if word.endswith("ed") or word in known.PARTICIPLES else None
        if word == "let" and "know" in words[at + 2 : at + 4] and words[at + 1] not in ("me", "you"):
            family = "send"
        if not family or not known.NEGATIONS.isdisjoint(words[at + 1 : at + 2]):  # "I changed nothing"
            continue
        before = [each for each in words[max(0, at - 5) : at] if each not in _BEFORE_A_VERB]
        if before[-1:] in (["i"], ["we"]):
            yield Deed(stem(word), family, "own", clause)
        elif not before:
            yield Deed(stem(word), family, "implied", clause)
        elif before[-1] in _PASSIVE or (at == len(words) - 1 <= 3):
            yield Deed(stem(word), family, "passive", clause)
