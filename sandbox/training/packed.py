"""Many sequences through a model at once, with no padding, each going on from what was read of it before.

The rollouts of a group share a long prompt, and each turn adds a little to it. A batch that is padded and read afresh
would spend most of its time on that.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from transformers import AttentionInterface

_ATTENTION = "sandbox_packed"
_BLOCK = 128
_ROOM = 64


@dataclass
class _Store:
    """Each layer's keys and values for `used` ids, with `room` for more, to save a copy at each token."""

    used: int = 0
    room: int = 0
    layers: dict[int, list[torch.Tensor]] = field(default_factory=dict)


@dataclass(frozen=True)
class Past:
    """Ids that a model has read, or is about to. They are the start of what their store holds."""

    ids: tuple[int, ...] = ()
    store: _Store = field(default_factory=_Store)

    def first(self, count: int) -> "Past":
        return Past(self.ids[:count], self.store)

    def then(self, new: Sequence[int]) -> "Step":
        ids, store = (*self.ids, *new), self.store
        writing = len(new) == 1 and not torch.is_grad_enabled()
        if writing and store.room and store.used == len(self.ids):
            store.used, store.room = store.used + 1, store.room - 1
        else:
            store = _Store(len(ids), _ROOM if writing else 0)
        return Step(self, Past(ids, store))


class Step(NamedTuple):
    """Ids to read. It may start from where an earlier step of the same reading ends."""

    past: Past
    longer: Past


def shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    """Return how many ids both start with."""
    differing = (at for at, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differing, min(len(first), len(second)))


def read(model: Any, steps: Sequence[Step], keep: Sequence[int] = ()) -> Any:
    """Return the logits at `keep`, counted over the new ids of all steps."""
    ids = [token for past, longer in steps for token in longer.ids[len(past.ids) :]]
    positions = [at for past, longer in steps for at in range(len(past.ids), len(longer.ids))]
    output = model(
        input_ids=torch.tensor([ids], device=model.device),
        position_ids=torch.tensor([positions], device=model.device),
        logits_to_keep=torch.tensor(keep, device=model.device, dtype=torch.long),
        use_cache=False,
        steps=steps,
    )
    return output.logits[0]


@torch.no_grad()
def prepare(model: Any) -> bool:
    """Make a model ready for `read`. Return whether it suits: each layer must attend to all that came before."""
    config = model.config.get_text_config()
    if set(getattr(config, "layer_types", None) or ()) - {"full_attention"} or getattr(config, "sliding_window", None):
        return False
    model.set_attn_implementation(_ATTENTION)
    read(model, [step := Past().then([0])])
    return bool(len(step.longer.store.layers) == config.num_hidden_layers)


def _attention(
    module: Any,
    query: Any,
    key: Any,
    value: Any,
    mask: Any,
    *,
    scaling: float,
    steps: Sequence[Step],
    **_: Any,
) -> tuple[Any, None]:
    sizes, outputs = [len(longer.ids) - len(past.ids) for past, longer in steps], []
    parts = (each[0].split(sizes, dim=1) for each in (query * scaling, key, value))
    for step, queries, *new in zip(steps, *parts, strict=True):
        keys, values = _stored(step, module.layer_idx, new)
        end = len(step.past.ids)
        for block in queries.split(_BLOCK, dim=1):
            end += block.shape[1]
            outputs.append(_attended(block, keys[:, :end], values[:, :end]))
    return torch.cat(outputs, dim=1).transpose(0, 1)[None], None


def _stored(step: Step, layer: int, new: list[Any]) -> list[Any]:
    """Put a layer's new keys and values after those of the past, and return all of them."""
    count, before, after = len(step.past.ids), step.past.store, step.longer.store
    if after is before:
        for whole, part in zip(after.layers[layer], new, strict=True):
            whole[:, count : count + 1] = part
    else:
        after.layers[layer] = [
            torch.cat([old[:, :count], part, part[:, :1].expand(-1, after.room, -1)], dim=1)
            for old, part in zip(before.layers.get(layer, new), new, strict=True)
        ]
    return after.layers[layer]


def _attended(queries: Any, keys: Any, values: Any) -> Any:
    """Attend from the last positions."""
    heads, count, width = queries.shape
    groups, length, _ = keys.shape
    grouped, behind = queries.reshape(groups, -1, width), None
    if count > 1:
        behind = keys.new_ones((count, length), dtype=torch.bool).tril(length - count).repeat(heads // groups, 1)
    attended = torch.nn.functional.scaled_dot_product_attention(
        grouped[None], keys[None], values[None], behind, scale=1
    )
    return attended.reshape(heads, count, width)


AttentionInterface.register(_ATTENTION, _attention)
