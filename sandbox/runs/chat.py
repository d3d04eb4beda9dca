"""A rollout's chat as an agent is given it."""

import json
from collections.abc import Mapping, Sequence

from sandbox.calls import Json, Message
from sandbox.models.history import SENT, add_result
from sandbox.rollout import Rollout

_HOW_TO_CALL = (
    "To use a tool, reply with one line for each call, and then wait for the results:\n"
    '<tool_call>{"name": "the tool\'s name", "arguments": {"a parameter": "its value"}}</tool_call>\n'
    "A reply with no call goes to the user."
)


def chat_of(rollout: Rollout, start: int) -> list[Message]:
    return [message for turn, message in rollout.transcript() if turn >= start]


def with_system(chat: list[Message], text: str) -> list[Message]:
    """Add to the system message. The episode's own stays, since it holds the date and the rules that are graded."""
    if not text:
        return chat
    if chat and chat[0]["role"] == "system":
        return [chat[0] | {"content": f"{chat[0]['content']}\n\n{text}"}, *chat[1:]]
    return [{"role": "system", "content": text}, *chat]


def for_prompting(chat: Sequence[Message], tools: Sequence[Mapping[str, Json]]) -> list[Message]:
    """Return a chat of text alone. A benchmark that has its own prompt offers no tools, and so gets none of ours."""
    messages: list[Message] = []
    for message in chat:
        if message["role"] == "tool":
            add_result(messages, message)
        else:
            lines = [message.get("content"), *map(_written, message.get("tool_calls") or ())]
            sent = {SENT: message[SENT]} if SENT in message else {}
            messages.append({"role": message["role"], "content": "\n".join(filter(None, lines)), **sent})
    if not tools:
        return messages
    listed = "\n".join(json.dumps(tool["function"], ensure_ascii=False) for tool in tools)
    return with_system(messages, f"These are the tools:\n{listed}\n\n{_HOW_TO_CALL}")


def _written(call: Message) -> str:
    function = call["function"]
    return f'<tool_call>{{"name": {json.dumps(function["name"])}, "arguments": {function["arguments"]}}}</tool_call>'
