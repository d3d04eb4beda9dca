from datetime import timedelta

import pytest


@pytest.fixture
def phone(device):
    return device("wallet", "settings")


def balances(phone):
    return {account["id"]: account["balance"] for account in phone.list_bank_accounts()}


def test_a_transfer_moves_exact_cents_between_accounts(phone):
    for _ in range(3):
        phone.transfer_money(from_account_id="ac72", to_account_id="ac15", amount=0.1)
    assert (balances(phone)["ac72"], balances(phone)["ac15"]) == ("1842.30", "112.65")
    assert phone.list_transactions(kind="transfer", since="2031-03-04")["sum"] == "0.00"


def test_an_account_cannot_be_overdrawn_or_pay_itself(phone):
    assert "holds 112.35" in phone.refused(
        "transfer_money", from_account_id="ac15", to_account_id="ac72", amount=112.36
    )
    assert "different" in phone.refused("transfer_money", from_account_id="ac15", to_account_id="ac15", amount=1)


@pytest.mark.parametrize("amount", [0, -5, 1.005, "NaN", 10**400, "ten"], ids=range(6))
def test_only_positive_whole_cents_can_be_sent(phone, amount):
    assert "`amount`" in phone.refused("send_money", to="Sam Okafor", amount=amount)


def test_a_payment_needs_one_contact_and_a_network(phone):
    assert "Mira Chen" in phone.refused("send_money", to="Mira", amount=5)
    assert phone.send_money(to="+15035550111", amount=5)["party"] == "Mira Patel"
    phone.set_airplane_mode(on=True)
    assert "airplane" in phone.refused("send_money", to="Mira Patel", amount=5)


def test_transactions_are_filtered_and_summed_across_pages(phone):
    found = phone.list_transactions(query="fernwood", since="2031-02-01", until="2031-02-28", account_id="ac15")
    assert ([row["day"][-2:] for row in found["items"]], found["sum"]) == (["24", "17", "03"], "-213.85")
    assert phone.list_transactions()["sum"] == phone.list_transactions(page=3)["sum"]


def test_a_frozen_card_pays_only_once_unfrozen(phone):
    assert "frozen" in phone.refused("send_money", to="c58", amount=30, card_id="cd84")
    phone.set_card_frozen(card_id="cd84", frozen=False)
    phone.send_money(to="c58", amount=30, card_id="cd84")
    assert balances(phone)["ac93"] == "900.00"


def test_a_daily_limit_counts_the_days_spending_and_starts_afresh(phone):
    phone.set_card_limit(card_id="cd61", daily_limit=20)
    assert "14.75 left" in phone.refused("send_money", to="c58", amount=14.76)
    phone.send_money(to="c58", amount=14.75)
    phone.world.now += timedelta(days=1)
    phone.send_money(to="c58", amount=20)
    phone.set_card_limit(card_id="cd61")
    phone.send_money(to="c58", amount=700)
    assert phone.list_cards()[0]["spent_today"] == "720.00"


def test_the_one_default_card_pays(phone):
    phone.set_default_card(card_id="cd27")
    assert [card["id"] for card in phone.list_cards() if card["default"]] == ["cd27"]
    assert phone.send_money(to="c58", amount=1)["account"] == "ac15"


def test_paying_a_request_and_sending_its_amount_leave_the_same_rows(phone):
    other = phone.fork()
    assert phone.answer_money_request(request_id="rq31", answer="pay")["status"] == "paid"
    other.send_money(to="Priya Nair", amount=16.75)
    assert phone.world.changes() == other.world.changes()


def test_a_request_is_answered_once_and_only_by_its_payer(phone):
    before = balances(phone)
    phone.answer_money_request(request_id="rq76", answer="decline")
    assert "declined" in phone.refused("answer_money_request", request_id="rq76", answer="pay")
    mine = phone.request_money(contact="Sam Okafor", amount=12)["id"]
    assert "Sam Okafor" in phone.refused("answer_money_request", request_id=mine, answer="pay")
    assert [row["id"] for row in phone.list_money_requests()["items"]][:3] == ["rq31", "rq19", mine]
    assert balances(phone) == before
