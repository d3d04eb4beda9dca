"""A run as one SQLite file.

To read one, which needs neither the episodes nor their data:

    header = read_header(path)         # .name, .settings, .planned
    for record in read_records(path):  # .outcome, .trial, .tokens, .outage, .transcript, .gold, .tools
        ...

`sandbox.runs.record` describes the values. A run that is unfinished or still going reads like any other, with fewer
records than `planned`. To write one: `with writing(path, header) as store: store.add([record_of(rollout)])`.
"""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from sandbox.calls import Call, Json
from sandbox.checks.verdict import Failure, TurnVerdict, Verdict
from sandbox.conversation import Said
from sandbox.errors import InputError
from sandbox.models.completion import Outage, Tokens
from sandbox.outcome import Outcome
from sandbox.runs.record import Header, Record

RUN_FORMAT = 1
_KEY = ("position", "noise", "trial")
_COLUMNS = {
    "position": int,
    "noise": str,
    "trial": int,
    "episode": str,
    "passed": int,
    "prompt_tokens": int,
    "completion_tokens": int,
    "outage": str,
    "outage_message": str,
    "fingerprint": str,
    **dict.fromkeys(("verdict", "counts", "transcript", "gold", "tools", "new_conversations"), str),
    "retries": int,
    "latencies": str,
    "renamed": str,
    "reward": float,
}
_ADDED_LATER = {"retries": "INTEGER", "latencies": "TEXT", "renamed": "TEXT", "reward": "FLOAT"}
_CODE = "agent_code"
_PAGE = 200
_PATIENCE = 30.0


def is_run(path: Path) -> bool:
    """Say whether a file is an SQLite database, and so is meant as a run."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def read_header(path: Path) -> Header:
    with _reading(path) as connection:
        return _header(connection, path)


def read_records(path: Path) -> Iterator[Record]:
    """Yield a run's records, by episode, then noise level's name, then trial."""
    with _reading(path) as connection:
        _header(connection, path)
        schemas: dict[int, Json] = {}
        key, last = ", ".join(_KEY), (-1, "", 0)
        # A page at a time, because a reader that holds on to the file keeps a live run from writing.
        query = f"SELECT * FROM rollouts WHERE ({key}) > (?, ?, ?) ORDER BY {key} LIMIT {_PAGE}"
        while rows := connection.execute(query, last).fetchall():
            added = connection.execute("SELECT id, schema FROM tools WHERE id > ?", (len(schemas),))
            schemas.update((number, json.loads(schema)) for number, schema in added)
            yield from (_record(dict(row), schemas) for row in rows)
            last = (rows[-1]["position"], rows[-1]["noise"], rows[-1]["trial"])


class RunWriter:
    """A run that is open for writing."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self._path, self._connection = path, connection
        self._numbers: dict[str, int] = dict(map(tuple, connection.execute("SELECT schema, id FROM tools")))

    def add(self, records: Iterable[Record]) -> None:
        """Keep all of these records or none. Each takes the place of an earlier try, if there was one."""
        new: dict[str, int] = {}
        seen: dict[int, int] = {}

        def number(schema: Mapping[str, Json]) -> int:
            if id(schema) not in seen:
                text = _json(schema)
                seen[id(schema)] = self._numbers.get(text) or new.setdefault(text, len(self._numbers) + len(new) + 1)
            return seen[id(schema)]

        held = list(records)  # `seen` is by identity, so no schema may be freed meanwhile
        rows = [_row(record, [list(map(number, tools)) for tools in record.tools]) for record in held]
        values = ", ".join(f":{name}" for name in _COLUMNS)
        with _explained(self._path), self._connection as connection:
            connection.execute("BEGIN IMMEDIATE")
            connection.executemany("INSERT INTO tools (schema, id) VALUES (?, ?)", new.items())
            connection.executemany(f"REPLACE INTO rollouts ({', '.join(_COLUMNS)}) VALUES ({values})", rows)
        self._numbers |= new


