"""CSV and TSV as people save it: finding the delimiter, the header and the rows."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

from sandbox.errors import InputError
from sandbox.reading.cells import typed_columns
from sandbox.reading.text import read_text, unfenced
from sandbox.reading.values import BadValue, shown

_DELIMITERS = "\t;,|"
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(?=\n|\Z)', re.IGNORECASE)
_TOTAL = re.compile(r"(?:(?:grand |sub)?totals?|sum|summe|gesamt|totale|合计|总计):?", re.IGNORECASE)
_SAMPLE = 60


@dataclass(frozen=True, slots=True)
class Sheet:
    """A table from a file. Iterating over it gives its rows."""

    path: Path
    columns: tuple[str, ...]
    rows: list[dict[str, Any]]
    """Every row has every column. An empty cell is None."""
    lines: tuple[int, ...]
    """The line on which each row starts."""
    title: str = ""
    """What stood above the header."""

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self.rows)


class _Record(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


def read_csv(
    source: object, folder: str | Path = ".", *, text: Collection[str] = (), dated: Collection[str] = ()
) -> Sheet:
    """Read a table that a world names: by its path, or as `{csv: PATH, dates: dmy, decimal: ","}`.

    Args:
        source: The path or the mapping.
        folder: Where a relative path starts.
        text: Columns to leave as they are written.
        dated: Columns to leave as they are written, unless they hold dates.
    """
    options: dict[str, Any] = dict(source) if isinstance(source, dict) else {"csv": source}
    path = options.pop("csv", None)
    if not isinstance(path, str | Path) or not options.keys() <= {"dates", "decimal"}:
        forms = 'a list of rows, the path of a CSV file, or {csv: PATH, dates: dmy, decimal: ","}'
        raise InputError(f"a table is {forms}, not {str(source)[:80]}.")
    return read_table(Path(folder, path), text=text, dated=dated, **options)


def read_table(
    path: Path,
    *,
    dates: Literal["dmy", "mdy"] | None = None,
    decimal: Literal[",", "."] | None = None,
    text: Collection[str] = (),
    dated: Collection[str] = (),
) -> Sheet:
    """Read a CSV or TSV file. A column becomes numbers, booleans or ISO dates only if all of its cells can.

    Args:
        path: The file.
        dates: The order in dates like 01/02/2024, for a file that does not show it.
        decimal: The decimal mark, for a file that does not show it.
        text: As for `read_csv`.
        dated: As for `read_csv`.
    """
    if dates not in (None, "dmy", "mdy") or decimal not in (None, ",", "."):
        raise InputError(f'{path}: dates takes "dmy" or "mdy", and decimal takes "," or ".".')
    source = unfenced(read_text(path))

    def warn(line: int, doubt: str) -> None:
        warnings.warn(f"{path}:{line}: {doubt}", stacklevel=1)

    try:
        if declared := _SEP_LINE.match(source):
            source = source[declared.end() :]
        delimiter = declared[1] if declared else _delimiter(source)
        records = [record for record in _records(source, delimiter) if record.filled]
        if not records:
            raise BadValue(1, "the file is empty. Its first row should name the columns.")
        top = _header_index(records[:_SAMPLE])
        header, body = records[top], records[top + 1 :]
        if len(body) > 1 and _is_total(body[-1], body[-2]):
            raise BadValue(
                body[-1].line, "the last row is a total, not a record. Remove it, or move it up if it is one."
            )
        cells = _columns(header, body, delimiter, source.endswith("\n"))
        lines = tuple(record.line for record in body)
        columns = typed_columns(cells, lines, dates, decimal, text, dated, plain_csv=delimiter == ",", warn=warn)
    except BadValue as fault:
        raise InputError(f"{path}:{fault.line}: {fault.cause}") from None
    rows = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
    title = "\n".join(" ".join(filter(None, record.cells)) for record in records[:top])
    return Sheet(path, tuple(columns), rows, lines, title)


def _records(source: str, delimiter: str) -> Iterator[_Record]:
    """Split text into rows. The csv module refuses padding after quotes, and its cell size limit is process-wide."""
    mark = re.escape(delimiter)
    pad = rf"[^\S\n{mark}]*+"
    cell = re.compile(rf'{pad}(?:=?"((?:[^"]++|"")*)"{pad}|(?!")([^\n{mark}]*+))({mark}|\n|\Z)')
    at, line = 0, 1
    while at < len(source):
        start, end = at, source.find("\n", at) + 1 or len(source)
        if source.find('"', at, end) < 0:
            cells, at = [part.strip() for part in source[at:end].split(delimiter)], end
        else:
            cells, ending = [], delimiter
            while ending == delimiter:
                match = cell.match(source, at)
                if not match:
                    raise BadValue(
                        line + source.count("\n", start, at),
                        f"the quotes in the cell {shown(source[at : at + 30])} do not pair up. "
                        'Close the cell with a quote, and write a quote inside it as "".',
                    )
                quoted, bare, ending = match.groups()
                cells.append((bare if quoted is None else quoted.replace('""', '"')).strip())
                at = match.end()
        yield _Record(line, cells)
        line += source.count("\n", start, at)


def _delimiter(source: str) -> str:
    """Choose the delimiter that gives the header's width to the most rows."""
    best, best_score = ",", (0.0, 0)
    for delimiter in _DELIMITERS:
        sample: list[_Record] = []
        with suppress(BadValue):
            sample.extend(islice((record for record in _records(source, delimiter) if record.filled), _SAMPLE))
        if not sample:
            continue
        top = _header_index(sample)
        width = len(sample[top].cells)
        fitting = sum(len(record.cells) == width for record in sample[top:])
        # Decimal commas split rows evenly too, but make no header.
        if width > 1 and (score := ((fitting - 0.5 * _has_number(sample[top])) / len(sample), width)) > best_score:
            best, best_score = delimiter, score
    return best


