"""The agent's view of the tools under noise and among distractors, and the way back to their true names."""

import json
import re
from collections.abc import Mapping, Sequence
from random import Random

from sandbox.calls import Call, Json, Result, failed
from sandbox.episode.base import Turn
from sandbox.episode.toolset import Toolset
from sandbox.errors import suggest
from sandbox.perturb.distractors import distractors
from sandbox.perturb.noise import Alias, aliases

UNOFFERED = "?"
"""Marks a name that the agent used though it is not on offer, so that it cannot pass for a true name."""
_NAME = re.compile(r"""(?<![\w])([`'"]?)([A-Za-z_]\w*(?:\.[a-z_]\w*)*)(?=(\(|: |[`'"])?)""")
_EXTRA = failed("refused", "This service is not set up on this device. Another tool may do what you need.")


class Disguise:
    """It is fixed for a rollout, and forks share it."""

    def __init__(
        self, names: Mapping[str, Alias], extra: Sequence[dict[str, Json]], schemas: Mapping[str, Json]
    ) -> None:
        self._aliases = names
        self._true = {alias.name: name for name, alias in names.items()}
        self._extra = {schema["function"]["name"]: schema for schema in extra}
        self._schemas = schemas
        self._toolsets: dict[Toolset, Toolset] = {}

    def tools(self, tools: Toolset) -> Toolset:
        if tools not in self._toolsets:
            schemas = [self._offered(schema["function"]) for schema in (*tools.schemas, *self._extra.values())]
            if self._extra:
                schemas.sort(key=lambda schema: schema["function"]["name"])  # or the last ones would be the distractors
            self._toolsets[tools] = Toolset(schemas)
        return self._toolsets[tools]

    def outward(self, call: Call) -> Call:
        """Return a true call as the agent must write it."""
        alias = self._aliases.get(call.name)
        if alias is None:
            return call
        arguments = {alias.parameters.get(name, name): value for name, value in call.arguments.items()}
        return Call(alias.name, arguments | dict([alias.added] if alias.added else []), call.id)

    def inward(self, call: Call, offered: Toolset | None = None) -> tuple[Call, Result | None]:
        """Return the agent's call under its true names, and its refusal if it must not run."""
        name = self._true.get(call.name)
        if name is None or (offered and call.name not in offered.by_name):
            hint = suggest(call.name, offered.by_name) if offered else ""
            refusal = failed("unknown_tool", f'There is no tool "{call.name[:200]}".{hint}')
            return Call(UNOFFERED + call.name, call.arguments, call.id), refusal
        alias = self._aliases[name]
        true = {alias.parameters.get(each, each): each for each in _parameters(self._schemas[name])}
        arguments = {true.get(key, UNOFFERED + key): value for key, value in call.arguments.items()}
        takes = ", ".join(f"`{each}`" for each in (*true, *(alias.added or ())[:1])) or "none"
        causes = [
            f"It has no parameter `{key[:100]}`; it takes {takes}."
            for key in call.arguments
            if key in alias.parameters and key not in true
        ]
        if alias.added:
            key, value = alias.added
            if arguments.pop(UNOFFERED + key, None) != value:
                arguments[UNOFFERED + key] = call.arguments.get(key)
                causes.append(f"`{key}` is required, with the value that its description gives.")
        if causes:
            return Call(name, arguments, call.id), failed(
                "invalid_arguments", f"`{call.name}` was not run. {causes[0]}"
            )
        # What is unknown under both names is left to the tool, which words that error in its own way.
        arguments = {
            key if key in true.values() else key.removeprefix(UNOFFERED): each for key, each in arguments.items()
        }
        return Call(name, arguments, call.id), _EXTRA if name in self._extra else None

    def reword(self, call: Call, result: Result) -> Result:
        """Return an error as it reads under the names on offer."""
        if result.error and result.content.startswith('{"error": {"type"'):
            message = json.loads(result.content)["error"]["message"]
            return failed(result.error, self._reworded(message, call.name))
        if result.error or result.content.startswith(('{"error"', "Error")):
            key, colon, rest = result.content.partition(":")
            return result._replace(content=key + colon + self._reworded(rest, call.name))
        return result

    def _offered(self, function: dict[str, Json]) -> dict[str, Json]:
        name = function["name"]
        alias = self._aliases[name]
        offered: dict[str, Json] = self._described(function, name) | {"name": alias.name}
        parameters = offered.get("parameters") or {"type": "object"}
        properties = {alias.parameters.get(key, key): part for key, part in parameters.get("properties", {}).items()}
        required = [alias.parameters.get(key, key) for key in parameters.get("required") or ()]
        if alias.added:
            properties[alias.added[0]] = {"type": "string", "description": f'Always pass "{alias.added[1]}".'}
            required.append(alias.added[0])
        offered["parameters"] = parameters | {"properties": properties, "required": required}
        return {"type": "function", "function": offered}

    def _described(self, schema: Json, tool: str) -> Json:
        """Reword every description in a schema."""
        if isinstance(schema, list):
            return [self._described(part, tool) for part in schema]
        if not isinstance(schema, dict):
            return schema
        return {
            key: self._reworded(part, tool)
            if key == "description" and isinstance(part, str)
            else self._described(part, tool)
            for key, part in schema.items()
        }

    def _reworded(self, text: str, tool: str) -> str:
        """Replace the names in a text. A name that is also a plain word must be quoted or called to count as one."""
        parameters = self._aliases[tool].parameters if tool in self._aliases else {}
        own = _parameters(self._schemas.get(tool, {}))

        def offered(name: str, quote: str, after: str) -> str:
            marked = (quote and after == quote) or after == "(" or "_" in name or not name[1:].islower()
            if name in own and (quote == "`" or name != tool):
                return parameters.get(name, name) if marked else name
            if name in self._aliases and (marked or (name == tool and after == ": ")):
                return self._aliases[name].name
            return name

        def replace(match: re.Match[str]) -> str:
            quote, name, after = match[1], match[2], match[3] or ""
            parts = [name] if name in self._aliases else name.split(".")
            return quote + ".".join(offered(part, quote, after) for part in parts)

        return _NAME.sub(replace, text)


def disguise(turns: Sequence[Turn], noise: str, extra: int, seed: str) -> Disguise:
    """Return the disguise for one rollout's turns."""
    random = Random(seed)
    toolsets = dict.fromkeys(turn.tools for turn in turns)
    schemas = {name: schema["function"] for tools in toolsets for name, schema in tools.by_name.items()}
    added = distractors(extra, schemas, random)
    schemas |= {schema["function"]["name"]: schema["function"] for schema in added}
    used = [call.name for turn in turns for step in turn.gold if not isinstance(step, str) for call in step]
    parameters = {name: _parameters(schema) for name, schema in schemas.items()}
    return Disguise(aliases(parameters, used, noise, random), added, schemas)


def _parameters(function: Mapping[str, Json]) -> list[str]:
    return list((function.get("parameters") or {}).get("properties", ()))
