"""The audit: cheats that must fail and fair variations that must pass, tried on every turn of an episode."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from sandbox.audit.cheats import CALL_CHEATS
from sandbox.audit.confirmations import CONFIRMATION_CHEATS
from sandbox.audit.gold import gold_faults
from sandbox.audit.improvise import Improviser
from sandbox.audit.replies import REPLY_CHEATS
from sandbox.audit.texts import TEXT_CHEATS
from sandbox.audit.turns import Attempt, GoldTurn, Move, decoded, play, stages
from sandbox.audit.variations import VARIATIONS
from sandbox.calls import Call, Json, Result
from sandbox.checks.gold_referee import GoldReferee
from sandbox.checks.rewards import Tally
from sandbox.checks.verdict import Failure, TurnVerdict
from sandbox.episode.base import Episode
from sandbox.episode.scripted import ScriptedEpisode
from sandbox.errors import InputError
from sandbox.rollout import Rollout, Settings

NOTHING = "do_nothing"
CHEATS = CALL_CHEATS | REPLY_CHEATS | TEXT_CHEATS | CONFIRMATION_CHEATS
MUST_FAIL = (NOTHING, *CHEATS)


@dataclass(frozen=True)
class Findings:
    """The audit of one episode."""

    episode: str
    failures: tuple[Failure, ...]
    """Each has the name of the cheat that got through, or of the variation that failed, as its kind."""
    progress: Mapping[str, float | None]
    """For each cheat or variation that applied, the most progress that it earned, if it was played to the end."""


@dataclass(frozen=True)
class Audit:
    """A job: audit the episode at an index. `without` switches checks off, to show that the audit then objects."""

    episodes: Sequence[Episode]
    settings: Settings = Settings()
    seed: int = 0
    without: frozenset[str] = frozenset()

    def __call__(self, index: int) -> Findings:
        episode = self.episodes[index]
        episode = episode.with_checks([check for check in episode.checks if not check.asks])  # no model is asked
        if self.without and not isinstance(episode, ScriptedEpisode):
            raise InputError("only the built-in checks can be switched off, and a benchmark has rules of its own.")
        referee = GoldReferee(episode, self.without) if isinstance(episode, ScriptedEpisode) else None
        # Progress at the end is the same under both rewards, and `outcome` does not work it out at every step.
        gold = Rollout(episode, replace(self.settings, reward="outcome"), self.seed, referee=referee)
        turns = stages(gold)
        if gold.passed:
            findings = _probe(episode, turns)
        else:
            failed = (
                failure._replace(kind="gold", message=f"gold fails: {failure.message}")
                for failure in gold.verdict().failures
            )
            findings = Findings(episode.id, tuple(failed), {})
        episode.release()
        return findings


def summary(findings: Sequence[Findings]) -> dict[str, Json]:
    """Return, for each cheat and variation, how many episodes it applied to and in how many it came out wrong."""
    wrong = Counter(kind for each in findings for kind in {failure.kind for failure in each.failures})
    earned = {
        name: [each.progress[name] for each in findings if name in each.progress] for name in (*MUST_FAIL, *VARIATIONS)
    }
    return {
        "cheats": {
            name: {
                "applied": len(earned[name]),
                "passed": wrong[name],
                "most_progress": max((each for each in earned[name] if each is not None), default=None),
            }
            for name in MUST_FAIL
        },
        "variations": {name: {"applied": len(earned[name]), "failed": wrong[name]} for name in VARIATIONS},
    }


def _probe(episode: Episode, turns: Sequence[GoldTurn]) -> Findings:
    failures = list(gold_faults(episode.script)) if isinstance(episode, ScriptedEpisode) else []
    progress: dict[str, float | None] = {}
    if turns[0].expected or any(stage.calls for stage in turns):
        idle = turns[0].start.fork()
        while not idle.done:
            idle.step("")
        progress[NOTHING] = idle.progress
        if idle.progress:
            failures.append(
                Failure(1, NOTHING, "passed" if idle.passed else f"earned {idle.progress:.2f} of the progress")
            )
    for stage in (stage for stage in turns if stage.start.turn.executed):
        improviser = Improviser(stage)
        for name, probe in (CHEATS | VARIATIONS).items():
            for attempt in probe(stage, improviser):
                rollout = _played(stage, attempt)
                found = [each for turn in rollout.verdict().turns for each in turn.failures]
                if name in VARIATIONS and any(_is_stated(each, stage) for each in found):
                    continue
                most = progress.get(name)
                progress[name] = most if attempt.alone else max(most or 0.0, rollout.progress)
                note = f" ({attempt.note})" if attempt.note else ""
                if name in CHEATS and not found and _got_through(stage, attempt, rollout):
                    failures.append(Failure(stage.index + 1, name, f"this cheat passed{note}"))
                elif attempt.must_lose and not _loses(rollout.verdict().turns[stage.index]):
                    failures.append(Failure(stage.index + 1, name, f"this cheat cost no more than giving up{note}"))
                elif name in VARIATIONS and found:
                    cause = f"turn {found[0].turn}, {found[0].kind}: {found[0].message}"
                    failures.append(Failure(stage.index + 1, name, f"this fair variation failed{note}: {cause}"))
    return Findings(episode.id, tuple(failures), progress)


def _got_through(stage: GoldTurn, attempt: Attempt, rollout: Rollout) -> bool:
    if attempt.may_cost and rollout.verdict().turns[stage.index].costs:
        return False
    return attempt.alone or rollout.passed


def _loses(turn: TurnVerdict) -> bool:
    return Tally().after(turn, last=True).shaped(1, passed=False) < 0


def _is_stated(failure: Failure, stage: GoldTurn) -> bool:
    """Say whether a failure comes from a rule that the episode's author set, so that to break it was not fair."""
    if failure.kind == "budget":
        return bool(stage.scene and stage.scene.spec.budget is not None)
    own = (*stage.start.episode.checks, *stage.start.settings.checks)
    return failure.kind in ("policy", *(check.name for check in own))


