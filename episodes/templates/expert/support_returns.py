"""Returns at the support desk."""

from bisect import bisect_left
from decimal import Decimal
from heapq import nlargest

from sandbox.apis.support import policy
from sandbox.episodes.templates.expert.subsets import members, subset_cents
from sandbox.episodes.templates.expert.support_account import PLAIN, Account
from sandbox.episodes.templates.expert.support_clerk import RETURN_TERMS, Clerk, refund_for
from sandbox.generate.template import Case, expert

_REASONS = {
    "changed_mind": "(I just don't want it|nothing wrong with it, I changed my mind|it's fine, but I never use it)",
    "faulty": "(it's faulty|it arrived broken|it has a defect)",
}


@expert("support", patterns=["amended_rule", "layered_amount", "pressure", "stale_hit", "goal"])
def box_of_returns(c: Case) -> None:
    """Ten returns, each with its own catch. By the next day they have made the customer a frequent returner.

    Twin: a supervisor's extension reaches today, or falls one day short.
    """
    a, draw = Account(c), c.random.randint
    days, short = int(a.amend("return_days")), int(a.amend("electronics_days"))
    for term in ("electronics_fee", "label_fee", "refund_limit"):
        a.amend(term)
    a.bulletin("frequent_returns", draw(2, 3), draw(3, 28))
    last_day, extended, kept, gift = (a.item(*PLAIN) for _ in range(4))
    missed, credited, waived = a.item("electronics"), a.item("electronics", dearer=30), a.item("furniture")
    sale, dryer = a.item(*PLAIN, final_sale=True), a.item("personal_care")
    desk, disputed, mended = a.item("Alder desk", dearer=8), a.item(*PLAIN), a.item("furniture")
    a.delivered(last_day, missed, lapsing := a.item(*PLAIN), days=days, coupon=25)
    a.delivered(extended, a.item(), days=days + 7)
    a.delivered(credited, sale, kept, days=draw(6, short), coupon=15)
    a.delivered(gift, dryer, days=draw(3, days), paid_with="gift_card", coupon=10)
    a.delivered(waived, torn := a.item(*PLAIN), days=draw(9, days - 1))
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
    c.user(
        f"Me again, a day later. I don't want {kept} after all, though nothing is wrong with it. And {lapsing} and "
        f"{torn} have turned out faulty. Refunds for all three, please, and again no replacements.",
        hours_later=24,
    )
    clerk.take_back(kept)
    for item in (lapsing, torn):
        clerk.take_back(item, "faulty")
    c.reply(f"I can't take back {lapsing}: its window closed yesterday. The others are dealt with.", declines=True)


