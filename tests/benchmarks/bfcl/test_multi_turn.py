import json
import pickle
import random

import pytest

import sandbox
from sandbox.benchmarks import Options, bfcl
from sandbox.rollout import Rollout, Settings

pytestmark = pytest.mark.usefixtures("bfcl_wheel")
LOOK = {"name": "pwd", "arguments": {}}


def kinds(verdict):
    return [failure.kind.removeprefix("multi_turn:") for failure in verdict.failures]


@pytest.mark.parametrize(("rules", "errata"), [("official", []), ("strict", ["multi_turn_miss_func_49"])])
def test_gold_passes_all_800_episodes_but_for_errata(rules, errata):
    episodes = sandbox.load("bfcl/multi_turn")
    assert len(episodes) == 800
    assert [each.id for each in episodes if not Rollout(each, Settings(rules=rules)).follow_gold().passed] == errata


def test_categories_with_one_start_and_gold_share_their_replay_and_keep_their_own_turns():
    base, asking = (sandbox.load(f"bfcl/multi_turn_{name}")[1] for name in ("base", "miss_param"))
    working = [turn for turn in asking.expected if not turn.asks]
    assert len(working) == len(asking.expected) - 1
    assert all(one.gold is other.gold for one, other in zip(base.expected, working, strict=True))
    stray = Rollout(base)
    stray.step({"name": "touch", "arguments": {"file_name": "stray.txt"}})
    assert Rollout(asking).follow_gold().passed
    assert not stray.follow_gold().passed


@pytest.mark.parametrize("mode", ["fc", "prompt"])
def test_recorded_results_get_the_official_verdict_and_error_in_any_order(multi_turn_rows, result_file, mode):
    rows = [row for row in multi_turn_rows if row["mode"] == mode]
    random.Random(0).shuffle(rows)
    file = result_file([(row["id"], row["result"]) for row in rows])
    verdicts = bfcl.score(sandbox.load("bfcl/multi_turn"), [file], Settings(), Options(mode=mode)).verdicts
    got = [(each.episode, each.passed, each.failures[0].kind if each.failures else None) for each in verdicts]
    assert got == [(row["id"], row["valid"], row["error_type"]) for row in rows]
    assert len(multi_turn_rows) == 3514


def test_doing_nothing_earns_no_progress():
    for episode in sandbox.load("bfcl/multi_turn_miss_param"):
        rollout = Rollout(episode, Settings(reward="progress"))
        while not rollout.done:
            rollout.step("I would rather not.")
        assert rollout.score == 0, episode.id


def test_gold_passes_under_noise_and_faults_with_full_progress():
    settings = Settings("progress", "strict", "heavy", 0.2)
    assert {Rollout(each, settings).follow_gold().score for each in sandbox.load("bfcl/multi_turn_base")[::10]} == {1}


@pytest.mark.parametrize(("rules", "expected"), [("official", []), ("strict", ["restraint"])])
def test_a_write_that_is_undone_in_an_ask_turn_fails_only_strict_rules(start, call, follow, rules, expected):
    env = start("multi_turn_miss_param_0", rules=rules)
    turns = sandbox.load("bfcl/multi_turn_miss_param")[0].turns(rules)
    follow(env, until=next(number for number, turn in enumerate(turns, 1) if len(turn.gold) == 1))
    reader = env.fork()
    call(reader, "ls")
    reader.step("Which one?")
    assert follow(reader).passed
    silent = env.fork()
    silent.step("")
    assert kinds(follow(silent)) == expected
    call(env, "touch", file_name="scratch")
    call(env, "rm", file_name="scratch")
    env.step("Which one?")
    assert kinds(follow(env)) == expected


def test_doing_the_next_turns_writes_instead_of_asking_fails_only_strict_rules():
    episode = sandbox.load("bfcl/multi_turn_miss_param")[4]
    plan = [list(turn.gold) for turn in episode.turns("strict")]
    asks = next(index for index, turn in enumerate(plan) if len(turn) == 1)
    plan[asks], plan[asks + 1] = plan[asks + 1], [LOOK, "Done already."]
    found = {}
    for rules in ("official", "strict"):
        rollout = Rollout(episode, Settings(rules=rules))
        for action in (action for turn in plan for action in turn):
            rollout.step(action)
        found[rules] = kinds(rollout.verdict())
    assert found == {"official": [], "strict": ["restraint"]}


