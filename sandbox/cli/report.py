from pathlib import Path

from sandbox.calls import Json
from sandbox.cli.files import replacing
from sandbox.cli.options import JsonFlag
from sandbox.cli.printing import complain, print_json, print_table, say
from sandbox.errors import InputError
from sandbox.report.page import report_on
from sandbox.report.scores import Summary
from sandbox.runs.store import is_run


def report(*runs: Path, out: Path | None = None, as_json: JsonFlag = False) -> None:
    """Write one self-contained HTML page about one run or several.

    Args:
        runs: Files that `sandbox run --out` wrote.
        out: The page; by default beside the first run, ending in .html.
    """
    if not runs:
        raise InputError("name at least one run, as in `sandbox report run.sqlite`.")
    page = report_on(runs)
    out = out or runs[0].with_suffix(".html")
    if is_run(out):
        raise InputError(f"the page would overwrite the run in {out}. Name another file with --out.")
    with replacing(out) as file:
        file.write(page.html)
    summaries = [_summary(run) for run in page.runs]
    for each in summaries:
        if each["total"] < each["planned"]:
            complain(f"warning: {each['path']} is unfinished, with {each['total']} of {each['planned']} rollouts.")
    if as_json:
        print_json({"out": str(out), "runs": summaries})
        return
    rows = ((each["name"], each["total"], each["passed"], sum(each["outages"].values())) for each in summaries)
    print_table(("Run", "Rollouts", "Passed", "Outages"), rows)
    say(f"Wrote {out}")


def _summary(run: Summary) -> dict[str, Json]:
    return {
        "path": str(run.path),
        "name": run.header.name,
        "planned": run.header.planned,
        "total": run.total,
        "passed": run.score.passed if run.score else 0,
        "metrics": run.metrics,
        "scores": {name: {key: each._asdict() for key, each in group.items()} for name, group in run.groups.items()},
        "failures": run.failures,
        "outages": run.outages,
    }
