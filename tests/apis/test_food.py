from datetime import timedelta

import pytest

PAD_THAI, ROLLS = {"dish_id": "d862"}, {"dish_id": "d690"}


@pytest.fixture
def phone(device):
    return device("food", "wallet")


def test_restaurants_are_found_by_dish_and_by_being_open(phone):
    assert [row["name"] for row in phone.search_restaurants(query="spring rolls")["items"]] == [
        "Golden Lotus",
        "Lotus Bowl",
    ]
    assert [row["name"] for row in phone.search_restaurants(query="verde", open_now=True)["items"]] == [
        "Taqueria Verde"
    ]


def test_vegan_dishes_suit_vegetarians(phone):
    assert [dish["id"] for dish in phone.get_menu(restaurant_id="rs53", diet="vegetarian")["dishes"]] == [
        "d862",
        "d690",
        "d158",
    ]


def test_an_order_costs_its_quote_and_the_tip(phone):
    wanted = {"items": [PAD_THAI, ROLLS | {"quantity": 2}], "deliver_to": "work"}
    assert phone.quote_food_order(**wanted)["total"] == "25.99"
    order = phone.place_food_order(**wanted, tip=3)
    assert phone.list_food_orders()["items"][0] == order
    assert phone.list_transactions(query="golden lotus")["items"][0]["amount"] == "-28.99"


def test_the_same_meal_listed_another_way_is_the_same_order(phone):
    other = phone.fork()
    phone.place_food_order(items=[PAD_THAI, ROLLS | {"quantity": 2}], deliver_to="work")
    other.place_food_order(
        items=[ROLLS, PAD_THAI, ROLLS], deliver_to="900 Foundry Street", deliver_at="2031-03-04T11:40"
    )
    assert phone.world.changes() == other.world.changes()


@pytest.mark.parametrize(
    ("dishes", "cause"),
    [(["d690"], "12.00"), (["d862", "d158"], "sold out"), (["d862", "d456"], "several"), (["d743"], "within 4 km")],
)
def test_an_order_that_cannot_be_served_says_why(phone, dishes, cause):
    assert cause in phone.refused("place_food_order", items=[{"dish_id": dish} for dish in dishes], deliver_to="home")


def test_a_closed_restaurant_takes_orders_for_later(phone):
    wanted = {"items": [{"dish_id": "d289", "quantity": 2}], "deliver_to": "home"}
    assert "17:00-22:30" in phone.refused("place_food_order", **wanted)
    assert phone.place_food_order(**wanted, deliver_at="2031-03-04T19:00")["deliver_at"] == "2031-03-04T19:00:00"


def test_an_order_is_cancelled_only_before_cooking_is_under_way(phone):
    order = phone.place_food_order(items=[PAD_THAI], deliver_to="work")["id"]
    phone.world.now += timedelta(minutes=5)
    assert phone.fork().cancel_food_order(order_id=order)["refunded"] == "17.99"
    phone.world.now += timedelta(minutes=1)
    assert "under way" in phone.refused("cancel_food_order", order_id=order)


def test_missing_dishes_are_refunded_once_and_only_if_recently_ordered(phone):
    assert "had 2" in phone.refused("report_missing_food", order_id="fo45", items=[ROLLS | {"quantity": 3}])
    assert "48 hours" in phone.refused("report_missing_food", order_id="fo82", items=[{"dish_id": "d243"}])
    assert phone.report_missing_food(order_id="fo45", items=[ROLLS])["refunded"] == "4.00"
    assert "already" in phone.refused("report_missing_food", order_id="fo45", items=[ROLLS])
