"""Gold's value forms (`$ref`, `$value`, `$text`, `$format`, `$any`, `$slot`), resolved against earlier results."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from sandbox import limits
from sandbox.calls import Call, Json
from sandbox.errors import suggest
from sandbox.replies.free_text import holds_a_form, quotation
from sandbox.text.mentions import Transcript, holds, kind_of, leaves, spelled, words
from sandbox.world.store import DataError

_FORMS = {"$ref": (), "$value": ("from",), "$text": ("has", "lacks"), "$format": (), "$any": (), "$slot": ("is",)}
_MOST_ROWS = 50


@dataclass(frozen=True)
class Source:
    """A row or value that a fact comes from. It has been seen once `enough` of its values have."""

    values: tuple[Json, ...]
    enough: int = 1


@dataclass(frozen=True)
class Fact:
    """Something that gold looked up. Evidence is its value, or all of its sources."""

    value: Json
    tool: str
    """The tool that showed it to gold."""
    sources: tuple[Source, ...] = ()


@dataclass(frozen=True)
class TextRule:
    """What free text must and must not hold, where gold wrote `example`."""

    example: str
    has: tuple[tuple[Json, ...], ...] = ()
    lacks: tuple[Json, ...] = ()
    dictated: bool = False
    """Whether the rule only keeps free text to the user's own words, and so loosens no other field."""
    said: Transcript = field(default=Transcript(), repr=False)
    """The user's words up to the end of the turn that wrote it."""

    @cached_property
    def quoted(self) -> str | None:
        """The words that must arrive as they are, because the user quoted them."""
        return quotation(self.example, str(self.said))

    def broken_by(self, text: str) -> str | None:
        """Return what is wrong with a text, if anything."""
        for options in self.has:
            if not any(holds(text, option) or _holds_loosely(text, option) for option in options):
                return "hold " + " or ".join(f'"{spelled(option)}"' for option in options)
        return next((f'not hold "{spelled(value)}"' for value in self.lacks if holds(text, value)), None)


def _holds_loosely(text: str, option: Json) -> bool:
    """Let "cancel" be found in "cancellation", and "peanuts" in "peanut allergy"."""
    start = words(spelled(option)).rstrip()
    begins_a_word = len(start) > 4 and start[-4:].isalpha() and start in words(text)
    return kind_of(option) == "words" and (begins_a_word or holds_a_form(text, spelled(option)))


@dataclass
class Resolver:
    """Resolves one turn's values, and collects what they say about grading."""

    results: dict[str, tuple[Call, Json]]
    slots: Mapping[str, Json]
    choices: Mapping[int, int]
    """Which alternative to take, by the `id` of its `$any`."""
    facts: list[Fact] = field(default_factory=list)
    texts: list[TextRule] = field(default_factory=list)
    slots_used: list[str] = field(default_factory=list)
    slots_behind: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The slots that each of this turn's results was found with. Whatever uses that result needs them too."""
    characters: int = 0

    def resolve(self, value: Json) -> Json:
        if isinstance(value, list):
            return [self.resolve(part) for part in value]
        if not isinstance(value, dict):
            # A number from YAML remembers its spelling, and a sum does not.
            return value + 0 if isinstance(value, int | float) and not isinstance(value, bool) else value
        match form_of(value):
            case "$ref":
                found = self.follow(value["$ref"])
                tool = self.tool(value["$ref"])
                self.facts.extend(Fact(leaf, tool) for leaf in list(leaves(found))[:_MOST_ROWS])
                return found
            case "$value":
                return self._derived(value)
            case "$text":
                return self._text(value)
            case "$format":
                return self.format(value["$format"])
            case "$any":
                return self.resolve(value["$any"][self.choices.get(id(value), 0)])
            case "$slot":
                if "is" not in value:
                    return self._slot(value["$slot"])
                for name in _listed(value["$slot"]):
                    self._slot(name)
                return self.resolve(value["is"])
        return {key: self.resolve(part) for key, part in value.items()}

    def format(self, text: Json) -> str:
        return re.sub(r"\$\{([^{}]+)\}", lambda match: spelled(self.resolve({"$ref": match[1]})), spelled(text))

    def tool(self, path: str) -> str:
        return self.results[path.partition(".")[0]][0].name

    def follow(self, path: Json) -> Json:
        """Return what a path such as `found.items.0.id` leads to."""
        name, *steps = str(path).split(".")
        if name not in self.results:
            hint = suggest(name, self.results) or f" Give an earlier gold call `as: {name}`."
            raise DataError(f'refers to "{path}", but no earlier result is named "{name}".{hint}')
        self.slots_used.extend(self.slots_behind.get(name, ()))
        return self._counted(_follow(self.results[name][1], steps, str(path)))

    def _counted(self, value: Json) -> Json:
        """Count a value that is used again, since a short reference can stand for a long one."""
        self.characters += len(str(value))
        if self.characters > limits.GOLD_CHARACTERS:
            raise DataError(f"refers to over {limits.GOLD_CHARACTERS:,} characters in all. Refer to smaller parts.")
        return value

    def _slot(self, name: Json) -> Json:
        if not isinstance(name, str) or name not in self.slots:
            raise DataError(f'uses the slot "{name}", which it does not withhold.{suggest(str(name), self.slots)}')
        if any(form_of(part) == "$slot" for part in mappings(self.slots[name])):
            raise DataError(f'has a slot, "{name}", whose value is made of slots.')
        self.slots_used.append(name)
        return self.resolve(self._counted(self.slots[name]))

    def _derived(self, form: Json) -> Json:
        value = self.resolve(form["$value"])
        paths = [str(path) for path in _listed(form.get("from"))]
        if not paths:
            raise DataError("has a $value without `from`, the result that it comes from.")
        found = [self.follow(path) for path in paths]
        sources = tuple(source for each in found for source in sources_of(each))
        for leaf in list(leaves(value)) or [value]:
            quoted = kind_of(leaf) != "number" and any(holds(spelled(part), leaf) for part in leaves(found))
            self.facts.append(Fact(leaf, self.tool(paths[-1]), () if quoted else sources))
        return value

    def _text(self, form: Json) -> str:
        text = self.format(form["$text"])
        has = tuple(tuple(leaves(self.resolve(entry))) for entry in _listed(form.get("has")))
        looked_up = len(self.facts)
        rule = TextRule(text, has, tuple(leaves(self.resolve(form.get("lacks")))))
        del self.facts[looked_up:]
        if cause := rule.broken_by(text):
            raise DataError(f'has a $text, "{text[:80]}", that breaks its own rule: it must {cause}.')
        self.texts.append(rule)
        return text


