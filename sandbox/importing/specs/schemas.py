"""A source's JSON Schemas, reduced to a few known keywords with no references and no `allOf`.

Nothing else of a schema gets further, so no extension keyword can ask the code generator for an import or a call.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from pydantic_core import SchemaError, SchemaValidator, core_schema
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable

from sandbox.calls import Json
from sandbox.errors import InputError
from sandbox.reading import read_documents

Schema = dict[str, Any]
SCALARS = {"string": (str,), "integer": (int,), "number": (int, float), "boolean": (bool,)}
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_LIMITS = {
    "string": ("minLength", "maxLength"),
    "array": ("minItems", "maxItems"),
    "integer": _BOUNDS,
    "number": _BOUNDS,
}
_NOTES = {"description": str, "title": str, "readOnly": bool, "writeOnly": bool, "nullable": bool, "example": object}
_DEEPEST = 6
_DEEPEST_RESULT = 4


class Unusable(Exception):
    """Why one operation cannot be a tool."""


class SpecFile:
    """A document, and the files in its folder that its references lead to."""

    def __init__(self, data: Json, path: Path) -> None:
        self._folder = path.resolve().parent
        self.uri = path.resolve().as_uri()
        self._files: Registry[Json] = Registry().with_resource(self.uri, Resource.opaque(data))
        self._plain: dict[tuple[str, int], Schema] = {}

    def follow(self, node: Json, base: str) -> tuple[Json, str]:
        """Return what a node stands for, and that thing's address."""
        seen = set()
        while isinstance(node, dict) and isinstance(reference := node.get("$ref"), str):
            if (base := urljoin(base, reference)) in seen:
                raise Unusable(f"the $ref {reference} leads only to itself")
            seen.add(base)
            self._open(urldefrag(base).url, reference)
            try:
                target = self._files.resolver().lookup(base).contents
            except (Unresolvable, TypeError, ValueError):
                raise Unusable(f"the $ref {reference} leads nowhere") from None
            beside = {key: value for key, value in node.items() if key != "$ref"}
            node = target | beside if isinstance(target, dict) else target
        return node, base

    def _open(self, uri: str, reference: str) -> None:
        if uri in self._files:
            return
        address = urlsplit(uri)
        if address.scheme != "file" or address.netloc:
            raise Unusable(f"the $ref {reference} is remote, and is not fetched")
        path = Path(unquote(address.path)).resolve()
        if not path.is_relative_to(self._folder):
            raise Unusable(f"the $ref {reference} is outside the spec's folder, and is not read")
        try:
            data = next((document.data for document in read_documents(path)), None)
        except InputError as error:
            raise Unusable(f"the $ref {reference} cannot be read: {error}") from None
        self._files = self._files.with_resource(uri, Resource.opaque(data))

    def schema(self, node: Json, base: str, within: tuple[str, ...] = (), depth: int = 0) -> Schema:
        """Reduce a schema. Where it holds itself, or is very deep, any object will do."""
        if not isinstance(node, dict):
            return {}
        if not isinstance(node.get("$ref"), str):
            return self._reduced(node, base, within, depth)
        target, address = self.follow({"$ref": node["$ref"]}, base)
        if address in within:
            return {"type": "object"} if "properties" in target or "allOf" in target else {}
        if (address, depth) not in self._plain:
            name = unquote(address.rpartition("/")[2]).removesuffix(".yaml").removesuffix(".json")
            self._plain[address, depth] = self.schema(target, address, (*within, address), depth) | {"title": name}
        return _checked(self._plain[address, depth] | _notes(node), node.get("default"))

    def result(self, node: Json, base: str) -> Schema:
        """Reduce a result's schema, less deeply: in a large API, each kind of row leads to all the others."""
        return as_object(self.schema(node, base, depth=_DEEPEST - _DEEPEST_RESULT))

    def _reduced(self, node: Schema, base: str, within: tuple[str, ...], depth: int) -> Schema:
        def parts(keyword: str) -> list[Schema]:
            return [self.schema(part, base, within, depth) for part in _listed(node.get(keyword))]

        kinds = [kind for kind in _listed(node.get("type")) if isinstance(kind, str)]
        if len(kinds) > 1:
            options = [self._reduced(node | {"type": kind}, base, within, depth) for kind in kinds]
            return _checked(either(options) | _notes(node), node.get("default"))
        own = _keywords(node, kinds[0] if kinds else None)
        if own.get("type") == "array":
            own["items"] = self.schema(node.get("items"), base, within, depth)
        elif own.get("type") == "object" and depth < _DEEPEST:
            if isinstance(properties := node.get("properties"), dict) and properties:
                own["properties"] = {
                    key: self.schema(part, base, within, depth + 1) for key, part in properties.items()
                }
            elif values := self.schema(node.get("additionalProperties"), base, within, depth + 1):
                own["additionalProperties"] = values
        for part in parts("allOf"):
            own = _both(part, own)
        if options := parts("oneOf") + parts("anyOf"):
            union = either(_both(own, option) for option in options)
            own = as_object(union) if "properties" in own else union
        return _checked(own | _notes(node), node.get("default"))


