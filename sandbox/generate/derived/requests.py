"""The four kinds of derived request: an order, a change to one field, a question about a row, and a count."""

from collections.abc import Mapping, Sequence
from random import Random

from sandbox.calls import Json
from sandbox.generate.derived import phrases
from sandbox.generate.derived.orders import Order, ToolVerb
from sandbox.generate.derived.probing import Survey, Writer, stored_as
from sandbox.generate.derived.references import Found, label_of
from sandbox.generate.derived.resources import Field, Record, Resource, nested
from sandbox.generate.derived.samples import people
from sandbox.generate.derived.setting import ROW, Setting
from sandbox.generate.derived.vocabulary import STATES
from sandbox.generate.request import Request
from sandbox.generate.stage import Stage
from sandbox.generate.tracked import Slot, Value, derive, either, plain, text

UNSPOKEN = ("other", "stamp", "url", "uuid")
"""Kinds of value that a person gives only where a tool demands one."""
_SAID_ANYWAY = ("", "0", "0.00", "complete", "completed", "done", "finished", "no", "none", "ok", "yes")
_SHAREABLE = ("choice", "count", "day", "flag", "moment", "money", "word")
"""Kinds of value that a second row may be given too."""


def order(setting: Setting, writer: Writer, deed: ToolVerb) -> Request:
    """Make a row, remove one, or act on one."""
    stage, subject = setting.stage, writer.subject
    made = next((setting.survey.resources[table] for table in writer.adds), None)
    inputs = _drawn_inputs(setting, writer, made or subject)

    def fits(row: Record) -> bool:
        values = {field: setting.meant(setting.slots[name]) for name, field in inputs.items()}
        own = {field: row[name] for field, name in writer.own.items()}
        itself = any(field.target and value == next(iter(own.values())) for field, value in values.items())
        return not itself and stage.attempt(writer.tool, **nested(own | values)).wrote

    def gold(**slots: Slot) -> None:
        found = setting.found(subject, slots) if subject else None
        values = {field: found[name] for field, name in writer.own.items()} if found else {}
        for name, field in inputs.items():
            # Words that are added to a longer text are graded only if a rule asks for them.
            appended = field.kind == "text" and field not in writer.sets and not writer.adds
            values[field] = text(slots[name], slots[name]) if appended else setting.given(slots[name])
        result = _write(stage, writer, values)
        if made and not made.row.append_only and isinstance(result.value, dict) and made.key.name in result.value:
            setting.mention(made, result[made.key.name])
        elif found and not writer.removes and all(each.target != found.resource.table for each in inputs.values()):
            setting.mention(found.resource, found.key)

    if subject:
        setting.choose_row(subject, fits, writer.sets.values(), writer.own.values())
        again = [ROW] if all(each.kind in _SHAREABLE for each in inputs.values()) else []
    else:
        again = list(inputs) if len(inputs) == 1 else []
    words = Order(writer, deed, setting.row_words(subject) if subject else "", dict(inputs), setting.survey.resources)
    return setting.request(words.phrases(), gold, again=again, only_by=_able(setting.survey, writer))


def change(setting: Setting, writer: Writer, subject: Resource, parameters: Sequence[Field]) -> Request:
    stage, parameter = setting.stage, setting.stage.pick(parameters)
    name, flag, on = writer.sets[parameter], parameter.kind == "flag", stage.random.random() < 0.7
    setting.choose_row(subject, lambda row: not flag or row[name] != on, {name} - {*subject.label}, writer.own.values())
    row = setting.row(subject)
    # A value that another tool exists to set would make that tool as fair a choice as this one.
    avoid = [row[name], *(each.fixes.get(name) for each in setting.survey.writers if each.subject is subject)]
    if parameter.target:
        setting.draw_row("value", parameter, avoid)
    elif not flag:
        values = setting.options(parameter, subject, label_of(subject, row) if subject.person else "")
        values = [each for each in values if not any(stored_as(each, other) for other in avoid)]
        setting.draw_value("value", parameter, values, subject, subject.fields[name])

    def write(found: Found, value: object) -> None:
        kept = {each: field for each, field in writer.sets.items() if each.required or writer.resets}
        kept = {each: field for each, field in kept.items() if each is not parameter and found.row[field] is not None}
        _write(
            stage,
            writer,
            {each: found[field] for each, field in (*writer.own.items(), *kept.items())} | {parameter: value},
        )
        stage.require(stored_as(plain(value), subject.record(stage.app(setting.survey.app), found.key.value)[name]))
        setting.mention(subject, found.key)

    def gold(**slots: Slot) -> None:
        write(setting.found(subject, slots), on if flag else setting.given(slots["value"]))

    def amend(value: Slot) -> None:
        write(setting.finder.by_key(subject, stage.topic), setting.given(value))

    field, words = subject.fields[name], setting.row_words(subject)
    said = phrases.switch(field, words, on) if flag else phrases.change(subject, field, words)
    again = [ROW] if parameter.kind in _SHAREABLE else []
    able = _able(setting.survey, writer, name)
    return setting.request(said, gold, amend=None if flag else amend, again=again, only_by=able)


