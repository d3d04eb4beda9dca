import json
import pickle

import pytest

import sandbox

BANK = '''
from sandbox import host

class Overdrawn(Exception):
    pass

class Account:
    def __init__(self):
        self.cents = 0

class Bank:
    def __init__(self, owners):
        self._accounts = {owner: Account() for owner in owners}
        self.lookups = 0

    def pay(self, owner: str, cents: int) -> Account:
        """Pay into an account."""
        self._accounts[owner].cents += cents
        if self._accounts[owner].cents < 0:
            raise Overdrawn("not enough money")
        return self._accounts[owner]

    def balance(self, owner):
        """Show a balance."""
        self.lookups += 1
        return self._accounts[owner].cents

    def audit(self) -> float:
        """Has a bug."""
        return 1 / 0

app = host(Bank, read_only=["balance"], incidental=["lookups"])
'''
EPISODE = """
format: 1
id: pay
apps: [bank]
world: {bank: {state: {owners: [ana, bo]}}}
turns: [{user: Pay ana 5., gold: [{call: pay, with: {owner: ana, cents: 5}}]}]
"""
PAY = ("pay", {"owner": "ana", "cents": 5})


@pytest.fixture
def bank(tmp_path):
    (tmp_path / "bank.py").write_text(BANK)
    (tmp_path / "pay.yaml").write_text(EPISODE)
    env = sandbox.make(tmp_path / "pay.yaml", apps=[tmp_path / "bank.py"])
    env.reset()
    return env


def call(env, name, **arguments):
    return json.loads(env.step({"name": name, "arguments": arguments})[0]["messages"][0]["content"])


def test_private_state_and_plain_objects_are_graded_and_incidental_attributes_are_not(bank, act):
    assert act(bank, ("balance", {"owner": "bo"}), PAY, "Done.").passed
    assert act(bank, PAY, PAY, "Done.").failures == ((1, "state", "bank._accounts ana: cents: expected 5, got 10"),)


def test_a_refusal_is_undone_and_a_bug_is_raised(bank):
    assert call(bank, "pay", owner="ana", cents=-1)["error"]["message"] == "Overdrawn: not enough money"
    assert call(bank, "balance", owner=["no type was given"])["error"]["type"] == "refused"
    assert call(bank, "balance", owner="ana") == 0
    with pytest.raises(ZeroDivisionError):
        call(bank, "audit")


def test_a_hosted_object_forks_and_pickles(bank):
    call(bank, "pay", owner="ana", cents=5)
    twins = [bank.fork(), pickle.loads(pickle.dumps(bank))]
    call(bank, "pay", owner="ana", cents=1)
    assert [call(each, "balance", owner="ana") for each in (bank, *twins)] == [6, 5, 5]


def test_a_local_class_is_hosted_just_by_passing_it(tmp_path, act):
    class Tally:
        def __init__(self):
            self.count = 0

        def bump(self) -> int:
            """Count one more."""
            self.count += 1
            return self.count

    (tmp_path / "e.yaml").write_text(
        "{format: 1, id: t, apps: [tally], world: {tally: {state: {count: 4}}}, turns: [{user: Bump., gold: [{call: bump}]}]}"
    )
    env = sandbox.make(tmp_path / "e.yaml", apps=[Tally])
    env.reset()
    assert call(env.fork(), "bump") == 5
    assert [act(env, *[("bump",)] * times, "Done.").passed for times in range(3)] == [False, True, False]
