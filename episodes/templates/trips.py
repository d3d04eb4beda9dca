from datetime import timedelta
from decimal import Decimal
from typing import Any

from sandbox.generate.template import Request, Slot, Stage, Value, derive, template

_SEARCHES = {"train": "search_trains", "flight": "search_flights"}
_HOTELS = ("Alder Inn", "Harbor Lodge", "Juniper Suites", "The Lantern", "Beacon House", "Copper Court")


def _booked(s: Stage) -> list[dict[str, Any]]:
    return [row for row in s.peek("list_tickets")["items"] if row["status"] == "booked"]


def _city(station: str) -> str:
    return station.rpartition(", ")[2]


def _least(s: Stage, rows: list[Value], keys: list[Any]) -> Value:
    s.require(keys and keys.count(min(keys)) == 1)
    return rows[keys.index(min(keys))]


@template("trips")
def book_seat(s: Stage) -> Request:
    trips, kind = s.app("trips"), s.pick(_SEARCHES)
    first = trips.departures.where(kind=kind)[0]
    origin, city = (trips.stations[code].city for code in (first.origin, first.destination))
    best = s.slot("best", {"cheapest": "the cheapest", "earliest": ["the earliest", "the first"]})
    s.slot("route", {city: f"{kind} from {origin} to {city}"})
    s.day(first=3, last=20)
    fare = s.pick(("saver", "flex"))

    def gold(best: Slot, day: Slot) -> None:
        s.require(not trips.tickets.where(day=day.value, cancelled=False))
        rows = s.call(_SEARCHES[kind], origin=origin, destination=city, day=day).rows()
        prices = [Decimal(str(row.value["economy"][fare])) for row in rows]
        times = [row["leaves"].value for row in rows]
        row = _least(s, rows, prices if best.value == "cheapest" else times)
        s.require(row.value["economy"]["seats_left"])
        s.mention("ticket", s.call("book_ticket", departure_id=derive(row["id"], best), day=day, fare=fare))

    def amend(day: Slot) -> None:
        s.call("cancel_ticket", ticket_id=s.topic["id"])
        gold(best, day)

    say = [
        "Book (me |){best} {route} for [{day}|a later date], economy " + fare,
        f"(Get|Buy) me an economy {fare} ticket on {{best}} {{route}}, {{day}}",
        "I need {best} {route} for [{day}|a trip that's coming up]. Book economy, " + f"{fare} fare",
    ]
    return Request(say, gold, amend=amend, again=["day"], only_by=["book_ticket"], reply="Your ticket is booked.")


@template("trips")
def book_room(s: Stage) -> Request:
    trips = s.app("trips")
    for other, name in zip(list(trips.hotels)[:2], s.random.sample(_HOTELS, 2), strict=True):
        where = {"city": other.city, "zone": str(other.zone), "address": f"{s.pick(range(2, 900))} Market Street"}
        hotel = s.plant("trips.hotels", name=name, **where)
        for room, low, refundable in (("Saver double", 80, False), ("Double room", 105, True)):
            nightly = s.pick(range(low, low + 45))
            s.plant("trips.rooms", hotel=hotel["id"], name=room, nightly=nightly, refundable=refundable)
    cities = list(dict.fromkeys(each.city for each in trips.hotels))
    city = s.slot("city", cities, "In which city?", asks=["city", "where"], noun="city")
    s.day(first=4, last=25)
    lengths = {2: ["2 nights", "two nights"], 3: ["3 nights", "three nights"], 4: "4 nights", 5: "5 nights"}
    nights = s.slot("nights", lengths, "For how many nights?", asks=["nights", "long", "check out", "check-out"])

    def gold(city: Slot, day: Slot, nights: Slot) -> None:
        leaving = derive(day.value + timedelta(days=nights.value), day, nights)
        stay = {"check_in": day, "check_out": leaving, "guests": 2}
        rows = [row for row in s.call("search_hotels", city=city, **stay).rows() if row.value["refundable"]]
        row = _least(s, rows, [Decimal(str(row["nightly"].value)) for row in rows])
        s.mention("stay", s.call("book_hotel", room_id=row["room_id"], **stay))

    def amend(day: Slot) -> None:
        s.call("cancel_hotel_stay", stay_id=s.topic["id"])
        gold(city, day, nights)

    say = [
        "Book the cheapest refundable room for two[ in {city}], [{nights}|a few nights] from [{day}|a later date]",
        "We need a hotel[ in {city}] from {day} for [{nights}|a few nights]. Book the cheapest refundable room for 2",
        "(Get|Book) a hotel room for 2[ in {city}], arriving {day}, {nights}. Cheapest one that's refundable",
    ]
    return Request(say, gold, amend=amend, only_by=["book_hotel"], reply="The room is booked.")


@template("trips", split="test")
def call_off(s: Stage) -> Request:
    s.slot("city", [_city(s.pick(row for row in _booked(s) if row["kind"] == "train")["to"])])

    def gold(city: Slot) -> None:
        ticket = s.call("list_tickets").one(lambda row: _city(row["to"]) == city.value, status="booked")
        stay = s.call("list_hotel_stays").one(city=city, status="booked")
        s.call("cancel_ticket", ticket_id=ticket["id"])
        s.call("cancel_hotel_stay", stay_id=stay["id"])

    say = [
        "Cancel my {city} trip, (both |)train and hotel",
        "{city} is off. Cancel the (train|ticket) and the (hotel|room)",
        "I can't (go to|make it to) {city}, cancel my (ticket|train) and hotel",
        "Cancel my hotel in {city} and the train there",
    ]
    return Request(say, gold, reply="The ticket and the room are cancelled.")


@template("trips", split="test")
def timetable(s: Stage) -> Request:
    s.slot("journey", {row["kind"]: f"my {row['kind']} to {_city(row['to'])}" for row in _booked(s)})
    field = s.pick(("leaves", "arrives"))

    def gold(journey: Slot) -> Value:
        moment = s.call("list_tickets").one(kind=journey, status="booked")[field]
        return derive(moment.value[11:16], moment)

    verb = "(leave|depart)" if field == "leaves" else "(arrive|get in)"
    say = [f"What time does {{journey}} {verb}(, local time|)?", f"Remind me, what time does {{journey}} {verb}?"]
    return Request(say, gold, again=["journey"], reply="At {answer}, local time.")
