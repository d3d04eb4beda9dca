"""Train and test tool-calling agents on stateful mock apps."""

from pathlib import Path as _Path

from sandbox.errors import InputError, ToolError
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
    "App",
    "Change",
    "Compare",
    "Day",
    "Exact",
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
    "Row",
    "Shape",
    "Single",
    "Store",
    "Table",
    "ToolError",
    "Unordered",
    "host",
    "paged",
    "tool",
]
