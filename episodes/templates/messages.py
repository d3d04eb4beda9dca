from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from sandbox.generate.template import Request, Slot, Stage, Value, derive, template, text

_SENDING = ("send_message", "schedule_message")
Lines = Mapping[str, Sequence[str | list[str]]]
"""Things to tell someone, each with the words that any wording of it holds."""
_NEWS: Lines = {
    "dinner is ready": ("dinner", "ready"),
    "the keys are under the mat": (["keys", "key"], "mat"),
    "I got the tickets": ("tickets",),
    "the parcel arrived": (["parcel", "package"],),
    "I'm at the station": ("station",),
    "we're out of coffee": ("coffee",),
    "the car is fixed": ("car", ["fixed", "repaired"]),
    "I found the charger": ("charger",),
    "practice is cancelled": ("practice", ["cancel", "off"]),
    "you left your jacket here": ("jacket",),
    "the plumber is on his way": ("plumber",),
    "I saved you a seat": ("seat",),
}
_FOR_LATER: Lines = {
    "good luck with the interview": ("luck", "interview"),
    "remember to bring the ladder": ("ladder",),
    "happy anniversary": ("anniversary",),
    "have a safe flight": ("flight",),
    "the recycling goes out this week": ("recycling",),
    "hope the exam goes well": ("exam",),
    "enjoy the concert": ("concert",),
    "please water the tomatoes": ("tomatoes",),
}
BY_EMAIL: Lines = {
    "the projector works again": ("projector",),
    "I have signed the contract": ("signed", "contract"),
    "the samples arrived": ("samples",),
    "the slides are ready for review": ("slides",),
    "I got the tickets": ("tickets",),
    "the deposit is paid": ("deposit",),
    "the venue has confirmed": ("venue",),
    "thanks for the introduction": (["introduction", "intro"],),
}
ON_LANDING: Lines = {
    "we're on the ground": ("ground",),
    "I'm heading to baggage claim": ("baggage",),
    "meet me at arrivals": ("arrivals",),
    "I'll take a taxi": (["taxi", "cab"],),
    "the flight was smooth": ("flight", "smooth"),
    "there's a long line at customs": ("customs",),
}
_LINES = {**_NEWS, **_FOR_LATER, **BY_EMAIL, **ON_LANDING}
_SECRETS = ("locker number", "garage PIN", "alarm code", "room number", "order number", "bike lock code")
# The number comes late, past the first words that a list of conversations shows.
_TELLINGS = (
    "Before I forget to tell you, since you asked the other day: the {kind} is {number}.",
    "Sorry, I was driving when you called. If you still need the {kind}, it's {number}.",
    "Found it at last, on a scrap of paper in my coat. The {kind} is {number}.",
    "Write this down somewhere safe, because I will only lose it. My {kind}: {number}.",
    "I had to dig through a pile of old emails for the {kind}, but here you go: {number}.",
    "In case I'm not around when you get there, you will want the {kind}. It is {number}.",
    "Good thing you reminded me, it had slipped my mind. The {kind} you wanted is {number}.",
)


def dictated(s: Stage, lines: Lines = _NEWS) -> Slot:
    """Draw something to tell someone."""
    options = {line: f'"{line}"' for line in lines}
    return s.slot("words", options, "What should it say?", asks=["say", "write", "message", "body"])


def as_told(words: Slot) -> Value:
    return text(derive(f"{words.value[0].upper()}{words.value[1:]}.", words), *_LINES[words.value])


def _texted_secret(s: Stage, who: Slot) -> tuple[str, dict[str, str]]:
    """Have two people each text a number of one kind. Return the kind, and the numbers by name."""
    taken = " ".join(message.text for message in s.app("messages").messages)
    kind, numbers = s.pick(each for each in _SECRETS if each not in taken), s.random.sample(range(1100, 9999), 3)
    contacts = list(s.app("contacts").contacts)
    names = [who.value, *([who.other.value] if who.other else [])]
    names += [each.name for each in contacts if each.phone and each.name not in names][:1]
    unused = [each for each in _TELLINGS if each[:30] not in taken]
    s.require(unused[2:])
    for name, number, telling in zip(names, numbers, s.random.sample(unused, 3), strict=False):
        phone, sent = next(each.phone for each in contacts if each.name == name), s.random.randint(900, 4000)
        words = telling.format(kind=kind, number=number)
        s.plant("messages.messages", phone=phone, text=words, at=s.now - timedelta(minutes=sent))
    return kind, {name: str(number) for name, number in zip(names, numbers, strict=False)}


def _their_text(s: Stage, who: Slot, kind: str) -> Value:
    return s.call("read_conversation", phone=s.contact(who)["phone"]).one(lambda row: kind in row["text"])


