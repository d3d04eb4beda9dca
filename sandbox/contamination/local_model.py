"""A language model's loss on passages."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sandbox.contamination.passages import Passage
from sandbox.errors import InputError
from sandbox.models.local import pretrained, require_model

_LONGEST_WINDOW = 2048  # The logits take memory in proportion.
_SPEAKERS = {"words": "User:\n", "calls": "Assistant:\n"}


class LocalModel:
    """A model from a folder or the Hugging Face Hub. Its weights are in memory only while it reads."""

    def __init__(self, name: str) -> None:
        require_model(name)
        import transformers

        self._name = name
        self._tokenizer = pretrained(transformers.AutoTokenizer, name)
        if not self._encode("User"):
            raise InputError(f'"{name}" has no tokenizer. Save one beside the model.')

    def losses(self, passages: Iterable[Passage]) -> Iterator[dict[str, float]]:
        """Yield the nats spent on each part of each passage. It runs on a GPU if there is one."""
        from transformers import AutoModelForCausalLM

        options = {"dtype": "auto", "device_map": "auto", "output_loading_info": True}
        model, found = pretrained(AutoModelForCausalLM, self._name, **options)
        if missing := found["missing_keys"]:
            raise InputError(f'"{self._name}" is no whole model for writing text: it lacks {min(missing)}.')
        for passage in passages:
            ids, parts = zip(*self._tokens(passage), strict=True)
            totals: dict[str, float] = defaultdict(float)
            for part, loss in zip(parts[1:], _token_losses(model, ids), strict=True):
                if not math.isfinite(loss):
                    raise InputError(f'"{self._name}" gives a loss of {loss}, so its weights are broken.')
                if part:
                    totals[part] += loss
            yield totals

    def _tokens(self, passage: Passage) -> Iterator[tuple[int, str | None]]:
        """Yield each token with its part. There is no chat template, so that every model reads the same text."""
        if self._tokenizer.bos_token_id is not None:
            yield self._tokenizer.bos_token_id, None
        for line in passage:
            for part, text in ((None, _SPEAKERS[line.part]), (line.part, line.text), (None, "\n")):
                yield from ((token, part) for token in self._encode(text))

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True, verbose=False))


def _token_losses(model: Any, ids: Sequence[int]) -> Iterator[float]:
    """Yield the loss of each token but the first. Windows overlap by half, so none is read without context."""
    import torch

    window = getattr(model.config.get_text_config(), "max_position_embeddings", None)
    size, done = min(window or _LONGEST_WINDOW, _LONGEST_WINDOW), 1
    while done < len(ids):
        start = max(0, done - size // 2)
        read = torch.tensor(ids[start : start + size], device=model.device)
        with torch.inference_mode():
            logits = model(read[None], use_cache=False).logits[0, done - start - 1 : -1].float()
            losses = torch.nn.functional.cross_entropy(logits, read[done - start :], reduction="none")
        yield from losses.tolist()
        done = start + len(read)
