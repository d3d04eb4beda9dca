"""Sequences to learn from in one pass. What neighbours start with alike is read once, as in a group of rollouts."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch

from sandbox.training.packed import Past, Step, read, shared_length


class Tree:
    def __init__(self) -> None:
        self.size = 0
        """How many ids there are to read."""
        self._steps: list[Step] = []
        self._root = Past()
        self._rows: list[int] = []
        """Where each id of the last sequence, after its root, stands among those to read."""
        self._weights: dict[tuple[int, int], float] = defaultdict(float)
        """By the row, and the id that is to follow it."""

    def add(self, root: Past, ids: Sequence[int], own: Sequence[int], weight: float) -> None:
        """Learn the ids at the places `own`. They start with `root`, which gets no gradient."""
        start, last = len(root.ids), self._steps[-1].longer if self._steps and root.ids == self._root.ids else root
        shared = shared_length(last.ids, ids[: own[-1]])
        if new := ids[shared : own[-1]]:
            self._steps.append(last.first(shared).then(new))
            self._rows = [*self._rows[: shared - start], *range(self.size, self.size + len(new))]
            self._root, self.size = root, self.size + len(new)
        for at in own:
            self._weights[self._rows[at - 1 - start], ids[at]] += weight

    def backward(self, model: Any) -> float:
        """Add the gradient of the weighted loss to the model's, and return that loss."""
        if not self._weights:
            return 0.0
        rows, targets = zip(*self._weights, strict=True)
        logits = read(model, self._steps, rows)
        losses = torch.nn.functional.cross_entropy(logits, logits.new_tensor(targets).long(), reduction="none")
        loss = losses @ logits.new_tensor(list(self._weights.values()))
        loss.backward()
        return float(loss.detach())
