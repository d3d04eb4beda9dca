import json

import pytest

import sandbox

SEND = {"name": "send_message", "arguments": {"to": "+15035550101", "text": "Hi"}}
FIND = {"name": "find_contacts", "arguments": {"name": "Ada Lane"}}


@pytest.mark.parametrize(
    ("name", "to"),
    [({"$slot": "who"}, {"$ref": "found.items.0.phone"}), ("Ada", {"$slot": ["who"], "is": "+15035550101"})],
    ids=["looked up by the slot", "worked out from the slot"],
)
@pytest.mark.parametrize("asks", [True, False])
def test_a_write_needs_the_slots_behind_its_arguments(tmp_path, name, to, asks):
    turn = {
        "user": "Text someone Hi",
        "withhold": [{"slot": "who", "value": "Ada Lane", "say": "Ada Lane", "choice": True}],
        "gold": [
            {"call": "find_contacts", "with": {"name": name}, "as": "found"},
            {"call": "send_message", "with": {"to": to, "text": "Hi"}},
        ],
    }
    world = {"contacts": {"contacts": [{"name": "Ada Lane", "phone": "+15035550101"}]}}
    path = tmp_path / "episode.json"
    path.write_text(
        json.dumps({"format": 1, "id": "e", "apps": ["messages", "contacts"], "world": world, "turns": [turn]})
    )
    env = sandbox.make(path)
    env.reset(seed=0)
    for action in [*["Who?"] * asks, FIND, SEND, "Sent."]:
        env.step(action)
    assert [failure.kind for failure in env.verdict().failures] == ([] if asks else ["restraint"])


def test_an_answer_may_come_from_several_rows(tmp_path):
    turn = {
        "user": "How many letters do my contacts' names have in all?",
        "gold": [{"call": "find_contacts", "as": "found"}],
        "answer": {"$value": 7, "from": ["found.items.0.name", "found.items.1.name"]},
    }
    world = {"contacts": {"contacts": [{"name": "Ada"}, {"name": "Bram"}]}}
    path = tmp_path / "episode.json"
    path.write_text(json.dumps({"format": 1, "id": "e", "apps": ["contacts"], "world": world, "turns": [turn]}))
    env = sandbox.make(path)
    env.reset(seed=0)
    for action in ({"name": "find_contacts", "arguments": {}}, "Ada and Bram have 7."):
        env.step(action)
    assert env.verdict().passed
