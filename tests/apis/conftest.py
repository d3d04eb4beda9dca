import json
from datetime import datetime
from importlib.resources import files
from zoneinfo import ZoneInfo

import pytest

import sandbox
from sandbox.hosting.plugins import resolve_apps
from sandbox.reading import read_documents
from sandbox.world.app import blueprint
from sandbox.world.world import World, with_needs

PHONE = files("sandbox.fixtures") / "phone"


class Device:
    """Calls tools as an agent does: `device.find_contacts(name="Mira")` returns the decoded result."""

    def __init__(self, world):
        self.world = world

    def __getattr__(self, tool):
        def call(**arguments):
            result = self.world.call(tool, arguments)
            assert result.error is None, result.content
            return json.loads(result.content)

        return call

    def refused(self, tool, /, **arguments):
        """Return the message of a call that must fail and change nothing."""
        before = self.world.changes()
        result = self.world.call(tool, arguments)
        assert result.error is not None, result.content
        assert self.world.changes() == before
        return json.loads(result.content)["error"]["message"]

    def fork(self):
        return Device(self.world.fork())


@pytest.fixture(scope="session")
def device():
    """`device("messages", "settings")` opens apps on the phone fixture, or on `data` by app name."""
    phone = {}

    def open_apps(*names, data=None, now=datetime(2031, 3, 4, 11, 40), folder=PHONE):
        apps = resolve_apps(names)
        if data is None:
            for name in with_needs(apps).keys() - phone.keys():
                path = PHONE / f"{name}.yaml"
                phone[name] = next(read_documents(path)).data if path.is_file() else None
        zone = ZoneInfo("America/Los_Angeles")
        return Device(World.of(apps, phone if data is None else data, now=now, zone=zone, folder=folder))

    return open_apps


@pytest.fixture
def breaches(tmp_path, act):
    """Checks that the `kept` actions pass as an episode's gold, and returns the rules that the `broken` ones break."""

    def play(app, data, kept, broken):
        said = [each for each in kept if isinstance(each, str)]
        gold = [{"call": each[0], "with": each[1]} for each in kept if each not in said]
        turn = {"user": "Please see to it.", "gold": gold, **({"reply": said[0]} if said else {})}
        episode = {
            "format": 1,
            "id": app,
            "apps": [app],
            "now": "2031-03-04T11:40",
            "world": {app: data},
            "turns": [turn],
        }
        (tmp_path / "episode.json").write_text(json.dumps(episode), encoding="utf-8")
        env = sandbox.make(tmp_path / "episode.json")
        env.reset(seed=0)
        failures = act(env, *broken, *([] if isinstance(broken[-1], str) else ["Done."])).failures
        while not any(env.step(env.gold())[2:4]):
            pass
        assert env.verdict().passed, env.verdict()
        rules = (each.where.partition(".")[2] for each in failures if each.kind == "policy")
        return set(filter(None, rules))  # a call that went unconfirmed is named by its tool, not by a rule

    return play


@pytest.fixture(scope="session")
def rules_of():
    return lambda app: {rule.__name__ for rule in blueprint(app).rules}
