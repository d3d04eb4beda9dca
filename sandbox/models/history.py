"""A chat as the strictest providers take it, so that a model's lapse is never mistaken for their failure."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from sandbox.calls import Json, Message
from sandbox.formats.plain import encodable
from sandbox.formats.records import UNREADABLE
from sandbox.models.offer import Offer

SENT = "sent"
"""The key under which an assistant message in a chat may hold the completion's message that it is the record of."""
_REFUSED = "refused_call"
_NO_WORDS, _GO_ON = "(no reply)", "Go on."
_OF_A_MESSAGE = ("role", "content", "tool_calls", "function_call", "refusal", "annotations", "audio")
_OF_A_CALL, _OF_A_FUNCTION = ("id", "type", "function", "index"), ("name", "arguments")


def refused_call(written: str) -> Message:
    """Return a message that reads as a malformed call, for one that the server itself could not read."""
    function = {"name": "unknown", "arguments": f"{UNREADABLE} {written}".strip()}
    return {"role": "assistant", "tool_calls": [{"type": "function", "function": function}], _REFUSED: written}


def acceptable(chat: Sequence[Message], offer: Offer, *, echo: bool) -> list[Message]:
    """Return the chat with no empty reply, no call id twice, and no assistant message at its end."""
    messages: list[Message] = []
    used: set[str] = set()
    spare = (f"call{number:05}" for number in count())  # Mistral takes nine letters and digits
    unanswered: list[str] = []
    for message in chat:
        if message["role"] == "assistant":
            messages.append(_reply(message, offer, echo))
            unanswered = [_own_id(call, used, spare) for call in messages[-1].get("tool_calls", ())]
        elif message["role"] != "tool":
            messages.append(message)
        elif unanswered:
            messages.append(message | {"tool_call_id": unanswered.pop(0)})
        else:
            add_result(messages, message)  # the call was written as text, so it has no id to answer
    if messages and messages[-1]["role"] == "assistant":
        messages.append({"role": "user", "content": _GO_ON})
    return messages


def add_result(messages: list[Message], result: Message) -> None:
    """Add a tool's result as the user's. Many chat templates want the roles to alternate, so results share one."""
    text = f"<tool_response>{result['content']}</tool_response>"
    if messages and messages[-1]["role"] == "user":
        text = f"{messages.pop()['content']}\n{text}"
    messages.append({"role": "user", "content": text})


def echoed_fields(chat: Sequence[Message]) -> set[str]:
    """Return the names of the fields that go back only because the server sent them."""
    sent = [message[SENT] for message in chat if SENT in message]
    calls = [call for message in sent for call in _calls(message)]
    return {key for each in (*sent, *calls) for key in _extras(each, (*_OF_A_MESSAGE, *_OF_A_CALL))}


def _reply(recorded: Message, offer: Offer, echo: bool) -> Message:
    sent: Message = recorded.get(SENT, {})
    if _REFUSED in sent:
        # As text, since a call would be refused for want of the signature or the reasoning that never came.
        return {"role": "assistant", "content": encodable(sent[_REFUSED]).strip() or UNREADABLE}
    content = recorded.get("content")
    calls = [call | {"function": offer.outward(call["function"])} for call in recorded.get("tool_calls") or ()]
    message: Message = {"role": "assistant"}
    if echo and sent:
        message |= _extras(sent, _OF_A_MESSAGE)
        theirs = _calls(sent)
        by_id = {str(call.get("id")): call for call in reversed(theirs)}
        paired = theirs if len(theirs) == len(calls) else [by_id.get(call["id"], {}) for call in calls]
        calls = list(map(_with_extras, calls, paired))
        whole = sent.get("content")  # the record lacks any reasoning that stood among the words
        if whole and bool(theirs) == bool(calls) and (calls or content):
            content = encodable(whole) if isinstance(whole, str) else whole if isinstance(whole, list) else content
    if isinstance(content, str) and not content.strip():
        content = None
    return message | ({"content": content, "tool_calls": calls} if calls else {"content": content or _NO_WORDS})


def _calls(sent: Message) -> list[Message]:
    calls = sent.get("tool_calls")
    return [call for call in calls if isinstance(call, dict)] if isinstance(calls, list) else []


def _with_extras(call: Message, sent: Message) -> Message:
    function = _extras(sent.get("function"), _OF_A_FUNCTION) | call["function"]
    return _extras(sent, _OF_A_CALL) | call | {"function": function}


def _extras(sent: Json, usual: Sequence[str]) -> Message:
    fields = sent.items() if isinstance(sent, Mapping) else ()
    return {key: value for key, value in fields if key not in usual and value is not None}


def _own_id(call: Message, used: set[str], spare: Iterator[str]) -> str:
    while not call.get("id") or call["id"] in used:
        call["id"] = next(spare)
    used.add(call["id"])
    return str(call["id"])
