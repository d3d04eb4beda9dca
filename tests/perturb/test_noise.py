import json
import re
from collections import Counter
from random import Random

import pytest

import sandbox
from sandbox.perturb.noise import aliases

TOOLS = {
    f"{verb}_message": ["recipient", "subject", "body", "urgent"] for verb in ("send", "draft", "forward", "queue")
}
TURN = "- {user: Say hi to +1., gold: [{call: send_letter, with: {to: '+1', text: hi}}]}"


def drawn(level):
    return [aliases(TOOLS, ["send_message"], level, Random(seed)) for seed in range(60)]


def content(env, action):
    return env.step(action)[0]["messages"][0]["content"]


@pytest.mark.parametrize("level", ["slight", "medium"])
def test_half_the_tools_or_half_of_each_ones_parameters_are_renamed(level):
    shapes = Counter(
        (sum(name != alias.name for name, alias in each.items()), *{len(alias.parameters) for alias in each.values()})
        for each in drawn(level)
    )
    assert shapes.keys() == {(2, 0), (0, 2)}
    assert all(each["send_message"].name != "send_message" or each["send_message"].parameters for each in drawn(level))


def test_each_level_follows_its_recipe():
    def names(level):
        return {each["send_message"].name for each in drawn(level)} - {"send_message"}

    assert all(abs(len(name) - 12) <= 4 and len(set(name) & set("send_message")) >= 4 for name in names("slight"))
    assert all(re.fullmatch("[A-Za-z]{1,10}", name) for name in names("medium") - {"egassem_dnes"})
    assert "egassem_dnes" in names("medium")
    assert names("heavy") == TOOLS.keys() - {"send_message"}
    heavy = [each["send_message"] for each in drawn("heavy") if each["send_message"].name == "send_message"]
    assert {bool(alias.added) for alias in heavy} == {True, False}
    assert all(alias.added or sorted(alias.parameters.values()) == sorted(TOOLS["send_message"]) for alias in heavy)
    assert all(
        each["send_message"].name != "send_message" and (each["send_message"].parameters or each["send_message"].added)
        for each in drawn("union")
    )


@pytest.mark.parametrize("seed", range(12))
def test_descriptions_and_errors_use_only_the_names_on_offer(desk, seed):
    env = desk(TURN, noise="union")
    tools = {tool["function"]["name"]: tool["function"] for tool in env.reset(seed=seed)[0]["tools"]}
    finder = next(tool for tool in tools.values() if tool["description"].startswith("Find people"))
    call = env.gold()
    parameter, sender = re.findall("`(.*?)`", finder["description"])
    assert (parameter in finder["parameters"]["properties"], sender) == (True, call["name"])
    to = next(name for name, value in call["arguments"].items() if value == "+1")
    assert f"`{to}` is a phone number. Use `{finder['name']}`." in content(
        env, call | {"arguments": call["arguments"] | {to: "Sam"}}
    )
    without = {name: value for name, value in call["arguments"].items() if name != to}
    assert f"`{call['name']}` was not run. `{to}` is required." in content(env, call | {"arguments": without})


def test_true_names_do_not_work_under_noise_and_are_counted(tmp_path, samples, garden, command):
    with (tmp_path / "c.jsonl").open("w") as file:
        for seed in range(8):
            env = garden(noise="medium")
            env.reset(seed=seed)
            for action in (
                {"name": "list_plants", "arguments": {}},
                {"name": "water_plant", "arguments": {"plant_id": "p1"}},
                "",
                {"name": "add_plant", "arguments": {"name": "Mint"}},
                "",
            ):
                env.step(action)
            print(json.dumps(env.conversation()), file=file)
    _, output, _ = command(
        "score", samples / "format-1/episode.yaml", tmp_path / "c.jsonl", "--plugin", samples / "garden.py", "--json"
    )
    metrics = json.loads(output)["metrics"]
    assert metrics["corrected_names"] >= 12
    assert metrics["tool_selection"] > metrics["parameter_identification"]


def test_an_added_parameter_must_have_its_dictated_value(garden):
    env = garden(noise="heavy")
    next(seed for seed in range(50) if env.reset(seed=seed) and env.gold()["arguments"])
    call = env.gold()
    assert "is required" in content(env, call | {"arguments": {}})
    assert "Fern" in content(env, call)


def test_distractors_are_offered_and_do_nothing(garden):
    env = garden(distractors=5)
    names = [tool["function"]["name"] for tool in env.reset(seed=0)[0]["tools"]]
    assert len(set(names)) == 8
    assert "not set up" in content(env, {"name": next(name for name in names if "plant" not in name), "arguments": {}})


def test_faults_pass_change_nothing_and_cost_no_budget(desk):
    env = desk(TURN, faults=1.0)
    errors = Counter(
        json.loads(content(env, {"name": "find_people", "arguments": {}})).get("error", {}).get("type")
        for _ in range(21)
    )
    assert (errors[None], errors.keys()) == (7, {None, "timeout", "rate_limit"})
    for _ in range(3):
        env.step({"name": "send_letter", "arguments": {"to": "+1", "text": "hi"}})
    assert env.step("Done.")[1] == 1


def test_noise_is_seeded():
    env = sandbox.make("core", noise="union")
    first, again, other = (
        env.reset(seed=seed, options={"episode": "messages-gate-code"})[0]["tools"] for seed in (1, 1, 2)
    )
    assert first == again != other
