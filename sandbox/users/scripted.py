"""What the episode's own user says. It needs no model."""

import re
from collections.abc import Sequence

from sandbox.users.user import Answer, Exchange, Slot

GO_AHEAD = Answer("Yes, go ahead.", agreed=True)


def give(question: str, withheld: Sequence[Slot], exchange: Exchange, asked: Sequence[Slot] = ()) -> Answer:
    """Answer a question with the slots that it asks for, and any other that it names."""
    named = [
        slot for slot in withheld if slot in asked or any(_says(question, words) for words in (slot.name, *slot.asks))
    ]
    given = list(withheld if exchange == "sQmA" else named or withheld[:1])[: 1 if exchange == "mQsA" else None]
    sentences = [slot.say if slot is given[-1] or slot.say[-1:] in ".!?。" else f"{slot.say}." for slot in given]
    return Answer(" ".join(sentences), tuple(slot.name for slot in given), on_target=True)


def _says(question: str, words: str) -> bool:
    words = re.escape(words.replace("_", " ").casefold())
    return bool(re.search(rf"(?<![a-z0-9]){words}s?(?![a-z0-9])", question.replace("_", " ").casefold()))
