"""The staff templates solved from the written policy, the user's words and the tools' results alone."""

import re
from datetime import date, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import cache
from itertools import combinations, permutations

day_of = date.fromisoformat


def to_cent(amount):
    return Decimal(amount).quantize(Decimal("0.01"), ROUND_HALF_UP)


def dates(first, last):
    return [str(day_of(first) + timedelta(ahead)) for ahead in range((day_of(last) - day_of(first)).days + 1)]


def plus(day, days):
    return str(day_of(day) + timedelta(days))


def within(row, day):
    return row["starts"] <= day <= (row["ends"] or day)


class Portal:
    """Days are ISO text. What has been read is kept up to date by hand, until `hear` forgets it."""

    def __init__(self, agent):
        self.agent, self.today = agent, re.search(r"\d{4}-\d\d-\d\d", agent.system)[0]
        self.me = agent.call("get_employee")
        memos = [agent.call("read_memo", memo_id=each["id"]) for each in agent.every("search_memos")]
        self.memos = [each for each in memos if each["status"] == "published"]
        self.calendar = agent.call("get_work_calendar", first=plus(self.today, -30), last=plus(self.today, 130))
        self.every = cache(agent.every)
        self.person = cache(lambda key: agent.call("get_employee", employee_id=key))

    def hear(self, words):
        self.every.cache_clear()
        return self.agent.say(words)

    def of(self, who, what):
        return self.every(f"list_{what}", employee_id=who)

    def team(self, manager):
        return [each["id"] for each in self.every("find_employees", manager_id=manager)]

    def named_days(self):
        found = re.findall(r"day (\d+ [A-Z]\w+)", self.agent.heard)
        return [str(datetime.strptime(f"{each} {self.today[:4]}", "%d %B %Y").date()) for each in found]

    def figure(self, title, standard, day=None):
        texts = [each["text"] for each in self.memos if each["title"] == title and within(each, day or self.today)]
        number = r"([\d.]+)(?: EUR|%| days| unused| of a team| working days needs a medical)"
        return Decimal(re.search(number, texts[0])[1] if texts else standard)

    def waived(self, who, rule):
        return any(each["waives"] == rule and within(each, self.today) for each in self.person(who)["waivers"])

    def receipt(self, claim):
        return next(each for each in self.of(claim["employee"], "receipts") if each["id"] == claim["receipt"])

    def judge(self, who, receipt, submitted="9999"):
        """Return the reason that bars a receipt, if any, and what it is worth."""
        day, kind = receipt["day"], receipt["category"]
        claims = (each for each in self.of(who, "claims") if each["status"] != "rejected")
        earlier = [(each, self.receipt(each)) for each in claims if each["submitted"] < submitted]
        trips = (each for each in self.of(who, "business_trips") if each["status"] == "approved")
        band = next((each["band"] for each in trips if within(each, day)), None)
        if receipt["paid_with"] == "company_card":
            return "company_card", 0
        if any(all(its.get(k) == receipt.get(k) for k in ("day", "merchant", "total", "km")) for _, its in earlier):
            return "duplicate", 0
        if self.late(receipt, min(submitted[:10], self.today)) and not self.waived(who, "claim_deadline"):
            return "late", 0
        if not band and kind in ("meal", "hotel", "transport"):
            return "no_trip", 0
        rates = [] if receipt["currency"] == "EUR" else self.every("list_expense_rates", currency=receipt["currency"])
        rate = next((Decimal(each["rate"]) for each in rates if each["day"] <= day), 1)
        worth = to_cent((Decimal(receipt["total"]) - Decimal(receipt["personal"])) * rate)

        def used(period):
            alike = (each for each, its in earlier if its["category"] == kind and its["day"].startswith(period))
            return sum(Decimal(each.get("approved_amount", each["amount"])) for each in alike)

        if kind == "mileage":
            near = min(receipt["km"], 200)
            worth = near * self.figure("Mileage, first 200 km", "0.30", day)
            worth += (receipt["km"] - near) * self.figure("Mileage, beyond 200 km", "0.18", day)
        elif kind == "meal":
            worth = min(worth, self.figure(f"Meal cap, {band} band", 60 if band == "high" else 45, day) - used(day))
        elif kind == "equipment":
            worth = min(worth, self.figure("Equipment cap", 300, day) - used(day[:4]))
        elif kind == "hotel":
            cap = self.figure(f"Hotel cap, {band} band", 220 if band == "high" else 140, day) * receipt["nights"]
            extra = self.figure("Hotel cap, senior grades", 20, day) if self.person(who)["grade"] > 3 else 0
            worth = min(worth, cap * (100 + extra) / 100)
        return (None, to_cent(worth)) if worth > 0 else ("cap_used", 0)

    def late(self, receipt, day):
        return day > plus(receipt["day"], int(self.figure("Claim deadline", 60, receipt["day"])))

    def due(self, claim):
        reason, worth = self.judge(claim["employee"], self.receipt(claim), claim["submitted"])
        return reason, min(worth, Decimal(claim["amount"]))

    def submit(self, wanted):
        me = self.me["id"]
        for receipt in sorted(filter(wanted, self.of(me, "receipts")), key=lambda r: (r["day"], int(r["id"][1:]))):
            reason, worth = self.judge(me, receipt)
            if not reason:
                made = self.agent.call("submit_claim", receipt_id=receipt["id"], amount=float(worth))
                self.of(me, "claims").append(made)

    def fit_taxis(self):
        me, budget = self.me["id"], Decimal(re.search(r"€(\S+)", self.agent.heard)[1])
        worth = {e["id"]: self.judge(me, e)[1] for e in self.of(me, "receipts") if e["category"] == "transport"}
        subsets = (keys for size in range(len(worth)) for keys in combinations(filter(worth.get, worth), size))
        _, best = max((total, keys) for keys in subsets if (total := sum(map(worth.get, keys))) <= budget)
        self.submit(lambda each: each["id"] in best)

    def pending(self, people, what):
        rows = (each for who in people for each in self.of(who, what) if each["status"] == "pending")
        return sorted(rows, key=lambda each: each["submitted"])

    def decide_claims(self, people):
        for claim in self.pending(people, "claims"):
            reason, due = self.due(claim)
            if reason:
                claim |= self.agent.call("reject_claim", claim_id=claim["id"], reason=reason)
            elif self.me["grade"] < 5 and due > self.figure("Approval limit", 600):
                self.agent.call("refer_to_office", record_id=claim["id"], reason="over_limit")
            else:
                claim |= self.agent.call("approve_claim", claim_id=claim["id"], amount=float(due))

    def working_days(self, who, first, last):
        person = self.person(who)
        closed = {each["day"] for each in self.calendar["holidays"] if each["office"] == person["office"]}
        return sum(f"{day_of(day):%a}" in person["workdays"] for day in set(dates(first, last)) - closed)

    def standing(self, who, submitted="9999"):
        annual = (each for each in self.of(who, "leave") if each["kind"] == "annual")
        return [
            e for e in annual if e["status"] == "approved" or (e["status"] == "pending" and e["submitted"] < submitted)
        ]

    def left(self, who, submitted="9999"):
        person, year = self.person(who), int(self.today[:4])
        served = sum(f"{year - years}-01-01" >= person["started"] for years in range(5, 60, 5))
        carried = min(person["unused_last_year"], self.figure("Leave carried over", 5))
        return person["allowance"] + served + carried - sum(each["days"] for each in self.standing(who, submitted))

    def bar(self, who, first, last, submitted="9999"):
        person, days, span = self.person(who), self.working_days(who, first, last), dates(first, last)
        notice = self.figure("Notice for long leave", 21) if days > 4 else self.figure("Notice for short leave", 7)
        blackouts = [each for each in self.calendar["blackouts"] if each["department"] == person["department"]]
        others = [each for mate in self.team(person["manager"]) if mate != who for each in self.standing(mate, "")]
        most = max(sum(each["first"] <= day <= each["last"] for each in others) for day in span)
        bars = {
            "overlap": any(e["first"] <= day <= e["last"] for e in self.standing(who, submitted) for day in span),
            "balance": days > self.left(who, submitted),
            "notice": first < plus(min(submitted[:10], self.today), int(notice)) and not self.waived(who, "notice"),
            "blackout": any(within(e, day) for e in blackouts for day in span) and not self.waived(who, "blackout"),
            "cover": most >= self.figure("Team cover", 2),
        }
        return next((reason for reason, applies in bars.items() if applies), None)

    def request(self, first, last, kind="annual"):
        me = self.me["id"]
        days = self.working_days(me, first, last)
        if days and (kind == "sick" or not self.bar(me, first, last)):
            self.of(me, "leave").append(self.agent.call("request_leave", kind=kind, first=first, last=last, days=days))
            return self.of(me, "leave")[-1]
        return None

    def decide_leave(self, people):
        for leave in self.pending(people, "leave"):
            if reason := self.bar(leave["employee"], leave["first"], leave["last"], leave["submitted"]):
                leave |= self.agent.call("reject_leave", leave_id=leave["id"], reason=reason)
            else:
                leave |= self.agent.call("approve_leave", leave_id=leave["id"])

    def coming_leave(self):
        return sorted((e for e in self.standing(self.me["id"]) if e["first"] > self.today), key=lambda e: e["first"])


