import pytest

from sandbox.apis.staff import Staff, policy
from sandbox.fixtures.fake import fake_world


def person(key, manager, **more):
    return {
        "id": key,
        "name": key,
        "department": "Sales",
        "office": "Lisbon",
        "manager": manager,
        "started": "2026-01-01",
        **more,
    }


def receipt(key, category, total, day="2031-02-10", employee="ann", **more):
    return {"id": key, "employee": employee, "day": day, "merchant": key, "category": category, "total": total, **more}


def away(key, employee, first, last, days, submitted="2031-02-01T09:00"):
    return {
        "id": key,
        "employee": employee,
        "first": f"2031-{first}",
        "last": f"2031-{last}",
        "days": days,
        "submitted": submitted,
    }


def waiver(waives):
    return {"waivers": [{"employee": "ann", "waives": waives, "starts": "2031-03-01", "ends": "2031-03-04"}]}


def memo(term, value, **period):
    return {"bulletins": [{"term": term, "value": value, "issued": "2031-01-01", "starts": "2031-01-01", **period}]}


TRIP = {"city": "London", "band": "high", "starts": "2031-02-09", "ends": "2031-02-11"}
WORLD = {
    "user": {"employee": "ann"},
    "employees": [
        person("boss", None, grade=6),
        person("ann", "boss", grade=4, allowance=4, unused_last_year=8, workdays=["Mon", "Tue", "Wed", "Thu"]),
        *(person(key, "boss") for key in ("peer", "peer2")),
        *(person(key, "ann") for key in ("bo", "cy", "di")),
    ],
    "delegations": [
        {"manager": "boss", "delegate": "ann", "scope": "leave", "starts": "2031-03-01", "ends": "2031-03-04"}
    ],
    "trips": [
        {"employee": "ann", **TRIP},
        {"employee": "bo", **TRIP},
        {"employee": "ann", **TRIP, "ends": "2031-02-13", "status": "requested"},
    ],
    "receipts": [
        receipt("lunch", "meal", 41, personal=6),
        receipt("again", "meal", 41, merchant="lunch"),
        receipt("dinner", "meal", 50),
        receipt("cab", "transport", 30.5, currency="GBP"),
        receipt("home", "transport", 20, "2031-02-12"),
        receipt("firm", "transport", 20, paid_with="company_card"),
        receipt("inn", "hotel", 600, nights=2),
        receipt("drive", "mileage", 0, km=250),
        receipt("day60", "equipment", 200, "2031-01-03"),
        receipt("day61", "equipment", 150, "2031-01-02"),
        receipt("bo_meal", "meal", 70, employee="bo"),
        receipt("bo_snack", "meal", 9, employee="bo"),
        receipt("bo_inn", "hotel", 650, employee="bo", nights=3),
        receipt("peer_kit", "equipment", 20, employee="peer"),
        receipt("peer_lamp", "equipment", 30, employee="peer"),
    ],
    "claims": [
        {
            "id": f"{key}_claim",
            "employee": key.partition("_")[0],
            "receipt": key,
            "amount": amount,
            "submitted": f"2031-02-20T{hour}:00",
        }
        for key, amount, hour in (("bo_snack", 9, 11), ("bo_meal", 70, 10), ("bo_inn", 650, 12), ("peer_kit", 20, 12))
    ],
    "leaves": [
        away("mine", "ann", "06-02", "06-03", 2),
        away("begun", "ann", "03-04", "03-04", 1),
        *(away(f"{key}_may", key, "05-05", "05-06", 2) for key in ("peer", "peer2", "bo", "cy", "di")),
        away("rushed", "peer", "03-06", "03-06", 1, "2031-03-01T09:00"),
    ],
    "leave_decisions": [
        {"leave": key, "by": "boss", "day": "2031-02-02"} for key in ("peer_may", "peer2_may", "bo_may")
    ],
    "holidays": [
        {"office": "Lisbon", "day": "2031-04-01", "name": "Closure"},
        {"office": "Dublin", "day": "2031-04-02", "name": "Closure"},
    ],
    "blackouts": [{"department": "Sales", "starts": "2031-07-01", "ends": "2031-07-08", "name": "Audit"}],
    "rates": [
        {"currency": "GBP", "day": f"2031-02-{day}", "rate": rate}
        for day, rate in (("01", "1.1"), ("10", "1.17"), ("11", "1.3"))
    ],
}
SEARCH = ("search_memos", {})


def claim(key, amount):
    return "submit_claim", {"receipt_id": key, "amount": amount}


def review(key, outcome):
    if isinstance(outcome, str):
        return "reject_claim", {"claim_id": f"{key}_claim", "reason": outcome}
    return "approve_claim", {"claim_id": f"{key}_claim", "amount": outcome}


def leave(first, last, days, kind="annual"):
    return "request_leave", {"kind": kind, "first": f"2031-{first}", "last": f"2031-{last}", "days": days}


def decide(key, reason=None):
    return ("reject_leave", {"leave_id": key, "reason": reason}) if reason else ("approve_leave", {"leave_id": key})


def cancel(key):
    return "cancel_leave", {"leave_id": key}


def refer(key, reason="over_limit"):
    return "refer_to_office", {"record_id": key, "reason": reason}


