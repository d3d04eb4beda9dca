"""The address book, and the one spelling of a phone number or an email address that all apps store."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from sandbox import App, Day, FreeText, Id, Page, PageNumber, Row, Table, ToolError, paged, tool
from sandbox.apis._text import folded


def _phone(written: str) -> str:
    digits = re.sub(r"[\s().-]", "", written)
    if re.fullmatch(r"1?[2-9][0-9]{9}", digits):
        return f"+1{digits[-10:]}"
    if re.fullmatch(r"\+[1-9][0-9]{6,14}", digits):
        return digits
    raise ValueError("write a phone number with its country code, such as +15035550199")


def _email(written: str) -> str:
    address = written.strip().lower()
    if not re.fullmatch(r"[\w.+'-]+@[\w-]+(\.[\w-]+)+", address):
        raise ValueError("write an email address such as name@example.com")
    return address


Phone = Annotated[str, Field(max_length=40), AfterValidator(_phone)]
Email = Annotated[str, Field(max_length=200), AfterValidator(_email)]
Emails = Annotated[
    tuple[Email, ...],
    Field(max_length=50),
    BeforeValidator(lambda written: written.split(",") if isinstance(written, str) else written),
    AfterValidator(lambda emails: tuple(sorted(set(emails)))),
]
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Detail = Literal["phone", "email", "address", "company", "relationship", "birthday", "note"]


class Contact(Row):
    id: Id
    name: str
    phone: Phone | None = None
    email: Email | None = None
    address: str | None = None
    company: str | None = None
    relationship: str | None = None
    birthday: Day | None = None
    note: FreeText | None = None
    favorite: bool = False
    blocked: bool = False


class Contacts(App):
    name = "contacts"
    contacts: Table[Contact]

    def resolve(self, who: str) -> Contact:
        """Return the one contact with this id, number, email address, name or part of a name, or refuse the call."""
        found = self._candidates(who.strip()[:200])
        if not found:
            raise ToolError(f'No contact matches "{who[:200]}".')
        if len(found) > 1:
            listed = "; ".join(f"{each.name} ({each.phone or each.email or each.id})" for each in found[:10])
            raise ToolError(f'{len(found)} contacts match "{who[:200]}": {listed}. Say which one.')
        return found[0]

    @tool(read_only=True)
    def find_contacts(
        self, name: Line | None = None, query: Line | None = None, favorites_only: bool = False, page: PageNumber = 1
    ) -> Page[Contact]:
        """Search the address book, or list all of it, in order of name.

        Args:
            name: A name or part of one.
            query: Words to find in any detail: name, number, email, address, company, relationship or note.
            favorites_only: Show only the favorites.
        """
        found = [
            contact
            for contact in self.contacts
            if all(word in folded(contact.name) for word in folded(name or "").split())
            and (query is None or _mentions(contact, query))
            and (contact.favorite or not favorites_only)
        ]
        return paged(sorted(found, key=lambda contact: folded(contact.name)), page)

    @tool
    def add_contact(
        self,
        name: Line,
        phone: Phone | None = None,
        email: Email | None = None,
        address: Line | None = None,
        company: Line | None = None,
        relationship: Line | None = None,
        birthday: Day | None = None,
        note: Line | None = None,
    ) -> Contact:
        """Save a new contact. Fill in only the details that the user wants saved.

        Args:
            name: The full name.
            phone: A number that no other contact has. Without a country code it is taken as +1.
            email: An email address that no other contact has.
            address: The street address.
            company: Where they work.
            relationship: Who they are to the user, such as friend or dentist.
            birthday: The date of birth, such as 1994-03-08.
            note: Anything else to remember.
        """
        self._require_unused(None, phone=phone, email=email)
        details = {"address": address, "company": company, "relationship": relationship, "birthday": birthday}
        return self.contacts.add(name=name, phone=phone, email=email, note=note, **details)

    @tool
    def update_contact(
        self,
        contact_id: Line,
        name: Line | None = None,
        phone: Phone | None = None,
        email: Email | None = None,
        address: Line | None = None,
        company: Line | None = None,
        relationship: Line | None = None,
        birthday: Day | None = None,
        note: Line | None = None,
        clear: tuple[Detail, ...] = (),
    ) -> Contact:
        """Change a contact's details. Those left out stay as they are.

        Args:
            contact_id: The contact's id, from `find_contacts`.
            name: The new full name.
            phone: The new number.
            email: The new email address.
            address: The new street address.
            company: Where they now work.
            relationship: Who they now are to the user.
            birthday: The date of birth, such as 1994-03-08.
            note: A note that replaces the old one.
            clear: Details to erase.
        """
        self.contacts.require(contact_id)
        details = {"address": address, "company": company, "relationship": relationship, "birthday": birthday}
        given = {"name": name, "phone": phone, "email": email, "note": note, **details}
        changes = {field: value for field, value in given.items() if value is not None}
        if not changes and not clear:
            raise ToolError("Give at least one detail to change, or name one in `clear`.")
        if both := [field for field in clear if field in changes]:
            raise ToolError(f"Either give `{both[0]}` or name it in `clear`, not both.")
        self._require_unused(contact_id, phone=phone, email=email)
        return self.contacts.update(contact_id, **changes, **{str(field): None for field in clear})

    @tool
    def delete_contact(self, contact_id: Line) -> dict[str, Contact]:
        """Remove a contact from the address book. Their messages and mail stay.

        Args:
            contact_id: The contact's id, from `find_contacts`.
        """
        return {"deleted": self.contacts.remove(self.contacts.require(contact_id).id)}

    @tool
    def favorite_contact(self, contact_id: Line, favorite: bool = True) -> Contact:
        """Add a contact to the favorites, or take them off.

        Args:
            contact_id: The contact's id, from `find_contacts`.
            favorite: False to take them off.
        """
        return self.contacts.update(self.contacts.require(contact_id).id, favorite=favorite)

    @tool
    def block_contact(self, contact_id: Line, blocked: bool = True) -> Contact:
        """Block or unblock a contact. A blocked contact cannot be texted.

        Args:
            contact_id: The contact's id, from `find_contacts`.
            blocked: False to unblock them.
        """
        return self.contacts.update(self.contacts.require(contact_id).id, blocked=blocked)

    def _candidates(self, who: str) -> list[Contact]:
        if contact := self.contacts.get(who):
            return [contact]
        if "@" in who:
            return self.contacts.where(email=who.lower())
        try:
            return self.contacts.where(phone=_phone(who))
        except ValueError:
            return self.contacts.where(name=who) or self._named(folded(who).split())

    def _named(self, words: list[str]) -> list[Contact]:
        """Prefer the whole name, then whole words: "Sam" is not Samir. Chinese names have no spaces to go by."""
        names = [(contact, folded(contact.name).split()) for contact in self.contacts if words]
        return [contact for contact, name in names if name == words] or [
            contact
            for contact, name in names
            if all(word in name or (not word.isascii() and word in "".join(name)) for word in words)
        ]

    def _require_unused(self, own_id: str | None, **details: str | None) -> None:
        for field, value in details.items():
            for other in self.contacts.where(**{field: value}) if value else ():
                if other.id != own_id:
                    raise ToolError(f"{value} is already saved for {other.name} (id {other.id}).")


def _mentions(contact: Contact, query: str) -> bool:
    if re.fullmatch(r"[0-9\s()+.-]+", query) and (re.sub(r"[^0-9]", "", query) or "none") in (contact.phone or ""):
        return True
    details = (contact.name, contact.email, contact.address, contact.company, contact.relationship, contact.note)
    text = folded(" ".join(filter(None, details)))
    return all(word in text for word in folded(query).split())
