"""What a step costs in a statement that handles long values, judged by its compiled program."""

from collections.abc import Callable
from typing import Any

from sandbox.apis.sql.guard import SHORT, WATCHER
from sandbox.apis.sql.syntax import Statement, quote, tokens_of

# Explaining one of these changes nothing, unlike a PRAGMA, which acts when it is compiled.
_EXPLAINED = ("select", "with", "insert", "replace", "update", "delete", "create", "alter", "drop")
_CALLS = ("Function", "PureFunc", "AggStep")
_GROWING = ("concat", "format", "group_concat", "hex", "json", "printf", "quote", "randomblob", "replace", "string_agg")
_TIMES = ("current_", "date", "julianday", "time", "unixepoch")
_MOST_CONCATENATIONS = 3
_MOST_INSTRUCTIONS = 1_000
_MOST_BYTES_AT_ONCE = 64_000_000

Rows = list[tuple[Any, ...]]


def step_weight(statement: Statement, longest: int, run: Callable[..., Rows]) -> int:
    """Return how many steps on short values each step counts for, where values may have `longest` bytes."""
    if longest == SHORT or statement.verb not in _EXPLAINED:
        return longest // SHORT
    program = run(f"EXPLAIN {statement.text}", statement.values)  # with its views, triggers and generated columns
    # Each of these may keep its value to the end, and SQLite counts no steps until the program loops.
    made = [operand for _, code, _, _, _, operand, *_ in program if code in (*_CALLS, "Concat", "Copy")]
    if longest * sum(not str(operand).startswith(_TIMES) for operand in made) > _MOST_BYTES_AT_ONCE:
        raise ValueError("that is too many expressions over long values. Use fewer in one statement")
    return 1 if _is_single_pass(statement, program, run) else longest // SHORT


def _is_single_pass(statement: Statement, program: Rows, run: Callable[..., Rows]) -> bool:
    """Say whether each long cell is met only once, so that the data's own size bounds the work."""
    if _builds_long_values(program):
        return False
    plan = [detail for *_, detail in run(f"EXPLAIN QUERY PLAN {statement.text}", statement.values)]
    loops = [detail for detail in plan if not detail.startswith("USE TEMP B-TREE")]
    words = tokens_of(statement.text)
    if statement.verb in ("insert", "replace", "update", "delete") and not {"select", "with", "from"} & {*words[2:]}:
        if statement.verb in ("insert", "replace") and "update" not in words:
            return True
        loops = loops[:1]  # the others follow foreign keys
    # A long constant would be met again at every row.
    if len(program) > _MOST_INSTRUCTIONS or _longest_constant(program, statement) > SHORT:
        return False
    return len(loops) <= 1 or _joins_short_rows_by_id(loops, program, run)


def _builds_long_values(program: Rows) -> bool:
    for _, code, _, _, _, operand, *_ in program:
        if code in _CALLS and str(operand).startswith((*_GROWING, "zeroblob")):
            return True
        if code == "Init" and str(operand).startswith("-- TRIGGER") and not operand.startswith(f"-- TRIGGER {WATCHER}"):
            return True
    return sum(row[1] == "Concat" for row in program) > _MOST_CONCATENATIONS


def _longest_constant(program: Rows, statement: Statement) -> int:
    written = (first if code == "Blob" else len(str(operand)) for _, code, first, _, _, operand, *_ in program)
    return max([*written, *(len(str(value)) for value in statement.values)])


def _joins_short_rows_by_id(loops: list[str], program: Rows, run: Callable[..., Rows]) -> bool:
    if not all("(rowid=?)" in loop for loop in loops[1:]) or sum(row[1] in ("Next", "Prev") for row in program) > 1:
        return False
    sought = {cursor for _, code, cursor, *_ in program if code == "SeekRowid"}
    for page in {page for _, code, cursor, page, *_ in program if code.startswith("Open") and cursor in sought}:
        for (table,) in run("SELECT name FROM sqlite_master WHERE rootpage = ?", (page,)):
            names = (quote(column[1]) for column in run(f"PRAGMA table_xinfo({quote(table)})"))
            sizes = ", ".join(f"ifnull(max(length(CAST({name} AS BLOB))), 0)" for name in names)
            if max(run(f"SELECT {sizes} FROM {quote(table)}")[0]) > SHORT:
                return False
    return True
