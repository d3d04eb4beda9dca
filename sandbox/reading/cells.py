"""Types for a table's columns. What one cell leaves open the rest of the file may settle; nothing is guessed."""

import re
from collections.abc import Callable, Collection, Sequence
from datetime import date, time
from typing import Any

from sandbox.reading.values import BadValue, shown

# Each way of reading a column (a decimal mark, or an order of day and month) with the values that it gives.
Readings = dict[str, dict[str, Any]]

_MISSING = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"})
_SHEET_ERROR = re.compile(r"#(?:DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!|ERROR!|WERT!|BEZUG!|NV)|Err:\d{3}")
_CODES = "USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|INR|SEK|NOK|DKK|PLN|BRL|MXN"
_CURRENCY = re.compile(rf"\s*([A-Z]{{0,2}}\$|[€£¥￥₹₩₽₺₪฿元円]|(?<![^\W\d])(?:kr\.?|zł|Kč)\Z|\b(?:{_CODES})\b)\s*")
_AMOUNT = re.compile(r"[-+(]?[0-9][0-9.,'’\s]*[%)]?")
_WHOLE = r"-?(?=[.,]?[0-9])(?:0|[1-9][0-9]{0,2}([%s'’ \xa0\u202f])[0-9]{3}(?:\1[0-9]{3})*|%s[1-9][0-9]*)?"
_LAKHS = r"[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}|"
# With neither a fraction nor a sign, as in 12e3, an "e" is more likely part of a code.
_REST = r"(?:[%s][0-9]+(?:[eE][-+]?[0-9]{1,2})?|[eE][-+][0-9]{1,2})?"
_WITH_POINT = re.compile(_WHOLE % (",", _LAKHS) + _REST % ".")
_WITH_COMMA = re.compile(_WHOLE % (".", "") + _REST % ",")
_NARROW = str.maketrans("０１２３４５６７８９．，－−", "0123456789.,--")
_GROUPING = re.compile(r"[^-0-9eE+]")
_MONTHS = "january february march april may june july august september october november december"
_CLOCK = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?P<part>\.\d{1,9})?)?"
    r"\s?(?P<half>[ap]\.?m\.?)?(?P<zone>Z|[-+]\d\d:\d\d)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
_DATES = (
    r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
    r"(?P<year>\d{4})年(?P<month>\d\d?)月(?P<day>\d\d?)日",
    r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",
    r"(?P<first>\d\d?)(?P<mark>[-/])(?P<other>\d\d?)(?P=mark)(?P<year>\d{4})",
    r"(?P<first>\d\d?)/(?P<other>\d\d?)/(?P<year>\d\d)",
    _WEEKDAY + r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- ](?P<month>[a-z]{3,9})\.?,?[- ](?P<year>\d{4}|\d\d)",
    _WEEKDAY + r"(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})",
)


def typed_columns(
    columns: dict[str, list[str]],
    lines: Sequence[int],
    dates: str | None,
    decimal: str | None,
    text: Collection[str],
    dated: Collection[str],
    *,
    plain_csv: bool,
    warn: Callable[[int, str], None],
) -> dict[str, list[Any]]:
    """Return each column's values: numbers, booleans, ISO dates or text, with None for an empty cell."""
    text, dated = (set(map(column_key, names)) for names in (text, dated))
    readings = {
        name: {} if column_key(name) in text else _readings(cells, only_dates=column_key(name) in dated)
        for name, cells in columns.items()
    }
    evident = {next(iter(found)) for found in readings.values() if len(found) == 1}
    typed = {}
    for name, cells in columns.items():
        found = readings[name]
        if column_key(name) not in text | dated and (doubt := _doubt(name, cells, is_text=not found)):
            warn(lines[cells.index(doubt[0])], doubt[1])
        if not found:
            typed[name] = [cell or None for cell in cells]
            continue
        (way, values), *others = found.items()
        stated = decimal if way in ",." else dates
        if others and others[0][1] != values:
            other = others[0][1]
            index, cell = next((i, cell) for i, cell in enumerate(cells) if values.get(cell) != other.get(cell))
            settled = {stated} if stated else evident & set(found)
            # Programs write 1.234 between commas, and spreadsheets that group with points write semicolons.
            if not settled and plain_csv and way == "." and any(mark in cell for mark in ".$£¥₹"):
                settled = {"."}
            if len(settled) != 1:
                raise BadValue(lines[index], _ambiguous(name, cell, way, values[cell], other[cell]))
            values = found[settled.pop()]
        typed[name] = [values.get(cell) for cell in cells]
    return typed


def column_key(name: str) -> str:
    """Return what `Due date` and `due_date` share."""
    return "_".join(name.lower().replace("-", " ").split())


def _ambiguous(name: str, cell: str, way: str, one: object, other: object) -> str:
    fix = (
        'Write numbers without thousands separators, or name the file as {csv: PATH, decimal: ","} (or ".").'
        if way == "."
        else "Write dates as YYYY-MM-DD, or name the file as {csv: PATH, dates: dmy} (or mdy)."
    )
    return f"{shown(cell)} in column {shown(name)} could be {one} or {other}. {fix}"


