"""A method as a tool: its schema from the signature and docstring, and its arguments checked against it."""

import copy
import inspect
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import localcontext
from functools import cached_property
from typing import Annotated, Any, TypeVar, get_type_hints, overload

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config
from pydantic.fields import FieldInfo
from pydantic_core import to_json
from typing_extensions import TypedDict

from sandbox.calls import Json
from sandbox.errors import InputError, suggest
from sandbox.world.values import ARITHMETIC

F = TypeVar("F", bound=Callable[..., Any])
_NESTED = frozenset((dict, list))


@overload
def tool(method: F, /) -> F: ...
@overload
def tool(
    *,
    read_only: bool = False,
    confirm: Sequence[str] | bool = False,
    name: str | None = None,
    schema: Mapping[str, Json] | None = None,
) -> Callable[[F], F]: ...
def tool(
    method: F | None = None,
    /,
    *,
    read_only: bool = False,
    confirm: Sequence[str] | bool = False,
    name: str | None = None,
    schema: Mapping[str, Json] | None = None,
) -> F | Callable[[F], F]:
    """Offer an app's method to the agent.

    Args:
        read_only: It changes nothing but incidental state.
        confirm: The user must first agree to a message that names these arguments' values, or with True to any.
        name: What the agent calls it, if not by the method's name.
        schema: Its parameters as a JSON Schema, instead of the signature's. It then gets them as plain JSON values.
    """
    if isinstance(method, str):
        raise InputError(f'give a tool its name by keyword: @tool(name="{method}").')
    if name is not None and not re.fullmatch(r"[\w.-]+", name):
        raise InputError(f'"{name}" cannot name a tool. Use letters, digits, "_", "-" and ".".')

    def mark(method: F) -> F:
        method.__dict__.update(_tool_read_only=read_only, _tool_name=name, _tool_schema=schema)
        if confirm is not False:
            named = () if confirm is True else (confirm,) if isinstance(confirm, str) else tuple(confirm)
            method.__dict__["_tool_confirm"] = named
        return method

    return mark if method is None else mark(method)


def by_name(tools: Iterable["Tool"]) -> dict[str, "Tool"]:
    found: dict[str, Tool] = {}
    for each in tools:
        if found.setdefault(each.name, each) is not each:
            raise InputError(f'two methods are both offered as the tool "{each.name}". Rename one.')
    return found


class BadArguments(Exception):
    """Arguments that do not fit a tool. Parameter names stand in backticks, so that noise can rename them."""


