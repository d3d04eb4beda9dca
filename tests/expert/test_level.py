import json
from statistics import median

import pytest

import sandbox
from sandbox.generate.catalog import Catalog
from sandbox.generate.stream import Stream
from sandbox.rollout import Rollout, Settings

SPLITS = pytest.mark.parametrize("split", ["train", "test"])


def test_the_suite_is_fifty_pairs_of_long_twins_from_the_test_templates():
    held_out = {each.name for each in Catalog().expert_templates if each.split == "test"}
    suite = sandbox.load("expert")
    assert len(suite) == 100
    assert {each.spec.templates[0] for each in suite} == held_out
    assert [each.spec.twin_of for each in suite[1::2]] == [each.id for each in suite[::2]]
    assert median(sum(len(turn.gold) for turn in each.spec.turns) for each in suite) >= 15


def test_gold_passes_the_suite(command):
    assert (
        json.loads(command("replay", "expert", "--replies", "marked", "--reward", "shaped", "--json")[1])["passed"]
        == 100
    )


@pytest.mark.soak
@SPLITS
def test_gold_passes_a_thousand_episodes_and_no_template_has_a_bug(split):
    stream = Stream(split, {"difficulty": "expert"})
    for index in range(1000):
        episode, rejections = stream.composed(index)
        assert [each.cause for each in rejections if each.fault] == []
        assert Rollout(episode, Settings(noise="union", faults=0.1, replies="marked"), index).follow_gold().passed, (
            episode
        )


@pytest.mark.soak
@SPLITS
def test_the_audit_finds_nothing(command, split):
    found = json.loads(command("audit", f"generated/{split}?difficulty=expert", "--limit", 150, "--json")[1])
    assert [each for each in found["episodes"] if not each["passed"]] == []
