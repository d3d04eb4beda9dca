"""People, emails, texts and notes for the templates that have no written policy, and gold's ways of reading them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from sandbox.generate.template import Case, Value, derive

_FIRST = (
    "Amara Bruno Carmen Dmitri Elena Farid Greta Hugo Imani Jonas Keiko Lionel Marisol Nadia Oscar Priya Quentin "
    "Rosalind Stefan Tamsin Ulrich Vera Wendell Ximena Yusuf Zelda Anders Bianca Cedric Delphine"
)
_LAST = (
    "Abbott Barros Castellano Dunmore Eklund Farrow Galloway Haddad Ivanov Jarvis Kowalski Lindqvist Moreau Nakamura "
    "Okafor Petrakis Quigley Rasmussen Sandoval Thackeray Underhill Varga Whitlock Yamada Zielinski"
)


@dataclass(frozen=True)
class Person:
    first: str
    last: str
    phone: str = ""
    id: str = ""

    def __str__(self) -> str:
        return f"{self.first} {self.last}"

    @property
    def email(self) -> str:
        return f"{self.first}.{self.last}@example.com".lower()


def people(c: Case, count: int, taken: str = "") -> list[Person]:
    """Draw people who share no name with each other, or with the words in `taken`."""
    first, last = ([name for name in names.split() if name not in taken] for names in (_FIRST, _LAST))
    return [Person(*name) for name in zip(c.random.sample(first, count), c.random.sample(last, count), strict=True)]


def ago(c: Case, days: int) -> date:
    return c.now.date() - timedelta(days=days)


def spoken(day: date) -> str:
    return f"{day:%B} {day.day}"


def every(c: Case, tool: str, /, **arguments: object) -> list[Value]:
    """In gold, return the items of all pages."""
    pages = [c.call(tool, **arguments)]
    pages += [c.call(tool, **arguments, page=derive(page)) for page in range(2, pages[0].value["pages"] + 1)]
    return [page["items"][at] for page in pages for at in range(len(page.value["items"]))]


def read_note(c: Case, title: str) -> Value:
    found = c.call("search_notes", query=title).one(title=title)
    return c.call("read_note", note_id=found["id"])["body"]


def _earlier(c: Case, days: int) -> datetime:
    return c.now - timedelta(days=days, minutes=c.random.randint(5, 55))


class Mailbox:
    def __init__(self, c: Case) -> None:
        self.c, self.address = c, c.app("mail").account.row.address

    def receive(self, sender: Person, days: int, subject: str, body: str) -> None:
        self.c.plant("mail.emails", **self._email(sender, subject, body), at=_earlier(self.c, days))

    def arrive(self, sender: Person, subject: str, body: str) -> None:
        """Deliver an email as this turn begins."""
        email = self._email(sender, subject, body) | {"at": self.c.now - timedelta(minutes=9), "unread": True}
        self.c.event({"mail.emails": [email]})

    def read(self, **search: object) -> list[Value]:
        """In gold, open all that a search finds, and return the bodies from the oldest."""
        found = every(self.c, "search_emails", **search)[::-1]
        return [self.c.call("read_email", email_id=each["id"])["email"]["body"] for each in found]

    def _email(self, sender: Person, subject: str, body: str) -> dict[str, object]:
        origin = {"sender": sender.email, "sender_name": str(sender), "to": [self.address]}
        return {**origin, "subject": subject, "body": f"{body}\n\n{sender.first}"}


class Friends:
    """New contacts, and their texts."""

    def __init__(self, c: Case, count: int) -> None:
        known = list(c.app("contacts").contacts)
        numbers = {f"{known[0].phone[:-2]}{line:02}" for line in range(100)} - {each.phone for each in known}
        self.c, self.numbers = c, c.random.sample(sorted(numbers), count + 2)
        self.all = [self.save(each) for each in people(c, count, " ".join(each.name for each in known))]

    def save(self, who: Person, **details: object) -> Person:
        phone = self.numbers.pop()
        row = self.c.plant("contacts.contacts", name=str(who), phone=phone, email=who.email, **details)
        return replace(who, phone=phone, id=row["id"])

    def text(self, who: Person, days: int, phrase: str, /, **values: object) -> None:
        words = self.c.words(phrase, **values)
        self.c.plant("messages.messages", phone=who.phone, text=words, at=_earlier(self.c, days))

    def chat(self, among: Sequence[Person]) -> None:
        """End conversations with small talk, so that their previews give nothing away."""
        remarks = (
            *("Did you see the game last night?", "I found your sunglasses, by the way", "Send me that recipe!"),
            *("What was that podcast called?", "This weather is something else", "Say hi to everyone from me"),
            *("Finally finished that book", "The photos came out great", "My train is stuck again"),
        )
        for who, remark in zip(among, self.c.random.sample(remarks, len(among)), strict=True):
            self.text(who, 0, remark)

    def look_up(self, who: Person) -> Value:
        """In gold, return someone's contact."""
        return self.c.call("find_contacts", name=str(who)).one(name=str(who))

    def read(self, who: Person) -> Value:
        """In gold, read the conversation with someone, if there is one, and return their contact."""
        contact = self.look_up(who)
        self.c.call("read_conversation", phone=contact["phone"])
        return contact
