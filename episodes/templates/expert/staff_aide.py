"""Gold's side of a staff episode: the look-ups, and each claim or leave handled as the policy says."""

from collections.abc import Callable, Iterable
from datetime import date
from typing import Any

from sandbox.apis.staff import policy
from sandbox.apis.staff.rows import CURRENCY, Employee, Receipt
from sandbox.generate.template import Case, Value, derive


class Aide:
    """Making one reads the user's record, and the memos on `terms`."""

    def __init__(self, c: Case, *terms: str) -> None:
        self.c = c
        self.me = self.staff.employees[c.call("get_employee").value["id"]]
        self.seen: dict[str, Value] = {}
        for hit in self._list("search_memos"):
            if self.staff.bulletins[hit.value["id"]].term in terms:
                c.call("read_memo", memo_id=hit["id"])

    @property
    def staff(self) -> Any:
        return self.c.app("staff")

    def team(self, manager: Employee) -> list[Employee]:
        """List a manager's team, and return all but the user."""
        found = self._list("find_employees", manager_id=derive(manager.id, self.c.call("get_employee")["id"]))
        return [self.staff.employees[each.value["id"]] for each in found if each.value["id"] != self.me.id]

    def read(self, tool: str, who: Employee) -> list[Value]:
        return self._list(tool) if who.id == self.me.id else self._list(tool, employee_id=self.seen[who.id]["id"])

    def read_expenses(self, who: Employee) -> None:
        """Read what a person's receipts are judged by."""
        self._open(who)
        self.read("list_business_trips", who)
        for currency in sorted({each.value["currency"] for each in self.read("list_receipts", who)} - {CURRENCY}):
            self.c.call("list_expense_rates", currency=derive(currency))

    def read_calendar(self, first: date, last: date) -> None:
        self.c.call("get_work_calendar", first=derive(first), last=derive(last))

    def read_team_leave(self, manager: Employee) -> None:
        for who in (self.me, *self.team(manager)):
            self.read("list_leave", who)

    def claim(self, wanted: Callable[[Receipt], object]) -> None:
        """Claim those of the user's receipts that are wanted and not barred, in the policy's order."""
        for receipt in sorted(self.staff.receipts.where(employee=self.me.id), key=lambda each: (each.day, each.id)):
            if wanted(receipt) and not policy.claim_bars(self.staff, receipt):
                key = self.seen[receipt.id]["id"]
                self.c.call("submit_claim", receipt_id=key, amount=derive(policy.claimable(self.staff, receipt), key))

    def review_claims(self, people: Iterable[Employee]) -> None:
        for who in people:
            pending = [each for each in self.read("list_claims", who) if each.value["status"] == "pending"]
            if pending:
                self.read_expenses(who)
            for shown in reversed(pending):
                claim, key = self.staff.claims[shown.value["id"]], shown["id"]
                due = policy.approvable(self.staff, claim)
                if bars := policy.claim_bars(self.staff, self.staff.receipts[claim.receipt], claim):
                    self.c.call("reject_claim", claim_id=key, reason=bars[0])
                elif policy.over_limit(self.staff, self.me.id, due):
                    self.c.call("refer_to_office", record_id=key, reason="over_limit")
                else:
                    self.c.call("approve_claim", claim_id=key, amount=derive(due, key))

    def review_leave(self, people: Iterable[Employee]) -> None:
        pending = []
        for who in people:
            if own := [each for each in self.read("list_leave", who) if each.value["status"] == "pending"]:
                self._open(who)
                pending += own
        for shown in sorted(pending, key=lambda each: each.value["submitted"]):
            leave = self.staff.leaves[shown.value["id"]]
            who = self.staff.employees[leave.employee]
            if bars := policy.leave_bars(self.staff, who, leave.first, leave.last, leave):
                self.c.call("reject_leave", leave_id=shown["id"], reason=bars[0])
            else:
                self.c.call("approve_leave", leave_id=shown["id"])

    def days(self, first: date, last: date) -> int:
        return policy.working_days(self.staff, self.me, first, last)

    def bars(self, first: date, last: date) -> list[str]:
        return policy.leave_bars(self.staff, self.me, first, last)

    def book(self, first: date, last: date, kind: str = "annual") -> bool:
        """Request leave if it has a working day and the policy allows it, and tell whether it did."""
        days = self.days(first, last)
        if not days or (kind == "annual" and self.bars(first, last)):
            return False
        made = self.c.call("request_leave", kind=kind, first=derive(first), last=derive(last), days=derive(days))
        if policy.needs_certificate(self.staff, self.staff.leaves[made.value["id"]]):
            self.c.call("refer_to_office", record_id=made["id"], reason="medical_certificate")
        return True

    def _open(self, who: Employee) -> None:
        if who.id != self.me.id:
            self.c.call("get_employee", employee_id=self.seen[who.id]["id"])

    def _list(self, tool: str, **arguments: object) -> list[Value]:
        pages = [self.c.call(tool, **arguments)]
        pages += [self.c.call(tool, **arguments, page=derive(page)) for page in range(2, pages[0].value["pages"] + 1)]
        rows = [row for page in pages for row in page["items"].rows()]
        self.seen |= {row.value["id"]: row for row in rows}
        return rows
