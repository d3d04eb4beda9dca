"""The figures that docs/generator.md gives. `pytest -m soak -s` prints them."""

import json
import os
import re
from collections import Counter
from functools import partial

import pytest

import sandbox
from sandbox.perturb import NOISE_LEVELS
from sandbox.rollout import Rollout, Settings
from sandbox.runs.processes import Processes

SETTINGS = [Settings(noise=level, faults=0.2) for level in NOISE_LEVELS]


def examined(stream, index):
    episode, rejections = stream.composed(index)
    trouble = [f"{each.template}: {each.cause}" for each in rejections if each.fault]
    trouble += [f"{episode.id}: {each}" for each in SETTINGS if not Rollout(episode, each, index).follow_gold().passed]
    calls = [call for turn in episode.turns("official") for step in turn.gold if type(step) is tuple for call in step]
    gold = re.sub(r'"[a-z_]+\d+"', "id", json.dumps([(call.name, call.arguments) for call in calls]))
    said = tuple(turn.user for turn in episode.spec.turns)
    return trouble, said, gold, tuple(call.name for call in calls), episode.spec.templates


def survey(split, count, workers=1):
    stream = sandbox.load(f"generated/{split}")
    troubles, said, golds, sequences, used = zip(*Processes(workers)(partial(examined, stream), count), strict=True)
    templates = Counter(name for names in used for name in names)
    sentences = [words for turns in said for words in turns]
    figures = {
        "trouble": [each for trouble in troubles for each in trouble],
        "distinct": len(set(zip(said, golds, strict=True))),
        "fewest_calls": min(map(len, sequences)),
        "sequences": len(set(sequences)),
        "templates": len(templates),
        "unused": {each.name for each in stream.templates} - set(templates),
        "top_share": max(templates.values()) / templates.total(),
        "lengths": dict(sorted(Counter(map(len, said)).items())),
        "short_share": sum(len(words.split()) < 10 for words in sentences) / len(sentences),
    }
    print(split, figures)
    assert figures["trouble"] == []
    assert figures["distinct"] == count
    assert figures["fewest_calls"] >= 1
    assert figures["short_share"] > 0.3
    return figures


def test_a_few_episodes_are_varied_and_pass_under_noise_and_faults():
    assert survey("train", 40)["sequences"] > 35


@pytest.mark.soak
@pytest.mark.parametrize("split", ["train", "test"])
def test_ten_thousand_episodes_are_distinct_balanced_and_pass_under_noise_and_faults(split):
    figures = survey(split, 10_000, os.cpu_count())
    assert figures["sequences"] >= 500
    assert figures["top_share"] <= 0.05
    assert not figures["unused"]
    assert list(figures["lengths"]) == list(range(1, 9))
