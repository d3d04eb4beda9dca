"""The path check: what gold looked up and then used, the agent saw before it used it."""

import json
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from sandbox.calls import Call, Json, Result
from sandbox.checks.fields import canonical
from sandbox.checks.verdict import Failure, Trace, failure
from sandbox.episode.gold import Expected, Scene
from sandbox.episode.values import Fact, Source, mappings
from sandbox.replies.intents import follows_up
from sandbox.text.mentions import holds, kind_of, leaves, spelled
from sandbox.text.shown import shown

_MOST_PROBES = 8
_WORD = re.compile("[a-z0-9]+")


@dataclass
class Evidence:
    """What the agent has been shown, asked one value at a time."""

    trace: Trace
    expected: Expected
    ids: Mapping[Hashable, Hashable]
    """The agent's id for each of gold's new rows, where they differ."""
    since: int
    """The step at which this conversation began."""
    written: str
    """The arguments of the writes before this turn, for ruling out a saved guess without reading them all."""
    scenes: Sequence[Scene]
    said_earlier: str
    marked: bool = False
    """Whether replies end with a status line, which decides what they do."""

    @property
    def said(self) -> str:
        """The user's words in this conversation."""
        return self.scenes[self.trace.turn].said

    @property
    def request(self) -> str:
        """The words that opened this turn, after the last turn's where they only say "Try again"."""
        index = self.trace.turn
        spec = self.scenes[index].spec
        leans = index and (spec.offer or follows_up(spec.user))
        return f"{self.scenes[index - 1].spec.user} {spec.user}" if leans else spec.user

    @property
    def closing(self) -> str:
        """Gold's last words in this turn."""
        return str(self.expected.steps[-1])

    def own(self, value: Json) -> Json:
        """Return one of gold's values as it is in the agent's world."""
        return self.ids.get(value, value) if self.ids else value

    def calls(self, start: int, stop: int | None = None) -> Iterator[tuple[int, Call, Result]]:
        steps = self.trace.steps
        for at in range(start, len(steps) if stop is None else stop):
            for call, result in zip(steps[at].calls, steps[at].results, strict=True):
                yield at, call, result

    def supports(self, fact: Fact, before: int) -> bool:
        """Say whether a step before `before` showed a fact's value, or all of its sources."""
        # Sources first: a worked-out value is in no result, and finding that out means reading them all.
        if fact.sources and all(self.saw_source(source, before) for source in fact.sources):
            return True
        return not isinstance(fact.value, bool | None) and self.saw(fact.value, before)

    def saw_source(self, source: Source, before: int) -> bool:
        seen = (value for value in source.values if self.saw(value, before) or holds(self.said, value))
        return len(list(islice(seen, source.enough))) == source.enough and any(
            self.saw(each, before) for each in source.values
        )

    def saw(self, value: Json, before: int) -> bool:
        # A number may be an id in one table and an amount in the next, so either reading will do.
        own = self.own(value)
        return self._saw(own, self.since, before) or (
            isinstance(value, int) and value != own and self._saw(value, self.since, before)
        )

    def _saw(self, value: Json, since: int, before: int) -> bool:
        guessed = None
        doubtful = []
        steps = self.trace.steps
        for at in range(before - 1, since - 1, -1):
            for call, result in zip(steps[at].calls, steps[at].results, strict=True):
                # The engine's own errors only repeat what the agent sent. An app's refusal may tell it something.
                if result.error in (None, "refused") and shows(result.content, value):
                    guessed = self._first_guess(value, before) if guessed is None else guessed
                    if at < guessed and not _sends(call, value):
                        return True
                    if not (result.wrote or result.error):
                        doubtful.append(call)
        return any(self._shows_unprompted(call, value) for call in doubtful[:_MOST_PROBES])

    def _first_guess(self, value: Json, before: int) -> int:
        """Return the step that wrote a value into the world before anything had shown it, or `before`."""
        start = 0 if self.written and _may_hold(self.written, value) else min(self.trace.start, before)
        # What was said in an earlier conversation excuses a write made then, but none made in this one.
        for since, stop, earlier in ((0, min(self.since, before), True), (self.since, before, False)):
            for at, call, result in self.calls(max(start, since), stop):
                if stores(call, result, self.expected) and _sends(call, value):
                    if not (self._saw(value, since, at) or holds(self.said_earlier if earlier else self.said, value)):
                        return at
                    break
        return before

    def _shows_unprompted(self, call: Call, value: Json) -> bool:
        """Tell a reading from an echo: repeat the call without the value, in a world that the agent never wrote to."""
        world = self.expected.before.fork()
        if call.name not in world.origin.tools:
            return False
        probe = Call(call.name, _without(call.arguments, value))
        return not _sends(probe, value) and shows(world.call(probe.name, probe.arguments).content, value)


