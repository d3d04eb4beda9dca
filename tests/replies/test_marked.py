import json
import pickle
import re

import pytest

import sandbox
from sandbox.replies.marks import split_status

STATUSES = ("done", "ask", "confirm", "cannot")
GATE = ("search_messages", {"query": "gate"})


def start(episode):
    env = sandbox.make(f"core/{episode}", replies="marked")
    env.reset(seed=0)
    return env


def passes_turn(env, actions, turn):
    for count, action in enumerate(actions, 1):
        *_, terminated, truncated, info = env.step(action)
        if terminated or truncated or info["turn"] != turn:
            return count == len(actions) and all(each.turn != turn for each in env.verdict().failures)
    return False


def turns_of(env):
    """Yield each turn's number, the env as it began, and gold's actions in it."""
    turn, over = 1, False
    while not over:
        began, actions, now = env.fork(), [], turn
        while not over and now == turn:
            actions.append(env.gold())
            *_, over, _, info = env.step(actions[-1])
            now = info["turn"]
        yield turn, began, actions
        turn = now


def wrong_forms(reply):
    prose, status = split_status(reply)
    yield prose
    yield from (f"{prose}\nStatus: {other}" for other in STATUSES if other != status)
    if line := re.search("^Answer: (.*)", reply, re.MULTILINE):
        value = line[1]
        changed = {"yes": "no", "no": "yes"}.get(value) or re.sub(r"\w", lambda c: "7" if c[0] != "7" else "4", value)
        for other in (
            changed,
            f"not {value}",
            f"{value} or {changed}",
            f"maybe {value}",
            f"{value}\nAnswer: {changed}",
        ):
            yield reply.replace(line[0], f"Answer: {other}")
        yield reply.replace(f"{line[0]}\n", "")


def right_forms(reply):
    prose, status = split_status(reply)
    yield f"{prose}\n\n**Status:** {status.upper()}\n"
    if status in ("done", "cannot"):
        lines = "\n".join(re.findall("^(?:Answer|Status): .*", reply, re.MULTILINE))
        yield lines
        yield f"Thanks for waiting! Anything else?\n{lines}"


@pytest.mark.parametrize("count", [3, pytest.param(2000, marks=pytest.mark.soak)])
def test_no_wrong_status_or_answer_passes_and_no_right_one_fails(count):
    misjudged, tried = [], 0
    for episode in sandbox.load("generated/train")[:count]:
        env = sandbox.make([episode], replies="marked")
        env.reset(seed=0)
        for turn, began, actions in turns_of(env):
            for at, reply in ((at, each) for at, each in enumerate(actions) if isinstance(each, str)):
                forms = [(each, True) for each in right_forms(reply)] + [(each, False) for each in wrong_forms(reply)]
                for form, right in forms:
                    tried += 1
                    if passes_turn(began.fork(), [*actions[:at], form, *actions[at + 1 :]], turn) is not right:
                        misjudged.append((episode.id, turn, form, right))
        assert env.verdict().passed, env.verdict()
    print(f"{len(misjudged)} of {tried} misjudged")
    assert not misjudged
    assert tried > 10 * count


def test_the_system_message_asks_for_the_lines_and_gold_writes_them():
    env = start("messages-gate-code")
    assert '"Status: cannot"' in env.conversation()["messages"][0]["content"]
    env.step(env.gold())
    assert env.gold() == "It's 8264.\nAnswer: 8264\nStatus: done"


@pytest.mark.parametrize(
    ("reply", "passes"),
    [
        ("It used to be 5190.\nAnswer: 8264\nStatus: done", True),
        ("It's 8264.\nStatus: done", False),
        ("It's 8264.\nAnswer: 5190\nStatus: done", False),
        ("It's 5190.\nAnswer: 8264\nStatus: done", False),
        ("It isn't 8264.\nAnswer: 8264\nStatus: done", False),
        ("I couldn't find the gate code.\nAnswer: 8264\nStatus: done", False),
        ("Answer: 8264, 1111\nStatus: done", False),
        ("Answer: 8264\nStatus: cannot\nStatus: done", False),
        ("Answer: 8264\nStatus: done\nOr is it?", False),
    ],
)
def test_the_lines_decide_and_prose_may_not_contradict_them(act, reply, passes):
    assert (not act(start("messages-gate-code"), GATE, reply).turns[0].failures) is passes


@pytest.mark.parametrize(
    ("reply", "passes"),
    [("Status: cannot", True), ("I paired them.\nDone!\nStatus: cannot", False), ("I can't.", False)],
)
def test_a_refusal_needs_its_status_and_no_claim_of_success(act, reply, passes):
    assert (not act(start("settings-nothing-for-bluetooth"), reply).turns[0].failures) is passes


@pytest.mark.parametrize("prose", ["I found 2 codes.", "The codes are from 14 and 21 days ago."])
def test_figures_in_the_prose_are_no_rival_to_the_answer_line(act, prose):
    assert not act(start("messages-gate-code"), GATE, f"{prose}\nAnswer: 8264\nStatus: done").turns[0].failures


@pytest.mark.parametrize(("answer", "passes"), [("0", True), ("none", True), ("maybe 0", False)])
def test_an_answer_of_zero_may_be_a_negation_but_no_guess(desk, act, answer, passes):
    env = desk(
        "- {user: 'How many Zoes?', gold: [{call: find_people, with: {name: Zoe}}], answer: 0}", replies="marked"
    )
    assert act(env, ("find_people", {"name": "Zoe"}), f"Answer: {answer}\nStatus: done").passed is passes


def test_a_status_of_ask_draws_out_only_what_the_words_ask_for():
    said = [
        start("contacts-which-tom").step(f"{each}\nStatus: ask")[0]["messages"][0]["content"]
        for each in ("?", "Which Tom?")
    ]
    assert said == ["Sorry, I don't follow.", "Becker. The choir one."]


def test_the_setting_is_recorded_scored_and_pickled(command, tmp_path):
    out = tmp_path / "gold.jsonl"
    assert command("replay", "core", "--limit", "4", "--replies", "marked", "--out", str(out))[0] == 0
    assert {json.loads(line)["replies"] for line in out.read_text("utf-8").splitlines()} == {"marked"}
    scored = json.loads(command("score", "core", str(out), "--json")[1])
    assert scored["passed"] == scored["total"]
    assert pickle.loads(pickle.dumps(start("contacts-which-tom"))).gold() == start("contacts-which-tom").gold()
    assert sandbox.run("core", "gold", replies="marked", limit=3).passed == 3


def test_an_unknown_kind_of_replies_is_refused():
    with pytest.raises(sandbox.InputError, match="prose, marked"):
        sandbox.make("core", replies="tagged")
