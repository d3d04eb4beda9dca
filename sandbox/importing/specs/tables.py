"""The fields of each table, and which of an operation's parameters finds or fills which."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import inflection

from sandbox.importing.specs.filters import is_filter
from sandbox.importing.specs.names import (
    IMPORTED,
    Namespace,
    class_name,
    field_names,
    identifier,
    is_id,
    singular,
    snake,
)
from sandbox.importing.specs.operations import Operation
from sandbox.importing.specs.resources import ApiResource, Use
from sandbox.importing.specs.schemas import SCALARS, Schema, either, kind_of
from sandbox.world.app import App

_STAMPS = {
    "created": ("created", "created_at", "created_on", "creation_date", "create_time", "date_created"),
    "updated": ("updated", "updated_at", "updated_on", "modified_at", "last_modified", "update_time", "date_updated"),
}
_WIDEST = 12


@dataclass(eq=False)
class Column:
    name: str
    schema: Schema
    required: bool = False
    refers: "TablePlan | None" = None
    stamp: str = ""
    """`created` or `updated`, for a time that the app sets."""


@dataclass(eq=False)
class TablePlan:
    noun: str
    resource: ApiResource | None
    """None for a table of requests."""
    key: str = "id"
    issued: bool = True
    unique: str = ""
    """A field that callers choose, such as a label's name, and that may recur under another parent."""
    columns: dict[str, Column] = field(default_factory=dict)
    class_name: str = ""
    attribute: str = ""

    @property
    def rows(self) -> str:
        """The table, in a method's code."""
        return f"self.{self.attribute}"

    @cached_property
    def fields(self) -> Mapping[str, str]:
        """Each column's name in the code."""
        return field_names(self.columns)

    @property
    def chosen(self) -> str:
        """The field by which callers name a new row, if the table does not."""
        return self.unique or ("" if self.issued else self.key)

    @property
    def key_type(self) -> str:
        kind: str = self.columns[self.key].schema["type"]
        return kind

    def column(self, name: str) -> Column | None:
        """Return the field of this name, however its words are joined."""
        alike = (each for each in self.columns.values() if snake(each.name) == snake(name))
        return self.columns.get(name) or next(alike, None)

    def found_by(self, use: Use) -> Column | None:
        return self.column(self.resource.field_for(use.role.key)) if self.resource and use.role.key else None

    def adds(self, use: Use) -> bool:
        """A put adds rows only where callers name them, and have no other way to."""
        column = self.found_by(use)
        if use.role.action == "put" and self.resource and not self.resource.doing("create"):
            return column is not None and column.name == self.chosen
        return use.role.action == "create"

    def keywords(self, values: Mapping[str, str]) -> str:
        return ", ".join(f"{self.fields[name]}={value}" for name, value in values.items())


