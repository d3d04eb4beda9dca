"""A logged chat as exchanges: the user's words, the calls that followed with their results, and the reply."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sandbox.calls import Call, Json, Message
from sandbox.errors import InputError
from sandbox.formats import parse
from sandbox.formats.logs import decoded, is_greeting, next_action
from sandbox.formats.plain import as_json, encodable
from sandbox.text.mentions import held, holds, leaves, spelled

_CODE = re.compile(r"\w*\d[\w.:-]*(?<=\w)")
_ERROR = re.compile(r"\W{0,3}(?:error|exception|traceback)\b", re.IGNORECASE)


class LoggedCall(NamedTuple):
    call: Call
    result: str
    parallel: bool
    """Whether it was made together with the one before."""

    @property
    def failed(self) -> bool:
        data = decoded(self.result)
        return bool(data.get("error")) if isinstance(data, dict) else bool(_ERROR.match(self.result))


@dataclass
class LoggedTurn:
    user: str
    made: list[LoggedCall] = field(default_factory=list)
    reply: str = ""


def exchanges_of(messages: Sequence[Message], tools: Sequence[Json]) -> list[LoggedTurn]:
    """Raise InputError, with words that follow "left out:", for a chat that cannot be an episode."""
    exchanges: list[LoggedTurn] = []
    at = 0
    while at < len(messages):
        message, end = messages[at], at + 1
        if message["role"] == "user":
            words = encodable(message["content"]).strip()
            if not words:
                raise InputError("a message of the user's has no text")
            if exchanges and not (exchanges[-1].made or exchanges[-1].reply):
                exchanges[-1].user += f"\n{words}"
            else:
                exchanges.append(LoggedTurn(words))
        elif message["role"] == "assistant" and not is_greeting(messages, at):
            if not exchanges:
                raise InputError("the assistant acts before the user has spoken")
            action, end = next_action(messages, at)
            reply = parse(action, tools)
            exchanges[-1].reply = "" if reply.calls or reply.error else reply.text
            exchanges[-1].made += _made(reply.calls, messages[end:])
        at = end
    if exchanges and not (exchanges[-1].made or exchanges[-1].reply):
        exchanges.pop()  # The user had the last word.
    if not any(each.made for each in exchanges):
        raise InputError("it has no tool call that can be read, so an agent that does nothing would pass")
    if exchanges[-1].made and not exchanges[-1].reply:
        raise InputError("it stops before the assistant's last reply, so that turn's calls may not be all")
    return exchanges


def _made(calls: Sequence[Call], following: Sequence[Message]) -> list[LoggedCall]:
    end = next((at for at, message in enumerate(following) if message["role"] != "tool"), len(following))
    results = [encodable(message["content"]) for message in following[:end]]
    by_id = {message["tool_call_id"]: result for message, result in zip(following, results, strict=False)}
    if all(call.id and call.id in by_id for call in calls):
        results = [by_id[call.id] for call in calls]
    elif len(results) == 1 < len(calls) and isinstance(listed := decoded(results[0]), list):
        results = [each if isinstance(each, str) else as_json(each) for each in listed]  # as ShareGPT keeps them
    if len(results) != len(calls):
        raise InputError(f"the result of a call of {calls[-1].name} is not in the log")
    return [LoggedCall(call, result, at > 0) for at, (call, result) in enumerate(zip(calls, results, strict=True))]


def answer_in(reply: str, results: Sequence[Json], known: str) -> Json:
    """Return the value that a reply most plainly took from the results, or None. `known` is what needed no call."""
    values = list(dict.fromkeys(leaf for result in results for leaf in leaves(result) if spelled(leaf).strip()))
    texts = "\n".join(value for value in values if isinstance(value, str))
    found = [*held(reply, values), *held(texts, _CODE.findall(reply))]
    news = [value for value in found if not holds(known, value)]
    # A figure or a code has one spelling. Of words, the longest are the least likely to be there by chance.
    figures = [value for value in news if _CODE.search(spelled(value)) and len(spelled(value).split()) == 1]
    words = [value for value in news if 3 < len(spelled(value)) <= 60]
    return max(figures or words, key=lambda value: len(spelled(value)), default=None)
