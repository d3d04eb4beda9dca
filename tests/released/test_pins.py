"""A program written against a release keeps working. `pins.json` was written by commit 1754bd7, and is never edited."""

import json
import pkgutil
import runpy
from enum import EnumType
from pathlib import Path
from types import SimpleNamespace

import pytest

HERE = Path(__file__).parent
PINS = json.loads((HERE / "pins.json").read_text(encoding="utf-8"))
today = SimpleNamespace(**runpy.run_path(str(HERE / "pins.py")))


@pytest.mark.parametrize("path", PINS["names"])
def test_an_exported_name_keeps_its_parameters_and_members(path):
    was, now = PINS["names"][path], today.describe(path)
    assert set(was["members"]) <= set(now["members"])
    if isinstance(pkgutil.resolve_name(path), EnumType):
        return  # its parameters are Python's own, and differ between Python's versions
    by_place = [name for name in was["parameters"] if not name.startswith("*")]
    assert now["parameters"][: len(by_place)] == by_place
    assert {name.lstrip("*") for name in was["parameters"]} <= {name.lstrip("*") for name in now["parameters"]}


@pytest.mark.parametrize("command", PINS["flags"])
def test_a_command_keeps_its_flags(command):
    assert set(PINS["flags"][command]) <= set(today.flags(command))


def test_a_built_in_tool_keeps_its_parameters_and_requires_no_more():
    tools = today.tools()
    for name, was in PINS["tools"].items():
        assert set(was["parameters"]) <= set(tools[name]["parameters"]), name
        assert set(tools[name]["required"]) <= set(was["required"]), name


@pytest.mark.parametrize("suite", PINS["replay"])
def test_replay_writes_the_same_conversations(suite):
    now = today.replayed(suite)
    assert [episode for episode, digest in PINS["replay"][suite].items() if now.get(episode) != digest] == []


@pytest.mark.parametrize("suite", PINS["audit"])
def test_the_audit_finds_the_same(suite):
    now = today.audited(suite, "--limit", "25")
    assert {name: now[name] for name in PINS["audit"][suite]} == PINS["audit"][suite]
