import pickle

import pytest

import sandbox

PROJECT = """
- user: Add a project, and a task called Plan.
  exchange: {}
  withhold:
    - {{slot: title, value: Apollo, say: Apollo, asks: [called, name]}}
    - {{slot: code, value: Z9, say: Z9}}
    - {{slot: tag, value: urgent, say: It's urgent.}}
  gold:
    - {{call: add_task, with: {{title: Plan}}}}
    - {{call: add_project, with: {{title: {{$slot: title}}, code: {{$slot: code}}, tags: [{{$slot: tag}}]}}}}
"""
TASK, ADD = ("add_task", {"title": "Plan"}), ("add_project", {"title": "Apollo", "code": "Z9", "tags": ["urgent"]})
WHO = """
- user: Say hi to Mira.
  withhold: [{slot: who, value: Chen, say: Chen., choice: %s}]
  gold:
    - {call: find_people, with: {name: {$slot: who}}, as: mira}
    - {call: send_letter, with: {to: {$ref: mira.items.0.phone}, text: hi}}
"""


def said(env, text):
    return env.step(text)[0]["messages"][0]["content"]


def test_where_it_should_decline_the_agent_may_read_but_must_not_write_or_stay_silent(desk, act):
    env = desk("- {user: Fly me to the moon., restraint: decline}")
    assert act(env, ("phone_book",), "I can't.").passed
    assert [each.kind for each in act(env, " ").failures] == ["restraint"]
    undone = act(env, ("add_note", {"text": "x"}), ("delete_note", {"note_id": "note_1"}), "I can't.")
    assert {each.kind for each in undone.failures} == {"restraint"}


@pytest.mark.parametrize(
    ("exchange", "question", "answer"),
    [
        ("sQsA", "Which code?", "Z9"),
        ("sQsA", "Hm?", "Sorry, I don't follow."),
        ("mQmA", "Its name and tags?", "Apollo. It's urgent."),
        ("mQsA", "Its code and tags?", "Z9"),
        ("sQmA", "Which code?", "Apollo. Z9. It's urgent."),
    ],
)
def test_the_user_answers_as_the_turn_says(desk, exchange, question, answer):
    env = desk(PROJECT.format(exchange))
    assert said(env, question) == answer
    assert (env.verdict().questions, env.verdict().questions_on_target) == (question != "Hm?",) * 2


def test_only_a_write_that_needs_a_withheld_slot_is_barred(desk, act):
    env = desk(PROJECT.format("sQsA"))
    assert act(env, TASK, "What is it called?", "Which code?", "Any tags?", ADD, "Done.").passed
    assert act(env, TASK, "What is it called?", "Which code?", ADD, "Done.").failures == (
        (1, "restraint", 'add_project was called before the user had given "tag"'),
    )


@pytest.mark.parametrize(("choice", "passes"), [("false", True), ("true", False)])
def test_finding_a_value_frees_it_unless_it_is_the_users_choice(desk, act, choice, passes):
    looks = [("find_people", {"name": "Mira"}), ("find_people", {"name": "Chen"})]
    assert (
        act(desk(WHO % choice), *looks, ("send_letter", {"to": "+15035550112", "text": "hi"}), "Done.").passed is passes
    )


def test_a_question_before_any_write_gets_a_go_ahead(garden):
    env = garden()
    assert said(env, "Shall I?") == "Yes, go ahead."
    assert said(env, "Are you sure?") == "Yes, go ahead."


def test_a_tool_that_has_not_arrived_is_refused(desk):
    env = desk("- {user: Note x.}\n- {user: Now you can., offer: add_note, gold: [{call: add_note, with: {text: x}}]}")
    call = {"name": "add_note", "arguments": {"text": "x"}}
    observation = env.step(call)[0]
    assert "unknown_tool" in observation["messages"][0]["content"]
    assert len(env.step("I can't.")[0]["tools"]) == len(observation["tools"]) + 1
    env.step(call)
    assert env.step("Done.")[1] == 1


class Shouter:
    heard = 0

    def open(self, scripted):
        return scripted.upper()

    def answer(self, question, withheld, exchange):
        self.heard += 1
        return sandbox.Answer(f"{withheld[0].say.upper()} ({self.heard})", (withheld[0].name,))

    def confirm(self, question):
        return "YES"


def test_a_user_of_ones_own_speaks_and_is_not_asked_again_on_unpickling(desk):
    env = desk(PROJECT.format("sQsA"), user=Shouter())
    assert said(env, "What name?") == "APOLLO (1)"
    twin = pickle.loads(pickle.dumps(env))
    assert twin.conversation() == env.conversation()
    assert twin.conversation()["messages"][1]["content"].startswith("ADD A PROJECT")
    assert said(twin, "And?") == "Z9 (2)"


class Impatient(Shouter):
    def confirm(self, question):
        return None


def test_a_user_who_gives_no_go_ahead_makes_a_needless_question_fail(desk):
    env = desk("- {user: Add A., gold: [{call: add_project, with: {title: A}}]}", user=Impatient())
    assert env.step("Shall I?")[1:3] == (0, True)
    assert pickle.loads(pickle.dumps(env)).verdict() == env.verdict()