def form_of(value: Mapping[str, Json]) -> str | None:
    form = next((key for key in value if key in _FORMS), None)
    if form is None:
        near = next((key for key in value if key[:1] == "$" and suggest(key, _FORMS)), None)
        if near:
            raise DataError(f'has an unknown form "{near}".{suggest(near, _FORMS)}')
    elif unknown := [key for key in value if key not in (form, *_FORMS[form])]:
        raise DataError(f'has "{unknown[0]}" beside {form}, which takes {", ".join(_FORMS[form]) or "nothing else"}.')
    elif form == "$any" and not (isinstance(value[form], list) and value[form]):
        raise DataError("has an $any that is not a list of alternatives.")
    return form


def mappings(value: Json) -> Iterator[dict[str, Json]]:
    """Yield every mapping inside a value."""
    if isinstance(value, dict):
        yield value
    for part in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        if isinstance(part, (dict, list)):
            yield from mappings(part)


def sources_of(result: Json) -> tuple[Source, ...]:
    """Split a result into its rows, each known by the values that tell it from the others."""
    if isinstance(result, dict):
        lists = [part for part in result.values() if isinstance(part, list) and all(type(row) is dict for row in part)]
        result = lists[0] if len(lists) == 1 and "id" not in result else result
    rows = [
        tuple(dict.fromkeys(leaves(row))) for row in (result[:_MOST_ROWS] if isinstance(result, list) else [result])
    ]
    if len(rows) == 1:
        return (Source(rows[0][:_MOST_ROWS], (len(rows[0][:_MOST_ROWS]) + 1) // 2),) if rows[0] else ()
    counts = Counter(value for row in rows for value in row)
    return tuple(Source(tuple(value for value in row if counts[value] == 1) or row) for row in rows if row)


def _listed(value: Json) -> list[Json]:
    return [] if value is None else value if isinstance(value, list) else [value]


def _follow(value: Json, steps: list[str], path: str) -> Json:
    for place, step in enumerate(steps):
        if isinstance(value, dict) and step in value:
            value = value[step]
        elif isinstance(value, list) and step == "*":
            return [_follow(item, steps[place + 1 :], path) for item in value]
        elif isinstance(value, list) and re.fullmatch(r"-?[0-9]{1,9}", step) and -len(value) <= int(step) < len(value):
            value = value[int(step)]
        else:
            there = f"has {', '.join(value) or 'no keys'}" if isinstance(value, dict) else f"is {str(value)[:60]}"
            there = f"is a list of {len(value)}" if isinstance(value, list) else there
            raise DataError(f'refers to "{path}", but there is no "{step}": the result at that point {there}.')
    return value
