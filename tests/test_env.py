import copy
import json
import os
import pickle
import subprocess
import sys

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

import sandbox

LOOK = {"name": "list_plants", "arguments": {}}
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.binary(max_size=3) | st.text(st.characters(), max_size=8)
    | st.sampled_from(["p1", "p2", "\ud800", "\0", 10**200]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["name", "plant_id", "role", "content", "tool_calls"]), inner),
    max_leaves=6,
)  # fmt: skip
calls = st.fixed_dictionaries(
    {
        "name": st.sampled_from(["add_plant", "water_plant", "list_plants", "nope"]),
        "arguments": st.dictionaries(st.sampled_from(["name", "plant_id"]), values, max_size=1),
    }
)
actions = st.lists(calls | calls | st.lists(calls, max_size=3) | values, max_size=8)


def finish(env):
    """Follow gold to the end, and return the rewards."""
    rewards, done = [], False
    while not done:
        _, reward, terminated, truncated, _ = env.step(env.gold())
        rewards.append(reward)
        done = terminated or truncated
    return rewards


def add(name):
    return {"name": "add_plant", "arguments": {"name": name}}


def test_the_first_observation_gives_the_time_the_request_and_the_tools(garden):
    observation, info = garden().reset(options={"episode": "water-the-fern"})
    assert "Tuesday, 2031-03-04 11:40" in observation["messages"][0]["content"]
    assert observation["messages"][1] == {"role": "user", "content": "Please water the fern."}
    assert json.loads(json.dumps(observation))["tools"][0]["function"] == {
        "name": "add_plant",
        "description": "Put a new plant in the garden.",
        "parameters": {
            "type": "object",
            "properties": {"name": {"type": "string", "description": "What the plant is called."}},
            "required": ["name"],
            "additionalProperties": False,
        },
    }
    assert info["episode"] == "water-the-fern"


@pytest.mark.parametrize(
    "reach",
    [
        lambda tools: tools[0],
        lambda tools: next(iter(tools)),
        lambda tools: ([] + tools)[0],  # noqa: RUF005
        lambda tools: list(tools).pop(),
        lambda tools: tools.pop(),
        lambda tools: copy.copy(tools)[0],
        lambda tools: sorted(tools, key=len)[0],
    ],
)
def test_changing_an_observation_changes_no_env(garden, reach):
    env = garden()
    pristine = json.dumps(env.reset(seed=0))
    observation, _ = env.reset(seed=0)
    reach(observation["tools"])["function"].clear()
    observation["messages"][1].clear()
    assert json.dumps(env.reset(seed=0)) == pristine
    assert env.reset(seed=0)[0]["tools"] == json.loads(pristine)[0]["tools"]


def test_outcome_pays_once_and_progress_pays_on_the_way(garden):
    assert finish(garden()) == [0, 0, 0, 0, 0, 1]
    assert finish(garden(reward="progress")) == [0, 0.25, 0.25, 0.125, 0.125, 0.25]


def test_progress_pays_nothing_for_repeating_undoing_guessing_or_idling(desk, garden):
    env = desk("- {user: Note x., gold: [{call: add_note, with: {text: x}}]}", reward="progress")
    note = {"name": "add_note", "arguments": {"text": "x"}}
    erase = [{"name": "delete_note", "arguments": {"note_id": f"note_{number}"}} for number in (1, 2)]
    assert [env.step(each)[1] for each in (note, note, erase, "Done.")] == [0.5, -0.5, 0, 0]
    env = garden(reward="progress")
    assert [env.step(each)[1] for each in ({"name": "water_plant", "arguments": {"plant_id": "p1"}}, "", "")] == [
        0,
        0,
        0,
    ]


def test_a_turn_of_restraint_earns_only_with_a_turn_that_needs_calls(desk):
    turns = "- {user: Note it., restraint: ask}\n- {user: x, gold: [{call: add_note, with: {text: x}}]}\n- {user: Fly.}"
    env = desk(turns, reward="progress")
    idle = env.fork()
    assert [idle.step("Sorry.")[1] for _ in range(3)] == [0, 0, 0]
    assert sum(finish(env)) == pytest.approx(1)


def test_the_budget_truncates_and_takes_back_the_turns_progress(garden):
    env = garden(reward="progress")
    earned = [
        env.step(each)[1]
        for each in (LOOK, {"name": "water_plant", "arguments": {"plant_id": "p1"}}, *[LOOK] * 7, "<tool_call>")
    ]
    observation, reward, terminated, truncated, _ = env.step(LOOK)
    assert (sum(earned), reward, terminated, truncated) == (0.25, -0.25, False, True)
    assert "budget_exceeded" in observation["messages"][0]["content"]
    assert env.verdict().failures == ((1, "budget", "11 calls were made, and the turn allows 10"),)
    assert env.step(LOOK)[0]["messages"] == []


