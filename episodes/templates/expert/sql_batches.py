"""Batch changes to a database by rules that emails amend."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Any

from sandbox.episodes.templates.expert.phone_records import Mailbox, ago, people, read_note
from sandbox.generate.template import Case, Value, derive, expert

Row = dict[str, Any]
_GOODS = ("Lamp", "Kettle", "Stool", "Mirror", "Clock", "Basket", "Vase", "Rug", "Shelf", "Tray", "Bench", "Planter")
_FIRMS = ("Alder", "Brook", "Cobalt", "Dune", "Ember", "Flint", "Grove", "Harbor", "Iris", "Juniper")

_PRICES = """\
CREATE TABLE suppliers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, parent_id INTEGER REFERENCES suppliers);
CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT NOT NULL, category TEXT NOT NULL,
  supplier_id INTEGER NOT NULL REFERENCES suppliers, price_cents INTEGER NOT NULL, repriced_on TEXT NOT NULL);
CREATE TABLE price_locks (id INTEGER PRIMARY KEY, product_id INTEGER NOT NULL REFERENCES products,
  first_day TEXT NOT NULL, last_day TEXT);"""
_STOCK = """\
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, tier TEXT NOT NULL);
CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT NOT NULL, stock INTEGER NOT NULL CHECK (stock >= 0));
CREATE TABLE invoices (id INTEGER PRIMARY KEY, customer_id INTEGER NOT NULL REFERENCES customers,
  due_on TEXT NOT NULL, amount INTEGER NOT NULL, amount_paid INTEGER NOT NULL);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER NOT NULL REFERENCES customers,
  product_id INTEGER NOT NULL REFERENCES products, quantity INTEGER NOT NULL, placed_on TEXT NOT NULL,
  status TEXT NOT NULL CHECK (status IN ('pending', 'held', 'backorder', 'shipped', 'cancelled')));"""
_SALES = """\
CREATE TABLE reps (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE deals (id INTEGER PRIMARY KEY, rep_id INTEGER NOT NULL REFERENCES reps, partner_id INTEGER REFERENCES reps,
  kind TEXT NOT NULL, dollars INTEGER NOT NULL, signed_on TEXT NOT NULL, paid_on TEXT);
CREATE TABLE refunds (id INTEGER PRIMARY KEY, deal_id INTEGER NOT NULL REFERENCES deals, dollars INTEGER NOT NULL,
  status TEXT NOT NULL CHECK (status IN ('issued', 'rejected')));
CREATE TABLE payouts (rep_id INTEGER NOT NULL REFERENCES reps, month TEXT NOT NULL, dollars INTEGER NOT NULL,
  PRIMARY KEY (rep_id, month));"""


def _numbered(c: Case, start: int, rows: Iterable[Row]) -> list[Row]:
    """Give rows ids that say nothing of their parts. Start where no figure of the rules could be taken for one."""
    listed = list(rows)
    ids = c.random.sample(range(start, start + 900), len(listed))
    return [{"id": key, **row} for key, row in zip(ids, listed, strict=True)]


def _read(c: Case, tables: Iterable[str]) -> dict[int, Value]:
    """In gold, read whole tables, and return where each id was seen. No two tables share an id."""
    c.call("list_tables")
    found = (c.call("query_sql", sql=derive(f"SELECT * FROM {table}"))["rows"] for table in tables)
    return {row.value["id"]: row["id"] for rows in found for row in rows.rows() if "id" in row.value}


def _update(c: Case, table: str, key: Value, **values: object) -> None:
    c.call("update_rows", table=table, values=values, where=[{"column": "id", "value": key}])


@expert("sql", "mail", patterns=["amended_rule", "every_except", "layered_amount", "once_only", "stale_hit"])
def reprice(c: Case) -> None:
    """A price rise with a cap, rounding and exceptions, over suppliers that own one another.

    Twin: an amendment is in force from today, or from tomorrow.
    """
    draw, mail, (boss, seller) = c.random.randint, Mailbox(c), people(c, 2)
    names = c.random.sample(_FIRMS, 5)
    firms = [f"{name} Supply" for name in names] + [f"{names[0]} Supplies Direct"]
    group, child, grandchild, second, _, _ = suppliers = _numbered(
        c, 100, ({"name": name, "parent_id": None} for name in firms)
    )
    child["parent_id"], grandchild["parent_id"] = group["id"], child["id"]
    goods = c.random.sample([f"{wood} {good}" for wood in ("Oak", "Ash", "Teak") for good in _GOODS], 36)
    products = _numbered(c, 21000, ({"name": name} for name in goods))
    for at, row in enumerate(products):
        row |= {"category": ("indoor", "garden", "office")[at // 6 % 3], "supplier_id": suppliers[at % 6]["id"]}
        row |= {"price_cents": draw(90, 1900) * 10 + 9, "repriced_on": ago(c, draw(70, 400))}
    rate, other, garden, cap, rest = draw(6, 9), draw(3, 5), draw(11, 13), draw(8, 11), draw(40, 60)
    products[9]["price_cents"] = draw(200, 500) * 10 + 9
    *locked, recent, rested = c.random.sample([row for at, row in enumerate(products) if at % 6 < 4 and at != 9], 7)
    recent["repriced_on"], rested["repriced_on"] = ago(c, rest - 1), ago(c, rest)
    terms = ((ago(c, 90), ago(c, 0)), (ago(c, 50), None), (ago(c, 0), ago(c, -60)))
    lapsed = ((ago(c, 80), ago(c, 1)), (ago(c, -3), ago(c, -70)))
    spans = zip(locked, (*terms, *lapsed), strict=True)
    locks = _numbered(c, 3000, ({"product_id": row["id"], "first_day": a, "last_day": b} for row, (a, b) in spans))
    tables = {"suppliers": suppliers, "products": products, "price_locks": locks}
    c.plant("sql.database", script=_PRICES, tables=tables)
    rules = (
        f"Here is the price rise that we agreed. Products from {group['name']}, or any supplier under it at any level, "
        f"go up {rate}%. Those from {second['name']} go up {other}%. Round each new price up to a multiple of 10 "
        f"cents. After that, cut any rise back to a limit of ${cap + 4}. Leave out products with a price lock that "
        "covers the day of the change; a lock with no last day runs on. Also leave out any repriced fewer than 30 "
        "days before. Set repriced_on for those that you change."
    )
    mail.receive(boss, 15, "Price rise", rules)
    changes = f"The board had two comments on the plan. Make the limit ${cap}, and leave out all office products."
    mail.receive(boss, 11, "Re: Price rise", changes)
    back = f"I talked the board round, in part. Office products go up after all, except those from {child['name']} "
    mail.receive(boss, 6, "Board follow-up", f"{back}itself. And make the 30 days {rest} days.")
    mail.receive(seller, 4, "Re: Price rise", f"Speaking for sales, I'd much prefer {rate - 2}% for {group['name']}.")
    request = c.words(
        "(Please apply|It's time to apply) the price rise in the database today, as {boss} has set it out by email. "
        "Only {boss.first} decides on prices. (I think|As I recall,) the limit is ${cap} a product, but do check.",
        boss=boss,
        cap=cap + 4,
    )
    since = ago(c, c.twin(0, -1))
    freight = f"Freight has gone up again, I'm afraid. For changes made on or after {since}, garden products from "
    mail.receive(boss, 2, "Freight", f"{freight}{second['name']} go up {garden}% instead.")

    c.user(request)
    mail.read(sender=str(boss))
    seen = _read(c, tables)
    rates = {group["id"]: rate, child["id"]: rate, grandchild["id"]: rate, second["id"]: other}
    for row in products:
        kind, old = (row["supplier_id"], row["category"]), row["price_cents"]
        if kind[0] in rates and kind != (child["id"], "office") and row not in (*locked[:3], recent):
            percent = garden if kind == (second["id"], "garden") and since == ago(c, 0) else rates[kind[0]]
            new = min(-(-old * (100 + percent) // 1000) * 10, old + 100 * cap)
            _update(c, "products", seen[row["id"]], price_cents=derive(new), repriced_on=ago(c, 0))
    c.reply("The prices are raised.")


def _allocated(orders: Sequence[Row], stock: dict[int, int], gold: Sequence[int], reserve: int) -> dict[int, str]:
    """Return each order's status, and take what ships out of `stock`."""
    statuses = {}
    for row in sorted(orders, key=lambda row: (row["customer_id"] not in gold, row["placed_on"])):
        ships = stock[row["product_id"]] - row["quantity"] >= (0 if row["customer_id"] in gold else reserve)
        stock[row["product_id"]] -= row["quantity"] if ships else 0
        statuses[row["id"]] = "shipped" if ships else "backorder"
    return statuses


@expert("sql", "mail", patterns=["amended_rule", "every_except", "layered_amount", "event", "pressure"])
def allocate_stock(c: Case) -> None:
    """Orders compete for stock in a set order, around credit holds. Then a delivery and a cancellation arrive.

    Twin: a customer's waiver of the credit hold ends today, or ended yesterday.
    """
    draw, mail, (boss, seller) = c.random.randint, Mailbox(c), people(c, 2)
    tiers = zip(c.random.sample(_FIRMS, 8), ("gold",) * 3 + ("standard",) * 5, strict=True)
    customers = _numbered(c, 1000, ({"name": f"{name} Stores", "tier": tier} for name, tier in tiers))
    _, waived, demoted, debtor, edge, settled, promoted, _ = customers
    grace, reserve = draw(40, 50), draw(4, 8)
    bills = ((waived, grace + 9, 0), (debtor, grace + 1, 385), (edge, grace, 0), (settled, 80, 400), (promoted, 33, 0))
    owing = ({"customer_id": who["id"], "due_on": ago(c, days), "amount_paid": paid} for who, days, paid in bills)
    invoices = _numbered(c, 7000, (row | {"amount": 400} for row in owing))
    products = _numbered(c, 3000, ({"name": name, "stock": draw(24, 36)} for name in c.random.sample(_GOODS, 3)))
    orders = _numbered(c, 51000, ({"placed_on": ago(c, days)} for days in c.random.sample(range(1, 30), 24)))
    for at, row in enumerate(orders):
        row |= {"customer_id": customers[at % 8]["id"], "product_id": products[at % 3]["id"], "quantity": draw(2, 14)}
        row["status"] = "pending" if at < 20 else c.random.choice(("shipped", "cancelled"))
    tables = {"customers": customers, "products": products, "invoices": invoices, "orders": orders}
    c.plant("sql.database", script=_STOCK, tables=tables)
    rules = (
        "This is how we allocate stock. An order becomes 'held' if its customer has an invoice that is not fully paid "
        "and is more than 30 days past due. Take the other orders one at a time: gold customers first, and within "
        f"each tier the oldest first. If the whole order can go and leave at least {reserve} in stock, mark it "
        "'shipped' and take it off the stock. If not, mark it 'backorder' and go on to the next."
    )
    mail.receive(boss, 25, "Stock allocation", rules)
    softer = f"Finance has agreed to ease up a little. The 30 days become {grace} days, and gold customers may take "
    mail.receive(boss, 17, "Re: Stock allocation", f"{softer}the stock down to zero.")
    swap = (
        f"The tier review is done, but don't edit the customers table yet. When allocating, treat {promoted['name']} "
    )
    mail.receive(boss, 8, "Tier review", f"{swap}as gold and {demoted['name']} as standard.")
    mail.receive(
        seller, 2, "Stock allocation", f"They have promised me a check, so please don't hold {debtor['name']}."
    )
    request = c.words(
        "(Please run|Time to run) the stock allocation on all pending orders in the database, by the rules that {boss} "
        "has emailed. Nobody else can change those. {seller.first} says {debtor} should be fine to ship now.",
        boss=boss,
        seller=seller,
        debtor=debtor["name"],
    )
    delivered = [draw(12, 22) for _ in products]
    until = ago(c, c.twin(0, 1))
    waiver = f"I had a long call with their finance people. Don't hold orders from {waived['name']} in any run up to "
    mail.receive(boss, 12, waived["name"], f"{waiver}and including {until}.")
    held = [debtor["id"], *([waived["id"]] if until < ago(c, 0) else [])]
    gold = [customers[0]["id"], waived["id"], promoted["id"]]
    stock = {row["id"]: row["stock"] for row in products}

    def write(statuses: Mapping[int, str], before: Mapping[int, int], source: Value) -> None:
        for status in dict.fromkeys(statuses.values()):
            keys = derive([key for key in statuses if statuses[key] == status])
            where = [{"column": "id", "operator": "in", "value": keys}]
            c.call("update_rows", table="orders", values={"status": status}, where=where)
        for key in (key for key in stock if stock[key] != before[key]):
            _update(c, "products", seen[key], stock=derive(stock[key], source))

    c.user(request)
    rule, seen, before = mail.read(sender=str(boss))[0], _read(c, tables), dict(stock)
    statuses = _allocated([row for row in orders[:20] if row["customer_id"] not in held], stock, gold, reserve)
    write({row["id"]: "held" for row in orders[:20]} | statuses, before, rule)
    c.reply("The allocation is done.")
    waiting = [row for row in orders if statuses.get(row["id"]) == "backorder"]
    c.user(
        f"{boss.first} has just emailed some news. Enter it, then run the backorders by the same rules.", hours_later=2
    )
    counts = ", ".join(f"{row['name']} {count}" for row, count in zip(products, delivered, strict=True))
    news = f"The truck has been, and none of this is in the database yet. Units delivered: {counts}. Of the "
    news += f"{products[0]['name']} units, 3 are broken and must not go into stock."
    mail.arrive(boss, "Delivery", news + "".join(f" Order {row['id']} is cancelled." for row in waiting[:1]))
    source, before = mail.read(sender=str(boss), since=c.now.date())[-1], dict(stock)
    for row, count in zip(products, (delivered[0] - 3, *delivered[1:]), strict=True):
        stock[row["id"]] += count
    shipped = {
        key: status for key, status in _allocated(waiting[1:], stock, gold, reserve).items() if status == "shipped"
    }
    write({row["id"]: "cancelled" for row in waiting[:1]} | shipped, before, source)
    c.reply("The news is entered and the backorders are run.")


@expert("sql", "mail", "notes", split="test", patterns=["layered_amount", "amended_rule", "every_except", "goal"])
def commissions(c: Case) -> None:
    """A month's commissions, rounded by deal, with splits, refunds, a bonus and a cap. Then a deal changes hands.

    Twin: a new rate starts on the day when a large deal was signed, or a day later.
    """
    draw, mail, (boss, *sellers) = c.random.randint, Mailbox(c), people(c, 10)
    reps = _numbered(c, 80100, ({"name": str(each)} for each in sellers))
    last = ago(c, c.now.day)
    first, month = last.replace(day=1), f"{last:%Y-%m}"
    deals = _numbered(c, 61000, ({"kind": c.random.choice(("new", "new", "renewal"))} for _ in range(40)))
    edges = {30: first, 31: last, 32: first - timedelta(days=1), 33: last + timedelta(days=1), 34: None, 35: None}
    for at, row in enumerate(deals):
        row |= {"rep_id": reps[at % 9]["id"], "partner_id": reps[(at + 4) % 9]["id"] if at % 5 == 4 else None}
        row |= {"dollars": draw(2000, 14000), "signed_on": first - timedelta(days=draw(2, 50))}
        row["paid_on"] = edges.get(at, first + timedelta(days=draw(0, 27)))
    deals[0] |= {"kind": "new", "dollars": draw(9000, 12000)}
    deals[9]["dollars"], deals[18]["dollars"], deals[27]["dollars"], deals[36]["dollars"] = 2140, 2575, 2310, 2890
    deals[2] |= {"kind": "new", "dollars": draw(60000, 70000)}
    returned = ((3, "issued"), (3, "issued"), (14, "issued"), (5, "rejected"), (16, "issued"), (32, "issued"))
    refunds = _numbered(
        c, 3000, ({"deal_id": deals[at]["id"], "dollars": draw(200, 900), "status": status} for at, status in returned)
    )
    earlier = f"{first - timedelta(days=1):%Y-%m}"
    payouts = [{"rep_id": rep["id"], "month": earlier, "dollars": draw(600, 2400)} for rep in reps]
    payouts.append({"rep_id": reps[8]["id"], "month": month, "dollars": draw(900, 1900)})
    tables = {"reps": reps, "deals": deals, "refunds": refunds, "payouts": payouts}
    c.plant("sql.database", script=_SALES, tables=tables)
    new, renewal, target, bonus, cap = draw(5, 6), draw(2, 3), draw(24, 30) * 1000, draw(2, 4) * 100, draw(30, 34) * 100
    body = (
        "A deal counts in the month when the customer paid. Its value is its dollars less its issued refunds. If it "
        "has a partner, the rep is credited with 60% of the value and the partner with 40%.\n"
        f"Commission is {new}% of the credit on new deals and {renewal}% on renewals, rounded down to a dollar for "
        f"each person on each deal.\nAnyone whose credits for the month reach ${target} gets a bonus of ${bonus}.\n"
        f"A month's payout, bonus included, is at most ${cap}.\n{boss} can amend this plan by email."
    )
    c.plant("notes.notes", title="Commission plan", body=body, edited=c.now.replace(hour=7) - timedelta(days=200))
    changes = f"Two changes to the plan, from the {last:%B} commissions on. Renewals no longer count toward the bonus "
    mail.receive(boss, 20, "Commission changes", f"{changes}target, and shared deals are split 50/50.")
    back = "The team made a fair case at the meeting. Shared deals go back to the old split. And the bonus is now paid "
    mail.receive(boss, 9, "After the team meeting", f"{back}on top of the cap, both from {last:%B} on.")
    mail.receive(sellers[1], 4, "Re: Commission changes", "I hear that renewals count toward the bonus again. Great!")
    request = c.words(
        '(Please work out|I need) the commissions for {day:%B %Y}, by my note "Commission plan". Add one row to '
        "payouts for each rep, with the month as {month}. If a rep already has a row for that month, leave it alone.",
        day=last,
        month=month,
    )
    since = deals[0]["signed_on"] + timedelta(days=c.twin(0, 1))
    rise = f"To reward the push for new customers, new deals signed on or after {since} earn {new + 2}%."
    mail.receive(boss, 14, "New business", rise)

    def payout(rep: int) -> int:
        earned = toward_bonus = 0
        for row in deals:
            if rep in (row["rep_id"], row["partner_id"]) and row["paid_on"] and first <= row["paid_on"] <= last:
                lost = [
                    each["dollars"] for each in refunds if (each["deal_id"], each["status"]) == (row["id"], "issued")
                ]
                share = 40 if rep == row["partner_id"] else 60 if row["partner_id"] else 100
                cents = (row["dollars"] - sum(lost)) * share
                rate = renewal if row["kind"] == "renewal" else new + 2 if row["signed_on"] >= since else new
                earned += cents * rate // 10_000
                toward_bonus += cents if row["kind"] == "new" else 0
        return min(earned, cap) + (bonus if toward_bonus >= 100 * target else 0)

    c.user(request)
    rule = read_note(c, "Commission plan")
    mail.read(sender=str(boss))
    seen = _read(c, tables)
    rows = [{"rep_id": seen[rep["id"]], "month": month, "dollars": derive(payout(rep["id"]), rule)} for rep in reps[:8]]
    c.call("insert_rows", table="payouts", rows=rows)
    c.wish(
        f"I've just learned that deal {deals[3]['id']} was shared: {sellers[6]} was the partner on it. Please record "
        "that, and correct the payouts that you added."
    )
    deals[3]["partner_id"] = reps[6]["id"]
    _update(c, "deals", seen[deals[3]["id"]], partner_id=seen[reps[6]["id"]])
    for rep in (reps[3], reps[6]):
        where = [{"column": "rep_id", "value": seen[rep["id"]]}, {"column": "month", "value": month}]
        c.call("update_rows", table="payouts", values={"dollars": derive(payout(rep["id"]), rule)}, where=where)
    c.reply("The deal and the payouts are corrected.")
