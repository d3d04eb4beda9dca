"""Email: one account with folders, threads and drafts. Reading works offline, and sending does not."""

from typing import Annotated, Any

from pydantic import Field

from sandbox import App, Day, Denied, InputError, Page, PageNumber, Single, Table, ToolError, paged, tool
from sandbox.apis._text import folded
from sandbox.apis.contacts import Email as Address
from sandbox.apis.contacts import Emails, Line
from sandbox.apis.mail.rows import Account, Draft, Email, Folder, FolderName, Opened, Summary, summary
from sandbox.apis.settings import Settings

Body = Annotated[str, Field(max_length=20_000)]
_STANDARD = ("inbox", "sent", "archive", "spam", "trash")


class Mail(App):
    name = "mail"
    account: Single[Account]
    folders: Table[Folder]
    emails: Table[Email]
    drafts: Table[Draft]
    settings: Settings

    def prepare(self) -> None:
        for email in self.emails:
            if email.folder not in _STANDARD and email.folder not in self.folders:
                raise InputError(f'the email {email.id} is in "{email.folder}". Add that name to mail.folders.')

    @tool
    def sign_in_to_mail(self, address: Address, password: Line) -> dict[str, str]:
        """Sign in to the user's mail account. This is needed only after a mail tool says so.

        Args:
            address: The account's email address.
            password: The account's password.
        """
        self.settings.require_network()
        if (address, password) != (self.account.row.address, self.account.row.password):
            raise Denied("The address or the password is wrong. Ask the user for them.")
        return {"signed_in_as": self.account.update(signed_in=True).address}

    @tool
    def sign_out_of_mail(self) -> dict[str, str]:
        """Sign out of the mail account. Signing in again needs the password."""
        self._require_login()
        return {"signed_out_of": self.account.update(signed_in=False).address}

    @tool(read_only=True)
    def list_mail_folders(self) -> list[dict[str, str | int]]:
        """List the mail folders, with how many emails each holds and how many of those are unread."""
        self._require_login()
        held = {name: self._arrived(self.emails.where(folder=name)) for name in self._folder_names()}
        return [
            {"name": name, "emails": len(emails), "unread": sum(email.unread for email in emails)}
            for name, emails in held.items()
        ]

    @tool
    def create_mail_folder(self, name: FolderName) -> Folder:
        """Make a new, empty mail folder.

        Args:
            name: What to call it. Case does not matter.
        """
        self._require_login()
        if name in (*_STANDARD, "drafts") or name in self.folders:
            raise ToolError(f'There is already a folder "{name}".')
        return self.folders.add(name=name)

    @tool(read_only=True)
    def search_emails(
        self,
        query: Line | None = None,
        folder: FolderName | None = None,
        sender: Line | None = None,
        unread_only: bool = False,
        starred_only: bool = False,
        since: Day | None = None,
        until: Day | None = None,
        page: PageNumber = 1,
    ) -> Page[Summary]:
        """Search or list emails, the newest first. Each shows only its first words: `read_email` gives the rest.

        Args:
            query: Words that must all be in the subject, body, sender or recipients.
            folder: One folder to search, such as inbox. By default, all but spam and trash.
            sender: Part of the sender's name or address.
            unread_only: Show only unread emails.
            starred_only: Show only starred emails.
            since: The first day to search.
            until: The last day to search.
        """
        self._require_login()

        def matches(email: Email) -> bool:
            day, origin = email.at.date(), f"{email.sender_name} {email.sender}"
            return (
                (folder is not None or email.folder not in ("spam", "trash"))
                and (email.unread or not unread_only)
                and (email.starred or not starred_only)
                and (since or day) <= day <= (until or day)
                and _holds(origin, sender)
                and _holds(" ".join((origin, *email.to, *email.cc, email.subject, email.body)), query)
            )

        emails = self.emails.where(folder=self._require_folder(folder)) if folder else list(self.emails)
        return paged(map(summary, filter(matches, reversed(self._arrived(emails)))), page)

    @tool(read_only=True)
    def read_email(self, email_id: Line) -> Opened:
        """Show one email in full, list the others in its thread from the oldest, and mark it as read.

        Args:
            email_id: The email's id, from `search_emails`.
        """
        email = self._require(email_id)
        if email.unread:
            email = self.emails.update(email.id, unread=False)
        first = self.emails[email.thread or email.id]
        thread = self._arrived([first, *self.emails.where(thread=first.id)])
        rest = [summary(other) for other in thread if other.id != email.id]
        return {"email": email, "forwarded": self.emails.get(email.forwards or ""), "rest_of_thread": rest}

    @tool
    def send_email(self, to: Emails, subject: Line, body: Body, cc: Emails = ()) -> Email:
        """Send an email that starts a new thread. It cannot be taken back.

        Args:
            to: The recipients' email addresses.
            subject: The subject line.
            body: The text of the email.
            cc: Email addresses that get a copy.
        """
        return self._send(to, cc, subject=subject, body=body)

    @tool
    def reply_to_email(self, email_id: Line, body: Body, reply_all: bool = False) -> Email:
        """Answer an email in its thread. A reply to the user's own email goes to that email's recipients.

        Args:
            email_id: The id of the email to answer.
            body: The text of the reply.
            reply_all: Also send a copy to everyone else who got the email.
        """
        email, own = self._require(email_id), self.account.row.address
        to = email.to if email.sender == own else (email.sender,)
        cc = tuple(address for address in (*email.to, *email.cc) if reply_all and address != own)
        return self._send(to, cc, subject=_prefixed("Re: ", email.subject), body=body, thread=email.thread or email.id)

    @tool
    def forward_email(self, email_id: Line, to: Emails, note: Body = "") -> Email:
        """Send a copy of an email to other people.

        Args:
            email_id: The id of the email to forward.
            to: The recipients' email addresses.
            note: Words to put above the forwarded email.
        """
        email = self._require(email_id)
        return self._send(to, (), subject=_prefixed("Fwd: ", email.subject), body=note, forwards=email.id)

    @tool
    def move_email(self, email_id: Line, folder: FolderName) -> Summary:
        """Move an email to another folder. This is also how to archive it, delete it or report it as spam.

        Args:
            email_id: The email's id, from `search_emails`.
            folder: inbox, archive, spam, trash, or a folder from `list_mail_folders`.
        """
        email = self._require(email_id)
        if self._require_folder(folder) == "sent" and email.sender != self.account.row.address:
            raise ToolError('Only the user\'s own emails can be in "sent".')
        return summary(self.emails.update(email.id, folder=folder))

    @tool
    def mark_email(self, email_id: Line, starred: bool | None = None, unread: bool | None = None) -> Summary:
        """Star or unstar an email, or mark it as read or unread.

        Args:
            email_id: The email's id, from `search_emails`.
            starred: True to star it, false to take the star off.
            unread: True to mark it as unread, false as read.
        """
        email, marks = self._require(email_id), _given(starred=starred, unread=unread)
        if not marks:
            raise ToolError("Give `starred`, `unread` or both.")
        return summary(self.emails.update(email.id, **marks))

    @tool
    def save_draft(
        self,
        to: Emails | None = None,
        subject: Line | None = None,
        body: Body | None = None,
        cc: Emails | None = None,
        draft_id: Line | None = None,
    ) -> Draft:
        """Save an email without sending it, or change a saved draft.

        Args:
            to: All the recipients' email addresses.
            subject: The subject line.
            body: The whole text of the email.
            cc: All the email addresses that get a copy.
            draft_id: The draft to change; what is left out then stays as it is. Leave out for a new draft.
        """
        self._require_login()
        fields = _given(to=to, cc=cc, subject=subject, body=body)
        if not fields:
            raise ToolError("Give at least one of `to`, `subject`, `body` and `cc`.")
        if draft_id is None:
            return self.drafts.add(**fields)
        return self.drafts.update(self.drafts.require(draft_id).id, **fields)

    @tool(read_only=True)
    def list_drafts(self, page: PageNumber = 1) -> Page[Draft]:
        """List the emails that are saved but not sent, in full."""
        self._require_login()
        return paged(self.drafts, page)

    @tool
    def send_draft(self, draft_id: Line) -> Email:
        """Send a saved draft as it is, and take it out of the drafts.

        Args:
            draft_id: The draft's id, from `list_drafts`.
        """
        draft = self.delete_draft(draft_id)["deleted"]
        return self._send(draft.to, draft.cc, subject=draft.subject, body=draft.body)

    @tool
    def delete_draft(self, draft_id: Line) -> dict[str, Draft]:
        """Throw a draft away without sending it.

        Args:
            draft_id: The draft's id, from `list_drafts`.
        """
        self._require_login()
        return {"deleted": self.drafts.remove(self.drafts.require(draft_id).id)}

    def _send(self, to: tuple[str, ...], cc: tuple[str, ...], **content: str) -> Email:
        self._require_login()
        self.settings.require_network()
        if not to:
            raise ToolError("The email needs at least one address in `to`.")
        copied = sorted(set(cc) - set(to))
        return self.emails.add(sender=self.account.row.address, to=to, cc=copied, at=self.now, folder="sent", **content)

    def _arrived(self, emails: list[Email]) -> list[Email]:
        return sorted((email for email in emails if email.at <= self.now), key=lambda email: email.at)

    def _folder_names(self) -> list[str]:
        return [*_STANDARD, *(folder.name for folder in self.folders)]

    def _require_login(self) -> None:
        if not self.account.row.signed_in:
            raise ToolError(f"Mail is signed out of {self.account.row.address}. Use `sign_in_to_mail` first.")

    def _require(self, email_id: str) -> Email:
        self._require_login()
        email = self.emails.get(email_id)
        if email is None or email.at > self.now:
            raise ToolError(f'There is no email with id "{email_id}".')
        return email

    def _require_folder(self, name: str) -> str:
        if name == "drafts":
            raise ToolError("Drafts are kept apart from the folders. Use `list_drafts` and `save_draft`.")
        if name not in _STANDARD and name not in self.folders:
            raise ToolError(f'There is no folder "{name}". The folders are: {", ".join(self._folder_names())}.')
        return name


def _given(**fields: Any) -> dict[str, Any]:
    return {field: value for field, value in fields.items() if value is not None}


def _holds(text: str, words: str | None) -> bool:
    return words is None or all(map(folded(text).__contains__, folded(words).split()))


def _prefixed(prefix: str, subject: str) -> str:
    return subject if folded(subject).startswith(folded(prefix)) else prefix + subject
