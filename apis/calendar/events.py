"""Events and their occurrences. A repeating event is stored in one form, however it was described."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Annotated, Literal, NamedTuple, Self, get_args
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from sandbox import Day, FreeText, Id, Key, Moment, Row, Seen, Unordered
from sandbox.apis._text import known_zone
from sandbox.apis.contacts import Email

Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
Frequency = Literal["daily", "weekly", "monthly", "yearly"]
Response = Literal["accepted", "tentative", "declined"]
WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)
LAST_DAY = date(2200, 12, 31)
END_OF_DAY = time(23, 59)


Zone = Annotated[str, Field(max_length=60, pattern=r"^[A-Z][A-Za-z0-9_+/-]*$"), AfterValidator(known_zone)]


class Event(Row):
    """Times are the phone's local ones. An all-day event runs from 00:00 to 23:59."""

    id: Id
    title: str
    start: Annotated[Moment, Seen(by="attendees")]
    end: Moment
    location: FreeText = ""
    notes: FreeText = ""
    attendees: Annotated[Unordered[tuple[Email, ...]], Seen()] = ()
    organizer: Email | None = None
    """Who invited the user. The user's own events have none."""
    response: Annotated[Response | None, Seen()] = None
    repeat: Frequency | None = None
    every: Annotated[int, Field(ge=1)] = 1
    weekdays: Unordered[tuple[Weekday, ...]] = ()
    until: Day | None = None
    skipped: Unordered[tuple[Day, ...]] = ()
    timezone: Zone | None = None
    """The zone whose clock and dates a repeating event follows, if not the phone's."""

    @model_validator(mode="after")
    def _ends_after_start(self) -> Self:
        if self.end <= self.start:
            raise ValueError("an event must end after it starts")
        return self


class Span(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    start: Moment
    end: Moment


class SharedCalendar(Row):
    """When someone else is busy, in the phone's local time."""

    email: Annotated[Key, AfterValidator(str.lower)]
    busy: tuple[Span, ...] = ()


class Occurrence(NamedTuple):
    start: datetime
    end: datetime
    day: date
    """The date that names it within its series."""
    event: Event

    @property
    def all_day(self) -> bool:
        return self.start.time() == time.min and self.end.time() == END_OF_DAY

    @property
    def busy(self) -> bool:
        return not self.all_day and self.event.response != "declined"


def convert(moment: datetime, source: tzinfo, target: tzinfo) -> datetime:
    return moment.replace(tzinfo=source).astimezone(target).replace(tzinfo=None)


class Series:
    """The days on which one event happens. Each day is tested by arithmetic, so a far date costs no more."""

    def __init__(self, event: Event, local: tzinfo) -> None:
        self.event = event
        self.local = local
        self.zone = ZoneInfo(event.timezone) if event.timezone else local
        self.anchor = convert(event.start, local, self.zone)
        self.first = self.anchor.date()
        self.last = (event.until or LAST_DAY) if event.repeat else self.first

    def __contains__(self, day: date) -> bool:
        event, first = self.event, self.first
        if not first <= day <= self.last or day in event.skipped:
            return False
        if event.repeat == "weekly":
            weeks = ((day - first).days + first.weekday()) // 7
            return weeks % event.every == 0 and WEEKDAYS[day.weekday()] in (
                event.weekdays or [WEEKDAYS[first.weekday()]]
            )
        if event.repeat in ("monthly", "yearly"):
            months = (day.year - first.year) * 12 + day.month - first.month
            return day.day == first.day and months % (event.every * (12 if event.repeat == "yearly" else 1)) == 0
        return (day - first).days % event.every == 0

    def days(self, since: date = date.min, until: date = date.max, *, backwards: bool = False) -> Iterator[date]:
        ordinals = range(max(since, self.first).toordinal(), min(until, self.last).toordinal() + 1)
        return filter(self.__contains__, map(date.fromordinal, reversed(ordinals) if backwards else ordinals))

    def on(self, day: date) -> Occurrence:
        start = convert(datetime.combine(day, self.anchor.time()), self.zone, self.local)
        return Occurrence(start, start + (self.event.end - self.event.start), day, self.event)

    def between(self, start: datetime, end: datetime) -> Iterator[Occurrence]:
        """Yield the occurrences that overlap this time."""
        zones_apart = timedelta(days=2)
        since = start - (self.event.end - self.event.start) - zones_apart
        found = map(self.on, self.days(since.date(), (end + zones_apart).date()))
        return (each for each in found if each.start < end and start < each.end)


def simplest_rule(repeat: Frequency, every: int, weekdays: set[Weekday], first: date) -> dict[str, object]:
    """Return one spelling for rules that mean the same, such as every 14 days and every 2 weeks."""
    if repeat == "daily" and weekdays:
        repeat = "weekly"
    elif repeat == "daily" and every % 7 == 0:
        repeat, every = "weekly", every // 7
    elif repeat == "monthly" and every % 12 == 0:
        repeat, every = "yearly", every // 12
    if every == 1 and len(weekdays) == 7:
        repeat = "daily"
    days = (weekdays or {WEEKDAYS[first.weekday()]}) if repeat == "weekly" else set()
    return {"repeat": repeat, "every": every, "weekdays": tuple(day for day in WEEKDAYS if day in days)}
