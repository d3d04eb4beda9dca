"""One episode for every adapter: a question to the user, a tool that comes late, and a new conversation."""

import json
from types import SimpleNamespace

import pytest

import sandbox

PLUGIN = """
import sandbox

class Lamp(sandbox.Row):
    id: sandbox.Id
    room: str

class Lamps(sandbox.App):
    name = "lamps"
    lamps: sandbox.Table[Lamp]

    @sandbox.tool
    def add_lamp(self, room: str) -> Lamp:
        '''Put a lamp in a room.'''
        return self.lamps.add(room=room)

    @sandbox.tool
    def buy_lamp(self, room: str) -> Lamp:
        '''Buy a lamp for a room.'''
        return self.lamps.add(room=room)

@sandbox.check("manners")
def is_polite(turn):
    return "was rude" if "you fool" in turn.said else None
"""
EPISODE = """
format: 1
id: three-lamps
apps: [lamps]
turns:
  - user: Put up a lamp.
    withhold: [{slot: room, value: attic, say: In the attic., question: "Which room is it for?"}]
    gold: [{call: add_lamp, with: {room: {$slot: room}}}]
  - {user: Buy one for the hall., offer: [buy_lamp], gold: [{call: buy_lamp, with: {room: hall}}]}
  - {user: Put a lamp in the shed., new_conversation: true, gold: [{call: add_lamp, with: {room: shed}}]}
"""


def call(name, room):
    return {"name": name, "arguments": {"room": room}}


GOLD = [
    "Which room is it for?",
    call("add_lamp", "attic"),
    "Done.",
    call("buy_lamp", "hall"),
    "Done.",
    call("add_lamp", "shed"),
    "Done.",
]


@pytest.fixture(scope="session")
def lamps(tmp_path_factory):
    """The arguments of `make`, as plain data."""
    folder = tmp_path_factory.mktemp("lamps")
    (folder / "lamps.py").write_text(PLUGIN)
    (folder / "lamps.yaml").write_text(EPISODE)
    return {"episodes": str(folder / "lamps.yaml"), "apps": [str(folder / "lamps.py")]}


@pytest.fixture
def env(lamps):
    return sandbox.make(**lamps)


@pytest.fixture
def plays():
    """Gold, a claim of work never done, gold that fails a check, and gold again; and what each must earn."""
    actions = [GOLD, ["Done."] * 3, [*GOLD[:-1], "Done, you fool."], GOLD]
    texts = [
        [each if isinstance(each, str) else f"<tool_call>{json.dumps(each)}</tool_call>" for each in play]
        for play in actions
    ]
    return SimpleNamespace(actions=actions, texts=texts, rewards=[1, 0, 0, 1])
