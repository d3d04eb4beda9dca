from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st


@pytest.fixture
def phone(device):
    return device("clock")


def by_id(page):
    return {item["id"]: item for item in page["items"]}


@pytest.mark.parametrize(
    ("time", "days", "ring"),
    [("11:41", [], "03-04T11:41"), ("11:40", [], "03-05T11:40"), ("9:05:00", ["tue", "mon"], "03-10T09:05")],
)
def test_an_alarm_rings_at_its_next_occurrence(phone, time, days, ring):
    assert phone.set_alarm(time=time, days=days)["next_ring"] == f"2031-{ring}:00"


def test_a_one_off_alarm_is_off_after_ringing_and_can_be_set_again(phone):
    alarm = phone.set_alarm(time="12:00")
    phone.world.now += timedelta(hours=1)
    assert not by_id(phone.list_alarms())[alarm["id"]]["enabled"]
    assert phone.update_alarm(alarm_id=alarm["id"], enabled=True)["next_ring"] == "2031-03-05T12:00:00"


def test_setting_an_existing_alarm_is_the_same_as_switching_it_on(phone):
    twin = phone.fork()
    phone.set_alarm(time="6:00", days=["thu", "mon", "thu"], label="Jogging")
    twin.update_alarm(alarm_id="al83", enabled=True)
    assert phone.world.changes() == twin.world.changes() != []


def test_an_alarm_cannot_be_moved_onto_another_until_that_is_deleted(phone):
    assert "al17" in phone.refused("update_alarm", alarm_id="al42", time="07:00")
    phone.delete_alarm(alarm_id="al17")
    assert phone.update_alarm(alarm_id="al42", time="07:00")["label"] == "Work"
    assert "24-hour" in phone.refused("set_alarm", time="7pm")


def test_a_paused_timer_keeps_its_time_while_the_clock_moves(phone):
    timer = phone.start_timer(minutes=10)["id"]
    phone.world.now += timedelta(minutes=4)
    phone.control_timer(timer_id=timer, action="pause")
    phone.world.now += timedelta(hours=1)
    assert phone.control_timer(timer_id=timer, action="extend", minutes=1.5)["state"] == "paused"
    assert phone.control_timer(timer_id=timer, action="resume")["ends"] == "2031-03-04T12:51:30"


def test_a_finished_timer_can_only_be_extended_or_cancelled(phone):
    phone.world.now += timedelta(hours=2)
    assert "finished" in phone.refused("control_timer", timer_id="tm38", action="pause")
    assert phone.control_timer(timer_id="tm38", action="extend", minutes=5)["minutes_left"] == 5
    assert "24 hours" in phone.refused("control_timer", timer_id="tm38", action="extend", minutes=1440)
    phone.control_timer(timer_id="tm71", action="cancel")
    assert set(by_id(phone.list_timers())) == {"tm38", "tm26"}


def test_reminders_are_listed_by_due_date_with_overdue_ones(phone):
    assert list(by_id(phone.list_reminders(due_by="2031-03-05"))) == ["rm18", "rm44", "rm92"]
    phone.update_reminder(reminder_id="rm18", done=True)
    phone.delete_reminder(reminder_id="rm80")
    assert list(by_id(phone.list_reminders(query="LIBRARY"))) == ["rm56"]
    assert list(by_id(phone.list_reminders(done=True))) == ["rm18"]


@pytest.mark.parametrize(("repeat", "due"), [("daily", "05-03"), ("weekly", "05-05"), ("monthly", "05-31")])
def test_completing_a_repeating_reminder_skips_the_dates_already_missed(phone, repeat, due):
    reminder = phone.add_reminder(title="Meter", due="2031-03-31T09:00", repeat=repeat)
    phone.world.now = datetime(2031, 5, 2, 12)
    after = phone.update_reminder(reminder_id=reminder["id"], done=True)
    assert (after["due"], after["done"]) == (f"2031-{due}T09:00:00", False)


def test_a_reminder_cannot_be_set_in_the_past_or_repeat_without_a_date(phone):
    assert "past" in phone.refused("add_reminder", title="Tea", due="2031-03-04T09:00")
    assert "2200" in phone.refused("add_reminder", title="Tea", due="2200-12-31T23:59-12:00")
    assert "`due`" in phone.refused("update_reminder", reminder_id="rm21", repeat="daily")


def test_converted_times_follow_each_places_daylight_saving(phone):
    assert phone.convert_time(to_place="berlin")["time"] == "2031-03-04T20:40:00"
    assert phone.convert_time(at="2031-03-10T17:00", from_place="Europe/Berlin")["time"] == "2031-03-10T09:00:00"
    assert phone.convert_time(to_place="北京")["hours_ahead"] == 16
    assert "skip" in phone.refused("convert_time", at="2031-03-09T02:30", to_place="Tokyo")
    assert "IANA" in phone.refused("convert_time", to_place="Atlantis")


TIMES = st.sampled_from(["06:45", "7:00", "04:50", "11:45"])
DAYS = st.sampled_from([[], ["mon", "thu"], ["fri", "thu", "wed", "tue", "mon"]])
ALARMS = st.sampled_from(["al42", "al83", "al51", "alarm_7"])


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.none() | ALARMS, TIMES, DAYS, st.booleans(), st.integers(0, 2000)), max_size=8))
def test_no_two_alarms_coincide_and_each_that_is_on_rings_within_a_week(device, steps):
    phone = device("clock")
    for alarm, time, days, enabled, wait in steps:
        change = {"alarm_id": alarm, "enabled": enabled} if alarm else {}
        phone.world.call("update_alarm" if alarm else "set_alarm", {"time": time, "days": days, **change})
        phone.world.now += timedelta(minutes=wait)
        alarms = phone.list_alarms()["items"]
        assert len({(each["time"], *each["days"]) for each in alarms}) == len(alarms)
        for each in filter(lambda each: each["enabled"], alarms):
            assert timedelta() < datetime.fromisoformat(each["next_ring"]) - phone.world.now <= timedelta(days=7)
            assert each["next_ring"][11:16] == each["time"]
