"""Templates for what the probing found: to make, act on, remove, change, ask about and count rows."""

import keyword
from collections.abc import Callable, Collection, Mapping, Sequence
from inspect import Parameter, Signature
from typing import Any

from sandbox.calls import Json
from sandbox.generate.derived import phrases
from sandbox.generate.derived.phrases import Deed, Phrases, name_of, one
from sandbox.generate.derived.probing import Survey, Writer, stored_as
from sandbox.generate.derived.references import Finder, Found, in_dollars, label_of
from sandbox.generate.derived.resources import Field, Record, Resource, nested, words_of
from sandbox.generate.derived.samples import people, samples, ways_to_say
from sandbox.generate.request import Request
from sandbox.generate.stage import Stage
from sandbox.generate.tracked import Slot, Value, derive, either, plain, text

UNSPOKEN = ("other", "stamp", "url", "uuid")
"""Kinds of value that a person gives only where a tool demands one."""
_FOLLOWING_UP = 0.35
"""Every request has a follow-up form, so they would otherwise be in most turns."""
_SHAREABLE = ("choice", "count", "day", "moment", "money", "row", "word")
"""Kinds of value that a second row may be given too."""


class Setting:
    """One request being set up. With `sequel`, its row is the one that the last turn was about."""

    def __init__(self, survey: Survey, stage: Stage, split: str, sequel: bool) -> None:
        self.survey, self.stage, self.split, self.sequel = survey, stage, split, sequel
        self.finder = Finder(stage, survey.app, survey.resources, survey.readers)
        self.slots: dict[str, Slot] = {}

    def command(self, writer: Writer, deed: Deed) -> Request:
        stage, subject = self.stage, writer.subject
        made = next((self.survey.resources[table] for table in writer.adds), None)
        inputs, person = {}, stage.random.choice(people(stage.random)) if made and made.person else ""
        for field in self._inputs(writer):
            name = self._unused("_".join(words_of(field.name)))
            whole_name = field.kind == "name" and field.words[0] in ("name", "full")
            slot = self._value(
                name, field, made or subject, "" if whole_name else person, small=bool(subject), new=made
            )
            inputs[name], person = field, slot.value if whole_name and person else person

        def fits(row: Record) -> bool:
            values = {field: self._plain(self.slots[name]) for name, field in inputs.items()}
            own = {field: row[name] for field, name in writer.own.items()}
            itself = any(field.target and value == next(iter(own.values())) for field, value in values.items())
            return not itself and stage.attempt(writer.tool, **nested(own | values)).wrote

        row = self._row(subject, fits, unsaid=writer.sets.values(), scope=writer.own.values()) if subject else ""

        def gold(**slots: Slot) -> None:
            found = self._found(subject, slots) if subject else None
            values = {field: found[name] for field, name in writer.own.items()} if found else {}
            for name, field in inputs.items():
                # Words that are added to a longer text are graded only if a rule asks for them.
                appended = field.kind == "text" and field not in writer.sets and not writer.adds
                values[field] = text(slots[name], slots[name]) if appended else self._given(slots[name])
            result = self._write(writer, values)
            if made and not made.row.append_only and isinstance(result.value, dict) and made.key.name in result.value:
                self._mention(made, result[made.key.name])
            elif found and not writer.removes and all(each.target != found.resource.table for each in inputs.values()):
                self._mention(found.resource, found.key)

        said = phrases.command(writer, deed, row, inputs, self.survey.resources)
        repeats = all(each.kind in _SHAREABLE and not each.target for each in inputs.values())
        again = ["row"] if subject and repeats else list(inputs) if not subject and len(inputs) == 1 else []
        return self._request(said, gold, again=again, only_by=self._able(writer))

    def change(self, writer: Writer, fields: Sequence[Field]) -> Request:
        stage, subject = self.stage, writer.subject
        assert subject
        parameter = stage.pick(fields)
        name, on = writer.sets[parameter], stage.random.random() < 0.7
        flag = parameter.kind == "flag"
        row = self._row(
            subject, lambda row: not flag or row[name] != on, {name} - {*subject.label}, writer.own.values()
        )
        if not flag:
            current = self._rows_in_play(subject)
            # A value that another tool exists to set would make that tool as fair a choice as this one.
            taken = [each.fixes[name] for each in self.survey.writers if each.subject is subject and name in each.fixes]
            person = label_of(subject, current[0]) if subject.person and parameter.kind == "email" else ""
            unique = subject if name in subject.label else None
            self._value("value", parameter, subject, person, new=unique, avoid=[*taken, current[0][name]], field=name)

        def write(found: Found, value: object) -> None:
            kept = {each: name for each, name in writer.sets.items() if each.required or writer.resets}
            values: dict[Field, object] = {each: found[name] for each, name in writer.own.items()}
            values |= {
                each: found[name]
                for each, name in kept.items()
                if each is not parameter and found.row[name] not in (None, "")
            }
            self._write(writer, values | {parameter: value})
            stage.require(stored_as(plain(value), subject.record(stage.app(self.survey.app), found.key.value)[name]))
            self._mention(subject, found.key)

        def gold(**slots: Slot) -> None:
            write(self._found(subject, slots), on if flag else self._given(slots["value"]))

        def amend(value: Slot) -> None:
            write(self.finder.by_key(subject, stage.topic), self._given(value))

        shown = subject.fields[name]
        said = phrases.switch(shown, row, on) if flag else phrases.change(subject, shown, row)
        again = ["row"] if flag or parameter.kind in _SHAREABLE else []
        return self._request(said, gold, amend=None if flag else amend, again=again, only_by=self._able(writer, name))

    def question(self, resource: Resource, fields: Sequence[Field]) -> Request:
        stage, field = self.stage, self.stage.pick(fields)
        target = self.survey.resources.get(field.target)
        showing = [each for each in self.survey.readers if each.resource is resource and field.name in each.shows]
        scope = min((each.needs.values() for each in showing), key=len)
        row = self._row(resource, lambda row: _is_worth_asking(row[field.name]), [field.name], scope, withheld=False)
        wordings = phrases.question(resource, field, row, target)

        def gold(**slots: Slot) -> object:
            found = self._found(resource, slots)
            value = found[field.name]
            # Nobody asks about what they have just had set.
            stage.require(value.paths and found.key.value not in self.finder.written(resource))
            self._mention(resource, found.key)
            if target:
                parent = self.finder.by_key(target, value)
                return [parent[name] for name in target.label]
            if field.kind == "flag":
                return derive(value.value, found.seen or value)
            return either(value, value.value.replace("_", " ")) if "_" in str(value.value) else value

        return self._request(wordings, gold, again=["row"], reply="" if field.kind == "flag" else "It's {answer}.")

    def count(self, resource: Resource, traits: Sequence[Field]) -> Request:
        stage, rows = self.stage, self.finder.records(resource)
        field = stage.pick(traits) if traits else None
        holder = self.survey.resources.get(field.target) if field else None
        things = resource.plural
        stage.require(field or stage.random.random() < 0.3)  # with nothing to vary, it is always the same question
        if field and holder:
            held = [row[field.name] for row in rows]
            least = stage.random.choice((1, 2, 2))  # or "one" would be a good guess
            self.slots["parent"] = self.finder.slot("parent", holder, lambda row: held.count(row[holder.key.name]) >= least)
        elif field:
            states = {row[field.name]: row[field.name].replace("_", " ") for row in rows if row[field.name]}
            self.slots["status"], things = stage.slot("status", states), f"{things} marked {{status}}"
            if not any(" " in words for words in states.values()):
                things = f"{{status}} {resource.plural}"

        def gold(**slots: Slot) -> Value:
            known = {field.name: self._given(*slots.values())} if field else {}
            seen = self.finder.every(resource, known)
            return derive(len(seen), *seen)

        return self._request(phrases.count(things, holder), gold, again=["parent"], reply="The count is {answer}.")

    def _mention(self, resource: Resource, key: Value) -> None:
        """A key that the user gave may have been withheld in this turn, and is not in the next."""
        self.stage.mention(f"{self.survey.app}.{resource.table}", key if key.paths else derive(key.value))

    def _request(self, said: Phrases, gold: Callable[..., object], **about: Any) -> Request:
        names = [Parameter(name, Parameter.KEYWORD_ONLY) for name in self.slots]
        gold.__dict__["__signature__"] = Signature(names)
        return Request(said.train if self.split == "train" else said.test, gold, **about)

    def _inputs(self, writer: Writer) -> list[Field]:
        """Return what the tool needs, and now and then a little more. A row is not made from nothing."""
        random = self.stage.random
        needed = [each for each in writer.inputs if each.required]
        extra = [
            each
            for each in writer.inputs
            if not each.required and each.kind not in (*UNSPOKEN, "flag", "code", "unknown")
        ]
        extra = [
            each for each in extra if each.words != ("id",) and each.words[-1] not in ("status", "state", "password")
        ]
        if not (needed or writer.subject):
            return extra[:3]
        chosen = random.sample(extra, min(len(extra), random.choice((0, 0, 1, 2)), max(0, 4 - len(needed))))
        return [each for each in writer.inputs if each in needed or each in chosen]

    def _unused(self, name: str) -> str:
        while keyword.iskeyword(name) or name in (*self.slots, "row") or not name.isidentifier():
            name = f"the_{name}"
        return name

    def _value(
        self,
        name: str,
        parameter: Field,
        resource: Resource | None,
        person: str,
        *,
        small: bool = False,
        new: Resource | None = None,
        avoid: Collection[Json] = (),
        field: str = "",
    ) -> Slot:
        """Draw a slot for an input.

        Args:
            name: The slot's name.
            parameter: What it fills.
            resource: The table that the request is about.
            person: Whom the value belongs to.
            small: Whether an amount is probably limited by one in the row, as a refund is.
            new: The table in which the value must be new, if it names a row.
            avoid: Other values not to draw.
            field: The field that it sets.
        """
        stage = self.stage
        twin = resource and (resource.fields.get(field) or resource.like(parameter))
        about = name_of(twin if twin and field else parameter)
        if target := self.survey.resources.get(parameter.target):
            role = about if parameter.words != target.key.words and parameter.stem[0] not in ("from", "to") else ""
            self.slots[name] = self.finder.slot(name, target, lambda row: row[target.key.name] not in avoid, role=role)
            return self.slots[name]
        like = (
            twin if twin and parameter.kind in ("word", "unknown") and twin.kind not in ("row", "other") else parameter
        )
        values = samples(like, resource.noun if resource else "thing", stage.random, stage.now, person)
        if small and parameter.kind == "money":
            values = [each // 5 for each in values if each // 5 >= parameter.schema.get("minimum", 1)] or values
        if new and twin and (twin.name in new.label or twin is new.key):
            avoid = [*avoid, *(row[twin.name] for row in self.finder.records(new))]
        dollars = in_dollars(resource)
        options = {
            each: ways_to_say(parameter, each, stage.now.date(), dollars=dollars)
            for each in values
            if each not in avoid
        }
        asks = [*about.lower().split(), *_ASKED_BY.get(parameter.kind, ())]
        noun = about if field and parameter.kind not in ("text", "title", "name") else ""
        self.slots[name] = stage.slot(name, options, f"What should the {about} be?", asks=asks, noun=noun)
        return self.slots[name]

    def _row(
        self,
        resource: Resource,
        fits: Callable[[Record], object],
        unsaid: Collection[str],
        scope: Collection[str],
        withheld: bool = True,
    ) -> str:
        """Choose the row that the request is about, and return what stands for it in a phrasing."""
        if self.sequel:
            self.stage.require(self.stage.random.random() < _FOLLOWING_UP)
            self.stage.require(fits(self._rows_in_play(resource)[0]))
            return f"that {resource.noun}"
        self.slots["row"] = self.finder.slot("row", resource, fits, unsaid=unsaid, scope=scope)
        return f"[{{row}}|{one(resource.noun)}]" if withheld else "{row}"

    def _rows_in_play(self, resource: Resource) -> list[Record]:
        if self.sequel:
            return [self.finder.by_key(resource, self.stage.topic).row]
        return [self.finder.reference(self.slots["row"]).row]

    def _found(self, resource: Resource, slots: Mapping[str, Slot]) -> Found:
        if self.sequel:
            return self.finder.by_key(resource, self.stage.topic)
        return self.finder.found(slots["row"])

    def _plain(self, slot: Slot) -> Json:
        return self.finder.reference(slot).key if slot.name in self.finder.drawn else slot.value

    def _given(self, slot: Slot) -> Value:
        return self.finder.found(slot).key if slot.name in self.finder.drawn else slot

    def _write(self, writer: Writer, values: Mapping[Field, object]) -> Value:
        """An app may refuse a value or a row that was drawn blindly, and that is no bug."""
        self.stage.require(self.stage.attempt(writer.tool, **nested(values)).wrote)
        return self.stage.call(writer.tool, **nested(values))

    def _able(self, writer: Writer, field: str = "") -> list[str]:
        """Return every tool that might do the same job."""
        fields = {field} if field else {*writer.fixes}

        def overlaps(other: Writer) -> bool:
            same_rows = writer.subject and other.subject is writer.subject
            touches = (writer.removes and (other.removes or other.fixes)) or fields & {
                *other.fixes,
                *other.sets.values(),
            }
            return other is writer or bool((same_rows and touches) or (not field and {*writer.adds} & {*other.adds}))

        return [*(each.tool for each in self.survey.writers if overlaps(each)), *self.survey.unread]


def _is_worth_asking(value: Json) -> bool:
    """A right reply may give a zero as "nothing yet", which names no value."""
    return isinstance(value, bool) or value not in (None, "", 0, "0", "0.00")


_ASKED_BY = {
    "money": ("much", "amount"),
    "count": ("many", "much", "number"),
    "day": ("when", "day", "date"),
    "moment": ("when", "time", "date"),
    "name": ("name", "called", "call"),
    "title": ("title", "subject", "about"),
    "text": ("say", "text", "write"),
    "person": ("who",),
}
