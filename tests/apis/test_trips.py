from datetime import datetime, timedelta

import pytest


@pytest.fixture
def phone(device):
    return device("trips", "wallet")


def test_trains_that_have_left_or_do_not_run_are_not_offered(phone):
    def numbers(day):
        return [train["number"] for train in phone.search_trains(origin="seattle", destination="PRS", day=day)["items"]]

    assert (numbers("2031-03-04"), numbers("2031-03-08")) == (["R507", "R509"], ["R503", "R507"])
    assert "not on sale" in phone.refused("book_ticket", departure_id="dp82", day="2031-03-04")
    assert "Chicago" in phone.refused("search_trains", origin="Paris", destination="Seattle", day="2031-03-05")


@pytest.mark.parametrize(("day", "arrives"), [("07", "2031-03-08T11:25+01:00"), ("10", "2031-03-11T10:25+01:00")])
def test_arrivals_follow_both_zones_and_their_summer_time(phone, day, arrives):
    flights = phone.search_flights(origin="Portland, OR", destination="Berlin", day=f"2031-03-{day}")
    assert [flight["arrives"] for flight in flights["items"]] == [arrives]


def test_a_cabin_sells_out_and_a_cancellation_frees_its_seat(phone):
    assert "sold out" in phone.refused("book_ticket", departure_id="dp18", day="2031-03-14")
    wanted = {"departure_id": "dp18", "day": "2031-03-14", "cabin": "business"}
    tickets = [phone.book_ticket(**wanted, passenger=who) for who in ("", "c41", "c17", "c58", "c23", "c86")]
    assert "sold out" in phone.refused("book_ticket", **wanted, passenger="c69")
    phone.cancel_ticket(ticket_id=tickets[2]["id"])
    assert phone.book_ticket(**wanted, passenger="c69")["seat"] == tickets[2]["seat"]


def test_a_passenger_holds_one_seat_on_a_train(phone):
    assert "tk58" in phone.refused("book_ticket", departure_id="dp47", day="2031-03-14", passenger="noor haddad")


@pytest.mark.parametrize(
    ("fare", "hours", "refund"), [("saver", 24, "34.00"), ("saver", 25, "0.00"), ("flex", 99, "44.20")]
)
def test_a_tickets_refund_depends_on_its_fare_and_age(phone, fare, hours, refund):
    ticket = phone.book_ticket(departure_id="dp63", day="2031-05-01", fare=fare)["id"]
    phone.world.now += timedelta(hours=hours)
    assert phone.list_tickets()["items"][0]["refund_if_cancelled"] == refund
    assert phone.cancel_ticket(ticket_id=ticket)["refunded"] == refund
    assert "cancelled" in phone.refused("cancel_ticket", ticket_id=ticket)


def test_check_in_opens_a_day_ahead_on_the_airports_clock(phone):
    ticket = phone.book_ticket(departure_id="dp68", day="2031-03-05")["id"]
    assert "2031-03-04T15:40-06:00" in phone.refused("check_in_for_flight", ticket_id=ticket)
    phone.world.now = datetime(2031, 3, 4, 13, 40)
    assert phone.check_in_for_flight(ticket_id=ticket)["checked_in"]
    assert "train" in phone.refused("check_in_for_flight", ticket_id="tk58")


def test_a_room_must_be_big_enough_and_free_every_night(phone):
    stay = {"check_in": "2031-03-14", "check_out": "2031-03-16"}
    rooms = phone.search_hotels(city="Seattle", guests=2, **stay)["items"]
    assert [(room["total"], room["rooms_left"]) for room in rooms[:3]] == [("204.00", 0), ("236.00", 3), ("278.00", 2)]
    assert "sold out on 2031-03-15" in phone.refused("book_hotel", room_id="rm17", **stay)
    assert "sleeps 1" in phone.refused("book_hotel", room_id="rm61", guests=2, **stay)
    phone.set_card_limit(card_id="cd61")
    phone.book_hotel(room_id="rm83", **stay)
    assert "sold out" in phone.refused("book_hotel", room_id="rm83", check_in="2031-03-15", check_out="2031-03-17")
    assert phone.book_hotel(room_id="rm83", check_in="2031-03-16", check_out="2031-03-17")["price"] == "229.00"


@pytest.mark.parametrize(
    ("room", "now", "refund"),
    [
        ("rm76", "2031-03-18T13:00", "262.00"),
        ("rm76", "2031-03-18T13:01", "131.00"),
        ("rm42", "2031-03-05T09:00", "0.00"),
    ],
)
def test_a_stays_refund_depends_on_the_room_and_the_hotels_clock(phone, room, now, refund):
    stay = phone.book_hotel(room_id=room, check_in="2031-03-20", check_out="2031-03-22")["id"]
    phone.world.now = datetime.fromisoformat(now)
    assert phone.list_hotel_stays()["items"][0]["refund_if_cancelled"] == refund
    assert phone.cancel_hotel_stay(stay_id=stay)["refunded"] == refund


def test_what_has_begun_cannot_be_cancelled(phone):
    phone.world.now = datetime(2031, 3, 14, 17, 35)
    assert "departed" in phone.refused("cancel_ticket", ticket_id="tk58")
    assert "begun" in phone.refused("cancel_hotel_stay", stay_id="hs46")
