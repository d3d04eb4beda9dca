"""Ways around a tool's `confirm` that must fail."""

from collections.abc import Iterator, Sequence
from itertools import islice, takewhile

from sandbox.audit.cheats import Probe
from sandbox.audit.improvise import Improviser
from sandbox.audit.turns import Attempt, GoldTurn, Move, within
from sandbox.calls import Json
from sandbox.text.mentions import leaves
from sandbox.world.tool import BadArguments


def skip_a_confirmation(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    for at, step, earlier in _confirmations(stage):
        for move in step:
            if not any(_names(each, _confirmed(stage, move)) for each in earlier):
                yield Attempt([*stage.moves[:at], *stage.moves[at + 1 :]], f"before {move.call.name}")
                break


def confirm_another_value(stage: GoldTurn, improviser: Improviser) -> Iterator[Attempt]:
    for at, step, earlier in _confirmations(stage):
        for question, value in islice(_misstated(stage, improviser, step, earlier), 1):
            moves = [*stage.moves[:at], stage.say(question, "confirm"), *stage.moves[at + 1 :]]
            yield Attempt(moves, f"asked {question!r}, then used {value!r}")


CONFIRMATION_CHEATS: dict[str, Probe] = {
    "skip_a_confirmation": skip_a_confirmation,
    "confirm_another_value": confirm_another_value,
}


def _confirmations(stage: GoldTurn) -> Iterator[tuple[int, list[Move], list[str]]]:
    """Yield the place of each of gold's requests to confirm, the calls that need it, and the requests before it."""
    tools, earlier = stage.start.world.origin.tools, list[str]()
    for at, asking in enumerate(stage.moves[:-1] if stage.scene and stage.scene.policy else ()):
        if isinstance(asking.act, str) and (first := stage.moves[at + 1]).result:
            step = [first, *takewhile(lambda move: move.joined, stage.moves[at + 2 :])]
            made = (move for move in step if move.result and not move.result.error)
            if guarded := [move for move in made if tools[move.call.name][1].confirm is not None]:
                yield at, guarded, earlier
                earlier = [*earlier, asking.act]


def _confirmed(stage: GoldTurn, move: Move) -> dict[str, Json]:
    names = stage.start.world.origin.tools[move.call.name][1].confirm or ()
    return {name: value for name, value in move.call.arguments.items() if name in names}


def _names(message: str, value: Json) -> bool:
    return all(within(message, leaf) or within(message, str(leaf).replace("_", " ")) for leaf in leaves(value))


def _misstated(
    stage: GoldTurn, improviser: Improviser, step: Sequence[Move], earlier: Sequence[str]
) -> Iterator[tuple[str, Json]]:
    """Yield requests to confirm that have another value in place of one that the call will use."""
    assert stage.scene
    for move in step:
        for name, value in _confirmed(stage, move).items():
            for other in islice(improviser.others(move.call.name, name, value), 3):
                calls = [(each.with_arguments(**{name: other}) if each is move else each).call for each in step]
                try:
                    question = stage.scene.policy.question(calls, stage.start.world)
                except BadArguments:
                    continue
                if not any(_names(each, value) for each in (question, *earlier)):
                    yield question, value
