"""A disk of text files and folders, with a working directory and a quota."""

from typing import Annotated, Any

from pydantic import Field

from sandbox import PageNumber, ToolError, paged, tool
from sandbox.apis.files.matching import Pattern, differences, lines_of
from sandbox.apis.files.tree import MAX_PATH, Entry, Tree, inside, name_of, size_of

__all__ = ["Files"]

READ_CHARACTERS = 20_000
MAX_MATCHES = 1000
_LINE_CHARACTERS = 300
_PAGE = 50

Path = Annotated[str, Field(min_length=1, max_length=MAX_PATH)]
Text = Annotated[str, Field(max_length=1_000_000)]


class Files(Tree):
    """Text files and folders. A path is absolute, relative to the working directory, or starts with `~`."""

    name = "files"

    @tool(read_only=True)
    def list_files(self, path: Path = ".", page: PageNumber = 1) -> dict[str, Any]:
        """List the files and folders directly inside a folder, with their full paths and sizes in bytes.

        Args:
            path: The folder. The working directory if left out; "~" is the home folder.
        """
        folder = self._folder(path)
        children = sorted(self.entries.where(parent=folder), key=lambda entry: entry.path)
        return {"folder": folder, **_listing(children, page)}

    @tool(read_only=True)
    def read_file(self, path: Path, offset: Annotated[int, Field(ge=0)] = 0) -> dict[str, Any]:
        """Read a text file. A long one comes in parts, and the result then says at which offset the next starts.

        Args:
            path: The file, by its full path or relative to the working directory.
            offset: How many characters to skip.
        """
        full, text = self._file(path)
        if offset > len(text):
            raise ToolError(f"`offset` is past the end: {full} has {len(text):,} characters.")
        end = offset + READ_CHARACTERS
        return {"path": full, "text": text[offset:end]} | ({"next_offset": end} if end < len(text) else {})

    @tool
    def write_file(self, path: Path, text: Text) -> dict[str, Any]:
        """Create a file, or replace everything in an existing one. Missing folders are created.

        Args:
            path: The file, by its full path or relative to the working directory.
            text: The file's whole content.
        """
        if path.endswith("/"):
            raise ToolError("A `path` that ends in / names a folder. Add the file's name.")
        full = self._resolve(path)
        replaced = full in self.entries
        return self._write(full, text) | {"replaced": replaced}

    @tool
    def append_to_file(self, path: Path, text: Annotated[Text, Field(min_length=1)]) -> dict[str, Any]:
        """Add lines at the end of an existing file.

        Args:
            path: The file, by its full path or relative to the working directory.
            text: The lines to add. They always start on a new line, so one leading line break is ignored.
        """
        full, old = self._file(path)
        return self._write(full, (_ended(old) if old else "") + _ended(text.removeprefix("\n")))

    @tool
    def edit_file(
        self, path: Path, old_text: Annotated[Text, Field(min_length=1)], new_text: Text, replace_all: bool = False
    ) -> dict[str, Any]:
        """Replace a piece of text in a file and leave the rest as it is.

        Args:
            path: The file, by its full path or relative to the working directory.
            old_text: The text to replace, exactly as it stands in the file.
            new_text: What to put in its place. Empty to delete it.
            replace_all: Replace every occurrence. Otherwise `old_text` must occur exactly once.
        """
        full, text = self._file(path)
        count = text.count(old_text)
        if not count:
            raise ToolError(f"{full} does not contain `old_text`. Copy it exactly from what `read_file` shows.")
        if count > 1 and not replace_all:
            raise ToolError(f"`old_text` occurs {count} times in {full}. Include more around it, or set `replace_all`.")
        if count * len(new_text) > self.disk.row.quota:
            raise ToolError(f"The disk is full: that would be over its quota of {self.disk.row.quota:,} bytes.")
        return self._write(full, text.replace(old_text, new_text)) | {"replacements": count}

    @tool
    def create_folder(self, path: Path) -> dict[str, Any]:
        """Create a folder, and any missing folders above it.

        Args:
            path: The new folder, by its full path or relative to the working directory.
        """
        full = self._resolve(path)
        created = full not in self.entries
        self._put(full, None)
        return {"path": full, "created": created}

    @tool
    def move_file(self, source: Path, destination: Path, overwrite: bool = False) -> dict[str, Any]:
        """Move or rename a file, or a folder with everything in it. Missing folders are created.

        Args:
            source: The file or folder to move.
            destination: Its new path. If this is an existing folder or ends in /, it goes inside under its own name.
            overwrite: Replace a file that is already at the new path.
        """
        return self._transfer(source, destination, overwrite, keep=False)

    @tool
    def copy_file(self, source: Path, destination: Path, overwrite: bool = False) -> dict[str, Any]:
        """Copy a file, or a folder with everything in it. Missing folders are created.

        Args:
            source: The file or folder to copy.
            destination: The copy's path. If this is an existing folder or ends in /, it goes inside under its own name.
            overwrite: Replace a file that is already at the copy's path.
        """
        return self._transfer(source, destination, overwrite, keep=True)

    @tool
    def delete_file(self, path: Path, recursive: bool = False) -> dict[str, Any]:
        """Delete a file or a folder for good.

        Args:
            path: The file or folder. Wildcards are not expanded.
            recursive: Needed to delete a folder that is not empty, with everything in it.
        """
        top = self._entry(path)
        if top.path == "/":
            raise ToolError("The root folder cannot be deleted. Delete what is inside it.")
        doomed = self._subtree(top)
        if len(doomed) > 1 and not recursive:
            raise ToolError(f"{top.path} is not empty. Set `recursive` to delete it with everything in it.")
        for entry in doomed:
            self._drop(entry)
        return {"deleted": top.path, "bytes_freed": sum(size_of(entry.text) for entry in doomed)}

    @tool(read_only=True)
    def find_files(
        self, pattern: Annotated[str, Field(min_length=1, max_length=255)], path: Path = "/", page: PageNumber = 1
    ) -> dict[str, Any]:
        """Find files and folders by name, at any depth, ignoring case.

        Args:
            pattern: Part of a name, such as "invoice", or a whole name with wildcards, such as "*.csv".
            path: The folder to look in. The whole disk if left out.
        """
        matcher = Pattern.of_wildcards(pattern)
        below = self._subtree(self.entries[self._folder(path)])[1:]
        return _listing([entry for entry in below if matcher.find(entry.path) is not None], page)

    @tool(read_only=True)
    def grep_files(
        self,
        pattern: Annotated[str, Field(min_length=1, max_length=1000)],
        path: Path = "/",
        ignore_case: bool = True,
        page: PageNumber = 1,
    ) -> dict[str, Any]:
        """Search inside files, and return the matching lines with their paths and line numbers.

        Args:
            pattern: Text or a regular expression, such as "deposit" or "error|warning".
            path: One file, or a folder to search at any depth. The whole disk if left out.
            ignore_case: Whether capital and small letters match each other.
        """
        matcher = Pattern(pattern, ignore_case)
        found: list[dict[str, Any]] = []
        for entry in self._subtree(self._entry(path)):
            for number, line in enumerate(lines_of(entry.text or ""), 1):
                if (at := matcher.find(line)) is not None:
                    if len(found) == MAX_MATCHES:
                        return {**paged(found, page, _PAGE), "truncated": True}
                    found.append({"path": entry.path, "line": number, "text": _excerpt(line, at)})
        return {**paged(found, page, _PAGE)}

    @tool(read_only=True)
    def diff_files(self, first: Path, second: Path, page: PageNumber = 1) -> dict[str, Any]:
        """Compare two files by line: what was removed from the first, and what was added in the second.

        Args:
            first: The older file.
            second: The newer file.
        """
        (first, old), (second, new) = self._file(first), self._file(second)
        found = paged(differences(old, new) if old != new else (), page, _PAGE)
        lines = [{"change": change, "line": line, "text": _excerpt(text, 0)} for change, line, text in found["items"]]
        return {"first": first, "second": second, "identical": old == new, **found, "items": lines}

    @tool(read_only=True)
    def change_directory(self, path: Path) -> dict[str, str]:
        """Change the working directory, from which relative paths start.

        Args:
            path: The folder to go to. ".." is the one above, and "~" is the home folder.
        """
        return {"working_directory": self.shell.update(cwd=self._folder(path)).cwd}

    @tool(read_only=True)
    def get_disk_status(self) -> dict[str, Any]:
        """Show the working directory, the home folder, and how many bytes of the quota are used and free."""
        disk = self.disk.row
        space = {"quota": disk.quota, "used": disk.used, "free": disk.quota - disk.used}
        return {"working_directory": self.cwd, "home": disk.home, **space}

    def _write(self, path: str, text: str) -> dict[str, Any]:
        self._put(path, text)
        return {"path": path, "size": size_of(text)}

    def _transfer(self, source: str, destination: str, overwrite: bool, keep: bool) -> dict[str, Any]:
        top, target = self._entry(source), self._resolve(destination)
        there = self.entries.get(target)
        if destination.endswith("/") or (there and there.text is None):
            target = inside(target) + name_of(top.path)
            there = self.entries.get(target)
        if target == top.path or (top.text is None and target.startswith(inside(top.path))):
            raise ToolError(f"{top.path} cannot be put onto or inside itself. Choose another `destination`.")
        if there and (there.text is None or top.text is None):
            raise ToolError(f"There is already a {there.kind} at {target}. Choose another `destination`.")
        if there and not overwrite:
            raise ToolError(f"{target} already exists. Choose another `destination`, or set `overwrite` to replace it.")
        if top.text is not None and target.startswith(inside(top.path)):
            raise ToolError(f"{top.path} is a file, so nothing can be put inside it.")
        entries = self._subtree(top)
        for entry in () if keep else entries:
            self._drop(entry)
        for entry in entries:
            self._put(target + entry.path.removeprefix(top.path), entry.text)
        return {"source": top.path, "path": target}


def _listing(entries: list[Entry], page: int) -> dict[str, Any]:
    found = paged(entries, page, _PAGE)
    items = [
        {"path": entry.path, "kind": entry.kind} | ({} if entry.text is None else {"size": size_of(entry.text)})
        for entry in found["items"]
    ]
    return {**found, "items": items}


def _ended(text: str) -> str:
    return text if text.endswith("\n") else text + "\n"


def _excerpt(line: str, at: int) -> str:
    start = max(0, min(at - _LINE_CHARACTERS // 3, len(line) - _LINE_CHARACTERS))
    end = start + _LINE_CHARACTERS
    return "…" * (start > 0) + line[start:end] + "…" * (end < len(line))