class AppPlan:
    """Every table of the app, and the names of its parts in the code."""

    def __init__(self, app: str, resources: Sequence[ApiResource], operations: Sequence[Operation]) -> None:
        self.tables = [_keyed(resource) for resource in resources]
        self.uses = {use.operation.name: (table, use) for table in self.tables for use in _uses(table)}
        self._families = {use.role.family: table for table, use in self.uses.values()}
        self._nouns: dict[str, list[TablePlan]] = {}
        for table in self.tables:
            self._nouns.setdefault(table.noun, []).append(table)
        for table in self.tables:
            self._fill(table)
        others = (each for each in operations if each.writes and each.name not in self.uses)
        self.requests = {operation.name: self._requests(operation) for operation in others}
        members = Namespace([*dir(App), "name", *IMPORTED])
        self.methods = {each.name: members.take(name := identifier(each.name), f"{name}_") for each in operations}
        fields = {name for table in (*self.tables, *self.requests.values()) for name in table.fields.values()}
        self.classes = Namespace([*IMPORTED, *fields, *self.methods.values()])
        for table in (*self.tables, *self.requests.values()):
            title = table.resource.row.get("title", table.noun) if table.resource else table.noun
            above = next((noun for use in _uses(table) for noun in use.operation.parents.values() if noun), "")
            nouns = [table.noun] if len(self._nouns.get(table.noun, ())) < 2 else []
            nouns += [snake(title), f"{above}_{table.noun}", f"{table.noun}_row"]
            table.class_name = self.classes.take(*map(class_name, nouns))
            plural = identifier(inflection.pluralize(snake(table.class_name)))
            table.attribute = members.take(plural, f"{plural}_table")
        self.app_class = self.classes.take(class_name(app), class_name(f"{app}_api"))

    def parent(self, operation: Operation, parameter: str) -> TablePlan | None:
        """Return the table whose key a parameter in the operation's path holds."""
        above = operation.origin.partition(" ")[2].partition(f"{{{parameter}}}")[0]
        family = tuple("{}" if "{" in each else each for each in above.split("/") if each)
        table = self._families.get(family) or self._only(operation.parents[parameter])
        is_key = table and table.resource and table.resource.field_for(parameter) == table.key
        return table if is_key and table and not table.unique else None

    def place(self, table: TablePlan, operation: Operation, parameter: str) -> str:
        """Return the field that says under which parent a row lies."""
        noun = operation.parents[parameter] or "parent"
        named = table.resource.field_names if table.resource else []
        if snake(parameter) in ("id", snake(table.key), snake(table.unique)):
            parameter = f"{noun}_{snake(parameter)}"
        shown = table.resource.row.get("properties", {}) if table.resource else {}
        named = [name for name in named if shown.get(name, {}).get("type") not in ("object", "array")]
        for choice in (snake(parameter), *((f"{noun}_id", noun) if is_id(parameter) else ())):
            if found := next((name for name in named if snake(name) == choice and name != table.key), None):
                return found
        return parameter

    def target(self, name: str, schema: Schema) -> TablePlan | None:
        """Return the table that a field such as `customer_id`, `tagIds` or `customer` points to."""
        stem, _, last = singular(snake(name)).rpartition("_")
        table = (self._only(stem) or self._only(stem.rpartition("_")[2])) if is_id(last) else self._only(snake(name))
        held = schema.get("items", schema)
        if not table or table.unique or kind_of(held) != table.key_type or "enum" in held:
            return None
        same_key = last == snake(table.key).rpartition("_")[2] if is_id(last) else is_id(table.key)
        return table if same_key else None

    def _only(self, noun: str) -> TablePlan | None:
        tables = self._nouns.get(noun, [])
        return tables[0] if len(tables) == 1 else None

    def _fill(self, table: TablePlan) -> None:
        resource = table.resource
        assert resource
        for use in resource.uses:
            for parameter in use.operation.parents:
                self._add_place(table, use.operation, parameter)
        settled, keys = set(table.columns), (table.key, table.unique)
        for use in resource.doing("create", "put", "update"):
            for each in use.inputs():
                column = table.column(each.field) or table.columns.setdefault(
                    each.field, Column(each.field, each.schema)
                )
                if column.name not in keys and not (column.refers and kind_of(each.schema) == column.schema["type"]):
                    column.schema, column.refers = _widened(column.schema, each.schema), None
        for name, schema in resource.row.get("properties", {}).items():
            _add_shown(table, name, schema, required=name in resource.row.get("required", ()))
        for use in resource.uses:
            _add_asked_for(table, use)
        makers = [self._always_given(table, use) for use in resource.uses if table.adds(use)]
        for column in table.columns.values():
            if makers:
                column.required = all(column.name in given for given in makers)
            if snake(column.name) in ("status", "state") and "enum" in column.schema and not column.required:
                column.schema = {"default": column.schema["enum"][0]} | column.schema
            if column.name not in settled and column.name != table.unique:
                column.refers = self.target(column.name, column.schema)
                if column.refers is table and "_" not in snake(column.name).removeprefix(f"{table.noun}_"):
                    column.refers = None  # another name of the row itself

    def _add_place(self, table: TablePlan, operation: Operation, parameter: str) -> None:
        parent, name = self.parent(operation, parameter), self.place(table, operation, parameter)
        schema = next(each.schema for each in operation.parameters if each.name == parameter)
        schema = {"type": parent.key_type} if parent else schema
        column = table.columns.setdefault(name, Column(name, schema, required=True, refers=parent))
        if column.refers is not parent or parent is None:
            column.schema, column.refers = _widened(column.schema, schema), None

    def _always_given(self, table: TablePlan, use: Use) -> set[str]:
        places = (self.place(table, use.operation, parameter) for parameter in use.operation.parents)
        needed = (each.field for each in use.inputs() if each.required and not each.schema.get("nullable"))
        return {*places, *(column.name for name in needed if (column := table.column(name))), table.unique}

    def _requests(self, operation: Operation) -> TablePlan:
        names = {each.name for each in operation.parameters}
        key = next(
            name for name in ("id", "request_id", f"{max(names, key=len, default='')}_request") if name not in names
        )
        table = TablePlan(f"{snake(operation.name)}_request", None, key, columns={key: Column(key, {"type": "string"})})
        for each in operation.parameters:
            if each.place not in ("header", "cookie"):
                refers = self.parent(operation, each.name) if each.name in operation.parents else None
                schema = {"type": refers.key_type} if refers else each.schema
                refers = refers or self.target(each.name, schema)
                table.columns[each.name] = Column(each.name, _widened(schema, schema), each.needed, refers)
        return table


def _uses(table: TablePlan) -> list[Use]:
    return table.resource.uses if table.resource else []


