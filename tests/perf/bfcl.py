"""BFCL's 800 gold episodes through `env.step`, beside the checker in its own wheel."""

import gc
import json
import subprocess
import sys
import time
from statistics import median

import sandbox
from sandbox.benchmarks.bfcl.categories import MULTI_TURN
from sandbox.benchmarks.bfcl.wheel import find_wheel

BATCH = 50
PASSES = 3


def measure() -> dict[str, float]:
    """Return how many times faster the env is, on the first pass and on episodes seen before."""
    env = sandbox.make("bfcl/multi_turn")
    script = []
    for episode in sandbox.load("bfcl/multi_turn"):
        env.reset(seed=0, options={"episode": episode.id})
        actions, done = [], False
        while not done:
            actions.append(env.gold())
            done = env.step(actions[-1])[2]
        script.append((episode.id, actions))
    # A process of its own, in which nothing has been worked out yet. -P keeps this folder's names off its path.
    command = [sys.executable, "-P", __file__, "--timed"]
    return json.loads(
        subprocess.run(command, input=json.dumps(script), stdout=subprocess.PIPE, text=True, check=True).stdout
    )


def _their_checker():
    """Return the wheel's checker, and its arguments for each episode's gold. Only gold reaches its `eval`."""
    wheel = find_wheel()
    sys.path.insert(0, str(wheel.path))
    from bfcl_eval.eval_checker.multi_turn_eval.multi_turn_checker import multi_turn_checker

    jobs = []
    for category in MULTI_TURN:
        answers = wheel.records(f"data/possible_answer/BFCL_v4_{category}.json")
        for entry, answer in zip(wheel.records(f"data/BFCL_v4_{category}.json"), answers, strict=True):
            gold = answer["ground_truth"]
            # A turn's calls as one step, which is the checker's fastest case.
            jobs.append(([[turn] if turn else [] for turn in gold], gold, entry, category))
    return multi_turn_checker, jobs


def _timed(script):
    """Neither side's reading of the data files is timed. They take turns, so that a busy machine slows both."""
    import mpmath  # noqa: F401 (both sides need it, and whichever came first would pay for the import)

    checker, jobs = _their_checker()
    env = sandbox.make("bfcl/multi_turn")
    ratios = []
    for number in range(1 + PASSES):
        ours = theirs = 0.0
        for first in range(0, len(script), BATCH):
            gc.freeze()  # or each side would pay to scan what the other has kept
            start = time.process_time()
            for episode, actions in script[first : first + BATCH]:
                env.reset(seed=0, options={"episode": episode})
                for action in actions:
                    reward = env.step(action)[1]
                assert reward == 1, episode
            ours += time.process_time() - start
            gc.freeze()
            start = time.process_time()
            for job in jobs[first : first + BATCH]:
                assert checker(*job, f"pass{number}")["valid"]
            theirs += time.process_time() - start
        ratios.append(theirs / ours)
    return {"bfcl_first_pass": ratios[0], "bfcl_seen_before": median(ratios[1:])}


if __name__ == "__main__":
    print(json.dumps(_timed(json.load(sys.stdin)) if "--timed" in sys.argv else measure()))
