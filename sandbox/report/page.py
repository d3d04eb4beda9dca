"""Reading runs, and filling the template."""

import base64
import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import resources
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined

from sandbox.calls import Json
from sandbox.report.archive import Archive
from sandbox.report.meanings import meaning
from sandbox.report.paired import Difference, difference
from sandbox.report.scores import (
    MAIN_GROUPS,
    Summary,
    count_table,
    flattened,
    score_tables,
    side_by_side,
    summarised,
)
from sandbox.runs.plan import with_seconds
from sandbox.runs.store import read_header, read_records

_SCRIPTS = ("elements.js", "archive.js", "conversation.js", "episodes.js", "address.js", "controls.js")


class ReportFile(NamedTuple):
    html: str
    runs: Sequence[Summary]
    differences: Mapping[tuple[int, int], Difference]
    """For each two runs that share an episode, by their places."""


def report_on(paths: Sequence[Path]) -> ReportFile:
    """Return the page for these runs. The same runs always give the same page."""
    headers = [read_header(path) for path in paths]
    archive = Archive(len(paths))
    runs = []
    for index, (path, header) in enumerate(zip(paths, headers, strict=True)):
        verdicts = []
        for record in read_records(path):
            archive.add(index, record)
            verdicts.append(replace(record, transcript=(), gold=(), tools=()))
        runs.append(summarised(path, header, verdicts))
    pairs = combinations(range(len(runs)), 2)
    differences = {(a, b): found for a, b in pairs if (found := difference(runs[a].passes, runs[b].passes))}
    html = _rendered(runs, differences, archive)
    return ReportFile(html.encode(errors="backslashreplace").decode(), runs, differences)


def _rendered(runs: Sequence[Summary], differences: Mapping[tuple[int, int], Difference], archive: Archive) -> str:
    style, script = _asset("style.css"), "\n".join(map(_asset, _SCRIPTS))
    jinja = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    jinja.filters.update(percent="{:.1%}".format, number="{:,}".format, points=points, figure=_figure, setting=_setting)
    settings = side_by_side([run.header.settings for run in runs])
    names = [run.path.name for run in runs]
    return jinja.from_string(_asset("page.html.jinja")).render(
        policy=f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
        style=style,
        script=script,
        runs=runs,
        tags=[tag(index) for index in range(len(runs))],
        files=[run.path.name if names.count(run.path.name) == 1 else tag(at) for at, run in enumerate(runs)],
        differences=differences,
        meaning=meaning,
        settings=settings,
        differing=[name for name, values in settings.items() if any(each != values[0] for each in values)],
        scores=score_tables(runs),
        main_groups=MAIN_GROUPS,
        failures=count_table([run.failures for run in runs]),
        outages=count_table([run.outages for run in runs]),
        waste=count_table([run.waste for run in runs]),
        metrics=side_by_side([dict(flattened(with_seconds(run.metrics))) for run in runs]),
        archive=archive,
    )


def _asset(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def tag(index: int) -> str:
    return chr(ord("A") + index) if index < 26 else str(index + 1)


def points(difference: float) -> str:
    return f"{100 * difference:+z.1f}"


def _figure(value: Json) -> str:
    """As in the terminal, a float is a fraction."""
    if isinstance(value, Mapping):
        return "{value:.1%} ({low:.1%} to {high:.1%})".format_map(value)
    return f"{value:.1%}" if isinstance(value, float) else f"{value:,}" if type(value) is int else _setting(value)


def _setting(value: Json) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_setting, value))
    return "–" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
