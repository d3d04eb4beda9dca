"""What a user of someone's own is told and may say, and how each rollout gets one to itself."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

from sandbox.calls import Json, Message
from sandbox.copies import own_copy
from sandbox.errors import InputError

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
    """What the user says, and what that means for grading."""

    text: str
    slots: tuple[str, ...] = ()
    """The names of the slots that it gives."""
    on_target: bool = False
    """Whether the question asked for a withheld slot."""
    agreed: bool = False
    """Whether it is a yes to the agent's message."""
    needless: bool = False
    """Whether the agent had no need to ask."""
    lines: tuple[int, ...] = ()
    """The lines of the turn's goal that it says or passes over."""
    lapse: str = ""
    """Why the script spoke for a model user: `strayed` or `outage`, a colon, and the cause."""


@dataclass(frozen=True)
class Cue:
    """A moment at which the user may speak: as a turn opens, and after each reply that has no call."""

    messages: Sequence[Message]
    """The conversation as the user knows it: their own words and the agent's, without calls."""
    scripted: Answer | None
    """What the episode's own user would say. None if it would let the turn end."""
    opening: bool
    turn: int
    """Counted from 1."""
    withheld: Sequence[Slot] = ()
    exchange: Exchange = "sQsA"
    seed: int = 0
    values: Sequence[Json] = ()
    """Those in the scripted words that gold's calls use. Other words must keep them."""


class Responder(Protocol):
    """A user of your own. Gold and grading stay the episode's, so other words must keep its facts."""

    def respond(self, cue: Cue) -> Answer | str | None:
        """Return the scripted answer in other words, an `Answer` of your own, or None to end the turn."""


class User(Protocol):
    """A user of your own that only rewords the script."""

    def open(self, scripted: str) -> str:
        """Return the words that open a turn, given the episode's."""

    def answer(self, question: str, withheld: Sequence[Slot], exchange: Exchange) -> Answer:
        """Answer a question. If the answer gives no slot, the script's answer is used, so that turns end."""

    def confirm(self, question: str) -> str | None:
        """Return a go-ahead, or None to end the turn there."""


AnyUser = Responder | User


def require_user(user: object) -> None:
    if isinstance(user, type):
        raise InputError(f"a user is an instance, not a class: give {user.__name__}().")
    if not (hasattr(user, "respond") or any(hasattr(user, name) for name in ("open", "answer", "confirm"))):
        raise InputError(f"a user has a method `respond`, or `open`, `answer` and `confirm`, and {user!r} has not.")


def response(user: Any, cue: Cue) -> Answer | None:
    """Return what a user of either kind says to a cue."""
    said = user.respond(cue) if hasattr(user, "respond") else _reworded(user, cue)
    if isinstance(said, str):
        return cue.scripted._replace(text=said) if cue.scripted else Answer(said)
    if not isinstance(said, Answer | None):
        raise TypeError(f"A user says text, an Answer or None, not {said!r}.")
    return cue.scripted if said is None and cue.opening else said


def _reworded(user: User, cue: Cue) -> Answer | str | None:
    scripted = cue.scripted
    if scripted is None:
        return None
    if cue.opening:
        return user.open(scripted.text)
    question = cue.messages[-1]["content"]
    if scripted.agreed:
        return user.confirm(question)
    if cue.withheld and (scripted.slots or scripted.needless):
        answer = user.answer(question, cue.withheld, cue.exchange)
        if any(slot.name in answer.slots for slot in cue.withheld):
            return answer
    return scripted


def fork_user(user: Any) -> Any:
    """Return a user with its own memory. Models and clients are shared, and a `fork` method decides instead."""
    if hasattr(user, "fork"):
        return user.fork()
    if not hasattr(user, "__dict__"):
        return copy.deepcopy(user)
    twin = copy.copy(user)
    vars(twin).update({name: own_copy(value) for name, value in vars(user).items()})
    return twin


class Recorded:
    """Says again what a user said, so that nobody is asked twice. After that it follows the script."""

    def __init__(self, said: Iterable[Answer | None]) -> None:
        self._left = list(said)[::-1]

    def respond(self, cue: Cue) -> Answer | None:
        return self._left.pop() if self._left else cue.scripted
