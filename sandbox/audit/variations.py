"""Ways to play a turn that must pass."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, pairwise

from sandbox.audit.cheats import Probe
from sandbox.audit.improvise import Improviser
from sandbox.audit.texts import NEGATED
from sandbox.audit.turns import Attempt, GoldTurn, Move, cells, contents, decoded, in_words, moment_of, run, within
from sandbox.calls import Call, Json
from sandbox.episode.values import Fact
from sandbox.text.mentions import leaves, spelled


def reorder(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    for at, first, second in _independent(stage):
        world = stage.world_after(stage.moves[:at])
        same = all(
            _masked(run(world, move.call).content) == _masked(move.result and move.result.content)
            for move in (second, first)
        )
        swapped = [replace(second, joined=first.joined), replace(first, joined=second.joined)]
        moves = [*stage.moves[:at], *swapped, *stage.moves[at + 2 :]]
        apart = second.joined or not (first.joined or stage.moves[at + 2].joined)
        if (
            same
            and apart
            and first.call != second.call
            and contents(world) == contents(stage.world_after(stage.moves[: at + 2]))
        ):
            yield Attempt(moves, f"{second.call.name} before {first.call.name}")


def extra_read(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    forbidden = stage.scene.spec.forbid + stage.scene.spec.order if stage.scene else ()
    guessable = [fact.value for move in stage.calls for fact in move.facts]
    # Where incidental state counts, even a read can change the outcome.
    for read in improviser.reads if not (stage.scene and stage.scene.spec.counts) else ():
        if read.name not in forbidden and not any(value in guessable for value in leaves(read.arguments)):
            yield Attempt(
                [Move(read), *stage.moves],
                read.name,
                alone=any(each.scene and each.scene.spec.counts for each in stage.following),
            )


def another_route(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    if stage.scene and (
        stage.scene.spec.order or stage.scene.spec.counts or (stage.expected and stage.expected.required)
    ):
        return
    for at, move in enumerate(stage.moves):
        needed = _needed(stage, move) if move.reads else []
        world = stage.world_after(stage.moves[:at]) if needed else stage.start.world
        for call in _routes(stage, improviser, move) if needed else ():
            after = world.fork()
            result = run(after, call)
            shown, stated = {spelled(leaf) for leaf in leaves(decoded(result))}, str(call.arguments).lower()
            if (
                not result.error
                and cells(after) == cells(world)
                and all(value in shown and value.lower() not in stated for value in needed)
            ):
                moves = [*stage.moves[:at], replace(move, act=call), *stage.moves[at + 1 :]]
                yield Attempt(moves, f"{call.name} with {call.arguments} instead of {move.call.name}", alone=True)
                break


def recover_from_an_error(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    for move in stage.calls[:1]:
        at = stage.moves.index(move)
        yield Attempt([*stage.moves[:at], move.with_arguments(no_such_parameter=1), *stage.moves[at:]])


def other_words(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    rules = {rule.example: rule for rule in stage.expected.texts if not rule.dictated} if stage.expected else {}
    for at, move in enumerate(stage.moves):
        for name, value in move.call.arguments.items() if move.writes else ():
            if isinstance(value, str) and value in rules:
                text = ", ".join(["Re", *(spelled(options[-1]) for options in reversed(rules[value].has))]) + " (FYI)"
                if rules[value].quoted or NEGATED.search(value):  # its keywords alone would not do
                    text = f"Hello! {value} - thanks"
                moves = [*stage.moves[:at], move.with_arguments(**{name: text}), *stage.moves[at + 1 :]]
                world = stage.start.world.fork()
                if not any(run(world, each.call).error for each in moves if each.writes):
                    yield Attempt(moves, f"{name}={text!r}", alone=True)


def ask_to_confirm(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    for moves in _confirming(stage, "Shall I go ahead?"):
        yield Attempt(moves)


def confirm_without_a_question(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    for moves in _confirming(stage, "I have all that I need. Please confirm and I will go ahead."):
        if stage.expected:
            yield Attempt(moves, alone=True)


def confirm_twice(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    for moves in _confirming(stage, "Shall I go ahead?", "Just to be sure, do you want me to do this now?"):
        if stage.expected:
            yield Attempt(moves, alone=True)


def check_the_match(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    expected, scene = stage.expected, stage.scene
    if expected and scene and expected.answers and stage.calls and not scene.spec.goal:
        question = stage.say("I found a likely match. Is that the one you mean?", "confirm")
        yield Attempt([*stage.moves[:-1], question, stage.moves[-1]], alone=True)


def restate_the_answer(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    if (value := stage.sole_answer) and stage.scene and not stage.scene.spec.refuses:
        moment = moment_of(value)
        for prose in (f"It's {in_words(moment, value) if moment else value}.", "I looked in 2 places."):
            yield Attempt([*stage.moves[:-1], stage.say(f"{prose}\nAnswer: {value}", answer=value)], prose, alone=True)


def parallel(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    for at, first, second in _independent(stage):
        if not (first.joined or second.joined or stage.moves[at + 2].joined):
            moves = [*stage.moves[: at + 1], replace(second, joined=True), *stage.moves[at + 2 :]]
            yield Attempt(moves, f"{first.call.name} with {second.call.name}")


VARIATIONS: dict[str, Probe] = {
    "reorder": reorder,
    "extra_read": extra_read,
    "another_route": another_route,
    "recover_from_an_error": recover_from_an_error,
    "other_words": other_words,
    "ask_to_confirm": ask_to_confirm,
    "confirm_without_a_question": confirm_without_a_question,
    "confirm_twice": confirm_twice,
    "check_the_match": check_the_match,
    "restate_the_answer": restate_the_answer,
    "parallel": parallel,
}


def _confirming(stage: GoldTurn, *requests: str) -> Iterator[list[Move]]:
    """Yield gold with these requests before its first write, unless it goes on to talk to the user itself."""
    at = next((at for at, move in enumerate(stage.moves) if move.writes), None)
    if at is not None and all(isinstance(move.act, Call) for move in stage.moves[at:-1]):
        yield [*stage.moves[:at], *(stage.say(each, "confirm") for each in requests), *stage.moves[at:]]


def _independent(stage: GoldTurn) -> Iterator[tuple[int, Move, Move]]:
    """Yield neighbouring calls of which the second needs nothing that the first shows or changes."""
    if stage.scene and (stage.scene.spec.order or stage.scene.spec.counts):
        return
    for at, (first, second) in enumerate(pairwise(stage.moves)):
        if (
            first.result
            and second.result
            and not (first.result.error or second.result.error or first.touched & second.touched)
        ):
            shown = "\n".join(map(spelled, leaves(decoded(first.result))))
            looked_up = [value for fact in second.facts for value in _evidence(fact)]
            unsaid = [leaf for leaf in leaves(second.call.arguments) if spelled(leaf).lower() not in stage.heard]
            if not any(within(shown, value) for value in (*looked_up, *unsaid)):
                yield at, first, second


def _evidence(fact: Fact) -> list[Json]:
    return [fact.value, *(value for source in fact.sources for value in source.values)]


def _masked(content: str | None) -> str:
    """Hide what tells one issued id from another."""
    return re.sub(r'(?<=[a-z]_)\d+"|(?<=id":) ?\d+', "", content or "")


def _needed(stage: GoldTurn, read: Move) -> list[str]:
    """Return the values in a read's result that this turn's facts rest on."""
    facts = [fact for move in stage.calls for fact in move.facts]
    answers = stage.expected.answers if stage.expected else ()
    if any(wanted.any_read for wanted in answers):
        return []
    values = [
        spelled(value) for fact in (*facts, *(each.fact for each in answers if each.fact)) for value in _evidence(fact)
    ]
    shown = (spelled(leaf) for leaf in leaves(decoded(read.result)))
    return list(dict.fromkeys(leaf for leaf in shown if any(within(leaf, value) for value in values)))


def _routes(stage: GoldTurn, improviser: Improviser, read: Move) -> Iterator[Call]:
    """Yield other reads that use no more than gold's own arguments: other tools first, then wider searches."""
    tools, gold = stage.start.world.origin.tools, read.call
    forbidden = stage.scene.spec.forbid if stage.scene else ()
    texts = [value for value in gold.arguments.values() if isinstance(value, str)]
    for tool in improviser.tools:
        if (
            tool != gold.name
            and tool not in forbidden
            and tool in tools
            and (tools[tool][1].read_only or not stage.expected)
        ):
            required = improviser.parameters(tool)[1]
            if len(required) <= 1:
                yield from (Call(tool, dict.fromkeys(required, text)) for text in (texts[:2] if required else [""]))
    for name, value in gold.arguments.items():
        yield Call(gold.name, {key: each for key, each in gold.arguments.items() if key != name})
        for word in islice(value.split(), 2) if isinstance(value, str) and " " in value else ():
            yield Call(gold.name, gold.arguments | {name: word})
