import asyncio
import json
import pickle
import subprocess
import sys
import threading

import pytest

import sandbox
from sandbox.rollout import Settings
from sandbox.runs.agents import Gold
from sandbox.runs.plan import Plan, carry_out
from sandbox.runs.processes import Processes


def run(agent, **options):
    return sandbox.run("words.jsonl", agent, apps=["tally.py"], **options)


def test_gold_passes_core_and_a_silent_agent_passes_none():
    gold, silent = (sandbox.run("core", agent, limit=8) for agent in ("gold", lambda messages, tools: ""))
    assert (gold.total, gold.passed, silent.total, silent.passed) == (8, 8, 8, 0)


@pytest.mark.parametrize("agent", ["tally_agents:right", "tally_agents.py:patient", "tally_agents:observant"])
def test_an_agent_is_found_in_the_current_folder_and_nothing_is_stored(command, folder, agent):
    result, _ = command("run", "--agent", agent)
    assert (result["total"], result["passed"]) == (6, 6)
    assert not list(folder.glob("*.sqlite*"))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ((), "say what to run"),
        (("--model", "m"), "give the base URL"),
        (("--model", "m", "--base-url", "127.0.0.1:1"), "not an address"),
        (("--agent", "gold", "--model", "m"), "Give those or an agent"),
        (("--agent", "golden"), "MODULE:NAME"),
        (("--agent", "absent:right"), "no such module"),
        (("--agent", "absent.py:right"), "no such file"),
        (("--agent", "tally_agents:rigth"), 'Did you mean "right"'),
        (("--agent", "tally_agents:number", "--workers", 2), "not an agent"),
        (("--agent", "gold", "--extra-body", "[]"), "JSON object"),
        (("--agent", "gold", "--timeout", 0), "above 0"),
    ],
)
def test_a_bad_call_is_refused_with_its_cause(command, flags, cause):
    result, error = command("run", *flags)
    assert result is None and cause in error


def test_the_agent_gets_the_whole_chat_until_a_new_conversation_replaces_it(folder):
    episode = json.loads((folder / "words.jsonl").read_text().splitlines()[0])
    turn = episode["turns"][0]
    episode["turns"] = [
        turn | {"user": "A w0"},
        turn | {"user": "B w0"},
        turn | {"user": "C w0", "new_conversation": True},
    ]
    (folder / "words.jsonl").write_text(json.dumps(episode))
    seen = []

    def agent(messages, tools):
        seen.append([each["content"][0] for each in messages if each["role"] == "user"] + [len(tools)])
        messages[1]["content"] = "spoiled"
        tools.clear()
        return "No."

    run(agent)
    assert seen == [["A", 1], ["A", "B", 1], ["C", 1]]


def test_sync_agents_run_at_the_same_time_even_inside_an_event_loop(folder):
    together = threading.Barrier(6, timeout=30)

    async def notebook():
        return run(lambda messages, tools: str(together.wait()), concurrency=6)

    assert asyncio.run(notebook()).metrics["outages"] == 0


@pytest.mark.parametrize("error", [RuntimeError, StopIteration])
def test_an_agents_exception_is_an_outage_that_hides_keys(folder, monkeypatch, error):
    monkeypatch.setenv("SOME_API_KEY", "sk-very-secret")

    def agent(messages, tools):
        raise error("sk-very-secret was refused")

    result = run(agent)
    assert result.metrics["outages_by_kind"] == {"agent_error": 6}
    (failure,) = result.verdicts[0].failures
    assert (
        failure.kind == "outage" and "[hidden] was refused" in failure.message and "test_agents.py" in failure.message
    )


def test_an_agent_that_never_answers_times_out(folder):
    async def agent(messages, tools):
        await asyncio.Event().wait()

    assert run(agent, timeout=0.01).metrics["outages_by_kind"] == {"timeout": 6}


def test_outages_without_end_stop_the_run_but_each_resume_gets_further(folder):
    def agent(messages, tools):
        raise ConnectionError("down")

    with pytest.raises(sandbox.InputError, match=r"20 rollouts in a row.*down"):
        run(agent, trials=5, out="run.sqlite")
    assert run(agent, trials=5, out="run.sqlite").metrics["outages"] == 30


def test_workers_and_other_machines_give_the_same_records(folder):
    def elsewhere(job, count):
        return (pickle.loads(pickle.dumps(job))(index) for index in range(count))

    levels = [Settings(noise=noise, faults=0.3) for noise in ("heavy", "clean")]
    plan = Plan(sandbox.load("words.jsonl", apps=["tally.py"]), Gold(), levels, trials=2)
    here, *others = (carry_out(plan, None, 3, spread) for spread in (Processes(), Processes(3), elsewhere))
    assert len(here) == 24 and others == [here, here]


def test_an_endless_suite_needs_a_limit():
    with pytest.raises(sandbox.InputError, match="limit"):
        sandbox.run("generated/test", "gold")
    assert sandbox.run("generated/test", "gold", limit=2).passed == 2


def test_importing_the_package_does_not_load_the_runner():
    check = "import sandbox, sys; assert not {'sandbox.runs', 'openai', 'sqlite_utils'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", check], check=True)
