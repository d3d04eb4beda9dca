import asyncio
import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from sandbox.rollout import Rollout

PLUGIN = '''
import atexit
import os

from sandbox import App, Id, Row, Table, tool

print("printed on loading")
atexit.register(print, "printed at exit")


class Plant(Row):
    id: Id
    name: str


class Garden(App):
    plants: Table[Plant]

    @tool
    def add_plant(self, name: str) -> Plant:
        """Put a new plant in the garden."""
        print("printed by a tool", end="")
        os.write(1, b"written by a tool")
        if name == "Bug":
            raise KeyError("a private detail")
        return self.plants.add(name=name)

    @tool(read_only=True)
    def list_plants(self) -> list[Plant]:
        """List every plant."""
        return list(self.plants)
'''
EPISODE = """
format: 1
id: planting
apps: [garden]
turns:
  - user: Add a basil.
    gold: [{call: add_plant, with: {name: Basil}}]
  - user: Now add the herb for tea, you know which.
    offer: [list_plants]
    gold: [{call: add_plant, with: {name: Verbena}}]
"""


@pytest.fixture(scope="session")
def garden(tmp_path_factory):
    """The arguments for an episode whose plugin prints, and whose second turn offers another tool."""
    folder = tmp_path_factory.mktemp("garden")
    (folder / "garden.py").write_text(PLUGIN.replace('atexit.register(print, "printed at exit")', ""))
    (folder / "loud.py").write_text(PLUGIN)
    (folder / "planting.yaml").write_text(EPISODE)
    episode = str(folder / "planting.yaml")
    return SimpleNamespace(
        episode=episode,
        plugin=str(folder / "garden.py"),
        serve=[sys.executable, "-m", "sandbox", "serve", episode, "--plugin", str(folder / "loud.py")],
    )


@pytest.fixture(scope="session")
def launch():
    """Start an HTTP server on a free loopback port. It has `url`, and `verdict()` waits for the next one."""
    started = []

    def launch(arguments, **variables):
        environment = {name: value for name, value in os.environ.items() if name != "SANDBOX_TOKEN"} | variables
        server = subprocess.Popen(
            arguments, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        )
        started.append(server)
        server.url = next(line for line in server.stderr if line.startswith("Serving")).split()[-1]
        server.verdict = lambda: next(line.strip() for line in server.stderr if line.startswith(("PASS", "FAIL")))
        return server

    yield launch
    for server in started:
        server.kill()
        server.communicate()


@pytest.fixture
def connect():
    """Join the official client to a chat, through streams in memory."""
    from mcp import Client
    from mcp.shared.memory import create_client_server_memory_streams

    from sandbox.integrations.mcp.connection import converse

    @asynccontextmanager
    async def transport(chat):
        async with create_client_server_memory_streams() as (ours, theirs), asyncio.TaskGroup() as group:
            serving = group.create_task(converse(chat, *theirs))
            yield ours
            serving.cancel()

    return lambda chat, **options: Client(transport(chat), **options)


@pytest.fixture
def agents():
    async def say(client, text):
        return json.loads((await client.call_tool("user-reply", {"text": text})).content[0].text)

    async def gold(client, episode, *settings):
        shadow = Rollout(episode, *settings)
        await client.call_tool("user-listen")
        while not shadow.done:
            action, executed = shadow.gold(), shadow.turn.executed
            shadow.step(action)
            if isinstance(action, str):
                await say(client, action)
                continue
            for call in action if isinstance(action, list) else [action]:
                await client.call_tool(call["name"], call["arguments"])
            if not executed:
                await say(client, "Done.")

    async def silent(client, *unused):
        while not (await say(client, ""))["done"]:
            pass

    return SimpleNamespace(say=say, gold=gold, silent=silent)