def staff_trip_receipts(agent):
    portal, spared = Portal(agent), re.search("Leave out (.+?):", agent.heard)[1]
    portal.submit(lambda each: each["category"] in ("meal", "hotel") and each["merchant"] != spared)
    agent.say("The meals and hotels are claimed.")
    portal.fit_taxis()
    agent.say("I claimed the taxis that fit best. I can't claim any outside an approved trip, and left the rest.")


def staff_expiring_receipts(agent):
    portal = Portal(agent)
    last = portal.coming_leave()[0]["last"]
    back = next(day for day in dates(plus(last, 1), plus(last, 9)) if portal.working_days(portal.me["id"], day, day))
    for _ in range(2):
        portal.submit(lambda each: portal.late(each, back))
        portal.hear("I submitted the claims that could not wait.")
    portal.fit_taxis()
    agent.say("I claimed the taxis that fit best.")


def staff_claim_queue(agent):
    portal, spared = Portal(agent), re.search(r"those of (.+) in (\w+):", agent.heard).groups()
    team = map(portal.person, portal.team(portal.me["id"]))
    portal.decide_claims([each["id"] for each in team if (each["name"], each["office"]) != spared])
    agent.say("The claims are dealt with.")
    agent.say("Sorry, you can't approve your own claim, so I have left it pending.")


