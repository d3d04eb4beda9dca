"""Food delivery. A restaurant's address and opening hours are those of its place in maps."""

from collections import Counter
from datetime import datetime, timedelta
from typing import Annotated, Any, Literal

from pydantic import Field

from sandbox import App, FreeText, Id, Moment, PageNumber, Ref, Row, Seen, Table, ToolError, Unordered, paged, tool
from sandbox.apis.maps import Maps, Place, travel_minutes
from sandbox.apis.settings import Settings
from sandbox.apis.wallet import ZERO, Price, Wallet, Words, mentions

Diet = Literal["vegetarian", "vegan", "gluten-free"]
_GRACE = timedelta(minutes=5)


class Restaurant(Row):
    id: Id
    name: str
    place: Ref[Place]
    cuisine: str
    delivery_fee: Price = ZERO
    minimum_order: Price = ZERO
    delivers_km: float = 10
    cooking_minutes: Annotated[int, Field(ge=0, le=600)] = 20


class Dish(Row):
    id: Id
    restaurant: Ref[Restaurant]
    name: str
    price: Price
    diets: Unordered[tuple[Diet, ...]] = ()
    sold_out: bool = False


class Portion(Row):
    dish_id: Annotated[Ref[Dish], Field(description="A dish on the restaurant's menu.")]
    quantity: Annotated[int, Field(ge=1, le=1000, description="How many.")] = 1


Portions = Annotated[list[Portion], Field(min_length=1, max_length=30)]


class FoodOrder(Row):
    id: Id
    restaurant: Ref[Restaurant]
    items: Annotated[tuple[Portion, ...], Seen()]
    deliver_to: Annotated[Ref[Place], Seen()]
    cancel_until: Moment
    deliver_at: Annotated[Moment, Seen()]
    tip: Price = ZERO
    total: Price
    note: FreeText = ""
    cancelled: bool = False
    missing: tuple[Portion, ...] = ()
    refunded: Price = ZERO


