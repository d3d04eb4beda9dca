"""The limits are as docs/limits.md states, a refusal is quick, and what is below them is graded."""

import re
import sys
from pathlib import Path

import pytest

from sandbox import InputError, limits, load

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory needs Linux")
REFUSALS = {
    "sql work": "too much work",
    "sql value": "over 125,000 bytes",
    "sql growth": "the database is full",
    "sql compiling": "too complex",
    "characters": "over 2,000,000 characters",
    "values": "over 100,000 values",
    "calls": "over 256 calls",
    "nesting": "over 32 levels",
    "digits": "over 100 digits",
    "result": "over 2,000,000 characters",
    "quota": "over its quota",
    "grep": "too much work",
    "aliases": "aliases expand",
    "file nesting": "over 64 levels",
    "code": "only plain values are read",
    "$format": "turn 1 refers to over",
    "$ref": "turn 1 refers to over",
    "$slot": "turn 1 refers to over",
    "$any": "over 64 ways",
    "gold": "as no agent could",
    "file size": "over 1,073,741,824 bytes",
}


def test_the_page_states_every_limit_of_the_engine():
    page = (Path(__file__).parents[2] / "docs/limits.md").read_text(encoding="utf-8")
    stated = {name: int(figure.replace(",", "")) for figure, name in re.findall(r"\| ([\d,]+) \| `(\w+)` \|", page)}
    assert stated == {name: value for name, value in vars(limits).items() if name.isupper()}


@on_linux
def test_each_limit_gives_a_clear_refusal_under_a_cap_on_memory_and_time(script):
    found = script("excess.py")
    assert found.keys() == REFUSALS.keys()
    assert {name: text for name, text in found.items() if REFUSALS[name] not in text} == {}


@on_linux
@pytest.mark.slow
def test_a_packed_file_is_refused_before_it_is_all_unpacked(script):
    assert REFUSALS["file size"] in script("excess.py", "all")["packed file size"]


def test_a_number_too_long_to_be_read_as_one_is_graded_as_words(desk, act):
    env = desk(
        "- {user: How many?, gold: [{call: read_notes, as: n}], answer: {$value: 1.0e+60, from: n}}",
        "{notes: [{text: many}]}",
    )
    assert act(env, ("read_notes",), "1" + "0" * 60).passed
    assert not act(env, ("read_notes",), "7").passed


def test_many_look_alike_rows_pair_up_and_damage_beside_them_is_named(desk, act):
    env = desk(
        f"- {{user: Add them., gold: [{'{call: add_task, with: {title: A}},' * 200}]}}", "{notes: [{id: n, text: a}]}"
    )
    tasks = [("add_task", {"title": "a"})] * 200
    assert act(env, tasks, "Done.").passed
    (failure,) = act(env, tasks, ("delete_note", {"note_id": "n"}), "Done.").failures
    assert failure.message.startswith("desk.notes n: ")


def test_an_episode_cannot_name_code_to_import(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("planted.py").write_text("open('ran', 'w').close()")
    for app in ("planted", "planted.py", "planted:App", tmp_path / "planted.py"):
        Path("a.yaml").write_text(f"format: 1\nid: a\napps: ['{app}']\nturns: [user: Hi]")
        with pytest.raises(InputError, match="there is no app"):
            load("a.yaml")
    assert not Path("ran").exists()
