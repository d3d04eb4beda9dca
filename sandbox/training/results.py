"""The figures of a finished run, from the conversations in its folder."""

import json
from pathlib import Path
from statistics import fmean

from sandbox.calls import Json
from sandbox.reading import read_text
from sandbox.report.paired import Passes, difference
from sandbox.runs.trials import wilson
from sandbox.training.plan import Exam, Experiment, Plan, practised


def results_of(plan: Plan, folder: Path) -> dict[str, Json]:
    """Each pass rate and each paired gain has its `value`, and the `low` and `high` ends of its 95% interval."""
    return {
        "model": plan.model,
        "curve": [{"tokens": mark * 1000, **_rate(_passes(exam, folder))} for mark, exam in plan.curve.items()],
        "rewards": json.loads(read_text(folder / practised(plan.steps) / "progress.json"))["history"],
        "experiments": {each.title: _compared(each, folder) for each in plan.experiments},
    }


def _compared(experiment: Experiment, folder: Path) -> dict[str, Json]:
    before, after = _passes(experiment.before, folder), _passes(experiment.after, folder)
    gain = difference(before, after)
    return {"before": _rate(before), "after": _rate(after), "gain": gain and gain._asdict()}


def _passes(exam: Exam, folder: Path) -> Passes:
    records = map(json.loads, read_text(exam.file(folder)).splitlines())
    return {(exam.episodes, record["episode"]): {record["noise"]: float(record["passed"])} for record in records}


def _rate(passes: Passes) -> dict[str, float]:
    share = fmean(passed for levels in passes.values() for passed in levels.values())
    return {"value": share, **wilson(share, len(passes))}
