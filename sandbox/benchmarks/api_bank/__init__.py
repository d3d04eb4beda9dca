"""API-Bank: the next call in a recorded dialogue. Nothing is executed, so its scores are approximate."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from sandbox.benchmarks import DataSource, Options, Scored
from sandbox.benchmarks.answers import checked_mode, played, result_files, share
from sandbox.benchmarks.api_bank.items import LEVELS, Item, dialogue_files, read_items
from sandbox.benchmarks.api_bank.tools import description_hash, read_tools
from sandbox.benchmarks.download import fetch, read_pins, version
from sandbox.calls import Json
from sandbox.checks.verdict import Verdict
from sandbox.episode.base import Episode
from sandbox.errors import InputError
from sandbox.rollout import Settings

__all__ = ["load", "metrics", "pull", "score"]

_REPOSITORY = "AlibabaResearch/DAMO-ConvAI"
_CREDIT = f"API-Bank, by Minghao Li et al. (arXiv:2304.08244), github.com/{_REPOSITORY}"
_SHAPE = "{file, id, pred}"
_APPROXIMATE = (
    "API-Bank's scores are approximate: calls are compared with gold and not executed, and a search counts by its "
    "name alone. The published figures are over 399 and 135 calls, where the repository has 389 and 119."
)


def pull(options: Options) -> DataSource:
    pins = read_pins(Path(__file__).with_name("pins.txt"))
    pins = [pin._replace(digest=description_hash) if pin.path.endswith(".py") else pin for pin in pins]
    data = options.data or fetch("api-bank", _REPOSITORY, pins)
    places = (data, data / "api-bank", data.absolute().parent)
    root = next((place for place in places if data.is_dir() and dialogue_files(place)), None)
    if root is None:
        raise InputError(f"{data}: API-Bank's data is not there. Name the folder that has lv1-lv2-samples.")
    return DataSource(version(dialogue_files(root), pins), "Apache-2.0", _CREDIT, root)


def load(part: str, options: Options) -> Sequence[Item]:
    wanted = LEVELS.get(part, part.replace("-", "_"))
    if wanted and wanted not in LEVELS.values():
        raise InputError(f'API-Bank has no part "{part}". It has {" and ".join(LEVELS.values())}.')
    mode, root = checked_mode(options), pull(options).path
    files = [path for path in dialogue_files(root) if wanted in ("", LEVELS[path.parent.name])]
    if not files:
        raise InputError(f"{root} does not hold api-bank/{part}. Clone github.com/{_REPOSITORY} and use --data.")
    tools = read_tools(root)
    return [item for path in files for item in read_items(path, tools, mode)]


def score(episodes: Sequence[Episode], paths: Sequence[Path], settings: Settings, options: Options) -> Scored:
    exclusive = checked_mode(options) != "fc"
    items = {episode.id: episode for episode in episodes if isinstance(episode, Item)}
    outcomes, unknown, replies = [], [], Counter[Path]()
    notes: list[str] = []
    for path, rows in result_files(paths, _row, _SHAPE, notes):
        for dialogue, number, output in rows:
            if item := items.get(f"{dialogue}/{number}"):
                outcomes.append(played(replace(item, exclusive=exclusive), settings, [output]))
            elif number % 2 and f"{dialogue}/{number - 1}" in items:
                replies[path] += 1
            else:
                unknown.append(f"{dialogue}/{number}")
    notes += [
        f"{path}: {count} odd ids are replies to the user, which are not scored." for path, count in replies.items()
    ]
    return Scored(outcomes, unknown, notes)


def _row(data: Json) -> tuple[str, int, Json]:
    dialogue = PureWindowsPath(data["file"]).name.removesuffix(".jsonl")
    return dialogue, int(str(data["id"]).removesuffix(".0")), "" if data["pred"] is None else data["pred"]


def metrics(verdicts: Sequence[Verdict]) -> dict[str, Json]:
    retrieval = [verdict for verdict in verdicts if verdict.suite == "api-bank/retrieval_call"]
    groups = {
        "call": [verdict for verdict in verdicts if verdict.suite == "api-bank/call"],
        "retrieval_call": retrieval,
        "searches": [verdict for verdict in retrieval if "search" in verdict.labels["step"]],
        "retrieved_calls": [verdict for verdict in retrieval if "search" not in verdict.labels["step"]],
    }
    figures = {name: share(verdict.passed for verdict in group) for name, group in groups.items() if group}
    return {**figures, "approximate": True, "notes": [_APPROXIMATE]}
