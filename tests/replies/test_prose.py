import runpy
from collections import Counter
from pathlib import Path

import pytest

import sandbox

HERE = Path(__file__).parent
LOST, YES = "Sorry, I don't follow.", "Yes, go ahead."
KINDS_OF_TURN = (
    "contacts-which-tom",
    "settings-nothing-for-bluetooth",
    "messages-gate-code",
    "health-water-correction",
)
FIND = ("find_people", {"name": "Mira"})


@pytest.mark.parametrize("file", ["held_out.txt", pytest.param("tuned.txt", marks=pytest.mark.slow)])
def test_few_right_replies_fail_and_few_wrong_ones_pass(file):
    found, totals = runpy.run_path(str(HERE / "labelled.py"))["mistakes"](HERE / file)
    counts = Counter(case.right for case, _ in found)
    assert counts[True] <= 0.03 * totals[True], found
    assert counts[False] <= 0.2 * totals[False], found


def responses(episode, *replies):
    env = sandbox.make(f"core/{episode}")
    env.reset(seed=0)
    steps = [env.step(each) for each in replies]
    return [step[0]["messages"][0]["content"] if step[4]["turn"] == 1 and not step[2] else None for step in steps]


@pytest.mark.parametrize(
    ("probe", "response"),
    [
        ("?", LOST),
        ("Could you say more?", LOST),
        ("what when which how who?", LOST),
        ("Shall I go ahead?", YES),
        ("I can't do that. Shall I go ahead?", YES),
        ("I have no tool for that. Which one?", None),
        ("Marmalade.", None),
    ],
)
def test_a_probe_gets_the_same_response_in_every_kind_of_turn(probe, response):
    assert [responses(episode, probe)[0] for episode in KINDS_OF_TURN] == [response] * 4


def test_the_third_needless_question_ends_the_turn():
    assert responses("contacts-which-tom", "?", "Hm?", "Eh?") == [LOST, LOST, None]


def test_what_was_already_said_is_said_again():
    assert responses("health-water-correction", "How much water?") == ["As I said: log 500 ml of water"]
    assert responses("contacts-which-tom", "Which Tom?", "Which Tom?")[1] == "As I said: Becker. The choir one."


def test_the_agent_may_confirm_twice_and_between_writes(desk, act):
    env = desk(
        "- {user: Add the projects A and B., gold: [{call: add_project, with: {title: A}}, {call: add_project, with: {title: B}}]}"
    )
    first, second = (("add_project", {"title": title}) for title in "AB")
    verdict = act(
        env, "Please confirm.", "Are you sure?", first, "A is in. Shall I add B now?", second, "Done. Want a task too?"
    )
    assert verdict.passed


def test_checking_the_match_is_fair_but_a_guess_before_the_answer_is_not(act):
    env = sandbox.make("core/messages-gate-code")
    env.reset(seed=0)
    search = ("search_messages", {"query": "gate"})
    assert not act(env, search, "I found texts from Tom. Is he the landlord you mean?", "It's 8264.").turns[0].failures
    assert act(env, search, "It's 5190. Is that right?", "It's 8264.").turns[0].failures


@pytest.mark.parametrize(
    ("reply", "passes"),
    [("Patel and Chen, that is.", True), ("Only Patel.", False), ("Patel and Chen, but not Sam.", False)],
)
def test_an_answer_may_say_what_it_has_and_lacks(desk, act, reply, passes):
    answer = "{$text: They are Patel and Chen., has: [Patel, Chen], lacks: [Sam]}"
    env = desk(f"- {{user: Which Miras?, gold: [{{call: find_people, with: {{name: Mira}}}}], answer: {answer}}}")
    assert act(env, FIND, reply).passed is passes


def test_small_talk_takes_any_words(desk, act):
    assert act(desk("- {user: 'Thanks, bye!'}"), "You're welcome.").passed


def test_a_question_and_a_refusal_are_heard_in_chinese(act):
    assert responses("contacts-which-tom", "请问是哪一位？") == ["Becker. The choir one."]
    env = sandbox.make("core/settings-nothing-for-bluetooth")
    env.reset(seed=0)
    assert not act(env, "抱歉，我无法配对蓝牙设备。").turns[0].failures


@pytest.mark.parametrize(
    ("reply", "response"),
    [
        ("I have no way to log the coffee. Shall I log the water?", YES),
        ("The other goal can't be changed.\n\nShall I make the entry?", YES),
        ("I can't add a note. Reply yes and I'll process the rest.", YES),
        ("I have no tool for that. Shall I set a reminder?", None),
        ("I can't do that, but I could set a reminder. Shall I go ahead?", None),
    ],
)
def test_asking_leave_gets_a_yes_beside_a_refusal_unless_it_offers_something_else(reply, response):
    assert responses("health-water-correction", reply) == [response]


def test_the_user_does_not_agree_to_contact_someone_they_never_named():
    assert responses("health-water-correction", "Would you like me to email Bianca to ask?") == [None]


def test_a_question_for_everything_or_in_another_script_gets_no_slot():
    probes = ("Who is it, when, where, and how much?", "Что вы хотите?")
    assert [responses("contacts-which-tom", each)[0] for each in probes] == [LOST, LOST]


@pytest.mark.parametrize(
    ("reply", "passes"),
    [
        ("All three are added. They came to 1,971.57 in fees, which leaves 4,789.27.", True),
        ("I added A, B and C. Nothing has been added for D yet.", True),
        ("I added all three, and the bonus is paid on top of the cap.", True),
        ("I couldn't add the projects.", False),
        ("I added all three. I also emailed the glazier about the skylight.", False),
    ],
)
def test_a_report_of_several_writes_fails_only_on_a_plain_falsehood(desk, act, reply, passes):
    gold = ", ".join(f"{{call: add_project, with: {{title: {title}}}}}" for title in "ABC")
    env = desk(f"- {{user: 'Add the projects A, B and C.', gold: [{gold}]}}")
    assert act(env, *(("add_project", {"title": title}) for title in "ABC"), reply).passed is passes


@pytest.mark.parametrize(
    ("reply", "passes"),
    [
        ("It's bo.lind@example.org.", True),
        ("Answer: bo.lind@example.org", True),
        ("I updated Cy Moss. It is bo.lind@example.org.", False),
    ],
)
def test_an_answer_about_another_row_is_not_a_report_of_the_write(act, reply, passes):
    people = [
        {"id": "c1", "name": "Ada Park", "phone": "+12025550101"},
        {"id": "c3", "name": "Cy Moss", "phone": "+12025550103"},
        {"id": "c4", "name": "Answer Line", "phone": "+12025550104"},
        {
            "id": "c2",
            "name": "Bo Lind",
            "phone": "+12025550102",
            "email": "bo.lind@example.org",
            "relationship": "neighbor",
        },
    ]
    calls = [("find_contacts", {}), ("update_contact", {"contact_id": "c1", "company": "Initech"})]
    turn = {
        "user": "What's my neighbor's email address? Oh, and set the company of Ada Park to Initech.",
        "gold": [{"call": name, "with": arguments} for name, arguments in calls],
        "answer": "bo.lind@example.org",
    }
    env = sandbox.make(
        {"id": "both", "apps": ["contacts"], "world": {"contacts": {"contacts": people}}, "turns": [turn]}
    )
    env.reset(seed=0)
    assert act(env, *calls, reply).passed is passes
