"""Stand-ins for the SQL functions that would see the machine, or do unbounded work in one step."""

import re
import sqlite3
from datetime import datetime
from functools import partial
from random import Random
from typing import Any

from sandbox.apis.sql.guard import Guard

_TIMES = ("date", "time", "datetime", "julianday", "unixepoch", "strftime", "timediff")
_CURRENT = {"current_date": "date", "current_time": "time", "current_timestamp": "datetime"}
_QUADRATIC = (*((name, 2) for name in ("like", "glob", "instr", "trim", "ltrim", "rtrim")), ("like", 3), ("replace", 3))
_CALL_STEPS = 20
_WIDTH = re.compile(r"%[-+ #!,0]*+(\*|\d*)\.?(\*|\d*)")


class Functions:
    """Each is charged to the guard's budget, and then left to SQLite's own version on a second, empty connection."""

    def __init__(self, connection: sqlite3.Connection, guard: Guard) -> None:
        self.now = ""
        self.last_rowid = 0
        self.random: Random | None = None
        """Made on first use, from `seed`."""
        self.seed = ""
        self.longest = 0
        self._guard = guard
        self._plain: sqlite3.Connection | None = None
        define = partial(connection.create_function, deterministic=True)
        for name in _TIMES:
            define(name, -1, partial(self._time, name))
        for name, count in _QUADRATIC:
            define(name, count, partial(self._search, name))
        for name in ("printf", "format"):
            define(name, -1, self._format)
        for name, same in _CURRENT.items():
            connection.create_function(name, 0, partial(self._time, same))
        connection.create_function("random", 0, lambda: self._drawn().getrandbits(64) - (1 << 63))
        connection.create_function("randomblob", 1, self._blob)
        connection.create_function("last_insert_rowid", 0, lambda: self.last_rowid)

    def start(self, now: datetime, draws: int, last_rowid: int) -> None:
        """Begin a run. Its random numbers depend only on the time and on how many earlier writes drew some."""
        self.now, self.last_rowid = now.isoformat(" ", "seconds"), last_rowid
        self.random, self.seed = None, f"{self.now}/{draws}"

    def rewind(self, state: tuple[Any, ...] | None) -> None:
        """Go back to an earlier `random.getstate()`, or to before the first draw."""
        if state and self.random:
            self.random.setstate(state)
        else:
            self.random = None

    def close(self) -> None:
        if self._plain:
            self._plain.close()

    def _time(self, name: str, *arguments: Any) -> Any:
        """The database's clock is the world's local one, so `localtime` and `utc` have nothing to convert."""
        first = int(name == "strftime")
        given = [*arguments[:first]]
        for index, value in enumerate(arguments[first:] or ("now",)):
            word = _text(value).partition("\0")[0].lower()
            if index == 0 or name == "timediff":
                given.append(self.now if word in ("now", "subsec", "subsecond") else value)
            elif word not in ("localtime", "utc"):
                given.append(value)
        return self._call(name, given, 0)

    def _search(self, name: str, *arguments: Any) -> Any:
        one, other, *rest = (len(each) if isinstance(each, str | bytes) else 20 for each in arguments)
        return self._call(name, arguments, one * (other + sum(rest)) // 50)

    def _format(self, *arguments: Any) -> Any:
        widths = [width for found in _WIDTH.findall(_text(arguments[0] if arguments else "")) for width in found]
        if "*" in widths:
            widths += [str(abs(self._integer(each))) for each in arguments[1:]]
        if sum(int(width[:10]) for width in widths if width.isdigit()) > self.longest:
            raise OverflowError  # which sqlite3 reports as "string or blob too big"
        return self._call("printf", arguments, len(widths))

    def _blob(self, size: Any) -> bytes:
        count = max(1, self._integer(size))
        if count > self.longest:
            raise OverflowError
        return self._drawn().randbytes(count)

    def _integer(self, value: Any) -> int:
        return int(self._call("printf", ("%d", value), 0))

    def _drawn(self) -> Random:
        self._guard.spend(_CALL_STEPS)
        self.random = self.random or Random(self.seed)
        return self.random

    def _call(self, name: str, arguments: Any, steps: int) -> Any:
        if self._guard.spend(_CALL_STEPS + steps):
            raise InterruptedError
        if self._plain is None:
            self._plain = sqlite3.connect(":memory:", check_same_thread=False)
        try:
            return self._plain.execute(f"SELECT {name}({','.join('?' * len(arguments))})", arguments).fetchone()[0]
        except sqlite3.Error as error:
            self._guard.refusal = str(error)
            raise


def _text(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
