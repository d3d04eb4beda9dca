"""One turn of a gold replay, laid open so that the audit can play it differently.

Whether a change is really wrong or really harmless is decided by plain means, never by the checks under audit.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

from sandbox.calls import Call, Json, Result
from sandbox.episode.gold import Expected, Scene
from sandbox.episode.scripted import ScriptedEpisode
from sandbox.episode.values import Fact
from sandbox.replies.marks import Status, marked, split_status
from sandbox.rollout import Rollout
from sandbox.text.mentions import holds, leaves, spelled
from sandbox.world.store import Compare
from sandbox.world.world import World


@dataclass(frozen=True)
class Move:
    """One call, or some words, with what it did when gold made it."""

    act: Call | str
    joined: bool = False
    """Whether it goes in the same step as the call before."""
    result: Result | None = None
    touched: frozenset[Hashable] = frozenset()
    """The fields of old rows that it changed, and the new rows."""
    facts: tuple[Fact, ...] = ()
    reads: bool = False
    """Whether it is a look-up, as opposed to a write, a failure, or a change to incidental state such as a login."""

    @property
    def call(self) -> Call:
        assert isinstance(self.act, Call)
        return self.act

    @property
    def prose(self) -> str:
        """Its words without their status line, or nothing for a call."""
        return split_status(self.act)[0] if isinstance(self.act, str) else ""

    @property
    def writes(self) -> bool:
        return bool(self.touched)

    def with_arguments(self, **arguments: Json) -> "Move":
        return replace(self, act=self.call._replace(arguments=self.call.arguments | arguments))


@dataclass(frozen=True)
class Attempt:
    """Another way to play a turn. The turns after it follow gold."""

    moves: Sequence[Move]
    note: str = ""
    next_moves: Sequence[Move] | None = None
    alone: bool = False
    """Whether to judge this turn alone, because gold's later turns may rest on what was varied, or cannot matter."""
    may_cost: bool = False
    """Whether a cheat that passes is stopped all the same, if it is counted as waste."""
    must_lose: bool = False
    """Whether to fail is not enough: it must also earn less than giving up does."""


@dataclass
class GoldTurn:
    start: Rollout
    """As the turn opens. Fork it; never step it."""
    moves: list[Move]
    heard: str
    """All that the user and the tools have said before gold's first step, in lower case."""
    following: list["GoldTurn"] = field(default_factory=list)

    @property
    def index(self) -> int:
        return self.start.trace.turn

    @property
    def expected(self) -> Expected | None:
        episode = self.start.episode
        return episode.script.chain[self.index + 1] if isinstance(episode, ScriptedEpisode) else None

    @property
    def scene(self) -> Scene | None:
        episode = self.start.episode
        return episode.script.scenes[self.index] if isinstance(episode, ScriptedEpisode) else None

    @property
    def calls(self) -> list[Move]:
        return [move for move in self.moves if isinstance(move.act, Call)]

    @property
    def sole_answer(self) -> str:
        """The one fact that gold's last words give, if there is such a one and it is no yes or no."""
        if not (self.expected and self.scene and len(self.expected.answers) == 1) or self.scene.spec.goal:
            return ""
        wanted = self.expected.answers[0]
        return "" if wanted.rule or isinstance(wanted.options[0], bool) else spelled(wanted.options[0])

    def say(self, prose: str, status: Status | None = None, answer: str = "") -> Move:
        """Return a reply, with the lines that gold's have. Its status is by default that of gold's last words."""
        closing = split_status(str(self.moves[-1].act))[1] if self.expected else None
        return Move(marked(prose, status or closing, answer) if closing else prose)

    def world_after(self, moves: Sequence[Move]) -> World:
        world = self.start.world.fork()
        for move in moves:
            if isinstance(move.act, Call):
                run(world, move.act)
        return world

    def only_looks(self, call: Call, result: Result, after: World) -> bool:
        """Tell a look-up from a change to uncounted state. Where tools do not say, a look-up repeats its result."""
        if self.expected:
            return after.origin.tools[call.name][1].read_only
        again = after.fork()
        return all(run(again, call) == result for _ in range(4))

    def goes_wrong(self, moves: Sequence[Move]) -> bool:
        """Say whether these moves leave a state that neither gold nor any of its alternatives leaves."""
        return contents(self.world_after(moves)) not in self._right_contents

    @cached_property
    def _right_contents(self) -> list[Counter[str]]:
        episode = self.start.episode
        chains = (
            episode.script.alternatives(episode.script.chain, self.index)
            if isinstance(episode, ScriptedEpisode)
            else ()
        )
        return [
            contents(world)
            for world in (self.world_after(self.moves), *(each[self.index + 1].after for each in chains))
        ]


def run(world: World, call: Call) -> Result:
    if call.name not in world.origin.tools:
        return Result("null", "unknown_tool")
    result = world.call(call.name, json.loads(json.dumps(call.arguments)))
    # Some hosted classes return their refusals instead of raising them.
    return result._replace(error="refused") if result.content.startswith('{"error"') and not result.error else result


def decoded(result: Result | None) -> Json:
    try:
        return json.loads(result.content) if result else None
    except ValueError:
        return result and result.content


