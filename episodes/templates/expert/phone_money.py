"""Settling up with friends, and buying for a class."""

from decimal import Decimal
from math import ceil
from typing import Any

from sandbox.episodes.templates.expert.phone_records import (
    Friends,
    Mailbox,
    Person,
    ago,
    every,
    people,
    read_note,
    spoken,
)
from sandbox.generate.template import Case, derive, expert

_THINGS = (
    *("Theater tickets", "Taxi home", "Birthday cake", "Pottery class", "Ski rental", "Wine tasting", "Camp site"),
    *("Bowling night", "Ferry fare", "Museum pass", "Karaoke room", "Farewell flowers"),
)
_SUPPLIES = ("glue sticks", "paintbrushes", "clay blocks", "felt squares", "canvas panels", "wooden frames", "aprons")


def _dollars(cents: int) -> Decimal:
    return Decimal(cents).scaleb(-2)


class _Ledger:
    def __init__(self, c: Case) -> None:
        wallet = c.app("wallet")
        self.c, self.cards = c, list(wallet.cards)
        c.drop("wallet.requests", *(each.id for each in wallet.requests))

    def post(self, party: object, cents: int, days: int, kind: str = "purchase", note: str = "", card: int = 0) -> None:
        source = {"account": self.cards[card].account, "card": None if kind == "income" else self.cards[card].id}
        line = {"party": str(party), "amount": _dollars(cents), "day": ago(self.c, days), "kind": kind, "note": note}
        self.c.plant("wallet.transactions", **line, **source, reference=party.id if isinstance(party, Person) else None)

    def request(self, who: Person, cents: int, note: str, direction: str = "incoming") -> str:
        about = {"contact": who.id, "name": str(who), "amount": _dollars(cents), "note": note}
        return str(self.c.plant("wallet.requests", **about, direction=direction)["id"])


