from datetime import datetime, timedelta
from decimal import Decimal

from sandbox.generate.template import Request, Slot, Stage, Value, derive, template

_PORTIONS = {2: ["2 portions", "two portions"], 3: ["3 portions", "three servings"], 4: ["4 portions", "4 servings"]}


def door(s: Stage) -> Slot:
    """Draw where a delivery goes."""
    options = {"home": ["my home", "my home address"], "work": ["work", "my work address"]}
    return s.slot("door", options, "Where should it go?", asks=["where", "address"])


def _main_dish(s: Stage) -> None:
    """Draw a restaurant that is open, and one of its two look-alike main dishes."""
    food, places = s.app("food"), s.app("maps").places
    restaurant = s.pick(each for each in food.restaurants if places[each.place].is_open(s.now))
    mains = [
        each.name for each in food.dishes.where(restaurant=restaurant.id) if each.price >= restaurant.minimum_order
    ]
    s.slot("restaurant", [restaurant.name])
    s.slot("dish", {name: name.lower() for name in mains}, "Which dish?", asks=["dish", "what"], noun="dish")


def _menu(s: Stage, restaurant: Slot) -> Value:
    return s.call("get_menu", restaurant_id=s.call("search_restaurants", query=restaurant).one(name=restaurant)["id"])


@template("food")
def order(s: Stage) -> Request:
    _main_dish(s)
    portions = s.slot("portions", {1: ["1 portion", "one serving"]} | _PORTIONS)
    door(s)

    def gold(restaurant: Slot, dish: Slot, portions: Slot, door: Slot) -> None:
        row = _menu(s, restaurant)["dishes"].one(name=dish)
        items = [{"dish_id": derive(row["id"], dish), "quantity": portions}]
        s.mention("food order", s.call("place_food_order", items=items, deliver_to=door))

    def amend(restaurant: Slot, dish: Slot, door: Slot) -> None:
        s.call("cancel_food_order", order_id=s.topic["id"])
        gold(restaurant, dish, portions, door)

    say = [
        "(Order|Get me) {portions} of [{dish}|one of the mains] from {restaurant}, delivered to {door}",
        "Have {restaurant} (send|deliver) {portions} of [{dish}|a main dish] to [{door}|one of my addresses]",
        "I'm (hungry|starving). {restaurant}, {portions} of {dish}, to {door}",
        "Get {portions} of {dish} from {restaurant} delivered to [{door}|one of my saved addresses]",
    ]
    return Request(say, gold, amend=amend, only_by=["place_food_order"], reply="It's ordered.")


@template("food")
def report_missing(s: Stage) -> Request:
    food = s.app("food")
    recent = [each for each in food.orders if timedelta() < s.now - each.deliver_at < timedelta(hours=46)]
    last = s.pick(sorted(recent, key=lambda each: each.deliver_at)[-1:])
    s.require(not (last.missing or last.cancelled))
    names = {item.dish_id: food.dishes[item.dish_id].name for item in last.items}
    s.slot(
        "dish", {name: f"the {name.lower()}" for name in names.values()}, "What was missing?", asks=["what", "which"]
    )

    def gold(dish: Slot) -> None:
        row = s.call("list_food_orders").one(id=last.id)
        items = [{"dish_id": derive(row["items"].one(name=dish)["dish_id"], dish)}]
        s.call("report_missing_food", order_id=row["id"], items=items)

    say = [
        "My last food delivery came without [{dish}|one dish]. (Get me a refund|Report it)",
        "Report [{dish}|an item] missing from my last food delivery",
        "They forgot [{dish}|something] in my last food delivery, (get that refunded|I want a refund for it)",
    ]
    return Request(say, gold, only_by=["report_missing_food"], reply="It's reported and refunded.")


@template("food", split="test")
def order_vegan_ahead(s: Stage) -> Request:
    s.slot("restaurant", [each.name for each in s.app("food").restaurants], "From which restaurant?", noun="restaurant")
    s.day(last=6)
    s.time(first=13, last=21, step=15)
    door(s)

    def gold(restaurant: Slot, day: Slot, time: Slot, door: Slot) -> None:
        row = _menu(s, restaurant)["dishes"].one(lambda dish: "vegan" in dish["diets"])
        moment = derive(datetime.combine(day.value, time.value), day, time)
        s.call("place_food_order", items=[{"dish_id": row["id"]}], deliver_to=door, deliver_at=moment)

    say = [
        "Pre-order the vegan dish from {restaurant} for [{day}|another day][ at {time}], delivered to {door}",
        "Schedule a delivery of one vegan dish from {restaurant} to [{door}|one of my addresses], {day}[ at {time}]",
        "Order whatever's vegan at {restaurant}, one portion, for {day}[ at {time}], to {door}",
    ]
    return Request(say, gold, again=["day"], only_by=["place_food_order"], reply="It's scheduled.")


@template("food", split="test")
def price_delivered(s: Stage) -> Request:
    _main_dish(s)
    s.slot("portions", _PORTIONS)
    where = s.pick(("my home", "work"))  # `quote_food_order` wants an address, though the fee is the same for all

    def gold(restaurant: Slot, dish: Slot, portions: Slot) -> Value:
        menu = _menu(s, restaurant)
        price, fee = menu["dishes"].one(name=dish)["price"], menu["delivery_fee"]
        total = Decimal(str(price.value)) * portions.value + Decimal(str(fee.value))
        return derive(f"{total:.2f}", price, fee, dish)

    say = [
        "How much (is|for) {portions} of {dish} from {restaurant}, (with|including) delivery to " + f"{where}?",
        "What would {portions} of {dish} from {restaurant} cost, delivered to " + f"{where}?",
        "Don't order yet, but what's the total for {portions} of {dish} from {restaurant}, sent to " + f"{where}?",
    ]
    return Request(say, gold, again=["dish", "portions"], reply="It comes to ${answer}.")