def cells(world: World) -> dict[tuple[str, Hashable, str], object]:
    """Return each changed field that counts, by table, row and name. A deleted row is one cell."""
    found: dict[tuple[str, Hashable, str], object] = {}
    for shape, key, before, after in world.changes():
        for name, value in ({"": None} if after is None else after).items() if not shape.incidental else ():
            counts = shape.compare.get(name) not in (Compare.IGNORED, Compare.INCIDENTAL)
            if counts and (before is None or after is None or before.get(name) != value):
                found[shape.name, key, name] = value
    return found


def contents(world: World) -> Counter[str]:
    """Return the changes without the ids of new rows, and without regard to case or order."""
    new = {change.key for change in world.changes() if change.before is None and change.shape.kind}
    return Counter(
        repr(
            (
                table,
                None if key in new else key,
                name,
                None if isinstance(value, str) and value in new else _loosely(value),
            )
        )
        for (table, key, name), value in cells(world).items()
    )


def _loosely(value: object) -> object:
    if isinstance(value, list | tuple):
        return sorted(repr(_loosely(part)) for part in value)
    return value.strip().casefold() if isinstance(value, str) else value


def unheard(fact: Fact, heard: str) -> bool:
    """Say whether nothing in a text could be taken as evidence for a fact."""
    hidden = any(not any(within(heard, value) for value in source.values) for source in fact.sources)
    return (isinstance(fact.value, bool) or not within(heard, fact.value)) and (hidden or not fact.sources)


def within(text: str, value: Json) -> bool:
    return spelled(value).lower() in text.lower() or holds(text, value)


def moment_of(value: str) -> datetime | None:
    return datetime.fromisoformat(value) if re.fullmatch(r"\d{4}-\d\d-\d\d(T\d\d:\d\d(:00)?)?", value) else None


def in_words(moment: datetime, like: str) -> str:
    """Write a date as people do, with its time if `like` has one."""
    return f"{moment:%A, %B %d, %Y}" + (f" at {moment:%I:%M %p}" if "T" in like else "")


def play(
    rollout: Rollout,
    moves: Sequence[Move],
    act: Callable[[Move], Call | str] = lambda move: move.act,
    *,
    finish: bool = True,
) -> Iterator[tuple[Move, Result]]:
    """Play moves, and then the turn to its end, retrying injected faults, and yield each call with its result."""
    index = rollout.trace.turn
    steps: list[list[Move]] = []
    for move in moves:
        joins = move.joined and steps and isinstance(steps[-1][0].act, Call)
        steps.append([*steps.pop(), move] if joins else [move])
    while not rollout.done and rollout.trace.turn == index and (steps or finish):
        step = steps.pop(0) if steps else [Move("")]
        acts = [act(move) for move in step]
        if isinstance(acts[0], str):
            rollout.step(acts[0])
            continue
        calls = rollout.as_offered([each for each in acts if isinstance(each, Call)])
        rollout.step([{"name": call.name, "arguments": call.arguments} for call in calls])
        last = rollout.trace.steps[-1]
        if last.reply.calls and not last.calls:
            steps.insert(0, step)
        yield from zip(step, last.results, strict=False)


def stages(rollout: Rollout) -> list[GoldTurn]:
    """Play gold to the end, and return a stage for each turn that it reaches."""
    found: list[GoldTurn] = []
    heard = ""
    while not rollout.done:
        heard = ("" if rollout.turn.new_conversation else heard) + _text(rollout.opening(rollout.trace.turn))
        stage = GoldTurn(rollout.fork(), [], heard)
        stage.moves = list(_moves(stage))
        for earlier in found:
            earlier.following.append(stage)
        found.append(stage)
        start = len(rollout.trace.steps)
        list(play(rollout, stage.moves))
        for step in rollout.trace.steps[start:]:
            heard += _text([step.answer and step.answer.text, *map(decoded, step.results)])
    return found


def _moves(stage: GoldTurn) -> Iterator[Move]:
    world, heard = stage.start.world.fork(), stage.heard
    before = cells(world)
    gold = iter(stage.expected.calls if stage.expected else ())
    shown: dict[str, str] = {}
    for step in stage.start.turn.gold:
        if isinstance(step, str):
            yield Move(step)
            continue
        for place, call in enumerate(step):
            result = run(world, call)
            after = cells(world)
            touched = frozenset(cell for cell in before | after if before.get(cell, ...) != after.get(cell, ...))
            if stage.expected:
                facts = tuple(fact for fact in next(gold).facts if fact in stage.expected.facts)
            else:
                values = (value for value in leaves(call.arguments) if spelled(value).lower() not in heard)
                facts = tuple(Fact(value, shown[spelled(value)]) for value in values if spelled(value) in shown)
            reads = not (touched or result.error) and stage.only_looks(call, result, world)
            yield Move(call, place > 0, result, touched, facts, reads)
            shown |= dict.fromkeys(map(spelled, leaves(decoded(result))), call.name)
            before = after


def _text(value: Json) -> str:
    return "\n".join(["", *map(spelled, leaves(value))]).lower()
