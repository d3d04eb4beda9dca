"""Any output of an agent to a `Reply`."""

import re

from sandbox import limits
from sandbox.calls import Call, Reply
from sandbox.formats.messages import Parts
from sandbox.formats.plain import INTEGER_BOUND, SURROGATE, TOO_LONG, Allowance, Broken, as_json, encodable, quoted
from sandbox.formats.records import UNREADABLE, broken_message
from sandbox.formats.schemas import Tools

# Text with none of these holds no call, reasoning or control token.
_has_marks = re.compile("[<\\[{(◁`\ud800-\udfff]|(?:Action|Answer)[ 0-9]{0,4}:|analysis|assistant[fc]|to=").search
_new = tuple.__new__
_SMALL = limits.ACTION_CHARACTERS // 1000
_LOWEST = -INTEGER_BOUND
_MIXED = "The message has calls in its text as well as in its tool calls. Send them all as tool calls."


def parse(output: object, tools: Tools = None) -> Reply:
    """Read the calls and the words in an agent's output. It never raises: what cannot be run sets `error`.

    Args:
        output: A call, a list of calls, an assistant message, an SDK's object, or raw model text.
        tools: The tools on offer, in OpenAI's shape. They type XML values and name positional arguments.
    """
    # The two commonest outputs skip the general reader, and NamedTuple's constructor too.
    if type(output) is dict:
        name, arguments = output.get("name"), output.get("arguments")
        if type(name) is str and type(arguments) is dict and len(output) == 2 and len(arguments) < 50:
            copy = arguments.copy()
            for key, value in arguments.items():
                kind = type(value)
                if kind is str:
                    if len(value) > _SMALL or not (value.isascii() or value.isprintable()):
                        break
                elif kind is int or kind is float:
                    if not _LOWEST < value < INTEGER_BOUND:
                        break
                elif kind is list:
                    if len(value) > 50 or not all(type(each) is str and len(each) < 100 for each in value):
                        break
                    if not "".join(value).isprintable():
                        break
                    copy[key] = value.copy()
                elif kind is not bool and value is not None:
                    break
                if type(key) is not str or len(key) > 100 or not key.isascii():
                    break
            else:
                if len(name) < 100 and name.isidentifier():
                    return _new(Reply, ((_new(Call, (name, copy, "")),), "", None, None))
    elif type(output) is str and len(output) <= limits.ACTION_CHARACTERS and not _has_marks(output):
        return _new(Reply, ((), output.strip(), None, output))
    parts = Parts()
    try:
        if isinstance(output, str):
            return _text(str.__str__(output), tools)
        parts.take(output)
        return _message(parts, tools)
    except Broken as broken:
        error = str(broken)
    except Exception as failure:  # The caller's own objects may raise anything.
        error = f"The reply could not be read: {quoted(type(failure).__name__)}. Send text or plain JSON."
    return _spoiled(error, parts, tools)


def _scan(text: str, tools: Tools, *, unmarked: bool = True) -> tuple[tuple[Call, ...], str]:
    if not _has_marks(text):
        return (), text.strip()
    from sandbox.formats.scanner import scan  # Its patterns take a while to compile.

    calls, words = scan(text, tools, unmarked=unmarked)
    return _once_each(calls), words


def _once_each(calls: tuple[Call, ...]) -> tuple[Call, ...]:
    """One id is one call. A repeat is dropped, and a different call under a used id gets a new one from the rollout."""
    kept: list[Call] = []
    for at, call in enumerate(calls):
        if not call.id or all(call.id != earlier.id for earlier in kept):
            kept.append(call)
        elif call not in calls[:at]:
            kept.append(call._replace(id=""))
    return tuple(kept)


def _text(text: str, tools: Tools) -> Reply:
    if len(text) > limits.ACTION_CHARACTERS:
        return Reply(error=TOO_LONG, raw=encodable(text[: limits.ACTION_CHARACTERS + 1]))
    try:
        reply = Reply(*_scan(text, tools), raw=text)
    except Broken as broken:
        reply = Reply(error=str(broken), raw=text)
    if text.isascii() or not SURROGATE.search(text):
        return reply
    mended = _text(encodable(text), tools)
    if reply.error and not mended.error:
        return reply._replace(raw=broken_message(text, ()))
    return mended


def _message(parts: Parts, tools: Tools) -> Reply:
    content = parts.text()
    if not parts.drafts:
        return _text(content, tools) if content else Reply()
    allowance = Allowance()
    calls = _once_each(tuple(allowance.call(draft.name, draft.decoded(), draft.id) for draft in parts.drafts))
    echoed, words = _scan(encodable(content), tools, unmarked=False)
    # Some servers leave a call in the text after they have extracted it.
    if any(all(echo[:2] != call[:2] for call in calls) for echo in echoed):
        raise Broken(_MIXED)
    if words != content.strip() and _scan(words, tools, unmarked=False) != ((), words):
        raise Broken(_MIXED)
    # The limit is on the message as it is recorded, where a character may take six and a number over a hundred.
    most = len(words) + 6 * allowance.characters + (limits.INTEGER_DIGITS + 10) * allowance.values
    sizes = (len(as_json(call.arguments)) for call in calls)
    if most > limits.ACTION_CHARACTERS and len(words) + sum(sizes) > limits.ACTION_CHARACTERS:
        raise Broken(TOO_LONG)
    return Reply(calls, words)


def _spoiled(error: str, parts: Parts, tools: Tools) -> Reply:
    """Return a broken reply whose record is broken too, even if the fault itself cannot be written as JSON."""
    record = broken_message(parts.text(), parts.drafts)
    again = Parts()
    try:
        again.take(record)
        _message(again, tools)
    except Exception:
        return Reply(error=error, raw=record)
    function = record["tool_calls"][-1]["function"]
    function["arguments"] = f"{UNREADABLE} {function['arguments']}"
    return Reply(error=error, raw=record)
