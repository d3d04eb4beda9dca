import inspect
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


class Till:
    def __init__(self):
        self.paid = 0

    def pay(self, amount: int) -> None:
        """Pay out."""
        self.paid += amount


def _limit(self, turn):
    """Pay out no more than 100."""
    return "paid too much" if self.paid > 100 else None


def _till_of_functions():
    till = Till()

    def pay(state, amount: int) -> None:
        """Pay out."""
        state.pay(amount)

    @sandbox.rule
    def limit(state, turn):
        """Pay out no more than 100."""
        return _limit(state, turn)

    return sandbox.host([pay, limit], state=till, name="till")


@pytest.mark.parametrize(
    "app",
    [
        lambda: type("Till", (Till,), {"limit": sandbox.rule(_limit)}),
        lambda: type("Till", (sandbox.host(Till),), {"limit": sandbox.rule(_limit)}),
        _till_of_functions,
    ],
    ids=["in the class", "in a subclass of the app", "among functions"],
)
def test_a_rule_of_hosted_code_is_policy_and_no_tool(app):
    turn = {"user": "Pay out 5.", "gold": [{"call": "pay", "with": {"amount": 5}}]}
    env = sandbox.make({"id": "pay", "apps": ["till"], "turns": [turn]}, apps=[app()])
    seen, _ = env.reset(seed=0)
    assert [each["function"]["name"] for each in seen["tools"]] == ["pay"]
    assert "Pay out no more than 100." in seen["messages"][0]["content"]
    env.step({"name": "pay", "arguments": {"amount": 500}})
    env.step("Done.")
    assert ("policy", "paid too much") in [(each.kind, each.message) for each in env.verdict().failures]


def test_one_app_needs_no_list(tmp_path):
    plugin = tmp_path / "tills.py"
    plugin.write_text(f"from sandbox import host\n\n{inspect.getsource(Till)}\n\napp = host(Till)\n")
    episode = {
        "id": "pay",
        "apps": ["till"],
        "turns": [{"user": "Pay 5.", "gold": [{"call": "pay", "with": {"amount": 5}}]}],
    }
    for app in (Till, plugin, str(plugin)):
        assert sandbox.load(episode, apps=app)[0].id == sandbox.make(episode, apps=app).reset()[1]["episode"]
    assert sandbox.run(episode, "gold", apps=str(plugin)).passed == 1
