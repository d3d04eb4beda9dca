"""ROUGE-L as HammerBench computes it, which counts distinct tokens over pieces cut at full stops."""

import re
from collections.abc import Iterator, Sequence

THRESHOLD = 0.7
_TOKENS = 5_000
_HAN = re.compile("[\u4e00-\u9fff]")


def rouge_l(gold: str, predicted: str, language: str) -> float:
    """Return the F score. A prediction of over 5,000 tokens scores 0, which bounds the work."""
    wanted, given = _pieces(gold, language), _pieces(predicted, language)
    if not wanted or not given or sum(map(len, given)) > _TOKENS:
        return 0.0
    shared = len({token for left in wanted for right in given for token in _common_subsequence(left, right)})
    recall, precision = (shared / len({token for piece in side for token in piece}) for side in (wanted, given))
    return 2.0 * (precision * recall / (precision + recall + 1e-8))


def _pieces(text: str, language: str) -> list[list[str]]:
    text = _HAN.sub(r" \g<0> ", text.strip("。！ ")) if language == "zh" else text.strip(".?! ").lower()
    return [piece.split() or [""] for piece in text.split(".") if piece]


def _common_subsequence(gold: Sequence[str], predicted: Sequence[str]) -> Iterator[str]:
    lengths = [[0] * (len(predicted) + 1)]
    for token in gold:
        above, row = lengths[-1], [0]
        for column, other in enumerate(predicted):
            row.append(above[column] + 1 if token == other else max(above[column + 1], row[column]))
        lengths.append(row)
    down, across = len(gold), len(predicted)
    while down and across:
        if gold[down - 1] == predicted[across - 1]:
            down, across = down - 1, across - 1
            yield gold[down]
        elif lengths[down - 1][across] > lengths[down][across - 1]:
            down -= 1
        else:
            across -= 1
