"""Leaving a slot's value to be found: in a text, an email, a note, a file, or a long chat that the user pastes."""

from collections.abc import Callable, Mapping
from datetime import timedelta

from sandbox.generate.draft import PlacedRequest
from sandbox.generate.tracked import Slot, Value

_FIRST = ("Ansel", "Bruna", "Caspar", "Dalia", "Emeka", "Farida", "Goran", "Idris", "Junko", "Kavya", "Lorcan", "Nuno")
_LAST = ("Abara", "Brandt", "Castell", "Duarte", "Eklund", "Farouk", "Galloway", "Hirano", "Iqbal", "Kovac")
_OCCASIONS = ("Reunion", "Retreat", "Fundraiser", "Recital", "Housewarming", "Offsite", "Regatta", "Tournament")
_STATED = ("The {noun} is {value}.", "About the {noun}: {value}.", "For the {noun}, go with {value}.")
_CHANGED = ("Change of plan, the {noun} is now {value}.", "Ignore my last one. New {noun}: {value}.")
_OPENINGS = (
    "Sorry for the slow answer, it has been a very busy week over here.",
    "I have finally heard back from everyone who needed to be asked.",
    "Good to see you the other day, and thanks again for all the help.",
)
_CHATTER = (
    "did anyone end up watching that documentary/I keep meaning to, is it any good/honestly better than I hoped",
    "the train was packed again/same here, I gave up and walked/that sounds exhausting",
    "who has my blue umbrella/not me, sorry/check the back of the car/found it, never mind",
    "we should do this more often/agreed, it has been ages/let's not leave it so long again",
    "my sourdough has finally risen/photos or it didn't happen/too late, we ate it",
    "the neighbors are renovating again/oh no, how loud is it/I can hear it with headphones on",
    "has anybody tried the new bakery/the queue put me off/the cinnamon buns are worth it/noted, thanks",
    "my cat knocked the plant over/again? that poor plant/it has survived worse",
    "still looking for a decent podcast/what are you in the mood for/anything but true crime",
    "is it raining where you are/pouring/sunny here, sorry/show-off",
    "I finally finished that book/and the ending?/no spoilers please/I'm saying nothing",
    "does anyone know a good plumber/I had one but he retired/I'll ask my sister",
    "went for a run before work/who are you and what did you do with my friend/it won't last",
    "sorry, just catching up on all this/you didn't miss much/speak for yourself",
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
    phone = f"+1{stage.pick((213, 305, 415, 646, 773))}55501{stage.random.randrange(100):02}"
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
    for age, line in enumerate(_lines(task, slot)):
        sent = stage.now - timedelta(minutes=stage.random.randint(40, 90) + 100 * age)
        stage.plant("mail.emails", **about, to=[own], subject=subject, body=f"{stage.pick(_OPENINGS)} {line}", at=sent)
    latest = stage.call("search_emails", sender=first)["items"][0]
    words = stage.pick((f"the {slot.noun} {first} emailed me", f"the {slot.noun} in {first}'s latest email"))
    return words, stage.call("read_email", email_id=latest["id"])["email"]["body"]


def _occasions(task: PlacedRequest, slot: Slot) -> list[tuple[str, str]]:
    """Return a title and a text for the right value, and for a look-alike."""
    taken = str(task.draft.live.data).lower()
    titles = [title for title in _OCCASIONS if title.lower() not in taken]
    task.stage.require(titles[1:])
    right, wrong = task.draft.dice.sample(titles, 2)
    start = f"Things to keep in mind, so that I don't have to ask everyone again.\n{slot.noun.capitalize()}: "
    return [(title, start + each.written) for title, each in ((right, slot), (wrong, slot.other)) if each]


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
    people, talks = dice.sample(_FIRST, 4), dice.sample(_CHATTER, dice.randint(36, 56), counts=[4] * len(_CHATTER))
    chat = [
        f"{who}: {line}" for talk in talks for who, line in zip(dice.sample(people, 4), talk.split("/"), strict=False)
    ]
    for at, line in zip(sorted(dice.sample(range(len(chat)), 2), reverse=True), _lines(task, slot), strict=False):
        chat.insert(at, f"{people[0]}: {line}")
    dice.bits += 40
    return "\n".join(chat)
