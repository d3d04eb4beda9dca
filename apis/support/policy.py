"""The support policy's figures and arithmetic. `before` is a payout's id: only the payouts ahead of it then count."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import get_args

from sandbox.apis._desk import Term, covers, figures, prior
from sandbox.apis.support.rows import AccountNote, Order, OrderItem, Payout, Product, ReturnReason, SupportRecords
from sandbox.apis.wallet import ZERO, cents

RETURN_REASONS = get_args(ReturnReason)
TERMS = {
    "return_days": Term("30", "Return window", "The return window for everything but electronics is {} days."),
    "electronics_days": Term("15", "Electronics return window", "The return window for electronics is {} days."),
    "gold_days": Term("15", "Gold tier returns", "Gold customers get {} more days to return an item."),
    "electronics_fee": Term("15", "Electronics restocking fee", "The restocking fee for electronics is {}%."),
    "furniture_fee": Term("10", "Furniture restocking fee", "The restocking fee for furniture is {}%."),
    "label_fee": Term("6.50", "Return label fee", "The return label fee is {} USD an item."),
    "frequent_returns": Term("3", "Frequent returns", "A frequent returner has {} or more changed_mind returns."),
    "refund_limit": Term("400", "Refund limit", "The limit for one return or lost order refund is {} USD."),
    "price_drop_days": Term("14", "Price drops", "A price drop can be credited up to {} days after ordering."),
    "late_per_day": Term("2", "Late delivery credit", "Late delivery credit is {} USD for each day late."),
    "late_cap": Term("25", "Late delivery cap", "Late delivery credit is at most {} USD in all, shipping included."),
    "lost_days": Term("7", "Lost orders", "An order can count as lost once its last scan is {} or more days old."),
}


def figure(desk: SupportRecords, term: str, day: date | None = None) -> Decimal:
    return figures(TERMS, desk.bulletins, day or desk.now.date())[term]


def notes_on(desk: SupportRecords, order: Order, kind: str, day: date | None = None) -> list[AccountNote]:
    """Return the notes of a kind that apply to an order on a day, or today."""
    notes = desk.notes.where(customer=order.customer, kind=kind)
    day = day or desk.now.date()
    return [each for each in notes if each.order in (None, order.id) and covers(each.written, each.ends, day)]


def payouts_on(desk: SupportRecords, order: Order, before: str | None = None) -> list[Payout]:
    return [each for each in prior(desk.payouts, before) if each.order == order.id]


def status(desk: SupportRecords, order: Order, before: str | None = None) -> str:
    """Return processing, shipped, delivered, cancelled or lost."""
    for payout in payouts_on(desk, order, before):
        if payout.reason in ("cancelled", "lost"):
            return payout.reason
    return "delivered" if order.delivered else "shipped" if order.last_scan else "processing"


def returned(desk: SupportRecords, item: OrderItem, before: str | None = None) -> bool:
    payouts = payouts_on(desk, desk.orders[item.order], before)
    return any(each.item == item.id and each.reason in RETURN_REASONS for each in payouts)


def paid_for(desk: SupportRecords, item: OrderItem) -> Decimal:
    """Return an item's price less its share of the coupon."""
    subtotal = sum(each.price for each in desk.items.where(order=item.order))
    return item.price - cents(desk.orders[item.order].coupon * item.price / subtotal) if subtotal else ZERO


def total(desk: SupportRecords, order: Order) -> Decimal:
    return sum((each.price for each in desk.items.where(order=order.id)), order.shipping - order.coupon)


def return_days_left(desk: SupportRecords, item: OrderItem) -> int:
    """Return 0 on the last day for a return, and less after it or before delivery."""
    order = desk.orders[item.order]
    if not order.delivered:
        return -1
    days = figure(desk, "electronics_days" if desk.products[item.product].category == "electronics" else "return_days")
    if desk.customers[order.customer].tier == "gold":
        days += figure(desk, "gold_days")
    days += sum(note.days or 0 for note in notes_on(desk, order, "extra_return_days"))
    return int(days) - (desk.now.date() - order.delivered).days


def only_if_defective(desk: SupportRecords, item: OrderItem) -> bool:
    product = desk.products[item.product]
    return item.final_sale or product.made_to_order or product.category == "personal_care"


