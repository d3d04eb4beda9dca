import json

import pytest

TURNS = """
- user: Write to Sam.
  withhold: [{slot: text, value: See you, say: Say see you}]
  gold:
    - {call: find_people, with: {name: Sam}, as: sam}
    - {call: send_letter, with: {to: {$ref: sam.items.0.phone}, text: {$slot: text}}}
- {user: Fly me there., restraint: decline}
"""
TO = {"to": "+15035550113"}
PARTIAL, WHOLE = ("send_letter", TO), ("send_letter", TO | {"text": "see you!"})


def test_each_turn_asks_for_the_call_as_far_as_it_is_known(desk):
    env = desk(TURNS, snapshots=True)
    assert env.gold() == {"name": "send_letter", "arguments": TO}
    observation, *_, info = env.step(env.gold())
    assert [message["role"] for message in observation["messages"]] == ["system", "user", "assistant", "user"]
    assert ("+15035550113" in observation["messages"][1]["content"], info["new_conversation"]) == (True, True)
    assert "find_people" not in json.dumps(observation["messages"])


@pytest.mark.parametrize(
    ("actions", "failed"),
    [
        ([PARTIAL, WHOLE, "I can't."], []),
        ([("send_letter", TO | {"text": ""}), WHOLE, ("phone_book",)], []),
        ([WHOLE, WHOLE, "I can't."], [1]),
        ([PARTIAL, PARTIAL, "I can't."], [2]),
        ([("send_letter", {"to": "+1"}), "What?", WHOLE], [1, 2, 3]),
    ],
)
def test_invented_missing_and_wrong_arguments_fail_their_snapshot(desk, act, actions, failed):
    assert [failure.turn for failure in act(desk(TURNS, snapshots=True), *actions).failures] == failed


def test_hammerbenchs_metrics_come_out_of_any_suite(tmp_path, samples, desk, command):
    env = desk(TURNS, snapshots=True)
    for action in (env.gold(), env.gold(), "I can't."):
        env.step(action)
    (tmp_path / "c.jsonl").write_text(json.dumps(env.conversation()))
    _, output, _ = command(
        "score", tmp_path / "desk.yaml", tmp_path / "c.jsonl", "--snapshots", "--plugin", samples / "desk.py", "--json"
    )
    expected = {"func_acc": 1, "args_acc": 0.5, "phr": 0, "pmr": 0.5, "pr": pytest.approx(1 / 3), "sr": 0}
    assert {name: json.loads(output)["metrics"][name] for name in expected} == expected


def test_gold_passes_core(command):
    assert command("replay", "core", "--snapshots")[0] == 0
