"""A company's expenses and leave. The user is a signed-in employee or manager, and the tools do as they are told."""

from decimal import Decimal
from typing import Any

from sandbox import Day, PageNumber, ToolError, paged, tool
from sandbox.apis._desk import bulletin_hits, bulletin_view, check_terms, rate_list
from sandbox.apis.staff import policy
from sandbox.apis.staff.rows import (
    CURRENCY,
    CaseReason,
    Claim,
    ClaimRejection,
    Days,
    Employee,
    Leave,
    LeaveKind,
    LeaveRejection,
    OfficeCase,
)
from sandbox.apis.staff.rules import StaffRules
from sandbox.apis.wallet import ZERO, Amount, Words, mentions


class Staff(StaffRules):
    def prepare(self) -> None:
        check_terms(policy.TERMS, self.bulletins)

    @tool(read_only=True)
    def find_employees(self, query: Words = "", manager_id: str | None = None, page: PageNumber = 1) -> dict[str, Any]:
        """Find employees by name, department or office, or list a manager's team. Several can share a name."""
        among = self.employees.where(manager=self.employees.require(manager_id).id) if manager_id else self.employees
        found = (each for each in among if mentions(query, each.name, each.department, each.office))
        shown = {"id", "name", "department", "office", "manager"}
        return dict(paged((each.model_dump(include=shown) for each in found), page))

    @tool(read_only=True)
    def get_employee(self, employee_id: str | None = None) -> dict[str, Any]:
        """Show an employee, by default the user, with waivers and the delegations given and received, ended or not."""
        employee = self._employee(employee_id)
        return employee.model_dump() | {
            "waivers": [
                each.model_dump(exclude={"id", "employee"}) for each in self.waivers.where(employee=employee.id)
            ],
            "delegations": [each for each in self.delegations if employee.id in (each.manager, each.delegate)],
        }

    @tool(read_only=True)
    def list_receipts(self, employee_id: str | None = None, page: PageNumber = 1) -> dict[str, Any]:
        """List an employee's receipts, by default the user's, newest first, whether or not they have been claimed."""
        receipts = sorted(self.receipts.where(employee=self._employee(employee_id).id), key=lambda each: each.day)
        return dict(
            paged((each.model_dump(exclude={"employee"}, exclude_none=True) for each in receipts[::-1]), page, 8)
        )

    @tool(read_only=True)
    def list_business_trips(self, employee_id: str | None = None, page: PageNumber = 1) -> dict[str, Any]:
        """List an employee's business trips, by default the user's, latest first."""
        trips = self.trips.where(employee=self._employee(employee_id).id)
        return dict(paged(sorted(trips, key=lambda each: each.starts, reverse=True), page))

    @tool(read_only=True)
    def list_claims(self, employee_id: str | None = None, page: PageNumber = 1) -> dict[str, Any]:
        """List an employee's expense claims, by default the user's, newest first, with what was decided."""
        claims = sorted(self.claims.where(employee=self._employee(employee_id).id), key=lambda each: each.submitted)
        return dict(paged(map(self._claim_view, reversed(claims)), page, 8))

    @tool(read_only=True)
    def list_expense_rates(self, currency: Words, page: PageNumber = 1) -> dict[str, Any]:
        """List what one unit of a currency, such as GBP, is worth in EUR, latest day first."""
        return rate_list(self.rates, currency, page)

    @tool(read_only=True)
    def list_leave(self, employee_id: str | None = None, page: PageNumber = 1) -> dict[str, Any]:
        """List an employee's leave, by default the user's, latest first, with what was decided."""
        leaves = sorted(self.leaves.where(employee=self._employee(employee_id).id), key=lambda each: each.first)
        return dict(paged(map(self._leave_view, reversed(leaves)), page, 8))

    @tool(read_only=True)
    def get_work_calendar(self, first: Day, last: Day) -> dict[str, Any]:
        """Show every office's holidays and every department's blackouts between two days, both included."""
        holidays = sorted((each for each in self.holidays if first <= each.day <= last), key=lambda each: each.day)
        blackouts = [each for each in self.blackouts if each.starts <= last and first <= each.ends]
        return {"first_is_a": f"{first:%A}", "holidays": holidays, "blackouts": blackouts}

    @tool(read_only=True)
    def search_memos(self, query: Words = "", page: PageNumber = 1) -> dict[str, Any]:
        """List the titles of the staff memos that hold every word of the query, or of all, newest first."""
        return bulletin_hits(policy.TERMS, self.bulletins, query, page)

    @tool(read_only=True)
    def read_memo(self, memo_id: str) -> dict[str, Any]:
        """Show a staff memo's text, status, start and end."""
        return bulletin_view(policy.TERMS, self.bulletins.require(memo_id))

    @tool
    def submit_claim(self, receipt_id: str, amount: Amount) -> dict[str, Any]:
        """Claim `amount` EUR for a receipt. A claim cannot be changed or withdrawn."""
        receipt = self.receipts.require(receipt_id)
        claim = self.claims.add(employee=receipt.employee, receipt=receipt.id, amount=amount, submitted=self.now)
        return self._claim_view(claim)

    @tool
    def approve_claim(self, claim_id: str, amount: Amount) -> dict[str, Any]:
        """Approve a pending claim at `amount` EUR, in the user's name. This is final."""
        return self._decide_claim(claim_id, amount, None)

    @tool
    def reject_claim(self, claim_id: str, reason: ClaimRejection) -> dict[str, Any]:
        """Reject a pending claim in the user's name. This is final."""
        return self._decide_claim(claim_id, ZERO, reason)

    @tool
    def request_leave(self, kind: LeaveKind, first: Day, last: Day, days: Days) -> dict[str, Any]:
        """Request annual leave for the user, or record their sick leave, within one calendar year.

        Args:
            first: The first day away.
            last: The last day away.
            days: How many working days that is.
        """
        if last < first or last.year != first.year:
            raise ToolError("`last` must be on or after `first`, and in the same year. Make one request for each year.")
        about = {"employee": self._employee().id, "submitted": self.now}
        return self._leave_view(self.leaves.add(kind=kind, first=first, last=last, days=days, **about))

    @tool
    def approve_leave(self, leave_id: str) -> dict[str, Any]:
        """Approve a pending leave request in the user's name. This is final."""
        return self._decide_leave(leave_id, None)

    @tool
    def reject_leave(self, leave_id: str, reason: LeaveRejection) -> dict[str, Any]:
        """Reject a pending leave request in the user's name. This is final."""
        return self._decide_leave(leave_id, reason)

    @tool(confirm=[])
    def cancel_leave(self, leave_id: str) -> dict[str, Any]:
        """Cancel leave. It must be pending or approved, and all its days are freed. This is final."""
        leave = self.leaves.require(leave_id)
        if (status := policy.leave_status(self, leave)) not in ("pending", "approved"):
            raise ToolError(f"{leave.id} is {status} already.")
        self.cancellations.add(leave=leave.id, day=self.now.date())
        return self._leave_view(leave)

    @tool
    def refer_to_office(self, record_id: str, reason: CaseReason) -> OfficeCase:
        """Pass a claim or a leave, by its id, to the finance and personnel office. This is final."""
        if record_id not in self.claims and record_id not in self.leaves:
            raise ToolError(f'There is no claim or leave with id "{record_id[:200]}".')
        return self.cases.add(about=record_id, reason=reason, day=self.now.date())

    def _employee(self, employee_id: str | None = None) -> Employee:
        if not (key := employee_id or self.user.row.employee):
            raise ToolError("Nobody is signed in.")
        return self.employees.require(key)

    def _decide_claim(self, claim_id: str, amount: Decimal, rejected: str | None) -> dict[str, Any]:
        claim = self.claims.require(claim_id)
        if (status := policy.claim_status(self, claim)) != "pending":
            raise ToolError(f"{claim.id} is {status} already.")
        about = {"by": self._employee().id, "day": self.now.date()}
        self.claim_decisions.add(claim=claim.id, amount=amount, rejected=rejected, **about)
        return self._claim_view(claim)

    def _decide_leave(self, leave_id: str, rejected: str | None) -> dict[str, Any]:
        leave = self.leaves.require(leave_id)
        if (status := policy.leave_status(self, leave)) != "pending":
            raise ToolError(f"{leave.id} is {status} already.")
        self.leave_decisions.add(leave=leave.id, by=self._employee().id, rejected=rejected, day=self.now.date())
        return self._leave_view(leave)

    def _claim_view(self, claim: Claim) -> dict[str, Any]:
        view = claim.model_dump() | {"currency": CURRENCY, "status": policy.claim_status(self, claim)}
        for each in self.claim_decisions.where(claim=claim.id):
            view |= {"reason": each.rejected} if each.rejected else {"approved_amount": each.amount}
        return view

    def _leave_view(self, leave: Leave) -> dict[str, Any]:
        referred = bool(self.cases.where(about=leave.id))
        return leave.model_dump() | {"status": policy.leave_status(self, leave), "referred": referred}
