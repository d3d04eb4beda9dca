from functools import cache

import pytest

from sandbox.benchmarks import Options
from sandbox.benchmarks.bfcl import single
from sandbox.benchmarks.bfcl.single.entries import Entry, ExpectedCall
from sandbox.benchmarks.bfcl.single.episode import SingleTurn
from sandbox.benchmarks.bfcl.wheel import find_wheel
from sandbox.rollout import Rollout, Settings


@pytest.fixture(scope="session")
def episodes(wheel):
    """Return a category's episodes by id."""

    @cache
    def load(category, mode=None):
        return {episode.id: episode for episode in single.load(category, wheel, Options(mode=mode))}

    return load


@pytest.fixture(scope="session")
def made_up(wheel):
    """Return an episode of one tool, `pot.fill`. Each of `answers` lists what one call may give for `x`."""

    def make(*answers, category="simple_python", declared="integer", item=None, mode="prompt", configuration=""):
        schema = {"type": declared, "description": ""} | ({"items": {"type": item}} if item else {})
        parameters = {"type": "dict", "properties": {"x": schema}, "required": []}
        doc = {"name": "pot.fill", "description": "Fill a pot.", "parameters": parameters}
        expected = [ExpectedCall(doc, {"x": accepted}) for accepted in answers]
        entry = Entry(f"{category}_0", category, [{"role": "user", "content": "Fill it."}], [doc], expected)
        return SingleTurn(entry.id, wheel, entry, mode, mode == "fc", configuration)

    return make


@pytest.fixture(scope="session")
def error():
    """Return the kind of failure that an action meets, or None if it passes."""

    def grade(episode, action, rules="official"):
        rollout = Rollout(episode, Settings(rules=rules))
        rollout.step(action)
        assert rollout.done
        return next((failure.kind for failure in rollout.verdict().failures), None)

    return grade


@pytest.fixture(scope="session")
def wheel():
    return find_wheel()
