"""No action raises, hangs or is half applied."""

import decimal

import pytest

import sandbox


def check(report):
    assert report["faults"] == {}
    counts = report["counts"]
    assert counts["ran"] > counts["actions"] / 10, "too few actions got past validation"


@pytest.mark.parametrize(("suite", "count"), [("core", 1500), ("generated/train", 300)])
def test_random_and_malformed_actions_do_no_harm(script, suite, count):
    check(script("actions.py", count, 1, suite))


@pytest.mark.soak
@pytest.mark.parametrize(
    ("suite", "count"), [("core", 850_000), ("generated/train", 100_000), ("bfcl/multi_turn_base", 50_000)]
)
def test_a_million_random_and_malformed_actions_do_no_harm(script, bfcl, suite, count):
    if suite.startswith("bfcl") and not bfcl:
        pytest.skip("BFCL's wheel has not been pulled")
    check(script("actions.py", count, 1, suite))


@pytest.fixture
def phone(tmp_path):
    (tmp_path / "a.yaml").write_text(
        "{format: 1, id: a, apps: [contacts, mail, wallet], world: phone, turns: [user: Hi]}"
    )
    env = sandbox.make(tmp_path / "a.yaml")
    env.reset(seed=0)
    return lambda tool, **arguments: env.step({"name": tool, "arguments": arguments})[0]["messages"][0]["content"]


def test_text_that_grows_in_lower_case_is_checked_as_it_is_stored(phone):
    assert "write an email address" in phone("add_contact", name="A", email="a@İ.com")
    assert "at most 200" in phone("create_mail_folder", name="İ" * 150)


def test_a_bad_amount_reads_the_same_under_any_decimal_context(phone):
    usual = phone("transfer_money", amount="lots")
    with decimal.localcontext(traps=[]):
        assert phone("transfer_money", amount="lots") == usual