def _doubt(name: str, cells: list[str], *, is_text: bool) -> tuple[str, str] | None:
    """Return a cell that a sum over its column would silently go wrong by, and what to say of it."""
    if not is_text:
        broken = next(filter(_SHEET_ERROR.fullmatch, cells), None)
        return (broken, f"{shown(broken)} in column {shown(name)} is read as an empty cell.") if broken else None
    present = _present(cells)
    amounts = {cell for cell in present if len(cell) < 60 and _AMOUNT.fullmatch(_CURRENCY.sub("", cell))}
    # Codes, such as 007 and +1415, are text on purpose.
    numbers = {
        cell for cell in amounts if cell.endswith("%") or any(_number(_bare(cell), mark) is not None for mark in ".,")
    }
    if 2 * len(numbers) <= len(present) or any(cell.lstrip("+").isdigit() for cell in amounts - numbers):
        return None
    odd = next((cell for cell in present if cell not in numbers or cell.endswith("%")), None)
    cause = f"{shown(odd)} is no plain number" if odd else "its currencies or decimal marks differ"
    return odd or present[0], f"column {shown(name)} is read as text, not as numbers, because {cause}."


def _present(cells: list[str]) -> list[str]:
    return [cell for cell in dict.fromkeys(cells) if cell.lower() not in _MISSING and not _SHEET_ERROR.fullmatch(cell)]


def _bare(cell: str) -> str:
    """Write an amount without its currency, and accountants' (5.00) as -5.00 and their lone dash as 0."""
    if len(cell) > 60:
        return cell
    before, *currency, after = _CURRENCY.split(cell) if _CURRENCY.search(cell) else ("", cell)
    if len(currency) > 1 or (before.strip("-(") and after.strip(")")):
        return cell
    bare = before + after
    if bare.startswith("(") and bare.endswith(")") and (currency or not bare[1:-1].isdigit()):
        return f"-{bare[1:-1]}"
    return "0" if bare == "-" else bare


def _readings(cells: list[str], *, only_dates: bool) -> Readings:
    present = _present(cells)
    if not present:
        return {}
    if only_dates:
        return _under(present, ("dmy", "mdy"), _date)
    if all(cell.lower() in ("true", "false") for cell in present):
        return {"bool": {cell: cell.lower() == "true" for cell in present}}
    numbers = _under(present, ".,", lambda cell, mark: _number(_bare(cell), mark))
    if numbers and len({currency for cell in present for currency in _CURRENCY.findall(cell)}) > 1:
        return {}
    for values in numbers.values():
        if any(type(value) is float for value in values.values()):
            values.update({cell: float(value) for cell, value in values.items()})
    return numbers or _under(present, ("dmy", "mdy"), _date)


def _under(cells: list[str], ways: Sequence[str], read: Callable[[str, str], Any]) -> Readings:
    readings = {}
    for way in ways:
        values = {}
        for cell in cells:
            values[cell] = read(cell, way)
            if values[cell] is None:
                break
        else:
            readings[way] = values
    return readings


def _number(cell: str, mark: str) -> int | float | None:
    cell = cell if cell.isascii() else cell.translate(_NARROW)
    if len(cell) > 40 or not (_WITH_POINT if mark == "." else _WITH_COMMA).fullmatch(cell):
        return None
    whole, point, fraction = cell.partition(mark)
    whole = _GROUPING.sub("", whole)
    if point or "e" in whole.lower():
        return float(whole + "." + fraction if point else whole)
    # Longer runs of digits are identifiers, and no database column would hold them as numbers.
    return int(whole) if abs(int(whole)) < 1 << 63 else None


def _date(cell: str, order: str) -> str | None:
    match = next(filter(None, (re.fullmatch(form + _CLOCK, cell, re.I | re.A) for form in _DATES)), None)
    if not match:
        return None
    parts = match.groupdict()
    if "first" in parts:
        parts["day"], parts["month"] = (parts["first"], parts["other"])[:: 1 if order == "dmy" else -1]
    month = parts["month"].lower()
    number = (
        int(month) if month.isdigit() else sum(n for n, name in enumerate(_MONTHS.split(), 1) if name.startswith(month))
    )
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 1900 if year >= 69 else 2000  # POSIX's rule
    try:
        return date(year, number, int(parts["day"])).isoformat() + (_clock(parts) if parts["hour"] else "")
    except ValueError:
        return None


def _clock(parts: dict[str, Any]) -> str:
    hour = int(parts["hour"])
    if parts["half"]:
        if not 1 <= hour <= 12:
            raise ValueError
        hour = hour % 12 + (12 if parts["half"][0] in "pP" else 0)
    moment = time(hour, int(parts["minute"]), int(parts["second"] or 0))
    clock = moment.isoformat("seconds" if parts["second"] else "minutes")
    return f"T{clock}{parts['part'] or ''}{(parts['zone'] or '').upper()}"
