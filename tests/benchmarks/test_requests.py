"""What the benchmarks send must be something that providers accept."""

import json
import re

import pytest

import sandbox
from sandbox.rollout import Rollout

LONG = "ConvenientLiving.GovernmentServices.queryEducationalQualificationVerification"


@pytest.fixture
def hammer(tmp_path):
    def episode(name, **options):
        tool = {"name": name, "description": "Look it up", "parameters": {"properties": {"city": {"type": "string"}}}}
        gold = {"role": "function call", "content": {"name": name, "arguments": {"city": "Lima"}}}
        record = {"messages": [{"role": "user", "content": "In Lima, please."}, gold], "multiple_tools": [tool]}
        (tmp_path / "ST_Perfect.json").write_text(json.dumps([record]))
        return sandbox.load("hammerbench", data=tmp_path, **options)[0]

    return episode


@pytest.mark.parametrize("name", ["Travel.Trains.findStation", LONG])
def test_hammerbench_offers_plain_names_and_takes_them_or_its_own(hammer, name):
    episode = hammer(name)
    (offered,) = Rollout(episode).tools.by_name
    assert re.fullmatch(r"\w{1,64}", offered) and Rollout(episode).gold()["name"] == offered
    for called, passes in {offered: True, name: True, offered[:-1]: False}.items():
        rollout = Rollout(episode)
        rollout.step({"name": called, "arguments": {"city": "Lima"}})
        assert rollout.passed == passes


def test_hammerbench_keeps_its_own_names_in_a_prompt(hammer):
    rollout = Rollout(hammer(LONG, mode="prompt"))
    assert LONG in rollout.opening()[0]["content"] and rollout.gold()["name"] == LONG


@pytest.mark.parametrize("mode", [None, "fc", "prompt"])
def test_every_api_bank_chat_ends_with_the_user(conformance, mode):
    episodes = sandbox.load("api-bank", data=conformance / "api-bank", mode=mode)
    assert {episode.turns("official")[0].messages[-1]["role"] for episode in episodes} == {"user"}


def test_no_rotbench_tool_requires_a_parameter_twice(conformance):
    for episode in sandbox.load("rotbench/first_turn/heavy", data=conformance / "rotbench"):
        for tool in episode.turns("official")[0].tools.schemas:
            required = tool["function"]["parameters"].get("required", [])
            assert len(set(required)) == len(required)
