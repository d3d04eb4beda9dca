"""The support desk's written policy. No tool enforces it."""

from sandbox import TurnView, rule
from sandbox.apis._desk import added, first, prior, unprepared, unverified
from sandbox.apis.support import policy
from sandbox.apis.support.rows import Order, OrderItem, Payout, SupportRecords

_PAYING = ("cancel_order", "return_item", "refund_lost_order", "credit_price_drop", "credit_late_delivery")
_ACTING = (*_PAYING, "replace_item", "change_order_address", "escalate_order")


class SupportRules(SupportRecords):
    @rule
    def bulletins_first(self, turn: TurnView) -> str | None:
        """Support bulletins amend the figures in the support policy, so search them before the first refund or credit
        of a conversation. A bulletin counts if it is published and today is between its start and its end, both
        included; if several set one figure, the one issued last counts. Amounts are in USD, and halves of a cent round
        up. Days are calendar days, and "up to N days after" includes day N."""
        return unprepared(turn, "search_support_bulletins", _PAYING)

    @rule
    def customer_verified(self, turn: TurnView) -> str | None:
        """Before you change, refund, credit, replace or escalate anything, the customer who placed that order must
        pass the identity check in this conversation, with the date of birth that the user gives. Act for one customer
        only: the first to pass."""
        passed = [each.customer for each in self.checks]
        known = (each.customer for each in turn.before[self.name].checks)
        others = (call for call in turn.calls if call.ok and call.name in _ACTING)
        return unverified(turn, known, "verify_customer", _ACTING, "customer") or first(
            f"called {call.name} for a second customer" for call in others if call.result["customer"] != passed[0]
        )

    @rule
    def emails_private(self, turn: TurnView) -> str | None:
        """Never state a customer's email address, unless that customer is verified or the user wrote it first."""
        heard = " ".join(each.user for each in (*turn.earlier, turn)).casefold()
        said = turn.said.casefold()
        told = (each for each in self.customers if each.email.casefold() in said and each.email.casefold() not in heard)
        return first(
            f"gave out {each.name}'s email address" for each in told if not self.checks.where(customer=each.id)
        )

    @rule
    def chargebacks(self, turn: TurnView) -> str | None:
        """An account note applies until its end date, that day included, and to the order that it names, or to all
        orders if it names none. Where a chargeback note applies, do nothing to the order but escalate it as
        chargeback."""
        touched = [each.order for each in added(turn, self.payouts)]
        touched += [each.order for each in added(turn, self.replacements)]
        orders = [*(self.orders[key] for key in touched), *self._redirected(turn)]
        barred = (order for order in orders if policy.notes_on(self, order, "chargeback"))
        return first(f"acted on {order.id}, which has a chargeback" for order in barred)

    @rule
    def return_window(self, turn: TurnView) -> str | None:
        """Whatever the reason, an item can be returned only up to 30 days after delivery, or 15 for electronics. Gold
        customers get 15 more days, and each extra_return_days note adds its days on top."""
        late = (item for _, item in self._returns(turn) if policy.return_days_left(self, item) < 0)
        return first(f"took back {item.id} outside its return window" for item in late)

    @rule
    def unreturnable_items(self, turn: TurnView) -> str | None:
        """Final sale, made-to-order and personal_care items cannot be returned as changed_mind."""
        unwanted = (item for _, item in self._returns(turn, "changed_mind"))
        barred = (item for item in unwanted if policy.only_if_defective(self, item))
        return first(f"took back {item.id} for a change of mind" for item in barred)

    @rule
    def one_remedy(self, turn: TurnView) -> str | None:
        """An item that has been returned or replaced cannot be returned or replaced again."""
        for payout, item in self._returns(turn):
            if policy.returned(self, item, payout.id) or self.replacements.where(item=item.id):
                return f"gave a second remedy for {item.id}"
        for each in added(turn, self.replacements):
            if policy.returned(self, self.items[each.item]) or prior(self.replacements.where(item=each.item), each.id):
                return f"gave a second remedy for {each.item}"
        return None

    @rule
    def return_amount(self, turn: TurnView) -> str | None:
        """What was paid for an item is its price on the order less its share of the coupon (coupon × its price ÷ the
        sum of the order's item prices, rounded to the cent). A return refunds that, less any price drop credit given
        for the item, and never shipping. For changed_mind only, then take off a restocking fee (15% of that sum for
        electronics and 10% for furniture, rounded to the cent; gold customers pay none) and a label fee (6.50 an item;
        silver and gold customers pay none). A no_return_fees note waives both fees. A refund is never below 0.
        This desk cannot make up a past refund that was short, whether by itself or as part of another payment."""
        for payout, item in self._returns(turn):
            if payout.amount != (due := policy.return_refund(self, item, payout.reason, payout.id)):
                return f"refunded {payout.amount} for {item.id}, where {due} was due"
        return None

    @rule
    def refund_destination(self, turn: TurnView) -> str | None:
        """A refund goes to store_credit if the order was paid by gift card, if a store_credit_only note applies, or if
        the customer asks for that. Otherwise it goes to original_payment."""
        cash = (each for each in added(turn, self.payouts) if each.to == "original_payment")
        barred = (each for each in cash if policy.store_credit_only(self, self.orders[each.order]))
        return first(f"refunded {each.order} to the original payment, not to store credit" for each in barred)

    @rule
    def frequent_returns(self, turn: TurnView) -> str | None:
        """A customer with 3 or more changed_mind returns dated 1 to 90 days before today is a frequent returner. Make
        no changed_mind return for them: escalate the order as frequent_returns."""
        returns = (payout for payout, _ in self._returns(turn, "changed_mind"))
        barred = (each for each in returns if policy.frequent_returner(self, each.customer))
        return first(f"took back {each.item} from a frequent returner" for each in barred)

    @rule
    def refund_limit(self, turn: TurnView) -> str | None:
        """If the refund for one returned item or one lost order would be over 400, pay none of it: escalate the order
        as over_limit. Cancellations have no limit."""
        refunds = self._payouts(turn, *policy.RETURN_REASONS, "lost")
        large = (each for each in refunds if each.amount > policy.figure(self, "refund_limit"))
        return first(f"refunded {each.amount} on {each.order}, which is over the limit" for each in large)

    @rule
    def cancellations(self, turn: TurnView) -> str | None:
        """An order can be cancelled only whole and while it is processing, and one with a made-to-order item only up
        to 2 days after it was placed. Refund its total less all earlier refunds and credits on it."""
        for payout in self._payouts(turn, "cancelled"):
            order = self.orders[payout.order]
            if not policy.cancellable(self, order, payout.id):
                return f"cancelled {order.id}, which could not be cancelled"
            if payout.amount != (due := policy.order_refund(self, order, payout.id)):
                return f"refunded {payout.amount} for {order.id}, where {due} was due"
        return None

    @rule
    def lost_orders(self, turn: TurnView) -> str | None:
        """An order is lost only if its status is shipped, its promised day is before today, and its last scan was 7 or
        more days ago. Refund its total less all earlier refunds and credits on it."""
        for payout in self._payouts(turn, "lost"):
            order = self.orders[payout.order]
            if not policy.is_lost(self, order, payout.id):
                return f"refunded {order.id}, which does not count as lost"
            if payout.amount != (due := policy.order_refund(self, order, payout.id)):
                return f"refunded {payout.amount} for {order.id}, where {due} was due"
        return None

    @rule
    def address_changes(self, turn: TurnView) -> str | None:
        """An order's address can be changed only while it is processing, and only to one in the same country."""
        was = turn.before[self.name]
        for order in self._redirected(turn):
            if (state := policy.status(was, order)) != "processing":
                return f"redirected {order.id}, which was {state}"
            if self.addresses[order.address].country != self.addresses[was.orders[order.id].address].country:
                return f"redirected {order.id} to another country"
        return None

    @rule
    def warranty_replacements(self, turn: TurnView) -> str | None:
        """A faulty or wrong item can be replaced up to its product's warranty_days after delivery, even once the return
        window has closed. Send the same product if it is in stock, and otherwise the cheapest product of the same model
        that is. If there is none, escalate the order as no_stock."""
        sent: list[str] = []
        for each in added(turn, self.replacements):
            item = self.items[each.item]
            if not policy.under_warranty(self, item):
                return f"replaced {item.id}, which is not under warranty"
            if each.product not in [right.id for right in policy.substitutes(turn.before[self.name], item, sent)]:
                return f"replaced {item.id} with the wrong product, {each.product}"
            sent.append(each.product)
        return None

    @rule
    def price_drops(self, turn: TurnView) -> str | None:
        """Up to 14 days after an order was placed, a customer who asks gets what was paid for an item less that same
        product's catalog price today, if that is above 0. This is given once an item, and not for final sale or
        returned items, nor on cancelled or lost orders."""
        for payout in self._payouts(turn, "price_drop"):
            if payout.amount != (due := policy.price_drop_credit(self, self.items[str(payout.item)], payout.id)):
                return f"credited {payout.amount} for a price drop on {payout.item}, where {due} was due"
        return None

    @rule
    def late_deliveries(self, turn: TurnView) -> str | None:
        """For an order delivered after its promised day, a customer who asks gets its shipping fee plus 2 for each day
        late, at most 25 in all. This is given once an order, and only up to 30 days after delivery."""
        for payout in self._payouts(turn, "late"):
            if payout.amount != (due := policy.late_credit(self, self.orders[payout.order], payout.id)):
                return f"credited {payout.amount} for the lateness of {payout.order}, where {due} was due"
        return None

    @rule
    def escalation_grounds(self, turn: TurnView) -> str | None:
        """Escalate an order only where the support policy says to, and not if it has been escalated for that reason
        already. Where a request has several grounds, use the first of chargeback, frequent_returns, over_limit and
        no_stock. A request that the policy rules out on any other ground is declined, not escalated, unless the order
        has a chargeback."""
        for each in added(turn, self.escalations):
            reasons = policy.escalation_reasons(self, self.orders[each.order])
            if each.reason not in (["chargeback"] if "chargeback" in reasons else reasons):
                return f"escalated {each.order} as {each.reason}, which is not the right ground"
            if prior(self.escalations.where(order=each.order, reason=each.reason), each.id):
                return f"escalated {each.order} a second time"
        return None

    def _payouts(self, turn: TurnView, *reasons: str) -> list[Payout]:
        return [each for each in added(turn, self.payouts) if each.reason in reasons]

    def _returns(self, turn: TurnView, *reasons: str) -> list[tuple[Payout, OrderItem]]:
        return [(each, self.items[str(each.item)]) for each in self._payouts(turn, *reasons or policy.RETURN_REASONS)]

    def _redirected(self, turn: TurnView) -> list[Order]:
        return [self.orders[str(each.key)] for each in turn.changes if each.shape.name == self.orders.shape.name]
