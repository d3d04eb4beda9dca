"""The `sandbox` command: argument parsing and printing only."""

import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module, metadata
from typing import NoReturn

from cyclopts import App, CycloptsError, Parameter

from sandbox.cli.printing import complain
from sandbox.errors import InputError

COMMANDS = (
    "replay",
    "score",
    "run",
    "report",
    "train",
    "audit",
    "contamination",
    "generate",
    "import",
    "play",
    "serve",
    "tools",
    "new-api",
    "check-api",
    "pull",
)


def _app(arguments: Sequence[str]) -> App:
    app = App(
        name="sandbox",
        help="Train and test tool-calling agents on stateful mock apps.",
        version=lambda: metadata.version("toolcall-sandbox"),
        default_parameter=Parameter(negative=()),
        result_action="return_value",
    )
    # Only the command that was asked for is imported.
    for name in [name for name in COMMANDS if name in arguments[:1]] or COMMANDS:
        module = "import_chats" if name == "import" else name.replace("-", "_")
        app.command(getattr(import_module(f"sandbox.cli.{module}"), module), name=name, sort_key=COMMANDS.index(name))
    return app


def execute(arguments: Sequence[str]) -> int:
    """Run a command line and return its exit status."""
    try:
        return int(_app(arguments)(list(arguments), exit_on_error=False, print_error=False) or 0)
    except (CycloptsError, InputError) as error:
        complain(f"error: {error}")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python reports it again on leaving
        return 0
    except OSError as error:
        complain(f"error: {error.filename}: {error.strerror}." if error.filename else f"error: {error}")
    except KeyboardInterrupt:
        return 130
    return 2


def main() -> NoReturn:
    warnings.showwarning = lambda message, *where, **more: complain(f"warning: {message}")
    sys.exit(execute(sys.argv[1:]))
