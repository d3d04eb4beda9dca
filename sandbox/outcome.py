"""What is kept of one finished rollout: its verdict, and the counts that metrics are made of."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sandbox.calls import Call, Json
from sandbox.checks.fields import canonical
from sandbox.checks.verdict import Step, TurnVerdict, Verdict
from sandbox.episode.base import Turn
from sandbox.perturb.disguise import UNOFFERED
from sandbox.rollout import Rollout


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    noise: str = "clean"
    counts: Mapping[str, int] = field(default_factory=dict)
    conversation: Mapping[str, Json] | None = None
    reward: float | None = None
    """What the env paid, unless that was only whether it passed."""


def outcome_of(rollout: Rollout, *, record: bool = False) -> Outcome:
    verdict = rollout.verdict()
    steps: list[list[Step]] = [[] for _ in rollout.turns]
    for step in rollout.trace.steps:
        steps[step.turn].append(step)
    counts: Counter[str] = Counter()
    for index, turn in enumerate(rollout.turns):
        _count_turn(counts, turn, steps[index], verdict.turns[index] if index < len(verdict.turns) else None)
    reward = None if rollout.settings.reward == "outcome" else rollout.score
    return Outcome(verdict, rollout.settings.noise, dict(counts), rollout.conversation() if record else None, reward)


def _count_turn(counts: Counter[str], turn: Turn, steps: Sequence[Step], verdict: TurnVerdict | None) -> None:
    passed = verdict is not None and not verdict.failures
    gold = [call for step in turn.gold if not isinstance(step, str) for call in step]
    made = [call for step in steps for call in step.calls]
    counts["corrected_names"] += sum(_corrects_a_name(call, turn) for call in made)
    if not gold:
        if verdict is None or not verdict.needs_calls or not turn.executed:
            counts.update(restraint_turns=1, restrained=int(passed))
        return
    malformed = any(step.reply.error is not None for step in steps)
    if turn.executed:
        errors = sum(bool(result.error) for step in steps for result in step.results)
        # Gold too may make a call that the world refuses, to find out that it does.
        sound = not errors or (passed and len(made) <= len(gold))
    else:
        sound = all(_fits(call, turn) for call in made)
    exact = _count_calls(counts, gold, made, turn, passed)
    counts.update(call_turns=1, called=int(bool(made)), ast=int(exact if turn.executed else passed))
    counts.update(executed_turns=int(turn.executed), sound=int(bool(made) and sound and not malformed))


def _count_calls(counts: Counter[str], gold: Sequence[Call], made: Sequence[Call], turn: Turn, passed: bool) -> bool:
    """Set each gold call beside the agent's closest call of that name. Say whether all were matched in full."""
    spare = list(made)
    filled = 0
    for call in gold:
        same = [at for at, each in enumerate(spare) if each.name == call.name]
        if not same:
            continue
        wanted = _stated(call, turn)
        given = _stated(
            spare.pop(max(same, key=lambda at: len(wanted.items() & _stated(spare[at], turn).items()))), turn
        )
        # In a turn that passed, other arguments were another way to say the same thing.
        given = wanted if passed else given
        counts.update(named=1, invented=int(bool(given.keys() - wanted)), missed=int(bool(wanted.keys() - given)))
        counts.update(identified=int(given.keys() == wanted.keys()))
        filled += given == wanted
    counts.update(gold_calls=len(gold), filled=filled)
    return filled == len(gold)


def _parameters(name: str, turn: Turn) -> dict[str, Json]:
    parameters: dict[str, Json] = (turn.described or turn.tools).by_name.get(name, {}).get("function", {}).get(
        "parameters"
    ) or {}
    return parameters


def _stated(call: Call, turn: Turn) -> dict[str, object]:
    """Return a call's arguments, less those that are empty or only repeat a default."""
    known = _parameters(call.name, turn).get("properties", {})
    said = call.arguments.items()
    return {key: canonical(value) for key, value in said if value not in (None, "", known.get(key, {}).get("default"))}


def _corrects_a_name(call: Call, turn: Turn) -> bool:
    """Say whether a call uses a true name where noise offers another."""
    if call.name.startswith(UNOFFERED):
        return call.name[1:] in (turn.described or turn.tools).by_name
    known = _parameters(call.name, turn).get("properties", {})
    return any(key.startswith(UNOFFERED) and key[1:] in known for key in call.arguments)


def _fits(call: Call, turn: Turn) -> bool:
    from jsonschema import Draft202012Validator
    from referencing import Registry

    if call.name not in (turn.described or turn.tools).by_name:
        return False
    schema = {"additionalProperties": False, **_parameters(call.name, turn)}
    try:
        return Draft202012Validator(schema, registry=Registry()).is_valid(call.arguments)
    except Exception:  # a benchmark's schema that is not JSON Schema cannot be held against the model
        return True