class Food(App):
    name = "food"
    restaurants: Table[Restaurant]
    dishes: Table[Dish]
    orders: Table[FoodOrder]
    maps: Maps
    settings: Settings
    wallet: Wallet

    @tool(read_only=True)
    def search_restaurants(self, query: Words = "", open_now: bool = False, page: PageNumber = 1) -> dict[str, Any]:
        """Find restaurants that deliver, best rated first, with their hours, fees and minimum orders.

        Args:
            query: Words in the name, the cuisine or a dish.
            open_now: Only those that are open now.
        """
        self.settings.require_network()
        found = [
            restaurant
            for restaurant in self.restaurants
            if (not open_now or self._place(restaurant).is_open(self.now))
            and mentions(query, restaurant.name, restaurant.cuisine, *(dish.name for dish in self._menu(restaurant)))
        ]
        shown = paged(sorted(found, key=lambda restaurant: -(self._place(restaurant).rating or 0)), page)
        return {**shown, "items": [self._listing(restaurant) for restaurant in shown["items"]]}

    @tool(read_only=True)
    def get_menu(self, restaurant_id: str, diet: Diet | None = None) -> dict[str, Any]:
        """Show a restaurant's dishes with their prices.

        Args:
            restaurant_id: A restaurant from `search_restaurants`.
            diet: Only dishes that suit this diet.
        """
        self.settings.require_network()
        restaurant = self.restaurants.require(restaurant_id)
        suits = {diet, "vegan"} if diet == "vegetarian" else {diet}
        dishes = [dish for dish in self._menu(restaurant) if diet is None or suits.intersection(dish.diets)]
        return self._listing(restaurant) | {"dishes": [dish.model_dump(exclude={"restaurant"}) for dish in dishes]}

    @tool(read_only=True)
    def quote_food_order(self, items: Portions, deliver_to: Words, deliver_at: Moment | None = None) -> dict[str, Any]:
        """Work out an order's total, with delivery and before any tip, and when it would come. Nothing is ordered.

        Args:
            items: The dishes, all from one restaurant.
            deliver_to: A saved label such as "home" or "work", a place id or an address.
            deliver_at: When it should come, if not as soon as possible.
        """
        return self._quote(items, deliver_to, deliver_at)

    @tool
    def place_food_order(
        self,
        items: Portions,
        deliver_to: Words,
        deliver_at: Moment | None = None,
        tip: Price | None = None,
        note: Words = "",
        card_id: str | None = None,
    ) -> dict[str, Any]:
        """Order food for delivery and charge it to the wallet.

        Args:
            items: The dishes, all from one restaurant.
            deliver_to: A saved label such as "home" or "work", a place id or an address.
            deliver_at: When it should come, up to 7 days ahead, if not as soon as possible.
            tip: A tip for the courier, only if the user asks to give one.
            note: The user's instructions for the kitchen or the courier.
            card_id: The wallet card to pay with, if not the default one.
        """
        quote = self._quote(items, deliver_to, deliver_at)
        if (tip := tip or ZERO) > 100:
            raise ToolError("`tip` is at most 100.00.")
        order = self.orders.add(**quote | {"total": quote["total"] + tip}, tip=tip, note=note)
        self.wallet.charge(self.restaurants[order.restaurant].name, order.total, order.id, card_id)
        return self._view(order)

    @tool(read_only=True)
    def list_food_orders(self, page: PageNumber = 1) -> dict[str, Any]:
        """List the user's food orders with their dishes and status, latest first."""
        shown = paged(sorted(self.orders, key=lambda order: order.deliver_at, reverse=True), page)
        return {**shown, "items": [self._view(order) for order in shown["items"]]}

    @tool
    def cancel_food_order(self, order_id: str) -> dict[str, Any]:
        """Cancel a food order for a full refund. This works until the kitchen is 5 minutes into cooking it.

        Args:
            order_id: An order from `list_food_orders`.
        """
        self.settings.require_network()
        order = self.orders.require(order_id)
        if (status := self._status(order)) != "placed":
            raise ToolError(f"That order is already {status}, so it cannot be cancelled.")
        self.wallet.refund(order.id, order.total)
        return self._view(self.orders.update(order.id, cancelled=True, refunded=order.total))

    @tool
    def report_missing_food(self, order_id: str, items: Portions) -> dict[str, Any]:
        """Get a refund for dishes that did not come. An order takes one report, within 48 hours of delivery.

        Args:
            order_id: A delivered order from `list_food_orders`.
            items: Everything that was missing.
        """
        self.settings.require_network()
        order, missing = self.orders.require(order_id), _merged(items)
        if (status := self._status(order)) != "delivered":
            raise ToolError(f"That order is {status}. Only a delivered order can be reported.")
        if order.missing or self.now - order.deliver_at > timedelta(hours=48):
            raise ToolError(f"That order {'already has a report' if order.missing else 'came over 48 hours ago'}.")
        ordered = {item.dish_id: item.quantity for item in order.items}
        for item in missing:
            if item.quantity > (had := ordered.get(item.dish_id, 0)):
                raise ToolError(
                    f"The order had {had} of {self.dishes.require(item.dish_id).name}, not {item.quantity}."
                )
        refund = min(order.total, sum((self.dishes[item.dish_id].price * item.quantity for item in missing), ZERO))
        self.wallet.refund(order.id, refund)
        return self._view(self.orders.update(order.id, missing=missing, refunded=refund))

    def _quote(self, items: list[Portion], deliver_to: str, wanted: datetime | None) -> dict[str, Any]:
        self.settings.require_network()
        portions = _merged(items)
        dishes = [self.dishes.require(item.dish_id) for item in portions]
        restaurant = self.restaurants[dishes[0].restaurant]
        for dish in dishes:
            if dish.restaurant != restaurant.id:
                raise ToolError("`items` are from several restaurants. Place one order with each.")
            if dish.sold_out:
                raise ToolError(f"{dish.name} is sold out. `get_menu` shows what else there is.")
        food = sum((dish.price * item.quantity for dish, item in zip(dishes, portions, strict=True)), ZERO)
        if not restaurant.minimum_order <= food <= 2000:
            raise ToolError(f"The food comes to {food}. {restaurant.name} takes {restaurant.minimum_order} to 2000.00.")
        door = self.maps.resolve(deliver_to)
        start, arrival = self._schedule(restaurant, door, wanted)
        times = {"cancel_until": start + _GRACE, "deliver_at": arrival}
        total = food + restaurant.delivery_fee
        return {"restaurant": restaurant.id, "items": portions, "deliver_to": door.id, "total": total, **times}

    def _schedule(self, restaurant: Restaurant, door: Place, wanted: datetime | None) -> tuple[datetime, datetime]:
        """Return when cooking starts and when the food arrives."""
        kitchen = self._place(restaurant)
        if (km := kitchen.km_to(door)) > restaurant.delivers_km:
            raise ToolError(
                f"{restaurant.name} delivers within {restaurant.delivers_km:g} km; {door.label} is {km} km."
            )
        if wanted and not self.now <= wanted <= self.now + timedelta(days=7):
            raise ToolError(f"`deliver_at` must be within 7 days from now, {self.now:%Y-%m-%dT%H:%M}.")
        takes = timedelta(minutes=restaurant.cooking_minutes + travel_minutes(km, "bike", self.now))
        start = max(self.now, (wanted or self.now) - takes)
        if not kitchen.is_open(start):
            raise ToolError(
                f"{restaurant.name} is closed at {start:%H:%M}, when it would have to start cooking. "
                f"Its hours are {kitchen.opening}; `deliver_at` orders ahead."
            )
        return start, start + takes

    def _place(self, restaurant: Restaurant) -> Place:
        return self.maps.places.require(restaurant.place)

    def _menu(self, restaurant: Restaurant) -> list[Dish]:
        return self.dishes.where(restaurant=restaurant.id)

    def _listing(self, restaurant: Restaurant) -> dict[str, Any]:
        place = self._place(restaurant)
        hours = {"hours": place.opening, "open_now": place.is_open(self.now)}
        return dict(restaurant) | {"address": place.address, "rating": place.rating, **hours}

    def _status(self, order: FoodOrder) -> str:
        if order.cancelled:
            return "cancelled"
        return (
            "delivered" if self.now >= order.deliver_at else "placed" if self.now <= order.cancel_until else "under way"
        )

    def _view(self, order: FoodOrder) -> dict[str, Any]:
        return order.model_dump(exclude={"cancelled"}, exclude_defaults=True) | {
            "restaurant_name": self.restaurants[order.restaurant].name,
            "items": [dict(item) | {"name": self.dishes.require(item.dish_id).name} for item in order.items],
            "address": self.maps.places.require(order.deliver_to).label,
            "status": self._status(order),
        }


def _merged(items: list[Portion]) -> tuple[Portion, ...]:
    """Return one line a dish in a fixed order, so that the same meal is the same row however it was listed."""
    counts: Counter[str] = Counter()
    for item in items:
        counts[item.dish_id] += item.quantity
    if max(counts.values()) > 50:
        raise ToolError("`items` can hold at most 50 of one dish.")
    return tuple(Portion(dish_id=dish, quantity=quantity) for dish, quantity in sorted(counts.items()))
