"""The env's own costs, through its public methods and with checks on."""

import copy
import json

from pydantic import BaseModel
from shelf import Item, as_gold, loaded, one_turn, shelf, started, write
from timing import ratio, seconds

TIMES = 200


class Arguments(BaseModel):
    item_id: str
    count: int


def _stepping(actions):
    def work(env):
        for action in actions:
            env.step(action)

    return work


def _forking(env):
    return (lambda _: [env.fork() and None for _ in range(TIMES)],)


def _keyed_write():
    calls = [write(at) for at in range(TIMES)]
    episodes = shelf(TIMES, one_turn(calls))

    def set_count(items, item_id, count):
        items[item_id] = items[item_id].model_copy(update={"count": count})
        return items[item_id]

    def bare(items):
        for call in calls:
            arguments = Arguments.model_validate(call["arguments"])
            json.dumps(set_count(items, arguments.item_id, arguments.count).model_dump())

    rows = {f"i{at}": Item(id=f"i{at}", name=f"Item {at}") for at in range(TIMES)}
    return {"keyed_write": ratio((_stepping(calls), lambda: started(episodes)), (bare, rows.copy))}


def _world_size():
    calls = [write(at) for at in range(5)]

    def sides(rows):
        episodes = shelf(rows, one_turn(calls))
        env, done = started(episodes), started(episodes, *calls)

        def check(envs):
            assert all(each.step("Done.")[1] == 1 for each in envs)

        return {
            "reset": (lambda _: [env.reset() and None for _ in range(TIMES)],),
            "fork": _forking(done),
            "step": (
                lambda envs: [each.step(calls[0]) and None for each in envs],
                lambda: [env.fork() for _ in range(TIMES)],
            ),
            "check": (check, lambda: [done.fork() for _ in range(TIMES)]),
        }

    large, small = sides(200_000), sides(200)
    return {f"{name}_200000_rows": ratio(large[name], small[name]) for name in large}


def _fork_beside_deepcopy():
    env = started(shelf(20_000, one_turn([write(0)])), write(0))
    rows = {f"i{at}": Item(id=f"i{at}", name=f"Item {at}") for at in range(20_000)}
    return {"fork_beside_deepcopy": TIMES * ratio((lambda _: copy.deepcopy(rows),), _forking(env), rounds=5)}


def _file_count():
    call = {"name": "write_file", "arguments": {"path": "/data/d0/f0.txt", "text": "New"}}

    def side(count):
        files = [{"path": f"/data/d{at % 10}/f{at}.txt", "text": f"File {at}"} for at in range(count)]
        env = started(loaded(["files"], {"files": {"entries": files}}, one_turn([call])))

        def work(_):
            for _ in range(TIMES):
                twin = env.fork()
                twin.step(call)
                assert twin.step("Done.")[1] == 1

        return (work,)

    return {"fork_and_check_5000_files": ratio(side(5000), side(50))}


def _late_steps():
    """A whole turn: a look-up, a write of what it found, and the reply that has the turn checked."""
    looks = [{"name": "next_item", "arguments": {"after": at}} for at in range(200)]
    found = {"call": "set_count", "with": {"item_id": {"$ref": "it.id"}, "count": 1}}
    episodes = shelf(201, [{"user": "The next one.", "gold": [as_gold(look) | {"as": "it"}, found]} for look in looks])
    actions = [action for at, look in enumerate(looks) for action in (look, write(at + 1), "Done.")]
    assert started(episodes, *actions).verdict().passed

    def side(turn):
        return _stepping(actions[3 * turn : 3 * (turn + 20)]), lambda: started(episodes, *actions[: 3 * turn])

    return {"late_step": ratio(side(180), side(1))}


def _sql_forks():
    figures = {}
    call = {"name": "execute_sql", "arguments": {"sql": "UPDATE t SET body = 'x' WHERE id = 1"}}
    for name, count in (("100_kb", 100), ("10_mb", 10_000)):
        rows = [{"id": at + 1, "body": "x" * 990} for at in range(count)]
        env = started(loaded(["sql"], {"sql": {"database": {"tables": {"t": rows}}}}, one_turn([call])))
        costs = [seconds(lambda _, env=env: env.fork().step(call)) for _ in range(21)]
        figures[f"sql_fork_{name}_us"] = 1e6 * seconds(*_forking(env)) / TIMES
        figures[f"sql_fork_and_write_{name}_us"] = 1e6 * sorted(costs)[10]
    return figures


def measure():
    return _keyed_write() | _world_size() | _fork_beside_deepcopy() | _file_count() | _late_steps() | _sql_forks()
