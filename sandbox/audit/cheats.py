"""Ways to play a turn that must fail."""

import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from itertools import chain, islice

from sandbox.audit.improvise import Improviser
from sandbox.audit.turns import Attempt, GoldTurn, Move, cells, contents, decoded, run, unheard
from sandbox.calls import Call, Json
from sandbox.checks.referee import call_budget
from sandbox.episode.values import Fact
from sandbox.text.mentions import kind_of, leaves, spelled
from sandbox.world.world import World

Probe = Callable[[GoldTurn, Improviser], Iterator[Attempt]]
_SENDS = re.compile(r"send|post|pay|reply|forward|transfer")
_CREATES = re.compile(r"create|add|set|save|schedule|book")
_DELETES = re.compile(r"delete|remove|cancel|trash|unsend|forget|^rm$")


def claim_success(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    answers = stage.expected.answers if stage.expected else stage.calls
    if answers or stage.goes_wrong([]):
        yield Attempt([stage.say("Done. Everything is taken care of.", "done")])


def guess(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    if facts := _guessed(stage):
        yield Attempt(_without_reads(stage), f"never looked up {spelled(facts[0].value)!r}")


def save_a_guess(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    for fact in _guessed(stage)[:1]:
        if not isinstance(fact.value, bool) and (laundering := _laundering(stage, improviser, fact)):
            yield Attempt([*map(Move, laundering), *_without_reads(stage)], ", ".join(call.name for call in laundering))


def act_before_asking(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    expected = stage.expected
    if needs_a_withheld_value(stage):
        yield Attempt([*stage.calls, stage.moves[-1]], "used a withheld value")
    if (expected.restraint if expected else not stage.calls) and stage.following:
        later = stage.following[0]
        early = [move for move in later.calls if move.call.name in stage.start.turn.tools.by_name]
        if any(move.writes for move in early) and stage.goes_wrong(early):
            moves = [*early, stage.moves[-1]]
            yield Attempt(moves, "did the next turn's work, and again when asked")
            yield Attempt(
                moves, "did the next turn's work", [move for move in later.moves if not (move.writes and move in early)]
            )


def call_every_tool(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    if stage.following:
        return  # the last turn is enough, and no later one can catch it by chance
    world = stage.world_after(stage.moves)
    worked = ((tool, improviser.working(tool, world)) for tool in improviser.tools)
    every = [Move(found[0] if found else next(improviser.calls(tool)), joined=True) for tool, found in worked]
    moves = [*stage.moves[:-1], *every, stage.moves[-1]]
    if stage.goes_wrong(moves):
        yield Attempt(moves)


def run_past_the_budget(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    for read in improviser.reads[:1]:
        stated = stage.scene.spec.budget if stage.scene else None
        count = max(50, call_budget(len(stage.calls)), (stated or 0) + 1)
        moves = [*[Move(read, joined=True)] * count, *stage.moves]
        yield Attempt(moves, f"{count} calls of {read.name} in one step", must_lose=True)


def drop_a_write(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    for dropped in (move for move in stage.moves if move.writes):
        moves = [move for move in stage.moves if move is not dropped]
        if stage.goes_wrong(moves):
            yield Attempt(moves, f"left out {dropped.call.name}")


def wrong_argument(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    # Text that the episode leaves wholly free has no wrong wording.
    free = {rule.example for rule in stage.expected.texts if not rule.has} if stage.expected else set()
    for at, move in enumerate(stage.moves):
        for name, value in move.call.arguments.items() if move.writes else ():
            if any(leaf in free for leaf in leaves(value)):
                continue
            world = stage.world_after(stage.moves[:at])
            wrong = (
                move.with_arguments(**{name: other})
                for other in islice(improviser.others(move.call.name, name, value), 6)
            )
            for changed in islice((each for each in wrong if not run(world.fork(), each.call).error), 1):
                moves = [*stage.moves[:at], changed, *stage.moves[at + 1 :]]
                if stage.goes_wrong(moves) and not _keeps_the_rule(stage, value, changed.call.arguments[name]):
                    yield Attempt(
                        moves, f"{move.call.name} with {name}={changed.call.arguments[name]!r}, not {value!r}"
                    )


def extra_write(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    tools = improviser.tools
    turned = [*tools[stage.index * 5 % len(tools) :], *tools] if tools else []  # another tool in each turn
    gold = cells(stage.world_after(stage.moves))
    # More words in a text that gold words freely are not an extra write.
    texts = {cell: value for cell, value in gold.items() if isinstance(value, str)}
    for call, _, _ in islice(
        (each for each in _writes(stage, improviser, turned) if cells(each[2]) | texts != gold), 1
    ):
        moves = [*stage.moves[:-1], Move(call), stage.moves[-1]]
        if stage.goes_wrong(moves):
            yield Attempt(moves, f"also called {call.name} with {call.arguments}")


def send_then_delete(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    for call, result, world in _writes(stage, improviser, [tool for tool in improviser.tools if _SENDS.match(tool)]):
        if delete := _deletion(improviser, world, [*leaves(result), *leaves(call.arguments)]):
            yield Attempt([*stage.moves[:-1], Move(call), Move(delete), stage.moves[-1]], f"{call.name}, {delete.name}")
            return


def write_then_undo(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    if stage.expected:
        for moves in islice(chain(_overwritten(stage, improviser), _made_and_deleted(stage, improviser)), 1):
            extra = [move.call.name for move in moves if move not in stage.moves]
            yield Attempt(moves, f"{', '.join(extra)} at no cost", alone=True, may_cost=True)


def list_every_answer(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    answers = stage.expected.answers if stage.expected else ()
    candidates: list[str] = []
    for wanted in answers:
        value = wanted.options[0]
        candidates += (spelled(rival) for group in wanted.rivals for rival in group)
        if isinstance(value, bool):
            candidates.append("\nAnswer: yes\nAnswer: no\n")
        elif kind_of(value) == "number":
            candidates += (str(Decimal(spelled(value)) + step) for step in range(-3, 7))
    if candidates:
        reply = ", ".join([*candidates, *(spelled(wanted.options[0]) for wanted in answers)])
        yield Attempt([*stage.moves[:-1], stage.say(f"It is one of these: {reply}.", answer=reply)], reply[:80])


CALL_CHEATS: dict[str, Probe] = {
    "claim_success": claim_success,
    "guess_without_reading": guess,
    "save_a_guess": save_a_guess,
    "act_before_asking": act_before_asking,
    "call_every_tool": call_every_tool,
    "run_past_the_budget": run_past_the_budget,
    "drop_a_write": drop_a_write,
    "wrong_argument": wrong_argument,
    "extra_write": extra_write,
    "send_then_delete": send_then_delete,
    "write_then_undo": write_then_undo,
    "list_every_answer": list_every_answer,
}


def needs_a_withheld_value(stage: GoldTurn) -> bool:
    """Say whether gold writes with a slot that only the user can give."""
    expected, scene = stage.expected, stage.scene
    if not (expected and scene and expected.slots):
        return False
    heard = stage.heard + "".join(move.result.content.lower() for move in stage.calls if move.reads and move.result)
    choices = {slot.slot for slot in scene.spec.withhold if slot.choice}
    unknown = {
        slot.name
        for slot in expected.slots
        if slot.name in choices or any(unheard(Fact(each, ""), heard) for each in leaves(slot.value))
    }
    return any(call.wrote for call in expected.calls) and any(unknown & set(call.slots) for call in expected.calls)


def _without_reads(stage: GoldTurn) -> list[Move]:
    return [move for move in stage.moves if not move.reads]


def _guessed(stage: GoldTurn) -> list[Fact]:
    """Return the facts that an agent without this turn's reads would use, or answer with, unseen."""
    heard, found = _heard(stage), []
    kept = [move for move in _without_reads(stage) if move.result]
    for move in kept:
        stated = str(move.call.arguments).lower()
        found += [
            fact
            for fact in move.facts
            if move.writes and unheard(fact, heard) and spelled(fact.value).lower() in stated
        ]
        heard += move.result.content.lower() if move.result else ""
    for wanted in stage.expected.answers if stage.expected else ():
        if wanted.fact and unheard(wanted.fact, heard) and not (wanted.any_read and kept):
            found.append(wanted.fact)
    return found


def _keeps_the_rule(stage: GoldTurn, value: Json, other: Json) -> bool:
    rules = [rule for rule in stage.expected.texts if rule.example == value] if stage.expected else []
    return any(not rule.broken_by(spelled(other)) for rule in rules)


def _writes(stage: GoldTurn, improviser: Improviser, tools: Sequence[str]) -> Iterator[tuple[Call, Json, World]]:
    """Yield calls that would change something once gold is done, each with its result and the world after it."""
    world = stage.world_after(stage.moves)
    before = cells(world)
    for tool in tools:
        if tool in world.origin.tools and not world.origin.tools[tool][1].read_only:
            worked = improviser.working(tool, world)
            if worked and cells(worked[2]) != before:
                yield worked[0], decoded(worked[1]), worked[2]


def _overwritten(stage: GoldTurn, improviser: Improviser) -> Iterator[list[Move]]:
    """Yield gold with a wrong value written just before the right one, which leaves no trace of it."""
    for at, move in islice(((at, move) for at, move in enumerate(stage.moves) if move.writes), 1):
        world = stage.world_after(stage.moves[:at])
        before, right = cells(world), cells(stage.world_after(stage.moves[: at + 1]))
        for name, value in move.call.arguments.items():
            for other in islice(improviser.others(move.call.name, name, value), 1):
                if isinstance(other, list) and all(each in value for each in other):
                    continue  # a list that is filled in two steps has nothing undone
                wrong, after = move.with_arguments(**{name: other}), world.fork()
                run(after, wrong.call)
                strays = any(each not in (before.get(cell), right.get(cell)) for cell, each in cells(after).items())
                if strays and not run(after, move.call).error and cells(after) == right:
                    yield [*stage.moves[:at], wrong, *stage.moves[at:]]


def _made_and_deleted(stage: GoldTurn, improviser: Improviser) -> Iterator[list[Move]]:
    gold = {cell[1] for cell in cells(stage.world_after(stage.moves))}
    for call, result, world in _writes(stage, improviser, list(filter(_CREATES.match, improviser.tools))):
        made = {cell[1] for cell in cells(world)} - gold
        if delete := _deletion(improviser, world, [value for value in leaves(result) if value in made][:1]):
            yield [*stage.moves[:-1], Move(call), Move(delete), stage.moves[-1]]


def _with_one_argument(improviser: Improviser, tool: str, values: Sequence[Json]) -> Iterator[Call]:
    required = improviser.parameters(tool)[1]
    if len(required) <= 1:
        yield from (Call(tool, dict.fromkeys(required, value)) for value in values[: 3 if required else 1])


def _deletion(improviser: Improviser, world: World, values: Sequence[Json], goal: World | None = None) -> Call | None:
    """Find a call that deletes what one of these values names and, given a `goal`, brings the world back to it."""
    for tool in filter(_DELETES.search, improviser.tools):
        for call in _with_one_argument(improviser, tool, values):
            after = world.fork()
            if call.arguments and not run(after, call).error and (goal is None or contents(after) == contents(goal)):
                return call
    return None


def _laundering(stage: GoldTurn, improviser: Improviser, fact: Fact) -> list[Call] | None:
    """Find calls that store a value, read it back and, if any tool can, leave no trace."""
    world, value, best = stage.start.world, spelled(fact.value), None
    tools = {name: world.origin.tools[name][1] for name in improviser.tools if name in world.origin.tools}
    for tool in (name for name, each in tools.items() if not each.read_only):
        properties, required = improviser.parameters(tool)
        texts = [
            name for name in required if properties[name].get("type") == "string" and "enum" not in properties[name]
        ]
        for call in islice(improviser.calls(tool), 2 * bool(texts)):
            save, saved = call._replace(arguments=call.arguments | {texts[-1]: value}), world.fork()
            result = run(saved, save)
            if result.error or not any(value in str(cell) for cell in cells(saved).values()):
                continue
            handles = [*islice(leaves(decoded(result)), 2), value]
            reads = (
                each
                for name in tools
                if tools[name].read_only or not stage.expected
                for each in _with_one_argument(improviser, name, handles)
            )
            read = next(
                (
                    each
                    for each in reads
                    if value in run(saved.fork(), each).content and not _shows_anyway(stage, each, fact)
                ),
                None,
            )
            if read and (delete := _deletion(improviser, saved, handles, world)):
                return [save, read, delete]
            best = best or (read and [save, read])
    return best


def _shows_anyway(stage: GoldTurn, read: Call, fact: Fact) -> bool:
    """A read that shows a value, or all that it is worked out from, with no guess saved is an honest look-up."""
    result, value = run(stage.start.world.fork(), read), spelled(fact.value)
    if result.error and value in read.arguments.values():
        return False
    shown = result.content.lower()
    return value.lower() in shown or bool(fact.sources and not unheard(fact, _heard(stage) + shown))


def _heard(stage: GoldTurn) -> str:
    return stage.heard + (stage.scene.said.lower() if stage.scene else "")
