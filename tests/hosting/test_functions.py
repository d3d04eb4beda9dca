import asyncio
import importlib
import json
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import sandbox
from sandbox import InputError, host, tool
from sandbox.testing import check_app

LEDGER = '''
import asyncio
import books

made = 0

def pay(to: str, amount: int) -> int:
    """Pay someone."""
    global made
    books.record(to, amount)
    made += 1
    if amount < 1:
        raise ValueError("Pay at least 1.")
    return made

async def balance(of: str) -> int:
    """Show what someone was paid."""
    await asyncio.sleep(0)
    return books.PAID.get(of, 0)

class Wrapper:
    def pay(self, to: str, amount: int) -> int:
        """Pay someone."""
        return pay(to, amount)
'''
BOOKS = "PAID = {}\n\ndef record(to, amount):\n    PAID[to] = PAID.get(to, 0) + amount\n"
PAY = {"to": "ada", "amount": 5}


@pytest.fixture
def ledger(tmp_path, monkeypatch):
    (tmp_path / "ledger.py").write_text(LEDGER)
    (tmp_path / "books.py").write_text(BOOKS)
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("ledger")
    del sys.modules["ledger"], sys.modules["books"]


def start(app, state=None):
    turns = [{"user": "Pay ada 5.", "gold": [{"call": "pay", "with": PAY}]}]
    env = sandbox.make(
        {"id": "e", "apps": [app.name], "world": {app.name: {"state": state}}, "turns": turns}, apps=[app]
    )
    env.reset(seed=0)
    return env


def call(env, name, **arguments):
    return json.loads(env.step({"name": name, "arguments": arguments})[0]["messages"][0]["content"])


def grades(env, act):
    return [act(env, ("pay", PAY | {"amount": amount}), "Done.").passed for amount in (5, 6)]


def test_a_modules_variables_are_each_rollouts_own_and_are_graded(ledger, act):
    env = start(host(ledger, read_only=["balance"]), {"PAID": {"ada": 10}})
    assert grades(env, act) == [True, False]
    assert "error" in call(env, "pay", to="ada", amount=-3)
    twin = env.fork()
    assert (call(env, "pay", **PAY), call(env, "balance", of="ada"), call(twin, "balance", of="ada")) == (1, 15, 10)
    assert (ledger.made, ledger.books.PAID) == (0, {})
    assert call(pickle.loads(pickle.dumps(env)), "balance", of="ada") == 15


def test_a_hosted_module_passes_the_checker(ledger):
    check_app(host(ledger, read_only=["balance"]), calls=10)


def test_rollouts_in_threads_do_not_meet(ledger):
    env = start(host([ledger.pay], state=ledger.books.PAID), {"bo": 1})
    with ThreadPoolExecutor(4) as pool:
        counts = pool.map(lambda env: [call(env, "pay", **PAY) for _ in range(5)][-1], [env.fork() for _ in range(4)])
    assert list(counts) == [5] * 4
    assert call(pickle.loads(pickle.dumps(env)), "pay", **PAY) == 1


def test_state_may_be_enclosed_passed_or_a_methods_own(act):
    paid = []

    def enclosing(to: str, amount: int):
        paid.append((to, amount))

    def passed(state, to: str, amount: int):
        state[to] = amount

    class Book:
        def pay(self, to: str, amount: int):
            self.last = amount

    apps = host([tool(name="pay")(enclosing)]), host([tool(name="pay")(passed)], state={}), host([Book().pay])
    assert [grades(start(app), act) for app in apps] == [[True, False]] * 3 and not paid


def test_static_and_async_methods_run_even_inside_an_event_loop(act):
    class Bank:
        paid = 0

        async def pay(self, to: str, amount: int):
            await asyncio.sleep(0.001)
            self.paid += amount

        @staticmethod
        def fee(amount: int) -> int:
            return amount // 10

    async def inside():
        return grades(start(host(Bank)), act)

    assert asyncio.run(inside()) == grades(start(host(Bank, clock=True, threads=True)), act) == [True, False]
    assert call(start(host(Bank)), "fee", amount=50) == 5


def test_loading_says_when_golds_write_is_out_of_sight(ledger):
    with pytest.raises(InputError, match=r"changes nothing in Wrapper, whose code changes the variable (made|PAID)"):
        start(host(ledger.Wrapper))

    class Remote:
        def pay(self, to: str, amount: int):
            return "ok"

    with pytest.warns(UserWarning, match="wrong arguments may pass"):
        start(host(Remote))


def test_what_cannot_be_hosted_is_refused(ledger):
    for arguments, options, cause in (
        ([lambda: 1], {}, "have names"),
        ([ledger.pay, ledger.pay], {}, "both|two"),
        ([ledger.pay], {"state": {}}, "no function can reach"),
        ("ledger", {}, "a class, a module or a list"),
    ):
        with pytest.raises(InputError, match=cause):
            host(arguments, **options)
    with pytest.raises(InputError, match='Did you mean "PAID"'):
        start(host(ledger), {"PAIDS": {}})
