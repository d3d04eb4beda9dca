"""What a user says to have a tool used, in the notation of `Request.say`. Each split has phrasings of its own."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sandbox.generate.derived import vocabulary
from sandbox.generate.derived.probing import Survey, Writer
from sandbox.generate.derived.references import preposition
from sandbox.generate.derived.resources import Field, Resource, words_of

CREATING = ("add", "create", "insert", "make", "new")
CHANGING = ("change", "edit", "modify", "patch", "put", "replace", "set", "update")
_DELETING = ("del", "delete", "destroy", "drop", "erase", "purge", "remove")
_SENDING_ON = (
    "assign",
    "escalate",
    "extend",
    "forward",
    "lend",
    "move",
    "postpone",
    "reassign",
    "rename",
    "reschedule",
)
_TOWARDS = ("add", "apply", "attach", "charge", "credit", "deposit", "enroll", "invite", "link", "send", "transfer")
_AWAY = ("deduct", "detach", "remove", "unlink", "withdraw")
_PARTICLES = ("back", "down", "in", "off", "on", "out", "over", "to", "up", "with", "for", "from")
_WRITINGS = ("comment", "email", "message", "note", "reply", "review", "sms")
_UNCOUNTED = ("access", "credit", "feedback", "funds", "money", "stock", "time", "water")
_NOISE = ("a", "an", "api", "by", "id", "the", "using", "v")
_ADJECTIVE = re.compile(
    r"\w+(ed|ive|ble|lic|ent|ete|den|zen|ken)|done|open|paid|private|read|unread|favou?rite|overdue|online|lost|due"
)


@dataclass(frozen=True)
class Phrases:
    train: Sequence[str]
    test: Sequence[str]


@dataclass(frozen=True)
class Deed:
    """A tool's name, read as an order: `send_invoice_reminder` is to "send" a "reminder" for some invoice."""

    verb: str
    thing: str


def deed_of(writer: Writer, description: str, survey: Survey) -> Deed | None:
    """Read the order from the tool's name, or else from its description or what it was seen to do."""
    resources = survey.resources
    tables = {word for each in resources.values() for word in each.plural.split()[-1:]} | {survey.app}
    made = next((resources[each] for each in writer.adds if not resources[each].row.append_only), None)
    own = writer.subject.names if writer.subject else set()
    words = [word for word in words_of(writer.tool) if word not in _NOISE and not word.isdigit()]
    if words[1:] and words[0] in ("post", "put", "patch") and words[1] in tables | own:
        words = words[1:]
    while words and (words[0] in tables | own or (made and words[0] in made.names and words[-1] in CREATING)):
        words = words[1:]
    described = re.match(r"(?i)([a-z]+?(?:ss)?)s? (?:an?|the|one) ", description)
    if described and (not words or len(words[0]) < 3 or any(map(str.isdigit, words_of(writer.tool)[1:2]))):
        words = [described[1].lower()]
    verb = words[0] if words else "delete" if writer.removes else "create" if made else "update" if writer.sets else ""
    parents = {word for each in writer.own if each.target for word in resources[each.target].names}
    rest = [word for word in words[1:] if word not in own | parents]
    if (made and verb in CREATING and not set(rest) - made.names) or (not (rest or writer.subject) and made):
        rest = made.noun.split()
    if verb in CHANGING and not (writer.sets or rest):
        return None
    if not verb or not (rest or writer.subject) or (len(rest) > 3 and verb not in CHANGING):
        return None
    return Deed(verb, " ".join(rest))


def command(
    writer: Writer, deed: Deed, row: str, inputs: Mapping[str, Field], resources: Mapping[str, Resource]
) -> Phrases:
    """Word a call that makes, removes or acts on a row.

    Args:
        writer: The tool.
        deed: What its name orders.
        row: The words or slot for the row that it is given.
        inputs: The other slots, by name.
        resources: The app's tables.
    """
    if writer.removes and deed.verb in _DELETING and not inputs:
        return Phrases(
            [f"(Delete|Remove) {row}", f"(Please|I need you to) delete {row}"], [f"I (want|need) {row} deleted"]
        )
    left = dict(inputs)
    order = _order(writer, deed, row, left, resources)
    order += "".join([_attached(name, left, deed, resources) for name in list(left)])
    brief, spelled_out, listed = ("".join(_detail(*each, style) for each in left.items()) for style in range(3))
    train = [f"{order}{brief}", f"{order}{spelled_out}", f"(I need you to|We need to|Let's) {order}{spelled_out}"]
    return Phrases(train, [f"(I'd like you to|I want you to|I need to|Help me) {order}{listed}"])


