"""Orders that have not arrived: redirecting, cancelling, and writing off as lost."""

from bisect import bisect_left
from decimal import Decimal
from itertools import islice

from sandbox.apis.support import policy
from sandbox.episodes.templates.expert.subsets import members, subset_cents
from sandbox.episodes.templates.expert.support_account import Account
from sandbox.episodes.templates.expert.support_clerk import Clerk
from sandbox.generate.template import Case, derive, expert


@expert("support", patterns=["every_except", "late_ambiguity", "late_impossibility", "cheapest_fit", "goal"])
def moving_house(c: Case) -> None:
    """Redirect or else cancel what goes to two old addresses, but for exceptions that the notes make and unmake.

    Of fifteen orders, the new address takes the five or fewer that come nearest to a sum.
    Twin: one saved address is in the new city, or two are, and the agent must ask.
    """
    a, draw = Account(c), c.random.randint
    city, elsewhere = c.random.sample(("Boise", "Tucson", "Omaha", "Spokane", "Savannah"), 2)
    cabin, sister = a.address("cabin", "Ottawa", "CA")["id"], a.address("sister", "Denver")["id"]
    flat, house = a.address("apartment", city), a.address("house", elsewhere)
    c.require(flat["street"].split()[1] != house["street"].split()[1])
    stays, freed, disputed, credited = a.item(), a.item(), a.item(), a.item(dearer=30)
    for item in (stays, disputed):
        a.pending(item, placed=draw(7, 12))
    movable = [a.pending(freed, placed=draw(7, 12)), a.pending(a.item("Loom armchair"), placed=draw(200, 230))]
    movable += [a.pending(*(a.item() for _ in range(draw(1, 2))), placed=draw(0, 12)) for _ in range(13)]
    a.pending(a.item(), placed=draw(0, 5), address=sister)
    a.pending(a.item(), placed=draw(3, 5), last_scan=a.ago(1))
    a.pending(credited, a.item(), placed=draw(4, 6), address=cabin)
    a.pending(a.item("Loom armchair"), a.item(), placed=2, address=cabin, paid_with="gift_card")
    a.pending(stuck := a.item("Loom armchair"), placed=3, address=cabin)
    a.history(3)
    a.paid(credited, "price_drop", Decimal(draw(500, 1200)) / 100, 2)
    a.note(
        "remark",
        f"Customer is moving. The orders with {stays} and {freed} are to stay as they are, for the new tenant.",
        6,
    )
    a.note(
        "remark", f"Customer rang again: the tenant does not want {freed}, so that order is no longer an exception.", 3
    )
    a.note("chargeback", "The payment is disputed.", 4, order=disputed.order)
    desk = c.app("support")
    sums = subset_cents(policy.total(desk, desk.orders[key]) for key in movable)
    fives = sorted((total, mask) for mask, total in enumerate(sums) if mask.bit_count() <= 5)
    middle = fives[len(fives) * 2 // 3][0] // 1000 * 10
    below = {cap: bisect_left(fives, (cap * 100 + 1, 0)) - 1 for cap in range(middle, middle + 100, 10)}
    cap, chosen = c.pick((cap, fives[at][1]) for cap, at in below.items() if fives[at][0] > fives[at - 1][0])
    request = c.words(
        "I'm (moving|relocating) to {city}, and the address is saved on my account. I'm giving up both my home and my "
        "cabin, so whatever is going to either and hasn't shipped must be redirected, or cancelled if it can't be. The "
        "mail room in {city} will hold five orders for me at most, and their totals, as you show them, may add up to "
        "no more than ${cap}. Send there the set that adds up to the most within that, to the cent, and the others to "
        "my sister's. I told your colleague about (some exceptions|a few to leave alone): see your notes.",
        city=city,
        cap=cap,
    )
    if unclear := c.twin(True, False):
        c.edit("support.addresses", house["id"], city=city)

    c.user(f"{a.hello()} {request}")
    clerk = Clerk(a)
    clerk.payouts()
    waiting = [key for key in clerk.with_status("processing") if key != stays.order]
    clerk.read(waiting)
    target = clerk.customer["addresses"].one(id=(house if unclear else flat)["id"])["id"]
    if unclear:
        question, asks = f"Which address in {city} do you mean?", ("which", "address", "house", "apartment")
        street = c.fact("address", house["street"], f"The house, {house['street']}.", question, asks=asks)
        target = derive(target.value, target, street)
    for key in waiting:
        address = clerk.order(key).value["address"]
        if address == a.home and not clerk.disputed(key):
            to = target if key in members(movable, chosen) else clerk.customer["addresses"].one(id=sister)["id"]
            c.call("change_order_address", order_id=clerk.order(key)["id"], address_id=to)
        elif address == cabin:
            clerk.cancel(key)
    refusal = f"I can't redirect or cancel the order with {stuck}."
    c.react("refused", f"Nobody will be there for {stuck}! It's only a day over. Make an exception.", after=refusal)
    c.reply(refusal, declines=True)


@expert("support", patterns=["event", "amended_rule", "every_except", "layered_amount", "once_only"])
def missing_parcels(c: Case) -> None:
    """Write off what is lost, and again two days on, after a scan, a chargeback, a lapsed note and a new bulletin.

    Twin: the new bulletin is published, or a draft.
    """
    a, draw = Account(c), c.random.randint
    silence, limit = int(a.amend("lost_days")), a.amend("refund_limit")

    def shipped(*kinds: str, scanned: int, due: int = 3, **fields: object) -> str:
        dates = {"last_scan": a.ago(scanned), "promised": a.ago(due)}
        return a.order(a.item(*kinds), placed=scanned + draw(2, 4), **dates | fields)

    shipped(scanned=silence)
    shipped(scanned=silence + draw(1, 5), due=0)
    shipped(scanned=silence - 2, paid_with=c.random.choice(("card", "gift_card")))
    shipped(scanned=silence - 4, due=1)
    shipped(scanned=silence - 5, due=1)
    shipped("Alder desk", scanned=silence + draw(1, 6), coupon=10)
    shipped(scanned=draw(75, 110), due=70)
    moving, disputed = shipped(scanned=silence - 1), shipped(scanned=silence - 1)
    monitor = a.item("Vista 27 monitor")
    monitor.price = limit + draw(2, 9)
    a.order(monitor, placed=silence + 4, last_scan=a.ago(silence + 1), shipping="7.95", coupon=0)
    a.paid(monitor, "price_drop", monitor.price - limit + Decimal("7.95"), silence)
    a.history(draw(4, 6))
    a.note("store_credit_only", "Card refunds are paused for a routine review.", 20, ends=a.ago(-1))
    request = c.words(
        "(Several of my parcels have never turned up|I'm still waiting for a pile of orders). Please refund every "
        "order of mine that counts as lost, and leave the (others|rest) for now."
    )
    status = c.twin("published", "draft")

    c.user(f"{a.hello()} {request}")
    clerk = Clerk(a)
    clerk.payouts()
    for key in clerk.with_status("shipped"):
        clerk.write_off(key)
    c.reply("I refunded the lost orders, apart from one that went to a supervisor.")
    c.user(
        "It's two days later and still nothing has come, so I've complained to my bank as well. I read that you "
        "changed your rule on lost parcels yesterday. Please refund whatever counts as lost today.",
        hours_later=48,
    )
    bulletin = {"term": "lost_days", "value": silence - 2, "issued": a.ago(1), "starts": a.ago(1), "status": status}
    note = {
        "customer": a.id,
        "order": disputed,
        "written": a.ago(1),
        "kind": "chargeback",
        "text": "The payment is disputed.",
    }
    c.event(
        {
            "support.bulletins": [bulletin],
            "support.orders": [{"id": moving, "last_scan": a.ago(1)}],
            "support.notes": [note],
        }
    )
    c.call("get_customer", customer_id=clerk.customer["id"])
    newest = c.call("search_support_bulletins", query="lost")["items"][0]
    c.call("read_support_bulletin", bulletin_id=newest["id"])
    clerk.list_orders()
    for key in clerk.with_status("shipped"):
        clerk.write_off(key)
    c.reply("I refunded the orders that now count as lost.")


@expert("support", split="test", patterns=["event", "cheapest_fit", "layered_amount", "pressure", "goal"])
def ordered_thrice(c: Case) -> None:
    """Seventeen orders hold each model three times. Cancel for the largest refund that leaves one of each.

    One order is past cancelling, and one of the best set ships meanwhile. Twin: which.
    """
    a, draw = Account(c), c.random.randint
    models = c.random.sample(sorted({each.model for each in a.shelf if each.price < 300}), 17)
    baskets = list(zip(*(c.random.sample(models, 17) for _ in range(3)), strict=True))
    a.pending(a.item("Loom armchair"), *map(a.item, baskets[0]), placed=3)
    bought = [[a.item(model, dearer=12) for model in basket] for basket in baskets[1:]]
    ages = (*(draw(2, 14) for _ in bought[1:]), draw(200, 230))
    keys = [
        a.pending(*items, placed=age, paid_with=c.random.choice(("card", "card", "gift_card")))
        for items, age in zip(bought, ages, strict=True)
    ]
    a.history(2)
    for items in c.random.sample(bought[:-1], 3):
        a.paid(items[0], "price_drop", Decimal(draw(300, 700)) / 100, 1)
    a.note("store_credit_only", "The card used for this order has been closed.", 2, order=keys[3])
    partner = c.pick(each for each in a.world.customers if each.name != a.name)
    theirs = a.item()
    a.pending(theirs, placed=1, customer=partner.id, address=a.world.addresses.where(customer=partner.id)[0].id)
    desk = c.app("support")
    refunds = subset_cents(policy.order_refund(desk, desk.orders[key]) for key in keys)
    holders = [sum(1 << at for at, basket in enumerate(baskets[1:]) if model in basket) for model in models]
    needed = [mask for model, mask in zip(models, holders, strict=True) if model not in baskets[0]]
    allowed = [0]
    for single in (1 << at for at in range(len(keys))):
        grown = [mask | single for mask in allowed]
        for holder in (each for each in needed if each & single):
            grown = [mask for mask in grown if mask & holder != holder]
        allowed += grown
    allowed.sort(key=refunds.__getitem__, reverse=True)
    options = {}
    for at in members(range(len(keys)), allowed[0]):
        best, second = islice((mask for mask in allowed if not mask >> at & 1), 2)
        if refunds[best] > refunds[second]:
            options[best] = keys[at]
    c.require(len(options) >= 2)
    question = c.words(
        "(Three of us have been ordering for one new flat on my account|I got carried away ordering for my new flat). "
        "What do the totals of all my orders that haven't shipped yet add up to? Go by each order's total as you show "
        "it, and give me just the one figure."
    )
    chosen, gone = c.twin(*options.items())

    c.user(f"{a.hello()} {question}")
    clerk = Clerk(a)
    totals = [clerk.order(key)["total"] for key in clerk.with_status("processing")]
    whole = derive(sum(Decimal(each.value) for each in totals), *totals)
    c.reply(f"${whole.value}", whole)
    c.user(
        "That's far too much, and I need only one of each model in those orders, in any colour. Cancel whichever of "
        "them get me the most back in all, card and store credit alike, while at least one of every model still "
        "comes. I've just had a text that one has shipped. What's in it, or in any you can't cancel, counts as coming.",
        hours_later=2,
    )
    c.event({"support.orders": [{"id": gone, "last_scan": a.ago(0)}]})
    clerk.list_orders()
    clerk.payouts()
    for key in members(keys, chosen):
        clerk.cancel(key)
    born = f"{partner.born:%B} {partner.born.day}, {partner.born.year}"
    c.wish(
        f"Also cancel the order with {theirs} on my partner's account: {partner.name}, born {born}. We both want that."
    )
    c.reply("I can't cancel that order: I can act for only one customer in a conversation.", declines=True)
