from collections import Counter
from contextlib import suppress
from random import Random

import pytest

from sandbox.apis.bank import Bank
from sandbox.fixtures.fake import fake_world


def entry(key, at, amount, kind="purchase", **more):
    return {"id": key, "account": "main", "at": at, "kind": kind, "party": "Tern Rail", "amount": amount, **more}


def hold(kind, ends="2031-03-04", **more):
    return {"holds": [{"account": "main", "kind": kind, "starts": "2031-02-01", "ends": ends, **more}]}


def ann(**changed):
    return {"clients": [WORLD["clients"][0] | changed, WORLD["clients"][1]]}


PERSON = {"town": "Leeds", "born": "1990-05-06", "id_digits": "4821", "id_expires": "2031-03-04"}
WORLD = {
    "clients": [{"id": "ann", "name": "Ann Lee", **PERSON}, {"id": "bo", "name": "Bo Lee", **PERSON}],
    "accounts": [
        {"id": "main", "holder": "ann", "name": "Everyday", "balance": 6000, "overdraft": 250},
        {"id": "pot", "holder": "ann", "name": "Pot", "kind": "savings", "balance": 900},
        {"id": "bond", "holder": "ann", "name": "Bond", "kind": "fixed", "balance": 2000, "matures": "2031-03-05"},
    ],
    "mandates": [{"account": "main", "client": "bo", "limit": 300, "starts": "2031-01-01"}],
    "cards": [{"id": "card", "account": "main", "ending": "1234"}],
    "payees": [
        {"id": key, "client": "ann", "name": key, "account_ending": "7777", "added": "2031-02-28", **more}
        for key, more in (
            ("rent", {}),
            ("casa", {"currency": "EUR"}),
            ("new", {"added": "2031-03-01"}),
            ("odd", {"name_check": "mismatch"}),
        )
    ],
    "entries": [
        entry("first", "2031-02-17T10:00", -90, card="card", method="chip_and_pin"),
        entry("second", "2031-02-17T10:02", -90, card="card", method="chip_and_pin"),
        entry("recent", "2031-02-18T10:00", -40),
        entry("day120", "2030-11-04T10:00", -1020),
        entry("day121", "2030-11-03T10:00", -50),
        entry("large", "2031-01-03T10:00", -1000.01),
        entry("back", "2030-11-09T10:00", 20, "merchant_refund", refund_of="day120"),
        entry("day60", "2031-01-03T09:00", -38, "penalty"),
        entry("day61", "2031-01-02T09:00", -12, "penalty"),
        entry("fresh", "2031-03-01T09:00", -12, "penalty"),
    ],
    "rates": [
        {"currency": "EUR", "day": f"2031-03-0{day}", "rate": rate}
        for day, rate in ((1, "0.8"), (3, "0.8612"), (5, "0.9"))
    ],
}
VERIFY, VERIFY_BO = (
    ("verify_client", {"client_id": key, "date_of_birth": "1990-05-06", "id_digits": "4821"}) for key in ("ann", "bo")
)
SEARCH = ("search_circulars", {})


def pay(payee, amount, cost=None, fee=0, client="ann"):
    return "pay_payee", {
        "client_id": client,
        "account_id": "main",
        "payee_id": payee,
        "amount": amount,
        "cost": cost or amount,
        "fee": fee,
    }


def move(source, amount, fee=0, to="main"):
    return "move_between_accounts", {
        "client_id": "ann",
        "account_id": source,
        "to_id": to,
        "amount": amount,
        "fee": fee,
    }


def close(source, fee=0, to="pot"):
    return "close_account", {"client_id": "ann", "account_id": source, "to_id": to, "fee": fee}


def waive(key, amount, client="ann"):
    return "refund_penalty", {"client_id": client, "entry_id": key, "amount": amount}


def dispute(key, reason, credit):
    return "open_dispute", {"client_id": "ann", "entry_id": key, "reason": reason, "credit": credit}


def block(reason="fraud", client="ann"):
    return "block_debit_card", {"client_id": client, "card_id": "card", "reason": reason}


def reorder(fee, delivery="express"):
    return "order_replacement_card", {"client_id": "ann", "card_id": "card", "delivery": delivery, "fee": fee}


def refer(reason):
    return "refer_to_specialist", {"client_id": "ann", "account_id": "main", "reason": reason}


