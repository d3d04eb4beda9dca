"""RoTBench's prediction files: which data file each answers, and which case each row."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sandbox.benchmarks import Options, Scored
from sandbox.benchmarks.answers import checked_mode, played, result_files
from sandbox.benchmarks.rotbench.cases import LEVELS, RotCase, fits
from sandbox.benchmarks.rotbench.stages import decode
from sandbox.calls import Json
from sandbox.episode.base import Episode
from sandbox.errors import InputError
from sandbox.rollout import Settings

_SHAPE = "{id, conversations}, whose last value is the model's output as one string"


class _CasePrediction(NamedTuple):
    question: str | None
    system: str | None
    output: str


def score(episodes: Sequence[Episode], paths: Sequence[Path], settings: Settings, options: Options) -> Scored:
    exclusive = checked_mode(options) != "fc"
    suites = defaultdict[str, list[RotCase]](list)
    for episode in episodes:
        if isinstance(episode, RotCase):
            suites[episode.suite].append(episode)
    outcomes, unknown = [], []
    notes: list[str] = []
    for path, rows in result_files(paths, _row, _SHAPE, notes):
        cases = _answered(path, rows, suites, notes)
        for index, (row, case) in enumerate(zip(rows, _paired(rows, cases), strict=True)):
            if case is None:
                unknown.append(f"{path}/{index}" + (f" ({row.question})" if row.question else ""))
            else:
                outcomes.append(played(replace(case, exclusive=exclusive), settings, [row.output]))
    answered = dict.fromkeys(each.verdict.suite for each in outcomes)
    return Scored(outcomes, unknown, notes, [case.id for suite in answered for case in suites[suite]])


def _row(data: Json) -> _CasePrediction:
    first, last = data["conversations"][0], data["conversations"][-1]
    output = "" if last["value"] is None else last["value"]
    if not isinstance(output, str):
        raise TypeError
    system = first["value"] if first.get("from") == "system" else None
    return _CasePrediction(str(data["id"]) if "id" in data else None, system, output)


def _answered(
    path: Path, rows: Sequence[_CasePrediction], suites: Mapping[str, list[RotCase]], notes: list[str]
) -> list[RotCase]:
    """Return the cases of the data file that a prediction file answers, or none if that file was not loaded."""
    level, turn = _named(path, LEVELS), _named(path, ("first", "third"))
    questions = {row.question for row in rows}
    asked = {suite for suite, cases in suites.items() if any(case.question in questions for case in cases)}
    # The ids tell the turn for sure, but not the level.
    names = [suite for suite in suites if (suite in asked if asked else not turn or f"/{turn}_" in suite)]
    names = [suite for suite in names if not level or suite.endswith(level)]
    if len(names) < 2:
        return suites[names[0]] if names else []
    likeness = {suite: _likeness(rows, suites[suite]) for suite in names}
    best = [suite for suite in names if likeness[suite] == max(likeness.values())]
    if len(best) > 1:
        raise InputError(
            f"{path}: this could answer {' or '.join(best)}. Name the part, as in `sandbox score {best[0]} FILE`."
        )
    notes.append(f"{path} was scored as {best[0]}, going by its content. Name the part if that is wrong.")
    return suites[best[0]]


def _named(path: Path, words: Sequence[str]) -> str | None:
    """Return the one word that the file's name holds, or else its folder's name."""
    for name in (path.name, path.absolute().parent.name):
        if len(found := set(words).intersection(re.findall("[a-z]+", name.lower()))) == 1:
            return found.pop()
    return None


def _likeness(rows: Sequence[_CasePrediction], cases: Sequence[RotCase]) -> tuple[int, int, int]:
    """Rank a data file by the prompts that the rows quote, by its size, and by the calls that its tools can take."""
    quoted = fitting = 0
    for row, case in zip(rows, _paired(rows, cases), strict=True):
        if case:
            quoted += row.system == case.system
            try:
                call = decode(row.output)[0]
            except (ValueError, RecursionError):
                continue
            fitting += any(fits(call, tool) for tool in case.tools)
    return quoted, len(rows) == len(cases), fitting


def _paired(rows: Sequence[_CasePrediction], cases: Sequence[RotCase]) -> Iterator[RotCase | None]:
    """Pair by position among the cases that share an id, so that a lost or moved row shifts no other."""
    places = defaultdict[str | None, list[int]](list)
    for place, case in enumerate(cases):
        places[case.question].append(place)
    if len(rows) == len(cases) and not any(row.question in places for row in rows):
        anonymous = len({row.question for row in rows} - {None}) == 0
        yield from (case if anonymous else None for case in cases)
        return
    counts, seen, previous = Counter(row.question for row in rows), Counter[str | None](), -1
    for row in rows:
        shared = places.get(row.question, [])
        shared = [place for place in shared if cases[place].system == row.system] or shared
        if not shared:
            yield None
            continue
        if counts[row.question] % len(shared):
            previous = next((place for place in shared if place >= previous), shared[0])
        else:
            previous = shared[seen[row.question] % len(shared)]
        seen[row.question] += 1
        yield cases[previous]
