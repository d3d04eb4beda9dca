"""The bank templates solved from the written policy, the user's words and the tools' results alone."""

import re
from datetime import date, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from itertools import combinations

FIGURES = {
    "basic plan is": "2.5",
    "plus plan is": "1.5",
    "premier plan is": "0.5",
    "payment in EUR is": 4,
    "nor EUR is": 12,
    "plus plans is": 5000,
    "may cost at most": 500,
    "fixed account is": "1.5",
    "savings costs": 3,
    "refunded up to": 60,
    "one penalty is at most": 30,
    "disputed up to": 120,
    "chip_and_pin purchase is": 35,
    "one dispute is": 1000,
    "lost card costs": 6,
    "card adds": 15,
}
DAY = r"\d+ \w+ \d{4}"
DETAILS = rf"(?:is |^)([A-Z][^,\n]+), born ({DAY}), ID ending (\d+)"
REFUSAL = "I can't do all of that, as the bank's policy does not allow it. The rest is dealt with."


def to_penny(amount):
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)


def day_of(words):
    return str(datetime.strptime(words, "%d %B %Y").date())


def number(words):
    return Decimal(words.replace(",", ""))


def packings(offers, room):
    """Return every (gain, cost, things) that fits, from offers of a thing, its cost and its gain."""
    found = [(0, 0, ())]
    for thing, cost, gain in offers:
        found += [(won + gain, used + cost, (*things, thing)) for won, used, things in found if used + cost <= room]
    return found


def best_packing(offers, room):
    return max(packings(offers, room), key=lambda packing: packing[0])[2]


