from typing import Any

from sandbox.generate.template import Request, Slot, Stage, Value, derive, filled, template

_WRITERS = ("execute_sql", "update_rows", "insert_rows")


def _table(s: Stage, name: str) -> Any:
    return s.peek("select_rows", table=name)["rows"]


def _where(**columns: object) -> list[dict[str, object]]:
    return [{"column": column, "value": value} for column, value in columns.items()]


def _select(s: Stage, table: str, **columns: object) -> Value:
    s.call("list_tables")
    return s.call("select_rows", table=table, where=_where(**columns))["rows"]


def _customer(s: Stage, among: list[Any]) -> dict[str, str]:
    """Draw a customer, with a city where the name is not enough. Return their names by id."""
    names = [row["name"] for row in _table(s, "customers")]
    twins = [row for row in among if names.count(row["name"]) > 1]
    rows = twins if twins[1:] and s.random.random() < 0.5 else among
    options = {row["id"]: row["name"] + f" in {row['city']}" * (row in twins) for row in rows}
    vague = twins[0]["name"] if rows is twins else ""
    s.slot("customer", options, "Which customer?", asks=["which", "customer", "who", "city"], vague=vague)
    return {row["id"]: row["name"] for row in rows}


def _customer_id(s: Stage, customer: Slot, names: dict[str, str]) -> Value:
    name = names[customer.value]
    key = _select(s, "customers", name=name if customer.vague else derive(name, customer)).one(id=customer.value)["id"]
    return derive(key, key, customer)


@template("sql")
def set_price(s: Stage) -> Request:
    rows = _table(s, "products")
    options = {row["name"]: f"the {row['name']}" for row in rows}
    product = s.slot("product", options, "Which product?")
    prices = {n + 0.99: f"${n}.99" for n in range(9, 200)}
    s.slot("price", prices, "What's the new price?", asks=["price", "much"], noun="new price")

    def gold(product: Slot, price: Slot) -> None:
        s.call("list_tables")
        s.call("update_rows", table="products", values={"price": price}, where=_where(name=product))

    def amend(price: Slot) -> None:
        s.call("update_rows", table="products", values={"price": price}, where=_where(name=product))

    say = [
        "(Set|Change|Update) the price of [{product}|a product][ to {price}] in the (database|DB)",
        "The (database|DB) has the wrong price for [{product}|one product]. Fix it[, it should be {price}]",
        "Reprice [{product}|an item] in the products table[ to {price}]",
        "(Database|DB) update: {product} (is now|now costs) {price}",
    ]
    return Request(say, gold, amend=amend, again=["product"], only_by=_WRITERS, reply="The price is updated.")


@template("sql")
def enter_order(s: Stage) -> Request:
    names = _customer(s, _table(s, "customers"))
    s.slot("product", {row["name"]: f"the {row['name']}" for row in _table(s, "products")}, "Which product?")
    units = {n: f"{n} units" for n in range(2, 20)}
    s.slot("quantity", units, "How many?", asks=["many", "quantity"], noun="quantity")

    def gold(customer: Slot, product: Slot, quantity: Slot) -> None:
        row = {"customer_id": _customer_id(s, customer, names), "quantity": quantity}
        row["product_id"] = _select(s, "products", name=product).one()["id"]
        s.mention("order row", s.call("insert_rows", table="orders", rows=[row])["rows"][0])

    def amend(quantity: Slot) -> None:
        s.call("update_rows", table="orders", values={"quantity": quantity}, where=_where(id=s.topic["id"]))

    say = [
        "Add an order to the DB for {customer}: [{quantity}|several units][ of {product}]. Leave stock alone",
        "{customer} just ordered [{quantity}|several] of {product}. Add it to the orders table, nothing else",
        "New row in orders: customer {customer}, [{quantity}|a few units][ of {product}]",
    ]
    return Request(say, gold, amend=amend, again=["customer"], only_by=_WRITERS, reply="The order is entered.")


@template("sql", split="test")
def close_order(s: Stage) -> Request:
    waiting = [row["customer_id"] for row in _table(s, "orders") if row["status"] == "pending"]
    names = _customer(s, [row for row in _table(s, "customers") if waiting.count(row["id"]) == 1])
    s.slot("status", ["shipped", "cancelled"], "To which status?")

    def gold(customer: Slot, status: Slot) -> None:
        row = _select(s, "orders", customer_id=_customer_id(s, customer, names), status="pending").one()
        s.mention("order row", row)
        s.call("update_rows", table="orders", values={"status": status}, where=_where(id=row["id"]))

    def amend(status: Slot) -> None:
        s.call("update_rows", table="orders", values={"status": status}, where=_where(id=s.topic["id"]))

    say = [
        "In the (database|DB), mark the pending order for {customer} as {status}",
        "(Set|Change) the status of the pending order from {customer}[ to {status}] in the (database|DB)",
        "Orders table: the pending one for {customer} should (be|say) {status}",
    ]
    return Request(say, gold, amend=amend, again=["customer"], only_by=_WRITERS, reply="The status is updated.")


@template("sql", split="test")
def orders_worth(s: Stage) -> Request:
    s.slot("status", list(dict.fromkeys(row["status"] for row in _table(s, "orders"))))
    query = "SELECT quantity, price FROM orders JOIN products ON products.id = product_id WHERE status = '{}'"

    def gold(status: Slot) -> Value:
        s.call("list_tables")
        rows = s.call("query_sql", sql=filled(query, status))["rows"]
        worth = sum(row["quantity"] * row["price"] for row in rows.value)
        return derive(f"{worth:.2f}", rows)

    say = [
        "What are the {status} orders in the (database|DB) worth (in total|altogether)?",
        "Total value of {status} orders in the (database|DB)?",
        "(Sum|Add up) quantity times price for all {status} orders in the (database|DB)",
    ]
    only_by = ["query_sql", "select_rows", *_WRITERS, "delete_rows"]
    return Request(say, gold, again=["status"], only_by=only_by, reply="They come to ${answer}.")
