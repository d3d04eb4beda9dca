from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from sandbox.cli.files import replacing
from sandbox.cli.printing import say
from sandbox.errors import InputError

if TYPE_CHECKING:
    from sandbox.importing.specs.importer import ImportedApi

_MOST_NAMED = 12


def new_api(
    name: str,
    /,
    *,
    source: Annotated[Path | None, Parameter(name="--from")] = None,
    tag: tuple[str, ...] = (),
    operation: tuple[str, ...] = (),
) -> None:
    """Write an app: NAME.py from an API's description, or else a package with an example to start from.

    Args:
        name: The app's name, and the file or folder to write.
        source: OpenAPI 3.0 or 3.1, an MCP tool list, or OpenAI tool schemas, as JSON or YAML.
        tag: Only the operations with this tag. Repeat it for several.
        operation: Only the operations with this name, in which * stands for anything. Repeat it for several.
    """
    from sandbox.testing.scaffold import app_name, scaffold

    if source:
        return _import(app_name(name), source, tag, operation)
    if tag or operation:
        raise InputError("--tag and --operation choose from an API's description. Name its file with --from.")
    written = scaffold(name, Path())
    plugin = next(path.name for path in written if path.suffix == ".py")
    for path in written:
        say(f"wrote {path}")
    say(f"\nNext:\n  cd {name}\n  sandbox check-api {plugin}\n  sandbox replay episodes --plugin {plugin}")
    say("  pip install -e .    # then --plugin can be left out")


def _import(app: str, source: Path, tags: tuple[str, ...], names: tuple[str, ...]) -> None:
    try:
        from sandbox.importing.specs.importer import import_api
    except ModuleNotFoundError as missing:
        raise InputError(f'--from needs {missing.name}: pip install "toolcall-sandbox[specs]".') from None

    path = Path(f"{app}.py")
    if path.exists() or path.is_symlink():
        raise InputError(f"{path} already exists. Move it, or choose another name.")
    imported = import_api(app, source, tags, names)
    with replacing(path) as file:
        file.write(imported.source)
    _account(path, imported)
    say(f"\nNext:\n  sandbox check-api {path}\n  sandbox generate --plugin {path} --only {app} --out {app}.jsonl")


def _account(path: Path, imported: "ImportedApi") -> None:
    def named(names: list[str]) -> str:
        rest = len(names) - _MOST_NAMED
        return ", ".join(names[:_MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")

    stateful, left_out = len(imported.stateful), imported.left_out
    total = stateful + len(imported.recorded) + len(imported.fixed) + len(left_out)
    say(f"wrote {path}\n\nOperations: {total}")
    say(f"Stateful: {stateful} ({stateful / total:.0%})" + (f", on {named(imported.tables)}" if stateful else ""))
    if imported.recorded:
        say(f"Other writes, kept as requests: {len(imported.recorded)} ({named(imported.recorded)})")
    if imported.fixed:
        say(f"Other reads, which return their example: {len(imported.fixed)} ({named(imported.fixed)})")
    if imported.partial:
        say(f'With parameters marked "Not used yet": {len(imported.partial)} ({named(imported.partial)})')
    if left_out:
        say(f"Left out: {len(left_out)}")
    for each in left_out:
        say(f"  {each.name}: {each.reason}")
