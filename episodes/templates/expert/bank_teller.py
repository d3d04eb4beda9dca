"""Gold's side of a bank episode: the look-ups, and each request settled as the policy says."""

from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any, NamedTuple

from sandbox.apis.bank import policy
from sandbox.episodes.templates.expert.bank_branch import Branch, Client, Planted, spelled_day
from sandbox.generate.template import Case, Value, derive


class Teller:
    """Serves one client. Making one runs the identity check. Each look-up is made once, when it is first needed."""

    def __init__(self, client: Client) -> None:
        self.b, self.c = client.b, client.b.c
        self.seen: dict[str, Value] = {}
        self._read: dict[str, list[Value]] = {}
        self.verified = False
        for found in self.c.call("find_clients", query=client.name).rows():
            details = {"date_of_birth": derive(client.born), "id_digits": client.digits}
            if self.c.call("verify_client", client_id=found["id"], **details).value["verified"]:
                self.verified, self.asker = True, found["id"]
                self.open_record(client)
                break

    @property
    def bank(self) -> Any:
        return self.c.app("bank")

    def open_record(self, client: Client) -> None:
        found = self.c.call("find_clients", query=client.name).one(town=client.town)
        record = self.c.call("get_client", client_id=found["id"])
        self._note([*record["accounts"].rows(), *record["payees"].rows()])

    def forget(self) -> None:
        """Look everything up afresh from here on, as after time has passed."""
        self._read.clear()

    def account(self, account: Planted) -> Any:
        """Read an account, and return its row as it is now."""
        if (key := account["id"]) not in self._read:
            self._read[key] = self._note(self.c.call("get_account", account_id=self.id(account))["cards"].rows())
        return self.bank.accounts[key]

    def ledger(self, account: Planted, **query: str) -> list[Value]:
        return self._list("list_account_entries", account, **query)

    def requests(self, account: Planted) -> list[Value]:
        return self._list("list_account_requests", account)

    def rates(self, currency: str) -> None:
        if currency != "GBP" and currency not in self._read:
            self._read[currency] = pages(self.c, "list_exchange_rates", currency=currency)

    def id(self, row: Planted) -> Value:
        return self.seen[row["id"]]["id"]

    def spare(self, account: Planted) -> Decimal:
        """Return what an account holds beyond its holds, without its overdraft."""
        row = self.account(account)
        return policy.available(self.bank, row) - Decimal(row.overdraft)

    def quote(self, account: Planted, payee: Planted, amount: Decimal) -> tuple[Decimal, Decimal]:
        """Return a payment's cost and fee."""
        row = self.account(account)
        self.requests(account)
        self.rates(payee["currency"])
        return self.b.cost(account, payee, amount), policy.payment_fee(self.bank, row, self.bank.payees[payee["id"]])

    def move_fee(self, account: Planted, amount: Decimal) -> Decimal:
        row = self.account(account)
        if row.kind == "savings":
            self.requests(account)
        return policy.move_fee(self.bank, row, amount)

    def pay(self, account: Planted, payee: Planted, amount: Decimal, *sources: Value) -> None:
        """`sources` are what tells the agent whom to pay, if the user's first words do not."""
        cost, fee = self.quote(account, payee, amount)
        bank, row, to = self.bank, self.account(account), self.bank.payees[payee["id"]]
        if not policy.may_spend(bank, row, self.asker.value, cost):
            return
        rooms = (policy.daily_room(bank, row), policy.new_payee_room(bank, to))
        grounds = {
            "restricted_account": policy.restricted(bank, row),
            "expired_id": policy.id_expired(bank, self.asker.value),
            "suspected_scam": to.name_check == "mismatch",
            "over_limit": any(room is not None and cost > room for room in rooms),
        }
        if ground := next((reason for reason, holds in grounds.items() if holds), None):
            self.refer(account, ground)
        elif cost + fee <= policy.available(bank, row):
            whom = derive(to.id, self.id(payee), *sources) if sources else self.id(payee)
            sums = {"amount": derive(amount), "cost": derive(cost), "fee": derive(fee)}
            self._write("pay_payee", account_id=self.id(account), payee_id=whom, **sums)

    def move(self, account: Planted, to: Planted, amount: Decimal) -> None:
        row = self.account(account)
        if not policy.may_spend(self.bank, row, self.asker.value, amount):
            return
        if policy.restricted(self.bank, row):
            self.refer(account, "restricted_account")
        elif amount + (fee := self.move_fee(account, amount)) <= policy.available(self.bank, row):
            sums = {"amount": derive(amount), "fee": derive(fee)}
            self._write("move_between_accounts", account_id=self.id(account), to_id=self.id(to), **sums)

    def close(self, account: Planted, to: Planted) -> None:
        row = self.account(account)
        self.requests(account)
        if policy.restricted(self.bank, row):
            self.refer(account, "restricted_account")
        elif policy.closable(self.bank, row):
            fee = derive(self.move_fee(account, row.balance))
            self._write("close_account", account_id=self.id(account), to_id=self.id(to), fee=fee)

    def refund(self, penalty: Planted) -> Decimal:
        """Refund a penalty if the policy allows it, and return how much was given back."""
        bank, holder = self.bank, self.bank.accounts[penalty["account"]].holder
        if holder != self.asker.value:
            return Decimal(0)
        self.ledger({"id": penalty["account"]}, query="penalty")
        for account in bank.accounts.where(holder=holder):
            self.requests({"id": account.id})
        due = policy.penalty_refund(bank, bank.entries[penalty["id"]])
        if not due or policy.penalty_refunds_left(bank, holder) < 1:
            return Decimal(0)
        self._write("refund_penalty", entry_id=self.id(penalty), amount=derive(due))
        return due

    def dispute(self, bought: Planted, reason: str) -> None:
        account = {"id": bought["account"]}
        self.ledger(account)
        self.requests(account)
        bank, entry = self.bank, self.bank.entries[bought["id"]]
        if policy.dispute_bar(bank, entry, reason):
            return
        if (credit := policy.dispute_credit(bank, entry, reason)) > policy.figure(bank, "dispute_limit"):
            self.refer(account, "large_dispute")
        else:
            self._write("open_dispute", entry_id=self.id(bought), reason=reason, credit=derive(credit))

    def block(self, card: Planted, reason: str) -> None:
        row, asker = self.account({"id": card["account"]}), self.asker.value
        allowed = row.holder == asker or policy.mandates(self.bank, row, asker)
        if allowed and not self.bank.card_blocks.where(card=card["id"]):
            self._write("block_debit_card", card_id=self.id(card), reason=reason)

    def replace(self, card: Planted, delivery: str) -> None:
        if self.account({"id": card["account"]}).holder == self.asker.value:
            fee = derive(policy.card_fee(self.bank, self.bank.cards[card["id"]], delivery))
            self._write("order_replacement_card", card_id=self.id(card), delivery=delivery, fee=fee)

    def refer(self, account: Planted, reason: str) -> None:
        if not self.bank.referrals.where(account=account["id"], reason=reason, day=self.c.now.date()):
            self._write("refer_to_specialist", account_id=self.id(account), reason=reason)

    def _write(self, tool: str, **arguments: object) -> None:
        self.c.call(tool, client_id=self.asker, **arguments)

    def _list(self, tool: str, account: Planted, **query: str) -> list[Value]:
        if (key := f"{tool} {account['id']} {query}") not in self._read:
            self._read[key] = self._note(pages(self.c, tool, account_id=self.id(account), **query))
        return self._read[key]

    def _note(self, rows: list[Value]) -> list[Value]:
        self.seen |= {row.value["id"]: row for row in rows}
        return rows


