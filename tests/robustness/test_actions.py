"""No action raises, hangs or is half applied."""

import pytest


def check(report):
    assert report["faults"] == {}
    counts = report["counts"]
    assert counts["wrote"] + counts["read"] > counts["actions"] / 10, "too few actions got past validation"


def test_random_and_malformed_actions_do_no_harm(script):
    check(script("actions.py", 2500))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("suite", "count"), [("core", 850_000), ("generated/train", 100_000), ("bfcl/multi_turn_base", 50_000)]
)
def test_nor_do_a_million(script, bfcl, suite, count):
    if suite.startswith("bfcl") and not bfcl:
        pytest.skip("BFCL's wheel has not been pulled")
    check(script("actions.py", count, 1, suite))
