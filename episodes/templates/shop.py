from sandbox.episodes.templates.food import door
from sandbox.generate.template import Request, Slot, Stage, derive, template


def _called(name: str) -> str:
    """Turn "Kettle, navy" into "the navy kettle"."""
    kind, _, colour = name.partition(", ")
    return f"the {colour} {kind.lower()}"


def _pairs(s: Stage, least: int) -> dict[str, list[str]]:
    """Return the kinds of product that are in stock in several colours, provided that the cart is empty."""
    s.require(not list(s.app("shop").cart))
    kinds: dict[str, list[str]] = {}
    for product in s.app("shop").products:
        if product.stock >= least:
            kinds.setdefault(product.name.partition(",")[0].lower(), []).append(product.name)
    return {kind: names for kind, names in kinds.items() if names[1:]}


@template("shop")
def buy(s: Stage) -> Request:
    kind, names = s.pick(_pairs(s, 4).items())
    options = {name: _called(name) for name in names}
    s.slot("product", options, "Which color?", asks=["which", "color", "colour"], vague=f"the {kind}")
    count = s.slot("count", {1: ["1", "one"], 2: ["2", "two"], 3: ["3", "three"]})
    door(s)
    shipping = s.pick(("standard", "express"))

    def gold(product: Slot, count: Slot, door: Slot) -> None:
        row = s.call("search_products", query=kind).one(name=product)
        s.call("add_to_cart", product_id=derive(row["id"], product), quantity=count)
        s.mention("shop order", s.call("place_shop_order", ship_to=door, shipping=shipping))

    def amend(product: Slot, door: Slot) -> None:
        s.call("cancel_shop_order", order_id=s.topic["id"])
        gold(product, count, door)

    speed = s.pick(("", ", standard shipping")) if shipping == "standard" else s.pick((", express", " by express"))
    say = [
        "(Buy|Order) {count} of {product} and ship to [{door}|one of my addresses]" + speed,
        "Order {product} from the shop, quantity {count}, to {door}" + speed,
        "Buy me {count} of {product} online, delivered to [{door}|one of my saved addresses]" + speed,
    ]
    return Request(say, gold, amend=amend, only_by=["place_shop_order"], reply="It's ordered.")


@template("shop", follows="shop order")
def cancel_it(s: Stage) -> Request:
    say = [
        "(Actually, cancel|Cancel) that order",
        "(Changed my mind|On second thought|Too expensive), cancel (it|the order)",
        "Undo that (order|purchase)",
        "I found it cheaper elsewhere, cancel (it|that order)",
    ]

    def gold() -> None:
        s.call("cancel_shop_order", order_id=s.topic["id"])

    return Request(say, gold, only_by=["cancel_shop_order"], reply="It's cancelled and refunded.")


@template("shop")
def send_back(s: Stage) -> Request:
    shop = s.app("shop")
    kept = [each for each in shop.orders if each.arrives_on <= s.now.date() and not shop.returns.where(order=each.id)]
    order = s.pick(kept)
    name, bought = shop.products[order.items[0].product_id].name, order.items[0].quantity
    quantity = s.random.randint(1, bought)
    one = _called(name) if bought == 1 else _called(name).replace("the", ("one", "both units of the")[quantity - 1], 1)
    s.slot("product", {name: one})

    def gold(product: Slot) -> None:
        delivered = s.call("list_shop_orders")
        row = delivered.one(lambda row: row["items"][0]["name"] == product.value, status="delivered")
        s.call(
            "return_product", order_id=row["id"], product_id=row["items"][0]["product_id"], quantity=derive(quantity)
        )

    say = [
        "(Return|Send back) {product}( I bought| that I ordered|)",
        "I (want|need) to return {product}, (wrong color|not what I expected|changed my mind)",
        "Start a return for {product}",
        "Return {product} and get me a refund",
    ]
    return Request(say, gold, only_by=["return_product"], reply="The return is made and refunded.")


@template("shop", split="test")
def cheapest_with_coupon(s: Stage) -> Request:
    s.slot("kind", list(_pairs(s, 1)))
    door(s)

    def gold(kind: Slot, door: Slot) -> None:
        found = s.call("search_products", query=kind)
        row = found.one(price=found["items"][0]["price"])
        coupon = s.call("list_coupons").one(lambda row: row["expires"] >= str(s.now.date()), used=False)
        s.call("add_to_cart", product_id=row["id"])
        s.call("place_shop_order", ship_to=door, coupon=coupon["code"])

    say = [
        "(Buy|Order) the cheapest {kind} with my coupon, ship to [{door}|one of my addresses]",
        "Order the {kind} in whichever color is cheapest, to {door}. Use a coupon that still works",
        "Use my (shop |)coupon to buy the cheapest {kind} and send it to [{door}|one of my saved addresses]",
    ]
    return Request(say, gold, only_by=["place_shop_order"], reply="It's ordered, with your coupon.")
