"""One operation as the body of a method."""

from collections.abc import Collection, Mapping

from sandbox.importing.specs.listing import Listing
from sandbox.importing.specs.names import field_names
from sandbox.importing.specs.operations import Operation
from sandbox.importing.specs.quoting import literal, shortened
from sandbox.importing.specs.resources import Use
from sandbox.importing.specs.schemas import example
from sandbox.importing.specs.signature import Signature
from sandbox.importing.specs.tables import AppPlan, Column, TablePlan


class MethodBody:
    """The statements of one tool. In them, `where` and `values` give an expression for each of some fields."""

    def __init__(self, operation: Operation, plan: AppPlan) -> None:
        self.operation, self._plan = operation, plan
        self.signature = Signature(operation)
        self.lines: list[str] = []
        self.returns = "Any"
        self.ignored: list[str] = []
        self._check_parents()
        if operation.name in plan.uses:
            result = self._on_table(*plan.uses[operation.name])
            self.ignored = self.signature.unused
        elif operation.writes:
            result = self._request(plan.requests[operation.name])
        else:
            shown = example(operation.result)
            result = literal({} if shown is None else shortened(shown))
        self.lines.append(f"return {result}")

    def _check_parents(self) -> None:
        """Each parent must exist, and lie under those before it. A row that is looked up says itself where it lies."""
        operation, signature = self.operation, self.signature
        table, use = self._plan.uses.get(operation.name, (None, None))
        looks_up = table and use and not table.adds(use)
        for at, name in enumerate(operation.parents):
            if parent := self._plan.parent(operation, name):
                signature.retype(name, parent.key_type)
                signature.free(name)
                where = {parent.key: signature.use(name)}
                for above in () if looks_up else list(operation.parents)[:at]:
                    column = parent.column(self._plan.place(parent, operation, above))
                    if column and column.required:
                        where.setdefault(column.name, signature.use(above))
                self.lines.append(_found(parent, where))

    def _on_table(self, table: TablePlan, use: Use) -> str:
        where = {
            self._plan.place(table, use.operation, name): self.signature.use(name) for name in use.operation.parents
        }
        if column := table.found_by(use):
            if column.name in (table.key, table.unique):
                self.signature.retype(use.role.key, column.schema["type"])
            self.signature.require(use.role.key)
            if column.name == table.key and table.issued:
                self.signature.free(use.role.key)
            where = {column.name: self.signature.use(use.role.key)} | where
        if use.role.action == "list":
            listing = Listing(table, use, self.signature, where)
            self.lines += listing.lines
            self.returns = "dict[str, Any]" if use.held.keys else f"list[{table.class_name}]"
            return listing.result
        result, self.returns = self._on_row(table, use, where), table.class_name
        for wrapper in use.held.keys:
            result, self.returns = f"{{{wrapper!r}: {result}}}", f"dict[str, {self.returns}]"
        return result

    def _on_row(self, table: TablePlan, use: Use, where: Mapping[str, str]) -> str:
        if use.role.action == "create":
            return self._create(table, use, where)
        if table.adds(use):
            values = self._values(table, use, where)
            self.lines.append(f"found = matching({table.rows}, {table.keywords(where)})")
            self.lines.append(f"row = found[0] if found else {self._add(table, {**where, **values})}")
            return self._update(table, values)
        found = _found(table, where)
        if use.role.action == "get":
            return found
        self.lines.append(f"row = {found}")
        if use.role.action == "delete":
            return f"{table.rows}.remove(row.{table.fields[table.key]})"
        return self._update(table, self._values(table, use, ()))

    def _values(self, table: TablePlan, use: Use, settled: Collection[str]) -> dict[str, str]:
        """Return what a write stores, after checking the rows that it points to."""
        values: dict[str, str] = {}
        for each in use.inputs():
            column = table.column(each.field)
            if not column or column.name in values or column.name in settled:
                continue
            if each.wrapper:
                self.signature.require(each.wrapper)
                inner = field_names(self.signature.parameters[each.wrapper].schema["properties"])
                values[column.name] = f"{self.signature.use(each.wrapper)}.{inner[each.name]}"
            else:
                values[column.name] = self.signature.use(each.name)
                if column.name in (table.key, table.unique):
                    self.signature.retype(each.name, column.schema["type"])
                if not table.adds(use):  # a default would undo the field at every update
                    self.signature.drop(each.name, "default")
                elif column.name == table.chosen:
                    self.signature.require(each.name)
            self._check_target(column, values[column.name])
        return values

    def _create(self, table: TablePlan, use: Use, where: Mapping[str, str]) -> str:
        # New rows match gold's whatever their issued ids, so an id that a caller could choose would go unchecked.
        values = {**where, **self._values(table, use, [*where, table.key] if table.issued else where)}
        if table.chosen and not self.signature.always_given(values[table.chosen]):
            self._refuse(f"{values[table.chosen]} is None", f"Give its {table.chosen}.")
        if table.key in values:
            self._refuse(f"{values[table.key]} in {table.rows}", f"That {table.key} is taken.")
        if table.unique:
            same = table.keywords({**where, table.unique: values[table.unique]})
            self._refuse(f"matching({table.rows}, {same})", f"That {table.unique} is taken.")
        return self._add(table, values)

    def _add(self, table: TablePlan, values: Mapping[str, str]) -> str:
        stamps = {name: "self.now" for name, column in table.columns.items() if column.stamp}
        return f"{table.rows}.add({self._arguments(table, {**values, **stamps})})"

    def _update(self, table: TablePlan, values: dict[str, str]) -> str:
        key = f"row.{table.fields[table.key]}"
        if table.key in values:
            self._refuse(f"{values.pop(table.key)} not in (None, {key})", f"Its {table.key} cannot be changed.")
        stamps = {name: "self.now" for name, column in table.columns.items() if column.stamp == "updated"}
        arguments = self._arguments(table, values | stamps)
        return f"{table.rows}.update({key}, {arguments})" if arguments else "row"

    def _request(self, table: TablePlan) -> str:
        values = {name: self.signature.use(name) for name in table.columns if name != table.key}
        for name, value in values.items():
            if name not in self.operation.parents or not self._plan.parent(self.operation, name):
                self._check_target(table.columns[name], value)
        self.returns = table.class_name
        return self._add(table, values)

    def _check_target(self, column: Column, value: str) -> None:
        if not column.refers:
            return
        if column.name in self.signature.parameters:
            self.signature.free(column.name)
        if column.schema.get("type") == "array":
            self.lines += [f"for each in {value} or ():", f"    {column.refers.rows}.require(each)"]
        elif self.signature.always_given(value):
            self.lines.append(f"{column.refers.rows}.require({value})")
        else:
            self.lines += [f"if {value} is not None:", f"    {column.refers.rows}.require({value})"]

    def _refuse(self, condition: str, message: str) -> None:
        self.lines += [f"if {condition}:", f"    raise ToolError({message!r})"]

    def _arguments(self, table: TablePlan, values: Mapping[str, str]) -> str:
        """Return keyword arguments, with those that may have been left out inside `given`."""
        sure = {name: each for name, each in values.items() if each == "self.now" or self.signature.always_given(each)}
        unsure = {name: each for name, each in values.items() if name not in sure}
        parts = (table.keywords(sure), f"**given({table.keywords(unsure)})" if unsure else "")
        return ", ".join(filter(None, parts))


def _found(table: TablePlan, where: Mapping[str, str]) -> str:
    """Return the expression that gives a row, or refuses the call."""
    if list(where) == [table.key]:
        return f"{table.rows}.require({where[table.key]})"
    return f"one({table.rows}, {table.noun.replace('_', ' ')!r}, {table.keywords(where)})"
