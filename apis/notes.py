"""Notes with folders, checklists and a trash."""

from typing import Annotated, Any

from pydantic import Field, StringConstraints

from sandbox import App, FreeText, Id, Ignored, Moment, Page, PageNumber, Ref, Row, Table, ToolError, paged, tool
from sandbox.apis._text import folded

_LONGEST_BODY = 50_000
_MOST_ITEMS = 500
_TOP = "Notes"
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Lines = Annotated[tuple[Line, ...], Field(max_length=100)]
Body = Annotated[str, StringConstraints(strip_whitespace=True, max_length=_LONGEST_BODY)]


class NoteFolder(Row):
    id: Id
    name: str


class Note(Row):
    id: Id
    title: str
    body: FreeText = ""
    folder_id: Ref[NoteFolder] | None = None
    pinned: bool = False
    trashed: bool = False
    edited: Ignored[Moment | None] = None


class ChecklistItem(Row):
    id: Id
    note_id: Ref[Note]
    text: str
    checked: bool = False


class Notes(App):
    name = "notes"
    folders: Table[NoteFolder]
    notes: Table[Note]
    items: Table[ChecklistItem]

    @tool(read_only=True)
    def search_notes(
        self,
        query: Annotated[str, Field(max_length=200)] = "",
        folder: Line | None = None,
        trashed: bool = False,
        page: PageNumber = 1,
    ) -> Page[dict[str, Any]]:
        """Find notes, pinned ones first and then the latest edited. Only a preview is shown: `read_note` has the rest.

        Args:
            query: Words that must all be in the title, body or checklist. Leave out to list every note.
            folder: Only notes in the folder with this name.
            trashed: Search the trash instead.
        """
        notes = self.notes.where(folder_id=self._folder_id(folder)) if folder else self.notes
        words = folded(query).split()
        found = [note for note in notes if note.trashed == trashed and self._holds(note, words)]
        found.sort(key=lambda note: (note.pinned, str(note.edited or ""), note.title), reverse=True)
        shown = paged(found, page)
        return {**shown, "items": [self._heading(note) | {"preview": _preview(note.body)} for note in shown["items"]]}

    @tool(read_only=True)
    def read_note(self, note_id: str) -> dict[str, Any]:
        """Read a note's whole body and its checklist.

        Args:
            note_id: The note's id, from `search_notes`.
        """
        note = self.notes.require(note_id)
        items = [{"text": item.text, "checked": item.checked} for item in self.items.where(note_id=note_id)]
        return self._heading(note) | {"body": note.body, "checklist": items}

    @tool
    def create_note(self, title: Line, body: Body = "", folder: Line = _TOP, checklist: Lines = ()) -> dict[str, Any]:
        """Write a new note.

        Args:
            title: The note's title.
            body: Its text.
            folder: The name of an existing folder to keep it in.
            checklist: Items that can be ticked off, one entry each.
        """
        note = self.notes.add(title=title, body=body, folder_id=self._folder_id(folder), edited=self.now)
        return self.edit_note_checklist(note.id, add=checklist) if checklist else self.read_note(note.id)

    @tool
    def update_note(
        self,
        note_id: str,
        title: Line | None = None,
        body: Body | None = None,
        append: Body = "",
        folder: Line | None = None,
        pinned: bool | None = None,
    ) -> dict[str, Any]:
        """Rename, rewrite, add to, move or pin a note. Whatever is left out stays as it is.

        Args:
            note_id: The note's id, from `search_notes`.
            title: The new title.
            body: Text that replaces the whole body.
            append: Text to add on a new line at the end of the body. For list items use `edit_note_checklist`.
            folder: The name of an existing folder to move it to.
            pinned: Whether it stays at the top of the list.
        """
        note = self._editable(note_id)
        body = "\n".join(filter(None, (note.body if body is None else body, append)))
        if append and len(body) > _LONGEST_BODY:
            raise ToolError(f"A note holds at most {_LONGEST_BODY:,} characters. Start another with `create_note`.")
        self.notes.update(
            note_id,
            title=title or note.title,
            body=body,
            folder_id=self._folder_id(folder) if folder else note.folder_id,
            pinned=note.pinned if pinned is None else pinned,
            edited=self.now,
        )
        return self.read_note(note_id)

    @tool
    def edit_note_checklist(
        self, note_id: str, add: Lines = (), check: Lines = (), uncheck: Lines = (), remove: Lines = ()
    ) -> dict[str, Any]:
        """Add, tick, untick or remove items on a note's checklist. Name items by their text, as `read_note` shows it.

        Args:
            note_id: The note's id, from `search_notes`.
            add: Items to add. One that is already there is unticked, not added twice.
            check: Items to tick off.
            uncheck: Items to untick.
            remove: Items to take off the list.
        """
        self._editable(note_id)
        if not (add or check or uncheck or remove):
            raise ToolError("Give at least one item in `add`, `check`, `uncheck` or `remove`.")
        listed = {folded(item.text): item for item in self.items.where(note_id=note_id)}
        for text in add:
            if folded(text) not in listed:
                listed[folded(text)] = self.items.add(note_id=note_id, text=text)
        for text in (*check, *uncheck, *remove):
            if folded(text) not in listed:
                known = ", ".join(f'"{item.text}"' for item in listed.values()) or "no items"
                raise ToolError(f'The checklist has no item "{text}". It has {known}.')
        for texts, checked in ((add, False), (check, True), (uncheck, False)):
            for text in texts:
                self.items.update(listed[folded(text)].id, checked=checked)
        for text in dict.fromkeys(map(folded, remove)):
            self.items.remove(listed.pop(text).id)
        if add and len(listed) > _MOST_ITEMS:
            raise ToolError(f"A checklist holds at most {_MOST_ITEMS} items. Remove some first.")
        self.notes.update(note_id, edited=self.now)
        return self.read_note(note_id)

    @tool
    def trash_note(self, note_id: str) -> dict[str, Any]:
        """Delete a note by moving it to the trash, from where it can be restored.

        Args:
            note_id: The note's id, from `search_notes`.
        """
        return self._heading(self.notes.update(self.notes.require(note_id).id, trashed=True))

    @tool
    def restore_note(self, note_id: str) -> dict[str, Any]:
        """Bring a note back from the trash to its folder.

        Args:
            note_id: The note's id, from `search_notes` with `trashed`.
        """
        if not self.notes.require(note_id).trashed:
            raise ToolError("That note is not in the trash. Use `search_notes` with `trashed` to see which are.")
        return self._heading(self.notes.update(note_id, trashed=False))

    @tool
    def empty_note_trash(self) -> dict[str, int]:
        """Erase every note in the trash. This cannot be undone."""
        trashed = self.notes.where(trashed=True)
        for note in trashed:
            for item in self.items.where(note_id=note.id):
                self.items.remove(item.id)
            self.notes.remove(note.id)
        return {"erased": len(trashed)}

    @tool(read_only=True)
    def list_note_folders(self) -> list[dict[str, Any]]:
        """List the folders, with the number of notes in each."""
        folders = [(None, _TOP), *sorted(((row.id, row.name) for row in self.folders), key=lambda pair: pair[1])]
        return [{"name": name, "notes": len(self.notes.where(folder_id=key, trashed=False))} for key, name in folders]

    @tool
    def create_note_folder(self, name: Line) -> dict[str, str]:
        """Make a new, empty folder for notes.

        Args:
            name: What the folder is called.
        """
        if folded(name) in self._folder_ids():
            raise ToolError(f'There already is a folder called "{name}". Use that one.')
        return {"created": self.folders.add(name=name).name}

    def _folder_ids(self) -> dict[str, str | None]:
        return {folded(_TOP): None} | {folded(folder.name): folder.id for folder in self.folders}

    def _folder_id(self, name: str) -> str | None:
        ids = self._folder_ids()
        if folded(name) not in ids:
            raise ToolError(f'There is no folder "{name}". See `list_note_folders`, or use `create_note_folder`.')
        return ids[folded(name)]

    def _editable(self, note_id: str) -> Note:
        note = self.notes.require(note_id)
        if note.trashed:
            raise ToolError("That note is in the trash. Use `restore_note` before changing it.")
        return note

    def _holds(self, note: Note, words: list[str]) -> bool:
        items = (item.text for item in self.items.where(note_id=note.id))
        text = folded("\n".join((note.title, note.body, *items)))
        return all(word in text for word in words)

    def _heading(self, note: Note) -> dict[str, Any]:
        folder = self.folders[note.folder_id].name if note.folder_id else _TOP
        return note.model_dump(exclude={"body", "folder_id"}) | {"folder": folder}


def _preview(body: str) -> str:
    # Cut between words, so that half a number is never mistaken for the whole.
    return body if len(body) <= 60 else body[:60].rpartition(" ")[0] + "…"
