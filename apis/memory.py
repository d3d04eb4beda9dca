"""What the agent keeps between conversations: a small core memory that is read whole, and an archive to search."""

from typing import Annotated, Any

from pydantic import Field, PositiveInt, StringConstraints

from sandbox import (
    App,
    Day,
    FreeText,
    Id,
    Ignored,
    InputError,
    Page,
    PageNumber,
    Row,
    Single,
    Table,
    ToolError,
    paged,
    tool,
)
from sandbox.apis._ranking import rank

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100_000)]
MemoryId = Annotated[str, Field(max_length=200)]


class CoreMemory(Row):
    id: Id
    text: FreeText
    saved: Ignored[Day | None] = None


class ArchivalMemory(Row):
    id: Id
    text: FreeText
    saved: Ignored[Day | None] = None


class Capacity(Row):
    core_entries: PositiveInt = 8
    core_characters: PositiveInt = 300
    archival_entries: PositiveInt = 500
    archival_characters: PositiveInt = 2000


Entry = CoreMemory | ArchivalMemory


class Memory(App):
    """Entries have no names, so there is no wording of a key for the state check to disagree with."""

    name = "memory"
    core: Table[CoreMemory]
    archival: Table[ArchivalMemory]
    capacity: Single[Capacity]

    def prepare(self) -> None:
        for kind in ("core", "archival"):
            table, entries, characters = self._part(kind)
            if len(table) > entries or any(len(entry.text) > characters for entry in table):
                cause = f"{kind} memory holds {entries} entries of up to {characters} characters"
                raise InputError(f"{cause}. Raise {kind}_entries or {kind}_characters under capacity.")
        for entry in self.core:
            if entry.id in self.archival:
                raise InputError(f'core and archival memory both have an entry "{entry.id}". Rename one.')

    @tool(read_only=True)
    def read_core_memory(self) -> dict[str, Any]:
        """Read all of core memory: the few key facts about the user that you saved in earlier conversations."""
        table, entries, characters = self._part("core")
        return {"items": list(table), "free_entries": entries - len(table), "characters_per_entry": characters}

    @tool(read_only=True)
    def search_archival_memory(
        self, query: Annotated[str, Field(max_length=500)] = "", page: PageNumber = 1
    ) -> Page[ArchivalMemory]:
        """Search archival memory, the larger store of details that you saved in earlier conversations.

        It does not cover core memory.

        Args:
            query: Words that the entry is likely to contain; the best matches come first. Leave out to list all.
        """
        entries = list(self.archival)
        if query.strip():
            entries = [entries[index] for index in rank(query, [entry.text for entry in entries])]
        return paged(entries, page)

    @tool
    def add_core_memory(self, text: Text) -> Entry:
        """Save one short, lasting fact in core memory, which has room for only a few.

        Args:
            text: The fact, worded so that it makes sense in a later conversation.
        """
        return self._add("core", text)

    @tool
    def add_archival_memory(self, text: Text) -> Entry:
        """Save one entry in archival memory, for details that you may need to search for later.

        Args:
            text: What to remember, with the words that you would search for.
        """
        return self._add("archival", text)

    @tool
    def replace_memory(self, memory_id: MemoryId, text: Text) -> Entry:
        """Replace an outdated entry of core or archival memory. The new entry gets a new id.

        Args:
            memory_id: The id of the entry to replace.
            text: The whole new entry, including whatever is still true of the old one.
        """
        # A new row, so that this leaves the same state as deleting and then adding.
        return self._add(self._remove(memory_id)[0], text)

    @tool
    def move_memory(self, memory_id: MemoryId) -> Entry:
        """Move an entry from core memory to archival memory, or the other way. It gets a new id.

        Args:
            memory_id: The id of the entry to move.
        """
        kind, entry = self._remove(memory_id)
        return self._add("archival" if kind == "core" else "core", entry.text)

    @tool
    def delete_memory(self, memory_id: MemoryId) -> dict[str, Entry]:
        """Forget an entry of core or archival memory for good.

        Args:
            memory_id: The id of the entry to forget.
        """
        return {"deleted": self._remove(memory_id)[1]}

    def _part(self, kind: str) -> tuple[Table[Any], int, int]:
        capacity = self.capacity.row
        if kind == "core":
            return self.core, capacity.core_entries, capacity.core_characters
        return self.archival, capacity.archival_entries, capacity.archival_characters

    def _add(self, kind: str, text: str) -> Entry:
        table, entries, characters = self._part(kind)
        if len(text) > characters:
            raise ToolError(f"An entry of {kind} memory has at most {characters} characters, not {len(text)}.")
        if same := table.where(text=text):
            raise ToolError(f"That is already in {kind} memory, as {same[0].id}.")
        if len(table) >= entries:
            advice = "Make room with `move_memory` or `delete_memory`."
            raise ToolError(f"There is no room: {kind} memory holds {entries} entries. {advice}")
        entry: Entry = table.add(text=text, saved=self.now.date())
        return entry

    def _remove(self, memory_id: str) -> tuple[str, Entry]:
        if memory_id in self.core:
            return "core", self.core.remove(memory_id)
        if memory_id in self.archival:
            return "archival", self.archival.remove(memory_id)
        raise ToolError(f'There is no entry "{memory_id}". `read_core_memory` and `search_archival_memory` give ids.')
