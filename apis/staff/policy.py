"""The staff policy's figures and arithmetic. Give `claim` to judge a receipt as of that claim, not as a new one."""

from collections.abc import Iterable
from datetime import date, timedelta
from decimal import Decimal
from typing import TypeVar, get_args

from sandbox.apis._desk import Term, covers, figures, prior, rate_on
from sandbox.apis.staff.rows import CURRENCY, BusinessTrip, Claim, Employee, Leave, Receipt, StaffRecords, Weekday
from sandbox.apis.wallet import ZERO, cents

S = TypeVar("S", Claim, Leave)
TERMS = {
    "claim_days": Term("60", "Claim deadline", "A claim can be submitted up to {} days after the receipt's day."),
    "standard_meals": Term("45", "Meal cap, standard band", "The daily meal cap in the standard band is {} EUR."),
    "high_meals": Term("60", "Meal cap, high band", "The daily meal cap in the high band is {} EUR."),
    "standard_hotel": Term("140", "Hotel cap, standard band", "The nightly hotel cap in the standard band is {} EUR."),
    "high_hotel": Term("220", "Hotel cap, high band", "The nightly hotel cap in the high band is {} EUR."),
    "senior_hotel": Term("20", "Hotel cap, senior grades", "The hotel cap is {}% higher from grade 4 up."),
    "near_km": Term("0.30", "Mileage, first 200 km", "Mileage pays {} EUR for each of a receipt's first 200 km."),
    "far_km": Term("0.18", "Mileage, beyond 200 km", "Mileage pays {} EUR for each km of a receipt beyond 200."),
    "equipment_cap": Term("300", "Equipment cap", "The equipment cap is {} EUR a calendar year."),
    "approval_limit": Term("600", "Approval limit", "Below grade 5, an approver may approve at most {} EUR a claim."),
    "carry_days": Term("5", "Leave carried over", "At most {} unused days of last year's leave are carried over."),
    "short_notice": Term("7", "Notice for short leave", "Annual leave of up to 4 working days needs {} days' notice."),
    "long_notice": Term("21", "Notice for long leave", "Annual leave of 5 or more working days needs {} days' notice."),
    "team_away": Term("2", "Team cover", "At most {} of a team may be on approved annual leave on one day."),
    "sick_days": Term("3", "Medical certificates", "Sick leave of over {} working days needs a medical certificate."),
}


def figure(staff: StaffRecords, term: str, day: date | None = None) -> Decimal:
    """Return a figure as it stands on a day, by default today."""
    return figures(TERMS, staff.bulletins, day or staff.now.date())[term]


def waived(staff: StaffRecords, employee_id: str, rule: str) -> bool:
    waivers = staff.waivers.where(employee=employee_id, waives=rule)
    return any(covers(each.starts, each.ends, staff.now.date()) for each in waivers)


def may_decide(staff: StaffRecords, approver_id: str, employee_id: str, scope: str) -> bool:
    manager = staff.employees[employee_id].manager
    handed = (each for each in staff.delegations.where(manager=manager, delegate=approver_id))
    delegated = any(
        each.scope in (scope, "both") and covers(each.starts, each.ends, staff.now.date()) for each in handed
    )
    return approver_id != employee_id and (approver_id == manager or delegated)


def claim_status(staff: StaffRecords, claim: Claim) -> str:
    """Return pending, approved, rejected or referred."""
    for decision in staff.claim_decisions.where(claim=claim.id):
        return "rejected" if decision.rejected else "approved"
    return "referred" if staff.cases.where(about=claim.id, reason="over_limit") else "pending"


def counted(staff: StaffRecords, claim: Claim) -> Decimal:
    """Return what a claim takes from a cap: what was approved, or while it is undecided what was claimed."""
    return next((each.amount for each in staff.claim_decisions.where(claim=claim.id)), claim.amount)


def earlier_claims(staff: StaffRecords, receipt: Receipt, claim: Claim | None = None) -> list[tuple[Claim, Receipt]]:
    """Return the earlier claims, not rejected, that a receipt could repeat or share a cap with, and their receipts."""
    claims = _earlier(staff.claims.where(employee=receipt.employee), claim)
    pairs = ((each, staff.receipts[each.receipt]) for each in claims)
    related = (pair for pair in pairs if pair[1].day == receipt.day or pair[1].category == "equipment")
    return [(each, its) for each, its in related if claim_status(staff, each) != "rejected"]


def trip_for(staff: StaffRecords, receipt: Receipt) -> BusinessTrip | None:
    trips = staff.trips.where(employee=receipt.employee, status="approved")
    return next((each for each in trips if covers(each.starts, each.ends, receipt.day)), None)


def business_cost(staff: StaffRecords, receipt: Receipt) -> Decimal:
    """Return a receipt's total less its personal part, in the company's currency. It is zero without a rate."""
    rate = Decimal(1) if receipt.currency == CURRENCY else rate_on(staff.rates, receipt.currency, receipt.day)
    return cents((receipt.total - receipt.personal) * (rate or ZERO))


def claimable(staff: StaffRecords, receipt: Receipt, claim: Claim | None = None) -> Decimal:
    """Return what a receipt is worth under its category's cap, whether or not anything bars it."""
    terms, cost, trip = (
        figures(TERMS, staff.bulletins, receipt.day),
        business_cost(staff, receipt),
        trip_for(staff, receipt),
    )
    band = trip.band if trip else "standard"
    alike = [pair for pair in earlier_claims(staff, receipt, claim) if pair[1].category == receipt.category]
    match receipt.category:
        case "mileage":
            km = receipt.km or 0
            return cents(min(km, 200) * terms["near_km"] + max(km - 200, 0) * terms["far_km"])
        case "hotel":
            extra = terms["senior_hotel"] / 100 if staff.employees[receipt.employee].grade >= 4 else 0
            cap = terms[f"{band}_hotel"] * (1 + extra) * (receipt.nights or 1)
        case "meal":
            cap = terms[f"{band}_meals"] - sum(counted(staff, each) for each, its in alike if its.day == receipt.day)
        case "equipment":
            used = sum(counted(staff, each) for each, its in alike if its.day.year == receipt.day.year)
            cap = terms["equipment_cap"] - used
        case "transport":
            cap = cost
    return cents(max(min(cost, cap), ZERO))


