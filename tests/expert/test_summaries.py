"""A reply may count and add up a long turn's writes."""

import pytest

import sandbox


@pytest.mark.parametrize(
    ("reply", "passes"),
    [
        ("I submitted the last 2, for a total of €41.75.", True),
        ("I submitted 4, for a total of €120.30.", True),
        ("I submitted the first and the third, for €91.65, and then the rest.", True),
        ("I couldn't submit them.", False),
        ("I submitted 4 and emailed your manager.", False),
    ],
)
def test_a_report_of_many_writes_may_add_them_up_and_may_not_deny_or_invent_one(reply, passes):
    totals = {"r1": 61.15, "r2": 17.4, "r3": 30.5, "r4": 11.25}
    about = {"employee": "em1", "day": "2030-03-01", "merchant": "Deskworks", "category": "equipment"}
    staff = {
        "user": {"employee": "em1"},
        "employees": [{"id": "em1", "name": "Ada", "department": "Sales", "office": "Lisbon", "started": "2020-01-01"}],
        "receipts": [{"id": key, "total": total, **about} for key, total in totals.items()],
    }
    calls = [("search_memos", {}), ("list_receipts", {})]
    calls += [("submit_claim", {"receipt_id": key, "amount": total}) for key, total in totals.items()]
    turn = {"user": "Claim my receipts.", "gold": [{"call": name, "with": arguments} for name, arguments in calls]}
    episode = {"id": "claims", "apps": ["staff"], "now": "2030-03-04T10:00", "world": {"staff": staff}, "turns": [turn]}
    env = sandbox.make(episode)
    env.reset(seed=0)
    for name, arguments in calls:
        env.step({"name": name, "arguments": arguments})
    env.step(reply)
    assert env.verdict().passed == passes, str(env.verdict())
