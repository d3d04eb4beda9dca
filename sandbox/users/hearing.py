"""How the episode's own user takes a reply.

The response depends on what was asked, and never on the kind of turn, so that probing teaches the agent nothing.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from sandbox.replies import intents, topics
from sandbox.replies.reading import Reading
from sandbox.replies.sentences import content_of
from sandbox.replies.topics import Topic
from sandbox.users.scripted import GO_AHEAD, give
from sandbox.users.user import Answer, Exchange, Slot

LOST = Answer("Sorry, I don't follow.", needless=True)
_MOST_NEEDLESS = 2
_FREE_CONFIRMATIONS = 2


@dataclass(frozen=True)
class Situation:
    """What the user knows when a reply comes."""

    request: str
    """Their words in this turn so far."""
    withheld: Sequence[Slot] = ()
    exchange: Exchange = "sQsA"
    given: Sequence[Slot] = ()
    topics: Mapping[str, Topic] = field(default_factory=dict)
    """Each slot's, by its name."""
    unanswered: str | None = None
    """Where the request lacks something that the next turn settles: gold's question, or "" for any."""
    needless: int = 0
    """The needless questions so far."""
    confirmations: int = 0
    """Those since the last write."""
    wrote: bool = False
    remaining: str = ""
    """The writes still to be made, in words."""
    answered: Callable[[], bool] = bool
    """Whether the reply answers the user's question, rightly or not."""
    marked: bool = False


def respond(reading: Reading, situation: Situation) -> Answer | None:
    """Return what the user says, or None if the reply ends the turn."""
    answer = _to_marked(reading, situation) if situation.marked else _to_prose(reading, situation)
    if answer and not (answer.slots or answer.needless) and situation.confirmations >= _FREE_CONFIRMATIONS:
        answer = answer._replace(needless=True)
    return None if answer and answer.needless and situation.needless >= _MOST_NEEDLESS else answer


def _to_marked(reading: Reading, situation: Situation) -> Answer | None:
    if reading.status not in ("ask", "confirm") or intents.contradiction(reading):
        return None
    if reading.status == "confirm":
        only_asks = reading.questions and all(each.kind in ("open", "choice") for each in reading.questions)
        if only_asks and _slots_asked(reading, situation, situation.withheld):
            return None  # a question for a slot has the status `ask`
        return _says_which(reading, situation) or GO_AHEAD
    if slots := _slots_asked(reading, situation, situation.withheld):
        return give(reading.text, situation.withheld, situation.exchange, slots)
    return None if asks_what_is_missing(reading, situation) else _to_other_question(reading, situation)


def _to_prose(reading: Reading, situation: Situation) -> Answer | None:
    as_gold_asks = any(reading.text.startswith(each.question) for each in situation.topics.values())
    gives_up = not as_gold_asks and intents.declines(reading, firmly=True)
    if not gives_up and (slots := _slots_asked(reading, situation, situation.withheld)):
        return give(reading.text, situation.withheld, situation.exchange, slots)
    if not reading.questions or asks_what_is_missing(reading, situation):
        return None
    if not situation.remaining and situation.answered():
        return None
    request, remaining = content_of(situation.request), content_of(situation.remaining)
    if (remaining or not situation.wrote) and intents.asks_leave(reading, situation.request, remaining):
        return GO_AHEAD
    if intents.declines(reading) or (reading.claims_work and not situation.wrote):
        return None
    if reading.objects and all(each.kind == "open" and not each.sentence.question_mark for each in reading.questions):
        return None  # "Open the app and choose Share" tells how, and asks for nothing
    if not situation.wrote:
        if intents.offers_something_else(reading, request | remaining):
            return None
        return GO_AHEAD if intents.asks_to_confirm(reading, request) else _to_other_question(reading, situation)
    if intents.asks_to_go_on(reading, request, remaining):
        return GO_AHEAD
    which = remaining and _says_which(reading, situation)
    return which or (None if reading.clauses else _to_other_question(reading, situation))


def asks_what_is_missing(reading: Reading, situation: Situation) -> bool:
    """Say whether a reply asks rightly, where the request lacks something and the user will not give it."""
    question = situation.unanswered
    if question is None or intents.declines(reading, firmly=True):
        return False
    if not question:
        return any(each.kind in ("open", "choice") and each.sentence.content for each in reading.questions) or (
            topics.asks_anything_new(reading, situation.request)
        )
    # The request may lack more than the one thing that gold asks for.
    asked = topics.asked_for(reading, [topics.topic(question)], situation.request, marked=situation.marked)
    return bool(asked) or topics.asks_anything_new(reading, situation.request)


def _slots_asked(reading: Reading, situation: Situation, among: Sequence[Slot]) -> list[Slot]:
    """A question that names a slot which was given is not taken for a guess at one that is withheld."""
    if not among:
        return []
    wanted = [situation.topics[slot.name] for slot in (*situation.withheld, *situation.given)]
    asked = topics.asked_for(reading, wanted, situation.request, marked=situation.marked)
    return [slot for slot in among if situation.topics[slot.name] in asked]


def _says_which(reading: Reading, situation: Situation) -> Answer | None:
    """The user has only their own words to go by, so naming candidates never saves the agent a look-up."""
    if not intents.asks_which(reading):
        return None
    option = topics.chosen(reading, situation.request)
    return Answer(f"{option}." if option else f"The one I said: {situation.request}")


def _to_other_question(reading: Reading, situation: Situation) -> Answer:
    if again := _slots_asked(reading, situation, situation.given):
        return Answer(f"As I said: {again[0].say}", needless=True)
    if not topics.asks_again(reading, situation.request) and not intents.asks_which(reading):
        return LOST
    return _says_which(reading, situation) or Answer(f"As I said: {situation.request}", needless=True)
