"""Terminal output. Text from users and models is printed as text: never as markup, never as control codes."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from sandbox.calls import Json

if TYPE_CHECKING:
    from rich.console import Console

T = TypeVar("T")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: object, encoding: str | None = None) -> str:
    escaped = _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(text))
    encoding = encoding or sys.stdout.encoding or "utf-8"
    return escaped.encode(encoding, "backslashreplace").decode(encoding)


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 140
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=width)


def say(text: object = "", style: str | None = None) -> None:
    console().print(printable(text), style=style, soft_wrap=True)


def complain(text: object) -> None:
    print(printable(text, sys.stderr.encoding), file=sys.stderr)


def print_json(value: Json) -> None:
    print(json.dumps(value))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    """Print rows. A float is a fraction and is shown as a percentage."""
    from rich import box
    from rich.table import Table

    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, title=title, title_justify="left", title_style="bold", pad_edge=False)
    for at, heading in enumerate(headings):
        numeric = any(isinstance(row[at], int | float) for row in rows)
        table.add_column(printable(heading), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(cell, row))
    console().print(table)


def cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return ", ".join(map(cell, value))
    return "-" if value is None else f"{value:.2%}" if isinstance(value, float) else printable(value)


@contextmanager
def progress_bar(label: str, total: int | None) -> Iterator[Callable[[str], None]]:
    """Show progress on a terminal. Call the result with a status, once for each item done."""
    if not sys.stderr.isatty():
        yield lambda status: None
        return
    from rich import progress

    columns = (label, progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
    status = progress.TextColumn("{task.description}", markup=False)
    # Printing goes past the bar: a worker forked while the bar is being drawn would wait for its lock for ever.
    with progress.Progress(
        *columns, status, console=console(stderr=True), transient=True, redirect_stdout=False, redirect_stderr=False
    ) as bar:
        task = bar.add_task("", total=total)
        yield lambda status: bar.update(task, advance=1, description=status)


def tracked(items: Iterable[T], label: str, total: int) -> Iterator[T]:
    with progress_bar(label, total) as advance:
        for item in items:
            advance("")
            yield item