def either(options: Iterable[Schema]) -> Schema:
    """Return a schema that takes what any of these takes."""
    flat = [each for option in options for each in option.get("anyOf", [option])]
    kept: list[Schema] = []
    for option in flat:
        kind = option.get("type")
        if kind is None:
            return {}
        at = next((at for at, other in enumerate(kept) if other["type"] == kind), None)
        if kind in SCALARS and at is not None:
            same = {key: value for key, value in kept[at].items() if key in option and option[key] == value}
            if "enum" in option and "enum" in kept[at]:
                same["enum"] = list(dict.fromkeys([*kept[at]["enum"], *option["enum"]]))
            kept[at] = same
        elif kind != "null" and not any(_same(option, other) for other in kept):
            kept.append(option)
    union = kept[0] if len(kept) == 1 else {"anyOf": kept} if kept else {}
    return union | {"nullable": True} if any(option["type"] == "null" for option in flat) else union


def as_object(schema: Schema) -> Schema:
    """Return one object with the properties of all the objects in a union."""
    options = [option for option in schema.get("anyOf", ()) if "properties" in option]
    if not options:
        return schema
    names = dict.fromkeys(name for option in options for name in option["properties"])
    versions = {name: [each["properties"][name] for each in options if name in each["properties"]] for name in names}
    properties = {name: _notes(parts[0]) | either(parts) for name, parts in versions.items()}
    required = [name for name in names if all(name in option.get("required", ()) for option in options)]
    return _notes(schema) | {"type": "object", "properties": properties, "required": required}


def bare(schema: Schema) -> Schema:
    """Return only what decides which values fit, and which model holds them."""
    kept = {key: value for key, value in schema.items() if key not in _NOTES}
    if "properties" in kept:
        kept["title"] = schema.get("title")
        kept["properties"] = {name: bare(part) for name, part in kept["properties"].items()}
    if "anyOf" in kept:
        kept["anyOf"] = [bare(option) for option in kept["anyOf"]]
    return kept | {key: bare(kept[key]) for key in ("items", "additionalProperties") if key in kept}


def kind_of(schema: Schema) -> str | None:
    return schema.get("format") or schema.get("type")


def example(schema: Schema) -> Json:
    """Return the documented example, or one put together from those of its parts."""
    if "example" in schema or "default" in schema:
        return schema.get("example", schema.get("default"))
    if "enum" in schema:
        return schema["enum"][0]
    if "anyOf" in schema:
        return example(schema["anyOf"][0])
    if schema.get("type") == "array":
        return [item] if (item := example(schema["items"])) else []
    if "properties" in schema:
        return {name: value for name, part in schema["properties"].items() if (value := example(part)) is not None}
    return None


def _same(one: Schema, other: Schema) -> bool:
    return one.get("title") == other.get("title") and one["type"] == other["type"] and bare(one) == bare(other)


def _listed(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _notes(node: Schema) -> Schema:
    notes = {key: node[key] for key, kind in _NOTES.items() if isinstance(node.get(key), kind) and key in node}
    examples = node.get("examples")
    return notes | {"example": examples[0]} if isinstance(examples, list) and examples else notes


def _keywords(node: Schema, kind: str | None) -> Schema:
    """Return a schema's own type and limits."""
    values = [value for value in _listed(node.get("enum", node.get("const"))) if value is not None]
    if kind not in (*SCALARS, "object", "array", "null"):
        # Tool schemas written by hand often have Python's names for types.
        named = {"str": "string", "int": "integer", "float": "number", "bool": "boolean", "dict": "object"}
        fitting = (name for name, types in SCALARS.items() if values and all(type(each) in types for each in values))
        implied = "object" if "properties" in node else "array" if "items" in node else next(fitting, None)
        kind = named.get(kind or "", implied)
    own: Schema = {"type": kind} if kind else {}
    if required := [name for name in _listed(node.get("required")) if isinstance(name, str)]:
        own["required"] = required
    if kind in ("string", "integer") and (values := [each for each in values if type(each) in SCALARS[kind]]):
        return own | {"enum": list(dict.fromkeys(values))}
    if kind == "string" and node.get("format") in ("date", "date-time"):
        return own | {"format": node["format"]}
    own |= {key: node[key] for key in _LIMITS.get(kind or "", ()) if type(node.get(key)) in (int, float)}
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if node.get(exclusive) is True and bound in own:  # as OpenAPI 3.0 writes it
            own[exclusive] = own.pop(bound)
    if kind == "string" and isinstance(node.get("pattern"), str):
        with suppress(SchemaError):  # pydantic's expressions cannot look around
            SchemaValidator(core_schema.str_schema(pattern=node["pattern"]))
            own["pattern"] = node["pattern"]
    return own


def _checked(schema: Schema, default: Json) -> Schema:
    """Add a default if it is a plain value that fits."""
    fits = type(default) in SCALARS.get(schema.get("type", ""), ()) and default in schema.get("enum", [default])
    return schema | {"default": default} if fits and "format" not in schema else schema


def _both(first: Schema, second: Schema) -> Schema:
    if "anyOf" in first or "anyOf" in second:
        union, other = (first, second) if "anyOf" in first else (second, first)
        other = {key: value for key, value in as_object(other).items() if key != "anyOf"}
        return _notes(union) | either(_both(other, option) for option in union["anyOf"])
    if first.get("type") and second.get("type") not in (None, first["type"]):
        return second
    merged = first | second
    if "properties" in first and "properties" in second:
        ours, theirs = first["properties"], second["properties"]
        merged["properties"] = {name: _both(ours.get(name, {}), theirs.get(name, {})) for name in ours | theirs}
    if "required" in merged:
        merged["required"] = [*first.get("required", ()), *second.get("required", ())]
    return merged | {"items": first["items"]} if first.get("items") and not second.get("items") else merged