@contextmanager
def writing(path: Path, header: Header) -> Iterator[RunWriter]:
    """Start a run, or go on with one that has the same settings."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'run.sqlite'}.")
    if path.exists() and not (is_run(path) or (path.is_file() and path.stat().st_size == 0)):
        raise InputError(f"{path} is not a run, and would be overwritten. Name another file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with _alone(path):
        with _explained(path):
            connection = _connect(path, "rwc")
        with closing(connection):
            with _explained(path):
                if not connection.execute("SELECT 1 FROM sqlite_master").fetchall():
                    connection.executescript(f"BEGIN; {_schema()}")
                    connection.execute("INSERT INTO run VALUES (?, ?, ?, ?)", _header_row(header))
                    connection.commit()
                if _changed(stored := _header(connection, path), header):
                    _start_over(connection, path, stored, header)
                present = {column["name"] for column in connection.execute("PRAGMA table_info(rollouts)")}
                for name in (name for name in _ADDED_LATER if name not in present):
                    connection.execute(f"ALTER TABLE rollouts ADD COLUMN {name} {_ADDED_LATER[name]}")
                store = RunWriter(path, connection)
            yield store


def _changed(stored: Header, wanted: Header) -> list[str]:
    old, new = stored.settings, wanted.settings
    # The first release did not record an agent's code. Fingerprints tell, more exactly, whether the data has changed.
    compared = (name for name in {**old, **new} if name != "data" and (name in old or name != _CODE))
    return [name for name in compared if old.get(name) != new.get(name)]


def _start_over(connection: sqlite3.Connection, path: Path, stored: Header, wanted: Header) -> None:
    """Take new settings if no result would be mixed with them, as after a mistyped model's name or an agent's bug."""
    old, new = stored.settings, wanted.settings
    changed = [name for name in _changed(stored, wanted) if name != _CODE]
    if connection.execute("SELECT 1 FROM rollouts WHERE ? OR outage IS NULL", (bool(changed),)).fetchone():
        causes = "; ".join(f"{name} was {_json(old.get(name))} and is now {_json(new.get(name))}" for name in changed)
        causes = causes or "the agent's code has changed"
        raise InputError(f"{path} holds a run with other settings: {causes}. Give the same ones, or name another file.")
    connection.execute("DELETE FROM rollouts")
    connection.execute("UPDATE run SET format = ?, name = ?, settings = ?, planned = ?", _header_row(wanted))


def _schema() -> str:
    from sqlite_utils import Database

    with closing(Database(memory=True)) as draft:
        draft.create_table("run", {"format": int, "name": str, "settings": str, "planned": int})
        draft.create_table("tools", {"id": int, "schema": str}, pk="id")
        draft.create_table("rollouts", _COLUMNS, pk=_KEY)
        return str(draft.schema)


@contextmanager
def _alone(path: Path) -> Iterator[None]:
    """Keep a second writer out. SQLite's lock works on every system, and ends with the process that holds it."""
    lock = Path(f"{path.resolve()}-lock")
    with _explained(path):
        connection = sqlite3.connect(lock, timeout=0, isolation_level=None)
    with closing(connection):
        with _explained(path):
            connection.execute("PRAGMA journal_mode = OFF")
            connection.execute("BEGIN EXCLUSIVE")
        try:
            yield
        finally:
            connection.close()
            lock.unlink(missing_ok=True)


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    address = f"{path.resolve().as_uri()}?mode={mode}"
    connection = sqlite3.connect(address, uri=True, timeout=_PATIENCE, isolation_level=None)
    connection.row_factory = sqlite3.Row
    return connection


@contextmanager
def _reading(path: Path) -> Iterator[sqlite3.Connection]:
    if not is_run(path):
        cause = "this is not a run, which `sandbox run --out` writes" if path.exists() else "there is no such file"
        raise InputError(f"{path}: {cause}.")
    # Not read-only: the first reader after a kill has to undo the half-written record.
    with _explained(path), closing(_connect(path, "rw")) as connection:
        try:
            yield connection
        except (json.JSONDecodeError, LookupError, TypeError) as error:
            raise InputError(f"{path}: the run is damaged ({error}).") from error


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            raise InputError(f"{path}: {error}. Make room on the disk, and the same command resumes the run.") from None
        if name.startswith("SQLITE_BUSY"):
            raise InputError(f"{path} is in use by another process. Wait for it, or name another file.") from None
        raise InputError(f"{path}: {error}.") from None


