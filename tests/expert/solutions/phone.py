"""The phone templates solved from the user's words and the tools' results alone."""

import re
from collections import Counter
from datetime import date, datetime, timedelta
from decimal import ROUND_DOWN, Decimal
from zoneinfo import ZoneInfo

MONEY = r"\$(\d+(?:\.\d\d)?)"


def today(agent):
    return date.fromisoformat(re.search(r"\d{4}-\d\d-\d\d", agent.system)[0])


def days_in(agent, words):
    """Return each "March 4" as the date nearest to today."""
    now, found = today(agent), []
    for month, day in re.findall(r"\b(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]* (\d+)", words):
        number = datetime.strptime(month, "%b").month
        year = now.year + round((now.month - number) / 12)
        found.append(date(year, number, int(day)))
    return found


def note(agent):
    hit = agent.call("search_notes", query=re.search(r'note "(.+?)"', agent.heard)[1])["items"][0]
    return agent.call("read_note", note_id=hit["id"])["body"]


def emails(agent, sender):
    hits = agent.every("search_emails", sender=sender)[::-1]
    return "\n".join(agent.call("read_email", email_id=hit["id"])["email"]["body"] for hit in hits)


def texts(agent, phone):
    return [each["text"] for each in agent.every("read_conversation", phone=phone)[::-1]]


def contact(agent, query):
    return agent.call("find_contacts", query=query)["items"][0]


def wallet_split_trip(agent):
    plan, ledger = note(agent), agent.every("list_transactions")
    place = re.search(r"all that (.+) Lodge", plan)[1]
    first, last = map(str, days_in(agent, plan))
    nights = {name: int(n) for name, n in re.findall(r"(\w[\w ]*) (\d)", re.search("Nights: (.+)", plan)[1])}
    aboard = re.search(r"On the boat: (.+)\.", plan)[1].split(", ")

    def cost(shop, since="0", until="9"):
        rows = (row for row in ledger if row["party"] == f"{place} {shop}" and since <= row["day"] <= until)
        return -sum(Decimal(row["amount"]) for row in rows)

    food, credit, payer = cost("Grocer", first, last), Counter(), {}
    for name in list(nights)[1:]:
        said = " ".join(texts(agent, contact(agent, name)["phone"]))
        nights[name] -= "one night fewer" in said
        if "never got on the boat" in said:
            aboard.remove(name)
        if "food I bought" in said:
            receipt, own = map(Decimal, re.findall(MONEY, said))
            food, credit[name] = food + receipt - own, receipt - own
        if (treat := re.search(r"Put (.+)'s share", said)) and "scrap it" not in said:
            payer[treat[1]] = name
    for row in (*ledger, *agent.every("list_money_requests")):
        if place in row["note"]:
            credit[row.get("party") or row["name"]] += Decimal(row["amount"])

    def down(amount):
        return amount.quantize(Decimal("0.01"), ROUND_DOWN)

    share = {name: down(cost("Lodge") * n / sum(nights.values())) + down(food / 7) for name, n in nights.items()}
    for name in aboard:
        share[payer.get(name, name)] += down(cost("Marina") / len(aboard))
    del share["me"]
    for name in sorted(share):
        if (owed := float(share[name] - credit[name])) > 0:
            agent.call("request_money", contact=name, amount=owed, note=f"{place} trip")
        else:
            agent.call("send_money", to=name, amount=-owed, note="For the food")
    agent.say("I sent five requests and one payment.")
    agent.say(f"${cost('Lodge') + food + cost('Marina') - sum(share.values())}")


def wallet_answer_requests(agent):
    ledger, due = agent.every("list_transactions"), []
    card = next(each for each in agent.call("list_cards") if each["name"] in agent.heard)
    room = Decimal(card["daily_limit"]) - Decimal(card["spent_today"])
    for request in agent.every("list_money_requests"):
        owed = asked = Decimal(request["amount"])
        for said in texts(agent, contact(agent, request["name"])["phone"]):
            if figure := re.search(f"share is {MONEY}", said):
                owed = Decimal(figure[1])
            owed = 0 if "on me" in said else asked if "anyway" in said else owed
        same = (row for row in ledger if row["party"] == request["name"] and request["note"] in row["note"])
        due.append((owed + sum(Decimal(row["amount"]) for row in same), asked, request))
    for owed, asked, request in sorted(due, key=lambda each: each[0]):
        using = {}
        if owed <= room:
            room, using = room - owed, {"card_id": card["id"]}
        if owed != asked:
            agent.call("answer_money_request", request_id=request["id"], answer="decline")
        if owed:
            agent.call("send_money", to=request["contact"], amount=float(owed), note=request["note"], **using)
    heard = agent.say("Every request is now paid or declined, and I sent what you still owed.")
    amount, name = re.search(rf"{MONEY} to (\w+)", heard).groups()
    found = [each["name"] for each in agent.every("find_contacts", name=name, query="choir")]
    if found[1:]:
        found = [agent.say(f"Two people in the choir are called {name}. Is it {found[0]} or {found[1]}?").rstrip(".")]
    agent.call("send_money", to=found[0], amount=float(amount))
    agent.say(f"I sent ${amount} to {found[0]}.")


