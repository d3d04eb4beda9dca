import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from typing import Annotated

from sandbox.cli.options import JsonFlag, Plugins, Positive
from sandbox.cli.printing import print_json, say
from sandbox.errors import InputError
from sandbox.hosting.plugins import entry_points


def check_api(
    *apps: str,
    plugin: Plugins = (),
    world: str | None = None,
    seed: int = 0,
    calls: Annotated[int, Positive] = 100,
    timeout: float = 10.0,
    as_json: JsonFlag = False,
) -> int:
    """Drive apps from their own schemas and report their faults.

    Args:
        apps: Names or plugin files. By default the apps of --plugin, or else every installed app.
        world: A fixture's name or path, to start from besides the empty world.
        seed: Decides the calls.
        calls: How many calls to make for each tool.
        timeout: The seconds after which a call counts as one that never returns.
    """
    from sandbox.testing.checker import check_source
    from sandbox.testing.findings import Finding, Report

    def checked() -> Iterator[Report]:
        left = list(dict.fromkeys(apps if apps or plugin else entry_points()))
        for file in plugin:
            for report in check_source(file, world, seed, calls, apps, timeout):
                # A plugin that was stopped on import is reported by its file, and its apps have no names yet.
                left = [name for name in left if name != report.app and (report.tools or name in entry_points())]
                yield report
        for source in left:
            try:
                yield from check_source(source, world, seed, calls, timeout=timeout)
            except InputError as error:
                if apps or world:
                    raise
                yield Report(source, (Finding("exception", "", str(error)),))  # a broken plugin stops no other

    reports, pending = [], checked()
    while True:
        with redirect_stdout(sys.stderr):  # what a plugin prints is not part of the report
            report = next(pending, None)
        if report is None:
            break
        reports.append(report)
        if not as_json:
            say(f"{report}\n" if report.findings else report)
    passed = sum(not report.findings for report in reports)
    if as_json:
        print_json({"total": len(reports), "passed": passed, "apps": [report.as_json() for report in reports]})
    elif len(reports) > 1:
        say(f"{passed} of {len(reports)} apps passed", "bold green" if passed == len(reports) else "bold red")
    return int(passed < len(reports))