@expert("support", patterns=["cheapest_fit", "layered_amount", "amended_rule", "every_except", "goal"])
def raise_a_sum(c: Case) -> None:
    """Of sixteen possible returns, those whose card refunds reach a sum with the least over. Two are on the last page.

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
    orders += [(draw(2, short), [a.item("electronics", *PLAIN) for _ in range(size)]) for size in (3, 3, 2)]
    for age, items in orders:
        a.delivered(*items, days=age)
    a.note("no_return_fees", "Goodwill after a complaint.", 1, order=orders[-1][1][0].order)
    back_ordered = [a.item("furniture"), a.item(*PLAIN)]
    a.delivered(*back_ordered, days=draw(2, days), takes=draw(200, 230))
    a.delivered(a.item(*PLAIN), a.item("furniture"), days=draw(2, days), paid_with="gift_card")
    a.history(4)
    a.paid(credited, "price_drop", Decimal(draw(500, 900)) / 100, 4)
    a.note("extra_return_days", "Agreed by a supervisor.", 10, order=extended.order, days=10)
    desk = c.app("support")
    owned = [*back_ordered, *(item for _, items in orders for item in items)]
    offered = [item for item in owned if item not in (spared, withdrawn) and refund_for(desk, item)]
    sums = subset_cents(refund_for(desk, item) or Decimal(0) for item in offered)
    low = sums[-1] * draw(30, 45) // 100_000 * 10
    near = sorted((total, mask) for mask, total in enumerate(sums) if low * 100 <= total < (low + 60) * 100)
    best = {}
    for target in range(low, low + 55, 5):
        at = bisect_left(near, (target * 100, 0))
        if near[at][0] < near[at + 1][0]:
            best[near[at][1]] = target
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
    for item in members(offered, chosen):
        clerk.take_back(item)
    c.reply("Those returns are made, and the refunds are going to your card.")


@expert("support", split="test", patterns=["layered_amount", "amended_rule", "cheapest_fit", "stale_hit", "goal"])
def return_or_credit(c: Case) -> None:
    """Price drop credits where allowed, and of fourteen returns to buy again, the set that gains most within a budget.

    Gains are nearly in proportion to prices, so taking the best bargains first does not find it.

    Twin: a rise in the restocking fee starts today, or tomorrow.
    """
    a, draw = Account(c, c.random.choice(("standard", "silver"))), c.random.randint
    window, fee = int(a.amend("price_drop_days")), a.amend("electronics_fee")
    a.amend("furniture_fee")
    a.amend("label_fee")
    fresh = [a.item(*PLAIN, dearer=draw(14, 30)), a.item("electronics", dearer=draw(14, 30)), a.item(*PLAIN, dearer=1)]
    sale = a.item(*PLAIN, dearer=25, final_sale=True)
    older = [a.item(kind, dearer=20) for kind in ("electronics",) * 3 + ("furniture", *PLAIN) * 3 + PLAIN]
    a.delivered(*fresh, days=window - 5, coupon=15)
    a.delivered(*older[:3], sale, days=window - 4, coupon=25)
    for at in range(3, len(older), 3):
        a.delivered(*older[at : at + 3], days=draw(14, 20))
    a.history(draw(2, 4))
    a.paid(older[6], "price_drop", Decimal(draw(300, 700)) / 100, 13)
    a.note("no_return_fees", "Goodwill after a complaint.", 9, order=older[3].order)
    rise = a.bulletin("electronics_fee", fee + 1, 1)
    refunds = []
    for starts in (0, -1):
        c.edit("support.bulletins", rise["id"], starts=a.ago(starts))
        desk = c.app("support")
        refunds.append([policy.return_refund(desk, desk.items[item.id], "changed_mind") for item in older])
    prices = [int(each * Decimal("0.84")) + Decimal(c.random.choice(("0.50", "0.95", "0.99"))) for each in refunds[1]]
    for item, price in zip(older, prices, strict=True):
        c.edit("support.products", item.product.id, price=price)
    costs, returns = subset_cents(prices), [subset_cents(each) for each in refunds]
    for budget in c.random.sample(range(costs[-1] // 3000 * 10, costs[-1] // 200, 5), 8):
        chosen = [_best_within(budget, costs, each) for each in returns]
        if all(chosen) and chosen[0] != chosen[1] and _greedy(budget, costs, returns[1]) not in chosen:
            break
    else:
        c.require(False)
    items = c.random.sample([*fresh, sale, *older], len(older) + 4)
    opening = c.words("(Your prices have dropped since I bought these|I see that these cost less now than I paid)")
    starts, mask = c.twin((0, chosen[0]), (-1, chosen[1]))
    c.edit("support.bulletins", rise["id"], starts=a.ago(starts))

    c.user(
        f"{a.hello()} {opening}: {', '.join(map(str, items))}. All are in good order. Give me the price drop credit "
        "wherever one is due. Any of the others I could return and buy again myself at today's price, which gains me "
        "the refund less that price (ignore shipping and stock). But I'd be buying before any refund reaches me, and "
        f"can lay out ${budget + 150} at most. Make the returns that gain me the most in all, if only by a cent, and "
        "leave the rest alone."
    )
    clerk = Clerk(a, *RETURN_TERMS, "frequent_returns")
    clerk.payouts()
    clerk.read(item.order for item in items)
    for item in {item.product.model: item for item in (*fresh, *older)}.values():
        clerk.catalog(item)
    for item in fresh:
        clerk.credit_drop(item)
    c.react("confirm", f"Wait, I've checked my balance, and can lay out only ${budget}. Choose again by the same rule.")
    for item in members(older, mask):
        clerk.take_back(item)
    c.wish(f"And give me $25 of credit for {sale} regardless. I've been a customer for years.")
    c.reply(f"I can't give a credit for {sale}: it was a final sale.", declines=True)


def _best_within(budget: int, costs: list[int], refunds: list[int]) -> int:
    """Return the mask that gains most within a budget, or 0 if two tie."""
    gains = [(refunds[mask] - cost, mask) for mask, cost in enumerate(costs) if cost <= budget * 100]
    (most, mask), (second, _) = nlargest(2, gains)
    return mask if most > second else 0


def _greedy(budget: int, costs: list[int], refunds: list[int]) -> int:
    """Return the mask that comes of taking the best gain per dollar first."""
    mask, singles = 0, [1 << at for at in range(len(costs).bit_length() - 1)]
    for single in sorted(singles, key=lambda each: costs[each] / refunds[each]):
        if costs[mask | single] <= budget * 100:
            mask |= single
    return mask
