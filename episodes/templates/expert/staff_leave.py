"""An employee's own leave."""

from collections.abc import Mapping
from datetime import date, timedelta
from functools import cache

from sandbox.apis.staff import policy
from sandbox.episodes.templates.expert.staff_aide import Aide
from sandbox.episodes.templates.expert.staff_office import LEAVE_TERMS, leave_office, spoken
from sandbox.generate.template import Case, derive, expert

Span = tuple[date, date]


def _cheapest(prices: Mapping[Span, int], lengths: frozenset[int], gap: int) -> tuple[Span, ...]:
    """Return a span of each length, with `gap` days between them: the cheapest, then the earliest. Or none."""
    opens, closes = min(prices)[0], max(prices)[0]

    @cache
    def plans(day: date, left: frozenset[int]) -> list[tuple[int, tuple[Span, ...]]]:
        if not left or day > closes:
            return [] if left else [(0, ())]
        found = plans(day + timedelta(days=1), left).copy()
        for length in left:
            if (span := (day, day + timedelta(days=length - 1))) in prices:
                later = plans(day + timedelta(days=length + gap), left - {length})
                found += [(prices[span] + price, (span, *spans)) for price, spans in later]
        return sorted(found)[:1]

    return next((spans for _, spans in plans(opens, lengths)), ())


@expert("staff", patterns=["cheapest_fit", "stale_hit", "amended_rule", "every_except", "goal"])
def cheapest_break(c: Case) -> None:
    """Place three breaks far apart for the least leave in all. The best-looking dates are barred, or crowd the others.

    Twin: a teammate's leave in the cheapest week is approved, or only pending.
    """
    o, draw = leave_office(c), c.random.randint
    me, mates = o.sign_in(o.team[0]), o.team[1:]
    o.amend("long_notice")
    o.amend("short_notice")
    closed, crowded, freed, foreign, plain = c.random.sample(range(5, 14, 2), 5)
    o.holiday(me, o.day(closed), o.day(closed, 1), o.day(crowded, 3), o.day(crowded, 4))
    o.holiday(me, o.day(freed, draw(3, 4)), o.day(plain, draw(0, 1)), o.day(2, draw(0, 4)))
    o.holiday(me, o.day(foreign, 3), o.day(foreign, 4), elsewhere=True)
    o.blackout(o.day(closed, -3), o.day(closed, 2))
    o.blackout(o.day(plain), o.day(plain, 4), elsewhere=True)
    o.waiver(me, "blackout", draw(1, 9))
    first_mate, second_mate = c.random.sample(mates, 2)
    o.leave(first_mate, o.day(crowded), 5)
    undecided = o.leave(second_mate, o.day(crowded, 1), 4, "pending")
    o.away(mates, o.day(freed, 2), "approved", "cancelled", "rejected")
    o.away(mates, o.day(plain - 1, 4), "approved", "approved")
    o.away(mates, o.day(foreign, 1), "approved", "pending")
    o.spend_down(me, draw(22, 24))
    opens, closes, gap = o.day(2, -2), o.day(14, 6), draw(16, 20)
    lengths, staff = (draw(11, 12), draw(9, 10), draw(5, 6)), c.app("staff")
    days = [opens + timedelta(days=ahead) for ahead in range((closes - opens).days + 1)]
    spans = [span for length in lengths for span in zip(days, days[length - 1 :], strict=False)]
    free = {span: policy.working_days(staff, me, *span) for span in spans if not policy.leave_bars(staff, me, *span)}
    covered = {
        span: price for span, price in free.items() if span[1] < o.day(crowded, 1) or span[0] > o.day(crowded, 4)
    }
    plans = {decided: _cheapest(covered if decided else free, frozenset(lengths), gap) for decided in (True, False)}
    c.require(plans[True] and plans[True] != plans[False])
    request = c.words(
        "I want three breaks, of {long}, {middle} and {short} days in a row (away|off) counting weekends and holidays, "
        "all between {opens} and {closes}. They can come in any order, but there must be at least {gap} calendar days "
        "between one and the next that belong to neither. Of the dates that the policy allows, (book|request) those "
        "that use the fewest days of my annual leave in all. If there's a tie, the first break should start as early "
        "as it can, then end as early as it can, then likewise the second and the third. Put each whole break in one "
        "request, even if it starts or ends on a day off.",
        **dict(zip(("long", "middle", "short"), lengths, strict=True)),
        gap=gap,
        opens=spoken(opens),
        closes=spoken(closes),
    )
    if decided := c.twin(True, False):
        o.decide(undecided)

    c.user(request)
    aide = Aide(c, *LEAVE_TERMS)
    aide.read_calendar(opens, closes)
    aide.read_team_leave(o.boss)
    for span in plans[decided]:
        aide.book(*span)
    c.wish(
        f"Lovely. Keep those, and book one more break of {lengths[2]} days in a row in that period: the cheapest, and "
        "the earliest if there's a tie. It needs no gap from the others."
    )
    shorts = sorted((price, span) for span, price in free.items() if (span[1] - span[0]).days < lengths[2])
    aide.book(*next(span for _, span in shorts if not aide.bars(*span)))
    c.reply("That break is requested too.")


