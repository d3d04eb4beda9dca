"""The commands on docs/benchmarks/bfcl.md."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("bfcl_wheel")


def command(line, folder):
    program = Path(sys.executable).with_name("sandbox")
    return subprocess.check_output([program, *line.split()], cwd=folder, text=True)


def test_gold_is_pulled_replayed_exported_and_scored_again(tmp_path):
    assert "Apache-2.0" in command("pull bfcl", tmp_path)
    command("replay bfcl/multi_turn_base --out gold.jsonl", tmp_path)
    command("score bfcl/multi_turn_base gold.jsonl --export bfcl-files", tmp_path)
    graded = json.loads(command("score bfcl/multi_turn_base bfcl-files/result --json", tmp_path))
    assert (graded["passed"], graded["total"]) == (200, 200)
    assert graded["metrics"]["overall_index"] == pytest.approx(0.3 / 4)
