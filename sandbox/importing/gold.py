"""What a person did, as an episode whose gold it is."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from sandbox.calls import Call, Json
from sandbox.checks.path import passes
from sandbox.checks.verdict import Step
from sandbox.episode.gold import Expected
from sandbox.episode.scripted import ScriptedEpisode
from sandbox.errors import InputError
from sandbox.reading import Document
from sandbox.reading.documents import SUFFIXES
from sandbox.rollout import Rollout
from sandbox.text.mentions import holds, kind_of, located, spelled

_SETTING = ("user", "after", "new_conversation", "offer")
_RULES = ("restraint", "counts", "forbid", "order")


@dataclass(frozen=True)
class Recording:
    episode: dict[str, Json]
    notes: Sequence[str]
    """What was left out, and why."""


@dataclass
class Results:
    """The results of one conversation so far, which later values may refer to."""

    said: str = ""
    found: list[tuple[dict[str, Json], Call, Json]] = field(default_factory=list)
    names: set[str] = field(default_factory=set)

    def linked(self, value: Json, parameter: str = "") -> Json:
        """Return a value with a reference wherever it was looked up rather than told."""
        if isinstance(value, dict):
            return {key: self.linked(part, key) for key, part in value.items()}
        if isinstance(value, list):
            return [self.linked(part, parameter) for part in value]
        if isinstance(value, bool | None) or value == "" or holds(self.said, value):
            return value
        # A small number is in most results by chance.
        if kind_of(value) == "number" and len(spelled(value)) < 3 and not parameter.endswith(("id", "ids", "answer")):
            return value
        # From the first call that was given the value onwards, a result may only be echoing it.
        before_use = list(takewhile(lambda found: not passes(found[1], value), self.found))
        for whole in (True, False):
            for gold, _, result in reversed(before_use):
                for keys, leaf in located(result):
                    part = len(spelled(value)) > 3 and holds(spelled(leaf), value)
                    if (leaf == value if whole else part) and not any("." in str(key) for key in keys):
                        path = ".".join(map(str, (self._name(gold), *keys)))
                        return {"$ref": path} if whole else {"$value": value, "from": path}
        return value

    def _name(self, gold: dict[str, Json]) -> str:
        if "as" not in gold:
            stem = gold["call"].replace(".", "_")
            numbered = (f"{stem}_{number}" for number in range(2, len(self.names) + 3))
            gold["as"] = next(name for name in (stem, *numbered) if name not in self.names)
            self.names.add(gold["as"])
        return str(gold["as"])


def record(rollout: Rollout, path: Path) -> Recording:
    """Return an episode to be kept at `path`, which has been replayed and passes."""
    episode = rollout.episode
    if not isinstance(episode, ScriptedEpisode):
        raise InputError(f"{episode.id} is not in this project's episode format, so it cannot be saved with new gold.")
    if not rollout.trace.steps:
        raise InputError("there is nothing to save yet.")
    try:
        return _proved(_recorded(rollout, episode, path, rules=True), episode, path)
    except InputError:
        plain = _proved(_recorded(rollout, episode, path, rules=False), episode, path)
    return Recording(
        plain.episode, [*plain.notes, "What you did breaks the episode's own rules, so they are left out."]
    )


def _proved(recording: Recording, source: ScriptedEpisode, path: Path) -> Recording:
    path.parent.mkdir(parents=True, exist_ok=True)  # relative fixtures are reached through it
    document = Document(json.loads(json.dumps(recording.episode)), path, 1, lambda: iter(()))
    verdict = Rollout(ScriptedEpisode(document, source.given)).follow_gold().verdict()
    if not verdict.passed:
        raise InputError(f"what you did does not replay as gold, so it was not saved: {verdict}")
    return recording


def _recorded(rollout: Rollout, episode: ScriptedEpisode, path: Path, *, rules: bool) -> Recording:
    source, played = episode.document.data, rollout.trace.steps[-1].turn + 1
    results, turns, notes = Results(), [], list[str]()
    for index, scene in enumerate(episode.script.scenes[:played]):
        results.said = scene.said
        if scene.spec.new_conversation:
            results.found.clear()
        steps = [step for step in rollout.trace.steps if step.turn == index]
        turn, left_out = _turn(source["turns"][index], episode.script.chain[index + 1], steps, results, rules=rules)
        turns.append(turn)
        notes += (f"Turn {index + 1}: left out {each}." for each in left_out)
    data = {key: value for key, value in source.items() if key != "turns"} | {"id": f"{episode.id}-played"}
    if "world" in data:
        data["world"] = moved(data["world"], episode.document.path.parent, path.parent)
    if unplayed := episode.spec.turns[played:]:
        notes.append(f"Only {played} of {len(episode.spec.turns)} turns were played.")
        if late := [name for turn in unplayed for name in turn.offer]:
            data["hide"] = [*episode.spec.hide, *late]
    return Recording(data | {"turns": turns}, notes)


def _turn(
    source: dict[str, Json], expected: Expected, steps: Sequence[Step], results: Results, *, rules: bool
) -> tuple[dict[str, Json], list[str]]:
    turn = {key: source[key] for key in (*_SETTING, *_RULES * rules) if key in source}
    made = [pair for step in steps for pair in zip(step.calls, step.results, strict=True)]
    slots: dict[str, Json] = {}
    gold, left_out = [], []
    for at, (call, result) in enumerate(made):
        # A refusal is part of the solution only where it is the reason for doing nothing.
        ends_it = result.error == "refused" and at == len(made) - 1 and not any(each.wrote for _, each in made)
        if result.error and not ends_it:
            left_out.append(f"a failed call of {call.name}")
            continue
        arguments = {name: _argument(call, name, expected, results, slots) for name in call.arguments}
        gold.append(
            {"call": call.name} | ({"with": arguments} if arguments else {}) | ({"fails": True} if ends_it else {})
        )
        results.found.append((gold[-1], call, json.loads(result.content)))
    for slot in source.get("withhold", ()):
        if slot["slot"] in slots:
            turn.setdefault("withhold", []).append(slot | {"value": slots[slot["slot"]]})
        else:
            turn["user"] = f"{turn['user']} {slot['say']}"
            left_out.append(f'the slot "{slot["slot"]}", which no call used as written; the user now says it at once')
    turn |= {"exchange": source["exchange"]} if slots and "exchange" in source else {}
    turn |= {"gold": gold} if gold else {}
    reply = "" if steps[-1].reply.calls or steps[-1].answer else steps[-1].reply.text
    answers = [wanted.options[0] for wanted in expected.answers]
    if answers and rules and all(isinstance(each, bool) or holds(reply, each) for each in answers):
        turn["answer"] = results.linked(answers if len(answers) > 1 else answers[0], "answer")
        turn |= {"rivals": source["rivals"]} if "rivals" in source else {}
    elif answers:
        left_out.append("the answer, which your reply does not hold")
    return turn | ({"reply": reply} if reply and "${" not in reply else {}), left_out


def _argument(call: Call, name: str, expected: Expected, results: Results, slots: dict[str, Json]) -> Json:
    value = call.arguments[name]
    for slot in expected.slots:
        if value == slot.value:
            slots.setdefault(slot.name, results.linked(value, name))
            return {"$slot": slot.name}
    examples = [each.call.arguments.get(name) for each in expected.calls if each.call.name == call.name]
    for rule in expected.texts if isinstance(value, str) and "${" not in value else ():
        if not rule.dictated and rule.example in examples and not rule.broken_by(value):
            has = [results.linked(each[0] if len(each) == 1 else list(each)) for each in rule.has]
            return {"$text": value, "has": has} | ({"lacks": list(rule.lacks)} if rule.lacks else {})
    return results.linked(value, name)


def moved(world: Json, old: Path, new: Path, depth: int = 0) -> Json:
    """Return a world whose fixtures and data files are found from another folder."""
    if isinstance(world, dict):
        return {key: moved(part, old, new, depth + 1) for key, part in world.items()}
    if isinstance(world, list):
        return [part if depth and isinstance(part, dict) else moved(part, old, new, depth) for part in world]
    if isinstance(world, str) and len(world) < 250 and "\0" not in world:
        endings = ("",) if depth else ("", "/fixture.yaml", *SUFFIXES)
        if any((old / f"{world}{ending}").is_file() for ending in endings):
            return Path(os.path.relpath((old / world).resolve(), new.resolve())).as_posix()
    return world
