"""Train and test tool-calling agents on stateful mock apps."""

import importlib as _importlib
import typing as _typing
from pathlib import Path as _Path

import gymnasium as _gymnasium

# Python started in a checkout finds this folder first, and apis/, fixtures/ and episodes/ lie beside it there.
_checkout = _Path(__file__).parent.parent
if not (_Path(__file__).parent / "apis").is_dir() and (_checkout / "pyproject.toml").is_file():
    __path__.append(str(_checkout))

# Without wrappers, which would hide `fork` and `verdict`.
_gymnasium.register("sandbox/Tools-v0", "sandbox.env:make", order_enforce=False, disable_env_checker=True)

__all__ = [
    "Answer",
    "App",
    "Call",
    "Change",
    "Compare",
    "Day",
    "Episode",
    "Exact",
    "Failure",
    "FreeText",
    "Id",
    "Ignored",
    "Incidental",
    "InputError",
    "Key",
    "Moment",
    "Money",
    "Page",
    "PageNumber",
    "Ref",
    "Reply",
    "Row",
    "Shape",
    "Single",
    "Slot",
    "Store",
    "Table",
    "ToolError",
    "ToolsEnv",
    "Unordered",
    "User",
    "Verdict",
    "host",
    "load",
    "make",
    "paged",
    "parse",
    "read_csv",
    "read_documents",
    "read_text",
    "run",
    "tool",
]

# Each name is imported on first use, so that a plugin does not load the grader, nor an env the runner.
_HOMES = {
    "calls": (
        "Call",
        "Reply",
    ),
    "checks.verdict": (
        "Failure",
        "Verdict",
    ),
    "env": (
        "ToolsEnv",
        "make",
    ),
    "episode.base": ("Episode",),
    "users.user": (
        "Answer",
        "Slot",
        "User",
    ),
    "errors": (
        "InputError",
        "ToolError",
    ),
    "formats": ("parse",),
    "reading": (
        "read_csv",
        "read_documents",
        "read_text",
    ),
    "runs.run": ("run",),
    "suites": ("load",),
    "world.app": ("App",),
    "hosting.hosted": ("host",),
    "world.row": (
        "Exact",
        "FreeText",
        "Id",
        "Ignored",
        "Incidental",
        "Key",
        "Ref",
        "Row",
        "Unordered",
    ),
    "world.store": (
        "Change",
        "Compare",
        "Shape",
        "Store",
    ),
    "world.table": (
        "Single",
        "Table",
    ),
    "world.tool": ("tool",),
    "world.values": (
        "Day",
        "Moment",
        "Money",
        "Page",
        "PageNumber",
        "paged",
    ),
}

if _typing.TYPE_CHECKING:
    from sandbox.calls import Call, Reply
    from sandbox.checks.verdict import Failure, Verdict
    from sandbox.env import ToolsEnv, make
    from sandbox.episode.base import Episode
    from sandbox.errors import InputError, ToolError
    from sandbox.formats import parse
    from sandbox.hosting.hosted import host
    from sandbox.reading import read_csv, read_documents, read_text
    from sandbox.runs.run import run
    from sandbox.suites import load
    from sandbox.users.user import Answer, Slot, User
    from sandbox.world.app import App
    from sandbox.world.row import Exact, FreeText, Id, Ignored, Incidental, Key, Ref, Row, Unordered
    from sandbox.world.store import Change, Compare, Shape, Store
    from sandbox.world.table import Single, Table
    from sandbox.world.tool import tool
    from sandbox.world.values import Day, Moment, Money, Page, PageNumber, paged
else:

    def __getattr__(name):
        if name == "testing":
            return _importlib.import_module("sandbox.testing")
        for home, names in _HOMES.items():
            if name in names:
                return globals().setdefault(name, getattr(_importlib.import_module(f"sandbox.{home}"), name))
        raise AttributeError(f"module 'sandbox' has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__})
