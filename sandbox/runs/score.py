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
from sandbox.outcome import Outcome, outcome_of
from sandbox.reading import Document, read_documents, read_text
from sandbox.rollout import Rollout, Settings
from sandbox.runs.record import Outage, interrupted
from sandbox.runs.store import is_run, read_header, read_records
from sandbox.suites import find_episode

_ROLES = ("system", "developer", "user", "assistant", "model", "tool", "function")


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
    graded = {outcome.verdict.episode for outcome in outcomes}
    repeated = dict.fromkeys(str(key[0]) for key, count in Counter(keys).items() if count > 1)
    missing = [each for each in expected or by_id if each not in graded]
    return Scores(outcomes, missing, list(repeated), unknown, notes, " and ".join(sorted(rules)))


class _BadRecord(InputError):
    """A fault in one conversation, which the caller places in its file."""


def regraded(episode: Episode, conversation: Mapping[str, Json], flags: Mapping[str, Json]) -> Rollout:
    """Play a conversation's assistant messages again. Its tool results and its own verdict are not trusted."""
    recorded = {name: _whole(conversation[name]) for name in RECORDED_SETTINGS if conversation.get(name) is not None}
    seed = _whole(conversation.get("seed") or 0)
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
    prompted = _assistants(rollout.opening())  # a benchmark's prompt may hold assistant messages of its own
    for message in conversation["messages"]:
        if message.get("role") in ("assistant", "model"):
            prompted = prompted - 1 if prompted else _assistants(rollout.step(message))
    return rollout


def _whole(value: Json) -> Json:
    """A table library may have saved 3 as 3.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _first_words(messages: Sequence[Message]) -> Json:
    return next((message.get("content") for message in messages if message.get("role") == "user"), None)


def _assistants(messages: Sequence[Message]) -> int:
    return sum(message["role"] == "assistant" for message in messages)


def _holds_conversations(path: Path) -> bool:
    if is_run(path):
        return True
    if path.is_dir() or '"episode"' not in read_text(path):
        return False
    first = next(_documents(path), None)
    return first is not None and isinstance(first.data, dict) and {"episode", "messages"} <= first.data.keys()


def _documents(path: Path) -> Iterator[Document]:
    if is_run(path):
        settings = read_header(path).settings
        for row, each in enumerate(read_records(path), 1):
            yield Document(each.conversation(settings), path, row, lambda: iter(()))
        return
    for file in sorted(path.glob("*.json*")) if path.is_dir() else [path]:
        for document in read_documents(file):
            yield from document.items() if isinstance(document.data, list) else [document]


def _conversations(path: Path) -> Iterator[Document]:
    for document in _documents(path):
        data = document.data
        if not (
            isinstance(data, dict) and isinstance(data.get("episode"), str) and isinstance(data.get("messages"), list)
        ):
            raise InputError(f'{document.where()}: a conversation is an object with an "episode" id and "messages".')
        if data.get("format", CONVERSATION_FORMAT) != CONVERSATION_FORMAT:
            cause = (
                f"this release reads format {CONVERSATION_FORMAT}, and the conversation has format {data['format']!r}."
            )
            raise InputError(f"{document.where('format')}: {cause}")
        for at, message in enumerate(data["messages"]):
            if not (isinstance(message, dict) and message.get("role") in _ROLES):
                cause = f'message {at + 1} must be an object whose "role" is one of {", ".join(_ROLES)}.'
                raise InputError(f"{document.where('messages', at)}: {cause}")
        yield document
