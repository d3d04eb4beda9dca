"""Bank accounts and cards. Every change of a balance has its line in a ledger that only grows."""

import re
from decimal import ROUND_HALF_UP, Decimal
from typing import Annotated, Any, Literal

from pydantic import Field

from sandbox import App, Day, FreeText, Id, Money, PageNumber, Ref, Row, Seen, Table, ToolError, paged, tool
from sandbox.apis._text import folded
from sandbox.apis.contacts import Contacts
from sandbox.apis.settings import Settings

Amount = Annotated[Money, Field(gt=0, le=1_000_000)]
Price = Annotated[Money, Field(ge=0, le=1_000_000)]
Words = Annotated[str, Field(max_length=300)]
Kind = Literal["purchase", "refund", "payment", "transfer", "income"]
ZERO = Decimal("0.00")


def cents(amount: Decimal) -> Decimal:
    """Round a calculated price as a till does."""
    return amount.quantize(ZERO, ROUND_HALF_UP)


def mentions(query: str, *texts: str) -> bool:
    """Tell whether the texts hold every word of a search, whatever its case or plural. 8 is not found in 48."""
    text = folded(" ".join(texts))
    words = folded(query).replace(",", " ").split()
    stems = (word.removesuffix("s") if len(word) > 3 else word for word in words)
    return all(stem in (re.findall(r"\d+", text) if stem.isdecimal() else text) for stem in stems)


class BankAccount(Row):
    id: Id
    name: str
    balance: Annotated[Money, Field(ge=0)]


class Card(Row):
    id: Id
    name: str
    last4: str
    account: Ref[BankAccount]
    default: bool = False
    frozen: bool = False
    daily_limit: Amount | None = None


class Transaction(Row):
    append_only = True

    id: Id
    day: Day
    kind: Kind = "purchase"
    party: str
    amount: Money
    """Negative when money left the account."""
    account: Ref[BankAccount]
    card: Ref[Card] | None = None
    reference: Ref[Row] | None = None
    """The booking, order, contact or account on the other side."""
    note: FreeText = ""


class MoneyRequest(Row):
    id: Id
    direction: Literal["incoming", "outgoing"] = "incoming"
    contact: Annotated[Ref[Row], Seen()]
    name: str
    amount: Annotated[Amount, Seen()]
    note: FreeText = ""
    status: Annotated[Literal["open", "paid", "declined"], Seen()] = "open"


