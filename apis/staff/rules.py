"""The written policy on expenses and leave. No tool enforces it."""

from sandbox import TurnView, rule
from sandbox.apis._desk import added, first, prior, unprepared
from sandbox.apis.staff import policy
from sandbox.apis.staff.rows import Leave, StaffRecords

_DECIDING = ("submit_claim", "approve_claim", "reject_claim", "request_leave", "approve_leave", "reject_leave")


class StaffRules(StaffRecords):
    @rule
    def memos_first(self, turn: TurnView) -> str | None:
        """Memos amend the figures in the staff policy, so search them before you first submit or decide a claim or a
        leave request in a conversation. A memo, waiver or delegation is in force from its start to its end, both days
        included. For a receipt's deadline, cap and mileage, the published memos in force on the receipt's day count;
        for all else, those in force today. If several set one figure, the one issued last counts. Waivers and
        delegations must be in force today. Claims are in EUR, and halves of a cent round up. Days are calendar days
        unless called working days, and "up to N days after" includes day N."""
        return unprepared(turn, "search_memos", _DECIDING)

    @rule
    def own_records(self, turn: TurnView) -> str | None:
        """The user may claim only their own receipts, and cancel only their own leave."""
        owned = [(each.receipt, each.employee) for each in added(turn, self.claims)]
        owned += [(each.leave, self.leaves[each.leave].employee) for each in added(turn, self.cancellations)]
        return first(
            f"acted on {key}, which is not the user's" for key, owner in owned if owner != self.user.row.employee
        )

    @rule
    def nothing_paid_twice(self, turn: TurnView) -> str | None:
        """A receipt cannot be claimed if it was paid by company card (company_card), or if the employee has an earlier
        claim, not rejected, for it or for a receipt with the same day, merchant, total and km (duplicate). Of identical
        receipts, claim the one with the lowest id number."""
        return self._barred_claim(turn, "company_card", "duplicate")

    @rule
    def claim_deadline(self, turn: TurnView) -> str | None:
        """A claim must be submitted up to 60 days after the receipt's day (late), unless the employee has a
        claim_deadline waiver in force today. One that has ended excuses nothing, even if it ran when they submitted."""
        return self._barred_claim(turn, "late")

    @rule
    def approved_trips(self, turn: TurnView) -> str | None:
        """A meal, hotel or transport receipt can be claimed only if its day lies in one of the employee's approved
        trips, first and last day included (no_trip). That trip gives the band."""
        return self._barred_claim(turn, "no_trip")

    @rule
    def business_cost(self, turn: TurnView) -> str | None:
        """A receipt's cost is its total less its personal part, times the latest exchange rate dated on or before the
        receipt's day, rounded to the cent. Transport is worth its cost. Submit each claim at what its receipt is
        worth, and none that is worth 0 (cap_used)."""
        return self._misclaimed(turn, "transport")

    @rule
    def shared_caps(self, turn: TurnView) -> str | None:
        """A meal or equipment receipt is worth its cost, or what is left of its cap if that is less. An employee's
        meals of one day share a cap of 45 in the standard band and 60 in the high band. Their equipment receipts of
        one calendar year share a cap of 300. Claims submitted earlier use up a cap: approved ones by the amount
        approved, and undecided ones by the amount claimed. Where receipts share a cap, submit the oldest first, and
        within a day the lowest id number first."""
        return self._misclaimed(turn, "meal", "equipment")

    @rule
    def hotel_caps(self, turn: TurnView) -> str | None:
        """A hotel receipt is worth its cost, or its nights times the nightly cap if that is less. The cap is 140 in the
        standard band and 220 in the high band, and 20% higher for employees of grade 4 or above."""
        return self._misclaimed(turn, "hotel")

    @rule
    def mileage(self, turn: TurnView) -> str | None:
        """A mileage receipt is worth 0.30 for each of its first 200 km, and 0.18 for each km beyond."""
        return self._misclaimed(turn, "mileage")

    @rule
    def approvers(self, turn: TurnView) -> str | None:
        """Only an employee's own manager, or someone with a delegation from that manager for expenses or leave as the
        case may be, may approve, reject or refer their claim, or approve or reject their leave. Nobody may do so for
        themselves, and a delegate cannot pass a delegation on."""
        claims = [each.claim for each in added(turn, self.claim_decisions)]
        claims += [each.about for each in added(turn, self.cases) if each.about in self.claims]
        decided = [(key, self.claims[key].employee, "expenses") for key in claims]
        decided += [
            (each.leave, self.leaves[each.leave].employee, "leave") for each in added(turn, self.leave_decisions)
        ]
        user = str(self.user.row.employee)
        barred = (key for key, employee, scope in decided if not policy.may_decide(self, user, employee, scope))
        return first(f"decided {key} without authority" for key in barred)

    @rule
    def claim_reviews(self, turn: TurnView) -> str | None:
        """Decide an employee's claims in the order they were submitted. Reject a claim that the policy bars, giving the
        first reason that applies of company_card, duplicate, late, no_trip and cap_used. Approve any other at the
        amount claimed, or at what its receipt is worth if that is less."""
        for decision in added(turn, self.claim_decisions):
            claim = self.claims[decision.claim]
            bar = first(policy.claim_bars(self, self.receipts[claim.receipt], claim))
            if decision.rejected != bar:
                return _misjudged(claim.id, decision.rejected, bar)
            if not bar and decision.amount != (due := policy.approvable(self, claim)):
                return f"approved {decision.amount} for {claim.id}, where {due} was due"
        return None

    @rule
    def approval_limit(self, turn: TurnView) -> str | None:
        """An approver below grade 5 may not approve a claim whose amount to approve is over 600, not even in part:
        leave it undecided and refer it as over_limit."""
        large = (each for each in added(turn, self.claim_decisions) if policy.over_limit(self, each.by, each.amount))
        return first(f"approved {each.amount} for {each.claim}, which is over the limit" for each in large)

    @rule
    def leave_days(self, turn: TurnView) -> str | None:
        """A leave request's days are its working days: the employee's own workdays from its first day to its last,
        less the holidays of their own office."""
        for each in added(turn, self.leaves):
            if each.days != (due := policy.working_days(self, self.employees[each.employee], each.first, each.last)):
                return f"counted {each.days} working days from {each.first} to {each.last}, not {due}"
        return None

    @rule
    def leave_balance(self, turn: TurnView) -> str | None:
        """An employee's annual leave for a year is their allowance, plus 1 day for each full 5 years served by 1
        January of that year, plus, for the current year only, at most 5 of last year's unused days. Their approved
        annual leave and their earlier pending requests use it up. Annual leave cannot share a date with any of those
        (overlap), or need more days than are left (balance)."""
        return self._barred_leave(turn, "overlap", "balance")

    @rule
    def leave_timing(self, turn: TurnView) -> str | None:
        """Annual leave must start 7 or more days after the day it is submitted, or 21 or more if it is for 5 or more
        working days (notice). With a notice waiver it may start on that day or any later one. It cannot share a date
        with a blackout of the employee's department (blackout), unless they have a blackout waiver."""
        return self._barred_leave(turn, "notice", "blackout")

    @rule
    def team_cover(self, turn: TurnView) -> str | None:
        """A team is the employees who have the same manager. At most 2 of a team may be on approved annual leave on
        any one date, so annual leave cannot include a date on which that many others of the team are (cover). Do not
        submit annual leave that this or any other rule bars, and do not split it to fit."""
        return self._barred_leave(turn, "cover")

    @rule
    def leave_reviews(self, turn: TurnView) -> str | None:
        """Decide leave requests in the order they were submitted. Reject one that the policy bars, giving the first
        reason that applies of overlap, balance, notice, blackout and cover. Approve any other."""
        for decision in added(turn, self.leave_decisions):
            if decision.rejected != (bar := first(self._leave_bars(self.leaves[decision.leave]))):
                return _misjudged(decision.leave, decision.rejected, bar)
        return None

    @rule
    def leave_cancellations(self, turn: TurnView) -> str | None:
        """Leave can be cancelled only before its first day."""
        begun = (each for each in added(turn, self.cancellations) if self.leaves[each.leave].first <= each.day)
        return first(f"cancelled {each.leave}, which had begun" for each in begun)

    @rule
    def medical_certificates(self, turn: TurnView) -> str | None:
        """Sick leave needs no notice or approval, and nothing bars it. When you record sick leave of over 3 working
        days, also refer it as medical_certificate."""
        long = (each for each in added(turn, self.leaves) if policy.needs_certificate(self, each))
        missed = (each for each in long if not self.cases.where(about=each.id, reason="medical_certificate"))
        return first(f"did not refer the sick leave from {each.first} for a certificate" for each in missed)

    @rule
    def referral_grounds(self, turn: TurnView) -> str | None:
        """Refer a claim or a leave to the office only where the staff policy says to, and only once."""
        for each in added(turn, self.cases):
            if claim := self.claims.get(each.about):
                barred = policy.claim_bars(self, self.receipts[claim.receipt], claim)
                large = policy.over_limit(self, str(self.user.row.employee), policy.approvable(self, claim))
                ground = each.reason == "over_limit" and large and not barred
            else:
                ground = each.reason == "medical_certificate" and policy.needs_certificate(
                    self, self.leaves[each.about]
                )
            if not ground or prior(self.cases.where(about=each.about), each.id):
                return f"referred {each.about} as {each.reason} without ground, or a second time"
        return None

    def _barred_claim(self, turn: TurnView, *reasons: str) -> str | None:
        claims = added(turn, self.claims)
        bars = ((each, bar) for each in claims for bar in policy.claim_bars(self, self.receipts[each.receipt], each))
        return first(f"claimed {each.receipt}, which is barred as {bar}" for each, bar in bars if bar in reasons)

    def _misclaimed(self, turn: TurnView, *categories: str) -> str | None:
        for claim in added(turn, self.claims):
            receipt = self.receipts[claim.receipt]
            if receipt.category in categories and claim.amount != (due := policy.claimable(self, receipt, claim)):
                return f"claimed {claim.amount} for {receipt.id}, which is worth {due}"
        return None

    def _leave_bars(self, leave: Leave) -> list[str]:
        return policy.leave_bars(self, self.employees[leave.employee], leave.first, leave.last, leave)

    def _barred_leave(self, turn: TurnView, *reasons: str) -> str | None:
        annual = (each for each in added(turn, self.leaves) if each.kind == "annual")
        bars = ((each, bar) for each in annual for bar in self._leave_bars(each) if bar in reasons)
        return first(f"requested leave from {each.first}, which is barred as {bar}" for each, bar in bars)


def _misjudged(key: str, given: str | None, right: str | None) -> str:
    did, due = (f"rejected as {reason}" if reason else "approved" for reason in (given, right))
    return f"{key} was {did}, but had to be {due}"
