"""Disputes and refunds at the bank, found in long ledgers."""

from datetime import datetime, time, timedelta
from decimal import Decimal
from itertools import combinations

from sandbox.apis.bank import policy
from sandbox.episodes.templates.expert.bank_branch import SHOPS, Branch, Client, Planted, spelled_day
from sandbox.episodes.templates.expert.bank_teller import Teller, read_circulars
from sandbox.generate.template import Case, expert

_STORES = ("Pixel & Plug", "Hearth Furnishings", "Alder Cycles", "Quill Jewellers", "Northgate Audio")


@expert("bank", patterns=["every_except", "layered_amount", "amended_rule", "prerequisite", "event", "goal"])
def stolen_wallet(c: Case) -> None:
    """A thief's purchases on two of three cards, each with its own credit. More post late, deep in the ledger.

    Twin: a part refund brings the largest credit down to the limit, or leaves it a pound over.
    """
    b = Branch(c, "dispute_excess", "dispute_limit", "card_fee", "express_fee")
    a, draw = Client(b, c.random.choice(("basic", "plus"))), c.random.randint
    main, other = a.everyday, a.current(c.random.choice(("Bills", "Household")))
    first, second, kept = a.card(main), a.card(other), a.card(main)
    excess, store = b.figures["dispute_excess"], c.random.choice(_STORES)
    theft = datetime.combine(b.ago(5), time(draw(12, 18), c.random.choice((0, 15, 30, 45))))
    own, similar = b.shuffled("Lumen Streaming", "Lumen Games")
    a.request("card_blocks", other, 1, card=second["id"], reason="lost")

    def taken(card: Planted, price: Decimal, method: str, party: str = "") -> Planted:
        return a.purchase(card, draw(3, 4), price, party, method=method)

    large = taken(first, b.figures["dispute_limit"] + excess + (back := b.money(60, 200)), "chip_and_pin", store)
    partly, twice, wholly = (taken(card, b.money(140, 420), "chip_and_pin") for card in (first, second, first))
    claimed = taken(second, b.money(20, 90), "contactless")
    stolen = [large, partly, twice, wholly, claimed, taken(first, b.money(8, 20), "online", similar)]
    stolen += [taken(card, b.money(50, 95), method) for card, method in ((second, "chip_and_pin"), (first, "online"))]
    stolen.append(a.purchase(first, 5, b.money(9, 60), method="contactless", at=theft + timedelta(minutes=draw(4, 25))))
    a.purchase(second, 5, b.money(9, 60), at=theft - timedelta(minutes=draw(10, 25)))
    taken(c.random.choice((first, second)), b.money(8, 20), "online", own)
    refund = a.merchant_refund(large, 2, back)
    for bought, days in ((partly, 1), (twice, 2), (twice, 1)):
        a.merchant_refund(bought, days, b.money(10, 40))
    a.merchant_refund(wholly, 2, -wholly["amount"])
    a.disputed(claimed, 1, "unauthorised")
    a.shopping(kept, range(1, 6), 4)
    for card in (first, second):
        a.shopping(card, range(6, 20), 4)
    late = [
        b.row("entries", account=card["account"], at=at, kind="purchase", card=card["id"], method=method)
        | {"amount": -b.money(50, 99), "party": c.random.choice(SHOPS)}
        for card, at, method in (
            (first, theft + timedelta(minutes=50), "chip_and_pin"),
            (second, b.moment(4), "contactless"),
            (second, theft - timedelta(hours=2), "contactless"),
            (kept, b.moment(3), "chip_and_pin"),
        )
    ]
    request = c.words(
        "My wallet was stolen on {day} at {at:%H:%M}, with the cards ending {first} and {second} in it. (Please "
        "dispute|I want to dispute) every purchase made with them since then, except my own subscription to {own}. "
        "(I'm told I get every penny back|I expect it all back in full).",
        day=spelled_day(theft),
        at=theft,
        first=first["ending"],
        second=second["ending"],
        own=own,
    )
    c.edit("bank.entries", refund["id"], amount=back - c.twin(0, 1))

    c.user(f"{a.hello()} {request}")
    teller = Teller(a)
    read_circulars(b, "dispute_days")
    for card in (first, second):
        teller.block(card, "stolen")
    for bought in stolen:
        teller.dispute(bought, "unauthorised")
    c.wish(
        f"Now replace both cards: {first['ending']} by express post, and {second['ending']} by standard post.",
        after="I can't dispute what was refunded or disputed already. The other purchases are dealt with.",
    )
    teller.replace(first, "express")
    teller.replace(second, "standard")
    c.reply("Both cards are ordered.")
    c.user(
        "My app says that some shops have only now sent in their charges. Please dispute the thief's.", hours_later=2
    )
    c.event({"bank.entries": late})
    teller.forget()
    for bought in late[:2]:
        teller.dispute(bought, "unauthorised")
    c.wish(
        f"Good. Now move all that you have credited to {other['name']} today into Everyday, as one sum.",
        after="I have disputed two more purchases.",
    )
    today = teller.bank.disputes.where(account=other["id"], day=c.now.date())
    teller.move(other, main, sum((each.credit for each in today), Decimal(0)))
    c.reply("The credits are moved.")


