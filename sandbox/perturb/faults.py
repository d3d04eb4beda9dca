"""Passing faults. One strikes a whole step before it runs, so sending that step again is always safe."""

from random import Random

from sandbox.calls import Result, failed

_FAULTS = (
    failed("timeout", "The request timed out before it was run. Send it again."),
    failed("rate_limit", "Too many requests, so this one was not run. Send it again."),
)


def fault(chance: float, seed: str) -> Result | None:
    random = Random(seed)
    return random.choice(_FAULTS) if random.random() < chance else None
