import pytest
from hypothesis import given, settings
from hypothesis import strategies as st


@pytest.fixture
def phone(device):
    return device("health")


def medication(phone, name):
    return next(each for each in phone.list_medications()["items"] if each["name"] == name)


def test_water_adds_up_and_weight_replaces(phone):
    assert phone.log_health_metric(metric="water", amount=0.5, unit="l")["total"] == 1.15
    assert phone.log_health_metric(metric="weight", amount=140, unit="lb", day="2031-03-03")["total"] == 140
    assert phone.get_health_summary(metric="weight")["days"] == [{"day": "2031-03-03", "amount": 63.5}]


def test_clearing_a_mistaken_entry_leaves_no_trace(phone):
    phone.log_health_metric(metric="sleep", amount=450, unit="minutes", day="2031-01-01")
    phone.log_health_metric(metric="sleep", amount=0, unit="hours", day="2031-01-01", replace=True)
    assert phone.world.changes() == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"metric": "water", "amount": 2, "unit": "kg"}, "ml or l or fl_oz"),
        ({"metric": "sleep", "amount": 17, "unit": "hours"}, "24 hours"),
        ({"metric": "steps", "amount": 9, "unit": "steps", "day": "2031-03-05"}, "future"),
        ({"metric": "weight", "amount": 0, "unit": "kg"}, "`replace`"),
    ],
)
def test_an_impossible_measurement_is_refused(phone, arguments, cause):
    assert cause in phone.refused("log_health_metric", **arguments)


def test_a_summary_counts_only_logged_days_against_the_goal(phone):
    phone.set_health_goal(metric="steps", amount=9130, unit="steps")
    summary = phone.get_health_summary(metric="steps", start="2031-02-20", end="2031-02-26")
    assert [summary[key] for key in ("total", "average", "goal", "days_at_goal")] == [21830, 7277, 9130, 1]
    assert "`start`" in phone.refused("get_health_summary", metric="steps", start="2031-03-09")


def test_workout_totals_follow_additions_and_deletions(phone):
    phone.log_workout(activity="run", minutes=20, km=3.22)
    phone.delete_health_record(record_id="wk72")
    runs = phone.list_workouts(activity="run", start="2031-03-01")
    assert (runs["total"], runs["total_minutes"], runs["total_km"]) == (2, 78, 12.3)


def test_a_dose_beyond_the_daily_number_is_recorded_with_a_warning(phone):
    assert "warning" not in phone.log_medication_dose(medication_id="md48")
    extra = phone.log_medication_dose(medication_id="md13")
    assert "more than the 1 a day" in extra["warning"]
    assert "already" in phone.refused("log_medication_dose", medication_id="md13")
    assert "future" in phone.refused("log_medication_dose", medication_id="md13", taken="2031-03-04T12:00")
    phone.delete_health_record(record_id=extra["id"])
    assert medication(phone, "Vitamin B12")["taken_today"] == 1


def test_a_medication_is_saved_by_name_and_takes_no_doses_while_stopped(phone):
    assert "`per_day`" in phone.refused("save_medication", name="Iron", dose=25, unit="mg")
    iron = phone.save_medication(name="Iron", dose=25, unit="mg", per_day=2)
    assert phone.save_medication(name="iron", active=False) == iron | {"active": False}
    assert "stopped" in phone.refused("log_medication_dose", medication_id=iron["id"])


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.sampled_from(["ml", "fl_oz"]), st.lists(st.integers(1, 40), min_size=1, max_size=8))
def test_drinks_logged_apart_or_together_come_to_the_same_state(device, unit, drinks):
    apart, together = device("health"), device("health")
    for amount in drinks:
        apart.log_health_metric(metric="water", amount=amount, unit=unit)
    together.log_health_metric(metric="water", amount=sum(drinks), unit=unit)
    assert apart.world.changes() == together.world.changes() != []