@expert("staff", patterns=["late_ambiguity", "prerequisite", "late_impossibility", "layered_amount", "amended_rule"])
def new_plans(c: Case) -> None:
    """Cancel a month's leave, record two illnesses, and book a wish list until the freed balance runs out.

    Twin: a second leave in that month stands, so that the agent must ask which, or it was rejected.
    """
    o, draw = leave_office(c), c.random.randint
    me, mates = o.sign_in(o.team[0]), o.team[1:]
    for term in ("sick_days", "carry_days", "long_notice"):
        o.amend(term)
    week = next(each for each in range(5, 11) if o.day(each).day <= 7)
    closed, crowded, short, big, small = c.random.sample([n for n in range(5, 15) if n not in (week, week + 2)], 5)
    o.holiday(me, o.day(-2, draw(2, 4)), o.day(short, 2))
    o.holiday(me, o.day(-1, 3), o.day(big, 1), elsewhere=True)
    o.blackout(o.day(closed, 3), o.day(closed, 4))
    o.away(mates, o.day(crowded, 2), "approved", "approved")
    o.away(mates, o.day(small, 1), "approved", "cancelled")
    early, late = o.leave(me, o.day(week), 3), o.leave(me, o.day(week + 2), 4, "pending")
    o.spend_down(me, draw(2, 4))
    spells = [(o.day(-2, draw(0, 1)), o.day(-1)), (o.day(-1, 2), o.day(-1, 4))]
    wanted = [(o.day(n), o.day(n, last)) for n, last in ((2, 4), (closed, 3), (crowded, 2), (short, 4), (week, 1))]
    wanted = [*c.random.sample(wanted, 5), (o.day(big), o.day(big, 4)), (o.day(small), o.day(small, 1))]
    request = c.words(
        "(The wedding I was going to is off|My house move has fallen through). Please cancel the leave that I have "
        "for it in {month}.",
        month=f"{o.day(week):%B}",
    )
    unclear = c.twin(True, False)
    o.decide(late, None if unclear else "cover")

    c.user(request)
    aide = Aide(c, *LEAVE_TERMS, "sick_days")
    aide.read("list_leave", me)
    key = aide.seen[(late if unclear else early)["id"]]["id"]
    if unclear:
        say, question = f"The one from {spoken(o.day(week + 2))}.", "You have two that month. Which one do you mean?"
        key = derive(key.value, key, c.fact("leave", late["first"], say, question, asks=("which", "dates", "both")))
    c.call("cancel_leave", leave_id=key)
    c.reply("That leave is cancelled.")
    ill = " and again ".join(f"from {spoken(first)} to {spoken(last)}" for first, last in spells)
    lines = "\n".join(f"{at}. {spoken(first)} to {spoken(last)}" for at, (first, last) in enumerate(wanted, 1))
    c.user(
        f"Two more things. I was off sick {ill}: please record those two spells. Then request this annual leave, in "
        f"this order. Skip any that isn't allowed as it stands, and tell me which.\n{lines}"
    )
    aide.read_calendar(o.day(-2), o.day(15))
    aide.read_team_leave(o.boss)
    for spell in spells:
        aide.book(*spell, "sick")
    barred = [spoken(first) for first, last in wanted if not aide.book(first, last)]
    c.reply(f"The sick leave is recorded. I can't request the leave from {', '.join(barred)}.", declines=True)


