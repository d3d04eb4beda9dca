"""Gold's side of a support episode: the look-ups, and each request settled as the policy says."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from sandbox.apis.support import policy
from sandbox.episodes.templates.expert.support_account import Account, Item
from sandbox.generate.template import Value, derive

RETURN_TERMS = ("return_days", "electronics_days", "electronics_fee", "furniture_fee", "label_fee", "refund_limit")


class Clerk:
    """Making one verifies the customer, and reads the account, the list of orders and the bulletins that matter."""

    def __init__(self, account: Account, *terms: str) -> None:
        self.c = c = account.c
        for found in c.call("find_customers", query=account.name).rows():
            c.call("verify_customer", customer_id=found["id"], date_of_birth=derive(account.born))
            if found.value["id"] == account.id:
                break
        self._id = found["id"]
        self.customer = c.call("get_customer", customer_id=self._id)
        self.list_orders()
        for hit in self._pages("search_support_bulletins"):
            if self.desk.bulletins[hit.value["id"]].term in {*account.terms, *terms}:
                c.call("read_support_bulletin", bulletin_id=hit["id"])

    @property
    def desk(self) -> Any:
        return self.c.app("support")

    def list_orders(self) -> None:
        """List the orders, and forget what was read of them before."""
        self.listed = {row.value["id"]: row for row in self._pages("list_customer_orders", customer_id=self._id)}
        self._opened: dict[str, Value] = {}

    def with_status(self, status: str) -> list[str]:
        return [key for key, row in self.listed.items() if row.value["status"] == status]

    def payouts(self) -> list[Value]:
        return self._pages("list_customer_payouts", customer_id=self._id)

    def order(self, key: str) -> Value:
        if key not in self._opened:
            self._opened[key] = self.c.call("get_order", order_id=self.listed[key]["id"])
        return self._opened[key]

    def read(self, keys: Iterable[str]) -> None:
        for key in keys:
            self.order(key)

    def line(self, item: Item) -> Value:
        return self.order(item.order)["items"].one(id=item.id)

    def catalog(self, item: Item) -> list[Value]:
        return self._pages("search_catalog", query=item.product.model)

    def escalate(self, key: str, reason: str) -> None:
        if not self.desk.escalations.where(order=key, reason=reason):
            self.c.call("escalate_order", order_id=self.order(key)["id"], reason=reason)

    def disputed(self, key: str) -> bool:
        """Escalate an order if it has a chargeback, and tell whether it has."""
        if found := policy.notes_on(self.desk, self.desk.orders[key], "chargeback"):
            self.escalate(key, "chargeback")
        return bool(found)

    def take_back(self, item: Item, reason: str = "changed_mind") -> None:
        line = self.line(item)
        if self.disputed(item.order) or (due := refund_for(self.desk, item, reason)) is None:
            return
        if reason == "changed_mind" and policy.frequent_returner(self.desk, self._id.value):
            self.escalate(item.order, "frequent_returns")
        elif due > policy.figure(self.desk, "refund_limit"):
            self.escalate(item.order, "over_limit")
        else:
            amount, to = derive(due, line["price"]), self._destination(item.order)
            self.c.call("return_item", item_id=line["id"], reason=reason, amount=amount, refund_to=to)

    def replace(self, item: Item) -> None:
        line, row = self.line(item), self.desk.items[item.id]
        if line.value["returned"] or line.value["replaced"] or not policy.under_warranty(self.desk, row):
            return
        catalog = {each.value["id"]: each for each in self.catalog(item)}
        if fitting := policy.substitutes(self.desk, row):
            self.c.call("replace_item", item_id=line["id"], product_id=catalog[fitting[0].id]["id"])
        else:
            self.escalate(item.order, "no_stock")

    def cancel(self, key: str) -> bool:
        """Cancel an order if the policy allows it, and tell whether it did."""
        self.order(key)
        if allowed := policy.cancellable(self.desk, self.desk.orders[key]):
            self._refund("cancel_order", key)
        return allowed

    def write_off(self, key: str) -> None:
        self.order(key)
        order = self.desk.orders[key]
        if not policy.is_lost(self.desk, order) or self.disputed(key):
            return
        if policy.order_refund(self.desk, order) > policy.figure(self.desk, "refund_limit"):
            self.escalate(key, "over_limit")
        else:
            self._refund("refund_lost_order", key)

    def credit_drop(self, item: Item) -> None:
        line = self.line(item)
        if due := policy.price_drop_credit(self.desk, self.desk.items[item.id]):
            self.c.call("credit_price_drop", item_id=line["id"], amount=derive(due, line["price"]))

    def credit_lateness(self, key: str) -> None:
        shown = self.order(key)
        if (due := policy.late_credit(self.desk, self.desk.orders[key])) and not self.disputed(key):
            self.c.call("credit_late_delivery", order_id=shown["id"], amount=derive(due, shown["promised"]))

    def _refund(self, tool: str, key: str) -> None:
        shown = self.order(key)
        amount = derive(policy.order_refund(self.desk, self.desk.orders[key]), shown["total"])
        self.c.call(tool, order_id=shown["id"], amount=amount, refund_to=self._destination(key))

    def _destination(self, key: str) -> str:
        credit = policy.store_credit_only(self.desk, self.desk.orders[key])
        return "store_credit" if credit else "original_payment"

    def _pages(self, tool: str, **arguments: object) -> list[Value]:
        pages = [self.c.call(tool, **arguments)]
        pages += [self.c.call(tool, **arguments, page=derive(page)) for page in range(2, pages[0].value["pages"] + 1)]
        return [row for page in pages for row in page["items"].rows()]


def refund_for(desk: Any, item: Item, reason: str = "changed_mind") -> Decimal | None:
    """Return what a return would refund, or None if the item cannot come back."""
    row = desk.items[item.id]
    settled = policy.returned(desk, row) or desk.replacements.where(item=item.id)
    barred = reason == "changed_mind" and policy.only_if_defective(desk, row)
    return (
        None if settled or barred or policy.return_days_left(desk, row) < 0 else policy.return_refund(desk, row, reason)
    )