def claim_bars(staff: StaffRecords, receipt: Receipt, claim: Claim | None = None) -> list[str]:
    """Return the reasons why a receipt cannot be claimed, in the policy's order."""
    waited = ((claim.submitted if claim else staff.now).date() - receipt.day).days
    same = (receipt.day, receipt.merchant, receipt.total, receipt.km)
    bars = {
        "company_card": receipt.paid_with == "company_card",
        "duplicate": any(
            (its.day, its.merchant, its.total, its.km) == same for _, its in earlier_claims(staff, receipt, claim)
        ),
        "late": waited > figure(staff, "claim_days", receipt.day)
        and not waived(staff, receipt.employee, "claim_deadline"),
        "no_trip": receipt.category in ("meal", "hotel", "transport") and not trip_for(staff, receipt),
        "cap_used": not claimable(staff, receipt, claim),
    }
    return [reason for reason, applies in bars.items() if applies]


def approvable(staff: StaffRecords, claim: Claim) -> Decimal:
    return min(claim.amount, claimable(staff, staff.receipts[claim.receipt], claim))


def over_limit(staff: StaffRecords, approver_id: str, amount: Decimal) -> bool:
    return staff.employees[approver_id].grade < 5 and amount > figure(staff, "approval_limit")


def leave_status(staff: StaffRecords, leave: Leave) -> str:
    """Return pending, approved, rejected or cancelled. Sick leave needs no approval."""
    if staff.cancellations.where(leave=leave.id):
        return "cancelled"
    for decision in staff.leave_decisions.where(leave=leave.id):
        return "rejected" if decision.rejected else "approved"
    return "approved" if leave.kind == "sick" else "pending"


def working_days(staff: StaffRecords, employee: Employee, first: date, last: date) -> int:
    holidays = {each.day for each in staff.holidays.where(office=employee.office)}
    days = (day for day in _days(first, last) if day not in holidays)
    return sum(get_args(Weekday)[day.weekday()] in employee.workdays for day in days)


def entitlement(staff: StaffRecords, employee: Employee, year: int) -> int:
    served = year - employee.started.year - ((employee.started.month, employee.started.day) > (1, 1))
    carried = min(employee.unused_last_year, int(figure(staff, "carry_days"))) if year == staff.now.year else 0
    return employee.allowance + max(served, 0) // 5 + carried


def standing_leave(staff: StaffRecords, employee: Employee, leave: Leave | None = None) -> list[Leave]:
    """Return the other leave that counts against a request: all that is approved, and what is pending and earlier."""
    leaves = staff.leaves.where(employee=employee.id)
    earlier = {each.id for each in _earlier(leaves, leave)}
    others = ((each, leave_status(staff, each)) for each in leaves if each != leave)
    return [each for each, status in others if status == "approved" or (status == "pending" and each.id in earlier)]


def leave_left(staff: StaffRecords, employee: Employee, year: int, leave: Leave | None = None) -> int:
    taken = (each for each in standing_leave(staff, employee, leave) if each.kind == "annual")
    return entitlement(staff, employee, year) - sum(each.days for each in taken if each.first.year == year)


def leave_bars(
    staff: StaffRecords, employee: Employee, first: date, last: date, leave: Leave | None = None
) -> list[str]:
    """Return the reasons why annual leave cannot be had, in the policy's order. Give `leave` to judge that request."""
    days = working_days(staff, employee, first, last)
    notice = (first - (leave.submitted if leave else staff.now).date()).days
    needed = 0 if waived(staff, employee.id, "notice") else figure(staff, "long_notice" if days > 4 else "short_notice")
    annual = [each for each in standing_leave(staff, employee, leave) if each.kind == "annual"]
    blackouts = [] if waived(staff, employee.id, "blackout") else staff.blackouts.where(department=employee.department)
    bars = {
        "overlap": any(each.first <= last and first <= each.last for each in annual),
        "balance": days > leave_left(staff, employee, first.year, leave),
        "notice": notice < needed,
        "blackout": any(each.starts <= last and first <= each.ends for each in blackouts),
        "cover": _most_away(staff, employee, first, last) >= figure(staff, "team_away"),
    }
    return [reason for reason, applies in bars.items() if applies]


def needs_certificate(staff: StaffRecords, leave: Leave) -> bool:
    return leave.kind == "sick" and leave.days > figure(staff, "sick_days")


def _most_away(staff: StaffRecords, employee: Employee, first: date, last: date) -> int:
    team = (each for each in staff.employees.where(manager=employee.manager) if each.id != employee.id)
    leaves = (leave for each in team for leave in staff.leaves.where(employee=each.id, kind="annual"))
    away = [
        each for each in leaves if each.first <= last and first <= each.last and leave_status(staff, each) == "approved"
    ]
    return max(len({each.employee for each in away if each.first <= day <= each.last}) for day in _days(first, last))


def _days(first: date, last: date) -> list[date]:
    return [first + timedelta(days=ahead) for ahead in range((last - first).days + 1)]


def _earlier(rows: Iterable[S], row: S | None) -> list[S]:
    return prior(sorted(rows, key=lambda each: each.submitted), row.id if row else None)
