"""Alarms, timers, reminders and the time in other places."""

import re
from datetime import UTC, datetime, time, timedelta, tzinfo
from functools import lru_cache
from types import MappingProxyType
from typing import Annotated, Any, Literal, get_args
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta
from pydantic import AfterValidator, Field, StringConstraints

from sandbox import App, Day, FreeText, Id, Moment, Page, PageNumber, Row, Table, ToolError, paged, tool
from sandbox.apis._text import folded, zones

Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
Repeat = Literal["never", "daily", "weekly", "monthly"]
_WEEK = get_args(Weekday)
_LONGEST_TIMER = 24 * 3600
_CITIES_BY_ZONE = (
    ("America/Los_Angeles", "seattle, san francisco, san diego, las vegas, portland oregon, 洛杉矶, 旧金山"),
    ("America/Chicago", "austin, dallas, houston, minneapolis, 芝加哥"),
    ("America/New_York", "atlanta, boston, miami, philadelphia, portland maine, washington dc, 纽约"),
    ("Asia/Shanghai", "beijing, chengdu, guangzhou, hangzhou, shenzhen, 北京, 上海, 成都, 广州, 杭州, 深圳"),
    ("Asia/Kolkata", "bengaluru, delhi, mumbai, new delhi"),
    ("Asia/Tokyo", "kyoto, osaka, 东京"),
    ("Europe/Berlin", "frankfurt, hamburg, munich, 柏林"),
    ("Europe/London", "edinburgh, manchester, 伦敦"),
    ("Europe/Paris", "lyon, 巴黎"),
    ("Australia/Sydney", "悉尼"),
)


def _hours_and_minutes(text: str) -> str:
    found = re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])(:00)?", text.strip())
    if not found:
        raise ValueError("write a 24-hour time such as 06:45 or 18:30")
    return f"{found[1]:0>2}:{found[2]}"


TimeOfDay = Annotated[str, AfterValidator(_hours_and_minutes)]
Weekdays = Annotated[tuple[Weekday, ...], AfterValidator(lambda days: tuple(day for day in _WEEK if day in days))]
Label = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]
Title = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]


class Alarm(Row):
    id: Id
    time: TimeOfDay
    days: Weekdays = ()
    label: FreeText = ""
    enabled: bool = True
    once_at: Moment | None = None
    """When an alarm that does not repeat was set to ring. After that it is off."""


class Timer(Row):
    id: Id
    label: FreeText = ""
    ends: Moment | None = None
    paused_seconds: Annotated[int, Field(ge=0, le=_LONGEST_TIMER)] = 0
    """What is left of a timer that has no end because it is paused."""


class Reminder(Row):
    id: Id
    title: FreeText
    due: Moment | None = None
    repeat: Repeat = "never"
    done: bool = False


@lru_cache(maxsize=1)
def _zone_names() -> MappingProxyType[str, str]:
    """Map cities and zone names to zones."""
    listed = zones().values()
    names = {_plain(zone.rpartition("/")[2]): zone for zone in listed if "/" in zone and not zone.startswith("Etc/")}
    names |= {city: zone for zone, cities in _CITIES_BY_ZONE for city in cities.split(", ")}
    return MappingProxyType(names | {_plain(zone): zone for zone in listed})


def _plain(place: str) -> str:
    return " ".join(folded(re.sub("[_,]", " ", place)).split())


