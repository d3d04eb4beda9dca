"""A bank's back office. The user is a client or a branch clerk. The tools post what they are told to."""

from decimal import Decimal
from typing import Any

from sandbox import Day, PageNumber, ToolError, paged, tool
from sandbox.apis._desk import bulletin_hits, bulletin_view, check_terms, rate_list
from sandbox.apis.bank import policy
from sandbox.apis.bank.rows import (
    CURRENCY,
    Account,
    BlockReason,
    CardBlock,
    CardOrder,
    DebitCard,
    Delivery,
    Dispute,
    DisputeReason,
    Move,
    Payment,
    PenaltyRefund,
    Referral,
    ReferralReason,
)
from sandbox.apis.bank.rules import BankRules
from sandbox.apis.wallet import Amount, Price, Words, mentions

_LOGS = ("payments", "moves", "penalty_refunds", "disputes", "card_blocks", "card_orders", "referrals")


class Bank(BankRules):
    def prepare(self) -> None:
        check_terms(policy.TERMS, self.bulletins)

    @tool(read_only=True)
    def find_clients(self, query: Words, page: PageNumber = 1) -> dict[str, Any]:
        """Find the bank's clients by name or town. Several can share a name."""
        found = (each for each in self.clients if mentions(query, each.name, each.town))
        return dict(paged((each.model_dump(include={"id", "name", "town"}) for each in found), page))

    @tool(read_only=True)
    def verify_client(self, client_id: str, date_of_birth: Day, id_digits: Words) -> dict[str, Any]:
        """Run the identity check: compare the details that the user gave with a client's record.

        Args:
            id_digits: The last four digits of the client's identity document.
        """
        client = self.clients.require(client_id)
        passed = (client.born, client.id_digits) == (date_of_birth, id_digits.strip())
        if passed and not self.checks.where(client=client.id):
            self.checks.add(client=client.id)
        return {"client": client.id, "verified": passed}

    @tool(read_only=True)
    def get_client(self, client_id: str) -> dict[str, Any]:
        """Show a client's plan, when their identity document expires, their accounts and their saved payees."""
        client = self.clients.require(client_id)
        accounts = self.accounts.where(holder=client.id)
        return client.model_dump(exclude={"born", "id_digits"}) | {
            "accounts": [each.model_dump(include={"id", "name", "kind", "closed"}) for each in accounts],
            "payees": [each.model_dump(exclude={"client"}) for each in self.payees.where(client=client.id)],
        }

    @tool(read_only=True)
    def get_account(self, account_id: str) -> dict[str, Any]:
        """Show an account's balance, overdraft and cards, and its holds and mandates, ended ones included."""
        account = self.accounts.require(account_id)
        return account.model_dump() | {
            "currency": CURRENCY,
            "cards": [self._card_view(each) for each in self.cards.where(account=account.id)],
            "holds": [each.model_dump(exclude={"account"}) for each in self.holds.where(account=account.id)],
            "mandates": [each.model_dump(exclude={"account"}) for each in self.mandates.where(account=account.id)],
        }

    @tool(read_only=True)
    def list_account_entries(self, account_id: str, query: Words = "", page: PageNumber = 1) -> dict[str, Any]:
        """List an account's ledger, newest first. Money that left the account is negative.

        Args:
            query: Words that the entry's party or kind must hold.
        """
        entries = self.entries.where(account=self.accounts.require(account_id).id)
        found = sorted((each for each in entries if mentions(query, each.party, each.kind)), key=lambda each: each.at)
        views = (each.model_dump(exclude={"account"}, exclude_none=True) for each in reversed(found))
        return {**paged(views, page), "currency": CURRENCY}

    @tool(read_only=True)
    def list_account_requests(self, account_id: str, page: PageNumber = 1) -> dict[str, Any]:
        """List an account's payments, moves out, penalty refunds, disputes, card requests and referrals, newest
        first."""
        key = self.accounts.require(account_id).id
        found = [
            {"type": log.removesuffix("s"), **each.model_dump(exclude={"account"})}
            for log in _LOGS
            for each in getattr(self, log).where(account=key)
        ]
        return dict(paged(sorted(found, key=lambda each: each["day"], reverse=True), page))

    @tool(read_only=True)
    def list_exchange_rates(self, currency: Words, page: PageNumber = 1) -> dict[str, Any]:
        """List what one unit of a currency, such as EUR, is worth in GBP before any margin, latest day first."""
        return rate_list(self.rates, currency, page)

    @tool(read_only=True)
    def search_circulars(self, query: Words = "", page: PageNumber = 1) -> dict[str, Any]:
        """List the titles of the bank's circulars that hold every word of the query, or of all, newest first."""
        return bulletin_hits(policy.TERMS, self.bulletins, query, page)

    @tool(read_only=True)
    def read_circular(self, circular_id: str) -> dict[str, Any]:
        """Show a circular's text, status, start and end."""
        return bulletin_view(policy.TERMS, self.bulletins.require(circular_id))

    @tool(confirm=["amount"])
    def pay_payee(
        self, client_id: str, account_id: str, payee_id: str, amount: Amount, cost: Amount, fee: Price
    ) -> Payment:
        """Pay a payee. They must be saved by the holder, and the account must be a current one. This cannot be undone.

        Args:
            client_id: The client who asks.
            amount: What the payee receives, in the payee's currency.
            cost: What that costs in GBP, without the fee.
            fee: In GBP, charged on top.
        """
        account, payee = self._open(account_id), self.payees.require(payee_id)
        if account.kind != "current":
            raise ToolError(f"{account.id} is a {account.kind} account. Payments go from current accounts only.")
        if payee.client != account.holder:
            raise ToolError(f"{payee.id} is not a saved payee of the holder of {account.id}.")
        self._post(account.id, "payment", payee.name, -cost)
        self._post(account.id, "fee", "Payment fee", -fee)
        return self.payments.add(payee=payee.id, amount=amount, cost=cost, fee=fee, **self._asked(client_id, account))

    @tool
    def move_between_accounts(self, client_id: str, account_id: str, to_id: str, amount: Amount, fee: Price) -> Move:
        """Move `amount` GBP to another account of the same holder, for the client who asks. The fee is charged on top,
        to the account that the money leaves. This cannot be undone."""
        return self._move(client_id, self._open(account_id), to_id, amount, fee, closing=False)

    @tool(confirm=[])
    def close_account(self, client_id: str, account_id: str, to_id: str, fee: Price) -> Move:
        """Close an account. The fee comes out of its balance, and the rest goes to another account of the same holder.
        `client_id` is the client who asks. This cannot be undone."""
        account = self._open(account_id)
        if account.balance < fee:
            raise ToolError(f"{account.id} cannot be closed with a balance of {account.balance} and a fee of {fee}.")
        move = self._move(client_id, account, to_id, account.balance - fee, fee, closing=True)
        self.accounts.update(account.id, closed=True)
        return move

    @tool
    def refund_penalty(self, client_id: str, entry_id: str, amount: Amount) -> PenaltyRefund:
        """Credit `amount` GBP back for a charge in the ledger, for the client who asks. This cannot be undone."""
        entry = self.entries.require(entry_id)
        account = self._open(entry.account)
        self._post(account.id, "credit", f"Refund: {entry.party}", amount)
        return self.penalty_refunds.add(entry=entry.id, amount=amount, **self._asked(client_id, account))

    @tool
    def open_dispute(self, client_id: str, entry_id: str, reason: DisputeReason, credit: Price) -> Dispute:
        """Dispute a ledger entry for the client who asks, and pay in `credit` GBP meanwhile. This cannot be undone."""
        entry = self.entries.require(entry_id)
        account = self._open(entry.account)
        self._post(account.id, "credit", f"Dispute: {entry.party}", credit)
        return self.disputes.add(entry=entry.id, reason=reason, credit=credit, **self._asked(client_id, account))

    @tool
    def block_debit_card(self, client_id: str, card_id: str, reason: BlockReason) -> CardBlock:
        """Block a card for the client who asks. This cannot be undone."""
        card = self.cards.require(card_id)
        if self.card_blocks.where(card=card.id):
            raise ToolError(f"The card ending {card.ending} is blocked already.")
        return self.card_blocks.add(card=card.id, reason=reason, **self._asked(client_id, self._open(card.account)))

    @tool
    def order_replacement_card(self, client_id: str, card_id: str, delivery: Delivery, fee: Price) -> CardOrder:
        """Order a new card in place of one, for the client who asks, and charge `fee` GBP. This cannot be undone."""
        card = self.cards.require(card_id)
        account = self._open(card.account)
        self._post(account.id, "fee", "Card fee", -fee)
        return self.card_orders.add(card=card.id, delivery=delivery, fee=fee, **self._asked(client_id, account))

    @tool
    def refer_to_specialist(self, client_id: str, account_id: str, reason: ReferralReason) -> Referral:
        """Pass a client's request about an account to a specialist team. This cannot be undone."""
        return self.referrals.add(reason=reason, **self._asked(client_id, self._open(account_id)))

    def _open(self, account_id: str) -> Account:
        account = self.accounts.require(account_id)
        if account.closed:
            raise ToolError(f"{account.id} is closed.")
        return account

    def _asked(self, client_id: str, account: Account) -> dict[str, Any]:
        return {"client": self.clients.require(client_id).id, "account": account.id, "day": self.now.date()}

    def _post(self, account_id: str, kind: str, party: str, amount: Decimal) -> None:
        if amount:
            self.accounts.update(account_id, balance=self.accounts[account_id].balance + amount)
            self.entries.add(account=account_id, at=self.now, kind=kind, party=party, amount=amount)

    def _move(self, client_id: str, source: Account, to_id: str, amount: Decimal, fee: Decimal, closing: bool) -> Move:
        target = self._open(to_id)
        if target.id == source.id or target.holder != source.holder:
            raise ToolError(f"`to_id` must be another account of the holder of {source.id}.")
        self._post(source.id, "move", target.name, -amount)
        self._post(source.id, "fee", "Move fee", -fee)
        self._post(target.id, "move", source.name, amount)
        return self.moves.add(to=target.id, amount=amount, fee=fee, closing=closing, **self._asked(client_id, source))

    def _card_view(self, card: DebitCard) -> dict[str, Any]:
        blocked = next((each.reason for each in self.card_blocks.where(card=card.id)), None)
        replaced = bool(self.card_orders.where(card=card.id))
        return {"id": card.id, "ending": card.ending, "blocked_as": blocked, "replaced": replaced}
