from datetime import datetime, timedelta

from sandbox.generate.template import Request, Slot, Stage, Value, derive, template, text

_SENDING = ("send_message", "schedule_message")
_LINES: dict[str, tuple[str | list[str], ...]] = {
    "dinner is ready": ("dinner", "ready"),
    "the keys are under the mat": (["keys", "key"], "mat"),
    "I got the tickets": ("tickets",),
    "the parcel arrived": (["parcel", "package"],),
    "I'm at the station": ("station",),
    "we're out of coffee": ("coffee",),
    "the car is fixed": ("car", ["fixed", "repaired"]),
    "I found the charger": ("charger",),
    "practice is cancelled": ("practice", ["cancel", "off"]),
    "the projector works again": ("projector",),
}
_SECRETS = ("locker number", "garage PIN", "alarm code", "room number", "order number", "bike lock code")


def dictated(s: Stage) -> Slot:
    """Draw something to tell someone."""
    options = {line: f'"{line}"' for line in _LINES}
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
    for name, number in zip(names, numbers, strict=False):
        phone, sent = next(each.phone for each in contacts if each.name == name), s.random.randint(900, 4000)
        words = f"Before I forget to tell you, since you asked the other day: the {kind} is {number}."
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
    dictated(s)
    s.day(last=6)
    s.time()

    def gold(who: Slot, words: Slot, day: Slot, time: Slot) -> None:
        when = derive(datetime.combine(day.value, time.value), day, time)
        s.call("schedule_message", to=s.contact(who)["phone"], text=as_told(words), send_at=when)

    say = [
        "Schedule a text[ to {who}][ for {day}][ at {time}][ saying {words}]",
        "Queue a text[ to {who}][: {words}][, for {day}][ at {time}]",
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
    source = s.person("source", "Who texted it?")
    kind, numbers = _texted_secret(s, source)
    s.person(ask="Who should get it?", among=lambda contact: contact.name not in numbers)

    def gold(source: Slot, who: Slot) -> None:
        number = derive(numbers[source.value], _their_text(s, source, kind)["text"])
        wrong = [each for each in numbers.values() if each != number.value]
        s.call("send_message", to=s.contact(who)["phone"], text=text(f"The {kind} is {number}.", number, lacks=wrong))

    say = [f"Text [{{who}}|someone] the {kind} that {{source:they}} texted me"]
    return Request(say, gold, again=["who"], only_by=_SENDING, reply="I passed it on.")


@template("messages", "contacts", split="test")
def share_number(s: Stage) -> Request:
    whose = s.person("whose", "Whose number?")
    named = [whose.value, whose.other and whose.other.value]
    s.person(ask="Who should get it?", among=lambda contact: contact.name not in named)

    def gold(whose: Slot, who: Slot) -> None:
        number = s.contact(whose)["phone"]
        s.call("send_message", to=s.contact(who)["phone"], text=text(f"Here's the number: {number}", number))

    say = ["Text [{whose}'s|a contact's] number to [{who}|someone]"]
    return Request(say, gold, again=["who"], only_by=_SENDING, reply="Sent.")
