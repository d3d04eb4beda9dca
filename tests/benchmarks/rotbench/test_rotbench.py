import json
import pickle

import pytest

from sandbox.benchmarks import Options, rotbench
from sandbox.errors import InputError
from sandbox.rollout import Rollout, Settings


def react(name, **arguments):
    return f"Thought: yes\nAction: {name}\nAction Input: {json.dumps(arguments)}"


def case(question, name="sow", key="seed", steps=()):
    tools = [
        {"name": tool, "description": tool, "parameters": {"type": "object", "properties": {slot: {"type": "string"}}}}
        for tool, slot in ((name, key), ("ask_to_user", "question"), ("done", "answer"))
    ]
    answers = [react(name, **{key: "kale"}), react("done", answer="Sown.")]
    values = [("system", f"Tools: {json.dumps(tools)} Go."), ("user", question), *steps, ("assistant", answers)]
    return {"id": question, "scenario": "PL", "conversations": [{"from": who, "value": what} for who, what in values]}


def row(question, output):
    return {"id": question, "conversations": [{"from": "assistant", "value": output}]}


def save(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(data, indent=1), encoding="utf-8-sig", newline="\r\n")
    return path


@pytest.fixture
def folder(tmp_path):
    save(tmp_path / "Data/First_Turn/clean.json", [case("a"), case("b")])
    save(tmp_path / "Data/First_Turn/union.json", [case("a", "wos", "dees"), case("b", "wos", "dees")])
    slight = [case("a", "sw"), case("b", "sw"), case("a", key="sed"), case("b", key="sed")]
    save(tmp_path / "Data/First_Turn/slight.json", slight)
    steps = [("assistant", react("sow")), ("function", "no seed")]
    save(tmp_path / "Data/Third_Turn/heavy.json", [case("c", steps=steps), case("c", steps=steps)])
    return tmp_path


def score(folder, name, rows, part=""):
    path = save(folder / "out" / name, rows)
    return rotbench.score(rotbench.load(part, Options(folder)), [path], Settings(), Options())


def test_figures_split_by_stage_level_and_kind_of_noise(folder):
    right = react("sow", seed="kale")
    clean = score(folder, "clean.json", [row("a", right), row("b", react("sow", seed="leek"))])
    slight = score(folder, "model_slight.json", [row(question, right) for question in "abab"])
    figures = rotbench.metrics([*clean.verdicts, *slight.verdicts])
    stages = ("tool_selection", "parameter_identification", "content_filling")
    assert [figures[stage] for stage in stages] == [4 / 6, 2 / 6, 1 / 6]
    assert [figures["spread"]["first_turn"][stage] for stage in stages] == [0.5, 1, 0.5]
    assert {noise: each["invented_tools"] for noise, each in figures["by_noise_kind"].items()} == {
        "none": 0,
        "tool": 1,
        "parameter": 0,
    }
    assert clean.verdicts[1].failures == ((1, "content_filling", 'seed: expected "kale", got "leek"'),)


def test_a_lost_row_shifts_no_other_and_an_unknown_one_is_named(folder):
    scored = score(folder, "slight.json", [row(question, "") for question in "babz"])
    assert [verdict.episode for verdict in scored.verdicts] == [f"First_Turn/slight/{at}" for at in (1, 2, 3)]
    assert scored.expected == [f"First_Turn/slight/{at}" for at in range(4)]
    assert scored.unknown[0].endswith("slight.json/3 (z)")


def test_a_file_that_fits_two_levels_needs_its_part_or_its_prompts(folder):
    rows = [row("a", "No."), row("b", "No.")]
    with pytest.raises(InputError, match="rotbench/first_turn/clean or rotbench/first_turn/union"):
        score(folder, "out.json", rows)
    assert score(folder, "out.json", rows, "union").verdicts[0].suite == "rotbench/first_turn/union"
    rows[0]["conversations"].insert(0, case("a")["conversations"][0])
    assert score(folder, "out.json", rows).verdicts[0].suite == "rotbench/first_turn/clean"


def test_a_file_of_another_part_is_not_scored_against_this_one(folder):
    assert len(score(folder, "clean.json", [row("a", ""), row("b", "")], "union").unknown) == 2


@pytest.mark.parametrize(
    ("action", "passed"),
    [
        ({"name": "sow", "arguments": {"seed": "kale"}}, True),
        ({"role": "assistant", "content": react("sow", seed="kale")}, True),
        ('<tool_call>{"name": "sow", "arguments": {"seed": "kale"}}</tool_call>', True),
        (react("finish", answer="Any words."), True),
        (react("sow ", seed="kale"), False),
        (react("sow", seed="kale") + "\nObservation: done", False),
        ("Action: sow\nAction Input: " + "[" * 100_000, False),
        ([{"name": "sow", "arguments": {"seed": seed}} for seed in ("kale", "leek")], False),
    ],
    ids=range(8),
)
def test_the_env_takes_react_text_and_calls(folder, action, passed):
    rollout = Rollout(rotbench.load("clean", Options(folder))[0])
    rollout.step(action)
    assert pickle.loads(pickle.dumps(rollout)).passed == rollout.passed == passed


@pytest.mark.parametrize(("mode", "in_text", "offered"), [(None, True, 3), ("prompt", True, 0), ("fc", False, 3)])
def test_the_mode_says_where_the_tools_are(folder, mode, in_text, offered):
    rollout = Rollout(rotbench.load("third_turn/heavy", Options(folder / "Data", mode))[0])
    assert ("ask_to_user" in rollout.opening()[0]["content"], len(rollout.tools.schemas)) == (in_text, offered)
    assert rollout.opening()[-1] == {"role": "user", "content": "Observation: no seed"}


def test_bad_input_names_its_cause(folder):
    with pytest.raises(InputError, match='no part "mild"'):
        rotbench.load("mild", Options(folder))
    with pytest.raises(InputError, match="does not hold rotbench/medium"):
        rotbench.load("medium", Options(folder))
    with pytest.raises(InputError, match=r"clean\.json:2: .* as one string"):
        score(folder, "clean.json", [case("a")])
    with pytest.raises(InputError, match="no result file in this folder"):
        rotbench.score([], [folder / "Data"], Settings(), Options())