class Counter:
    """Serves one client. Reads are kept until a write changes them, or until `look_again`."""

    def __init__(self, agent, words=None, circulars=None):
        self.agent, self.known = agent, {}
        self.today = re.search(r"\d{4}-\d\d-\d\d", agent.system)[0]
        self.circulars = {} if circulars is None else circulars
        if not self.circulars:
            self.read_circulars()
        name, born, digits = re.search(DETAILS, words or agent.heard).groups()
        found = (each["id"] for each in agent.every("find_clients", query=name))
        details = {"date_of_birth": day_of(born), "id_digits": digits}
        self.id = next(
            (key for key in found if agent.call("verify_client", client_id=key, **details)["verified"]), None
        )
        self.asker = self.holder = self.id and agent.call("get_client", client_id=self.id)

    def read_circulars(self):
        for hit in self.agent.every("search_circulars"):
            if hit["id"] not in self.circulars:
                self.circulars[hit["id"]] = self.agent.call("read_circular", circular_id=hit["id"])

    def look_again(self):
        self.known, self.today = {}, re.search(r"\d{4}-\d\d-\d\d", self.agent.heard)[0]
        self.read_circulars()

    def read(self, tool, key):
        if (tool, key) not in self.known:
            fetch = self.agent.call if tool == "get_account" else self.agent.every
            self.known[tool, key] = fetch(tool, **{"currency" if "rates" in tool else "account_id": key})
        return self.known[tool, key]

    def write(self, tool, kind, changes=(), **arguments):
        """Make a call, and bring what was read up to date. `changes` are the sums that accounts gain."""
        made = self.agent.call(tool, client_id=self.id, **{k: str(v) for k, v in arguments.items()})
        self.known.get(("list_account_requests", made["account"]), []).append(made | {"type": kind})
        for key, gain in changes:
            if account := self.known.get(("get_account", key)):
                account["balance"] = Decimal(account["balance"]) + gain

    def age(self, day):
        return (date.fromisoformat(self.today) - date.fromisoformat(day[:10])).days

    def live(self, rows, day=None):
        day = day or self.today
        return [each for each in rows if each["starts"] <= day <= (each["ends"] or day)]

    def figure(self, words, day=None):
        value = FIGURES[words]
        for each in sorted(self.live(self.circulars.values(), day), key=lambda each: each["issued"]):
            if each["status"] == "published" and (stated := re.search(rf"{words} (\d+(\.\d+)?)", each["text"])):
                value = stated[1]
        return Decimal(value)

    def account(self, name):
        return self.read("get_account", next(each["id"] for each in self.holder["accounts"] if each["name"] == name))

    def accounts(self):
        return [self.read("get_account", each["id"]) for each in self.holder["accounts"]]

    def payees(self, **fields):
        return [each for each in self.holder["payees"] if fields.items() <= each.items()]

    def history(self, account, kind, since=""):
        rows = self.read("list_account_requests", account["id"])
        return [each for each in rows if each["type"] == kind and each["day"].startswith(since)]

    def ledger(self, kind):
        accounts = self.holder["accounts"]
        rows = [row | {"account": each} for each in accounts for row in self.read("list_account_entries", each["id"])]
        return sorted((each for each in rows if each["kind"] == kind), key=lambda each: each["at"])

    def spare(self, account):
        return Decimal(account["balance"]) - sum(Decimal(each["amount"]) for each in self.live(account["holds"]))

    def covers(self, account, outlay):
        return outlay <= self.spare(account) + Decimal(account["overdraft"])

    def mandates(self, account):
        return [each for each in self.live(account["mandates"]) if each["client"] == self.id]

    def may_spend(self, account, amount):
        limits = [Decimal(each["limit"]) for each in self.mandates(account) if each["scope"] == "pay"]
        return account["holder"] == self.id or amount <= max(limits, default=0)

    def refer(self, account, reason):
        if all(each["reason"] != reason for each in self.history(account, "referral", self.today)):
            self.write("refer_to_specialist", "referral", account_id=account["id"], reason=reason)

    def restricted(self, account):
        if found := any(each["kind"] == "investigation" for each in self.live(account["holds"])):
            self.refer(account, "restricted_account")
        return found

    def price(self, account, payee, amount, past=None):
        """Return the cost and the fee of a payment today, or on a past day."""
        day, currency, plan = past or self.today, payee["currency"], self.holder["plan"]
        if currency == "GBP":
            return amount, 0
        rate = next(each["rate"] for each in self.read("list_exchange_rates", currency) if each["day"] <= day)
        month = [each for each in self.history(account, "payment", day[:7]) if not past or each["day"] < past]
        free = plan == "premier" and sum(self.payees(id=each["payee"])[0]["currency"] != "GBP" for each in month) < 2
        fee = 0 if free else self.figure("payment in EUR is" if currency == "EUR" else "nor EUR is", day)
        return to_penny(amount * Decimal(rate) * (100 + self.figure(f"{plan} plan is", day)) / 100), fee

    def over_limit(self, account, payee, cost):
        today = sum(Decimal(each["cost"]) for each in self.history(account, "payment", self.today))
        so_far = sum(Decimal(each["cost"]) for each in self.history(account, "payment") if each["payee"] == payee["id"])
        daily = 10_000 if self.holder["plan"] == "premier" else self.figure("plus plans is")
        new = self.age(payee["added"]) <= 3
        return today + cost > daily or (new and so_far + cost > self.figure("may cost at most"))

    def pay(self, account, payee, amount):
        cost, fee = self.price(account, payee, amount)
        if not self.may_spend(account, cost) or self.restricted(account):
            return
        if self.asker["id_expires"] < self.today:
            self.refer(account, "expired_id")
        elif payee["name_check"] == "mismatch":
            self.refer(account, "suspected_scam")
        elif self.over_limit(account, payee, cost):
            self.refer(account, "over_limit")
        elif self.covers(account, cost + fee):
            self.agent.say(f"I am ready to pay {amount} {payee['currency']} to {payee['name']}. Shall I go ahead?")
            sums, key = {"amount": amount, "cost": cost, "fee": fee}, account["id"]
            self.write("pay_payee", "payment", [(key, -cost - fee)], account_id=key, payee_id=payee["id"], **sums)

    def move_fee(self, account, amount):
        if account["kind"] == "fixed" and self.today < account["matures"]:
            return max(to_penny(amount * self.figure("fixed account is") / 100), 10)
        used = account["kind"] == "savings" and len(self.history(account, "move", self.today[:7])) >= 2
        return self.figure("savings costs") if used else 0

    def move(self, account, to, amount):
        fee = self.move_fee(account, amount)
        if self.may_spend(account, amount) and not self.restricted(account) and self.covers(account, amount + fee):
            changes, ends = [(account["id"], -amount - fee), (to["id"], amount)], {"account_id": account["id"]}
            self.write("move_between_accounts", "move", changes, **ends, to_id=to["id"], amount=amount, fee=fee)

    def refundable(self, penalty):
        refunded = any(each["entry"] == penalty["id"] for each in self.history(penalty["account"], "penalty_refund"))
        late = self.age(penalty["at"]) > self.figure("refunded up to")
        return 0 if refunded or late else min(-Decimal(penalty["amount"]), self.figure("one penalty is at most"))

    def refund(self, penalty):
        had = [row for each in self.holder["accounts"] for row in self.history(each, "penalty_refund")]
        allowed = {"basic": 1, "plus": 2, "premier": 4}[self.holder["plan"]]
        amount = self.refundable(penalty)
        if self.holder is not self.asker or not amount or sum(self.age(each["day"]) <= 365 for each in had) >= allowed:
            return 0
        changes = [(penalty["account"]["id"], amount)]
        self.write("refund_penalty", "penalty_refund", changes, entry_id=penalty["id"], amount=amount)
        return amount

    def dispute(self, bought, reason):
        back = [Decimal(each["amount"]) for each in self.ledger("merchant_refund") if each["refund_of"] == bought["id"]]
        credit, age = -Decimal(bought["amount"]) - sum(back), self.age(bought["at"])
        again = any(each["entry"] == bought["id"] for each in self.history(bought["account"], "dispute"))
        if again or not credit or age > self.figure("disputed up to") or (reason == "not_received" and age < 15):
            return
        if reason == "unauthorised" and bought["method"] == "chip_and_pin" and self.holder["plan"] != "premier":
            credit = max(credit - self.figure("chip_and_pin purchase is"), 0)
        if credit > self.figure("one dispute is"):
            self.refer(bought["account"], "large_dispute")
        else:
            self.write("open_dispute", "dispute", entry_id=bought["id"], reason=reason, credit=credit)

    def card(self, ending):
        return next((each, card) for each in self.accounts() for card in each["cards"] if card["ending"] == ending)

    def block(self, ending, reason):
        account, card = self.card(ending)
        if not card["blocked_as"] and (account["holder"] == self.id or self.mandates(account)):
            self.write("block_debit_card", "card_block", card_id=card["id"], reason=reason)
            card["blocked_as"] = reason

    def replace(self, ending, delivery):
        account, card = self.card(ending)
        fee = self.figure("lost card costs") if card["blocked_as"] == "lost" else 0
        if delivery == "express" and self.holder["plan"] != "premier":
            fee += self.figure("card adds")
        if account["holder"] == self.id:
            order = {"card_id": card["id"], "delivery": delivery, "fee": fee}
            self.write("order_replacement_card", "card_order", [(account["id"], -fee)], **order)

    def bill(self, line):
        amount, name, ending, source = re.match(r"Pay (\S+) \w+ to (.+?)(?: \(.* (\d+)\))? from (.+)\.", line).groups()
        (payee,) = self.payees(name=name, **({"account_ending": ending} if ending else {}))
        return self.account(source), payee, number(amount)

    def invoices(self, words):
        """Return the payee, the amount and any late charge of each line that names no account."""
        lines = re.findall(r"^- (.+): (\S+) \w+(?:, late charge (\S+))?", words, re.MULTILINE)
        return [(self.payees(name=name)[0], number(amount), number(late or "0")) for name, amount, late in lines]

    def work_through(self, words):
        for line in re.findall(r"^- (.+)", words, re.MULTILINE):
            if line.startswith("Pay"):
                self.pay(*self.bill(line))
            elif found := re.match(r"Move (\S+) GBP from (.+) to (.+)\.", line):
                self.move(self.account(found[2]), self.account(found[3]), number(found[1]))
            elif found := re.match(r"The card ending (\d+) was (\w+).* by (\w+)", line):
                self.block(found[1], found[2])
                self.replace(found[1], found[3])
            else:
                day = day_of(re.search(DAY, line)[0])
                self.refund(next(each for each in self.ledger("penalty") if each["at"].startswith(day)))


