from datetime import datetime

from sandbox.generate.template import Request, Slot, Stage, Value, derive, template, text

_REPEATS = {
    ("mon", "tue", "wed", "thu", "fri"): ["weekdays", "Monday to Friday"],
    ("sat", "sun"): ["weekends", "Saturdays and Sundays"],
    ("mon", "wed", "fri"): ["Mondays, Wednesdays and Fridays", "Mon, Wed and Fri"],
    ("tue", "thu"): ["Tuesdays and Thursdays", "Tue and Thu"],
    ("tue",): ["Tuesdays"],
    ("fri",): ["Fridays"],
    ("sun",): ["Sundays"],
}
_CHORES = {
    "water the plants": ("plants",),
    "renew my passport": ("passport",),
    "take out the recycling": ("recycling",),
    "defrost the chicken": ("chicken",),
    "pick up the dry cleaning": ("cleaning",),
    "charge the camera": ("camera",),
    "check the tire pressure": (["tire", "tyre"],),
    "read the gas meter": ("meter",),
    "feed the neighbor's cat": ("cat",),
    "descale the kettle": ("kettle",),
}
REMINDING = ("add_reminder", "set_alarm", "create_event", "schedule_message")


@template("clock")
def repeating_alarm(s: Stage) -> Request:
    s.time(first=5, last=10, step=15)
    s.slot("days", _REPEATS, "On which days?", asks=["day", "days", "repeat", "often"])

    def gold(time: Slot, days: Slot) -> None:
        ringing = {day for alarm in s.app("clock").alarms.where(time=f"{time:%H:%M}") for day in alarm.days}
        s.require(ringing.isdisjoint(days.value))
        s.mention("alarm", s.call("set_alarm", time=time, days=days))

    def amend(time: Slot, days: Slot) -> None:
        s.require(not s.app("clock").alarms.where(time=f"{time:%H:%M}", days=days.value))
        s.mention("alarm", s.call("update_alarm", alarm_id=s.topic["id"], time=time, days=days))

    say = [
        "(Set|Add) a new (repeating|recurring) alarm[ for {time}][ on {days}]",
        "New repeating alarm[, {days}][ at {time}]",
        "I need (a new|another) alarm[ at {time}] (on|for) [{days}|certain days]",
        "Add an alarm[ for {time}] that repeats[ on {days}]",
    ]
    return Request(say, gold, amend=amend, only_by=REMINDING, reply="The alarm is set.")


@template("clock")
def move_alarm(s: Stage) -> Request:
    alarms = list(s.app("clock").alarms)
    # An agent may have given a new alarm a label such as "Weekend".
    unnamed = [alarm.days for alarm in alarms if not alarm.label]
    labels = [alarm.label for alarm in alarms if alarm.enabled and alarm.days not in unnamed]
    work = {"Work": "my main work alarm", "Work backup": "my backup work alarm"}
    options = {label: work.get(label, f"my {label.lower()} alarm") for label in labels}
    alarm = s.slot("alarm", options, "Which alarm?", asks=["which", "label"], vague="one of my alarms")
    s.time(first=5, last=9, step=15)

    def gold(alarm: Slot, time: Slot) -> None:
        s.require(not s.app("clock").alarms.where(time=f"{time:%H:%M}"))
        row = s.call("list_alarms").one(label=alarm)
        s.mention("alarm", s.call("update_alarm", alarm_id=row["id"], time=time))

    say = [
        "(Move|Change|Switch) [{alarm}|an alarm] to [{time}|another time]",
        "Make {alarm} (ring|go off) at [{time}|a different time] from now on",
        "Change the time of [{alarm}|an alarm][ to {time}]",
    ]
    only_by = ["update_alarm", "set_alarm"]
    return Request(say, gold, amend=lambda time: gold(alarm, time), only_by=only_by, reply="I moved it.")


@template("clock")
def remind(s: Stage) -> Request:
    s.slot("chore", list(_CHORES), "What should I remind you of?", asks=["what", "about", "title", "say"])
    s.day()
    s.time()

    def due(day: Slot, time: Slot) -> Value:
        return derive(datetime.combine(day.value, time.value), day, time)

    def gold(chore: Slot, day: Slot, time: Slot) -> None:
        title = text(derive(chore.value.capitalize(), chore), *_CHORES[chore.value])
        s.mention("reminder", s.call("add_reminder", title=title, due=due(day, time)))

    def amend(day: Slot, time: Slot) -> None:
        s.mention("reminder", s.call("update_reminder", reminder_id=s.topic["id"], due=due(day, time)))

    say = [
        "Remind me [to {chore}|of something]. Set it for {day} at {time}",
        "(Set|Add) a reminder[ to {chore}] for [{day}|another day] at [{time}|a specific time]",
        "New reminder for [{day}|another day] at {time}[: {chore}]",
        "Reminder for {day} at {time}: {chore}",
    ]
    return Request(say, gold, amend=amend, again=["day"], only_by=REMINDING, reply="I'll remind you.")


@template("clock", split="test")
def tick_off(s: Stage) -> Request:
    titles = [each.title for each in s.app("clock").reminders.where(done=False, repeat="never")]
    options = {title: f'"{title}"' for title in titles if titles.count(title) == 1}
    s.slot("reminder", options, "Which reminder?", asks=["which", "title"])

    def gold(reminder: Slot) -> None:
        row = s.call("list_reminders", query=reminder).one(title=reminder)
        s.call("update_reminder", reminder_id=row["id"], done=True)

    say = [
        "Mark [the reminder {reminder}|a reminder] (as done|done|complete)",
        "(Tick|Check) off [{reminder}|something] in my reminders",
        "{reminder} is done, (tick|check) off the reminder",
    ]
    return Request(say, gold, again=["reminder"], only_by=["update_reminder", "delete_reminder"], reply="Ticked off.")


@template("clock", split="test")
def extend_timer(s: Stage) -> Request:
    options = {timer.label: f"the {timer.label.lower()} timer" for timer in s.app("clock").timers}
    s.slot("timer", options, "Which timer?", asks=["which"], vague="one of my timers")
    lengths = {n: [f"{n} minutes", f"{n} min"] for n in (2, 3, 5, 8, 10, 12, 15, 20, 25)}
    s.slot("extra", lengths, "How many minutes?", asks=["many", "much", "long", "minutes"])

    def gold(timer: Slot, extra: Slot) -> None:
        row = s.call("list_timers").one(label=timer)
        s.call("control_timer", timer_id=row["id"], action="extend", minutes=extra)

    say = [
        "Add [{extra}|some time] to {timer}",
        "Extend {timer}[ by {extra}]",
        "Give {timer} [another {extra}|more time]",
        "Put {extra} more on {timer}",
    ]
    return Request(say, gold, again=["timer"], only_by=["control_timer", "start_timer"], reply="I added the time.")
