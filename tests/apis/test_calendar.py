from datetime import datetime, timedelta
from itertools import pairwise

import pytest
from dateutil import rrule
from hypothesis import given, settings
from hypothesis import strategies as st

MIRA, PRIYA = "mira.chen@example.com", "priya.nair@example.com"
WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
START = "2031-03-05T10:00"


def listed(phone, first, last=None, **options):
    pages = phone.list_events(first_day=first, last_day=last, **options)["pages"]
    found = (phone.list_events(first_day=first, last_day=last, page=page + 1, **options) for page in range(pages))
    return [event for page in found for event in page["items"]]


def starts(phone, title, first, last, **options):
    return [event["start"][5:16] for event in listed(phone, first, last, **options) if event["title"] == title]


def rows(phone):
    return [change.after for change in phone.world.changes()]


def test_a_day_lists_single_repeating_and_all_day_events_in_order(device):
    day = listed(device("calendar"), "2031-03-14")
    assert [event["title"] for event in day] == ["Seattle with Samir", "Design standup", "Train to Seattle"]
    assert (day[0]["end"], day[0]["all_day"]) == ("2031-03-16", True)


def test_a_series_follows_its_own_zone_while_daylight_saving_differs(device):
    phone, span = device("calendar"), ("Berlin sync", "2031-03-05", "2031-04-02")
    assert [start[-5:] for start in starts(phone, *span)] == ["08:00", "09:00", "09:00", "09:00", "08:00"]
    assert {start[-5:] for start in starts(phone, *span, timezone="Europe/Berlin")} == {"17:00"}


def test_a_search_shows_what_is_coming_before_what_is_past(device):
    phone = device("calendar")
    assert [event["id"] for event in phone.search_events(query="dentist")["items"]] == ["v74", "v82"]
    assert phone.search_events(query="mom")["items"][0]["start"] == "2031-04-17"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({}, {"end": "2031-03-05T11:00"}),
        ({}, {"start": "2031-03-05T19:00", "timezone": "Europe/Berlin"}),
        ({}, {"start": "2031-03-05T19:00+01:00", "timezone": "Europe/Berlin"}),
        ({}, {"start": "2031-03-05T18:00:00Z"}),
        ({"all_day": True, "start": "2031-03-05"}, {"start": "2031-03-05T00:00", "end": "2031-03-05T23:59:59"}),
        ({"all_day": True, "start": "2031-03-05"}, {"all_day": True, "start": "2031-03-05T23:30"}),
        ({"repeat": "weekly"}, {"repeat": "weekly", "weekdays": ["wed"], "timezone": "America/Los_Angeles"}),
        ({"repeat": "weekly"}, {"repeat": "weekly", "weekdays": ["wed"], "start": "2031-03-04T10:00"}),
        ({"repeat": "weekly", "every": 2}, {"repeat": "daily", "every": 14}),
        ({"repeat": "daily"}, {"repeat": "weekly", "weekdays": WEEKDAYS}),
        ({"repeat": "yearly"}, {"repeat": "monthly", "every": 12}),
        ({"repeat": "weekly", "count": 4}, {"repeat": "weekly", "until": "2031-03-31"}),
        ({"attendees": [MIRA, PRIYA]}, {"attendees": [PRIYA.upper(), MIRA, MIRA]}),
    ],
)
def test_two_ways_to_describe_an_event_store_the_same_row(device, one, other):
    phones = device("calendar", data={}), device("calendar", data={})
    for phone, arguments in zip(phones, (one, other), strict=True):
        phone.create_event(**{"title": "Talk", "start": START} | arguments)
    assert rows(phones[0]) == rows(phones[1])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"end": "2031-03-05T09:00"}, "after `start`"),
        ({"until": "2031-04-01"}, "need `repeat`"),
        ({"repeat": "monthly", "weekdays": ["mon"]}, "weekly"),
        ({"repeat": "daily", "until": "2031-03-01"}, "that often"),
        ({"repeat": "daily", "until": "2031-04-01", "count": 2}, "not both"),
        ({"timezone": "Europe"}, "IANA"),
        ({"start": "2200-12-31T23:30"}, "before 2200"),
    ],
)
def test_an_impossible_event_is_refused(device, arguments, cause):
    assert cause in device("calendar").refused("create_event", **{"title": "Talk", "start": START} | arguments)


def test_a_new_event_reports_what_it_overlaps(device):
    created = device("calendar").create_event(title="Talk", start="2031-03-05T11:30")
    assert [event["id"] for event in created["overlaps"]] == ["v36"]


def test_a_moved_event_keeps_its_length_and_guests_come_and_go(device):
    phone = device("calendar")
    assert phone.update_event(event_id="v31", start="2031-03-21")["end"] == "2031-03-23"
    moved = phone.update_event(event_id="v36", start="2031-03-07T15:00", invite=["a@example.com"], uninvite=[MIRA])
    assert (moved["end"], moved["attendees"]) == ("2031-03-07T16:00:00", ["a@example.com", PRIYA])
    assert "not invited" in phone.refused("update_event", event_id="v36", uninvite=[MIRA])


