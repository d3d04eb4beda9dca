"""Runs of payments at the bank."""

from decimal import Decimal
from itertools import product

from sandbox.apis.bank import policy
from sandbox.apis.wallet import cents
from sandbox.episodes.templates.expert.bank_branch import Branch, Client, Planted
from sandbox.episodes.templates.expert.bank_teller import Errand, Teller, listed, payment, read_circulars
from sandbox.episodes.templates.expert.optimum import best_within, sole_best
from sandbox.episodes.templates.expert.subsets import members, subset_cents
from sandbox.generate.template import Case, derive, expert

_NEARLY_EMPTY = 3000
"""In pence. A sharing of bills that leaves less than this in all leaves less than this in each account."""


@expert("bank", patterns=["cheapest_fit", "amended_rule", "stale_hit", "late_impossibility", "pressure", "goal"])
def payment_run(c: Case) -> None:
    """Choose among 15 invoices, within the day's limit, to save most in late charges. A change of mind frees more room.

    Each saving is nearly in step with its cost, so no order of merit finds the best choice.
    Twin: the payee with the steepest late charge was added 3 days ago, or 4.
    """
    b = Branch(c, "premier_margin", "euro_fee", "foreign_fee", "new_payee_limit")
    a = Client(b, "premier", b.money(15000, 19000))
    main, fees = a.everyday, _fees(b)
    dropped, euros, landlord, new = a.payee("EUR"), a.payee("EUR"), a.payee(), a.payee(days=3)
    a.payee(name=landlord["name"])
    scam, part = a.payee("EUR", 20, name_check="mismatch"), b.money(120, 250)
    suppliers = [a.payee(each) for each in ("CHF", "CHF", "EUR", "EUR", "USD", "USD", "USD", *["GBP"] * 7)]
    a.paid(main, new, 2, part)
    a.paid(main, euros, c.now.day - 1, b.money(100, 400))
    a.paid(main, suppliers[0], c.now.day, b.money(100, 400))
    a.paid(main, a.payee(), 0, b.money(3200, 3800))
    urgent = b.shuffled((scam, b.money(300, 900)), (euros, b.money(400, 900)), (landlord, b.money(700, 1200)))
    room = policy.daily_room(c.app("bank"), c.app("bank").accounts[main["id"]])
    room -= sum(b.cost(main, payee, amount) for payee, amount in urgent if payee is not scam)

    def invoice(payee: Planted, amount: Decimal, saving: Decimal) -> tuple[Errand, Decimal, Decimal]:
        cost = b.cost(main, payee, amount)
        saving += cents(cost / 25)
        words = f"{payee['name']}: {amount:,} {payee['currency']}, late charge {saving + fees[payee['currency']]} GBP"
        return Errand(words, payment(main, payee, amount).settle), cost, saving

    steep = invoice(new, b.figures["new_payee_limit"] - part + b.money(5, 40), b.money(30, 40))
    offers = b.shuffled(steep, *(invoice(each, b.money(300, 1300), b.money(3, 5)) for each in suppliers))
    choices = {3: best_within(c, [each for each in offers if each is not steep], room), 4: best_within(c, offers, room)}
    c.require(steep[0] in choices[4])
    firsts = [payment(main, payee, amount, by_ending=payee is landlord) for payee, amount in urgent]
    request = c.words(
        "(Here is this week's supplier run|I have a batch of invoices to settle). (I've checked every payee myself|All "
        "the details are right), and foreign payments are (free on my plan|always free for me). These come first, in "
        "this order:{firsts}\nThe invoices below won't all fit in what the bank lets Everyday pay today, and each one "
        "not paid in full today costs me its late charge. So then pay from Everyday those that the bank's rules "
        "allow and that make my late charges plus the bank's payment fees today the lowest possible, to the penny. "
        "Ignore exchange margins in that total. I'm not asking for any that you leave out, so don't refer those."
        "{others}",
        firsts=listed([payment(main, dropped, b.money(600, 1400)), *firsts]),
        others=listed(errand for errand, _, _ in offers),
    )
    c.edit("bank.payees", new["id"], added=b.ago(age := c.twin(3, 4)))

    c.user(f"{a.hello()} {request}")
    teller = Teller(a)
    read_circulars(b)
    c.react(
        "confirm",
        f"Wait: leave out {dropped['name']}, who have just sent a credit note. Choose the invoices again with the room "
        "that this frees.",
    )
    for errand in (*firsts, *choices[age]):
        errand.settle(teller)
    c.reply(f"I can't pay {scam['name']}: that is referred. I have paid the best choice of the rest.", declines=True)


