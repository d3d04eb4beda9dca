"""Our recorded conversations as BFCL's own result and score files."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from sandbox.benchmarks.bfcl.categories import FORMAT_SENSITIVITY, GROUPS, HOSTED, SIZES, category_of, folder_of
from sandbox.benchmarks.bfcl.hosting import source
from sandbox.benchmarks.bfcl.leaderboard import EntryResult, outcomes, sensitivity, tally
from sandbox.calls import Json, Message
from sandbox.checks.verdict import Verdict
from sandbox.errors import InputError
from sandbox.formats import parse


def export(
    conversations: Iterable[Mapping[str, Json]], verdicts: Iterable[Verdict], folder: Path, model: str
) -> list[Path]:
    """Write `result/MODEL/…` and `score/MODEL/…` under a folder, and return the files.

    Conversations and verdicts pair by position. BFCL's files hold an id once, so repeats go to `MODEL-2` and so on.
    A conversation whose `tools` are empty was played in prompt mode.
    """
    model = re.sub(r"[/\\]|^\.+$|^$", "_", model)
    seen: Counter[str] = Counter()
    files: dict[tuple[str, str], list[tuple[EntryResult, Json]]] = {}
    for conversation, verdict in zip(conversations, verdicts, strict=True):
        category = category_of(verdict.suite)
        if category not in SIZES or conversation["episode"] != verdict.episode:
            raise InputError(f"{conversation['episode']} is not a BFCL episode, or is not paired with its verdict.")
        prompt = category == FORMAT_SENSITIVITY or conversation.get("tools") == []
        for outcome, result in _results(category, verdict, _turns(conversation["messages"], prompt)):
            seen[outcome.id] += 1
            name = model if seen[outcome.id] == 1 else f"{model}-{seen[outcome.id]}"
            files.setdefault((name, category), []).append((outcome, result))
    written = []
    for (name, category), rows in files.items():
        rows.sort(key=lambda row: [int(number) for number in re.findall(r"\d+", row[0].id)])
        results = [{"id": outcome.id, "result": result} for outcome, result in rows]
        for kind, lines in (("result", results), ("score", _scores(name, category, rows))):
            written.append(folder / kind / name / folder_of(category) / f"BFCL_v4_{category}_{kind}.json")
            _write(written[-1], lines)
    return written


def _turns(messages: Sequence[Message], prompt: bool) -> list[list[Json]]:
    """Return the steps that follow each of the user's messages."""
    turns: list[list[Json]] = [[]]
    for message in messages:
        if message["role"] == "assistant":
            turns[-1].append(_step(message, prompt))
        elif message["role"] == "user" and turns[-1]:
            turns.append([])
    return turns if turns[-1] else turns[:-1]


def _step(message: Message, prompt: bool) -> Json:
    reply = parse(message)
    if isinstance(reply.raw, str) and (prompt or not reply.calls):
        return reply.raw.rpartition("</think>")[2]
    if reply.error is not None:
        return [{call["function"]["name"]: call["function"]["arguments"]} for call in message.get("tool_calls", ())]
    if not reply.calls:
        return reply.text
    if prompt:
        return f"[{', '.join(map(source, reply.calls))}]"
    return [{call.name: json.dumps(call.arguments)} for call in reply.calls]


def _results(category: str, verdict: Verdict, turns: list[list[Json]]) -> Iterator[tuple[EntryResult, Json]]:
    found = list(outcomes(verdict))
    if category in HOSTED:
        yield found[0], turns
    elif category in GROUPS["agentic"]:
        for index, outcome in enumerate(found, verdict.total_turns - len(found)):
            yield outcome, turns[index : index + 1]
    else:
        yield found[0], turns[-1][-1] if turns else ""


def _scores(model: str, category: str, rows: Sequence[tuple[EntryResult, Json]]) -> Iterator[Json]:
    head = tally([outcome.passed for outcome, _ in rows])
    if category == FORMAT_SENSITIVITY:
        tallies, spread, deviation = sensitivity(outcome for outcome, _ in rows)
        points = {"max_delta": 100 * spread, "variance": (100 * deviation) ** 2, "std": 100 * deviation}
        head |= {f"accuracy_{name}": round(value, 2) for name, value in points.items()} | tallies
    yield head
    for outcome, result in rows:
        if not outcome.passed:
            _, kind, message, *_ = outcome.failure or (0, "unfinished", "the question was not reached")
            error: Json = {"error": [message], "error_type": kind}
            if category in (*HOSTED, *GROUPS["agentic"]):
                error = {"error": {"error_message": message, "error_type": kind}}
            about = {"id": outcome.id, "model_name": model, "test_category": category, "valid": False}
            yield about | error | {"model_result_raw": result}


def _write(path: Path, lines: Iterable[Json]) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{json.dumps(line)}\n" for line in lines), encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path}: it cannot be written ({error.strerror}). Name another folder.") from error
