"""A tool's parameters, as its method's body comes to use them."""

from dataclasses import replace

from sandbox.importing.specs.names import field_names, snake
from sandbox.importing.specs.operations import Operation
from sandbox.importing.specs.schemas import kind_of

_CREDENTIALS = ("api_key", "apikey", "access_token")


class Signature:
    def __init__(self, operation: Operation) -> None:
        self.parameters = {each.name: each for each in operation.parameters}
        self.variables = field_names(self.parameters)
        self._used: set[str] = set()

    @property
    def unused(self) -> list[str]:
        """The parameters that change nothing so far, apart from headers and credentials."""
        own = (name for name, each in self.parameters.items() if each.place not in ("header", "cookie"))
        return [name for name in own if name not in self._used and snake(name) not in _CREDENTIALS]

    def use(self, name: str) -> str:
        self._used.add(name)
        return self.variables[name]

    def always_given(self, variable: str) -> bool:
        found = (each for name, each in self.parameters.items() if self.variables[name] == variable)
        return any(each.needed or "default" in each.schema for each in found)

    def retype(self, name: str, kind: str) -> None:
        """Give a parameter the type of the id or count that it is. Sources often differ between their operations."""
        old = self.parameters[name]
        if kind_of(old.schema) != kind:
            described = {"description": old.schema["description"]} if "description" in old.schema else {}
            self.parameters[name] = replace(old, schema={"type": kind} | described)

    def require(self, name: str) -> None:
        self.parameters[name] = replace(self.parameters[name], required=True)
        self.drop(name, "default", "nullable")

    def free(self, name: str) -> None:
        """Let a parameter take the ids that a table issues, which do not have the source's form."""
        self.drop(name, "pattern", "minLength", "maxLength", "maximum", "enum")

    def drop(self, name: str, *keywords: str) -> None:
        old = self.parameters[name]
        self.parameters[name] = replace(old, schema={key: old.schema[key] for key in old.schema if key not in keywords})
