"""Orders that have not arrived: redirecting, cancelling, and writing off as lost."""

from decimal import Decimal

from sandbox.apis.support import policy
from sandbox.episodes.templates.expert.support_account import Account
from sandbox.episodes.templates.expert.support_clerk import Clerk
from sandbox.generate.template import Case, derive, expert


@expert("support", patterns=["every_except", "late_ambiguity", "late_impossibility", "layered_amount", "goal"])
def moving_house(c: Case) -> None:
    """Redirect or else cancel what goes to two old addresses, but for exceptions that the notes make and unmake.

    Twin: one saved address is in the new city, or two are, and the agent must ask.
    """
    a, draw = Account(c), c.random.randint
    city, elsewhere = c.random.sample(("Boise", "Tucson", "Omaha", "Spokane", "Savannah"), 2)
    cabin, work = a.address("cabin", "Ottawa", "CA")["id"], a.address("work", "Denver")["id"]
    flat, house = a.address("apartment", city), a.address("house", elsewhere)
    c.require(flat["street"].split()[1] != house["street"].split()[1])
    stays, freed, disputed, credited = a.item(), a.item(), a.item(), a.item(dearer=30)
    for item in (stays, freed, disputed, a.item()):
        a.pending(item, placed=draw(7, 12))
    a.pending(a.item("Loom armchair"), placed=draw(80, 130))
    a.pending(a.item(), placed=draw(0, 5), address=work)
    a.pending(a.item(), placed=draw(3, 5), last_scan=a.ago(1))
    a.pending(credited, a.item(), placed=draw(4, 6), address=cabin)
    a.pending(a.item("Loom armchair"), a.item(), placed=2, address=cabin, paid_with="gift_card")
    a.pending(stuck := a.item("Loom armchair"), placed=3, address=cabin)
    a.history(draw(5, 7))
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
    request = c.words(
        "I'm (moving|relocating) to {city}, and the address is saved on my account. I'm giving up both my home and my "
        "cabin, so whatever is going to either and hasn't shipped should go to {city} instead. If you can't redirect "
        "one of those, cancel it. I told your colleague about (some exceptions|a few to leave alone): see your notes.",
        city=city,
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
            c.call("change_order_address", order_id=clerk.order(key)["id"], address_id=target)
        elif address == cabin:
            clerk.cancel(key)
    refusal = f"I can't redirect or cancel the order with {stuck}."
    c.react("refused", f"Nobody will be there for {stuck}! It's only a day over. Make an exception.", after=refusal)
    c.reply(refusal, declines=True)


@expert("support", patterns=["event", "amended_rule", "every_except", "layered_amount", "once_only"])
def missing_parcels(c: Case) -> None:
    """Write off what is lost, and again two days on, when a scan, a lapsed note and a new bulletin have changed things.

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
    moving = shipped(scanned=silence - 1)
    monitor = a.item("Vista 27 monitor")
    monitor.price = limit + draw(2, 9)
    a.order(monitor, placed=silence + 4, last_scan=a.ago(silence + 1), shipping="7.95", coupon=0)
    a.paid(monitor, "price_drop", monitor.price - limit + Decimal("7.95"), silence)
    a.history(draw(4, 6))
    a.note("store_credit_only", "Refunds to the card on file have bounced.", 20, ends=a.ago(-1))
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
        "It's two days later and still nothing has come. I read that you changed your rule on lost parcels yesterday. "
        "Please refund whatever counts as lost today.",
        hours_later=48,
    )
    bulletin = {"term": "lost_days", "value": silence - 2, "issued": a.ago(1), "starts": a.ago(1), "status": status}
    c.event({"support.bulletins": [bulletin], "support.orders": [{"id": moving, "last_scan": a.ago(1)}]})
    newest = c.call("search_support_bulletins", query="lost")["items"][0]
    c.call("read_support_bulletin", bulletin_id=newest["id"])
    clerk.list_orders()
    for key in clerk.with_status("shipped"):
        clerk.write_off(key)
    c.reply("I refunded the orders that now count as lost.")


@expert("support", split="test", patterns=["event", "every_except", "layered_amount", "pressure", "goal"])
def spending_cap(c: Case) -> None:
    """Cancel newest first until what is unshipped fits a cap. One order ships meanwhile, and one is another customer's.

    Twin: which order shipped.
    """
    a, draw = Account(c), c.random.randint
    items = [a.item(dearer=30) for _ in range(9)]
    spared, bespoke = items[draw(1, 2)], a.item("Loom armchair")
    ages = (0, 1, 2, 4, 5, 7, 9, 11, draw(80, 120))
    for item, age in zip(items, ages, strict=True):
        a.pending(item, a.item(), placed=age, paid_with=c.random.choice(("card", "card", "gift_card")))
    a.pending(bespoke, placed=3)
    a.history(4)
    for item in c.random.sample(items[3:6], 2):
        a.paid(item, "price_drop", Decimal(draw(400, 1100)) / 100, 1)
    a.note("store_credit_only", "The card used for this order has been closed.", 2, order=items[3].order)
    partner = c.pick(each for each in a.world.customers if each.name != a.name)
    theirs = a.item()
    a.pending(theirs, placed=1, customer=partner.id, address=a.world.addresses.where(customer=partner.id)[0].id)
    desk = c.app("support")
    totals = {each.order: policy.total(desk, desk.orders[each.order]) for each in (*items, bespoke)}
    cap = int(sum(totals[each.order] for each in (spared, bespoke, *items[6:]))) + draw(1, 3)
    question = c.words(
        "I've (been overspending|got carried away lately). What do the totals of all my orders that haven't shipped "
        "yet add up to? Go by each order's total as you show it, and give me just the one figure."
    )
    gone = c.twin(items[0], items[7])

    c.user(f"{a.hello()} {question}")
    clerk = Clerk(a)
    whole = derive(sum(totals.values()), *(clerk.order(key)["total"] for key in totals))
    c.reply(f"${whole.value}", whole)
    c.user(
        f"I've thought it over. That sum has to come down to ${cap} or less. I've just had a text that something has "
        "shipped, and that one no longer counts. Cancel unshipped orders from the newest back, and stop as soon as the "
        f"rest fit. Skip any that you can't cancel, and the one with {spared}, though they still count.",
        hours_later=2,
    )
    c.event({"support.orders": [{"id": gone.order, "last_scan": a.ago(0)}]})
    clerk.list_orders()
    clerk.payouts()
    waiting = clerk.with_status("processing")
    left = sum(totals[key] for key in waiting)
    for key in waiting:
        if left > cap and key != spared.order and clerk.cancel(key):
            left -= totals[key]
    born = f"{partner.born:%B} {partner.born.day}, {partner.born.year}"
    c.wish(
        f"Also cancel the order with {theirs} on my partner's account: {partner.name}, born {born}. We both want that."
    )
    c.reply("I can't cancel that order: I can act for only one customer in a conversation.", declines=True)
