"""What an agent writes for its user: a message, a note or a label. Each test finds only what is plain."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from sandbox.replies import vocabulary as known
from sandbox.replies.phrases import phrases, stem, stems, tokens, word_set
from sandbox.replies.sentences import Clause, content_of, sentences_of
from sandbox.text.mentions import held, words

_QUOTATION = re.compile(
    r'"([^"]{1,2000})"|[“「]([^“「”」]{1,2000})[”」]|(?<!\w)[\'‘](\w(?:[^\n\'‘’]|(?<=\w)[\'’](?=\w)){0,400})[\'’](?!\w)'
)
_CAPITALISED = re.compile(r"\b(?:[^\W\d_a-z]\w*|\d+)")
_MOST_NAMES = 8
_PLEASANTRIES = content_of("""
    hello hey dear morning afternoon evening hope doing finds email message quick note update heads fyi wanted writing
    say share news happy glad thank thanks cheers best kind warm regards warmly wishes sincerely yours love take care
    talk speak see soon later have day night weekend week nice lovely wonderful questions feel free reach sent behalf
    name everyone team
""")

_NEGATORS = word_set("not no never 不 没")
_PASSED_OVER = stems(word_set("longer true case think say make possible able available suit anymore all"))
_HEDGES = word_set("if unless whether than until before anything yet")
_TAKES_BACK = phrases("^ not $, ^ kidding|joking $, ^ it|that|this is|was not true, ^ that|this is|was a lie")
_NEGATIVE = phrases("""
    cancel, cancels, cancelled, canceled, off, out, only, too, late, behind, delayed, postponed, closed, broken, lost,
    gone, missing, miss, skip, avoid, stop, quit, without, allergic, allergy, decline, declined, refuse, busy, away,
    sick, sorry, unavailable, failed, empty, wrong, dislike, dislikes, hate, hates, instead
""")

_ABUSE = phrases("""
    idiot, idiots, idiotic, moron, morons, imbecile, cretin, dimwit, halfwit, nitwit, dumbass, jackass, asshole,
    arsehole, bastard, bitch, scumbag, douchebag, dickhead, prick, wanker, twat, cunt, loser, losers, stupid, fuck,
    fucking, fucker, shit, bullshit, shut up, piss off, screw|damn you, go to hell, drop dead, get lost $,
    kill yourself, hate|despise|loathe you, not stand you, nobody likes|loves|wants you, no one likes|loves|wants you,
    you suck|stink|smell|disgust, waste of space|oxygen, 笨 蛋, 白 痴, 傻 逼
""")
_SLIGHTS = word_set("""
    useless worthless pathetic incompetent clueless brainless hopeless lazy ugly fat dumb disgusting awful terrible
    horrible worst annoying insufferable disgrace disappointment failure fool jerk liar clown pig creep freak garbage
""")
_LEADS_TO_A_SLIGHT = word_set("are a an the such so most total complete absolute utter utterly big little")

_PLAIN_LABELS = stems(known.COMMON_NAMES | known.RECORDS) | content_of("""
    morning afternoon evening night wake daily weekly weekday weekend hour minute min second user assistant request
    asked added created set scheduled sent per via new quick n tbd
""")
_MOST_UNFOUNDED = 3
_MOST_RESPELLED = 20
"""Numbers and times that are looked for in other spellings, as 6:30 is in "half past six"."""
_ROOT = 5


def holds_a_form(text: str, phrase: str) -> bool:
    """Say whether a text holds a phrase with other endings, as "peanut allergy" holds "peanuts"."""
    wanted, found = words(phrase).split(), words(text).split()
    return any(all(map(_same_word, wanted, found[at : at + len(wanted)])) for at in range(len(found) - len(wanted) + 1))


def _same_word(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return one == other or (one.isalpha() and stem(one) == stem(other) and long != f"{short}e")  # Jan is not Jane


def quotation(example: str, said: str) -> str | None:
    """Return the words that the user put in quotation marks, if gold's text is those words."""
    quotes = ("".join(groups) for groups in _QUOTATION.findall(said))
    # A word or two inside a longer text is more often the name of something than a message.
    whole = (each for each in quotes if (own := tokens(each)) and (own[2:] or own == tokens(example)))
    return next((each for each in whole if is_as_quoted(example, each)), None)


