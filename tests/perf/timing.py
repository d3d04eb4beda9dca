"""Timing that holds up on a busy machine: CPU time, the two sides in turns, and the median ratio."""

import gc
import time
from statistics import median


def seconds(work, prepare=lambda: None):
    subject = prepare()
    gc.collect(0)
    start = time.process_time()
    work(subject)
    return time.process_time() - start


def ratio(ours, theirs, rounds=21):
    """Each side is `(work,)` or `(work, prepare)`. What `prepare` returns is passed to `work`, and is not timed."""
    gc.collect()
    gc.freeze()  # or collections would scan a large world while a small one is being timed
    try:
        return median(seconds(*ours) / seconds(*theirs) for _ in range(rounds))
    finally:
        gc.unfreeze()
