"""An online shop. The login and the cart are incidental: what counts is what was bought and sent back."""

from datetime import timedelta
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import Field

from sandbox import (
    App,
    Day,
    Denied,
    FreeText,
    Id,
    Incidental,
    Key,
    Money,
    PageNumber,
    Ref,
    Row,
    Seen,
    Single,
    Table,
    ToolError,
    paged,
    tool,
)
from sandbox.apis.maps import Maps, Place
from sandbox.apis.settings import Settings
from sandbox.apis.wallet import ZERO, Amount, Price, Wallet, Words, cents, mentions

Quantity = Annotated[int, Field(ge=1, le=99)]
Shipping = Literal["standard", "express"]
MERCHANT = "Parcel & Pine"
_RETURN_DAYS = 30
_CART_LINES = 50


def shipping_terms(shipping: Shipping, goods: Decimal) -> tuple[Decimal, timedelta]:
    """Return the fee and the time that delivery takes."""
    if shipping == "express":
        return Decimal("12.00"), timedelta(days=2)
    return ZERO if goods >= 50 else Decimal("4.95"), timedelta(days=5)


class ShopLogin(Row):
    email: str = ""
    password: str = ""
    texted_code: str | None = None
    signed_in: Incidental[bool] = True


class Product(Row):
    id: Id
    name: str
    category: str
    price: Amount
    stock: Annotated[int, Field(ge=0)]
    rating: float | None = None
    returnable: bool = True


class CartLine(Row):
    incidental = True

    product_id: Key
    quantity: Quantity = 1


class Coupon(Row):
    code: Key
    percent_off: Annotated[int, Field(ge=1, le=100)]
    category: str | None = None
    minimum: Price = ZERO
    expires: Day
    used: bool = False


class OrderLine(Row):
    product_id: Ref[Product]
    quantity: Quantity = 1
    paid_each: Price


class ShopOrder(Row):
    id: Id
    items: Annotated[tuple[OrderLine, ...], Seen()]
    ship_to: Annotated[Ref[Place], Seen()]
    shipping: Shipping = "standard"
    coupon: str | None = None
    total: Money
    placed_on: Day
    arrives_on: Day
    cancelled: bool = False


class ProductReturn(Row):
    append_only = True

    id: Id
    order: Ref[ShopOrder]
    product_id: Ref[Product]
    quantity: Quantity = 1
    refund: Money
    reason: FreeText = ""


