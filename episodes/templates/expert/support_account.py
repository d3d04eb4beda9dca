"""The customer of a support episode, with orders, notes and bulletins made to measure. Days are counted back."""

from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from sandbox.apis.support import policy
from sandbox.apis.support.rows import Product
from sandbox.generate.template import Case

PLAIN = ("clothing", "kitchen")
"""Categories with no rule of their own."""
_PREFIXES = {
    "customers": "cu",
    "addresses": "ad",
    "notes": "n",
    "orders": "o",
    "items": "i",
    "payouts": "pay",
    "bulletins": "b",
    "products": "p",
}
_VALUES: dict[str, tuple[int | str, ...]] = {
    "return_days": (21, 25, 28, 35),
    "electronics_days": (12, 14, 18, 20),
    "electronics_fee": (8, 12, 14, 18),
    "furniture_fee": (6, 8, 12, 14),
    "label_fee": ("4.75", "5.25", "7.25", "8.40"),
    "frequent_returns": (4, 5, 6),
    "refund_limit": (440, 450, 460),
    "price_drop_days": (10, 11, 12),
    "late_per_day": ("1.50", "1.75", "2.25", "2.50"),
    "late_cap": (18, 20, 22, 28),
    "lost_days": (8, 9, 10),
}
_TITLES = ("", "", "", "Update from Finance", "Decided at the operations review", "Change to the support policy")


@dataclass
class Item:
    id: str
    product: Product
    price: Decimal
    final_sale: bool
    order: str = ""

    def __str__(self) -> str:
        return f"the {self.product.name.rpartition(', ')[2]} {self.product.model}"


class Account:
    """A new customer who shares a name with an old one. No product is bought twice, so its name picks out an item."""

    def __init__(self, c: Case, tier: str = "standard") -> None:
        self.c, self.random, self.world = c, c.random, c.app("support")
        self.shelf: list[Product] = self.random.sample(list(self.world.products), len(self.world.products))
        self.terms: set[str] = set()
        self._ids = {table: {row.id for row in getattr(self.world, table)} for table in _PREFIXES}
        namesake = c.pick(self.world.customers)
        self.name, self.born = namesake.name, namesake.born + timedelta(days=self.random.randint(40, 400))
        self.id = self._new_id("customers")
        email = namesake.email.replace(f"{namesake.id[2:]}@", f"{self.id[2:]}@")
        credit = self.random.randint(0, 4000) / 100
        self.add("customers", id=self.id, name=self.name, email=email, born=self.born, tier=tier, store_credit=credit)
        self.home = self.address("home", "Denver")["id"]

    def hello(self) -> str:
        phrase = (
            "(Hi|Hello|Good day), (this is|my name is) {name}, (born|date of birth) {born:%B} {born.day}, {born.year}."
        )
        return self.c.words(phrase, name=self.name, born=self.born)

    def ago(self, days: int) -> date:
        return self.c.now.date() - timedelta(days=days)

    def add(self, table: str, **fields: object) -> dict[str, Any]:
        return self.c.plant(f"support.{table}", **{"id": fields.get("id") or self._new_id(table), **fields})

    def address(self, label: str, city: str, country: str = "US") -> dict[str, Any]:
        road = self.random.choice(("Alder", "Canal", "Foundry", "Juniper", "Mill", "Orchard", "Quarry", "Summit"))
        street = f"{self.random.randint(11, 980)} {road} {self.random.choice(('Street', 'Avenue', 'Lane'))}"
        return self.add("addresses", customer=self.id, label=label, street=street, city=city, country=country)

    def item(self, *kinds: str, dearer: Decimal | int = 0, final_sale: bool = False) -> Item:
        """Take a product of one of these models, or an everyday one of one of these categories."""
        product = self.c.pick(
            each
            for each in self.shelf
            if each.model in kinds or (each.price < 300 and (not kinds or each.category in kinds))
        )
        self.shelf.remove(product)
        return Item(self._new_id("items"), product, product.price + dearer, final_sale)

    def order(self, *items: Item, placed: int, **fields: object) -> str:
        """Place an order, which is processing unless `fields` say more, and return its id."""
        usual = {
            "customer": self.id,
            "address": self.home,
            "placed": self.ago(placed),
            "promised": self.ago(placed - 6),
            "shipping": self.random.choice(("0.00", "4.95", "7.95", "14.50")),
            "coupon": self.random.choice(("0.00", "10.00", "15.00", "25.00")),
        }
        key: str = self.add("orders", **usual | fields)["id"]
        for item in items:
            item.order = key
            self.add(
                "items", id=item.id, order=key, product=item.product.id, price=item.price, final_sale=item.final_sale
            )
        return key

    def pending(self, *items: Item, placed: int, **fields: object) -> str:
        """Place an order that has not shipped and is not yet due."""
        return self.order(*items, placed=placed, promised=self.ago(-self.random.randint(4, 12)), **fields)

    def delivered(self, *items: Item, days: int, late: int = 0, takes: int = 5, **fields: object) -> str:
        """Place an order that came `days` ago, and had been promised `takes` days after it was placed."""
        came = dict.fromkeys(("last_scan", "delivered"), self.ago(days))
        return self.order(*items, placed=days + late + takes, promised=self.ago(days + late), **came | fields)

    def history(self, count: int) -> None:
        """Add orders that are too old for any return or credit."""
        for days in self.random.sample(range(62, 200), count):
            self.delivered(self.item(), days=days)

    def note(self, kind: str, text: str, written: int, **fields: object) -> dict[str, Any]:
        return self.add("notes", customer=self.id, kind=kind, text=text, written=self.ago(written), **fields)

    def paid(self, item: Item, reason: str, amount: object, days: int) -> dict[str, Any]:
        """Record an earlier refund or credit, for an item or for its order."""
        about = {"customer": self.id, "order": item.order, "item": None if reason == "late" else item.id}
        to = "store_credit" if reason in ("late", "price_drop") else "original_payment"
        return self.add("payouts", reason=reason, amount=amount, to=to, day=self.ago(days), **about)

    def bulletin(self, term: str, value: object, issued: int, **fields: object) -> dict[str, Any]:
        self.terms.add(term)
        usual = {"issued": self.ago(issued), "starts": self.ago(issued), "title": self.random.choice(_TITLES)}
        return self.add("bulletins", term=term, value=value, **usual | fields)

    def amend(self, term: str) -> Decimal:
        """Set a figure and return it. A later bulletin gives another, and is not in force."""
        value, other = self.random.sample(_VALUES[term], 2)
        later, earlier = sorted(self.random.sample(range(3, 29), 2))
        void = ({"status": "draft"}, {"status": "withdrawn"}, {"ends": self.ago(1)}, {"starts": self.ago(-5)})
        self.bulletin(term, value, earlier, starts=self.ago(self.random.choice((earlier, 0))))
        self.bulletin(term, other, later, **self.random.choice(void))
        return Decimal(value)

    def figure(self, term: str) -> Decimal:
        """Return a figure that this episode leaves as the world has it."""
        self.terms.add(term)
        return policy.figure(self.world, term)

    def _new_id(self, table: str) -> str:
        taken = self._ids[table]
        while (key := f"{_PREFIXES[table]}{self.random.randrange(100, 1000 + 10 * len(taken))}") in taken:
            pass
        taken.add(key)
        return key
