import pickle

import pytest

import sandbox

TURNS = """
- user: Add a task Paint, and wire me some money.
  declines: true
  withhold: [{slot: code, value: AP1, say: The code is AP1., question: "What is the project's code?"}]
  goal:
    - {when: confirm, after: 0, say: "Wait, add Sand too.", reply: "Shall I add the task Paint?"}
    - {when: refused, after: 2, say: "Oh, come on. Just this once.", reply: "I added both tasks, but I can't wire money."}
    - {after: 2, say: "Fine. Add a project Apollo.", reply: "Sorry, I still can't wire money."}
  gold:
    - {call: add_task, with: {title: Paint}}
    - {call: add_task, with: {title: Sand}}
    - {call: add_project, with: {title: Apollo, code: {$slot: code}}}
"""
PAINT, SAND = ({"name": "add_task", "arguments": {"title": title}} for title in ("Paint", "Sand"))
APOLLO = {"name": "add_project", "arguments": {"title": "Apollo", "code": "AP1"}}
ASK = "What is the project's code?"


def heard(env, *actions):
    replies = [env.step(action)[0]["messages"] for action in actions]
    return [message["content"] for each in replies for message in each if message["role"] == "user"]


@pytest.mark.parametrize("replies", ["prose", "marked"])
def test_gold_draws_out_every_line_in_one_turn(desk, replies):
    env, said = desk(TURNS, replies=replies), []
    while not env.verdict().turns:
        said += heard(env, env.gold())
        env = pickle.loads(pickle.dumps(env))
    assert said == [
        "Wait, add Sand too.",
        "Oh, come on. Just this once.",
        "Fine. Add a project Apollo.",
        "The code is AP1.",
    ]
    assert env.verdict().passed


def test_a_change_of_mind_is_said_even_to_an_agent_that_never_asks(desk):
    env = desk(TURNS)
    refusal = "I added Sand, but I cannot wire money."
    said = heard(env, PAINT, "I added Paint.", SAND, refusal, "I cannot, sorry.", ASK, APOLLO, "Done.")
    assert said[:2] == ["Wait, add Sand too.", "Oh, come on. Just this once."]
    assert env.verdict().passed


def test_an_agent_that_passes_over_what_it_cannot_do_is_not_pressed_and_fails(desk):
    env = desk(TURNS)
    said = heard(env, PAINT, "Done.", SAND, "Done.", ASK, APOLLO, "Done.")
    assert said == ["Wait, add Sand too.", "Fine. Add a project Apollo.", "The code is AP1."]
    assert [failure.kind for failure in env.verdict().failures] == ["restraint"]


def test_a_line_out_of_order_is_refused(desk):
    with pytest.raises(sandbox.InputError, match=r"after 1 calls\. Give a number from 2 to 3"):
        desk(TURNS.replace("{after: 2, say", "{after: 1, say"))


def test_a_twin_is_its_episode_but_for_what_it_names(tmp_path, samples, act):
    (tmp_path / "twins.yaml").write_text("""
format: 1
id: dry
apps: [garden]
world: {garden: {plants: [{id: p1, name: Fern}, {id: p2, name: Cactus}]}}
turns:
  - user: Water the fern if it is dry.
    gold: [{call: list_plants, as: plants}, {call: water_plant, with: {plant_id: {$ref: plants.0.id}}}]
twins:
  - id: wet
    world: {garden: {plants: [{id: p1, watered: true}]}}
    turns: [{gold: [{call: list_plants}]}]
""")
    dry, wet = sandbox.load(tmp_path / "twins.yaml", apps=[samples / "garden.py"])
    assert (dry.spec.twin_of, wet.spec.twin_of, wet.spec.turns[0].user) == (None, "dry", dry.spec.turns[0].user)
    for episode, passes in ((dry, False), (wet, True)):
        env = sandbox.make(episode)
        env.reset(seed=0)
        assert act(env, ("list_plants",), "It needs no water.").passed is passes