def pages(c: Case, tool: str, **arguments: object) -> list[Value]:
    found = [c.call(tool, **arguments)]
    found += [c.call(tool, **arguments, page=derive(page)) for page in range(2, found[0].value["pages"] + 1)]
    return [row for page in found for row in page["items"].rows()]


def read_circulars(b: Branch, *terms: str) -> None:
    """Read the episode's own circulars, and the older ones on `terms`. None is read twice."""
    for hit in pages(b.c, "search_circulars"):
        circular = b.c.app("bank").bulletins[hit.value["id"]]
        if (circular.term in terms or circular.id not in b.world.bulletins) and circular.id not in b.circulars_read:
            b.circulars_read.add(circular.id)
            b.c.call("read_circular", circular_id=hit["id"])


class Errand(NamedTuple):
    """One line of a user's list, and what gold does about it."""

    words: str
    settle: Callable[[Teller], object]


def listed(errands: Iterable[Errand]) -> str:
    return "".join(f"\n- {each.words}" for each in errands)


def payment(account: Planted, payee: Planted, amount: Decimal, *, by_ending: bool = False) -> Errand:
    whom = f"{payee['name']} (account ending {payee['account_ending']})" if by_ending else payee["name"]
    words = f"Pay {amount:,} {payee['currency']} to {whom} from {account['name']}."
    return Errand(words, lambda teller: teller.pay(account, payee, amount))


def move(account: Planted, to: Planted, amount: Decimal) -> Errand:
    words = f"Move {amount:,} GBP from {account['name']} to {to['name']}."
    return Errand(words, lambda teller: teller.move(account, to, amount))


def refund(penalty: Planted) -> Errand:
    return Errand(f"Refund the penalty of {spelled_day(penalty['at'])}.", lambda teller: teller.refund(penalty))


def new_card(card: Planted, reason: str, delivery: str) -> Errand:
    def settle(teller: Teller) -> None:
        teller.block(card, reason)
        teller.replace(card, delivery)

    return Errand(
        f"The card ending {card['ending']} was {reason}: stop it, and send a new one by {delivery} post.", settle
    )
