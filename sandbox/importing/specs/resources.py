"""Which operations share a table, and how its rows are told apart."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sandbox.importing.specs.names import is_id, snake
from sandbox.importing.specs.operations import Operation, Role
from sandbox.importing.specs.results import Held, listed, single, wraps
from sandbox.importing.specs.schemas import Schema


class Use(NamedTuple):
    """An operation on a resource."""

    operation: Operation
    role: Role

    @property
    def held(self) -> Held:
        result, noun = self.operation.result, self.role.noun
        return (listed(result, noun) or Held((), {})) if self.role.action == "list" else single(result, noun)

    def inputs(self) -> Iterator["Input"]:
        """Yield the values that a write would store."""
        own = [each for each in self.operation.parameters if each.name not in (*self.operation.parents, self.role.key)]
        body = [each for each in own if each.place == "body"]
        if len(body) == 1 and wraps(body[0].name, self.role.noun) and "properties" in body[0].schema:
            wrapper = body[0].schema
            for name, part in wrapper["properties"].items():
                if not part.get("readOnly"):
                    yield Input(name, part, name in wrapper.get("required", ()), body[0].name)
        else:
            stored = body or [each for each in own if each.place == "query"]
            yield from (Input(each.name, each.schema, each.required) for each in stored)


class Input(NamedTuple):
    name: str
    schema: Schema
    required: bool
    wrapper: str = ""
    """The parameter that holds it, in a body such as `{ticket: {subject: ...}}`."""

    @property
    def field(self) -> str:
        return self.name.removeprefix("new_") or self.name


@dataclass(eq=False)
class ApiResource:
    noun: str
    uses: list[Use] = field(default_factory=list)

    def doing(self, *actions: str) -> list[Use]:
        return [use for action in actions for use in self.uses if use.role.action == action]

    @property
    def row(self) -> Schema:
        """A row as the source shows it: by a read if there is one, since a write may return only a receipt."""
        rows = (use.held.row for use in self.doing("get", "list", "create", "put", "update"))
        return next((row for row in rows if "properties" in row), {})

    @property
    def field_names(self) -> list[str]:
        written = (each.field for use in self.doing("create", "put") for each in use.inputs())
        return list(dict.fromkeys([*self.row.get("properties", ()), *written]))

    def field_for(self, key: str) -> str:
        """Return the field that a parameter such as `petId` or `issue_number` stands for."""
        names = {snake(name): name for name in self.field_names}
        wanted = snake(key)
        short = wanted.removeprefix(f"{self.noun}_").removeprefix(f"{self.noun.rpartition('_')[2]}_")
        choices = [wanted, short, f"{self.noun}_{short}"]
        if self.noun.endswith(wanted):
            choices += ["name", "slug", "id"]
        elif is_id(key) and "_" not in short:
            choices.append("id")
        objects = [name for name, part in self.row.get("properties", {}).items() if part.get("type") == "object"]
        found = (names[each] for each in choices if each in names and names[each] not in objects)
        return next(found, "id" if short == "id" else key)


def find_resources(operations: Sequence[Operation]) -> list[ApiResource]:
    """Group the operations that read and write one kind of row. The rest belong to no resource."""
    families: dict[Hashable, ApiResource] = {}
    for operation in operations:
        if role := operation.role:
            families.setdefault(role.family, ApiResource(role.noun)).uses.append(Use(operation, role))
    # An issue's `blocked_by` lists issues. It is a link between rows, and no kind of row.
    owners = {each.row["title"]: each.noun for each in families.values() if each.doing("get") and "title" in each.row}
    own = [
        each
        for each in families.values()
        if each.doing("get") or owners.get(each.row.get("title"), each.noun) == each.noun
    ]
    merged: dict[tuple[str, str], ApiResource] = {}
    by_noun: dict[str, list[ApiResource]] = defaultdict(list)
    # `/customers/{id}/invoices` joins `/invoices/{id}`, but two kinds of comment keep a table each.
    for family in sorted(own, key=lambda family: not family.doing("get", "update", "put", "delete")):
        kind, namesakes = (family.noun, family.row.get("title", "")), by_noun[family.noun]
        if kind not in merged and len(namesakes) == 1 and _could_be(family, namesakes[0]):
            merged[kind] = namesakes[0]
        if kind not in merged:
            namesakes.append(merged.setdefault(kind, ApiResource(family.noun)))
        merged[kind].uses += family.uses
    resources = [resource for namesakes in by_noun.values() for resource in namesakes]
    for resource in resources:
        resource.uses = [use for use in resource.uses if _fits(use, resource)]
    order = {operation.name: at for at, operation in enumerate(operations)}
    return sorted(filter(_has_state, resources), key=lambda each: min(order[use.operation.name] for use in each.uses))


def _could_be(family: ApiResource, other: ApiResource) -> bool:
    """Say whether a family without rows of its own shows nothing that the other's rows lack."""
    return not family.doing("get") and set(family.row.get("properties", ())) <= set(other.field_names)


def _fits(use: Use, resource: ApiResource) -> bool:
    """Tell a true create or update from an action that has the same form, such as attaching labels."""
    action, result = use.role.action, use.operation.result
    if action == "get":
        return result.get("type") in ("object", None) and not listed(result, resource.noun)
    if action in ("list", "delete"):
        return True
    inputs = list(use.inputs())
    if len(inputs) == 1 and (inputs[0].name == "body" or wraps(inputs[0].name, resource.noun)):
        return inputs[0].schema.get("type") == "string"
    return result.get("type") != "array" if action == "create" else bool(inputs) or action == "put"


def _has_state(resource: ApiResource) -> bool:
    """Say whether there are rows that can be read back, and that hold more than their id."""
    reads, writes = resource.doing("get", "list"), resource.doing("create", "put", "update")
    if reads and writes:
        return True
    if resource.doing("create", "put") and resource.doing("update", "delete"):
        return True
    shown = resource.row.get("properties", {})
    has_id = any(is_id(name) and "_" not in snake(name).removeprefix(f"{resource.noun}_") for name in shown)
    by_key = any(resource.field_for(use.role.key) in shown for use in resource.doing("get"))
    return bool(reads) and (bool(resource.doing("delete")) or (len(shown) > 1 and (has_id or by_key)))