def _has_number(record: _Record) -> bool:
    return any(cell.lstrip("-")[:1].isdigit() for cell in record.cells)


def _is_total(last: _Record, above: _Record) -> bool:
    label, *rest = filter(None, last.cells)
    is_unlike = last.filled < above.filled or above.cells[0].isdigit()
    return is_unlike and bool(_TOTAL.fullmatch(label)) and not any(cell[0].isalpha() for cell in rest)


def _header_index(sample: list[_Record]) -> int:
    """Skip title rows: those much narrower than the table, or narrower and set apart by a blank line."""
    counts = Counter(record.filled for record in sample)
    usual = max(counts, key=lambda filled: (counts[filled], filled))
    for index, record in enumerate(sample):
        if record.filled >= max(usual, 2) or (not record.cells[0] and record.filled + 1 == usual):
            break
        if record.filled > 1 and 2 * record.filled > usual:
            following = sample[index + 1 : index + 6]
            apart = next((b for a, b in zip(sample[index:], following, strict=False) if b.line > a.line + 1), None)
            if not apart or apart.filled < usual or _has_number(apart):
                break
    else:
        return 0
    # A row of numbers under a narrow first row is data that does not fit its header, not a header under a title.
    numeric = all(cell.lstrip("-")[:1].isdigit() for cell in sample[index].cells if cell)
    return 0 if numeric or (usual == 1 and index > 3) else index


def _columns(header: _Record, body: list[_Record], delimiter: str, ends_line: bool) -> dict[str, list[str]]:
    width = max(index for index, name in enumerate(header.cells) if name) + 1
    for record in body:
        count = len(record.cells)
        if any(record.cells[width:]):
            raise BadValue(
                record.line,
                f"this row has {count} cells, but the header on line {header.line} names {width}. "
                f"Put quotes around a cell that holds {delimiter!r}, or name the extra column.",
            )
        if count < width and (count == 1 or (record is body[-1] and not ends_line)):
            raise BadValue(
                record.line,
                f"this row has {count} of the {width} cells that the header on line {header.line} names. "
                "Finish it, or remove it if it is a note or is cut off.",
            )
    if width * len(body) > 1000 + 20 * sum(len(record.cells) for record in body):
        raise BadValue(
            header.line, f"the header names {width} columns, far more than the rows have. Fill the rows out."
        )
    columns: dict[str, list[str]] = {}
    for index, name in enumerate(header.cells[:width]):
        cells = [record.cells[index] if index < len(record.cells) else "" for record in body]
        if name in columns:
            raise BadValue(header.line, f"two columns are named {shown(name)}. Rename one of them.")
        if name:
            columns[name] = cells
        elif any(cells):
            raise BadValue(
                header.line, f"column {index + 1} has values but no name. Name it in the header, or remove it."
            )
    return columns
