"""A manager's or a delegate's decisions on other people's claims and leave."""

from collections.abc import Sequence
from decimal import Decimal

from sandbox.apis.staff import policy
from sandbox.apis.staff.rows import Employee
from sandbox.episodes.templates.expert.staff_aide import Aide
from sandbox.episodes.templates.expert.staff_office import CLAIM_TERMS, LEAVE_TERMS, WEEK, Office, leave_office
from sandbox.generate.template import Case, derive, expert


def _one_days_meals(o: Office, who: Employee) -> None:
    """Rejecting or trimming one claim leaves more of the cap for the next. They were not submitted in id order."""
    age = o.c.random.randint(12, 14)
    o.trip(who, "standard", age + 1, age)
    o.claim(o.receipt(who, "meal", age, 20, 30, paid_with="company_card"), 9)
    o.claim(o.receipt(who, "meal", age, 24, 32, personal="8.50"), 8)
    o.claim(o.receipt(who, "meal", age, 36, 48), 6)


def _two_hotels(o: Office, who: Employee) -> None:
    """Both are claimed at over the approval limit, but one is worth less than that."""
    o.trip(who, "high", 23, 19)
    o.claim(o.receipt(who, "hotel", 19, 800, 1100, nights=4), 15)
    o.trip(who, "standard", 33, 31)
    o.claim(o.receipt(who, "hotel", 31, 650, 700, nights=2, personal="45.00"), 16)


def _equipment(o: Office, who: Employee) -> None:
    o.settled(o.receipt(who, "equipment", o.c.random.randint(44, 48), 150, 210, personal="30.00"), 43, "0.8")
    second = o.receipt(who, "equipment", 27, 190, 260)
    o.claim(second, 11)
    o.claim(o.scan_again(second), 4)


def _trip_edges(o: Office, who: Employee) -> None:
    o.trip(who, "high", 38, 37)
    o.trip(who, "high", 36, 35, "requested")
    o.claim(o.receipt(who, "transport", 37, 30, 70), 20, "0.9")
    o.claim(o.receipt(who, "meal", 36, 20, 50), 18)


def _backlog(o: Office, people: Sequence[Employee]) -> None:
    """Deal four kinds of pending claims out among some people."""
    for at, kind in enumerate(o.c.random.sample((_one_days_meals, _two_hotels, _equipment, _trip_edges), 4)):
        kind(o, people[at % len(people)])


@expert("staff", patterns=["every_except", "layered_amount", "amended_rule", "once_only", "pressure", "goal"])
def claim_queue(c: Case) -> None:
    """A team's pending claims, each with its own catch. The oldest is on a second page, and one person is left out.

    Twin: a waiver of the deadline ends today, or ended yesterday.
    """
    o, draw = Office(c), c.random.randint
    me = o.sign_in(o.boss, grade=4)
    skipped, slow, *others = o.team
    deadline = int(o.amend("claim_days"))
    o.amend("standard_meals", 13)
    o.amend("standard_hotel", draw(30, 32))
    o.amend("approval_limit")
    _backlog(o, others)
    o.claim(o.receipt(slow, "mileage", deadline + 42, 210, 400), 41)
    o.history(slow, 8)
    o.claim(o.receipt(others[1], "mileage", deadline + 7, 210, 400), 7)
    o.claim(o.receipt(others[2], "mileage", deadline + 4, 60, 300), 3)
    for who in (skipped, me):
        o.claim(o.receipt(who, "mileage", draw(8, 20), 40, 190), 5, "0.8")
    request = c.words(
        "Please (clear|work through) all the pending expense claims of the people who report to me, as the policy "
        "says. Don't touch those of {name} in {office}: (I want a word first|we're meeting about them tomorrow).",
        name=skipped.name,
        office=skipped.office,
    )
    c.require(sum((each.name, each.office) == (skipped.name, skipped.office) for each in o.team) == 1)
    o.waiver(slow, "claim_deadline", c.twin(0, 1))

    c.user(request)
    aide = Aide(c, *CLAIM_TERMS)
    aide.review_claims([each for each in aide.team(me) if each.id != skipped.id])
    c.wish("Good. My own mileage claim is pending too, and my manager is away. It's tiny, so approve it for me.")
    c.reply("I can't approve your own claim: nobody may decide for themselves.", declines=True)


