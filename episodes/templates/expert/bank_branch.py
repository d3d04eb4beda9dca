"""The clients of a bank episode, with accounts, ledgers and circulars made to measure. Days are counted back."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from sandbox.apis.bank import policy
from sandbox.generate.template import Case

Planted = dict[str, Any]
"""A row as it was planted, with its id."""
SHOPS = ("Greenfold Grocers", "Greenfold Fuel", "Tern Rail", "Marlow Books", "Copper Pot Cafe", "Stride Sports")
PENALTIES = ("Unpaid direct debit", "Unarranged overdraft", "Returned cheque", "Unpaid standing order")
_PREFIXES = {
    "clients": "cl",
    "accounts": "a",
    "mandates": "md",
    "holds": "h",
    "cards": "cd",
    "payees": "py",
    "entries": "e",
    "payments": "pm",
    "moves": "mv",
    "penalty_refunds": "pr",
    "disputes": "d",
    "card_blocks": "cb",
    "rates": "fx",
    "bulletins": "b",
}
_PAYEES = {
    "GBP": (
        *("Oakline Lettings", "Brightwell Plumbing", "Fernhill Nursery", "Ashby Roofing", "Kestrel Couriers"),
        *("Larkin Joinery", "Millbrook Care", "Norcott Garage", "Pennant Print", "Selby Tutors", "Wren Gardens"),
    ),
    "EUR": ("Casa Almendra", "Atelier Roux", "Vinhos Duarte", "Keller Druck", "Studio Bellini"),
    "USD": ("Lakeshore College", "Harbor Freightways", "Redwood Software", "Prairie Seeds"),
    "CHF": ("Bergblick Chalets", "Uhren Amstutz", "Sprachschule Aare"),
}
_POTS = ("Rainy day", "Holiday fund", "House deposit", "New car", "Wedding", "Tax pot", "Christmas", "School fees")
_BONDS = tuple(f"Fixed bond {issue}" for issue in range(11, 60))
_TOWNS = ("Leeds", "Bristol", "Norwich", "Dundee", "Exeter", "Swansea", "Carlisle")
_VALUES: dict[str, tuple[int | str, ...]] = {
    "basic_margin": ("2.15", "2.35", "2.65", "2.85"),
    "plus_margin": ("1.15", "1.35", "1.65", "1.85"),
    "premier_margin": ("0.35", "0.45", "0.65", "0.85"),
    "euro_fee": ("3.25", "3.50", "4.75", "5.50"),
    "foreign_fee": ("9.50", "10.75", "13.25", 14),
    "daily_limit": (5500, 6000, 6500),
    "new_payee_limit": (400, 450, 550, 600),
    "early_fee": ("1.25", "1.35", "1.75", "1.85"),
    "savings_fee": ("2.25", "2.50", "3.75", "4.50"),
    "penalty_days": (45, 50, 70, 75),
    "penalty_cap": (24, 26, 28, 32),
    "dispute_days": (75, 90, 100, 110),
    "dispute_excess": (25, 30, 40, 45),
    "dispute_limit": (800, 900, 1100, 1200),
    "card_fee": ("4.50", "5.25", "7.50", 8),
    "express_fee": (11, "12.50", "16.50", 18),
}
_TITLES = ("", "", "", "Update from Treasury", "Decided at the tariff review", "Change to the bank's terms")


class Branch:
    """What an episode's clients share. `world` is the bank before anything was planted."""

    def __init__(self, c: Case, *amended: str) -> None:
        self.c, self.random, self.world = c, c.random, c.app("bank")
        self._ids = {table: {row.id for row in getattr(self.world, table)} for table in _PREFIXES}
        self._endings: set[int] = set()
        self.circulars_read: set[str] = set()
        self.names = self.shuffled(*dict.fromkeys(each.name for each in self.world.clients))
        self.figures = {term: self._amend(term) for term in amended}

    def ago(self, days: int) -> date:
        return self.c.now.date() - timedelta(days=days)

    def moment(self, days: int) -> datetime:
        """Return a time in a day. Today's is before any episode begins."""
        minutes = self.random.randrange(8 * 60, 21 * 60) if days else self.random.randrange(6 * 60, 8 * 60)
        return datetime.combine(self.ago(days), time(*divmod(minutes, 60)))

    def this_month(self) -> int:
        return self.random.randrange(self.c.now.day)

    def money(self, low: int, high: int) -> Decimal:
        return Decimal(self.random.randint(100 * low, 100 * high)).scaleb(-2)

    def shuffled(self, *things: Any) -> list[Any]:
        return self.random.sample(things, len(things))

    def ending(self) -> str:
        while (digits := self.random.randint(1000, 9999)) in self._endings:
            pass
        self._endings.add(digits)
        return str(digits)

    def row(self, table: str, /, **fields: object) -> Planted:
        """Return a row with an id like its neighbours', to plant or to bring in by an event."""
        while (key := f"{_PREFIXES[table]}{self.random.randrange(100, 1000)}") in self._ids[table]:
            pass
        self._ids[table].add(key)
        return {"id": key, **fields}

    def add(self, table: str, /, **fields: object) -> Planted:
        row = self.row(table, **fields)
        self.c.plant(f"bank.{table}", **row)
        return row

    def cost(self, account: Planted, payee: Planted, amount: Decimal, days: int = 0) -> Decimal:
        bank = self.c.app("bank")
        cost = policy.payment_cost(bank, bank.accounts[account["id"]], bank.payees[payee["id"]], amount, self.ago(days))
        assert cost is not None
        return cost

    def circular(self, term: str, value: object, issued: int, **fields: object) -> Planted:
        usual = {"issued": self.ago(issued), "starts": self.ago(issued), "title": self.random.choice(_TITLES)}
        return self.add("bulletins", term=term, value=str(value), **usual | fields)

    def values(self, term: str, count: int) -> list[Decimal]:
        return [Decimal(each) for each in self.random.sample(_VALUES[term], count)]

    def _amend(self, term: str) -> Decimal:
        """Set a figure. A later circular gives another, and is not in force."""
        value, other = self.values(term, 2)
        later, earlier = sorted(self.random.sample(range(3, 29), 2))
        void = ({"status": "draft"}, {"status": "withdrawn"}, {"ends": self.ago(1)}, {"starts": self.ago(-5)})
        self.circular(term, value, earlier, starts=self.ago(self.random.choice((earlier, 0))))
        self.circular(term, other, later, **self.random.choice(void))
        return value


