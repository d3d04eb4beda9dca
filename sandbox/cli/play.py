import json
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from sandbox.calls import Message
from sandbox.cli.console.lines import action_of, completions
from sandbox.cli.console.playthrough import Playthrough
from sandbox.cli.files import replacing
from sandbox.cli.options import EnvFlags, EpisodesArgument, Selection
from sandbox.cli.printing import complain, print_table, say
from sandbox.errors import InputError, suggest
from sandbox.importing.gold import record
from sandbox.reading import dump_yaml
from sandbox.reading.documents import SUFFIXES

_COMMANDS = {
    "/tools": "List the tools, or describe the one named",
    "/changes": "Show what has changed since the start",
    "/undo": "Take back the last action",
    "/verdict": "Show the verdict so far",
    "/save": "Write what you did to a file, as an episode with that gold",
    "/say": "Say something to the user that looks like a call",
    "/help": "Show this",
    "/quit": "Leave",
}
_HOW = "Call a tool as `tool name=value`. Other words go to the user and end your turn. Tab completes; /help has more."


def play(
    episodes: EpisodesArgument,
    /,
    *,
    out: Path | None = None,
    selection: Selection = Selection(),
    env: EnvFlags = EnvFlags(),
) -> None:
    """Be the agent in one episode.

    Args:
        out: On leaving, write what you did here, as an episode with that gold.
    """
    screen = _Screen(Playthrough(selection.one(episodes), env.settings(), env.seed))
    if out:
        screen.check_target(out)
    say(_HOW, "dim")
    screen.show(screen.session.rollout.opening())
    for line in map(str.strip, _typed(screen.session) if sys.stdin.isatty() else _piped()):
        if line == "/quit":
            break
        try:
            screen.take(line)
        except InputError as error:
            if not sys.stdin.isatty():
                raise  # the lines that follow were written for a different state
            complain(f"error: {error}")
        except Exception:
            if not sys.stdin.isatty():
                raise
            complain(f"{traceback.format_exc()}That was a bug in the app. The call was undone.")
    if not screen.session.rollout.done:
        screen.verdict()
    if out:
        screen.save(out)


class _Screen:
    def __init__(self, session: Playthrough) -> None:
        self.session = session
        self._saved: set[Path] = set()

    def take(self, line: str) -> None:
        command, _, rest = line.partition(" ")
        match command:
            case "":
                pass
            case "/tools":
                self._tools(rest.strip())
            case "/changes":
                _show_changes(list(self.session.changes()) or ["Nothing has changed."])
            case "/undo":
                self.session.undo()
                say(f"Undone. You are in turn {self.session.rollout.trace.turn + 1}.", "dim")
            case "/verdict":
                self.verdict()
            case "/save":
                self.save(Path(rest.strip()).expanduser())
            case "/say":
                self._act({"role": "assistant", "content": rest})
            case "/help":
                say(_HOW)
                print_table(("Command", "What it does"), _COMMANDS.items())
            case _ if command.startswith("/"):
                raise InputError(f"there is no command {command}.{suggest(command, _COMMANDS) or ' /help lists them.'}")
            case _:
                self._act(action_of(line, self.session.rollout.tools))

    def show(self, messages: Iterable[Message]) -> None:
        for message in messages:
            text = message["content"]
            if message["role"] == "user":
                say(f"\nUser: {text}", "bold cyan")
            elif message["role"] == "tool":
                failed = text.startswith('{"error":')
                with suppress(ValueError):
                    text = dump_yaml(json.loads(text)).rstrip()
                say(text, "red" if failed else None)
            else:
                say(f"{message['role'].title()}: {text}", "dim")

    def verdict(self) -> None:
        verdict = self.session.rollout.verdict()
        if self.session.draft:
            say("This episode has no gold yet, so there is no verdict. /save FILE makes what you did its gold.", "bold")
        else:
            say(verdict, "bold green" if verdict.passed else "bold red")

    def check_target(self, path: Path) -> None:
        if path.suffix not in SUFFIXES:
            raise InputError(f"name a file to save to, ending in {', '.join(SUFFIXES)}.")
        if path.exists() and path.resolve() not in self._saved:
            raise InputError(f"{path} already exists. Name another file.")

    def save(self, path: Path) -> None:
        self.check_target(path)
        try:
            recording = record(self.session.rollout, path)
            with replacing(path) as file:
                as_json = path.suffix.startswith(".json")
                file.write(json.dumps(recording.episode) + "\n" if as_json else dump_yaml(recording.episode))
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}.") from None
        self._saved.add(path.resolve())
        say("\n".join([*recording.notes, f"Saved {path}, which replays."]))

    def _act(self, action: object) -> None:
        before = self.session.rollout
        messages = self.session.act(action)
        rollout = self.session.rollout
        turns = rollout.verdict().turns
        if len(turns) > before.trace.turn and not (rollout.done or self.session.draft):
            failures = [f"  {each.kind}: {each.message}" for each in turns[-1].failures]
            outcome = f"Turn {len(turns)} {'failed' if failures else 'passed'}."
            say("\n".join([outcome, *failures]), "red" if failures else "green")
        self.show(messages)
        _show_changes(self.session.changes(latest=True))
        if arrived := [name for name in rollout.tools.by_name if name not in before.tools.by_name]:
            say(f"New tools: {', '.join(arrived)}", "dim")
        if rollout.done:
            self.verdict()

    def _tools(self, name: str) -> None:
        tools = {key: schema["function"] for key, schema in self.session.rollout.tools.by_name.items()}
        if not name:
            rows = ((key, ", ".join(each.get("parameters", {}).get("properties", ()))) for key, each in tools.items())
            print_table(("Tool", "Parameters"), rows)
        elif name in tools:
            say(dump_yaml(tools[name]).rstrip())
        else:
            raise InputError(f'there is no tool "{name}".{suggest(name, tools)}')


def _show_changes(lines: Iterable[str]) -> None:
    for line in lines:
        say(line, {"+": "green", "-": "red", "~": "yellow"}.get(line[0]))


def _piped() -> Iterator[str]:
    for line in sys.stdin:
        line = line.removeprefix("\ufeff")
        say(f"> {line.rstrip()}")
        yield line


def _typed(session: Playthrough) -> Iterator[str]:
    from prompt_toolkit import PromptSession
    from prompt_toolkit.completion import Completer, Completion

    class Suggestions(Completer):
        def get_completions(self, document: Any, complete_event: Any) -> Iterator[Completion]:
            text = document.text_before_cursor.removeprefix("/tools ")
            commands = ((name, len(text), hint) for name, hint in _COMMANDS.items() if name.startswith(text))
            found = commands if text.startswith("/") else completions(text, session.rollout.tools, session.seen())
            for option, typed, hint in found:
                yield Completion(option, -typed, display_meta=hint)

    prompt: PromptSession[str] = PromptSession(completer=Suggestions())
    while True:
        rollout = session.rollout
        try:
            yield prompt.prompt("over> " if rollout.done else f"turn {rollout.trace.turn + 1}/{len(rollout.turns)}> ")
        except KeyboardInterrupt:
            continue
        except EOFError:
            return
