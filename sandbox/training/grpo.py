"""GRPO, with one update for each batch of rollouts. So the policy is the one that played, and nothing is clipped."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from statistics import fmean

import torch

from sandbox.integrations.tokens import Segment, TokenRollout, play
from sandbox.training.learner import Learner
from sandbox.training.packed import shared_length
from sandbox.training.tasks import Task

_GROUPS_A_STEP, _GROUP = 8, 8
_WARM_STEPS = 3


def practise(learner: Learner, tasks: Iterator[Task], rate: float) -> None:
    """Take one step."""
    policy, progress, groups = learner.policy, learner.progress, []
    for task in islice(tasks, _GROUPS_A_STEP):
        first = task.rollout(policy.chat)
        groups.append([first.fork() for _ in range(_GROUP)])
        progress.count(task.seed, ())
    rollouts, step = [rollout for group in groups for rollout in group], len(progress.history) + 1
    play(rollouts, partial(policy.generate, dice=torch.Generator().manual_seed(step)))
    policy.backward([lesson for group in groups for lesson in lessons_of(group)])
    learner.step(rate * min(step / _WARM_STEPS, 1), fmean(rollout.reward for rollout in rollouts))


def lessons_of(group: Sequence[TokenRollout]) -> list[tuple[Segment, float]]:
    """Weigh each rollout by how far its reward is above the group's.

    The weights sum to 0, so an opening that all share has no gradient, and is left out.
    """
    mean = fmean(rollout.reward for rollout in group)
    if all(rollout.reward == group[0].reward for rollout in group):
        return []
    openings = [rollout.segments[0].completion_ids for rollout in group]
    shared = min(shared_length(openings[0], other) for other in openings)
    weights: dict[Segment, float] = defaultdict(float)
    for rollout in group:
        first, *later = rollout.segments
        for segment in (replace(first, mask=(0,) * shared + first.mask[shared:]), *later):
            weights[segment] += (rollout.reward - mean) / len(group)
    return [(segment, weight) for segment, weight in weights.items() if any(segment.mask)]
