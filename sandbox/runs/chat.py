"""A rollout's chat as an endpoint takes it, for function calling or for prompting."""

import json
from collections.abc import Mapping, Sequence

from sandbox.calls import Json, Message

_HOW_TO_CALL = (
    "To use a tool, reply with one line for each call, and then wait for the results:\n"
    '<tool_call>{"name": "the tool\'s name", "arguments": {"a parameter": "its value"}}</tool_call>\n'
    "A reply with no call goes to the user."
)


def for_function_calling(chat: Sequence[Message]) -> list[Message]:
    """Return a chat that strict servers accept, so that a model's broken call is not taken for their failure."""
    messages: list[Message] = []
    asked: set[str] = set()
    for message in chat:
        if message["role"] == "assistant":
            calls = message.get("tool_calls") or ()
            asked = {call.get("id") for call in calls}
            messages.append(message | {"tool_calls": list(map(_readable, calls))} if calls else message)
        elif message["role"] == "tool" and message.get("tool_call_id") not in asked:
            _add_as_user(messages, _result(message))  # the call was written as text, so it has no id to answer
        else:
            messages.append(message)
    return messages


def for_prompting(chat: Sequence[Message], tools: Sequence[Mapping[str, Json]]) -> list[Message]:
    """Return a chat of text alone. A benchmark that has its own prompt offers no tools, and so gets none of ours."""
    messages: list[Message] = []
    for message in chat:
        if message["role"] == "tool":
            _add_as_user(messages, _result(message))
        else:
            lines = [message.get("content"), *map(_written, message.get("tool_calls") or ())]
            messages.append({"role": message["role"], "content": "\n".join(filter(None, lines))})
    if tools:
        listed = "\n".join(json.dumps(tool["function"], ensure_ascii=False) for tool in tools)
        system = [messages.pop(0)["content"]] if messages and messages[0]["role"] == "system" else []
        parts = [*system, f"These are the tools:\n{listed}", _HOW_TO_CALL]
        messages.insert(0, {"role": "system", "content": "\n\n".join(parts)})
    return messages


def _readable(call: Message) -> Message:
    text = call["function"]["arguments"]
    try:
        if isinstance(json.loads(text), dict):
            return call
    except (ValueError, TypeError, RecursionError):
        pass
    return call | {"function": call["function"] | {"arguments": json.dumps({"unreadable": text})}}


def _written(call: Message) -> str:
    function = call["function"]
    return f'<tool_call>{{"name": {json.dumps(function["name"])}, "arguments": {function["arguments"]}}}</tool_call>'


def _result(message: Message) -> str:
    return f"<tool_response>{message['content']}</tool_response>"


def _add_as_user(messages: list[Message], text: str) -> None:
    """Many chat templates want the roles to alternate, so the results of one step share a message."""
    if messages and messages[-1]["role"] == "user":
        text = f"{messages.pop()['content']}\n{text}"
    messages.append({"role": "user", "content": text})
