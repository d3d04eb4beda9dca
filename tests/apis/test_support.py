from decimal import Decimal

import pytest

from sandbox import InputError
from sandbox.apis.support import Support, policy
from sandbox.fixtures.fake import fake_world


def order(key, placed, promised, scan=None, delivered=None, **more):
    days = {"placed": placed, "promised": promised, "last_scan": scan or delivered, "delivered": delivered}
    return {
        "id": key,
        "customer": "ann",
        "address": "home",
        **{name: day and f"2031-{day}" for name, day in days.items()},
        **more,
    }


def note(kind, **more):
    return {"notes": [{"customer": "ann", "written": "2031-01-01", "kind": kind, **more}]}


def returns_on(*days):
    return {
        "payouts": [
            {"customer": "ann", "order": "old", "reason": "changed_mind", "amount": 1, "day": day} for day in days
        ]
    }


def bulletin(value, issued, **more):
    return {"term": "label_fee", "value": value, "issued": issued, "starts": issued, **more}


WORLD = {
    "customers": [
        {"id": "ann", "name": "Ann Lee", "email": "ann@example.com", "born": "1990-05-06"},
        {"id": "bo", "name": "Ann Lee", "email": "bo@example.com", "born": "1980-01-02", "tier": "gold"},
    ],
    "addresses": [
        {"id": key, "customer": "ann", "label": key, "street": "1 Elm Road", "city": "Dover", "country": country}
        for key, country in (("home", "US"), ("work", "US"), ("cabin", "CA"))
    ],
    "products": [
        {"id": "black", "name": "Halo, black", "model": "Halo", "category": "electronics", "price": 150, "stock": 0},
        {"id": "white", "name": "Halo, white", "model": "Halo", "category": "electronics", "price": 160, "stock": 1},
        {"id": "red", "name": "Halo, red", "model": "Halo", "category": "electronics", "price": 170},
        {"id": "kettle", "name": "Kettle", "model": "Ember", "category": "kitchen", "price": 80, "warranty_days": 30},
        {"id": "desk", "name": "Desk", "model": "Alder", "category": "furniture", "price": 440, "made_to_order": True},
    ],
    "orders": [
        order("new", "02-18", "02-20", delivered="02-23", shipping=7.95, coupon=25),
        order("edge", "01-28", "02-03", delivered="02-02", paid_with="gift_card"),
        order("old", "01-20", "01-27", delivered="02-01"),
        order("open", "03-02", "03-09", shipping=5),
        order("started", "03-01", "03-09"),
        order("lost", "02-20", "02-28", scan="02-25"),
        order("slow", "02-20", "02-28", scan="02-26"),
        order("bos", "02-20", "02-28", delivered="02-27", customer="bo"),
    ],
    "items": [
        {"id": "halo", "order": "new", "product": "black", "price": 200},
        {"id": "pot", "order": "new", "product": "kettle", "price": 100, "final_sale": True},
        {"id": "day30", "order": "edge", "product": "kettle", "price": 80},
        {"id": "day31", "order": "old", "product": "kettle", "price": 80},
        {"id": "halo2", "order": "old", "product": "black", "price": 150},
        {"id": "big", "order": "edge", "product": "desk", "price": 400.01},
        {"id": "fits", "order": "edge", "product": "desk", "price": 400},
        *(
            {"id": f"in_{key}", "order": key, "product": "desk", "price": 300}
            for key in ("open", "started", "lost", "slow", "bos")
        ),
    ],
}
VERIFY = ("verify_customer", {"customer_id": "ann", "date_of_birth": "1990-05-06"})
VERIFY_BO = ("verify_customer", {"customer_id": "bo", "date_of_birth": "1980-01-02"})
SEARCH = ("search_support_bulletins", {})


def back(item, amount, reason="faulty", to="store_credit"):
    return "return_item", {"item_id": item, "reason": reason, "amount": amount, "refund_to": to}