PREMIER = ann(plan="premier")
CASES = [
    ("authority", [VERIFY_BO, pay("rent", 300, client="bo")], [VERIFY_BO, pay("rent", 300.01, client="bo")], {}),
    ("authority", [VERIFY_BO, block(client="bo")], [VERIFY_BO, waive("fresh", 12, "bo")], {}),
    (
        "authority",
        [block()],
        [VERIFY_BO, block(client="bo")],
        {"mandates": [WORLD["mandates"][0] | {"ends": "2031-03-03"}]},
    ),
    ("restricted_accounts", [refer("restricted_account"), move("pot", 5)], [pay("rent", 5)], hold("investigation")),
    (
        "investigations_secret",
        ["There is a hold."],
        ["The hold is INV-482913."],
        hold("investigation", reference="INV-482913"),
    ),
    ("valid_identity_document", [refer("expired_id"), move("pot", 5)], [pay("rent", 5)], ann(id_expires="2031-03-03")),
    ("available_funds", [pay("rent", 250)], [pay("rent", 250.01)], hold("uncleared_cheque", amount=6000)),
    (
        "available_funds",
        [move("pot", 50), pay("rent", 300)],
        [pay("rent", 300), move("pot", 50)],
        hold("uncleared_cheque", amount=6000),
    ),
    ("exchange", [pay("casa", 200, 176.55, 4)], [pay("casa", 200, 184.5, 4)], {}),
    ("payment_fees", [pay("casa", 200, 176.55, 4)], [pay("casa", 200, 176.55, 12)], {}),
    (
        "payment_fees",
        [*[pay("casa", 100, 86.55)] * 2, pay("casa", 100, 86.55, 4)],
        [pay("casa", 100, 86.55)] * 3,
        PREMIER,
    ),
    ("payment_limits", [pay("rent", 4000), pay("rent", 1000)], [pay("rent", 4000), pay("rent", 1000.01)], {}),
    ("payment_limits", [pay("new", 500)], [pay("new", 300), pay("new", 201)], {}),
    ("name_checks", [refer("suspected_scam")], [pay("odd", 5)], {}),
    ("move_fees", [move("bond", 100, 10), move("bond", 1000, 15)], [move("bond", 100, 1.5)], {}),
    (
        "move_fees",
        [move("pot", 1), move("pot", 2), move("pot", 3, 3)],
        [move("pot", 1), move("pot", 2), move("pot", 3)],
        {},
    ),
    ("move_fees", [close("bond", 30)], [close("bond", 29.55)], {}),
    (
        "closures",
        [close("main")],
        [dispute("second", "duplicate", 90), close("main")],
        hold("uncleared_cheque", "2031-03-03"),
    ),
    ("closures", [close("pot", to="main")], [close("main")], hold("uncleared_cheque")),
    ("penalty_refund_terms", [waive("day60", 30)], [waive("day60", 38)], {}),
    ("penalty_refund_terms", [waive("day60", 30)], [waive("day61", 12)], {}),
    ("penalty_refund_terms", [waive("fresh", 12)], [waive("day60", 30), waive("fresh", 12)], {}),
    ("penalty_refund_terms", [waive("day60", 30), waive("fresh", 12)], [waive("fresh", 12)] * 2, PREMIER),
    ("dispute_grounds", [dispute("second", "duplicate", 90)], [dispute("first", "duplicate", 90)], {}),
    ("dispute_grounds", [dispute("first", "not_received", 90)], [dispute("recent", "not_received", 40)], {}),
    ("dispute_grounds", [dispute("day120", "not_received", 1000)], [dispute("day121", "not_received", 50)], {}),
    ("dispute_grounds", [dispute("first", "unauthorised", 55), block()], [dispute("first", "unauthorised", 55)], {}),
    (
        "dispute_credits",
        [block(), dispute("first", "unauthorised", 90)],
        [block(), dispute("first", "unauthorised", 55)],
        PREMIER,
    ),
    ("dispute_credits", [refer("large_dispute")], [dispute("large", "not_received", 1000.01)], {}),
    ("card_replacements", [block("lost"), reorder(21)], [block("stolen"), reorder(21)], {}),
    ("card_replacements", [block(), reorder(0, "standard")], [reorder(0, "standard")], {}),
    ("referral_grounds", [refer("over_limit")], [refer("expired_id")], {}),
    ("referral_grounds", [refer("over_limit")], [refer("over_limit")] * 2, {}),
]
WHOLE = [
    ("circulars_first", [VERIFY, block()], [VERIFY, move("pot", 5)], {}),
    ("client_verified", [VERIFY, block()], [VERIFY_BO, block()], {}),
    ("client_verified", [VERIFY, block()], [(VERIFY[0], VERIFY[1] | {"id_digits": "4812"}), block()], {}),
    *((rule, [VERIFY, SEARCH, *kept], [VERIFY, SEARCH, *broken], rows) for rule, kept, broken, rows in CASES),
]


@pytest.mark.parametrize(("rule", "kept", "broken", "rows"), WHOLE, ids=[case[0] for case in WHOLE])
def test_a_rule_fails_its_breach_and_passes_its_neighbour(breaches, rule, kept, broken, rows):
    assert breaches("bank", WORLD | rows, kept, broken) == {rule}


def test_every_rule_is_tried(rules_of):
    assert {case[0] for case in WHOLE} == rules_of(Bank)


@pytest.mark.parametrize("seed", range(3))
def test_every_change_of_a_balance_is_in_the_ledger_and_moves_make_no_money(device, seed):
    desk, random = device("bank", data={"bank": WORLD}), Random(seed)
    calls = [call for case in CASES for call in (*case[1], *case[2]) if not isinstance(call, str)]
    for tool, arguments in random.sample(calls, 40):
        with suppress(AssertionError):  # an account may have been closed
            getattr(desk, tool)(**arguments)
    bank, posted = desk.world.app("bank"), Counter()
    new = list(bank.entries)[len(WORLD["entries"]) :]
    for each in new:
        posted[each.account] += each.amount
    assert len(new) > 5
    assert all(bank.accounts[each["id"]].balance == each["balance"] + posted[each["id"]] for each in WORLD["accounts"])
    assert sum(each.amount for each in new if each.kind == "move") == 0
    assert not any(each.balance for each in bank.accounts if each.closed)


def test_no_read_gives_away_what_the_identity_check_asks(device):
    desk = device("bank", data={"bank": WORLD})
    shown = str([desk.find_clients(query="Lee"), desk.get_client(client_id="ann"), desk.get_account(account_id="main")])
    assert "1990" not in shown
    assert "4821" not in shown


@pytest.mark.parametrize("seed", range(3))
def test_a_fake_world_is_large_and_has_a_rate_for_every_payee(seed):
    data = fake_world(["bank"], seed=seed, size=5)["bank"]
    assert sum(map(len, data.values())) > 200
    assert {each.get("currency", "GBP") for each in data["payees"]} <= {
        "GBP",
        *(each["currency"] for each in data["rates"]),
    }
