"""Leaving a slot's value to be found: in a text, an email, a note, a file, or a long chat that the user pastes."""

from collections.abc import Callable, Mapping
from datetime import timedelta

from sandbox.generate.chatter import TALKS
from sandbox.generate.draft import PlacedRequest
from sandbox.generate.tracked import Slot, Value
from sandbox.generate.wording import capitalized

_FIRST = ("Ansel", "Bruna", "Caspar", "Dalia", "Emeka", "Farida", "Goran", "Idris", "Junko", "Kavya", "Lorcan", "Nuno")
_LAST = ("Abara", "Brandt", "Castell", "Duarte", "Eklund", "Farouk", "Galloway", "Hirano", "Iqbal", "Kovac")
_OCCASIONS = ("Reunion", "Retreat", "Fundraiser", "Recital", "Housewarming", "Offsite", "Regatta", "Tournament")
_STATED = (
    "The {noun} is {value}.",
    "You asked about the {noun}. It's {value}.",
    "For the {noun}, go with {value}.",
    "Just confirmed the {noun}: {value}.",
    "We settled on {value} for the {noun}.",
    "Before I forget, the {noun} is {value}.",
)
_CHANGED = (
    "Change of plan, the {noun} is now {value}.",
    "Ignore what I said before. The {noun} should be {value}.",
    "Sorry, I had the {noun} wrong. It's {value}.",
    "Correction on the {noun}: make it {value}.",
)
_OPENINGS = (
    "Sorry for the slow answer, it has been a very busy week over here.",
    "I have finally heard back from everyone who needed to be asked.",
    "Good to see you the other day, and thanks again for all the help.",
    "I am writing this between meetings, so forgive me for being brief.",
    "I went back through my notes to make sure that I had this right.",
)
_HEADINGS = (
    "Things to keep in mind, so that I don't have to ask everyone again.",
    "Jotted down after the last phone call, before it slips my mind.",
    "What we have agreed on so far. Everything else is still open.",
    "Copied from the back of an envelope that I am bound to lose.",
)
Found = tuple[str, Value]
"""What the user calls the value, and where gold finds it."""


def _sender(task: PlacedRequest) -> tuple[str, str]:
    """Return a name that is new to the world, so that nothing else they wrote can be meant."""
    stage, taken = task.stage, str(task.draft.live.data) + task.draft.said
    first = stage.pick(name for name in _FIRST if name not in taken)
    return first, f"{first} {stage.pick(_LAST)}"


def _lines(task: PlacedRequest, slot: Slot) -> list[str]:
    """Return what was written about a slot, the latest first. An earlier line has the wrong value."""
    stated = task.stage.pick(_STATED)
    if slot.other and task.draft.dice.random() < 0.6:
        changed = task.stage.pick(_CHANGED)
        return [
            changed.format(noun=slot.noun, value=slot.written),
            stated.format(noun=slot.noun, value=slot.other.written),
        ]
    return [stated.format(noun=slot.noun, value=slot.written)]


def _in_a_text(task: PlacedRequest, slot: Slot) -> Found:
    stage, (first, name) = task.stage, _sender(task)
    phone = f"{stage.town.prefixes[-1]}{stage.random.randrange(100):02}"
    stage.require(phone not in str(task.draft.live.data))
    stage.plant("contacts.contacts", name=name, phone=phone)
    for age, line in enumerate(_lines(task, slot)):
        sent = stage.now - timedelta(minutes=stage.random.randint(40, 90) + 100 * age)
        stage.plant("messages.messages", phone=phone, text=line, at=sent)
    words = stage.pick((f"the {slot.noun} {first} texted me", f"the {slot.noun} from {first}'s text"))
    return words, stage.call("search_messages", query=first)["items"][0]["text"]


def _in_an_email(task: PlacedRequest, slot: Slot) -> Found:
    stage, (first, name) = task.stage, _sender(task)
    about = {"sender": f"{name.lower().replace(' ', '.')}@example.org", "sender_name": name}
    own, subject = stage.app("mail").account.row.address, stage.pick(("Details", "As promised", "Quick update"))
    openings = stage.random.sample(_OPENINGS, 2)
    for age, line in enumerate(_lines(task, slot)):
        sent = stage.now - timedelta(minutes=stage.random.randint(40, 90) + 100 * age)
        stage.plant("mail.emails", **about, to=[own], subject=subject, body=f"{openings[age]} {line}", at=sent)
    latest = stage.call("search_emails", sender=first)["items"][0]
    words = stage.pick((f"the {slot.noun} {first} emailed me", f"the {slot.noun} in {first}'s latest email"))
    return words, stage.call("read_email", email_id=latest["id"])["email"]["body"]


def _occasions(task: PlacedRequest, slot: Slot) -> list[tuple[str, str]]:
    """Return a title and a text for the right value, and for a look-alike."""
    taken = str(task.draft.live.data).lower()
    titles = [title for title in _OCCASIONS if title.lower() not in taken]
    task.stage.require(titles[1:])
    dice, label = task.draft.dice, capitalized(slot.noun)
    both = zip(dice.sample(titles, 2), dice.sample(_HEADINGS, 2), (slot, slot.other), strict=True)
    return [(title, f"{heading}\n{label}: {each.written}") for title, heading, each in both if each]


def _in_a_note(task: PlacedRequest, slot: Slot) -> Found:
    stage, notes = task.stage, _occasions(task, slot)
    for title, body in notes:
        stage.plant("notes.notes", title=title, body=body, edited=stage.now - timedelta(days=1))
    title = notes[0][0]
    note = stage.call("search_notes", query=title).one(title=title)
    return f"the {slot.noun} in my {title} note", stage.call("read_note", note_id=note["id"])["body"]


def _in_a_file(task: PlacedRequest, slot: Slot) -> Found:
    stage, files = task.stage, _occasions(task, slot)
    for title, body in files:
        stage.plant("files.entries", path=f"/home/user/{title.lower()}.txt", text=f"{body}\n")
    name = f"{files[0][0].lower()}.txt"
    return f"the {slot.noun} in ~/{name}", stage.call("read_file", path=f"~/{name}")["text"]


SOURCES: Mapping[str, Callable[[PlacedRequest, Slot], Found]] = {
    "messages": _in_a_text,
    "mail": _in_an_email,
    "notes": _in_a_note,
    "files": _in_a_file,
}


def long_chat(task: PlacedRequest, slot: Slot) -> str:
    """Return a group chat of over a hundred lines, in which the value is settled."""
    dice = task.draft.dice
    people, talks = dice.sample(_FIRST, 4), []
    for *lines, last in dice.sample(TALKS, dice.randint(36, 44)):
        speakers = dice.sample(people, len(lines))
        talks.append([*zip(speakers, lines, strict=True), (speakers[0], last)])
    for at, line in zip(sorted(dice.sample(range(len(talks)), 2), reverse=True), _lines(task, slot), strict=False):
        talks.insert(at, [(people[0], line)])
    dice.bits += 40
    return "\n".join(f"{who}: {line}" for talk in talks for who, line in talk)
