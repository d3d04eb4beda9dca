"""Many sequences through a model at once, with no padding, each going on from what was read of it before.

The rollouts of a group share a long prompt, and each turn adds a little to it. A batch that is padded and read afresh
would spend most of its time on that.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from transformers import AttentionInterface

_ATTENTION = "sandbox_packed"
_BLOCK = 128


@dataclass(frozen=True)
class Past:
    """Ids that a model has read, with each layer's keys and values for them."""

    ids: tuple[int, ...] = ()
    layers: dict[int, tuple[torch.Tensor, torch.Tensor]] = field(default_factory=dict)

    def first(self, count: int) -> "Past":
        layers = {at: (keys[:, :count], values[:, :count]) for at, (keys, values) in self.layers.items()}
        return Past(self.ids[:count], layers)


def shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    """Return how many ids both start with."""
    differing = (at for at, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differing, min(len(first), len(second)))


def read(model: Any, pieces: Sequence[tuple[Past, Sequence[int]]], keep: Sequence[int]) -> tuple[Any, list[Past]]:
    """Read each piece's ids after its past. Return the logits at `keep`, counted over all ids, and the pasts."""
    steps = [(past, Past((*past.ids, *ids))) for past, ids in pieces]
    ids = [token for _, new in pieces for token in new]
    positions = [at for past, longer in steps for at in range(len(past.ids), len(longer.ids))]
    output = model(
        input_ids=torch.tensor([ids], device=model.device),
        position_ids=torch.tensor([positions], device=model.device),
        logits_to_keep=torch.tensor(keep, device=model.device, dtype=torch.long),
        use_cache=False,
        steps=steps,
    )
    return output.logits[0].float(), [longer for _, longer in steps]


@torch.no_grad()
def prepare(model: Any) -> bool:
    """Make a model ready for `read`. Return whether it suits: each layer must attend to all that came before."""
    config = model.config.get_text_config()
    if set(getattr(config, "layer_types", None) or ()) - {"full_attention"} or getattr(config, "sliding_window", None):
        return False
    model.set_attn_implementation(_ATTENTION)
    _, [past] = read(model, [(Past(), [0])], ())
    return bool(len(past.layers) == config.num_hidden_layers)


def _attention(
    module: Any,
    query: Any,
    key: Any,
    value: Any,
    mask: Any,
    *,
    scaling: float,
    steps: list[tuple[Past, Past]],
    **_: Any,
) -> tuple[Any, None]:
    sizes, outputs = [len(longer.ids) - len(past.ids) for past, longer in steps], []
    parts = (each[0].split(sizes, dim=1) for each in (query * scaling, key, value))
    for (past, longer), queries, keys, values in zip(steps, *parts, strict=True):
        if before := past.layers.get(module.layer_idx):
            keys, values = torch.cat([before[0], keys], dim=1), torch.cat([before[1], values], dim=1)
        longer.layers[module.layer_idx] = keys, values
        end = len(past.ids)
        for block in queries.split(_BLOCK, dim=1):
            end += block.shape[1]
            outputs.append(_attended(block, keys[:, :end], values[:, :end]))
    return torch.cat(outputs, dim=1).transpose(0, 1)[None], None


def _attended(queries: Any, keys: Any, values: Any) -> Any:
    """Attend from the last positions. On a CPU, plain products in bfloat16 are faster than torch's kernel."""
    heads, count, width = queries.shape
    groups, length, _ = keys.shape
    grouped = queries.reshape(groups, -1, width)
    if count == 1:
        fused = torch.nn.functional.scaled_dot_product_attention(grouped[None], keys[None], values[None], scale=1.0)
        return fused.reshape(heads, 1, width)
    ahead = torch.full((count, length), -torch.inf, dtype=keys.dtype, device=keys.device).triu(length - count + 1)
    scores = torch.baddbmm(ahead.repeat(heads // groups, 1), grouped, keys.mT)
    return (scores.softmax(-1) @ values).view(heads, count, width)


AttentionInterface.register(_ATTENTION, _attention)
