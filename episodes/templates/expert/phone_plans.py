"""Plans that change while they are being made."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from sandbox.episodes.templates.expert.phone_records import (
    Friends,
    Mailbox,
    Person,
    ago,
    every,
    people,
    read_note,
    spoken,
)
from sandbox.generate.template import Case, derive, expert, text

Span = tuple[datetime, datetime]
_QUARTER = timedelta(minutes=15)


@expert("messages", "calendar", "notes", "contacts", patterns=["event", "every_except", "stale_hit", "once_only"])
def fill_seats(c: Case) -> None:
    """Seats are offered down a waiting list by text. Replies come at once, and a guest cancels in the middle.

    Twin: one reply is a yes, or a no.
    """
    draw, friends = c.random.randint, Friends(c, 15)
    gone, ill, returning, elsewhere, late, seated, away, back, moved, busy, swing, *rest = friends.all
    title, day = c.random.choice(("Supper club", "Quiz night", "Dumpling party")), ago(c, -draw(5, 12))
    start, guests = datetime.combine(day, time(19)), sorted(each.email for each in friends.all[:6])
    event = c.plant("calendar.events", title=title, start=start, end=start + timedelta(hours=3), attendees=guests)
    queue = [*c.random.sample([seated, away, back, moved, busy, swing], 6), *rest]
    lines = "\n".join(f"{place}. {each}" for place, each in enumerate(queue, 1))
    c.plant("notes.notes", title=f"{title} waiting list", body=lines, edited=c.now.replace(hour=7))
    for who in (gone, returning):
        friends.text(who, draw(4, 6), "(So sorry|Bad news), I can't come to the {it}.", it=title.lower())
    friends.text(
        ill, 2, "My surgery got moved to {day}, so give my seat that evening to someone else.", day=spoken(day)
    )
    friends.text(returning, 2, "(Scratch that|Good news), my shift was swapped. Count me back in!")
    friends.text(elsewhere, 3, "I can't come to the gym tomorrow, sorry.")
    for who, last in ((away, day), (back, day - timedelta(days=1))):
        trip = "(FYI|Just so you know), I'm abroad from {first} through {last}, home the morning after."
        friends.text(who, draw(3, 8), trip, first=spoken(day - timedelta(days=4)), last=spoken(last))
    number = friends.numbers.pop()
    friends.text(moved, draw(3, 8), "This phone goes back to my old job today. Text me on {new} instead.", new=number)
    friends.chat([gone, ill, returning, away, back])
    offer = c.words("(A seat has opened up|There is a free seat) on {day}. Want it?", day=spoken(day))
    request = c.words(
        "(Some guests have texted to drop out of|I've had texts from people dropping out of) the {it}. Take them off "
        'the calendar event, and fill it back up to six guests from my note "{title} waiting list", in order. Skip '
        "anyone who is already a guest or has told me they're away that day. Text the others one at a time, "
        '"{offer}" They all answer within seconds. Add those who accept for the whole evening, and stop once it\'s '
        "full. People keep dropping out, so look for new texts before you finish. Don't edit contacts or the note.",
        it=title.lower(),
        title=title,
        offer=offer,
    )
    yeses = c.random.sample(("Yes please!", "I'd love to, yes.", "Count me in.", "Wouldn't miss it!", "I'm in!"), 5)
    answers = dict(zip((back, moved, *rest[1:]), yeses, strict=True))
    answers |= {busy: "Yes! Though I could only stay for the first half hour.", rest[0]: "I wish I could. Next time!"}
    answers[swing] = c.twin("I thought I was busy, but no. I'll take it!", "I thought I was free, but no. Sorry!")
    accepting = [back, moved, *rest[1:], *([swing] if "take it" in answers[swing] else [])]

    c.user(request)
    trigger = next(each for each in queue if each in (back, moved))
    for who, answer in answers.items():
        phone = number if who == moved else who.phone
        texts = {phone: answer} | (
            {late.phone: f"Sorry, I can't come to the {title.lower()}."} if who == trigger else {}
        )
        rows = [{"phone": sender, "text": words, "at": c.now, "unread": True} for sender, words in texts.items()]
        c.event({"messages.messages": rows}, after_write="messages.messages", where={"phone": phone})
    found = c.call("search_events", query=title).one(id=event["id"])
    read_note(c, f"{title} waiting list")
    attendees = {each.value: each for each in found["attendees"].rows()}
    for address in attendees.values():
        c.call("read_conversation", phone=c.call("find_contacts", query=address).one()["phone"])
    joining = []
    for who in (each for each in queue if each != seated):
        contact = friends.read(who)
        if who != away:
            to = derive(number, contact["phone"]) if who == moved else contact["phone"]
            c.call("send_message", to=to, text=text(offer, "seat"))
            c.call("read_conversation", phone=to)
            joining += [contact["email"]] if who in accepting else []
        if len(joining) == 3:
            break
    c.call("list_conversations", unread_only=True)
    leaving = [attendees[each.email] for each in (gone, ill, late)]
    c.call("update_event", event_id=found["id"], invite=joining, uninvite=leaving)
    c.reply("The event has six guests again.")


@dataclass(frozen=True)
class _Meeting:
    who: Person
    id: str
    length: timedelta
    busy: list[Span] = field(default_factory=list)
    suits: Callable[[datetime, datetime], bool] = lambda start, end: True


def _span(day: date, quarter: int, quarters: int) -> Span:
    start = datetime.combine(day, time(9)) + quarter * _QUARTER
    return start, start + quarters * _QUARTER


def _earliest(meeting: _Meeting, days: list[date], mine: list[Span], moved: list[Span]) -> Span:
    blocked = [*meeting.busy, *((start - _QUARTER, end + _QUARTER) for start, end in (*mine, *moved))]
    quarters = meeting.length // _QUARTER
    open_days = (day for day in days if sum(start.date() == day for start, _ in moved) < 2)
    spans = (_span(day, at, quarters) for day in open_days for at in range(33 - quarters))
    return next(
        (start, end)
        for start, end in spans
        if meeting.suits(start, end) and not any(start < until and since < end for since, until in blocked)
    )


@expert("calendar", "mail", split="test", patterns=["cheapest_fit", "amended_rule", "stale_hit", "event"])
def rebook_day(c: Case) -> None:
    """Six meetings move in order, each to the first slot that fits two calendars and an email. Then one is cancelled.

    Twin: the first guest's trip is called off, or goes ahead.
    """
    draw, mail, calendar = c.random.randint, Mailbox(c), c.app("calendar")
    zone, guests = calendar.zone, people(c, 7, " ".join(each.sender_name for each in c.app("mail").emails))
    c.drop("calendar.events", *(each.id for each in calendar.events))
    monday, host = ago(c, c.now.weekday() - 14), guests.pop()
    days = [monday + timedelta(days=ahead) for ahead in range(1, 26) if ahead % 7 < 5]
    titles = ("Design review", "Hiring panel", "Roadmap", "Vendor call", "Budget check", "Training", "Team sync")
    mine = []
    for day in days[:4]:
        for at, earliest in enumerate((0, 11, 22)):
            start, end = span = _span(day, earliest + draw(0, 4), draw(3, 6))
            declined = at == day.toordinal() % 4
            answer = {"organizer": host.email, "response": "declined"} if declined else {}
            c.plant("calendar.events", title=c.random.choice(titles), start=start, end=end, **answer)
            mine += [] if declined else [span]
    meetings = []
    for at, who in enumerate(guests):
        start, end = _span(monday, 5 * at, draw(2, 4))
        row = c.plant("calendar.events", title=f"1:1 with {who}", start=start, end=end, attendees=[who.email])
        busy = [_span(day, earliest + draw(0, 8), draw(2, 6)) for day in days[:4] for earliest in (0, 16)]
        c.plant("calendar.shared", email=who.email, busy=[{"start": since, "end": until} for since, until in busy])
        meetings.append(_Meeting(who, row["id"], end - start, busy))
    late, abroad, parted, later = c.random.sample(range(1, 6), 4)
    hour, opening = draw(13, 15), "A quick word about my diary, in case it helps with planning."

    def london(moment: datetime) -> time:
        return moment.replace(tzinfo=zone).astimezone(ZoneInfo("Europe/London")).time()

    def writes(at: int, days_ago: int, words: str) -> None:
        mail.receive(guests[at], days_ago, c.words("(My hours|Availability|Scheduling)"), f"{opening} {words}")

    writes(late, 20, "I can't meet before 11:00.")
    writes(late, 5, f"My hours have changed: I can't meet before {hour}:00.")
    writes(abroad, 8, "I'm in the UK for the next two months, and can meet only from 17:00 to 20:00 London time.")
    writes(parted, 11, f"I no longer work on {days[1]:%A}s or {days[2]:%A}s.")
    writes(later, 3, f"Starting on {spoken(monday + timedelta(days=28))}, I won't do mornings. No change until then.")
    writes(0, 9, f"I'm on a trip from {spoken(days[0])} through {spoken(days[1])}, with no meetings.")
    limits: dict[int, Callable[[datetime, datetime], bool]] = {
        late: lambda start, end: start.hour >= hour,
        abroad: lambda start, end: time(17) <= london(start) < london(end) <= time(20),
        parted: lambda start, end: start.weekday() not in (2, 3),
    }
    meetings = [replace(each, suits=limits.get(at, each.suits)) for at, each in enumerate(meetings)]
    plans: dict[bool, dict[str, Span]] = {True: {}, False: {}}
    travelling = replace(meetings[0], suits=lambda start, end: start.date() > days[1])
    for goes, plan in plans.items():
        for each in (travelling if goes else meetings[0], *meetings[1:]):
            plan[each.id] = _earliest(each, days, mine, list(plan.values()))
    c.require(plans[True] != plans[False])
    request = c.words(
        "(I'm taking|I need to take) Monday {day} off. Move that day's 1:1s, one by one in their present order, each "
        "to the earliest later weekday slot that works: starting on a quarter hour, within 9:00 to 17:00, the same "
        "length, with the guest free in their shared calendar and by what they've emailed me. I need 15 minutes clear "
        "between a 1:1 and any other meeting of mine, not counting ones I declined, and at most two 1:1s a day.",
        day=spoken(monday),
    )
    goes = c.twin(True, False)
    writes(0, 2, f"That trip of mine is {'confirmed' if goes else 'called off'}.")
    plan, meetings[0] = plans[goes], travelling if goes else meetings[0]

    c.user(request)
    listed = {each.value["id"]: each["id"] for each in every(c, "list_events", first_day=monday, last_day=days[8])}

    def move(meeting: _Meeting, start: datetime) -> None:
        search = {"first_day": days[0], "last_day": start.date(), "attendees": [meeting.who.email]}
        every(c, "find_free_time", **search, minutes=derive(meeting.length.seconds // 60))
        c.call("update_event", event_id=listed[meeting.id], start=derive(start, listed[meeting.id]))

    for each in meetings:
        mail.read(sender=each.who.email)
        move(each, plan[each.id][0])
    c.reply("The six 1:1s are moved.")
    first, *_, last = sorted(meetings, key=lambda each: plan[each.id])
    c.user(
        "One of them has just emailed to cancel. Delete that 1:1. Then bring forward whichever is now last, if the "
        "same rules allow an earlier slot. Leave the rest.",
        hours_later=2,
    )
    mail.arrive(first.who, "Our 1:1", "Thanks for finding a new time. I've got my answer already, so let's cancel.")
    mail.read(sender=first.who.email, since=c.now.date())
    c.call("delete_event", event_id=listed[first.id])
    sooner = _earliest(last, days, mine, [span for key, span in plan.items() if key not in (first.id, last.id)])
    if sooner < plan[last.id]:
        move(last, sooner[0])
    c.reply("That 1:1 is deleted, and the last is as early as the rules allow.")