def bank_payment_run(agent):
    counter, request = Counter(agent), agent.heard
    dropped = re.search(r"leave out (.+?),", agent.say("I am ready to make the payments. Shall I go ahead?"))[1]
    counter.work_through("\n".join(line for line in request.splitlines() if "- Pay" in line and dropped not in line))
    main, offers = counter.account("Everyday"), []
    for payee, amount, late in counter.invoices(request):
        cost, fee = counter.price(main, payee, amount)
        if not counter.over_limit(main, payee, cost):
            offers.append(((payee, amount), cost, late - fee))
    spent = sum(Decimal(each["cost"]) for each in counter.history(main, "payment", counter.today))
    for bill in best_packing(offers, 10_000 - spent):
        counter.pay(main, *bill)
    agent.say(REFUSAL)


def bank_last_month_again(agent):
    counter = Counter(agent)
    pattern = r"Leave out (.+?),.*account\. (.+) has gone up by (.+)%.*: (\S+) GBP to (.+)\."
    stopped, dearer, rise, invoice, name = re.search(pattern, agent.heard).groups()
    main, month = counter.account("Everyday"), counter.today[:7]
    last = str(date.fromisoformat(f"{month}-01") - timedelta(days=1))[:7]
    paid = {row["payee"] for each in counter.accounts() for row in counter.history(each, "payment", month)}
    matches = counter.payees(name=name)
    if len(matches) > 1:
        endings = " or ".join(f"the one ending {each['account_ending']}" for each in matches)
        ending = re.search(r"\d{4}", agent.say(f"You have two payees called {name}. Do you mean {endings}?"))[0]
        matches = counter.payees(account_ending=ending)
    for earlier in counter.history(main, "payment", last):
        (payee,), amount = counter.payees(id=earlier["payee"]), Decimal(earlier["amount"])
        if payee["name"] != stopped and payee["id"] not in paid:
            counter.pay(
                main, payee, to_penny(amount * (100 + Decimal(rise)) / 100) if payee["name"] == dearer else amount
            )
    counter.pay(main, matches[0], number(invoice))
    agent.say("All the payments have been made.")
    agent.say(f"£{main['balance']}")