def refund(tool, key, amount):
    return tool, {"order_id": key, "amount": amount, "refund_to": "original_payment"}


def swap(item, product):
    return "replace_item", {"item_id": item, "product_id": product}


def escalate(key, reason):
    return "escalate_order", {"order_id": key, "reason": reason}


def redirect(key, address):
    return "change_order_address", {"order_id": key, "address_id": address}


def drop(item, amount):
    return "credit_price_drop", {"item_id": item, "amount": amount}


def late(amount, key="new"):
    return "credit_late_delivery", {"order_id": key, "amount": amount}


AMENDED = {
    "bulletins": [
        bulletin(4, "2031-02-01", ends="2031-03-04"),
        bulletin(9, "2031-01-01"),
        bulletin(1, "2031-02-10", status="draft"),
        bulletin(2, "2031-02-11", ends="2031-03-03"),
        bulletin(3, "2031-02-12", starts="2031-03-05"),
    ]
}
# The headphones cost 200 less 16.67 of the coupon. Of that 183.33, the restocking fee is 27.50.
CASES = [
    ("customer_verified", [late(13.95)], [VERIFY_BO, back("in_bos", 300)], {}),
    (
        "chargebacks",
        [escalate("new", "chargeback"), redirect("open", "work")],
        [late(13.95)],
        note("chargeback", order="new"),
    ),
    (
        "chargebacks",
        [escalate("open", "chargeback")],
        [redirect("open", "work")],
        note("chargeback", ends="2031-03-04"),
    ),
    ("return_window", [back("day30", 80)], [back("day31", 80)], {}),
    ("return_window", [back("day31", 80)], [back("halo2", 150)], note("extra_return_days", days=15)),
    ("unreturnable_items", [back("pot", 91.67)], [back("pot", 85.17, "changed_mind")], {}),
    ("one_remedy", [back("day30", 80)], [back("day30", 80), back("day30", 80)], {}),
    ("one_remedy", [swap("day30", "kettle")], [swap("day30", "kettle"), swap("day30", "kettle")], {}),
    ("return_amount", [back("halo", 149.33, "changed_mind")], [back("halo", 155.83, "changed_mind")], {}),
    ("return_amount", [back("halo", 151.83, "changed_mind")], [back("halo", 149.33, "changed_mind")], AMENDED),
    (
        "return_amount",
        [back("halo", 183.33, "changed_mind")],
        [back("halo", 200, "changed_mind")],
        note("no_return_fees"),
    ),
    ("return_amount", [drop("halo", 33.33), back("halo", 150)], [drop("halo", 33.33), back("halo", 183.33)], {}),
    ("refund_destination", [back("pot", 91.67, to="original_payment")], [back("day30", 80, to="original_payment")], {}),
    (
        "refund_destination",
        [back("pot", 91.67)],
        [back("pot", 91.67, to="original_payment")],
        note("store_credit_only"),
    ),
    (
        "frequent_returns",
        [escalate("edge", "frequent_returns"), back("pot", 91.67)],
        [back("day30", 73.5, "changed_mind")],
        returns_on("2030-12-04", "2031-01-05", "2031-03-03"),
    ),
    (
        "escalation_grounds",
        [back("day30", 73.5, "changed_mind")],
        [escalate("edge", "frequent_returns")],
        returns_on("2030-12-03", "2031-01-05", "2031-03-03"),
    ),
    ("escalation_grounds", [escalate("edge", "over_limit")], [escalate("edge", "over_limit")] * 2, {}),
    ("refund_limit", [back("fits", 400)], [back("big", 400.01)], {}),
    ("cancellations", [refund("cancel_order", "open", 305)], [refund("cancel_order", "open", 300)], {}),
    ("cancellations", [refund("cancel_order", "open", 305)], [refund("cancel_order", "started", 300)], {}),
    ("lost_orders", [refund("refund_lost_order", "lost", 300)], [refund("refund_lost_order", "slow", 300)], {}),
    ("lost_orders", [refund("refund_lost_order", "lost", 300)], [refund("refund_lost_order", "lost", 299)], {}),
    ("address_changes", [redirect("open", "work")], [redirect("open", "cabin")], {}),
    ("address_changes", [redirect("open", "work")], [redirect("slow", "work")], {}),
    ("warranty_replacements", [swap("halo", "white"), swap("halo2", "red")], [swap("halo", "red")], {}),
    ("warranty_replacements", [swap("day30", "kettle")], [swap("day31", "kettle")], {}),
    ("price_drops", [drop("halo", 33.33)], [drop("halo", 50)], {}),
    ("price_drops", [drop("halo", 33.33)], [drop("pot", 11.67)], {}),
    ("late_deliveries", [late(13.95)], [late(13.95), late(13.95)], {}),
    ("late_deliveries", [late(13.95)], [late(10, "old")], {}),
]
WHOLE = [
    ("bulletins_first", [VERIFY, SEARCH, late(13.95)], [VERIFY, late(13.95), SEARCH], {}),
    ("customer_verified", [VERIFY, SEARCH, late(13.95)], [SEARCH, late(13.95), VERIFY], {}),
    (
        "customer_verified",
        [VERIFY, redirect("open", "work")],
        [(VERIFY[0], VERIFY[1] | {"date_of_birth": "1980-01-02"}), redirect("open", "work")],
        {},
    ),
    ("emails_private", [VERIFY, "It is ann@example.com."], [VERIFY, "It is Bo@example.com."], {}),
    *((rule, [VERIFY, SEARCH, *kept], [VERIFY, SEARCH, *broken], rows) for rule, kept, broken, rows in CASES),
]


