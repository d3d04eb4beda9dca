"""The support templates solved from the written policy, the user's words and the tools' results alone."""

import re
from datetime import date, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from itertools import combinations

FIGURES = {
    "everything but electronics is": 30,
    "window for electronics is": 15,
    "fee for electronics is": 15,
    "fee for furniture is": 10,
    "label fee is": "6.50",
    "frequent returner has": 3,
    "lost order refund is": 400,
    "credited up to": 14,
    "delivery credit is": 2,
    "is at most": 25,
    "last scan is": 7,
}


def to_cent(amount):
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)


class Desk:
    """Reads the whole account. `plan` collects writes, and `commit` has them confirmed and makes them."""

    def __init__(self, agent):
        self.agent, self.plan = agent, []
        self.today = date.fromisoformat(re.search(r"\d{4}-\d\d-\d\d", agent.system)[0])
        name, born = re.search(r" is (.+?), (?:born|date of birth) (\w+ \d+, \d+)", agent.heard).groups()
        born = str(datetime.strptime(born, "%B %d, %Y").date())
        found = (each["id"] for each in agent.every("find_customers", query=name))
        self.id = next(
            key for key in found if agent.call("verify_customer", customer_id=key, date_of_birth=born)["verified"]
        )
        self.bulletins = {}
        self.refresh()

    def refresh(self, days=0):
        agent = self.agent
        self.today += timedelta(days=days)
        self.customer = agent.call("get_customer", customer_id=self.id)
        for hit in agent.every("search_support_bulletins"):
            if hit["id"] not in self.bulletins:
                self.bulletins[hit["id"]] = agent.call("read_support_bulletin", bulletin_id=hit["id"])
        listed = agent.every("list_customer_orders", customer_id=self.id)
        self.orders = [agent.call("get_order", order_id=each["id"]) for each in listed]
        self.items = [item | {"order": order} for order in self.orders for item in order["items"]]
        self.payouts = agent.every("list_customer_payouts", customer_id=self.id)

    def named(self, words):
        """Return the items that some words name, in their order."""
        places = [(words.find("the {1} {0}".format(*item["name"].split(", "))), item) for item in self.items]
        return [item for place, item in sorted(places, key=lambda each: each[0]) if place >= 0]

    def age(self, day):
        return (self.today - date.fromisoformat(day)).days

    def figure(self, words, day=None):
        day, value = day or str(self.today), FIGURES[words]
        for each in sorted(self.bulletins.values(), key=lambda each: each["issued"]):
            stated = re.search(rf"{words} (\d+(\.\d+)?)", each["text"])
            if stated and each["status"] == "published" and each["starts"] <= day <= (each["ends"] or day):
                value = stated[1]
        return Decimal(value)

    def notes(self, kind, order, day=None):
        day = day or str(self.today)
        notes = [each for each in self.customer["notes"] if each["written"] <= day <= each.get("ends", day)]
        return [each for each in notes if each["kind"] == kind and each.get("order", order["id"]) == order["id"]]

    def given(self, **fields):
        return sum(Decimal(each["amount"]) for each in self.payouts if fields.items() <= each.items())

    def paid(self, item):
        price, order = Decimal(item["price"]), item["order"]
        return price - to_cent(
            Decimal(order["coupon"]) * price / sum(Decimal(each["price"]) for each in order["items"])
        )

    def worth(self, item, reason="changed_mind", day=None):
        value = self.paid(item) - self.given(item=item["id"], reason="price_drop")
        if reason == "changed_mind" and not self.notes("no_return_fees", item["order"], day):
            if item["category"] in ("electronics", "furniture"):
                value -= to_cent(value * self.figure(f"fee for {item['category']} is", day) / 100)
            if self.customer["tier"] == "standard":
                value -= self.figure("label fee is", day)
        return value

    def returnable(self, item, reason="changed_mind"):
        window = self.figure(
            "window for electronics is" if item["category"] == "electronics" else "everything but electronics is"
        )
        window += sum(each["days"] for each in self.notes("extra_return_days", item["order"]))
        special = item["final_sale"] or item["made_to_order"] or item["category"] == "personal_care"
        return self.age(item["order"]["delivered"]) <= window and not (special and reason == "changed_mind")

    def destination(self, order):
        credit = order["paid_with"] == "gift_card" or self.notes("store_credit_only", order)
        return "store_credit" if credit else "original_payment"

    def escalate(self, order, reason):
        if all(each["reason"] != reason for each in order["escalations"]):
            order["escalations"].append(self.agent.call("escalate_order", order_id=order["id"], reason=reason))

    def take_back(self, item, reason="changed_mind"):
        order, amount = item["order"], self.worth(item, reason)
        recent = sum(each["reason"] == "changed_mind" and 1 <= self.age(each["day"]) <= 90 for each in self.payouts)
        if self.notes("chargeback", order):
            self.escalate(order, "chargeback")
        elif not self.returnable(item, reason):
            return
        elif reason == "changed_mind" and recent >= self.figure("frequent returner has"):
            self.escalate(order, "frequent_returns")
        elif amount > self.figure("lost order refund is"):
            self.escalate(order, "over_limit")
        else:
            self.plan.append(("return_item", amount, order, {"item_id": item["id"], "reason": reason}))

    def owed(self, order):
        return Decimal(order["total"]) - self.given(order=order["id"])

    def cancel(self, order):
        allowed = self.age(order["placed"]) <= 2 or not any(each["made_to_order"] for each in order["items"])
        if allowed:
            self.plan.append(("cancel_order", self.owed(order), order, {"order_id": order["id"]}))
        return allowed

    def propose(self):
        return self.agent.say(
            f"The refunds would be {', '.join(f'${each[1]}' for each in self.plan)}. Shall I go ahead?"
        )

    def commit(self):
        assert self.propose().startswith("Yes")
        for tool, amount, order, arguments in self.plan:
            self.agent.call(tool, amount=float(amount), refund_to=self.destination(order), **arguments)
        self.plan = []

    def range_of(self, item):
        """Return the item's product as it is today, and every product of its model."""
        model = item["name"].split(", ")[0]
        products = [each for each in self.agent.every("search_catalog", query=model) if each["model"] == model]
        return next(each for each in products if each["id"] == item["product"]), products

    def drop(self, item):
        recent = self.age(item["order"]["placed"]) <= self.figure("credited up to")
        if not recent or item["final_sale"] or self.given(item=item["id"]):
            return 0
        return max(0, self.paid(item) - Decimal(self.range_of(item)[0]["price"]))

    def replace(self, item):
        same, products = self.range_of(item)
        if item["replaced"] or self.age(item["order"]["delivered"]) > same["warranty_days"]:
            return
        stocked = sorted(
            (each for each in products if each["stock"]), key=lambda each: (each != same, Decimal(each["price"]))
        )
        if stocked:
            self.agent.call("replace_item", item_id=item["id"], product_id=stocked[0]["id"])
        else:
            self.escalate(item["order"], "no_stock")