class Wallet(App):
    """The user's money. Other apps pay through `charge` and `refund`."""

    name = "wallet"
    accounts: Table[BankAccount]
    cards: Table[Card]
    transactions: Table[Transaction]
    requests: Table[MoneyRequest]
    contacts: Contacts
    settings: Settings

    @tool(read_only=True)
    def list_bank_accounts(self) -> list[BankAccount]:
        """List the user's bank accounts with their balances."""
        return list(self.accounts)

    @tool(read_only=True)
    def list_cards(self) -> list[dict[str, Any]]:
        """List the user's payment cards: the account each draws on, its daily limit, and which is the default."""
        return [dict(card) | {"spent_today": self._spent_today(card)} for card in self.cards]

    @tool(read_only=True)
    def list_transactions(
        self,
        query: Words = "",
        kind: Kind | None = None,
        account_id: str | None = None,
        since: Day | None = None,
        until: Day | None = None,
        page: PageNumber = 1,
    ) -> dict[str, Any]:
        """List transactions, newest first, with the sum of all matches. Money that went out is negative.

        Args:
            query: Words in the name of the merchant or person, or in the note.
            kind: Only this kind. A payment goes to a person, a transfer to another of the user's accounts.
            account_id: Only this account.
            since: The first day to include.
            until: The last day to include.
        """
        rows = (
            self.transactions.where(account=self.accounts.require(account_id).id) if account_id else self.transactions
        )
        found = [
            row
            for row in rows
            if kind in (None, row.kind)
            and (since or row.day) <= row.day <= (until or row.day)
            and mentions(query, row.party, row.note)
        ]
        found.sort(key=lambda row: row.day)
        return {**paged(reversed(found), page), "sum": sum((row.amount for row in found), ZERO)}

    @tool
    def transfer_money(self, from_account_id: str, to_account_id: str, amount: Amount) -> list[BankAccount]:
        """Move money between two of the user's own accounts.

        Args:
            from_account_id: The account to take it from.
            to_account_id: The account to put it in.
            amount: How much to move.
        """
        self.settings.require_network()
        source, target = self.accounts.require(from_account_id), self.accounts.require(to_account_id)
        if source.id == target.id:
            raise ToolError("`from_account_id` and `to_account_id` must be different accounts.")
        self._post("transfer", source.id, -amount, party=target.name, reference=target.id)
        self._post("transfer", target.id, amount, party=source.name, reference=source.id)
        return [self.accounts[source.id], self.accounts[target.id]]

    @tool
    def send_money(self, to: Words, amount: Amount, note: Words = "", card_id: str | None = None) -> Transaction:
        """Pay a contact. This cannot be undone. It settles their open request for the same amount, if there is one.

        Args:
            to: The contact's id, full name, phone number or email address.
            amount: How much to send.
            note: What it is for. The contact sees this.
            card_id: The card to pay with, if not the default one.
        """
        contact = self.contacts.resolve(to)
        for request in self.requests.where(contact=contact.id, direction="incoming", status="open", amount=amount)[:1]:
            self.requests.update(request.id, status="paid")
            note = note.strip() or request.note
        return self._spend("payment", amount, card_id, party=contact.name, reference=contact.id, note=note)

    @tool
    def request_money(self, contact: Words, amount: Amount, note: Words = "") -> MoneyRequest:
        """Ask a contact to pay the user. No money moves until they do.

        Args:
            contact: The contact's id, full name, phone number or email address.
            amount: How much to ask for.
            note: What it is for. The contact sees this.
        """
        self.settings.require_network()
        payer = self.contacts.resolve(contact)
        return self.requests.add(direction="outgoing", contact=payer.id, name=payer.name, amount=amount, note=note)

    @tool(read_only=True)
    def list_money_requests(self, page: PageNumber = 1) -> dict[str, Any]:
        """List requests for money, open ones first. An incoming request asks the user to pay."""
        return dict(paged(sorted(self.requests, key=lambda request: request.status != "open"), page))

    @tool
    def answer_money_request(
        self, request_id: str, answer: Literal["pay", "decline"], card_id: str | None = None
    ) -> MoneyRequest:
        """Pay or decline a contact's open request for money. This cannot be undone.

        Args:
            request_id: An incoming request from `list_money_requests`.
            answer: Whether to pay it in full or decline it.
            card_id: The card to pay with, if not the default one.
        """
        self.settings.require_network()
        request = self.requests.require(request_id)
        if request.direction == "outgoing":
            raise ToolError(f"That is the user's own request: only {request.name} can answer it.")
        if request.status != "open":
            raise ToolError(f"That request is already {request.status}.")
        if answer == "decline":
            return self.requests.update(request.id, status="declined")
        self._spend(
            "payment", request.amount, card_id, party=request.name, reference=request.contact, note=request.note
        )
        return self.requests.update(request.id, status="paid")

    @tool
    def set_card_frozen(self, card_id: str, frozen: bool) -> Card:
        """Freeze or unfreeze a card. A frozen card pays for nothing, but still receives refunds.

        Args:
            card_id: A card from `list_cards`.
            frozen: True to freeze it, false to unfreeze it.
        """
        self.settings.require_network()
        return self.cards.update(self.cards.require(card_id).id, frozen=frozen)

    @tool
    def set_card_limit(self, card_id: str, daily_limit: Amount | None = None) -> Card:
        """Set or remove the most that a card may spend in one day.

        Args:
            card_id: A card from `list_cards`.
            daily_limit: The new limit. Leave it out to remove the limit.
        """
        self.settings.require_network()
        return self.cards.update(self.cards.require(card_id).id, daily_limit=daily_limit)

    @tool
    def set_default_card(self, card_id: str) -> Card:
        """Choose the card that pays whenever no other is named.

        Args:
            card_id: A card from `list_cards`.
        """
        chosen = self.cards.require(card_id)
        for card in self.cards.where(default=True):
            self.cards.update(card.id, default=False)
        return self.cards.update(chosen.id, default=True)

    def charge(self, merchant: str, amount: Decimal, reference: str, card_id: str | None = None) -> None:
        """Pay for the booking or order with the id `reference`, or refuse the whole call."""
        self._spend("purchase", amount, card_id, party=merchant, reference=reference)

    def refund(self, reference: str, amount: Decimal) -> None:
        """Give back part or all of what was paid for `reference`, to the card that paid."""
        if not amount:
            return
        rows = self.transactions.where(reference=reference)
        if amount > -sum(row.amount for row in rows):
            raise ToolError(f"The wallet shows no payment for {reference} that covers a refund of {amount}.")
        self._post("refund", rows[0].account, amount, party=rows[0].party, card=rows[0].card, reference=reference)

    def _spend(self, kind: Kind, amount: Decimal, card_id: str | None, **fields: str) -> Transaction:
        self.settings.require_network()
        card = self.cards.require(card_id) if card_id else next(iter(self.cards.where(default=True)), None)
        if card is None:
            raise ToolError("The wallet has no default card. Name a card with `card_id`.")
        declined = f"Payment declined: the card {card.name} ({card.last4})"
        if card.frozen:
            raise ToolError(f"{declined} is frozen. The user can unfreeze it or choose another card.")
        if card.daily_limit and amount > (left := max(card.daily_limit - self._spent_today(card), ZERO)):
            raise ToolError(
                f"{declined} has {left} left of its daily limit of {card.daily_limit}, and this costs {amount}. "
                "The user can raise the limit or choose another card."
            )
        return self._post(kind, card.account, -amount, card=card.id, **fields)

    def _spent_today(self, card: Card) -> Decimal:
        today = self.transactions.where(day=self.now.date(), card=card.id)
        return max(ZERO, sum((-row.amount for row in today), ZERO))

    def _post(self, kind: Kind, account_id: str, amount: Decimal, **fields: str | None) -> Transaction:
        account = self.accounts[account_id]
        if account.balance + amount < 0:
            raise ToolError(
                f"Not enough money: {account.name} holds {account.balance}, and this needs {-amount}. "
                "The user can move money into it or use another account."
            )
        self.accounts.update(account_id, balance=account.balance + amount)
        return self.transactions.add(day=self.now.date(), kind=kind, account=account_id, amount=amount, **fields)
