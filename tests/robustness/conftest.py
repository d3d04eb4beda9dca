import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from sandbox import InputError
from sandbox.benchmarks.bfcl.wheel import find_wheel


@pytest.fixture(scope="session")
def script():
    """Runs one of this folder's scripts in a new process, where every cache is cold, and returns the JSON it prints."""

    def run(name, *arguments, **variables):
        command = [sys.executable, Path(__file__).parent / name, *map(str, arguments)]
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, timeout=3600)
        assert done.returncode == 0, done.stderr.decode()[-3000:]
        return json.loads(done.stdout)

    return run


@pytest.fixture(scope="session")
def bfcl():
    """BFCL's multi-turn suites, or none where its wheel has not been pulled."""
    try:
        find_wheel()
    except InputError:
        return []
    return ["bfcl/multi_turn_base", "bfcl/multi_turn_long_context"]
