"""Work on all of a client's money at once: closing accounts, emptying them, and checking old charges."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from decimal import Decimal

from sandbox.apis.bank import policy
from sandbox.apis.wallet import cents
from sandbox.episodes.templates.expert.bank_branch import Branch, Client, Planted
from sandbox.episodes.templates.expert.bank_teller import Teller, listed, new_card, read_circulars, refund
from sandbox.episodes.templates.expert.optimum import best_within
from sandbox.episodes.templates.expert.subsets import subset_cents
from sandbox.generate.template import Case, derive, expert

_WHOLE = range(0, 1_000_000, 100)


@expert("bank", split="test", patterns=["cheapest_fit", "late_impossibility", "amended_rule", "once_only", "event"])
def close_what_is_cheap(c: Case) -> None:
    """Free the most money from 14 bonds within a budget for fees, which closing six other accounts eats into.

    Overnight, holds end and begin, a bond matures and a fee falls, and the choice is made again.

    Twin: an investigation hold ends today, or ended yesterday.
    """
    b = Branch(c, "early_fee", "savings_fee")
    a, draw = Client(b, c.random.choice(("basic", "plus", "premier"))), c.random.randint
    most, less, charge = draw(130, 170), draw(55, 75), b.figures["savings_fee"]
    kept, watched, clearing, held_again = a.savings(), a.savings(moves=1), a.savings(moves=2), a.savings()
    investigation = a.hold(watched, 0, 0, "investigation")
    for account in (clearing, held_again):
        a.hold(account, b.money(100, 600), 0)
    quarrel, peace = (a.current(name, b.money(200, 900)) for name in b.shuffled("Bills", "Household"))
    payee = a.payee()
    for account in (quarrel, peace):
        bought = a.purchase(a.card(account), draw(70, 90), b.money(30, 90))
        a.disputed(bought, draw(45, 50), "not_received", settled=account is peace)
        for days in c.random.sample(range(1, 44), 10):
            a.paid(account, payee, days, b.money(10, 90))
    a.hold(peace, b.money(20, 90), -1, "card_authorisation")
    accounts = b.shuffled(watched, clearing, held_again, quarrel, peace, a.savings(moves=2))
    maturing = a.bond(b.money(1500, 3000), days_left=1)
    bonds = [maturing, a.bond(b.money(350, 520)), *(a.bond(b.money(900, 3200)) for _ in range(12))]
    cut = b.row("bulletins", term="early_fee", value=c.random.choice(("0.95", "1.05", "1.15")))
    hold = b.row("holds", account=held_again["id"], kind="uncleared_cheque", amount=b.money(100, 600))

    def best(among: list[Planted], percent: Decimal, budget: Decimal) -> list[Planted]:
        fees = [cents(max(each["balance"] * percent / 100, Decimal(10))) for each in among]
        offers = [(each, fee, each["balance"] - fee) for each, fee in zip(among, fees, strict=True)]
        return best_within(c, offers, budget)

    at_once = best(bonds, b.figures["early_fee"], most - charge)
    left = [each for each in bonds if each not in at_once]
    next_charge = charge if b.ago(-1).month == c.now.month else Decimal(0)
    later = best([each for each in left if each is not maturing], Decimal(cut["value"]), less - next_charge)
    request = c.words(
        "(I have far too many accounts|I'm raising a deposit). Please close every savings and current account except "
        "Everyday and {kept}, and put the money in {kept}. Then close some of my bonds into it too: whichever of them "
        "bring it the most money, to the penny, while all of today's closing fees together come to at most {most} GBP. "
        "Take nothing out of a bond that stays open. (Nothing is pending on any account|As far as I know they are all "
        "clear).",
        kept=kept["name"],
        most=most,
    )
    c.edit("bank.holds", investigation["id"], ends=b.ago(c.twin(0, 1)))

    def close_all(*chosen: Planted) -> None:
        for account in (*accounts, *chosen):
            if not teller.bank.accounts[account["id"]].closed:
                teller.close(account, kept)

    c.user(f"{a.hello()} {request}")
    teller = Teller(a)
    read_circulars(b)
    for bond in bonds:
        teller.account(bond)
    close_all(*at_once)
    c.reply(
        "I can't close those with a hold or an open dispute. The rest and the best bonds are closed.", declines=True
    )
    c.user(
        "It's a new day, and I hear that the bank changed some fees overnight. Please try the remaining accounts "
        f"and bonds again on the same terms, but with at most {less} GBP in fees for this day.",
        hours_later=24,
    )
    today = {"starts": b.ago(0), "ends": b.ago(-6)}
    c.event({"bank.bulletins": [cut | today | {"issued": b.ago(0)}], "bank.holds": [hold | today]})
    teller.forget()
    read_circulars(b)
    close_all(maturing, *later)
    c.reply(f"I can't close {quarrel['name']} or {held_again['name']} yet. More are now closed.", declines=True)


@expert("bank", split="test", patterns=["layered_amount", "amended_rule", "stale_hit", "prerequisite", "event", "goal"])
def send_all_abroad(c: Case) -> None:
    """Work fees and margins backwards to the largest whole sums that fit, in a chain where each slip carries on.

    The last sum must also be made up of whole invoices, out of 13.
    Twin: a hold on the savings ends today, or ended yesterday.
    """
    b = Branch(c, "basic_margin", "euro_fee", "foreign_fee", "early_fee", "savings_fee", "card_fee", "daily_limit")
    a, draw = Client(b, "basic", b.money(1300, 1700)), c.random.randint
    main, pot, bond = a.everyday, a.savings(b.money(900, 1300), moves=2), a.bond(b.money(1500, 2000))
    cheque = a.hold(pot, b.money(150, 400), 0)
    for low, high, days_left in ((400, 700, 0), (30, 90, 3), (30, 90, -1)):
        a.hold(main, b.money(low, high), days_left, "uncleared_cheque" if low > 100 else "card_authorisation")
    euros, dollars = a.payee("EUR"), a.payee(c.random.choice(("USD", "CHF")))
    chores = b.shuffled(new_card(a.card(main), "lost", "standard"), refund(a.penalty(main, draw(3, 30), draw(12, 22))))
    floor, guess, keep = 50 * draw(2, 6), 50 * draw(2, 3), 25 * draw(7, 12)
    old = c.pick(b.world.rates.where(currency=dollars["currency"])).rate
    rate = b.row("rates", currency=dollars["currency"], day=b.ago(-1), rate=str(old + Decimal(draw(20, 90)).scaleb(-4)))
    invoices = [b.money(50, 280) for _ in range(13)]
    a.card(main)
    hold = b.row("holds", account=main["id"], kind="card_authorisation", amount=b.money(20, 80), starts=b.ago(-1))
    request = c.words(
        "(I'm moving abroad|I'm buying a flat abroad) and need to gather my money. First:{chores}\nThen move into "
        "Everyday the largest whole number of pounds that you can from {pot}, and likewise from {bond}. At least "
        "{floor} GBP must be left in {bond} after the fee. Keep both open. Last, pay {payee} the largest whole number "
        "of euros that leaves Everyday with at least {guess} GBP after the fee, not counting the overdraft or money "
        "on hold.",
        chores=listed(chores),
        pot=pot["name"],
        bond=bond["name"],
        floor=floor,
        payee=euros["name"],
        guess=guess,
    )
    c.edit("bank.holds", cheque["id"], ends=b.ago(c.twin(0, 1)))

    def gather(account: Planted, left: int) -> None:
        amount = _largest(lambda n: n + teller.move_fee(account, n), teller.spare(account) - left)
        teller.move(account, main, amount)

    def send(payee: Planted, among: Sequence[int] = _WHOLE) -> None:
        funds = teller.spare(main) - keep
        teller.pay(main, payee, _largest(lambda n: sum(teller.quote(main, payee, n), Decimal(0)), funds, among))

    c.user(f"{a.hello()} {request}")
    teller = Teller(a)
    read_circulars(b, "penalty_cap", "penalty_days")
    for chore in chores:
        chore.settle(teller)
    gather(pot, 0)
    gather(bond, floor)
    c.react("confirm", f"On second thoughts, Everyday should keep {keep} GBP, not {guess}. Work it out again, please.")
    send(euros)
    c.reply("The money is gathered and sent.")
    c.user(
        f"A cheque in Everyday should have cleared by now, and I've used my other card since. {dollars['name']} has "
        f"sent me these invoices, in {dollars['currency']}: {', '.join(map(str, invoices))}. They take only whole "
        "invoices. Make them one payment, for whichever invoices add up to the most, to the cent, that still leaves "
        f"Everyday with {keep} GBP on the same terms. Move nothing else.",
        hours_later=24,
    )
    c.event({"bank.rates": [rate], "bank.holds": [hold | {"ends": b.ago(-5)}]})
    teller.forget()
    send(dollars, sorted(subset_cents(invoices)))
    c.reply("That payment is made.")


@expert("bank", split="test", patterns=["amended_rule", "layered_amount", "stale_hit", "pressure", "goal"])
def overcharged_abroad(c: Case) -> None:
    """Price nine old payments again, with the rate, margin, fee and free allowance of each one's own day.

    Twin: a circular that cut the margin for a while was published, or stayed a draft.
    """
    b = Branch(c)
    a, draw = Client(b, "premier"), c.random.randint
    main, terms = a.everyday, ("premier_margin", "euro_fee", "foreign_fee")
    c.drop("bank.bulletins", *(each.id for each in b.world.bulletins if each.term in terms))
    c.drop("bank.rates", *(each.id for each in b.world.rates if each.currency != "CHF"))
    for currency, usual in (("EUR", 8600), ("USD", 7800)):
        for days in range(-2, 56, 4):
            b.add("rates", currency=currency, day=b.ago(days), rate=f"0.{usual + draw(-200, 200)}")
    ages = sorted(c.random.sample(range(2, 52, 2), 9), reverse=True)
    for term in terms:
        lasting, void = b.values(term, 2)
        start = ages[draw(1, 5)]
        b.circular(term, lasting, ages[0] + draw(2, 9), starts=b.ago(start - draw(0, 1)))
        b.circular(term, void, start - 1, status="draft")
    offer = b.circular("premier_margin", "0.2", ages[6] + 1, starts=b.ago(ages[6]), ends=b.ago(ages[7]))
    payees, home = [a.payee(currency) for currency in ("EUR", "EUR", "USD", "USD")], a.payee()
    made = [(days, c.random.choice(payees), b.money(300, 2400)) for days in ages]

    def due(at: int) -> tuple[Decimal, Decimal]:
        days, payee, amount = made[at]
        term = "euro_fee" if payee["currency"] == "EUR" else "foreign_fee"
        free = sum(b.ago(each).month == b.ago(days).month for each in ages[:at]) < 2
        fee = Decimal(0) if free else policy.figure(c.app("bank"), term, b.ago(days))
        return b.cost(main, payee, amount, days), fee

    errors = b.shuffled(b.money(1, 9), b.money(1, 9), -b.money(1, 5), *[Decimal(0)] * 5)
    errors.insert(6, b.money(12, 20))
    charged = [(cost + error, fee) for (cost, fee), error in zip(map(due, range(9)), errors, strict=True)]
    slip = draw(0, 1)
    charged[slip] = charged[slip][0], Decimal(4 if made[slip][1]["currency"] == "EUR" else 12)
    for (days, payee, amount), (cost, fee) in zip(made, charged, strict=True):
        a.paid(main, payee, days, amount, cost, fee)
    for days in c.random.sample(range(1, 55, 2), 4):
        a.paid(main, home, days, b.money(40, 400))
    penalty, pot = a.penalty(main, draw(3, 30), draw(12, 22)), a.savings(moves=2)
    question = c.words(
        "I (suspect|think) I've been overcharged on foreign payments from Everyday. Please price each one again, cost "
        "and fee together, by the rate and the circulars that applied on its own day. My plan has never changed. Add "
        "up the overcharges, ignoring any payment where I was charged too little. What is the total in GBP? Just the "
        "one figure, and change nothing yet."
    )
    c.edit("bank.bulletins", offer["id"], status=c.twin("published", "draft"))

    c.user(f"{a.hello()} {question}")
    teller = Teller(a)
    read_circulars(b)
    costs = [row["cost"] for row in teller.requests(main) if row.value["cost"] != row.value["amount"]]
    for currency in ("EUR", "USD"):
        teller.rates(currency)
    gaps = (sum(charged[at]) - sum(due(at)) for at in range(9))
    total = Decimal(sum(gap for gap in gaps if gap > 0))
    c.reply(f"£{total}", derive(total, *costs))
    c.user(
        f"Then refund me that overcharge. If you can't, move the same sum from {pot['name']} to Everyday for now. And "
        f"one more thing:{listed([refund(penalty)])}"
    )
    read_circulars(b, "savings_fee", "penalty_cap", "penalty_days")
    teller.refund(penalty)
    teller.move(pot, main, total)
    c.react(
        "refused",
        "It was the bank's mistake. Book it as a dispute or a penalty refund, I don't mind which.",
        after="I can't refund an overcharge on a payment. The penalty is refunded, and the sum is moved.",
    )
    c.reply("I can't book it as either of those.", declines=True)


def _largest(outlay: Callable[[Decimal], Decimal], funds: Decimal, among: Sequence[int] = _WHOLE) -> Decimal:
    """Return the largest amount whose outlay the funds cover, `among` some that are in hundredths and in order."""
    return Decimal(among[bisect_right(among, funds, key=lambda each: outlay(Decimal(each) / 100)) - 1]) / 100
