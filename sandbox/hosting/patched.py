"""A hosted class that runs against the world's files and at the world's time."""

import copy
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar, Self

from sandbox.calls import Json
from sandbox.errors import InputError, ToolError
from sandbox.hosting.hosted import Hosted, Instance
from sandbox.world.app import Blueprint
from sandbox.world.store import Change, DataError

if TYPE_CHECKING:
    from pyfakefs.fake_filesystem import FakeFilesystem

Tree = Mapping[str, str | None]
"""Each file's text, and None for each folder, by full path."""
_REMEDY = "Use processes, or pass threads=True to host() if the other threads use no files and no clock."


class LateInstance(Instance):
    """An object that is built by the first call, because only a running world has files and a time."""

    setup: tuple[Tree, Tree] = ({}, {})
    """The disk before and after the constructor, until a call that writes takes the difference into the world."""

    @classmethod
    def load(cls, name: str, data: Json, folder: Path, *parameters: Any) -> Self:
        store = cls(parameters[0], None)
        store.data = {} if data is None else data
        return store

    def build(self, copied: Callable[[Any], Any]) -> None:
        try:
            self.current = self._app.create(copy.deepcopy(self.data))
        except OSError as error:
            raise DataError(f"{self._app.hosts.__name__} cannot be built from this world's files: {error}") from None
        self._start = copied(self.current)

    def snapshot(self) -> Any:
        return super().snapshot(), self._start, self.setup

    def restore(self, snapshot: Any) -> None:
        self.current, self._start, self.setup = snapshot

    def commit(self, snapshot: Any) -> bool:
        return super().commit(self._start if snapshot[0] is None else snapshot[0])

    def changes(self) -> Iterable[Change]:
        return () if self.current is None else super().changes()


class Patched(Hosted):
    """What `host` makes when it is given `files` or `clock`."""

    uses_files: ClassVar[bool]
    uses_clock: ClassVar[bool]
    threads: ClassVar[bool]
    state: LateInstance
    files: Any

    @contextmanager
    def around_call(self) -> Iterator[None]:
        from sandbox.hosting import patching

        state = self.state
        world: Tree = self.files.export() if self.uses_files else {}
        shown = _laid_over(world, *state.setup)
        disk = None
        with ExitStack() as stack:
            stack.enter_context(patching.exclusively(f"the app {self.name}", _REMEDY, threads=self.threads))
            stamp = self.now.replace(tzinfo=self.zone).timestamp()
            if self.uses_clock:
                stack.enter_context(patching.frozen_clock(self.now, self.zone))
            if self.uses_files:
                stack.enter_context(patching.variable("HOME", self.files.disk.row.home))
                disk = stack.enter_context(patching.fake_disk(stamp))
                _fill(disk, shown, self.files.cwd)
            if state.current is None:
                state.build(patching.with_real_paths if disk else copy.deepcopy)
                shown = _read(disk, shown, patching.TEMP)
                state.setup = (world, shown)
            yield
            left = _read(disk, shown, patching.TEMP)
            if disk:
                state.current = patching.with_real_paths(state.current)
        if left != shown:
            self.files.replace(left)
            state.setup = ({}, {})

    def refuses(self, error: Exception) -> bool:
        return not isinstance(error, InputError) and super().refuses(error)

    @classmethod
    def _describe(cls) -> Blueprint:
        needs = {"files": resolve_name("sandbox.apis.files:Files")} if cls.uses_files else {}
        return Blueprint({"state": (LateInstance, (cls,))}, needs, super()._describe().tools)


def _laid_over(world: Tree, before: Tree, after: Tree) -> Tree:
    """Return the world's files with what the constructor did, wherever the world has not changed since."""
    tree = dict(world)
    for path in sorted({*before, *after}):
        was, now = before.get(path, False), after.get(path, False)
        if was != now and tree.get(path, False) == was:
            if path not in after:
                del tree[path]
            elif tree.get(path.rpartition("/")[0] or "/", False) is None:
                tree[path] = after[path]
    return tree


def _fill(disk: "FakeFilesystem", tree: Tree, cwd: str) -> None:
    """Add entries straight to their folders, which spares pyfakefs resolving each path several times."""
    from pyfakefs.fake_file import FakeDirectory, FakeFile

    folders: dict[str, Any] = {"": disk.root_dir} | {f"/{name}": each for name, each in disk.root_dir.entries.items()}
    for path, text in sorted(tree.items()):
        parent, _, name = path.rpartition("/")
        if text is not None:
            if folders.pop(path, None):
                folders[parent].remove_entry(name)
            content: Any = text.encode()
            folders[parent].add_entry(FakeFile(name, stat.S_IFREG | 0o644, content, disk))
        elif name and path not in folders:
            folders[path] = FakeDirectory(name, 0o755, disk)
            folders[parent].add_entry(folders[path])
    disk.cwd = cwd


def _read(disk: "FakeFilesystem | None", shown: Tree, temp: str) -> Tree:
    if disk is None:
        return shown
    for handles in disk.open_files[3:]:
        for handle in list(handles or ()):
            handle.close()  # as Python would on dropping it, for code like open(path, "w").write(text)
    tree: dict[str, str | None] = {}
    waiting: list[tuple[str, Any]] = [("/", disk.root_dir)]
    for path, entry in waiting:
        if hasattr(type(entry), "entries"):
            waiting += ((f"{path.rstrip('/')}/{name}", child) for name, child in entry.entries.items())
            if path != temp or entry.entries or path in shown:
                tree[path] = None
        elif stat.S_ISLNK(entry.st_mode):
            raise ToolError(f"{path} is a link, and this disk holds only files and folders.")
        else:
            try:
                tree[path] = (entry.byte_contents or b"").decode()
            except UnicodeDecodeError:
                raise ToolError(f"{path} is not UTF-8 text, and this disk holds nothing else.") from None
    return tree
