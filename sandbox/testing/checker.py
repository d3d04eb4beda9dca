"""From a class, a name or a file to a report on each of its apps."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import resources
from pathlib import Path

from pydantic import BaseModel

from sandbox.calls import Json
from sandbox.episode.fixtures import build_origin
from sandbox.episode.schema import EpisodeSpec
from sandbox.errors import InputError
from sandbox.hosting.patching import exclusively, fenced
from sandbox.hosting.plugins import AppSource, resolve_apps
from sandbox.reading import Document
from sandbox.testing.arguments import draw_arguments, tidily
from sandbox.testing.deadline import Overdue, deadline
from sandbox.testing.findings import Fault, Finding, Report
from sandbox.testing.outside import Code, Outside
from sandbox.testing.search import Search
from sandbox.testing.traps import Traps
from sandbox.testing.trial import Bench, TrialStart
from sandbox.world.app import App, blueprint
from sandbox.world.store import DataError
from sandbox.world.tool import Tool
from sandbox.world.world import load_stores, with_needs

CALLS = 100
TIMEOUT = 10.0
_SETUP_CALLS = 10
"""Building the worlds may take as long as this many calls."""
WorldSource = str | Path | Mapping[str, Json] | None
_REMEDY = "Stop them first, or run `sandbox check-api`, which has a process of its own."


def check_app(
    app: AppSource, *, world: WorldSource = None, seed: int = 0, calls: int = CALLS, timeout: float = TIMEOUT
) -> None:
    """Drive an app from its own schemas, and raise an AssertionError that reports any fault found.

    Args:
        app: An App class, a plain class to host, an installed app's name, or a plugin file.
        world: A starting world to try besides the empty one: data by app name, or a fixture's name or path.
        seed: Decides the calls.
        calls: How many calls to make for each tool.
        timeout: The seconds after which a call counts as one that never returns.
    """
    __tracebackhide__ = True
    if failed := [report for report in check_source(app, world, seed, calls, timeout=timeout) if report.findings]:
        raise AssertionError("\n\n".join(map(str, failed)))


def check_source(
    source: AppSource, world: WorldSource, seed: int, calls: int, only: Sequence[str] = (), timeout: float = TIMEOUT
) -> Iterator[Report]:
    """Yield a report for each app of a source, or for those of them that `only` names."""
    if calls < 1:
        raise InputError(f"calls is the number of calls for each tool, 1 or more, not {calls}.")
    if not 0 < timeout < 10**6:
        raise InputError(f"timeout is the seconds to wait for a call, above 0, not {timeout}.")
    touched: list[str] = []
    try:
        with fenced(touched.append, reads=True):
            apps = resolve_apps([source])
    except InputError:
        if not touched:
            raise
    if touched:
        yield Report(str(source), (Finding("disk", "", f"Importing it writes to {touched[0]}"),))
        return
    if not apps:
        raise InputError(f"{source}: there is no app here. Subclass App, or assign host(YourClass) to a name.")
    for app in dict.fromkeys(apps):
        if not only or app.name in only:
            with exclusively("the plugin checker", _REMEDY):
                report = _check(app, world, seed, calls, timeout)
            yield report


def _check(app: type[App], world: WorldSource, seed: int, calls: int, timeout: float) -> Report:
    code, tools = Code(app), blueprint(app).tools
    if not tools:
        raise InputError(f"the app {app.name} has no tools. Mark its methods with @tool.")
    _build_schemas(app, code)
    findings = [
        Finding("description", name, "has no description", _where(tool))
        for name, tool in tools.items()
        if not tool.schema["function"]["description"]
    ]
    touched = Outside([("", each) for each in (*code.modules, *code.classes)], code).open_files
    try:
        with fenced(touched.append, reads=True), deadline(timeout * _SETUP_CALLS):
            starts = _starts(app, world)
    except (Exception, Overdue) as error:
        if isinstance(error, InputError) and not touched:
            raise
        if not touched:
            return Report(app.name, (*findings, _in_setup(code.crash(error))), len(tools))
    if touched:
        return Report(app.name, (*findings, _in_setup(Fault("disk", f"writes to {touched[0]}"))), len(tools))
    with tidily():
        schemas = {name: tool.schema["function"]["parameters"] for name, tool in tools.items()}
        drawn = {name: draw_arguments(each, starts[-1].now, calls // 3 + 2, seed) for name, each in schemas.items()}
    search, faults = Search(drawn, seed), list[Fault]()
    with Traps() as traps:
        benches = [Bench(app, start, code, traps, timeout) for start in starts]
        with traps.watching(faults), suppress(Exception):  # a world that cannot be built was reported above
            load_stores(app, None, Path())
        benches[0].outside.take_back()
        for bench in benches:
            try:
                search.explore(bench, -(-calls * len(tools) // len(benches)))
            except DataError as error:
                if bench is benches[-1]:
                    raise _needs_a_world(app, error) from None
    findings += map(_in_setup, faults)
    findings += (replace(each, where=each.where or _where(tools[each.tool])) for each in search.findings.values())
    faulty = {each.tool for each in search.findings.values()}
    unreached = tuple(name for name in tools if not (search.succeeded[name] or name in faulty or search.stuck))
    findings = [replace(each, where=each.where.removeprefix(f"{Path.cwd()}/")) for each in findings]
    return Report(app.name, tuple(findings), len(tools), search.tried.total(), unreached)


def _build_schemas(app: type[App], code: Code) -> None:
    """Build now what pydantic would build on first use: it does not know freezegun's datetime."""
    for name, tool in blueprint(app).tools.items():
        try:
            tool.schema  # noqa: B018
        except Exception as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"{_where(tool)}: the parameters of {name} have no JSON schema: {cause}") from None
    models = [BaseModel]
    for model in models:
        models += model.__subclasses__()
        if code.owns(model.__module__):
            model.model_rebuild(raise_errors=False)


def _starts(app: type[App], world: WorldSource) -> list[TrialStart]:
    """Return the empty world, each built-in fixture that has data for the app or its needs, and the given world."""
    names = [name for name, each in with_needs([app]).items() if each.__module__.startswith("sandbox.apis.")]
    fixtures = sorted(Path(str(resources.files("sandbox.fixtures"))).glob("*/fixture.yaml"))
    folders = [each.parent for each in fixtures if any(each.with_name(f"{name}.yaml").is_file() for name in names)]
    layers: dict[str, Json] = {"an empty world": None} | {f"the {each.name} fixture": str(each) for each in folders}
    if world is not None:
        layers["the given world"] = dict(world) if isinstance(world, Mapping) else str(world)
    starts = []
    for name, layer in layers.items():
        spec = EpisodeSpec.model_construct(format=1, id=name, apps=(app.name,), world=layer, turns=())
        try:
            starts.append(
                TrialStart(name, *build_origin(spec, [app], Document(layer, Path.cwd() / "world", 1, lambda: iter(()))))
            )
        except InputError as error:
            if world is None or name == "the given world":
                raise (_needs_a_world(app, error) if world is None else error) from None
    return starts


def _needs_a_world(app: type[App], error: InputError) -> InputError:
    return InputError(f"{app.name} cannot start: {str(error).rstrip('.')}. Give it data with --world, or with world=.")


def _in_setup(fault: Fault) -> Finding:
    return Finding(fault.kind, "", f"Setting the app up {fault.message}", fault.where)


def _where(tool: Tool) -> str:
    code = getattr(inspect.unwrap(tool.function), "__code__", None)
    return f"{code.co_filename}:{code.co_firstlineno}" if code else ""
