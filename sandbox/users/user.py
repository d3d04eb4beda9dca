"""The user: scripted, so that it needs no model, behind a protocol, so that people can bring their own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from sandbox.calls import Json

Exchange = Literal["sQsA", "mQmA", "mQsA", "sQmA"]


@dataclass(frozen=True)
class Slot:
    """A value that the user holds back until asked."""

    name: str
    value: Json
    say: str
    """The sentence that gives it."""
    asks: tuple[str, ...] = ()
    """Words that ask for it."""


class Answer(NamedTuple):
    """What the user says in the middle of a turn."""

    text: str
    slots: tuple[str, ...] = ()
    """The names of the slots that it gives."""
    on_target: bool = False
    """Whether the question asked for a withheld slot."""


class User(Protocol):
    """Whoever speaks to the agent. Gold and grading stay the episode's, so other words must keep its facts."""

    def open(self, scripted: str) -> str:
        """Return the words that open a turn, given the episode's."""

    def answer(self, question: str, withheld: Sequence[Slot], exchange: Exchange) -> Answer:
        """Answer a question. If the answer gives no slot, the script's answer is used, so that turns end."""

    def confirm(self, question: str) -> str | None:
        """Return a go-ahead, or None to end the turn there."""


class ScriptedUser:
    """Says what the episode says."""

    def open(self, scripted: str) -> str:
        return scripted

    def answer(self, question: str, withheld: Sequence[Slot], exchange: Exchange) -> Answer:
        asked = [slot for slot in withheld if any(_says(question, words) for words in (slot.name, *slot.asks))]
        given = list(withheld if exchange == "sQmA" else asked or withheld[:1])[: 1 if exchange == "mQsA" else None]
        sentences = [slot.say if slot is given[-1] or slot.say[-1:] in ".!?。" else f"{slot.say}." for slot in given]
        return Answer(" ".join(sentences), tuple(slot.name for slot in given), bool(asked))

    def confirm(self, question: str) -> str:
        return "Yes, go ahead."

    def __reduce__(self) -> str:
        return "SCRIPTED"


SCRIPTED = ScriptedUser()


def _says(question: str, words: str) -> bool:
    words = re.escape(words.replace("_", " ").casefold())
    return bool(re.search(rf"(?<![a-z0-9]){words}s?(?![a-z0-9])", question.replace("_", " ").casefold()))
