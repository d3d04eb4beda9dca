from sandbox.generate.template import Request, Slot, Stage, Value, derive, template, text

_THINGS = ("gym locker", "library card", "frequent flyer", "storage unit", "bike frame", "insurance policy", "ski pass")
_ALLERGIES = ("peanuts", "shellfish", "penicillin", "sesame", "latex", "kiwi")
_SAVING = ("add_archival_memory", "add_core_memory", "replace_memory")


def _unknown(s: Stage) -> list[str]:
    known = " ".join(entry.text for entry in s.app("memory").archival)
    return [thing for thing in _THINGS if thing not in known]


def _number(s: Stage) -> Slot:
    numbers = map(str, s.random.sample(range(10000, 99999), 64))
    return s.slot("number", numbers, "What's the number?", asks=["number"], noun="number")


def _remembered(s: Stage) -> dict[str, str]:
    """Plant three of the user's numbers, draw `thing` from them, and return them."""
    s.require(_unknown(s)[2:])
    numbers = {thing: str(s.random.randrange(1100, 9999)) for thing in s.random.sample(_unknown(s), 3)}
    s.require(len(set(numbers.values())) == 3)
    for thing, number in numbers.items():
        s.plant("memory.archival", text=f"The user's {thing} number is {number}.")
    s.slot("thing", {thing: f"my {thing} number" for thing in numbers}, "Which one?", asks=["which", "what"])
    return numbers


def _entry(s: Stage, thing: Slot) -> Value:
    return s.call("search_archival_memory", query=thing).one(lambda row: thing.value in row["text"])


@template("memory")
def remember(s: Stage) -> Request:
    s.slot("thing", [s.pick(_unknown(s))])
    _number(s)

    def gold(thing: Slot, number: Slot) -> None:
        entry = text(f"The user's {thing} number is {number}.", thing, number)
        s.mention("entry", s.call("add_archival_memory", text=entry))

    say = ["Remember my {thing} number[ is {number}]", "Remember [{number} as |]my {thing} number for next time"]
    return Request(say, gold, reply="I'll remember that.")


@template("memory")
def recall(s: Stage) -> Request:
    numbers = _remembered(s)

    def gold(thing: Slot) -> Value:
        entry = _entry(s, thing)
        s.mention("entry", entry)
        s.rivals(*(number for other, number in numbers.items() if other != thing.value))
        return derive(numbers[thing.value], entry["text"])

    say = ["What's {thing} again? I told you once", "I had you remember {thing}. What is it?"]
    return Request(say, gold, again=["thing"], reply="It's {answer}.")


@template("memory", follows="entry")
def forget_it(s: Stage) -> Request:
    def gold() -> None:
        s.call("delete_memory", memory_id=s.topic["id"])

    say = ["(Delete|Erase) that from your memory", "I don't want that stored. Delete it"]
    return Request(say, gold, only_by=["delete_memory", "replace_memory"], reply="It's forgotten.")


@template("memory", split="test")
def update(s: Stage) -> Request:
    numbers = _remembered(s)
    _number(s)

    def gold(thing: Slot, number: Slot) -> None:
        entry = text(f"The user's {thing} number is {number}.", thing, number, lacks=[numbers[thing.value]])
        s.call("replace_memory", memory_id=_entry(s, thing)["id"], text=entry)

    say = [
        "In your memory, replace [{thing}|one of my numbers][ with {number}]",
        "Overwrite {thing} in your memory[ with {number}]",
    ]
    return Request(say, gold, only_by=_SAVING, reply="It's updated.")


@template("memory", split="test")
def keep_in_core(s: Stage) -> Request:
    s.slot("allergy", _ALLERGIES, "What are you allergic to?")

    def gold(allergy: Slot) -> None:
        s.call("add_core_memory", text=text(f"The user is allergic to {allergy}.", ["allerg", "allergy"], allergy))

    say = [
        "(Put|Save) [that I'm allergic to {allergy}|my allergy] in core memory",
        "For your core memory: I'm allergic to {allergy}",
    ]
    return Request(say, gold, reply="I'll keep that in mind.")


@template("memory", split="test")
def favourite(s: Stage) -> Request:
    s.slot("kind", {kind: f"my favorite {kind}" for kind in ("drink", "fruit", "sport")})

    def gold(kind: Slot) -> Value:
        entry = s.call("read_core_memory").one(lambda row: f"favourite {kind} " in row["text"])["text"]
        return derive(entry.value.split()[-1].rstrip("."), entry)

    return Request(["What did I tell you {kind} is?", "What do you have saved as {kind}?"], gold, again=["kind"])
