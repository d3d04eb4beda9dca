"""What the recipe decides without a model."""

import json
from itertools import islice
from unittest import mock

import pytest

from sandbox.errors import InputError
from sandbox.rollout import Rollout
from sandbox.training.plan import Plan
from sandbox.training.results import results_of
from sandbox.training.tasks import CLEAN, NOISY, Tasks


def words(task):
    messages = Rollout(task.episode).follow_gold().conversation()["messages"]
    return [message["content"].lower() for message in messages if message["role"] == "user"]


def test_training_leaves_out_what_a_measured_user_says_word_for_word():
    drawn = list(islice(Tasks(1).gold(0, CLEAN), 4))
    with mock.patch.object(Tasks, "exam", return_value=drawn[1:3]):
        kept = list(islice(Tasks(2).gold(0, CLEAN), 2))
    assert list(map(words, kept)) == [words(drawn[0]), words(drawn[3])]


def test_each_use_has_episodes_of_its_own_and_noise_changes_none():
    tasks = Tasks(4)
    uses = [islice(tasks.gold(0, CLEAN), 4), islice(tasks.practice(0), 4), tasks.exam("train"), tasks.exam("test")]
    assert len({task.episode.id for use in uses for task in use}) == 16
    assert [task.episode.id for task in tasks.exam("noisy")] == [task.episode.id for task in tasks.exam("train")]
    assert tuple(task.settings.noise for task in tasks.exam("noisy")) == NOISY


@pytest.mark.parametrize(
    "other", [{"model": "other"}, {"steps": 1}, {"tokens": (2, 3)}, {"tokens": (1, 9)}, {"episodes": 7}]
)
def test_a_folder_takes_only_the_same_run_or_a_longer_one(tmp_path, other):
    Plan(tokens=(2, 3), steps=1).claim(tmp_path)
    Plan(**(longer := {"tokens": (2, 4), "steps": 2})).claim(tmp_path)
    with pytest.raises(InputError, match=f"was begun with {next(iter(other))}"):
        Plan(**longer | other).claim(tmp_path)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--tokens", 5, 5), "two rising numbers"),
        (("--steps", 0), "--steps is a number above 0"),
        (("--grpo-rate", "nan"), "--grpo-rate is a number above 0"),
        (("--model", "./absent"), "no such folder"),
    ],
)
def test_bad_flags_are_named(command, tmp_path, flags, cause):
    status, _, error = command("train", tmp_path, *flags)
    assert status == 2 and cause in error


def test_a_gain_pairs_the_same_episodes(tmp_path):
    plan = Plan(tokens=(2, 3), steps=1)
    passing = {"gold-2k": 30, "grpo-1": 40}
    for exam in plan.exams:
        rows = ({"episode": f"e{at}", "noise": "clean", "passed": at < passing.get(exam.model, 0)} for at in range(100))
        exam.file(tmp_path).write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "grpo-1").mkdir()
    (tmp_path / "grpo-1" / "progress.json").write_text('{"history": [0.5]}')
    grpo = results_of(plan, tmp_path)["experiments"]["GRPO"]
    assert (grpo["before"]["value"], grpo["after"]["value"], grpo["gain"]["value"]) == (0.3, 0.4, 0.1)
    assert grpo["before"]["high"] > grpo["after"]["low"] and grpo["gain"]["low"] > 0