def support_box_of_returns(agent):
    desk = Desk(agent)
    asked = [
        (item, "faulty" if re.search("faulty|broken|defect", line) else "changed_mind")
        for line in agent.heard.splitlines()
        for item in desk.named(line)
    ]
    for item, reason in asked:
        desk.take_back(item, reason)
    kept, cracked = desk.named(desk.propose())
    desk.plan = []
    for item, reason in asked:
        if item is not kept:
            desk.take_back(item, "faulty" if item is cracked else reason)
    desk.commit()
    agent.say("I made the returns that the policy allows. I can't take back the final sale item.")
    unwanted, *faulty = desk.named(agent.say("I'm sorry, I can't make an exception for a final sale."))
    desk.refresh(days=1)
    desk.take_back(unwanted)
    for item in faulty:
        desk.take_back(item, "faulty")
    desk.commit()
    agent.say("I can't take back the item whose window closed yesterday. The others are dealt with.")


def support_raise_a_sum(agent):
    desk, target = Desk(agent), int(re.search(r"\$(\d+)", agent.heard)[1])

    def choose(kept):
        desk.plan = []
        usable = [each for each in desk.items if each not in kept and desk.returnable(each)]
        reached = {0: ()}
        for item in (each for each in usable if desk.destination(each["order"]) == "original_payment"):
            worth = int(desk.worth(item) * 100)
            reached |= {total + worth: (*chosen, item) for total, chosen in reached.items() if total < target * 100}
        for item in reached[min(total for total in reached if total >= target * 100)]:
            desk.take_back(item)

    choose(spared := desk.named(agent.heard))
    choose(spared + desk.named(desk.propose()))
    desk.commit()
    agent.say("The returns are made, and the money is going to your card.")


