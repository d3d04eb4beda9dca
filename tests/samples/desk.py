"""A small app with one of each thing that grading tells apart."""

from typing import Any

from sandbox import App, Exact, FreeText, Id, Ignored, Incidental, Ref, Row, Single, Table, ToolError, Unordered, tool


class Person(Row):
    id: Id
    name: str
    phone: str


class Project(Row):
    id: Id
    title: str
    code: Exact[str] = ""
    tags: Unordered[tuple[str, ...]] = ()
    serial: Ignored[int] = 0


class Task(Row):
    id: Id
    title: str
    project: Ref[Project] | None = None
    after: Unordered[tuple[Ref["Task"], ...]] = ()


class Note(Row):
    id: Id
    text: FreeText
    seen: Incidental[bool] = False


class Letter(Row):
    append_only = True
    id: Id
    to: str
    text: FreeText
    hidden: Incidental[bool] = False


class Login(Row):
    incidental = True
    user: str = ""


class Desk(App):
    people: Table[Person]
    projects: Table[Project]
    tasks: Table[Task]
    notes: Table[Note]
    letters: Table[Letter]
    login: Single[Login]

    @tool(read_only=True)
    def find_people(self, name: str = "") -> dict[str, Any]:
        """Find people by `name`, before `send_letter`."""
        return {"query": name, "items": [each for each in self.people if name.lower() in each.name.lower()]}

    @tool(read_only=True)
    def phone_book(self) -> str:
        """List everyone's number."""
        return "\n".join(f"{each.name}: {each.phone}" for each in self.people)

    @tool
    def send_letter(self, to: str, text: str) -> Letter:
        """Send a letter."""
        if not to.startswith("+"):
            raise ToolError("`to` is a phone number. Use `find_people`.")
        return self.letters.add(to=to, text=text)

    @tool
    def delete_letter(self, letter_id: str) -> None:
        """Hide a letter."""
        self.letters.update(self.letters.require(letter_id).id, hidden=True)

    @tool
    def add_project(self, title: str, code: str = "", tags: tuple[str, ...] = ()) -> Project:
        """Add a project."""
        return self.projects.add(title=title, code=code, tags=tags, serial=len(self.projects))

    @tool
    def rename_project(self, project_id: str, title: str) -> Project:
        """Rename a project."""
        return self.projects.update(self.projects.require(project_id).id, title=title)

    @tool
    def add_task(self, title: str, project: str | None = None, after: tuple[str, ...] = ()) -> Task:
        """Add a task."""
        task = self.tasks.add(title=title, project=project, after=after)
        if project:
            self.projects.require(project)
        return task

    @tool
    def add_note(self, text: str) -> Note:
        """Add a note."""
        return self.notes.add(text=text)

    @tool
    def append_to_note(self, note_id: str, text: str) -> Note:
        """Add a line to a note."""
        return self.notes.update(note_id, text=f"{self.notes.require(note_id).text}\n{text}")

    @tool(read_only=True)
    def read_notes(self) -> list[Note]:
        """Show every note, and mark it seen."""
        return [self.notes.update(note.id, seen=True) for note in self.notes]

    @tool
    def delete_note(self, note_id: str) -> None:
        """Delete a note."""
        self.notes.remove(self.notes.require(note_id).id)

    @tool
    def log_in(self, user: str) -> Login:
        """Log in."""
        return self.login.update(user=user)

    @tool(read_only=True)
    def whoami(self) -> Login:
        """Say who is logged in."""
        return self.login.row
