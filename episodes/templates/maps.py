from datetime import datetime

from sandbox.generate.template import Request, Slot, Stage, Value, derive, template

_TRADES = ("bakery", "laundromat", "florist", "bookshop", "deli", "pet store", "hardware store", "car wash")
_NAMES = ("Alder", "Juniper", "Harbor", "Lantern", "Copper", "Willow", "Maple", "Summit", "Orchard", "Beacon")
_LABELS = ("errands", "late night", "favorite", "weekend", "to try", "backup", "the usual", "on the way")


def destination(s: Stage) -> Slot:
    """Draw a name or a street address that only one place has, away from home and work."""
    maps = s.app("maps")
    own = [saved.place for saved in maps.saved] + [maps.position.row.place]
    called = [place.name or place.address for place in maps.places]
    options = [name for name, place in zip(called, maps.places, strict=True) if place.id not in own]
    options = [name for name in options if called.count(name) == 1]
    return s.slot("place", options, "Where to?", asks=["where", "destination", "address"], noun="destination")


@template("maps")
def navigate(s: Stage) -> Request:
    destination(s)
    s.slot("mode", {"drive": "by car", "walk": "on foot", "bike": "by bike", "transit": ["by transit", "by bus"]})

    def gold(place: Slot, mode: Slot) -> None:
        s.call("start_navigation", destination=place, mode=mode)

    say = [
        "(Navigate|Guide me) [to {place}|somewhere], {mode}",
        "Start (navigation|turn-by-turn)[ to {place}], {mode}",
        "I'm going [to {place}|out] {mode}, start (navigation|the guidance)",
        "Start navigating[ to {place}], going {mode}",
    ]
    return Request(say, gold, amend=gold, only_by=["start_navigation"], reply="Navigation is on.")


@template("maps")
def nearest_open(s: Stage) -> Request:
    maps, trade = s.app("maps"), s.pick(_TRADES)
    here = maps.places[maps.position.row.place]
    closings = ["18:30", *s.random.sample(("20:30", "21:30", "23:30"), 3), "23:45"]
    for rank, (name, closes) in enumerate(zip(s.random.sample(_NAMES, 5), closings, strict=True), 1):
        address = f"{s.pick(range(2, 900))} {s.pick(_NAMES)} {s.pick(('Way', 'Drive', 'Boulevard'))}"
        spot = {"address": address, "lat": round(here.lat + s.pick((-3, 3)) * rank / 1000, 3), "lon": here.lon}
        s.plant("maps.places", name=f"{name} {trade.title()}", category=trade, hours=[f"08:00-{closes}"], **spot)
    s.slot("trade", [trade])
    s.time(first=19, last=23, step=60)

    def gold(trade: Slot, time: Slot) -> Value:
        moment = derive(datetime.combine(s.now.date(), time.value), time)
        nearest = s.call("search_places", query=trade, open_at=moment)["items"][0]
        s.mention("map place", nearest)
        return nearest["address"]

    say = [
        "(What's the address|Address) of the (nearest|closest) {trade} (that's |)open (today|tonight) at {time}?",
        "(Nearest|Closest) {trade} still open at {time}? (I need the address|Give me the address)",
        "I need a {trade} tonight at {time}. What's the address of the closest open one?",
    ]
    return Request(say, gold, again=["time"], only_by=["search_places"], reply="It's at {answer}.")


@template("maps", follows="map place")
def save_it(s: Stage) -> Request:
    labels = {label: f'"{label}"' for label in _LABELS if label not in s.app("maps").saved}
    s.slot("label", labels, "Under what label?", asks=["label", "name", "call"])

    def gold(label: Slot) -> None:
        s.call("save_place", place=s.topic["id"], label=label)

    say = [
        "Save (that place|it in maps) as {label}",
        "Add it to my saved places (as|under) {label}",
        "Bookmark that place (as|under) {label}",
        "Save that place under [the label {label}|a new label]",
    ]
    return Request(say, gold, only_by=["save_place"], reply="It's saved.")


@template("maps", "contacts", split="test")
def time_to_visit(s: Stage) -> Request:
    addresses = [place.address for place in s.app("maps").places]
    s.person(among=lambda contact: contact.address in addresses)
    s.slot("mode", {"drive": "by car", "bike": "by bike", "transit": ["by transit", "by public transport"]})

    def gold(who: Slot, mode: Slot) -> Value:
        return s.call("get_route", destination=s.contact(who)["address"], mode=mode)["minutes"]

    say = [
        "How (long|many minutes) to {who}'s (place|house) {mode}?",
        "How long would it take me to get to {who}'s (place|address) {mode} (right now|from here)?",
        "(Travel time|Minutes) from here to {who}'s place {mode}?",
    ]
    return Request(say, gold, again=["mode"], only_by=["get_route", "start_navigation"], reply="{answer} minutes.")
