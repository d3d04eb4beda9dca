"""Templates and a fake world for an app that brings none, worked out from its tables and tools."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

from sandbox.generate.derived import requests
from sandbox.generate.derived.orders import CHANGING, DIRECTIONS, ToolVerb, deed_of
from sandbox.generate.derived.probing import Survey, Writer, surveyed
from sandbox.generate.derived.requests import UNSPOKEN
from sandbox.generate.derived.resources import Field, Resource, resources_of, words_of
from sandbox.generate.derived.setting import Setting
from sandbox.generate.derived.vocabulary import STATES
from sandbox.generate.derived.worlds import FakeRows
from sandbox.generate.fake import FakeData, Maker
from sandbox.generate.request import Request, Template
from sandbox.generate.stage import Stage
from sandbox.world.app import App, blueprint
from sandbox.world.world import DEFAULT_NOW, World, with_needs

_MOST_INPUTS = 7
_SAMPLE_SIZE = 10


@dataclass(frozen=True)
class Derived:
    fake: FakeData
    templates: Sequence[Template] = ()
    unused: Sequence[str] = ()
    """The tools that no request calls."""
    obstacle: str = ""
    """Why there are no templates, if there are none."""


@dataclass(frozen=True)
class _Job:
    """A kind of request. It becomes a template in each split and, if it is about a row, a follow-up too."""

    name: str
    subject: Resource | None
    write: Callable[[Setting], Request]


@lru_cache(maxsize=32)
def derived(app: type[App], fakes: tuple[FakeData, ...]) -> Derived:
    """Try an app's tools on a sample world, and return templates for those that could be understood."""
    by_app = {each.app: each for each in fakes}
    fake = by_app.setdefault(app.name, FakeData(app.name, FakeRows(app)))
    if not resources_of(app):
        return Derived(fake, obstacle="it has no Table to make requests about")
    try:
        world = _sample(app, by_app)
    except Exception as error:  # the app's own checks and makers may raise anything
        return Derived(fake, obstacle=f"its fake world cannot be loaded ({error}), so give it a @fake of its own")
    survey = surveyed(app, world)
    writes = list(_writes(survey, app))
    templates = [each for job in (*writes, *_reads(survey)) for each in _templates(survey, job)]
    used = {*(job.name for job in writes), *(reader.tool for reader in survey.readers)}
    obstacle = "" if templates else "none of its tools could be made to show or change a row"
    return Derived(fake, templates, [tool for tool in blueprint(app).tools if tool not in used], obstacle)


def _sample(app: type[App], fakes: Mapping[str, FakeData]) -> World:
    maker = Maker(fakes, 0, _SAMPLE_SIZE, "en_US", DEFAULT_NOW)
    for name in filter(fakes.__contains__, with_needs([app])):
        maker.data(name)
    return World.of([app], maker.built)


def _templates(survey: Survey, job: _Job) -> Iterator[Template]:
    def write(split: str, sequel: bool, stage: Stage) -> Request:
        return job.write(Setting(survey, stage, split, sequel))

    for split, ending in (("train", ""), ("test", "_reworded")):
        name = f"{survey.app}.{job.name}{ending}"
        yield Template(name, (survey.app,), split, "", partial(write, split, False))
        if job.subject:
            follows = f"{survey.app}.{job.subject.table}"
            yield Template(f"{name}_next", (survey.app,), split, follows, partial(write, split, True))


def _writes(survey: Survey, app: type[App]) -> Iterator[_Job]:
    for writer in survey.writers:
        function = blueprint(app).tools[writer.tool].schema["function"]
        deed = deed_of(writer, function["description"], survey)
        if _only_sets_fields(writer, deed):
            if writer.subject and (fields := _settable(writer, survey)):
                yield _Job(
                    writer.tool,
                    writer.subject,
                    partial(requests.change, writer=writer, subject=writer.subject, parameters=fields),
                )
        elif deed and _can_be_ordered(writer, deed, function["parameters"]["properties"], survey):
            yield _Job(writer.tool, writer.subject, partial(requests.order, writer=writer, deed=deed))


def _can_be_ordered(writer: Writer, deed: ToolVerb, parameters: Iterable[str], survey: Survey) -> bool:
    """Say whether one sentence can give all that the tool needs, and leave no doubt which row is which."""
    needed = [each for each in writer.inputs if each.required]
    heard = {str(each.path[0]) for each in (*writer.own, *writer.inputs)}
    unheard = {word for name in parameters if name not in heard for word in words_of(name)}
    rows = [each for each in (*writer.own, *needed) if each.target]
    twins = [each for each in rows if sum(other.target == each.target for other in rows) > 1]
    told_apart = not twins or any(each.words[0] in DIRECTIONS for each in twins)
    sayable = len(needed) <= _MOST_INPUTS and all(each.kind != "other" for each in needed)
    return sayable and told_apart and bool(needed or unheard.isdisjoint(deed.thing.split()[-1:]))


def _only_sets_fields(writer: Writer, deed: ToolVerb | None) -> bool:
    """Say whether a user would speak of the fields, as for `update_task`, and not of the deed, as for `assign_task`."""
    if not deed or deed.verb in CHANGING:
        return bool(writer.sets)
    does_more = writer.adds or writer.removes or any("updated" not in name.lower() for name in writer.fixes)
    return bool(writer.sets) and not (does_more or any(each.required for each in writer.inputs))


def _settable(writer: Writer, survey: Survey) -> list[Field]:
    """Return the fields to ask this tool to set. Of two that can, the one with fewer inputs is the natural one."""
    subject = writer.subject
    if not subject or any(each.required and each not in writer.sets for each in writer.inputs):
        return []
    narrower = [each for each in survey.writers if each.subject is subject and len(each.inputs) < len(writer.inputs)]
    taken = {name for each in narrower for name in each.sets.values()}
    return [
        parameter
        for parameter, name in writer.sets.items()
        if name not in taken and parameter.kind not in UNSPOKEN and not (subject.person and parameter.kind == "name")
    ]


def _reads(survey: Survey) -> Iterator[_Job]:
    for resource in survey.resources.values():
        readers = [each for each in survey.readers if each.resource is resource]
        shown = {name for each in readers for name in each.shows if name not in each.needs.values()}
        fields = [each for name, each in resource.fields.items() if name in shown and _is_asked(each, resource, survey)]
        if fields:
            ask = partial(requests.question, resource=resource, fields=fields)
            yield _Job(f"ask_about_{resource.table}", resource, ask)
        traits = [
            each
            for each in resource.fields.values()
            if each.name in shown | {name for reader in readers for name in reader.needs.values()}
            and ((each.target and each.required) or (each.kind == "choice" and each.words[-1] in STATES))
            and any({*reader.needs.values()} <= {each.name} for reader in readers)
        ]
        if traits or not all(each.needs for each in readers):
            yield _Job(f"count_{resource.table}", None, partial(requests.count, resource=resource, traits=traits))


def _is_asked(field: Field, resource: Resource, survey: Survey) -> bool:
    """Say whether a person would ask for a field, and any right reply would give it in a form that can be checked."""
    if field is resource.key or field.name in (*resource.label, *resource.scope, resource.noun):
        return False
    if field.target:
        return bool(survey.resources[field.target].label)
    return field.kind not in (*UNSPOKEN, "text", "moment") and field.words[-1] not in (
        "id",
        "password",
        "secret",
        "token",
    )