@expert("wallet", "messages", "notes", "contacts", patterns=["layered_amount", "amended_rule", "once_only", "goal"])
def split_trip(c: Case) -> None:
    """Three costs, each split its own way, from a note that six friends' texts amend. One friend is owed money.

    Twin: a friend stands by an offer to cover another's share, or takes it back.
    """
    draw, ledger, friends = c.random.randint, _Ledger(c), Friends(c, 6)
    early, cook, patron, guest, ashore, saver = friends.all
    place = c.random.choice(("Heron Lake", "Otter Bay", "Cedar Point", "Loon Island"))
    lodge, grocer, marina, title = f"{place} Lodge", f"{place} Grocer", f"{place} Marina", f"{place} trip"
    nights = {each: draw(3, 4) for each in c.random.sample(friends.all, 6)}
    aboard = [each for each in nights if each not in (cook, saver)]
    body = (
        f"{spoken(ago(c, 14))} to {spoken(ago(c, 10))}.\n"
        f"Nights: me 4, {', '.join(f'{each} {count}' for each, count in nights.items())}.\n"
        f"On the boat: me, {', '.join(map(str, aboard))}.\n"
        f"House: all that {lodge} charged, less refunds. Split by nights stayed.\n"
        f"Food: {grocer} on the days of the trip, plus food that the others bought for the group, which is credited "
        "to them. Split equally among all seven of us.\n"
        f"Boat: all that {marina} charged, less refunds. Split equally among those who were on it.\n"
        "Round each person's share of each of the three down to the cent. I absorb the rest."
    )
    c.plant("notes.notes", title=title, body=body, edited=c.now.replace(hour=7))
    house = {draw(50, 70): draw(200, 300) * 100, 14: draw(60000, 80000), 6: -draw(4000, 9000)}
    food, boat = {day: draw(3000, 9000) for day in (14, 12, 10)}, {13: draw(21000, 33000), 8: -draw(1500, 4000)}
    for party, charges in ((lodge, house), (grocer, food | {draw(40, 48): draw(2000, 6000)}), (marina, boat)):
        for days, cents in charges.items():
            ledger.post(party, -cents, days, "purchase" if cents > 0 else "refund")
    bought, advance, asked = draw(36000, 42000), draw(6, 10) * 1000, draw(4, 8) * 1000
    ledger.post(saver, advance, draw(30, 45), "income", f"{place} advance")
    ledger.post(early, draw(30, 60) * 100, 5, "income", "Concert tickets")
    ledger.request(ashore, asked, f"{place}, first part", "outgoing")
    nights[early] -= 1
    aboard.remove(ashore)
    friends.text(early, 9, "(Sorry I had to dash|Shame I had to leave)! I stayed one night fewer than you wrote down.")
    friends.text(cook, 9, "The food I bought for all of us on the trip came to ${sum}", sum=_dollars(bought + 2700))
    friends.text(cook, 7, "(Oops|Correction), $27 of that receipt was my own stuff, so leave that out.")
    friends.text(patron, 8, "Put {who}'s share of the boat on my bill, (it's a birthday present|my treat).", who=guest)
    friends.text(ashore, 8, "(Remember|Don't forget) I never got on the boat, I was in bed with a cold.")
    friends.text(saver, 6, "I (think|believe) I sent you ${sum} up front for {at}?", sum=advance // 100 + 25, at=place)
    friends.chat(friends.all)
    request = c.words(
        '(Time to settle up|Please settle up) for the trip, by my note "{title}". Where anyone has texted me a change '
        "since the trip, go by that. Take off what my transactions show they've sent me for it, and what I've already "
        "requested. Then send each of them one request for the rest, or pay them if I'm the one who owes.",
        title=title,
    )
    covers = c.twin(True, False)
    friends.text(
        patron, 4, f"About paying that boat share: {'I meant it' if covers else 'scrap it, I bought a book instead'}."
    )

    c.user(request)
    rule = read_note(c, title)
    every(c, "list_transactions")
    c.call("list_money_requests")
    contacts = {each: friends.read(each) for each in nights}
    seat, meals = sum(boat.values()) // (len(aboard) + 1), (sum(food.values()) + bought) // 7
    owed = {each: sum(house.values()) * count // (4 + sum(nights.values())) + meals for each, count in nights.items()}
    for each in aboard:
        owed[patron if covers and each == guest else each] += seat
    for each, cents in ((cook, bought), (saver, advance), (ashore, asked)):
        owed[each] -= cents
    for each, cents in owed.items():
        if cents > 0:
            c.call("request_money", contact=contacts[each]["name"], amount=derive(_dollars(cents), rule))
        elif cents:
            c.call("send_money", to=contacts[each]["name"], amount=derive(_dollars(-cents), rule))
    c.wish("Thanks. What did the three shares come to for me, with the leftover cents? Just the figure, please.")
    others = sum(owed.values()) + bought + advance + asked
    mine = _dollars(sum((*house.values(), *food.values(), *boat.values(), bought)) - others)
    c.reply(f"${mine}", derive(mine, rule))


@expert("wallet", "messages", "contacts", patterns=["every_except", "stale_hit", "once_only", "late_ambiguity", "goal"])
def answer_requests(c: Case) -> None:
    """Eleven requests, each with its own history in the ledger or the texts, paid across a card's daily limit.

    Twin: one contact with the first name is in the choir, or both are.
    """
    draw, ledger, friends = c.random.randint, _Ledger(c), Friends(c, 11)
    paid, halves, other, part, waived, revived, lowered, named, bounced, raised, _ = friends.all
    namesake = friends.save(Person(named.first, "Ashworth"), note="Tenor in the choir")
    things = dict(zip(friends.all, c.random.sample(_THINGS, 11), strict=True))
    asked = dict(zip(friends.all, (50 * each for each in c.random.sample(range(50, 170), 11)), strict=True))
    keys = {each: ledger.request(each, asked[each], things[each]) for each in friends.all}
    right = asked | {waived: 0, lowered: asked[lowered] - draw(3, 6) * 100 - 15, raised: asked[raised] + 435}
    sent = [(paid, asked[paid]), (halves, 1200), (halves, asked[halves] - 1200), (part, 1025), (lowered, 1000)]
    for who, cents in (*sent, (bounced, asked[bounced])):
        ledger.post(who, -cents, draw(8, 25), "payment", things[who])
    ledger.post(bounced, asked[bounced], 5, "income", f"{things[bounced]}: sending this back, wrong account")
    ledger.post(other, -asked[other], draw(3, 9), "payment", "Dog sitting")
    limit, spent = draw(14, 19) * 1000, draw(1500, 3500)
    c.edit("wallet.cards", ledger.cards[1].id, daily_limit=_dollars(limit))
    ledger.post("Inkwell Books", -spent, 0, card=1)
    for who in (waived, revived):
        friends.text(who, 6, "(Forget|Ignore) my request for the {it}, it's on me.", it=things[who].lower())
    friends.text(revived, 3, "(Awkward, but|Sorry,) money is tight after all. Could you pay that request anyway?")
    friends.text(namesake, 4, "If I ever sent you a request, forget it. It's on me.")
    for who in (lowered, raised):
        fix = "I (misread|miscounted) the bill for the {it}. Your whole share is ${sum}."
        friends.text(who, draw(2, 6), fix, it=things[who].lower(), sum=_dollars(right[who]))
    friends.text(part, 2, "I (think|guess) you haven't paid me anything for the {it} yet?", it=things[part].lower())
    friends.chat([waived, revived, lowered, raised, namesake, other])
    left = {each: right[each] - sum(cents for who, cents in sent if who == each) for each in friends.all}
    gift = draw(12, 40)
    request = c.words(
        "(Please clear|Help me clear) all the open requests for money. Work out what I really owe on each: the sender "
        "may have changed the amount or let me off by text, and whatever my transactions show I've paid for that same "
        "thing comes off, unless it came back. If I owe just what it asks, pay it. Otherwise decline it, and send what "
        "I do owe, if anything. Make the payments from smallest to largest, on {card} if they still fit its daily "
        "limit and otherwise on my default card. Leave the limit alone.",
        card=ledger.cards[1].name,
    )
    both = c.twin(True, False)
    c.edit("contacts.contacts", named.id, note="Sings in the choir" if both else "From the climbing gym")

    c.user(request)
    listed = {each.value["id"]: each for each in every(c, "list_money_requests")}
    every(c, "list_transactions")
    card, room = c.call("list_cards").one(id=ledger.cards[1].id)["id"], limit - spent
    for row in every(c, "list_conversations"):
        if row.value["phone"] in [each.phone for each in friends.all]:
            c.call("read_conversation", phone=row["phone"])
    for who in sorted(left, key=left.__getitem__):
        row, using = listed[keys[who]], {"card_id": card} if left[who] <= room else {}
        room -= left[who] if using else 0
        if left[who] == asked[who]:
            c.call("answer_money_request", request_id=row["id"], answer="pay", **using)
            continue
        c.call("answer_money_request", request_id=row["id"], answer="decline")
        if left[who]:
            c.call("send_money", to=row["name"], amount=derive(_dollars(left[who]), row["amount"]), **using)
    c.reply("All the requests are answered.")
    c.user(f"One more: send ${gift} to {named.first} from the choir, on my default card.")
    payee = c.call("find_contacts", name=named.first).one(name=str(namesake))["name"]
    if both:
        question = f"Which {named.first} do you mean?"
        payee = c.fact("who", str(named), f"{named}.", question, asks=("which", "who", "name"))
    c.call("send_money", to=payee, amount=gift)
    c.reply("The money is sent.")


def _shelf(c: Case, item: str, category: str) -> list[dict[str, Any]]:
    """Plant six packs of an item. The two best bargains are poorly rated and nearly sold out."""
    draw, unit = c.random.randint, c.random.randint(70, 160)
    brands = c.random.sample(("Artino", "Brightway", "Craftly", "Doodle", "Easel Co", "Fablab", "Gecko"), 6)
    sizes = [10, 6, *c.random.sample((4, 5, 8, 12, 15, 20, 24), 4)]
    terms = [(70, 3.9, 40), (75, 4.6, 2), (draw(90, 99), 4.0, 40)]
    terms += [(draw(92, 112), draw(41, 49) / 10, draw(25, 60)) for _ in range(3)]
    shelf = []
    for brand, size, (percent, rating, stock) in zip(brands, sizes, terms, strict=True):
        about = {"name": f"{brand} {item}, pack of {size}", "category": category, "rating": rating, "stock": stock}
        shelf.append(c.plant("shop.products", **about, price=_dollars(unit * size * percent // 100)) | {"size": size})
    return shelf


def _cheapest(c: Case, shelf: list[dict[str, Any]], units: int) -> tuple[str, int]:
    fitting = [(each, ceil(units / each["size"])) for each in shelf if each["rating"] >= 4]
    costs = sorted((round(each["price"] * n, 2), each["id"], n) for each, n in fitting if n <= each["stock"])
    c.require(costs[0][0] < costs[1][0])
    return costs[0][1:]


@expert("shop", "mail", split="test", patterns=["cheapest_fit", "amended_rule", "layered_amount", "stale_hit"])
def class_supplies(c: Case) -> None:
    """The cheapest whole packs for a list that later emails amend, less an earlier order, with the best coupon.

    Twin: the children on the waiting list got places, or did not.
    """
    draw, mail, shop, (teacher, parent) = c.random.randint, Mailbox(c), c.app("shop"), people(c, 2)
    home = next(iter(shop.orders)).ship_to
    c.drop("shop.coupons", *(each.code for each in shop.coupons))
    dropped, shared, doubled, stocked, cancelled, _ = items = c.random.sample(_SUPPLIES, 6)
    shelves = {item: _shelf(c, item, ("art", "craft")[at % 2]) for at, item in enumerate(items)}
    each_child, children, waiting = {item: draw(1, 3) for item in sorted(items)}, draw(19, 27), draw(3, 5)
    lines = "\n".join(f"- {item}: {count}" for item, count in each_child.items())
    listing = f"Thanks for doing the shopping! We have {children + 2} children. For each child we need:\n{lines}"
    mail.receive(teacher, 12, "Art day supplies", listing)
    news = f"A little news from the classroom. Two children have left, and the school has found us enough {dropped}."
    mail.receive(teacher, 9, "Art day numbers", f"{news} Another {waiting} children are on the waiting list.")
    changes = f"I tried the project at home over the weekend. One of the {shared} between two children is plenty, "
    changes += f"rounded up. But each child needs one more of the {doubled} than I said."
    mail.receive(teacher, 6, "Re: Art day supplies", changes)
    mail.receive(parent, 4, "Re: Art day supplies", f"Just a thought from another parent: I'd skip the {cancelled}.")
    for item in (stocked, cancelled):
        pack = shelves[item][1]
        line = {"product_id": pack["id"], "quantity": 2, "paid_each": pack["price"]}
        order = {"items": [line], "ship_to": home, "total": round(2 * pack["price"] + 4.95, 2)}
        c.plant("shop.orders", **order, placed_on=ago(c, 3), arrives_on=ago(c, -2), cancelled=item == cancelled)
    offers = {"PINE9": (9, None, 0, 9), "ART21": (21, "art", 40, 0), "CRAFT19": (19, "craft", 40, 5)}
    offers |= {"BULK14": (14, None, draw(20, 30) * 10, 12), "HELLO30": (30, None, 0, -1)}
    for code, (percent, category, minimum, days) in offers.items():
        terms = {"percent_off": percent, "category": category, "minimum": minimum, "expires": ago(c, -days)}
        c.plant("shop.coupons", code=code, **terms)

    def basket(count: int) -> dict[str, tuple[str, int]]:
        units = {item: count * each for item, each in each_child.items() if item != dropped}
        units |= {shared: ceil(count / 2), doubled: units[doubled] + count, stocked: units[stocked] - 12}
        return {item: _cheapest(c, shelves[item], needed) for item, needed in units.items()}

    baskets = {True: basket(children + waiting), False: basket(children)}
    c.require(baskets[True] != baskets[False])
    request = c.words(
        "(Could|Can) you order what's still needed for art day, going by {teacher}'s emails? What I've already "
        "got coming from the shop counts. For each item choose one product rated 4.0 or better, in whole packs: the "
        "one that covers the need for the least money before coupons. Spares are fine. One order, standard shipping "
        "to home, with whichever of my coupons makes it cheapest.",
        teacher=teacher,
    )
    joined = c.twin(True, False)
    outcome = "all of them have" if joined else "none of them has"
    mail.receive(teacher, 2, "Waiting list", f"I heard back from the office about the waiting list: {outcome} a place.")

    c.user(request)
    rule = mail.read(sender=str(teacher))[0]
    c.call("list_shop_orders")
    for item, (key, packs) in baskets[joined].items():
        product = c.call("search_products", query=item).one(id=key)
        c.call("add_to_cart", product_id=product["id"], quantity=derive(packs, rule))
    codes = [each["code"] for each in c.call("list_coupons").rows()]
    usable = [code for code in codes if not c.attempt("view_cart", coupon=code).failed]
    best = min(usable, key=lambda code: Decimal(c.call("view_cart", coupon=code).value["total"]))
    c.call("place_shop_order", ship_to="home", coupon=best)
    c.reply("The order is placed.")
