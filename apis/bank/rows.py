"""The bank's records. Every change of a balance has its entry in a ledger that only grows."""

from typing import Literal

from sandbox import App, Day, Id, Moment, Money, Ref, Row, Table
from sandbox.apis._desk import Bulletin, Currency, Rate
from sandbox.apis.wallet import ZERO, Price

CURRENCY = "GBP"
BlockReason = Literal["lost", "stolen", "fraud"]
Delivery = Literal["standard", "express"]
DisputeReason = Literal["unauthorised", "duplicate", "not_received"]
ReferralReason = Literal["restricted_account", "expired_id", "suspected_scam", "over_limit", "large_dispute"]


class Client(Row):
    id: Id
    name: str
    town: str
    born: Day
    """No tool shows it."""
    id_digits: str
    """The last four of their identity document. No tool shows them."""
    id_expires: Day
    plan: Literal["basic", "plus", "premier"] = "basic"


class Account(Row):
    id: Id
    holder: Ref[Client]
    name: str
    kind: Literal["current", "savings", "fixed"] = "current"
    balance: Money
    overdraft: Price = ZERO
    matures: Day | None = None
    closed: bool = False


class Mandate(Row):
    """Lets someone other than the holder use an account."""

    id: Id
    account: Ref[Account]
    client: Ref[Client]
    scope: Literal["view", "pay"] = "pay"
    limit: Price = ZERO
    starts: Day
    ends: Day | None = None


class Hold(Row):
    id: Id
    account: Ref[Account]
    kind: Literal["card_authorisation", "uncleared_cheque", "investigation"]
    amount: Price = ZERO
    starts: Day
    ends: Day | None = None
    reference: str = ""


class DebitCard(Row):
    id: Id
    account: Ref[Account]
    ending: str


class Payee(Row):
    id: Id
    client: Ref[Client]
    name: str
    account_ending: str
    currency: Currency = CURRENCY
    added: Day
    name_check: Literal["match", "mismatch"] = "match"


class LedgerEntry(Row):
    append_only = True
    id: Id
    account: Ref[Account]
    at: Moment
    kind: Literal["purchase", "merchant_refund", "income", "payment", "move", "fee", "penalty", "credit"]
    party: str
    amount: Money
    """Negative where money leaves the account."""
    card: Ref[DebitCard] | None = None
    method: Literal["chip_and_pin", "contactless", "online"] | None = None
    refund_of: Ref["LedgerEntry"] | None = None


class Request(Row):
    """Something done to an account, and the client who asked for it."""

    append_only = True
    id: Id
    client: Ref[Client]
    account: Ref[Account]
    day: Day


class Payment(Request):
    payee: Ref[Payee]
    amount: Price
    """In the payee's currency."""
    cost: Price
    fee: Price = ZERO


class Move(Request):
    to: Ref[Account]
    amount: Price
    fee: Price = ZERO
    closing: bool = False


class PenaltyRefund(Request):
    entry: Ref[LedgerEntry]
    amount: Price


class Dispute(Request):
    entry: Ref[LedgerEntry]
    reason: DisputeReason
    credit: Price
    settled: bool = False


class CardBlock(Request):
    card: Ref[DebitCard]
    reason: BlockReason


class CardOrder(Request):
    card: Ref[DebitCard]
    delivery: Delivery = "standard"
    fee: Price = ZERO


class Referral(Request):
    reason: ReferralReason


class ClientCheck(Row):
    """An identity check that passed in this conversation."""

    incidental = True
    id: Id
    client: Ref[Client]


class BankRecords(App):
    name = "bank"
    clients: Table[Client]
    accounts: Table[Account]
    mandates: Table[Mandate]
    holds: Table[Hold]
    cards: Table[DebitCard]
    payees: Table[Payee]
    entries: Table[LedgerEntry]
    payments: Table[Payment]
    moves: Table[Move]
    penalty_refunds: Table[PenaltyRefund]
    disputes: Table[Dispute]
    card_blocks: Table[CardBlock]
    card_orders: Table[CardOrder]
    referrals: Table[Referral]
    checks: Table[ClientCheck]
    rates: Table[Rate]
    bulletins: Table[Bulletin]