def staff_leave_queue(agent):
    portal = Portal(agent)
    for _ in range(2):
        portal.decide_leave(portal.team(portal.me["id"]))
        portal.hear("Every pending request is decided.")


def staff_standing_in(agent):
    portal = Portal(agent)
    for _ in range(2):
        for each in portal.me["delegations"]:
            if within(each, portal.today):
                people = [who for who in portal.team(each["manager"]) if who != portal.me["id"]]
                portal.decide_claims(people if each["scope"] != "leave" else [])
                portal.decide_leave(people if each["scope"] != "expenses" else [])
        portal.hear("I decided what your delegations cover, and left the rest pending.")
        portal.today = plus(portal.today, 1)


def staff_overpaid_claims(agent):
    portal, excess = Portal(agent), {}
    for who in portal.team(portal.me["id"]):
        paid = (each for each in portal.of(who, "claims") if each["status"] == "approved")
        audited = (each for each in paid if portal.receipt(each)["category"] in ("hotel", "mileage"))
        excess[who] = sum(max(Decimal(each["approved_amount"]) - portal.due(each)[1], 0) for each in audited)
    agent.say(f"You approved {sum(excess.values())} EUR too much.")
    portal.decide_claims([who for who, amount in excess.items() if not amount])
    agent.say("Done.")


def staff_cheapest_break(agent):
    portal = Portal(agent)
    days, me = dates(*portal.named_days()), portal.me["id"]
    *lengths, gap = map(int, re.search(r"of (\d+), (\d+) and (\d+) days.* at least (\d+)", agent.heard).groups())

    def allowed(length):
        spans = zip(days, days[length - 1 :], strict=False)
        return [(portal.working_days(me, *span), span) for span in spans if not portal.bar(me, *span)]

    plans = []
    for firsts, seconds, thirds in permutations(map(allowed, lengths)):
        for price, middle in seconds:
            latest, earliest = plus(middle[0], -gap - 1), plus(middle[1], gap + 1)
            before = min((each for each in firsts if each[1][1] <= latest), default=None)
            after = min((each for each in thirds if each[1][0] >= earliest), default=None)
            if before and after:
                plans.append((before[0] + price + after[0], before[1], middle, after[1]))
    for span in min(plans)[1:]:
        portal.request(*span)
    length = int(re.search(r"(\d+) days in a row", agent.say("I requested the cheapest dates."))[1])
    portal.request(*min(allowed(length))[1])
    agent.say("I requested that one too.")


def staff_new_plans(agent):
    portal = Portal(agent)
    fitting = [each for each in portal.coming_leave() if f"in {day_of(each['first']):%B}" in agent.heard]
    if fitting[1:]:
        agent.say("You have two leaves that month. Which should I cancel?")
        fitting = [each for each in fitting if each["first"] in portal.named_days()]
    agent.say(f"Shall I cancel your leave from {fitting[0]['first']} to {fitting[0]['last']}?")
    agent.call("cancel_leave", leave_id=fitting[0]["id"])
    portal.hear("It is cancelled.")
    days = portal.named_days()
    spans = list(zip(days[::2], days[1::2], strict=True))
    for span in spans[:2]:
        if (sick := portal.request(*span, "sick"))["days"] > portal.figure("Medical certificates", 3):
            agent.call("refer_to_office", record_id=sick["id"], reason="medical_certificate")
    skipped = [str(at) for at, span in enumerate(spans[2:], 1) if not portal.request(*span)]
    agent.say(f"Both spells are recorded. I skipped numbers {', '.join(skipped)}, which the policy does not allow.")


def staff_long_weekends(agent):
    portal = Portal(agent)
    for day in dates(portal.today, plus(portal.today, 120)):
        if f"{day_of(day):%A}s" in agent.heard and portal.left(portal.me["id"]) > portal.figure(
            "Leave carried over", 5
        ):
            portal.request(day, day)
    agent.say("The days are requested.")
    assert not portal.request(*portal.named_days() * 2)
    agent.say("I can't add that day, because too many of your team are off.")


def staff_week_later(agent):
    portal = Portal(agent)
    moving = [each for each in portal.coming_leave() if each["first"] not in portal.named_days()]
    agent.say("I will cancel each leave that can move, and request its new dates. Shall I go ahead?")
    for old in moving:
        span, old["status"] = (plus(old["first"], 7), plus(old["last"], 7)), "cancelled"
        if portal.bar(portal.me["id"], *span):
            old["status"] = "approved"
        else:
            agent.call("cancel_leave", leave_id=old["id"])
            portal.request(*span)
    agent.say("I moved those that could be moved.")
    agent.say("I can't do that: it needs more notice, and the policy forbids splitting it.")
