import re

from sandbox.generate.template import Request, Slot, Stage, Value, derive, template, text

_GOODS = ("butter", "lemons", "olive oil", "yogurt", "garlic", "honey", "tortillas", "basil", "oat bran", "cumin")
_FOLDERS = ("Clients", "Follow-ups", "Projects", "Reference", "Planning", "Minutes", "Keep")
_PACKING = {
    "Camping": ("tent", "matches", "flashlight", "stove", "rope"),
    "Beach day": ("towels", "sunscreen", "cooler", "frisbee", "goggles"),
    "Painting": ("brushes", "primer", "tape", "ladder", "sandpaper"),
    "Ski trip": ("gloves", "helmet", "scarf", "boots", "thermos"),
    "Picnic": ("blanket", "cups", "corkscrew", "plates", "grapes"),
}


def _grocery_list(s: Stage) -> Slot:
    titles = [note.title for note in s.app("notes").notes if note.title.endswith("groceries") and not note.trashed]
    options = {title: [f"my {title.lower()} note", f"the {title.lower()} checklist"] for title in titles}
    return s.slot("note", options, "Weekly or party groceries?", asks=["which", "weekly"], vague="my groceries note")


def _find(s: Stage, note: Slot) -> Value:
    return s.call("search_notes", query="groceries").one(title=note)


@template("notes")
def add_to_list(s: Stage) -> Request:
    _grocery_list(s)
    first = s.slot("item", _GOODS, "What should I add?", asks=["what", "item"], noun="ingredient")

    def gold(note: Slot, item: Slot) -> None:
        row = s.call("edit_note_checklist", note_id=_find(s, note)["id"], add=[item])
        if not item.paths:  # else it may have come from a second note
            s.mention("note", row)

    def amend(item: Slot) -> None:
        s.mention("note", s.call("edit_note_checklist", note_id=s.topic["id"], add=[item], remove=[first]))

    say = [
        "Add [{item}|something] to {note}",
        "Put [{item}|one more thing] on {note}",
        "We need [{item}|something else], (add that to|put that on) {note}",
    ]
    only_by = ["edit_note_checklist", "update_note", "create_note"]
    return Request(say, gold, amend=amend, again=["item", "note"], only_by=only_by, reply="It's on the list.")


@template("notes")
def which_room(s: Stage) -> Request:
    rooms = {
        note.title.removeprefix("Meeting with "): int(found[1])
        for note in s.app("notes").notes
        if (found := re.search(r"room (\d+)", note.body)) and note.title.startswith("Meeting with ")
    }
    firsts = [name.split()[0] for name in rooms]
    options = {
        name: [name] + [first] * 3 * (firsts.count(first) == 1) for name, first in zip(rooms, firsts, strict=True)
    }
    s.slot("name", options, "The meeting with whom?", asks=["who", "whom", "which", "name"])

    def gold(name: Slot) -> Value:
        row = s.call("search_notes", query=name).one(title=f"Meeting with {name}")
        s.mention("note", row)
        s.rivals(*(room for room in rooms.values() if room != rooms[name.value]))
        return derive(rooms[name.value], row["preview"])

    say = [
        "(Which|What) room am I meeting {name} in next? (Check|It's in) my notes",
        "What room is in my note on the meeting with {name}?",
        "Check my notes: which room next time with {name}?",
    ]
    return Request(say, gold, again=["name"], reply="Room {answer}.")


@template("notes", follows="note")
def file_it(s: Stage) -> Request:
    s.slot("folder", {name: f'"{name}"' for name in _FOLDERS}, "What should it be called?", asks=["called", "name"])

    def gold(folder: Slot) -> None:
        s.call("create_note_folder", name=folder)
        s.mention("note", s.call("update_note", note_id=s.topic["id"], folder=folder))

    say = [
        "(Move|Put) that note into a new folder called {folder}",
        "Make a notes folder named {folder} and move that note there",
        "File that note in a new folder[ called {folder}|, I have a name in mind]",
    ]
    return Request(say, gold, reply="I moved it there.")


@template("notes", split="test")
def new_checklist(s: Stage) -> Request:
    title = s.pick(_PACKING)
    s.slot("title", {title: f'"{title}"'})
    lists = [tuple(s.random.sample(_PACKING[title], count)) for count in (2, 3)]
    options = {each: f"{', '.join(each[:-1])} and {each[-1]}" for each in lists}
    s.slot("items", options, "What should be on it?", asks=["what", "items"])

    def gold(title: Slot, items: Slot) -> None:
        s.call("create_note", title=title, checklist=items)

    say = [
        "(Make|Start) a checklist note called {title} with [{items}|a few things]",
        "New note {title}, with a checklist of [{items}|some things]",
        "Create a {title} checklist in my notes[: {items}| with a few items]",
    ]
    return Request(say, gold, only_by=["create_note"], reply="The checklist is in your notes.")


@template("notes", "messages", "contacts", split="test")
def text_what_is_left(s: Stage) -> Request:
    _grocery_list(s)
    s.person(ask="Who should I text?")

    def gold(note: Slot, who: Slot) -> None:
        items = s.call("read_note", note_id=_find(s, note)["id"])["checklist"].rows()
        left = [item["text"] for item in items if not item.value["checked"]]
        bought = [item.value["text"] for item in items if item.value["checked"]]
        words = text(f"Still to buy: {', '.join(item.value for item in left)}.", *left, lacks=bought)
        s.call("send_message", to=s.contact(who)["phone"], text=words)

    say = [
        "Text [{who}|someone] (just|only) the (unchecked|unticked) items (on|from) {note}",
        "Send [{who}|someone] a text with only what's still unchecked on {note}",
    ]
    return Request(say, gold, again=["who"], only_by=["send_message", "schedule_message"], reply="Sent.")
