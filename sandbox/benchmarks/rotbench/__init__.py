"""RoTBench: choosing and filling a call when the names of tools and parameters are noisy."""

from collections.abc import Sequence
from pathlib import Path

from sandbox.benchmarks import DataSource, Options
from sandbox.benchmarks.answers import checked_mode
from sandbox.benchmarks.download import fetch, read_pins, version
from sandbox.benchmarks.rotbench.cases import LEVELS, TURNS, RotCase, data_files, read_cases
from sandbox.benchmarks.rotbench.figures import metrics
from sandbox.benchmarks.rotbench.results import score
from sandbox.errors import InputError

__all__ = ["load", "metrics", "pull", "score"]

_REPOSITORY = "Junjie-Ye/RoTBench"
_CREDIT = f"RoTBench, by Junjie Ye et al. (arXiv:2401.08326), github.com/{_REPOSITORY}"


def pull(options: Options) -> DataSource:
    pins = read_pins(Path(__file__).with_name("pins.txt"))
    folder = options.data or fetch("rotbench", _REPOSITORY, pins)
    return DataSource(version(data_files(folder).values(), pins), "Apache-2.0", _CREDIT, folder)


def load(part: str, options: Options) -> Sequence[RotCase]:
    words = set(part.lower().replace("-", "_").split("/")) - {""}
    if not words <= {*TURNS, *LEVELS}:
        raise InputError(
            f'RoTBench has no part "{part}". Name a turn ({", ".join(TURNS)}), a level ({", ".join(LEVELS)}) '
            "or both, as in rotbench/first_turn/clean."
        )
    mode, folder = checked_mode(options), pull(options).path
    files = {key: path for key, path in data_files(folder).items() if words <= set(key)}
    if not files:
        raise InputError(f"{folder} does not hold rotbench/{part}. Clone github.com/{_REPOSITORY} and use --data.")
    return [case for (turn, level), path in files.items() for case in read_cases(path, turn, level, mode)]
