"""The calendar: single and repeating events, invitations, time zones and free time."""

from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import Field

from sandbox import App, Day, Page, PageNumber, Table, ToolError, paged, tool
from sandbox.apis._text import folded
from sandbox.apis.calendar.events import (
    Event,
    Frequency,
    Occurrence,
    Response,
    Series,
    SharedCalendar,
    Span,
    Weekday,
    Zone,
    convert,
    simplest_rule,
)
from sandbox.apis.calendar.times import Shown, When, clock_time, gaps, show, span, whole_days
from sandbox.apis.contacts import Emails, Line

Note = Annotated[str, Field(max_length=2000)]


class Calendar(App):
    name = "calendar"
    events: Table[Event]
    shared: Table[SharedCalendar]

    @tool(read_only=True)
    def list_events(
        self, first_day: Day, last_day: Day | None = None, timezone: Zone | None = None, page: PageNumber = 1
    ) -> Page[Shown]:
        """List what is in the calendar on some days, in order, with each occurrence of a repeating event.

        Args:
            first_day: The first day to show.
            last_day: The last day to show, at most a year later. By default, only the first day.
            timezone: An IANA zone, such as Europe/Berlin, in which to show the times. By default, the phone's.
        """
        zone = ZoneInfo(timezone) if timezone else None
        return paged((show(each, self.zone, zone) for each in self._between(*whole_days(first_day, last_day))), page)

    @tool(read_only=True)
    def search_events(self, query: Line, page: PageNumber = 1) -> Page[Shown]:
        """Find events on any date: coming ones first, then past ones. A repeating event shows its next occurrence.

        Args:
            query: Words that must all be in the title, location, notes or people's email addresses.
        """
        words, found = folded(query).split(), []
        for event in self.events:
            text = " ".join((event.title, event.location, event.notes, event.organizer or "", *event.attendees))
            if all(word in folded(text) for word in words):
                found.append(self._nearest(event))
        found.sort(key=lambda each: (each.end <= self.now, abs(each.start - self.now)))
        return paged((show(each, self.zone) for each in found), page)

    @tool(read_only=True)
    def find_free_time(
        self,
        first_day: Day,
        minutes: Annotated[int, Field(ge=1, le=1440)],
        last_day: Day | None = None,
        earliest: time = time(9),
        latest: time = time(17),
        attendees: Emails = (),
        page: PageNumber = 1,
    ) -> Page[Span]:
        """List the free stretches, from now on, in the phone's local time. All-day and declined events block nothing.

        Args:
            first_day: The first day to search.
            minutes: The shortest stretch worth listing.
            last_day: The last day to search, weekends included. By default, only the first day.
            earliest: The time of day to search from, such as 09:00.
            latest: The time of day to search until, such as 17:00.
            attendees: Email addresses of people who must be free too. They must share their calendars.
        """
        start, end = whole_days(first_day, last_day)
        hours = clock_time(earliest), clock_time(latest)
        if hours[1] <= hours[0]:
            raise ToolError("`latest` must be after `earliest`.")
        busy = [(each.start, each.end) for each in self._between(start, end) if each.busy]
        for email in attendees:
            if email not in self.shared:
                raise ToolError(f"{email} does not share a calendar with the user. Leave them out of `attendees`.")
            busy += [(each.start, each.end) for each in self.shared[email].busy]
        free = gaps(max(start, self.now), end, hours, busy)
        return paged((each for each in free if each.end - each.start >= timedelta(minutes=minutes)), page)

    @tool
    def create_event(
        self,
        title: Line,
        start: When,
        end: When | None = None,
        all_day: bool = False,
        timezone: Zone | None = None,
        location: Note = "",
        notes: Note = "",
        attendees: Emails = (),
        repeat: Frequency | None = None,
        every: Annotated[int, Field(ge=1, le=99)] = 1,
        weekdays: tuple[Weekday, ...] = (),
        until: Day | None = None,
        count: Annotated[int, Field(ge=1, le=999)] | None = None,
    ) -> Shown:
        """Put an event in the calendar. The result lists any events that it next overlaps.

        Args:
            title: What the event is called.
            start: When it starts, or when its first occurrence does. For an all-day event, the first day.
            end: When that ends; by default an hour later. For an all-day event, the last day.
            all_day: True for an event that has dates but no times.
            timezone: The IANA zone in which `start` and `end` are written, if not the phone's.
            location: Where it takes place.
            notes: Anything else to remember.
            attendees: Email addresses of the people to invite, without the user's own.
            repeat: How it repeats, if it does.
            every: The step of `repeat`: 2 with weekly is every other week.
            weekdays: The days on which a weekly event happens. By default, the day of `start`.
            until: The last day on which it may repeat. By default it has no end.
            count: How many times it happens in all, instead of `until`.
        """
        zone = ZoneInfo(timezone) if timezone and not all_day else self.zone
        times = span(start, end, timedelta(hours=1), all_day, zone, self.zone)
        details = {"title": title, "location": location, "notes": notes, "attendees": attendees}
        if repeat is None:
            if every != 1 or weekdays or until or (count or 1) != 1:
                raise ToolError("`every`, `weekdays`, `until` and `count` need `repeat`.")
            return self._saved(self.events.add(**details, **times))
        if weekdays and repeat != "weekly" and (repeat, every) != ("daily", 1):
            raise ToolError("`weekdays` needs `repeat` to be weekly.")
        if until and count:
            raise ToolError("Give `until` or `count`, not both.")
        event = self.events.add(**details, **times, timezone=None if str(zone) == str(self.zone) else timezone)
        rule = simplest_rule(repeat, every, set(weekdays), Series(event, self.zone).first)
        series = Series(self.events.update(event.id, **rule, until=until), self.zone)
        days = list(islice(series.days(), count or 1))
        if len(days) < (count or 1):
            raise ToolError("The event would not happen that often before it ends. Check `until` and `count`.")
        first = series.on(days[0])
        times = span(first.start, first.end, timedelta(), False, self.zone, self.zone)
        self._trim(self.events.update(event.id, **times, until=days[-1] if count else until))
        return self._saved(self.events[event.id])

    @tool
    def update_event(
        self,
        event_id: Line,
        occurrence: Day | None = None,
        title: Line | None = None,
        start: When | None = None,
        end: When | None = None,
        timezone: Zone | None = None,
        location: Note | None = None,
        notes: Note | None = None,
        invite: Emails = (),
        uninvite: Emails = (),
    ) -> Shown:
        """Move or change one of the user's own events. What is left out stays as it is.

        Args:
            event_id: The event's id, from `list_events` or `search_events`.
            occurrence: For a repeating event, the date of the one occurrence to change, which then becomes an event
                with its own id. Without it, all occurrences change.
            title: The new title.
            start: The new start; the length stays unless `end` is given. To change the time of all occurrences,
                give the new time on the date of any of them.
            end: The new end. For an all-day event, the last day.
            timezone: The IANA zone in which `start` and `end` are written, if not the phone's.
            location: The new location, or an empty string for none.
            notes: Notes that replace the old ones.
            invite: Email addresses of people to add.
            uninvite: Email addresses of attendees to take off.
        """
        event = self._own(event_id)
        if strangers := [email for email in uninvite if email not in event.attendees]:
            raise ToolError(
                f"{strangers[0]} is not invited. The attendees are: {', '.join(event.attendees) or 'none'}."
            )
        given = {"title": title, "location": location, "notes": notes}
        changes: dict[str, Any] = {field: value for field, value in given.items() if value is not None}
        if invite or uninvite:
            changes["attendees"] = sorted({*event.attendees, *invite} - {*uninvite})
        if not (changes or start or end):
            raise ToolError("Give at least one thing to change.")
        if occurrence:
            event = self._detach(event, occurrence)
        if start or end:
            changes |= self._retimed(event, start, end, timezone)
        return self._saved(self.events.update(event.id, **changes))

    @tool
    def delete_event(self, event_id: Line, occurrence: Day | None = None, and_following: bool = False) -> Shown:
        """Cancel one of the user's own events, or some occurrences of a repeating one.

        Args:
            event_id: The event's id, from `list_events` or `search_events`.
            occurrence: The date of the one occurrence to cancel. Without it, all are deleted, past ones too.
            and_following: Also cancel every occurrence after that one.
        """
        event = self._own(event_id)
        if occurrence is None:
            if and_following:
                raise ToolError("`and_following` needs `occurrence`, the first date to cancel.")
            return {"deleted": show(self._nearest(self.events.remove(event.id)), self.zone)}
        cancelled = self._require_occurrence(event, occurrence)
        self._cancel(cancelled, and_following)
        return {"cancelled": show(cancelled, self.zone), "and_following": and_following}

    @tool
    def respond_to_event(self, event_id: Line, response: Response) -> Shown:
        """Answer an invitation to an event that someone else organizes, for all its occurrences.

        Args:
            event_id: The event's id, from `list_events` or `search_events`.
            response: The user's answer.
        """
        if self.events.require(event_id).organizer is None:
            raise ToolError("The user organizes this event, so there is no invitation. `delete_event` cancels it.")
        return self._saved(self.events.update(event_id, response=response))

    def _own(self, event_id: str) -> Event:
        event = self.events.require(event_id)
        if event.organizer:
            raise ToolError(f"Only its organizer, {event.organizer}, can change this event. Use `respond_to_event`.")
        return event

    def _between(self, start: datetime, end: datetime) -> list[Occurrence]:
        near = (event for event in self.events if event.start < end and (event.repeat or start < event.end))
        found = (each for event in near for each in Series(event, self.zone).between(start, end))
        return sorted(found, key=lambda each: (each.start, each.end))

    def _nearest(self, event: Event) -> Occurrence:
        """Return the next occurrence, or else the last."""
        series = Series(event, self.zone)
        coming = next(series.between(self.now, datetime.combine(series.last, time.max) + timedelta(days=2)), None)
        return coming or series.on(next(series.days(backwards=True), series.first))

    def _saved(self, event: Event) -> Shown:
        saved = self._nearest(event)
        others = self._between(saved.start, saved.end) if saved.busy else []
        overlaps = [show(each, self.zone) for each in others if each.busy and each.event.id != event.id]
        return show(saved, self.zone) | ({"overlaps": overlaps[:5]} if overlaps else {})

    def _require_occurrence(self, event: Event, day: date) -> Occurrence:
        series = Series(event, self.zone)
        if day not in series:
            nearest = next(series.days(day), None) or self._nearest(event).day
            raise ToolError(f'"{event.title}" does not happen on {day}. It does on {nearest}.')
        return series.on(day)

    def _cancel(self, cancelled: Occurrence, and_following: bool = False) -> None:
        event, series = cancelled.event, Series(cancelled.event, self.zone)
        left = (day for day in series.days(until=cancelled.day if and_following else date.max) if day != cancelled.day)
        if next(left, None) is None:
            self.events.remove(event.id)
        else:
            skipped = sorted((*event.skipped, cancelled.day))
            until = cancelled.day if and_following else event.until
            self._trim(self.events.update(event.id, skipped=skipped, until=until))

    def _trim(self, event: Event) -> None:
        """Make `until` the last day that happens, so that every way of ending a series leaves the same row."""
        if event.until:
            last = next(Series(event, self.zone).days(backwards=True), event.until)
            self.events.update(event.id, until=last, skipped=[day for day in event.skipped if day < last])

    def _detach(self, event: Event, day: date) -> Event:
        """Make one occurrence a plain event, just as cancelling it and creating another would."""
        one = self._require_occurrence(event, day)
        if not event.repeat:
            return event
        self._cancel(one)
        details = event.model_dump(include={"title", "location", "notes", "attendees"})
        return self.events.add(**details, **span(one.start, one.end, timedelta(), False, self.zone, self.zone))

    def _retimed(self, event: Event, start: datetime | None, end: datetime | None, timezone: str | None) -> Shown:
        series, length = Series(event, self.zone), event.end - event.start
        zone = ZoneInfo(timezone) if timezone else self.zone
        old = series.on(end.date() if event.repeat and end else series.first)
        all_day = old.all_day and all(each.time() == time.min for each in (start, end) if each)
        if start and old.all_day and not all_day:
            length = timedelta(hours=1)
        new = span(start or old.start.replace(tzinfo=self.zone), end, length, all_day, zone, self.zone)
        if not event.repeat:
            return {**new}
        moved = convert(new["start"], self.zone, series.zone)
        if moved.date() not in series:
            raise ToolError(
                f'"{event.title}" does not happen on {moved.date()}. To move one occurrence, give `occurrence`. '
                "To move the series to other days, end it with `delete_event` and create another."
            )
        first = datetime.combine(series.first, moved.time())
        return {**span(first, None, new["end"] - new["start"], False, series.zone, self.zone)}
