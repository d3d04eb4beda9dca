from pathlib import Path

from sandbox.calls import Json
from sandbox.cli.files import replacing
from sandbox.cli.options import JsonFlag
from sandbox.cli.printing import complain, print_json, print_table, say
from sandbox.errors import InputError
from sandbox.report.page import points, report_on, tag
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
        differences = [{"runs": pair, **each._asdict()} for pair, each in page.differences.items()]
        print_json({"out": str(out), "runs": summaries, "differences": differences})
        return
    rows = (
        (tag(index), each["name"], each["total"], each["passed"], sum(each["outages"].values()))
        for index, each in enumerate(summaries)
    )
    print_table(("", "Run", "Rollouts", "Passed", "Outages"), rows)
    for (first, second), gap in page.differences.items():
        interval = f"95% interval {points(gap.low)} to {points(gap.high)}"
        say(f"{tag(second)} minus {tag(first)}: {points(gap.value)} points ({interval}), n = {gap.episodes}")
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
        "waste": run.waste,
        "not_graded": run.not_graded,
    }
