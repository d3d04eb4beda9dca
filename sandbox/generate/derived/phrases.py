"""How a user asks about a row or for a change to it, in the notation of `Request.say`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sandbox.generate.derived import vocabulary
from sandbox.generate.derived.references import preposition
from sandbox.generate.derived.resources import Field, Resource, words_of

_SPELLINGS = {"id": "ID", "isbn": "ISBN", "qty": "quantity", "sku": "SKU", "url": "URL"}
_ADJECTIVE = re.compile(
    r"\w+(ed|ive|ble|lic|ent|ete|den|zen|ken)|done|open|paid|private|read|unread|favou?rite|overdue|online|lost|due"
)


@dataclass(frozen=True)
class Phrases:
    """Each split has phrasings of its own."""

    train: Sequence[str]
    test: Sequence[str]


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
    if owned := _owned(field):
        state = f"{'having' if on else 'not having'} {owned}"
        return Phrases([f"Mark {row} as {state}"], [f"I (want|need) {row} marked as {state}"])
    about, state = name_of(field), "on" if on else "off"
    return Phrases([f"(Turn|Switch) {about} {state} for {row}"], [f"I want {about} turned {state} for {row}"])


def question(resource: Resource, field: Field, row: str, target: Resource | None) -> Phrases:
    about = name_of(field)
    if field.kind == "flag" and (owned := _owned(field)):
        return Phrases([f"Does {row} have {owned}?"], [f"(Tell me|I forget), does {row} have {owned}?"])
    if field.kind == "flag":
        state = f"{row} {adjective}" if (adjective := _adjective(field)) else f"{about} turned on for {row}"
        return Phrases([f"Is {state}?", f"Quick check: is {state}?"], [f"(Tell me, is|I forget, is) {state}?"])
    if field.kind == "day" and field.words[1:] == ("on",) and (done := field.words[0]).endswith("ed"):
        return Phrases([f"(When|On what date) was {row} {done}?"], [f"Tell me when {row} was {done}"])
    if field.kind == "count" and one(about) == about and about not in vocabulary.UNCOUNTED:
        return Phrases([f"How many {about} does {row} have?"], [f"Tell me how many {about} {row} has"])
    if about == "due date":
        return Phrases([f"When is {row} due?", f"What's the due date (on|for) {row}?"], [f"Tell me when {row} is due"])
    if target and not target.person and (target.noun.endswith(about) or field.words == target.key.words):
        about, where = target.noun, preposition(target)
        return Phrases([f"Which {about} is {row} {where}?"], [f"Tell me which {about} {row} (is {where}|belongs to)"])
    asks = "Who" if field.kind == "person" or (target and target.person) else "What"
    whose = _whose(resource, about, row)
    return Phrases([f"{asks}('s| is) {whose}?", f"(Look up|Find) {whose}"], [f"(Tell me|I need to know) {whose}"])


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
    if words == ["reply", "to"]:
        return "reply-to address"
    if words[1:] and words[-1] in vocabulary.UNITS:
        words.pop()
    elif words[-1] in ("at", "on") and words[1:]:
        words[-1] = "time" if field.kind in ("moment", "stamp") else "date"
    elif words in (["due"], ["phone"]) or (field.kind == "money" and words[-1].endswith("ed")):
        words.append({"due": "date", "phone": "number"}.get(words[-1], "amount"))
    outer = [word for part in field.path[:-1] if isinstance(part, str) for word in words_of(part)]
    if words in (["name"], ["id"]) and outer and field.path[-1] != 0:
        words = [outer[-1].removesuffix("s"), *words]
    return " ".join(_SPELLINGS.get(word, word) for word in words)


def one(noun: str) -> str:
    if noun in vocabulary.UNCOUNTED or (noun.endswith("s") and not noun.endswith(("ss", "us"))):
        return noun
    return f"{'an' if re.match('[aeio]|u(?!s[ae]|ni)|hour', noun) else 'a'} {noun}"


def _whose(resource: Resource, about: str, row: str) -> str:
    if resource.person and not resource.scope:
        return f"{row}'s {about}" if "[" not in row else f"the {about} for {row}"
    return f"the {about} (of|for) {row}"


def _owned(field: Field) -> str:
    return one(" ".join(field.words[1:])) if field.words[0] == "has" and field.words[1:] else ""


def _adjective(field: Field) -> str:
    words = field.words[field.words[0] == "is" :]
    is_a_state = field.words[0] == "is" or words[0] == "in" or (not words[1:] and _ADJECTIVE.fullmatch(words[0]))
    return " ".join(words) if is_a_state else ""
