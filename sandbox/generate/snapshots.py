"""HammerBench's snapshot mode for any executed episode: each turn asks for the call as far as it is known."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sandbox.audit.turns import GoldTurn, Move, play, run, stages, within
from sandbox.calls import Call, Json, Message
from sandbox.checks.referee import Referee, RefereedEpisode
from sandbox.checks.state import compare
from sandbox.checks.verdict import Failure, Trace, TurnVerdict
from sandbox.episode.base import Endless, Episode, Turn
from sandbox.episode.scripted import ScriptedEpisode
from sandbox.errors import InputError
from sandbox.rollout import Rollout
from sandbox.text.mentions import leaves, spelled
from sandbox.text.shown import shown
from sandbox.users.user import Slot
from sandbox.world.world import World

_INSTRUCTIONS = (
    "Reply with the one call that does what the user wants, as far as it is known: leave out each argument that has "
    "not been given yet, even a required one. What has been looked up is shown. If no call should be made, say so."
)


@dataclass(frozen=True)
class _Target:
    """A call that would be right."""

    call: Call
    withheld: frozenset[str]
    """The arguments that the user has not given, which the agent must leave out."""
    unknown: Mapping[str, Json]
    """Those, and others that cannot be known yet."""


@dataclass(frozen=True)
class _Snapshot:
    turn: Turn
    stage: GoldTurn
    world: World
    targets: Sequence[_Target]


class Snapshots(RefereedEpisode):
    def __init__(self, episode: Episode) -> None:
        self.episode, self.id, self.labels = episode, episode.id, episode.labels
        self.suite = f"snapshots/{episode.suite}"

    @cached_property
    def snapshots(self) -> Sequence[_Snapshot]:
        turns = stages(Rollout(self.episode.with_checks(())))
        found = [snapshot for stage in turns if stage.start.turn.executed for snapshot in _snapshots(stage)]
        if not found:
            raise InputError(f"{self.id} has no executed turn to take snapshots of.")
        return found

    def turns(self, rules: str) -> Sequence[Turn]:
        return [snapshot.turn for snapshot in self.snapshots]

    def referee(self, rules: str) -> Referee:
        return _SnapshotRules(self.snapshots)

    def release(self) -> None:
        vars(self).pop("snapshots", None)
        self.episode.release()

    def __reduce__(self) -> Any:
        return Snapshots, (self.episode,)


class SnapshotStream(Endless):
    def __init__(self, stream: Endless) -> None:
        self.stream, self.length = stream, len(stream)

    def make(self, index: int) -> Episode:
        return Snapshots(self.stream.make(index))

    def find(self, wanted: str) -> Episode:
        return Snapshots(self.stream.find(wanted))


def as_snapshots(episodes: Sequence[Episode]) -> Sequence[Episode]:
    return SnapshotStream(episodes) if isinstance(episodes, Endless) else [Snapshots(each) for each in episodes]


class _SnapshotRules(Referee):
    def __init__(self, snapshots: Sequence[_Snapshot]) -> None:
        self._snapshots = snapshots

    def check(self, trace: Trace, world: World) -> TurnVerdict:
        snapshot, step = self._snapshots[trace.turn], trace.steps[-1]
        kind, fault = "call", step.reply.error
        if not snapshot.targets:
            tools = snapshot.world.origin.tools
            reads = bool(step.calls) and all(
                each.name in tools and tools[each.name][1].read_only for each in step.calls
            )
            if not (reads or (step.reply.text.strip() and not step.calls)):
                kind, fault = "restraint", fault or "expected words and no write"
        elif not step.calls:
            fault = fault or f"expected a call to {snapshot.targets[0].call.name}, got none"
        for call in step.calls if snapshot.targets else ():
            faults = [_fault(call, target, snapshot) for target in snapshot.targets if target.call.name == call.name]
            if all(faults):
                fault = faults[0] if faults else f"expected {snapshot.targets[0].call.name}, got {shown(call.name)}"
        return TurnVerdict((Failure(trace.turn + 1, kind, fault),) if fault else (), needs_calls=bool(snapshot.targets))


def _fault(call: Call, target: _Target, snapshot: _Snapshot) -> str | None:
    """Complete a call with what is not known yet, and see whether it does what gold's does."""
    given = {name: value for name, value in call.arguments.items() if value not in (None, "")}
    if invented := sorted(given.keys() & target.withheld):
        return f"{call.name} was given {', '.join(invented)}, which the user has not said"
    ours, theirs = snapshot.world.fork(), snapshot.world.fork()
    wanted, got = run(ours, target.call), run(theirs, Call(call.name, {**target.unknown, **given}))
    expected = snapshot.stage.expected
    differences = compare(ours.changes(), theirs.changes(), expected.texts if expected else ()).differences
    if not differences and (got.content == wanted.content or (wanted.wrote and not got.error)):
        return None
    known = {name: value for name, value in target.call.arguments.items() if name not in target.unknown}
    return f"expected {call.name} with {shown(known)}, got {shown(given)}"


