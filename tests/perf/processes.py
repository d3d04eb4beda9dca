"""What only a whole process shows: import time, and the gain from a second worker. These need an idle machine."""

import os
import subprocess
import sys
import tempfile
import time
from statistics import median

EPISODES = 3000


def _wall(*arguments):
    # An installed package has its bytecode, and a checkout must be allowed to write it.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    start = time.perf_counter()
    subprocess.run([sys.executable, "-P", *arguments], check=True, stdout=subprocess.DEVNULL, env=environment)
    return time.perf_counter() - start


def measure():
    programs = {"import": "import sandbox", "import_and_load_the_engine": "from sandbox import App, make"}
    rounds = [
        (_wall("-c", "import gymnasium, pydantic"), {name: _wall("-c", each) for name, each in programs.items()})
        for _ in range(15)
    ]
    figures = {name: median(ours[name] / theirs for theirs, ours in rounds) for name in programs}
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/episodes.jsonl"
        figures["generated_a_second"] = EPISODES / _wall(
            "-m", "sandbox", "generate", "--count", str(EPISODES), "--out", path
        )
        one, two = (_wall("-m", "sandbox", "replay", path, "--workers", workers) for workers in "12")
    return figures | {"two_workers": one / two}
