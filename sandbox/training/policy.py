"""A local language model that replies, and learns from weighted segments."""

from collections.abc import Sequence
from importlib import resources
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from sandbox.errors import InputError
from sandbox.integrations.tokens import Chat, Generated, Segment
from sandbox.models.local import pretrained
from sandbox.training.packed import Past, prepare, read, shared_length
from sandbox.training.tree import Tree

MOST_REPLY_TOKENS = 96
_REACH = 32
"""Gradients reach this far before the first token to learn. The rest, mostly tools, costs a third as much that way."""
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
    def generate(self, contexts: Sequence[Sequence[int]], dice: torch.Generator | None = None) -> list[Generated]:
        """Return a reply to each context: sampled with `dice`, or else the likeliest token at each step."""
        going = {at: (self._recalled(tuple(each[:-1])), each[-1]) for at, each in enumerate(contexts)}
        replies: list[list[int]] = [[] for _ in contexts]
        while going:
            for at, past, token in zip(list(going), *self._next(list(going.values()), dice), strict=True):
                replies[at].append(token)
                going[at] = past, token
                if token in self.chat.stop_ids or len(replies[at]) == MOST_REPLY_TOKENS:
                    self._remember(going.pop(at)[0])
        return [Generated(reply) for reply in replies]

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
            tree.add(self._recalled(ids[: max(0, own[0] - _REACH)]), ids, own, weight)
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
