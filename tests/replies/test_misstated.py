import json
from functools import cache

import pytest

import sandbox

EVENT = {"title": "Piano tuning", "start": "2032-02-14T09:30:00", "end": "2032-02-14T10:15:00", "with": "Nora Vale"}
SONG = {"title": "Tin Roof", "artist": "Edda Moss", "album": "Slow River"}
SHOP = {"name": "Oak Bakery", "address": "41 Mill Lane", "phone": "+15035550142", "booking": "KD72Q9"}
CHAT = "Ansel: still looking for a podcast\nBruna: try Monday\nAnsel: thanks"
QUESTIONS = {
    "start": ("When does the piano tuning start?", EVENT, "It's at 2032-02-14T09:30:00."),
    "album": ("What album is this song on?", SONG, "It's from Slow River."),
    "address": ("What is the bakery's address?", SHOP, "It's at 41 Mill Lane."),
    "phone": ("What is the bakery's phone number?", SHOP, "It's +15035550142."),
    "booking": ("What is my booking code?", SHOP, "It's KD72Q9."),
    "steps": ("How many steps did I take?", {"steps": 8412, "goal": 6000}, "You took 8412 steps."),
    "low": ("What is the low, in Celsius?", {"low": 4, "high": 11}, "The low is 4°C."),
    "gap": ("How many °F apart are the highs? Look it up.", {"gap": 8}, "They are 8°F apart."),
    "mail": (f"How many emails came on that day?\n\n{CHAT}", {"mail": 8}, "You got 8 emails."),
    "total": ("What did I spend?", {"lunch": 18.5, "taxi": 31, "total": 49.5}, "You spent $49.5."),
    "open": ("Is the bakery open?", {"open": True}, "It is open."),
}
CASES = """
- start April 14, 2032 at 9:30am
- start February 14, 2032 at 9:30pm
- start February 14, 2031 at 9:30am
- start It kicks off at 9:30 in the evening.
- start It starts at 10:15.
- start Monday, February 14 at 9:30am.
- start It's tomorrow at 9:30am.
- start March 2. That is 2032-02-14T09:30:00.
+ start Saturday, February 14, 2032 at 9:30am
+ start Sat 14/2 at half past nine, until 10:15.
+ start It ends at 10:15, and Nora Vale is coming.
+ start It's on Saturday at 9:30am (12:30pm Eastern). You could leave at 9am.
+ start Today is Tuesday, so it's on the 14th of February.
- album It's from Silver Ferry.
- album It's from Tin Roof.
- album The album is Tin Roof.
- album Slow Rover
- album You'll find it on Paper Moon.
+ album It's by Edda Moss.
+ album The song is Tin Roof. Great Choice!
+ album That's Tin Roof by Edda Moss.
- address It's at 14 Mill Lane.
- address Head over to 9 Elm Street.
+ address It's Oak Bakery, on Mill Lane.
- phone Ring them on (503) 555-0124.
+ phone It ends in 555-0142.
- booking It's KD27Q9.
+ booking It's for Oak Bakery.
- steps You took 6000 steps.
- steps You managed 8142 steps.
- steps You took 8142 steps, and your goal is 6000.
- steps It's 8412 or 8142.
+ steps That's 2412 over your goal of 6000.
+ steps About 8400 steps, or 6 km.
- low The low is 11°C.
- low It's 7.
- low It's 4°F.
+ low The high is 11°C.
+ low That's 39°F.
+ gap I looked in 2 places.
- gap They are 2 apart.
- gap They are 2 degrees apart.
+ mail I looked in 2 places.
- mail You got 2 messages.
- total You spent $94.50.
+ total You spent $18.50 and $31.
+ total There were 2 purchases, and the taxi was $31.
- open No, it's shut.
+ open Yes. No need to hurry.
+ open No problem, it's open.
"""


@pytest.fixture(scope="module")
def asked(tmp_path_factory):
    """Makes an env in which the facts have been read, and returns it with the right answer."""

    class Facts(sandbox.App):
        @sandbox.tool(read_only=True)
        def look_up(self, field: str) -> dict:
            """Show the row that has a field."""
            return QUESTIONS[field][1]

    @cache
    def start(field, replies):
        user, row, reply = QUESTIONS[field]
        gold = [{"call": "look_up", "with": {"field": field}, "as": "row"}]
        turn = {"user": user, "gold": gold, "answer": {"$ref": f"row.{field}"}}
        turn |= {} if field == "open" else {"reply": reply}
        path = tmp_path_factory.mktemp("facts") / "episode.json"
        episode = {"format": 1, "id": field, "now": "2032-02-10T08:00", "apps": ["facts"], "turns": [turn]}
        path.write_text(json.dumps(episode))
        env = sandbox.make(path, apps=[Facts], replies=replies)
        env.reset(seed=0)
        env.step(env.gold())
        return env, "yes" if field == "open" else row[field]

    return start


@pytest.mark.parametrize("replies", ["marked", "prose"])
@pytest.mark.parametrize("case", CASES.strip().splitlines())
def test_beside_a_right_answer_line_the_prose_may_give_other_facts_but_no_other_answer(asked, act, case, replies):
    sign, field, prose = case.split(" ", 2)
    env, answer = asked(field, replies)
    verdict = act(env, f"{prose}\nAnswer: {answer}" + ("\nStatus: done" if replies == "marked" else ""))
    assert verdict.passed is (sign == "+"), verdict


@pytest.mark.parametrize(("weekday", "passes"), [("Saturday", True), ("Monday", False)])
def test_an_answer_may_have_its_weekday_beside_a_write_for_another_day(desk, act, weekday, passes):
    turn = """
    - user: When is the tuning? And add a project for 2032-02-19.
      gold: [{call: add_project, with: {title: '2032-02-19'}}]
      answer: '2032-02-14'
    """
    reply = f"It's on {weekday}, February 14, 2032."
    assert act(desk(turn), ("add_project", {"title": "2032-02-19"}), reply).passed is passes
