from datetime import timedelta

from sandbox.episodes.templates.messages import BY_EMAIL, as_told, dictated
from sandbox.generate.template import Request, Slot, Stage, Value, derive, template, text

_SENDING = ("send_email", "reply_to_email", "forward_email", "send_draft", "save_draft")
_TOPICS = ("roof", "catering", "piano", "fence", "kitchen", "printing", "boiler", "garden", "carpet", "windows")
_SUBJECTS = ("Update", "Heads up", "Good news", "Quick note", "For your information")
_OFFERS = (
    "Thanks for your patience while I looked into this. For the {topic} I can offer {price}, all included.",
    "I have gone over everything that you told me about the {topic}, and it would come to {price}.",
    "It is a smaller job than I first thought, which helps. My price for the {topic} is {price}.",
    "Sorry that this took so long, I was waiting on a supplier. I can do the {topic} for {price}.",
    "As promised when we spoke, here is my figure for the {topic}: {price}, with no extras to come.",
    "I would be glad to take this on, and could start soon. The {topic} will cost you {price}.",
)


def _quotes(s: Stage) -> dict[tuple[str, str], int]:
    """Draw `who`, and have them and another person email quotes. Return the prices by name and topic."""
    who, taken = s.person(ask="Whose email?"), " ".join(email.subject for email in s.app("mail").emails).lower()
    free = [topic for topic in _TOPICS if topic not in taken]
    s.require(free[1:])
    topics, own = s.random.sample(free, 2), s.app("mail").account.row.address
    s.slot("topic", {topic: f"the {topic}" for topic in topics}, "About what?", asks=["about", "which", "subject"])
    senders = [each for each in s.app("contacts").contacts if each.name in (who.value, who.other and who.other.value)]
    prices = iter(s.random.sample(range(120, 990, 5), 4))
    quotes = {(sender.name, topic): next(prices) for sender in senders for topic in topics}
    for ((name, topic), price), offer in zip(quotes.items(), s.random.sample(_OFFERS, 4), strict=False):
        body = offer.format(topic=topic, price=s.town.money(price))
        origin = {"sender": next(each.email for each in senders if each.name == name), "sender_name": name}
        sent = s.now - timedelta(minutes=s.random.randint(900, 7000))
        s.plant("mail.emails", **origin, to=[own], subject=f"Quote for the {topic}", body=body, at=sent)
    return quotes


def _quote(s: Stage, who: Slot, topic: Slot) -> Value:
    sender = s.contact(who)["email"]
    row = s.call("search_emails", query=topic, sender=sender).one(sender=sender)
    s.mention("email", row)
    return row


@template("mail", "contacts")
def send(s: Stage) -> Request:
    s.person(ask="Who is it for?")
    dictated(s, BY_EMAIL)

    def gold(who: Slot, words: Slot) -> None:
        s.call("send_email", to=[s.contact(who)["email"]], subject=text(s.pick(_SUBJECTS)), body=as_told(words))

    say = ["Email [{who}|someone][ {words}]", "Send (an|a quick) email[ to {who}][ saying {words}]"]
    return Request(say, gold, only_by=_SENDING, reply="The email is sent.")


@template("mail", "contacts")
def how_much(s: Stage) -> Request:
    quotes = _quotes(s)

    def gold(who: Slot, topic: Slot) -> Value:
        opened = s.call("read_email", email_id=_quote(s, who, topic)["id"])
        s.rivals(*(price for about, price in quotes.items() if about != (who.value, topic.value)))
        return derive(quotes[who.value, topic.value], opened["email"]["body"])

    say = ["{who:they} emailed a quote for {topic}. How much?", "What price did {who:they} email me for {topic}?"]
    return Request(say, gold, again=["topic"], reply="It's ${answer}.")


