"""What a template works with: the live world, slots, and the calls that become gold."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, time, timedelta
from functools import cache
from math import log2
from typing import Any, TypeVar

from sandbox.calls import Json
from sandbox.generate.live import LiveWorld, RanCall
from sandbox.generate.towns import TOWNS, Town
from sandbox.generate.tracked import Slot, TemplateBug, Unfit, Value, claims_in, derive, form_of, looked_up, plain
from sandbox.generate.wording import Dice, day_words, time_words
from sandbox.text.mentions import spelled

T = TypeVar("T")
_EMPTY_WORD = re.compile("an?|the|is|it|s|to|be|do|i|you|should|what|for|of|in|on|at|like|would|want|and|or")


@dataclass(frozen=True)
class GoldEntry:
    """A call as gold writes it, and as it ran."""

    form: dict[str, Json]
    made: RanCall
    claims: tuple[tuple[Json, ...], ...]


@dataclass
class Notes:
    """The composer's side of a stage: what it tells one template, and what that template leaves behind."""

    live: LiveWorld
    dice: Dice
    topics: Mapping[str, Value] = field(default_factory=dict)
    """What the last turn was about, by kind."""
    follows: str = ""
    hidden: Sequence[str] = ()
    wants_vague: bool = False
    slots: dict[str, Slot] = field(default_factory=dict)
    steps: list[GoldEntry] = field(default_factory=list)
    mentions: list[tuple[str, Value]] = field(default_factory=list)
    rivals: list[Json] = field(default_factory=list)
    refers_back: bool = False


