"""The rows of a disk, and the changes to its tree that keep parents, limits and usage right."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from sandbox import App, Ignored, InputError, Key, Row, Single, Table, ToolError

MAX_ENTRIES = 50_000
MAX_PATH = 1024
MAX_NAME = 255


class Entry(Row):
    """A file, or a folder if it has no text."""

    path: Key
    text: str | None = None
    kind: Literal["file", "folder"]
    parent: Ignored[str]

    @model_validator(mode="before")
    @classmethod
    def _derive(cls, fields: Any) -> Any:
        if not isinstance(fields, dict) or not isinstance(fields.get("path"), str):
            return fields
        kind = "folder" if fields.get("text") is None else "file"
        if fields.get("kind", kind) != kind:
            raise ValueError("a file has `text`, and a folder has none")
        return fields | {"kind": kind, "parent": parent_of(fields["path"])}


class Disk(Row):
    quota: Annotated[int, Field(ge=0)] = 10_000_000
    home: str = "/"
    used: Ignored[int] = 0
    entries: Ignored[int] = 0


class Shell(Row):
    incidental = True

    cwd: str = ""


def parent_of(path: str) -> str:
    return "" if path == "/" else path.rpartition("/")[0] or "/"


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def inside(folder: str) -> str:
    """Return what every path below a folder starts with."""
    return folder.rstrip("/") + "/"


def size_of(text: str | None) -> int:
    return 0 if text is None else len(text) if text.isascii() else len(text.encode())


def _normal(path: str) -> str:
    names: list[str] = []
    for name in path.split("/"):
        if name == "..":
            del names[-1:]
        elif name not in ("", "."):
            names.append(name)
    return "/" + "/".join(names)


def _check(path: str) -> None:
    if len(path) > MAX_PATH or any(len(name) > MAX_NAME for name in path.split("/")):
        raise ToolError(f"A path has at most {MAX_PATH} characters, and each name in it at most {MAX_NAME}.")
    if any(character < " " or "\ud800" <= character <= "\udfff" for character in path):
        raise ToolError(f"The path {path!a} holds a control character or broken Unicode. Use printable characters.")
    if path != _normal(path):
        raise ToolError(f'Write the path "{path}" in full, as "{_normal(path)}".')


class Tree(App):
    """The state of the files app, without its tools."""

    entries: Table[Entry]
    disk: Single[Disk]
    shell: Single[Shell]

    def prepare(self) -> None:
        listed = list(self.entries)
        self.disk.update(used=sum(size_of(entry.text) for entry in listed), entries=len(listed))
        try:
            for entry in listed:
                _check(entry.path)
                self._make_parents(entry.path)
            for folder in ("/", self.disk.row.home, self.shell.row.cwd or "/"):
                self._put(folder, None)
            self._account(0, 0)
        except ToolError as fault:
            raise InputError(str(fault)) from None

    @property
    def cwd(self) -> str:
        """The working directory. If that was moved or deleted, the nearest folder above it."""
        path = self.shell.row.cwd or self.disk.row.home
        while (entry := self.entries.get(path)) is None or entry.text is not None:
            path = parent_of(path)
        return path

    def export(self) -> dict[str, str | None]:
        """Return each file's text, and None for each folder, by full path. A folder comes before what it holds."""
        return dict(sorted((entry.path, entry.text) for entry in self.entries))

    def replace(self, entries: Mapping[str, str | None]) -> None:
        """Make the tree equal to `entries`, whose parents are implied, changing only what differs."""
        wanted: dict[str, str | None] = {"/": None}
        for path, text in entries.items():
            parent = parent_of(path)
            while parent and parent not in wanted:
                wanted[parent] = None
                parent = parent_of(parent)
            wanted[path] = text
        if wanted["/"] is not None:
            raise ToolError("/ is a folder, so it cannot hold text.")
        for entry in list(self.entries):
            if entry.path not in wanted or (wanted[entry.path] is None) != (entry.text is None):
                self._drop(entry)
        held = self.export()
        changed = [path for path, text in wanted.items() if path not in held or held[path] != text]
        try:
            # Files that shrink go first, so that only the final size meets the quota.
            changed.sort(key=lambda path: (size_of(wanted[path]) > size_of(held.get(path)), path))
        except UnicodeEncodeError:
            raise ToolError("A file can hold only UTF-8 text.") from None
        for path in changed:
            if wanted.get(parent_of(path)) is not None:
                raise ToolError(f"{parent_of(path)} is a file, so it cannot hold {path}.")
            self._put(path, wanted[path])

    def _resolve(self, path: str) -> str:
        if path == "~" or path.startswith("~/"):
            path = self.disk.row.home + "/" + path[1:]
        return _normal(path if path.startswith("/") else f"{self.cwd}/{path}")

    def _entry(self, path: str) -> Entry:
        full = self._resolve(path)
        entry = self.entries.get(full)
        if entry is None:
            raise ToolError(f"There is no file or folder {full}. Look for it with `list_files` or `find_files`.")
        return entry

    def _file(self, path: str) -> tuple[str, str]:
        entry = self._entry(path)
        if entry.text is None:
            raise ToolError(f"{entry.path} is a folder. `list_files` shows what it holds.")
        return entry.path, entry.text

    def _folder(self, path: str) -> str:
        entry = self._entry(path)
        if entry.text is not None:
            raise ToolError(f"{entry.path} is a file, not a folder. `read_file` shows what it holds.")
        return entry.path

    def _subtree(self, top: Entry) -> list[Entry]:
        """Return an entry and everything below it, by path."""
        if top.text is not None:
            return [top]
        prefix = inside(top.path)
        below = (entry for entry in self.entries if entry.path.startswith(prefix) and entry is not top)
        return [top, *sorted(below, key=lambda entry: entry.path)]

    def _put(self, path: str, text: str | None) -> None:
        """Write a file, or with None make a folder, along with any folders above it."""
        old = self.entries.get(path)
        if old is None:
            _check(path)
            self._make_parents(path)
            self._account(size_of(text), 1)
            self.entries.add(path=path, text=text)
        elif (old.text is None) != (text is None):
            raise ToolError(f"{path} is already a {old.kind}. Choose another name.")
        elif old.text != text:
            self._account(size_of(text) - size_of(old.text), 0)
            self.entries.update(path, text=text)

    def _drop(self, entry: Entry) -> None:
        self._account(-size_of(entry.text), -1)
        self.entries.remove(entry.path)

    def _make_parents(self, path: str) -> None:
        while (path := parent_of(path)) and path not in self.entries:
            self._account(0, 1)
            self.entries.add(path=path)
        if path and self.entries[path].text is not None:
            raise ToolError(f"{path} is a file, so nothing can be put inside it.")

    def _account(self, size: int, entries: int) -> None:
        disk = self.disk.row
        if disk.used + size > disk.quota:
            over = disk.used + size - disk.quota
            raise ToolError(f"The disk is full: that is at least {over:,} bytes over its quota of {disk.quota:,}.")
        if disk.entries + entries > MAX_ENTRIES:
            raise ToolError(f"The disk is full: it holds at most {MAX_ENTRIES:,} files and folders.")
        self.disk.update(used=disk.used + size, entries=disk.entries + entries)
