"""Times as the agent writes them and as it is shown them."""

from collections.abc import Callable, Iterator
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Annotated, Any

from pydantic import WrapValidator

from sandbox import Moment, ToolError
from sandbox.apis.calendar.events import END_OF_DAY, LAST_DAY, Occurrence, Span, convert

Shown = dict[str, object]
_LONGEST = timedelta(days=366)


def _with_offset(written: Any, check: Callable[[Any], datetime]) -> datetime:
    moment = check(written)
    return datetime.fromisoformat(written.upper()) if isinstance(written, str) else moment


When = Annotated[Moment, WrapValidator(_with_offset)]
"""A Moment that keeps its offset, so that one given together with a time zone is not converted twice."""


def span(
    start: datetime, end: datetime | None, length: timedelta, all_day: bool, zone: tzinfo, local: tzinfo
) -> dict[str, datetime]:
    """Return an event's start and end on the phone's clock, in whole minutes. Without an end it lasts `length`."""

    def localized(moment: datetime) -> datetime:
        return convert(moment, moment.tzinfo or zone, local).replace(second=0, microsecond=0)

    if all_day:
        start = datetime.combine(start.date(), time.min)
        end = datetime.combine((end or start + length).date(), END_OF_DAY)
    else:
        start = localized(start)
        end = localized(end) if end else start + length
    if end <= start:
        raise ToolError("`end` must be after `start`.")
    if end - start > _LONGEST:
        raise ToolError("An event lasts a year at most. For one that repeats, `end` is the end of one occurrence.")
    if start.year <= 1900 or end.year >= LAST_DAY.year:
        raise ToolError(f"An event must be after 1900 and before {LAST_DAY.year}.")
    return {"start": start, "end": end}


def whole_days(first: date, last: date | None) -> tuple[datetime, datetime]:
    if not timedelta() <= (last or first) - first <= _LONGEST:
        raise ToolError("`last_day` must be on or after `first_day`, and within a year of it.")
    return datetime.combine(first, time.min), datetime.combine(last or first, time.max)


def clock_time(moment: time) -> time:
    if moment.tzinfo:
        raise ToolError("Write a time of day in the phone's local time, such as 09:00, without an offset.")
    return moment


def gaps(
    start: datetime, end: datetime, hours: tuple[time, time], busy: list[tuple[datetime, datetime]]
) -> Iterator[Span]:
    """Yield the stretches from `start` to `end` that are within each day's hours and not busy."""
    for day in map(date.fromordinal, range(start.toordinal(), end.toordinal() + 1)):
        opens, closes = (datetime.combine(day, hour) for hour in hours)
        free = max(opens, start)
        for taken, released in [
            *sorted(each for each in busy if each[0] < closes and free < each[1]),
            (closes, closes),
        ]:
            if free < taken:
                yield Span(start=free, end=taken)
            free = max(free, released)


def show(occurrence: Occurrence, local: tzinfo, zone: tzinfo | None = None) -> Shown:
    """Return the details that are set, with times on the clock of `zone`."""
    event = occurrence.event
    start, end = (convert(moment, local, zone or local) for moment in (occurrence.start, occurrence.end))
    shown: Shown = {"id": event.id, "title": event.title, "start": start, "end": end}
    if occurrence.all_day:
        shown |= {"start": occurrence.start.date(), "end": occurrence.end.date(), "all_day": True}
    details: Shown = {"location": event.location, "notes": event.notes, "attendees": event.attendees}
    if event.organizer:
        details |= {"organizer": event.organizer, "response": event.response or "not answered"}
    if event.repeat:
        details |= {"occurrence": occurrence.day, "repeat": event.repeat, "every": event.every}
        details |= {"weekdays": event.weekdays, "until": event.until, "repeats_in": event.timezone}
    return shown | {name: value for name, value in details.items() if value}
