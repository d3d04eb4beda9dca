"""What users stored with a release opens whole. `format-1/made/` was written by commit 1754bd7, and is never edited."""

import gzip
import json
import runpy
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

stored = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("stored.py"))))
RESULTS = json.loads((stored.SAMPLES / "made/results.json").read_text(encoding="utf-8"))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    stored.lay_out(tmp_path)
    for name in RESULTS:
        (tmp_path / name).write_bytes(gzip.decompress((stored.SAMPLES / f"made/{name}.gz").read_bytes()))
    monkeypatch.chdir(tmp_path)


def sql(name, statement):
    with closing(sqlite3.connect(name, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def test_episodes_on_fixture_files_and_folders_replay_to_the_same_conversations(command):
    assert command("replay", *stored.OURS, "--out", "again.jsonl")[0] == 0
    assert Path("again.jsonl").read_bytes() == Path("plain.jsonl").read_bytes()


@pytest.mark.parametrize("name", stored.CONVERSATIONS)
def test_conversations_score_the_same(command, name):
    _, output, errors = command("score", *stored.CONVERSATIONS[name][0], name, "--json")
    assert (stored.results(output), errors) == (RESULTS[name], "")


@pytest.mark.parametrize("name", stored.RUNS)
def test_a_run_scores_the_same(command, name):
    _, output, errors = command("score", *stored.RUNS[name][0], name, "--json")
    assert errors == ""
    assert stored.results(output) == RESULTS[name]


def test_runs_are_reported(command):
    status, output, _ = command("report", *stored.RUNS, "--out", "page.html", "--json")
    counts = [(len(RESULTS[name]), sum(passed for _, passed, _ in RESULTS[name])) for name in stored.RUNS]
    assert (status, [(run["total"], run["passed"]) for run in json.loads(output)["runs"]]) == (0, counts)
    assert "refuser" in Path("page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", stored.RUNS)
def test_an_unfinished_run_resumes_and_keeps_what_it_had(command, name):
    sql(name, "DELETE FROM rollouts WHERE position = 2")
    sql(name, "UPDATE rollouts SET completion_tokens = 777")
    with stored.run_line(name) as line:
        if "--base-url" in line:  # the model listens on another port each time
            address = line[line.index("--base-url") + 1]
            sql(name, f"UPDATE run SET settings = json_set(settings, '$.base_url', '{address}')")
        _, output, errors = command(*line)
    assert output, errors
    assert stored.results(output) == RESULTS[name]
    assert sql(name, "SELECT DISTINCT position FROM rollouts WHERE completion_tokens = 777") == [(0,), (1,)]
    assert stored.results(command("score", *stored.RUNS[name][0], name, "--json")[1]) == RESULTS[name]
