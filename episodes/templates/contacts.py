from sandbox.generate.template import Request, Slot, Stage, Value, template

_NEW_NAMES = [
    f"{first} {last}"
    for first in ("Imogen", "Tobias", "Noor", "Rafael", "Sunita", "Wendell", "Yara", "Matteo")
    for last in ("Okafor", "Lindgren", "Moreau", "Tanaka", "Varga", "Quill")
]
_STREETS = ("Alder Street", "Birchwood Lane", "Canal Road", "Dunmore Avenue", "Fenwick Court", "Orchard Way")
_COMPANIES = ("Northwind Mills", "Bluefin Labs", "Copperleaf", "Halden Foods", "Quarry Press", "Tidewater Freight")


def _new_number(s: Stage) -> Slot:
    taken = [contact.phone for contact in s.app("contacts").contacts]
    lines = [(s.pick(s.town.prefixes)[2:5], f"01{s.random.randrange(100):02}") for _ in range(12)]
    options = {f"+1{area}555{line}": [f"{area}-555-{line}", f"({area}) 555-{line}"] for area, line in lines}
    free = {number: ways for number, ways in options.items() if number not in taken}
    return s.slot("number", free, "What's the number?", asks=["number", "phone"], noun="number")


def _new_name(s: Stage) -> Slot:
    taken = " ".join(contact.name for contact in s.app("contacts").contacts)
    return s.slot("name", [name for name in _NEW_NAMES if name.split()[0] not in taken], "What's their name?")


@template("contacts")
def add(s: Stage) -> Request:
    _new_name(s)
    _new_number(s)

    def gold(name: Slot, number: Slot) -> None:
        s.mention("contact", s.call("add_contact", name=name, phone=number))

    def amend(number: Slot) -> None:
        s.call("update_contact", contact_id=s.topic["id"], phone=number)

    say = [
        "(Add|Save) [{name}|someone] to my contacts[, {number}| with their number]",
        "Save [{number}|a number] as a new contact[, {name}]",
    ]
    return Request(say, gold, amend=amend, only_by=["add_contact"], reply="The contact is saved.")


@template("contacts", follows="contact")
def add_company(s: Stage) -> Request:
    s.slot("company", _COMPANIES, "Which company?", asks=["company", "where", "work"], noun="company")

    def gold(company: Slot) -> None:
        s.call("update_contact", contact_id=s.topic["id"], company=company)

    say = ["Add [{company} as the company|a company] (to|on) that contact", "They work at {company}, add that"]
    return Request(say, gold, amend=gold)


@template("contacts")
def change_number(s: Stage) -> Request:
    who = s.person(ask="Whose number?")
    _new_number(s)

    def gold(who: Slot, number: Slot) -> None:
        s.call("update_contact", contact_id=s.contact(who)["id"], phone=number)

    say = [
        "(Change|Update) [{who}'s|a contact's] number[ to {number}]",
        "{who:they} has a new number. Save[ {number}| it]",
    ]
    return Request(say, gold, amend=lambda number: gold(who, number), only_by=["update_contact", "add_contact"])


@template("contacts")
def look_up(s: Stage) -> Request:
    s.person(ask="Whose?")
    field, words = s.pick((("phone", "(number|phone number)"), ("email", "email( address|)")))
    say = [f"What's {{who}}'s {words}?", f"I need {{who}}'s {words}", f"Look up {{who}}'s {words}"]
    return Request(say, lambda who: s.contact(who)[field], again=["who"], reply="It's {answer}.")


@template("contacts")
def favorite(s: Stage) -> Request:
    s.person(among=lambda contact: not contact.favorite)

    def gold(who: Slot) -> None:
        s.call("favorite_contact", contact_id=s.contact(who)["id"])

    say = ["Add [{who}|someone] to my favorite contacts", "Make {who} a favorite( contact|)"]
    return Request(say, gold, again=["who"], only_by=["favorite_contact"])


@template("contacts", split="test")
def block(s: Stage) -> Request:
    s.person(ask="Who should I block?")

    def gold(who: Slot) -> None:
        s.call("block_contact", contact_id=s.contact(who)["id"])

    say = ["Block [{who}|a contact]", "I'm done with {who}. Block the contact"]
    return Request(say, gold, again=["who"], only_by=["block_contact"], reply="They're blocked.")


@template("contacts", split="test")
def change_address(s: Stage) -> Request:
    who = s.person(ask="Whose address?")
    addresses = [f"{s.random.randint(2, 480)} {street}" for street in _STREETS]
    s.slot("address", addresses, "What's the new address?", asks=["address", "where"], noun="address")

    def gold(who: Slot, address: Slot) -> None:
        s.call("update_contact", contact_id=s.contact(who)["id"], address=address)

    say = [
        "(Change|Update) [{who}'s|a contact's] address[ to {address}]",
        "{who:they} moved[ to {address}]. Update the contact",
    ]
    return Request(say, gold, amend=lambda address: gold(who, address), only_by=["update_contact", "add_contact"])


@template("contacts", split="test")
def address_of(s: Stage) -> Request:
    s.person(among=lambda contact: contact.address)

    def gold(who: Slot) -> Value:
        return s.contact(who)["address"]

    return Request(["Where does {who:they} live?", "What's {who}'s (home|street) address?"], gold, again=["who"])
