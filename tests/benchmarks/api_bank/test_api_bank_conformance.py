import json
from collections import Counter

import pytest

from sandbox.benchmarks import Options, api_bank
from sandbox.rollout import Rollout, Settings


@pytest.fixture(scope="module")
def episodes(conformance):
    return api_bank.load("", Options(conformance / "api-bank" / "data"))


def passes(rollout, action):
    twin = rollout.fork()
    twin.step(action)
    return twin.passed


def test_both_levels_load_whole(episodes):
    assert Counter(episode.suite for episode in episodes) == {"api-bank/call": 389, "api-bank/retrieval_call": 119}
    assert sum("search" in episode.labels["step"] for episode in episodes) == 45
    assert len({episode.id for episode in episodes}) == 508


def test_gold_passes_and_any_changed_compared_value_fails(episodes):
    for episode in episodes:
        rollout = Rollout(episode, Settings(rules="strict"))
        gold = rollout.gold()
        assert passes(rollout, gold), episode.id
        for key in gold["arguments"]:
            changed = {**gold, "arguments": {**gold["arguments"], key: "something else"}}
            assert passes(rollout, changed) == (key == "health_data" or gold["name"] == "ToolSearcher"), episode.id


def test_gold_passes_under_name_noise_even_where_no_search_found_its_tool(episodes):
    rollouts = [Rollout(each, Settings(noise="union")) for each in episodes if each.suite.endswith("retrieval_call")]
    assert Counter(passes(rollout, rollout.gold()) for rollout in rollouts) == {True: 119}


def test_gold_passes_when_written_as_the_authors_write_calls(episodes, conformance, tmp_path):
    rows = []
    for path in (conformance / "api-bank" / "lv1-lv2-samples").glob("*/*.jsonl"):
        lines = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
        for number, line in enumerate(line for line in lines if line["role"] == "API"):
            arguments = ", ".join(f"{key}='{value}'" for key, value in line["param_dict"].items())
            rows.append(
                {"file": path.name, "id": 2 * number, "pred": f"API-Request: [{line['api_name']}({arguments})]"}
            )
    (tmp_path / "out.jsonl").write_text("\n".join(map(json.dumps, rows)))
    scored = api_bank.score(episodes, [tmp_path / "out.jsonl"], Settings(), Options())
    assert Counter(verdict.passed for verdict in scored.verdicts) == {True: 508}
