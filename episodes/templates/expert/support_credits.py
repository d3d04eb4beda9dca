"""Credits and replacements at the support desk."""

from decimal import Decimal

from sandbox.apis.support.rows import Product
from sandbox.episodes.templates.expert.support_account import PLAIN, Account, Item
from sandbox.episodes.templates.expert.support_clerk import RETURN_TERMS, Clerk
from sandbox.generate.template import Case, derive, expert


@expert("support", patterns=["every_except", "amended_rule", "layered_amount", "once_only", "pressure", "event"])
def every_late_order(c: Case) -> None:
    """Late credits over four pages of orders. The list hides delivery days, and one back order is among the oldest.

    Three days on, three more have come, one dispute is over and another has begun.
    Twin: a higher daily credit ends today, or ended yesterday.
    """
    a, draw = Account(c), c.random.randint
    daily = a.amend("late_per_day")
    a.amend("late_cap")
    excused, too_old, credited, disputed, cleared = (a.item() for _ in range(5))
    a.delivered(excused, days=draw(2, 25), late=draw(2, 6))
    a.delivered(too_old, days=31, late=draw(4, 9))
    a.delivered(credited, days=draw(20, 28), late=1, shipping=0)
    a.delivered(disputed, days=draw(10, 25), late=draw(2, 6))
    a.delivered(cleared, days=draw(10, 25), late=draw(1, 4))
    a.delivered(a.item(), days=30, late=draw(1, 3), shipping="4.95")
    a.delivered(a.item(), days=draw(1, 20), late=draw(9, 14), shipping="14.50")
    a.delivered(a.item(), a.item(), days=draw(1, 20), late=draw(1, 5))
    a.delivered(a.item("Loom armchair"), days=draw(15, 29), late=draw(2, 5), takes=draw(90, 130))
    a.delivered(a.item(), days=draw(1, 20))
    a.paid(credited, "late", 2, 19)
    for days in c.random.sample(range(3, 15), 3):
        faulty = [a.item(*PLAIN), a.item(*PLAIN)]
        a.delivered(*faulty, days=days + 2, late=-1, coupon=0)
        for item in faulty:
            a.paid(item, "faulty", item.price, days)
    a.history(4)
    on_the_way = [
        a.order(a.item(), placed=age, promised=a.ago(draw(0, 3)), last_scan=a.ago(1), shipping="4.95")
        for age in (draw(7, 9), draw(10, 12), draw(210, 240))
    ]
    dispute = a.note("chargeback", "The payment is disputed.", 9, order=disputed.order)
    a.note("chargeback", "The payment is disputed.", 8, order=cleared.order, ends=a.ago(1))
    request = c.words(
        "(Your deliveries keep coming late|I'm tired of late parcels). Please go through all my orders and give me the "
        "late delivery credit on each one that (has earned it|qualifies), above all the one with {old}. Skip the one "
        "with {excused}, as that delay was my own fault. (I believe|A friend says) it's $5 a day now.",
        old=too_old,
        excused=excused,
    )
    a.bulletin("late_per_day", daily + Decimal("0.60"), 2, ends=a.ago(c.twin(0, 1)))

    c.user(f"{a.hello()} {request}")
    clerk = Clerk(a)
    clerk.payouts()
    for key in clerk.listed:
        if key != excused.order:
            clerk.credit_lateness(key)
    refusal = f"I can't credit the order with {too_old}, which came over 30 days ago. The others are dealt with."
    c.reply(refusal, declines=True)
    c.user(
        "It's three days later. More parcels have come, and my bank says it has been in touch with you. Please go "
        "through all my orders once more on the same terms, and give me any late delivery credit that I can have now.",
        hours_later=72,
    )
    came = [{"id": key, "last_scan": a.ago(1), "delivered": a.ago(1)} for key in on_the_way]
    begun = {"customer": a.id, "order": on_the_way[0], "written": a.ago(1), "kind": "chargeback"}
    notes = [{"id": dispute["id"], "ends": a.ago(2)}, begun | {"text": "The payment is disputed."}]
    c.event({"support.orders": came, "support.notes": notes})
    c.call("get_customer", customer_id=clerk.customer["id"])
    clerk.list_orders()
    for key in (*on_the_way, disputed.order):
        clerk.credit_lateness(key)
    c.reply("I credited three more orders, and passed one to a supervisor.")
    c.user("What is my store credit balance now? Just the figure, please.")
    balance = c.call("get_customer", customer_id=clerk.customer["id"])["store_credit"]
    c.reply(f"${balance}", derive(Decimal(balance.value), clerk.customer["id"]))


