import json
import pickle
import threading

import pytest

import sandbox

TURNS = """
- user: Add a project.
  withhold:
    - {slot: title, value: Apollo, say: Call it Apollo., question: "What is its title?"}
    - {slot: code, value: AP1, say: The code is AP1., question: "What is its code?"}
  gold: [{call: add_project, with: {title: {$slot: title}, code: {$slot: code}}}]
- {user: Add a task Launch., gold: [{call: add_task, with: {title: Launch}}]}
"""
ACTIONS = (
    "What is its title?",
    ("add_project", {"title": "Apollo", "code": "AP1"}),
    "Done.",
    ("add_task", {"title": "Launch"}),
    "Done.",
)


class Eager:
    """Gives every slot at once, and numbers what it says."""

    def __init__(self):
        self.cues, self.lock = [], threading.Lock()

    def respond(self, cue):
        self.cues.append(cue)
        if cue.withheld:
            return sandbox.Answer(
                " ".join(slot.say for slot in cue.withheld), tuple(slot.name for slot in cue.withheld)
            )
        return cue.scripted and f"({len(self.cues)}) {cue.scripted.text}"

    def __getstate__(self):
        return {"cues": self.cues}


class Reworder:
    def __init__(self):
        self.cues = []

    def open(self, scripted):
        self.cues.append(scripted)
        return f"({len(self.cues)}) {scripted}"

    def answer(self, question, withheld, exchange):
        self.cues.append(question)
        return sandbox.Answer("Apollo, AP1.", tuple(slot.name for slot in withheld))

    def confirm(self, question):
        return "Fine."


def step(env, *actions):
    for each in actions:
        env.step(each if isinstance(each, str) else {"name": each[0], "arguments": each[1]})
    return env


def agent(messages, tools):
    action = ACTIONS[sum(message["role"] == "assistant" for message in messages)]
    return action if isinstance(action, str) else {"name": action[0], "arguments": action[1]}


@pytest.mark.parametrize("kind", [Eager, Reworder])
def test_a_user_belongs_to_one_rollout(desk, kind):
    given = kind()
    env = desk(TURNS, user=given)
    twin = step(env.fork(), ACTIONS[0])
    assert (len(given.cues), len(env.user.cues), len(twin.user.cues)) == (0, 1, 2)
    assert twin.reset(seed=0)[0]["messages"][-1]["content"] == "(1) Add a project."


@pytest.mark.parametrize("kind", [Eager, Reworder])
def test_score_and_pickle_agree_with_what_a_user_said_live(desk, kind, command, tmp_path, samples):
    env = step(desk(TURNS, user=kind()), *ACTIONS[:3])
    again = pickle.loads(pickle.dumps(env))
    assert len(again.user.cues) == len(env.user.cues)
    assert step(again, *ACTIONS[3:]).conversation() == step(env, *ACTIONS[3:]).conversation()
    assert env.verdict().passed and not step(desk(TURNS), *ACTIONS).verdict().passed
    (tmp_path / "chat.jsonl").write_text(json.dumps(env.conversation()))
    flags = "--plugin", samples / "desk.py", "--out", tmp_path / "out.jsonl"
    assert command("score", tmp_path / "desk.yaml", tmp_path / "chat.jsonl", *flags)[0] == 0
    assert json.loads((tmp_path / "out.jsonl").read_text()) == env.conversation()


def test_a_run_takes_a_user_and_its_store_scores_the_same(desk, command, tmp_path, samples):
    desk(TURNS)
    common = "--plugin", samples / "desk.py", "--json"
    flags = "--agent", f"{__file__}:agent", "--user", f"{__file__}:Eager", "--out", tmp_path / "run.sqlite"
    assert json.loads(command("run", tmp_path / "desk.yaml", *flags, *common)[1])["passed"] == 1
    assert json.loads(command("score", tmp_path / "desk.yaml", tmp_path / "run.sqlite", *common)[1])["passed"] == 1
    assert 'user was "Eager"' in command("run", tmp_path / "desk.yaml", *flags[:2], *flags[4:], *common)[2]


def test_a_user_sees_the_words_so_far_and_no_calls(desk):
    cue = step(desk(TURNS, user=Eager()), *ACTIONS[:3]).user.cues[-1]
    assert (cue.opening, cue.turn, cue.scripted.text) == (True, 2, "Add a task Launch.")
    assert [each["content"] for each in cue.messages] == [
        "(1) Add a project.",
        "What is its title?",
        "Call it Apollo. The code is AP1.",
        "Done.",
    ]


def test_a_user_can_end_a_turn_and_cannot_keep_one_open_for_ever(desk):
    class Fixed:
        def __init__(self, words):
            self.words = words

        def respond(self, cue):
            return self.words

    assert desk(TURNS, user=Fixed(None)).step(ACTIONS[0])[4]["turn"] == 2
    env = desk(TURNS, user=Fixed("Go on."))
    assert [env.step("Hm.")[4]["turn"] for _ in range(101)][-2:] == [1, 2]


@pytest.mark.parametrize(("user", "cause"), [(Eager, "instance"), (3, "respond"), ("nobody", "MODULE:NAME")])
def test_what_is_no_user_is_refused(user, cause):
    with pytest.raises(sandbox.InputError, match=cause):
        sandbox.make("core", user=user)