def test_it_can_stop_at_the_first_failed_turn(garden):
    assert garden(stop_on_failure=True).step("Done.")[2]
    assert not garden().step("Done.")[2]


def test_an_unfinished_episode_has_not_passed(garden):
    assert [each.kind for each in garden().verdict().failures] == ["unfinished"]


@pytest.mark.parametrize(
    ("action", "kind", "says"),
    [
        ({"name": "water_plants", "arguments": {}}, "unknown_tool", 'Did you mean "water_plant"?'),
        ({"name": "water_plant", "arguments": {"plant": "p1"}}, "invalid_arguments", "`plant_id` is required"),
        ({"name": "water_plant", "arguments": {"plant_id": "p9"}}, "refused", "There is no plant p9."),
        ('<tool_call>{"name": "list_pl', "malformed_action", ""),
    ],
)
def test_a_mistake_comes_back_as_a_tool_message(garden, action, kind, says):
    (message,) = garden().step(action)[0]["messages"]
    error = json.loads(message["content"])["error"]
    assert (message["role"], error["type"]) == ("tool", kind)
    assert says in error["message"]


def test_results_answer_the_agents_own_call_ids(garden):
    call = {"id": "abc", "type": "function", "function": {"name": "list_plants", "arguments": "{}"}}
    assert garden().step({"role": "assistant", "tool_calls": [call]})[0]["messages"][0]["tool_call_id"] == "abc"


@pytest.mark.filterwarnings("error")
def test_gymnasiums_checker_passes():
    check_env(sandbox.make("core"))
    assert isinstance(gymnasium.make("sandbox/Tools-v1", episodes="core"), sandbox.ToolsEnv)
    with pytest.warns(DeprecationWarning, match="v1"):
        assert "episode" in gymnasium.make("sandbox/Tools-v0").reset()[1]


@pytest.mark.parametrize(
    "vector", [gymnasium.vector.SyncVectorEnv, lambda envs: gymnasium.vector.AsyncVectorEnv(envs, shared_memory=False)]
)
def test_vector_envs_carry_text_rewards_and_autoreset(garden, vector):
    envs = vector([lambda: garden(reward="progress")] * 2)
    observations, _ = envs.reset(seed=0)
    assert observations[1]["messages"][1]["content"] == "Please water the fern."
    envs.step(("Done.", LOOK))
    _, rewards, terminated, _, _ = envs.step(("Done.", {"name": "water_plant", "arguments": {"plant_id": "p1"}}))
    assert (list(rewards), list(terminated)) == ([0, 0.25], [True, False])
    assert envs.step(("", "Done."))[0][0]["messages"][0]["role"] == "system"
    envs.close()


def test_a_seed_decides_the_episodes_that_follow():
    def drawn(seed):
        env = sandbox.make("core")
        return [env.reset(seed=seed)[1]["episode"], *(env.reset()[1]["episode"] for _ in range(5))]

    assert drawn(1) == drawn(1) != drawn(2)
    assert len(set(drawn(1))) > 3


@pytest.mark.parametrize(
    "options", [{"reward": "dense"}, {"noise": "loud"}, {"faults": 2}, {"rules": "mine"}, {"mode": "x"}]
)
def test_a_bad_option_is_named(options):
    with pytest.raises(sandbox.InputError, match=next(iter(options))):
        sandbox.make("core", **options)


@given(actions, st.sampled_from(["clean", "union"]))
def test_no_action_raises_and_every_step_is_plain_json(garden, sent, noise):
    env = garden(reward="progress", noise=noise)
    _, first = env.reset(seed=0)
    for action in sent:
        observation, reward, _, _, info = env.step(action)
        json.dumps(observation, ensure_ascii=False, allow_nan=False).encode()
        assert {key: type(value) for key, value in info.items()} == {key: type(value) for key, value in first.items()}
        assert type(reward) is float
    json.dumps(env.conversation(), ensure_ascii=False, allow_nan=False).encode()


@given(st.lists(calls, max_size=4))
def test_a_failed_call_changes_nothing(garden, sent):
    env = garden()
    for call in sent:
        before = env.fork().step([add("Probe"), LOOK])[0]["messages"][-1]["content"]
        if '"error"' in env.step(call)[0]["messages"][0]["content"][:10]:
            assert env.fork().step([add("Probe"), LOOK])[0]["messages"][-1]["content"] == before


