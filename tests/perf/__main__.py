"""The benchmarks: `python tests/perf`, or `python tests/perf engine bfcl` for some. docs/performance.md reads them."""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from pkgutil import resolve_name

BENCHMARKS = {
    "engine": "engine:measure",
    "real": "real:measure",
    "expert": "real:expert",
    "bfcl": "bfcl:measure",
    "processes": "processes:measure",
    "runner": "runner:measure",
    "scaling": "scaling:measure",
    "sharing": "sharing:measure",
    "live": "memory:live",
    "growth": "memory:growth",
}

if __name__ == "__main__":
    for name in sys.argv[1:] or BENCHMARKS:
        # A process each, so that none inherits another's caches or freed memory.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            for figure, value in pool.submit(resolve_name(BENCHMARKS[name])).result().items():
                print(f"{figure:32}{value:12,.2f}", flush=True)
