import json
from datetime import datetime
from importlib.resources import files
from zoneinfo import ZoneInfo

import pytest

from sandbox.hosting.plugins import resolve_apps
from sandbox.reading import read_documents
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
