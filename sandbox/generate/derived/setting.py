"""The slots of one derived request: the row that it is about, and the values that the user gives."""

import keyword
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from inspect import Parameter, Signature
from typing import Any

from sandbox.calls import Json
from sandbox.generate.derived.phrases import Phrases, name_of, one
from sandbox.generate.derived.probing import Survey
from sandbox.generate.derived.references import Finder, Found, in_dollars
from sandbox.generate.derived.resources import Field, Record, Resource, words_of
from sandbox.generate.derived.samples import samples, ways_to_say
from sandbox.generate.request import Request
from sandbox.generate.stage import Stage
from sandbox.generate.tracked import Slot, Value, derive

ROW = "row"
_FOLLOWING_UP = 0.35
"""Every request about a row has a follow-up form, so those would otherwise be in most turns."""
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


class Setting:
    """With `sequel`, the request's row is the one that the last turn was about."""

    def __init__(self, survey: Survey, stage: Stage, split: str, sequel: bool) -> None:
        self.survey, self.stage, self._split, self._sequel = survey, stage, split, sequel
        self.finder = Finder(stage, survey.app, survey.resources, survey.readers)
        self.slots: dict[str, Slot] = {}

    def choose_row(
        self, resource: Resource, fits: Callable[[Record], object], unsaid: Collection[str], scope: Collection[str]
    ) -> None:
        """Choose the row that the request is about. The arguments are those of `Finder.slot`."""
        if self._sequel:
            self.stage.require(self.stage.random.random() < _FOLLOWING_UP and fits(self.row(resource)))
        else:
            self.slots[ROW] = self.finder.slot(ROW, resource, fits, unsaid=unsaid, scope=scope)

    def row(self, resource: Resource) -> Record:
        return self.found(resource, self.slots).row

    def row_words(self, resource: Resource, *, may_be_withheld: bool = True) -> str:
        if self._sequel:
            return f"that {resource.noun}"
        return f"[{{{ROW}}}|{one(resource.noun)}]" if may_be_withheld else f"{{{ROW}}}"

    def found(self, resource: Resource, slots: Mapping[str, Slot]) -> Found:
        return self.finder.by_key(resource, self.stage.topic) if self._sequel else self.finder.found(slots[ROW])

    def slot_name(self, parameter: Field) -> str:
        name = "_".join(words_of(parameter.name))
        while keyword.iskeyword(name) or name in (*self.slots, ROW) or not name.isidentifier():
            name = f"the_{name}"
        return name

    def options(self, parameter: Field, resource: Resource | None, person: str = "") -> list[Json]:
        """Return values for a parameter. Where its own name says little, the field that it fills may say more."""
        twin = resource and resource.like(parameter)
        if resource and parameter.name in resource.scope:
            tables = [each for each in self.survey.resources.values() if parameter.name in each.scope]
            if held := [row[parameter.name] for each in tables for row in self.finder.records(each)]:
                return held[:1]
        vague = parameter.kind in ("word", "unknown")
        like = twin if twin and vague and twin.kind not in ("row", "other") else parameter
        values = samples(like, resource.noun if resource else "thing", self.stage.random, self.stage.now, person)
        if resource and (parameter.kind == "text" or (twin and twin.name in (*resource.label, resource.key.name))):
            taken = [value for row in self.finder.records(resource) for value in row.values()]
            values = [each for each in values if each not in taken]
        return values

    def draw_value(
        self,
        name: str,
        parameter: Field,
        values: Collection[Json],
        resource: Resource | None,
        stored: Field | None = None,
    ) -> None:
        """Draw a slot for a parameter. One that is `stored` in a field goes by that field's name."""
        about, today = name_of(stored or parameter), self.stage.now.date()
        options = {each: ways_to_say(parameter, each, today, dollars=in_dollars(resource)) for each in values}
        asks = [*about.lower().split(), *_ASKED_BY.get(parameter.kind, ())]
        noun = about if stored and parameter.kind not in ("text", "title", "name") else ""
        self.slots[name] = self.stage.slot(name, options, f"What should the {about} be?", asks=asks, noun=noun)

    def draw_row(self, name: str, parameter: Field, avoid: Collection[Json] = ()) -> None:
        """Draw a slot for a parameter that takes another row's key."""
        target = self.survey.resources[parameter.target]
        has_a_role = parameter.words != target.key.words and parameter.stem[0] not in ("from", "to")
        role = name_of(parameter) if has_a_role else ""
        self.slots[name] = self.finder.slot(name, target, lambda row: row[target.key.name] not in avoid, role=role)

    def meant(self, slot: Slot) -> Json:
        """Return the argument that a slot comes to."""
        return self.finder.reference(slot).key if slot.name in self.finder.drawn else slot.value

    def given(self, slot: Slot) -> Value:
        """In gold, return that argument, looking it up if it is a row's key."""
        return self.finder.found(slot).key if slot.name in self.finder.drawn else slot

    def mention(self, resource: Resource, key: Value) -> None:
        """The row may have been withheld in this turn, and is not in the next."""
        known = derive(key.value, replace(key, withheld=())) if key.withheld else key
        self.stage.mention(f"{self.survey.app}.{resource.table}", known)

    def request(self, said: Phrases, gold: Callable[..., object], **about: Any) -> Request:
        """`gold` takes every slot, by name."""
        gold.__dict__["__signature__"] = Signature([Parameter(name, Parameter.KEYWORD_ONLY) for name in self.slots])
        return Request(said.train if self._split == "train" else said.test, gold, **about)
