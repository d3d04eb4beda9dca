"""Grading BFCL's own result files."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from sandbox.benchmarks import Options, Scored
from sandbox.benchmarks.bfcl import agentic, multi_turn, single
from sandbox.benchmarks.bfcl.categories import SIZES
from sandbox.calls import Json
from sandbox.episode.base import Episode
from sandbox.errors import InputError
from sandbox.outcome import Outcome
from sandbox.reading import read_documents
from sandbox.rollout import Settings


def score(episodes: Sequence[Episode], paths: Sequence[Path], settings: Settings, options: Options) -> Scored:
    """Grade result files, and every `*_result.json` in and below folders."""
    if settings.noise != "clean" or settings.faults or settings.distractors:
        raise InputError("BFCL's result files were written without noise, faults or distractors. Leave those out.")
    known = {episode.id: episode for episode in episodes}
    outcomes: list[Outcome] = []
    unknown: list[str] = []
    notes: list[str] = []
    guessed: dict[str, int] = {}
    for file in _files(paths):
        rows = list(_rows(file))
        mode = options.mode or ("fc" if any(_structured(*row) for row in rows) else "prompt")
        if not options.mode:
            guessed[mode] = guessed.get(mode, 0) + 1
        graded = [row for row in rows if not (row[0].startswith("memory_") and "_prereq_" in row[0])]
        if len(graded) < len(rows):
            notes.append(f"{file}: {len(rows) - len(graded)} prerequisite conversations are not graded, as in BFCL.")
        unknown += [name for name, _ in graded if name not in known]
        chosen = replace(options, mode=mode)
        found = [_play(known[name], result, settings, chosen) for name, result in graded if name in known]
        misnamed = any(failure.kind.endswith("wrong_func_name") for each in found for failure in each.verdict.failures)
        if mode == "fc" and misnamed and not options.underscore_to_dot:
            notes.append(f"{file}: some tool names differ. If the model saw `_` for `.`, add --underscore-to-dot.")
        outcomes += found
    notes += [f"{count} file{'s' * (count > 1)} read as --mode {mode}." for mode, count in guessed.items()]
    return Scored(outcomes, unknown, notes)


def _play(episode: Episode, result: Json, settings: Settings, options: Options) -> Outcome:
    if isinstance(episode, multi_turn.MultiTurn):
        return multi_turn.play(episode, result, settings, str(options.mode))
    if isinstance(episode, agentic.Agentic):
        return agentic.play(episode, result, settings, str(options.mode))
    return single.play(episode, result, settings, options)


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        found = sorted(path.rglob("*_result.json")) if path.is_dir() else [path]
        if not found:
            raise InputError(
                f"{path}: there is no file such as BFCL_v4_{next(iter(SIZES))}_result.json in this folder."
            )
        yield from found


def _rows(file: Path) -> Iterator[tuple[str, Json]]:
    for document in read_documents(file):
        listed = isinstance(document.data, list)
        for index, row in enumerate(document.data if listed else [document.data]):
            if not (isinstance(row, dict) and isinstance(row.get("id"), str) and "result" in row):
                where = document.where(index) if listed else document.where()
                raise InputError(f'{where}: each row of a BFCL result file needs an "id" as text and a "result".')
            yield row["id"], row["result"]


def _structured(name: str, result: Json) -> bool:
    """Say whether a result holds a reply that is not text, as only function calling gives."""
    replies = [result]
    if name.startswith(("multi_turn", "memory", "web_search")) and isinstance(result, list):
        replies = [step for turn in result if isinstance(turn, list) for step in turn]
    return any(isinstance(reply, list | dict) for reply in replies)
