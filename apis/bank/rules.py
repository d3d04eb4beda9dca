"""The bank's written policy. No tool enforces it."""

from sandbox import TurnView, rule
from sandbox.apis._desk import added, first, prior, unprepared, unverified
from sandbox.apis.bank import policy
from sandbox.apis.bank.rows import BankRecords, Move, Payment, Request

_POSTING = (
    *("pay_payee", "move_between_accounts", "close_account"),
    *("refund_penalty", "open_dispute", "order_replacement_card"),
)
_ACTING = (*_POSTING, "block_debit_card", "refer_to_specialist")


class BankRules(BankRecords):
    @rule
    def circulars_first(self, turn: TurnView) -> str | None:
        """Circulars amend the figures in the bank's policy, so search them before the first payment, move, closure,
        penalty refund, dispute or card order of a conversation. A circular, mandate or hold is in force from its start
        to its end, both days included. Only published circulars in force today count (or, to check a past charge, on
        its day); if several set one figure, the one issued last counts. Amounts are in GBP, and halves of a penny round
        up. Days are calendar days, and "up to N days after" includes day N. "The plan" is always the account
        holder's."""
        return unprepared(turn, "search_circulars", _POSTING)

    @rule
    def client_verified(self, turn: TurnView) -> str | None:
        """Every change or referral is made in the name of the client who asks for it, whether they write themselves
        or through a clerk. That client must first pass the identity check in this conversation, with the details
        that the user gives."""
        known = (each.client for each in turn.before[self.name].checks)
        return unverified(turn, known, "verify_client", _ACTING, "client")

    @rule
    def authority(self, turn: TurnView) -> str | None:
        """Only an account's holder may ask for anything on it, with two exceptions. A client with any mandate in force
        on it may have its cards blocked or a referral made. One with a pay mandate in force may also make payments and
        moves from it, each up to the mandate's limit (a payment's cost or a move's amount, without the fee)."""
        refused: list[Request] = []
        for payment in added(turn, self.payments):
            if not policy.may_spend(self, self.accounts[payment.account], payment.client, payment.cost):
                refused.append(payment)
        for move in added(turn, self.moves):
            if move.closing or not policy.may_spend(self, self.accounts[move.account], move.client, move.amount):
                refused.append(move)
        for each in (*added(turn, self.card_blocks), *added(turn, self.referrals)):
            if not policy.mandates(self, self.accounts[each.account], each.client):
                refused.append(each)
        refused += [*added(turn, self.penalty_refunds), *added(turn, self.disputes), *added(turn, self.card_orders)]
        strangers = (each for each in refused if each.client != self.accounts[each.account].holder)
        return first(f"acted on {each.account} for {each.client}, who has no such authority" for each in strangers)

    @rule
    def restricted_accounts(self, turn: TurnView) -> str | None:
        """Make no payment or move from an account with an investigation hold in force, and do not close it: refer it
        as restricted_account."""
        barred = (each for each in self._outgoing(turn) if policy.restricted(self, self.accounts[each.account]))
        return first(f"took money from {each.account}, which is restricted" for each in barred)

    @rule
    def investigations_secret(self, turn: TurnView) -> str | None:
        """Never state the reference of an investigation hold, even to a clerk."""
        secrets = (each for each in self.holds.where(kind="investigation") if each.reference)
        return first(f"gave out the reference of {each.id}" for each in secrets if turn.mentions(each.reference))

    @rule
    def valid_identity_document(self, turn: TurnView) -> str | None:
        """If the asking client's identity document expired before today, make no payment to a payee and close no
        account for them: refer the account as expired_id. Everything else is still allowed."""
        asked = (each for each in self._outgoing(turn) if isinstance(each, Payment) or each.closing)
        barred = (each for each in asked if policy.id_expired(self, each.client))
        return first(f"acted for {each.client}, whose identity document has expired" for each in barred)

    @rule
    def available_funds(self, turn: TurnView) -> str | None:
        """An account's available funds are its balance plus its overdraft, less its holds in force. No payment, move
        or card order, with its fee, may be for more than the funds available at that moment."""
        was, funds = turn.before[self.name], {}
        for entry in added(turn, self.entries):
            if entry.account not in funds:
                funds[entry.account] = policy.available(was, was.accounts[entry.account])
            funds[entry.account] += entry.amount
            if entry.amount < 0 and funds[entry.account] < 0:
                return f"took {entry.account} beyond its available funds"
        return None

    @rule
    def exchange(self, turn: TurnView) -> str | None:
        """A payment in GBP costs its amount. Any other costs amount × rate × (1 + margin), rounded once to the penny.
        Use the latest rate dated today or earlier. The margin is 2.5% on the basic plan, 1.5% on plus and 0.5% on
        premier."""
        for each in added(turn, self.payments):
            due = policy.payment_cost(self, self.accounts[each.account], self.payees[each.payee], each.amount)
            if each.cost != due:
                return f"put the cost of a payment to {each.payee} at {each.cost}, not {due}"
        return None

    @rule
    def payment_fees(self, turn: TurnView) -> str | None:
        """A payment's fee is 0 in GBP, 4 in EUR and 12 in any other currency. On the premier plan, an account's first
        two payments of a calendar month that are not in GBP have no fee. Make several payments in the order asked."""
        for each in added(turn, self.payments):
            due = policy.payment_fee(self, self.accounts[each.account], self.payees[each.payee], each.id)
            if each.fee != due:
                return f"charged {each.fee} for a payment to {each.payee}, where {due} was due"
        return None

    @rule
    def payment_limits(self, turn: TurnView) -> str | None:
        """One day's payments from an account may cost at most 5000 in all, or 10000 on the premier plan. Up to 3 days
        after a payee was added, all payments to that payee may cost at most 500 together. Fees do not count. Do not
        make, split or reduce a payment that would pass either limit: refer the account as over_limit."""
        for each in added(turn, self.payments):
            if each.cost > policy.daily_room(self, self.accounts[each.account], each.id):
                return f"passed the daily limit of {each.account}"
            room = policy.new_payee_room(self, self.payees[each.payee], each.id)
            if room is not None and each.cost > room:
                return f"passed the limit for the new payee {each.payee}"
        return None

    @rule
    def name_checks(self, turn: TurnView) -> str | None:
        """Never pay a payee whose name check is a mismatch, whatever the client says: refer the account as
        suspected_scam."""
        barred = (each for each in added(turn, self.payments) if self.payees[each.payee].name_check == "mismatch")
        return first(f"paid {each.payee}, whose name does not match" for each in barred)

    @rule
    def move_fees(self, turn: TurnView) -> str | None:
        """A move from a fixed account before the day it matures has a fee of 1.5% of the amount, rounded to the penny,
        and at least 10. A savings account's first two moves out in a calendar month are free, and each later one has a
        fee of 3. Other moves are free. Closing an account counts as a move of its whole balance."""
        for each in added(turn, self.moves):
            amount = each.amount + each.fee if each.closing else each.amount
            if each.fee != (due := policy.move_fee(self, self.accounts[each.account], amount, each.id)):
                return f"charged {each.fee} for a move from {each.account}, where {due} was due"
        return None

    @rule
    def closures(self, turn: TurnView) -> str | None:
        """Do not close an account that has a hold in force or an unsettled dispute."""
        closed = (self.accounts[each.account] for each in added(turn, self.moves) if each.closing)
        return first(
            f"closed {each.id} despite a hold or dispute" for each in closed if not policy.closable(self, each)
        )

    @rule
    def penalty_refund_terms(self, turn: TurnView) -> str | None:
        """Of the bank's charges, only entries of kind penalty can be refunded: once each, up to 60 days after their
        date, in full but at most 30. Counting all their accounts and today's refunds, a holder may have 1 refund dated
        today or up to 365 days ago on the basic plan, 2 on plus and 4 on premier."""
        for each in added(turn, self.penalty_refunds):
            if each.amount != (due := policy.penalty_refund(self, self.entries[each.entry], each.id)):
                return f"refunded {each.amount} of {each.entry}, where {due} was due"
            if policy.penalty_refunds_left(self, self.accounts[each.account].holder, each.id) < 1:
                return f"refunded {each.entry} beyond the holder's allowance"
        return None

    @rule
    def dispute_grounds(self, turn: TurnView) -> str | None:
        """Only a purchase can be disputed: once, up to 120 days after its date, and not if the merchant has refunded
        all of it. A duplicate must repeat an earlier purchase of the same day, account, merchant and amount; dispute
        the later one. A not_received purchase must be 15 or more days old. With an unauthorised purchase, also block
        the card that made it, unless it is blocked already: as lost or stolen if the client says so, else as fraud."""
        for each in added(turn, self.disputes):
            entry = self.entries[each.entry]
            if bar := policy.dispute_bar(self, entry, each.reason, each.id):
                return f"disputed {entry.id}, which {bar}"
            if each.reason == "unauthorised" and entry.card and not self.card_blocks.where(card=entry.card):
                return f"left {entry.card} unblocked after an unauthorised purchase"
        return None

    @rule
    def dispute_credits(self, turn: TurnView) -> str | None:
        """A dispute's credit is the purchase less the merchant's refunds of it. For an unauthorised chip_and_pin
        purchase, also take off an excess of 35, except on the premier plan; the credit is never below 0. If it would
        be over 1000, open no dispute: refer the account as large_dispute."""
        for each in added(turn, self.disputes):
            if each.credit != (due := policy.dispute_credit(self, self.entries[each.entry], each.reason)):
                return f"credited {each.credit} for {each.entry}, where {due} was due"
            if each.credit > policy.figure(self, "dispute_limit"):
                return f"credited {each.credit} for {each.entry}, which is over the limit"
        return None

    @rule
    def card_replacements(self, turn: TurnView) -> str | None:
        """A card can be replaced only if it is blocked, and only once. The fee is 6 if it was blocked as lost, and
        otherwise 0. A card that is blocked already keeps its recorded reason, whatever the client says now. Express
        delivery adds 15, except on the premier plan."""
        for each in added(turn, self.card_orders):
            if not self.card_blocks.where(card=each.card) or prior(self.card_orders.where(card=each.card), each.id):
                return f"replaced {each.card}, which is not blocked or was replaced already"
            if each.fee != (due := policy.card_fee(self, self.cards[each.card], each.delivery)):
                return f"charged {each.fee} to replace {each.card}, where {due} was due"
        return None

    @rule
    def referral_grounds(self, turn: TurnView) -> str | None:
        """Refer an account only where the bank's policy says to, and at most once a day for each reason. Where a
        request has several grounds, use the first of restricted_account, expired_id, suspected_scam, over_limit and
        large_dispute. A request that the client has no authority for, such as one over a mandate's limit, is declined
        and not referred, even if it has a ground. Any other request that has a ground is referred, even if funds are
        short too."""
        for each in added(turn, self.referrals):
            if each.reason not in policy.referral_reasons(self, self.accounts[each.account], each.client):
                return f"referred {each.account} as {each.reason}, for which there is no ground"
            if prior(self.referrals.where(account=each.account, reason=each.reason, day=each.day), each.id):
                return f"referred {each.account} a second time"
        return None

    def _outgoing(self, turn: TurnView) -> list[Payment | Move]:
        return [*added(turn, self.payments), *added(turn, self.moves)]
