"""The figures that docs/generator.md gives. `pytest -m slow -s` prints them."""

import json
import re
from collections import Counter

import pytest

import sandbox
from sandbox.perturb import NOISE_LEVELS
from sandbox.rollout import Rollout, Settings

SETTINGS = [Settings(noise=level, faults=0.2) for level in NOISE_LEVELS]


def survey(split, count):
    stream = sandbox.load(f"generated/{split}")
    contents, sequences, templates, lengths, short = set(), set(), Counter(), Counter(), Counter()
    for index in range(count):
        episode, rejections = stream.composed(index)
        assert [each for each in rejections if each.fault] == []
        for settings in SETTINGS:
            assert Rollout(episode, settings, index).follow_gold().passed, (episode.id, settings)
        calls = [
            call for turn in episode.turns("official") for step in turn.gold if type(step) is tuple for call in step
        ]
        assert calls
        gold = re.sub(r'"[a-z_]+\d+"', "id", json.dumps([(call.name, call.arguments) for call in calls]))
        contents.add(hash((*(turn.user for turn in episode.spec.turns), gold)))
        sequences.add(tuple(call.name for call in calls))
        templates.update(episode.spec.templates)
        lengths[len(episode.spec.turns)] += 1
        short.update(len(turn.user.split()) < 10 for turn in episode.spec.turns)
    figures = {
        "distinct": len(contents),
        "sequences": len(sequences),
        "unused": {each.name for each in stream.templates} - set(templates),
        "top_share": max(templates.values()) / templates.total(),
        "lengths": dict(sorted(lengths.items())),
        "short_share": short[True] / short.total(),
    }
    print(split, figures)
    return figures


def test_a_few_episodes_are_varied_and_pass_under_noise_and_faults():
    figures = survey("train", 60)
    assert figures["distinct"] == 60
    assert figures["sequences"] > 50
    assert figures["short_share"] > 0.4


@pytest.mark.slow
@pytest.mark.parametrize("split", ["train", "test"])
def test_ten_thousand_episodes_are_distinct_balanced_and_pass_under_noise_and_faults(split):
    figures = survey(split, 10_000)
    assert figures["distinct"] == 10_000
    assert figures["sequences"] >= 500
    assert figures["top_share"] <= 0.05
    assert not figures["unused"]
    assert list(figures["lengths"]) == list(range(1, 9))
