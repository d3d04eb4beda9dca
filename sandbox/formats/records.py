"""A reply as an assistant message in OpenAI's chat shape, such that reading it again gives the same reply."""

from collections.abc import Sequence
from copy import deepcopy

from sandbox import limits
from sandbox.calls import Message, Reply
from sandbox.formats.objects import RawCall
from sandbox.formats.plain import NAME_CHARACTERS, as_json, encodable, plain_arguments, plain_id

UNREADABLE = "(unreadable)"


def assistant_message(reply: Reply, ids: Sequence[str]) -> Message:
    """Return the record of a reply. `ids` has one id for each call."""
    raw = reply.raw
    if isinstance(raw, str):
        return {"role": "assistant", "content": raw}
    if raw is not None:
        return deepcopy(raw)
    if not reply.calls:
        return {"role": "assistant", "content": reply.text}
    calls = [_tool_call(id_, call.name, as_json(call.arguments)) for call, id_ in zip(reply.calls, ids, strict=True)]
    return {"role": "assistant", "content": reply.text or None, "tool_calls": calls}


def broken_ids(reply: Reply) -> tuple[str, ...]:
    """Return the ids of the calls in a broken message. Providers want a tool message for each."""
    return tuple(call["id"] for call in reply.raw.get("tool_calls", ())) if isinstance(reply.raw, dict) else ()


def broken_message(content: str, drafts: Sequence[RawCall]) -> Message:
    """Return what can be kept of an output that cannot be run, with at least one call and no id twice."""
    room = limits.ACTION_CHARACTERS // max(len(drafts), 1)
    given = [plain_id(draft.id) for draft in drafts]
    calls: dict[str, Message] = {}
    for index, draft in enumerate(drafts or [RawCall(None, UNREADABLE)]):
        call_id = plain_id(draft.id)
        if not call_id or call_id in calls:
            call_id = f"broken_{index}"
            while call_id in given:
                call_id += "_"
        name = encodable(draft.name[:NAME_CHARACTERS]) if isinstance(draft.name, str) else ""
        calls[call_id] = _tool_call(call_id, name or "unknown", _arguments_text(draft.arguments)[:room])
    content = encodable(content[: limits.ACTION_CHARACTERS])
    return {"role": "assistant", "content": content or None, "tool_calls": list(calls.values())}


def _arguments_text(arguments: object) -> str:
    if isinstance(arguments, str):
        return arguments[: limits.ACTION_CHARACTERS].encode("utf-8", "backslashreplace").decode()
    try:
        return as_json(plain_arguments({} if arguments is None else arguments))
    except Exception:  # The caller's own objects may raise anything.
        return UNREADABLE


def _tool_call(call_id: str, name: str, arguments: str) -> Message:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
