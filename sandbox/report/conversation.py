"""One record laid out for reading: its turns, with the agent's steps beside gold's."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from sandbox.calls import Call, Json, Message
from sandbox.checks.fields import canonical
from sandbox.checks.verdict import Failure, TurnVerdict
from sandbox.episode.base import GoldStep
from sandbox.formats import parse
from sandbox.report.scores import mistakes
from sandbox.runs.record import Record

Schemas = Sequence[Mapping[str, Json]]


@dataclass
class _Line:
    """What the agent did beside what gold does, or else a message to both."""

    agent: Call | str | None = None
    gold: Call | str | None = None
    gold_step: int = 0
    result: str | None = None
    unreadable: str | None = None
    sent: str | None = None
    """The model's text, where it holds more than the calls and words that were read from it."""
    message: Message | None = None


def laid_out(record: Record) -> dict[str, Json]:
    """Return what the page shows of a record. Values are already text, since JavaScript would round long numbers."""
    turns = range(len(record.gold))
    return {
        "turns": [_turn(record, index) for index in turns],
        "failures": [_failure(failure) for failure in mistakes(record) if failure.turn - 1 not in turns],
        "renamed": list((record.renamed or {}).items()),
        "unnamed": record.renamed is None and record.outcome.noise != "clean" and bool(mistakes(record)),
        "outage": record.outage,
        "tokens": record.tokens,
        "latencies": record.latencies,
    }


def _failure(failure: Failure) -> dict[str, Json]:
    # The values of a path failure are an argument and the tools that show it, which are no two versions of one thing.
    diff = [] if failure.kind == "path" else _diff(failure.got, failure.expected)
    return {"kind": failure.kind, "message": failure.message, "where": failure.where, "diff": diff}


def _diff(got: Json, expected: Json) -> list[tuple[str, str | None, str | None]]:
    """Return each field with the agent's value and the expected one, or None for a side that lacks it."""
    if isinstance(got, dict) and isinstance(expected, dict):
        agent, gold = ({field: _text(value) for field, value in side.items()} for side in (got, expected))
        return [(field, agent.get(field), gold.get(field)) for field in gold | agent]
    return [] if got is None and expected is None else [("", _whole(got), _whole(expected))]


def _whole(value: Json) -> str | None:
    if isinstance(value, dict) and value:
        return "\n".join(f"{field}: {_text(each)}" for field, each in value.items())
    return None if value is None else _text(value)


def _turn(record: Record, index: int) -> dict[str, Json]:
    opened, graded = index < len(record.tools), index < len(record.outcome.verdict.turns)
    tools = record.tools[index] if opened else ()
    messages = [message for turn, message in record.transcript if turn == index]
    counts = record.outcome.counts
    # Where nothing runs the agent acts once, and any earlier assistant messages are the episode's own history.
    matched = not counts.get("executed_turns") and (
        counts.get("call_turns") or all(each["role"] != "tool" for each in messages)
    )
    given = len(messages) - graded if matched else 0
    lines = [_Line(message=each) for each in messages[:given]] + _lines(messages[given:], tools)
    _add_gold(lines, record.gold[index])
    failures = [_failure(failure) for failure in mistakes(record) if failure.turn == index + 1]
    verdict = record.outcome.verdict.turns[index] if graded else TurnVerdict()
    faultless = "not graded" if verdict.not_graded else "passed"
    offers = opened and (not index or tools != record.tools[index - 1])
    return {
        "status": "failed" if failures else faultless if graded else "interrupted" if opened else "not played",
        "fresh": index in record.new_conversations,
        "tools": [_signature(schema) for schema in tools] if offers else None,
        "lines": [_shown(line, marked=bool(failures)) for line in lines],
        "failures": failures,
        "ungraded": [_failure(each) for each in verdict.not_graded],
        "waste": list(verdict.costs.items()),
    }


def _signature(schema: Mapping[str, Json]) -> str:
    function = schema["function"]
    return f"{function['name']}({', '.join((function.get('parameters') or {}).get('properties') or ())})"


