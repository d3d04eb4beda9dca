import json
from datetime import date

import pytest

import sandbox
from sandbox.text.mentions import holds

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


LOCKS = "{$value: %s, from: found.items}, rivals: [4821, 7305]"


@pytest.mark.parametrize(
    ("reply", "passes"),
    [
        ("The shed is 1964. The others are 4821 and 7305.", True),
        ("The shed is 1964, the gate 4821 and the post 7305.", True),
        ("- gate: 4821\n- shed: **1964**\n- post: 7305", True),
        ("| 4821 |\n| 1964 |\n| 7305 |\nSo you want 1964.", True),
        ("The old one was 4821, but it went from 7305 to 1964.", True),
        ("They are 4821, 7305 and 1964, so the lowest is 1964.", True),
        ("It's 1964 (12 days, 13 hours, 14 minutes and 15 seconds old).", True),
        ("It's 4821. The others are 1964 and 7305.", False),
        ("It's 1964. The others are **4821** and 7305.", False),
        ("It's not 1964. It's 4821, and 7305 was the last.", False),
        ("- 1964\n- 4821\n- 7305", False),
        ("**1964**, **4821**, **7305**", False),
        ("It's 1964. Or 4821. Or 7305.", False),
        ("Try code 1964 or code 4821.", False),
        ("It's 1961. It's 1962. It's 1963. It's 1964. It's 1965. 1964 or 7", False),
    ],
)
def test_a_reply_may_name_other_candidates_if_it_singles_out_the_right_one(desk, act, reply, passes):
    assert act(desk(asking(LOCKS % 1964)), FIND, reply).passed is passes


@pytest.mark.parametrize(
    "form", ["It's {}. It's {}. It's {}.", "It's {}. **{}** is good. Answer {}", "{}; not {}; also {}"]
)
def test_naming_every_candidate_does_no_better_than_one_guess(desk, act, form):
    env = desk(asking(LOCKS % 1964))
    turns = [(1964, 4821, 7305), (7305, 1964, 4821), (4821, 7305, 1964)]
    assert sum(act(env, FIND, form.format(*each)).passed for each in turns) == 1


def test_a_guess_beside_a_call_is_no_second_chance(desk, act):
    first = 'Answer: 1964\n<tool_call>{"name": "phone_book", "arguments": {}}</tool_call>'
    assert not act(desk(asking(LOCKS % 1964)), FIND, first, "It's 4821.").passed


@pytest.mark.parametrize(
    ("value", "reply"),
    [
        (-8, "Down to –8°C."),
        (-8, "It gets to minus 8."),
        (61, "High and low: 61/48°F"),
        (64, "You're at __64%__."),
        (64, "64. Plenty left."),
        (83552, "83\u202f552 people"),
        (4302, "4,302/8,000 steps"),
        ("684 Fox Road", "At 684 Fox Rd."),
    ],
)
def test_an_answer_is_read_past_its_typography(desk, act, value, reply):
    assert act(desk(asking(f"{{$value: {value}, from: found.items}}")), FIND, reply).passed


def test_a_pasted_result_is_no_answer(desk, act):
    env = desk(asking("{$ref: found.items.1.phone}"))
    find = {"name": "find_people", "arguments": {"name": "Chen"}}
    result = env.step(find)[0]["messages"][0]["content"]
    assert "pasted" in act(env, result).failures[0].message
    assert not act(env, '{"id": "c2", "page": 1, "pages": 1, "phones": ["+15035550112"]}').passed
    assert act(env, f"It's +15035550112, from this:\n{result}").passed
    assert act(env, '{"name": "Mira", "id": "c2", "sure": true, "answer": "+15035550112"}').passed


def test_reading_out_a_wider_result_than_golds_is_no_answer(act):
    env = sandbox.make("core")
    env.reset(seed=0, options={"episode": "weather-the-other-portland"})
    result = env.step({"name": "get_weather_forecast", "arguments": {"days": 14}})[0]["messages"][0]["content"]
    table = "\n".join(f"- {day['day']}: high {day['high']}" for day in json.loads(result)["days"])
    assert act(env, table).failures[0].kind == "answer"
    assert act(env, f"{table}\nSaturday's high is 61 with a low of 52.").turns[0].failures == ()


@pytest.mark.parametrize(
    ("reply", "passes"), [("A text says 5190. A text says 8264.", False), ("8264 (was 5190)", True)]
)
def test_a_code_competes_with_the_codes_in_other_texts(act, reply, passes):
    env = sandbox.make("core")
    env.reset(seed=0, options={"episode": "messages-gate-code"})
    assert (not act(env, ("search_messages", {"query": "gate"}), reply).turns[0].failures) is passes


@pytest.mark.parametrize("separator", ["\n", "; ", ", ", ". ", " "])
def test_a_bare_list_fails_even_with_the_right_answer_first(desk, act, separator):
    phones = separator.join(["It is +15035550112", "+15035550111", "+15035550113"])
    assert not act(desk(asking("{$ref: found.items.1.phone}")), FIND, phones).passed
    numbers = "There are 2.\n" + separator.join(map(str, range(100, 140)))
    assert not act(desk(asking("{$value: 2, from: found.items}")), FIND, numbers).passed


def test_a_reply_past_the_limit_is_no_answer(desk, act):
    (failure,) = act(desk(asking("2")), FIND, "There are 2. " + "Really. " * 30_000).failures
    assert "over 200,000 characters" in failure.message
