"""A tool's parameters, where its author gives them as a JSON Schema."""

import copy
import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import islice

from jsonschema import Draft202012Validator, SchemaError, validators
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from sandbox.calls import Json
from sandbox.errors import InputError


class GivenSchema:
    def __init__(self, tool: str, schema: Mapping[str, Json], method: Callable[..., object]) -> None:
        if not isinstance(schema, Mapping) or schema.get("type", "object") != "object":
            raise InputError(f'the schema of {tool} must be that of its parameters: {{"type": "object", ...}}.')
        self.parameters: dict[str, Json] = {"type": "object", "properties": {}, "required": [], **copy.deepcopy(schema)}
        kind = validators.validator_for(self.parameters, Draft202012Validator)
        resolver = Registry[Json]().resolver_with_root(DRAFT202012.create_resource(self.parameters))
        try:
            kind.check_schema(self.parameters)
            for reference in _references(self.parameters):
                resolver.lookup(reference)
        except SchemaError as error:
            raise InputError(f"the schema of {tool} is not valid at {error.json_path}: {error.message}") from None
        except Unresolvable as error:
            raise InputError(f'the schema of {tool} has the $ref "{error.ref}", which is not inside it.') from None
        self._validator = kind(self.parameters, registry=Registry())  # with none given, it would fetch
        self.aliases = self._fit(tool, method)
        """For a method's `from_` or `reply_to`, the schema's `from` or `reply-to`."""

    def unknown(self, arguments: Mapping[str, Json]) -> list[str]:
        return [] if self._takes_others else [name for name in arguments if name not in self.parameters["properties"]]

    def causes(self, arguments: Mapping[str, Json]) -> list[str]:
        causes = [f"`{name}` is required." for name in self.parameters["required"] if name not in arguments]
        for error in islice(self._validator.iter_errors(arguments), 20):
            if error.path:
                first, *rest = (str(part)[:100] for part in error.path)
                causes.append(f"`{first}`{''.join(f'.{part}' for part in rest)}: {error.message[:300]}.")
            elif list(error.schema_path) != ["required"]:
                causes.append(f"{error.message[:300]}.")
        return causes

    def _fit(self, tool: str, method: Callable[..., object]) -> dict[str, str]:
        """Refuse now a method that some valid call would crash."""
        _, *takes = inspect.signature(method).parameters.values()
        takes_any = any(each.kind is each.VAR_KEYWORD for each in takes)
        named = {each.name: each for each in takes if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)}
        self._takes_others = takes_any and bool(self.parameters.get("additionalProperties"))
        offered = {}
        for name in dict.fromkeys([*self.parameters["properties"], *self.parameters["required"]]):
            variable = next((each for each in (name, f"{name}_", re.sub(r"\W", "_", name)) if each in named), None)
            if not variable and not takes_any:
                raise InputError(f'the schema of {tool} has "{name}", and its method has no such parameter.')
            offered[variable or name] = name
        for name, each in named.items():
            if each.default is each.empty and offered.get(name) not in self.parameters["required"]:
                raise InputError(
                    f'the schema of {tool} does not require "{name}", so its method needs a default for it.'
                )
        return {variable: name for variable, name in offered.items() if variable != name}


def _references(schema: Json) -> Iterator[str]:
    if isinstance(schema, dict) and isinstance(schema.get("$ref"), str):
        yield schema["$ref"]
    for part in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
        yield from _references(part)