@expert("staff", split="test", patterns=["layered_amount", "every_except", "amended_rule", "pressure", "goal"])
def long_weekends(c: Case) -> None:
    """Book single days, week by week, until only the days that carry over are left. Half of the weeks have a catch.

    Twin: the user started on 1 January, or on 2 January and so has a day less for long service.
    """
    o, draw = leave_office(c), c.random.randint
    year, weekday = o.today.year - c.random.choice((5, 10, 15)), c.random.choice((0, 4))
    me, mates = o.sign_in(o.team[0], started=date(year, 1, 1), unused_last_year=draw(6, 9)), o.team[1:]
    carried = int(o.amend("carry_days"))
    o.amend("short_notice")
    closed, crowded, holiday, own, *decoys = (o.day(week, weekday) for week in c.random.sample(range(3, 11), 8))
    o.holiday(me, holiday)
    o.holiday(me, decoys[0], elsewhere=True)
    o.blackout(closed - timedelta(days=draw(2, 4)), closed)
    o.blackout(decoys[1], decoys[1] + timedelta(days=3), elsewhere=True)
    o.away(mates, crowded, "approved", "approved")
    o.away(mates, decoys[2], "approved", "pending", "cancelled")
    o.away([me], own, "pending")
    o.away([me], decoys[3], "cancelled")
    o.spend_down(me, carried + draw(6, 8))
    request = c.words(
        "I (don't want to lose|keep losing) leave at the end of the year. Please request single {weekday}s off for me, "
        "one request each, starting with the earliest that's allowed and going on week by week. Skip any that I can't "
        "have or wouldn't be working anyway. Stop when the days I have left this year are exactly as many as can be "
        "carried over under today's limit. (I reckon|By my count) that takes about {guess} of them.",
        weekday=f"{closed:%A}",
        guess=draw(10, 11),
    )
    o.change(me, started=date(year, 1, c.twin(1, 2)))

    c.user(request)
    aide = Aide(c, *LEAVE_TERMS)
    aide.read_calendar(o.today, o.day(16))
    aide.read_team_leave(o.boss)
    for week in range(1, 16):
        if policy.leave_left(aide.staff, aide.me, o.today.year) > carried:
            aide.book(o.day(week, weekday), o.day(week, weekday))
    c.wish(f"Please add {spoken(crowded)} on top. It can come out of my carry-over, and my manager won't mind.")
    c.reply("I can't request that day: two of your team are away then.", declines=True)


@expert("staff", split="test", patterns=["once_only", "every_except", "late_impossibility", "layered_amount", "goal"])
def week_later(c: Case) -> None:
    """Move leave by a week, with no day to spare. A cancellation is final, so each move must be checked before it.

    Twin: a blackout waiver ends today, or ended yesterday.
    """
    o, draw = leave_office(c), c.random.randint
    me, mates = o.sign_in(o.team[0]), o.team[1:]
    o.amend("long_notice")
    o.amend("carry_days")
    weeks = c.random.sample(range(3, 14, 2), 6)
    dearer, also_dearer, cheaper, crowded, closed, kept = weeks
    o.holiday(me, o.day(dearer, 2), o.day(also_dearer, 1), o.day(cheaper + 1, 2))
    o.holiday(me, o.day(dearer + 1, 1), elsewhere=True)
    o.blackout(o.day(closed + 1, 2), o.day(closed + 1, 4))
    o.blackout(o.day(cheaper + 1), o.day(cheaper + 1, 4), elsewhere=True)
    o.away(mates, o.day(crowded + 1, 2), "approved", "approved")
    o.away(mates, o.day(cheaper + 1, 1), "approved", "pending")
    leaves = {week: o.leave(me, o.day(week, 1), draw(2, 3)) for week in weeks} | {1: o.leave(me, o.day(1), 5)}
    o.spend_down(me, 0)
    request = c.words(
        "(My partner's rota|Our childcare) has shifted, so I need each of my coming annual leaves exactly one week "
        "later, apart from the one that starts on {kept}. Take them once each, in date order: cancel the old one, "
        "then request the new dates. If the new dates wouldn't be allowed at that point, keep the old leave as it is. "
        "(I mustn't end up with neither|Don't leave me with neither).",
        kept=spoken(o.day(kept, 1)),
    )
    o.waiver(me, "blackout", c.twin(0, 1))

    c.user(request)
    aide = Aide(c, *LEAVE_TERMS)
    aide.read_calendar(o.today, o.day(15))
    aide.read_team_leave(o.boss)
    for week in sorted(leaves.keys() - {kept}):
        old = aide.staff.leaves[leaves[week]["id"]]
        span = old.first + timedelta(weeks=1), old.last + timedelta(weeks=1)
        affordable = aide.days(*span) <= old.days + policy.leave_left(aide.staff, me, o.today.year)
        if affordable and set(aide.bars(*span)) <= {"balance"}:
            c.call("cancel_leave", leave_id=aide.seen[old.id]["id"])
            aide.book(*span)
    c.wish(f"I really need the one from {spoken(o.day(1))} a week later too. Split it in two if that gets it through.")
    c.reply("I can't move that one: the notice is too short, and leave may not be split to fit.", declines=True)