class Tool:
    """One tool of one app."""

    def __init__(self, name: str, function: Callable[..., Any], read_only: bool) -> None:
        self.name: str = getattr(function, "_tool_name", None) or name
        self.function = function
        self.read_only = read_only
        self.confirm: tuple[str, ...] | None = getattr(function, "_tool_confirm", None)
        """The arguments whose values the user must agree to. None if there is no need to ask."""
        self._given = None
        if (schema := getattr(function, "_tool_schema", None)) is not None:
            from sandbox.world.json_schema import GivenSchema

            self._given = GivenSchema(self.name, schema, function)
        for each in self.confirm or ():
            if each not in (known := self.schema["function"]["parameters"]["properties"]):
                raise InputError(f'{name} has no parameter "{each}" to confirm.{suggest(each, known)}')

    @cached_property
    def schema(self) -> dict[str, Json]:
        """The tool in OpenAI's shape. It is shared: do not change it."""
        if self._given:
            parameters = self._given.parameters
        else:
            parameters = self._adapter.json_schema()
            parameters = _tidy(parameters, parameters.get("$defs", {}), ())
            parameters.setdefault("required", [])
        function = {"name": self.name, "description": self._docstring[0], "parameters": parameters}
        return {"type": "function", "function": function}

    def bind(self, arguments: dict[str, Json], context: object) -> dict[str, Any]:
        """Return the arguments as the function's own types, under the agent's names for them, or raise BadArguments."""
        if not _NESTED.isdisjoint(map(type, arguments.values())):
            arguments = copy.deepcopy(arguments)  # the tool may change what it gets, and the call is on record
        if self._given:
            causes = [self._unknown(name) for name in self._given.unknown(arguments)] or self._given.causes(arguments)
            if not causes:
                return dict(arguments)
        else:
            try:
                bound: dict[str, Any] = self._validate(arguments, context=context)
            except ValidationError as invalid:
                causes = [self._cause(error) for error in invalid.errors()[:20]]
            else:
                return {self._aliases.get(name, name): bound[name] for name in bound} if self._aliases else bound
        parameters = self.schema["function"]["parameters"]
        optional = parameters["properties"].keys() - parameters["required"]
        # Many models write null for a parameter that they mean to leave out.
        given = {name: value for name, value in arguments.items() if value is not None or name not in optional}
        if len(given) < len(arguments):
            return self.bind(given, context)
        raise BadArguments(f"`{self.name}` was not run. " + " ".join(list(dict.fromkeys(causes))[:5]))

    def run(self, app: Any, arguments: dict[str, Any]) -> str:
        """Call the function and return the tool message's text."""
        return to_json(self.call(app, arguments), inf_nan_mode="null").decode()

    def call(self, instance: Any, arguments: dict[str, Any]) -> Any:
        if self._aliases:
            variables = {alias: name for name, alias in self._aliases.items()}
            arguments = {variables.get(name, name): value for name, value in arguments.items()}
        return self.function(instance, **arguments)

    def parameters(self) -> list[inspect.Parameter]:
        """Return the parameters that the agent fills in."""
        found = list(inspect.signature(self.function).parameters.values())[1:]
        return [each for each in found if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]

    @cached_property
    def _validate(self) -> Callable[..., Any]:
        return self._adapter.validator.validate_python

    @cached_property
    def _docstring(self) -> tuple[str, dict[str, str]]:
        import docstring_parser

        parsed = docstring_parser.parse(inspect.getdoc(self.function) or "")
        described = {each.arg_name: " ".join((each.description or "").split()) for each in parsed.params}
        return " ".join((parsed.description or "").split()), described

    @cached_property
    def _aliases(self) -> Mapping[str, str]:
        """The agent's name for each parameter that Python cannot call so, such as `from`."""
        if self._given:
            return self._given.aliases
        aliases = {name: FieldInfo.from_annotation(annotation).alias for name, annotation in self._fields.items()}
        return {name: alias for name, alias in aliases.items() if alias}

    @cached_property
    def _fields(self) -> dict[str, Any]:
        hints = get_type_hints(self.function, include_extras=True)
        fields: dict[str, Any] = {}
        for each in self.parameters():
            annotation = hints.get(each.name, Any)
            if isinstance(each.default, FieldInfo):
                annotation = Annotated[annotation, each.default]
            elif each.default is not each.empty:
                annotation = Annotated[annotation, Field(default=each.default)]
            if description := self._docstring[1].get(each.name):
                annotation = Annotated[annotation, Field(description=description)]
            fields[each.name] = annotation
        return fields

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        arguments: Any = TypedDict(self.name, self._fields)  # type: ignore[misc]
        return TypeAdapter(with_config(ConfigDict(extra="forbid", allow_inf_nan=False))(arguments))

    def _cause(self, error: Any) -> str:
        first, *rest = (str(part)[:100] for part in error["loc"] or ("",))
        where = f"`{first}`" + "".join(f".{part}" for part in rest)
        if error["type"] == "extra_forbidden" and not rest:
            return self._unknown(first)
        if error["type"] == "missing":
            return f"{where} is required."
        return f"{where}: {error['msg'].removeprefix('Value error, ')}."

    def _unknown(self, name: str) -> str:
        known = self.schema["function"]["parameters"]["properties"]
        takes = ", ".join(f"`{each}`" for each in known) or "none"
        return f"It has no parameter `{name[:100]}`; it takes {takes}." + suggest(name, known).replace('"', "`")


class DecimalTool(Tool):
    """A tool of an app that keeps amounts. Its sums do not follow the caller's decimal context."""

    def bind(self, arguments: dict[str, Json], context: object) -> dict[str, Any]:
        with localcontext(ARITHMETIC):
            return super().bind(arguments, context)

    def run(self, app: Any, arguments: dict[str, Any]) -> str:
        with localcontext(ARITHMETIC):
            return super().run(app, arguments)


def _tidy(schema: Json, definitions: dict[str, Json], within: tuple[str, ...]) -> Json:
    """Return the schema as model providers like it: no titles, no references, no `or null` on what is optional."""
    if not isinstance(schema, dict):
        return schema
    schema = {key: value for key, value in schema.items() if key not in ("title", "$defs")}
    if "$ref" in schema:
        name = schema.pop("$ref").rpartition("/")[2]
        target = {"type": "object"} if name in within else definitions[name]
        return _tidy(target | schema, definitions, (*within, name))
    if schema.get("default", ...) is None:
        del schema["default"]
        options = [option for option in schema.get("anyOf", ()) if option != {"type": "null"}]
        if len(options) == 1:
            del schema["anyOf"]
            return _tidy(options[0] | schema, definitions, within)
    types = {option.get("type") for option in schema.get("anyOf", [schema]) if isinstance(option.get("type"), str)}
    if isinstance(schema.get("default"), str) and types - {"null"} == {"number"}:
        with suppress(ValueError):
            schema["default"] = float(schema["default"])  # pydantic writes a Decimal as text
    for key, value in schema.items():
        if key == "properties":
            schema[key] = {name: _tidy(part, definitions, within) for name, part in value.items()}
        elif key in ("anyOf", "oneOf", "allOf", "prefixItems"):
            schema[key] = [_tidy(part, definitions, within) for part in value]
        elif key in ("items", "additionalProperties"):
            schema[key] = _tidy(value, definitions, within)
    return schema
