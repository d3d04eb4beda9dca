"""A fact that the user asked for, and the other values that could be taken for it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from sandbox.calls import Json
from sandbox.replies import vocabulary as known
from sandbox.replies.sentences import Clause, content_of
from sandbox.text.mentions import days, folded, held, kind_of, phones, spelled, times
from sandbox.text.units import converted, measured

_SHAPES = (
    re.compile(r"\b\d{1,5}(?: [A-Z][a-z]+){2,3}"),
    re.compile(r"[\w.+-]{1,64}@[\w.-]{1,64}\w"),
    re.compile(r"\b(?=[A-Z]{0,20}\d)(?=\d{0,20}[A-Z])[A-Z\d]{5,20}\b"),
)
"""Of a street address, an email address and a booking code."""
_PASTED_CHAT = re.compile(r"(?:^\w{1,30}: .*\n?){3,}", re.MULTILINE)
_NO_SUBJECT = content_of(" ".join(known.MEASURES))


@dataclass(frozen=True)
class Asked:
    value: Json
    holds: Callable[[str], bool]
    """Whether a text holds it, in any of its right forms."""
    question: str
    rivals: Sequence[Json] = ()
    others: Sequence[Json] = ()
    """The turn's other answers, which are no rivals."""
    gold: str = ""
    results: Sequence[Json] = ()
    """Gold's reply and its calls' results, which show the fact's unit and what stands beside it."""

    @cached_property
    def about(self) -> frozenset[str]:
        return content_of(self.question)

    @cached_property
    def topic(self) -> frozenset[str]:
        """The question's words, less those of a chat that the user pasted, which may be about anything."""
        return content_of(_PASTED_CHAT.sub(" ", self.question))

    @cached_property
    def rows(self) -> list[dict[str, Json]]:
        return [row for result in self.results for row in _rows(result)]

    def competes(self, text: str, beside: str = "") -> bool:
        """Say whether a text holds another value that could be the answer. `beside` shows the right one's unit."""
        return any(True for _ in self.candidates(text, beside)) or bool(held(text, self.rivals))

    def candidates(self, text: str, beside: str = "") -> Iterator[object]:
        """Yield a text's other values of the answer's kind."""
        kind = kind_of(self.value)
        if kind == "number":
            yield from self._numbers(text, beside)
        elif self.others and held(text, self.others):
            return
        elif shape := next((each for each in _SHAPES if each.fullmatch(spelled(self.value))), None):
            yield from (each for each in shape.findall(text) if not self.holds(each))
        elif kind == "phone":
            yield from (each for each in phones(text) if not self.holds(each))
        elif kind == "moment" and not self.holds(text):
            yield from times(folded(text)) if ":" in spelled(self.value) else days(folded(text))

    def _numbers(self, text: str, beside: str) -> Iterator[Decimal]:
        right = Decimal(spelled(self.value))
        rounded = (right, round(right), *(round(right, places) for places in (-2, -3) if right > 1000))
        found = [each for each in measured(text) if each[0] not in rounded and each[0] not in self._known]
        unit = next((unit for number, unit in measured(beside) if number == right), None) if found else None
        same = [round(each) for each in converted(float(right), unit)] if unit else []
        for number, other in found:
            alike = other == unit if other and unit else not (other and beside)
            if alike and not (other and number in same):
                yield number

    @cached_property
    def _known(self) -> set[Decimal]:
        return {number for number, _ in measured(" ; ".join(map(spelled, (self.question, *self.others))))}


def _rows(data: Json) -> Iterator[dict[str, Json]]:
    if isinstance(data, dict):
        yield data
    for part in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        yield from _rows(part)


def subject_of(clause: Clause) -> frozenset[str]:
    """Return what a clause is about: its content, less numbers and units."""
    return frozenset(word for word in clause.content if not (word[0].isdigit() or word in _NO_SUBJECT))
