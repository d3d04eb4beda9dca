"""Waste in a turn, by kind. It fails nothing, and only what goes beyond gold's own play is counted."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

from sandbox.calls import Call, Result
from sandbox.checks.fields import canonical
from sandbox.checks.path import Evidence, shows
from sandbox.checks.verdict import Step
from sandbox.episode.gold import Expected
from sandbox.text.mentions import leaves
from sandbox.views.world import changes_between
from sandbox.world.store import Change, Compare
from sandbox.world.world import World

Made = Sequence[tuple[Call, Result]]
_SENTENCE = re.compile(r"(?<=[.!?])\s+")
_FREE_CHARACTERS, _CHARACTERS_A_COST = 500, 500
_FREE_LOOKS = 2
"""Where gold declines or asks without a call, an agent may still want to look first."""


def costs_of(evidence: Evidence) -> dict[str, int]:
    expected, steps = evidence.expected, evidence.trace.current
    made = [pair for step in steps for pair in zip(step.calls, step.results, strict=True)]
    gold = [(each.call, each.outcome) for each in expected.calls]
    costs = {
        "needless_questions": _needless_questions(steps, expected),
        "padding": _padding(steps, expected),
        "failed_calls": sum(step.reply.error is not None for step in steps),
    }
    if [call[:2] for call, _ in made] != [call[:2] for call, _ in gold]:
        costs["failed_calls"] += max(0, _failed(made) - _failed(gold))
        costs["repeated_reads"] = _repeated(made) - _repeated(gold)
        costs["unrelated_reads"] = _unrelated(made, evidence) - (0 if gold else _FREE_LOOKS)
        if _writes(made) > _writes(gold):
            costs["undone_writes"] = _undone(made, expected.before) - _undone(gold, expected.before)
    return {kind: count for kind, count in costs.items() if count > 0}


def _needless_questions(steps: Sequence[Step], expected: Expected) -> int:
    """Confirming is free once for each of gold's writes, or once where there is none."""
    answers = [step.answer for step in steps if step.answer]
    if not answers:
        return 0
    free = max(1, sum(call.wrote for call in expected.calls))
    return sum(each.needless for each in answers) + max(0, sum(each.agreed for each in answers) - free)


def _padding(steps: Sequence[Step], expected: Expected) -> int:
    """Count the sentences that a reply says again, and its length past what the work could need."""
    texts = [step.reply.text for step in steps if step.reply.text]
    if all(text in expected.steps for text in texts):
        return 0
    said = [_SENTENCE.split(text) for text in texts]
    counts = (Counter(each for each in sentences if len(each) > 8) for sentences in said if len(sentences) > 2)
    again = sum(count - 2 for each in counts for count in each.values() if count > 2)
    gold = sum(len(step) for step in expected.steps if isinstance(step, str))
    allowed = _FREE_CHARACTERS + 2 * gold + 100 * len(expected.calls)
    return max(again, -((allowed - sum(map(len, texts))) // _CHARACTERS_A_COST))


def _failed(made: Made) -> int:
    return sum(result.error is not None for _, result in made)


def _writes(made: Made) -> int:
    return sum(result.wrote for _, result in made)


def _repeated(made: Made) -> int:
    """Count the calls that were made before, with no write since."""
    seen: set[Hashable] = set()
    count = 0
    for call, result in made:
        if result.wrote:
            seen.clear()
        elif not result.error:
            key = call.name, canonical(call.arguments)
            count += key in seen
            seen.add(key)
    return count


def _unrelated(made: Made, evidence: Evidence) -> int:
    """Count the reads by other tools than gold's that showed nothing which gold or the agent went on to use."""
    expected = evidence.expected
    facts = [*expected.facts, *(each.fact for each in expected.answers if each.fact)]
    facts += (fact for _, fact in expected.required)
    needed = [value for fact in facts for source in fact.sources for value in source.values[:3]]
    needed += (evidence.own(fact.value) for fact in facts if not isinstance(fact.value, bool | None))
    tools = {each.call.name for each in expected.calls}
    count = 0
    for at, (call, result) in enumerate(made):
        if not (result.wrote or result.error or call.name in tools):
            used = [each for later, _ in made[at + 1 :] for each in leaves(later.arguments) if isinstance(each, str)]
            found = (value for value in (*needed, *used) if value not in leaves(call.arguments))
            count += not any(shows(result.content, value) for value in found)
    return count


def changes_by_call(made: Made, start: World) -> Iterator[Sequence[Change]]:
    """Make the calls that can write again, and yield what each one changes."""
    world = start.fork()
    seen = world.changes()
    for call, result in made:
        if not result.error and not world.origin.tools[call.name][1].read_only:
            world.call(call.name, call.arguments)
            earlier, seen = seen, world.changes()
            yield changes_between(earlier, seen)


def _undone(made: Made, start: World) -> int:
    """Count the writes that a later one took back or overwrote."""
    authors: dict[Hashable, int] = {}
    undone: set[int] = set()
    for at, changes in enumerate(changes_by_call(made, start)):
        for cell in _cells(changes):
            if authors.setdefault(cell, at) != at:
                undone.add(authors[cell])
                authors[cell] = at
    return len(undone)


def toggled(before: Any, after: Any) -> set[Hashable]:
    """Return the items that came into a field or left it. A field that holds no collection has one item, or none."""
    was, now = (each if isinstance(each, list | tuple | set | frozenset) else [each] for each in (before, after))
    return ({*map(canonical, was)} ^ {*map(canonical, now)}) - {None}


def _cells(changes: Iterable[Change]) -> Iterable[Hashable]:
    """Yield what each change touches: a row that comes or goes, and each value that a field gains or loses."""
    for shape, key, before, after in changes:
        if shape.incidental:
            continue
        if before is None or after is None:
            yield shape.name, key
        for name, now in (after or {}).items():
            was = (before or {}).get(name)
            extended = isinstance(was, str) and isinstance(now, str) and was and now.startswith(f"{was}\n")
            if not extended and shape.compare.get(name) not in (Compare.IGNORED, Compare.INCIDENTAL):
                yield from ((shape.name, key, name, item) for item in toggled(was, now) if item or before)
