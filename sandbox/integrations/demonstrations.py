"""Recorded conversations as segments for supervised training: the tokens that a token rollout would show."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sandbox.benchmarks import Options
from sandbox.calls import Json, Reply
from sandbox.checks.check import Check, Function
from sandbox.env import ToolsEnv
from sandbox.episode.marked import marked_as_taken
from sandbox.episode.scripted import ScriptedEpisode
from sandbox.errors import InputError
from sandbox.formats import assistant_message, parse
from sandbox.integrations.chat import Chat
from sandbox.integrations.tokens import MAX_LENGTH, Segment, TokenRollout
from sandbox.rollout import Rollout
from sandbox.runs.score import regraded, score_files
from sandbox.settings import Settings
from sandbox.suites import Episodes, find_episode, load
from sandbox.users.user import Recorded

__all__ = ["demonstrations"]


def demonstrations(
    episodes: Episodes,
    file: str | Path,
    chat: Chat,
    *,
    max_length: int = MAX_LENGTH,
    replies: str | None = None,
    checks: Iterable[Check | Function] = (),
) -> Iterator[Segment]:
    """Yield the segments of each conversation that passes, and warn of the others.

    Each is played again, because a record does not say where a chat started afresh or which tools each turn had.
    With `replies="marked"`, one that was recorded in prose gets its status and answer lines. A record does
    not hold your own `checks`, so give them again.
    """
    found, checks = load(episodes), Settings(checks=checks).checks
    scores = score_files(found, [Path(file)], {"checks": checks}, Options(), record=True)
    left_out: dict[str, list[str]] = defaultdict(list)
    if scores.unknown:
        left_out["are not among these episodes"] += scores.unknown
    for outcome in scores.outcomes:
        name = outcome.verdict.episode
        if not (outcome.verdict.passed and outcome.conversation):
            left_out["do not pass"].append(name)
            continue
        rollout = _spoken(regraded(find_episode(found, name), outcome.conversation, {}), chat, max_length, replies)
        if rollout.ending == "too_long":
            left_out[f"are longer than max_length, {max_length} tokens"].append(name)
        elif not rollout.env.verdict().passed:
            left_out["do not pass as the chat template writes them"].append(name)
        else:
            yield from rollout.segments
    total = len(scores.outcomes) + len(scores.unknown)
    causes = "; ".join(f"{len(names)} {cause} (such as {names[0]})" for cause, names in left_out.items())
    if sum(map(len, left_out.values())) == total:
        raise InputError(f"{file}: no conversation can be trained on: {causes}.")
    if left_out:
        warnings.warn(f"{file}: of {total} conversations, these are left out: {causes}.", stacklevel=2)


def play_gold(rollout: TokenRollout, chat: Chat) -> None:
    """Play gold to the end, in the words of the chat template."""
    while not rollout.done:
        tools = rollout.env._started().tools.schemas
        for ids in _replies(parse(rollout.env.gold(), tools), tools, chat):
            if not rollout.done:
                rollout.step(ids)


def _spoken(recorded: Rollout, chat: Chat, max_length: int, replies: str | None) -> TokenRollout:
    # The user says again what was recorded. A judge has passed the conversation already, and is not asked twice.
    episode = recorded.episode.with_checks(tuple(check for check in recorded.episode.checks if not check.asks))
    settings = replace(recorded.settings, replies=replies or recorded.settings.replies)
    script = episode.script if isinstance(episode, ScriptedEpisode) else None
    marks = script.marked_turns if script and (recorded.settings.replies, replies) == ("prose", "marked") else ()
    env = ToolsEnv([episode], settings, Recorded(recorded.said.user) if recorded.said.user else None)
    with warnings.catch_warnings(action="ignore"):  # The caller tells of all that are too long at once.
        rollout = TokenRollout(env, chat, seed=recorded.seed, max_length=max_length)
    for step in recorded.trace.steps:
        reply = step.reply
        if marks and not step.shown:
            reply = Reply((), marked_as_taken(reply.text, step.answer, marks[step.turn]))
        for ids in _replies(reply, recorded.offered(step.turn).schemas, chat):
            if not rollout.done:
                rollout.step(ids)
    return rollout


def _replies(reply: Reply, tools: Sequence[Json], chat: Chat) -> list[list[int]]:
    """Return a reply's ids. Several calls become a reply each where the template has room for one, as in gpt-oss."""
    message = assistant_message(reply, [f"call{at:05}" for at in range(len(reply.calls))])
    if len(reply.calls) < 2:
        return [chat.reply(message, tools)]
    with suppress(InputError):
        ids = chat.reply(message, tools)
        if len(parse(chat.text((), ids), tools).calls) == len(reply.calls):
            return [ids]
    return [ids for call in reply.calls for ids in _replies(Reply((call,)), tools, chat)]
