"""What a mailbox holds, and how an email looks in a list."""

from datetime import datetime
from typing import Annotated, TypedDict

from pydantic import AfterValidator, BeforeValidator

from sandbox import FreeText, Id, Incidental, Key, Moment, Ref, Row, Seen, Unordered
from sandbox.apis.contacts import Email as Address
from sandbox.apis.contacts import Line
from sandbox.apis.messages import preview

# Lowered before its length is checked, because İ becomes two characters.
FolderName = Annotated[Line, BeforeValidator(lambda name: name.lower() if isinstance(name, str) else name)]


class Account(Row):
    address: Address = "me@example.com"
    password: str = "password"
    signed_in: Incidental[bool] = True


class Folder(Row):
    name: Annotated[Key, AfterValidator(str.lower)]


class Email(Row):
    """No tool removes or rewords one, so sent mail stays in the state. One dated after the clock has not arrived."""

    id: Id
    sender: Address
    sender_name: str = ""
    to: Annotated[Unordered[tuple[Address, ...]], Seen()] = ()
    cc: Annotated[Unordered[tuple[Address, ...]], Seen()] = ()
    subject: FreeText
    body: FreeText = ""
    at: Moment
    thread: Ref["Email"] | None = None
    """The email that began the thread, so that it does not matter which of its emails was answered."""
    forwards: Annotated[Ref["Email"] | None, Seen()] = None
    folder: FolderName = "inbox"
    starred: bool = False
    unread: Incidental[bool] = False


class Draft(Row):
    id: Id
    to: Unordered[tuple[Address, ...]] = ()
    cc: Unordered[tuple[Address, ...]] = ()
    subject: FreeText = ""
    body: FreeText = ""


class Summary(TypedDict):
    id: str
    sender: str
    sender_name: str
    to: tuple[str, ...]
    subject: str
    preview: str
    at: datetime
    folder: str
    starred: bool
    unread: bool


class Opened(TypedDict):
    email: Email
    forwarded: Email | None
    rest_of_thread: list[Summary]


def summary(email: Email) -> Summary:
    return Summary(
        id=email.id,
        sender=email.sender,
        sender_name=email.sender_name,
        to=email.to,
        subject=email.subject,
        preview=preview(email.body),
        at=email.at,
        folder=email.folder,
        starred=email.starred,
        unread=email.unread,
    )