class Clock(App):
    name = "clock"
    alarms: Table[Alarm]
    timers: Table[Timer]
    reminders: Table[Reminder]

    @tool(read_only=True)
    def list_alarms(self, page: PageNumber = 1) -> Page[dict[str, Any]]:
        """List the alarms by time of day, each with when it will next ring."""
        found = paged(sorted(self.alarms, key=lambda alarm: (alarm.time, alarm.days)), page, 20)
        return {**found, "items": [self._shown_alarm(alarm) for alarm in found["items"]]}

    @tool
    def set_alarm(self, time: TimeOfDay, days: Weekdays = (), label: Label = "") -> dict[str, Any]:
        """Set an alarm. One that already has this time and these days is switched on instead, and keeps its label.

        Args:
            time: The 24-hour local time, such as 06:45.
            days: The weekdays on which it repeats. Leave out to ring once, within the next 24 hours.
            label: What the alarm is for.
        """
        for twin in self.alarms.where(time=time, days=days):
            return self.update_alarm(twin.id, label=twin.label or label, enabled=True)
        once_at = None if days else self._next(time, days)
        return self._shown_alarm(self.alarms.add(time=time, days=days, label=label, once_at=once_at))

    @tool
    def update_alarm(
        self,
        alarm_id: str,
        time: TimeOfDay | None = None,
        days: Weekdays | None = None,
        label: Label | None = None,
        enabled: bool | None = None,
    ) -> dict[str, Any]:
        """Change an alarm, or switch it on or off. Whatever is left out stays as it is.

        Args:
            alarm_id: The alarm's id, from `list_alarms`.
            time: The new 24-hour local time, such as 06:45.
            days: All the weekdays on which it should repeat. An empty list makes it ring once.
            label: The new label.
            enabled: Whether the alarm is on.
        """
        alarm = self.alarms.require(alarm_id)
        time, days = time or alarm.time, alarm.days if days is None else days
        for twin in self.alarms.where(time=time, days=days):
            if (time, days) != (alarm.time, alarm.days):
                raise ToolError(f"The alarm {twin.id} already has that time and those days. Use that one.")
        on = self._is_on(alarm) if enabled is None else enabled
        if (time, days, on) != (alarm.time, alarm.days, self._is_on(alarm)):
            once_at = self._next(time, days) if on and not days else None
            alarm = self.alarms.update(alarm_id, time=time, days=days, enabled=on, once_at=once_at)
        return self._shown_alarm(alarm if label is None else self.alarms.update(alarm_id, label=label))

    @tool
    def delete_alarm(self, alarm_id: str) -> dict[str, Any]:
        """Delete an alarm for good. To keep it but silence it, use `update_alarm`.

        Args:
            alarm_id: The alarm's id, from `list_alarms`.
        """
        return {"deleted": self.alarms.remove(self.alarms.require(alarm_id).id).id}

    @tool
    def start_timer(self, minutes: Annotated[float, Field(gt=0, le=1440)], label: Label = "") -> dict[str, Any]:
        """Start a countdown timer.

        Args:
            minutes: How long it runs. Use 1.5 for 90 seconds.
            label: What the timer is for.
        """
        ends = self.now + timedelta(seconds=max(1, round(minutes * 60)))
        return self._shown_timer(self.timers.add(label=label, ends=ends))

    @tool(read_only=True)
    def list_timers(self, page: PageNumber = 1) -> Page[dict[str, Any]]:
        """List the running, paused and finished timers, with the time that each has left."""
        return paged(map(self._shown_timer, self.timers), page, 20)

    @tool
    def control_timer(
        self,
        timer_id: str,
        action: Literal["pause", "resume", "extend", "cancel"],
        minutes: Annotated[float, Field(gt=0, le=1440)] | None = None,
    ) -> dict[str, Any]:
        """Pause, resume, extend or cancel a timer. Extending a finished timer starts it again.

        Args:
            timer_id: The timer's id, from `list_timers`.
            action: What to do.
            minutes: How much time to add. Only for extend.
        """
        timer = self.timers.require(timer_id)
        if (action == "extend") != (minutes is not None):
            raise ToolError('Give `minutes` with the action "extend", and with no other.')
        if action == "cancel":
            return {"cancelled": self.timers.remove(timer_id).id}
        left = self._seconds_left(timer) + round((minutes or 0) * 60)
        if not left:
            raise ToolError("That timer has finished. Extend it or cancel it.")
        if left > _LONGEST_TIMER:
            raise ToolError("A timer runs for at most 24 hours. Use `add_reminder` for anything later.")
        if action == "pause" or (action == "extend" and timer.ends is None):
            return self._shown_timer(self.timers.update(timer_id, ends=None, paused_seconds=left))
        ends = self.now + timedelta(seconds=left)
        return self._shown_timer(self.timers.update(timer_id, ends=ends, paused_seconds=0))

    @tool
    def add_reminder(self, title: Title, due: Moment | None = None, repeat: Repeat = "never") -> Reminder:
        """Add a reminder.

        Args:
            title: What to be reminded of.
            due: The local date and time of the alert. Leave out for a to-do with no alert.
            repeat: How often it comes back.
        """
        self._check_due(due, repeat)
        return self.reminders.add(title=title, due=due, repeat=repeat)

    @tool(read_only=True)
    def list_reminders(
        self, query: Label = "", due_by: Day | None = None, done: bool = False, page: PageNumber = 1
    ) -> Page[Reminder]:
        """List reminders, the earliest due first.

        Args:
            query: Words that the title must contain.
            due_by: Only those due on or before this date, overdue ones included.
            done: List the completed reminders instead of the open ones.
        """
        words = folded(query).split()
        found = (
            reminder
            for reminder in self.reminders.where(done=done)
            if all(word in folded(reminder.title) for word in words)
            and (due_by is None or (reminder.due is not None and reminder.due.date() <= due_by))
        )
        return paged(sorted(found, key=lambda reminder: (reminder.due or datetime.max, reminder.title)), page)

    @tool
    def update_reminder(
        self,
        reminder_id: str,
        title: Title | None = None,
        due: Moment | None = None,
        repeat: Repeat | None = None,
        done: bool | None = None,
    ) -> Reminder:
        """Change, complete or reopen a reminder. Whatever is left out stays as it is.

        Args:
            reminder_id: The reminder's id, from `list_reminders`.
            title: The new title.
            due: The new local date and time of the alert.
            repeat: How often it comes back.
            done: True completes it, and false reopens it. Completing a repeating reminder moves it to its next date.
        """
        old = self.reminders.require(reminder_id)
        repeat = repeat or old.repeat
        due = due or old.due
        if due is None or due != old.due:
            self._check_due(due, repeat)
        if due and done and repeat != "never":
            due, done = self._next_due(due, repeat), False
        done = old.done if done is None else done
        return self.reminders.update(reminder_id, title=title or old.title, due=due, repeat=repeat, done=done)

    @tool
    def delete_reminder(self, reminder_id: str) -> dict[str, Any]:
        """Delete a reminder with all its repeats. To tick it off instead, use `update_reminder`.

        Args:
            reminder_id: The reminder's id, from `list_reminders`.
        """
        return {"deleted": self.reminders.remove(self.reminders.require(reminder_id).id).id}

    @tool(read_only=True)
    def convert_time(self, to_place: Label = "", at: Moment | None = None, from_place: Label = "") -> dict[str, Any]:
        """Tell the time in another place, or convert a time between places, allowing for daylight saving.

        Args:
            to_place: A major city or an IANA zone such as Europe/Berlin. Leave out for the phone's own zone.
            at: The date and time on the clocks of `from_place`, written without an offset. Leave out for now.
            from_place: The city or zone in which `at` is given. Leave out for the phone's own zone.
        """
        source, target = self._zone_of(from_place), self._zone_of(to_place)
        instant = (at.replace(tzinfo=source) if at else self.now.replace(tzinfo=self.zone)).astimezone(UTC)
        here, there = (instant.astimezone(zone).replace(tzinfo=None) for zone in (source, target))
        if at and here != at:
            raise ToolError(f"The clocks in {source} skip {at:%Y-%m-%dT%H:%M} for daylight saving. Try an hour later.")
        ahead = (there - here) / timedelta(hours=1)
        return {"time": there, "weekday": _WEEK[there.weekday()], "zone": str(target), "hours_ahead": ahead}

    def _zone_of(self, place: str) -> tzinfo:
        if not place:
            return self.zone
        if zone := _zone_names().get(_plain(place)):
            return ZoneInfo(zone)
        raise ToolError(f'"{place}" is not a known place. Give a major city alone, or an IANA zone like Europe/Berlin.')

    def _next(self, at: str, days: tuple[Weekday, ...]) -> datetime:
        today = datetime.combine(self.now.date(), time.fromisoformat(at))
        rings = (today + timedelta(days=ahead) for ahead in range(8))
        return next(ring for ring in rings if ring > self.now and _WEEK[ring.weekday()] in (days or _WEEK))

    def _is_on(self, alarm: Alarm) -> bool:
        return alarm.enabled and (alarm.once_at is None or alarm.once_at > self.now)

    def _shown_alarm(self, alarm: Alarm) -> dict[str, Any]:
        on = self._is_on(alarm)
        next_ring = alarm.once_at or self._next(alarm.time, alarm.days) if on else None
        return alarm.model_dump(exclude={"once_at"}) | {"enabled": on, "next_ring": next_ring}

    def _seconds_left(self, timer: Timer) -> int:
        return timer.paused_seconds if timer.ends is None else max(0, round((timer.ends - self.now).total_seconds()))

    def _shown_timer(self, timer: Timer) -> dict[str, Any]:
        left = self._seconds_left(timer)
        state = "finished" if not left else "running" if timer.ends else "paused"
        return timer.model_dump(exclude={"paused_seconds"}) | {"state": state, "minutes_left": round(left / 60, 2)}

    def _check_due(self, due: datetime | None, repeat: Repeat) -> None:
        if due is None and repeat != "never":
            raise ToolError("A repeating reminder needs `due`, the first time that it should alert.")
        if due is not None and due < self.now:
            raise ToolError(f"`due` is in the past: it is now {self.now:%Y-%m-%dT%H:%M}.")

    def _next_due(self, due: datetime, repeat: Repeat) -> datetime:
        after = max(due, self.now)
        if repeat == "monthly":
            months = (after.year - due.year) * 12 + after.month - due.month
            due += relativedelta(months=months + (due + relativedelta(months=months) <= after))
        else:
            step = timedelta(days=1 if repeat == "daily" else 7)
            due += step * ((after - due) // step + 1)
        if due.year > 2200:
            raise ToolError("A reminder cannot repeat beyond the year 2200. Use `delete_reminder`.")
        return due
