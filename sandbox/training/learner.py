"""A policy with its optimiser, and a checkpoint from which both go on."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from time import monotonic

import torch

from sandbox.integrations.tokens import Segment
from sandbox.training.policy import Policy

_SECONDS_BETWEEN_CHECKPOINTS = 300
_RECENCY = 5
"""The higher, the more the average leans to late steps. At 5, its weights are on average a seventh of the run old."""


@dataclass
class Progress:
    index: int = 0
    """Of the next episode in the suite."""
    episodes: int = 0
    tokens: int = 0
    history: list[float] = field(default_factory=list)
    """The loss, or the mean reward, at each step."""

    def count(self, index: int, segments: Iterable[Segment]) -> None:
        self.index, self.episodes = index + 1, self.episodes + 1
        self.tokens += sum(len(segment.prompt_ids) + len(segment.completion_ids) for segment in segments)


class Learner:
    """Small batches make each step noisy, so the model that is kept has the running average of the weights."""

    def __init__(self, policy: Policy, checkpoint: Path) -> None:
        self.policy, self.progress, self._file, self._saved = policy, Progress(), checkpoint, monotonic()
        self._weights = [weight for weight in policy.model.parameters() if weight.requires_grad]
        self._average = [weight.detach().clone() for weight in self._weights]
        self._optimiser = torch.optim.AdamW(self._weights, betas=(0.9, 0.98), weight_decay=0, fused=True)
        if checkpoint.exists():
            state = torch.load(checkpoint, map_location=policy.model.device)
            self.progress, self._average = Progress(**state["progress"]), state["average"]
            self._optimiser.load_state_dict(state["optimiser"])
            with torch.no_grad():
                torch._foreach_copy_(self._weights, state["weights"])

    @torch.no_grad()
    def step(self, rate: float, figure: float) -> None:
        """Apply the gradients that the policy has gathered, and note the step's figure."""
        torch.nn.utils.clip_grad_norm_(self._weights, 1.0)
        self._optimiser.param_groups[0]["lr"] = rate
        self._optimiser.step()
        self._optimiser.zero_grad()
        self.policy.forget()
        self.progress.history.append(figure)
        torch._foreach_lerp_(self._average, self._weights, (_RECENCY + 1) / (_RECENCY + len(self.progress.history)))
        if monotonic() - self._saved > _SECONDS_BETWEEN_CHECKPOINTS:
            self.save()

    def save(self) -> None:
        state = {"progress": asdict(self.progress), "optimiser": self._optimiser.state_dict()}
        state |= {"weights": self._weights, "average": self._average}
        torch.save(state, unfinished := self._file.with_suffix(".part"))
        unfinished.replace(self._file)
        self._saved = monotonic()

    def export(self, folder: Path) -> None:
        """Write the average as a model. Training goes on from the weights of the last step."""
        self._swap()
        self.policy.save(folder)
        self._swap()

    def _swap(self) -> None:
        for weight, average in zip(self._weights, self._average, strict=True):
            weight.data, average.data = average.data, weight.data
