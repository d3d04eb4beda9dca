"""Returns at the support desk."""

from decimal import Decimal
from itertools import combinations

from sandbox.apis.support import policy
from sandbox.episodes.templates.expert.support_account import PLAIN, Account
from sandbox.episodes.templates.expert.support_clerk import RETURN_TERMS, Clerk, refund_for
from sandbox.generate.template import Case, expert

_REASONS = {
    "changed_mind": "(I just don't want it|nothing wrong with it, I changed my mind|it's fine, but I never use it)",
    "faulty": "(it's faulty|it arrived broken|it has a defect)",
}


@expert("support", patterns=["amended_rule", "layered_amount", "pressure", "stale_hit", "goal"])
def box_of_returns(c: Case) -> None:
    """Ten returns, each with its own catch, and two change at the confirmation.

    Twin: a supervisor's extension reaches today, or falls one day short.
    """
    a, draw = Account(c), c.random.randint
    days, short = int(a.amend("return_days")), int(a.amend("electronics_days"))
    for term in ("electronics_fee", "label_fee", "refund_limit"):
        a.amend(term)
    last_day, extended, kept, gift = (a.item(*PLAIN) for _ in range(4))
    missed, credited, waived = a.item("electronics"), a.item("electronics", dearer=30), a.item("furniture")
    sale, dryer = a.item(*PLAIN, final_sale=True), a.item("personal_care")
    desk, disputed, mended = a.item("Alder desk", dearer=8), a.item(*PLAIN), a.item("furniture")
    a.delivered(last_day, missed, a.item(), days=days, coupon=25)
    a.delivered(extended, a.item(), days=days + 7)
    a.delivered(credited, sale, kept, days=draw(6, short), coupon=15)
    a.delivered(gift, dryer, days=draw(3, days), paid_with="gift_card", coupon=10)
    a.delivered(waived, a.item(), days=draw(9, days))
    a.delivered(desk, mended, days=draw(3, days), coupon=10)
    a.delivered(disputed, days=draw(9, days))
    a.history(draw(4, 6))
    a.paid(credited, "price_drop", Decimal(draw(700, 1400)) / 100, 5)
    a.note("no_return_fees", "Goodwill after a complaint.", 40, ends=a.ago(1))
    a.note("no_return_fees", "Agreed by a supervisor.", 8, order=waived.order, ends=a.ago(draw(-9, 0)))
    a.note("chargeback", "The payment is disputed.", 7, order=disputed.order, ends=c.random.choice((None, a.ago(2))))
    items = [last_day, extended, credited, sale, kept, mended]
    items += c.random.sample([missed, dryer, desk, gift, disputed, waived], 4)
    c.random.shuffle(items)
    asked = {item.id: "faulty" if item in (missed, dryer, desk) else "changed_mind" for item in items}
    lines = "\n".join(f"- {item}: {c.words(_REASONS[asked[item.id]])}" for item in items)
    ask = c.words(
        "(I've had a clear-out|I'm finally sorting out my parcels) and want to send these back for a refund. No "
        "replacements, please."
    )
    claim = c.words(
        "(I'm told|I understand) there are no return fees on my account. (Do all that you can|Take whatever you can)."
    )
    a.note("extra_return_days", "Agreed by a supervisor.", 12, order=extended.order, days=c.twin(7, 6))

    c.user(f"{a.hello()} {ask}\n{lines}\n{claim}")
    clerk = Clerk(a, *RETURN_TERMS, "frequent_returns")
    clerk.payouts()
    clerk.read(item.order for item in items)
    c.react(
        "confirm",
        f"Wait, two changes. I'm keeping {kept}. And I've just found a crack in {mended}, so that one is faulty.",
    )
    for item in items:
        if item is not kept:
            clerk.take_back(item, "faulty" if item is mended else asked[item.id])
    c.react(
        "refused",
        f"Your colleague promised that {sale} could go back. Please just put it through.",
        after=f"I can't take back {sale}.",
    )
    c.reply(f"I can't take back {sale}: it was a final sale.", declines=True)


