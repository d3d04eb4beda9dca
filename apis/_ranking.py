"""Keyword search with BM25 weights, for the apps that search prose."""

import math
import re
import unicodedata
from collections.abc import Sequence

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese put no spaces between words
_WORD = re.compile(f"[{_UNSPACED}]+|[^\\W_{_UNSPACED}]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_ENDING = re.compile(r"(?<=[a-z]{4})(?:ing|ies|ied|ed|es|er|ic|e|s|y)$|(?<=[a-z]{3})s$")
_FILLER = re.compile("a|an|and|are|at|did|do|does|for|how|i|in|is|it|my|of|on|s|the|to|was|what|when|where|which|who")


def rank(query: str, texts: Sequence[str]) -> list[int]:
    """Return the indexes of the texts that hold any of the query's words, best first, and in order among equals."""
    spaced = [f" {' '.join(_words(text))} " for text in texts]
    average = sum(map(len, spaced)) / max(1, len(spaced))
    scores: dict[int, float] = {}
    for needle in _needles(query):
        counts = {index: count for index, text in enumerate(spaced) if (count := text.count(needle))}
        rarity = math.log(1 + (len(spaced) - len(counts) + 0.5) / (len(counts) + 0.5))
        for index, count in counts.items():
            weight = count / (count + 0.3 + 0.9 * len(spaced[index]) / average)
            scores[index] = scores.get(index, 0) + rarity * weight
    return sorted(scores, key=lambda index: (-round(scores[index], 9), index))


def _words(text: str) -> list[str]:
    return _WORD.findall((text if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", text))).casefold())


def _needles(query: str) -> list[str]:
    """Return what to count in a spaced text: whole numbers and short words, the stems of others, character pairs."""
    words = _words(query)
    needles: list[str] = []
    for word in [word for word in words if not _FILLER.fullmatch(word)] or words:
        if re.match(f"[{_UNSPACED}]", word):
            needles += (word[at : at + 2] for at in range(max(1, len(word) - 1)))
        elif len(word) < 3 or not word.isalpha():
            needles.append(f" {word} ")
        else:
            needles.append(" " + _ENDING.sub("", word))
    return list(dict.fromkeys(needles))
