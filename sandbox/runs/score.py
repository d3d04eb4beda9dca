"""Grading what was recorded: our own conversations and runs, or a benchmark's result files."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sandbox.benchmarks import Options, benchmark
from sandbox.calls import Json, Message
from sandbox.conversation import CONVERSATION_FORMAT, RECORDED_SETTINGS, Said
from sandbox.episode.base import Endless, Episode
from sandbox.errors import InputError
from sandbox.formats.logs import BadMessage, holds_messages, is_greeting, messages_of, next_action
from sandbox.outcome import Outcome, outcome_of
from sandbox.reading import Document, read_text
from sandbox.rollout import Rollout, Settings
from sandbox.runs.logs import episode_named, logged_chats
from sandbox.runs.record import Outage, interrupted
from sandbox.runs.store import is_run, read_header
from sandbox.suites import find_episode


@dataclass(frozen=True)
class Scores:
    outcomes: Sequence[Outcome]
    missing: Sequence[str]
    """Episodes without a result."""
    repeated: Sequence[str]
    """Episodes with several results under the same settings. Each was graded."""
    unknown: Sequence[str]
    """Results without an episode."""
    notes: Sequence[str]
    rules: str


def score_files(
    episodes: Sequence[Episode],
    paths: Sequence[Path],
    flags: Mapping[str, Json],
    options: Options,
    *,
    record: bool = False,
    advance: Callable[[str], None] = lambda status: None,
) -> Scores:
    """Grade files. `flags` are the settings that the caller chose, which come before a conversation's own."""
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: there is no such file.")
    found = None if isinstance(episodes, Endless) else benchmark(episodes[0].suite)
    theirs = [path for path in paths if found and not _holds_conversations(path)]
    outcomes: list[Outcome] = []
    keys: list[tuple[object, ...]] = []
    unknown: list[str] = []
    reworded: list[str] = []
    notes: Sequence[str] = ()
    expected: Sequence[str] | None = None
    rules = {Settings(**flags).rules} if theirs else set()
    if found and theirs:
        scored = found.score(episodes, theirs, Settings(**flags), options)
        outcomes += scored.outcomes
        keys += [(each.verdict.episode,) for each in outcomes]
        unknown, notes, expected = list(scored.unknown), scored.notes, scored.expected
    by_id = {} if isinstance(episodes, Endless) else {episode.id: episode for episode in episodes}
    for document in (each for path in paths if path not in theirs for each in _conversations(path)):
        wanted = document.data["episode"]
        episode = find_episode(episodes, wanted) if isinstance(episodes, Endless) else by_id.get(wanted)
        if episode is None:
            unknown.append(wanted)
            continue
        try:
            rollout = regraded(episode, document.data, flags)
        except _BadRecord as error:
            raise InputError(f"{document.where()}: {error}") from None
        outcome, outage = outcome_of(rollout, record=record), document.data.get("outage")
        if isinstance(outage, dict) and outage.keys() == set(Outage._fields) and not rollout.done:
            outcome = interrupted(outcome, Outage(**outage))
        if outcome.conversation:
            kept = {name: document.data[name] for name in ("trial", "outage") if name in document.data}
            outcome = replace(outcome, conversation={**outcome.conversation, **kept})
        if _first_words(document.data["messages"]) not in (None, _first_words(rollout.opening())):
            reworded.append(wanted)
        outcomes.append(outcome)
        episode.release()
        keys.append((wanted, rollout.settings, rollout.seed, str(document.data.get("trial", 1))))
        rules.add(rollout.settings.rules)
        advance("")
    if not outcomes:
        cause = f"none of its ids is among these episodes: {', '.join(unknown[:5])}" if unknown else "it has no results"
        raise InputError(f"{', '.join(map(str, paths))}: {cause}.")
    if reworded:
        cause = "open with other words than their episodes, which may have changed since they were recorded"
        notes = [*notes, f"{len(reworded)} conversations {cause}: {', '.join(reworded[:10])}."]
    notes = [*notes, *_checks_left_out(paths, episodes, Settings(**flags))]
    graded = {outcome.verdict.episode for outcome in outcomes}
    repeated = dict.fromkeys(str(key[0]) for key, count in Counter(keys).items() if count > 1)
    missing = [each for each in expected or by_id if each not in graded]
    return Scores(outcomes, missing, list(repeated), unknown, notes, " and ".join(sorted(rules)))


