"""The commands on docs/benchmarks/bfcl.md."""

import json

import pytest

from sandbox.cli import execute


def test_gold_is_pulled_replayed_exported_and_scored_again(bfcl_wheel, tmp_path, monkeypatch, capsys):
    def command(line):
        assert not execute(line.split())
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    assert "Apache-2.0" in command("pull bfcl")
    command("replay bfcl/multi_turn_base --out gold.jsonl")
    command("score bfcl/multi_turn_base gold.jsonl --export bfcl-files")
    graded = json.loads(command("score bfcl/multi_turn_base bfcl-files/result --json"))
    assert (graded["passed"], graded["total"]) == (200, 200)
    assert graded["metrics"]["overall_index"] == pytest.approx(0.3 / 4)
