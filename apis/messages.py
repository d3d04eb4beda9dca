"""Text messages: conversations by phone number, and texts scheduled for later."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Literal, TypedDict

from pydantic import Field

from sandbox import (
    App,
    Day,
    FreeText,
    Id,
    Incidental,
    Moment,
    Page,
    PageNumber,
    Ref,
    Row,
    Table,
    ToolError,
    paged,
    tool,
)
from sandbox.apis._text import folded
from sandbox.apis.contacts import Contacts, Line, Phone
from sandbox.apis.settings import Settings

Text = Annotated[str, Field(max_length=1600, pattern=r"\S")]
_PREVIEW = 50


class Message(Row):
    """A text. One dated after the world's clock has not arrived yet."""

    append_only = True

    id: Id
    phone: Phone
    """The other person's number."""
    outgoing: bool = False
    text: FreeText
    at: Moment
    unread: Incidental[bool] = False


class ScheduledMessage(Row):
    """A text that joins its conversation once the clock reaches `at`."""

    id: Id
    phone: Phone
    text: FreeText
    at: Moment


class Deletion(Row):
    """Hides a text from the phone. The other person still has it."""

    id: Id
    message_id: Ref[Message] | Ref[ScheduledMessage]


class Shown(TypedDict):
    id: str
    phone: str
    name: str | None
    direction: Literal["sent", "received", "scheduled"]
    text: str
    at: datetime


class Conversation(TypedDict):
    phone: str
    name: str | None
    preview: str
    at: datetime
    unread: int


class Messages(App):
    name = "messages"
    messages: Table[Message]
    scheduled: Table[ScheduledMessage]
    deletions: Table[Deletion]
    contacts: Contacts
    settings: Settings

    @tool
    def send_message(self, to: Phone, text: Text) -> Shown:
        """Send a text message now. It cannot be taken back.

        Args:
            to: The recipient's phone number, not their name.
            text: What to write, up to 1,600 characters.
        """
        self.settings.require_signal()
        self._require_unblocked(to)
        return self._show(self.messages.add(phone=to, outgoing=True, text=text, at=self.now))

    @tool(read_only=True)
    def list_conversations(self, unread_only: bool = False, page: PageNumber = 1) -> Page[Conversation]:
        """List text conversations, the most recent first, with the first words of each one's last message.

        Args:
            unread_only: Show only conversations that have unread messages.
        """
        found: dict[str, Conversation] = {}
        for message in self._newest_first([*self.messages, *self.scheduled]):
            if (phone := message.phone) not in found:
                name, text = self._name(phone), preview(message.text)
                found[phone] = Conversation(phone=phone, name=name, preview=text, at=message.at, unread=0)
            found[phone]["unread"] += isinstance(message, Message) and message.unread
        return paged((each for each in found.values() if each["unread"] or not unread_only), page)

    @tool(read_only=True)
    def read_conversation(self, phone: Phone, page: PageNumber = 1) -> Page[Shown]:
        """Show the texts exchanged with one number, the newest first, and mark those shown as read.

        Args:
            phone: The other person's phone number.
        """
        shown = self._page([*self.messages.where(phone=phone), *self.scheduled.where(phone=phone)], page)
        for each in shown["items"]:
            if (message := self.messages.get(each["id"])) and message.unread:
                self.messages.update(message.id, unread=False)
        return shown

    @tool(read_only=True)
    def search_messages(
        self, query: Line, since: Day | None = None, until: Day | None = None, page: PageNumber = 1
    ) -> Page[Shown]:
        """Search all text messages, the newest first.

        Args:
            query: Words that must all be in the text or in the other person's name.
            since: The first day to search.
            until: The last day to search.
        """
        words = folded(query).split()

        def matches(message: Message | ScheduledMessage) -> bool:
            day, text = message.at.date(), folded(f"{self._name(message.phone) or ''} {message.text}")
            return (since or day) <= day <= (until or day) and all(word in text for word in words)

        return self._page(filter(matches, (*self.messages, *self.scheduled)), page)

    @tool
    def delete_message(self, message_id: Line) -> dict[str, Shown]:
        """Delete one text from this phone. The other person keeps their copy.

        Args:
            message_id: The text's id, from `read_conversation` or `search_messages`.
        """
        message = self.messages.get(message_id) or self.scheduled.get(message_id)
        if isinstance(message, ScheduledMessage) and message.at > self.now:
            raise ToolError("That text has not been sent yet. Use `cancel_scheduled_message`.")
        if message is None or not self._on_phone(message):
            raise ToolError(f'There is no message with id "{message_id}".')
        self.deletions.add(message_id=message_id)
        return {"deleted": self._show(message)}

    @tool
    def schedule_message(self, to: Phone, text: Text, send_at: Moment) -> Shown:
        """Have a text message sent later.

        Args:
            to: The recipient's phone number, not their name.
            text: What to write, up to 1,600 characters.
            send_at: When to send it, in the phone's local time.
        """
        self.settings.require_signal()
        self._require_unblocked(to)
        if send_at <= self.now:
            raise ToolError(f"`send_at` must be in the future; it is now {self.now:%Y-%m-%dT%H:%M}.")
        return self._show(self.scheduled.add(phone=to, text=text, at=send_at))

    @tool(read_only=True)
    def list_scheduled_messages(self, page: PageNumber = 1) -> Page[Shown]:
        """List the texts that are waiting to be sent, the soonest first."""
        waiting = sorted((each for each in self.scheduled if each.at > self.now), key=lambda each: each.at)
        return paged(map(self._show, waiting), page)

    @tool
    def cancel_scheduled_message(self, message_id: Line) -> dict[str, Shown]:
        """Stop a scheduled text from being sent. To change one, cancel it and schedule another.

        Args:
            message_id: The text's id, from `list_scheduled_messages`.
        """
        if message_id in self.messages or self.scheduled.require(message_id).at <= self.now:
            raise ToolError("That text has already been sent, and cannot be taken back.")
        return {"cancelled": self._show(self.scheduled.remove(message_id))}

    def _on_phone(self, message: Message | ScheduledMessage) -> bool:
        return message.at <= self.now and not self.deletions.where(message_id=message.id)

    def _newest_first(self, messages: Iterable[Message | ScheduledMessage]) -> list[Message | ScheduledMessage]:
        return sorted(filter(self._on_phone, messages), key=lambda message: message.at)[::-1]

    def _page(self, messages: Iterable[Message | ScheduledMessage], page: int) -> Page[Shown]:
        return paged(map(self._show, self._newest_first(messages)), page)

    def _show(self, message: Message | ScheduledMessage) -> Shown:
        direction: Literal["sent", "received", "scheduled"]
        if isinstance(message, Message):
            direction = "sent" if message.outgoing else "received"
        else:
            direction = "sent" if message.at <= self.now else "scheduled"
        phone, name = message.phone, self._name(message.phone)
        return Shown(id=message.id, phone=phone, name=name, direction=direction, text=message.text, at=message.at)

    def _name(self, phone: str) -> str | None:
        return next((contact.name for contact in self.contacts.contacts.where(phone=phone)), None)

    def _require_unblocked(self, phone: str) -> None:
        for contact in self.contacts.contacts.where(phone=phone, blocked=True):
            raise ToolError(f"{contact.name} is blocked, and cannot be texted until the user unblocks them.")


def preview(text: str) -> str:
    """Return the first words of a text, on one line."""
    line = " ".join(text.split())
    return line if len(line) <= _PREVIEW else f"{line[:_PREVIEW].rsplit(' ', 1)[0]}…"