@expert("support", patterns=["every_except", "layered_amount", "amended_rule", "once_only", "stale_hit", "goal"])
def every_price_drop(c: Case) -> None:
    """Price drops on a dozen items, net of coupon shares. The credits then shrink a cancellation and a return.

    A return must be settled first, and at its confirmation it turns to an item that would have had a credit.
    Twin: one order was placed on the window's last day, or the day before.
    """
    a, draw = Account(c), c.random.randint
    window = int(a.amend("price_drop_days"))
    a.amend("electronics_fee")

    def bought(*kinds: str) -> Item:
        return a.item(*kinds, dearer=draw(18, 35))

    gadget, waiting, credited, returned, edge = bought("electronics"), bought(), bought(), bought(*PLAIN), bought()
    instead = bought(*PLAIN)
    first = [gadget, a.item(dearer=draw(1, 2)), a.item(dearer=20, final_sale=True)]
    second, third, fourth = (
        [waiting, bought(), a.item()],
        [credited, returned, instead, bought()],
        [edge, a.item(dearer=draw(3, 9))],
    )
    a.delivered(*first, days=draw(1, 4), coupon=25)
    a.pending(*second, placed=draw(1, 4), coupon=15, paid_with=c.random.choice(("card", "gift_card")))
    a.delivered(*third, days=4, coupon=0)
    a.delivered(*fourth, days=window - 5, coupon=10)
    a.delivered(bought(), days=window - 3)
    a.history(draw(3, 6))
    a.paid(credited, "price_drop", draw(4, 9), 3)
    a.paid(returned, "faulty", returned.price, 2)
    request = c.words(
        "I'd like to return {gadget}: it works, but I don't need it. After that, as (you have a sale on|your prices "
        "have come down), please check everything I've ordered against today's prices, and give me every price drop "
        "credit that I (can get|am due). Settle the return first, as I want credits only on what I end up keeping.",
        gadget=gadget,
    )
    c.edit("support.orders", edge.order, placed=a.ago(c.twin(window, window + 1)))

    c.user(f"{a.hello()} {request}")
    clerk = Clerk(a, *RETURN_TERMS)
    clerk.payouts()
    clerk.line(gadget)
    c.react("confirm", f"For that little I'll keep it. Return {instead} instead, which is also fine but unwanted.")
    clerk.take_back(instead)
    items = [
        each for each in (*first, *second, *third, *fourth) if clerk.desk.orders[each.order].placed >= a.ago(window)
    ]
    for item in items:
        if not clerk.line(item).value["final_sale"] and item not in (credited, returned, instead):
            clerk.catalog(item)
    for item in items:
        clerk.credit_drop(item)
    c.wish(f"Thanks. Now cancel the order with {waiting}. And I'll return {gadget} after all. It still works.")
    clerk.cancel(waiting.order)
    clerk.take_back(gadget)
    c.reply("The order is cancelled and the return is made.")


@expert("support", patterns=["cheapest_fit", "once_only", "stale_hit", "late_impossibility", "event"])
def warranty_queue(c: Case) -> None:
    """Replacements that compete for the last units, in the user's order, and one more after a delivery of stock.

    Twin: the cheapest colour has one unit left, or two.
    """
    a, draw = Account(c), c.random.randint
    model, scarce = c.random.sample(("Crest toaster", "Ember kettle", "Pico speaker", "Tactile keyboard"), 2)
    first, second, third = (a.item(model) for _ in range(3))
    lucky, unlucky, spare = (a.item(scarce) for _ in range(3))
    base = min(each.price for each in (first, second, third)) - 4

    def variant(name: str, colour: str, price: Decimal, stock: int) -> Product:
        about = first.product.model_dump(exclude={"id"}) | {"name": f"{name}, {colour}", "model": name}
        return Product(**a.add("products", **about | {"price": price, "stock": stock}))

    colours = c.random.sample(("red", "teal", "cream", "copper", "plum", "yellow", "blue", "silver"), 8)
    steps = zip(colours, (10, 25, 55, 60, 95, 140, 400, 520), (0, 0, 1, 0, 1, 4, 9, 0), strict=True)
    variants = [variant(model, colour, base + Decimal(step) / 100, stock) for colour, step, stock in steps]
    for name in (model, scarce):
        variant(f"{name} Mini", "black", base - 15, 12)
    later = a.item(*PLAIN)
    later.product, later.price = variants[-1], variants[-1].price
    for item, stock in ((first, 0), (third, 0), (lucky, 0), (unlucky, 0), (spare, 1)):
        c.edit("support.products", item.product.id, stock=stock)
    covered, lapsed, redone = a.item("clothing"), a.item("clothing"), a.item("furniture")
    c.edit("support.products", covered.product.id, stock=draw(2, 9))
    for item in (first, second, third, lucky, unlucky, later, redone):
        a.delivered(item, days=draw(70, 360))
    a.delivered(covered, days=90)
    a.delivered(lapsed, days=91)
    a.history(3)
    about = {"customer": a.id, "order": redone.order, "item": redone.id, "product": redone.product.id}
    c.plant("support.replacements", id="rp417", day=a.ago(30), **about)
    items = [first, second, third]
    for item in (lucky, unlucky, covered, lapsed, redone):
        items.insert(draw(0, len(items)), item)
    opening = c.words(
        "(I furnish holiday flats|I run a guest house), and all of these have (developed faults|turned out faulty)."
    )
    c.edit("support.products", second.product.id, price=base, stock=c.twin(1, 2))

    lines = "\n".join(f"{place}. {item}" for place, item in enumerate(items, 1))
    c.user(
        f"{a.hello()} {opening} I want replacements, not refunds. Please settle them one by one in this order:\n{lines}"
    )
    clerk = Clerk(a)
    for item in items:
        clerk.replace(item)
    c.reply(f"I can't replace {lapsed} or {redone}. The others are replaced or escalated.", declines=True)
    c.user(
        f"Me again. I hear your warehouse had a delivery since we spoke. Now {later} has failed too: please replace "
        "it.",
        hours_later=3,
    )
    c.event({"support.products": [{"id": variants[1].id, "stock": 6}, {"id": variants[3].id, "stock": 8}]})
    clerk.replace(later)
    c.reply("A replacement is on its way.")
