"""Reading a reply as a person does: past its typography, to the one candidate that it puts forward."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from itertools import islice

from sandbox.calls import Json
from sandbox.text.mentions import held, holds, leaves, spelled, words
from sandbox.text.numerals import in_digits

_TYPOGRAPHY: tuple[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]], ...] = (
    (re.compile(r"(?<=\d)(?:[\u00a0\u2009\u202f]|\{,\})(?=\d{3}(?!\d))"), ","),
    (re.compile(r"(?<![^\s(*])(?<!\d )–(?=\d)"), "-"),
    (re.compile(r"\b(?:minus|negative) (\d{1,9}(?:\.\d{1,9})?)", re.IGNORECASE), r"\1 (-\1)"),
    (re.compile(r"(?<![\d,.])(\d{1,9}),(\d\d?)(?![\d,]|\.\d)"), r"\1.\2"),  # a decimal comma
    (re.compile(r"(?<![\d,.:)+-])(?<![\d)] )(\d{1,3}) (\d{3})(?![\d-]| \d)"), r"\1,\2"),
    (re.compile(r"(?<![\d-])(?<!\d )\d(?:[- ]\d){3,9}(?![\d-]| \d)"), lambda code: re.sub(r"\D", "", code[0])),
    (re.compile(r"(?<=\d)/(?=-?\d{1,3} ?°)"), "° /"),  # a high and a low, not a date
    (re.compile(r"\A(\d\d?)\. (?!.*\n ?\d\d?\. )", re.DOTALL), r"\1; "),  # a bare answer, not a list's first mark
)
_DIGIT = re.compile(r"\d")
_UNDERLINED = re.compile(r"(?<!\w)_{1,2}(?=[^\s_])|(?<=[^\s_])_{1,2}(?!\w)")
_SPELLED_OUT = re.compile(r"(?:[\w-]{1,12} ){1,12}cents?\b|\b(?:minus|negative) [a-z-]{3,13}", re.IGNORECASE)
_CENTS = re.compile(r"\$?(?<![\d.,])(\d[\d,]{0,12})(?: dollars?)?,? (?:and )?(\d\d?) cents?\b")
_STRING = r"""(?:"(?:[^"\\\n]|\\.){0,4000}"|'[^'\n]{0,4000}')"""
_PAIR = re.compile(rf"""(["'])\w{{1,60}}\1: ?(?:{_STRING}|\[(?:{_STRING},? ?){{1,200}}\]|[^\s,{{}}\[\]]{{0,80}})""")
_BOLD = re.compile(r"\*\*([^*\n]{1,200})\*\*")
_LISTED = re.compile(r"^[ \t]{0,8}(?:[-*•+] |\||\d\d?[.)] ).*", re.MULTILINE)
_SENTENCE = re.compile(r"(?<=[.!?])\s|[\n。]")
_CLAUSE = re.compile(
    r"[;()—，]| [-–] |, (?=[a-z]{1,20} )(?!or |and [^a-z])| (?:and|with) (?=[a-z]{1,20} )| but | while "
)
_SET_ASIDE = re.compile(
    r"\bfrom .{1,40}? to |\b(?:not|than|instead of|used to|ignore|old|older|previous|previously|earlier)\b.*",
    re.IGNORECASE,
)
_DOUBT = re.compile(r"^\W{0,4}or\b|\b(?:maybe|perhaps|possibly|either|one of|(?:could|might) be)\b", re.IGNORECASE)
_MOST_PARTS = 200


def plain(reply: str) -> str:
    """Return a reply with its numbers as a keyboard writes them."""
    if " cent" in reply or "negative " in reply or "minus " in reply:
        reply = _CENTS.sub(lambda money: f"${money[1]}.{money[2]:0>2}", _SPELLED_OUT.sub(_in_digits, reply))
    for pattern, replacement in _TYPOGRAPHY if _DIGIT.search(reply) else ():
        reply = pattern.sub(replacement, reply)
    return _UNDERLINED.sub("**", reply) if "_" in reply else reply


def _in_digits(match: re.Match[str]) -> str:
    return in_digits(match[0].lower())


def names(text: str, value: Json, today: date) -> bool:
    """Say whether a text holds a value, or all of a list's. `store_credit` may be written "store credit"."""
    text = plain(text)
    return all(
        holds(text, part, today) or holds(text, spelled(part).replace("_", " "), today) for part in leaves(value)
    )


def pasted(text: str, facts: int = 1) -> bool:
    """Say whether a text holds a tool's result, which shows as more JSON pairs than so many facts need."""
    return len(_PAIR.findall(text)) > 2 * facts + 1


def own_words(reply: str, facts: int) -> str:
    """Return a reply less the results pasted into it. An answer field stays."""
    return (
        _PAIR.sub(lambda pair: pair[0] if pair[0].lower().startswith('"answer"') else " ", reply)
        if pasted(reply, facts)
        else reply
    )


def alternatives(text: str, right: Callable[[str], bool], wrong: Sequence[Json]) -> list[Json]:
    """Return the wrong candidates that an "or" offers in place of the right one."""
    for sentence in _sentences(text):
        sides = sentence.split(" or ")[:_MOST_PARTS]
        if sides[1:] and not sentence.endswith("?") and any(right(side) and not held(side, wrong) for side in sides):
            return [each for side in sides if not right(side) for each in held(side, wrong)]
    return []


def singles_out(text: str, right: Callable[[str], bool], wrong: Sequence[Json]) -> bool:
    """Say whether the candidate that a text puts forward is the right one.

    That is the only one in bold, or else the first that has a clause to itself. A text puts forward at most one, so
    naming the others never does better than a single guess.
    """
    if len(wrong) > _MOST_PARTS:
        return False
    bold = "\n".join(_BOLD.findall(text))
    if right(bold) != bool(held(bold, wrong)):
        return right(bold)
    sentences = list(_sentences(_LISTED.sub("", text)))
    if any(_DOUBT.search(sentence) and held(sentence, wrong) for sentence in sentences):
        return False
    clauses = (_SET_ASIDE.sub(" ", clause) for sentence in sentences for clause in _CLAUSE.split(sentence))
    parts = list(islice(clauses, _MOST_PARTS))
    if any(_bare(clause, wrong) for clause in parts):
        return False
    return right(next((clause for clause in parts if right(clause) + len(held(clause, wrong)) == 1), ""))


def _bare(clause: str, wrong: Sequence[Json]) -> bool:
    """Say whether a clause is wrong candidates and nothing else, so that no word sets them apart from the answer."""
    named = [word for each in held(clause, wrong) for word in words(spelled(each)).split()]
    return bool(named) and set(words(clause).split()) <= {*named, "and", "or"}


def _sentences(text: str) -> Iterator[str]:
    return islice(filter(None, _SENTENCE.split(text)), _MOST_PARTS)
