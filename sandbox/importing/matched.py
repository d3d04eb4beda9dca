"""A logged chat as an episode that needs no app: it keeps the tools' schemas and their results."""

import re
from collections.abc import Iterable, Sequence

from sandbox.calls import Call, Json
from sandbox.errors import InputError
from sandbox.formats import export_tools
from sandbox.formats.logs import decoded
from sandbox.formats.plain import as_json
from sandbox.importing.exchanges import LoggedCall, LoggedTurn, answer_in
from sandbox.replies.intents import declines
from sandbox.replies.reading import read
from sandbox.text.mentions import held, holds

_READS = re.compile(
    r"get|list|search|find|look|lookup|fetch|read|show|view|describe|retrieve|count|calculate|browse|estimate"
)
_WRITES = re.compile(
    r"and|or|create|add|set|update|edit|delete|remove|cancel|clear|send|mark|replace|book|pay|save|write|move|share"
)
_NAME_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_QUERIES = ("query", "q", "search", "keyword", "keywords", "search_term", "search_query")
_WORD = re.compile(r"\w+(?:[.:@'-]\w+)*")
_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}


def inferred_tools(calls: Iterable[Call]) -> list[dict[str, Json]]:
    """Return schemas that fit these calls, for logs that kept none."""
    tools: dict[str, dict[str, Json]] = {}
    for call in calls:
        schema = tools.setdefault(call.name, {"type": "object", "properties": {}, "required": list(call.arguments)})
        schema["required"] = [name for name in schema["required"] if name in call.arguments]
        for name, value in call.arguments.items():
            if value is not None:
                typed: Json = {"type": _TYPES[type(value)]} | ({"items": {}} if isinstance(value, list) else {})
                schema["properties"][name] = typed if schema["properties"].get(name, typed) == typed else {}
    return [{"type": "function", "function": {"name": name, "parameters": tools[name]}} for name in sorted(tools)]


def matched_episode(exchanges: Sequence[LoggedTurn], tools: Sequence[Json], system: str) -> dict[str, Json]:
    """Return an episode's `tools` and `turns`."""
    offered = {each["function"]["name"]: each["function"] for each in export_tools(tools, "openai")}
    reads = {name for name in offered if _only_reads(name)}
    turns, known, results = [], system, ""
    for exchange in exchanges:
        known += f"\n{exchange.user}"
        # A failure is part of the solution only where it is the reason for going no further.
        made = [each for each in exchange.made if not each.failed or each is exchange.made[-1]]
        if unknown := [each.call.name for each in made if each.call.name not in offered]:
            raise InputError(f"it calls {unknown[0]}, which is not among its tools")
        gold = []
        for each in made:
            gold.append(_gold(each, exchange.user, known + results))
            results += f"\n{each.result}"
        turn: dict[str, Json] = {"user": exchange.user} | ({"gold": gold} if gold else {})
        reading = read(exchange.reply)
        if all(each.call.name in reads for each in made):
            sent = "\n".join([known, *(as_json(each.call.arguments) for each in made)])
            answer = answer_in(exchange.reply, [decoded(each.result) for each in made if not each.failed], sent)
            if declines(reading) or (reading.questions and answer is None):
                turn["restraint"] = "decline" if declines(reading) else "ask"
            elif answer is not None:
                turn["answer"] = [answer]
        turns.append(turn | ({"reply": exchange.reply} if exchange.reply else {}))
    return {"tools": [tool | {"read_only": name in reads} for name, tool in offered.items()], "turns": turns}


def _only_reads(name: str) -> bool:
    """Go by a tool's name. Taking a read for a write is the safe mistake, as it only makes grading stricter."""
    parts = [part.lower() for part in _NAME_PART.findall(name.rpartition(".")[2])]
    begins = bool(parts and _READS.fullmatch(parts[0]))
    return (begins or parts[-1:] in (["search"], ["lookup"], ["get"])) and not any(map(_WRITES.fullmatch, parts))


def _gold(made: LoggedCall, user: str, context: str) -> dict[str, Json]:
    call = made.call
    free = {name: has for name, value in call.arguments.items() if (has := _must_hold(name, value, user, context))}
    optional = {"with": call.arguments, "has": free, "parallel": made.parallel}
    return {"call": call.name, **{key: value for key, value in optional.items() if value}, "result": made.result}


def _must_hold(name: str, value: Json, user: str, context: str) -> list[str]:
    """Return what any wording of a text must hold, if the agent worded it: its names and figures, or a key word."""
    words = _WORD.findall(value) if isinstance(value, str) else []
    if not words or not (name in _QUERIES or (len(words) > 3 and not holds(context, value))):
        return []
    marked = [
        word for at, word in enumerate(words) if re.search(r"\d", word) or (at and word[0].isupper() and word[2:])
    ]
    return held(context, dict.fromkeys(marked)) or [max(held(user, words) or held(context, words) or words, key=len)]
