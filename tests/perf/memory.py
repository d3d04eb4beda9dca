"""Memory: what a live env holds, and what playing many episodes leaves behind."""

import gc
import os
from itertools import cycle
from pathlib import Path

from shelf import one_turn, shelf, started, write

import sandbox

MIX = {"generated/train": 1, "core": 9, "bfcl/multi_turn": 40}
"""Of every 50 episodes. Each kind then takes about a third of the time."""


def _resident_kb():
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1024


def _kb_each(start, count, kept):
    """The envs are kept, so that the next measurement cannot move into their memory."""
    start()
    before = _resident_kb()
    kept += [start() for _ in range(count)]
    return (_resident_kb() - before) / count


def _finish(env):
    while not env.step(env.gold())[2]:
        pass
    return env


def live():
    kept = []
    contacts = [
        {"name": "add_contact", "arguments": {"name": f"Person {at}", "phone": f"+1971555015{at}"}} for at in range(5)
    ]
    rows = [
        {"name": "execute_sql", "arguments": {"sql": f"UPDATE employees SET salary = 7000{at} WHERE id = {at + 1}"}}
        for at in range(5)
    ]
    writes = [write(at) for at in range(5)]
    small, phone = shelf(20_000, one_turn(writes)), sandbox.load("core/messages-gate-code")
    company = next(each for each in sandbox.load("core") if each.labels["app"] == ("sql",))
    hosted = sandbox.load("bfcl/multi_turn_base")[:1]
    return {
        "live_env_kb": _kb_each(lambda: started(small, *writes), 10_000, kept),
        "live_phone_env_kb": _kb_each(lambda: started(phone, *contacts), 10_000, kept),
        "live_sql_env_kb": _kb_each(lambda: started([company], *rows), 500, kept),
        "live_hosted_env_kb": _kb_each(lambda: _finish(started(hosted)), 2000, kept),
    }


def growth(episodes=200_000):
    """The first mark waits for a thousand generated episodes, by when every app is loaded and the caches are full."""
    envs = {suite: sandbox.make(suite, noise="union" if "generated" in suite else "clean") for suite in MIX}
    in_turn = cycle(envs[suite] for suite, share in MIX.items() for _ in range(share))
    marks = {}
    for played, env in zip(range(1, episodes + 1), in_turn, strict=False):
        env.reset(seed=played)
        assert _finish(env).verdict().passed
        if played in (episodes // 4, episodes):
            marks[f"after_{played}_episodes_mb"] = _resident_kb() / 1024
    return marks
