"""The Berkeley Function Calling Leaderboard, version 4."""

from sandbox.benchmarks import DataSource, Options
from sandbox.benchmarks.bfcl import agentic, multi_turn, single
from sandbox.benchmarks.bfcl.categories import COMPOSITE, GROUPS, HOSTED, MEMORY, SIZES
from sandbox.benchmarks.bfcl.leaderboard import metrics
from sandbox.benchmarks.bfcl.results import score
from sandbox.benchmarks.bfcl.wheel import VERSION, find_wheel
from sandbox.benchmarks.bfcl.writing import export
from sandbox.episode.base import Episode
from sandbox.errors import InputError, suggest

__all__ = ["export", "load", "metrics", "pull", "score"]

_CREDIT = "Berkeley Function Calling Leaderboard, by Patil, Mao and others at UC Berkeley (ShishirPatil/gorilla)"
_SCENARIOS = "/scenarios"
_WITHOUT_ERRATA = f"{COMPOSITE}/without_errata"


def pull(options: Options) -> DataSource:
    return DataSource(f"BFCL v4, bfcl-eval {VERSION}", "Apache-2.0", _CREDIT, find_wheel(options.data).path)


def load(part: str, options: Options) -> list[Episode]:
    known = [*GROUPS, *SIZES, *(name + _SCENARIOS for name in ("memory", *MEMORY)), _WITHOUT_ERRATA]
    if part not in known:
        parts = ", ".join(filter(None, known))
        raise InputError(f'BFCL has no part "{part}".{suggest(part, known)} It has: {parts}.')
    if options.mode not in (None, "fc", "prompt"):
        raise InputError(f"mode is fc or prompt, not {options.mode!r}.")
    if part == _WITHOUT_ERRATA:
        return [episode for episode in load(COMPOSITE, options) if "runs" in episode.labels["gold"]]
    wheel, mode, name = find_wheel(options.data), options.mode or "fc", part.removesuffix(_SCENARIOS)
    episodes: list[Episode] = []
    for category in GROUPS.get(name, (name,)):
        if category in HOSTED:
            episodes += multi_turn.episodes(wheel, category, mode).values()
        elif category in GROUPS["agentic"]:
            episodes += (agentic.episodes if name == part else agentic.scenarios)(wheel, category, mode)
        else:
            episodes += single.load(category, wheel, options)
    return episodes
