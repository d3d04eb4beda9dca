from datetime import datetime, timedelta
from typing import Any

from sandbox.generate.template import WEEKDAYS, Request, Slot, Stage, Value, derive, template, text

_ERRANDS = (
    "Dentist",
    "Vet",
    "Physio",
    "Massage",
    "Optician",
    "Dermatologist",
    "Accountant",
    "Notary",
    "Flu shot",
    "Tailor",
)
_MEETINGS = ("Design sync", "Sprint retro", "Hiring chat", "Roadmap talk", "Vendor call", "Sales briefing", "Kickoff")
_PLACES = ("Room 4B", "Cafe Lumen", "Harbor Hall", "Room 210", "Juniper Bistro", "Studio 9", "Alder Library")


def _unused(s: Stage, titles: tuple[str, ...]) -> list[str]:
    taken = " ".join(event.title for event in s.app("calendar").events).lower()
    return [title for title in titles if title.lower() not in taken]


def _at(day: Slot, time: Slot) -> Value:
    return derive(datetime.combine(day.value, time.value), day, time)


def _own_event(s: Stage) -> Slot:
    """Draw one of the user's coming events, whose title no other event has."""
    events = list(s.app("calendar").events)
    titles = [event.title for event in events]
    single = [each for each in events if not (each.repeat or each.organizer) and each.start > s.now]
    options = {each.title: f"the {each.title.lower()}" for each in single if titles.count(each.title) == 1}
    return s.slot("event", options, "Which event?")


def _find(s: Stage, event: Slot) -> Value:
    row = s.call("search_events", query=event).one(title=event)
    s.mention("event", row)
    return row


def _start(row: Value) -> datetime:
    return datetime.fromisoformat(row["start"].value)


def _live(s: Stage) -> Any:
    """Return the event that the last turn was about, if the user can change it."""
    event = s.app("calendar").events.get(s.topic["id"].value)
    s.require(event and not event.organizer and not event.repeat)
    return event


@template("calendar")
def book(s: Stage) -> Request:
    titles = {title: title.lower() for title in _unused(s, _ERRANDS)}
    s.slot("title", titles, "What should it be called?", asks=["called", "title", "name", "what"])
    s.day()
    s.time()

    def gold(title: Slot, day: Slot, time: Slot) -> None:
        s.mention("event", s.call("create_event", title=text(title, title), start=_at(day, time)))

    def amend(day: Slot, time: Slot) -> None:
        s.mention("event", s.call("update_event", event_id=s.topic["id"], start=_at(day, time)))

    say = [
        "Put [my {title}|an] appointment (in|on) my calendar[, {day}| for another day][ at {time}]",
        "Add [my {title}|an] appointment to my calendar[ for {day}| for a later day][ at {time}]",
        "New (calendar |)event: {title}, {day} at {time}",
    ]
    return Request(say, gold, amend=amend, again=["day"], only_by=["create_event"], reply="It's in your calendar.")


@template("calendar", follows="event")
def move_it(s: Stage) -> Request:
    event = _live(s)
    s.time()

    def gold(time: Slot) -> None:
        start = derive(datetime.combine(event.start.date(), time.value), time, s.topic["start"])
        s.mention("event", s.call("update_event", event_id=s.topic["id"], start=start))

    say = ["(Move|Switch) it to [{time}|another time](, same day| that day)", "Make it start at {time} instead"]
    return Request(say, gold, amend=gold, reply="I moved it.")


@template("calendar", "contacts", follows="event")
def invite_to_it(s: Stage) -> Request:
    event = _live(s)
    s.person(ask="Who should I invite?", among=lambda contact: contact.email not in event.attendees)

    def gold(who: Slot) -> None:
        s.mention("event", s.call("update_event", event_id=s.topic["id"], invite=[s.contact(who)["email"]]))

    say = ["Invite [{who}|someone] to (it|that)", "Add [{who}|a guest] to the invite", "Put {who} on the guest list"]
    return Request(say, gold, again=["who"], reply="They're invited.")


@template("calendar")
def cancel(s: Stage) -> Request:
    _own_event(s)

    def gold(event: Slot) -> None:
        s.call("delete_event", event_id=s.call("search_events", query=event).one(title=event)["id"])

    say = [
        "(Remove|Delete) [{event}|an event] from my calendar",
        "Take {event} off my calendar, it's cancelled",
    ]
    return Request(say, gold, again=["event"], only_by=["delete_event"], reply="It's cancelled.")