def _checks_left_out(paths: Sequence[Path], episodes: Sequence[Episode], settings: Settings) -> Iterator[str]:
    """A run keeps only the names of the checks that it was given, and without them a failure may now pass."""
    here = [*(episodes if isinstance(episodes, Endless) else episodes[0]).checks, *settings.checks]
    for path in filter(is_run, paths):
        # A judge is stored with its question after its name, and its judgements stand without it.
        stored = (name for name in read_header(path).settings.get("checks", ()) if not name.endswith(")"))
        if absent := [name for name in stored if all(check.name != name for check in here)]:
            cause = f"was played with checks that were not applied here: {', '.join(absent)}"
            yield f"{path} {cause}. Give their file with --plugin."


class _BadRecord(InputError):
    """A fault in one conversation, which the caller places in its file."""


def regraded(episode: Episode, conversation: Mapping[str, Json], flags: Mapping[str, Json]) -> Rollout:
    """Play a conversation's assistant messages again. Its tool results and its own verdict are not trusted."""
    recorded = {
        name: _whole(conversation[name]) for name in RECORDED_SETTINGS if _whole(conversation.get(name)) is not None
    }
    seed = _whole(conversation.get("seed")) or 0
    try:
        settings, said = Settings(**recorded | dict(flags)), Said.read(conversation)
    except InputError as error:
        raise _BadRecord(str(error)) from None
    if not isinstance(seed, int):
        raise _BadRecord(f"the seed is a whole number, not {seed!r}.")
    # A judge that was out of reach has said nothing yet, so it may be asked now.
    judged = any(check.asks for check in (*episode.checks, *settings.checks))
    said = said._replace(judgements=tuple(each for each in said.judgements if each.outage is None or not judged))
    rollout = Rollout(episode, settings, seed, recorded=said)
    _play(rollout, conversation["messages"])
    return rollout


def _play(rollout: Rollout, messages: Sequence[Message]) -> None:
    roles = Counter(message["role"] for message in messages)
    # A log may hold little but the agent's actions. Then nothing shows which of them belong together.
    bare = roles["user"] < (1 if roles["tool"] else len(rollout.turns))
    prompted = _assistants(rollout.opening())  # a benchmark's prompt may hold assistant messages of its own
    at = 0
    while at < len(messages):
        action, end = messages[at], at + 1
        if action["role"] != "assistant":
            pass
        elif prompted:
            prompted -= 1
        elif not is_greeting(messages, at):
            if not (bare or _goes_on_unasked(rollout)):
                action, end = next_action(messages, at)
            prompted = _assistants(rollout.step(action))
        at = end


def _goes_on_unasked(rollout: Rollout) -> bool:
    """Say whether the next turn opens with no word from the user, so that two assistant messages may be two turns'."""
    following = rollout.turns[rollout.trace.turn + 1 :][:1]
    return any(not turn.messages or turn.messages[0]["role"] == "assistant" for turn in following)


def _whole(value: Json) -> Json:
    """A table library may have saved 3 as 3.0, and a missing value as NaN."""
    if value != value:
        return None
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _first_words(messages: Sequence[Message]) -> Json:
    return next((message.get("content") for message in messages if message.get("role") == "user"), None)


def _assistants(messages: Sequence[Message]) -> int:
    return sum(message["role"] == "assistant" for message in messages)


def _holds_conversations(path: Path) -> bool:
    if is_run(path):
        return True
    if path.is_dir() or '"episode' not in read_text(path):
        return False
    first = next(logged_chats(path), None)
    return first is not None and holds_messages(first.data) and bool({"episode", "episode_id"} & first.data.keys())


def _conversations(path: Path) -> Iterator[Document]:
    """Yield each chat with its episode's id and its messages as we record them."""
    for document in logged_chats(path):
        data, episode = document.data, episode_named(document.data)
        if episode is None or not holds_messages(data):
            raise InputError(f'{document.where()}: a conversation is an object with an "episode" id and "messages".')
        if data.get("format", CONVERSATION_FORMAT) != CONVERSATION_FORMAT:
            cause = (
                f"this release reads format {CONVERSATION_FORMAT}, and the conversation has format {data['format']!r}."
            )
            raise InputError(f"{document.where('format')}: {cause}")
        try:
            yield replace(document, data=data | {"episode": episode, "messages": messages_of(data)})
        except BadMessage as error:
            raise InputError(f"{document.where('messages', error.index)}: {error}") from None
