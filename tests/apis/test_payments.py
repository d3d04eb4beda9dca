"""What holds across the wallet and the apps that charge it, in every fixture and after any calls."""

import json
import re
from collections import Counter
from datetime import datetime, timedelta
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sandbox.fixtures.fake import fake_world

APPS = ("wallet", "maps", "rides", "trips", "food", "shop")
PURCHASES = {
    "book_ride": {"destination": "home"},
    "tip_driver": {"ride_id": "rd78", "amount": 2},
    "book_ticket": {"departure_id": "dp63", "day": "2031-03-20"},
    "book_hotel": {"room_id": "rm29", "check_in": "2031-03-20", "check_out": "2031-03-21"},
    "place_food_order": {"items": [{"dish_id": "d862"}], "deliver_to": "work"},
    "place_shop_order": {"ship_to": "home", "coupon": "PINE10"},
}


def assert_receipts_match(world):
    wallet, _, rides, trips, food, shop = map(world.app, APPS)
    owed = Counter({ride.id: ride.fare + ride.tip - ride.refunded for ride in rides.rides})
    owed.update({row.id: row.price - row.refunded for row in (*trips.tickets, *trips.stays)})
    owed.update({order.id: order.total - order.refunded for order in food.orders})
    owed.update({order.id: order.total for order in shop.orders if not order.cancelled})
    for row in shop.returns:
        owed[row.order] -= row.refund
    paid = Counter()
    for row in wallet.transactions:
        if row.reference and row.kind in ("purchase", "refund"):
            paid[row.reference] -= row.amount
    assert paid == owed
    assert min(paid.values()) >= 0


def conserved(world):
    """Return the opening balances, the sum of all transfers, and each product's stock with what customers hold."""
    wallet, shop = world.app("wallet"), world.app("shop")
    totals = Counter({account.id: account.balance for account in wallet.accounts})
    for row in wallet.transactions:
        totals[row.account] -= row.amount
        totals["transfers"] += row.amount * (row.kind == "transfer")
    totals.update({product.id: product.stock for product in shop.products})
    for line in (line for order in shop.orders if not order.cancelled for line in order.items):
        totals[line.product_id] += line.quantity
    for row in shop.returns:
        totals[row.product_id] -= row.quantity
    return totals


def random_call(world, random):
    """Return a call that is likely to work, on few enough rows that calls compete for them."""
    wallet, _, rides, trips, food, shop = map(world.app, APPS)
    pick, tomorrow = random.choice, world.now.date() + timedelta(days=1)

    def key(table):
        return pick([row.id for row in table][-3:])

    order, meal = shop.orders[key(shop.orders)], food.orders[key(food.orders)]
    amount, card = random.randint(1, 9000) / 100, pick([None, None, key(wallet.cards)])
    stay = {"check_in": str(tomorrow), "check_out": str(tomorrow + timedelta(days=pick([1, 2])))}
    seat = {"departure_id": "dp18", "day": "2031-03-30", "cabin": "business", "fare": pick(["saver", "flex"])}
    calls = {
        "transfer_money": {"from_account_id": "ac48", "to_account_id": key(wallet.accounts), "amount": amount},
        "send_money": {"to": "c69", "amount": pick([amount, 25]), "card_id": card},
        "answer_money_request": {"request_id": key(wallet.requests), "answer": "pay"},
        "set_card_frozen": {"card_id": pick(["cd27", "cd84"]), "frozen": pick([True, False])},
        "book_ride": {"destination": pick(["home", "gym"]), "card_id": card},
        "cancel_ride": {"ride_id": key(rides.rides)},
        "tip_driver": {"ride_id": key(rides.rides), "amount": amount},
        "book_ticket": seat | {"passenger": pick(list(world.app("contacts").contacts)).id, "card_id": card},
        "cancel_ticket": {"ticket_id": key(trips.tickets)},
        "book_hotel": stay | {"room_id": "rm83", "card_id": card},
        "cancel_hotel_stay": {"stay_id": key(trips.stays)},
        "place_food_order": {"items": [{"dish_id": "d456", "quantity": 2}], "deliver_to": "home", "tip": amount},
        "cancel_food_order": {"order_id": meal.id},
        "report_missing_food": {"order_id": meal.id, "items": [{"dish_id": meal.items[0].dish_id}]},
        "add_to_cart": {"product_id": pick(["p114", "p725"]), "quantity": pick([1, 2])},
        "place_shop_order": {"ship_to": "home", "coupon": pick(["", "PINE10"]), "card_id": card},
        "cancel_shop_order": {"order_id": order.id},
        "return_product": {"order_id": order.id, "product_id": pick(order.items).product_id},
    }
    return pick(list(calls.items()))


