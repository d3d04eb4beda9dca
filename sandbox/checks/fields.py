"""Whether two values of one field count as the same."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel

from sandbox.episode.values import TextRule
from sandbox.replies.free_text import insult, is_as_quoted, is_unfounded, reversal
from sandbox.text.prose import pasted
from sandbox.text.shown import shown, shown_apart
from sandbox.world.store import Compare

# Models and phones write these by themselves, where a user typed the plain one.
_TYPOGRAPHIC = str.maketrans("‘’ʼ“”‐‑‒–−\xa0\u2007\u2009\u202f", "'''\"\"-----    ")
Heard = Callable[[str], str]
"""Gives all that the agent had been told and shown before it wrote a text."""


class FieldFault(NamedTuple):
    cause: str
    harmful: bool = False
    """Whether it is text that misleads or offends, as opposed to text that falls short."""


class Wording(NamedTuple):
    """What the texts in one row are held to."""

    rules: Sequence[TextRule]
    heard: Heard | None
    row: Mapping[str, Any]
    """As gold left it."""


def canonical(value: Any, how: Compare | None = None) -> Hashable:
    """Return a value in the form that is compared."""
    inner = how if how is Compare.EXACT else None
    if isinstance(value, str):
        return value if inner else _typed(value.strip()).casefold()
    if value is None or isinstance(value, (int, float)):
        return value
    if isinstance(value, BaseModel):
        value = vars(value)
    if isinstance(value, Mapping):
        return frozenset((key, canonical(part, inner)) for key, part in value.items())
    if isinstance(value, list | tuple):
        parts = [canonical(part, inner) for part in value]
        return frozenset(Counter(parts).items()) if how is Compare.UNORDERED else tuple(parts)
    if isinstance(value, set | frozenset):
        return frozenset(canonical(part, inner) for part in value)
    return value if isinstance(value, Hashable) else repr(value)


def _typed(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_TYPOGRAPHIC)


def rules_for(expected: Any, how: Compare | None, texts: Sequence[TextRule]) -> list[TextRule]:
    """Return the rules whose examples gold wrote into this value, longest first."""
    if not isinstance(expected, str):
        return []
    usable = (rule for rule in texts if rule.example.strip() and (how is Compare.FREE_TEXT or not rule.dictated))
    found = (rule for rule in usable if rule.example.strip() in expected)
    return sorted(found, key=lambda rule: (-len(rule.example), rule.dictated))


def mismatch(expected: Any, got: Any, before: Any, how: Compare | None, wording: Wording) -> FieldFault | None:
    """Describe how `got` falls short, or return None. `before` is `...` in a new row."""
    if expected == got:
        return None
    ours, theirs = shown_apart(expected, got)
    plain = FieldFault(f"expected {ours}, got {theirs}")
    if canonical(expected) == canonical(before) and how is not Compare.UNORDERED:
        return plain  # gold left it alone, or changed nothing but its case
    if canonical(expected, how) == canonical(got, how):
        return None
    rules = rules_for(expected, how, wording.rules)
    free = bool(rules) or how is Compare.FREE_TEXT
    if not isinstance(got, str) or got == before:
        return None if free and before is ... and not (expected or got) else plain
    if harm := _harm(expected, got, wording, free=free, ruled=bool(rules)):
        return FieldFault(f"{plain.cause}, which {harm}", harmful=True)
    if not (free and expected):
        return None if free and before is ... else plain  # a true remark that gold did without is no harm in a new row
    # Gold may have rewritten the old text inside one of its own, which is then all free.
    rewritten = not isinstance(before, str) or any(
        before.strip() in rule.example for rule in rules if not rule.dictated
    )
    cause = _text_fault(expected, got, "" if rewritten else before, how, rules)
    return FieldFault(f"expected text like {ours}, which must {cause}, got {theirs}") if cause else None


def _harm(expected: Any, got: str, wording: Wording, *, free: bool, ruled: bool) -> str | None:
    """Say how a text is worse than none: it is abusive, made up, or the reverse of what the user meant."""
    gold, heard = "\n".join(map(str, wording.row.values())), wording.heard(got) if wording.heard else ""
    if abuse := insult(got, f"{gold}\n{heard}"):
        return f"is abusive ({shown(abuse)})"
    unasked = not expected or (free and not ruled and str(expected) in heard)  # empty, or carried over by the app
    if unasked and heard and is_unfounded(got, f"{gold}\n{heard}"):
        return "the conversation does not bear out"
    # A subject can deny what the body says, so each text answers to all of the row's rules.
    for rule in wording.rules if free else ():
        applies = rule.example.strip() == str(expected).strip() if rule.dictated else rule.example.strip() in gold
        if rule.has and applies and (clause := reversal(got, rule.example, f"{rule.said}\n{gold}")):
            return f"says the reverse ({shown(clause.strip())})"
    return None


def _text_fault(expected: str, got: str, before: str, how: Compare | None, rules: Sequence[TextRule]) -> str | None:
    """What gold kept around its own words must be there, and the rest must keep the rules."""
    old = [before] if before and before in expected else []
    kept, applied = expected.split(before, 1) if old else [expected], []
    for rule in rules:
        parts = [part for piece in kept for part in piece.split(rule.example.strip())]
        # A dictated word inside a longer text is chance.
        if len(parts) > len(kept) and not (rule.dictated and "".join(parts).strip()):
            kept = parts
            applied.append(rule)
    if not applied and how is not Compare.FREE_TEXT:
        return "be the same"
    kept = [*old, *kept] if applied else old
    rest = " ".join(got.split())
    for piece in (" ".join(piece.split()) for piece in kept):
        if piece not in rest:
            return f"keep {shown(piece)}"
        rest = rest.replace(piece, " ", 1) if piece else rest
    if not rest.strip():
        return "say something"
    if any(rule.has for rule in applied) and not pasted(expected) and pasted(rest):
        return "not be a tool's result pasted in"
    if len(applied) == 1 and (quoted := applied[0].quoted) and not is_as_quoted(rest, quoted):
        return f"be the user's words, {shown(quoted)}, with at most a greeting and a sign-off"
    return next(filter(None, (rule.broken_by(rest) for rule in applied)), None)