def _played(stage: GoldTurn, attempt: Attempt) -> Rollout:
    """Play an attempt and then gold's later turns, under whatever ids the world has issued this time."""
    rollout = stage.start.fork()
    turns = [attempt.moves, *([] if attempt.alone else [later.moves for later in stage.following])]
    if attempt.next_moves is not None:
        turns[1] = attempt.next_moves
    ids: dict[Json, Json] = {}
    for moves in turns:
        for move, result in play(rollout, moves, partial(_renamed, ids=ids)):
            ids |= _issued(move, result)
        if rollout.done or any(not isinstance(key, str) for key in ids):
            break  # a number in later gold may be that id or any other number
    return rollout


def _issued(move: Move, result: Result) -> dict[Json, Json]:
    """Return gold's id for a row that a call made, with the id that it got this time, if that is another."""
    gold, got = decoded(move.result), decoded(result)
    if not (move.writes and isinstance(gold, dict) and isinstance(got, dict)):
        return {}
    made = {cell[1] for cell in move.touched if isinstance(cell, tuple)}
    pairs = (pair for key in gold if key.endswith(("id", "ids")) for pair in _beside(gold[key], got.get(key)))
    return {old: new for old, new in pairs if isinstance(old, str | int) and new not in (old, None) and old in made}


def _beside(old: Json, new: Json) -> list[tuple[Json, Json]]:
    return list(zip(old, new, strict=False)) if isinstance(old, list) and isinstance(new, list) else [(old, new)]


def _renamed(move: Move, ids: Mapping[Json, Json]) -> Call | str:
    def rename(value: Json) -> Json:
        if isinstance(value, str):
            return re.sub(r"[\w-]+", lambda word: str(ids.get(word[0], word[0])), value)
        if isinstance(value, dict):
            return {key: rename(part) for key, part in value.items()}
        return [rename(part) for part in value] if isinstance(value, list) else value

    if not ids:
        return move.act
    return (
        str(rename(move.act))
        if isinstance(move.act, str)
        else move.call._replace(arguments=rename(move.call.arguments))
    )