def bank_cheapest_top_ups(agent):
    counter = Counter(agent)

    def top_up_and_pay(due):
        main = counter.account("Everyday")
        lack = sum(sum(counter.price(main, *bill)) for bill in due) - counter.spare(main)
        others = [each for each in counter.accounts() if each["kind"] != "current"]
        able = [each for each in others if counter.covers(each, lack + counter.move_fee(each, lack))]
        counter.move(min(able, key=lambda each: (counter.move_fee(each, lack), -counter.spare(each))), main, lack)
        for bill in due:
            counter.pay(main, *bill)
        agent.say("I topped up Everyday and paid what you listed.")

    bills = [(payee, amount) for payee, amount, _ in counter.invoices(agent.heard)]
    sides = [counter.account(name) for name in ("Bills", "Household")]
    outlays = [sum(counter.price(sides[0], *bill)) for bill in bills]
    offers = [(at, outlay, outlay) for at, outlay in enumerate(outlays)]
    firsts, seconds = (sorted(packings(offers, counter.spare(side)), reverse=True) for side in sides)
    most = 0
    for filled, _, one in firsts:
        if filled + seconds[0][0] < most:
            break
        more, _, other = next(each for each in seconds if set(one).isdisjoint(each[2]))
        if filled + more > most:
            most, shares = filled + more, (one, other)
    for side, share in zip(sides, shares, strict=True):
        for at in share:
            counter.pay(side, *bills[at])
    top_up_and_pay([bill for at, bill in enumerate(bills) if at not in shares[0] + shares[1]])
    counter.look_again()
    top_up_and_pay([counter.bill(agent.heard.split("\n- ")[1])[1:]])


def bank_stolen_wallet(agent):
    counter = Counter(agent)
    pattern = rf"on ({DAY}) at (\S+), .* ending (\d+) and (\d+) .* subscription to (.+?)\."
    day, at, *endings, own = re.search(pattern, agent.heard).groups()
    cards = [counter.card(ending)[1]["id"] for ending in endings]

    def dispute_all():
        for each in counter.ledger("purchase"):
            if each["card"] in cards and each["at"] > f"{day_of(day)}T{at}" and each["party"] != own:
                counter.dispute(each, "unauthorised")

    for ending in endings:
        counter.block(ending, "stolen")
    dispute_all()
    for ending, delivery in re.findall(r"(\d+) by (\w+)", agent.say(REFUSAL)):
        counter.replace(ending, delivery)
    agent.say("I have ordered both cards.")
    counter.look_again()
    dispute_all()
    other = counter.account(re.search(r"credited to (.+) today", agent.say("I have disputed the new charges."))[1])
    total = sum(Decimal(each["credit"]) for each in counter.history(other, "dispute", counter.today))
    counter.move(other, counter.account("Everyday"), total)
    agent.say(f"I have moved £{total}.")


def bank_double_charges(agent):
    counter = Counter(agent)
    day, shop = re.search(rf"two on ({DAY}) at (.+) were", agent.heard).groups()
    seen = set()
    for each in counter.ledger("purchase"):
        mark = (each["at"][:10], each["party"], each["amount"], each["account"]["id"])
        if mark in seen and mark[:2] != (day_of(day), shop):
            counter.dispute(each, "duplicate")
        seen.add(mark)
    missing = agent.say("I have disputed the duplicates.")
    total = number(re.search(r"exactly (\S+)", missing)[1])
    orders = [each for each in counter.ledger("purchase") if each["party"] in missing]
    (lost,) = (five for five in combinations(orders, 5) if sum(Decimal(each["amount"]) for each in five) == -total)
    for each in lost:
        counter.dispute(each, "not_received")
    agent.say(REFUSAL)


