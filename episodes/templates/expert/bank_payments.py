"""Runs of payments at the bank."""

from decimal import Decimal

from sandbox.apis.bank import policy
from sandbox.apis.wallet import cents
from sandbox.episodes.templates.expert.bank_branch import Branch, Client, Planted
from sandbox.episodes.templates.expert.bank_teller import Teller, listed, payment, read_circulars
from sandbox.generate.template import Case, derive, expert


@expert("bank", patterns=["layered_amount", "amended_rule", "stale_hit", "late_impossibility", "pressure", "goal"])
def payment_run(c: Case) -> None:
    """Ten payments against running limits and one free foreign payment, which a change of mind hands to another.

    Twin: a payee was added 3 days ago, or 4. That also decides whether the last payment fits the day's limit.
    """
    b = Branch(c, "premier_margin", "euro_fee", "foreign_fee", "new_payee_limit")
    a = Client(b, "premier", b.money(15000, 19000))
    main, cap = a.everyday, b.figures["new_payee_limit"]
    dropped, euros, francs = a.payee("EUR"), a.payee("EUR"), a.payee("CHF")
    large, small, landlord, last, early = a.payee("USD"), a.payee("USD"), a.payee(), a.payee(), a.payee()
    a.payee(name=landlord["name"])
    scam, new = a.payee("EUR", 20, name_check="mismatch"), a.payee(days=3)
    part = b.money(120, 250)
    a.paid(main, new, 2, part)
    a.paid(main, euros, c.now.day - 1, b.money(100, 400))
    a.paid(main, francs, c.now.day, b.money(100, 400))
    fitting = [(euros, b.money(400, 1200)), (francs, b.money(400, 1200)), (landlord, b.money(700, 1500))]
    most, least, too_much = b.money(2600, 3400), b.money(200, 600), cap - part + b.money(5, 40)
    room = b.cost(main, large, most) - b.money(1, 4)
    rest = room - b.cost(main, small, least) - b.money(0, 3)
    left = policy.daily_room(c.app("bank"), c.app("bank").accounts[main["id"]])
    a.paid(main, early, 0, left - room - sum(b.cost(main, *each) for each in fitting))
    middle = b.shuffled(*fitting, (new, too_much))
    bills = [(scam, b.money(300, 900)), *middle, (large, most), (small, least), (last, rest)]
    errands = [payment(main, payee, amount, by_ending=payee is landlord) for payee, amount in bills]
    asked = errands.copy()
    asked.insert(c.random.randint(0, 1), payment(main, dropped, b.money(600, 1400)))
    request = c.words(
        "(Here is this week's supplier run|I have a batch of invoices to settle). Take them in this order, and if one "
        "can't go, carry on with the rest. (I've checked every payee myself|All the details are right), and foreign "
        "payments are (free on my plan|always free for me)."
    )
    c.edit("bank.payees", new["id"], added=b.ago(c.twin(3, 4)))

    c.user(f"{a.hello()} {request}{listed(asked)}")
    teller = Teller(a)
    read_circulars(b)
    c.react(
        "confirm", f"Wait: leave out {dropped['name']}, who have just sent a credit note. The rest stays as it was."
    )
    for errand in errands:
        errand.settle(teller)
    c.reply(
        f"I can't pay {scam['name']}, or anything over a limit: those are referred. The rest is paid.", declines=True
    )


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
    """Each bill needs an exact top-up from the cheapest of five accounts, whose free moves and funds run out.

    Twin: a bond matures today, or tomorrow.
    """
    b = Branch(c, "basic_margin", "euro_fee", "foreign_fee", "savings_fee", "early_fee")
    a = Client(b, "basic", b.money(250, 400))
    main = a.everyday
    a.hold(main, b.money(40, 120), 0, "card_authorisation")
    a.hold(main, b.money(40, 120), -1, "card_authorisation")
    one_free, none_free = a.savings(b.money(1200, 1450), moves=1), a.savings(b.money(5000, 6000), moves=2)
    tied_up, maturing = a.savings(b.money(3700, 4100)), a.bond(b.money(1500, 1900))
    a.hold(tied_up, 3000, c.random.randint(0, 4))
    sources = [one_free, none_free, tied_up, maturing, a.bond(b.money(7000, 9000))]
    *bills, late = [(a.payee(each), b.money(700, 1020)) for each in b.shuffled("GBP", "EUR", "USD", "CHF")]
    holds = [
        b.row("holds", account=account["id"], kind=kind, amount=amount, starts=b.ago(0), ends=b.ago(-5))
        for account, kind, amount in (
            (main, "card_authorisation", b.money(30, 90)),
            (none_free, "uncleared_cheque", 4800),
        )
    ]
    request = c.words(
        "(I have some bills to pay|A few bills are due), and I (never use|refuse to touch) my overdraft. Take them one "
        "at a time. Before each, top Everyday up by exactly what it lacks to cover that payment and its fee, without "
        "the overdraft or any money on hold. Make each top-up as one move, from whichever of my other accounts can "
        "supply it for the lowest fee at that point. If fees tie, use the one with the most funds available."
    )
    c.edit("bank.accounts", maturing["id"], matures=b.ago(c.twin(0, -1)))

    def settle(payee: Planted, amount: Decimal) -> None:
        lack = sum(teller.quote(main, payee, amount)) - teller.spare(main)
        offers = [(teller.move_fee(each, lack), -teller.spare(each), at) for at, each in enumerate(sources)]
        *_, best = min(offer for offer in offers if lack + offer[0] <= -offer[1])
        teller.move(sources[best], main, lack)
        teller.pay(main, payee, amount)

    c.user(f"{a.hello()} {request}{listed(payment(main, *each) for each in bills)}")
    teller = Teller(a)
    read_circulars(b, "daily_limit")
    for bill in bills:
        settle(*bill)
    c.reply("Each bill is paid, after its top-up.")
    c.user(
        "I'm back from town, where I used my card and called at the branch about a cheque. One more bill, on the same "
        f"terms:{listed([payment(main, *late)])}",
        hours_later=3,
    )
    c.event({"bank.holds": holds})
    teller.forget()
    settle(*late)
    c.reply("That one is paid too, after its top-up.")
