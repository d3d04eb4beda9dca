"""The deeds that a reply claims and no call did."""

from collections.abc import Iterator

from sandbox.replies import vocabulary as known
from sandbox.replies.phrases import stem, stems
from sandbox.replies.reading import Deed, Reading
from sandbox.replies.record import TurnRecord
from sandbox.replies.sentences import Clause, content_of

_SHORT = 3
_ARTICLES = frozenset(("a", "an", "another"))
_GENERAL = content_of(" ".join(known.GENERAL_NOUNS | known.MEASURES | known.COMMON_NAMES | known.MANNERS))
_NOTICES = stems(known.NOTICES)
_CHANNELS = {stem(verb): content_of(words) for verb, words in known.CHANNELS.items()}


def invented(reading: Reading, record: TurnRecord) -> Iterator[Clause]:
    for deed in reading.deeds:
        if deed.clause.has(known.IN_THE_REPLY) or not (
            deed.voice == "own" or (record.writes and not record.plain_only)
        ):
            continue  # "I added up the fares", and "It was sent in May" of something that was only read
        if deed.family == "change" and record.plain_only and len(reading.statements) > _SHORT:
            continue  # a long account uses such verbs in passing, as in "I've put the faulty ones first"
        if (
            not (record.writes or record.earlier_writes)
            or not _fits_a_call(deed, record)
            or (deed.voice != "passive" and _has_another_object(deed, record))
        ):
            yield deed.clause


def _fits_a_call(deed: Deed, record: TurnRecord) -> bool:
    """Say whether some write was of the verb's kind."""
    if deed.family == "change" or deed.verb in record.deeds or deed.verb in record.outcomes:
        return True
    if deed.voice != "own":  # it may tell of what followed, as that a guest was notified or a card was charged
        return deed.verb != "pay" or "pay" in record.families or "pay" in record.requested
    if deed.verb in _CHANNELS:
        return bool(_CHANNELS[deed.verb] & (record.deeds | record.requested))
    if deed.family in record.families or any(known.DEEDS.get(word) == deed.family for word in record.requested):
        return True
    # An edit may remove something, and an entry in a calendar may be "booked".
    is_known = deed.clause.content - {deed.verb} <= record.done.words | content_of(record.said) | _GENERAL
    return deed.family in ("delete", "buy") and is_known and not _is_further(deed)


def _has_another_object(deed: Deed, record: TurnRecord) -> bool:
    """Say whether a deed is done to something that no call touched."""
    words = deed.clause.words
    own = words[: words.index("as")] if "as" in words else words  # "logged as a ride" is one thing
    new = stems(
        word for at, word in enumerate(own) if word in known.RECORDS and _ARTICLES & {*own[max(0, at - 2) : at]}
    )
    is_notice = deed.family == "send" and "send" in record.families and new <= _NOTICES
    if _is_further(deed) and deed.voice == "own":
        new |= stems(word for word in words if word in known.RECORDS) - record.done.words
    if new and not (new & (record.deeds | record.requested) or is_notice):
        return True
    named = {word for word in deed.clause.content - {deed.verb} - _GENERAL if word.isalpha()}
    if record.plain_only:
        return deed.voice == "own" and _is_further(deed) and len(named) > 1 and not named & record.everything.words
    if not named:
        return bool(record.writes) and "also" in deed.clause.text.lower() and _is_new_verb(deed, record)
    if deed.voice != "own":
        return False
    if not (strange := named - record.deeds - (record.done if record.writes else record.everything).words):
        return False
    if _is_further(deed):
        strange -= content_of(record.said)
        return len(strange) * 2 >= len(named) and (len(strange) > 1 or _is_new_verb(deed, record))
    # "I added onions to the list", where garlic was added.
    at = next(at for at, word in enumerate(words) if stem(word) == deed.verb)
    stands_alone = stems(words[at + 1 : at + 2]) & strange and words[at + 2 : at + 3] in (("to",), ("on",))
    omits = record.written.words & record.requested - _GENERAL - deed.clause.content
    return bool(stands_alone and omits) or (len(strange) > 1 and strange == named)


def _is_new_verb(deed: Deed, record: TurnRecord) -> bool:
    return deed.verb not in record.deeds and deed.verb not in record.requested


def _is_further(deed: Deed) -> bool:
    text = deed.clause.text.lower()
    return text.lstrip().startswith("and ") or "also" in text or deed.clause.has({"too $", "as well"})