def change(resource: Resource, field: Field, row: str) -> Phrases:
    """Word setting one field to the slot `value`."""
    about, value = name_of(field), "[ to {value}]"
    if resource.label == (field.name,) and field.kind == "name" and not resource.person:
        return Phrases([f"Rename {row}{value}"], [f"I want {row} (renamed|to be renamed){value}"])
    whose = _whose(resource, about, row)
    train = [f"(Change|Set|Update) {whose}{value}", f"For {row}, (change|set) the {about}{value}"]
    return Phrases(train, [f"{whose[0].upper()}{whose[1:]} (should be|needs to be) [{{value}}|changed]"])


def switch(field: Field, row: str, on: bool) -> Phrases:
    if adjective := _adjective(field):
        state = adjective if on else f"not {adjective}"
        return Phrases([f"(Mark|Set) {row} as {state}"], [f"I (want|need) {row} marked as {state}"])
    about, state = name_of(field), "on" if on else "off"
    return Phrases([f"(Turn|Switch) {about} {state} for {row}"], [f"I want {about} turned {state} for {row}"])


def question(resource: Resource, field: Field, row: str, target: Resource | None) -> Phrases:
    about = name_of(field)
    if field.kind == "flag":
        state = f"{row} {adjective}" if (adjective := _adjective(field)) else f"{about} turned on for {row}"
        return Phrases([f"Is {state}?", f"Quick check: is {state}?"], [f"(Tell me, is|I forget, is) {state}?"])
    if field.kind == "day" and field.words[1:] == ("on",) and (done := field.words[0]).endswith("ed"):
        return Phrases([f"(When|On what date) was {row} {done}?"], [f"Tell me when {row} was {done}"])
    if about == "due date":
        return Phrases([f"When is {row} due?", f"What's the due date (on|for) {row}?"], [f"Tell me when {row} is due"])
    if target and not target.person and (target.noun.endswith(about) or field.words == target.key.words):
        about, where = target.noun, preposition(target)
        return Phrases([f"Which {about} is {row} {where}?"], [f"Tell me which {about} {row} (is {where}|belongs to)"])
    whose, asks = (
        _whose(resource, about, row),
        "Who" if field.kind == "person" or (target and target.person) else "What",
    )
    return Phrases(
        [f"{asks}('s| is) {whose}?", f"(Look up|Find) {whose}"], [f"(Tell me|I need to know) {whose}"]
    )


def count(things: str, holder: Resource | None) -> Phrases:
    """Word counting rows: all that there are, or those of the slot `parent`."""
    if not holder:
        return Phrases([f"How many {things} (are there|do we have)?"], [f"(Count the|Tell me the number of) {things}"])
    where = preposition(holder)
    asked = "does {parent} have" if holder.person else f"are there {where} {{parent}}"
    return Phrases([f"How many {things} {asked}?"], [f"(Count the|Tell me the number of) {things} {where} {{parent}}"])


def name_of(field: Field) -> str:
    """Return what a person calls a field: `water_ml` is the water, and `shipped_on` the shipped date."""
    words = [word for word in (field.stem if field.target else field.words) if word != "new"] or list(field.words)
    if field.path[-1] == 0:
        words[-1] = words[-1].removesuffix("s") if not words[-1].endswith(("ss", "us")) else words[-1]
    if words[1:] and words[-1] in vocabulary.UNITS:
        words.pop()
    elif words[-1] in ("at", "on") and words[1:]:
        words[-1] = "time" if field.kind in ("moment", "stamp") else "date"
    elif words in (["due"], ["phone"]) or (field.kind == "money" and words[-1].endswith("ed")):
        words.append({"due": "date", "phone": "number"}.get(words[-1], "amount"))
    outer = [word for part in field.path[:-1] if isinstance(part, str) for word in words_of(part)]
    if words in (["name"], ["id"]) and outer and field.path[-1] != 0:
        words = [outer[-1].removesuffix("s"), *words]
    return " ".join(
        {"qty": "quantity", "url": "URL", "id": "ID", "sku": "SKU", "isbn": "ISBN"}.get(w, w) for w in words
    )


def one(noun: str) -> str:
    if noun in _UNCOUNTED or (noun.endswith("s") and not noun.endswith(("ss", "us"))):
        return noun
    return f"{'an' if re.match('[aeio]|u(?!s[ae]|ni)|hour', noun) else 'a'} {noun}"


