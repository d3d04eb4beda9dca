"""Gold that no careful agent would match: it uses a value that nobody gave, or one that the world has since changed.

Where a value might fairly be worked out or meant, gold gets the benefit of the doubt.
"""

import copy
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from sandbox.calls import Json
from sandbox.checks.verdict import Failure
from sandbox.episode.gold import Expected, GoldCall, Scene
from sandbox.episode.scripted import Script
from sandbox.episode.values import Fact
from sandbox.text.mentions import folded, holds, kind_of, leaves, numbers, spelled, words
from sandbox.text.shown import shown
from sandbox.views.world import changes_between
from sandbox.world.store import Compare
from sandbox.world.table import Single, Table
from sandbox.world.world import World

UNKNOWN, STALE = "unknown_value", "stale_value"
_MEASURES = re.compile(
    r"(?i)\b(half|quarter|dozen|double|twice|both|all|full|max|min|high|low|mute|off|second|hour|day|week|fortnight"
    r"|month|year|now|noon|midnight|morning|afternoon|evening|to(day|night|morrow)|yesterday|\w+day)|\d|[^\x00-\u024f\W]"
)
"""Words from which a number or a time may follow, and any in a script that these rules cannot read."""
_STANDARD = re.compile(r"[A-Z]{2,3}|[A-Z][a-z]+(/[A-Z]\w+)+")
"""The codes of countries, currencies, airports and time zones, which are common knowledge."""
_LOOKS_BACK = re.compile(r"(?i)\b(old|former|previous|original|earlier|before|used to|undo|revert)(ly)?\b")
_PAST = re.compile(r"(?i)\b(was|were|had|did)\b")


def gold_faults(script: Script) -> Iterator[Failure]:
    yield from _unknown_values(script)
    yield from _stale_values(script)


class _Sources:
    """All that an agent could learn a value from."""

    def __init__(self, script: Script) -> None:
        self._script = script
        self.asked = ""
        self.results: list[GoldCall] = []

    @cached_property
    def _stored(self) -> str:
        """Gold may skip a look-up that an agent can make, so the whole world counts, and every tool's schema."""
        origin = self._script.origin
        contents = [store.contents() for app in origin.stores.values() for store in app.values()]
        events = [event.arrivals for scene in self._script.scenes for event in scene.events]
        schemas = [tool.schema for _, tool in origin.tools.values()]
        return "\n".join(map(spelled, leaves([contents, events, schemas])))

    def give(self, value: Json, scene: Scene) -> bool:
        text, kind = spelled(value), kind_of(value)
        if kind in ("number", "moment") and (value in (0, 1) or self._could_give(kind)):
            return True
        if kind == "marks" or _STANDARD.fullmatch(text) or (kind == "phone" and text[-4:] in self.asked):
            return True
        if any(text in each.outcome.content for each in self.results) or holds(scene.said, value, scene.now.date()):
            return True
        known = "\n".join([scene.said, *(each.outcome.content for each in self.results), self._stored])
        if kind != "words" or "@" in text:
            return holds(known, value)
        parts, known = re.findall(r"[^\W_]+", words(text)), folded(known)
        return 2 * sum(part[:5] in known for part in parts) >= len(parts)

    def _could_give(self, kind: str) -> bool:
        """Say whether there is any number or time at all to work one out from."""
        if _MEASURES.search(self.asked) or any(numbers(self.asked)):
            return True
        rows = (
            each.result.get("items", each.result) if isinstance(each.result, dict) else each.result
            for each in self.results
        )
        return any(kind_of(leaf) == kind or re.search(r"[$€£¥]\d|\d:\d\d", spelled(leaf)) for leaf in leaves([*rows]))


def _unknown_values(script: Script) -> Iterator[Failure]:
    sources = _Sources(script)
    for scene, expected in zip(script.scenes, script.chain[1:], strict=True):
        if scene.spec.new_conversation:
            sources.asked, sources.results = "", []
        sources.asked += f"\n{_user_words(scene)}"
        for call in expected.calls:
            for options in _needed(call, expected) if call.wrote else ():
                if not any(sources.give(option, scene) for option in options):
                    cause = (
                        f"gold gives {call.call.name} {shown(options[0])}, which neither the user nor the world gives"
                    )
                    yield Failure(scene.index + 1, UNKNOWN, cause)
            sources.results.append(call)


def _needed(call: GoldCall, expected: Expected) -> Iterator[Sequence[Json]]:
    """Yield what the agent must write just as gold does, each with the forms that will do."""
    looked_up = [fact.value for fact in call.facts]
    rules = {rule.example: rule for rule in expected.texts if not rule.dictated}
    loose = [
        spelled(value)
        for change in expected.changes
        for field, value in (change.after or {}).items()
        if change.shape.compare.get(field) in (Compare.FREE_TEXT, Compare.IGNORED)
    ]
    for value in leaves(call.call.arguments):
        if value in rules:
            yield from (options for options in rules[value].has if not any(each in looked_up for each in options))
        elif value not in looked_up and not (kind_of(value) == "words" and any(value in each for each in loose)):
            yield [value]


class _Replaced(NamedTuple):
    """A value that a field no longer has."""

    table: str
    field: str
    value: str