@template("calendar")
def when_is(s: Stage) -> Request:
    _own_event(s)
    say = ["When (exactly |)does {event} start, date and time?", "What day and time is {event}?"]
    return Request(say, lambda event: _find(s, event)["start"], again=["event"])


@template("calendar")
def postpone_one_of_two(s: Stage) -> Request:
    title, days = s.pick(_unused(s, _MEETINGS)), s.random.sample(range(2, 7), 2)
    starts = [s.now.replace(hour=s.random.randint(9, 15), minute=0) + timedelta(days=ahead) for ahead in days]
    for start in starts:
        s.plant("calendar.events", title=title, start=start, end=start + timedelta(minutes=45))
    options = {start.date(): f"the {title.lower()} on {WEEKDAYS[start.weekday()]}" for start in starts}
    s.slot("which", options, "There are two. Which day's do you mean?", vague=f"the {title.lower()}")
    s.slot(
        "delay", {15: "15 minutes", 30: ["30 minutes", "half an hour"], 60: "an hour", 120: "2 hours"}, "By how long?"
    )

    def gold(which: Slot, delay: Slot) -> None:
        found = s.call("search_events", query=title)
        row = found.one(lambda event: event["start"].startswith(str(which.value)), title=title)
        start = derive(_start(row) + timedelta(minutes=delay.value), row["start"], delay)
        s.mention("event", s.call("update_event", event_id=row["id"], start=start))

    return Request(["(Move|Push) {which} later[ by {delay}]", "Delay {which}[ by {delay}]"], gold, reply="I moved it.")


@template("calendar", "contacts", split="test")
def meet(s: Stage) -> Request:
    s.slot("title", _unused(s, _MEETINGS), "What should it be called?", asks=["called", "title", "what"])
    s.person(ask="Who should I invite?")
    s.day()
    s.time(first=9, last=16)

    def gold(title: Slot, who: Slot, day: Slot, time: Slot) -> None:
        guests = [s.contact(who)["email"]]
        s.mention("event", s.call("create_event", title=text(title, title), start=_at(day, time), attendees=guests))

    def amend(day: Slot, time: Slot) -> None:
        s.mention("event", s.call("update_event", event_id=s.topic["id"], start=_at(day, time)))

    say = [
        'Send [{who}|someone] a calendar invite for "{title}"[, {day}| on another day][ at {time}]',
        'Schedule "{title}"[ for {day}| for a later day][ at {time}] and invite [{who}|a guest]',
    ]
    return Request(say, gold, amend=amend, again=["day"], only_by=["create_event"], reply="The invitation is out.")


@template("calendar", split="test", follows="event")
def place_it(s: Stage) -> Request:
    _live(s)
    s.slot("place", _PLACES, "Where is it?", asks=["where", "location"], noun="venue")

    def gold(place: Slot) -> None:
        s.mention("event", s.call("update_event", event_id=s.topic["id"], location=text(place, place)))

    return Request(["(Set|Change) its location[ to {place}]", "Put {place} as the location"], gold, amend=gold)


@template("calendar", split="test")
def where_is(s: Stage) -> Request:
    _own_event(s)

    def gold(event: Slot) -> Value:
        row = _find(s, event)
        s.require(row.value.get("location"))
        return row["location"]

    say = ["Where is {event}?", "What's the location of {event} in my calendar?"]
    return Request(say, gold, again=["event"], reply="It's at {answer}.")


@template("calendar")
def answer_invitation(s: Stage) -> Request:
    title, start = s.pick(_unused(s, _MEETINGS)), s.now.replace(hour=14, minute=0) + timedelta(days=s.pick(range(1, 9)))
    for name, begins in ((title, start), (f"{title} (last month)", start - timedelta(days=35))):
        organizer = f"{s.pick(('office', 'team', 'events'))}@example.org"
        s.plant("calendar.events", title=name, start=begins, end=begins + timedelta(hours=1), organizer=organizer)
    s.slot("event", {title: title.lower()})
    s.slot("response", {"accepted": "yes", "declined": "no", "tentative": "maybe"}, "Yes, no or maybe?")

    def gold(event: Slot, response: Slot) -> None:
        row = s.call("search_events", query=event).one(title=event)
        s.call("respond_to_event", event_id=row["id"], response=response)

    say = [
        "RSVP {response} to the {event} in my calendar",
        "Respond {response} to the {event} calendar invite",
        "I've decided about the {event} in my calendar. Send [a {response}|my answer]",
    ]
    return Request(say, gold, amend=gold, only_by=["respond_to_event"])
