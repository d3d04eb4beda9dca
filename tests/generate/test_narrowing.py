import pytest

import sandbox
from sandbox.cli import execute


def ids(episodes):
    return [each.id for each in episodes]


@pytest.mark.parametrize(
    ("query", "fits"),
    [
        ("app=calendar&turns=1-2", lambda spec: "calendar" in spec.apps and len(spec.turns) <= 2),
        ("turns=3", lambda spec: len(spec.turns) == 3),
        ("only=messages+contacts", lambda spec: set(spec.apps) <= {"messages", "contacts"}),
        ("pattern=decline", lambda spec: any(turn.restraint == "decline" for turn in spec.turns)),
    ],
)
def test_core_takes_filters(query, fits):
    assert ids(sandbox.load(f"core?{query}")) == ids(each for each in sandbox.load("core") if fits(each.spec))


def test_an_episode_with_no_stated_difficulty_has_the_one_that_its_gold_gives():
    easy, medium = sandbox.load("core?difficulty=easy"), sandbox.load("core?difficulty=medium")
    calls = [[sum(len(turn.gold) for turn in each.spec.turns) for each in level] for level in (easy, medium)]
    assert max(calls[0]) < 7 < max(calls[1])
    assert set(ids(easy)).isdisjoint(ids(medium))


def test_a_file_and_a_folder_take_filters(tmp_path):
    out = tmp_path / "some.jsonl"
    assert execute(["generate", "--out", str(out), "--count", "8", "--turns", "1-2"]) == 0
    everything = sandbox.load(out)
    template = everything[3].spec.templates[0]
    expected = ids(each for each in everything if template in each.spec.templates)
    assert ids(sandbox.load(f"{out}?template={template}")) == expected
    assert ids(sandbox.load(f"{tmp_path}?template={template}")) == expected
    assert execute(["replay", f"{out}?turns=1"]) == 0


def test_a_file_may_have_a_question_mark_in_its_name(tmp_path):
    out = tmp_path / "why?.jsonl"
    assert execute(["generate", "--out", str(out), "--count", "2", "--turns", "1"]) == 0
    assert len(sandbox.load(str(out))) == len(sandbox.load(f"{out}?turns=1")) == 2


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("core?app=calender", 'Did you mean "calendar"'),
        ("core?seed=1", 'no filter "seed"'),
        ("core?difficulty=hardd", 'Did you mean "hard"'),
        ("core?app=calendar&turns=50", "none of the .* episodes has app=calendar and turns=50"),
        ("cor?app=calendar", 'Did you mean "core"'),
    ],
)
def test_a_filter_that_leaves_nothing_says_why(source, cause):
    with pytest.raises(sandbox.InputError, match=cause):
        sandbox.load(source)


def test_reset_sets_difficulty_and_noise_for_one_episode():
    env = sandbox.make("generated/train?only=clock+notes&difficulty=easy")
    usual = env.reset(seed=3)
    clean, info = env.reset(seed=3, options={"difficulty": "tiny"})
    assert info["episode"].endswith("difficulty=tiny,only=clock+notes")
    noisy, again = env.reset(seed=3, options={"difficulty": "tiny", "noise": "heavy"})
    assert again["episode"] == info["episode"]
    assert len(noisy["tools"]) == len(clean["tools"]) <= 4
    assert noisy["tools"] != clean["tools"]
    while not env.step(env.gold())[2]:
        pass
    assert env.verdict().passed
    assert env.conversation()["noise"] == "heavy"
    assert env.reset(seed=3) == usual


def test_reset_draws_from_the_fixed_episodes_of_a_difficulty():
    env = sandbox.make("core")
    drawn = {env.reset(seed=seed, options={"difficulty": "medium"})[1]["episode"] for seed in range(10)}
    assert len(drawn) > 1
    assert drawn <= set(ids(sandbox.load("core?difficulty=medium")))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"difficulty": "eazy"}, 'Did you mean "easy"'),
        ({"noise": "loud"}, "noise is one of"),
        ({"difficulty": "easy", "episode": "messages-gate-code"}, "not both"),
        ({"level": 3}, "was given"),
    ],
)
def test_a_bad_reset_option_is_named(options, cause):
    with pytest.raises(sandbox.InputError, match=cause):
        sandbox.make("core").reset(options=options)