def question(setting: Setting, resource: Resource, fields: Sequence[Field]) -> Request:
    stage, field = setting.stage, setting.stage.pick(fields)
    target = setting.survey.resources.get(field.target)
    showing = [each for each in setting.survey.readers if each.resource is resource and field.name in each.shows]
    scope = min((each.needs.values() for each in showing), key=len)
    setting.choose_row(resource, lambda row: _is_worth_asking(row[field.name]), [field.name], scope)

    def gold(**slots: Slot) -> object:
        found = setting.found(resource, slots)
        value = found[field.name]
        # Nobody asks about what they have just had set.
        stage.require(value.paths and found.key.value not in setting.finder.written(resource))
        setting.mention(resource, found.key)
        if target:
            parent = setting.finder.by_key(target, value)
            return [parent[name] for name in target.label]
        if field.kind == "flag":
            return derive(value.value, found.seen or value)
        return either(value, value.value.replace("_", " ")) if "_" in str(value.value) else value

    said = phrases.question(resource, field, setting.row_words(resource, may_be_withheld=False), target)
    return setting.request(said, gold, again=[ROW], reply="" if field.kind == "flag" else "It's {answer}.")


def count(setting: Setting, resource: Resource, traits: Sequence[Field]) -> Request:
    stage, finder, things = setting.stage, setting.finder, resource.plural
    field = stage.pick(traits) if traits else None
    stage.require(field or stage.random.random() < 0.3)  # with nothing to vary, it is always the same question
    holder = setting.survey.resources.get(field.target) if field else None
    held = [row[field.name] for row in finder.records(resource)] if field else []
    if holder:
        least = stage.random.choice((1, 2, 2))  # or "one" would be a good guess
        setting.slots["parent"] = finder.slot("parent", holder, lambda row: held.count(row[holder.key.name]) >= least)
    elif field:
        states = {value: str(value).replace("_", " ") for value in held if value}
        setting.slots["status"] = stage.slot("status", states)
        things = f"{things} marked {{status}}" if " " in "".join(states.values()) else f"{{status}} {things}"

    def gold(**slots: Slot) -> Value:
        seen = finder.every(resource, {field.name: setting.given(*slots.values())} if field else {})
        return derive(len(seen), *seen)

    return setting.request(phrases.count(things, holder), gold, again=["parent"], reply="The count is {answer}.")


def _drawn_inputs(setting: Setting, writer: Writer, about: Resource | None) -> dict[str, Field]:
    """Draw a slot for each input, and return the inputs by their slots' names."""
    random, inputs = setting.stage.random, {}
    person = random.choice(people(random)) if about and about.person and writer.adds else ""
    for field in _chosen_inputs(writer, random):
        inputs[name := setting.slot_name(field)] = field
        if field.target:
            setting.draw_row(name, field)
            continue
        whole_name = field.kind == "name" and field.words[0] in ("name", "full")
        values = setting.options(field, about, "" if whole_name else person)
        if writer.subject and field.kind == "money":  # probably limited by an amount in the row, as a refund is
            values = [each // 5 for each in values if each // 5 >= field.schema.get("minimum", 1)] or values
        setting.draw_value(name, field, values, about)
        if whole_name and person:
            person = setting.slots[name].value
    return inputs


def _chosen_inputs(writer: Writer, random: Random) -> list[Field]:
    """Return what the tool needs, and now and then a little more. A row is not made from nothing."""
    needed = [each for each in writer.inputs if each.required or each.words == ("amount",)]
    extra = [
        each
        for each in writer.inputs
        if each not in needed
        and each.kind not in (*UNSPOKEN, "flag", "code", "unknown")
        and each.words[-1] not in (*STATES, "password", "limit", "page")
        and (each.target or each.words[-1] != "id")
    ]
    if not needed and (writer.adds or not writer.subject):
        return extra[:3]
    chosen = random.sample(extra, min(len(extra), random.choice((0, 0, 1, 2)), max(0, 4 - len(needed))))
    return [each for each in writer.inputs if each in needed or each in chosen]


def _write(stage: Stage, writer: Writer, values: Mapping[Field, object]) -> Value:
    """An app may refuse a value or a row that was drawn blindly, and that is no bug."""
    stage.require(stage.attempt(writer.tool, **nested(values)).wrote)
    return stage.call(writer.tool, **nested(values))


def _able(survey: Survey, writer: Writer, field: str = "") -> list[str]:
    """Return every tool that might do the same job. One that puts a row aside might pass for one that deletes it."""
    fields = {field} if field else {*writer.fixes}

    def overlaps(other: Writer) -> bool:
        removes = writer.removes and (other.removes or other.fixes)
        if (
            writer.subject
            and other.subject is writer.subject
            and (removes or fields & {*other.fixes, *other.sets.values()})
        ):
            return True
        return other is writer or bool(not field and {*writer.adds} & {*other.adds})

    return [*(each.tool for each in survey.writers if overlaps(each)), *survey.unread]


def _is_worth_asking(value: Json) -> bool:
    """A right reply may give a zero as "nothing yet", and a reply that says nothing may say "Done."."""
    return isinstance(value, bool) or (value != 0 and str(value).lower() not in _SAID_ANYWAY)