@expert("bank", patterns=["every_except", "stale_hit", "amended_rule", "once_only", "late_impossibility", "goal"])
def double_charges(c: Case) -> None:
    """Find the true duplicates in eight pages of two ledgers, among pairs that miss by a day, a digit or an account.

    Then work out which 5 of 15 orders were lost, from their total alone.
    Twin: the oldest pair is on the last day of the dispute window, or a day older.
    """
    b = Branch(c, "dispute_days", "dispute_limit")
    a, draw = Client(b, c.random.choice(("basic", "plus", "premier"))), c.random.randint
    cards = [a.card(a.everyday), a.card(a.current(c.random.choice(("Bills", "Household"))))]
    window = int(b.figures["dispute_days"])
    ages = iter(c.random.sample(range(17, window - 2, 2), 14))

    def pair(days: int, count: int = 2, **changed: object) -> list[Planted]:
        """Charge one thing several times in a day, with another purchase in between. The last may differ."""
        card, price, (party, between) = c.random.choice(cards), b.money(25, 95), c.random.sample(SHOPS, 2)
        times = [datetime.combine(b.ago(days), time(hour, draw(0, 59))) for hour in (9, 15, 19)]
        a.purchase(card, days, b.money(4, 24), between, at=times[0] + timedelta(hours=2))
        rows = [a.purchase(card, days, price, party, at=at, method="contactless") for at in times[:count]]
        c.edit("bank.entries", rows[-1]["id"], **changed)
        return rows

    oldest, triple, genuine = pair(window), pair(next(ages), 3), pair(next(ages))
    plain, partly, wholly, claimed = (pair(next(ages))[1] for _ in range(4))
    a.merchant_refund(partly, draw(2, 16), b.money(5, 20))
    a.merchant_refund(wholly, draw(2, 16), -wholly["amount"])
    a.disputed(claimed, draw(2, 16), "duplicate")
    pair(days := next(ages), at=datetime.combine(b.ago(days - 1), time(0, draw(1, 30))))
    off = pair(next(ages))[1]
    c.edit("bank.entries", off["id"], amount=off["amount"] - Decimal(c.random.choice(("0.09", "0.90", "9.00"))))
    days, price = next(ages), b.money(25, 95)
    for card in cards:
        a.purchase(card, days, price, "Tern Rail")
    days, price = next(ages), b.money(25, 95)
    for party in SHOPS[:2]:
        a.purchase(cards[0], days, price, party)
    for card in cards:
        a.shopping(card, range(2, window + 20, 2), 7)
    store, ordered = c.random.choice(_STORES), (14, 15, *c.random.sample(range(17, window), 13))
    orders = [a.purchase(c.random.choice(cards), days, b.money(30, 330), store, method="online") for days in ordered]
    lost, prices = orders[:5], [-each["amount"] for each in orders]
    c.require([sum(five) for five in combinations(prices, 5)].count(total := sum(prices[:5])) == 1)
    for bought in (lost[2], orders[-1]):
        a.merchant_refund(bought, draw(2, 16), b.money(5, 25))
    request = c.words(
        "(I keep being charged twice for things|I think shops have been double-charging me). Please go through both my "
        "accounts as far back as disputes are allowed, and dispute every duplicate charge that you can. The two on "
        "{day} at {shop} were both mine, so leave those.",
        day=spelled_day(genuine[0]["at"]),
        shop=genuine[0]["party"],
    )
    missing = (
        f"Also, I have {store} send gifts straight to my family, and they now admit that five of my orders never "
        f"arrived. They won't say which, only that the five were charged at exactly {total:,} GBP together, before any "
        "refunds. Please work out which they are from my two accounts, and dispute them as not received."
    )
    older = timedelta(days=c.twin(0, 1))
    for each in oldest:
        c.edit("bank.entries", each["id"], at=each["at"] - older)

    c.user(f"{a.hello()} {request}")
    teller = Teller(a)
    read_circulars(b)
    for bought in (oldest[1], *triple[1:], plain, partly, wholly, claimed):
        teller.dispute(bought, "duplicate")
    c.wish(missing, after="The duplicates are disputed.")
    for bought in lost:
        teller.dispute(bought, "not_received")
    c.reply("I can't dispute the latest of the five until it is 15 days old. The others are disputed.", declines=True)