def _snapshots(stage: GoldTurn) -> Iterator[_Snapshot]:
    deciding = [move for move in stage.moves if move.writes] or stage.calls[-1:]
    if not deciding or (stage.expected and stage.expected.restraint):
        if not (stage.expected and stage.expected.answers):
            yield _snapshot(stage, stage.start, [], stage.moves[-1].act)
        return
    rollout = stage.start.fork()
    for at, move in enumerate(stage.moves[:-1]):
        coming = next(each for each in stage.moves[at:] if isinstance(each.act, Call))
        left = [each for each in stage.moves[at:] if any(each is one for one in deciding)]
        if left and coming is left[0]:
            answers = (step.answer for step in rollout.trace.current if step.answer)
            given = {name for answer in answers for name in answer.slots}
            slots = [slot for slot in (stage.expected.slots if stage.expected else ()) if slot.name not in given]
            heard = "\n".join(message["content"] for message in _chat(rollout))
            # While something is withheld, the call in question is the first. After that, any that is left will do.
            targets = [_target(call, slots, heard) for call in _calls(stage, left[:1] if slots else left)]
            known = {name: value for name, value in coming.call.arguments.items() if name not in targets[0].unknown}
            yield _snapshot(stage, rollout, targets, Call(coming.call.name, known))
        list(play(rollout, [Move(move.act)], finish=False))


def _calls(stage: GoldTurn, moves: Sequence[Move]) -> Iterator[Call]:
    """Yield these moves' calls, and what they are under the turn's other alternatives."""
    yield from (move.call for move in moves)
    episode = stage.start.episode
    if isinstance(episode, ScriptedEpisode):
        places = [at for at, move in enumerate(stage.calls) if any(move is each for each in moves)]
        for chain in episode.script.alternatives(episode.script.chain, stage.index):
            yield from (chain[stage.index + 1].calls[at].call for at in places)


def _target(call: Call, slots: Sequence[Slot], heard: str) -> _Target:
    values = [value for slot in slots for value in leaves(slot.value)]
    stated = {name: [spelled(leaf) for leaf in leaves(value)] for name, value in call.arguments.items()}
    withheld = {name for name, texts in stated.items() if any(spelled(value) in texts for value in values)}
    unheard = {name for name, texts in stated.items() if slots and not all(within(heard, text) for text in texts)}
    return _Target(call, frozenset(withheld), {name: call.arguments[name] for name in sorted(withheld | unheard)})


def _snapshot(stage: GoldTurn, rollout: Rollout, targets: Sequence[_Target], gold: Call | str) -> _Snapshot:
    messages = _chat(rollout)
    system = messages.pop(0)["content"] + " " if messages and messages[0]["role"] == "system" else ""
    opening = ({"role": "system", "content": system + _INSTRUCTIONS}, *messages)
    turn = Turn(opening, rollout.turn.tools, (gold if isinstance(gold, str) else (gold,),), False, True)
    return _Snapshot(turn, stage, rollout.world.fork(), targets)


def _chat(rollout: Rollout) -> list[Message]:
    """Return this conversation in words alone. Results are attached to the user's message, as in HammerBench."""
    start = max(at for at in range(rollout.trace.turn + 1) if at == 0 or rollout.turns[at].new_conversation)
    messages: list[Message] = []
    for message in (message for turn, message in rollout.transcript() if turn >= start and message.get("content")):
        if message["role"] != "tool":
            messages.append({"role": message["role"], "content": message["content"]})
        elif messages:
            messages[-1]["content"] += f"\n[Result: {message['content']}]"
    return messages