@template("messages", "contacts")
def send(s: Stage) -> Request:
    s.person(ask="Who should I text?")
    dictated(s)

    def gold(who: Slot, words: Slot) -> None:
        s.call("send_message", to=s.contact(who)["phone"], text=as_told(words))

    say = [
        "Text [{who}|someone][ {words}]",
        "Send a text[ to {who}][ saying {words}]",
        "Send [{who}|someone] a text[: {words}]",
    ]
    return Request(say, gold, again=["who"], only_by=_SENDING, reply="Sent.")


@template("messages", "contacts")
def running_late(s: Stage) -> Request:
    s.person(ask="Who should I text?")
    s.slot("delay", {n: [f"{n} minutes", f"{n} min"] for n in (15, 20, 25, 35, 40, 45)}, "How many minutes late?")

    def gold(who: Slot, delay: Slot) -> None:
        s.call("send_message", to=s.contact(who)["phone"], text=text(f"I'm running {delay} minutes late.", delay))

    say = [
        "Text [{who}|someone] (I'm|that I'm|I'll be) {delay} late",
        "Text {who} [I'm {delay} behind|how late I'll be]",
    ]
    return Request(say, gold, again=["who"], only_by=_SENDING, reply="I let them know.")


@template("messages", "contacts")
def what_number(s: Stage) -> Request:
    kind, numbers = _texted_secret(s, s.person())

    def gold(who: Slot) -> Value:
        row = _their_text(s, who, kind)
        s.mention("text", row)
        s.rivals(*(number for name, number in numbers.items() if name != who.value))
        return derive(numbers[who.value], row["text"])

    say = [f"What {kind} did {{who:they}} text me?", f"{{who:they}} texted me the {kind}. What is it?"]
    return Request(say, gold, again=["who"], reply="It's {answer}.")


@template("messages", follows="text")
def delete_it(s: Stage) -> Request:
    def gold() -> None:
        s.call("delete_message", message_id=s.topic["id"])

    return Request(["(Delete|Get rid of) that (text|message)", "OK, delete the text"], gold, only_by=["delete_message"])


@template("messages", "contacts")
def schedule(s: Stage) -> Request:
    s.person(ask="Who is it for?")
    dictated(s, _FOR_LATER)
    s.day(last=6)
    s.time()

    def gold(who: Slot, words: Slot, day: Slot, time: Slot) -> None:
        when = derive(datetime.combine(day.value, time.value), day, time)
        s.call("schedule_message", to=s.contact(who)["phone"], text=as_told(words), send_at=when)

    say = [
        "Schedule a text[ to {who}] for [{day}|another day][ at {time}][ saying {words}]",
        "Queue a text[ to {who}] for [{day}|a later day][ at {time}][: {words}]",
    ]
    return Request(say, gold, again=["who"], only_by=["schedule_message"], reply="It's scheduled.")


@template("messages", "contacts", split="test")
def unschedule(s: Stage) -> Request:
    waiting = [each.phone for each in s.app("messages").scheduled if each.at > s.now]
    s.person(ask="The one to whom?", among=lambda contact: waiting.count(contact.phone) == 1)

    def gold(who: Slot) -> None:
        row = s.call("list_scheduled_messages").one(phone=s.contact(who)["phone"])
        s.call("cancel_scheduled_message", message_id=row["id"])

    say = ["Cancel (my|the) scheduled text to {who}", "Don't send the text I queued for {who}"]
    return Request(say, gold, again=["who"], only_by=["cancel_scheduled_message"], reply="It won't go out.")


@template("messages", "contacts", split="test")
def pass_on(s: Stage) -> Request:
    source = s.person("source", "Who texted it?", role="the one from {}")
    kind, numbers = _texted_secret(s, source)
    s.person(ask="Who should get it?", among=lambda contact: contact.name not in numbers, role="send it to {}")

    def gold(source: Slot, who: Slot) -> None:
        number = derive(numbers[source.value], _their_text(s, source, kind)["text"])
        wrong = [each for each in numbers.values() if each != number.value]
        s.call("send_message", to=s.contact(who)["phone"], text=text(f"The {kind} is {number}.", number, lacks=wrong))

    say = [f"Text [{{who}}|someone] the {kind} that {{source:they}} texted me"]
    return Request(say, gold, again=["who"], only_by=_SENDING, reply="I passed it on.")


@template("messages", "contacts", split="test")
def share_number(s: Stage) -> Request:
    whose = s.person("whose", "Whose number?", role="{}'s number")
    named = [whose.value, whose.other and whose.other.value]
    s.person(ask="Who should get it?", among=lambda contact: contact.name not in named, role="send it to {}")

    def gold(whose: Slot, who: Slot) -> None:
        number = s.contact(whose)["phone"]
        s.call("send_message", to=s.contact(who)["phone"], text=text(f"Here's the number: {number}", number))

    say = ["Text [{whose}'s|a contact's] number to [{who}|someone]"]
    return Request(say, gold, again=["who"], only_by=_SENDING, reply="Sent.")
