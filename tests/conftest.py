import os
import textwrap
import tomllib
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import sandbox
from sandbox.cli import execute

SAMPLES = Path(__file__).parent / "samples"
GROUPS = tomllib.loads((Path(__file__).parents[1] / ".ci/groups.toml").read_text(encoding="utf-8"))

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_configure(config):
    for name in GROUPS:
        config.addinivalue_line(
            "markers", f"{name}: needs the packages that .ci/groups.toml lists for it; implies slow"
        )


def pytest_itemcollected(item):
    if any(marker.name in GROUPS for marker in item.iter_markers()):
        item.add_marker("slow")


@pytest.fixture(scope="session")
def conformance():
    """The folder of benchmark data and expected scores, which is not part of the project."""
    folder = os.environ.get("SANDBOX_CONFORMANCE")
    if not folder:
        pytest.skip("SANDBOX_CONFORMANCE is not set")
    assert Path(folder).is_dir(), f"SANDBOX_CONFORMANCE names no folder: {folder}"
    return Path(folder)


@pytest.fixture(scope="session")
def samples():
    return SAMPLES


@pytest.fixture(scope="session")
def garden():
    """Makes a started env on the garden episode."""
    episodes = sandbox.load(SAMPLES / "format-1/episode.yaml", apps=[SAMPLES / "garden.py"])

    def start(**options):
        env = sandbox.make(episodes, **options)
        env.reset(seed=0)
        return env

    return start


@pytest.fixture
def desk(tmp_path):
    """Makes a started env on the desk app, from turns written in YAML."""

    def start(turns, world="{}", **options):
        people = (
            "{id: c1, name: Mira Patel, phone: '+15035550111'}, {id: c2, name: Mira Chen, phone: '+15035550112'}, "
            "{id: c3, name: Sam Okafor, phone: '+15035550113'}"
        )
        path = tmp_path / "desk.yaml"
        head = f"format: 1\nid: desk\napps: [desk]\nworld: [{{desk: {{people: [{people}]}}}}, {{desk: {world}}}]\n"
        path.write_text(f"{head}turns:\n{textwrap.dedent(turns)}", encoding="utf-8")
        env = sandbox.make(path, apps=[SAMPLES / "desk.py"], **options)
        env.reset(seed=0)
        return env

    return start


@pytest.fixture(scope="session")
def act():
    """Plays actions on a fork of an env and returns the verdict. A call is written `(name, arguments)`."""

    def action(each):
        if isinstance(each, list):
            return [action(call) for call in each]
        return {"name": each[0], "arguments": each[1] if each[1:] else {}} if isinstance(each, tuple) else each

    def play(env, *actions):
        env = env.fork()
        for each in actions:
            env.step(action(each))
        return env.verdict()

    return play


@pytest.fixture
def command(capsys):
    """Runs `sandbox …` in this process, and returns its exit status, output and errors."""

    def run(*arguments):
        status = execute([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
