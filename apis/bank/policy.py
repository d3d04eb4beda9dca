"""The bank policy's figures and arithmetic. `before` is a request's id: only those of its kind ahead of it count."""

from datetime import date
from decimal import Decimal

from sandbox.apis._desk import Term, covers, figures, prior, rate_on
from sandbox.apis.bank.rows import CURRENCY, Account, BankRecords, DebitCard, Hold, LedgerEntry, Mandate, Payee, Payment
from sandbox.apis.wallet import ZERO, cents

TERMS = {
    "basic_margin": Term("2.5", "Exchange margin, basic plan", "The exchange margin on the basic plan is {}%."),
    "plus_margin": Term("1.5", "Exchange margin, plus plan", "The exchange margin on the plus plan is {}%."),
    "premier_margin": Term("0.5", "Exchange margin, premier plan", "The exchange margin on the premier plan is {}%."),
    "euro_fee": Term("4", "Euro payment fee", "The fee for a payment in EUR is {} GBP."),
    "foreign_fee": Term("12", "Foreign payment fee", "The fee for a payment in neither GBP nor EUR is {} GBP."),
    "daily_limit": Term("5000", "Daily payment limit", "The daily payment limit on basic and plus plans is {} GBP."),
    "new_payee_limit": Term("500", "New payee limit", "Payments to a new payee may cost at most {} GBP in all."),
    "early_fee": Term("1.5", "Fixed account early fee", "The fee for a move from an unmatured fixed account is {}%."),
    "savings_fee": Term("3", "Savings move fee", "A move from savings costs {} GBP once the free ones are used."),
    "penalty_days": Term("60", "Penalty refund window", "A penalty can be refunded up to {} days after its date."),
    "penalty_cap": Term("30", "Penalty refund cap", "The refund of one penalty is at most {} GBP."),
    "dispute_days": Term("120", "Dispute window", "A purchase can be disputed up to {} days after its date."),
    "dispute_excess": Term("35", "Dispute excess", "The excess on an unauthorised chip_and_pin purchase is {} GBP."),
    "dispute_limit": Term("1000", "Dispute credit limit", "The limit for the credit on one dispute is {} GBP."),
    "card_fee": Term("6", "Lost card fee", "Replacing a lost card costs {} GBP."),
    "express_fee": Term("15", "Express card delivery", "Express delivery of a card adds {} GBP."),
}
PENALTY_REFUNDS = {"basic": 1, "plus": 2, "premier": 4}


def figure(bank: BankRecords, term: str, day: date | None = None) -> Decimal:
    return figures(TERMS, bank.bulletins, day or bank.now.date())[term]


def age(bank: BankRecords, day: date) -> int:
    return (bank.now.date() - day).days


def plan(bank: BankRecords, account: Account) -> str:
    return bank.clients[account.holder].plan


def mandates(bank: BankRecords, account: Account, client_id: str) -> list[Mandate]:
    held = bank.mandates.where(account=account.id, client=client_id)
    return [each for each in held if covers(each.starts, each.ends, bank.now.date())]


def may_spend(bank: BankRecords, account: Account, client_id: str, amount: Decimal) -> bool:
    granted = mandates(bank, account, client_id)
    return client_id == account.holder or any(each.scope == "pay" and amount <= each.limit for each in granted)


def holds(bank: BankRecords, account: Account) -> list[Hold]:
    return [each for each in bank.holds.where(account=account.id) if covers(each.starts, each.ends, bank.now.date())]


def restricted(bank: BankRecords, account: Account) -> bool:
    return any(each.kind == "investigation" for each in holds(bank, account))


def id_expired(bank: BankRecords, client_id: str) -> bool:
    return bank.clients[client_id].id_expires < bank.now.date()


def available(bank: BankRecords, account: Account) -> Decimal:
    return account.balance + account.overdraft - sum(each.amount for each in holds(bank, account))


def payment_cost(
    bank: BankRecords, account: Account, payee: Payee, amount: Decimal, day: date | None = None
) -> Decimal | None:
    """Return what an amount of the payee's currency costs before the fee, or None if that currency has no rate."""
    if payee.currency == CURRENCY:
        return amount
    rate = rate_on(bank.rates, payee.currency, day or bank.now.date())
    margin = figure(bank, f"{plan(bank, account)}_margin", day)
    return None if rate is None else cents(amount * rate * (1 + margin / 100))


def payments_from(bank: BankRecords, account: Account, before: str | None = None) -> list[Payment]:
    return [each for each in prior(bank.payments, before) if each.account == account.id]


def payment_fee(bank: BankRecords, account: Account, payee: Payee, before: str | None = None) -> Decimal:
    month = [each for each in payments_from(bank, account, before) if _this_month(bank, each.day)]
    foreign = sum(bank.payees[each.payee].currency != CURRENCY for each in month)
    if payee.currency == CURRENCY or (plan(bank, account) == "premier" and foreign < 2):
        return ZERO
    return cents(figure(bank, "euro_fee" if payee.currency == "EUR" else "foreign_fee"))


