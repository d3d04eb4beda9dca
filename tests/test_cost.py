"""Cost grows no faster than the job. These tests count work and memory, and never time it."""

import subprocess
import sys
import tracemalloc

import pytest

import sandbox
from sandbox.apis.sql.connection import Connection
from sandbox.checks import gold_referee
from sandbox.generate.composer import Composer
from sandbox.text import mentions


def counted(monkeypatch, owner, name):
    """Return a list that gets the arguments of each call."""
    calls, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: calls.append(arguments) or function(*arguments))
    return calls


class Box(sandbox.Row):
    id: sandbox.Id
    label: str
    open: bool = False


class Attic(sandbox.App):
    boxes: sandbox.Table[Box]

    @sandbox.tool
    def add_box(self, label: str) -> Box:
        """Put a box in the attic."""
        return self.boxes.add(label=label)

    @sandbox.tool
    def open_box(self, box_id: str) -> Box:
        """Open a box."""
        return self.boxes.update(self.boxes.require(box_id).id, open=True)

    @sandbox.tool(read_only=True)
    def count_boxes(self) -> int:
        """Say how many boxes there are."""
        return len(self.boxes)


def call(name, **arguments):
    return {"name": name, "arguments": arguments}


def boxing(count):
    """Return an episode in which each turn adds a box, and opens the one that the turn before added."""
    turns = []
    for at in range(count):
        gold = [{"call": "add_box", "with": {"label": f"Winter things {at}"}, "as": f"box{at}"}]
        gold += [{"call": "open_box", "with": {"box_id": {"$ref": f"box{at - 1}.id"}}}] if at else []
        turns.append({"user": f"Add a box labelled Winter things {at}, and open the one before it.", "gold": gold})
    return sandbox.load({"id": "boxes", "apps": ["attic"], "turns": turns}, apps=[Attic])


def test_progress_compares_the_state_again_only_after_a_write(monkeypatch):
    gold = [{"call": "add_box", "with": {"label": label}} for label in ("Hats", "Skis")]
    gold.append({"call": "count_boxes", "required": True})
    turns = [{"user": "Add boxes for Hats and Skis, and count them.", "gold": gold}]
    env = sandbox.make({"id": "e", "apps": ["attic"], "turns": turns}, apps=[Attic], reward="progress")
    env.reset()
    assert env.step(call("add_box", label="Hats"))[1] == 0
    compared = counted(monkeypatch, gold_referee, "compare")
    assert [env.step(call("count_boxes"))[1] for _ in range(3)] == [0.25, 0, 0]
    assert not compared
    assert env.step(call("add_box", label="Skis"))[1] == 0.25
    assert compared


def test_a_loaded_episode_holds_memory_in_proportion_to_its_turns():
    def held(count):
        tracemalloc.start()
        episodes = boxing(count)
        size = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        return size / len(episodes[0].turns("official"))

    boxing(2)
    assert held(300) < 1.3 * held(60)


def test_loading_reads_the_users_words_a_bounded_number_of_times(monkeypatch):
    def characters(count):
        mentions._recent_text.cache_clear()
        read.clear()
        boxing(count)
        return sum(len(text) for (text,) in read) / count

    read = counted(monkeypatch, mentions, "words")
    assert characters(300) < 1.3 * characters(100)


@pytest.mark.parametrize("slip", [5, 30, 39])
def test_a_long_episode_is_graded_the_same_early_and_late(slip):
    env = sandbox.make(boxing(40))
    env.reset()
    done = False
    while not done:
        action = env.gold()
        done = env.step(
            call("add_box", label="Lamps") if action == call("add_box", label=f"Winter things {slip}") else action
        )[2]
    first = env.verdict().failures[0]
    assert (first.turn, first.kind, first.got) == (slip + 1, "state", {"label": "Lamps"})
    assert not any(turn.failures for turn in env.verdict().turns[slip + 2 :])


def test_a_group_of_rollouts_makes_its_generated_episode_once(monkeypatch):
    made = counted(monkeypatch, Composer, "compose")
    envs = [sandbox.make("generated/train?seed=8731") for _ in range(4)]
    (episode,) = {env.reset(seed=3)[1]["episode_id"] for env in envs}
    sandbox.make("generated/train").reset(options={"episode": episode})
    assert len(made) == 1
    envs[0].reset(seed=4)
    assert len(made) == 2


def test_importing_the_engine_leaves_out_what_only_some_episodes_and_settings_need():
    program = "import sys; from sandbox import App, make; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    ours = [
        "episode.gold",
        "episode_files",
        "generate",
        "hosting.host",
        "models",
        "reading",
        "replies",
        "runs",
        "text.mentions",
    ]
    libraries = [
        "cyclopts",
        "docstring_parser",
        "faker",
        "hypothesis",
        "jinja2",
        "mcp",
        "openai",
        "platformdirs",
        "pyfakefs",
        "rich",
    ]
    libraries += ["sqlite_utils", "text_to_num", "yaml"]
    assert "sandbox.rollout" in loaded
    assert not {*libraries, *(f"sandbox.{each}" for each in ours)} & {*loaded}


def test_a_table_is_loaded_many_rows_to_a_statement_and_a_bad_row_is_still_named(monkeypatch, tmp_path):
    def load(*rows):
        (tmp_path / "sizes.csv").write_text("\n".join(["id,size", *rows, ""]))
        tables = {"sizes": str(tmp_path / "sizes.csv")}
        database = {"script": "CREATE TABLE sizes (id INTEGER PRIMARY KEY, size CHECK (size > 0))", "tables": tables}
        turns = [{"user": "Hi", "restraint": "decline"}]
        return sandbox.make({"id": "e", "apps": ["sql"], "world": {"sql": {"database": database}}, "turns": turns})

    good, executed = [f"{at},2" for at in range(450)], counted(monkeypatch, Connection, "_execute")
    env = load(*good)
    assert len(executed) < 20
    env.reset()
    assert "900" in env.step(call("query_sql", sql="SELECT sum(size) FROM sizes"))[0]["messages"][0]["content"]
    with pytest.raises(sandbox.InputError, match=r"sizes\.csv:452: CHECK"):
        load(*good, "450,0", "451,3")
