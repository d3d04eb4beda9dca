"""From a file that describes an API to a plugin's source, and an account of what became of each operation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from sandbox.errors import InputError, suggest
from sandbox.importing.specs.methods import MethodBody
from sandbox.importing.specs.names import Namespace
from sandbox.importing.specs.openapi import read_openapi
from sandbox.importing.specs.operations import LeftOut, Operation
from sandbox.importing.specs.plugin import plugin_source
from sandbox.importing.specs.resources import find_resources
from sandbox.importing.specs.schemas import SpecFile
from sandbox.importing.specs.tables import AppPlan
from sandbox.importing.specs.tool_lists import read_tools
from sandbox.reading import read_documents

Found = Operation | LeftOut
_KINDS = "Give OpenAPI 3.0 or 3.1, an MCP tool list, or OpenAI tool schemas."


@dataclass(frozen=True)
class ImportedApi:
    source: str
    tables: list[str]
    stateful: list[str]
    """The tools that read or change a resource's table."""
    recorded: list[str]
    """The other writes."""
    fixed: list[str]
    """The other reads."""
    partial: list[str]
    """The stateful tools that take a parameter and do nothing with it."""
    left_out: list[LeftOut]


def import_api(app: str, path: Path, tags: Sequence[str] = (), names: Sequence[str] = ()) -> ImportedApi:
    """Write an app from the operations that have any of these tags or names, or from all."""
    found = _chosen(_read(path), tags, names, path)
    left_out = [each for each in found if isinstance(each, LeftOut)]
    tools = Namespace()
    # Providers refuse other characters in a tool's name, such as the slash in `issues/create`.
    operations = [
        replace(each, name=tools.take(re.sub(r"[^\w.-]+", "_", each.name)))
        for each in found
        if isinstance(each, Operation)
    ]
    if not operations:
        reasons = "".join(f"\n  {each.name}: {each.reason}" for each in left_out[:10])
        raise InputError(f"{path}: there is no operation to make a tool of.{reasons}")
    plan = AppPlan(app, find_resources(operations), operations)
    methods = [MethodBody(each, plan) for each in operations]
    about = f"A mock of the API in {path.name}, written by `sandbox new-api`. It is yours to edit."
    return ImportedApi(
        plugin_source(app, about, plan, methods),
        [table.attribute for table in plan.tables],
        list(plan.uses),
        list(plan.requests),
        [each.name for each in operations if not each.writes and each.name not in plan.uses],
        [method.operation.name for method in methods if method.ignored],
        left_out,
    )


def _read(path: Path) -> list[Found]:
    documents = [document.data for document in read_documents(path)]
    data = documents[0] if len(documents) == 1 else documents
    if isinstance(data, dict) and "swagger" in data:
        raise InputError(f"{path}: this is Swagger 2.0. Convert it to OpenAPI 3 first, as swagger2openapi does.")
    if isinstance(data, dict) and "openapi" in data:
        if not str(data["openapi"]).startswith("3."):
            raise InputError(f"{path}: this is OpenAPI {data['openapi']}. {_KINDS}")
        return list(read_openapi(data, SpecFile(data, path)))
    for wrapper in ("result", "tools", "functions"):
        data = data[wrapper] if isinstance(data, dict) and wrapper in data else data
    tools = data if isinstance(data, list) else [data]
    if not any(isinstance(each, dict) and {"name", "function"} & each.keys() for each in tools):
        raise InputError(f"{path}: this describes no API. {_KINDS}")
    return read_tools(tools, path)


def _chosen(found: Sequence[Found], tags: Sequence[str], names: Sequence[str], path: Path) -> Sequence[Found]:
    known = sorted({tag for each in found for tag in each.tags})
    for tag in tags:
        if tag not in known:
            hint = suggest(tag, known) or f" Its tags are: {', '.join(known) or 'none'}."
            raise InputError(f'{path}: no operation has the tag "{tag}".{hint}')
    for name in names:
        if not any(fnmatchcase(each.name, name) for each in found):
            raise InputError(f'{path}: no operation is named "{name}".{suggest(name, (each.name for each in found))}')
    if not tags and not names:
        return found
    return [each for each in found if set(each.tags) & set(tags) or any(fnmatchcase(each.name, name) for name in names)]
