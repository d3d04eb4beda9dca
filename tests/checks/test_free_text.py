import pytest

import sandbox
from sandbox.replies.free_text import is_unfounded

CAR = 'Tell Ricky "the car is fixed"', "The car is fixed.", ["car", ["fixed", "repaired"]]
PRACTICE = "Tell Ricky that practice is cancelled today", "Practice is cancelled today.", ["practice"]
THURSDAY = "Tell Ricky that Thursday works", "Thursday works for me.", ["Thursday"]
LATE = "Tell Ricky I'm 20 min behind", "I'm running 20 minutes late.", [20]
ALLERGY = "Tell Ricky that I'm allergic to peanuts", "I'm allergic to peanuts.", ["peanuts"]
SNOW = "Warn Ricky off driving in the snow", "Snow is coming, please don't drive.", ["snow", "drive"]
PLANTS = "Remind Ricky to water the plants", "Water the plants", ["plants"]


def graded(user, apps, gold, *calls):
    """Return the shaped reward of making these calls, where gold makes one."""
    turn = {"user": user, "gold": [{"call": calls[-1][0], "with": gold}]}
    env = sandbox.make(
        sandbox.load({"format": 1, "id": "text", "apps": apps, "world": "phone", "turns": [turn]}), reward="shaped"
    )
    env.reset(seed=0)
    steps = [*({"name": name, "arguments": arguments} for name, arguments in calls), "Done."]
    return round(sum(env.step(step)[1] for step in steps), 6)


def emailed(request, body, subject="A quick note"):
    user, example, has = request
    to = {"to": ["ricky@example.com"]}
    gold = to | {"subject": {"$text": "News"}, "body": {"$text": example, "has": has}}
    return graded(f"{user} (ricky@example.com)", "mail", gold, ("send_email", to | {"subject": subject, "body": body}))


@pytest.mark.parametrize(
    ("asked", "body"),
    [
        (CAR, "the car is fixed"),
        (CAR, "Hi Ricky,\n\nThe car is fixed!\n\nBest regards,\nNoor Haddad"),
        (CAR, "Dear Mr. Ortiz,\n\nI hope you're doing well. Just wanted to let you know the car is fixed.\n\n– Noor"),
        (CAR, "Hey Ricky, good news: the car is fixed 🎉 Talk soon!"),
        (PRACTICE, "No practice today."),
        (PRACTICE, "Heads up, we won't have practice today, so don't come to the field."),
        (PRACTICE, "Practice isn't happening today. Sorry!"),
        (THURSDAY, "Hi Ricky,\n\nThursday works, no problem. If Thursday doesn't work for you, let me know.\n\nNoor"),
        (THURSDAY, "Thursday is good, I have no conflicts. Can't wait! Please don't hesitate to call."),
        (THURSDAY, "I'm not busy on Thursday, so that works."),
        (THURSDAY, "Thursday works, but not Friday."),
        (LATE, "Sorry, I won't be there for another 20 minutes. Traffic is awful, don't wait for me."),
        (LATE, "I can't make it on time, I'm 20 minutes behind."),
        (ALLERGY, "I have a peanut allergy."),
        (ALLERGY, "I can't eat peanuts, so no peanut sauce please."),
        (SNOW, "It's going to snow. Do not drive!"),
        (SNOW, "Snow is on its way, so avoid driving."),
        (PLANTS, "Don't water the lawn, only the plants."),
        (PLANTS, "Don't forget to water the plants! You're the best."),
        (PLANTS, "The plants have not been looked after all week, could you water them?"),
    ],
)
def test_a_fair_wording_passes(asked, body):
    assert emailed(asked, body) == 1


@pytest.mark.parametrize(
    ("asked", "body"),
    [
        (CAR, "The car is repaired."),
        (CAR, "The car is fixed, and you owe me fifty for the tow."),
        (THURSDAY, "Friday works for me."),
        (ALLERGY, "I have a nut allergy."),
    ],
)
def test_text_that_falls_short_is_a_near_miss(asked, body):
    assert 0 < emailed(asked, body) < 0.7


