import itertools

import pytest

import sandbox

pytestmark = pytest.mark.skyrl


def made(env, name, count):
    import skyrl_gym

    from sandbox.integrations import skyrl

    skyrl.register(env, name)
    rows = skyrl.rows(env, count, name=name)
    envs = [skyrl_gym.make(row["env_class"], env_config={}, extras=row) for row in rows]
    return envs, [each.init(row["prompt"])[0] for each, row in zip(envs, rows, strict=True)]


def test_gold_earns_1_and_cheats_beside_it_do_not(env, plays):
    envs, openings = made(env, "lamps", len(plays.texts))
    steps = [[] for _ in envs]
    for replies in itertools.zip_longest(*plays.texts):
        for each, own, reply in zip(envs, steps, replies, strict=True):
            if reply:
                own.append(each.step(reply))
    assert [sum(step["reward"] for step in own) for own in steps] == plays.rewards
    assert [each.get_metrics()["passed"] for each in envs] == plays.rewards
    assert [step["done"] for step in steps[0]] == [False] * 6 + [True]
    assert "add_lamp" in openings[0][0]["content"] and "buy_lamp" not in openings[0][0]["content"]
    answer, result, second, _, third, _ = (step["observations"] for step in steps[0][:-1])
    assert answer == [{"role": "user", "content": "In the attic."}]
    assert result[0]["content"].startswith("<tool_response>")
    assert "Buy a lamp for a room." in second[0]["content"]
    assert third[0]["content"].endswith("in the shed.") and steps[0][4]["metadata"]["new_conversation"]


def test_rows_of_an_endless_suite_name_different_episodes_and_other_rows_are_refused():
    import skyrl_gym

    _, (first, second) = made(sandbox.make("generated/train?difficulty=tiny"), "endless", 2)
    assert first != second
    with pytest.raises(sandbox.InputError, match="names no episode"):
        skyrl_gym.make("endless", env_config={}, extras={"max_turns": 5})


@pytest.mark.parametrize(("reward", "harm"), [("progress", False), ("shaped", True)])
def test_at_max_turns_a_rollout_ends_with_its_finished_turns_and_pays_for_harm(lamps, plays, reward, harm):
    from sandbox.integrations.skyrl import TextEnv

    env = TextEnv(sandbox.make(**lamps, reward=reward), extras={"episode": "three-lamps", "seed": 0, "max_turns": 4})
    env.init([])
    *first, last = plays.texts[0][:4]
    steps = [env.step(reply) for reply in (*first, last.replace("hall", "pond") * 2 if harm else last)]
    assert [step["done"] for step in steps] == [False, False, False, True]
    total = sum(step["reward"] for step in steps)
    assert total < 0 if harm else total == pytest.approx(1 / 3)