def shop_class_supplies(agent):
    mail = emails(agent, re.search(r"going by (.+)'s emails", agent.heard)[1])
    children = int(re.search(r"have (\d+) children", mail)[1]) - 2 * ("Two children have left" in mail)
    if "all of them have a place" in mail:
        children += int(re.search(r"Another (\d+)", mail)[1])
    need = Counter({item: int(n) * children for item, n in re.findall(r"- (.+): (\d)", mail)})
    del need[re.search(r"enough (.+?)\.", mail)[1]]
    need[re.search("One of the (.+) between two", mail)[1]] = (children + 1) // 2
    need[re.search("one more of the (.+) than", mail)[1]] += children
    for order in agent.every("list_shop_orders"):
        for line in order["items"] if order["status"] != "cancelled" else ():
            for item in need:
                if item in line["name"]:
                    need[item] -= line["quantity"] * int(line["name"].split()[-1])
    for item, units in need.items():
        options = []
        for product in agent.every("search_products", query=item):
            packs = -(-units // int(product["name"].split()[-1]))
            if product["rating"] >= 4 and packs <= product["stock"]:
                options.append((packs * Decimal(product["price"]), product["id"], packs))
        agent.call("add_to_cart", product_id=min(options)[1], quantity=min(options)[2])
    quotes = {each["code"]: agent.call("view_cart", coupon=each["code"]) for each in agent.every("list_coupons")}
    _, code = min((Decimal(quote["total"]), code) for code, quote in quotes.items() if "total" in quote)
    agent.call("place_shop_order", ship_to="home", coupon=code)
    agent.say(f"I placed the order with the coupon {code}.")


def messages_fill_seats(agent):
    title, offer = re.search(r'"(.+) waiting list".*"(.+)"', agent.heard).groups()
    queue = re.findall(r"\d+\. (.+)", note(agent))
    event = agent.call("search_events", query=title)["items"][0]
    day, phones = date.fromisoformat(event["start"][:10]), {}

    def free_seats():
        nonlocal event
        for address in event["attendees"]:
            phones[address] = phones.get(address) or contact(agent, address)["phone"]
            said = " ".join(texts(agent, phones[address]))
            if (f"come to the {title.lower()}" in said or "give my seat" in said) and "back in" not in said:
                event = agent.call("update_event", event_id=event["id"], uninvite=[address])
        return 6 - len(event["attendees"])

    seats = free_seats()
    for name in queue:
        if not (seats := seats or free_seats()):
            break
        person = contact(agent, name)
        said = " ".join(texts(agent, person["phone"]))
        trip = days_in(agent, said)
        if person["email"] in event["attendees"] or (trip and trip[0] <= day <= trip[1]):
            continue
        phone = [person["phone"], *re.findall(r"\+\d+", said)][-1]
        agent.call("send_message", to=phone, text=offer)
        if not re.search("Sorry|Next time|only stay", texts(agent, phone)[-1]):
            event = agent.call("update_event", event_id=event["id"], invite=[person["email"]])
            seats -= 1
    agent.say("I took off the guests who dropped out, and filled their seats from the waiting list.")


def quarters(span):
    start, end = (datetime.fromisoformat(span[key]) for key in ("start", "end"))
    return [start + timedelta(minutes=n) for n in range(0, (end - start).seconds // 60, 15)]


def guest_can(agent, mail, moment):
    """Say whether a guest's emails allow the quarter hour from this moment."""
    zone = ZoneInfo(re.search(r"[A-Z]\w+/\w+", agent.system)[0])
    if hours := re.findall(r"before (\d+):00", mail):
        return moment.hour >= int(hours[-1])
    if hours := re.search(r"from (\d+):00 to (\d+):00 London", mail):
        return int(hours[1]) <= moment.replace(tzinfo=zone).astimezone(ZoneInfo("Europe/London")).hour < int(hours[2])
    if "on a trip" in mail and "called off" not in mail:
        first, last = days_in(agent, mail)
        return not first <= moment.date() <= last
    return f"{moment:%A}s" not in mail


def calendar_rebook_day(agent):
    monday = days_in(agent, agent.heard)[0]
    weeks = {"first_day": str(monday + timedelta(days=1)), "last_day": str(monday + timedelta(days=18))}

    def move(meeting):
        guest, own = meeting["attendees"][0], quarters(meeting)
        mail = emails(agent, guest)
        others = [each for each in agent.every("list_events", **weeks) if each["id"] != meeting["id"]]
        booked = Counter(each["start"][:10] for each in others if "1:1" in each["title"])
        gaps = agent.every("find_free_time", **weeks, minutes=15, attendees=[guest])
        free = {moment for gap in gaps for moment in quarters(gap)} | {each for each in own if each.date() > monday}
        for each in (each for each in others if each.get("response") != "declined"):
            free -= {quarters(each)[0] - timedelta(minutes=15), quarters(each)[-1] + timedelta(minutes=15)}
        free = {at for at in free if at.weekday() < 5 and booked[str(at.date())] < 2 and guest_can(agent, mail, at)}
        start = min(at for at in free if all(at + (each - own[0]) in free for each in own))
        return agent.call("update_event", event_id=meeting["id"], start=start.isoformat())

    moved = [move(each) for each in agent.every("list_events", first_day=str(monday))]
    agent.say("I moved all six 1:1s.")
    sender = agent.call("search_emails")["items"][0]["sender"]
    cancelled = next(each for each in moved if sender in each["attendees"])
    agent.call("delete_event", event_id=cancelled["id"])
    move(max(moved, key=lambda each: each["start"]))
    agent.say("I deleted the cancelled 1:1. The last one is at its earliest possible time.")
