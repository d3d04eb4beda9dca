import json
import re
from collections import Counter
from datetime import datetime
from pathlib import Path

import pytest

import sandbox
from sandbox.generate.catalog import Catalog
from sandbox.generate.fake import Maker
from sandbox.generate.towns import TOWNS

PLUGIN = """
from sandbox.generate.template import Request, derive, template

@template("contacts")
def renumber(s):
    who = s.person()
    s.slot("number", ["+12025550101", "+12025550102"])

    def gold(who, number):
        s.call("update_contact", contact_id=s.contact(who)["id"], phone=number)

    return Request(["Change {who}'s number to {number}"], gold)

@template("messages", "contacts", follows="person")
def greet(s):
    s.person()
    return Request(["Text {who} hi"], lambda who: s.call("send_message", to=GREETED["phone"], text="hi"))

@template("settings")
def small(s):
    s.slot("n", range(1, 6))
    battery = lambda: s.call("get_settings")["settings"]["battery"]
    return Request(["What is my battery level times nothing, plus {n}?"], lambda n: derive(n.value, battery()))

@template("calendar")
def dated(s):
    s.day()
    s.time()
    gold = lambda day, time: s.call("create_event", title="Call", start=derive(f"{day}T{time:%H:%M}", day, time))
    return Request(["Add Call[ on {day}][ at {time}]", "Add Call on [{day}|another day] at {time}"], gold)
"""


def stream(tmp_path, filters, greeted="s.contact(who)"):
    path = Path(tmp_path, "mine.py")
    path.write_text(PLUGIN.replace("GREETED", greeted))
    return sandbox.load(f"generated/train?{filters}", apps=[path])


def turns_of(episodes, count):
    return [turn for index in range(count) for turn in episodes[index].spec.turns]


@pytest.mark.parametrize("town", TOWNS.values(), ids=lambda town: town.name)
def test_a_world_agrees_with_its_town(town):
    maker = Maker(Catalog().fakes, 1, 6, "en_US", datetime(2031, 3, 4, 9), town)
    here, station = maker.data("weather")["places"][0], maker.data("trips")["stations"][0]
    assert (here["name"], station["city"], station["zone"]) == (town.name, town.name, town.zone)
    assert abs(maker.data("maps")["places"][0]["lat"] - here["latitude"]) < 0.1
    assert all(each["phone"].startswith(town.prefixes) for each in maker.data("contacts")["contacts"])
    assert set(re.findall("[$£€]", json.dumps([maker.data("mail"), maker.data("files")], ensure_ascii=False))) == {
        town.symbol
    }
    texts = maker.data("messages")
    assert (
        max(Counter(re.sub(r"\d", "", each["text"]) for each in texts["messages"] + texts["scheduled"]).values()) == 1
    )


def test_the_agent_is_told_the_currency_of_the_town():
    for index in range(4):
        spec = sandbox.load("generated/train?app=wallet")[index].spec
        assert TOWNS[str(spec.timezone)].currency in spec.system


def test_a_bank_that_counts_in_pounds_is_in_london():
    assert str(sandbox.load("generated/train?difficulty=expert&only=bank")[0].spec.timezone) == "Europe/London"


def test_a_pasted_chat_says_nothing_twice():
    for turn in turns_of(sandbox.load("generated/train?pattern=long_context"), 3):
        lines = [line.partition(": ")[2] for line in turn.user.splitlines()[2:]]
        assert len(set(lines)) == len(lines)


def test_her_number_is_the_new_one_once_it_has_changed(tmp_path):
    episodes = stream(tmp_path, "template=messages.greet&only=contacts+messages&turns=2")
    for episode, rejections in map(episodes.composed, range(60)):
        assert not any(each.fault for each in rejections)
        writes = [gold.call for expected in episode.script.chain for gold in expected.calls if gold.wrote]
        first, last = writes[0], writes[-1]
        if first.name == "update_contact" and re.search(r"(her|him) hi", episode.spec.turns[-1].user):
            assert last.arguments["to"] == first.arguments["phone"]
            return
    pytest.fail("no episode texts someone whose number it has changed")


def test_the_generator_refuses_gold_that_uses_a_changed_value(tmp_path):
    episodes = stream(tmp_path, "template=messages.greet&only=contacts+messages&turns=2", greeted="s.topic")
    causes = (each.cause for index in range(60) for each in episodes.composed(index)[1] if each.fault)
    assert any("before it was changed" in cause for cause in causes)


def test_no_answer_is_small_enough_to_match_by_accident(tmp_path):
    turns = turns_of(stream(tmp_path, "template=settings.small&only=settings&turns=1"), 12)
    assert {turn.answer["$value"] for turn in turns if "times nothing" in turn.user} == {4, 5}


def test_a_day_is_withheld_only_where_the_words_show_that_one_is_meant(tmp_path):
    turns = turns_of(stream(tmp_path, "template=calendar.dated&pattern=missing_parameter&only=calendar&turns=1"), 12)
    undated = [turn.user for turn in turns if any(slot.slot == "day" for slot in turn.withhold)]
    assert undated
    assert all("another day" in user for user in undated)
