"""Fine-tuning on gold."""

from collections.abc import Iterator
from itertools import islice
from math import sqrt

from sandbox.integrations.demonstrations import play_gold
from sandbox.training.learner import Learner
from sandbox.training.tasks import Task

_EPISODES_A_STEP = 4
_WARM_STEPS, _STEADY_STEPS = 10, 50


def tune(learner: Learner, tasks: Iterator[Task], rate: float) -> None:
    """Take one step. The rate does not depend on how many will follow, so a run can be made longer."""
    progress, chat, segments = learner.progress, learner.policy.chat, []
    for task in islice(tasks, _EPISODES_A_STEP):
        play_gold(rollout := task.rollout(chat), chat)
        segments += rollout.segments
        progress.count(task.seed, rollout.segments)
    weight, step = 1 / sum(sum(segment.mask) for segment in segments), len(progress.history) + 1
    loss = learner.policy.backward([(segment, weight) for segment in segments])
    learner.step(rate * min(step / _WARM_STEPS, 1, sqrt(_STEADY_STEPS / step)), loss)
