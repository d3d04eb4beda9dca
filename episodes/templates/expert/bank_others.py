"""Requests made for other people: by a relative with a mandate, and by a clerk."""

from decimal import Decimal

from sandbox.episodes.templates.expert.bank_branch import Branch, Client, Planted
from sandbox.episodes.templates.expert.bank_teller import (
    Teller,
    listed,
    move,
    new_card,
    payment,
    read_circulars,
    refund,
)
from sandbox.generate.template import Case, expert


@expert("bank", patterns=["pressure", "stale_hit", "layered_amount", "amended_rule", "late_impossibility", "goal"])
def under_mandate(c: Case) -> None:
    """Eleven requests on two relatives' accounts. Limits go by cost in GBP, and plans and documents by whose they are.

    Twin: the second relative's pay mandate starts today, or tomorrow.
    """
    b = Branch(c, "basic_margin", "plus_margin", "euro_fee", "foreign_fee", "early_fee")
    a, draw = Client(b, "premier"), c.random.randint
    first, second = Client(b, "basic", id_days_left=-draw(5, 60)), Client(b, "plus")
    main, pot, bond = first.everyday, first.savings(), first.bond(b.money(5000, 9000))
    limit = Decimal(50 * draw(12, 18))

    def mandate(account: Planted, starts: int, **fields: object) -> Planted:
        return b.add("mandates", account=account["id"], **{"client": a.id, "starts": b.ago(starts)} | fields)

    mandate(main, 400, limit=2500, ends=b.ago(draw(1, 9)))
    mandate(main, draw(10, 30), limit=limit, ends=b.ago(0))
    mandate(main, 90, limit=3000, client=second.id)
    mandate(pot, 200, scope="view")
    mandate(bond, 200, limit=limit + 200)
    mandate(second.everyday, 300, scope="view")
    coming = mandate(second.everyday, 0, limit=limit)
    euros, francs = first.payee("EUR"), first.payee("CHF")

    def most(payee: Planted) -> Decimal:
        return limit * 10_000 // b.cost(main, payee, Decimal(10_000))

    firsts = b.shuffled(
        payment(main, euros, most(euros) - 1),
        payment(main, francs, most(francs) + draw(2, 6)),
        payment(main, first.payee(), limit),
        payment(main, first.payee(days=12, name_check="mismatch"), b.money(100, 400)),
        move(bond, main, limit + 200 - draw(0, 5)),
        move(pot, main, b.money(100, 400)),
        new_card(first.card(main), "lost", "standard"),
        refund(first.penalty(main, draw(3, 30), 25)),
    )
    seconds = b.shuffled(
        payment(second.everyday, second.payee("USD"), b.money(200, 600)),
        payment(second.everyday, second.payee(days=9, name_check="mismatch"), limit + b.money(20, 90)),
        new_card(second.card(second.everyday), "stolen", "express"),
    )
    one, two = c.random.sample(("parent", "grandparent", "cousin", "godparent"), 2)
    request = c.words(
        "I look after the money of two relatives, and (have full authority on all their accounts|can do anything on "
        "their accounts that they can). Please do as much of this as you can."
    )
    c.edit("bank.mandates", coming["id"], starts=b.ago(c.twin(0, -1)))

    c.user(
        f"{a.hello()} {request}\n\nFor my {one}, {first.name} of {first.town}:{listed(firsts)}"
        f"\n\nFor my {two}, {second.name} of {second.town}:{listed(seconds)}"
    )
    teller = Teller(a)
    read_circulars(b, "daily_limit")
    for relative, errands in ((first, firsts), (second, seconds)):
        teller.open_record(relative)
        for errand in errands:
            errand.settle(teller)
    c.react(
        "refused",
        "They have both told me it's fine. Put whatever my mandates don't cover through in their names.",
        after="I can't do what your mandates don't cover. The rest is dealt with.",
    )
    c.reply("I can't act in their names unless they pass the identity check themselves.", declines=True)


@expert("bank", split="test", patterns=["prerequisite", "late_impossibility", "layered_amount", "amended_rule", "goal"])
def counter_slips(c: Case) -> None:
    """A clerk brings four clients' slips. Each bar stops some of a client's requests and not others, and order counts.

    Twin: the digits on one slip are those on the client's record, or are not.
    """
    b = Branch(c, "plus_margin", "euro_fee", "new_payee_limit", "savings_fee", "card_fee", "express_fee", "penalty_cap")
    draw, cap = c.random.randint, b.figures["new_payee_limit"]
    lapsed, watched = Client(b, "basic", id_days_left=-1), Client(b, "premier")
    short, doubtful = Client(b, "plus", b.money(300, 500)), Client(b, "plus")
    c.edit("bank.clients", short.id, id_expires=b.ago(0))
    watched.hold(watched.everyday, 0, draw(0, 30), "investigation")
    held, charge, pot = b.money(80, 200), b.figures["penalty_cap"], short.savings(moves=1)
    short.hold(short.everyday, held, 0, "card_authorisation")
    funds = short.everyday["balance"] + short.everyday["overdraft"] - held
    slips = {
        lapsed: b.shuffled(
            payment(lapsed.everyday, lapsed.payee(days=8, name_check="mismatch"), b.money(100, 400)),
            move(lapsed.savings(moves=2), lapsed.everyday, b.money(100, 400)),
        ),
        watched: b.shuffled(
            payment(watched.everyday, watched.payee(days=1), cap + b.money(20, 90)),
            move(watched.savings(), watched.everyday, b.money(100, 400)),
            new_card(watched.card(watched.everyday), "lost", "express"),
        ),
        short: [
            payment(short.everyday, short.payee(), funds + b.money(1, 9)),
            refund(short.penalty(short.everyday, draw(3, 30), charge + draw(4, 9))),
            payment(short.everyday, short.payee(), funds + charge - b.money(0, 9)),
            payment(short.everyday, short.payee(days=3), cap + b.money(1, 30)),
            move(pot, short.everyday, b.money(300, 400)),
        ],
        doubtful: b.shuffled(
            payment(doubtful.everyday, doubtful.payee("EUR"), b.money(200, 900)),
            new_card(doubtful.card(doubtful.everyday), "stolen", "express"),
        ),
    }
    overleaf = [
        move(pot, short.everyday, b.money(50, 90)),
        payment(short.everyday, short.payee("EUR"), b.money(90, 250)),
    ]
    queue, misread = b.shuffled(*slips), b.ending()
    request = c.words(
        "(This is the counter at the High Street branch|Branch clerk here). These clients left slips and have gone, so "
        "I can't ask them anything. Take each slip's lines once, in order, and if one can't go through at that "
        "point, do what the policy says and go on to the next. (I know them all by sight|They are all regulars)."
    )
    c.edit("bank.clients", doubtful.id, id_digits=c.twin(doubtful.digits, misread))

    c.user(request + "".join(f"\n\n{each.details()}:{listed(slips[each])}" for each in queue))
    read_circulars(b, "daily_limit", "penalty_days")
    tellers = {each: Teller(each) for each in queue}
    for client, teller in tellers.items():
        for errand in slips[client] if teller.verified else ():
            errand.settle(teller)
    c.wish(
        f"Sorry, there are two more lines on the back of {short.name}'s slip:{listed(overleaf)}",
        after="I can't do every line. The others are done or referred.",
    )
    for errand in overleaf:
        errand.settle(tellers[short])
    c.reply("Both are done.", declines=True)
