"""The two ways to ask a model, Chat Completions and Responses: how a request is written, and a reply read."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from sandbox.calls import Json, Message
from sandbox.models.completion import Tokens, tokens_in
from sandbox.models.offer import Offer

_ITEMS = "output_items"


class Received(NamedTuple):
    message: Message
    ending: str
    """Why the reply ended, in Chat Completions' words."""
    tokens: Tokens


class Api(Protocol):
    path: str

    def preferred(self, echo: bool) -> Mapping[str, Json]:
        """Return the fields to send unless the server refuses them."""

    def body(self, fields: Mapping[str, Json], chat: Sequence[Message], offer: Offer) -> bytes: ...

    def read(self, data: Json) -> Received:
        """Raise LookupError, TypeError, AttributeError or ValueError for data of another shape."""


class ChatCompletions:
    path = "/chat/completions"

    def preferred(self, echo: bool) -> Mapping[str, Json]:
        return {}

    def body(self, fields: Mapping[str, Json], chat: Sequence[Message], offer: Offer) -> bytes:
        return _with_tools({**fields, "messages": chat}, offer.for_chat)

    def read(self, data: Json) -> Received:
        choice = data["choices"][0]
        ending = str(choice.get("finish_reason"))
        # Gemini drops a call that it cannot read, and says so only here. Gateways move that to a field of their own.
        if "malformed_function_call" in f"{ending} {choice.get('native_finish_reason')}".lower():
            message, ending = {}, "malformed_call"
        else:
            message = {"role": "assistant", **choice["message"]}
        return Received(message, ending, tokens_in(data.get("usage"), "prompt_tokens", "completion_tokens"))


class Responses:
    """Used without state: nothing is stored at the provider, and reasoning travels back encrypted."""

    path = "/responses"

    def preferred(self, echo: bool) -> Mapping[str, Json]:
        return {"store": False, "include": ["reasoning.encrypted_content"]} if echo else {"store": False}

    def body(self, fields: Mapping[str, Json], chat: Sequence[Message], offer: Offer) -> bytes:
        named = {"max_output_tokens" if name == "max_tokens" else name: value for name, value in fields.items()}
        items = [item for message in chat for item in _items(message, stored=fields.get("store", True))]
        return _with_tools({**named, "input": items}, offer.for_responses)

    def read(self, data: Json) -> Received:
        items = list(data["output"])
        texts = [_text(item) for item in items if item["type"] == "message"]
        calls = [
            {"id": item.get("call_id"), "type": "function", "function": _picked(item, "name", "arguments")}
            for item in items
            if item["type"] == "function_call"
        ]
        message = {"role": "assistant", "content": "\n".join(filter(None, texts)), "tool_calls": calls, _ITEMS: items}
        ending = {"failed": "error", "cancelled": "abort", "incomplete": "length"}.get(data.get("status"), "stop")
        if (data.get("incomplete_details") or {}).get("reason") == "content_filter":
            ending = "content_filter"
        return Received(message, ending, tokens_in(data.get("usage"), "input_tokens", "output_tokens"))


BY_NAME: Mapping[str, Api] = {"chat": ChatCompletions(), "responses": Responses()}


def _with_tools(fields: Mapping[str, Json], tools: str) -> bytes:
    text = json.dumps(fields)
    return (text if tools == "[]" else f'{text[:-1]}, "tools": {tools}}}').encode()


def _text(item: Message) -> str:
    content = item["content"]
    if isinstance(content, str):
        return content
    return "".join(part.get("text") or part.get("refusal") or "" for part in content)


def _picked(item: Message, *keys: str) -> Message:
    return {key: item.get(key) for key in keys}


def _items(message: Message, *, stored: bool) -> Iterator[Message]:
    if message["role"] == "tool":
        yield {"type": "function_call_output", "call_id": message["tool_call_id"], "output": message["content"]}
        return
    made = message.get("tool_calls", ())
    calls = [{"type": "function_call", "call_id": call["id"], **call["function"]} for call in made]
    sent = [item for item in message.get(_ITEMS, ()) if item["type"] != "message" or _text(item).strip()]
    # Reasoning is refused if nothing follows it, or if it is only the id of something that was not stored.
    while sent and sent[-1]["type"] == "reasoning":
        sent.pop()
    thoughts = [item for item in sent if item["type"] == "reasoning"]
    whole = stored or all(item.get("encrypted_content") or item.get("content") for item in thoughts)
    if sent and whole and sum(item["type"] == "function_call" for item in sent) == len(calls):
        yield from (item | calls.pop(0) if item["type"] == "function_call" else item for item in sent)
    else:
        yield from [_picked(message, "role", "content")] if message.get("content") or not calls else ()
        yield from calls
