"""Agents and tools that do not come back, apps that patch the process, and targets."""

import asyncio
import json
import sys
from pathlib import Path

import pytest

import sandbox
from sandbox.cli import execute

DIARY = '''
from datetime import datetime
from sandbox import host

class Diary:
    def write_entry(self, text: str) -> str:
        """Add a line to today's page."""
        with open(f"{datetime.now():%Y-%m-%d}.txt", "a") as page:
            page.write(text)
        return "Written."

DiaryApp = host(Diary, files=True, clock=True)
'''
ONE_CONNECTION = """
import functools, sqlite3
connection = functools.cache(lambda: sqlite3.connect(":memory:"))
"""


def run(agent, **options):
    return sandbox.run("words.jsonl", agent, **{"apps": ["tally.py"]} | options)


def right(messages, tools):
    word = messages[-1]["content"].split()[-1]
    return {"name": "add_mark", "arguments": {"word": word}} if messages[-1]["role"] == "user" else "Done."


def spoil_the_tool(word, code):
    path = Path("tally.py")
    path.write_text(
        path.read_text().replace(
            "        return self", f"        if word == {word!r}:\n            {code}\n        return self"
        )
    )


def exits(messages, tools):
    sys.exit(3)


def is_cancelled(messages, tools):
    raise asyncio.CancelledError


async def exits_later(messages, tools):
    await asyncio.sleep(0)
    sys.exit(3)


async def cancels_itself(messages, tools):
    asyncio.current_task().cancel()
    await asyncio.sleep(1)


@pytest.mark.parametrize("agent", [exits, is_cancelled, exits_later, cancels_itself])
def test_an_agent_that_exits_or_is_cancelled_is_an_agent_error(folder, agent):
    assert run(agent, concurrency=2).metrics["outages_by_kind"] == {"agent_error": 6}


@pytest.mark.parametrize("code", ["while True: pass", "__import__('time').sleep(3)"])
def test_a_tool_that_never_returns_costs_only_its_rollout(folder, code):
    spoil_the_tool("stuck", code)

    def agent(messages, tools):
        return right(
            [{"role": "user", "content": "stuck"}] if messages[-1]["content"] == "Write w1" else messages, tools
        )

    result = run(agent, tool_timeout=0.3, concurrency=2)
    assert (result.passed, result.metrics["outages_by_kind"]) == (5, {"tool_timeout": 1})
    assert "add_mark (at tally.py:" in result.verdicts[1].failures[-1].message


def test_a_tool_that_never_returns_to_gold_stops_the_run(folder):
    spoil_the_tool("w1", "while True: pass")
    with pytest.raises(sandbox.InputError, match=r"add_mark .* has not returned"):
        run("gold", tool_timeout=0.3)


def test_tools_all_run_in_one_thread(folder):
    spoil_the_tool("w0", "connection().execute('SELECT 1')")  # SQLite refuses any thread but the one that connected
    with Path("tally.py").open("a") as file:
        file.write(ONE_CONNECTION)
    assert run(right, concurrency=4, trials=3, limit=1).passed == 3


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_an_app_hosted_with_files_and_a_clock_runs_beside_others(folder, workers):
    Path("diary.py").write_text(DIARY)
    turns = [{"user": "Write Frost", "gold": [{"call": "write_entry", "with": {"text": "Frost"}}]}]
    episodes = [json.dumps({"format": 1, "id": f"d{number}", "apps": ["diary"], "turns": turns}) for number in range(2)]
    Path("words.jsonl").write_text("\n".join([*episodes, *Path("words.jsonl").read_text().splitlines()]))
    assert run("gold", apps=["tally.py", "diary.py"], concurrency=4, workers=workers, out="run.sqlite").passed == 8
    assert not list(folder.glob("*.txt"))


@pytest.mark.parametrize(("target", "status"), [("0.5", 0), ("0.51", 1), ("50", 2)])
def test_the_command_fails_under_a_target(folder, target, status, capsys):
    half = "def agent(m, t): return right(m, t) if m[1]['content'] < 'Write w3' else 'No.'"
    Path("half.py").write_text(Path("tally_agents.py").read_text() + half)
    assert (
        execute(["run", "words.jsonl", "--plugin", "tally.py", "--agent", "half.py:agent", "--fail-under", target])
        == status
    )
    assert ("under the target" in capsys.readouterr().err) == (status == 1)


def test_a_missed_target_is_an_assertion_that_holds_the_run(folder):
    with pytest.raises(AssertionError, match="0 of 6 passed") as caught:
        run(lambda messages, tools: "No.", fail_under=0.1)
    assert caught.value.run.total == 6


def test_a_python_agent_is_given_the_system_text(folder):
    seen = []
    run(lambda messages, tools: seen.append(messages[0]["content"]) or "No.", system="Be brief.", limit=1)
    assert seen[0].endswith(".\n\nBe brief.")