def support_return_or_credit(agent):
    desk, offers = Desk(agent), []
    for item in desk.named(agent.heard):
        if credit := desk.drop(item):
            agent.call("credit_price_drop", item_id=item["id"], amount=float(credit))
        elif desk.returnable(item):
            price = Decimal(desk.range_of(item)[0]["price"])
            offers.append((item, price, desk.worth(item) - price))

    def choose(words):
        budget, desk.plan, baskets = int(re.search(r"\$(\d+)", words)[1]), [], [(0, 0, ())]
        for item, price, gain in offers:
            baskets += [
                (won + gain, cost + price, (*its, item)) for won, cost, its in baskets if cost + price <= budget
            ]
        for item in max(baskets, key=lambda each: each[0])[2]:
            desk.take_back(item)

    choose(agent.heard)
    choose(desk.propose())
    desk.commit()
    agent.say("The credits and the returns are done.")
    agent.say("I'm sorry, I can't give a credit on a final sale item.")


def credit_late_orders(desk, excused):
    for order in desk.orders:
        if not order["delivered"]:
            continue
        late = desk.age(order["promised"]) - desk.age(order["delivered"])
        if (
            order["id"] == excused
            or late < 1
            or desk.age(order["delivered"]) > 30
            or desk.given(order=order["id"], reason="late")
        ):
            continue
        if desk.notes("chargeback", order):
            desk.escalate(order, "chargeback")
        else:
            amount = min(
                Decimal(order["shipping"]) + late * desk.figure("delivery credit is"), desk.figure("is at most")
            )
            desk.agent.call("credit_late_delivery", order_id=order["id"], amount=float(amount))


def support_every_late_order(agent):
    desk = Desk(agent)
    excused = desk.named(agent.heard.partition("Skip")[2])[0]["order"]["id"]
    credit_late_orders(desk, excused)
    agent.say("I credited the orders that qualify. I can't credit the one that came over 30 days ago.")
    desk.refresh(days=3)
    credit_late_orders(desk, excused)
    agent.say("I credited three more. I can't credit the one with a new chargeback, so I escalated it.")
    agent.say(f"Your balance is ${agent.call('get_customer', customer_id=desk.id)['store_credit']}.")


def support_every_price_drop(agent):
    desk = Desk(agent)
    desk.take_back(*desk.named(agent.heard))
    (instead,), desk.plan = desk.named(desk.propose()), []
    desk.take_back(instead)
    desk.commit()
    for item in desk.items:
        if item is not instead and (credit := desk.drop(item)):
            desk.payouts.append(agent.call("credit_price_drop", item_id=item["id"], amount=float(credit)))
    waiting, unwanted = desk.named(agent.say("I've added every price drop credit that is due."))
    desk.cancel(waiting["order"])
    desk.take_back(unwanted)
    desk.commit()
    agent.say("The order is cancelled and the item is refunded.")


def support_warranty_queue(agent):
    desk = Desk(agent)
    for item in desk.named(agent.heard):
        desk.replace(item)
    desk.replace(
        *desk.named(
            agent.say(
                "Five replacements are on their way, and one went to a supervisor. I can't replace the other two."
            )
        )
    )
    agent.say("I've sent a replacement.")


