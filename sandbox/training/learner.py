"""A policy with its optimiser, and a checkpoint from which both go on."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from time import monotonic

import torch

from sandbox.integrations.tokens import Segment
from sandbox.training.policy import Policy

_SECONDS_BETWEEN_CHECKPOINTS = 300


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
    """The model computes in bfloat16, which is too coarse for small updates, so those go to a float32 copy."""

    def __init__(self, policy: Policy, checkpoint: Path) -> None:
        self.policy, self.progress, self._file, self._saved = policy, Progress(), checkpoint, monotonic()
        self._weights = [weight for weight in policy.model.parameters() if weight.requires_grad]
        self._exact = [weight.detach().float() for weight in self._weights]
        self._optimiser = torch.optim.AdamW(self._exact, betas=(0.9, 0.98), weight_decay=0, fused=True)
        if checkpoint.exists():
            state = torch.load(checkpoint, map_location=policy.model.device)
            self.progress = Progress(**state["progress"])
            self._optimiser.load_state_dict(state["optimiser"])
            torch._foreach_copy_(self._exact, state["weights"])
            self._publish()

    def step(self, rate: float, figure: float) -> None:
        """Apply the gradients that the policy has gathered, and note the step's figure."""
        for exact, weight in zip(self._exact, self._weights, strict=True):
            exact.grad, weight.grad = None if weight.grad is None else weight.grad.float(), None
        torch.nn.utils.clip_grad_norm_(self._exact, 1.0)
        self._optimiser.param_groups[0]["lr"] = rate
        self._optimiser.step()
        self._optimiser.zero_grad()
        self._publish()
        self.progress.history.append(figure)
        if monotonic() - self._saved > _SECONDS_BETWEEN_CHECKPOINTS:
            self.save()

    def save(self) -> None:
        state = {"progress": asdict(self.progress), "optimiser": self._optimiser.state_dict(), "weights": self._exact}
        torch.save(state, unfinished := self._file.with_suffix(".part"))
        unfinished.replace(self._file)
        self._saved = monotonic()

    @torch.no_grad()
    def _publish(self) -> None:
        torch._foreach_copy_(self._weights, self._exact)
        self.policy.forget()
