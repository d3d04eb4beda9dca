import gzip
import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from sandbox.benchmarks import Options
from sandbox.benchmarks.bfcl import single
from sandbox.benchmarks.bfcl.categories import GROUPS
from sandbox.rollout import Rollout, Settings

PAGE = Path(__file__).parents[4] / "docs" / "benchmarks" / "bfcl-single-turn.md"
PLAIN = [*GROUPS["single_turn"], "sql"]


def test_every_recorded_output_gets_the_official_verdict_and_error(conformance, episodes):
    with gzip.open(conformance / "bfcl" / "single_turn.jsonl.gz", "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    differing = []
    for row in rows:
        options = Options(mode=row["mode"], underscore_to_dot=row["underscore_to_dot"])
        verdict = single.play(episodes(row["category"])[row["id"]], row["result"], Settings(), options).verdict
        kinds = [failure.kind for failure in verdict.failures] or [None]
        if (verdict.passed, kinds) != (row["valid"], [row["error_type"]]):
            differing.append((row["model"], str(verdict)))
    assert len(rows) == 7665
    assert differing == []


def failing_gold(episodes, settings):
    for episode in episodes:
        rollout = Rollout(episode, settings)
        rollout.step(rollout.gold())
        if not rollout.passed:
            yield episode.id


@pytest.mark.parametrize("mode", ["fc", "prompt"])
def test_gold_passes_strict_rules_apart_from_the_errata_in_the_docs(episodes, mode):
    section = PAGE.read_text(encoding="utf-8").partition("## Errata")[2].partition("\n## ")[0]
    everything = [episode for category in PLAIN for episode in episodes(category, mode).values()]
    assert len(everything) == 3741
    assert set(failing_gold(everything, Settings(rules="strict"))) == set(re.findall(r"`(\w+_[\d-]+)`", section))


def test_format_sensitivity_asks_200_answerable_questions_in_26_ways(episodes):
    everything = list(episodes("format_sensitivity", "fc").values())
    assert len(everything) == 5200
    assert len({episode.labels["configuration"][0] for episode in everything}) == 26
    assert len({episode.turns("official")[0].messages[0]["content"] for episode in everything[:26]}) == 26
    sample = [everything[26 * question + question % 26] for question in range(200)]
    assert list(failing_gold(sample, Settings(rules="strict"))) == []


def test_gold_passes_under_name_noise(episodes):
    sample = episodes("parallel_multiple").values()
    assert list(failing_gold(sample, Settings(noise="heavy", distractors=2))) == []


@pytest.mark.parametrize("stride", [40, pytest.param(1, marks=pytest.mark.slow)])
def test_offered_tools_are_valid_for_openai_and_gold_uses_their_names(episodes, stride):
    for episode in (each for category in PLAIN for each in list(episodes(category).values())[::stride]):
        (turn,) = episode.turns("official")
        assert len(turn.tools.by_name) == len(turn.tools.schemas)
        for name, tool in turn.tools.by_name.items():
            assert re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name)
            Draft202012Validator.check_schema(tool["function"]["parameters"])
        assert isinstance(turn.gold[0], str) or all(call.name in turn.tools.by_name for call in turn.gold[0])
