"""A rollout gives the same bytes whatever runs beside it, and wherever and whenever it runs."""

import pytest

HERE = {"PYTHONHASHSEED": "1", "TZ": "UTC", "LC_ALL": "C.UTF-8"}
ELSEWHERE = {
    "PYTHONHASHSEED": "2",
    "TZ": "Pacific/Kiritimati",
    "LC_ALL": "C",
    "PYTHONUTF8": "0",
    "PYTHONCOERCECLOCALE": "0",
}
WAYS = ("threads", "tasks", "forked", "few_digits", "another_day")
OURS = ["core", "generated/train", "core/sql-new-order", "core", "generated/train?app=wallet", "core", "generated/test"]


def differing(alone, digests):
    return {way: [at for at, digest in enumerate(alone) if found[at] != digest] for way, found in digests.items()}


def test_rollouts_do_not_depend_on_their_neighbours_or_their_machine(script, bfcl):
    suites = ",".join(OURS + bfcl[:1])
    alone = script("rollouts.py", 10, suites, "alone", **HERE)["alone"]
    assert len(set(alone)) == 10
    assert differing(alone, script("rollouts.py", 10, suites, *WAYS, **ELSEWHERE)) == {way: [] for way in WAYS}


@pytest.mark.soak
def test_a_thousand_rollouts_do_not_depend_on_their_neighbours_or_their_machine(script, bfcl):
    suites = ",".join(OURS + bfcl * 2)
    alone = script("rollouts.py", 1000, suites, "alone", **HERE)["alone"]
    for way in WAYS:
        # freezegun stands in for `datetime` itself, so the apps must have been imported before it starts.
        ways = ("alone", way) if way == "another_day" else (way,)
        assert differing(alone, script("rollouts.py", 1000, suites, *ways, **ELSEWHERE))[way] == [], way
