"""Providers' messages, responses and SDK objects, taken apart into text and calls."""

from collections.abc import Mapping

from sandbox import limits
from sandbox.calls import Call, Json
from sandbox.formats.literals import CUT_OFF
from sandbox.formats.objects import ARGUMENT_KEYS, NAME_KEYS, WRAPPER_KEYS, RawCall, draft_of
from sandbox.formats.plain import TOO_LONG, TOO_MANY_CALLS, TOO_MANY_VALUES, Broken, quoted

_CALL_TYPES = ("function", "function_call", "tool_use", "tool_call")
_REASONING_TYPES = ("think", "reasoning", "thought")
_MESSAGE_KEYS = ("role", "parts", "tool_calls", "invalid_tool_calls", "additional_kwargs")
_INVALID = "The arguments of a call are not valid JSON. Send the whole call again."
_HOLDERS = ("message", "output", "text", "refusal", "content")
_STOP_KEYS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "status")
_STOPPED_SHORT = ("length", "max_tokens", "MAX_TOKENS", "incomplete")
_SHAPES = 'Send text, an assistant message, or a call like {"name": "tool_name", "arguments": {...}}.'
_DEPTH = 12


class Parts:
    """The texts and unchecked calls in an output. After a `Broken`, it holds those that were found first."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.drafts: list[RawCall] = []
        self._visits = self._characters = 0

    def take(self, value: object, depth: int = 0, *, is_content: bool = False) -> None:
        self._visits += 1
        if self._visits > limits.ACTION_VALUES or depth > _DEPTH:
            raise Broken(TOO_MANY_VALUES if depth <= _DEPTH else f"The reply is nested too deeply. {_SHAPES}")
        value = _unwrapped(value)
        if isinstance(value, Call):
            self._call(RawCall(*value))
        elif isinstance(value, Mapping):
            count = len(self.drafts)
            self._mapping(value, depth + 1)
            if len(self.drafts) > count:
                self._check_stop(value)
        elif isinstance(value, list | tuple):
            for item in value:
                self.take(item, depth + 1, is_content=is_content)
        elif is_content and isinstance(value, str):
            self._characters += len(value)
            if self._characters > limits.ACTION_CHARACTERS:
                raise Broken(TOO_LONG)
            self.texts.append(value)
        else:
            kind = "null" if value is None else quoted(type(value).__name__)
            raise Broken(f"The reply holds {kind} where a call or a message should be. {_SHAPES}")

    def text(self) -> str:
        """Join the texts. Providers split text anywhere, so a break is added only between whole sentences."""
        pieces: list[str] = []
        for text in filter(None, self.texts):
            if pieces and pieces[-1][-1] in ".!?" and text[0].isupper():
                pieces.append("\n")
            pieces.append(text)
        return "".join(pieces)

    def _mapping(self, value: Mapping[str, Json], depth: int) -> None:
        kind = value.get("type")
        if _is_reasoning(value):
            return
        if kind in _CALL_TYPES:
            self._call(draft_of(value, strict=False))
        elif kind == "invalid_tool_call":
            self._call(draft_of(value, strict=False)._replace(flaw=_INVALID))
        elif any(key in value for key in _MESSAGE_KEYS) or ("content" in value and _is_call(value)):
            self._message(value, depth)
        elif (choices := value.get("choices", value.get("candidates"))) is not None:
            if not isinstance(choices, list | tuple) or len(choices) != 1:
                raise Broken("A response must hold exactly one choice. Send one of its messages.")
            self.take(choices[0], depth)
        elif _is_call(value):
            if kind not in (None, "tool", "call"):
                self._call(draft_of(value, strict=False)._replace(flaw="Only the function tools on offer can be run."))
            else:
                self._call(draft_of(value, strict=False))
        elif key := next((key for key in _HOLDERS if value.get(key) is not None), None):
            self.take(value[key], depth, is_content=key not in ("message", "output"))
        elif not any(key in value for key in ("content", "text", "thoughtSignature", "thought_signature")):
            raise Broken(f"An object in the reply is neither a call nor a message. {_SHAPES}")

    def _message(self, message: Mapping[str, Json], depth: int) -> None:
        if message.get("role") not in ("assistant", "model", None):
            raise Broken('Only a message with the role "assistant" can be sent.')
        first = len(self.drafts)
        for key in ("content", "parts", "refusal"):
            if message.get(key) is not None:
                self.take(message[key], depth, is_content=True)
        listed = _drafts(message.get("tool_calls"))
        listed += (draft._replace(flaw=_INVALID) for draft in _drafts(message.get("invalid_tool_calls")))
        listed += (old for old in _drafts(message.get("function_call")) if all(old[:2] != each[:2] for each in listed))
        # LangChain keeps the provider's own form of each call too, in the content or in `additional_kwargs`.
        if not listed and isinstance(own := message.get("additional_kwargs"), Mapping):
            listed = _drafts(own.get("tool_calls") or own.get("function_call"))
        ids = [draft.id for draft in listed if draft.id]
        self.drafts[first:] = [draft for draft in self.drafts[first:] if draft.id not in ids]
        for draft in listed:
            self._call(draft)

    def _call(self, draft: RawCall) -> None:
        self.drafts.append(draft)
        if len(self.drafts) > limits.ACTION_CALLS:
            raise Broken(TOO_MANY_CALLS)

    def _check_stop(self, value: Mapping[str, Json]) -> None:
        """Providers hand over what there is of a call that the token limit cut. Only whole JSON text shows its end."""
        last = self.drafts[-1]
        is_text = isinstance(last.arguments, str) and last.arguments.strip()
        if not is_text and any(value.get(key) in _STOPPED_SHORT for key in _STOP_KEYS):
            self.drafts[-1] = last._replace(flaw=CUT_OFF)


def _unwrapped(value: object) -> object:
    dump = None if isinstance(value, dict | list | str) else getattr(value, "model_dump", None)
    return dump() if dump else value


def _drafts(calls: object) -> list[RawCall]:
    listed = calls[: limits.ACTION_CALLS + 1] if isinstance(calls, list | tuple) else [calls] if calls else []
    return [_draft(_unwrapped(call)) for call in listed]


def _draft(call: object) -> RawCall:
    if isinstance(call, Call):
        return RawCall(*call)
    return draft_of(call, strict=False) if isinstance(call, Mapping) else RawCall(None, None)


def _is_reasoning(value: Mapping[str, Json]) -> bool:
    kind = value.get("type")
    if isinstance(kind, str) and any(word in kind for word in _REASONING_TYPES):
        return True
    return value.get("thought") is True or "reasoningContent" in value


def _is_call(value: Mapping[str, Json]) -> bool:
    return any(value.get(key) is not None for key in (*NAME_KEYS, *WRAPPER_KEYS, *ARGUMENT_KEYS))