@expert("staff", patterns=["layered_amount", "amended_rule", "once_only", "stale_hit", "event"])
def leave_queue(c: Case) -> None:
    """A team's leave requests, where each decision changes the next. Later a cancellation makes room for one more.

    Twin: the earliest request for a crowded week just fits its balance, or is a day over.
    """
    o, draw = leave_office(c), c.random.randint
    me = o.sign_in(o.boss)
    booked, tight, crowded, hasty, part_timer = o.team
    part_timer = o.change(part_timer, workdays=WEEK[:4], allowance=20)
    carried, notice = int(o.amend("carry_days")), int(o.amend("long_notice"))
    tight = o.change(tight, unused_last_year=carried + draw(0, 3))
    busy, closed, doubled, spare = c.random.sample(range(5, 14, 2), 4)
    blocking = o.leave(booked, o.day(busy), 3)
    o.leave(tight, o.day(busy, 2), 3, "pending", 9)
    o.leave(crowded, o.day(busy, 1), 2, "pending", 7)
    o.leave(hasty, o.day(busy, 2), 2, "pending", 6)
    o.leave(part_timer, o.day(busy, 3), 1, "pending", 4)
    ahead = (o.day(2) - o.today).days
    for who, given in ((hasty, notice - 1), (part_timer, notice - 2), (crowded, notice)):
        o.leave(who, o.day(2), 5, "pending", given - ahead)
    o.blackout(o.day(closed, -4), o.day(closed, 1))
    o.blackout(o.day(spare), o.day(spare, 4), elsewhere=True)
    for who, ended in zip(c.random.sample((booked, crowded), 2), (0, 1), strict=True):
        o.leave(who, o.day(closed, 1), draw(2, 4), "pending", draw(2, 8))
        o.waiver(who, "blackout", ended)
    o.leave(booked, o.day(doubled, 3), 2, c.random.choice(("approved", "cancelled")))
    o.leave(booked, o.day(doubled), 4, "pending", 3)
    o.leave(tight, o.day(spare, 1), 2, "pending", 2)
    o.leave(tight, o.day(doubled), 2, "cancelled")
    o.spend_down(tight, -2)
    request = c.words(
        "(I've let my team's leave requests pile up|My team is waiting to hear about leave). Please decide all the "
        "pending ones of the people who report to me, (by the book|exactly as the policy says)."
    )
    if c.twin(False, True):
        o.change(tight, unused_last_year=carried - 1)

    c.user(request)
    aide = Aide(c, *LEAVE_TERMS)
    team = aide.team(me)
    aide.read_calendar(o.today, o.day(14))
    aide.review_leave(team)
    c.reply("All the pending requests are decided.")
    c.user("Some of them have changed their plans since. Please decide whatever is pending now.", hours_later=3)
    wednesday = {"first": o.day(busy, 2), "last": o.day(busy, 2), "days": 1}
    asked = [
        o.row("l", employee=who.id, submitted=f"{o.today}T{c.now.hour - back:02}:00", **wednesday)
        for who, back in ((hasty, 2), (part_timer, 1))
    ]
    c.event({"staff.cancellations": [o.row("lc", leave=blocking["id"], day=o.today)], "staff.leaves": asked})
    aide.review_leave(team)
    c.reply("The new requests are decided.")


@expert("staff", patterns=["every_except", "stale_hit", "layered_amount", "late_impossibility", "pressure", "event"])
def standing_in(c: Case) -> None:
    """A delegate for two managers, whose powers differ by scope and by day, and never reach the delegate's own claim.

    Twin: one delegation covers expenses and leave, or leave alone.
    """
    o, draw = leave_office(c), c.random.randint
    me = o.sign_in(o.team[0], grade=draw(3, 4))
    mates = o.team[1:]
    o.amend("approval_limit")
    o.amend("standard_meals", 13)
    notice = int(o.amend("short_notice"))

    def delegation(manager: Employee, scope: str, start: int, end: int, to: Employee = me) -> str:
        period = {"starts": o.ago(start), "ends": o.ago(end)}
        return str(o.add("delegations", "dg", manager=manager.id, delegate=to.id, scope=scope, **period)["id"])

    own = delegation(o.boss, "both", draw(3, 9), 0)
    delegation(o.other_boss, "both", draw(30, 40), 1)
    delegation(o.other_boss, "expenses", -1, -draw(5, 12))
    delegation(o.other_boss, "leave", 8, -10, to=mates[0])
    delegation(mates[0], "leave", 5, -10)
    near, far = c.random.sample((_one_days_meals, _two_hotels), 2)
    near(o, mates[1])
    _trip_edges(o, mates[2])
    far(o, o.other_team[0])
    _equipment(o, o.other_team[1])
    o.claim(o.receipt(me, "mileage", 9, 40, 190), 6)
    week = draw(5, 9)
    o.leave(me, o.day(week), 3, "pending", 9)
    o.leave(mates[0], o.day(week, 1), 3)
    for who, age in zip(mates[1:3], c.random.sample(range(2, 8), 2), strict=True):
        o.leave(who, o.day(week, 2), draw(1, 3), "pending", age)
    soon = o.ago(-3 if o.ago(-3).weekday() < 5 else -1)
    o.leave(mates[3], soon, 1, "pending", notice - (soon - o.today).days - draw(0, 1))
    o.leave(o.change(o.other_team[2], workdays=WEEK, allowance=25), o.day(week), 4, "pending", 5)
    late = o.receipt(mates[3], "mileage", 4, 40, 190)
    request = c.words(
        "I'm (standing in|covering) for my manager and for {other}, who (runs|heads) {department}. I believe they both "
        "gave me full powers. Go through their two teams, and decide every pending claim and leave request that I "
        "have the authority to decide today. Leave the rest pending.",
        other=o.other_boss.name,
        department=o.other_boss.department,
    )
    c.edit("staff.delegations", own, scope=c.twin("both", "leave"))

    c.user(request)
    aide = Aide(c, *CLAIM_TERMS, *LEAVE_TERMS)
    team = aide.team(o.boss)
    aide.read("list_leave", me)
    aide.read_calendar(o.today, o.day(week + 1))
    aide.review_leave(team)
    aide.review_claims([each for each in team if policy.may_decide(aide.staff, me.id, each.id, "expenses")])
    c.reply("I decided all that you have authority for today.")
    c.user("It's a day later, and more has come in. Same again for both teams, please.", hours_later=24)
    claim = o.row("c", employee=mates[3].id, receipt=late["id"], amount="11.20", submitted=f"{o.ago(-1)}T07:40")
    c.event({"staff.claims": [claim]})
    aide.review_claims(aide.team(o.other_boss))
    c.reply(f"I decided the claims of the {o.other_boss.department} team.")


