"""Words as the reader compares them: contractions opened, endings dropped, and phrases found by set lookup."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import product

from sandbox.text.mentions import folded

Phrases = frozenset[str]
LONGEST = 5
_TOKEN = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\d+(?:[.,:]\d+)*|[^\W\d_\u3040-\u30ff\u3400-\u9fff]+(?:'[a-z]+)?")
_OPENED = {"can't": "can not", "cannot": "can not", "cant": "can not", "won't": "will not", "unable": "not able"}
_OPENED |= {"哪": "which"}
_ENDINGS = {"t": "not", "ve": "have", "ll": "will", "d": "would", "re": "are", "m": "am"}
_TAKES_IS = frozenset(("it", "that", "there", "what", "who", "where", "when", "here", "he", "she", "how"))
_ADVERBS = frozenset(
    "just really actually currently successfully simply quite directly definitely certainly still please kindly "  # noqa: SIM905
    "even exactly roughly".split()
)
_REWRITTEN = _ADVERBS.union(_OPENED)
_IRREGULAR = dict(
    pair.split(":")
    for pair in "sent:send told:tell paid:pay made:make wrote:write written:write bought:buy gave:give given:give "  # noqa: SIM905
    "took:take taken:take found:find froze:freeze frozen:freeze unfroze:unfreeze unfrozen:unfreeze ran:run "
    "spent:spend forgot:forget forgotten:forget got:get went:go said:say did:do favourite:favorite "
    "favourites:favorite colour:color".split()
)


def phrases(written: str) -> Phrases:
    """Read a list such as "i can|could not, no way". `^` and `$` stand for a clause's start and end."""
    return frozenset(
        " ".join(choice)
        for phrase in written.split(",")
        for choice in product(*(word.split("|") for word in phrase.split()))
    )


def word_set(written: str) -> frozenset[str]:
    return frozenset(written.split())


def tokens(text: str) -> list[str]:
    """Return a text's words and numbers, without the adverbs that would split a phrase."""
    text = folded(text)
    written: list[str] = _TOKEN.findall(text)
    if "'" not in text and _REWRITTEN.isdisjoint(written):
        return written
    found: list[str] = []
    for token in written:
        if token in _OPENED:
            found += _OPENED[token].split()
        elif "'" in token:
            word, _, ending = token.partition("'")
            found.append(word.removesuffix("n") if ending == "t" else word)
            if ending in _ENDINGS or word in _TAKES_IS:
                found.append(_ENDINGS.get(ending, "is"))
        elif token not in _ADVERBS:
            found.append(token)
    return found


def runs(words: Sequence[str]) -> set[str]:
    """Return every run of up to `LONGEST` words, so that any list of phrases is tested in one step."""
    words = ["^", *words, "$"]
    found, longer = set(words), words
    for size in range(1, min(LONGEST, len(words))):
        longer = [f"{run} {word}" for run, word in zip(longer, words[size:], strict=False)]
        found.update(longer)
    return found


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """Give "moved", "moves" and "moving" one form."""
    word = _IRREGULAR.get(word, word)
    for ending, instead in (("ies", "y"), ("ied", "y"), ("ing", ""), ("ed", ""), ("ss", "ss"), ("s", "")):
        if word.endswith(ending) and len(word) - len(ending) + len(instead) >= 3:
            word = word.removesuffix(ending) + instead
            break
    word = word.removesuffix("e") if len(word) > 3 else word
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] else word


def stems(words: Iterable[str]) -> frozenset[str]:
    return frozenset(map(stem, words))