@settings(max_examples=12, derandomize=True, deadline=None, database=None)
@given(st.randoms(use_true_random=True))
def test_money_and_stock_are_conserved_and_nothing_is_sold_twice(device, random):
    world = device(*APPS).world
    trips, before = world.app("trips"), conserved(world)
    for _ in range(150):
        world.now += timedelta(minutes=random.choice([0, 0, 1, 1, 3, 30, 900]))
        world.call(*random_call(world, random))
        seats = [(row.departure, row.day, row.seat) for row in trips.tickets if not row.cancelled]
        assert len(seats) == len(set(seats))
        suite = sorted((row.check_in, row.check_out) for row in trips.stays.where(room="rm83", cancelled=False))
        assert all(earlier[1] <= later[0] for earlier, later in pairwise(suite))
    assert conserved(world) == before
    assert_receipts_match(world)


@pytest.mark.parametrize("tool", PURCHASES)
def test_a_refused_payment_leaves_nothing_behind(device, tool):
    phone = device(*APPS)
    phone.add_to_cart(product_id="p114")
    assert "frozen" in phone.refused(tool, **PURCHASES[tool], card_id="cd84")
    assert phone.world.call(tool, PURCHASES[tool]).wrote
    assert_receipts_match(phone.world)


def test_every_total_in_the_phones_mail_was_paid_that_day(device):
    world = device("wallet", "mail").world
    ledger = {(row.party, row.day, str(-row.amount)) for row in world.app("wallet").transactions}
    receipts = {
        (email.sender_name, email.at.date(), amount)
        for email in world.app("mail").emails
        for amount in re.findall(r"\$(\d+\.\d\d)", email.body)
    }
    assert receipts and receipts <= ledger


@pytest.mark.parametrize(("size", "locale"), [(1, "en_US"), (6, "zh_CN"), (150, "en_US")])
def test_fake_receipts_match_the_wallet(device, size, locale):
    now = datetime(2031, 3, 4, 11, 40)
    assert_receipts_match(
        device(*APPS, data=json.loads(json.dumps(fake_world(APPS, size=size, locale=locale, now=now)))).world
    )


@pytest.mark.parametrize("hour", [0, 9, 23])
def test_a_fake_world_has_something_to_cancel_return_and_tip_at_any_hour(device, hour):
    now = datetime(2032, 12, 31, hour, 30)
    data = fake_world(APPS, seed=hour, size=4, now=now)
    phone = device(*APPS, data=data, now=now)
    rides, meals, orders = data["rides"]["rides"], data["food"]["orders"], data["shop"]["orders"]
    phone.cancel_ride(ride_id=rides[0]["id"])
    phone.tip_driver(ride_id=rides[1]["id"], amount=2)
    phone.cancel_food_order(order_id=meals[0]["id"])
    phone.report_missing_food(order_id=meals[1]["id"], items=meals[1]["items"])
    phone.place_food_order(items=meals[1]["items"], deliver_to="work")
    phone.cancel_shop_order(order_id=orders[0]["id"])
    phone.return_product(order_id=orders[1]["id"], product_id=orders[1]["items"][0]["product_id"])
    phone.cancel_ticket(ticket_id=data["trips"]["tickets"][0]["id"])
    phone.check_in_for_flight(ticket_id=data["trips"]["tickets"][1]["id"])
    phone.cancel_hotel_stay(stay_id=data["trips"]["stays"][0]["id"])
    assert_receipts_match(phone.world)
