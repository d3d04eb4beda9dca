import io
import json
from pathlib import Path

import pytest

import sandbox
from sandbox.cli import execute
from sandbox.cli.console.lines import action_of, completions
from sandbox.cli.console.playthrough import Playthrough
from sandbox.importing.gold import record
from sandbox.reading import read_documents
from sandbox.rollout import Rollout, Settings
from sandbox.testing.scaffold import scaffold

EPISODE = ["todo/episodes/first.yaml", "--plugin", "todo/todo_api.py"]
RIGHT = ["list_tasks", "finish_task task_id=t42", "Ticked off.", "add_task title=Buy stamps", "Added."]


@pytest.fixture(autouse=True)
def package(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scaffold("todo", tmp_path)


@pytest.fixture
def play(monkeypatch, capsys):
    def run(*lines, arguments=EPISODE, status=0):
        monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(lines)))
        assert execute(["play", *arguments]) == status
        return "".join(capsys.readouterr())

    return run


@pytest.fixture
def session():
    return Playthrough(sandbox.load(EPISODE[0], apps=EPISODE[2:])[0], Settings(), 0)


def test_a_person_sees_results_changes_and_the_verdict(play):
    shown = play(*RIGHT, "/changes")
    assert "User: I have booked the dentist" in shown
    assert '~ todo.tasks t42: finished_at null -> "2031-03-04T11:40:00"' in shown
    assert shown.count('+ todo.tasks task_3: id="task_3", title="Buy stamps"') == 2
    assert "todo-first passed" in shown


def test_undo_takes_back_calls_and_whole_turns(play):
    shown = play("list_tasks", "finish_task task_id=t17", "Done.", "/undo", "/undo", "/changes", *RIGHT[1:])
    assert "Turn 1 failed." in shown
    assert "Nothing has changed." in shown
    assert "todo-first passed" in shown


def test_saved_gold_refers_to_what_was_looked_up_and_replays(play):
    shown = play("finish_task task_id=t1", *RIGHT, "/save out/mine.yaml")
    assert "left out a failed call of finish_task" in shown
    first, second = next(read_documents(Path("out/mine.yaml"))).data["turns"]
    assert first["gold"] == [
        {"call": "list_tasks", "as": "list_tasks"},
        {"call": "finish_task", "with": {"task_id": {"$ref": "list_tasks.1.id"}}},
    ]
    assert second["gold"] == [{"call": "add_task", "with": {"title": "Buy stamps"}}]
    assert execute(["replay", "out/mine.yaml", *EPISODE[1:]]) == 0


def test_a_draft_has_no_budget_and_keeps_its_fixture_when_saved_elsewhere(play):
    Path("todo/list.yaml").write_text("format: 1\ntodo: {tasks: [{id: t9, title: Old}]}")
    Path("todo/draft.yaml").write_text("{format: 1, id: d, apps: [todo], world: list, turns: [{user: Finish it.}]}")
    arguments = ["todo/draft.yaml", *EPISODE[1:], "--out", "saved.json"]
    assert "no gold yet" in play(*["list_tasks"] * 8, "finish_task task_id=t9", "Done.", arguments=arguments)
    assert json.loads(Path("saved.json").read_text())["turns"][0]["gold"][-1]["call"] == "finish_task"
    assert execute(["replay", "saved.json", *EPISODE[1:]]) == 0


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("finish_tsak task_id=t42", 'Did you mean "finish_task"'),
        ("finish_task t42", "name=value"),
        ('add_task title="open', "not JSON"),
        ("/udno", 'Did you mean "/undo"'),
        ("/undo", "nothing to undo"),
        ("/save todo/episodes/first.yaml", "already exists"),
        ("/save", "name a file"),
    ],
)
def test_a_bad_piped_line_stops_with_what_would_work(play, line, cause):
    assert cause in play(line, status=2)


@pytest.mark.parametrize(
    "line",
    [
        "add_task title=12 [b]eggs",
        'add_task title="12 [b]eggs"',
        "add_task title='12 [b]eggs'",
        'add_task {"title": "12 [b]eggs"}',
        'add_task(title="12 [b]eggs")',
        '{"name": "add_task", "arguments": {"title": "12 [b]eggs"}}',
    ],
)
def test_a_call_can_be_written_in_several_ways(session, line):
    (call,) = sandbox.parse(action_of(line, session.rollout.tools), session.rollout.tools.schemas).calls
    assert (call.name, call.arguments) == ("add_task", {"title": "12 [b]eggs"})


def test_completion_offers_tools_then_parameters_then_values_that_were_seen(session):
    def offered(text):
        return [option for option, _, _ in completions(text, session.rollout.tools, session.seen())]

    assert offered("fin") == ["finish_task"]
    assert offered("finish_task ") == ["task_id="]
    assert offered("finish_task task_id=") == []
    session.act({"name": "list_tasks", "arguments": {}})
    assert offered("finish_task task_id=") == ["t17", "t42"]


def test_every_core_episode_played_by_its_gold_can_be_saved_with_its_rules(tmp_path):
    for episode in sandbox.load("core"):
        recording = record(Rollout(episode).follow_gold(), tmp_path / "saved.yaml")
        assert len(recording.episode["turns"]) == len(episode.spec.turns)
        assert not [note for note in recording.notes if "rules" in note], episode.id