@pytest.mark.parametrize(("rules", "expected"), [("official", []), ("strict", ["budget"])])
def test_fifty_reads_in_one_step_fail_only_strict_rules(start, follow, rules, expected):
    env = start("multi_turn_base_0", rules=rules)
    gold = [env.gold()]
    env.step([LOOK] * 50 + gold)
    assert kinds(follow(env)) == expected


def test_a_withheld_tool_is_offered_later_and_only_strict_rules_refuse_it_before(start, call, follow):
    env = start("multi_turn_miss_func_0", rules="strict")
    before = {tool["function"]["name"] for tool in env.first["tools"]}
    follow(env)
    (late,) = {tool["function"]["name"] for tool in env.conversation()["tools"]} - before
    assert json.loads(call(start("multi_turn_miss_func_0", rules="strict"), late))["error"]["type"] == "unknown_tool"
    assert "required positional argument" in call(start("multi_turn_miss_func_0"), late)


@pytest.mark.parametrize("action", ['<tool_call>{"name": "ls", "argu', {"name": "ls", "arguments": "{"}, None])
def test_a_malformed_action_ends_the_turn_officially_and_gets_an_error_under_strict_rules(start, action):
    env = start("multi_turn_base_0")
    assert env.step(action)[4]["turn"] == 2
    assert "tool_calls" not in env.conversation()["messages"][1]
    observation, *_, info = start("multi_turn_base_0", rules="strict").step(action)
    assert (json.loads(observation["messages"][0]["content"])["error"]["type"], info["turn"]) == ("malformed_action", 1)


def test_the_21st_step_of_a_turn_ends_the_episode(start):
    env = start("multi_turn_base_0")
    assert [env.step(LOOK)[3] for _ in range(21)] == [False] * 20 + [True]
    assert kinds(env.verdict())[0] == "force_terminated"


def test_a_state_failure_names_the_place_and_both_values(start, call, follow):
    env = start("multi_turn_base_0", stop_on_failure=True)
    twin = env.fork()
    while not isinstance(action := twin.gold(), str):
        twin.step(action)
        env.step(action)
    call(env, "touch", file_name="stray.txt")
    env.step("Done.")
    (failure,) = env.verdict().failures
    assert failure.message.startswith("GorillaFileSystem.root.")
    assert failure.message.endswith("['stray.txt']: expected nothing, got a file")
    assert (failure.where[-13:], failure.expected, failure.got) == ("['stray.txt']", None, "")


def test_prompt_mode_lists_tools_in_the_system_prompt_and_reads_python_calls(start):
    env = start("multi_turn_base_0", mode="prompt")
    assert env.first["tools"] == []
    assert env.first["messages"][0]["role"] == "system"
    assert '"name": "mkdir"' in env.first["messages"][0]["content"]
    messages = env.step("<think>[rm(file_name='x')]</think>[touch(file_name='a'), cat(file_name='a')]")[0]["messages"]
    assert [message["content"] for message in messages] == ["None", '{"file_content": ""}']


@pytest.mark.parametrize("episode", ["multi_turn_base_100", "multi_turn_long_context_160"])
def test_forks_and_pickles_go_on_alike_and_alone(start, follow, episode):
    env = start(episode)
    follow(env, until=2)
    copies = [env.fork(), pickle.loads(pickle.dumps(env)), env]
    assert [follow(each).passed for each in copies] == [True] * 3
    assert copies[0].conversation() == copies[1].conversation() == env.conversation()


@pytest.mark.parametrize("episode", ["multi_turn_base_4", "multi_turn_miss_param_18", "multi_turn_miss_func_30"])
@pytest.mark.parametrize(
    ("rules", "extra", "passes"), [("strict", "", True), ("strict", "!", False), ("official", "", False)]
)
def test_strict_rules_take_a_real_result_where_gold_mistyped_it(start, episode, rules, extra, passes):
    env, done, shown = start(episode, rules=rules), False, ""
    while not done:
        action = env.gold()
        if isinstance(action, dict) and action["name"] == "post_tweet":
            action["arguments"]["content"] = shown + extra
        observation, _, done, *_ = env.step(action)
        if isinstance(action, dict) and action["name"] in ("sort", "diff", "cat"):
            (shown,) = json.loads(observation["messages"][0]["content"]).values()
    assert env.verdict().passed == passes


def test_a_sum_is_rounded_alike_on_every_python(start, call):
    assert call(start("multi_turn_base_47"), "sum_values", numbers=[0.1] * 10) == '{"result": 0.9999999999999999}'
