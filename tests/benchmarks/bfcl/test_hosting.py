import decimal
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import mpmath
import pytest
from freezegun import freeze_time
from hypothesis import given
from hypothesis import strategies as st

import sandbox
from sandbox.benchmarks.bfcl.hosting import execute, origin, running
from sandbox.calls import Call
from sandbox.rollout import Rollout
from sandbox.world.world import World

CLASSES = ("GorillaFileSystem", "MathAPI", "MessageAPI", "TwitterAPI", "TicketAPI", "TradingBot", "TravelAPI")
RAISED = "Error during execution: "


@pytest.fixture(scope="module")
def fresh(bfcl_wheel):
    """Return a world of every multi-turn class, in long context, with its users logged in."""
    scenario = {"authenticated": True, "current_user": "me", "market_status": "Open"}
    start = origin(bfcl_wheel, dict.fromkeys((*CLASSES, "VehicleControlAPI"), (scenario, True)))
    return lambda: World(start)


def run(world, tool, **arguments):
    return execute(Call(tool, arguments), world).content


def test_arguments_are_not_checked_and_a_failed_call_keeps_its_partial_effects(fresh):
    world = fresh()
    assert run(world, "add", a="x", b="y") == '{"result": "xy"}'
    assert run(world, "fly") == f"{RAISED}name 'fly' is not defined"
    assert run(world, "lockDoors", unlock=False, door=["driver", "boot"]) == f"{RAISED}'boot'"
    changed = [(change.shape.name, change.key) for change in world.changes()]
    assert ("VehicleControlAPI.doorStatus", "driver") in changed


def test_a_space_before_a_bracket_is_lost_as_in_bfcl(fresh):
    assert run(fresh(), "echo", content="fruit (ripe)") == '{"terminal_output": "fruit(ripe)"}'


def test_padded_results_are_the_json_that_bfcl_writes(fresh):
    text = run(fresh(), "get_stock_info", symbol="AAPL")
    assert len(text) > 10_000
    assert text == json.dumps(json.loads(text))


def test_precision_leaks_neither_out_nor_in(fresh):
    before = mpmath.mp.dps, decimal.getcontext().prec
    with decimal.localcontext(traps=[decimal.Inexact]):
        assert run(fresh(), "square_root", number=2, precision=3) == "{'result': Decimal('1.41')}"
    assert run(fresh(), "logarithm", value=8, base=2, precision=4) == "{'result': mpf('3.0')}"
    assert (mpmath.mp.dps, decimal.getcontext().prec) == before


def test_mentions_reach_no_other_post_and_not_the_callers_list(fresh):
    given = ["@a"]
    for arguments in ({}, {"mentions": given}):
        world = fresh()
        run(world, "post_tweet", content="Hello", **arguments)
        run(world, "mention", tweet_id=0, mentioned_usernames=["@b"])
    assert json.loads(run(fresh(), "post_tweet", content="Hello"))["mentions"] == []
    assert given == ["@a"]


def test_long_context_cards_belong_to_one_world(fresh):
    world, before = fresh(), run(fresh(), "get_all_credit_cards")
    for card in running(world, "TravelAPI").live().credit_card_list.values():
        card["balance"] = -1
    assert run(fresh(), "get_all_credit_cards") == before != run(world, "get_all_credit_cards")


def test_a_travellers_age_does_not_follow_the_clock(fresh):
    who = {"first_name": None, "last_name": None, "passport_number": "US1"}
    with freeze_time("2090-01-01"):
        assert "at least 18" in run(fresh(), "verify_traveler_information", date_of_birth="2010-01-01", **who)


def test_results_do_not_follow_the_hash_seed_or_time_zone(bfcl_wheel):
    program = """
from sandbox.benchmarks.bfcl.hosting import *
from sandbox.benchmarks.bfcl.wheel import find_wheel
scenario = {"authenticated": True, "ticket_queue": [{"id": 1}], "credit_card_list": {"c": {"balance": 9}}}
world = World(origin(find_wheel(), dict.fromkeys(["TicketAPI", "TravelAPI", "TradingBot"], (scenario, False))))
for text in (
    "edit_ticket(ticket_id=1, updates={'c': 1, 'a': 1, 'd': 1, 'b': 1})",
    "book_flight(access_token=None, card_id='c', travel_date='2030-01-01', travel_from='SFO', travel_to='LAX', "
    "travel_class='cargo')",
    "fund_account(amount=1)",
    "get_transaction_history()",
):
    print(execute(executed_call(text), world).content)
"""
    first, second = (
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | settings, text=True)
        for settings in ({"PYTHONHASHSEED": "1", "TZ": "UTC"}, {"PYTHONHASHSEED": "2", "TZ": "Asia/Kathmandu"})
    )
    assert first == second
    assert all(part in first for part in ("a, b, c, d", "{'business', 'economy', 'first'}", "2024-09-0"))


def test_threads_give_the_bytes_of_a_run_alone(fresh):
    episodes = sandbox.load("bfcl/multi_turn_long_context")[::10]

    def job(number):
        world = fresh()
        weather = [run(world, "get_outside_temperature_from_google") for _ in range(number % 5)]
        logarithm = run(world, "logarithm", value=3, base=7, precision=5 + number)
        return weather, logarithm, Rollout(episodes[number % 20]).follow_gold().messages()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            together = list(pool.map(job, range(80)))
    finally:
        sys.setswitchinterval(interval)
    assert together == list(map(job, range(80)))


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("power", {"base": 10, "exponent": 10**8}),
        ("logarithm", {"value": 3, "base": 2, "precision": 10**8}),
        ("logarithm", {"value": 3, "base": 2, "precision": "100000000"}),
        ("square_root", {"number": 2, "precision": 10**9}),
        ("round_number", {"number": 5, "decimal_places": -(10**8)}),
        ("compute_exchange_rate", {"base_currency": "USD", "target_currency": "JPY", "value": "9" * 200_000}),
    ],
)
def test_endless_arithmetic_is_refused(fresh, tool, arguments):
    assert run(fresh(), tool, **arguments).startswith(RAISED)


def test_a_folder_that_holds_itself_is_not_walked(fresh):
    world = fresh()
    run(world, "mkdir", dir_name="a")
    run(world, "cp", source="a", destination="a")
    assert "holds itself" in run(world, "find")
    assert "holds itself" in run(world.fork(), "du")


def test_the_deepest_tree_still_forks(fresh):
    world = fresh()
    for _ in range(500):
        last = run(world, "mkdir", dir_name="a")
        run(world, "cd", folder="a")
    assert last.startswith(RAISED)
    assert run(world.fork(), "pwd").count("/a") == 64


VALUES = st.recursive(
    st.sampled_from([None, True, 0, -1, 2.5, 10**90, -(10**90), 1e308, "", ".", "..", "a", "nan", "ls ()", "AAPL"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "title"]), inner),
    max_leaves=4,
)


@given(st.data())
def test_no_arguments_make_a_call_or_a_fork_raise(fresh, data):
    world = fresh()
    for _ in range(8):
        name = data.draw(st.sampled_from(sorted(world.origin.tools)))
        call = Call(name, {each.name: data.draw(VALUES) for each in world.origin.tools[name][1].parameters()})
        twin = world.fork()
        assert execute(call, world) == execute(call, twin)
