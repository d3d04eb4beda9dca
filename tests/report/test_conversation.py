from dataclasses import replace

import pytest

from sandbox.checks.verdict import Failure
from sandbox.report.conversation import laid_out

LOOK = {"name": "list_jars", "arguments": {}}


def add(label, grams=500):
    return {"name": "add_jar", "arguments": {"label": label, "grams": grams}}


def first_turn(record):
    return laid_out(record)["turns"][0]


def pairs(turn):
    steps = ((line.get("agent"), line.get("gold")) for line in turn["lines"] if "role" not in line)
    return [tuple(step["name"] if isinstance(step, dict) else step for step in pair) for pair in steps]


def test_a_call_stands_beside_golds_whatever_came_before(played):
    turn = first_turn(played("tea", LOOK, add("tea")))
    assert pairs(turn) == [("list_jars", None), ("add_jar", "add_jar"), ("Done.", "It is on the shelf.")]
    assert not any(line["agent"]["alone"] for line in turn["lines"] if "result" in line)


def test_a_call_that_was_never_made_gets_a_line_of_its_own(played):
    assert pairs(first_turn(played("tea", "No."))) == [(None, "add_jar"), ("No.", "It is on the shelf.")]


def test_gold_goes_beside_the_most_alike_call_and_each_call_keeps_its_result(played):
    lines = first_turn(played("tea", [add("sand", 1), add("tea", 5)]))["lines"]
    extra, near = (line for line in lines if "result" in line)
    assert "sand" in extra["result"] and "gold" not in extra
    assert near["agent"]["arguments"] == [("label", '"tea"', False), ("grams", "5", True)]


@pytest.mark.parametrize("label", ["sand", 'a", got "b', "x; grams: expected 1, got 2", "\\"])
def test_the_state_diff_names_each_wrong_field(played, label):
    (failure,) = first_turn(played("tea", add(label, 5)))["failures"]
    quoted = '"' + label.replace("\\", "\\\\").replace('"', '\\"') + '"'
    assert failure["diff"] == [("label", quoted, '"tea"'), ("grams", "5", "500")]


def test_the_state_diff_shows_a_missing_row(played):
    (failure,) = first_turn(played("tea", "No."))["failures"]
    assert (failure["where"], failure["diff"]) == ("pantry.jars", [("", None, 'label: "tea"\ngrams: 500')])


@pytest.mark.parametrize(
    ("values", "diff"),
    [
        ({}, []),
        ({"expected": 0, "got": [1]}, [("", "[1]", "0")]),
        ({"expected": {"a": None}, "got": "text"}, [("", '"text"', "a: null")]),
        ({"expected": {"a": None}, "got": {"b": 2**60}}, [("a", None, "null"), ("b", str(2**60), None)]),
    ],
)
def test_a_diff_comes_from_values_and_never_from_the_message(played, graded, values, diff):
    record = graded(played("tea"), failures=(Failure(1, "state", "jars j1: grams: expected 1, got 2", **values),))
    assert first_turn(record)["failures"][0]["diff"] == diff


def test_calls_written_as_text_are_read_and_the_text_is_kept(played):
    text = '<think>Hm.</think><tool_call>{"name": "add_jar", "arguments": {"label": "tea", "grams": 500}}</tool_call>'
    turn = first_turn(played("tea", text))
    assert pairs(turn)[0] == ("add_jar", "add_jar")
    assert [line["sent"] for line in turn["lines"] if "sent" in line] == [text]


def test_a_malformed_call_is_shown_as_sent_with_what_the_agent_was_told(played):
    broken = {"id": "1", "type": "function", "function": {"name": "add_jar", "arguments": '{"label": '}}
    turn = first_turn(played("tea", {"role": "assistant", "tool_calls": [broken]}))
    (line,) = (line for line in turn["lines"] if "unreadable" in line)
    assert '{"label": ' in line["agent"] and "malformed_action" in line["result"]


def test_gold_is_written_under_the_names_that_noise_offers(played):
    ((agent, gold), _) = pairs(first_turn(played("tea", noise="union")))
    assert agent == gold != "add_jar"


def test_an_outage_fails_no_turn(played):
    turns = laid_out(played("tea", add("tea"), outage=("timeout", "none came")))["turns"]
    assert [turn["status"] for turn in turns] == ["interrupted", "not played"]


def test_history_that_an_episode_gives_is_not_taken_for_the_agents_words(played):
    record = played("tea", "No.")
    history = [(0, {"role": "user", "content": "Hello."}), (0, {"role": "assistant", "content": "Good day."})]
    matched = replace(record.outcome, counts={"call_turns": 2})
    turn = first_turn(replace(record, outcome=matched, transcript=[*history, *record.transcript]))
    assert turn["lines"][1] == {"role": "assistant", "text": "Good day."}
    assert [agent for agent, _ in pairs(turn)] == [None, "No."]
