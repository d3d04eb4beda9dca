import json
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from sandbox.calls import Json
from sandbox.cli.files import replacing
from sandbox.cli.options import JsonFlag, Plugins
from sandbox.cli.printing import complain, print_json, say
from sandbox.errors import InputError
from sandbox.hosting.plugins import find_app, resolve_apps
from sandbox.importing.chats import Backend
from sandbox.importing.chats import import_chats as episodes_from
from sandbox.reading import dump_yaml, read_text


def import_chats(
    *logs: Path,
    out: Path,
    plugin: Plugins = (),
    app: Annotated[tuple[str, ...], Parameter(name=("--app", "--apps"))] = (),
    world: str | None = None,
    now: str | None = None,
    as_json: JsonFlag = False,
) -> None:
    """Turn logged chats into episodes. With no app, calls are matched and get the logged results.

    Args:
        logs: The files, or folders of them.
        out: A folder, for one file an episode, or a .jsonl file.
        app: An app to run the calls on, if not all of the plugins'. Repeat it for several.
        world: The fixture that the chats started from.
        now: The time at which they started, if not the world's.
    """
    if not logs:
        raise InputError("name at least one file of chats.")
    given = resolve_apps(plugin)
    apps = [find_app(name.strip(), given) for names in app for name in names.split(",")] or given
    if not apps and (world or now):
        raise InputError("a world needs apps to run the calls on. Name them with --app or --plugin.")
    folder = out.parent if out.suffix == ".jsonl" else out
    folder.mkdir(parents=True, exist_ok=True)  # a fixture is reached through it
    imported = episodes_from(logs, Backend(apps, world, now) if apps else None, folder)
    for where, cause in imported.left_out:
        complain(f"{where}: left out: {cause}.")
    if not imported.episodes:
        raise InputError(f"no chat in {', '.join(map(str, logs))} could be made an episode.")
    _write(imported.episodes, out)
    if as_json:
        left_out = [{"where": where, "reason": cause} for where, cause in imported.left_out]
        print_json({"episodes": [episode["id"] for episode in imported.episodes], "left_out": left_out})
    else:
        total = len(imported.episodes) + len(imported.left_out)
        say(f"Imported {len(imported.episodes)} of {total} chats into {out}. Read them: gold is what the agent did.")


def _write(episodes: list[dict[str, Json]], out: Path) -> None:
    if out.suffix == ".jsonl":
        files = {out: "".join(f"{json.dumps(episode, ensure_ascii=False)}\n" for episode in episodes)}
    else:
        files = {out / f"{episode['id']}.yaml": dump_yaml(episode) for episode in episodes}
    for path, text in files.items():
        if path.is_file() and read_text(path) != text:
            raise InputError(f"{path} holds something else, so nothing was written. Remove it, or name another --out.")
    for path, text in files.items():
        with replacing(path) as file:
            file.write(text)