def _stale_values(script: Script) -> Iterator[Failure]:
    replaced: list[_Replaced] = []
    for scene, previous, expected in zip(script.scenes, script.chain, script.chain[1:], strict=False):
        world = expected.before.fork()
        replaced += _replaced(previous.after, world, scene) if scene.events else ()
        for call in expected.calls:
            before, written = world, []
            if not (call.failed or world.origin.tools[call.call.name][1].read_only):
                world = _after(call, before, expected)
                written = _replaced(before, world, scene)
            if call.wrote:
                used = [*leaves(call.call.arguments), *(fact.value for fact in call.facts)]
                used = _less_worked_out(used, call.facts)
                # To put an old value back in the same field, of any row, is to restore or to swap.
                fields = {(each.table, each.field) for each in written}
                others = [each for each in replaced if (each.table, each.field) not in fields]
                yield from _stale(f"gives {call.call.name}", used, others, before, scene)
            replaced += written
        facts = [wanted.fact for wanted in expected.answers if wanted.fact]
        answers = _less_worked_out([wanted.options[0] for wanted in expected.answers], facts)
        if not _PAST.search(_user_words(scene)):
            yield from _stale("answers", answers, replaced, world, scene)


def _less_worked_out(values: Sequence[Json], facts: Sequence[Fact]) -> list[Json]:
    """A value that is worked out from others, such as a total, can equal an old one only by chance."""
    sources = {fact: [each.values for each in fact.sources] for fact in facts if fact.sources}
    fresh = [fact.value for fact in sources if not holds(" ; ".join(map(spelled, leaves(sources[fact]))), fact.value)]
    return [value for value in values if value not in fresh]


def _after(call: GoldCall, before: World, expected: Expected) -> World:
    """Only a call that others follow has to be made again: the last one left the world in which the turn ended."""
    if call is expected.calls[-1]:
        return expected.after.fork()
    world = before.fork()
    world.call(call.call.name, copy.deepcopy(call.call.arguments))
    return world


def _stale(
    use: str, values: Sequence[Json], replaced: Sequence[_Replaced], world: World, scene: Scene
) -> Iterator[Failure]:
    if not replaced:
        return
    asked, spellings = _user_words(scene), {_comparable(value) for value in values}
    for each in replaced:
        meant = each.value not in spellings or _is_named(each.value, asked, scene) or _LOOKS_BACK.search(asked)
        if not (meant or _still_stands(each, world)):
            cause = f"gold {use} {shown(each.value)}, the {each.field} in {each.table} before it was changed"
            yield Failure(scene.index + 1, STALE, cause)


def _is_named(value: str, asked: str, scene: Scene) -> bool:
    """The user may name a day alone, to go with a time that they gave earlier."""
    today, (day, _, time) = scene.now.date(), value.partition("T")
    if kind_of(value) == "moment" and time and holds(asked, day, today) and holds(scene.said, time):
        return True
    return holds(asked, value, today)


def _replaced(earlier: World, later: World, scene: Scene) -> list[_Replaced]:
    """Return the values that gold or an event changed, but for short ones, which may come again by chance."""
    rows = [(each.table, each.before, each.after) for each in changes_between(earlier.changes(), later.changes())]
    for app, table, key, _ in (arrival for event in scene.events for arrival in event.arrivals):
        rows.append((f"{app}.{table}", _row(earlier, app, table, key), _row(later, app, table, key)))
    return [
        _Replaced(table, field, _comparable(old))
        for table, before, after in rows
        for field, old in (before or {}).items()
        if after and old != after.get(field) and len(_comparable(old)) > 2
    ]


def _comparable(value: Any) -> str:
    """Return a field's value as an argument or a result would spell it."""
    text = (
        value.isoformat() if hasattr(value, "isoformat") else "" if isinstance(value, bool | None) else spelled(value)
    )
    return re.sub(r"(?<=\d\d:\d\d):00$|(?<=\d)\.0+$|(?<=\.\d)0$", "", text)


def _user_words(scene: Scene) -> str:
    spec = scene.spec
    return "\n".join([spec.user, *(slot.say for slot in spec.withhold), *(line.say for line in spec.goal)])


def _row(world: World, app: str, table: str, key: str) -> Mapping[str, Any] | None:
    store = world.store(app, table)
    row = store.row if isinstance(store, Single) else store.get(key) if isinstance(store, Table) else None
    return vars(row) if row else None


def _still_stands(old: _Replaced, world: World) -> bool:
    """Say whether a row has the value now, or a schema lists it, as it does a status.

    Other apps count only for amounts and times: an old phone number lives on in old texts, and is wrong all the same.
    """
    anywhere, changes = kind_of(old.value) in ("number", "moment"), world.changes()
    own = old.table.partition(".")[0] + "."
    gone = [change.before for change in changes]
    rows = [change.after for change in changes if change.after and (anywhere or change.table.startswith(own))]
    for app, tables in world.origin.stores.items():
        stores = (world.store(app, table) for table in tables if anywhere or own == f"{app}.")
        rows += (row for store in stores for row in store.rows() if row not in gone)
    schemas = [tool.schema for _, tool in world.origin.tools.values()]
    return old.value in map(_comparable, leaves([[*map(dict, rows)], schemas]))
