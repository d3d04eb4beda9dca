"""Tables: a base shared by every rollout, under a small overlay that is also the diff."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, cast

from pydantic import ValidationError

from sandbox.calls import Json
from sandbox.errors import ToolError, suggest
from sandbox.world.row import Row, RowType, describe
from sandbox.world.store import Change, DataError, Shape, Store

if TYPE_CHECKING:
    from sandbox.reading import Sheet

R = TypeVar("R", bound=Row)
_Key = str | int
_ABSENT: Any = object()


class _Rows(Store, Generic[R]):
    """The state behind `Table` and `Single`."""

    def __init__(self, rows: RowType, base: dict[_Key, R]) -> None:
        self._type = rows
        self._base = base
        self._indexes: dict[str, dict[Hashable, list[_Key]]] = {}
        self._overlay: dict[_Key, R | None] = {}
        self._shared = True
        self._issued = len(base)
        self._recent: dict[_Key, None] = {}
        self._undo: dict[_Key, R | None] = {}

    _arrived: Mapping[_Key, R | None] = {}
    """Rows as events or a world's last layer left them. A diff starts from them: they are not the agent's."""

    @property
    def row_type(self) -> RowType:
        return self._type

    @property
    def shape(self) -> Shape:
        return self._type.shape

    def fork(self) -> Self:
        self._shared = True
        twin = object.__new__(type(self))
        twin._type, twin._base, twin._indexes = self._type, self._base, self._indexes
        twin._overlay, twin._shared, twin._issued = self._overlay, True, self._issued
        twin._recent, twin._undo, twin._arrived = self._recent, self._undo, self._arrived
        return twin

    def settled(self) -> Self:
        """Return a table that starts with this one's present rows."""
        rows = self._base | self._overlay
        return type(self)(self._type, {key: row for key, row in rows.items() if row is not None})

    def snapshot(self) -> int:
        if self._shared:
            self._overlay, self._recent, self._shared = dict(self._overlay), dict(self._recent), False
        self._undo = {}
        return self._issued

    def restore(self, snapshot: int) -> None:
        self._issued = snapshot
        for key, row in self._undo.items():
            if row is _ABSENT:
                del self._overlay[key]
            else:
                self._overlay[key] = row

    def commit(self, snapshot: int) -> bool:
        wrote = False
        for key, old in self._undo.items():
            self._recent[key] = None
            wrote = wrote or self._differ(self._base.get(key) if old is _ABSENT else old, self._overlay[key])
        return wrote and not self._type.shape.incidental

    def rows(self) -> Iterable[Mapping[str, Any]]:
        rows = self._base | dict(self._arrived) if self._arrived else self._base
        return (row.__dict__ for row in rows.values() if row is not None)

    def changes(self) -> Iterable[Change]:
        return self._changes(self._overlay) if self._overlay else ()

    def recent_changes(self) -> Iterable[Change]:
        return self._changes(self._recent) if self._recent else ()

    def begin_turn(self) -> None:
        self._recent = {}

    def written(self) -> Iterator[Mapping[str, Any]]:
        """Yield the rows that the running call has written. One that it removed comes as it was."""
        for key, old in self._undo.items():
            if row := self._overlay[key] or (self._base.get(key) if old is _ABSENT else old):
                yield vars(row)

    def arrive(self, key: _Key, fields: Mapping[str, Any] | None) -> None:
        """Add, change or remove a row as an event does. A row that the agent has removed stays removed."""
        kind, start, now = self._type, self._start(key), self._get(key)

        def changed(row: R | None) -> R | None:
            had = vars(row) if row else {kind.key: key}
            return None if fields is None else cast(R, _validated(kind, {**had, **fields}))

        # Both are replaced, not changed, because forks share them.
        self._arrived = {**self._arrived, key: changed(start or now)}
        self._overlay = {**self._overlay, key: None if start and not now else changed(now)}

    def _start(self, key: _Key) -> R | None:
        return self._arrived[key] if key in self._arrived else self._base.get(key)

    def _changes(self, keys: Iterable[_Key]) -> list[Change]:
        pairs = ((key, self._start(key), self._overlay[key]) for key in keys)
        shape = self._type.shape
        return [Change(shape, key, vars(old) if old else None, vars(new) if new else None) for key, old, new in pairs]

    def _differ(self, old: R | None, new: R | None) -> bool:
        if old is None or new is None:
            return old is not new
        uncounted, after = self._type.uncounted, new.__dict__
        if not uncounted:
            return old.__dict__ != after
        return any(value != after[field] and field not in uncounted for field, value in old.__dict__.items())

    def _get(self, key: _Key) -> R | None:
        row = self._overlay.get(key, _ABSENT)
        return self._base.get(key) if row is _ABSENT else row

    def _put(self, key: _Key, row: R | None) -> None:
        self.touch()
        if key not in self._undo:
            self._undo[key] = self._overlay.get(key, _ABSENT)
        self._overlay[key] = row

    def _update(self, key: _Key, fields: dict[str, Any]) -> R:
        old = self._get(key)
        if old is None:
            raise KeyError(key)
        rows = self._type
        new: R = rows.row.__pydantic_validator__.validate_python(old.__dict__ | fields)
        if rows.key in fields and fields[rows.key] != key:
            raise ValueError(f"A {rows.noun} keeps its {rows.key}: remove the row and add another.")
        if rows.row.append_only and self._differ(old, new):
            raise TypeError(f"{rows.shape.name} is append-only: only incidental fields can change.")
        self._put(key, new)
        return new