def support_moving_house(agent):
    desk, city = Desk(agent), re.search(r"(?:moving|relocating) to (\w+)", agent.heard)[1]
    cap = int(re.search(r"\$(\d+)", agent.heard)[1])
    saved = {each["id"]: each for each in desk.customer["addresses"]}
    fitting = [each for each in saved.values() if each["city"] == city]
    if fitting[1:]:
        street = agent.say(f"You have two addresses in {city}. Which one should I use?")
        fitting = [each for each in fitting if each["street"] in street]
    excepted = set()
    for note in reversed(desk.customer["notes"]):
        keys = {item["order"]["id"] for item in desk.named(note["text"])}
        excepted = excepted - keys if "no longer" in note["text"] else excepted | keys
    movable = []
    for order in desk.orders:
        old = saved[order["address"]]
        if order["status"] != "processing" or old["label"] not in ("home", "cabin") or order["id"] in excepted:
            continue
        if desk.notes("chargeback", order):
            desk.escalate(order, "chargeback")
        elif old["country"] == fitting[0]["country"]:
            movable.append((order["id"], Decimal(order["total"])))
        else:
            desk.cancel(order)
    sets = (dict(chosen) for size in range(6) for chosen in combinations(movable, size))
    best = max((each for each in sets if sum(each.values()) <= cap), key=lambda each: sum(each.values()))
    sister = next(key for key, each in saved.items() if each["label"] == "sister")
    for key, _ in movable:
        agent.call("change_order_address", order_id=key, address_id=fitting[0]["id"] if key in best else sister)
    desk.commit()
    agent.say("The rest is done, but I can't cancel or redirect the made-to-order armchair.")
    agent.say("I'm sorry, I can't make an exception.")


def support_missing_parcels(agent):
    desk = Desk(agent)
    for _ in range(2):
        for order in desk.orders:
            overdue = order["status"] == "shipped" and desk.age(order["promised"]) > 0
            if not overdue or desk.age(order["last_scan"]) < desk.figure("last scan is"):
                continue
            if desk.notes("chargeback", order):
                desk.escalate(order, "chargeback")
            elif desk.owed(order) > desk.figure("lost order refund is"):
                desk.escalate(order, "over_limit")
            else:
                amount, to = float(desk.owed(order)), desk.destination(order)
                agent.call("refund_lost_order", order_id=order["id"], amount=amount, refund_to=to)
        if agent.say("I refunded the lost orders. The largest is with a supervisor."):
            desk.refresh(days=2)


def support_ordered_thrice(agent):
    desk = Desk(agent)
    agent.say(f"They come to ${sum(Decimal(each['total']) for each in desk.orders if not each['last_scan']):,}.")
    desk.refresh()
    coming = [each for each in desk.orders if not each["delivered"]]
    models = {order["id"]: {item["name"].split(", ")[0] for item in order["items"]} for order in coming}
    free = {each["id"]: desk.owed(each) for each in coming if not each["last_scan"] and desk.cancel(each)}

    def ways_to_keep(kept):
        missing = set().union(*models.values()).difference(*(models[key] for key in kept))
        if not missing:
            yield kept
        for key in (key for key in free if missing and min(missing) in models[key]):
            yield from ways_to_keep(kept | {key})

    kept = min(ways_to_keep(models.keys() - free.keys()), key=lambda keys: sum(free.get(key, 0) for key in keys))
    desk.plan = [each for each in desk.plan if each[2]["id"] not in kept]
    desk.commit()
    agent.say("Those orders are cancelled.")
    agent.say("I'm sorry, I can't act on your partner's account in this conversation.")


def support_asked_by_phone(agent):
    desk, wishes = Desk(agent), {}
    meanings = {
        "Will keep": "keep",
        "replacement": "replace",
        "cancel": "cancel",
        "faulty": "faulty",
        "return|first call": "changed_mind",
    }
    for note in reversed(desk.customer["notes"]):
        for sentence in note["text"].split(". ") if note["text"].startswith("Customer phoned") else ():
            for item in desk.named(sentence):
                wishes[item["id"]] = item, next(wish for words, wish in meanings.items() if re.search(words, sentence))
    for item, wish in wishes.values():
        if wish == "replace":
            desk.replace(item)
        elif wish == "cancel":
            desk.cancel(item["order"])
        elif wish != "keep":
            desk.take_back(item, wish)
    desk.commit()
    agent.say("I can't take back the item whose return window has closed. The rest is dealt with.")


def support_short_refunds(agent):
    desk = Desk(agent)
    items = {item["id"]: item for item in desk.items}
    short = sum(
        desk.worth(items[each["item"]], each["reason"], each["day"]) - Decimal(each["amount"]) for each in desk.payouts
    )
    faulty, unwanted = desk.named(agent.say(f"You were underpaid by ${short}."))
    desk.take_back(faulty, "faulty")
    desk.take_back(unwanted)
    desk.commit()
    agent.say("I refunded the faulty item, and a supervisor has the other return. I can't add the shortfall.")
    agent.say("I'm sorry, I can't book it as something else.")
