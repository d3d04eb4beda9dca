"""Measuring a policy. The conversations are kept, for `sandbox score` and for reading."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

from sandbox.training.policy import Policy
from sandbox.training.tasks import Task

_AT_ONCE = 100


def sit(policy: Policy, tasks: Sequence[Task], file: Path, advance: Callable[[int], None]) -> None:
    """Play each task once, with the likeliest token at each step."""
    rollouts = [task.rollout(policy.chat) for task in tasks]
    alike_together = sorted(rollouts, key=lambda rollout: rollout.context)
    for start in range(0, len(tasks), _AT_ONCE):
        policy.play(batch := alike_together[start : start + _AT_ONCE])
        policy.forget()
        advance(start + len(batch))
    lines = (json.dumps(rollout.env.conversation()) + "\n" for rollout in rollouts)
    (unfinished := file.with_suffix(".part")).write_text("".join(lines), "utf-8")
    unfinished.replace(file)
