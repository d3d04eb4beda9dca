"""A run is not resumed over data or code that has changed."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import sandbox

LEDGER = '''
from sandbox import App, Row, Single, host, tool

class Ledger:
    def __init__(self, sums=None):
        self.sums = sums

    def ping(self) -> str:
        """Answer."""
        return "pong"

class Dial(Row):
    level: int = 0

class Panel(App):
    dial: Single[Dial]

    @tool(read_only=True)
    def ping(self) -> str:
        """Answer."""
        return "pong"

LedgerApp = host(Ledger)
'''
SCRIPT = """
import sandbox

PROMPT, calls = "No.", 0

def words():
    return PROMPT

def agent(messages, tools):
    return words()

sandbox.run("words.jsonl", agent, apps=["tally.py"], out="run.sqlite", concurrency=1, limit=1)
"""


def edit(name, old, new):
    assert old in Path(name).read_text()
    Path(name).write_text(Path(name).read_text().replace(old, new))


@pytest.mark.parametrize(
    ("app", "data"),
    [
        ("sql", {"database": {"tables": {"pots": [{"size": size} for size in (*range(300), 777)]}}}),
        ("ledger", {"state": {"sums": 777}}),
        ("panel", {"dial": {"level": 777}}),
    ],
)
def test_state_that_is_no_table_is_watched_too(command, app, data):
    Path("ledger.py").write_text(LEDGER)
    Path("world.json").write_text(json.dumps({"format": 1, app: data}))
    episode = {
        "format": 1,
        "id": "e",
        "apps": [app],
        "world": "world.json",
        "turns": [{"user": "Hi", "restraint": "decline"}],
    }
    Path("words.jsonl").write_text(json.dumps(episode))
    flags = ("--agent", "gold", "--out", "run.sqlite", "--plugin", "ledger.py")
    assert command("run", *flags)[0]["passed"] == command("run", *flags)[0]["passed"] == 1
    edit("world.json", "777", "7778")
    assert "have changed" in command("run", *flags)[1]


@pytest.mark.parametrize(("file", "old", "new"), [("mine.py", "return", "return 2 *"), ("my_prompt.py", "No", "Never")])
def test_a_change_in_the_agents_file_or_one_that_it_imports_is_refused(command, file, old, new):
    sys.modules.pop("my_prompt", None)
    Path("my_prompt.py").write_text("WORDS = 'No.'")
    Path("mine.py").write_text("from my_prompt import WORDS\ndef agent(messages, tools): return WORDS")
    flags = ("--agent", "mine.py:agent", "--out", "run.sqlite")
    assert command("run", *flags)[0]["total"] == command("run", *flags)[0]["total"] == 6
    edit(file, old, new)
    assert "the agent's code has changed" in command("run", *flags)[1]


def test_two_functions_of_one_name_are_told_apart(folder):
    def run(agent):
        return sandbox.run("words.jsonl", agent, apps=["tally.py"], out="run.sqlite")

    assert run(lambda messages, tools: 1 / 0).metrics["outages"] == 6
    assert run(lambda messages, tools: "No.").metrics["outages"] == 0  # the first had no result to lose
    with pytest.raises(sandbox.InputError, match="code has changed"):
        run(lambda messages, tools: "Yes.")


@pytest.mark.slow
def test_of_a_script_only_what_the_agent_uses_counts(folder):
    def errors():
        return subprocess.run([sys.executable, "script.py"], capture_output=True, text=True).stderr

    Path("script.py").write_text(SCRIPT)
    assert not errors()
    edit("script.py", "concurrency=1", "concurrency=2")
    assert not errors()
    edit("script.py", '"No."', '"Never."')
    assert "code has changed" in errors()
