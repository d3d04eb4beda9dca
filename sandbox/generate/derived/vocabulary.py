"""What a field holds, going by its name, and words to fill it with. In each list, neighbours pair up as look-alikes."""

from collections.abc import Mapping, Sequence

from sandbox.calls import Json


def listed(text: str) -> tuple[str, ...]:
    return tuple(each.strip() for each in text.split(","))


def _by_word(groups: Mapping[str, str]) -> dict[str, str]:
    return {word: value for words, value in groups.items() for word in words.split()}


PEOPLE = listed(
    "agent, applicant, assignee, attendee, author, borrower, buyer, candidate, client, contact, customer, doctor,"
    "driver, employee, guest, instructor, lead, manager, member, owner, passenger, patient, patron, person, player,"
    "reader, recipient, requester, seller, student, subscriber, teacher, technician, tenant, trainer, user, volunteer"
)
CONTAINERS = listed(
    "album, bed, board, branch, calendar, category, channel, collection, department, folder, group, library, list,"
    "location, organization, playlist, project, repo, repository, room, store, team, warehouse, workspace, zone"
)
UNITS = listed("cents, cm, days, gb, grams, hours, kg, km, lbs, mb, meters, miles, minutes, ml, mm, months, seconds")
PETS = listed("animal, cat, dog, horse, pet")
STATES = listed("stage, state, status")
SUPPLIERS = listed("manufacturer, merchant, supplier, vendor")
UNCOUNTED = listed("access, credit, feedback, funds, money, stock, time, water")
VERBS = listed(
    "accept, activate, approve, archive, ban, block, book, borrow, buy, cancel, capture, check, claim, clear, clone,"
    "close, comment, complete, confirm, copy, deactivate, decline, deliver, deploy, disable, dismiss, dispatch,"
    "duplicate, email, enable, end, export, feed, file, finalize, finish, flag, follow, freeze, fulfill, generate,"
    "grant, hide, issue, join, leave, lock, log, mark, merge, mute, notify, open, order, pause, pay, pin, place,"
    "publish, raise, rate, receive, record, redeem, refund, register, reject, release, renew, reopen, reply, report,"
    "request, resend, reserve, reset, resolve, restart, restore, resume, retry, return, revoke, rotate, run, save,"
    "schedule, sell, share, ship, sign, start, stop, submit, subscribe, suspend, unblock, unlock, unpin, unsubscribe,"
    "upgrade, upload, verify, void, write"
)
FILLERS = listed("the, and, for, new, not")
FIRST_NAMES = listed(
    "Amara, Bennett, Carmen, Dana, Elias, Fiona, Gustavo, Hana, Ivan, Jolene, Kofi, Leila, Marcus, Nadia, Oscar, Priya,"
    "Quentin, Rosa, Soren, Talia, Umar, Vera, Wesley, Ximena, Yusuf, Zoe, Anika, Boris, Celine, Diego, Esme, Felix"
)
LAST_NAMES = listed(
    "Adeyemi, Becker, Castillo, Dubois, Engel, Ferreira, Gupta, Haddad, Ito, Jansen, Kowalski, Larsen, Mendez, Novak,"
    "Osei, Petrov, Quinn, Rossi, Sato, Thornton, Ulrich, Vance, Whitaker, Yilmaz, Zhang, Nakamura, Brennan, Okoro"
)
STREETS = listed("Alder Street, Canal Road, Dunmore Avenue, Fenwick Court, Harbor Lane, Orchard Way, Quarry Hill")
THINGS = _by_word(
    {
        "plant flower crop seedling": "Boston fern, staghorn fern, sweet basil, Thai basil, barrel cactus,"
        "moon cactus, cherry tomato, plum tomato, peace lily, tiger lily, climbing rose, tea rose, moth orchid,"
        "boat orchid, apple mint, water mint, English ivy, Swedish ivy, lemon thyme, woolly thyme",
        "product item part good asset device equipment tool supply": "desk lamp, floor lamp, steel kettle,"
        "glass kettle, wired keyboard, wireless keyboard, travel mug, enamel mug, laptop stand, monitor stand,"
        "canvas backpack, leather backpack, office chair, folding chair, wall clock, alarm clock, label printer,"
        "photo printer",
        "dish meal recipe food drink ingredient": "lentil soup, onion soup, Greek salad, potato salad, lemon tart,"
        "apple tart, green curry, red curry, mushroom risotto, saffron risotto, rye bread, banana bread",
    }
)
"""Names that say what the thing is, so that "the desk lamp" needs no noun."""
NAMES = _by_word(
    {
        " ".join(PETS): "Biscuit, Clover, Django, Fudge, Hazel, Juno, Maple, Mochi, Nugget, Olive, Pepper,"
        "Rocket, Scout, Tofu, Waffles, Ziggy",
        "company organization org vendor supplier merchant business brand partner manufacturer account": "Bluefin Labs,"
        "Bluefin Freight, Halden Foods, Halden Paper, Copperleaf Studio, Copperleaf Dental, Tidewater Print,"
        "Tidewater Marine, Quarry Press, Quarry Outdoor, Northgate Legal, Northgate Motors",
        "project campaign board milestone sprint folder list workspace event program": "Website Redesign,"
        "Website Launch, Spring Catalog, Autumn Catalog, Office Move, Office Party, Mobile Checkout, Mobile Onboarding,"
        "Partner Summit, Partner Portal, Data Cleanup, Data Migration, Annual Audit, Annual Report",
        "team group department queue channel": "Billing Support, Hardware Support, Field Sales, Inside Sales,"
        "Product Design, Brand Design, Cloud Operations, Store Operations, Market Research, User Research",
        "plan tier subscription package price": "Starter Monthly, Starter Yearly, Growth Monthly, Growth Yearly,"
        "Studio Basic, Studio Plus, Campus Small, Campus Large, Agency Local, Agency Global",
        "course class lesson workshop session": "Beginner Yoga, Evening Yoga, Pottery Basics, Advanced Pottery,"
        "Spanish Grammar, Spanish Conversation, Street Photography, Portrait Photography, Jazz Piano, Classical Piano",
        "repo repository service server host database cluster bucket app application key": "billing-api, billing-web,"
        "search-index, search-proxy, mobile-ios, mobile-android, docs-site, docs-tools, metrics-agent, metrics-store",
        "tag label category topic genre": "hardware, software, finance, travel, seasonal, internal, outdoor, security,"
        "design, research, logistics, marketing",
        "thing": "Cedar North, Cedar South, Harbor East, Harbor West, Maple Grove, Maple Ridge, Aurora Blue,"
        "Aurora Gold, Summit Lower, Summit Upper, Juniper Park, Juniper Hill, Willow Creek, Willow Bend",
    }
)
TITLES = _by_word(
    {
        "ticket issue bug incident case complaint request report alert": "Printer jams on every page,"
        "Printer shows as offline, Password reset link expired, Password rejected at login, Export stops halfway,"
        "Export has wrong dates, Laptop will not charge, Laptop fan is loud, Delivery arrived damaged,"
        "Delivery went to the old address, Dashboard loads slowly, Dashboard totals look wrong, VPN drops at night,"
        "VPN asks for a new certificate, Charged twice in one month, Charged after the trial ended",
        "task todo card reminder chore job goal story": "Draft the budget, Review the budget, Order new badges,"
        "Hand out the badges, Book the venue, Inspect the venue, Write the newsletter, Proofread the newsletter,"
        "Renew the lease, Scan the lease, Plan the workshop, Record the workshop, Test the backups, Rotate the backups",
        "book movie film song track album episode show game": "The Salt Orchard, Orchard of Glass, Winter at Low Tide,"
        "The Last Winter Ferry, A Map of Small Rivers, Rivers Under Stone, The Paper Lighthouse, Lighthouse Arithmetic,"
        "Nine Copper Bells, Bells for a Stranger, The Quiet Engine, Engine Room Lullaby",
        "thing": "Budget review, Budget forecast, Onboarding checklist, Onboarding feedback, Supplier visit,"
        "Supplier shortlist, Safety training, Safety inspection, Launch plan, Launch retrospective, Travel policy,"
        "Travel summary, Hiring update, Hiring timeline",
    }
)
WORDS = _by_word(
    {
        "city town destination origin location place from to": "Denver, Lisbon, Nairobi, Osaka, Toronto, Leeds",
        "country": "Canada, Portugal, Kenya, Japan, Chile, Norway, Ireland, Australia",
        "currency": "USD, EUR, GBP, CAD, JPY, AUD",
        "language locale lang": "en, fr, de, es, pt, ja",
        "timezone tz": "Europe/London, America/Chicago, Asia/Tokyo, Australia/Sydney, Europe/Berlin",
        "color colour": "red, green, blue, yellow, purple, orange, teal, gray",
        "status state stage": "open, pending, active, closed, paused",
        "priority severity urgency level": "low, medium, high, urgent",
        "type kind mode": "standard, premium, basic, custom, internal",
        "role position": "admin, editor, viewer, analyst, engineer",
        "file filename attachment document": "scan.pdf, receipt.png, contract.docx, photo.jpg, summary.txt",
        "size": "small, medium, large",
        "species breed": "beagle, poodle, tabby, collie, parrot, rabbit",
        "password secret token passcode": "Tulip-4821, Granite-7305, Comet-1964, Walnut-5538, Ember-2907",
        "slug owner nickname tenant namespace workspace": "bluefin, halden, copperleaf, tidewater, northgate, redwing",
        "tag tags label labels category topic genre": NAMES["tag"],
        "company organization org vendor supplier merchant brand manufacturer employer publisher": NAMES["company"],
        "team department": NAMES["team"],
        "repo repository": NAMES["repo"],
        "project": NAMES["project"],
        "plan tier": NAMES["plan"],
        "product item": THINGS["product"],
    }
)
TEXTS = _by_word(
    {
        "reason justification cause": "entered by mistake, requested by phone, duplicate of an earlier one,"
        "agreed with the manager, no longer needed, plans have changed, details were wrong, approved as an exception",
        "comment message reply body text content note notes feedback review memo": "Waiting to hear back,"
        "Checked again this morning, Will follow up next week, Spoke on the phone and agreed on next steps,"
        "Needs a second look, Photos are on their way, All sorted on our side, Thanks for the quick turnaround",
        "description summary details bio about resolution instructions purpose": "Carried over from last quarter,"
        "Requested by the front desk, Part of the spring rollout, Shared with the night shift, Needs a yearly review,"
        "Replaces the earlier version, Agreed at the weekly meeting, Flagged during the last audit",
    }
)
RANGES = {
    **dict.fromkeys(("rating", "stars", "score", "priority", "level"), range(1, 6)),
    **dict.fromkeys(("quantity", "qty", "count", "copies", "seats", "guests", "nights", "size"), range(2, 13)),
    **dict.fromkeys(("percent", "percentage", "discount", "minutes", "duration"), range(5, 65, 5)),
    **dict.fromkeys(("ml", "grams", "stock", "pages"), range(50, 500, 10)),
    **dict.fromkeys(("cents",), range(500, 20_000, 50)),
    "year": range(1985, 2030),
}
_MONEY = listed(
    "amount, balance, refunded, spent, budget, cost, deposit, fare, fee, price, rate, rent, salary, subtotal, total"
)
_KINDS = _by_word(
    {
        "email": "email",
        "username login handle": "username",
        "phone mobile telephone tel fax": "phone",
        "url urls uri link website homepage href": "url",
        "address street line1": "address",
        "date day due deadline birthday dob on": "written day",
        "at timestamp datetime created updated": "stamp",
        "time": "clock",
        "id ids uuid sku code number ref reference key isbn serial plate zip postcode": "code",
        "title subject headline": "title",
        "name": "name",
    }
)
_FORMATS = {"date": "day", "date-time": "stamp", "time": "clock", "email": "email", "uri": "url", "uuid": "uuid"}


def kind_of(words: Sequence[str], schema: Mapping[str, Json]) -> str:
    """Return which sort of value a field holds."""
    kind = schema.get("type")
    if schema.get("enum"):
        return "choice"
    if kind in ("integer", "number"):
        return "money" if kind == "number" and words[-1] in _MONEY else "count"
    if kind != "string":
        return "flag" if kind == "boolean" else "other"
    if schema.get("format") in _FORMATS:
        return _FORMATS[schema["format"]]
    if any(str(each)[4:5] + str(each)[10:11] == "-T" and len(each) == 16 for each in schema.get("examples", ())):
        return "moment"
    if "email" in words and words[-1] in ("email", "address"):
        return "email"
    if "phone" in words:
        return "phone"
    if words in (("from",), ("to",)):
        return "word"
    for word in reversed(words):
        if word not in ("from", "to") and (word in _KINDS or word in TEXTS or word in WORDS or word in PEOPLE):
            return _KINDS.get(word) or ("text" if word in TEXTS else "word" if word in WORDS else "person")
    return "unknown"


def about(lists: Mapping[str, str], words: Sequence[str]) -> tuple[str, ...]:
    """Return the list for the last of these words that has one."""
    return next((listed(lists[word]) for word in reversed(words) if word in lists), ())
