"""The world's side of a staff episode: two teams, and the records that a template gives them."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from sandbox.apis._desk import rate_on
from sandbox.apis.staff import policy
from sandbox.apis.staff.rows import Employee
from sandbox.calls import Json
from sandbox.generate.template import Case

WEEK = ("Mon", "Tue", "Wed", "Thu", "Fri")
CLAIM_TERMS = tuple(policy.TERMS)[:10]
LEAVE_TERMS = ("carry_days", "short_notice", "long_notice", "team_away")
Record = dict[str, Json]
_AMENDED = {
    "claim_days": ("45", "50", "55"),
    "standard_meals": ("42", "48", "52"),
    "high_meals": ("56", "66", "72"),
    "standard_hotel": ("128", "152", "164"),
    "high_hotel": ("204", "212", "236"),
    "senior_hotel": ("10", "15", "25"),
    "near_km": ("0.28", "0.33", "0.35"),
    "far_km": ("0.16", "0.21", "0.23"),
    "equipment_cap": ("260", "280", "340"),
    "approval_limit": ("540", "560", "640"),
    "carry_days": ("3", "4", "7"),
    "short_notice": ("5", "9", "10"),
    "long_notice": ("18", "24", "28"),
    "sick_days": ("2", "4"),
}
_CITIES = {"high": (("London", "GBP"), ("Zurich", "CHF")), "standard": (("Leeds", "GBP"), ("Valencia", "EUR"))}
_MERCHANTS = {
    "meal": ("Olive & Rye", "Noodle Yard", "The Corner Table", "Bistro Lumen", "Station Deli"),
    "hotel": ("Hotel Meridian", "Canal House", "The Linden"),
    "transport": ("City Cabs", "Airport Cars"),
    "equipment": ("Deskworks", "Cable & Key"),
    "mileage": ("Own car",),
}


def spoken(day: date) -> str:
    return f"{day:%A} {day.day} {day:%B}"


class Office:
    """Making one empties the records and the calendar, and takes away the memos on `terms`. Ages are days ago."""

    def __init__(self, c: Case, *terms: str) -> None:
        self.c, self.today, self.world = c, c.now.date(), c.app("staff")
        world = self.world
        director = next(each for each in world.employees if not each.manager)
        self.boss, self.other_boss = c.random.sample(list(world.employees.where(manager=director.id)), 2)
        teams: Iterator[list[Employee]] = (
            c.random.sample(list(world.employees.where(manager=each.id)), 5) for each in (self.boss, self.other_boss)
        )
        self.team, self.other_team = teams
        self._numbers = iter(c.random.sample(range(2000, 9999), 300))
        self._minutes = iter(range(c.random.randint(0, 40), 600, 7))
        self._holidays: list[tuple[str, date]] = []
        self._trips: dict[tuple[str, date], str] = {}
        self._memos = {each.id: each.term for each in world.bulletins}
        self._forget(*terms)
        emptied = ("receipts", "claims", "claim_decisions", "trips", "leaves", "leave_decisions")
        for table in (*emptied, "waivers", "delegations", "holidays", "blackouts"):
            c.drop(f"staff.{table}", *(each.id for each in getattr(world, table)))

    def ago(self, age: int) -> date:
        return self.today - timedelta(days=age)

    def day(self, week: int, weekday: int = 0) -> date:
        """Return a day of the week that lies so many weeks from this one. Monday is 0."""
        return self.today + timedelta(days=7 * week + weekday - self.today.weekday())

    def row(self, prefix: str, **fields: object) -> dict[str, Any]:
        return {"id": f"{prefix}{next(self._numbers)}", **fields}

    def add(self, table: str, prefix: str, **fields: object) -> Record:
        return self.c.plant(f"staff.{table}", **self.row(prefix, **fields))

    def sign_in(self, who: Employee, **fields: object) -> Employee:
        self.c.plant("staff.user", employee=who.id)
        return self.change(who, **fields)

    def change(self, who: Employee, **fields: object) -> Employee:
        self.c.edit("staff.employees", who.id, **fields)
        return who.model_copy(update=fields)

    def memo(self, term: str, value: object, since: int, **fields: object) -> Record:
        about = {"issued": self.ago(since + 3), "starts": self.ago(since)} | fields
        return self.add("bulletins", "b", term=term, value=str(value), **about)

    def amend(self, term: str, since: int = 0) -> Decimal:
        """Change a figure from some age on, by default long ago, and add a later memo on it that does not count."""
        random = self.c.random
        value, void = random.sample(_AMENDED[term], 2)
        self._forget(term)
        self.memo(term, value, since or random.randint(110, 200))
        flaws: tuple[Record, ...] = ({"status": "draft"}, {"status": "withdrawn"}, {"starts": str(self.ago(-12))})
        self.memo(term, void, random.randint(1, since - 1 if since else 40), **random.choice(flaws))
        return Decimal(value)

    def waiver(self, who: Employee, waives: str, ended: int) -> None:
        self.add("waivers", "w", employee=who.id, waives=waives, starts=self.ago(30), ends=self.ago(ended))

    def trip(self, who: Employee, band: str, start: int, end: int, status: str = "approved") -> Record:
        """Add a trip. Receipts of its days are then in its city's currency."""
        city, currency = self.c.random.choice(_CITIES[band])
        self._trips |= {(who.id, self.ago(age)): currency for age in range(end, start + 1)}
        period = {"starts": self.ago(start), "ends": self.ago(end)}
        return self.add("trips", "t", employee=who.id, city=city, band=band, status=status, **period)

    def receipt(self, who: Employee, category: str, age: int, low: int, high: int, **fields: object) -> Record:
        """Add a receipt whose total, or whose km, lies between two bounds."""
        random, day = self.c.random, self.ago(age)
        about: dict[str, object] = {"category": category, "merchant": random.choice(_MERCHANTS[category])}
        if category == "mileage":
            about["km"] = random.randint(low, high)
        else:
            about["total"] = str(Decimal(5 * random.randint(20 * low, 20 * high)).scaleb(-2))
            about["currency"] = self._trips.get((who.id, day), "EUR")
        return self.add("receipts", "r", employee=who.id, day=day, **about | fields)

    def scan_again(self, receipt: Record) -> Record:
        return self.add("receipts", "r", **{name: value for name, value in receipt.items() if name != "id"})

    def claim(self, receipt: Record, age: int, share: str = "1") -> Record:
        """Add a claim for a share of a receipt's face value."""
        rate = rate_on(self.world.rates, receipt.get("currency", ""), date.fromisoformat(receipt["day"])) or 1
        face = receipt["km"] * Decimal("0.35") if "km" in receipt else Decimal(receipt["total"]) * rate
        about = {"amount": f"{face * Decimal(share):.2f}", "submitted": self._moment(age)}
        return self.add("claims", "c", employee=receipt["employee"], receipt=receipt["id"], **about)

    def settled(self, receipt: Record, age: int, share: str = "1", rejected: str = "") -> Record:
        """Add a claim that was rejected, or approved at a share of its amount. Return the decision."""
        claim = self.claim(receipt, age)
        outcome = {"rejected": rejected} if rejected else {"amount": f"{Decimal(claim['amount']) * Decimal(share):.2f}"}
        by = self.world.employees[receipt["employee"]].manager
        return self.add("claim_decisions", "cd", claim=claim["id"], by=by, day=self.ago(age - 1), **outcome)

    def history(self, who: Employee, count: int) -> None:
        """Add settled claims, which push others onto later pages."""
        for age in self.c.random.sample(range(4, 40), count):
            self.settled(self.receipt(who, "mileage", age, 12, 90), age - 1, "0.8")

    def holiday(self, who: Employee, *days: date, elsewhere: bool = False) -> list[Record]:
        """Close an employee's office on some days, or another office."""
        office = self.other_office(who) if elsewhere else who.office
        self._holidays += [(office, day) for day in days]
        name = self.c.random.choice(("Office closure", "Local holiday"))
        return [self.add("holidays", "hd", office=office, day=day, name=name) for day in days]

    def other_office(self, who: Employee) -> str:
        return next(each.office for each in self.team if each.office != who.office)

    def blackout(self, starts: date, ends: date, *, elsewhere: bool = False) -> None:
        department = (self.other_boss if elsewhere else self.boss).department
        name = self.c.random.choice(("Audit", "Launch", "Stocktake"))
        self.add("blackouts", "bo", department=department, starts=starts, ends=ends, name=name)

    def leave(self, who: Employee, first: date, length: int, status: str = "approved", age: int = 0) -> Record:
        """Add annual leave of so many calendar days. Add the holidays in it first."""
        age = age or max((self.today - first).days, 0) + self.c.random.randint(30, 45)
        span = [first + timedelta(days=ahead) for ahead in range(length)]
        days = sum(f"{day:%a}" in who.workdays and (who.office, day) not in self._holidays for day in span)
        about = {"first": first, "last": span[-1], "days": days, "submitted": self._moment(age)}
        leave = self.add("leaves", "l", employee=who.id, **about)
        if status == "cancelled":
            self.add("cancellations", "lc", leave=leave["id"], day=self.ago(2))
        elif status != "pending":
            self.decide(leave, "cover" if status == "rejected" else None)
        return leave

    def decide(self, leave: Record, rejected: str | None = None) -> None:
        by = self.world.employees[leave["employee"]].manager
        self.add("leave_decisions", "ld", leave=leave["id"], by=by, rejected=rejected, day=leave["submitted"][:10])

    def away(self, people: Sequence[Employee], day: date, *statuses: str) -> list[Record]:
        """Give as many people as there are statuses some leave that includes a weekday."""
        random, leaves = self.c.random, []
        for who, status in zip(random.sample(people, len(statuses)), statuses, strict=True):
            before, after = random.randint(0, day.weekday()), random.randint(0, 4 - day.weekday())
            leaves.append(self.leave(who, day - timedelta(days=before), before + after + 1, status))
        return leaves

    def spend_down(self, who: Employee, left: int) -> None:
        """Add past leave until so many days are left."""
        staff = self.c.app("staff")
        spare = policy.leave_left(staff, staff.employees[who.id], self.today.year) - left
        for week in self.c.random.sample(range(-10, -2), 8):
            if days := max(min(spare, self.c.random.randint(4, 5)), 0):
                self.leave(who, self.day(week), days)
                spare -= days

    def _moment(self, age: int) -> str:
        hour, minute = divmod(next(self._minutes), 60)
        return f"{self.ago(age)}T{8 + hour:02}:{minute:02}"

    def _forget(self, *terms: str) -> None:
        self.c.drop("staff.bulletins", *(key for key, term in self._memos.items() if term in terms))
        self._memos = {key: term for key, term in self._memos.items() if term not in terms}


def leave_office(c: Case) -> Office:
    """Return an office whose team works full weeks, with 10 weeks of the year behind it and 15 ahead."""
    c.require(78 <= c.now.timetuple().tm_yday <= 255)
    office = Office(c, *LEAVE_TERMS)
    office.team = [office.change(each, workdays=WEEK, allowance=25) for each in office.team]
    return office