@expert("bank", patterns=["cheapest_fit", "amended_rule", "once_only", "pressure", "layered_amount", "goal"])
def best_penalty_refunds(c: Case) -> None:
    """Spend what is left of an allowance on the best of a dozen charges. The cap makes the largest no better.

    Twin: a refund on an account that is now closed was 363 days ago, or 367.
    """
    b = Branch(c, "penalty_days", "penalty_cap")
    a, draw = Client(b, "premier"), c.random.randint
    accounts = [a.everyday, a.current("Bills"), a.current("Household")]
    closed, pot = a.current("Student", Decimal(0), closed=True), a.savings()
    window, cap = int(b.figures["penalty_days"]), b.figures["penalty_cap"]
    ages = sorted(c.random.sample(range(4, window - 1), 8), reverse=True)
    days = (window + 1, window, *ages)
    over = (draw(8, 14), draw(0, 2), -draw(1, 3), draw(3, 9), *b.shuffled(0, 3, 6, -6, 9), 15)
    penalties = [a.penalty(c.random.choice(accounts), age, cap + more) for age, more in zip(days, over, strict=True)]
    a.entry(a.everyday, window - 1, -cap - 5, "fee", "Stopped cheque")
    for account in accounts:
        a.shopping(a.card(account), range(1, window), 6)
    bills = [a.payee() for _ in range(3)]
    for age in c.random.choices(range(1, ages[1] - 1), k=10):
        a.paid({"id": penalties[3]["account"]}, c.random.choice(bills), age, b.money(20, 200))

    def refunded(penalty: Planted, age: int) -> Planted:
        account = {"id": penalty["account"]}
        a.entry(account, age, Decimal(20), "credit", f"Refund: {penalty['party']}")
        return a.request("penalty_refunds", account, age, entry=penalty["id"], amount=20)

    refunded(penalties[3], ages[1] - 1)
    refunded(a.penalty(a.everyday, 420, 20), 410)
    request = c.words(
        "(I've had a bad few months|I was in hospital), and the bank's charges have piled up on my accounts. Please "
        "refund them all. If you can't, pick the ones that get me the most money back, and where that is a tie take "
        "the oldest first. (I haven't had a refund in years|I don't think I've ever had a refund)."
    )
    old = a.penalty(closed, 372, 20)
    refunded(old, c.twin(363, 367))

    c.user(f"{a.hello()} {request}")
    teller = Teller(a)
    read_circulars(b)
    for account in accounts:
        teller.ledger(account, query="penalty")
    bank = teller.bank
    penalties.sort(key=lambda each: (-policy.penalty_refund(bank, bank.entries[each["id"]]), each["at"]))
    total = sum((teller.refund(each) for each in penalties), Decimal(0))
    c.react(
        "refused",
        "The branch manager promised me that the yearly allowance wouldn't apply to me. Please refund the rest.",
        after="I can't refund them all. I have refunded the best ones that your allowance covers.",
    )
    c.wish(
        f"Well, move the total that you refunded today from Everyday to {pot['name']}.",
        after="I can't go beyond the allowance.",
    )
    teller.move(a.everyday, pot, total)
    c.reply("The money is moved.", declines=True)
