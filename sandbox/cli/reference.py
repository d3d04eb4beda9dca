"""Apps as a Markdown reference."""

import re
from collections.abc import Collection, Iterator

from sandbox.calls import Json
from sandbox.episode.policy import policy_of
from sandbox.world.app import App, blueprint
from sandbox.world.row import Row


def reference(apps: Collection[type[App]]) -> Iterator[str]:
    """Yield the lines of an index, then of a section for each app with its state, tools and policy."""
    yield from ("| App | Tools | Depends on |", "|---|--:|---|")
    for app in apps:
        parts = blueprint(app)
        needs = ", ".join(sorted(each.name for each in parts.needs.values()))
        yield f"| [{app.name}](#{app.name}) | {len(parts.tools)} | {needs} |"
    yield f"| Total | {sum(len(blueprint(app).tools) for app in apps)} | |"
    for app in apps:
        parts = blueprint(app)
        yield from ("", f"## {app.name}", "", "| State | Kind | Fields |", "|---|---|---|")
        for attribute, (kind, parameters) in parts.stores.items():
            rows = [each for each in parameters if isinstance(each, type) and issubclass(each, Row)]
            fields = (
                f"`{name}{'?' * (not info.is_required())}`" for row in rows for name, info in row.model_fields.items()
            )
            yield f"| `{attribute}` | {kind.__name__} | {', '.join(fields)} |"
        yield from ("", "| Tool | Effect | Parameters | Description |", "|---|---|---|---|")
        for name, tool in parts.tools.items():
            function = tool.schema["function"]
            schema = function["parameters"]
            takes = (
                f"`{each}{'?' * (each not in schema['required'])}` {_cell(_type(part))}"
                for each, part in schema["properties"].items()
            )
            effect = "reads" if tool.read_only else "writes"
            yield f"| `{name}` | {effect} | {'<br>'.join(takes)} | {_cell(function['description'])} |"
        if sentences := policy_of((app,)).sentences():
            yield from ("", "Its policy, as the system message states it:", "")
            yield from (f"- {_cell(sentence)}" for sentence in sentences)


def _type(schema: Json) -> str:
    if "enum" in schema:
        return "/".join(map(str, schema["enum"]))
    if "anyOf" in schema:
        return " or ".join(dict.fromkeys(map(_type, schema["anyOf"])))
    if schema.get("type") == "array":
        return f"list of {_type(schema.get('items') or {})}"
    if any(re.match(r"\d{4}-\d\d-\d\dT", str(each)) for each in schema.get("examples", ())):
        return "date-time"
    return str(schema.get("format") or schema.get("type") or "any")


def _cell(text: str) -> str:
    """Escape what Markdown would read as markup. Text in backticks is code already."""
    escaped = re.sub(r"(`[^`]*`)|([\\<>*\[\]~$])", lambda match: match[1] or f"\\{match[2]}", text)
    return escaped.replace("|", "\\|")