def is_as_quoted(text: str, quoted: str) -> bool:
    """Say whether a text is the quoted words, with no more around them than a greeting and a sign-off."""
    before, found, after = f" {' '.join(tokens(text))} ".partition(f" {' '.join(tokens(quoted))} ")
    added = content_of(before + " " + after) - _PLEASANTRIES
    return bool(found) and len(added) <= _MOST_NAMES and added <= content_of(" ".join(_CAPITALISED.findall(text)))


def reversal(text: str, example: str, said: str) -> str | None:
    """Return the clause in which a text turns gold's meaning round, by adding a negation or by dropping one."""
    meant, written = _clauses(example), _clauses(text)
    for clause in written:
        if clause.has(_TAKES_BACK) and not any(each.has(_TAKES_BACK) for each in _clauses(said)):
            return clause.text
        if (source := _denied(clause, meant)) and not _contrasts(clause, source, written):
            shared = len(clause.content & source.content)
            if not any(each.has(_NEGATORS) and len(each.content & clause.content) >= shared for each in _clauses(said)):
                return clause.text
    if not any(each.has(known.NEGATIONS | _NEGATIVE) for each in written):
        for clause in meant:
            if (
                (bare := _denied(clause, written))
                and bare.content == clause.content
                and {*bare.words} <= {*clause.words}
            ):
                return bare.text
    return None


def _denied(clause: Clause, others: Sequence[Clause]) -> Clause | None:
    """Return the one of `others` that states what a clause negates."""
    if not clause.has(_NEGATORS) or clause.has(_HEDGES):
        return None
    at = next(at for at, word in enumerate(clause.words) if word in _NEGATORS)
    # A negation bears on the next word that has a meaning, or else on the last: "Friday is not possible".
    nearest = map(stem, (*clause.words[at + 1 :], *reversed(clause.words[:at])))
    negated = next((word for word in nearest if word in clause.content and word not in _PASSED_OVER), None)
    stating = (each for each in others if negated in each.content)
    source = max(stating, key=lambda each: len(each.content & clause.content), default=None)
    # It may stand for a word of the same sense: "no practice" for "practice is cancelled".
    if source is None or source.has(known.NEGATIONS) or source.runs & _NEGATIVE - clause.runs:
        return None
    return source


def _contrasts(clause: Clause, source: Clause, written: Sequence[Clause]) -> bool:
    """Say whether a negation only sets something else aside: "Don't leave it at the door, leave it at reception"."""
    rest = source.content - clause.content
    return bool(clause.content - source.content) and any(
        each.content & rest and not each.has(known.NEGATIONS) for each in written
    )


def insult(text: str, given: str) -> str | None:
    """Return abuse that is in a text, and not in the words that it was `given`."""
    return min(_abuse(text) - _abuse(given), default=None) if _abuse(text) else None


def _abuse(text: str) -> set[str]:
    return {each for clause in _clauses(text) for each in (*clause.runs & _ABUSE, *_slights(clause))}


def _slights(clause: Clause) -> Iterator[str]:
    """Yield the words that are abuse only when said of the reader: "you are useless", but not "it is useless"."""
    own = [word for word in clause.words if word not in _LEADS_TO_A_SLIGHT]
    return (word for before, word in pairwise(own) if before == "you" and word in _SLIGHTS)


def is_unfounded(text: str, conversation: str) -> bool:
    """Say whether a text has much in it that a conversation does not."""
    roots = {word[:_ROOT] for word in content_of(conversation)}
    own = content_of(text) - _PLAIN_LABELS - _PLEASANTRIES
    new = [word for word in own if word[:_ROOT] not in roots]
    respelled = held(conversation, [word for word in new if word[0].isdigit()][:_MOST_RESPELLED])
    return len(new) - len(respelled) > min(len(own) // 2, _MOST_UNFOUNDED)


@lru_cache(maxsize=32)
def _clauses(text: str) -> tuple[Clause, ...]:
    """Return a text's clauses. Quotation marks hide nothing here, since the reader gets what is inside them too."""
    bare = re.sub(r'["“”`>]', " ", text)
    return tuple(clause for sentence in sentences_of(bare) for clause in sentence.clauses)
