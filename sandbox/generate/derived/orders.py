"""From a tool's name and inputs to the order that a person would give, such as "issue a refund of $20"."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile

from sandbox.generate.derived.phrases import Phrases, name_of, one
from sandbox.generate.derived.probing import Survey, Writer
from sandbox.generate.derived.references import preposition
from sandbox.generate.derived.resources import Field, Resource, plural, words_of
from sandbox.generate.derived.vocabulary import PEOPLE, UNCOUNTED, UNITS, VERBS, listed

CHANGING = listed("change, edit, modify, patch, put, replace, set, update")
DIRECTIONS = listed("destination, from, into, source, target, to")
_CREATING = listed("add, create, insert, make, new")
_DELETING = listed("del, delete, destroy, drop, erase, purge, remove")
_SENDING_ON = listed("assign, escalate, extend, forward, lend, move, postpone, reassign, rename, reschedule")
_TOWARDS = listed("add, apply, attach, charge, credit, deposit, enroll, invite, link, send, transfer")
_AWAY = listed("deduct, detach, remove, unlink, withdraw")
_PARTICLES = listed("back, down, for, from, in, off, on, out, over, to, up, with")
_WRITINGS = listed("comment, email, message, note, reply, review, sms")
_VERBS = (*CHANGING, *_CREATING, *_DELETING, *_SENDING_ON, *_TOWARDS, *_AWAY, *VERBS)
_NOISE = listed("a, an, api, by, id, the, using, v")


@dataclass(frozen=True)
class ToolVerb:
    """A tool's name, read as an order: `send_invoice_reminder` is to "send" a "reminder", for some invoice."""

    verb: str
    thing: str


def deed_of(writer: Writer, description: str, survey: Survey) -> ToolVerb | None:
    """Read the order from the tool's name, or else from its description or what it was seen to do."""
    resources = survey.resources
    made = next((resources[each] for each in writer.adds if not resources[each].row.append_only), None)
    own = writer.subject.names if writer.subject else set()
    headings = {survey.app, *own, *(each.plural.split()[-1] for each in resources.values())}
    words = [word for word in words_of(writer.tool) if word not in _NOISE and not word.isdigit()]
    if words[1:] and words[0] in ("post", "put", "patch") and words[1] in headings:
        words = words[1:]
    while words and (words[0] in headings or (made and words[0] in made.names and words[-1] in _CREATING)):
        words = words[1:]
    described = [each.lower() for each in re.findall(r"[A-Za-z]+", description.partition(".")[0])]
    if not (words := _from_the_verb(words, described, on_a_row=bool(own))) and not (
        writer.removes or writer.sets or made
    ):
        return None
    verb = words[0] if words else "delete" if writer.removes else "create" if made else "update"
    parents = {word for each in writer.own if each.target for word in resources[each.target].names}
    rest = [word for word in words[1:] if word not in own | parents]
    if made and ((verb in _CREATING and made.names >= {*rest}) or not (rest or writer.subject)):
        rest = made.noun.split()
    if verb in CHANGING:
        return ToolVerb(verb, " ".join(rest)) if writer.sets or (writer.subject and len(rest) in (1, 2)) else None
    return ToolVerb(verb, " ".join(rest)) if (rest or writer.subject) and len(rest) <= 3 else None


def _from_the_verb(name: list[str], described: list[str], *, on_a_row: bool) -> list[str]:
    """Return a verb and the words that it governs, from a tool's name or else its description. A guess is no order."""
    opening = described[:1] and [described[0], described[0].removesuffix("s"), described[0].removesuffix("es")]
    if name and (name[0] in (*_VERBS, *opening) or (on_a_row and not name[1:] and len(name[0]) > 3)):
        return name
    for at, word in enumerate(name):
        if word in _VERBS:  # as in `chat_send_message` or `refunds_create`
            return [word, *(name[at + 1 :] or [name[at - 1].removesuffix("s")])]
    verbs = [word for word in opening if word in _VERBS]
    if not (verbs and described[1:2] in (["a"], ["an"], ["the"], ["one"])):
        return []
    thing = list(takewhile(lambda word: word not in (*_PARTICLES, *_NOISE, "of", "that", "and", "or"), described[2:]))
    return [verbs[0], *(word for word in thing if word not in ("new", "existing", "single"))]


