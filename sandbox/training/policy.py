"""A local language model that replies, and learns from weighted segments."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from importlib import resources
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from sandbox.errors import InputError
from sandbox.integrations.tokens import Chat, Segment, TokenRollout
from sandbox.models.local import pretrained
from sandbox.training.packed import Past, prepare, read, shared_length
from sandbox.training.tree import Tree

MOST_REPLY_TOKENS = 96
_REACH = 32
"""Gradients reach this far back into the prompt. The rest, mostly tools, costs a third as much that way."""
_TOKENS_A_PASS = 800


class Policy:
    def __init__(self, name: str | Path) -> None:
        self.model = pretrained(AutoModelForCausalLM, str(name), dtype=torch.float32)
        self.model.to("cuda" if torch.cuda.is_available() else "cpu")
        self.model.get_input_embeddings().requires_grad_(False)
        if not prepare(self.model):
            raise InputError(f'"{name}" has other layers than plain attention. Use one like Llama, Qwen or SmolLM.')
        self.tokenizer = pretrained(AutoTokenizer, str(name))
        if "tools" not in str(self.tokenizer.chat_template):
            self.tokenizer.chat_template = resources.files(__package__).joinpath("compact.jinja").read_text("utf-8")
        self.chat = Chat(self.tokenizer)
        self.chat.check()
        self._known: list[Past] = []

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def forget(self) -> None:
        """Drop what has been read, to free its memory or because the weights have changed."""
        self._known = []

    @torch.no_grad()
    def play(
        self,
        rollouts: Sequence[TokenRollout],
        dice: torch.Generator | None = None,
        stop: Callable[[TokenRollout], bool] = lambda _: False,
    ) -> None:
        """Play each to its end, or cut it off when `stop` says so. None waits for another's reply to end.

        Tokens are sampled with `dice`, or else the likeliest is taken.
        """
        going = {each: self._ready(each) for each in rollouts if not each.done}
        replies: dict[TokenRollout, list[int]] = defaultdict(list)
        while going:
            for rollout, past, token in zip(list(going), *self._next(list(going.values()), dice), strict=True):
                replies[rollout].append(token)
                going[rollout] = past, token
                if token in self.chat.stop_ids or len(replies[rollout]) == MOST_REPLY_TOKENS:
                    self._remember(going.pop(rollout)[0])
                    rollout.step(replies.pop(rollout))
                    if not rollout.done and stop(rollout):
                        rollout.step(())
                    if not rollout.done:
                        going[rollout] = self._ready(rollout)

    def _ready(self, rollout: TokenRollout) -> tuple[Past, int]:
        *earlier, last = rollout.context
        return self._recalled(tuple(earlier)), last

    def _next(self, ends: Sequence[tuple[Past, int]], dice: torch.Generator | None) -> tuple[list[Past], list[int]]:
        """Read one token after each past, and draw the next. Rollouts that agree so far are read once."""
        alike = {(past.ids, token): past for past, token in ends}
        steps = [past.then([token]) for (_, token), past in alike.items()]
        places = {key: at for at, key in enumerate(alike)}
        rows = [places[past.ids, token] for past, token in ends]
        logits = read(self.model, steps, range(len(steps)))
        if dice:
            sums = logits.softmax(-1).cumsum(-1).cpu()[rows]
            drawn = torch.searchsorted(sums, torch.rand(len(rows), 1, generator=dice) * sums[:, -1:])[:, 0]
        else:
            drawn = logits.argmax(-1)[rows]
        return [steps[row].longer for row in rows], drawn.tolist()

    def backward(self, lessons: Sequence[tuple[Segment, float]]) -> float:
        """Add the gradient of each segment's loss on its masked tokens, times its weight. Return that loss."""
        loss, tree = 0.0, Tree()
        for segment, weight in sorted(lessons, key=lambda lesson: (lesson[0].prompt_ids, lesson[0].completion_ids)):
            ids = (*segment.prompt_ids, *segment.completion_ids)
            own = [at for at, generated in enumerate(segment.mask, len(segment.prompt_ids)) if generated]
            tree.add(self._recalled(ids[: max(0, len(segment.prompt_ids) - _REACH)]), ids, own, weight)
            if tree.size > _TOKENS_A_PASS:
                loss, tree = loss + tree.backward(self.model), Tree()
        return loss + tree.backward(self.model)

    @torch.no_grad()
    def _recalled(self, ids: tuple[int, ...]) -> Past:
        """Return these ids as read, going on from whatever known sequence starts most like them."""
        shared = {shared_length(known.ids, ids): known for known in self._known}
        past = shared[max(shared)].first(max(shared)) if shared else Past()
        if len(past.ids) < len(ids):
            read(self.model, [step := past.then(ids[len(past.ids) :])])
            self._remember(past := step.longer)
        return past

    def _remember(self, past: Past) -> None:
        self._known = [*(known for known in self._known if known.ids != past.ids[: len(known.ids)]), past]
