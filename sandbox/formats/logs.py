"""A chat as providers and frameworks log it, turned into messages in OpenAI's chat shape."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby

from sandbox.calls import Json, Message
from sandbox.errors import InputError
from sandbox.formats.messages import Parts
from sandbox.formats.parsing import parse
from sandbox.formats.records import UNREADABLE

_MESSAGES = ("messages", "conversations", "conversation", "contents", "items", "input")
_SYSTEM = ("system", "instructions", "systemInstruction", "system_instruction")
_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "model", "ai", "gpt", "bot", "chatgpt"), "assistant"),
    **dict.fromkeys(("function_call", "tool_call"), "call"),
    **dict.fromkeys(("tool", "function", "observation", "ipython"), "tool"),
    "reasoning": "reasoning",
    **dict.fromkeys(("tool_response", "tool_result", "function_response"), "tool"),
}
_RESULT_PARTS = ("functionResponse", "function_response", "toolResult")
_TAGGED_RESULT = re.compile(r"<tool_response>\s*+(.*?)(?:</tool_response>|\Z)", re.DOTALL)


class BadMessage(InputError):
    """A logged message that is nobody's."""

    def __init__(self, index: int) -> None:
        super().__init__(f'message {index + 1} must be an object whose "role" is system, user, assistant or tool.')
        self.index = index


def is_message(value: Json) -> bool:
    return isinstance(value, dict) and any(key in value for key in ("role", "from", "type")) and not _key(value)


def holds_messages(record: Json) -> bool:
    return isinstance(record, dict) and bool(_key(_request(record)))


def messages_of(record: Mapping[str, Json]) -> list[Message]:
    """Return a logged chat's messages, with text as the content of all but the assistant's. Raises BadMessage."""
    request = _request(record)
    logged = decoded(request[_key(request)])
    messages = [{"role": "system", "content": text} for key in _SYSTEM if (text := _text(request.get(key)))]
    for index, message in enumerate(map(_unwrapped, [*logged, *_response(record)])):
        if not (role := _role(message)):
            raise BadMessage(index)
        messages += _converted(message, role)
    return messages


def tools_of(record: Mapping[str, Json]) -> list[dict[str, Json]]:
    """Return the function tools that a logged chat was offered, in OpenAI's shape."""
    request = _request(record)
    listed = decoded(request.get("tools") or request.get("functions") or [])
    tools = []
    for entry in listed if isinstance(listed, list) else ():
        if not isinstance(entry, dict):
            continue
        declared = entry.get("functionDeclarations") or entry.get("function_declarations")
        for tool in declared or [entry.get("function") or entry]:
            if isinstance(tool, dict) and isinstance(tool.get("name"), str):
                schema = decoded(tool.get("parameters") or tool.get("input_schema") or tool.get("inputSchema") or {})
                function = {"name": tool["name"], "description": tool.get("description") or "", "parameters": schema}
                tools.append({"type": "function", "function": function})
    return tools


def next_action(messages: Sequence[Message], at: int) -> tuple[Message, int]:
    """Return the assistant's one action that begins at a message, and where the next message is.

    Logs may keep an action's words and each of its calls apart, though nobody spoke in between.
    """
    end = next((index for index in range(at, len(messages)) if messages[index]["role"] != "assistant"), len(messages))
    if end > at + 1 and not (end < len(messages) and messages[end]["role"] == "tool"):
        # The results were not logged, so each message with calls is taken to have had its own.
        end = next((index + 1 for index in range(at, end) if makes_calls(messages[index])), end)
    if end == at + 1:
        return messages[at], end
    parts = [_plain(message) for message in messages[at:end]]
    if not all(isinstance(part.get("content") or "", str) for part in parts):
        return {"role": "assistant", "content": parts}, end
    calls = [call for part in parts for call in part.get("tool_calls") or ()]
    words = "\n".join(text for text, _ in groupby(part["content"] for part in parts if part.get("content")))
    return {"role": "assistant", "content": words} | ({"tool_calls": calls} if calls else {}), end


def is_greeting(messages: Sequence[Message], at: int) -> bool:
    """Say whether an assistant's message is words that open a conversation, before the user has spoken."""
    before = next(
        (messages[index]["role"] for index in range(at, -1, -1) if messages[index]["role"] != "assistant"), ""
    )
    if before not in ("", "system"):
        return False
    # A system message may also be a reminder in the middle of a turn, and then the user has just spoken.
    earlier = next((messages[index] for index in range(at - 1, -1, -1) if messages[index]["role"] != "system"), None)
    action, end = next_action(messages, at)
    awaited = earlier is not None and earlier["role"] != "assistant"
    return not awaited and end < len(messages) and messages[end]["role"] == "user" and not makes_calls(action)


def makes_calls(message: Message) -> bool:
    reply = parse(message)
    return bool(reply.calls or reply.error)


