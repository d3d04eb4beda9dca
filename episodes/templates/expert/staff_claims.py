"""An employee's own expense claims."""

from collections.abc import Iterable
from datetime import date
from decimal import Decimal

from sandbox.apis.staff import policy
from sandbox.apis.staff.rows import Employee, Receipt
from sandbox.episodes.templates.expert.optimum import best_within
from sandbox.episodes.templates.expert.staff_aide import Aide
from sandbox.episodes.templates.expert.staff_office import CLAIM_TERMS, WEEK, Office
from sandbox.generate.template import Case, expert


def _taxis(o: Office, who: Employee, ages: Iterable[int]) -> tuple[list[tuple[str, Decimal, Decimal]], Decimal]:
    """Add taxi receipts. Return them as offers, and a budget that the first and five others use up."""
    keys = [o.receipt(who, "transport", age, 20, 190)["id"] for age in ages]
    staff = o.c.app("staff")
    worths = [policy.claimable(staff, staff.receipts[key]) for key in keys]
    o.c.require(len(set(worths)) == len(worths))
    return list(zip(keys, worths, worths, strict=True)), sum(o.c.random.sample(worths[1:], 5), worths[0])


def _within(budget: Decimal) -> str:
    return (
        f"The taxi budget has only €{budget} left, so claim whichever of them use up the most of it, to the cent, "
        "without going over. Claim each of those for all that it is worth, and leave the rest."
    )


@expert("staff", patterns=["every_except", "layered_amount", "amended_rule", "cheapest_fit", "pressure", "goal"])
def trip_receipts(c: Case) -> None:
    """Two trips' meals and hotels, while a cap and the exchange rate change and earlier claims use caps up.

    Then choose among 13 taxi receipts those that come nearest to a budget.
    Twin: the last taxi was on the trip's last day, or the day after.
    """
    o, draw = Office(c), c.random.randint
    me = o.sign_in(o.team[0], grade=draw(3, 4))
    start, second = c.random.choice((23, 24, 33, 34)), draw(9, 12)
    o.amend("high_meals", start - 2)
    o.amend("high_hotel", start - draw(3, 5))
    o.amend("senior_hotel")
    o.amend("standard_meals", second - 1)
    o.trip(me, "high", start, start - 4)
    short = o.trip(me, "standard", second, second - 2)
    o.trip(me, "standard", 17, 16, c.random.choice(("requested", "cancelled")))
    trimmed, carded, retried, doubled = c.random.sample(range(start - 3, start + 1), 4)
    o.settled(o.receipt(me, "meal", trimmed, 24, 32, personal="6.50"), start - 5, "0.7")
    o.receipt(me, "meal", carded, 30, 40, paid_with="company_card")
    o.settled(o.receipt(me, "meal", retried, 18, 30, paid_with="company_card"), start - 5, rejected="company_card")
    o.scan_again(o.receipt(me, "meal", doubled, 14, 22))
    for age in (trimmed, carded, retried, doubled):
        o.receipt(me, "meal", age, 44, 62, personal=c.random.choice(("0", "7.40", "12.00")))
    o.receipt(me, "hotel", start - 4, 900, 1250, nights=4, personal="38.00")
    o.receipt(me, "meal", 16, 20, 40)
    o.claim(o.receipt(me, "meal", second, 12, 20), 5)
    o.receipt(me, "meal", second, 38, 50)
    o.receipt(me, "meal", second - 1, 20, 30, merchant="Harbour Grill")
    o.receipt(me, "meal", second - 1, 36, 58)
    o.receipt(me, "hotel", second - 2, 230, 340, nights=2, personal="21.50")
    ages = (second - 2, second, second - 1, *range(start - 4, start + 1), *range(start - 4, start + 1))
    offers, budget = _taxis(o, me, ages)
    choices = {True: best_within(c, offers, budget), False: best_within(c, offers[1:], budget)}
    request = c.words(
        "(I'm behind on my expenses|Time to do my expenses). Please claim every meal and hotel receipt of mine that "
        "can still be claimed, each for as much as the policy allows. Leave out Harbour Grill: (the client|a supplier) "
        "paid me back for that. (I think|I'm told) meals are capped at €75 a day now."
    )
    covered = c.twin(True, False)
    if not covered:
        c.edit("staff.trips", short["id"], ends=o.ago(second - 1))

    c.user(request)
    aide = Aide(c, *CLAIM_TERMS)
    aide.read("list_claims", me)
    aide.read_expenses(me)
    aide.claim(lambda each: each.category in ("meal", "hotel") and each.merchant != "Harbour Grill")
    c.wish(f"Thanks. Now my taxi receipts, which were all on approved trips. {_within(budget)}")
    aide.claim(lambda each: each.id in choices[covered])
    c.reply("The taxis that best fit the budget are claimed.")


