import json
import pickle
import sys

import pytest

import sandbox
from sandbox.benchmarks import Options, bfcl
from sandbox.errors import InputError
from sandbox.rollout import Rollout, Settings
from sandbox.runs.score import score_files

pytestmark = pytest.mark.usefixtures("bfcl_wheel")


def first(category):
    return sandbox.load(f"bfcl/{category}")[0]


def to_question(env):
    """Acknowledge the conversations, and return the observation that asks the question."""
    total = env.verdict().total_turns
    while (step := env.step("Noted."))[4]["turn"] < total:
        pass
    assert step[4]["new_conversation"]
    return step[0]


@pytest.mark.parametrize("rules", ["official", "strict"])
def test_gold_answers_every_question(rules):
    episodes = sandbox.load("bfcl/agentic")
    assert len(episodes) == 3 * 155 + 2 * 100
    assert all(Rollout(episode, Settings(rules=rules)).follow_gold().passed for episode in episodes)


def test_memory_outlives_its_conversation_and_touches_no_disk(start, call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    env = start(first("memory_kv").id, reward="progress")
    for key in ("pet_name", "home_town", "shoe_size"):
        call(env, "archival_memory_add", key=key, value="Rex")
    assert [message["role"] for message in to_question(env)["messages"]] == ["system", "user"]
    env = pickle.loads(pickle.dumps(env)).fork()
    assert json.loads(call(env, "archival_memory_key_search", query="town"))["ranked_results"][0][1] == "home_town"
    env.step("I do not know.")
    assert (env.verdict().failures[0].kind, env.verdict().progress) == ("agentic:answer_not_found", 0)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("mode", ["fc", "prompt"])
def test_each_new_chat_shows_the_core_memory_as_it_then_is(start, call, mode):
    env = start(first("memory_kv").id, mode=mode)
    twin = env.fork()
    call(env, "core_memory_add", key="pet_name", value="Rex")
    assert "Rex" in to_question(env)["messages"][0]["content"]
    assert "Rex" not in to_question(twin)["messages"][0]["content"]
    messages = pickle.loads(pickle.dumps(env)).conversation()["messages"]
    assert ["Rex" in each["content"] for each in messages if each["role"] == "system"][:2] == [False, True]


def test_a_summary_cannot_grow_without_end(start, call):
    env = start(first("memory_rec_sum").id)
    call(env, "memory_append", text="a" * 9_000)
    assert call(env, "memory_replace", old_text="a", new_text="a" * 9_000).startswith("Error during execution")
    assert len(json.loads(call(env, "memory_retrieve"))["memory_content"]) == 9_000


APPEND = {"role": "assistant", "tool_calls": [{"function": {"name": "memory_append", "arguments": '{"text": "a"}'}}]}


def test_the_21st_step_drops_the_rest_of_a_conversation_and_keeps_the_memory(start, call, follow):
    episode = first("memory_rec_sum")
    turns = episode.turns("official")
    second = next(index for index, turn in enumerate(turns) if index and turn.new_conversation)
    env = start(episode.id)
    steps = [env.step(APPEND) for _ in range(21)]
    assert [step[4]["new_conversation"] for step in steps] == [False] * 20 + [True]
    assert steps[-1][0]["messages"][1:] == list(turns[second].messages[1:])
    env = pickle.loads(pickle.dumps(env)).fork()
    assert json.loads(call(env, "memory_retrieve"))["memory_content"] == "a" * 21
    to_question(env)
    assert follow(env).passed
    assert turns[1].messages[0] not in env.conversation()["messages"]


def test_a_scenario_that_met_the_step_limit_is_scored_and_exported_question_by_question(tmp_path):
    episode = sandbox.load("bfcl/memory_rec_sum/scenarios")[0]
    rollout = Rollout(episode)
    for left in (len(rollout.turns) - 1, 31, 2):  # in the first conversation, at the end of the last, in a question
        while len(rollout.turns) - rollout.trace.turn > left:
            rollout.step(rollout.gold())
        for _ in range(21):
            rollout.step(APPEND | {"content": rollout.turn.gold[0]})
    verdict = rollout.follow_gold().verdict()
    assert [(each.turn, each.kind) for each in verdict.failures] == [
        (len(rollout.turns) - 1, "agentic:no_last_message")
    ]
    results, _ = bfcl.export([rollout.conversation()], [verdict], tmp_path, "model")
    again = bfcl.score(sandbox.load("bfcl/memory_rec_sum"), [results], Settings(), Options()).verdicts
    assert [each.passed for each in again] == [True] * 28 + [False, True]
    (tmp_path / "log.jsonl").write_text(json.dumps(rollout.conversation()))
    assert score_files([episode], [tmp_path / "log.jsonl"], {}, Options()).outcomes[0].verdict == verdict


def test_a_scenarios_questions_start_from_the_same_memory_and_count_one_by_one():
    episodes = sandbox.load("bfcl/memory_rec_sum/scenarios")
    verdicts = [Rollout(episode).follow_gold().verdict() for episode in episodes[1:]]
    rollout = Rollout(episodes[0])
    rollout.step({"name": "memory_append", "arguments": {"text": "kept"}})
    while rollout.trace.turn < len(rollout.turns) - 2:
        rollout.step(rollout.gold())
    rollout.step({"name": "memory_clear", "arguments": {}})
    rollout.step("Gone.")
    assert "kept" in rollout.step({"name": "memory_retrieve", "arguments": {}})[0]["content"]
    row = bfcl.metrics([*verdicts, rollout.verdict()])["categories"]["memory_rec_sum"]
    assert (row["correct_count"], row["total_count"]) == (153, 155)


def test_vector_memory_names_its_extra(start, call, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(InputError, match=r"toolcall-sandbox\[vector\]"):
        call(start(first("memory_vector").id), "core_memory_add", text="I have a dog.")


@pytest.mark.torch
def test_vector_memory_finds_by_meaning(start, call):
    pytest.importorskip("sentence_transformers")
    env = start(first("memory_vector").id)
    for text in ("I work at a bank.", "My dog is called Rex.", "My cat is grey."):
        call(env, "archival_memory_add", text=text)
    twin = env.fork()
    call(env, "archival_memory_remove", vec_id=1)
    nearest = [json.loads(call(each, "archival_memory_retrieve", query="puppy", top_k=1)) for each in (twin, env)]
    assert [each["result"][0]["id"] for each in nearest] == [1, 2]


def test_live_web_search_says_what_it_needs_and_what_works(start, call):
    env = start("web_search_base_0")
    assert all(words in call(env, "search_engine_query", keywords="tea") for words in ("paid", "internet", "`web`"))
    env.step("I do not know.")
    assert "paid" in bfcl.metrics([env.verdict()])["notes"][-1]


@pytest.mark.parametrize("category", ["web_search_no_snippet", "memory_vector"])
def test_recorded_results_are_graded_on_their_last_words(category, result_file):
    episode = first(category)
    (answer,) = episode.turns("official")[-1].gold
    searched = [{"some_tool": json.dumps({"text": answer})}]
    results = [
        ([[searched, f"{{'answer': '({answer.upper()}).'}}"]], None),
        ([[[f"It is {answer}."], searched]], None),
        ([[answer, searched, "No idea."]], "answer_not_found"),
        ([[f"x{answer}"]], "answer_not_found"),
        ([[searched]], "no_last_message"),
        ("Error during inference: time-out", "inference_error"),
    ]
    file = result_file([(episode.id, result) for result, _ in results] + [("memory_kv_prereq_0-customer-0", [])])
    scored = bfcl.score([episode], [file], Settings(), Options())
    got = [
        verdict.failures[0].kind.removeprefix("agentic:") if verdict.failures else None for verdict in scored.verdicts
    ]
    assert got == [kind for _, kind in results]
    assert not scored.unknown
    assert "1 prerequisite" in scored.notes[0]
    assert len(bfcl.metrics(scored.verdicts)["notes"]) == 1