@given(
    actions,
    actions,
    actions,
    st.sampled_from([sandbox.ToolsEnv.fork, copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]),
)
def test_a_copy_and_its_parent_never_affect_each_other(garden, shared, ours, theirs, copied):
    def alone(sent):
        env = garden(reward="progress")
        return [env.step(action) for action in [*shared, *sent, LOOK]][len(shared) :], env.verdict()

    parent = garden(reward="progress")
    for action in shared:
        parent.step(action)
    twin, steps = copied(parent), ([], [])
    for at in range(9):
        for env, sent, taken in ((parent, ours, steps[0]), (twin, theirs, steps[1])):
            taken += [env.step(action) for action in [*sent, LOOK][at : at + 1]]
    assert (steps[0], parent.verdict()) == alone(ours)
    assert (steps[1], twin.verdict()) == alone(theirs)


def test_the_same_seed_and_actions_give_the_same_bytes_in_another_process(garden):
    cases = []

    @given(actions, st.integers(0, 9))
    def collect(sent, seed):
        env = garden(noise="union", faults=0.3, distractors=2)
        env.reset(seed=seed)
        env.step(env.gold())
        cases.append((env, sent))

    collect()
    program = "import json, pickle, sys; print(json.dumps([[e.step(a) for a in s] for e, s in pickle.load(sys.stdin.buffer)]))"
    environment = os.environ | {"PYTHONHASHSEED": "123", "TZ": "Asia/Tokyo"}
    there = subprocess.run(
        [sys.executable, "-c", program], input=pickle.dumps(cases), capture_output=True, env=environment
    )
    assert there.stdout.decode().strip() == json.dumps(
        [[env.step(action) for action in sent] for env, sent in cases]
    ), there.stderr


def test_every_public_name_can_be_imported():
    assert [getattr(sandbox, name) is not None for name in sandbox.__all__] == [True] * len(sandbox.__all__)
    assert set(sandbox.__all__) <= set(dir(sandbox))
    assert callable(sandbox.testing.check_app)


def test_the_world_and_its_changes_can_be_seen_and_drawn(garden):
    env = garden(render_mode="ansi")
    earlier = env.world
    env.step({"name": "water_plant", "arguments": {"plant_id": "p1"}})
    assert (earlier["garden"].plants["p1"].watered, env.world["garden"].plants["p1"].watered) == (False, True)
    assert [(each.table, each.key, each.after["watered"]) for each in env.changes()] == [("garden.plants", "p1", True)]
    assert 'garden.plants: 2 rows\n  id="p1", name="Fern", watered=true\n' in env.render()
    assert env.render().endswith("Changes:\n~ garden.plants p1: watered false -> true")
    assert garden(render_mode=None).render() is None


def test_a_fork_keeps_a_subclass_and_has_its_own_memory():
    class Logging(sandbox.ToolsEnv):
        def step(self, action):
            self.log = getattr(self, "log", [])
            self.log.append(action)
            return super().step(action)

    env = sandbox.make("core")
    env.__class__ = Logging
    env.reset(seed=0)
    env.step("One.")
    twin = env.fork()
    twin.step("Two.")
    assert (type(twin), env.log, twin.log) == (Logging, ["One."], ["One.", "Two."])


def test_gymnasiums_episode_statistics_work_on_v1():
    env = gymnasium.wrappers.RecordEpisodeStatistics(gymnasium.make("sandbox/Tools-v1", render_mode=None))
    _, first = env.reset(seed=0)
    over = False
    while not over:
        _, _, over, _, info = env.step(env.unwrapped.gold())
    assert ("episode" in first, info["episode"]["r"], info["episode_id"]) == (False, 1, first["episode_id"])


def test_a_spec_is_plain_data_and_a_generator_decides_the_episode():
    env = gymnasium.make(
        gymnasium.envs.registration.EnvSpec.from_json(sandbox.make("core", noise="heavy").spec.to_json())
    )
    drawn = []
    for _ in range(2):
        env.np_random = gymnasium.utils.seeding.np_random(3)[0]
        drawn.append([env.reset()[1]["episode_id"] for _ in range(3)])
    assert drawn[0] == drawn[1] and len(set(drawn[0])) > 1


def test_an_episode_of_ones_own_class_is_refused_with_the_way_to_make_one():
    class Mine(sandbox.Episode):
        id = "mine"

        def turns(self, rules):
            return ()

    with pytest.raises(sandbox.InputError, match=r"sandbox\.load"):
        sandbox.make(Mine()).reset()
