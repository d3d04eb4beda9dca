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