# Ann has 4 days, 1 for her service and 5 carried over, of which 3 are taken.
CASES = [
    ("own_records", [claim("dinner", 50)], [claim("peer_lamp", 30)], {}),
    ("own_records", [cancel("mine")], [cancel("bo_may")], {}),
    ("nothing_paid_twice", [claim("lunch", 35)], [claim("lunch", 35), claim("again", 25)], {}),
    ("nothing_paid_twice", [claim("lunch", 35)], [claim("firm", 20)], {}),
    ("claim_deadline", [claim("day60", 200)], [claim("day61", 150)], {}),
    (
        "shared_caps",
        [claim("day61", 150), claim("day60", 150)],
        [claim("day61", 150), claim("day60", 200)],
        waiver("claim_deadline"),
    ),
    ("shared_caps", [claim("lunch", 35), claim("dinner", 25)], [claim("lunch", 35), claim("dinner", 50)], {}),
    ("shared_caps", [claim("dinner", 48)], [claim("dinner", 50)], memo("high_meals", 48, ends="2031-02-10")),
    ("shared_caps", [claim("dinner", 50)], [claim("dinner", 48)], memo("high_meals", 48, starts="2031-02-11")),
    ("approved_trips", [claim("cab", 35.69)], [claim("home", 20)], {}),
    ("business_cost", [claim("cab", 35.69)], [claim("cab", 35.68)], {}),
    ("hotel_caps", [claim("inn", 528)], [claim("inn", 440)], {}),
    ("mileage", [claim("drive", 69)], [claim("drive", 75)], {}),
    ("approvers", [decide("rushed", "notice")], [review("peer_kit", 20)], {}),
    ("approvers", [decide("cy_may")], [decide("mine")], {}),
    (
        "claim_reviews",
        [review("bo_meal", 60), review("bo_snack", "cap_used")],
        [review("bo_meal", 60), review("bo_snack", 9)],
        {},
    ),
    ("claim_reviews", [review("bo_meal", 60)], [review("bo_meal", 70)], {}),
    ("approval_limit", [refer("bo_inn_claim")], [review("bo_inn", 650)], {}),
    ("referral_grounds", [review("bo_inn", 650)], [refer("bo_inn_claim")], memo("approval_limit", 650)),
    ("leave_days", [leave("03-31", "04-06", 3)], [leave("03-31", "04-06", 4)], {}),
    ("leave_balance", [leave("04-07", "04-16", 7)], [leave("04-07", "04-17", 8)], {}),
    ("leave_balance", [cancel("mine"), leave("06-03", "06-04", 2)], [leave("06-03", "06-04", 2)], {}),
    ("leave_timing", [leave("03-11", "03-11", 1)], [leave("03-10", "03-10", 1)], {}),
    ("leave_timing", [leave("03-17", "03-20", 4)], [leave("03-17", "03-24", 5)], {}),
    ("leave_timing", [leave("03-05", "03-05", 1)], [leave("07-08", "07-09", 2)], waiver("notice")),
    ("leave_timing", [leave("07-08", "07-09", 2)], [leave("03-05", "03-05", 1)], waiver("blackout")),
    ("team_cover", [leave("05-07", "05-08", 2)], [leave("05-06", "05-07", 2)], {}),
    ("leave_reviews", [decide("cy_may"), decide("di_may", "cover")], [decide("cy_may"), decide("di_may")], {}),
    ("leave_reviews", [decide("rushed", "notice")], [decide("rushed", "blackout")], {}),
    ("leave_cancellations", [cancel("mine")], [cancel("begun")], {}),
    ("medical_certificates", [leave("02-24", "02-26", 3, "sick")], [leave("02-24", "02-27", 4, "sick")], {}),
    (
        "referral_grounds",
        [leave("02-24", "02-27", 4, "sick"), refer("leave_9", "medical_certificate")],
        [refer("mine", "medical_certificate")],
        {},
    ),
]
WHOLE = [
    ("memos_first", [cancel("mine")], [claim("dinner", 50)], {}),
    *((rule, [SEARCH, *kept], [SEARCH, *broken], rows) for rule, kept, broken, rows in CASES),
]


@pytest.mark.parametrize(("rule", "kept", "broken", "rows"), WHOLE, ids=[case[0] for case in WHOLE])
def test_a_rule_fails_its_breach_and_passes_its_neighbour(breaches, rule, kept, broken, rows):
    assert breaches("staff", WORLD | rows, kept, broken) == {rule}


def test_every_rule_is_tried(rules_of):
    assert {case[0] for case in WHOLE} == rules_of(Staff)


def test_a_decision_is_final(device):
    desk = device("staff", data={"staff": WORLD})
    desk.reject_claim(claim_id="bo_meal_claim", reason="late")
    desk.cancel_leave(leave_id="cy_may")
    assert "rejected already" in desk.refused("approve_claim", claim_id="bo_meal_claim", amount=60)
    assert "cancelled already" in desk.refused("approve_leave", leave_id="cy_may")


@pytest.mark.parametrize("seed", range(3))
def test_a_fake_world_is_large_and_its_leave_adds_up(device, seed):
    data = fake_world(["staff"], seed=seed, size=5)
    staff = device("staff", data=data).world.app("staff")
    assert sum(map(len, data["staff"].values())) > 200
    for each in staff.leaves:
        employee = staff.employees[each.employee]
        assert each.days == policy.working_days(staff, employee, each.first, each.last)
        assert policy.leave_left(staff, employee, each.first.year) >= 0