class Table(_Rows[R]):
    """An app's rows of one type, by id, in the order they were added."""

    @classmethod
    def load(cls, name: str, data: Json, folder: Path, *parameters: Any) -> Self:
        rows = _row_type(name, parameters)
        if not rows.key:
            raise TypeError(f"{rows.row.__name__} needs a field of type Id or Key to be kept in a Table.")
        if isinstance(data, list | None):
            return cls._of(rows, data or ())
        sheet = csv_rows(rows, data, folder)
        try:
            return cls._of(rows, sheet.rows)
        except DataError as error:
            raise DataError(f"{sheet.path}:{sheet.lines[int(error.keys[0])]}: {error}") from None

    @classmethod
    def _of(cls, rows: RowType, data: Iterable[Json], start: int = 0) -> Self:
        name = rows.shape.name
        base: dict[_Key, R] = {}
        for index, fields in enumerate(data, start):
            if rows.shape.kind and isinstance(fields, dict) and rows.key not in fields:
                fields = {rows.key: _id(rows, index + 1), **fields}
            row = cast(R, _validated(rows, fields, index))
            if base.setdefault(row.__dict__[rows.key], row) is not row:
                raise DataError(f'{name} has two rows with {rows.key} "{row.__dict__[rows.key]}".', index)
        return cls(rows, base)

    def under(self, changed: Iterable[Json], added: Iterable[Json]) -> Self:
        """Return a table that starts with these rows laid over this one's, which it shares."""
        new = self._of(self._type, added, len(self._base))._base
        if twice := sorted(key for key in new if key in self._base):
            raise DataError(f'{self.shape.name} has two rows with {self._type.key} "{twice[0]}".')
        twin = self.fork()
        twin._arrived = twin._overlay = {**self._of(self._type, changed)._base, **new}
        twin._issued += len(new)
        return twin

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str | int) and self._get(key) is not None

    def __getitem__(self, key: _Key) -> R:
        row = self._get(key)
        if row is None:
            raise KeyError(key)
        return row

    def __iter__(self) -> Iterator[R]:
        """Yield the rows as they were when the loop began, so the loop may change the table."""
        if not self._overlay:
            return iter(self._base.values())
        return (row for row in (self._base | self._overlay).values() if row is not None)

    def __len__(self) -> int:
        return len(self._base) + sum((row is not None) - (key in self._base) for key, row in self._overlay.items())

    def get(self, key: _Key) -> R | None:
        """Return the row with this id, if there is one."""
        return self._get(key)

    def require(self, key: _Key) -> R:
        """Return the row with an id that the agent gave, or refuse the call."""
        row = self._get(key)
        if row is None:
            raise ToolError(f'There is no {self._type.noun} with {self._type.key} "{str(key)[:200]}".')
        return row

    def where(self, **equal: Hashable) -> list[R]:
        """Return the rows whose fields equal these values. The first field is indexed, so name the rarest first."""
        field, value = next(iter(equal.items()))
        if field not in self._indexes:
            index: dict[Hashable, list[_Key]] = {}
            for key, row in self._base.items():
                index.setdefault(row.__dict__[field], []).append(key)
            self._indexes[field] = index
        changed = [key for key, row in self._overlay.items() if row is not None and row.__dict__[field] == value]
        keys = dict.fromkeys([*self._indexes[field].get(value, ()), *changed])
        rows = (self._get(key) for key in keys)
        return [row for row in rows if row and all(row.__dict__[name] == wanted for name, wanted in equal.items())]

    def add(self, /, **fields: Any) -> R:
        """Add a row and return it. The table issues its `Id`; a `Key` is one of the fields."""
        self.touch()
        rows = self._type
        while rows.shape.kind and rows.key not in fields:
            self._issued += 1
            key = _id(rows, self._issued)
            if key not in self._base and key not in self._overlay:
                fields[rows.key] = key
        row: R = rows.row.__pydantic_validator__.validate_python(fields)
        key = row.__dict__[rows.key]
        if self._get(key) is not None:
            raise ValueError(f'{rows.shape.name} already has a row "{key}".')
        self._put(key, row)
        return row

    def update(self, key: _Key, /, **fields: Any) -> R:
        """Change some fields of a row and return it."""
        return self._update(key, fields)

    def remove(self, key: _Key) -> R:
        """Delete a row and return it."""
        row = self[key]
        if row.append_only:
            raise TypeError(f"{self._type.shape.name} is append-only: its rows cannot be removed.")
        self._put(key, None)
        return row


