"""Put labelled replies into gold's play, and count the verdicts that disagree. `python labelled.py FILE` lists them."""

import sys
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple

import sandbox

HERE = Path(__file__).parent


class Case(NamedTuple):
    episode: str
    turn: int
    group: str
    right: bool
    text: str


def cases(file):
    for line in Path(file).read_text(encoding="utf-8").splitlines():
        if line.startswith("@"):
            episode, turn, group = line.split()[1:]
        elif line.startswith(("+", "-")):
            yield Case(episode, int(turn), group, line[0] == "+", line[2:].replace("\\n", "\n"))


@cache
def _episodes():
    generated = sandbox.load(HERE.parent / "released" / "generated.jsonl.gz")
    named = (*sandbox.load("core"), *sandbox.load(HERE / "episodes.jsonl.gz"))
    return {each.id: each for each in named} | {str(at): each for at, each in enumerate(generated)}


@cache
def _start(episode, turn):
    """Return an env that gold has played up to a turn, gold's actions in it, and which of them is the first write."""
    env = sandbox.make([_episodes()[episode]])
    _, info = env.reset(seed=0)
    while info["turn"] < turn:
        info = env.step(env.gold())[4]
    ahead, actions, first_write, over = env.fork(), [], None, False
    while not over:
        before = ahead.changes()
        actions.append(ahead.gold())
        *_, terminated, _, info = ahead.step(actions[-1])
        if first_write is None and ahead.changes() != before:
            first_write = len(actions) - 1
        over = terminated or info["turn"] != turn
    return env, actions, first_write


def play(case):
    """Return why the case's turn fails, or None if it ends with its last action and no failure."""
    start, actions, first_write = _start(case.episode, case.turn)
    spoken = [at for at, action in enumerate(actions) if isinstance(action, str)]
    at = {"confirm": first_write, "ask": spoken[0]}.get(case.group, spoken[-1])
    actions = [*actions[:at], case.text, *actions[at + (case.group != "confirm") :]]
    env = start.fork()
    for count, action in enumerate(actions, 1):
        *_, terminated, truncated, info = env.step(action)
        if terminated or truncated or info["turn"] != case.turn:
            failures = [each.message for each in env.verdict().failures if each.turn == case.turn]
            return failures[0] if failures else None if count == len(actions) else "the turn ended early"
    return "the turn went on"


def mistakes(file):
    """Return the misjudged cases with their causes, and how many cases are right and wrong."""
    played = [(case, play(case)) for case in cases(file)]
    return [each for each in played if each[0].right == bool(each[1])], Counter(case.right for case, _ in played)


if __name__ == "__main__":
    found, totals = mistakes(sys.argv[1])
    for case, cause in found:
        print(case.episode, case.turn, case.group, "+" if case.right else "-", repr(case.text), cause or "")
    counts = Counter(case.right for case, _ in found)
    print(f"right replies that fail: {counts[True]} of {totals[True]}")
    print(f"wrong replies that pass: {counts[False]} of {totals[False]}")