def test_moving_one_occurrence_equals_cancelling_it_and_creating_another(device):
    moved, remade = device("calendar"), device("calendar")
    moved.update_event(event_id="v91", occurrence="2031-03-11", start="2031-03-12T19:00")
    hall = "Bellwether Hall, 12 Chapel Walk"
    remade.create_event(title="Choir", start="2031-03-12T19:00", end="2031-03-12T20:30", location=hall)
    remade.delete_event(event_id="v91", occurrence="2031-03-11")
    assert rows(moved) == rows(remade)[::-1]
    assert starts(moved, "Choir", "2031-03-04", "2031-03-18") == ["03-04T18:30", "03-12T19:00", "03-18T18:30"]
    assert "does on 2031-03-18" in moved.refused("delete_event", event_id="v91", occurrence="2031-03-11")


@pytest.mark.parametrize("start", ["2031-01-08T18:00+01:00", "2031-03-05T09:00", "2031-03-12T10:00"])
def test_a_whole_series_is_retimed_from_any_of_its_days(device, start):
    phone = device("calendar")
    phone.update_event(event_id="v47", start=start)
    assert rows(phone)[0]["start"] == datetime(2031, 1, 8, 9)
    assert "`occurrence`" in phone.refused("update_event", event_id="v47", start="2031-03-06T09:00")


def test_every_way_to_end_a_series_leaves_the_same_row(device):
    at_once, singly = device("calendar"), device("calendar")
    at_once.delete_event(event_id="v15", occurrence="2031-04-17", and_following=True)
    for day in ("2031-04-17", "2031-04-24"):
        singly.delete_event(event_id="v15", occurrence=day)
    assert rows(at_once) == rows(singly)
    assert starts(singly, "Yoga", "2031-04-10", "2031-05-30") == ["04-10T18:00"]
    singly.delete_event(event_id="v15", occurrence="2031-02-06", and_following=True)
    assert rows(singly) == [None]


def test_an_invitation_is_answered_and_not_edited(device):
    phone = device("calendar")
    assert "organizer" in phone.refused("delete_event", event_id="v68")
    assert "no invitation" in phone.refused("respond_to_event", event_id="v74", response="declined")
    assert phone.find_free_time(first_day="2031-03-07", minutes=400)["total"] == 0
    phone.respond_to_event(event_id="v68", response="declined")
    assert phone.find_free_time(first_day="2031-03-07", minutes=400)["total"] == 1


def test_free_time_is_shared_by_everyone_and_never_past(device):
    phone = device("calendar")
    free = phone.find_free_time(first_day="2031-03-05", last_day="2031-03-06", minutes=60, attendees=[MIRA, PRIYA])
    assert free["items"] == [{"start": "2031-03-06T11:00:00", "end": "2031-03-06T12:00:00"}]
    assert phone.find_free_time(first_day="2031-03-04", minutes=5)["items"][0]["start"] == "2031-03-04T11:40:00"
    assert "share" in phone.refused("find_free_time", first_day="2031-03-05", minutes=5, attendees=["a@example.com"])


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    start=st.dates(datetime(2031, 1, 25).date(), datetime(2031, 2, 5).date()),
    repeat=st.sampled_from(["daily", "weekly", "monthly"]),
    every=st.integers(1, 7),
    days=st.lists(st.integers(0, 6), max_size=7),
    cancelled=st.sets(st.integers(0, 5)),
)
def test_a_series_is_what_dateutil_says_less_what_was_cancelled(device, start, repeat, every, days, cancelled):
    phone, days = device("calendar", data={}), days if repeat == "weekly" else []
    rule = {"repeat": repeat, "every": every, "weekdays": [WEEKDAYS[day] for day in days], "count": 6}
    event = phone.create_event(title="Talk", start=f"{start}T10:00", **rule)
    oracle = rrule.rrule(getattr(rrule, repeat.upper()), start, every, rrule.MO, 6, byweekday=days or None)
    dates = [str(moment.date()) for moment in oracle]
    for index in cancelled:
        phone.delete_event(event_id=event["id"], occurrence=dates[index])
    expected = [day for index, day in enumerate(dates) if index not in cancelled and day <= "2032-01-20"]
    assert [each["occurrence"] for each in listed(phone, "2031-01-20", "2032-01-20")] == expected


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.lists(st.integers(5, 180), max_size=8))
def test_booking_free_time_never_makes_an_overlap(device, lengths):
    phone = device("calendar")
    for minutes in lengths:
        for free in phone.find_free_time(first_day="2031-03-05", minutes=minutes)["items"][:1]:
            end = datetime.fromisoformat(free["start"]) + timedelta(minutes=minutes)
            phone.create_event(title="Focus", start=free["start"], end=end.isoformat())
    assert all(one["end"] <= other["start"] for one, other in pairwise(listed(phone, "2031-03-05")))