def _header(connection: sqlite3.Connection, path: Path) -> Header:
    columns = {column["name"] for column in connection.execute("PRAGMA table_info(run)")}
    rows = connection.execute("SELECT * FROM run").fetchall() if "format" in columns else []
    if not rows:
        raise InputError(f"{path}: this database is not a run, which `sandbox run --out` writes.")
    if rows[0]["format"] != RUN_FORMAT:
        raise InputError(f"{path}: this release reads format {RUN_FORMAT}, and the run has {rows[0]['format']!r}.")
    return Header(rows[0]["name"], json.loads(rows[0]["settings"]), rows[0]["planned"])


def _header_row(header: Header) -> tuple[object, ...]:
    return RUN_FORMAT, header.name, _json(header.settings), header.planned


def _json(value: Json) -> str:
    return json.dumps(value, separators=(",", ":"), default=_plain)


def _plain(value: object) -> Json:
    return dict(value) if isinstance(value, Mapping) else repr(value)


def _row(record: Record, tools: Sequence[Sequence[int]]) -> dict[str, Json]:
    outcome, verdict = record.outcome, record.outcome.verdict
    gold = [[step if isinstance(step, str) else [call[:2] for call in step] for step in turn] for turn in record.gold]
    return {
        "position": record.position,
        "noise": outcome.noise,
        "trial": record.trial,
        "episode": verdict.episode,
        "passed": verdict.passed,
        "prompt_tokens": record.tokens.prompt,
        "completion_tokens": record.tokens.completion,
        "outage": record.outage and record.outage.kind,
        "outage_message": record.outage and record.outage.message.encode(errors="backslashreplace").decode(),
        "fingerprint": record.fingerprint,
        "verdict": _json(_verdict_row(verdict) | record.said.written()),
        "counts": _json(outcome.counts),
        "transcript": _json(record.transcript),
        "gold": _json(gold),
        "tools": _json(tools),
        "new_conversations": _json(record.new_conversations),
        "retries": record.retries,
        "latencies": _json(record.latencies),
        "renamed": _json(record.renamed),
        "reward": outcome.reward,
    }


def _record(row: Mapping[str, Json], schemas: Mapping[int, Json]) -> Record:
    verdict = json.loads(row["verdict"])
    said = Said.read({name: verdict.pop(name, None) for name in Said._fields})
    verdict |= {name: _failures(verdict.get(name, ())) for name in ("failures", "user_lapses")}
    verdict["labels"] = {name: tuple(values) for name, values in verdict.get("labels", {}).items()}
    turns = (TurnVerdict(*turn) for turn in verdict["turns"])
    verdict["turns"] = tuple(_with_failures(turn, _failures) for turn in turns)
    return Record(
        Outcome(Verdict(**verdict), row["noise"], json.loads(row["counts"]), reward=row.get("reward")),
        [(turn, message) for turn, message in json.loads(row["transcript"])],
        [
            [step if isinstance(step, str) else tuple(Call(*call) for call in step) for step in turn]
            for turn in json.loads(row["gold"])
        ],
        [tuple(schemas[number] for number in turn) for turn in json.loads(row["tools"])],
        json.loads(row["new_conversations"]),
        row["position"],
        row["trial"],
        Tokens(row["prompt_tokens"], row["completion_tokens"]),
        row["outage"] and Outage(row["outage"], row["outage_message"]),
        row["fingerprint"],
        said,
        row.get("retries") or 0,
        json.loads(row.get("latencies") or "[]"),
        json.loads(row.get("renamed") or "null"),
    )


def _verdict_row(verdict: Verdict) -> dict[str, Json]:
    turns = [_with_failures(turn, _failure_rows) for turn in verdict.turns]
    return vars(verdict) | {"failures": _failure_rows(verdict.failures), "turns": turns}


def _with_failures(turn: TurnVerdict, convert: Callable[[Json], Json]) -> TurnVerdict:
    return turn._replace(failures=convert(turn.failures), not_graded=convert(turn.not_graded))


def _failure_rows(failures: Iterable[Failure]) -> list[Json]:
    return [[*each, each.where, each.expected, each.got] for each in failures]


def _failures(rows: Iterable[Sequence[Json]]) -> tuple[Failure, ...]:
    return tuple(Failure(*row) for row in rows)