def _order(writer: Writer, deed: Deed, row: str, left: dict[str, Field], resources: Mapping[str, Resource]) -> str:
    """Return the verb with its objects, taking from `left` the inputs that they use up."""
    verb, thing, subject = deed.verb, deed.thing, writer.subject
    role = next(iter(writer.own)).stem if subject else ()
    amount = next((name for name, each in left.items() if each.words == ("amount",) and each.required), "")
    other = next((name for name, each in left.items() if each.target and each.required), "")
    towards = "from" if verb in _AWAY or role[:1] in (("from",), ("source",)) else "to" if verb in _TOWARDS else ""
    if amount and thing in ("", "money", "funds") and subject:
        del left[amount]
        return f"{verb} [{{{amount}}}|some money] {towards or 'on'} {row}"
    if (
        subject
        and other
        and thing.split()[:1] != ["a"]
        and towards
        and set(thing.split()) - {*_PARTICLES} <= _words_for(left[other], resources)
    ):
        target = resources[left.pop(other).target]
        if not thing and not target.person:
            return f"{verb} {row} {towards} [{{{other}}}|{one(target.noun)}]"
        return f"{verb} [{{{other}}}|{one(target.noun)}] {towards} {row}"
    if subject and (
        not thing
        or (other and set(thing.split()) - {*_PARTICLES} <= _words_for(left[other], resources) and verb in _SENDING_ON)
    ):
        return f"{verb} {row}"
    if subject and thing == "to" and verb not in _WRITINGS and [each.kind for each in left.values()] == ["text"]:
        return f"{verb} [{{{left.popitem()[0]}}}|some text] to {row}"
    if subject and thing in _PARTICLES:
        return f"{verb} {thing} {row}"
    if subject and verb in ("mark", "flag", "set") and not left:
        return f"mark {row} as {thing.removeprefix('as ')}"
    if subject and thing.split()[0] in ("to", "as", "for", "from"):
        return f"{verb} {row} {thing}"
    thing = " ".join(word for word in thing.split() if word not in _PARTICLES)
    counted = [name for name, each in left.items() if each.kind == "count" and each.required]
    if subject and towards and counted and any(name_of(each) == thing for each in subject.fields.values()):
        del left[counted[0]]
        return f"{verb} [{{{counted[0]}}}|some] {towards} the {thing} of {row}"
    made = one(thing) if writer.adds or verb in (*CREATING, *_TOWARDS) else f"the {thing}"
    if amount:
        del left[amount]
        made += f"[ of {{{amount}}}]"
    if verb in CREATING:
        verb = "add" if thing in (*_WRITINGS, *_UNCOUNTED) or not writer.adds else "(add|create)"
        towards = "to" if verb == "add" else ""
        if subject and not towards and preposition(subject) == "in":
            return f"(add {made} to|create {made} in) {row}"
    if not subject:
        return f"{verb} {made}"
    if verb == "send" and not subject.person:
        towards = "for"
    if role and role[-1] not in subject.names and not towards:
        return f"{verb} {made} with {row} as the {' '.join(role)}"
    return f"{verb} {made} {towards or preposition(subject)} {row}"


def _words_for(field: Field, resources: Mapping[str, Resource]) -> set[str]:
    target = resources[field.target]
    return {*field.stem, *target.names, *(vocabulary.PEOPLE if target.person else ())}


def _attached(name: str, left: dict[str, Field], deed: Deed, resources: Mapping[str, Resource]) -> str:
    """Return the clause for an input that English joins on with one word, and take it from `left`."""
    field, words = left[name], left[name].words
    target = resources.get(field.target)
    if words[0] in ("from", "to") and (target or not words[1:]):
        link = words[0]
    elif deed.verb in _SENDING_ON and len(left) == 1 and field.required and field.kind not in ("text", "count"):
        link = "to"
    elif target and (words == target.key.words or field.stem[-1] in target.names):
        link = "to" if deed.verb in _SENDING_ON else preposition(target)
    elif words == ("name",) and deed.thing:
        link = "named" if deed.thing.split()[-1] in vocabulary.PEOPLE else "called"
    elif words == ("title",) and deed.thing and deed.thing.split()[-1] not in vocabulary.PEOPLE:
        link = "titled"
    elif field.kind == "text" and len(left) == 1 and {deed.thing, deed.verb} & {*_WRITINGS}:
        link = "saying"
    elif words == ("subject",):
        link = "with the subject"
    else:
        return ""
    del left[name]
    return _optional(f" {link} {{{name}}}", field)


def _detail(name: str, field: Field, style: int) -> str:
    about, slot = name_of(field), f"{{{name}}}"
    brief = f"due {slot}" if about == "due date" else slot if about in vocabulary.UNITS else f"{about} {slot}"
    if about in vocabulary.UNITS:
        return _optional(f", {brief}", field)
    return _optional(
        (f", {brief}", f". The {about} is {slot}", f". {about[0].upper()}{about[1:]}: {slot}")[style], field
    )


def _optional(clause: str, field: Field) -> str:
    """The agent has to ask only for what the tool cannot do without."""
    return f"[{clause}]" if field.required else clause


def _whose(resource: Resource, about: str, row: str) -> str:
    if resource.person:
        return f"{row}'s {about}" if "[" not in row else f"the {about} for {row}"
    return f"the {about} (of|for) {row}"


def _adjective(field: Field) -> str:
    words = field.words[field.words[0] == "is" :]
    is_a_state = field.words[0] == "is" or words[0] == "in" or (not words[1:] and _ADJECTIVE.fullmatch(words[0]))
    return " ".join(words) if is_a_state else ""
