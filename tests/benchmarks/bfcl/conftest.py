import gzip
import json

import pytest

import sandbox
from sandbox.benchmarks.bfcl.wheel import find_wheel
from sandbox.errors import InputError


@pytest.fixture(scope="session")
def bfcl_wheel():
    try:
        return find_wheel()
    except InputError as error:
        pytest.skip(str(error))


@pytest.fixture
def start(bfcl_wheel):
    """Return an env that has been reset to an episode."""

    def start(episode, **options):
        env = sandbox.make(f"bfcl/{episode.rpartition('_')[0]}", **options)
        env.first, _ = env.reset(seed=0, options={"episode": episode})
        return env

    return start


@pytest.fixture
def call():
    """Make one call, and return its result's text."""
    return lambda env, tool, **arguments: env.step({"name": tool, "arguments": arguments})[0]["messages"][0]["content"]


@pytest.fixture
def follow():
    """Follow gold to the start of a turn, counted from 1, or to the end. Return the verdict."""

    def follow(env, until=None):
        while True:
            *_, terminated, truncated, info = env.step(env.gold())
            if terminated or truncated or info["turn"] == until:
                return env.verdict()

    return follow


@pytest.fixture
def result_file(tmp_path):
    def write(results, name="BFCL_v4_some_result.json"):
        rows = results.items() if isinstance(results, dict) else results
        (tmp_path / name).write_text("".join(json.dumps({"id": key, "result": each}) + "\n" for key, each in rows))
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def multi_turn_rows(conformance):
    with gzip.open(conformance / "bfcl/multi_turn.jsonl.gz") as lines:
        return [json.loads(line) for line in lines]
