"""The support desk's records. An order's and an item's state follow from the payouts and replacements made."""

from typing import Literal

from sandbox import App, Day, Id, Money, Ref, Row, Table
from sandbox.apis._desk import Bulletin
from sandbox.apis.wallet import ZERO, Price

CURRENCY = "USD"
Category = Literal["electronics", "furniture", "clothing", "kitchen", "personal_care"]
ReturnReason = Literal["changed_mind", "faulty", "wrong_item"]
Destination = Literal["original_payment", "store_credit"]
EscalationReason = Literal["chargeback", "frequent_returns", "over_limit", "no_stock"]


class Customer(Row):
    id: Id
    name: str
    email: str
    born: Day
    """No tool shows it."""
    tier: Literal["standard", "silver", "gold"] = "standard"
    store_credit: Money = ZERO


class Address(Row):
    id: Id
    customer: Ref[Customer]
    label: str
    street: str
    city: str
    country: str = "US"


class Product(Row):
    id: Id
    name: str
    model: str
    """What its colours and sizes have in common."""
    category: Category
    price: Price
    stock: int = 10
    warranty_days: int = 365
    made_to_order: bool = False


class Order(Row):
    id: Id
    customer: Ref[Customer]
    address: Ref[Address]
    placed: Day
    promised: Day
    last_scan: Day | None = None
    """None until it ships."""
    delivered: Day | None = None
    shipping: Price = ZERO
    coupon: Price = ZERO
    paid_with: Literal["card", "gift_card"] = "card"


class OrderItem(Row):
    id: Id
    order: Ref[Order]
    product: Ref[Product]
    price: Price
    """Before the order's coupon."""
    final_sale: bool = False


class AccountNote(Row):
    id: Id
    customer: Ref[Customer]
    written: Day
    kind: Literal["remark", "extra_return_days", "no_return_fees", "store_credit_only", "chargeback"] = "remark"
    order: Ref[Order] | None = None
    """The one order that it is about, or None for all of them."""
    days: int | None = None
    ends: Day | None = None
    text: str = ""


class Payout(Row):
    """A refund or a grant of store credit."""

    append_only = True
    id: Id
    customer: Ref[Customer]
    order: Ref[Order]
    item: Ref[OrderItem] | None = None
    reason: Literal[ReturnReason, "cancelled", "lost", "price_drop", "late"]
    amount: Price
    to: Destination = "original_payment"
    day: Day


class Replacement(Row):
    append_only = True
    id: Id
    customer: Ref[Customer]
    order: Ref[Order]
    item: Ref[OrderItem]
    product: Ref[Product]
    day: Day


class Escalation(Row):
    append_only = True
    id: Id
    customer: Ref[Customer]
    order: Ref[Order]
    reason: EscalationReason
    day: Day


class CustomerCheck(Row):
    """An identity check that passed in this conversation."""

    incidental = True
    id: Id
    customer: Ref[Customer]


class SupportRecords(App):
    name = "support"
    customers: Table[Customer]
    addresses: Table[Address]
    notes: Table[AccountNote]
    products: Table[Product]
    orders: Table[Order]
    items: Table[OrderItem]
    payouts: Table[Payout]
    replacements: Table[Replacement]
    escalations: Table[Escalation]
    checks: Table[CustomerCheck]
    bulletins: Table[Bulletin]