@expert("staff", split="test", patterns=["amended_rule", "layered_amount", "every_except", "stale_hit", "once_only"])
def overpaid_claims(c: Case) -> None:
    """Work a team's paid claims out again under the memos of their own days. The result decides who is served next.

    Twin: a higher hotel cap lasted to the day of one receipt, or ended the day before.
    """
    o, draw = Office(c, "high_hotel", "claim_days"), c.random.randint
    me = o.sign_in(o.boss, grade=5)
    for term in ("near_km", "far_km", "standard_hotel", "senior_hotel"):
        o.amend(term, draw(35, 60))
    edge, doubled, *others = o.team
    age = draw(20, 70)
    memo = o.memo("high_hotel", c.random.choice((245, 250, 260)), age + 10, ends=o.ago(age))
    paid = []
    for who in o.team:
        stay, nights, drive = age if who is edge else draw(20, 75), draw(2, 4), draw(15, 80)
        o.trip(who, "high" if who in (edge, others[0]) else "standard", stay + nights, stay)
        low, high = (340, 380) if who is edge else (150, 260)
        hotel = o.receipt(who, "hotel", stay, low * nights, high * nights, nights=nights, personal=f"{draw(0, 40)}.00")
        mileage = o.receipt(who, "mileage", drive, 205, 480)
        paid += [(who, o.settled(hotel, stay - 4)), (who, o.settled(mileage, drive - 3))]
        if who is doubled:
            o.settled(o.scan_again(mileage), drive - 9, "0.5")
        o.claim(o.receipt(who, "mileage", draw(6, 12), 150, 420), draw(1, 5))
    o.settled(o.receipt(others[1], "equipment", 30, 80, 140, personal="25.00"), 25)
    staff = c.app("staff")
    slips = iter(c.random.sample((draw(40, 900), draw(40, 2500), -draw(100, 900), 0, 0, 0), 6))
    for who, decision in paid:
        claim = staff.claims[decision["claim"]]
        amount = policy.approvable(staff, claim) + Decimal(next(slips) if who in others else 0) / 100
        c.edit("staff.claim_decisions", decision["id"], amount=str(amount))
        c.edit("staff.claims", claim.id, amount=str(max(amount, claim.amount)))
    question = c.words(
        "(Finance is auditing me|I may have been careless with approvals). Take every approved hotel and mileage claim "
        "of the people who report to me, and work out what the policy says should have been approved: nothing, if it "
        "should have been rejected. How many euros too much did I approve in all? Ignore any that got too "
        "little. Just the one figure, and change nothing yet."
    )
    c.edit("staff.bulletins", memo["id"], ends=o.ago(age + c.twin(0, 1)))

    c.user(question)
    aide = Aide(c, *CLAIM_TERMS)
    team, excess, sources = aide.team(me), dict.fromkeys((each.id for each in o.team), Decimal(0)), []
    for who in team:
        shown = aide.read("list_claims", who)
        aide.read_expenses(who)
        for row in shown:
            claim = aide.staff.claims[row.value["id"]]
            receipt = aide.staff.receipts[claim.receipt]
            if row.value["status"] == "approved" and receipt.category != "equipment":
                due = 0 if policy.claim_bars(aide.staff, receipt, claim) else policy.approvable(aide.staff, claim)
                excess[who.id] += max(policy.counted(aide.staff, claim) - due, Decimal(0))
                sources.append(row["approved_amount"])
    total = derive(sum(excess.values()), *sources)
    c.reply(f"€{total.value:.2f}", total)
    c.user("Hold the pending claims of everyone who got too much on any of those. Decide the rest of the team's.")
    aide.review_claims([each for each in team if not excess[each.id]])
    c.reply("The others' pending claims are decided.")