def frequent_returner(desk: SupportRecords, customer_id: str) -> bool:
    returns = desk.payouts.where(customer=customer_id, reason="changed_mind")
    return sum(1 <= (desk.now.date() - each.day).days <= 90 for each in returns) >= figure(desk, "frequent_returns")


def return_refund(desk: SupportRecords, item: OrderItem, reason: str, before: str | None = None) -> Decimal:
    order, category = desk.orders[item.order], desk.products[item.product].category
    drops = [each for each in payouts_on(desk, order, before) if each.item == item.id and each.reason == "price_drop"]
    value = paid_for(desk, item) - sum(each.amount for each in drops)
    day = desk.payouts[before].day if before else None
    if reason == "changed_mind" and not notes_on(desk, order, "no_return_fees", day):
        tier = desk.customers[order.customer].tier
        if category in ("electronics", "furniture") and tier != "gold":
            value -= cents(value * figure(desk, f"{category}_fee", day) / 100)
        if tier == "standard":
            value -= figure(desk, "label_fee", day)
    return max(value, ZERO)


def order_refund(desk: SupportRecords, order: Order, before: str | None = None) -> Decimal:
    """Return the refund for a cancelled or lost order."""
    return max(total(desk, order) - sum(each.amount for each in payouts_on(desk, order, before)), ZERO)


def store_credit_only(desk: SupportRecords, order: Order) -> bool:
    return order.paid_with == "gift_card" or bool(notes_on(desk, order, "store_credit_only"))


def cancellable(desk: SupportRecords, order: Order, before: str | None = None) -> bool:
    bespoke = any(desk.products[each.product].made_to_order for each in desk.items.where(order=order.id))
    return status(desk, order, before) == "processing" and not (bespoke and (desk.now.date() - order.placed).days > 2)


def is_lost(desk: SupportRecords, order: Order, before: str | None = None) -> bool:
    today = desk.now.date()
    silent = (today - (order.last_scan or today)).days >= figure(desk, "lost_days")
    return status(desk, order, before) == "shipped" and today > order.promised and silent


def under_warranty(desk: SupportRecords, item: OrderItem) -> bool:
    delivered = desk.orders[item.order].delivered
    return delivered is not None and (desk.now.date() - delivered).days <= desk.products[item.product].warranty_days


def substitutes(desk: SupportRecords, item: OrderItem, taken: Sequence[str] = ()) -> list[Product]:
    """Return what may replace an item, once these products have left the stock: several only where prices tie."""
    bought = desk.products[item.product]
    stocked = [each for each in desk.products.where(model=bought.model) if each.stock > taken.count(each.id)]
    if bought in stocked:
        return [bought]
    return [each for each in stocked if each.price == min(other.price for other in stocked)]


def price_drop_credit(desk: SupportRecords, item: OrderItem, before: str | None = None) -> Decimal:
    """Return zero where none is due."""
    order = desk.orders[item.order]
    credited = any(each.item == item.id for each in payouts_on(desk, order, before))
    too_late = (desk.now.date() - order.placed).days > figure(desk, "price_drop_days")
    if credited or too_late or item.final_sale or status(desk, order, before) in ("cancelled", "lost"):
        return ZERO
    return max(paid_for(desk, item) - desk.products[item.product].price, ZERO)


def late_credit(desk: SupportRecords, order: Order, before: str | None = None) -> Decimal:
    """Return zero where none is due."""
    if not order.delivered or order.delivered <= order.promised or (desk.now.date() - order.delivered).days > 30:
        return ZERO
    if any(each.reason == "late" for each in payouts_on(desk, order, before)):
        return ZERO
    credit = order.shipping + (order.delivered - order.promised).days * figure(desk, "late_per_day")
    return cents(min(credit, figure(desk, "late_cap")))


def escalation_reasons(desk: SupportRecords, order: Order) -> list[str]:
    """Return the reasons that an order can give. Which one is right depends on what the customer asks for."""
    items = desk.items.where(order=order.id)
    refunds = [order_refund(desk, order)] if is_lost(desk, order) else [paid_for(desk, each) for each in items]
    holds = {
        "chargeback": bool(notes_on(desk, order, "chargeback")),
        "frequent_returns": frequent_returner(desk, order.customer),
        "over_limit": any(each > figure(desk, "refund_limit") for each in refunds),
        "no_stock": not all(substitutes(desk, each) for each in items),
    }
    return [reason for reason, held in holds.items() if held]