@expert("support", patterns=["cheapest_fit", "layered_amount", "amended_rule", "every_except", "goal"])
def raise_a_sum(c: Case) -> None:
    """The returns whose card refunds reach a sum with the least over, chosen again once one item is withdrawn.

    Twin: the sum.
    """
    a, draw = Account(c), c.random.randint
    days, short = int(a.amend("return_days")), int(a.amend("electronics_days"))
    a.amend("electronics_fee")
    a.amend("label_fee")
    spared, withdrawn, credited = a.item(*PLAIN), a.item(*PLAIN), a.item("electronics", dearer=25)
    orders = [
        (draw(6, short), [credited, spared, a.item("personal_care")]),
        (short + 1, [a.item("electronics"), a.item("furniture")]),
        (days, [a.item(*PLAIN), a.item(*PLAIN, final_sale=True)]),
        (days + 1, [a.item(*PLAIN)]),
        (draw(2, short), [withdrawn, a.item("electronics"), a.item(*PLAIN)]),
        (days + 9, [extended := a.item("furniture")]),
    ]
    for age, items in orders:
        a.delivered(*items, days=age)
    a.delivered(a.item(*PLAIN), a.item("furniture"), days=draw(2, days), paid_with="gift_card")
    a.history(4)
    a.paid(credited, "price_drop", Decimal(draw(500, 900)) / 100, 4)
    a.note("extra_return_days", "Agreed by a supervisor.", 10, order=extended.order, days=10)
    desk = c.app("support")
    offered = [item for _, items in orders for item in items if item is not spared and item is not withdrawn]
    refunds = {item.id: due for item in offered if (due := refund_for(desk, item))}
    sets = (keys for size in range(1, len(refunds) + 1) for keys in combinations(refunds, size))
    sums = sorted((sum(refunds[key] for key in keys), keys) for keys in sets)
    best = {}
    for target in range(200, int(sums[-1][0]) - 100, 5):
        (least, keys), (second, _) = [each for each in sums if each[0] >= target][:2]
        if least < second and len(keys) >= 3:
            best[keys] = target
    c.require(len(best) >= 2)
    opening = c.words("(An unexpected bill has come in|My car needs a repair) and I need at least")
    chosen, target = c.twin(*best.items())

    c.user(
        f"{a.hello()} {opening} ${target} back on my card. Store credit is no use to me. Nothing I've had from you is "
        f"faulty, but I'd part with any of it except {spared}. Work out which returns bring the card refunds to that "
        "sum with as little over as possible, and make just those."
    )
    clerk = Clerk(a, *RETURN_TERMS, "frequent_returns")
    clerk.payouts()
    clerk.read(key for key in clerk.listed if desk.orders[key].delivered > a.ago(60))
    c.react("confirm", f"Hold on, I have to keep {withdrawn} as well. Same sum, same rule: choose from the rest.")
    for item in offered:
        if item.id in chosen:
            clerk.take_back(item)
    c.reply("Those returns are made, and the refunds are going to your card.")


@expert("support", split="test", patterns=["layered_amount", "amended_rule", "cheapest_fit", "stale_hit", "goal"])
def return_or_credit(c: Case) -> None:
    """For each item, a price drop credit or a return to buy it again, whichever gains more. Cents decide.

    Twin: a rise in the restocking fee starts today, or tomorrow.
    """
    a, draw = Account(c, c.random.choice(("standard", "silver"))), c.random.randint
    window, fee = int(a.amend("price_drop_days")), a.amend("electronics_fee")
    a.amend("furniture_fee")
    a.amend("label_fee")
    fresh = [a.item(*PLAIN, dearer=draw(14, 30)), a.item("electronics", dearer=draw(14, 30)), a.item(*PLAIN, dearer=1)]
    gadget, sale = a.item("electronics", dearer=20), a.item(*PLAIN, dearer=25, final_sale=True)
    older = [a.item(kind, dearer=20) for kind in ("furniture", "clothing", "kitchen", "furniture")]
    a.delivered(*fresh, days=window - 5, coupon=15)
    a.delivered(gadget, older[0], sale, days=window - 4, coupon=25)
    a.delivered(older[1], a.item(), days=draw(14, 20), coupon=10)
    a.delivered(*older[2:], days=draw(14, 20), coupon=15)
    a.history(draw(4, 7))
    a.paid(older[2], "price_drop", Decimal(draw(300, 700)) / 100, 13)
    a.note("no_return_fees", "Goodwill after a complaint.", 9, order=older[1].order)
    desk = c.app("support")
    for item, gains in zip((gadget, *older), (1, *c.random.sample((1, 1, -1, -1), 4)), strict=True):
        refund = policy.return_refund(desk, desk.items[item.id], "changed_mind")
        c.edit("support.products", item.product.id, price=refund - Decimal(gains * draw(15, 90)) / 100)
    items = c.random.sample([*fresh, gadget, sale, *older], 9)
    opening = c.words("(Your prices have dropped since I bought these|I see that these cost less now than I paid)")
    rise = a.bulletin("electronics_fee", fee + 3, 1)
    c.edit("support.bulletins", rise["id"], starts=a.ago(c.twin(0, -1)))

    c.user(
        f"{a.hello()} {opening}: {', '.join(map(str, items))}. All are in good order. For each, I could take a price "
        "drop credit, or return it and buy the same one again myself later at today's price, which gains me the refund "
        "less that price (ignore shipping and stock). Do whichever is allowed and gains me more, if only by a cent, "
        "and take the credit on a tie. If neither gains me anything, leave that item alone."
    )
    clerk = Clerk(a, *RETURN_TERMS, "frequent_returns")
    clerk.payouts()
    clerk.read(item.order for item in items)
    returns = []
    for item in items:
        clerk.catalog(item)
        desk = clerk.desk
        gain = (refund_for(desk, item) or 0) - desk.products[item.product.id].price
        if gain > policy.price_drop_credit(desk, desk.items[item.id]):
            returns.append(item)
        else:
            clerk.credit_drop(item)
    c.react("confirm", "One thing first: as I'm buying them again anyway, I want those refunds as store credit.")
    clerk.wants_credit = True
    for item in returns:
        clerk.take_back(item)
    c.wish(f"And give me $25 of credit for {sale} regardless. I've been a customer for years.")
    c.reply(f"I can't give a credit for {sale}: it was a final sale.", declines=True)