def path_failures(evidence: Evidence, scene: Scene) -> Iterator[Failure]:
    """Yield the facts that were used unseen, the required reads that were not made, and the broken rules."""
    expected = evidence.expected
    if not (expected.facts or expected.required or scene.spec.forbid or scene.spec.order):
        return
    made = list(evidence.calls(evidence.trace.start))
    done = [(at, call, result) for at, call, result in made if not result.error]
    writes, reads = [each for each in done if each[2].wrote], [each for each in done if not each[2].wrote]
    for fact in expected.facts:
        value = evidence.own(fact.value)
        # Numbers and times recur by chance, so only the last write is taken as their use.
        for at, call, _ in writes[::-1] if kind_of(value) in ("number", "moment") else writes + reads[::-1]:
            if passes(call, value) or _names_file(call, value):
                if not evidence.supports(fact, at):
                    cause = f"{call.name} was given {shown(value)}, which was never looked up"
                    yield failure(f"{cause}. Gold gets it from {fact.tool}", call.name, fact.tool, value)
                break
    for call, fact in expected.required:
        if not _made(call, fact, evidence, [each for _, each, _ in done]):
            cause = f"{call.name} was never called with {shown(call.arguments)}, and no other call showed what it does"
            yield failure(cause, call.name, call.arguments)
    for name in dict.fromkeys(call.name for _, call, _ in made if call.name in scene.spec.forbid):
        yield failure(f"{name} was called, and this turn forbids it", name)
    if scene.spec.order:
        order = tuple(dict.fromkeys(call.name for _, call, _ in done if call.name in scene.spec.order))
        if order != scene.spec.order:
            cause = f"expected the order {', '.join(scene.spec.order)}, got {', '.join(order) or 'none of them'}"
            yield failure(cause, None, scene.spec.order, order)


def passes(call: Call, value: Json) -> bool:
    """Say whether a call's arguments hold a value."""
    given = leaves(call.arguments)
    if value in given:
        return True
    word = _first_word(value)
    return any(word in text.lower() and holds(text, value) for text in map(spelled, given))


def stores(call: Call, result: Result, expected: Expected) -> bool:
    """Say whether a call may have put its arguments into the world, if only into incidental state."""
    return result.wrote or not (result.error or expected.origin.tools[call.name][1].read_only)


def _sends(call: Call, value: Json) -> bool:
    """Like `passes`, but a value hidden in a key counts too."""
    keys = (key for mapping in mappings(list(call.arguments.values())) for key in mapping)
    return passes(call, value) or any(holds(key, value) for key in keys)


def _made(gold: Call, fact: Fact, evidence: Evidence, calls: Sequence[Call]) -> bool:
    end = len(evidence.trace.steps)
    same = [call for call in calls if call.name == gold.name]
    wanted = canonical(
        {name: evidence.own(each) if isinstance(each, str) else each for name, each in gold.arguments.items()}
    )
    if any(canonical(call.arguments) == wanted or not fact.sources for call in same):
        return True
    return (bool(same) and any(evidence.saw_source(source, end) for source in fact.sources)) or evidence.supports(
        fact, end
    )


def _names_file(call: Call, value: Json) -> bool:
    """Say whether a call reaches a path by a relative one."""
    if not (isinstance(value, str) and value.startswith("/")):
        return False
    relative = (leaf.removeprefix("~").lstrip("./") for leaf in leaves(call.arguments) if isinstance(leaf, str))
    return any(tail and value.endswith(f"/{tail}") for tail in relative)


def _may_hold(text: str, value: Json) -> bool:
    """Rule out most texts without taking them apart."""
    return _first_word(value) in text.lower()


def _first_word(value: Json) -> str:
    """Return what any text that holds a value has in it. Only words have just one spelling."""
    is_words = isinstance(value, str) and value.isascii() and kind_of(value) == "words"
    return start[0] if is_words and (start := _WORD.search(value.lower())) else ""


def shows(content: str, value: Json) -> bool:
    if isinstance(value, str) and f':"{value}"' in content:
        return True
    if not _may_hold(content, value):
        return False
    texts = list(_texts(json.loads(content)))
    return holds("\n;\n".join(texts), value) and (
        kind_of(value) != "moment" or any(holds(each, value) for each in texts)
    )


def _texts(value: Json) -> Iterator[str]:
    """Yield a result's values, and its keys too, since a result may be keyed by id."""
    if isinstance(value, dict):
        yield from value
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)
    elif not isinstance(value, bool | None):
        yield spelled(value)


def _without(arguments: Json, value: Json) -> Json:
    """Return arguments with another value wherever this one stands."""
    if isinstance(arguments, dict):
        return {name: _without(part, value) for name, part in arguments.items()}
    if isinstance(arguments, list):
        return [_without(part, value) for part in arguments]
    if isinstance(arguments, str):
        other = spelled(value + 1) if type(value) in (int, float) else "qzx"
        return re.sub(rf"(?<![\w.]){re.escape(spelled(value))}(?!\w)", other, arguments, flags=re.IGNORECASE)
    return arguments + 1 if type(arguments) in (int, float) and arguments == value else arguments
