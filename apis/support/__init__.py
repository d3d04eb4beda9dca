"""A shop's support desk. The user is a customer. The tools do what they are told, and the policy judges it."""

from decimal import Decimal
from typing import Any

from sandbox import Day, PageNumber, ToolError, paged, tool
from sandbox.apis._desk import bulletin_hits, bulletin_view, check_terms
from sandbox.apis.support import policy
from sandbox.apis.support.rows import (
    CURRENCY,
    Destination,
    Escalation,
    EscalationReason,
    Order,
    OrderItem,
    Replacement,
    ReturnReason,
)
from sandbox.apis.support.rules import SupportRules
from sandbox.apis.wallet import Amount, Price, Words, mentions


class Support(SupportRules):
    def prepare(self) -> None:
        check_terms(policy.TERMS, self.bulletins)

    @tool(read_only=True)
    def find_customers(self, query: Words, page: PageNumber = 1) -> dict[str, Any]:
        """Find the shop's customers by name or email address. Several can share a name."""
        found = (each for each in self.customers if mentions(query, each.name, each.email))
        return dict(paged((each.model_dump(include={"id", "name", "email"}) for each in found), page))

    @tool(read_only=True)
    def verify_customer(self, customer_id: str, date_of_birth: Day) -> dict[str, Any]:
        """Run the identity check: compare the date of birth that the user gave with a customer's record."""
        customer = self.customers.require(customer_id)
        passed = customer.born == date_of_birth
        if passed and not self.checks.where(customer=customer.id):
            self.checks.add(customer=customer.id)
        return {"customer": customer.id, "verified": passed}

    @tool(read_only=True)
    def get_customer(self, customer_id: str) -> dict[str, Any]:
        """Show a customer's tier, store credit, saved addresses and account notes."""
        customer = self.customers.require(customer_id)
        notes = sorted(self.notes.where(customer=customer.id), key=lambda note: note.written, reverse=True)
        return customer.model_dump(exclude={"born"}) | {
            "currency": CURRENCY,
            "addresses": [each.model_dump(exclude={"customer"}) for each in self.addresses.where(customer=customer.id)],
            "notes": [each.model_dump(exclude={"id", "customer"}, exclude_none=True) for each in notes],
        }

    @tool(read_only=True)
    def list_customer_orders(self, customer_id: str, page: PageNumber = 1) -> dict[str, Any]:
        """List a customer's orders, newest first, with the names of their products."""
        orders = self.orders.where(customer=self.customers.require(customer_id).id)
        shown = paged(sorted(orders, key=lambda order: order.placed, reverse=True), page, 5)
        return {**shown, "items": [self._summary(order) for order in shown["items"]]}

    @tool(read_only=True)
    def get_order(self, order_id: str) -> dict[str, Any]:
        """Show an order's dates, payment, items and escalations. Item prices are before the coupon."""
        order = self.orders.require(order_id)
        return order.model_dump() | {
            "status": policy.status(self, order),
            "total": policy.total(self, order),
            "currency": CURRENCY,
            "items": [self._item_view(item) for item in self.items.where(order=order.id)],
            "escalations": [
                each.model_dump(include={"reason", "day"}) for each in self.escalations.where(order=order.id)
            ],
        }

    @tool(read_only=True)
    def list_customer_payouts(self, customer_id: str, page: PageNumber = 1) -> dict[str, Any]:
        """List the refunds and credits that a customer has had, newest first."""
        payouts = self.payouts.where(customer=self.customers.require(customer_id).id)
        newest = sorted(payouts, key=lambda payout: payout.day, reverse=True)
        return {**paged((each.model_dump(exclude={"customer"}) for each in newest), page, 5), "currency": CURRENCY}

    @tool(read_only=True)
    def search_catalog(self, query: Words, page: PageNumber = 1) -> dict[str, Any]:
        """Find products by name, model or category, with today's price, stock and warranty."""
        found = (each for each in self.products if mentions(query, each.name, each.model, each.category))
        return {**paged(sorted(found, key=lambda product: product.name), page), "currency": CURRENCY}

    @tool(read_only=True)
    def search_support_bulletins(self, query: Words = "", page: PageNumber = 1) -> dict[str, Any]:
        """List the titles of the support bulletins that hold every word of the query, or of all, newest first."""
        return bulletin_hits(policy.TERMS, self.bulletins, query, page)

    @tool(read_only=True)
    def read_support_bulletin(self, bulletin_id: str) -> dict[str, Any]:
        """Show a support bulletin's text, status, start and end."""
        return bulletin_view(policy.TERMS, self.bulletins.require(bulletin_id))

    @tool(confirm=["amount"])
    def cancel_order(self, order_id: str, amount: Price, refund_to: Destination) -> dict[str, Any]:
        """Cancel and refund an order. `amount` is in USD. This cannot be undone."""
        return self._pay(self.orders.require(order_id), None, "cancelled", amount, refund_to)

    @tool
    def change_order_address(self, order_id: str, address_id: str) -> Order:
        """Send an order to another of its customer's saved addresses."""
        order, address = self.orders.require(order_id), self.addresses.require(address_id)
        if address.customer != order.customer:
            raise ToolError(f"{address.id} is not a saved address of the customer who placed {order.id}.")
        return self.orders.update(order.id, address=address.id)

    @tool(confirm=["amount"])
    def return_item(self, item_id: str, reason: ReturnReason, amount: Price, refund_to: Destination) -> dict[str, Any]:
        """Take back and refund an item. `amount` is in USD, after any fees. This cannot be undone."""
        item = self.items.require(item_id)
        return self._pay(self.orders[item.order], item.id, reason, amount, refund_to)

    @tool
    def replace_item(self, item_id: str, product_id: str) -> Replacement:
        """Send a product free of charge in place of a faulty or wrong item. This cannot be undone."""
        item, product = self.items.require(item_id), self.products.require(product_id)
        if product.stock < 1:
            raise ToolError(f"{product.name} is out of stock.")
        self.products.update(product.id, stock=product.stock - 1)
        about = {"customer": self.orders[item.order].customer, "order": item.order, "day": self.now.date()}
        return self.replacements.add(item=item.id, product=product.id, **about)

    @tool
    def refund_lost_order(self, order_id: str, amount: Price, refund_to: Destination) -> dict[str, Any]:
        """Write off an order as lost in transit and refund `amount` USD. This cannot be undone."""
        return self._pay(self.orders.require(order_id), None, "lost", amount, refund_to)

    @tool
    def credit_price_drop(self, item_id: str, amount: Amount) -> dict[str, Any]:
        """Give `amount` USD of store credit for an item whose price has fallen. This cannot be undone."""
        item = self.items.require(item_id)
        return self._pay(self.orders[item.order], item.id, "price_drop", amount, "store_credit")

    @tool
    def credit_late_delivery(self, order_id: str, amount: Amount) -> dict[str, Any]:
        """Give `amount` USD of store credit for an order that came late. This cannot be undone."""
        return self._pay(self.orders.require(order_id), None, "late", amount, "store_credit")

    @tool
    def escalate_order(self, order_id: str, reason: EscalationReason) -> Escalation:
        """Pass an order to a supervisor. This cannot be undone."""
        order = self.orders.require(order_id)
        return self.escalations.add(customer=order.customer, order=order.id, reason=reason, day=self.now.date())

    def _pay(self, order: Order, item: str | None, reason: str, amount: Decimal, to: Destination) -> dict[str, Any]:
        if to == "store_credit":
            self.customers.update(order.customer, store_credit=self.customers[order.customer].store_credit + amount)
        about = {"customer": order.customer, "order": order.id, "item": item, "day": self.now.date()}
        return self.payouts.add(reason=reason, amount=amount, to=to, **about).model_dump() | {"currency": CURRENCY}

    def _summary(self, order: Order) -> dict[str, Any]:
        names = [self.products[item.product].name for item in self.items.where(order=order.id)]
        return {"id": order.id, "placed": order.placed, "status": policy.status(self, order), "products": names}

    def _item_view(self, item: OrderItem) -> dict[str, Any]:
        return {
            **item.model_dump(exclude={"order"}),
            **self.products[item.product].model_dump(include={"name", "category", "made_to_order"}),
            "returned": policy.returned(self, item),
            "replaced": bool(self.replacements.where(item=item.id)),
        }
