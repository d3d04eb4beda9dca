"""An app's tables and parameters as a person would see them: nouns, fields and what points to what."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from sandbox.calls import Json
from sandbox.generate.derived import vocabulary
from sandbox.world.app import App, blueprint
from sandbox.world.row import Row, describe
from sandbox.world.table import Table
from sandbox.world.tool import Tool

Record = dict[str, Json]
"""A row as JSON."""
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\W\d_]+")
_LABELS = ("name", "full name", "title", "subject", "display name", "label", "summary", "headline", "username", "login")
_WEAK_LABELS = ("number", "code", "sku", "slug", "reference", "email", "description", "text")
_ADDRESSING = {"bcc", "cc", "from", "recipient", "recipients", "reply", "sender", "to"}
_ID_ENDINGS = ("id", "uuid", "key", "number", "ref")


def words_of(identifier: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(identifier))


def plural(noun: str) -> str:
    if re.search("[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return f"{noun}es" if re.search("(s|x|ch|sh)$", noun) else f"{noun}s"


@dataclass(frozen=True, eq=False)
class Field:
    """A field of a row, or a parameter of a tool, or a part of either."""

    path: tuple[str | int, ...]
    schema: Mapping[str, Json]
    required: bool
    target: str = ""
    """The table whose rows it points to."""

    @cached_property
    def name(self) -> str:
        return ".".join(part for part in self.path if isinstance(part, str))

    @cached_property
    def words(self) -> tuple[str, ...]:
        """Those of its own name. An item of a list goes by the singular."""
        *first, last = words_of(self.name.rpartition(".")[2]) or ("value",)
        return *first, (last.removesuffix("s") if self.path[-1] == 0 and not last.endswith(("ss", "us")) else last)

    @cached_property
    def kind(self) -> str:
        return "row" if self.target else vocabulary.kind_of(self.words, self.schema)

    @property
    def holds_a_person(self) -> bool:
        return self.kind == "person" or (self.kind == "name" and self.words[0] in vocabulary.PEOPLE)

    @property
    def stem(self) -> tuple[str, ...]:
        """Its words without the one that says that it is an id."""
        return self.words[:-1] if self.words[-1] in _ID_ENDINGS else self.words


@dataclass(frozen=True, eq=False)
class Resource:
    """One table."""

    table: str
    row: type[Row]
    noun: str
    key: Field
    issued: bool
    """Whether the table makes up its rows' keys."""
    fields: Mapping[str, Field]
    scope: tuple[str, ...]
    """The fields that say where a row lives and that most tools ask for, such as a workspace's name."""

    @cached_property
    def plural(self) -> str:
        written = " ".join(words_of(self.table))
        return written if written in ("people", "children", "staff") else plural(self.noun)

    @property
    def person(self) -> bool:
        return self.noun.split()[-1] in vocabulary.PEOPLE

    @cached_property
    def label(self) -> tuple[str, ...]:
        """The fields by which a person would name a row."""
        texts = {
            " ".join(each.words).removeprefix(f"{self.noun} "): name
            for name, each in self.fields.items()
            if each.schema.get("type") == "string" and each.kind not in ("row", "choice") and "." not in name
        }
        if {"first name", "last name"} <= texts.keys():
            return texts["first name"], texts["last name"]
        found = [texts[words] for words in (*_LABELS, *_WEAK_LABELS) if words in texts]
        return tuple(found[:1]) or (() if self.issued else (self.key.name,))

    @property
    def names(self) -> set[str]:
        """The words that stand for it in a tool's name."""
        return {*self.noun.split(), *self.plural.split(), *words_of(self.table)}

    def records(self, app: App) -> list[Record]:
        return [_as_json(row) for row in getattr(app, self.table)]

    def record(self, app: App, key: Json) -> Record:
        return _as_json(getattr(app, self.table)[key])

    def like(self, parameter: Field) -> Field | None:
        """Return the field that a parameter seems to stand for."""
        bare = parameter.words[parameter.words[0] == "new" :]
        spellings = (parameter.words, bare, parameter.stem, tuple(word for word in bare if word not in self.names))
        plain = [each for each in self.fields.values() if len(each.path) == 1]
        return next((each for words in spellings for each in plain if words in (each.words, each.stem) and words), None)


def resources_of(app: type[App]) -> dict[str, Resource]:
    found = {}
    for table, (store, parameters) in blueprint(app).stores.items():
        if store is Table:
            about, fields = describe(parameters[0], f"{app.name}.{table}"), row_fields(parameters[0])
            key = fields[about.row.model_fields[about.key].alias or about.key]
            fields |= _with_choices(fields, about.noun, app)
            scope = tuple(name for name in _scope_of(app) if name in fields and name != key.name)
            found[table] = Resource(table, about.row, about.noun, key, bool(about.shape.kind), fields, scope)
    return {table: _linked(each, app, found) for table, each in found.items()}


def row_fields(row: type[Row]) -> dict[str, Field]:
    schema = row.model_json_schema()
    return {each.name: each for each in _fields(schema, schema.get("$defs", {}), (), True)}


def parameters_of(tool: Tool) -> list[Field]:
    """Only the tool says whether a `to` is an address or a place."""
    function = tool.schema["function"]
    sends = re.search("(?i)mail|send|invit", f"{function['name']} {function['description']}")
    return [
        replace(each, schema={"format": "email", **each.schema}) if sends and {*each.words} <= _ADDRESSING else each
        for each in _fields(function["parameters"], {}, (), True)
    ]