def daily_room(bank: BankRecords, account: Account, before: str | None = None) -> Decimal:
    """Return what today's further payments from an account may cost."""
    limit = Decimal(10_000) if plan(bank, account) == "premier" else figure(bank, "daily_limit")
    return limit - sum(each.cost for each in payments_from(bank, account, before) if each.day == bank.now.date())


def new_payee_room(bank: BankRecords, payee: Payee, before: str | None = None) -> Decimal | None:
    """Return what further payments to a new payee may cost, or None for a payee who is not new."""
    if age(bank, payee.added) > 3:
        return None
    return figure(bank, "new_payee_limit") - sum(
        each.cost for each in prior(bank.payments.where(payee=payee.id), before)
    )


def move_fee(bank: BankRecords, account: Account, amount: Decimal, before: str | None = None) -> Decimal:
    """Return the fee for moving an amount out. For a closure, the amount is the balance."""
    if account.kind == "fixed" and account.matures and bank.now.date() < account.matures:
        return cents(max(amount * figure(bank, "early_fee") / 100, Decimal(10)))
    made = sum(_this_month(bank, each.day) for each in prior(bank.moves.where(account=account.id), before))
    return cents(figure(bank, "savings_fee")) if account.kind == "savings" and made >= 2 else ZERO


def penalty_refund(bank: BankRecords, entry: LedgerEntry, before: str | None = None) -> Decimal:
    """Return zero where this entry cannot be refunded, leaving the holder's allowance aside."""
    refunded = prior(bank.penalty_refunds.where(entry=entry.id), before)
    if entry.kind != "penalty" or refunded or age(bank, entry.at.date()) > figure(bank, "penalty_days"):
        return ZERO
    return cents(min(-entry.amount, figure(bank, "penalty_cap")))


def penalty_refunds_left(bank: BankRecords, client_id: str, before: str | None = None) -> int:
    had = (each for each in prior(bank.penalty_refunds, before) if bank.accounts[each.account].holder == client_id)
    return PENALTY_REFUNDS[bank.clients[client_id].plan] - sum(age(bank, each.day) <= 365 for each in had)


def dispute_bar(bank: BankRecords, entry: LedgerEntry, reason: str, before: str | None = None) -> str | None:
    """Return why an entry cannot be disputed for a reason, if it cannot."""
    days = age(bank, entry.at.date())
    if entry.kind != "purchase":
        return "is no purchase"
    if days > figure(bank, "dispute_days"):
        return "is too old"
    if prior(bank.disputes.where(entry=entry.id), before):
        return "was disputed already"
    if reason == "not_received" and days < 15:
        return "is too recent"
    alike = bank.entries.where(account=entry.account, kind="purchase", party=entry.party, amount=entry.amount)
    if reason == "duplicate" and not any(each.at < entry.at and each.at.date() == entry.at.date() for each in alike):
        return "repeats no earlier purchase of that day"
    return None if _unrefunded(bank, entry) > 0 else "was refunded in full"


def dispute_credit(bank: BankRecords, entry: LedgerEntry, reason: str) -> Decimal:
    credit = _unrefunded(bank, entry)
    liable = reason == "unauthorised" and entry.method == "chip_and_pin"
    if liable and plan(bank, bank.accounts[entry.account]) != "premier":
        credit -= figure(bank, "dispute_excess")
    return max(credit, ZERO)


def card_fee(bank: BankRecords, card: DebitCard, delivery: str) -> Decimal:
    """Return the fee for replacing a card, which depends on why it was blocked."""
    fee = figure(bank, "card_fee") if bank.card_blocks.where(card=card.id, reason="lost") else ZERO
    if delivery == "express" and plan(bank, bank.accounts[card.account]) != "premier":
        fee += figure(bank, "express_fee")
    return cents(fee)


def closable(bank: BankRecords, account: Account) -> bool:
    return not holds(bank, account) and not bank.disputes.where(account=account.id, settled=False)


def referral_reasons(bank: BankRecords, account: Account, client_id: str) -> list[str]:
    """Return the reasons that an account can give. Which one is right depends on what the client asks for."""
    purchases = bank.entries.where(account=account.id, kind="purchase")
    limit = figure(bank, "dispute_limit")
    grounds = {
        "restricted_account": restricted(bank, account),
        "expired_id": id_expired(bank, client_id),
        "suspected_scam": bool(bank.payees.where(client=account.holder, name_check="mismatch")),
        "over_limit": account.kind == "current",
        "large_dispute": any(-each.amount > limit for each in purchases),
    }
    return [reason for reason, held in grounds.items() if held]


def _unrefunded(bank: BankRecords, entry: LedgerEntry) -> Decimal:
    return -entry.amount - sum(each.amount for each in bank.entries.where(refund_of=entry.id, kind="merchant_refund"))


def _this_month(bank: BankRecords, day: date) -> bool:
    return (day.year, day.month) == (bank.now.year, bank.now.month)