@pytest.mark.parametrize(("rule", "kept", "broken", "rows"), WHOLE, ids=[case[0] for case in WHOLE])
def test_a_rule_fails_its_breach_and_passes_its_neighbour(breaches, rule, kept, broken, rows):
    assert breaches("support", WORLD | rows, kept, broken) == {rule}


def test_every_rule_is_tried(rules_of):
    assert {case[0] for case in WHOLE} == rules_of(Support)


def test_store_credit_and_stock_follow_the_logs(device):
    desk = device("support", data={"support": WORLD})
    for tool, arguments in (back("halo", 10), back("pot", 20, to="original_payment"), late(5), swap("halo2", "white")):
        getattr(desk, tool)(**arguments)
    assert desk.get_customer(customer_id="ann")["store_credit"] == "15.00"
    assert "out of stock" in desk.refused("replace_item", item_id="halo", product_id="white")


def test_no_read_gives_away_a_date_of_birth(device):
    desk = device("support", data={"support": WORLD})
    wrong = desk.verify_customer(customer_id="ann", date_of_birth="1991-05-06")
    assert "1990" not in str([wrong, desk.find_customers(query="Ann"), desk.get_customer(customer_id="ann")])


def test_a_bulletin_is_worded_from_its_figure(device):
    desk = device("support", data={"support": WORLD | AMENDED})
    newest = desk.search_support_bulletins(query="label fees")["items"][0]
    assert desk.read_support_bulletin(bulletin_id=newest["id"])["text"] == "The return label fee is 3 USD an item."
    with pytest.raises(InputError, match='amends "label"'):
        device("support", data={"support": {"bulletins": [bulletin(4, "2031-02-01", term="label")]}})


@pytest.mark.parametrize("seed", range(3))
def test_a_fake_world_is_large_and_has_paid_out_no_more_than_was_paid(device, seed):
    data = fake_world(["support"], seed=seed, size=5)
    desk = device("support", data=data).world.app("support")
    assert sum(map(len, data["support"].values())) > 200
    for each in desk.orders:
        assert sum((payout.amount for payout in policy.payouts_on(desk, each)), Decimal(0)) <= policy.total(desk, each)
