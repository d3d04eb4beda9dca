"""Plays the same rollouts in several ways, and prints a digest of each: rollouts.py COUNT SUITE,... WAY..."""

import asyncio
import decimal
import json
import locale
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from hashlib import sha256

from actions import Agent

import sandbox

NOISE = ("clean", "slight", "clean", "medium", "heavy", "clean", "union")


def play(number, suite):
    """Yield None after each step, and then the digest. Every other rollout strays from gold."""
    options = {"noise": NOISE[number % 7], "faults": 0.2 * (number % 3 == 0), "distractors": number % 5 // 3}
    env = sandbox.make(suite, reward="progress", **options)
    observation, _ = env.reset(seed=number)
    agent, seen, done = Agent(number), [observation], False
    while not done:
        yield None
        gold = env.gold()
        strays = number % 2 and agent.random.random() < 0.3
        seen.append(env.step(agent.act(list(observation["tools"]), gold) if strays else gold))
        observation, done = seen[-1][0], seen[-1][2] or seen[-1][3]
        env = env.fork() if agent.random.random() < 0.1 else env
    yield sha256(json.dumps([seen, env.conversation(), repr(env.verdict())]).encode()).hexdigest()[:16]


def alone(games):
    return [list(game)[-1] for game in games]


def threads(games):
    """All are alive at once, and each step runs on whichever of 8 threads is free."""
    sys.setswitchinterval(1e-4)
    digests = [None] * len(games)
    with ThreadPoolExecutor(8) as pool:
        while waiting := [at for at, digest in enumerate(digests) if not digest]:
            for at, digest in zip(waiting, pool.map(next, [games[at] for at in waiting]), strict=True):
                digests[at] = digest
    return digests


def tasks(games):
    async def finish(game):
        while not (digest := next(game)):
            await asyncio.sleep(0)
        return digest

    async def gather():
        return await asyncio.gather(*map(finish, games))

    return asyncio.run(gather())


def forked(games):
    """The process forks with every rollout under way, and both halves finish them."""
    early = [next(game) or next(game) or next(game, None) or next(game, None) for game in games]
    with tempfile.TemporaryFile("w+") as file:
        child = os.fork()
        digests = [digest or list(game)[-1] for digest, game in zip(early, games, strict=True)]
        if not child:
            json.dump(digests, file)
            file.flush()
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0
        file.seek(0)
        return [ours if ours == theirs else "differs" for ours, theirs in zip(digests, json.load(file), strict=True)]


def another_day(games):
    from freezegun import freeze_time

    with freeze_time("2044-02-29 23:59"):
        return alone(games)


def few_digits(games):
    with decimal.localcontext(prec=2, rounding=decimal.ROUND_UP, traps=[decimal.Inexact, decimal.FloatOperation]):
        return alone(games)


if __name__ == "__main__":
    with suppress(locale.Error):
        locale.setlocale(locale.LC_ALL, "")
    count, suites, ways = int(sys.argv[1]), sys.argv[2].split(","), sys.argv[3:]
    print(
        json.dumps({way: globals()[way]([play(at, suites[at % len(suites)]) for at in range(count)]) for way in ways})
    )
