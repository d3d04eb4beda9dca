import json
import signal
import sqlite3
import subprocess
import sys
import threading
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from sandbox import Call, InputError
from sandbox.runs import store
from sandbox.runs.store import read_header, read_records, writing

GOLD = ("--agent", "gold", "--out", "run.sqlite")
RUN = Path("run.sqlite")


def sql(script):
    with closing(sqlite3.connect(RUN)) as connection:
        connection.executescript(script)


def test_a_format_1_run_is_still_read_and_graded(command):
    sql(Path(__file__).with_name("run-format-1.sql").read_text())
    header, (passed, cut_off) = read_header(RUN), read_records(RUN)
    assert (header.name, header.planned, header.settings["noise"]) == ("m", 2, ["clean"])
    assert passed.outcome.verdict.passed and passed.tokens == (20, 2) and cut_off.outage.kind == "cut_off"
    assert passed.gold[0][0] == (Call("add_mark", {"word": "w0"}),)
    assert [(turn, message["role"]) for turn, message in cut_off.transcript] == [(0, "system"), (0, "user")]
    assert passed.tools[0][0] is cut_off.tools[0][0]
    assert command("score", RUN)[0]["passed"] == 1


def test_a_run_is_graded_again_and_exported_as_conversations(command, folder):
    ran, _ = command("run", *GOLD, "--noise", "clean,heavy", "--trials", 2, "--faults", 0.3, "--seed", 5)
    scored, warnings = command("score", RUN, "--out", "chats.jsonl")
    assert ran["passed"] == 24 and scored["episodes"] == ran["episodes"] and not warnings
    assert command("score", "chats.jsonl") == (scored, "")
    exported = [json.loads(line)["messages"] for line in (folder / "chats.jsonl").read_text().splitlines()]
    assert exported == [[message for _, message in record.transcript] for record in read_records(RUN)]
    assert "overwrite" in command("score", RUN, "--out", RUN)[1]


def test_gold_is_stored_under_the_names_on_offer(command):
    command("run", *GOLD, "--noise", "heavy")
    for record in read_records(RUN):
        ((call,), *_), function = record.gold[0], record.tools[0][0]["function"]
        assert (call.name, list(call.arguments)) == (function["name"], list(function["parameters"]["properties"]))
        assert call[:2] != ("add_mark", {"word": record.outcome.verdict.episode})


@pytest.mark.parametrize("flags", [("--trials", 2), ("--seed", 1), ("--noise", "heavy"), ("--limit", 3)])
def test_other_settings_are_refused(command, flags):
    command("run", *GOLD)
    before = RUN.read_bytes()
    assert "other settings" in command("run", *GOLD, *flags)[1] and RUN.read_bytes() == before


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [("words.jsonl", "Write", "Note"), ("world.yaml", "old", "older"), ("tally.py", "down", "up")],
)
def test_changed_episodes_are_refused(command, file, old, new):
    command("run", *GOLD)
    Path(file).write_text(Path(file).read_text().replace(old, new))
    assert '"w0", its world or its tools have changed' in command("run", *GOLD)[1]


def test_a_file_that_is_no_run_of_this_release_is_left_alone(command):
    assert "not a run" in command("run", "--agent", "gold", "--out", "words.jsonl")[1]
    sql("CREATE TABLE mine (a)")
    assert "not a run" in command("run", *GOLD)[1]
    sql("CREATE TABLE run (format); INSERT INTO run VALUES (2)")
    assert "reads format 1" in command("run", *GOLD)[1]
    RUN.write_bytes(RUN.read_bytes()[:50])
    with pytest.raises(InputError, match=r"run\.sqlite"):
        read_header(RUN)


def test_a_second_writer_is_refused(command):
    command("run", *GOLD)
    with writing(RUN, read_header(RUN)):
        assert "in use" in command("run", *GOLD)[1]


def test_a_full_disk_stops_the_run_and_the_same_command_finishes_it(command, monkeypatch):
    connect = store._connect

    def small(path, mode):
        connection = connect(path, mode)
        connection.execute("PRAGMA max_page_count = 12")
        return connection

    with monkeypatch.context() as patch:
        patch.setattr(store, "_connect", small)
        assert "Make room" in command("run", *GOLD, "--trials", 40)[1]
    assert len(list(read_records(RUN))) < 240
    assert command("run", *GOLD, "--trials", 40)[0]["passed"] == len(list(read_records(RUN))) == 240


@pytest.mark.parametrize(
    ("how", "workers"),
    [
        (signal.SIGKILL, 2),
        pytest.param(signal.SIGINT, 1, marks=pytest.mark.slow),
        pytest.param(signal.SIGKILL, 1, marks=pytest.mark.slow),
        pytest.param(signal.SIGINT, 2, marks=pytest.mark.slow),
    ],
)
def test_a_run_killed_midway_on_a_bad_endpoint_resumes_with_each_episode_once(command, endpoint, how, workers):
    troubles = {
        "w0": [lambda request: request.send(429, "", Retry_After=0), lambda request: request.send(500, "")],
        "w1": [lambda request: request.send(200, {"choices": []})],
        "w2": [lambda request: request.drop()],
        "w3": [lambda request: request.say("length", content="I wi")],
    }
    over = threading.Event()

    def behave(request):
        if troubles.get(request.word):
            troubles[request.word].pop()(request)
        elif request.word in troubles or over.wait():
            request.play()

    endpoint.behaviour = behave
    flags = (*endpoint.flags, "--out", "run.sqlite", "--workers", str(workers))
    line = [sys.executable, "-m", "sandbox", "run", "words.jsonl", "--plugin", "tally.py", *flags]
    with subprocess.Popen(line, stderr=subprocess.PIPE, preexec_fn=_hear_ctrl_c) as process:
        try:
            while process.poll() is None and len(_stored()) < 4:
                over.wait(0.05)
            process.send_signal(how)
            process.communicate(timeout=60)  # the pipe closes only when the workers too have gone
        finally:
            process.kill()
            over.set()
    assert process.returncode == (130 if how == signal.SIGINT else -how)
    assert _stored() == ["w0", "w1", "w2", "w3"]
    endpoint.requests = []
    assert command("run", *flags)[0]["passed"] == 6
    assert Counter(request.word for request in endpoint.requests) == {"w3": 2, "w4": 2, "w5": 2}
    assert _stored() == [f"w{number}" for number in range(6)]
    assert [path.name for path in Path().glob("run.*")] == ["run.sqlite"]


def _hear_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs inherit SIG_IGN


def _stored():
    return [record.outcome.verdict.episode for record in read_records(RUN)] if store.is_run(RUN) else []
