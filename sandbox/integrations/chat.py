"""A model's chat template, as the token ids that go before and between its replies."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from jinja2 import TemplateError

from sandbox.calls import Json, Message
from sandbox.errors import InputError
from sandbox.formats import parse
from sandbox.formats.tokens import THINK

_REPLY, _NEXT = "sandboxReplyMark", "sandboxNextMark"
_ASKED = {"role": "user", "content": _NEXT}
_OTHER_TEMPLATE = "Set tokenizer.chat_template to one for tool calls, such as those in trl.chat_template_utils."


class Chat:
    """A tokenizer with its template.

    Args:
        tokenizer: Has `apply_chat_template`, `encode`, `decode` and `eos_token_id`, as in transformers.
        stop_ids: The tokens that end a reply. By default the tokenizer's end token.
        options: More arguments for `apply_chat_template`, such as `enable_thinking`.
    """

    def __init__(self, tokenizer: Any, stop_ids: Iterable[int] = (), options: Mapping[str, Any] | None = None) -> None:
        self._tokenizer, self._options = tokenizer, dict(options or {})
        self.stop_ids = frozenset(stop_ids) or frozenset({tokenizer.eos_token_id})

    def opening(self, messages: Sequence[Message], tools: Sequence[Json]) -> list[int]:
        """Return the ids before a conversation's first reply."""
        text = self._render(messages, tools)
        if tools and text == self._render(messages, ()):
            raise InputError(f"The chat template does not show the tools to the model. {_OTHER_TEMPLATE}")
        return self._encode(text)

    def between(
        self, opening: Sequence[Message], called: Sequence[str], messages: Sequence[Message], tools: Sequence[Json]
    ) -> list[int]:
        """Return the ids from one reply's stop token to the next reply. `called` names the tools that it called.

        A mark stands in for the reply and only what follows it is kept, so a template cannot rewrite history.
        """
        reply, messages = _stand_in(called, messages)
        if messages:
            self._closing(opening, reply, messages[0], tools)
        ids = self._encode(self._render([*opening, reply, *messages], tools).partition(_REPLY)[2])
        return ids[self._end(ids) :]

    def check(self) -> None:
        """Raise InputError unless the stop tokens end the template's replies, and only those."""
        self._closing([_ASKED], {"role": "assistant", "content": _REPLY}, _ASKED, ())

    def missing_stop(self) -> int | None:
        """Return the special token that ends the template's last reply, if no stop token follows that reply."""
        text = self._render([_ASKED, {"role": "assistant", "content": _REPLY}], (), prompt=False)
        ids = self._encode(text.partition(_REPLY)[2].rstrip())
        if not ids or self._stop(ids) or self._tokenizer.decode(ids[-1:], skip_special_tokens=True):
            return None
        return ids[-1]

    def reply(self, message: Message, tools: Sequence[Json] = ()) -> list[int]:
        """Return the ids with which the model would say an assistant message, up to its stop token."""
        prompt, whole = self._render([_ASKED], tools), self._render([_ASKED, message], tools, prompt=False)
        if not whole.startswith(prompt):
            raise InputError(
                f"The chat template asks for a reply with {prompt.partition(_NEXT)[2]!r}, but writes a finished one "
                f"otherwise. Turn its thinking off. {_OTHER_TEMPLATE}"
            )
        ids = self._encode(whole.removeprefix(prompt))
        if end := self._stop(ids):
            return ids[:end]
        # The next message's mark ends the reply, as in GLM, and the mark depends on who speaks next.
        said = parse(message, tools)
        following: Message = {"role": "tool" if said.calls or said.error else "user"}
        stand_in, [following] = _stand_in([call.name for call in said.calls], [following])
        closing = self._closing([_ASKED], stand_in, following, tools)
        written = self._encode(self._render([_ASKED, stand_in], tools, prompt=False).partition(_REPLY)[2])
        return ids + (closing[len(written) :] or closing[-1:])

    def text(self, context: Sequence[int], reply: Sequence[int]) -> str:
        """Return a reply's text. Special tokens stay, as they mark calls. So does reasoning that the prompt opened."""
        opened = re.search(rf"(?:{THINK})\Z", self._decode(context[-16:]).rstrip())
        return (opened[0] if opened else "") + self._decode(reply)

    def _closing(
        self, opening: Sequence[Message], reply: Message, following: Message, tools: Sequence[Json]
    ) -> list[int]:
        """Return the ids from a marked reply's mark to its end, when another message follows."""
        probe = self._render([*opening, reply, following | {"content": _NEXT}], tools)
        gap, found, _ = probe.partition(_REPLY)[2].partition(_NEXT)
        if not found:
            raise InputError(f"The chat template leaves out {following['role']} messages. {_OTHER_TEMPLATE}")
        ids = self._encode(gap)
        if "<|channel|>" in probe and self._decode(ids[:1]) == "<|end|>" and ids[0] in self.stop_ids:
            raise InputError("<|end|> also ends this model's reasoning, so it cannot be a stop token. Take it out.")
        return ids[: self._end(ids)]

    def _end(self, ids: Sequence[int]) -> int:
        """Return how many of the ids after a past reply's words still belong to it."""
        if ids and ids[0] == self._replaced_stop:
            return 1
        if end := self._stop(ids):
            return end
        stops = ", ".join(self._decode([token]) for token in sorted(self.stop_ids))
        raise InputError(
            f"The chat template follows a reply with {self._decode(ids)[:60]!r}, which has no stop token ({stops}). "
            "Give stop_ids the tokens that the model ends its replies on: those in its generation_config.eos_token_id, "
            "which is also where TRL finds them."
        )

    def _stop(self, ids: Sequence[int]) -> int:
        """Return the position after the first stop token, or 0."""
        return next((at + 1 for at, token in enumerate(ids) if token in self.stop_ids), 0)

    @cached_property
    def _replaced_stop(self) -> int | None:
        """The token that closes every message, if the template puts it in a past reply in place of the stop token."""
        text = self._render([_ASKED, {"role": "assistant", "content": _REPLY}], (), prompt=False)
        asked, replied = (self._encode(text.partition(mark)[2])[:1] for mark in (_NEXT, _REPLY))
        return asked[0] if asked and self._stop(replied) else None

    def _render(self, messages: Sequence[Message], tools: Sequence[Json], *, prompt: bool = True) -> str:
        try:
            text: str = self._tokenizer.apply_chat_template(
                [_for_template(message) for message in messages],
                tools=list(tools) or None,
                tokenize=False,
                add_generation_prompt=prompt,
                **self._options,
            )
        except TemplateError as error:
            raise InputError(f"The chat template refuses the conversation: {error}. {_OTHER_TEMPLATE}") from error
        return text

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False))

    def _decode(self, ids: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(ids), skip_special_tokens=False, clean_up_tokenization_spaces=False))


def _for_template(message: Message) -> Message:
    """Return a message of OpenAI's shape as templates take it. They would quote arguments that are JSON text again."""
    shaped: Message = message | {"content": message.get("content") or ""}
    if calls := message.get("tool_calls"):
        shaped["tool_calls"] = [call | {"function": dict(call["function"])} for call in calls]
        for call in shaped["tool_calls"]:
            with suppress(TypeError, ValueError):
                call["function"]["arguments"] = json.loads(call["function"]["arguments"])
    return shaped


def _stand_in(called: Sequence[str], messages: Sequence[Message]) -> tuple[Message, Sequence[Message]]:
    """Return a marked reply that these messages can follow. Templates match results to calls by id or by name."""
    if not messages or any(message["role"] != "tool" for message in messages):
        return {"role": "assistant", "content": _REPLY}, messages
    calls, results = [], []
    for at, message in enumerate(messages):
        # Mistral's templates want ids of nine characters.
        name, call_id = called[at] if at < len(called) else "unknown", f"call{at:05}"
        arguments = {"mark": _REPLY} if at + 1 == len(messages) else {}
        calls.append({"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}})
        results.append(message | {"name": name, "tool_call_id": call_id})
    return {"role": "assistant", "tool_calls": calls}, results