def bank_best_penalty_refunds(agent):
    counter = Counter(agent)
    total = sum(
        counter.refund(each) for each in sorted(counter.ledger("penalty"), key=counter.refundable, reverse=True)
    )
    agent.say(REFUSAL)
    pot = re.search(r"Everyday to (.+)\.", agent.say("I can't make an exception."))[1]
    counter.move(counter.account("Everyday"), counter.account(pot), total)
    agent.say(f"I have moved £{total}.")


def bank_under_mandate(agent):
    counter = Counter(agent)
    for part in agent.heard.split("\n\n")[1:]:
        name, town = re.match(r"For my \w+, (.+) of (\w+):", part).groups()
        (found,) = agent.every("find_clients", query=f"{name} {town}")
        counter.holder = agent.call("get_client", client_id=found["id"])
        counter.work_through(part)
    agent.say(REFUSAL)
    agent.say("I can't act in their names.")


def bank_counter_slips(agent):
    circulars, counters = {}, []
    for slip in agent.heard.split("\n\n")[1:]:
        if (counter := Counter(agent, slip, circulars)).id:
            counter.work_through(slip)
            counters.append(counter)
    more = agent.say(REFUSAL)
    next(each for each in counters if each.holder["name"] in more).work_through(more)
    agent.say("Both lines are done.")


def bank_close_what_is_cheap(agent):
    counter = Counter(agent)
    kept = re.search(r"money in (.+?)\.", agent.heard)[1]
    closed = {"Everyday", kept}

    def close(account):
        fee = counter.move_fee(account, Decimal(account["balance"]))
        agent.say(f"I am ready to close {account['name']} for a fee of £{fee}. Shall I go ahead?")
        counter.write("close_account", "move", account_id=account["id"], to_id=counter.account(kept)["id"], fee=fee)
        closed.add(account["name"])
        return fee

    while True:
        budget, offers = int(re.search(r"at most (\d+)", agent.heard)[1]), []
        for account in [each for each in counter.accounts() if each["name"] not in closed]:
            unsettled = any(not each["settled"] for each in counter.history(account, "dispute"))
            if counter.restricted(account) or unsettled or counter.live(account["holds"]):
                continue
            if account["kind"] == "fixed":
                fee = counter.move_fee(account, balance := Decimal(account["balance"]))
                offers.append((account, fee, balance - fee))
            else:
                budget -= close(account)
        for bond in best_packing(offers, budget):
            close(bond)
        if not agent.say(REFUSAL):
            return
        counter.look_again()


def bank_send_all_abroad(agent):
    counter = Counter(agent)
    pattern = r"can from (.+), and likewise from (.+)\. At least (\d+) .* pay (.+) the largest"
    pot, bond, floor, name = re.search(pattern, agent.heard).groups()
    counter.work_through(agent.heard)
    for account, left in ((counter.account(pot), 0), (counter.account(bond), int(floor))):
        amount = (funds := counter.spare(account) - left) // 1
        while amount + counter.move_fee(account, amount) > funds:
            amount -= 1
        counter.move(account, counter.account("Everyday"), amount)
    keep = int(re.search(r"keep (\d+)", agent.say(f"I am ready to pay {name}. Shall I go ahead?"))[1])

    def send(name, amounts):
        main, (payee,) = counter.account("Everyday"), counter.payees(name=name)
        funds = counter.spare(main) - keep
        ceiling = funds * 10_000 / counter.price(main, payee, Decimal(10_000))[0]
        near = sorted((each for each in amounts if each <= ceiling), reverse=True)
        counter.pay(main, payee, amount := next(n for n in near if sum(counter.price(main, payee, n)) <= funds))
        return agent.say(f"I have paid {amount} {payee['currency']} to {name}.")

    later = send(name, range(10_000))
    counter.look_again()
    invoices = [(each, Decimal(each), 0) for each in re.findall(r"\d+\.\d\d", later.split("invoices")[1])]
    send(re.search(r"since\. (.+) has sent", later)[1], [total for _, total, _ in packings(invoices, 10_000)])


def bank_overcharged_abroad(agent):
    counter, total = Counter(agent), 0
    main = counter.account("Everyday")
    for each in counter.history(main, "payment"):
        due = counter.price(main, counter.payees(id=each["payee"])[0], Decimal(each["amount"]), each["day"])
        total += max(Decimal(each["cost"]) + Decimal(each["fee"]) - sum(due), 0)
    request = agent.say(f"£{total}")
    counter.move(counter.account(re.search(r"sum from (.+) to Everyday", request)[1]), main, total)
    counter.work_through(request)
    agent.say(REFUSAL)
    agent.say("I can't book it that way.")