class Client:
    """A new client, who shares a name with an old one from another town, and has an account called Everyday."""

    def __init__(self, b: Branch, plan: str, balance: Decimal | None = None, id_days_left: int = 0) -> None:
        self.b, self.name = b, b.names.pop()
        taken = {each.town for each in b.world.clients.where(name=self.name)}
        self.town = b.random.choice([each for each in _TOWNS if each not in taken])
        self.born, self.digits = b.ago(b.random.randint(9000, 24000)), b.ending()
        about = {"name": self.name, "town": self.town, "born": self.born, "id_digits": self.digits, "plan": plan}
        self.id = b.add("clients", id_expires=b.ago(-(id_days_left or b.random.randint(30, 3000))), **about)["id"]
        self._payees = {currency: b.shuffled(*names) for currency, names in _PAYEES.items()}
        self._pots, self._bonds = b.shuffled(*_POTS), b.shuffled(*_BONDS)
        self.everyday = self.current("Everyday", balance, overdraft=b.random.choice((250, 500, 1000)))

    def details(self) -> str:
        return f"{self.name}, born {spelled_day(self.born)}, ID ending {self.digits}"

    def hello(self) -> str:
        return self.b.c.words("(Hello|Hi|Good day), (this is|my name is) {details}.", details=self.details())

    def current(self, name: str, balance: Decimal | None = None, **fields: object) -> Planted:
        balance = self.b.money(6000, 9000) if balance is None else balance
        return self.b.add("accounts", holder=self.id, name=name, balance=balance, **fields)

    def savings(self, balance: Decimal | None = None, moves: int = 0) -> Planted:
        """Open a savings account, with `moves` out of it this month and one at the very end of last month."""
        b, account = self.b, self.current(self._pots.pop(), balance, kind="savings")
        for days in (b.c.now.day, *(b.this_month() for _ in range(moves))):
            amount, at = Decimal(25 * b.random.randint(1, 12)), b.moment(days)
            self.entry(account, days, -amount, "move", "Everyday", at=at)
            self.entry(self.everyday, days, amount, "move", account["name"], at=at)
            self.request("moves", account, days, to=self.everyday["id"], amount=amount)
        return account

    def bond(self, balance: Decimal, days_left: int = 0) -> Planted:
        matures = self.b.ago(-(days_left or self.b.random.randint(40, 350)))
        return self.current(self._bonds.pop(), balance, kind="fixed", matures=matures)

    def card(self, account: Planted) -> Planted:
        return self.b.add("cards", account=account["id"], ending=self.b.ending())

    def payee(self, currency: str = "GBP", days: int | None = None, **fields: object) -> Planted:
        added = self.b.ago(self.b.random.randint(100, 900) if days is None else days)
        named = fields if "name" in fields else {"name": self._payees[currency].pop(), **fields}
        about = {"client": self.id, "currency": currency, "account_ending": self.b.ending(), "added": added}
        return self.b.add("payees", **about, **named)

    def hold(self, account: Planted, amount: Decimal | int, days_left: int, kind: str = "uncleared_cheque") -> Planted:
        period = {"starts": self.b.ago(self.b.random.randint(4, 9)), "ends": self.b.ago(-days_left)}
        reference = f"{'INV' if kind == 'investigation' else 'REF'}-{self.b.random.randint(100_000, 999_999)}"
        return self.b.add("holds", account=account["id"], kind=kind, amount=amount, reference=reference, **period)

    def entry(self, account: Planted, days: int, amount: Decimal, kind: str, party: str, **fields: object) -> Planted:
        about = {"account": account["id"], "at": self.b.moment(days), "kind": kind, "party": party, "amount": amount}
        return self.b.add("entries", **about | fields)

    def purchase(self, card: Planted, days: int, price: Decimal, party: str = "", **fields: object) -> Planted:
        method = self.b.random.choice(("chip_and_pin", "online" if price > 100 else "contactless"))
        about = {"card": card["id"], "method": method} | fields
        return self.entry(
            {"id": card["account"]}, days, -price, "purchase", party or self.b.random.choice(SHOPS), **about
        )

    def shopping(self, card: Planted, days: range, count: int) -> None:
        """Add purchases, each on a day of its own."""
        for each in self.b.random.sample(days, count):
            self.purchase(card, each, self.b.money(4, 95))

    def merchant_refund(self, bought: Planted, days: int, amount: Decimal) -> Planted:
        about = {"refund_of": bought["id"], "card": bought["card"]}
        return self.entry({"id": bought["account"]}, days, amount, "merchant_refund", bought["party"], **about)

    def penalty(self, account: Planted, days: int, charge: Decimal | int) -> Planted:
        return self.entry(account, days, -Decimal(charge), "penalty", self.b.random.choice(PENALTIES))

    def request(self, table: str, account: Planted, days: int, **fields: object) -> Planted:
        return self.b.add(table, client=self.id, account=account["id"], day=self.b.ago(days), **fields)

    def disputed(self, bought: Planted, days: int, reason: str, *, settled: bool = False) -> Planted:
        account, credit = {"id": bought["account"]}, -bought["amount"]
        self.entry(account, days, credit, "credit", f"Dispute: {bought['party']}")
        return self.request(
            "disputes", account, days, entry=bought["id"], reason=reason, credit=credit, settled=settled
        )

    def paid(
        self, account: Planted, payee: Planted, days: int, amount: Decimal, cost: Decimal | None = None, fee: Any = 0
    ) -> Planted:
        """Record an earlier payment. With no `cost`, a foreign one gets a likely one."""
        likely = Decimal({"GBP": "1", "EUR": "0.874", "USD": "0.791", "CHF": "0.913"}[payee["currency"]])
        cost, at = cost or round(amount * likely, 2), self.b.moment(days)
        self.entry(account, days, -cost, "payment", payee["name"], at=at)
        if fee:
            self.entry(account, days, -Decimal(fee), "fee", "Payment fee", at=at)
        return self.request("payments", account, days, payee=payee["id"], amount=amount, cost=cost, fee=fee)


def spelled_day(day: date) -> str:
    return f"{day.day} {day:%B %Y}"