class Single(_Rows[R]):
    """An app's one row of a type, such as its settings. The row needs no id."""

    @classmethod
    def load(cls, name: str, data: Json, folder: Path, *parameters: Any) -> Self:
        rows = _row_type(name, parameters)
        return cls(rows, {"": cast(R, _validated(rows, {} if data is None else data))})

    @property
    def row(self) -> R:
        return cast(R, self._get(""))

    def update(self, /, **fields: Any) -> R:
        """Change some fields and return the row."""
        return self._update("", fields)


def csv_rows(rows: RowType, source: Json, folder: Path) -> "Sheet":
    """Read a table's CSV file. An empty cell leaves its field at the default, and an empty id is issued."""
    from sandbox.reading import column_key, read_csv  # slow to import

    sheet = read_csv(source, folder, text=rows.texts)
    known = {column_key(name): name for name in rows.row.model_fields if name not in sheet.columns}
    fields = {column: known.pop(column_key(column), column) for column in sheet.columns}
    needed = {name for name, info in rows.row.model_fields.items() if info.is_required()} - {rows.key}
    filled = [
        {fields[name]: cell for name, cell in row.items() if cell is not None or fields[name] in needed}
        for row in sheet
    ]
    return replace(sheet, rows=filled)


def _id(rows: RowType, number: int) -> Any:
    return number if rows.numbered else f"{rows.noun.replace(' ', '_')}_{number}"


def _row_type(name: str, parameters: tuple[Any, ...]) -> RowType:
    if len(parameters) != 1 or not (isinstance(parameters[0], type) and issubclass(parameters[0], Row)):
        raise TypeError(f"{name} must name its Row class, as in Table[Plant].")
    return describe(parameters[0], name)


def _validated(rows: RowType, fields: Json, *keys: int) -> Row:
    try:
        row: Row = rows.row.__pydantic_validator__.validate_python(fields)
        return row
    except ValidationError as invalid:
        error = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
        field = ".".join(map(str, error["loc"]))
        if error["type"] == "extra_forbidden":
            cause = f'has no field "{field}".{suggest(field, rows.row.model_fields)}'
        elif error["type"] == "missing" or (field and error["input"] is None):
            cause = f'needs the field "{field}".'
        else:
            why = error["msg"].removeprefix("Value error, ")
            cause = f"has a bad {field or 'value'}, {str(error['input'])[:80]!r}: {why}."
        raise DataError(f"a row of {rows.shape.name} {cause}", *keys, *error["loc"]) from None