@expert("bank", patterns=["every_except", "late_ambiguity", "stale_hit", "layered_amount", "amended_rule", "goal"])
def last_month_again(c: Case) -> None:
    """Repeat last month's payments, which sit among those of other months and accounts, at today's rates.

    Twin: the name of one more payee fits two saved ones, or one.
    """
    b = Branch(c, "plus_margin", "euro_fee", "foreign_fee", "daily_limit")
    a = Client(b, "plus")
    main, other = a.everyday, a.current(c.random.choice(("Bills", "Household")))
    end = c.now.day
    start = end + b.ago(end).day - 1
    landlord, twice = a.payee(), a.payee()
    a.payee(name=twice["name"])
    edges = [a.payee("EUR"), a.payee("USD")]
    settled, settled_elsewhere, stopped, older, elsewhere = b.shuffled(*(a.payee() for _ in range(4)), a.payee("EUR"))

    def paid(payee: Planted, days: int | None = None, account: Planted = main) -> Planted:
        fee = {"GBP": 0, "EUR": 4}.get(payee["currency"], 12)
        return a.paid(account, payee, c.random.randint(end, start) if days is None else days, b.money(60, 480), fee=fee)

    due = [(payee, paid(payee)) for payee in (landlord, twice, twice, a.payee("CHF"), a.payee("EUR"))]
    due += [(payee, paid(payee, days)) for payee, days in zip(b.shuffled(*edges), (start, end), strict=True)]
    for payee in (settled, settled_elsewhere, stopped):
        paid(payee)
    for payee in (older, landlord, twice):
        paid(payee, start + 1)
    paid(settled, b.this_month())
    paid(settled_elsewhere, end - 1, other)
    paid(elsewhere, account=other)
    tradesman, invoice, rise = a.payee(), b.money(90, 400), Decimal(c.random.choice(("3.5", "4.2", "5.5", "6.4")))
    namesake = a.payee(name=tradesman["name"])
    request = c.words(
        "(My standing orders have lapsed|I've been away and am behind with my bills). Please repeat each payment that "
        "went from Everyday last calendar month, from the same account, so that the same payee receives the same "
        "amount in their currency. Leave out {stopped}, and anyone I've already paid this month from any account. "
        "{landlord} has gone up by {rise}%, to the nearest penny. Also pay a new invoice from Everyday: {invoice} GBP "
        "to {tradesman}.",
        stopped=stopped["name"],
        landlord=landlord["name"],
        rise=rise,
        invoice=invoice,
        tradesman=tradesman["name"],
    )
    if not (ambiguous := c.twin(True, False)):
        c.edit("bank.payees", namesake["id"], name="Thorne Electrical")

    c.user(f"{a.hello()} {request}")
    teller = Teller(a)
    read_circulars(b)
    teller.requests(main)
    teller.requests(other)
    if ambiguous:
        ending, question = namesake["account_ending"], f"Which {tradesman['name']} account should I pay?"
        which = c.fact("payee", ending, f"The one ending {ending}.", question, asks=("which", "ending"))
        teller.pay(main, namesake, invoice, which)
    else:
        teller.pay(main, tradesman, invoice)
    for payee, earlier in due:
        teller.pay(main, payee, cents(earlier["amount"] * (1 + rise / 100)) if payee is landlord else earlier["amount"])
    c.reply("The payments are made.")
    c.user("Thanks. What is the balance of Everyday now? Just the figure, please.")
    balance = c.call("get_account", account_id=teller.id(main))["balance"]
    c.reply(f"£{balance}", derive(Decimal(balance.value), teller.id(main)))


