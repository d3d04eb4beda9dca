"""A reply taken apart into sentences and clauses."""

import re
from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import lru_cache

from sandbox.replies import vocabulary
from sandbox.replies.phrases import runs, stems, tokens

# The first line of each only saves time: it passes over most characters without trying every form.
_SENTENCE = re.compile(
    r"(?<![a-z ])(?:"
    r"(?<=[.!?])(?<![ap]\.m\.)(?<!\b[DM]r\.)(?<!\bSt\.)(?<!e\.g\.)[*_\"”)]{0,3}\s+"
    r"|(?<=[。！？])|(?<=[\u2300-\u27bf\U0001f300-\U0001faff\ufe0f]) (?=[A-Z]|wh|how))"
)
_CLAUSE = re.compile(
    r"(?=[;—，；():, ])(?:"
    r"[;—，；]|\((?!\d{3}\))|(?<!\(\d{3})\)| [-–] |: (?=I\b)|(?<!sand), (?=[a-z]{1,20}\b|I\b)(?!or |and [^a-zI]|too\b)"
    r"| (?=(?:but|while|whereas|though|although|because|however|so) |(?<!dred )(?<!sand )and (?:[a-z]{1,20}|I)\b))"
)
_ITEM = re.compile(r"\s{0,8}(?:[-*•+] |\||\d\d?[.)] )")
_QUOTED = re.compile(r'"[^"\n]{1,400}"|“[^”\n]{1,400}”|`[^`\n]{1,400}`|^\s{0,4}>.*')
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_JOINERS = frozenset(("and", "but", "so", "then", "though", "however", "also", "ok", "okay", "sure", "oh"))


@dataclass(frozen=True, slots=True, eq=False)
class Clause:
    text: str
    words: tuple[str, ...]
    """The writer's own: without quotations, idioms and the word that joins it to the clause before."""
    runs: set[str]
    content: frozenset[str]
    """The stems of the words that carry meaning."""

    def has(self, phrases: Set[str]) -> bool:
        return not self.runs.isdisjoint(phrases)


@dataclass(frozen=True, slots=True, eq=False)
class Sentence:
    text: str
    clauses: tuple[Clause, ...]
    question_mark: bool
    listed: bool
    """Whether it is an item of a list or a row of a table."""

    def has(self, phrases: Set[str]) -> bool:
        return any(clause.has(phrases) for clause in self.clauses)

    @property
    def content(self) -> frozenset[str]:
        return frozenset().union(*(clause.content for clause in self.clauses))


def content_of(text: str) -> frozenset[str]:
    """Return the stems of a text's meaningful words. `start_time` and `startTime` are two words each."""
    return (_recent_content if len(text) <= _LONGEST_KEPT else _content)(text)


def _content(text: str) -> frozenset[str]:
    return stems(set(tokens(text if text.islower() else _HUMP.sub(" ", text))) - vocabulary.FILLER)


_recent_content, _LONGEST_KEPT = lru_cache(maxsize=2048)(_content), 500


def clause_of(text: str) -> Clause:
    words = tokens(text)
    start = next((at for at, word in enumerate(words[:-1]) if word not in _JOINERS), -1)
    words = words[start:]
    found = runs(words)
    if idioms := found & vocabulary.IDIOMS:
        joined = f" {' '.join(words)} "
        for idiom in sorted(idioms):
            joined = joined.replace(f" {idiom} ", " ")
        words = joined.split()
        found = runs(words)
    return Clause(text, tuple(words), found, stems(set(words) - vocabulary.FILLER))


def sentences_of(text: str) -> Iterator[Sentence]:
    """Yield each different sentence once. What is quoted stays in its text, and is left out of its words."""
    seen = set()
    for line in text.splitlines():
        item = _ITEM.match(line)
        line = line[item.end() :] if item else line
        own = _QUOTED.sub(_blanked, line)
        for start, end in _spans(_SENTENCE, own, 0, len(own)):
            if line[start:end] not in seen:
                seen.add(line[start:end])
                clauses = tuple(_clause(line[a:b], own[a:b]) for a, b in _spans(_CLAUSE, own, start, end))
                asked = "?" in own[start:end] or "？" in own[start:end]
                yield Sentence(line[start:end], clauses, asked, bool(item))


def _blanked(quotation: re.Match[str]) -> str:
    """A full stop inside the closing quote still ends the sentence, if a capital follows."""
    ends = quotation[0][-2:-1] in tuple(".!?") and re.match(
        " [A-Z]", quotation.string[quotation.end() : quotation.end() + 2]
    )
    return "_" * (len(quotation[0]) - 1) + ("." if ends else "_")


def _clause(text: str, own: str) -> Clause:
    clause = clause_of(own)
    return clause if text == own else Clause(text, clause.words, clause.runs, clause.content)


def _spans(divider: re.Pattern[str], text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for match in (*divider.finditer(text, start, end), None):
        stop = match.start() if match else end
        if text[start:stop].strip():
            yield start, stop
        start = match.end() if match else end