@dataclass
class Order:
    """The words for one call. Each part of the sentence takes the inputs that it uses out of `left`."""

    writer: Writer
    deed: ToolVerb
    row: str
    """The words or slot for the row that the tool is given."""
    left: dict[str, Field]
    """The other slots, by name."""
    resources: Mapping[str, Resource]

    def phrases(self) -> Phrases:
        row, subject = self.row, self.writer.subject
        if self.writer.removes and self.deed.verb in _DELETING and not self.left:
            train = [f"Delete {row}", f"Remove {row}", f"(I need you to|We need to|Let's) delete {row}"]
            return Phrases(train, [f"I (want|need) {row} deleted"])
        order = (subject and (self._with_two_objects(subject) or self._on_the_row())) or self._of_a_thing()
        for name in list(self.left):
            if link := self._link(self.left[name]):
                order += _clause(f" {link} {{{name}}}", self.left.pop(name))
        brief, spelled_out, labelled = ("".join(_detail(*each, way) for each in self.left.items()) for way in range(3))
        train = [f"{order}{brief}", f"{order}{spelled_out}", f"(I need you to|We need to|Let's) {order}{spelled_out}"]
        return Phrases(train, [f"(I'd like you to|I want you to|I need to|Help me) {order}{labelled}"])

    @property
    def _role(self) -> tuple[str, ...]:
        """What the tool calls its row, as `from_account` does."""
        return next(iter(self.writer.own)).stem if self.writer.subject else ()

    @property
    def _direction(self) -> str:
        if self.deed.verb in _AWAY or self._role[:1] in (("from",), ("source",)):
            return "from"
        return "to" if self.deed.verb in _TOWARDS else ""

    def _with_two_objects(self, subject: Resource) -> str:
        """Return an order such as "deposit $20 to the account" or "add Dana to the team", if it has that form."""
        verb, thing, way = self.deed.verb, self.deed.thing, self._direction
        for name, field in self.left.items():
            target = self.resources.get(field.target)
            if field.words == ("amount",) and thing in ("", "money", "funds"):
                return f"{verb} {self._object(name, 'some money')} {way or 'on'} {self.row}"
            if target and way and not thing and not target.person and field.words[0] not in DIRECTIONS:
                return f"{verb} {self.row} {way} {self._object(name, one(target.noun))}"
            if target and way and self._names(field):
                return f"{verb} {self._object(name, one(target.noun))} {way} {self.row}"
            if field.kind == "count" and way and any(name_of(each) == thing for each in subject.fields.values()):
                return f"{verb} {self._object(name, 'some')} {way} the {thing} of {self.row}"
            if field.kind == "text" and thing == "to" and verb not in _WRITINGS:
                return f"{verb} {self._object(name, 'some text')} to {self.row}"
            if way and thing in (about := name_of(field), plural(about)) and field.kind != "text":
                return f"{verb} {self._object(name, one(about), f'the {about} ')} {way} {self.row}"
        return ""

    def _on_the_row(self) -> str:
        """Return an order whose object is the row, such as "check out the book", if it has that form."""
        verb, thing = self.deed.verb, self.deed.thing
        if not thing or (verb in _SENDING_ON and any(each.target and self._names(each) for each in self.left.values())):
            return f"{verb} {self.row}"
        if thing in _PARTICLES:
            return f"{verb} {thing} {self.row}"
        if verb in ("mark", "flag", "set") and not self.left:
            return f"mark {self.row} as {thing.removeprefix('as ')}"
        return f"{verb} {self.row} {thing}" if thing.split()[0] in ("to", "as", "for", "from") else ""

    def _of_a_thing(self) -> str:
        """Return an order such as "open a ticket for Dana" or "reset the password for Dana"."""
        verb, subject, way = self.deed.verb, self.writer.subject, self._direction
        thing = " ".join(word for word in self.deed.thing.split() if word not in _PARTICLES)
        is_new = verb not in (*_AWAY, *_DELETING, *CHANGING) and (self.writer.adds or verb in (*_CREATING, *_TOWARDS))
        words = one(thing) if is_new else thing if thing.startswith("all ") else f"the {thing}"
        for name in [name for name, each in self.left.items() if each.words == ("amount",)]:
            words += _clause(f" of {{{name}}}", self.left.pop(name))
        if verb in _CREATING and thing not in (*_WRITINGS, *UNCOUNTED) and self.writer.adds:
            if subject and preposition(subject) == "in":
                return f"(add {words} to|create {words} in) {self.row}"
            verb, way = "(add|create)", ""
        elif verb in _CREATING:
            verb, way = "add", "to"
        if not subject:
            return f"{verb} {words}"
        if self._role and self._role[-1] not in {*subject.names, *subject.key.words} and not way:
            return f"{verb} {words} with {self.row} as the {' '.join(self._role)}"
        way = "for" if verb == "send" and not subject.person else way or preposition(subject)
        return f"{verb} {words} {way} {self.row}"

    def _names(self, field: Field) -> bool:
        """Say whether the thing in the tool's name is this input's row, as the member is in `add_member`."""
        target = self.resources[field.target]
        return {*self.deed.thing.split()} <= {
            *_PARTICLES,
            *field.stem,
            *target.names,
            *(PEOPLE if target.person else ()),
        }

    def _object(self, name: str, vaguely: str, before: str = "") -> str:
        words = f"{before}{{{name}}}"
        return f"[{words}|{vaguely}]" if self.left.pop(name).required else words

    def _link(self, field: Field) -> str:
        """Return the word or two that join an input on, where English has them."""
        (verb, thing), words = (self.deed.verb, self.deed.thing), field.words
        target, person = self.resources.get(field.target), thing.rpartition(" ")[2] in PEOPLE
        alone = len(self.left) == 1
        if words[0] in ("from", "to") and (target or not words[1:]):
            return words[0]
        if target and words[0] in ("destination", "target", "into"):
            return "into" if verb == "merge" else "to"
        if target and (words == target.key.words or field.stem[-1] in target.names):
            return "to" if verb in _SENDING_ON else preposition(target)
        if verb in _SENDING_ON and alone and field.required and field.kind not in ("text", "count"):
            return "to"
        if field.kind == "text" and alone and {thing, verb} & {*_WRITINGS}:
            return "saying"
        if thing and not person and not self.writer.subject and words[1:] == ("name",) and words[0] in PEOPLE:
            return "for"
        links = {"name": "named"} if person else {"name": "called", "title": "titled"}
        links |= {"subject": "with the subject", "code": "with the code"}
        return links.get(" ".join(words), "") if thing else ""


def _detail(name: str, field: Field, way: int) -> str:
    about, slot = name_of(field), f"{{{name}}}"
    if about in UNITS:
        return _clause(f", {slot}", field)
    brief = f", due {slot}" if about == "due date" else f", {about} {slot}"
    return _clause((brief, f". The {about} is {slot}", f". {about[0].upper()}{about[1:]}: {slot}")[way], field)


def _clause(words: str, field: Field) -> str:
    """The user may leave out only what the tool cannot do without, or the agent would have no reason to ask."""
    return f"[{words}]" if field.required else words
