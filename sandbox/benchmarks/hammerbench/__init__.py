"""HammerBench: filling a call's slots turn by turn, as a phone assistant must."""

from collections.abc import Sequence
from pathlib import Path

from sandbox.benchmarks import DataSource, Options
from sandbox.benchmarks.download import fetch, read_pins, version
from sandbox.benchmarks.hammerbench.data import data_files, read_dialogues
from sandbox.benchmarks.hammerbench.dialogue import HammerDialogue, Manner
from sandbox.benchmarks.hammerbench.figures import metrics
from sandbox.benchmarks.hammerbench.results import score

__all__ = ["load", "metrics", "pull", "score"]

_REPOSITORY = "MadeAgents/HammerBench"
_CREDIT = f"HammerBench, by Jun Wang, Jiamu Zhou et al. (arXiv:2412.16516), github.com/{_REPOSITORY}"


def pull(options: Options) -> DataSource:
    pins = read_pins(Path(__file__).with_name("pins.txt"))
    folder = options.data or fetch("hammerbench", _REPOSITORY, pins)
    return DataSource(version(data_files(folder), pins), "Apache-2.0", _CREDIT, folder)


def load(part: str, options: Options) -> Sequence[HammerDialogue]:
    manner = Manner.of(options)
    if manner.mode == "fc":
        manner = manner._replace(underscores=True)
    return read_dialogues(pull(options).path, part, manner)
