"""A company's records of expenses and leave. A decision is final, and so is a claim once it is made."""

from typing import Annotated, Literal

from pydantic import Field

from sandbox import App, Day, Id, Moment, Ref, Row, Single, Table
from sandbox.apis._desk import Bulletin, Currency, Rate
from sandbox.apis.wallet import ZERO, Price

CURRENCY = "EUR"
Weekday = Literal["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
LeaveKind = Literal["annual", "sick"]
ClaimRejection = Literal["company_card", "duplicate", "late", "no_trip", "cap_used"]
LeaveRejection = Literal["overlap", "balance", "notice", "blackout", "cover"]
CaseReason = Literal["over_limit", "medical_certificate"]
Days = Annotated[int, Field(ge=1, le=366)]


class Employee(Row):
    id: Id
    name: str
    department: str
    office: str
    grade: Annotated[int, Field(ge=1, le=6)] = 2
    manager: Ref["Employee"] | None = None
    started: Day
    workdays: tuple[Weekday, ...] = ("Mon", "Tue", "Wed", "Thu", "Fri")
    allowance: int = 25
    unused_last_year: int = 0


class SignedIn(Row):
    """The user."""

    employee: Ref[Employee] | None = None


class Delegation(Row):
    id: Id
    manager: Ref[Employee]
    delegate: Ref[Employee]
    scope: Literal["expenses", "leave", "both"] = "both"
    starts: Day
    ends: Day


class Waiver(Row):
    """Frees one employee from a rule for a time."""

    id: Id
    employee: Ref[Employee]
    waives: Literal["claim_deadline", "notice", "blackout"]
    starts: Day
    ends: Day


class BusinessTrip(Row):
    id: Id
    employee: Ref[Employee]
    city: str
    band: Literal["standard", "high"] = "standard"
    starts: Day
    ends: Day
    status: Literal["approved", "requested", "cancelled"] = "approved"


class Receipt(Row):
    id: Id
    employee: Ref[Employee]
    day: Day
    merchant: str
    category: Literal["meal", "hotel", "transport", "mileage", "equipment"]
    total: Price = ZERO
    personal: Price = ZERO
    """The part of the total that was for alcohol or private use."""
    currency: Currency = CURRENCY
    nights: int | None = None
    km: int | None = None
    paid_with: Literal["own_money", "company_card"] = "own_money"


class Claim(Row):
    append_only = True
    id: Id
    employee: Ref[Employee]
    receipt: Ref[Receipt]
    amount: Price
    submitted: Moment


class ClaimDecision(Row):
    append_only = True
    id: Id
    claim: Ref[Claim]
    by: Ref[Employee]
    amount: Price = ZERO
    rejected: ClaimRejection | None = None
    day: Day


class Leave(Row):
    append_only = True
    id: Id
    employee: Ref[Employee]
    kind: LeaveKind = "annual"
    first: Day
    last: Day
    days: Days
    submitted: Moment


class LeaveDecision(Row):
    append_only = True
    id: Id
    leave: Ref[Leave]
    by: Ref[Employee]
    rejected: LeaveRejection | None = None
    day: Day


class LeaveCancellation(Row):
    append_only = True
    id: Id
    leave: Ref[Leave]
    day: Day


class Holiday(Row):
    id: Id
    office: str
    day: Day
    name: str


class Blackout(Row):
    id: Id
    department: str
    starts: Day
    ends: Day
    name: str


class OfficeCase(Row):
    append_only = True
    id: Id
    about: Ref[Row]
    """A claim or a leave."""
    reason: CaseReason
    day: Day


class StaffRecords(App):
    name = "staff"
    user: Single[SignedIn]
    employees: Table[Employee]
    delegations: Table[Delegation]
    waivers: Table[Waiver]
    trips: Table[BusinessTrip]
    receipts: Table[Receipt]
    claims: Table[Claim]
    claim_decisions: Table[ClaimDecision]
    leaves: Table[Leave]
    leave_decisions: Table[LeaveDecision]
    cancellations: Table[LeaveCancellation]
    holidays: Table[Holiday]
    blackouts: Table[Blackout]
    cases: Table[OfficeCase]
    rates: Table[Rate]
    bulletins: Table[Bulletin]