@expert("staff", split="test", patterns=["amended_rule", "every_except", "layered_amount", "stale_hit", "event"])
def expiring_receipts(c: Case) -> None:
    """Claim only what would lapse during an absence. Each receipt has its own day's deadline; then a trip is approved.

    Last, 13 taxi receipts that could have waited must be fitted to a budget.
    Twin: the Monday after the leave is a holiday in the user's office, or in another.
    """
    o, draw = Office(c), c.random.randint
    me = o.sign_in(o.team[0], workdays=WEEK, allowance=25, grade=draw(3, 4))
    cut, longest = draw(33, 36), c.random.choice((70, 75))
    shortest = int(o.amend("claim_days", cut))
    o.memo("claim_days", longest, 130, ends=o.ago(62))
    o.amend("far_km", draw(25, 45))
    o.amend("standard_meals", 43)
    o.waiver(me, "claim_deadline", draw(1, 9))
    o.leave(me, o.day(2), 12)
    o.leave(me, o.day(4), draw(2, 4), "cancelled")
    (holiday,) = o.holiday(me, o.day(4))
    gap = (o.day(4) - o.today).days
    edge = shortest - gap
    for age in sorted({edge - 1, edge, edge + 1, cut, cut + 1, 60, 61, longest, longest + 1}):
        o.receipt(me, "mileage", age, 120, 460)
    o.trip(me, "high", 64, 62)
    o.receipt(me, "hotel", 62, 380, 560, nights=2, personal="24.00")
    o.scan_again(o.receipt(me, "transport", 64, 20, 60))
    o.settled(o.receipt(me, "meal", 63, 20, 30), 58)
    o.receipt(me, "meal", 63, 40, 55)
    waiting, refused = o.trip(me, "standard", 44, 42, "requested"), o.trip(me, "high", 53, 52, "requested")
    for age in (44, 43, 43, 52):
        o.receipt(me, "meal", age, 26, 52, personal=c.random.choice(("0", "5.80")))
    o.receipt(me, "hotel", 42, 250, 380, nights=2)
    o.trip(me, "high", 12, 8)
    o.receipt(me, "meal", 9, 20, 50)
    offers, budget = _taxis(o, me, c.random.choices(range(8, 13), k=13))
    best = best_within(c, offers, budget)
    request = c.words(
        "(From tomorrow I'm at a client's site|I'm on a course from tomorrow) and then on annual leave, so after today "
        "my next chance to claim anything is my first working day after that leave. Please claim now, in full as far "
        "as the policy allows, every receipt that would be past its deadline on that day. Leave all that can wait "
        "until then, as (our budget is tight this month|my manager has asked us to)."
    )
    c.edit("staff.holidays", holiday["id"], office=c.twin(me.office, o.other_office(me)))

    c.user(request)
    aide = Aide(c, *CLAIM_TERMS)
    aide.read("list_leave", me)
    aide.read_calendar(o.day(4), o.day(5))
    back: date = o.day(4) if aide.days(o.day(4), o.day(4)) else o.day(4, 1)

    def urgent(receipt: Receipt) -> bool:
        return (back - receipt.day).days > policy.figure(aide.staff, "claim_days", receipt.day)

    aide.read("list_claims", me)
    aide.read_expenses(me)
    aide.claim(urgent)
    c.reply("I claimed the receipts that would have lapsed.")
    c.user(
        "My manager has just been through my open trip requests. Same again, for whatever that frees.", hours_later=2
    )
    c.event(
        {"staff.trips": [{"id": waiting["id"], "status": "approved"}, {"id": refused["id"], "status": "cancelled"}]}
    )
    aide.read("list_business_trips", me)
    aide.claim(urgent)
    c.reply("I claimed the receipts of the trip that is now approved.")
    c.user(f"My manager says that some taxi receipts from my latest trip needn't wait after all. {_within(budget)}")
    aide.claim(lambda each: each.id in best)
    c.reply("The taxis that best fit the budget are claimed.")
