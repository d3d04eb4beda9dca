from collections.abc import Iterable
from datetime import datetime
from typing import Any

from sandbox.episodes.templates.maps import destination
from sandbox.generate.template import WEEKDAYS, Request, Slot, Stage, Value, derive, template

_SERVICES = {
    "economy": ["an economy ride", "an economy car"],
    "comfort": "a comfort ride",
    "xl": ["an XL ride", "an XL cab"],
}


def _by_day(s: Stage, rides: Iterable[Any], vague: str = "") -> Slot:
    """Draw one of these rides, which are all within a week of today, by its day."""
    days = {each.pickup_at.date(): WEEKDAYS[each.pickup_at.weekday()] for each in rides}
    options = {day: [f"my {day:%B} {day.day} ride", f"my {name} ride", f"{name}'s ride"] for day, name in days.items()}
    return s.slot("ride", options, "Which day's ride?", asks=["which", "day"], vague=vague)


def _find(s: Stage, ride: Slot, status: str) -> Value:
    row = s.call("list_rides").one(lambda row: row["pickup_at"].startswith(str(ride.value)), status=status)
    return derive(row["id"], ride)


@template("rides")
def book_now(s: Stage) -> Request:
    destination(s)
    s.slot("service", _SERVICES)

    def gold(place: Slot, service: Slot) -> None:
        s.mention("ride", s.call("book_ride", destination=place, service=service))

    def amend(place: Slot, service: Slot) -> None:
        s.call("cancel_ride", ride_id=s.topic["id"])
        gold(place, service)

    say = [
        "(Get|Book|Call|Order) me {service}[ to {place}]",
        "Book {service}[ to {place}] (now|right away)",
        "I need {service}[ to {place}], (asap|right now)",
        "Get {service} to pick me up here[ and take me to {place}]",
    ]
    return Request(say, gold, amend=amend, only_by=["book_ride"], reply="Your ride is on its way.")


@template("rides")
def rate_and_tip(s: Stage) -> Request:
    recent = (each for each in s.app("rides").rides if 1 < (s.now.date() - each.pickup_at.date()).days < 7)
    rated = _by_day(s, (each for each in recent if not (each.tip or each.stars or each.cancelled)))
    s.slot("stars", {n: f"{n} stars" for n in range(2, 6)}, "How many stars?", asks=["stars", "rating"])
    s.slot("tip", {n: f"${n}" for n in range(2, 13)}, "How much of a tip?", asks=["tip", "much"], noun="tip amount")

    def gold(ride: Slot, stars: Slot, tip: Slot) -> None:
        key = _find(s, ride, "completed")
        s.call("rate_ride", ride_id=key, stars=stars)
        s.call("tip_driver", ride_id=key, amount=tip)

    def amend(stars: Slot) -> None:
        s.call("rate_ride", ride_id=_find(s, rated, "completed"), stars=stars)

    say = [
        "Rate {ride}[ {stars}] and tip[ {tip}| the driver]",
        "Give {ride} [{stars}|a rating] and (tip the driver|add a tip of) {tip}",
        "Tip the driver[ {tip}] for {ride}, and leave [{stars}|a rating]",
    ]
    return Request(say, gold, amend=amend, again=["ride"], reply="I left the rating and the tip.")


@template("rides")
def cancel(s: Stage) -> Request:
    coming = (each for each in s.app("rides").rides if 1 < (each.pickup_at.date() - s.now.date()).days < 7)
    _by_day(s, (each for each in coming if not each.cancelled), vague="one of my booked rides")
    say = ["(Cancel|Call off) {ride}", "I don't need {ride} any more, cancel it", "Plans changed, cancel {ride}"]

    def gold(ride: Slot) -> None:
        s.call("cancel_ride", ride_id=_find(s, ride, "booked"))

    return Request(say, gold, again=["ride"], only_by=["cancel_ride"], reply="It's cancelled.")


@template("rides", split="test")
def book_ahead(s: Stage) -> Request:
    destination(s)
    s.slot("service", _SERVICES)
    s.day(last=9)
    s.time(first=6, last=21, step=15)

    def gold(place: Slot, service: Slot, day: Slot, time: Slot) -> None:
        moment = derive(datetime.combine(day.value, time.value), day, time)
        s.mention("ride", s.call("book_ride", destination=place, service=service, pickup="home", pickup_at=moment))

    def amend(place: Slot, service: Slot, day: Slot, time: Slot) -> None:
        s.call("cancel_ride", ride_id=s.topic["id"])
        gold(place, service, day, time)

    say = [
        "Schedule {service} from home[ to {place}] for [{day}|another day][, pickup at {time}]",
        "(Pre-book|Reserve) {service} from home[ to {place}][, {day}| for a later day][ at {time}]",
        "Book {service} for {day} from my home[ to {place}][, leaving at {time}]",
    ]
    return Request(say, gold, amend=amend, again=["day"], only_by=["book_ride"], reply="The ride is booked.")
