"""GRPO, with one update for each batch of rollouts. So the policy is the one that played, and nothing is clipped."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from statistics import fmean
from typing import NamedTuple

import torch

from sandbox.integrations.tokens import Segment, TokenRollout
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
    policy.play(rollouts, torch.Generator().manual_seed(step), stop=_erred)
    policy.backward([lesson for group in groups for lesson in lessons_of(group)])
    learner.step(rate * min(step / _WARM_STEPS, 1), fmean(rollout.reward for rollout in rollouts))


def _erred(rollout: TokenRollout) -> bool:
    """A small model seldom recovers from a failed call, and its further tries would take most of the time."""
    return bool(rollout.env.conversation()["messages"][-1]["content"].startswith('{"error"'))


class _Path(NamedTuple):
    reward: float
    tokens: list[int]
    """Those that the model drew."""
    places: list[tuple[Segment, int]]


def lessons_of(group: Sequence[TokenRollout]) -> list[tuple[Segment, float]]:
    """Weigh each token at which rollouts part, by how far those that took it end above all that came so far.

    Plain GRPO gives a rollout's advantage to all of its tokens. That blames a right call for a slip after it.
    """
    paths = []
    for rollout in group:
        places = [(segment, at) for segment in rollout.segments for at, own in enumerate(segment.mask) if own]
        paths.append(_Path(rollout.reward, [segment.completion_ids[at] for segment, at in places], places))
    return [(segment, weight / len(group)) for segment, weight in _partings(paths)]


def _partings(paths: Sequence[_Path]) -> Iterator[tuple[Segment, float]]:
    shared = min(shared_length(paths[0].tokens, path.tokens) for path in paths)
    branches = defaultdict(list)
    for path in paths:
        if len(path.tokens) > shared:
            branches[path.tokens[shared]].append(path)
    if len({path.reward for path in paths}) > 1:
        mean = fmean(path.reward for path in paths)
        for branch in branches.values():
            segment, at = branch[0].places[shared]
            taken = Segment(segment.prompt_ids, segment.completion_ids[: at + 1], (0,) * at + (1,))
            yield taken, sum(path.reward - mean for path in branch)
            yield from _partings(branch)
