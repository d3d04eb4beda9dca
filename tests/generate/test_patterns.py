import json

import pytest

import sandbox
from sandbox.generate.patterns import PATTERNS
from sandbox.rollout import Rollout
from sandbox.text.mentions import holds


def tools(turn):
    return set(turn.tools.by_name)


def exchange(name):
    return lambda episode, at, turn: turn.exchange == name and len(turn.withhold) > 1


def looks_up(*names):
    return lambda episode, at, turn: any(call.call in names for call in turn.gold)


SIGNS = {
    "missing_parameter": lambda episode, at, turn: len(turn.withhold) == 1,
    **{name: exchange(name) for name in ("sQsA", "mQmA", "mQsA", "sQmA")},
    "ambiguous": lambda episode, at, turn: any(slot.choice for slot in turn.withhold),
    "intent_shift": lambda episode, at, turn: turn.restraint == "ask" and episode.spec.turns[at + 1].gold,
    "correction_inline": lambda episode, at, turn: ", not " in turn.user or " instead of " in turn.user,
    "correction_asked": lambda episode, at, turn: any("not " in s.say or "instead" in s.say for s in turn.withhold),
    "external": looks_up("search_messages", "read_email", "read_note", "read_file"),
    "long_context": lambda episode, at, turn: turn.user.count("\n") > 100,
    "memory": lambda episode, at, turn: turn.new_conversation and turn.gold[0].call == "search_archival_memory",
    "no_tool": lambda episode, at, turn: turn.restraint == "decline" and episode.spec.hide,
    "late_tool": lambda episode, at, turn: turn.offer and not {*turn.offer} & tools(episode.turns("official")[at - 1]),
    "parallel": lambda episode, at, turn: any(call.parallel for call in turn.gold),
    "compound": lambda episode, at, turn: len(turn.gold) > 1,
    **dict.fromkeys(("imperfect", "follow_up"), lambda episode, at, turn: turn.gold or turn.answer),
    **dict.fromkeys(("correction_after", "repeat"), lambda episode, at, turn: at and turn.gold),
}


@pytest.mark.parametrize("split", ["train", "test"])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_every_pattern_is_on_both_sides(split, pattern):
    episode = sandbox.load(f"generated/{split}?pattern={pattern}")[0]
    assert pattern in episode.spec.patterns
    assert any(SIGNS[pattern](episode, at, turn) for at, turn in enumerate(episode.spec.turns))


@pytest.mark.parametrize("pattern", ["mQmA", "ambiguous", "correction_asked"])
def test_gold_without_its_questions_fails(pattern):
    for episode in sandbox.load(f"generated/train?template=messages.send&pattern={pattern}")[:4]:
        rollout = Rollout(episode)
        for turn in rollout.turns:
            for step in [*(step for step in turn.gold if not isinstance(step, str)), turn.gold[-1]]:
                calls = step if isinstance(step, str) else [{"name": c.name, "arguments": c.arguments} for c in step]
                rollout.step(calls)
        assert "restraint" in {failure.kind for failure in rollout.verdict().failures}


def test_a_value_that_is_left_to_be_found_is_in_the_world_and_not_in_the_request():
    found = 0
    for episode in sandbox.load("generated/train?template=contacts.add&pattern=external")[:8]:
        for turn in episode.spec.turns:
            for call in turn.gold:
                if call.call == "add_contact" and "from" in str(phone := call.arguments["phone"]):
                    found += 1
                    assert not holds(turn.user, phone["$value"])
                    assert holds(json.dumps(episode.spec.world), phone["$value"])
    assert found
