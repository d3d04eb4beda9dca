import json
import os
import pickle
import subprocess
import sys

import pytest

import sandbox
from sandbox.cli import execute
from sandbox.generate.catalog import find_templates

BUSINESS = {"bank", "staff", "support"}  # these are for the expert level alone


def generated(path, *flags):
    assert execute(["generate", "--out", str(path), *flags]) == 0
    return path.read_bytes()


@pytest.mark.parametrize("suffix", [".jsonl", ".json", ".yaml"])
def test_a_written_file_holds_the_streams_episodes_and_replays(tmp_path, suffix):
    out = tmp_path / f"episodes{suffix}"
    generated(out, "--seed", "3", "--count", "6")
    stream = sandbox.load("generated/train?seed=3")
    assert [each.document.data for each in sandbox.load(out)] == [each.document.data for each in stream[:6]]
    assert execute(["replay", str(out)]) == 0


def test_the_bytes_depend_on_the_seed_and_not_on_workers_hash_seed_or_zone(tmp_path):
    flags = ["--seed", "5", "--count", "20"]
    here = generated(tmp_path / "here.jsonl", *flags)
    command = [sys.executable, "-m", "sandbox", "generate", "--out", tmp_path / "there.jsonl", "--workers", "2", *flags]
    subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": "99", "TZ": "Asia/Tokyo"}, check=True)
    assert (tmp_path / "there.jsonl").read_bytes() == here
    other = json.loads(generated(tmp_path / "other.jsonl", "--seed", "6", "--count", "1"))
    assert other["turns"] != json.loads(here.splitlines()[0])["turns"]


def test_an_id_alone_makes_its_episode_again():
    episode = sandbox.load("generated/test?seed=-4&app=calendar&pattern=mQsA")[123_456]
    assert sandbox.load("generated/test").find(episode.id).document.data == episode.document.data


def test_recorded_conversations_are_scored_by_id(tmp_path, capsys):
    out = str(tmp_path / "gold.jsonl")
    assert execute(["replay", "generated/train?difficulty=easy", "--limit", "3", "--out", out]) == 0
    capsys.readouterr()
    assert execute(["score", "generated/train", out, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["passed"] == 3


def test_a_stream_and_an_env_on_it_pickle():
    stream = sandbox.load("generated/train?app=mail")
    assert pickle.loads(pickle.dumps(stream))[7].document.data == stream[7].document.data
    env = sandbox.make("generated/train")
    env.reset(seed=1)
    assert pickle.loads(pickle.dumps(env)).step("Hello?") == env.step("Hello?")


@pytest.mark.parametrize("difficulty", ["easy", "medium", "hard"])
def test_filters_combine(difficulty):
    for episode in sandbox.load(f"generated/train?app=calendar&pattern=mQsA&difficulty={difficulty}")[:3]:
        assert episode.spec.difficulty == difficulty
        assert "calendar" in episode.spec.apps
        assert any(turn.exchange == "mQsA" and len(turn.withhold) > 1 for turn in episode.spec.turns)


def test_the_splits_draw_on_their_own_templates_and_both_cover_every_everyday_app(capsys):
    assert execute(["tools", "--json"]) == 0
    apps = {tool["app"] for tool in json.loads(capsys.readouterr().out)["tools"]}
    for split in ("train", "test"):
        own = [each for each in find_templates() if each.split == split]
        assert {each.apps[0] for each in own} - BUSINESS == apps - BUSINESS
        used = {name for episode in sandbox.load(f"generated/{split}")[:15] for name in episode.spec.templates}
        assert used <= {each.name for each in own}


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("generated/trian", 'Did you mean "train"'),
        ("generated/train?app=calender", 'Did you mean "calendar"'),
        ("generated/train?pattern=mqsa2", "no pattern"),
        ("generated/train?colour=red", "no filter"),
        ("generated/train?app=mail&app=notes", "once"),
        ("generated/train?seed=x", "whole number"),
        ("generated/test?template=calendar.book", "no test template"),
    ],
)
def test_a_bad_filter_is_named(source, cause):
    with pytest.raises(sandbox.InputError, match=cause):
        sandbox.load(source)


def test_an_id_of_the_other_split_is_refused():
    with pytest.raises(sandbox.InputError, match="has no episode"):
        sandbox.load("generated/test").find("train-0-1")


def test_an_unknown_suffix_is_refused(tmp_path, capsys):
    assert execute(["generate", "--out", str(tmp_path / "episodes.csv")]) == 2
    assert ".jsonl" in capsys.readouterr().err
