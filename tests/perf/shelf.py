"""The smallest app with a keyed write, and episodes on it of any size."""

import json
import tempfile
from pathlib import Path

import sandbox


class Item(sandbox.Row):
    id: sandbox.Id
    name: str
    count: int = 0


class Shelf(sandbox.App):
    items: sandbox.Table[Item]

    @sandbox.tool
    def set_count(self, item_id: str, count: int) -> Item:
        """Set how many of an item there are."""
        if item_id not in self.items:
            raise sandbox.ToolError(f"There is no item {item_id}.")
        return self.items.update(item_id, count=count)

    @sandbox.tool(read_only=True)
    def next_item(self, after: int) -> Item:
        """Show an item."""
        return self.items.require(f"i{after + 1}")


def write(number, count=1):
    return {"name": "set_count", "arguments": {"item_id": f"i{number}", "count": count}}


def as_gold(call):
    return {"call": call["name"], "with": call["arguments"]}


def loaded(apps, world, turns):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "episode.json")
        path.write_text(json.dumps({"format": 1, "id": "e", "apps": apps, "world": world, "turns": turns}))
        return sandbox.load(path, apps=[Shelf])


def shelf(rows, turns):
    return loaded(
        ["shelf"], {"shelf": {"items": [{"id": f"i{at}", "name": f"Item {at}"} for at in range(rows)]}}, turns
    )


def one_turn(calls):
    return [{"user": "Do it.", "gold": [as_gold(call) for call in calls]}]


def started(episodes, *actions):
    env = sandbox.make(episodes)
    env.reset()
    for action in actions:
        env.step(action)
    return env
