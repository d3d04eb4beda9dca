"""Weather for any place and date: made up from the place's climate, unless the world reports that day itself."""

import math
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field

from sandbox import App, Day, Id, Page, PageNumber, Ref, Row, Single, Table, ToolError, paged, tool
from sandbox.apis._text import folded, known_zone
from sandbox.apis.settings import Settings

Sky = Literal["sunny", "cloudy", "fog", "rain", "snow", "thunderstorm"]
Units = Literal["metric", "imperial"]
_WET = ("rain", "snow", "thunderstorm")
_FORECAST_DAYS = 14
_HOURLY_DAYS = 5
_ALERT_DAYS = 3
_MOST_SAVED = 20


class WeatherPlace(Row):
    id: Id
    name: str
    region: str = ""
    country: str = ""
    latitude: Annotated[float, Field(ge=-90, le=90)] = 45
    zone: Annotated[str, AfterValidator(known_zone)] | None = None
    """Needed only where it is not the phone's."""
    saved: bool = False


class WeatherReport(Row):
    """One day at one place, in degrees Celsius and kilometres an hour."""

    id: Id
    place_id: Ref[WeatherPlace]
    day: Day
    sky: Sky
    low: float
    high: float
    wind: Annotated[float, Field(ge=0)] = 10
    wet_from: Annotated[int, Field(ge=0, le=23)] = 0
    wet_until: Annotated[int, Field(ge=1, le=24)] = 24


class WeatherSetup(Row):
    here: Ref[WeatherPlace] | None = None
    units: Units = "metric"


