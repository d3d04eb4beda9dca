"""What one call to a hosted class costs, in CPU time: python tests/perf/hosting.py"""

import statistics
from time import process_time

from sandbox import host
from sandbox.world.world import World


class Counter:
    count = 0

    def add(self):
        self.count += 1


def milliseconds(options, files):
    entries = [{"path": f"/folder{number % 10}/{number}.txt", "text": "x" * 1000} for number in range(files)]
    world = World.of([host(Counter, **options)], {"files": {"entries": entries}})
    times = []
    for _ in range(21):
        start = process_time()
        world.call("add", {})
        times.append(process_time() - start)
    return times[0] * 1000, statistics.median(times) * 1000


if __name__ == "__main__":
    both = {"files": True, "clock": True}
    for options, files in [(both, 10), ({}, 0), ({"clock": True}, 0), ({"files": True}, 10), (both, 100), (both, 1000)]:
        first, median = milliseconds(options, files)
        print(f"{', '.join(options) or 'plain':14}{files:5} files {median:8.2f} ms a call, {first:6.0f} ms the first")
