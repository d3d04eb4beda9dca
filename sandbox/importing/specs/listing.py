"""The body of a tool that lists rows: filters, paging, and the source's wrapper around them."""

from collections.abc import Mapping

from sandbox.importing.specs import filters
from sandbox.importing.specs.names import snake
from sandbox.importing.specs.operations import Parameter
from sandbox.importing.specs.quoting import literal
from sandbox.importing.specs.resources import Use
from sandbox.importing.specs.schemas import Schema, kind_of
from sandbox.importing.specs.signature import Signature
from sandbox.importing.specs.tables import TablePlan

_COUNTS = {
    "total": ("total", "total_count", "total_results", "total_items", "total_elements", "total_size", "count"),
    "more": ("has_more", "has_next", "has_next_page", "more"),
    "next": ("next_cursor", "next_page_token", "next_token", "cursor", "end_cursor"),
}
_ORDERED = ("integer", "number", "date", "date-time")


class Listing:
    def __init__(self, table: TablePlan, use: Use, signature: Signature, where: Mapping[str, str]) -> None:
        self._table, self._signature = table, signature
        self._equal, self._steps, self._paging = dict(where), list[str](), dict[str, str]()
        self._says_more = False
        for name in signature.unused:
            self._take(signature.parameters[name])
        rows = f"matching({table.rows}, {table.keywords(self._equal)})" if self._equal else f"list({table.rows})"
        if not (self._steps or self._paging or use.held.keys):
            self.lines, self.result = [], rows
            return
        self.result = self._wrapper(use.operation.result, use.held.keys)
        self.lines = [f"found = {rows}", *self._steps]
        if self._paging:
            key = table.fields[table.key]
            named = [f"{kind}={value}" for kind, value in self._paging.items() if kind != "size"]
            named += [f"key={key!r}"] if "after" in self._paging and key != "id" else []
            arguments = ", ".join(["found", self._paging.get("size", "None"), *named])
            self.lines.append(f"shown, {'more' if self._says_more else '_'} = window({arguments})")

    def _take(self, parameter: Parameter) -> None:
        name, schema, use = parameter.name, parameter.schema, self._signature.use
        column, kind = self._table.column(name), filters.paging(parameter)
        if column and column.name not in self._equal and kind != "after" and _comparable(schema, column.schema):
            if column.refers:
                self._signature.free(name)
            is_all = "all" in schema.get("enum", ()) and "all" not in column.schema.get("enum", ())
            self._equal[column.name] = f'None if {use(name)} == "all" else {use(name)}' if is_all else use(name)
        elif kind and kind not in self._paging:
            self._signature.retype(name, "string" if kind == "after" else "integer")
            from_zero = kind == "page" and 0 in (schema.get("default"), schema.get("minimum"))
            self._paging[kind] = f"({use(name)} or 0) + 1" if from_zero else use(name)
        elif filters.is_search(parameter):
            self._steps.append(f"found = containing(found, {use(name)})")
        elif bound := filters.bound(parameter):
            end, stem = bound
            column = self._table.column(stem) or self._table.column(f"{stem}_at") or self._table.column(f"{stem}_date")
            if column and kind_of(schema) in _ORDERED and kind_of(schema) == kind_of(column.schema):
                self._steps.append(f"found = within(found, {self._table.fields[column.name]!r}, {end}={use(name)})")

    def _wrapper(self, schema: Schema, keys: tuple[str, ...] | None) -> str:
        """Return the rows under their keys, with those of the wrapper's counts and cursors that are understood."""
        if keys == ():
            return "shown" if self._paging else "found"
        asked = {snake(name): name for name, each in self._signature.parameters.items() if filters.paging(each)}
        entries = {}
        for name, part in schema.get("properties", {}).items():
            count = next((kind for kind, names in _COUNTS.items() if snake(name) in names), "")
            if keys and keys[0] == name:
                entries[name] = self._wrapper(part, keys[1:])
            elif "properties" in part:
                entries[name] = self._wrapper(part, None)
            elif count == "total":
                entries[name] = "len(found)"
            elif count == "more":
                entries[name], self._says_more = "more" if self._paging else "False", True
            elif count == "next" and "after" in self._paging:
                entries[name] = f"str(shown[-1].{self._table.fields[self._table.key]}) if more else None"
                self._says_more = True
            elif snake(name) in asked:
                entries[name] = self._signature.variables[asked[snake(name)]]
            elif len(part.get("enum", ())) == 1:
                entries[name] = literal(part["enum"][0])
        return "{" + ", ".join(f"{name!r}: {value}" for name, value in entries.items() if value != "{}") + "}"


def _comparable(asked: Schema, held: Schema) -> bool:
    kinds = [{kind_of(part.get("items", part)) for part in each.get("anyOf", [each])} for each in (asked, held)]
    return bool(kinds[0] & kinds[1] - {"object", None})