class Stage:
    """A template's view of the episode so far."""

    def __init__(self, take: Notes) -> None:
        self._take = take
        self.random = take.dice

    @property
    def now(self) -> datetime:
        return self._take.live.now

    @property
    def town(self) -> Town:
        """Where the world is set: its `name`, `currency`, `money(12)` as "$12", and phone `prefixes`."""
        return TOWNS[str(self._take.live.world.zone)]

    @property
    def topic(self) -> Value:
        """The row that the last turn mentioned: for a template that `follows` its kind, and inside `amend`."""
        self._take.refers_back = True
        return self._take.topics[self._take.follows]

    @property
    def wants_vague(self) -> bool:
        """Whether the user is to be ambiguous, so that a slot with `vague` words is wanted."""
        return self._take.wants_vague

    def app(self, name: str) -> Any:
        """Return an app as earlier turns left it, to read its tables."""
        return self._take.live.world.app(name)

    def peek(self, tool: str, /, **arguments: object) -> Json:
        """Return what a call would give, without making it."""
        return self.attempt(tool, **arguments).result

    def attempt(self, tool: str, /, **arguments: object) -> RanCall:
        """Return how a call would go, without making it: its `result`, and whether it `failed` or `wrote`."""
        return self._take.live.fork().call(tool, plain(arguments))

    def plant(self, table: str, /, **fields: object) -> dict[str, Json]:
        """Add a row to `app.table` in the starting world and return it with its id, or set fields of a `Single`."""
        return self._take.live.plant(table, plain(fields), self.random)

    def require(self, condition: object) -> None:
        """Give way to another template unless this holds."""
        if not condition:
            raise Unfit("the world does not suit it")

    def pick(self, options: Iterable[T]) -> T:
        """Return one at random, or give way if there is none."""
        listed = list(options)
        self.require(listed)
        return self.random.choice(listed)

    def slot(
        self,
        name: str,
        options: Iterable[Any] | Mapping[Any, str | Sequence[str]],
        ask: str = "",
        *,
        asks: Sequence[str] = (),
        noun: str = "",
        vague: str = "",
    ) -> Slot:
        """Draw a slot's value, and a second one for corrections and repeats.

        Args:
            name: Its name in the phrasings, and among gold's parameters.
            options: The values, or a mapping from each to its wording or wordings.
            ask: The question that asks for it.
            asks: Words that ask for it. By default, the question's.
            noun: What it is, as in "the *address* Mira texted me". Without one, it is never left to be found.
            vague: Words that fit every option, as "the review" fits two events.
        """
        values = list(options)
        self.require(values)
        self.random.bits += log2(len(values))
        asks = asks or [word for word in re.findall(r"[a-z]+", ask.lower()) if not _EMPTY_WORD.fullmatch(word)]
        slot = None
        for value in self.random.sample(values, min(2, len(values))):
            ways = options[value] if isinstance(options, Mapping) else spelled(plain(value))
            ways = [ways] if isinstance(ways, str) else ways
            about: dict[str, Any] = {"question": ask, "asks": tuple(asks), "noun": noun, "vague": vague, "other": slot}
            slot = Slot(value, plain(value), name=name, words=self.random.choice(ways), written=ways[0], **about)
        assert slot
        self._take.slots[name] = slot
        return slot

    def day(self, name: str = "day", first: int = 1, last: int = 12) -> Slot:
        """Draw a date between two offsets from today."""
        today = self.now.date()
        days = [today + timedelta(days=ahead) for ahead in range(first, last + 1)]
        days = self.random.sample(days, min(2, len(days)))
        self.random.bits += 9
        options = {day: day_words(day, today) for day in days}
        return self.slot(name, options, "Which day?", asks=("day", "date", "when"), noun="date")

    def time(self, name: str = "time", first: int = 8, last: int = 19, step: int = 30) -> Slot:
        """Draw a time of day between two hours, on a multiple of `step` minutes."""
        times = [time(*divmod(minute, 60)) for minute in range(60 * first, 60 * last + 1, step)]
        self.random.bits += log2(len(times)) - 1
        options = {each: time_words(each) for each in self.random.sample(times, min(2, len(times)))}
        return self.slot(name, options, "At what time?", asks=("time", "when"), noun="time")

    def person(
        self, name: str = "who", ask: str = "Who?", among: Callable[[Any], object] = lambda row: True, *, role: str = ""
    ) -> Slot:
        """Draw a contact's full name. The user may say a first name, "my dentist", or "her" after a turn about her.

        Where a request names two people, `role` tells them apart in the user's later words: "send it to {}".
        """
        take, everyone = self._take, list(self.app("contacts").contacts)
        names = [word for contact in everyone for word in contact.name.split()]
        roles = [contact.relationship for contact in everyone]
        options = {}
        for contact in everyone:
            if contact.phone and contact.email and not contact.blocked and among(contact):
                ways = [contact.name] + [contact.name.split()[0]] * 4 * (names.count(contact.name.split()[0]) == 1)
                unique = contact.relationship and roles.count(contact.relationship) == 1
                options[contact.name] = ways + [f"my {contact.relationship}"] * bool(unique)
        firsts = [contact.name.split()[0] for contact in everyone]
        twins = {each: each for each in options if firsts.count(each.split()[0]) > 1} if take.wants_vague else {}
        slot = self.slot(name, twins or options, ask, asks=("who", "whom", "whose", "which", "name", "recipient"))
        known = take.topics["person"].value["name"] if "person" in take.topics else ""
        pronoun = "" if role else self._pronoun(known)
        self.random.bits += 6
        if twins:
            first = slot.value.split()[0]
            slot = replace(slot, vague=first, question=f"Which {first} do you mean?")
        elif name == "who" and known in options and pronoun and self.random.random() < 0.7:
            slot = Slot(known, known, name=name, words=pronoun, written=known)
            self.random.bits -= 8
        take.slots[name] = slot = replace(slot, role=role)
        return slot

    def contact(self, who: Slot) -> Value:
        """In gold, look a person up and return their row."""
        if who.words in ("her", "him"):
            self._take.refers_back = True
            row = self._take.topics["person"]
            if row.value not in self.peek("find_contacts", name=who.value)["items"]:
                row = self.call("find_contacts", name=derive(who.value)).one(name=who.value)  # it has been changed
        else:
            if who.vague and who.withheld:
                self.call("find_contacts", name=who.vague)
            role = who.words.startswith("my ")
            term = who if who.words == who.value else derive(who.words.removeprefix("my "), who)
            row = self.call("find_contacts", **{"query" if role else "name": term}).one(name=who.value)
        self.mention("person", row)
        return row

    def call(self, tool: str, /, **arguments: object) -> Value:
        """In gold, make a call and return its result."""
        return self._call(tool, arguments, fails=False)

    def refused(self, tool: str, /, **arguments: object) -> Value:
        """In gold, make a call that is meant to fail."""
        return self._call(tool, arguments, fails=True)

    def mention(self, kind: str, row: Value) -> None:
        """In gold, say what this turn is about, so that the next can call it "it"."""
        self._take.mentions.append((kind, row))

    def rivals(self, *answers: object) -> None:
        """In gold, name wrong answers that a hedging reply would list."""
        self._take.rivals.extend(plain(answers))

    def _pronoun(self, name: str) -> str:
        """Return "her" or "him", if that could mean nobody else who has come up."""
        found = (made.result for made in self._take.live.made if made.tool == "find_contacts" and not made.failed)
        others = {row["name"] for result in found for row in result["items"]} - {name}
        own, *theirs = (_pronouns().get(each.partition(" ")[0], "") for each in (name, *others))
        return "" if {own, ""} & {*theirs} else own

    def _call(self, tool: str, arguments: Mapping[str, object], *, fails: bool) -> Value:
        take = self._take
        if tool in take.hidden:
            raise Unfit("it needs a tool that is hidden")
        forms = form_of(dict(arguments))
        for step in take.steps[::-1]:
            if step.made.wrote or fails:
                break
            if (step.form["call"], step.form.get("with", {})) == (tool, forms):
                return looked_up(step.made.result, step.form["as"], take.live.own)
        made = take.live.call(tool, plain(dict(arguments)))
        if made.failed != fails:
            raise TemplateBug(f"gold's {tool} {json.dumps(made.arguments)} gives {made.content[:300]}")
        name = f"r{len(take.live.made)}"
        form = {"call": tool, **({"with": forms} if forms else {}), "as": name, **({"fails": True} if fails else {})}
        take.steps.append(GoldEntry(form, made, tuple(claims_in(dict(arguments)))))
        return looked_up(made.result, name, take.live.own)


@cache
def _pronouns() -> Mapping[str, str]:
    from faker.providers.person.en_US import Provider

    women, men = set(Provider.first_names_female), set(Provider.first_names_male)
    return {name: "her" if name in women else "him" for name in women ^ men}
