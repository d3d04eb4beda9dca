from typing import Annotated, Literal

from cyclopts import Parameter

from sandbox.cli.options import JsonFlag, Plugins
from sandbox.cli.printing import complain, print_json, print_table, printable, say
from sandbox.cli.reference import reference
from sandbox.formats import export_tools
from sandbox.hosting.plugins import find_app, installed_apps, resolve_apps
from sandbox.world.app import blueprint


def tools(
    *apps: str,
    style: Annotated[Literal["openai", "anthropic", "mcp", "markdown"] | None, Parameter(name="--format")] = None,
    plugin: Plugins = (),
    as_json: JsonFlag = False,
) -> None:
    """List apps and their tools, or export their schemas.

    Args:
        apps: Only these apps.
        style: Print the schemas, as a JSON list in this provider's shape, or a reference in Markdown.
    """
    given = resolve_apps(plugin)
    chosen, broken = ([find_app(name, given) for name in apps], []) if apps else installed_apps()
    by_name = {app.name: app for app in (chosen if apps else [*chosen, *given])}
    found = [(name, tool) for name, app in by_name.items() for tool in blueprint(app).tools.values()]
    for message in broken:
        complain(f"warning: {message}")
    if style == "markdown":
        page = "\n".join(reference(by_name.values()))
        print_json({"markdown": page}) if as_json else print(printable(page))
    elif style:
        # One at a time, because two apps may each have a tool of one name.
        schemas = [export_tools([tool.schema], style, [tool.name] if tool.read_only else [])[0] for _, tool in found]
        print_json({"tools": schemas} if as_json else schemas)
    elif as_json:
        rows = [{"app": app, "read_only": tool.read_only, **tool.schema["function"]} for app, tool in found]
        print_json({"tools": rows, "broken": broken})
    else:
        summaries = (tool.schema["function"]["description"].partition(". ")[0].rstrip(".") for _, tool in found)
        lines = (
            (app, tool.name, "reads" if tool.read_only else "writes", each)
            for (app, tool), each in zip(found, summaries, strict=True)
        )
        print_table(("App", "Tool", "Effect", "What it does"), lines)
        say(f"{len(found)} tools in {len(by_name)} app{'s' * (len(by_name) != 1)}")
