from datetime import timedelta

import pytest


@pytest.fixture
def phone(device):
    return device("rides", "wallet", "settings")


def test_a_ride_costs_what_was_quoted(phone):
    quote = phone.quote_ride(destination="home")["options"][1]
    ride = phone.book_ride(destination="home", service="comfort")
    assert (ride["fare"], ride["pickup_at"]) == (quote["fare"], quote["pickup_at"]) == ("17.45", "2031-03-04T11:44:00")
    assert phone.list_transactions()["items"][0]["amount"] == "-17.45"


def test_rush_hour_costs_a_quarter_more_on_weekdays(phone):
    quotes = [phone.quote_ride(destination="home", pickup_at=f"2031-03-{day}T17:00") for day in ("07", "08")]
    assert [quote["options"][0]["fare"] for quote in quotes] == ["15.88", "12.70"]


def test_a_ride_needs_location(phone):
    phone.set_location_services(on=False)
    assert "Location" in phone.refused("book_ride", pickup="work", destination="home")


def test_rides_that_make_no_sense_are_refused(phone):
    assert "start and end" in phone.refused("book_ride", destination="work")
    assert "150 km" in phone.refused("book_ride", destination="Hotel Cormorant")
    assert "`pickup_at`" in phone.refused("book_ride", destination="home", pickup_at="2031-03-04T11:39")
    assert "rd16" in phone.refused("book_ride", destination="pl51", pickup_at="2031-03-06T14:38")


@pytest.mark.parametrize(
    ("pickup_at", "minutes", "refunded"), [(None, 2, "12.70"), (None, 3, "7.70"), ("2031-03-04T13:00", 20, "12.70")]
)
def test_only_a_late_cancellation_costs_a_fee(phone, pickup_at, minutes, refunded):
    ride = phone.book_ride(destination="home", pickup_at=pickup_at)["id"]
    phone.world.now += timedelta(minutes=minutes)
    assert phone.cancel_ride(ride_id=ride)["refunded"] == refunded
    assert "is cancelled" in phone.refused("cancel_ride", ride_id=ride)


def test_a_ride_is_rated_and_tipped_once_it_is_over(phone):
    ride = phone.book_ride(destination="home")["id"]
    phone.world.now += timedelta(minutes=10)
    assert "under way" in phone.refused("cancel_ride", ride_id=ride)
    assert "under way" in phone.refused("rate_ride", ride_id=ride, stars=5)
    phone.world.now += timedelta(minutes=10)
    phone.rate_ride(ride_id=ride, stars=4)
    phone.tip_driver(ride_id=ride, amount=2)
    assert "already" in phone.refused("tip_driver", ride_id=ride, amount=2)
    listed = phone.list_rides()["items"][1]
    assert (listed["status"], listed["stars"], listed["tip"]) == ("completed", 4, "2.00")
