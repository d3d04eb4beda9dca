from datetime import date, datetime, timedelta
from typing import Any

from sandbox.episodes.templates.clock import REMINDING
from sandbox.generate.template import Request, Slot, Stage, Value, derive, template, text

_FORECASTS = ("get_weather_forecast", "get_hourly_weather", "search_web")
_DRY = ("sunny", "cloudy")


def _full_name(place: Any) -> str:
    return f"{place.name}, {place.region}"


def _town(s: Stage) -> Slot:
    """Draw one of two towns that share a name, where neither is the obvious one."""
    weather = s.app("weather")
    places = [place for place in weather.places if place.id != weather.setup.row.here]
    name = s.pick(
        each.name for each in places if [(p.name, p.saved) for p in places].count((each.name, each.saved)) > 1
    )
    options = [_full_name(place) for place in places if place.name == name]
    return s.slot("place", options, f"Which {name}?", asks=["which", "where", "state"], vague=name)


def _find(s: Stage, place: Slot) -> Value:
    name, region = place.value.split(", ")
    return s.call("find_weather_places", query=derive(name)).one(name=name, region=region)


def _report(s: Stage, place_id: str, day: date, sky: str) -> None:
    s.require(not s.app("weather").reports.where(place_id=place_id, day=day))
    low = s.random.randint(3, 12)
    s.plant("weather.reports", place_id=place_id, day=day, sky=sky, low=low, high=low + s.random.randint(4, 9))


def _day(s: Stage) -> Slot:
    """Draw a day after tomorrow, since "tomorrow" may be another date in the town than on the phone."""
    return s.day(first=2, last=9)


@template("weather")
def high_or_low(s: Stage) -> Request:
    _town(s)
    _day(s)
    end = s.pick(("high", "low"))
    s.slot("units", {"imperial": ["Fahrenheit", "°F"], "metric": ["Celsius", "°C"]})

    def gold(place: Slot, day: Slot, units: Slot) -> Value:
        row = _find(s, place)
        s.mention("town", row)
        return s.call("get_weather_forecast", place_id=row["id"], start=day, units=units)["days"][0][end]

    say = [
        f"What's the {end} in {{place}} on {{day}}, in {{units}}?",
        f"{end.capitalize()} for {{place}} on {{day}}? In {{units}}",
        f"How {'warm' if end == 'high' else 'cold'} will {{place}} get on {{day}}, in {{units}}?",
        f"Forecast {end} in {{units}} for {{place}} on {{day}}",
    ]
    return Request(say, gold, again=["place", "day"], only_by=_FORECASTS, reply=f"The {end} is {{answer}} degrees.")


@template("weather", follows="town")
def save_it(s: Stage) -> Request:
    saved = not s.app("weather").places[s.topic["id"].value].saved

    def gold() -> None:
        s.call("save_weather_place", place_id=s.topic["id"], saved=saved)

    adding = ["(Add|Save) that (city|town) to my weather places", "Save that place in my weather app"]
    removing = ["(Remove|Drop) that (city|town) from my saved weather places", "Take that city off my weather list"]
    return Request(adding if saved else removing, gold, only_by=["save_weather_place"])


@template("weather", "clock")
def umbrella(s: Stage) -> Request:
    wait, here = s.random.randint(1, 6), s.app("weather").setup.row.here
    for ahead in range(wait + 1):
        _report(s, here, s.now.date() + timedelta(days=ahead), "rain" if ahead == wait else s.pick(_DRY))
    s.time(first=6, last=10)

    def gold(time: Slot) -> None:
        days = s.call("get_weather_forecast", days=derive(7))["days"].rows()
        wet = next(day for day in days if day.value["sky"] == "rain")
        due = derive(datetime.combine(date.fromisoformat(wet.value["day"]), time.value), wet["day"], wet["sky"], time)
        s.mention("reminder", s.call("add_reminder", title=text("Take an umbrella", "umbrella"), due=due))

    def amend(time: Slot) -> None:
        day = datetime.fromisoformat(s.topic.value["due"]).date()
        moved = derive(datetime.combine(day, time.value), time)
        s.mention("reminder", s.call("update_reminder", reminder_id=s.topic["id"], due=moved))

    say = [
        "On the next rainy day here, remind me at {time} to (take|bring|pack) an umbrella",
        "(Set|Add) an umbrella reminder for the next day it rains here, at [{time}|a specific time]",
        "Find the next day with rain here and remind me at {time} that day to take my umbrella",
    ]
    return Request(say, gold, amend=amend, only_by=REMINDING, reply="The reminder is set for the next rainy day.")


@template("weather", split="test")
def will_it_rain(s: Stage) -> Request:
    towns, days = _town(s), _day(s)
    ids = {_full_name(place): place.id for place in s.app("weather").places}
    for town in filter(None, (towns, towns.other)):
        for each in filter(None, (days, days.other)):
            _report(s, ids[town.value], each.value, s.pick((*_DRY, "rain", "rain")))

    def gold(place: Slot, day: Slot) -> Value:
        sky = s.call("get_weather_forecast", place_id=_find(s, place)["id"], start=day)["days"][0]["sky"]
        return derive(sky.value == "rain", sky)

    say = [
        "(Will it|Is it going to) rain in {place} on {day}?",
        "Any rain in {place} on {day}?",
        "Is rain (forecast|expected) for {place} on {day}?",
    ]
    return Request(say, gold, again=["place", "day"], only_by=_FORECASTS)


@template("weather", split="test")
def compare_with_here(s: Stage) -> Request:
    _town(s)
    _day(s)
    unit = "°C" if s.town.metric else "°F"

    def gold(place: Slot, day: Slot) -> Value:
        there = s.call("get_weather_forecast", place_id=_find(s, place)["id"], start=day)["days"][0]["high"]
        here = s.call("get_weather_forecast", start=day)["days"][0]["high"]
        s.require(abs(here.value - there.value) > 3)
        return derive(abs(here.value - there.value), here, there)

    say = [
        f"How many {unit} apart are the highs here and in {{place}} on {{day}}?",
        f"On {{day}}, what's the difference in {unit} between the high here and in {{place}}?",
    ]
    return Request(say, gold, again=["place", "day"], only_by=_FORECASTS, reply=f"They are {{answer}}{unit} apart.")
