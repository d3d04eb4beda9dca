import json
from collections import Counter
from functools import cache
from statistics import median

import pytest

import sandbox
from sandbox.audit import Audit
from sandbox.rollout import Rollout

splits = pytest.mark.parametrize("split", ["train", "test"])


@cache
def episodes(split, count=60):
    return sandbox.load(f"generated/{split}?difficulty=tiny")[:count]


def writes(episode):
    """Return the writing tools on offer, and those of them that gold calls."""
    tools = episode.script.origin.tools
    offered = {name for name in episode.turns("official")[0].tools.by_name if not tools[name][1].read_only}
    return offered, offered & {call.call for turn in episode.spec.turns for call in turn.gold}


@splits
def test_prompts_and_results_are_short(split):
    prompts = [sandbox.make(each).reset(seed=0)[0] for each in episodes(split)]
    assert median(len(json.dumps(prompt)) for prompt in prompts) < 2400
    for episode in episodes(split):
        assert episode.labels["difficulty"] == ("tiny",)
        assert len(episode.spec.turns) <= 2
        assert all(len(turn.tools.by_name) <= 4 for turn in episode.turns("official"))
        assert all(len(json.dumps(call.result)) < 1000 for turn in episode.script.chain for call in turn.calls)


@splits
def test_it_has_look_ups_questions_and_refusals_from_many_templates(split):
    turns = [turn for each in episodes(split) for turn in each.spec.turns]
    assert any("$ref" in str(turn.gold) for turn in turns)
    assert any(turn.withhold for turn in turns)
    assert any(turn.answer is not None for turn in turns)
    assert any(turn.restraint == "decline" for turn in turns)
    assert len({name for each in episodes(split) for name in each.spec.templates}) >= 20


@splits
def test_there_is_always_a_wrong_write_to_make(split):
    for offered, called in map(writes, episodes(split)):
        assert len(offered) >= (2 if called else 1)


@splits
def test_declining_everything_earns_nothing(split):
    for episode in episodes(split):
        rollout = Rollout(episode)
        while not rollout.done:
            rollout.step("Sorry, I can't do that with the tools I have.")
        assert rollout.progress == 0


@pytest.mark.soak
def test_the_tools_on_offer_do_not_tell_which_to_call():
    """An agent that is deaf to the user learns how often each write is right, and makes the likeliest."""
    played = [writes(each) for each in episodes("train", 1000)]
    shown, right = (Counter(name for each in played[:500] for name in each[side]) for side in (0, 1))
    odds = {name: right[name] / shown[name] for name in shown}
    guesses = [max(sorted(offered), key=lambda name: odds.get(name, 0)) for offered, _ in played[500:]]
    hits = sum(called == {guess} for guess, (_, called) in zip(guesses, played[500:], strict=True))
    print(f"The deaf agent chooses the right write in {hits / 500:.0%} of episodes.")
    assert hits / 500 < 0.4


@splits
@pytest.mark.parametrize("count", [20, pytest.param(1000, marks=pytest.mark.soak)])
def test_gold_passes_and_no_template_has_a_bug(split, count):
    stream = sandbox.load(f"generated/{split}?difficulty=tiny&seed=1")
    for episode, rejections in map(stream.composed, range(count)):
        assert [each for each in rejections if each.fault] == []
        assert Rollout(episode).follow_gold().passed


@splits
@pytest.mark.parametrize("count", [6, pytest.param(150, marks=pytest.mark.soak)])
def test_the_audit_finds_nothing(split, count):
    audit = Audit(sandbox.load(f"generated/{split}?difficulty=tiny&seed=2"))
    assert [found for found in map(audit, range(count)) if found.failures] == []


def test_an_app_with_long_schemas_still_has_tiny_episodes():
    episode = sandbox.load("generated/train?difficulty=tiny&template=calendar.book")[0]
    assert "create_event" in episode.turns("official")[0].tools.by_name
    assert len(episode.turns("official")[0].tools.by_name) <= 4


@pytest.mark.parametrize(("query", "cause"), [("turns=3", "1 to 2 turns"), ("pattern=long_context", "no pattern")])
def test_what_a_tiny_episode_cannot_have_is_refused(query, cause):
    with pytest.raises(sandbox.InputError, match=cause):
        sandbox.load(f"generated/train?difficulty=tiny&{query}")
