from datetime import date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sandbox import InputError


@pytest.fixture
def phone(device):
    return device("weather", "settings")


def places(phone, **arguments):
    return [place["id"] for place in phone.find_weather_places(**arguments)["items"]]


def test_a_region_tells_places_of_one_name_apart(phone):
    assert places(phone, query="portland") == ["wp82", "wp37"]
    assert places(phone, query="Portland, Maine") == ["wp82"]


def test_saved_places_can_be_changed_and_listed_offline(phone):
    phone.set_airplane_mode(on=True)
    phone.save_weather_place(place_id="wp71")
    phone.save_weather_place(place_id="wp58", saved=False)
    assert set(places(phone, saved_only=True)) == {"wp37", "wp15", "wp64", "wp71"}
    assert "airplane" in phone.refused("get_current_weather", place_id="wp71")


def test_only_the_weather_here_needs_location(phone, device):
    assert phone.get_current_weather()["place"] == "Portland, Oregon, United States"
    phone.set_location_services(on=False)
    assert "Location" in phone.refused("get_current_weather")
    assert phone.get_current_weather(place_id="wp31")["local_time"] == "2031-03-05T04:40:00"
    assert "`place_id`" in device("weather", data={}).refused("get_current_weather")


def test_a_reported_day_is_shown_in_the_units_asked_for(phone):
    usual, metric = (phone.get_weather_forecast(start="2031-03-06", **units) for units in ({}, {"units": "metric"}))
    assert usual["days"] == [{"day": "2031-03-06", "sky": "sunny", "low": 28, "high": 46, "wind": 4}]
    assert (metric["days"][0]["low"], metric["days"][0]["wind"]) == (-2, 6)


def test_rain_falls_only_in_its_hours(phone):
    wet = [hour["time"] for hour in phone.get_hourly_weather()["hours"] if hour["sky"] == "rain"]
    assert wet == ["17:00", "18:00", "19:00", "20:00", "21:00"]


def test_forecasts_have_a_horizon(phone):
    assert "2031-03-18" in phone.refused("get_weather_forecast", start="2031-03-18", days=2)
    assert "2031-03-09" in phone.refused("get_hourly_weather", day="2031-03-10")


def test_alerts_follow_the_next_three_days(phone):
    assert phone.list_weather_alerts()["alerts"] == [{"day": "2031-03-06", "warning": "frost"}]
    assert {"day": "2031-03-05", "warning": "snow"} in phone.list_weather_alerts(place_id="wp64")["alerts"]


def test_seasons_are_reversed_south_of_the_equator(phone):
    def warmth(place, start):
        return sum(day["high"] for day in phone.get_weather_forecast(place_id=place, start=start, days=14)["days"])

    assert warmth("wp71", "2030-07-10") > warmth("wp71", "2030-01-10")
    assert warmth("wp87", "2030-07-10") < warmth("wp87", "2030-01-10")


def test_a_place_in_an_unknown_zone_is_bad_input(device):
    with pytest.raises(InputError, match="IANA"):
        device("weather", data={"weather": {"places": [{"name": "Nowhere", "zone": "Mars/Olympus"}]}})


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from(["wp37", "wp15", "wp26"]), st.dates(date(1950, 1, 1), date(2150, 1, 1)))))
def test_current_hourly_and_daily_weather_agree_whenever_they_are_asked_for(device, questions):
    phone, later = device("weather"), device("weather", now=datetime(2151, 1, 1))
    for place, day in questions[:4]:
        phone.world.now = datetime(day.year, day.month, day.day, 15)
        [daily] = later.get_weather_forecast(place_id=place, start=str(day))["days"]
        hours = phone.get_hourly_weather(place_id=place)["hours"]
        temperatures = [hour["temperature"] for hour in hours]
        assert (min(temperatures), max(temperatures)) == (daily["low"], daily["high"])
        assert daily["sky"] in {hour["sky"] for hour in hours}
        assert phone.get_current_weather(place_id=place)["temperature"] == temperatures[15]
