"""The operations of an OpenAPI 3.0 or 3.1 document."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import openapi_pydantic as oas
from pydantic import ValidationError

from sandbox.calls import Json
from sandbox.importing.specs.names import is_id, singular, snake
from sandbox.importing.specs.operations import Action, LeftOut, Operation, Parameter, Role
from sandbox.importing.specs.results import listed
from sandbox.importing.specs.schemas import Schema, SpecFile, Unusable, as_object
from sandbox.importing.specs.tool_lists import role_by_name

_METHODS = ("get", "post", "put", "patch", "delete", "head", "options", "trace")
_ON_ONE: dict[str, Action] = {"get": "get", "put": "put", "patch": "update", "post": "update", "delete": "delete"}
_SEARCHES = ("find", "search", "list", "query", "filter")
# OpenAPI says to ignore parameters for these.
_SET_BY_CLIENTS = ("accept", "content-type", "authorization")
_NAMES_A_DEED = re.compile(r"\w+(\.\w+)+|(get|create|update|delete)[A-Z_-].*")
"""A path such as `/reminders.add` or `/createUser`."""
_VARIABLE = re.compile(r"\{([^{}]+)\}")


def read_openapi(document: Mapping[str, Json], source: SpecFile) -> Iterator[Operation | LeftOut]:
    paths = document.get("paths")
    for path, entry in paths.items() if isinstance(paths, dict) else ():
        try:
            item, base = source.follow(entry, source.uri)
        except Unusable as reason:
            yield LeftOut(path, str(reason))
            continue
        for method, node in item.items() if isinstance(item, dict) and not path.startswith("x-") else ():
            if method in _METHODS and isinstance(node, dict):
                yield _read(_Endpoint(source, base, method, path), node, item.get("parameters"))


def _read(endpoint: "_Endpoint", node: dict[str, Json], shared: Json) -> Operation | LeftOut:
    name = snake(f"{endpoint.method} {endpoint.path.replace('{', 'by ')}")
    tags: tuple[str, ...] = ()
    try:
        heading = oas.Operation.model_validate(
            {key: node.get(key) for key in ("operationId", "tags", "summary", "description")}
        )
        name, tags = heading.operationId or name, tuple(heading.tags or ())
        return endpoint.operation(name, heading, node, shared)
    except Unusable as reason:
        return LeftOut(name, str(reason), tags)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        where = ".".join(map(str, error["loc"]))
        return LeftOut(name, f"it is not valid OpenAPI: {invalid.title} {where}: {error['msg']}", tags)


class _Endpoint:
    """One method of one path."""

    def __init__(self, source: SpecFile, base: str, method: str, path: str) -> None:
        self.source, self.base, self.method, self.path = source, base, method, path
        self.segments = [each for each in re.sub(r"\.json$", "", path).split("/") if each]
        self._schemas: list[tuple[Json, str]] = []

    def operation(self, name: str, heading: oas.Operation, node: dict[str, Json], shared: Json) -> Operation:
        if self.method not in _ON_ONE:
            raise Unusable(f"a {self.method.upper()} request has no result to give")
        declared = [each for group in (shared, node.get("parameters")) if isinstance(group, list) for each in group]
        parameters = {each: Parameter(each, {"type": "string"}, True, "path") for each in _VARIABLE.findall(self.path)}
        parameters |= {each.name: each for each in map(self._parameter, declared) if each}
        for each in self._body(node["requestBody"]) if node.get("requestBody") else ():
            parameters.setdefault(each.name, each)
        result = self._result(node.get("responses"))
        role = self._role(list(parameters.values()), result)
        parents = {
            variable: singular(snake(before)) if "{" not in before else ""
            for before, segment in zip(["", *self.segments], self.segments, strict=False)
            for variable in _VARIABLE.findall(segment)
            if not (role and role.key == variable)
        }
        writes = role.action not in ("list", "get") if role else self.method != "get"
        origin = f"{self.method.upper()} {self.path}"
        description = _description(heading) or origin
        tags = tuple(heading.tags or ())
        return Operation(name, origin, description, writes, tuple(parameters.values()), result, role, parents, tags)

    def _role(self, parameters: Sequence[Parameter], result: Schema) -> Role | None:
        *above, last = self.segments or [""]
        if variable := _VARIABLE.fullmatch(last):
            return _on(above, _ON_ONE[self.method], variable[1])
        if "{" in last:
            return None
        if snake(last).partition("_")[0] in _SEARCHES and above and self.method in ("get", "post"):
            return _on(above, "list")
        if "{" not in self.path and _NAMES_A_DEED.fullmatch(last):
            return role_by_name(last, parameters)
        noun = singular(snake(last))
        if self.method == "post":
            return _on(self.segments, "create")
        is_plural = noun != snake(last)
        own_ids = (each for each in parameters if each.place != "path" and is_id(each.name))
        key = next((each for each in own_ids if "_" not in snake(each.name).removeprefix(f"{noun}_")), None)
        if self.method == "get" and (listed(result, noun) if result else is_plural):
            return _on(self.segments, "list")
        return _on(self.segments, "update" if self.method == "put" else _ON_ONE[self.method], key.name) if key else None

    def _parameter(self, node: Json) -> Parameter | None:
        parameter = oas.Parameter.model_validate(self._outline(node, self.base))
        place = parameter.param_in.value
        if place == "header" and parameter.name.lower() in _SET_BY_CLIENTS:
            return None
        holder = next(iter(parameter.content.values())).media_type_schema if parameter.content else None
        schema = self._schema(holder or parameter.param_schema)
        schema = schema | {"description": parameter.description} if parameter.description else schema
        return Parameter(parameter.name, schema, parameter.required or place == "path", place)

    def _body(self, node: Json) -> list[Parameter]:
        body = oas.RequestBody.model_validate(self._outline(node, self.base))
        media = _preferred(body.content, ("json", "form", "*/*", "text/", "xml", "yaml"))
        if media is None:
            if body.content:
                raise Unusable(f"its body is a file ({', '.join(body.content)})")
            return []
        schema = as_object(self._schema(media.media_type_schema))
        if "properties" not in schema:
            described = {"description": body.description} if body.description else {}
            return [Parameter("body", described | schema, body.required)]
        kept = "id" if self.method in ("put", "patch") and "{" not in self.path else None  # PUT /pets needs it
        fields = {name: part for name, part in schema["properties"].items() if name == kept or not part.get("readOnly")}
        return [Parameter(name, part, name in schema.get("required", ())) for name, part in fields.items()]

    def _result(self, responses: Json) -> Schema:
        codes = [code for code in responses if code.startswith("2")] if isinstance(responses, dict) else []
        codes = sorted(codes) or (["default"] if isinstance(responses, dict) and [*responses] == ["default"] else [])
        for code in codes:
            outline = self._outline(responses[code], self.base)
            response = oas.Response.model_validate({"description": ""} | outline if isinstance(outline, dict) else {})
            if media := _preferred(response.content or {}, ("json", "*/*", "")):
                named = (each.value for each in (media.examples or {}).values() if isinstance(each, oas.Example))
                shown = next((each for each in (media.example, *named) if each is not None), None)
                schema = self.source.result(*self._set_aside(media.media_type_schema))
                return schema if shown is None else schema | {"example": shown}
        return {}

    def _outline(self, node: Json, base: str, depth: int = 0) -> Json:
        """Follow the references of a parameter, body or response, and set its schemas aside under numbers.

        openapi-pydantic follows none, and refuses some valid schemas.
        """
        node, base = self.source.follow(node, base)
        if not isinstance(node, dict) or depth > 5:
            return node
        outline: dict[str, Any] = {}
        for key, value in node.items():
            if key == "schema":
                outline[key] = {"$ref": str(len(self._schemas))}
                self._schemas.append((value, base))
            elif key in ("example", "value"):
                outline[key] = value
            elif key not in ("headers", "links", "encoding") and not key.startswith("x-"):
                outline[key] = self._outline(value, base, depth + 1)
        return outline

    def _schema(self, held: oas.Reference | oas.Schema | None) -> Schema:
        return self.source.schema(*self._set_aside(held))

    def _set_aside(self, held: oas.Reference | oas.Schema | None) -> tuple[Json, str]:
        return self._schemas[int(held.ref)] if isinstance(held, oas.Reference) else (None, self.base)


def _on(collection: Sequence[str], action: Action, key: str = "") -> Role | None:
    noun = next((singular(snake(each)) for each in reversed(collection) if "{" not in each), "")
    return Role(action, noun, tuple(_VARIABLE.sub("{}", each) for each in collection), key) if noun else None


def _preferred(content: Mapping[str, oas.MediaType], kinds: Sequence[str]) -> oas.MediaType | None:
    return next((media for kind in kinds for name, media in content.items() if kind in name), None)


def _description(heading: oas.Operation) -> str:
    """Return the summary and the first paragraph. The rest is mostly about HTTP, and would fill every prompt."""
    summary, first = (heading.summary or "").strip(), (heading.description or "").strip().partition("\n\n")[0]
    if not summary or first.lower().startswith(summary.lower().rstrip(".")):
        return first
    return f"{summary.rstrip('.')}.\n\n{first}".strip()
