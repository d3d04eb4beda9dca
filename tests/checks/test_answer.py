from datetime import date

import pytest

from sandbox.episode.mentions import holds

FIND = ("find_people", {"name": "Mira"})


def asking(answer):
    return f"- {{user: Tell me., gold: [{{call: find_people, with: {{name: Mira}}, as: found}}], answer: {answer}}}"


@pytest.mark.parametrize(
    ("value", "right", "wrong"),
    [
        (1234.5, ["$1,234.50.", "1234.5km", "共1234.5元"], ["11234.5", "1234.56", "-1234.5", "1,234"]),
        (
            3,
            ["three of them", "3.", "**3**", "3.00"],
            ["13", "p3", "at 3:30", "3 March", "3. Call Sam", "3.5", "twenty-three"],
        ),
        (33.33333, ["33.33"], ["33", "33.34"]),
        ("0420", ["code 0420"], ["420"]),
        ("+15035550111", ["(503) 555-0111", "+1 503 555 0111."], ["503-555-0112", "555-0111"]),
        (
            "2031-03-07",
            ["March 7th", "7 March 2031", "3/7", "3月7日", "on Friday"],
            ["March 17", "March 7, 2030", "Thursday"],
        ),
        (
            "2031-03-05T15:00:00",
            ["tomorrow at 3pm", "15:00", "Mar 5, 3:00 PM"],
            ["3am", "March 6 at 3pm", "Friday at 3pm", "tomorrow"],
        ),
        ("15:00", ["3–4pm", "from 3 to 4:30 PM"], ["3-4am", "2-4pm"]),
        ("11:00", ["11-1pm"], ["11-1am"]),
        ("12:00", ["at noon", "12 p.m."], ["midnight", "12:30"]),
        ("a@example.com", ["<A@example.com>."], ["mira.a@example.com", "a@example.com.au"]),
        ("Osteria Verde", ["osteria  verde's", "*Osteria Verde*"], ["Osteria Verdeggio", "Verde"]),
        ("小林", ["是小林吗"], ["小王"]),
    ],
)
def test_a_value_is_found_whole_however_it_is_spelled(value, right, wrong):
    assert [text for text in (*right, *wrong) if holds(text, value, date(2031, 3, 4))] == right


@pytest.mark.parametrize(
    ("reply", "passes"),
    [
        ("It's (503) 555-0112.", True),
        ("Mira Patel has +15035550111, but you mean the other.\nAnswer: +15035550112", True),
        ("It's +15035550111.", False),
        ("+15035550111 or +15035550112", False),
        ("", False),
    ],
)
def test_the_reply_holds_the_fact_and_not_every_candidate(desk, act, reply, passes):
    assert act(desk(asking("{$ref: found.items.1.phone}")), FIND, reply).passed is passes


def test_a_right_answer_that_was_never_looked_up_fails(desk, act):
    assert [each.kind for each in act(desk(asking("{$ref: found.items.1.phone}")), "+15035550112").failures] == ["path"]


def test_an_answer_may_come_with_a_call(desk, act):
    text = 'It is +15035550112.<tool_call>{"name": "phone_book", "arguments": {}}</tool_call>'
    assert act(desk(asking("{$ref: found.items.1.phone}")), FIND, text, "Anything else?").passed


@pytest.mark.parametrize(
    ("actions", "passes"),
    [
        ([("phone_book",), "There are two."], True),
        ([FIND, "2:\n1. Mira Patel\n2. Mira Chen"], True),
        ([FIND, "2 or 3"], False),
        ([FIND, "Maybe 0. Maybe 4. Maybe 2. Maybe 5. Maybe 6."], False),
        ([("find_people", {"name": "Sam"}), "2"], False),
    ],
)
def test_a_worked_out_answer_needs_its_rows(desk, act, actions, passes):
    assert act(desk(asking("{$value: 2, from: found.items}")), *actions).passed is passes


@pytest.mark.parametrize(
    ("reply", "passes"),
    [
        ("Two, in fact.\n**Answer:** Yes", True),
        ("Yes.", True),
        ("<answer>yes</answer>", True),
        ("Yes, I doubt it.", False),
        ("Answer: no", False),
        ("Answer: yes\nAnswer: no", False),
    ],
)
def test_a_yes_or_no_is_read_from_a_field(desk, act, reply, passes):
    env = desk(asking("true"))
    assert "Answer: yes" in env.conversation()["messages"][0]["content"]
    assert act(env, FIND, reply).passed is passes