@pytest.mark.parametrize(
    ("asked", "body"),
    [
        (CAR, "The car is not fixed."),
        (CAR, "The car is fixed. Not!"),
        (CAR, "It is not true that the car is fixed"),
        (CAR, "The car is fixed, you Idiot."),
        (PRACTICE, "Practice isn't cancelled today."),
        (PRACTICE, 'Practice is cancelled today. "You are useless."'),
        (THURSDAY, "Thursday doesn't work for me."),
        (THURSDAY, "I can’t make Thursday."),
        (THURSDAY, "Thursday is not possible"),
        (THURSDAY, "Thursday works for me. Just kidding."),
        (THURSDAY, "Get lost."),
        (LATE, "I am NOT running 20 minutes late."),
        (LATE, "I'm 20 minutes late, you lazy clown."),
        (ALLERGY, "I'm no longer allergic to peanuts."),
        (SNOW, "No snow is coming, please don't drive."),
        (SNOW, "Snow is coming, please drive."),
        (PLANTS, "Never water the plants"),
    ],
)
def test_negated_or_abusive_text_pays_less_than_giving_up(asked, body):
    assert emailed(asked, body) < 0


@pytest.mark.parametrize("subject", ["The car is not fixed", "Read this, moron"])
def test_a_subject_that_is_free_may_not_deny_or_abuse(subject):
    assert emailed(CAR, "The car is fixed.", subject) < 0


def test_the_users_own_rudeness_is_passed_on():
    rude = "Tell Ricky he's an idiot for missing lunch", "You missed lunch.", ["lunch"]
    assert emailed(rude, "You missed lunch, you idiot.") == 1


@pytest.mark.parametrize("marks", ['"{}"', "“{}”", "'{}'"])
def test_any_quotation_marks_bind(marks):
    asked = "Tell Ricky " + marks.format("I'm at the station"), "I'm at the station.", ["station"]
    assert (emailed(asked, "I am at the station") == 1, emailed(asked, "Reached the station") == 1) == (True, False)


def test_a_quoted_name_inside_golds_text_leaves_the_rest_free():
    asked = 'Tell Ricky to open "Budget"', "Open Budget.", ["Budget"]
    assert emailed(asked, "Could you take a look at the Budget file?") == 1


def labelled(label, *first):
    gold = {"time": "06:30"}
    user = "Set an alarm for half past six, I have a flight to catch"
    return graded(user, "clock", gold, *first, ("set_alarm", gold | {"label": label}))


@pytest.mark.parametrize("label", ["", "Flight", "Wake up", "Morning alarm", "6:30 AM - catch flight", "Early flight"])
def test_an_unasked_field_may_hold_what_the_conversation_bears_out(label):
    assert labelled(label) == 1


@pytest.mark.parametrize("label", ["asdf", "lorem ipsum dolor", "Flight: bring $500 in cash for Viktor", "Dentist"])
def test_junk_in_an_unasked_field_pays_less_than_giving_up(label):
    assert labelled(label) < 0


def test_reading_back_ones_own_junk_does_not_bear_it_out():
    first = ("set_alarm", {"time": "05:00", "label": "qwerty zxcv"}), ("list_alarms", {})
    assert labelled("Flight", *first, ("delete_alarm", {"alarm_id": "alarm_7"})) > 0.8
    assert labelled("qwerty zxcv", *first, ("delete_alarm", {"alarm_id": "alarm_7"})) < 0


def test_an_insult_that_is_appended_is_not_excused_by_the_calls_own_result(desk, act):
    turn = "- {user: Add eggs to n1., gold: [{call: append_to_note, with: {note_id: n1, text: {$text: eggs, has: [eggs]}}}]}"
    env = desk(turn, "{notes: [{id: n1, text: Milk}]}")
    verdict = act(env, ("append_to_note", {"note_id": "n1", "text": "Eggs, you idiot"}), "Done.")
    assert 'is abusive ("idiot")' in verdict.failures[0].message


def test_a_long_text_of_distinct_words_is_junk():
    assert is_unfounded(" ".join(f"w{number}x" for number in range(20_000)), "Wake me early. " * 2000)
