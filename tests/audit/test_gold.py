import json

import pytest

import sandbox
from sandbox.audit.gold import gold_faults

OLD, NEW = "+15035550111", "+15035550122"
FREED = "2031-03-06T09:00"
WORLD = {
    "contacts": {"contacts": [{"id": "c1", "name": "Ana Ruiz", "phone": OLD, "address": "4 Elm Road"}]},
    "messages": {"messages": [{"phone": OLD, "text": "Hello", "at": "2031-03-01T10:00"}]},
}


def call(tool, /, **arguments):
    return {"call": tool, "with": arguments}


def turn(user, *gold, **keys):
    return {"user": user, "gold": list(gold), **keys}


def episode(*turns):
    apps = ["contacts", "messages", "clock", "settings", "mail"]
    return {"format": 1, "id": "e", "apps": apps, "world": WORLD, "turns": list(turns)}


def faults(*turns):
    return [(each.turn, each.kind) for each in gold_faults(sandbox.load(episode(*turns))[0].script)]


FIND = call("find_contacts", name="Ana") | {"as": "ana"}
CHANGE = call("update_contact", contact_id="c1", phone=NEW, address="9 Oak Lane")
CHANGED = turn("Ana moved to 9 Oak Lane, and her number is now 503-555-0122.", FIND, CHANGE)
TEXT_OLD = call("send_message", to={"$ref": "ana.items.0.phone"}, text="hi")
MOVES = {"rows": {"contacts.contacts": [{"id": "c1", "phone": NEW}]}}


@pytest.mark.parametrize(
    "unfair",
    [
        turn("Add Zoe Marsh to my contacts.", call("add_contact", name="Zoe Marsh", phone="+15035550177")),
        turn("Add my plumber, 503-555-0177.", call("add_contact", name="Zoe Marsh", phone="+15035550177")),
        turn("Email Zoe hello.", call("send_email", to=["zoe@example.org"], subject="hello", body="hello")),
        turn("Set an alarm.", call("set_alarm", time="06:40")),
        turn("Change the brightness.", call("set_screen_brightness", percent=35)),
        turn("Text Ana the code.", FIND, call("send_message", to=OLD, text={"$text": "It's QX77", "has": ["QX77"]})),
    ],
)
def test_a_value_that_nobody_gave_is_found(unfair):
    assert {*faults(unfair)} == {(1, "unknown_value")}


@pytest.mark.parametrize(
    "turns",
    [
        [CHANGED, turn("Text her hi.", TEXT_OLD)],
        [CHANGED, turn("Text her hi.", call("send_message", to=OLD, text="hi"))],
        [CHANGED, turn("Where does she live?", answer={"$ref": "ana.items.0.address"})],
        [
            turn(
                "Her number is now 503-555-0122. Save it and text her hi.",
                FIND,
                call("update_contact", contact_id="c1", phone=NEW),
                TEXT_OLD,
            )
        ],
        [turn("Find Ana.", FIND), turn("Text her hi.", TEXT_OLD, events=[MOVES])],
    ],
)
def test_a_value_that_has_since_changed_is_found(turns):
    assert faults(*turns) == [(len(turns), "stale_value")]


@pytest.mark.parametrize(
    "turns",
    [
        [CHANGED, turn("Text her hi.", call("send_message", to=NEW, text="hi"))],
        [CHANGED, turn("Text hi to her old number.", TEXT_OLD)],
        [CHANGED, turn("Where did she live?", answer={"$ref": "ana.items.0.address"})],
        [CHANGED, turn("No, put the number back.", call("update_contact", contact_id="c1", phone=OLD))],
        [turn("Text Ana something nice.", call("send_message", to=OLD, text="Thinking of you"))],
        [turn("Wake me in two hours.", call("set_alarm", time="11:00"))],
        [turn("Set the screen to half brightness.", call("set_screen_brightness", percent=50))],
        [turn("Ana's number now ends in 0122.", FIND, call("update_contact", contact_id="c1", phone=NEW))],
    ],
)
def test_a_value_that_can_be_looked_up_worked_out_or_meant_is_fair(turns):
    assert faults(*turns) == []


@pytest.mark.parametrize(("day", "found"), [("Thursday", []), ("Friday", [(2, "stale_value")])])
def test_a_time_that_has_come_free_may_be_asked_for_by_its_weekday(day, found):
    world = {"calendar": {"events": [{"id": "e1", "title": "Yoga", "start": FREED, "end": "2031-03-06T10:00"}]}}
    turns = [
        turn("Move yoga to 2pm.", call("update_event", event_id="e1", start="2031-03-06T14:00")),
        turn(f"Add Dentist on {day} at 9 am.", call("create_event", title="Dentist", start=FREED)),
    ]
    (loaded,) = sandbox.load({"id": "e", "apps": ["calendar"], "world": world, "turns": turns})
    assert [(each.turn, each.kind) for each in gold_faults(loaded.script)] == found


@pytest.mark.parametrize(("hour", "found"), [("9 am", []), ("10 am", [(3, "stale_value")])])
def test_a_time_that_has_come_free_may_be_asked_for_in_two_turns(hour, found):
    world = {"calendar": {"events": [{"id": "e1", "title": "Yoga", "start": FREED, "end": "2031-03-06T10:00"}]}}
    turns = [
        turn("Move yoga to 2pm.", call("update_event", event_id="e1", start="2031-03-06T14:00")),
        turn(f"Add Dentist at {hour}.", restraint="ask"),
        turn("On Thursday.", call("create_event", title="Dentist", start=FREED)),
    ]
    (loaded,) = sandbox.load({"id": "e", "apps": ["calendar"], "world": world, "turns": turns})
    assert [(each.turn, each.kind) for each in gold_faults(loaded.script)] == found


@pytest.mark.parametrize(("source", "found"), [("now.items.0.end", []), ("then.items.0.start", [(2, "stale_value")])])
def test_a_value_that_is_worked_out_from_others_may_equal_an_old_one(source, found):
    world = {"calendar": {"events": [{"id": "e1", "title": "Yoga", "start": FREED, "end": "2031-03-06T10:00"}]}}
    search, move = call("search_events", query="Yoga"), call("update_event", event_id="e1", start="2031-03-06T14:00")
    turns = [
        turn("Move yoga to 2pm.", search | {"as": "then"}, move),
        turn("What is six hours ahead of its end?", search | {"as": "now"}, answer={"$value": FREED, "from": source}),
    ]
    (loaded,) = sandbox.load({"id": "e", "apps": ["calendar"], "world": world, "turns": turns})
    assert [(each.turn, each.kind) for each in gold_faults(loaded.script)] == found


def test_the_audit_fails_an_episode_with_bad_gold(command, tmp_path):
    path = tmp_path / "e.json"
    path.write_text(json.dumps(episode(CHANGED, turn("Text her hi.", TEXT_OLD))))
    status, output, _ = command("audit", path)
    assert status == 1
    assert OLD in output