def _keyed(resource: ApiResource) -> TablePlan:
    """Start a table with its key. The table issues ids, unless callers choose them."""
    shown = resource.row.get("properties", {})
    keyed = [(resource.field_for(use.role.key), use) for use in resource.uses if use.role.key]
    counts = Counter(name for name, _ in keyed)
    own_ids = [name for name in shown if is_id(name) and "_" not in snake(name).removeprefix(f"{resource.noun}_")]
    key = max(counts, key=lambda name: (is_id(name), counts[name])) if counts else next(iter(own_ids), "id")
    parameters = (
        each for name, use in keyed if name == key for each in use.operation.parameters if each.name == use.role.key
    )
    kinds = [schema.get("type") for schema in (*(each.schema for each in parameters), shown.get(key, {}))]
    is_integer = next((kind for kind in kinds if kind), None) in ("integer", "number")
    given = [[each for each in use.inputs() if snake(each.field) == snake(key)] for use in resource.doing("create")]
    chosen = (
        all(any(each.required or not is_id(key) for each in inputs) for inputs in given) if given else not is_id(key)
    )
    chosen = chosen and (bool(given) or not is_integer)
    table = TablePlan(resource.noun, resource, key, issued=not chosen)
    columns = {key: Column(key, {"type": "integer" if is_integer else "string"}, required=True)}
    if chosen and (is_integer or any(use.operation.parents for name, use in keyed if name == key)):
        table.unique, table.key, table.issued = key, "id" if key != "id" else "row_id", True
        kind = "integer" if shown.get(table.key, {}).get("type") == "integer" else "string"
        columns = {table.key: Column(table.key, {"type": kind})} | columns
    table.columns = columns
    return table


def _add_shown(table: TablePlan, name: str, schema: Schema, *, required: bool) -> None:
    """Add a field of the source's results. Links are left out, since there is no server for them to lead to."""
    if column := table.column(name):
        if "enum" in column.schema and "enum" in schema and column.schema["type"] == schema["type"]:
            column.schema = _widened(column.schema, schema)
        if "default" in schema and schema["type"] == column.schema.get("type"):
            column.schema = {"default": schema["default"]} | column.schema
    elif snake(name).rpartition("_")[2] not in ("url", "href", "links", "self"):
        stamp = next((kind for kind, names in _STAMPS.items() if snake(name) in names), "")
        stamp = stamp if schema.get("format") == "date-time" else ""
        plain = required and schema.get("type") in SCALARS and not schema.get("nullable") and not stamp
        first = {"default": schema["enum"][0]} if plain and "enum" in schema else {}
        table.columns[name] = Column(name, first | _narrow(schema), plain, stamp=stamp)


def _add_asked_for(table: TablePlan, use: Use) -> None:
    """Add the fields that only a look-up or a filter tells of."""
    assert table.resource
    for each in use.operation.parameters:
        is_key = each.name == use.role.key
        name = table.resource.field_for(each.name) if is_key else each.name
        filters = use.role.action == "list" and each.name not in use.operation.parents and is_filter(each)
        column = table.column(name)
        if not column and (is_key or (filters and not table.resource.row)):
            column = table.columns[name] = Column(name, _widened(each.schema, each.schema))
        # A new row must show in a list whose filter has a default, such as `state=open`.
        default = each.schema.get("default")
        fits = column and column.schema.get("type") == each.schema.get("type") and default not in (None, "all", "any")
        if filters and column and fits and default in column.schema.get("enum", [default]):
            column.schema = column.schema | {"default": default}


def _widened(schema: Schema, other: Schema) -> Schema:
    """Return the type of a field that takes both. Limits such as lengths stay with the parameters."""
    union = either([schema, other])
    if {kind_of(each) for each in union.get("anyOf", ())} == {"string", "integer"}:
        return {"type": "string"}  # a row takes 7 as "7", so either spelling gives one state
    default = {"default": schema["default"]} if "default" in schema and "type" in union else {}
    return {key: union[key] for key in union if not key.startswith(("min", "max", "exclusive", "pattern"))} | default


def _narrow(schema: Schema, depth: int = 0) -> Schema:
    """Spell out only small objects that no tool writes. Others are whole rows of other resources, as a rule."""
    if "items" in schema:
        return {"type": "array", "items": _narrow(schema["items"], depth)}
    if "anyOf" in schema:
        return either(_narrow(option, depth) for option in schema["anyOf"])
    if "properties" in schema and not depth and len(schema["properties"]) <= _WIDEST:
        properties = {name: _narrow(part, 1) for name, part in schema["properties"].items()}
        return {key: schema[key] for key in ("type", "title") if key in schema} | {"properties": properties}
    return (
        {"type": "object"}
        if schema.get("type") == "object"
        else {key: schema[key] for key in ("type", "enum", "format", "default") if key in schema}
    )