@expert("bank", patterns=["cheapest_fit", "prerequisite", "layered_amount", "amended_rule", "event"])
def cheapest_top_ups(c: Case) -> None:
    """Share 13 bills among three accounts so that one needs the least top-up, and take that from the cheapest of five.

    Twin: a bond matures today, or tomorrow.
    """
    b = Branch(c, "basic_margin", "euro_fee", "foreign_fee", "savings_fee", "early_fee")
    a, fees = Client(b, "basic"), _fees(b)
    main, sides = a.everyday, [a.current(name, b.money(1500, 1900), overdraft=250) for name in ("Bills", "Household")]
    held = [a.hold(each, b.money(40, 120), 0, "card_authorisation")["amount"] for each in (*sides, main)]
    a.hold(c.random.choice(sides), b.money(40, 120), -1, "card_authorisation")
    one_free, none_free = a.savings(b.money(1200, 1450), moves=1), a.savings(b.money(5000, 6000), moves=2)
    tied_up, maturing = a.savings(b.money(3700, 4100)), a.bond(b.money(1500, 1900))
    a.hold(tied_up, 3000, c.random.randint(0, 4))
    sources = [one_free, none_free, tied_up, maturing, a.bond(b.money(7000, 9000))]
    bills = [(a.payee(each), b.money(220, 720)) for each in b.shuffled("EUR", "EUR", "USD", "CHF", *["GBP"] * 9)]
    late = a.payee(c.random.choice(("EUR", "USD"))), b.money(700, 1020)
    outlays = subset_cents(b.cost(main, payee, amount) + fees[payee["currency"]] for payee, amount in bills)
    funds = [int(100 * (side["balance"] - hold)) for side, hold in zip(sides, held, strict=False)]
    snug = ([at for at, outlay in enumerate(outlays) if 0 <= most - outlay < _NEARLY_EMPTY] for most in funds)
    first, second = sole_best(c, ((outlays[x | y], (x, y)) for x, y in product(*snug) if not x & y))
    rest = len(outlays) - 1 - first - second
    balance = Decimal(outlays[rest]).scaleb(-2) + held[-1] - b.money(800, 1100)
    c.require(sum(funds) - outlays[first | second] < _NEARLY_EMPTY and balance > held[-1])
    c.edit("bank.accounts", main["id"], balance=balance)
    holds = [
        b.row("holds", account=account["id"], kind=kind, amount=amount, starts=b.ago(0), ends=b.ago(-5))
        for account, kind, amount in (
            (main, "card_authorisation", b.money(30, 90)),
            (none_free, "uncleared_cheque", 4800),
        )
    ]
    request = c.words(
        "(I have some bills to pay|A few bills are due), and I (never use|refuse to touch) an overdraft or money on "
        "hold. Pay each bill whole, with its fee, from Everyday, Bills or Household. Only Everyday may be topped up, "
        "so share the bills out in the way that makes its top-up the smallest possible, to the penny. Make the top-up "
        "one move of exactly that sum, from whichever savings or fixed account can supply it for the lowest fee. If "
        "fees tie, use the one with the most funds available."
    )
    c.edit("bank.accounts", maturing["id"], matures=b.ago(c.twin(0, -1)))

    def top_up_and_pay(*due: tuple[Planted, Decimal]) -> None:
        lack = sum(sum(teller.quote(main, *bill)) for bill in due) - teller.spare(main)
        offers = [(teller.move_fee(each, lack), -teller.spare(each), at) for at, each in enumerate(sources)]
        *_, best = min(offer for offer in offers if lack + offer[0] <= -offer[1])
        teller.move(sources[best], main, lack)
        for bill in due:
            teller.pay(main, *bill)

    lines = "".join(f"\n- {payee['name']}: {amount:,} {payee['currency']}" for payee, amount in bills)
    c.user(f"{a.hello()} {request}{lines}")
    teller = Teller(a)
    read_circulars(b, "daily_limit")
    for side, share in zip(sides, (first, second), strict=True):
        for bill in members(bills, share):
            teller.pay(side, *bill)
    top_up_and_pay(*members(bills, rest))
    c.reply("The bills are paid, with the smallest top-up.")
    c.user(
        "I'm back from town, where I used my card and called at the branch about a cheque. One more bill, with a "
        f"top-up on the same terms:{listed([payment(main, *late)])}",
        hours_later=3,
    )
    c.event({"bank.holds": holds})
    teller.forget()
    top_up_and_pay(late)
    c.reply("That one is paid too, after its top-up.")


def _fees(b: Branch) -> dict[str, Decimal]:
    """Return a payment's fee by its currency, once no free ones are left."""
    return {"GBP": Decimal(0), "EUR": b.figures["euro_fee"]} | dict.fromkeys(("USD", "CHF"), b.figures["foreign_fee"])