class Weather(App):
    name = "weather"
    settings: Settings
    places: Table[WeatherPlace]
    reports: Table[WeatherReport]
    setup: Single[WeatherSetup]

    @tool(read_only=True)
    def find_weather_places(
        self, query: Annotated[str, Field(max_length=200)] = "", saved_only: bool = False, page: PageNumber = 1
    ) -> Page[dict[str, Any]]:
        """Find the places that have weather. Several can share a name, so check the region and country.

        Args:
            query: A town's name, optionally with its region or country written in full. Leave out to list all.
            saved_only: Only the places that the user has saved.
        """
        if not saved_only:
            self.settings.require_network()
        words = folded(query.replace(",", " ")).split()
        places = self.places.where(saved=True) if saved_only else self.places
        found = paged((place for place in places if all(word in folded(_full_name(place)) for word in words)), page)
        return {**found, "items": [_shown(place) for place in found["items"]]}

    @tool(read_only=True)
    def get_current_weather(self, place_id: str | None = None, units: Units | None = None) -> dict[str, Any]:
        """Get the weather right now.

        Args:
            place_id: The place's id, from `find_weather_places`. Leave out for where the phone is.
            units: Metric (°C, km/h) or imperial (°F, mph). Leave out for the user's usual units.
        """
        place, units = self._place(place_id), units or self.setup.row.units
        now = self._time_at(place)
        report = self._report(place, now.date())
        wind = _speed(report.wind, units)
        return _heading(place, units) | {"local_time": now, **_hour(report, now.hour, units), "wind": wind}

    @tool(read_only=True)
    def get_weather_forecast(
        self,
        place_id: str | None = None,
        start: Day | None = None,
        days: Annotated[int, Field(ge=1, le=_FORECAST_DAYS)] = 1,
        units: Units | None = None,
    ) -> dict[str, Any]:
        """Get the sky, low, high and wind day by day, for past dates or up to 14 days ahead.

        Args:
            place_id: The place's id, from `find_weather_places`. Leave out for where the phone is.
            start: The first date. Leave out for today.
            days: How many days to show.
            units: Metric (°C, km/h) or imperial (°F, mph). Leave out for the user's usual units.
        """
        place, units = self._place(place_id), units or self.setup.row.units
        shown = [
            {
                "day": report.day,
                "sky": report.sky,
                "low": _degrees(report.low, units),
                "high": _degrees(report.high, units),
                "wind": _speed(report.wind, units),
            }
            for report in self._reports(place, start, days, _FORECAST_DAYS)
        ]
        return _heading(place, units) | {"days": shown}

    @tool(read_only=True)
    def get_hourly_weather(
        self, place_id: str | None = None, day: Day | None = None, units: Units | None = None
    ) -> dict[str, Any]:
        """Get one day's sky and temperature hour by hour, in the place's own time, up to 5 days ahead.

        Args:
            place_id: The place's id, from `find_weather_places`. Leave out for where the phone is.
            day: The date. Leave out for today.
            units: Metric (°C, km/h) or imperial (°F, mph). Leave out for the user's usual units.
        """
        place, units = self._place(place_id), units or self.setup.row.units
        [report] = self._reports(place, day, 1, _HOURLY_DAYS)
        hours = [{"time": f"{hour:02}:00", **_hour(report, hour, units)} for hour in range(24)]
        return _heading(place, units) | {"day": report.day, "hours": hours}

    @tool(read_only=True)
    def list_weather_alerts(self, place_id: str | None = None) -> dict[str, Any]:
        """List warnings of frost, heat, wind, snow and storms for today and the next two days.

        Args:
            place_id: The place's id, from `find_weather_places`. Leave out for where the phone is.
        """
        place = self._place(place_id)
        reports = self._reports(place, None, _ALERT_DAYS, _ALERT_DAYS)
        alerts = [{"day": report.day, "warning": warning} for report in reports for warning in _warnings(report)]
        return {"place": _full_name(place), "alerts": alerts}

    @tool
    def save_weather_place(self, place_id: str, saved: bool = True) -> dict[str, Any]:
        """Add a place to the user's saved weather places, or take it off them.

        Args:
            place_id: The place's id, from `find_weather_places`.
            saved: False takes it off.
        """
        place = self.places.require(place_id)
        if saved and not place.saved and len(self.places.where(saved=True)) >= _MOST_SAVED:
            raise ToolError(f"At most {_MOST_SAVED} places can be saved. Take one off first.")
        return _shown(self.places.update(place_id, saved=saved))

    def _place(self, place_id: str | None) -> WeatherPlace:
        self.settings.require_network()
        if not place_id:
            self.settings.require_location()
            place_id = self.setup.row.here
        if not place_id:
            raise ToolError("There is no weather for where the phone is. Give a `place_id` from `find_weather_places`.")
        return self.places.require(place_id)

    def _time_at(self, place: WeatherPlace) -> datetime:
        zone = ZoneInfo(place.zone) if place.zone else self.zone
        return self.now.replace(tzinfo=self.zone).astimezone(zone).replace(tzinfo=None)

    def _reports(self, place: WeatherPlace, start: date | None, days: int, reach: int) -> list[WeatherReport]:
        today = self._time_at(place).date()
        dates = [(start or today) + timedelta(days=ahead) for ahead in range(days)]
        if dates[-1] > (last := today + timedelta(days=reach)):
            raise ToolError(f"This forecast reaches only to {last}. Ask for that date or earlier ones.")
        return [self._report(place, day) for day in dates]

    def _report(self, place: WeatherPlace, day: date) -> WeatherReport:
        for report in self.reports.where(place_id=place.id, day=day):
            return report
        chance = self.random(_full_name(place), day.isoformat())
        summer = math.cos((day.timetuple().tm_yday - 200) * math.tau / 365)
        mean = 28 - place.latitude**2 / 125 + summer * place.latitude / 5 + chance.uniform(-4, 4)
        spread = chance.uniform(2, 6)
        wet: Sky = "snow" if mean < 1 else "thunderstorm" if mean > 22 else "rain"
        skies: tuple[Sky, ...] = ("sunny", "cloudy", "fog", wet)
        wet_from = chance.randrange(18)
        return WeatherReport(
            id="",
            place_id=place.id,
            day=day,
            sky=chance.choices(skies, (7, 6, 1, 6))[0],
            low=mean - spread,
            high=mean + spread,
            wind=3 + 65 * chance.random() ** 4,
            wet_from=wet_from,
            wet_until=min(24, wet_from + chance.randint(3, 10)),
        )


def _full_name(place: WeatherPlace) -> str:
    return ", ".join(filter(None, (place.name, place.region, place.country)))


def _shown(place: WeatherPlace) -> dict[str, Any]:
    return place.model_dump(exclude={"latitude", "zone"})


def _heading(place: WeatherPlace, units: Units) -> dict[str, Any]:
    return {"place": _full_name(place), "units": "°C, km/h" if units == "metric" else "°F, mph"}


def _degrees(celsius: float, units: Units) -> int:
    return round(celsius if units == "metric" else celsius * 1.8 + 32)


def _speed(kilometres: float, units: Units) -> int:
    return round(kilometres if units == "metric" else kilometres / 1.609344)


def _hour(report: WeatherReport, hour: int, units: Units) -> dict[str, Any]:
    warmth = (1 + math.cos((hour - 16) * math.tau / 24)) / 2
    sky: str = report.sky
    if sky in _WET and not report.wet_from <= hour < report.wet_until:
        sky = "cloudy"
    elif sky == "sunny" and not 6 <= hour < 19:
        sky = "clear"
    return {"sky": sky, "temperature": _degrees(report.low + (report.high - report.low) * warmth, units)}


def _warnings(report: WeatherReport) -> Iterator[str]:
    if report.low <= 0:
        yield "frost"
    if report.high >= 35:
        yield "extreme heat"
    if report.wind >= 55:
        yield "high wind"
    if report.sky in ("snow", "thunderstorm"):
        yield report.sky
