"""Train and test tool-calling agents on stateful mock apps."""

from pathlib import Path as _Path
from typing import TYPE_CHECKING as _TYPE_CHECKING

from sandbox.calls import Call, Reply
from sandbox.checks.verdict import Failure, Verdict
from sandbox.env import ToolsEnv, make
from sandbox.episode.base import Episode
from sandbox.episode.user import Answer, Slot, User
from sandbox.errors import InputError, ToolError
from sandbox.formats import parse
from sandbox.reading import read_csv, read_documents, read_text
from sandbox.suites import load
from sandbox.world.app import App
from sandbox.world.hosted import host
from sandbox.world.row import Exact, FreeText, Id, Ignored, Incidental, Key, Ref, Row, Unordered
from sandbox.world.store import Change, Compare, Shape, Store
from sandbox.world.table import Single, Table
from sandbox.world.tool import tool
from sandbox.world.values import Day, Moment, Money, Page, PageNumber, paged

# Python started in a checkout finds this folder first, and apis/, fixtures/ and episodes/ lie beside it there.
_checkout = _Path(__file__).parent.parent
if not (_Path(__file__).parent / "apis").is_dir() and (_checkout / "pyproject.toml").is_file():
    __path__.append(str(_checkout))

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

if _TYPE_CHECKING:
    from sandbox.runs.launch import run
else:

    def __getattr__(name: str) -> object:
        if name != "run":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from sandbox.runs.launch import run

        return run
