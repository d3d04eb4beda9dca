"""Generated episodes as a trainer meets them, beside an earlier commit that is taken from git's history."""

import gc
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import mean, median

COMMIT = "1754bd7"
ROOT = Path(__file__).parents[2]
BATCH, ROUNDS = 20, 15
WARM_ROUNDS = 8
"""These are not counted: they import the apps and build their validators, which a process does once."""
WORDS = {
    "stored_episodes": ("", {}),
    "stored_episodes_own_words": ("OK. ", {}),
    "stored_episodes_own_words_marked": ("OK. ", {"replies": "marked"}),
}
"""What opens each reply, so that none is gold's word for word, and our settings. That commit knows only prose."""


class _Side:
    """A process that has imported `sandbox` from one tree, and calls this module's functions on request."""

    def __init__(self, tree, stack):
        command, pipes = [sys.executable, "-P", __file__], {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        environment = os.environ | {"PYTHONPATH": str(tree)}
        self._process = stack.enter_context(subprocess.Popen(command, env=environment, text=True, **pipes))
        assert all(Path(file).is_relative_to(tree) for file in self(_sources))

    def __call__(self, function, *arguments):
        print(json.dumps([function.__name__, *arguments]), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())


def measure():
    """Return how many times faster this tree is. The sides take turns, and neither meets an episode twice."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        subprocess.run(["git", "archive", "--output", folder / "tree.tar", COMMIT], cwd=ROOT, check=True)
        with tarfile.open(folder / "tree.tar") as archive:
            archive.extractall(folder / "tree", filter="data")
        writer, then, marker, now = (_Side(tree, stack) for tree in (folder / "tree", folder / "tree", ROOT, ROOT))

        def played(seed, first, opening, marks):
            path = str(folder / f"{seed}-{first}.jsonl")
            writer(_store, path, seed, first)
            script = writer(_script, path, opening, {})
            ours = marker(_script, path, opening, marks) if marks else script
            return then(_play, path, script, {}), now(_play, path, ours, marks)

        firsts = range(0, BATCH * (WARM_ROUNDS + ROUNDS), BATCH)
        spent = {
            name: [played(seed, first, *words) for first in firsts] for seed, (name, words) in enumerate(WORDS.items())
        }
        spent["generated_reset"] = [(then(_reset, "medium", first), now(_reset, "medium", first)) for first in firsts]
        return {name: _speedup(pairs[WARM_ROUNDS:]) for name, pairs in spent.items()}


def _speedup(pairs):
    """Totals, because a median would leave out the garbage collector's pauses."""
    return sum(old for old, _ in pairs) / sum(new for _, new in pairs)


def expert():
    """Return what it takes to generate and verify an expert episode. The mean holds the garbage collector's pauses."""
    import sandbox

    stream, costs = sandbox.load("generated/train?difficulty=expert"), defaultdict(list)
    for index in range(6 * len(stream.templates)):
        start = time.process_time()
        episode = stream[index]
        costs[episode.labels["template"]].append(1000 * (time.process_time() - start))
    warm = [each[1:] for each in costs.values()]  # a template's first episode imports its apps
    return {"expert_episode_mean_ms": mean(map(mean, warm)), "expert_slowest_template_ms": max(map(median, warm))}


def _sources():
    import sandbox.apis.contacts
    import sandbox.episodes.templates

    return [sandbox.__file__, sandbox.apis.contacts.__file__, sandbox.episodes.templates.__file__]


def _store(path, seed, first):
    import sandbox

    episodes = sandbox.load(f"generated/train?seed={seed}")[first : first + BATCH]
    Path(path).write_text("".join(json.dumps(each.document.data) + "\n" for each in episodes))


def _script(path, opening, settings):
    """Return gold's actions for each episode."""
    import sandbox

    episodes = sandbox.load(path)
    env, script = sandbox.make(episodes, **settings), {}
    for episode in episodes:
        env.reset(seed=0, options={"episode": episode.id})
        actions, done = [], False
        while not done:
            actions.append(env.gold())
            done = env.step(actions[-1])[2]
        script[episode.id] = [opening + each if isinstance(each, str) else each for each in actions]
    return script


def _play(path, script, settings):
    import sandbox

    env, passed = sandbox.make(path, **settings), 0
    gc.freeze()  # or a collection that loading made due, as long as three batches, would fall on one side by chance
    start = time.process_time()
    for episode, actions in script.items():
        list(env.reset(seed=0, options={"episode": episode})[0]["tools"])
        for action in actions:
            observation, reward, *_ = env.step(action)
            list(observation["tools"])
        passed += reward
    spent = time.process_time() - start
    assert passed == len(script), path
    return spent


def _reset(difficulty, first):
    import sandbox

    env = sandbox.make(f"generated/train?difficulty={difficulty}")
    start = time.process_time()
    for seed in range(first, first + BATCH):
        env.reset(seed=seed)
    return time.process_time() - start


if __name__ == "__main__":
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        print(json.dumps(globals()[name](*arguments)), flush=True)