def decoded(value: Json) -> Json:
    """Return the value of JSON text, as tables and tool messages keep it. Anything else stays as it is."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _request(record: Mapping[str, Json]) -> Mapping[str, Json]:
    return next((record[key] for key in ("request", "body") if isinstance(record.get(key), dict)), record)


def _key(record: Mapping[str, Json]) -> str:
    return next((key for key in _MESSAGES if isinstance(decoded(record.get(key)), list)), "")


def _response(record: Mapping[str, Json]) -> list[Json]:
    """Return the last reply, where it is logged beside the request that it answers."""
    response = record["response"] if isinstance(record.get("response"), dict) else record
    if isinstance(response.get("output"), list):
        return list(response["output"])
    answers = response.get("choices") or response.get("candidates")
    if isinstance(answers, list):
        return [{"role": "assistant", "content": answers[:1]}]
    return [response] if response is not record and "role" in response else []


def _unwrapped(message: Json) -> Json:
    """LangChain wraps a message in one of three ways."""
    match message:
        case [str(role), content]:
            return {"role": role, "content": content}
        case {"type": "constructor", "id": [*_, str(name)], "kwargs": dict(fields)}:
            return fields | {"type": name}
        case {"type": str(kind), "data": dict(fields)}:
            return fields | {"type": kind}
    return message


def _role(message: Json) -> str | None:
    if not isinstance(message, dict):
        return None
    named = message.get("role") or message.get("from") or message.get("type")
    if not named:
        return "call" if "name" in message else None
    kind = re.sub("message(chunk)?$", "", str(named).strip().lower()).replace("-", "_")
    # A provider's own tools have items too, such as `web_search_call`. The rollout refuses those calls.
    return _ROLES.get(kind) or (
        "tool" if kind.endswith("_call_output") else "assistant" if kind.endswith("_call") else None
    )


def _converted(message: Message, role: str) -> Iterator[Message]:
    content = next(
        (message[key] for key in ("content", "parts", "value", "output") if message.get(key) is not None), ""
    )
    if role == "call":
        written = decoded(content) if content else message
        if isinstance(written, str):  # Either it has its own tags, or it is broken and must not pass for words.
            yield {"role": "assistant", "content": written if written.startswith("<") else f"<tool_call>{written}"}
        else:
            yield _plain({"role": "assistant", "tool_calls": written})
    elif role == "assistant":
        said = {"role": "assistant", "content": message["value"]} if "value" in message else {"role": "assistant"}
        yield message if message.get("role") == role and "value" not in message else _plain(message | said)
    elif role == "system":
        yield {"role": role, "content": _text(content)}
    elif role != "reasoning":
        yield from _heard(message, role, content)


def _heard(message: Message, role: str, content: Json) -> Iterator[Message]:
    """Yield the results and the user's words in a message. Anthropic and Gemini send results as the user's."""
    parts = content if isinstance(content, list) else [content]
    if results := [result for part in parts if (result := _result_in(part))]:
        yield from results
        if words := _text([part for part in parts if not _result_in(part)]):
            yield {"role": "user", "content": words}
    elif (text := _text(content, whole=role == "tool")).lstrip().startswith("<tool_response>"):
        yield from (_result("", each.strip()) for each in _TAGGED_RESULT.findall(text))
    elif role == "tool":
        yield _result(message.get("tool_call_id") or message.get("call_id"), text)
    else:
        yield {"role": role, "content": text}


def _result_in(part: Json) -> Message | None:
    if not isinstance(part, dict):
        return None
    if part.get("type") == "tool_result":
        return _result(part.get("tool_use_id"), _text(part.get("content"), whole=True))
    result = next((part[key] for key in _RESULT_PARTS if isinstance(part.get(key), dict)), None)
    if result is None:
        return None
    text = _text(result.get("response", result.get("content")), whole=True)
    return _result(result.get("id") or result.get("toolUseId"), text)


def _result(call_id: Json, text: str) -> Message:
    return {"role": "tool", "tool_call_id": call_id if isinstance(call_id, str) else "", "content": text}


def _text(content: Json, *, whole: bool = False) -> str:
    """Return the words in content. With `whole`, content that is more than words is data, and becomes JSON."""
    if isinstance(content, str | None):
        return content or ""
    parts = content.get("parts", [content]) if isinstance(content, dict) and not whole else content
    parts = parts if isinstance(parts, list) else [parts]
    texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    blocks = all(
        isinstance(part, dict) and "text" in part and "text" in str(part.get("type", "text")) for part in parts
    )
    if whole and not (isinstance(content, list) and blocks and all(len(part) == 1 or "type" in part for part in parts)):
        return json.dumps(content, ensure_ascii=False)
    return "\n".join(text for text in texts if isinstance(text, str))


def _plain(message: Message) -> Message:
    """Return an assistant's message in OpenAI's shape. One that cannot be read stays, for the rollout to refuse."""
    parts = Parts()
    try:
        parts.take(message)
    except ValueError:
        return {"role": "assistant", "content": [message]}
    calls = [
        {
            "id": draft.id,
            "type": "function",
            "function": {"name": draft.name, "arguments": UNREADABLE if draft.flaw else draft.arguments},
        }
        for draft in parts.drafts
    ]
    return {"role": "assistant", "content": parts.text()} | ({"tool_calls": calls} if calls else {})