def _lines(messages: Sequence[Message], tools: Schemas) -> list[_Line]:
    lines: list[_Line] = []
    waiting: list[_Line] = []
    for message in messages:
        if message["role"] == "assistant":
            action = _action(message, tools)
            lines += action
            waiting = [line for line in action if isinstance(line.agent, Call) or line.unreadable]
        elif message["role"] == "tool" and waiting:
            waiting.pop(0).result = message["content"]
        else:
            lines.append(_Line(message=message))
    return lines


def _action(message: Message, tools: Schemas) -> list[_Line]:
    text = _words(message)
    reply = parse(message if message.get("tool_calls") else text, tools)
    if reply.error is not None:
        return [_Line(text, unreadable=reply.error)]
    lines = [_Line(reply.text)] if reply.text or not reply.calls else []
    lines += map(_Line, reply.calls)
    if (content := message.get("content")) and content.strip() != reply.text:
        lines[0].sent = content
    return lines


def _words(message: Message) -> str:
    content = message.get("content") or ""
    calls = (f"{each['function']['name']}({each['function']['arguments']})" for each in message.get("tool_calls") or ())
    return "\n".join(filter(None, [content if isinstance(content, str) else _text(content), *calls]))


def _add_gold(lines: list[_Line], gold: Sequence[GoldStep]) -> None:
    """Keep the agent's order. Gold's steps go beside their partners, or else after gold's step before them."""
    steps: list[tuple[int, Call | str]] = []
    for number, step in enumerate(gold, 1):
        steps += [(number, each) for each in ([step] if isinstance(step, str) else step) if each]
    partners = _partners(lines, [step for _, step in steps])
    at = next((at for at, line in enumerate(lines) if line.message is None), len(lines))
    for index, (number, each) in enumerate(steps):
        if index in partners:
            at = next(at for at, line in enumerate(lines) if line is partners[index])
        else:
            while at < len(lines) and lines[at].message is not None:
                at += 1
            if at == len(lines) or lines[at].gold or any(lines[at] is line for line in partners.values()):
                lines.insert(at, _Line())
        lines[at].gold, lines[at].gold_step = each, number
        at += 1


def _partners(lines: Sequence[_Line], gold: Sequence[Call | str]) -> dict[int, _Line]:
    """Pair calls of one name, the most alike first, and the closing words with the closing words."""
    made = {at: line.agent for at, line in enumerate(lines) if isinstance(line.agent, Call)}
    candidates = sorted(
        (sum(1 for _ in _unlike(step, call)), index, at)
        for index, step in enumerate(gold)
        for at, call in made.items()
        if isinstance(step, Call) and step.name == call.name
    )
    partners: dict[int, _Line] = {}
    for _, index, at in candidates:
        if index not in partners and at in made:
            del made[at]
            partners[index] = lines[at]
    if gold and lines and isinstance(gold[-1], str) and isinstance(lines[-1].agent, str):
        partners[len(gold) - 1] = lines[-1]
    return partners


def _unlike(one: Call, other: Call) -> Iterator[str]:
    ours, theirs = one.arguments, other.arguments
    return (key for key in ours | theirs if canonical(ours.get(key)) != canonical(theirs.get(key)))


def _shown(line: _Line, *, marked: bool) -> dict[str, Json]:
    """Differences are marked only in a failed turn: in any other they were fair."""
    if line.message is not None:
        return {"role": line.message["role"], "text": _words(line.message)}
    shown = {
        "agent": _step(line.agent, line.gold, marked),
        "gold": _step(line.gold, line.agent, marked),
        "step": line.gold_step or None,
        "result": line.result,
        "unreadable": line.unreadable if marked else None,
        "sent": line.sent,
    }
    return {name: value for name, value in shown.items() if value is not None}


def _step(step: Call | str | None, beside: Call | str | None, marked: bool) -> Json:
    if not isinstance(step, Call):
        return step
    partner = beside if isinstance(beside, Call) and beside.name == step.name else None
    unlike = set(_unlike(step, partner)) if marked and partner else set()
    arguments = [(key, _text(value), key in unlike) for key, value in step.arguments.items()]
    return {"name": step.name, "alone": marked and not partner, "arguments": arguments}


def _text(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)
