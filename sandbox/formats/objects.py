"""A call written as an object, under each of the names that its parts go by."""

from collections.abc import Mapping
from typing import NamedTuple

from sandbox import limits
from sandbox.calls import Json
from sandbox.formats.literals import read_whole
from sandbox.formats.plain import TOO_LONG, Broken, quoted

NAME_KEYS = ("name", "tool_name", "tool", "function", "action")
ARGUMENT_KEYS = ("arguments", "parameters", "input", "args", "action_input", "tool_input")
WRAPPER_KEYS = ("function", "function_call", "functionCall", "tool_call", "toolUse")
_ID_KEYS = ("call_id", "toolUseId", "id", "tool_call_id")
_KNOWN = frozenset((*NAME_KEYS, *ARGUMENT_KEYS, *WRAPPER_KEYS, *_ID_KEYS, "type", "index", "thought", "reasoning"))


class RawCall(NamedTuple):
    """A call's parts as they were given, before any check."""

    name: object
    arguments: object
    id: object = ""
    flaw: str = ""
    """What is already known to be wrong with it."""

    def decoded(self) -> object:
        """Return the arguments, read from JSON text if that is how they came."""
        if self.flaw:
            raise Broken(self.flaw)
        arguments = self.arguments
        if isinstance(arguments, str):
            if len(arguments) > limits.ACTION_CHARACTERS:
                raise Broken(TOO_LONG)
            arguments = read_whole(arguments) if arguments.strip() else None
        return {} if arguments is None else arguments


def draft_of(call: Mapping[str, Json], *, strict: bool) -> RawCall:
    """Find a call's parts. Unknown keys beside the arguments are a provider's own, unless a model wrote the object."""
    inner = next((call[key] for key in WRAPPER_KEYS if isinstance(call.get(key), Mapping)), call)
    name = next((inner[key] for key in NAME_KEYS if inner.get(key) is not None), None)
    call_id = next((part[key] for part in (call, inner) for key in _ID_KEYS if part.get(key)), "")
    parts = (call,) if inner is call else (call, inner)
    given = [part[key] for part in parts for key in ARGUMENT_KEYS if part.get(key) is not None]
    flaw = ""
    if len(given) > 1:
        flaw = 'A call gives its arguments twice. Put them all in one "arguments" object.'
    elif name is not None and (strict or not given):
        stray = next((key for key, value in inner.items() if key not in _KNOWN and value is not None), None)
        if stray is not None:
            key = quoted(stray) if isinstance(stray, str) else "a value"
            flaw = f'A call has {key} outside its arguments. Write it as {{"name": ..., "arguments": {{...}}}}.'
    return RawCall(name, given[0] if given else None, call_id, flaw)