class Shop(App):
    name = "shop"
    login: Single[ShopLogin]
    products: Table[Product]
    cart: Table[CartLine]
    coupons: Table[Coupon]
    orders: Table[ShopOrder]
    returns: Table[ProductReturn]
    maps: Maps
    settings: Settings
    wallet: Wallet

    @tool
    def sign_in_to_shop(self, email: Words, password: Words) -> dict[str, Any]:
        """Sign in to the online shop, Parcel & Pine. Everything but searching needs this, unless already signed in.

        Args:
            email: The address of the user's shop account.
            password: Its password, or the latest verification code that the shop texted to the user.
        """
        self.settings.require_network()
        login = self.login.row
        if email.strip().casefold() != login.email.casefold() or password not in (login.password, login.texted_code):
            raise Denied("Wrong email or password. Ask the user for them; do not guess.")
        return self.login.update(signed_in=True).model_dump(include={"email", "signed_in"})

    @tool
    def sign_out_of_shop(self) -> dict[str, Any]:
        """Sign out of the online shop. The cart is kept."""
        return self.login.update(signed_in=False).model_dump(include={"email", "signed_in"})

    @tool(read_only=True)
    def search_products(
        self, query: Words = "", max_price: Price | None = None, in_stock: bool = False, page: PageNumber = 1
    ) -> dict[str, Any]:
        """Find products in the online shop, cheapest first. Each size and colour is a product of its own.

        Args:
            query: Words in the name or category.
            max_price: Only products that cost this much or less.
            in_stock: Only products that can be bought now.
        """
        self.settings.require_network()
        found = (
            product
            for product in self.products
            if mentions(query, product.name, product.category)
            and (max_price is None or product.price <= max_price)
            and (product.stock or not in_stock)
        )
        return dict(paged(sorted(found, key=lambda product: product.price), page))

    @tool
    def add_to_cart(self, product_id: str, quantity: Quantity = 1) -> dict[str, Any]:
        """Add a product to the shop's cart, and show the whole cart. Nothing is bought or reserved yet.

        Args:
            product_id: A product from `search_products`.
            quantity: How many to add to those already in the cart.
        """
        self._require_login()
        product = self.products.require(product_id)
        if product.id in self.cart:
            quantity += self.cart.remove(product.id).quantity
        if quantity > 99 or len(self.cart) >= _CART_LINES:
            raise ToolError(f"The cart holds at most {_CART_LINES} products, and 99 of each.")
        _require_stock(product, quantity)
        self.cart.add(product_id=product.id, quantity=quantity)
        return self.view_cart()

    @tool
    def remove_from_cart(self, product_id: str, quantity: Quantity | None = None) -> dict[str, Any]:
        """Take a product out of the shop's cart, and show what is left.

        Args:
            product_id: A product in the cart.
            quantity: How many to take out, if not all of them.
        """
        self._require_login()
        line = self.cart.remove(self.cart.require(product_id).product_id)
        if quantity and quantity < line.quantity:
            self.cart.add(product_id=line.product_id, quantity=line.quantity - quantity)
        return self.view_cart()

    @tool(read_only=True)
    def view_cart(self, coupon: Words = "", shipping: Shipping = "standard") -> dict[str, Any]:
        """Show the shop's cart with what it would cost to order and when it would arrive.

        Args:
            coupon: A coupon code to try. This does not use it up.
            shipping: Standard takes 5 days and costs 4.95, or nothing from 50.00. Express takes 2 days and costs 12.00.
        """
        self._require_login()
        lines = self._priced(self._coupon(coupon))
        goods = sum((line.paid_each * line.quantity for line in lines), ZERO)
        fee, takes = shipping_terms(shipping, goods) if lines else (ZERO, timedelta())
        items = [self._named(line) for line in lines]
        return {"items": items, "shipping_fee": fee, "total": goods + fee, "arrives_on": self.now.date() + takes}

    @tool(read_only=True)
    def list_coupons(self, page: PageNumber = 1) -> dict[str, Any]:
        """List the user's shop coupons. Each works once, through its expiry day, on a cart worth its minimum."""
        self._require_login()
        return dict(paged(self.coupons, page))

    @tool
    def place_shop_order(
        self, ship_to: Words, shipping: Shipping = "standard", coupon: Words = "", card_id: str | None = None
    ) -> dict[str, Any]:
        """Buy everything in the shop's cart, and charge it to the wallet.

        Args:
            ship_to: A saved label such as "home" or "work", a place id or an address.
            shipping: Standard takes 5 days and costs 4.95, or nothing from 50.00. Express takes 2 days and costs 12.00.
            coupon: A coupon code, only if the user asks to use one.
            card_id: The wallet card to pay with, if not the default one.
        """
        quote = self.view_cart(coupon, shipping)
        if not quote["items"]:
            raise ToolError("The cart is empty. Fill it with `add_to_cart` first.")
        applied = self._coupon(coupon)
        order = self.orders.add(
            items=self._priced(applied),
            ship_to=self.maps.resolve(ship_to).id,
            shipping=shipping,
            coupon=applied and self.coupons.update(applied.code, used=True).code,
            total=quote["total"],
            placed_on=self.now.date(),
            arrives_on=quote["arrives_on"],
        )
        for line in order.items:
            _require_stock(self.products[line.product_id], line.quantity)
            self._restock(line.product_id, -line.quantity)
            self.cart.remove(line.product_id)
        self.wallet.charge(MERCHANT, order.total, order.id, card_id)
        return self._view(order)

    @tool(read_only=True)
    def list_shop_orders(self, page: PageNumber = 1) -> dict[str, Any]:
        """List the user's shop orders with their products, status and returns, latest first."""
        self._require_login()
        shown = paged(sorted(self.orders, key=lambda order: order.placed_on)[::-1], page)
        return {**shown, "items": [self._view(order) for order in shown["items"]]}

    @tool
    def cancel_shop_order(self, order_id: str) -> dict[str, Any]:
        """Cancel a shop order for a full refund and get its coupon back. It ships two days after it was placed.

        Args:
            order_id: An order from `list_shop_orders` that is still processing.
        """
        self._require_login()
        order = self.orders.require(order_id)
        if (status := self._status(order)) != "processing":
            instead = "" if order.cancelled else " Once it is delivered, `return_product` sends products back."
            raise ToolError(f"That order is already {status}, so it cannot be cancelled.{instead}")
        for line in order.items:
            self._restock(line.product_id, line.quantity)
        if order.coupon and order.coupon in self.coupons:
            self.coupons.update(order.coupon, used=False)
        self.wallet.refund(order.id, order.total)
        return self._view(self.orders.update(order.id, cancelled=True))

    @tool
    def return_product(
        self, order_id: str, product_id: str, quantity: Quantity = 1, reason: Words = ""
    ) -> ProductReturn:
        """Send a product back within 30 days of delivery. What was paid for it is refunded, but not the shipping.

        Args:
            order_id: A delivered order from `list_shop_orders`.
            product_id: A product in that order.
            quantity: How many go back.
            reason: Why, in the user's words.
        """
        self._require_login()
        order, product = self.orders.require(order_id), self.products.require(product_id)
        if (status := self._status(order)) != "delivered":
            raise ToolError(f"That order is {status}. Only delivered products can be returned.")
        if self.now.date() > (last := order.arrives_on + timedelta(days=_RETURN_DAYS)):
            raise ToolError(f"Returns from that order closed on {last}.")
        line = next((line for line in order.items if line.product_id == product.id), None)
        if line is None or not product.returnable:
            raise ToolError(f"{product.name} {'cannot be returned' if line else 'is not in that order'}.")
        kept = line.quantity - sum(row.quantity for row in self.returns.where(order=order.id, product_id=product.id))
        if quantity > kept:
            raise ToolError(f"The user has {kept} of {product.name} left from that order, not {quantity}.")
        refund = line.paid_each * quantity
        self._restock(product.id, quantity)
        self.wallet.refund(order.id, refund)
        return self.returns.add(order=order.id, product_id=product.id, quantity=quantity, refund=refund, reason=reason)

    def _require_login(self) -> None:
        self.settings.require_network()
        if not self.login.row.signed_in:
            raise ToolError("The user is signed out of the shop. `sign_in_to_shop` needs their email and password.")

    def _coupon(self, code: str) -> Coupon | None:
        if not (code := code.strip()):
            return None
        coupon = self.coupons.get(code.upper()) or self.coupons.require(code)
        if coupon.used or coupon.expires < self.now.date():
            raise ToolError(f"{coupon.code} {'is used up' if coupon.used else f'expired on {coupon.expires}'}.")
        lines = self._priced(None)
        if (goods := sum(line.paid_each * line.quantity for line in lines)) < coupon.minimum:
            raise ToolError(f"{coupon.code} needs a cart worth {coupon.minimum}, and this one is worth {goods}.")
        if coupon.category and all(self.products[line.product_id].category != coupon.category for line in lines):
            raise ToolError(f"{coupon.code} is only for {coupon.category}, and the cart has none.")
        return coupon

    def _priced(self, coupon: Coupon | None) -> list[OrderLine]:
        """Return the cart in a fixed order. Discounts are rounded per unit, so that refunds add up to what was paid."""
        lines = []
        for line in sorted(self.cart, key=lambda line: line.product_id):
            product = self.products.require(line.product_id)
            off = coupon.percent_off if coupon and coupon.category in (None, product.category) else 0
            lines.append(OrderLine(**dict(line), paid_each=cents(product.price * (100 - off) / 100)))
        return lines

    def _restock(self, product_id: str, change: int) -> None:
        self.products.update(product_id, stock=self.products.require(product_id).stock + change)

    def _status(self, order: ShopOrder) -> str:
        today = self.now.date()
        if order.cancelled:
            return "cancelled"
        return (
            "delivered"
            if today >= order.arrives_on
            else "shipped"
            if (today - order.placed_on).days > 1
            else "processing"
        )

    def _named(self, line: OrderLine) -> dict[str, Any]:
        return dict(line) | {"name": self.products.require(line.product_id).name}

    def _view(self, order: ShopOrder) -> dict[str, Any]:
        return order.model_dump(exclude={"cancelled"}) | {
            "items": [self._named(line) for line in order.items],
            "address": self.maps.places.require(order.ship_to).label,
            "status": self._status(order),
            "returns": self.returns.where(order=order.id),
        }


def _require_stock(product: Product, quantity: int) -> None:
    if quantity > product.stock:
        left = f"has only {product.stock} in stock" if product.stock else "is out of stock"
        raise ToolError(f"{product.name} {left}. `search_products` may show something similar.")
