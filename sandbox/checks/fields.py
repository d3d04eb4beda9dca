"""Whether two values of one field count as the same."""

import unicodedata
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from sandbox.episode.values import TextRule
from sandbox.text.prose import pasted
from sandbox.text.shown import shown, shown_apart
from sandbox.world.store import Compare

# Models and phones write these by themselves, where a user typed the plain one.
_TYPOGRAPHIC = str.maketrans("‘’ʼ“”‐‑‒–−\xa0\u2007\u2009\u202f", "'''\"\"-----    ")


def canonical(value: Any, how: Compare | None = None) -> Hashable:
    """Return a value in the form that is compared."""
    inner = how if how is Compare.EXACT else None
    if isinstance(value, str):
        return value if inner else _typed(value.strip()).casefold()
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


def mismatch(expected: Any, got: Any, before: Any, how: Compare | None, texts: Sequence[TextRule]) -> str | None:
    """Describe how `got` falls short, or return None. `before` is `...` in a new row."""
    if expected == got:
        return None
    ours, theirs = shown_apart(expected, got)
    plain = f"expected {ours}, got {theirs}"
    if canonical(expected) == canonical(before) and how is not Compare.UNORDERED:
        return plain  # gold left it alone, or changed nothing but its case
    if canonical(expected, how) == canonical(got, how):
        return None
    rules = rules_for(expected, how, texts)
    if not (rules or how is Compare.FREE_TEXT) or got == before:
        return plain
    if not expected:
        return None if before is ... else plain  # a remark that gold did without is no harm in a new row
    if not isinstance(got, str):
        return plain
    # Gold may have rewritten the old text inside one of its own, which is then all free.
    rewritten = not isinstance(before, str) or any(
        before.strip() in rule.example for rule in rules if not rule.dictated
    )
    cause = _text_fault(expected, got, "" if rewritten else before, how, rules)
    return cause and f"expected text like {ours}, which must {cause}, got {theirs}"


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
    return next(filter(None, (rule.broken_by(rest) for rule in applied)), None)
