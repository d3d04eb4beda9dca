"""A world to look at, and its changes as values and as text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import Any

from sandbox.errors import suggest
from sandbox.text.shown import shown, shown_apart
from sandbox.views.frozen import frozen, refuse
from sandbox.world.row import Row
from sandbox.world.store import Change, Compare, Store
from sandbox.world.table import Single, Table
from sandbox.world.world import World


class WorldView(Mapping[str, Any]):
    """Each app by its name, as in `world["garden"].plants`. A hosted app is its own object."""

    def __init__(self, world: World) -> None:
        self._world = world

    @property
    def now(self) -> datetime:
        return self._world.now

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            hint = suggest(name, self) or f' Ask first, with `"{name}" in world`.'
            raise KeyError(f'this world has no app "{name}", only {", ".join(self) or "none"}.{hint}')
        # A store of someone's own cannot be made to refuse a write, so each reader gets a fork to throw away.
        return _ReadOnlyWorld.like(self._world).app(name)._viewed()

    def __contains__(self, name: object) -> bool:
        return name in self._world.origin.apps

    def __iter__(self) -> Iterator[str]:
        return iter(self._world.origin.apps)

    def __len__(self) -> int:
        return len(self._world.origin.apps)

    def __repr__(self) -> str:
        return f"<World of {', '.join(self) or 'no apps'} at {self.now:%Y-%m-%d %H:%M}>"


class _ReadOnlyWorld(World):
    def _adopt(self, key: tuple[str, str], store: Store) -> Store:
        twin = super()._adopt(key, store)
        if isinstance(twin, Table | Single):
            twin.__class__ = _read_only(type(twin))
        return twin


@cache
def _read_only(table: Any) -> Any:
    members: dict[str, Any] = {"touch": refuse, "_get": lambda self, key: _private(table._get(self, key))}
    if issubclass(table, Table):
        members["__iter__"] = lambda self: map(_private, table.__iter__(self))
    return type(table.__name__, (table,), members)


def _private(row: Row | None) -> Any:
    """A row is frozen, but a list inside it is not, and every rollout shares that list."""
    try:
        hash(row)
    except TypeError:
        return frozen(row)
    return row


def changes_between(earlier: Iterable[Change], later: Iterable[Change]) -> list[Change]:
    """Return what was changed between two moments, given the changes since the start at each."""
    was, now = ({(each.table, each.key): each for each in side} for side in (earlier, later))
    found = []
    for row, change in (was | now).items():
        before = was[row].after if row in was else change.before
        after = change.after if row in now else change.before
        if row in was and before and was[row].before and change.before:
            # Where the two disagree about the start, an event has changed the row meanwhile.
            start = was[row].before or {}
            before = {**before, **{name: value for name, value in change.before.items() if value != start.get(name)}}
        if before != after:
            found.append(Change(change.shape, change.key, frozen(before), frozen(after)))
    return found


def change_lines(changes: Sequence[Change]) -> Iterator[str]:
    """Yield a line for each row: `+` for a new one, `-` for one that is gone and `~` for one that differs."""
    for shape, key, before, after in changes:
        row = f"{shape.name} {key}".strip()
        old, new = before or {}, after or {}
        differing = [name for name in {**old, **new} if old.get(name) != new.get(name)]
        fields = [name for name in differing if shape.compare.get(name) is not Compare.IGNORED]
        if after is None:
            yield f"- {row}"
        elif before is None:
            yield f"+ {row}: " + ", ".join(f"{name}={shown(new[name])}" for name in fields)
        elif fields:
            pairs = (f"{name} {' -> '.join(shown_apart(old.get(name), new.get(name)))}" for name in fields)
            yield f"~ {row}: {', '.join(pairs)}"


def table_lines(world: World, most: int = 10) -> Iterator[str]:
    """Yield the first rows of every table."""
    for app, stores in world.origin.stores.items():
        for attribute in stores:
            store = world.store(app, attribute)
            if not isinstance(store, Table | Single):
                yield f"{app}.{attribute}: not a table, so only its changes are shown"
                continue
            rows = iter(store) if isinstance(store, Table) else iter([store.row])
            count = len(store) if isinstance(store, Table) else 1
            yield f"{app}.{attribute}: {count} {'row' if count == 1 else 'rows'}"
            for _, row in zip(range(most), rows, strict=False):
                yield "  " + ", ".join(f"{name}={shown(value)}" for name, value in vars(row).items())
            if count > most:
                yield f"  and {count - most} more"
