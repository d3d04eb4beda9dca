"""The operations of an MCP tool list, or of OpenAI's or Anthropic's tool schemas."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, takewhile
from pathlib import Path

from sandbox.calls import Json
from sandbox.importing.specs.names import is_id, singular, snake
from sandbox.importing.specs.operations import Action, LeftOut, Operation, Parameter, Role
from sandbox.importing.specs.schemas import Schema, SpecFile, Unusable, as_object

_VERBS: dict[Action, tuple[str, ...]] = {
    "list": ("list", "search", "find", "query"),
    "get": ("get", "fetch", "read", "retrieve", "show", "view", "describe", "lookup"),
    "create": ("create", "add", "new", "insert"),
    "update": ("update", "edit", "modify", "patch", "change", "set", "rename"),
    "put": ("put", "upsert"),
    "delete": ("delete", "remove", "destroy"),
}
_ACTIONS = {verb: action for action, verbs in _VERBS.items() for verb in verbs}
_READS = (*_VERBS["list"], *_VERBS["get"], "check", "count", "calculate", "estimate", "preview", "validate", "look")
_WRITES = ("approve", "archive", "book", "cancel", "clear", "close", "mark", "move", "run", "save", "send", "share")
_ALSO_NOUNS = ("check", "count", "estimate", "preview", "query", "show", "view")
_LINKS = ("by", "for", "in", "from", "to", "of", "on", "with")
_FILLERS = ("a", "all", "my", "new", "detail", "details", "info")


def read_tools(tools: Sequence[Json], path: Path) -> list[Operation | LeftOut]:
    found: list[Operation | LeftOut] = []
    for number, entry in enumerate(tools, 1):
        tool = entry.get("function", entry) if isinstance(entry, dict) else None
        if not isinstance(tool, dict) or not isinstance(tool.get("name"), str) or not tool["name"]:
            found.append(LeftOut(f"entry {number}", "it is not a function with a name"))
            continue
        try:
            found.append(_read(tool, path))
        except Unusable as reason:
            found.append(LeftOut(tool["name"], str(reason)))
    # What else is needed to reach a row, such as its project, is its place and never a field to change.
    places: dict[str, set[str]] = defaultdict(set)
    for each in found:
        if isinstance(each, Operation) and each.role and each.role.action in ("get", "delete"):
            needed = {part.name for part in each.parameters if part.required and part.name != each.role.key}
            places[each.role.noun] |= {name for name in needed if is_id(name) or each.role.action == "get"}
    return [
        _placed(each, places[each.role.noun]) if isinstance(each, Operation) and each.role else each for each in found
    ]


def _read(tool: dict[str, Json], path: Path) -> Operation:
    given = next((tool[key] for key in ("inputSchema", "parameters", "input_schema") if key in tool), None)
    takes, result = _schema(given, path), _schema(tool.get("outputSchema"), path)
    required = takes.get("required", ())
    parameters = tuple(Parameter(name, part, name in required) for name, part in takes.get("properties", {}).items())
    words = snake(tool["name"]).split("_")
    hints = tool.get("annotations")
    role, reads = role_by_name(tool["name"], parameters), _verb(words) in _READS
    if isinstance(hints, dict) and isinstance(hints.get("readOnlyHint"), bool) and hints["readOnlyHint"] != reads:
        reads, role = hints["readOnlyHint"], None
    described = next((tool[key] for key in ("description", "title") if isinstance(tool.get(key), str)), "")
    description = described.strip() or " ".join(words).capitalize() + "."
    return Operation(tool["name"], "", description, not reads, parameters, result, role)


def _schema(root: Json, path: Path) -> Schema:
    source = SpecFile(root, path)
    return as_object(source.schema(root, source.uri, (f"{source.uri}#", source.uri)))


def _verb(words: Sequence[str]) -> str:
    """Return the word that says what a tool does. In doubt it is none, since a write taken for a read goes ungraded."""
    if {"and", "or"} & set(words) or any(pair in (("check", "in"), ("check", "out")) for pair in pairwise(words)):
        return ""
    at = next((at for at, word in enumerate(words) if word in (*_ACTIONS, *_READS, *_WRITES)), None)
    if at is None or (at and words[at] in _ALSO_NOUNS):
        return ""
    return words[at]


def role_by_name(name: str, parameters: Sequence[Parameter]) -> Role | None:
    """Read a name such as `create_invoice`, `getInvoiceById` or `invoices.list`."""
    words = snake(name).split("_")
    if (verb := _verb(words)) not in _ACTIONS:
        return None
    at, action = words.index(verb), _ACTIONS[verb]
    after = [word for word in takewhile(lambda word: word not in _LINKS, words[at + 1 :]) if word not in _FILLERS]
    thing = after or words[max(at - 1, 0) : at]
    if not thing:
        return None
    names = {snake(each.name): each.name for each in parameters}
    owner = singular(thing[0])
    if len(thing) > 1 and (f"{owner}_id" in names or f"{owner}_number" in names):
        # update_ticket_status changes a ticket, and list_ticket_comments lists comments.
        is_field = action == "update" and "_".join(thing[1:]) in names
        thing = thing[:1] if is_field else thing[1:]
    noun = singular("_".join(thing))
    if action == "get" and after and noun != "_".join(thing):
        action = "list"
    if action in ("list", "create"):
        return Role(action, noun, noun)
    stems = (f"{noun}_", f"{singular(thing[-1])}_", "")
    ends = ("id", "uuid", "number", "key", "code", "slug", "name")
    by = "_".join(words[words.index("by") + 1 :]) if "by" in words else ""
    needed = [snake(each.name) for each in parameters if each.required]
    ids = (stem + end for end in ends for stem in stems if stem + end in needed or end == "id")
    key = next((names[each] for each in (by, *ids, noun, *needed[:1]) if each in names), None)
    return Role(action, noun, noun, key) if key else None


def _placed(operation: Operation, place: set[str]) -> Operation:
    key = operation.role and operation.role.key
    names = (each.name for each in operation.parameters if each.required and each.name in place and each.name != key)
    return replace(operation, parents={name: snake(name).rpartition("_")[0] if is_id(name) else "" for name in names})
