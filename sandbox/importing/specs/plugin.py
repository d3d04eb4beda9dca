"""The text of a plugin: imports, rows, the app, and the functions that its tools use."""

import ast
import inspect
from collections.abc import Collection, Iterator, Sequence

import black
from black.mode import Preview

from sandbox.importing.specs import support
from sandbox.importing.specs.methods import MethodBody
from sandbox.importing.specs.models import Models
from sandbox.importing.specs.names import IMPORTS, snake
from sandbox.importing.specs.quoting import WIDTH, comment, docstring, literal
from sandbox.importing.specs.schemas import Schema
from sandbox.importing.specs.tables import AppPlan, Column, TablePlan

_FREE_TEXT = (
    "body",
    "comment",
    "content",
    "description",
    "details",
    "memo",
    "message",
    "note",
    "notes",
    "reason",
    "text",
)
_EXACT = ("password", "secret", "token")
_SUPPORT = (support.given, support.matching, support.one, support.containing, support.within, support.window)
_RUFFS_WIDTH = 88
_STYLE = black.Mode(line_length=WIDTH, preview=True, enabled_features={Preview.string_processing})


def plugin_source(app: str, about: str, plan: AppPlan, methods: Sequence[MethodBody]) -> str:
    tables = _parents_first([*plan.tables, *plan.requests.values()])
    models = Models(plan.classes)
    for table in tables:
        for column in table.columns.values():
            models.want(column, column.name, column.schema, table.class_name)
    for method in methods:
        for name, each in method.signature.parameters.items():
            models.want((method, name), name, each.schema, method.operation.name)
    lines = models.build()
    for at, table in enumerate(tables):
        lines += _row(table, models, tables[:at])
    lines.append(f"class {plan.app_class}(App):")
    lines += _indented([f"name = {app!r}", *(f"{each.attribute}: Table[{each.class_name}]" for each in tables)])
    for method in methods:
        lines += ["", *_indented(list(_method(method, plan.methods[method.operation.name], models)))]
    used = _names_in("\n".join(lines))
    lines += (inspect.getsource(each) for each in _SUPPORT if each.__name__ in used)
    used = _names_in(body := "\n".join(lines))
    return black.format_str("\n".join([*docstring(about), "", *_imports(used), body]), mode=_STYLE)


def _imports(used: Collection[str]) -> Iterator[str]:
    """Write them as ruff would sort them under its default settings."""
    for module, offered in IMPORTS.items():
        names = ", ".join(name for name in offered if name in used)
        line = f"from {module} import {names}"
        if names:
            yield line if len(line) <= _RUFFS_WIDTH else f"from {module} import ({names},)"
        if module == "typing":
            yield ""


def _parents_first(tables: Sequence[TablePlan]) -> list[TablePlan]:
    ordered: dict[TablePlan, None] = {}
    begun: set[TablePlan] = set()

    def add(table: TablePlan) -> None:
        if table not in begun:
            begun.add(table)
            for parent in filter(None, (column.refers for column in table.columns.values())):
                add(parent)
            ordered[table] = None

    for table in tables:
        add(table)
    return list(ordered)


def _row(table: TablePlan, models: Models, defined: Sequence[TablePlan]) -> list[str]:
    lines = [] if table.resource else ["append_only = True", ""]
    for name, column in table.columns.items():
        kind = models[column]
        if name == table.key:
            kind = "Serial" if table.key_type == "integer" else "Id" if table.issued else "Key"
        elif target := column.refers:
            later = f"{target.class_name!r}, int" if target.key_type == "integer" else repr(target.class_name)
            kind = f"Ref[{target.class_name if target in defined else later}]"
            kind = f"tuple[{kind}, ...]" if column.schema["type"] == "array" else kind
        lines.append(
            _declared(
                name, table.fields[name], _marked(kind, column), column.schema, column.required or name == table.key
            )
        )
    return [f"class {table.class_name}(Row):", *_indented(lines)]


def _marked(kind: str, column: Column) -> str:
    """Say how the state check should compare a field."""
    last = snake(column.name).rpartition("_")[2]
    if column.stamp:
        return f"Ignored[{kind}]"
    if kind == "str" and last in _FREE_TEXT:
        return "FreeText"
    if kind == "str" and last in _EXACT:
        return "Exact[str]"
    return f"Unordered[{kind}]" if column.schema.get("items", {}).get("type") in ("string", "integer") else kind


def _declared(name: str, variable: str, kind: str, schema: Schema, required: bool) -> str:
    """Return a field or a parameter, which keeps the source's name even where Python has another."""
    default = "" if required else f" = {literal(schema.get('default'))}"
    kind = kind if required or "default" in schema or kind == "Any" else f"{kind} | None"
    return f"{variable}: {kind if variable == name else f'Annotated[{kind}, Field(alias={name!r})]'}{default}"


def _method(method: MethodBody, name: str, models: Models) -> Iterator[str]:
    operation, signature = method.operation, method.signature
    options = [] if name == operation.name else [f"name={operation.name!r}"]
    options += [] if operation.writes else ["read_only=True"]
    yield from comment(operation.origin, 4)
    yield f"@tool({', '.join(options)})" if options else "@tool"
    parameters = sorted(signature.parameters.values(), key=lambda each: not each.needed)
    declared = (
        _declared(each.name, signature.variables[each.name], models[method, each.name], each.schema, each.needed)
        for each in parameters
    )
    yield f"def {name}({', '.join(['self', *declared])}) -> {method.returns}:"
    described = {signature.variables[each.name]: each.schema.get("description", "") for each in parameters}
    ignored = comment(f"Not used yet: {', '.join(method.ignored)}.", 8) if method.ignored else []
    yield from _indented([*docstring(operation.description, described, 8), *ignored, *method.lines])


def _indented(lines: Sequence[str]) -> list[str]:
    return [f"    {line}" if line else "" for line in lines]


def _names_in(source: str) -> set[str]:
    return {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}