@template("mail", "contacts")
def reply(s: Stage) -> Request:
    _quotes(s)
    days = s.slot("weekday", ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday"), "Which day works?")

    def gold(who: Slot, topic: Slot, weekday: Slot) -> None:
        body = text(f"{weekday} works for me.", weekday, lacks=[days.other.value] if days.other else [])
        s.call("reply_to_email", email_id=_quote(s, who, topic)["id"], body=body)

    say = ["Reply to {who}'s email about {topic} [that {weekday} works|with the day that suits me]"]
    return Request(say, gold, again=["topic"], only_by=_SENDING, reply="I replied.")


@template("mail", "contacts", follows="email")
def forward_it(s: Stage) -> Request:
    s.person(ask="To whom?", among=lambda contact: contact.email != s.topic["sender"].value)

    def gold(who: Slot) -> None:
        s.call("forward_email", email_id=s.topic["id"], to=[s.contact(who)["email"]])

    say = ["Forward (that|the) email[ to {who}]", "Forward {who} that email"]
    return Request(say, gold, only_by=_SENDING, reply="Forwarded.")


@template("mail", "contacts")
def file_away(s: Stage) -> Request:
    _quotes(s)
    folders = {"archive": "the archive", "trash": "the trash", "work": "my work folder", "receipts": "receipts"}
    s.slot("folder", folders, "To which folder?", asks=["folder", "where"])

    def gold(who: Slot, topic: Slot, folder: Slot) -> None:
        s.call("move_email", email_id=_quote(s, who, topic)["id"], folder=folder)

    def amend(folder: Slot) -> None:
        s.call("move_email", email_id=s.topic["id"], folder=folder)

    say = ["Move [{who}'s|an] email[ about {topic}] to [{folder}|another folder]"]
    return Request(say, gold, amend=amend, again=["topic"], only_by=["move_email"], reply="I moved it.")


@template("mail", "contacts", split="test")
def star(s: Stage) -> Request:
    _quotes(s)

    def gold(who: Slot, topic: Slot) -> None:
        s.call("mark_email", email_id=_quote(s, who, topic)["id"], starred=True)

    say = ["Star [{who}'s|an] email[ about {topic}]", "Put a star on the email from {who} about {topic}"]
    return Request(say, gold, again=["topic"], only_by=["mark_email"], reply="It's starred.")


@template("mail", split="test", follows="email")
def archive_it(s: Stage) -> Request:
    def gold() -> None:
        s.call("move_email", email_id=s.topic["id"], folder="archive")

    return Request(["Archive (it|that email)( too|)", "Now move it to the archive"], gold, only_by=["move_email"])


@template("mail", "contacts", split="test")
def draft(s: Stage) -> Request:
    drafted = [address for each in s.app("mail").drafts for address in each.to]
    s.person(ask="Who is it for?", among=lambda contact: contact.email not in drafted)
    s.slot("subject", {each: f'"{each}"' for each in _SUBJECTS}, "What's the subject?", asks=["subject", "title"])
    dictated(s, BY_EMAIL)

    def gold(who: Slot, subject: Slot, words: Slot) -> None:
        s.call("save_draft", to=[s.contact(who)["email"]], subject=text(subject, subject), body=as_told(words))

    say = [
        "Draft an email[ to {who}], subject {subject}[, saying {words}]. Don't send it",
        "Save a draft email[ to {who}][ saying {words}], subject {subject}",
    ]
    return Request(say, gold, reply="The draft is saved.")


@template("mail", "contacts", split="test")
def send_draft(s: Stage) -> Request:
    drafted = [address for each in s.app("mail").drafts for address in each.to]
    s.person(ask="The draft to whom?", among=lambda contact: drafted.count(contact.email) == 1)

    def gold(who: Slot) -> None:
        s.call("send_draft", draft_id=s.call("list_drafts").one(to=[s.contact(who)["email"]])["id"])

    return Request(
        ["Send (my|the) draft email to {who}", "I drafted an email to {who}. Send it"],
        gold,
        again=["who"],
        only_by=_SENDING,
    )