def named_by(field: Field, resources: Mapping[str, Resource]) -> list[Resource]:
    """Return the tables whose key this is, going by its name: `invoice_id`, `sku`, or a field that points there."""
    stem = " ".join(field.stem)
    by_noun = [each for each in resources.values() if f" {stem}".endswith(f" {each.noun}")]
    by_noun += [each for each in resources.values() if stem == each.noun.split()[-1]]
    by_key = [each for each in resources.values() if not each.issued and each.key.words == field.words]
    twins = [other for each in resources.values() for other in each.fields.values() if other.stem == field.stem]
    return list(dict.fromkeys([*by_noun, *by_key, *(resources[each.target] for each in twins if each.target)]))


def nested(values: Mapping[Field, object]) -> dict[str, Json]:
    """Put values where their fields' paths lead."""
    whole: dict[str, Json] = {}
    for field, value in values.items():
        place: Json = whole
        for step, following in zip(field.path, [*field.path[1:], None], strict=True):
            made = value if following is None else [] if following == 0 else {}
            if isinstance(place, list):
                place[:] = place or [made]
                place = place[0]
            else:
                place = place.setdefault(step, made)
    return whole


@lru_cache(maxsize=32)
def _scope_of(app: type[App]) -> list[str]:
    """Return the texts that most tools demand, reading ones among them."""
    tools = blueprint(app).tools.values()
    demanded = [
        (each.name, tool.read_only)
        for tool in tools
        for each in parameters_of(tool)
        if each.required and each.kind in ("word", "unknown", "code", "username") and len(each.path) == 1
    ]
    counts = Counter(name for name, _ in demanded)
    return [name for name, count in counts.items() if count > max(2, len(tools) / 2) and (name, True) in demanded]


def _with_choices(fields: Mapping[str, Field], noun: str, app: type[App]) -> dict[str, Field]:
    """Return the text fields whose values only a tool's parameter lists, with those values."""
    tools = [tool for name, tool in blueprint(app).tools.items() if {noun, plural(noun)} & {*words_of(name)}]
    choices = {each.name: each.schema for tool in tools for each in parameters_of(tool) if each.kind == "choice"}
    return {
        name: replace(field, schema={**field.schema, "enum": choices[name]["enum"]})
        for name, field in fields.items()
        if name in choices and field.kind in ("word", "unknown") and choices[name]["type"] == "string"
    }


def _as_json(row: Row) -> Record:
    return row.model_dump(mode="json", by_alias=True, warnings=False)


def _linked(resource: Resource, app: type[App], resources: Mapping[str, Resource]) -> Resource:
    """Give each field that points to a row its target, from its `Ref` or else from its name."""
    refs = describe(resource.row, f"{app.name}.{resource.table}").shape.refs
    kinds = {info.alias or name: refs.get(name, ()) for name, info in resource.row.model_fields.items()}
    fields = dict(resource.fields)
    for name, field in fields.items():
        targets: Sequence[Resource] = []
        if field is not resource.key and field.kind in ("code", "count"):
            targets = [each for each in named_by(field, resources) if each is not resource or field.words[-1] == "id"]
        if field is not resource.key and (len(field.path) == 1 or field.path[1:] == (0,) or not targets):
            marked = [each for each in resources.values() if each.row.__name__ in kinds[str(field.path[0])]]
            targets = marked if marked and ("." not in name or field.words[-1] == "id") else targets
        if targets and targets[0].key.schema.get("type") == field.schema.get("type"):
            fields[name] = replace(field, target=targets[0].table)
    return replace(resource, fields=fields, scope=tuple(name for name in resource.scope if not fields[name].target))


def _fields(schema: Json, definitions: Json, path: tuple[str | int, ...], required: bool) -> Iterator[Field]:
    """Yield the plain values in a schema. Objects and lists are opened only where they have to be given."""
    schema = _resolved(schema, definitions)
    if required and len(path) < 4 and "properties" in schema:
        needed = schema.get("required") or list(schema["properties"])[: len(path) > 0]
        for name, part in schema["properties"].items():
            yield from _fields(part, definitions, (*path, name), name in needed)
    elif required and len(path) < 4 and schema.get("type") == "array":
        yield from _fields(schema.get("items", {}), definitions, (*path, 0), True)
    elif path and (required or schema.get("type") not in ("object", "array")):
        yield Field(path, {"type": "string", **schema}, required)


def _resolved(schema: Json, definitions: Json) -> dict[str, Json]:
    if not isinstance(schema, dict):
        return {}
    rest = {key: value for key, value in schema.items() if key not in ("$ref", "anyOf", "oneOf", "const", "$defs")}
    if "$ref" in schema:
        return _resolved(definitions[schema["$ref"].rpartition("/")[2]], definitions) | rest
    if options := [each for each in schema.get("anyOf") or schema.get("oneOf") or () if each.get("type") != "null"]:
        return _resolved(options[0], definitions) | rest
    if "const" in schema or "enum" in schema:
        rest["enum"] = [each for each in schema.get("enum") or [schema["const"]] if isinstance(each, str | int | float)]
    if isinstance(rest.get("type"), list):
        rest["type"] = next(each for each in (*rest["type"], "string") if each != "null")
    return rest
