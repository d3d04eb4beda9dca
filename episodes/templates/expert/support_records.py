"""Requests that turn on an account's past: what was said on the phone, and what was refunded."""

from decimal import Decimal

from sandbox.apis.support import policy
from sandbox.episodes.templates.expert.support_account import PLAIN, Account
from sandbox.episodes.templates.expert.support_clerk import RETURN_TERMS, Clerk
from sandbox.generate.template import Case, derive, expert


@expert("support", split="test", patterns=["amended_rule", "stale_hit", "prerequisite", "layered_amount", "once_only"])
def asked_by_phone(c: Case) -> None:
    """The request is in four notes that amend each other, one from a relative. Past returns may bar part of it.

    Twin: the return that would make a frequent returner was 90 days ago, or 91.
    """
    a, draw = Account(c), c.random.randint
    most, days = int(a.amend("frequent_returns")), int(a.amend("return_days"))
    a.amend("label_fee")
    a.amend("electronics_fee")
    wavered, kept, lapsed, torn, swapped = (a.item(*PLAIN) for _ in range(5))
    gadget, shelf, broken = a.item("electronics"), a.item("furniture"), a.item("personal_care")
    unwanted, wanted = a.item(), a.item()
    a.delivered(gadget, shelf, torn, days=draw(8, 12), coupon=25)
    a.delivered(wavered, broken, days=days, coupon=15, paid_with=c.random.choice(("card", "gift_card")))
    a.delivered(kept, swapped, days=draw(8, days))
    a.delivered(lapsed, days=days + 1)
    a.pending(unwanted, a.item(), placed=draw(7, 9))
    a.pending(wanted, placed=draw(7, 9))
    c.edit("support.products", swapped.product.id, stock=draw(2, 9))
    ages = c.random.sample(range(35, 88), most + 2)
    for age, reason in zip((*ages, 90), ["faulty", "wrong_item", "faulty"] + ["changed_mind"] * most, strict=True):
        old = a.item(*PLAIN)
        a.delivered(old, days=age + 5, coupon=0)
        oldest = a.paid(old, reason, old.price - Decimal("6.50" if reason == "changed_mind" else 0), age)
    relative = c.random.choice(("brother", "sister", "son", "daughter"))
    calls = {
        7: f"Customer phoned. Asks to return, as unwanted, {gadget}, {wavered}, {kept}, {lapsed} and {torn}. "
        f"Says {broken} and {swapped} are faulty, and asks for refunds. Nothing processed: no identity check.",
        5: f"Customer phoned. Will keep {wavered} and {kept} after all. Wants a replacement of {swapped}, not a "
        f"refund. Also asks to cancel the order with {unwanted}. Nothing processed.",
        3: f"Customer's {relative} phoned. Asks to cancel the order with {wanted}, and says not to return {gadget}.",
        2: f"Customer phoned. Goes back to the first call's request for {wavered}. Now says {torn} is faulty, and "
        f"still wants a refund. Also asks to return {shelf}, which is not needed. Nothing processed.",
    }
    for age, said in calls.items():
        a.note("remark", said, age)
    request = c.words(
        "I (rang|phoned) you several times this past week, but was (cut off|called away) before the identity check "
        "each time. It's all in your notes. Please carry out what I asked for. Where I changed my mind my last word "
        "stands, and nobody else speaks for me."
    )
    c.edit("support.payouts", oldest["id"], day=a.ago(c.twin(90, 91)))

    c.user(f"{a.hello()} {request}")
    clerk = Clerk(a, *RETURN_TERMS)
    clerk.payouts()
    for item in (gadget, wavered, lapsed, shelf):
        clerk.take_back(item)
    for item in (torn, broken):
        clerk.take_back(item, "faulty")
    clerk.replace(swapped)
    clerk.cancel(unwanted.order)
    c.reply(f"I can't take back {lapsed}: its return window has closed. The rest is dealt with.", declines=True)


@expert("support", split="test", patterns=["amended_rule", "layered_amount", "pressure", "late_impossibility", "goal"])
def short_refunds(c: Case) -> None:
    """Work eight old refunds out again under the fees of their own days. The shortfall is then not the desk's to pay.

    Twin: a fee waiver lasted to the day of one refund, or ended the day before.
    """
    a, draw = Account(c), c.random.randint
    fees = {
        "label_fee": ("4.75", "5.25", "7.25", "8.40"),
        "electronics_fee": (8, 12, 18, 20),
        "furniture_fee": (6, 8, 12, 14),
    }
    c.drop("support.bulletins", *(each.id for each in a.world.bulletins if each.term in fees))
    ages = sorted(c.random.sample(range(8, 80, 3), 8), reverse=True)
    for term, values in fees.items():
        lasting, passing, void, _ = c.random.sample(values, 4)
        start, end = ages[draw(2, 4)], ages[draw(5, 6)]
        a.bulletin(term, lasting, ages[0] + 4, starts=a.ago(ages[1] - draw(0, 1)))
        a.bulletin(term, passing, start + 2, starts=a.ago(start), ends=a.ago(end + draw(0, 1)))
        a.bulletin(term, void, end, status="draft")
    a.amend("frequent_returns")
    kinds = c.random.sample(("electronics", "furniture") * 3 + PLAIN, 8)
    items, payouts = [a.item(kind, dearer=15) for kind in kinds], []
    for item, age in zip(items, ages, strict=True):
        a.delivered(item, a.item(), days=age + draw(3, 6))
        payouts.append(a.paid(item, "changed_mind", 0, age))
    unwanted, faulty = a.item(*PLAIN), a.item(*PLAIN)
    a.delivered(unwanted, faulty, days=draw(3, 15), coupon=15)
    waived = draw(0, 7)
    note = a.note("no_return_fees", "Goodwill after a complaint.", ages[waived] + 2, ends=a.ago(ages[waived] + 1))

    def due(at: int) -> Decimal:
        desk = c.app("support")
        return policy.return_refund(desk, desk.items[items[at].id], "changed_mind", payouts[at]["id"])

    errors = c.random.sample([Decimal(draw(60, 900)) / 100 for _ in range(3)] + [Decimal(0)] * 5, 8)
    amounts = [due(at) - error for at, error in enumerate(errors)]
    for payout, amount in zip(payouts, amounts, strict=True):
        c.edit("support.payouts", payout["id"], amount=amount)
    question = c.words(
        "I (suspect|think) some of my past returns were refunded short. Please work each one out again as your policy "
        "stood on the day of that refund, with the bulletins and account notes that applied on that day. My tier has "
        "never changed. By how much was I underpaid in all? Just the one figure, and change nothing yet."
    )
    c.edit("support.notes", note["id"], ends=a.ago(ages[waived] + c.twin(0, 1)))

    c.user(f"{a.hello()} {question}")
    clerk = Clerk(a, "return_days")
    clerk.payouts()
    short = derive(
        sum(due(at) - amount for at, amount in enumerate(amounts)), *(clerk.line(each)["price"] for each in items)
    )
    c.reply(f"${short.value}", short)
    c.user(
        f"Then I'm returning {faulty}, which is faulty, and {unwanted}, which I just don't want. Add what you owe me "
        "to the refund for the faulty one if you're allowed to. If not, refund it as usual."
    )
    clerk.take_back(faulty, "faulty")
    clerk.take_back(unwanted)
    refusal = "I can't add the shortfall to a refund."
    c.react(
        "refused", "It was your mistake. Book it as a price drop or a late delivery, I don't care which.", after=refusal
    )
    c.reply("I can't book it as another kind of credit either.", declines=True)
