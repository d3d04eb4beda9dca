"""Places, their opening hours, and routes between them."""

import math
from datetime import datetime, timedelta
from typing import Annotated, Any, Literal, get_args

from pydantic import Field

from sandbox import App, Id, Key, Moment, PageNumber, Ref, Row, Single, Table, ToolError, Unordered, paged, tool
from sandbox.apis._text import folded
from sandbox.apis.settings import Settings
from sandbox.apis.wallet import Words, mentions

Mode = Literal["drive", "transit", "bike", "walk"]
Weekday = Literal["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
Span = Annotated[str, Field(pattern=r"^([01]\d|2[0-3]):[0-5]\d-([01]\d|2[0-3]):[0-5]\d$")]
_HERE = ("here", "current location", "my location", "my current location")
_TOWN_KM = 15
_DETOUR = 1.3  # roads are this much longer than the straight line


class Place(Row):
    id: Id
    name: str = ""
    category: str = "address"
    address: str
    city: str = ""
    lat: Annotated[float, Field(ge=-90, le=90)]
    lon: Annotated[float, Field(ge=-180, le=180)]
    rating: float | None = None
    hours: tuple[Span, ...] = ()
    """None means day and night. A span that ends before it starts runs past midnight."""
    closed_on: Unordered[tuple[Weekday, ...]] = ()

    @property
    def label(self) -> str:
        return ", ".join(part for part in (self.name, self.address, self.city) if part)

    @property
    def opening(self) -> str:
        closed = f", closed on {', '.join(self.closed_on)}" if self.closed_on else ""
        return (", ".join(self.hours) or "24 hours") + closed

    def is_open(self, moment: datetime) -> bool:
        days, clock = get_args(Weekday), f"{moment:%H:%M}"
        today, yesterday = (days[moment.weekday() - back] not in self.closed_on for back in (0, 1))
        for span in self.hours or ("00:00-00:00",):
            opens, closes = span.split("-")
            overnight = closes <= opens
            if (today and opens <= clock and (overnight or clock < closes)) or (
                yesterday and overnight and clock < closes
            ):
                return True
        return False

    def km_to(self, other: "Place") -> float:
        """Return the distance by road."""
        north, east = math.radians(other.lat - self.lat), math.radians(other.lon - self.lon)
        across = math.cos(math.radians(self.lat)) * math.cos(math.radians(other.lat))
        chord = math.sqrt(math.sin(north / 2) ** 2 + across * math.sin(east / 2) ** 2)
        return round(_DETOUR * 12742 * math.asin(min(chord, 1)), 1)


class SavedPlace(Row):
    label: Key
    """In lower case, so that "Gym" and "gym" are one."""
    place: Ref[Place]


class Position(Row):
    place: Ref[Place] | None = None


class Navigation(Row):
    destination: Ref[Place] | None = None
    mode: Mode | None = None


def rush_hour(moment: datetime) -> bool:
    return moment.weekday() < 5 and moment.hour in (7, 8, 16, 17)


def travel_minutes(km: float, mode: Mode, moment: datetime) -> int:
    """Return how long a journey takes. The first kilometres are in town, the rest on open roads."""
    wait, in_town, beyond = {
        "drive": (2, 20 if rush_hour(moment) else 30, 105),
        "transit": (8, 18, 70),
        "bike": (0, 15, 18),
        "walk": (0, 5, 5),
    }[mode]
    return wait + math.ceil(60 * min(km, _TOWN_KM) / in_town + 60 * max(km - _TOWN_KM, 0) / beyond)


class Maps(App):
    """Other apps turn what the user calls a place into a row with `resolve`."""

    name = "maps"
    places: Table[Place]
    saved: Table[SavedPlace]
    position: Single[Position]
    navigation: Single[Navigation]
    settings: Settings

    def prepare(self) -> None:
        for saved in self.saved:
            if saved.label != _plain(saved.label):
                self.saved.remove(saved.label)
                self.saved.add(label=_plain(saved.label), place=saved.place)

    @tool(read_only=True)
    def search_places(
        self, query: Words, near: Words = "", open_at: Moment | None = None, page: PageNumber = 1
    ) -> dict[str, Any]:
        """Find places with their addresses, ratings and opening hours, nearest first.

        Args:
            query: Words in the name, category, address or city, such as "pharmacy".
            near: Measure distances from this place id, saved label, name or address. By default, from the user.
            open_at: Only places that are open at this local time.
        """
        self.settings.require_network()
        centre = self.resolve(near)
        found = [
            place
            for place in self.places
            if mentions(query, place.label, place.category) and (open_at is None or place.is_open(open_at))
        ]
        shown = paged(sorted(found, key=centre.km_to), page)
        return {**shown, "items": [self._view(place) | {"km": centre.km_to(place)} for place in shown["items"]]}

    @tool(read_only=True)
    def get_current_location(self) -> dict[str, Any]:
        """Tell where the user is, and where navigation is leading them if it is on."""
        going = self.places.get(self.navigation.row.destination or "")
        navigating = going and {"id": going.id, "to": going.label, "mode": self.navigation.row.mode}
        return self._view(self.resolve("")) | {"navigating": navigating}

    @tool(read_only=True)
    def get_route(
        self,
        destination: Words,
        origin: Words = "",
        mode: Mode = "drive",
        leave_at: Moment | None = None,
        arrive_by: Moment | None = None,
    ) -> dict[str, Any]:
        """Work out a journey's distance and times. Driving is slower in the weekday rush hours, 7-9 and 16-18.

        Args:
            destination: A place id, saved label, name or address.
            origin: Where to start, if not where the user is.
            mode: How to travel.
            leave_at: When to set off, if not now.
            arrive_by: When to be there. Give this instead of `leave_at` to learn when to set off.
        """
        self.settings.require_network()
        if leave_at and arrive_by:
            raise ToolError("Give `leave_at` or `arrive_by`, not both.")
        start, end = self.journey(origin, destination)
        km = start.km_to(end)
        if km > (most := {"drive": 5000, "transit": 400, "bike": 150, "walk": 50}[mode]):
            raise ToolError(f"That is {km} km, and `mode` {mode} has routes of up to {most} km.")
        minutes = travel_minutes(km, mode, arrive_by or leave_at or self.now)
        leave = arrive_by - timedelta(minutes=minutes) if arrive_by else leave_at or self.now
        times = {"minutes": minutes, "leave_at": leave, "arrive_at": leave + timedelta(minutes=minutes)}
        return {"from": start.label, "to": end.label, "mode": mode, "km": km, **times}

    @tool
    def start_navigation(self, destination: Words, mode: Mode = "drive") -> dict[str, Any]:
        """Start turn-by-turn guidance from where the user is, replacing any that is running.

        Args:
            destination: A place id, saved label, name or address.
            mode: How to travel.
        """
        route = self.get_route(destination, mode=mode)
        self.navigation.update(destination=self.resolve(destination).id, mode=mode)
        return route

    @tool
    def stop_navigation(self) -> Navigation:
        """End turn-by-turn guidance."""
        if self.navigation.row.destination is None:
            raise ToolError("Navigation is not running.")
        return self.navigation.update(destination=None, mode=None)

    @tool(read_only=True)
    def list_saved_places(self, page: PageNumber = 1) -> dict[str, Any]:
        """List the places that the user saved under labels, such as home and work."""
        shown = paged(self.saved, page, size=20)
        return {**shown, "items": [{"label": row.label} | self._view(self.places[row.place]) for row in shown["items"]]}

    @tool
    def save_place(self, place: Words, label: Annotated[str, Field(max_length=60)]) -> dict[str, Any]:
        """Save a place under a label. A label that is in use moves to the new place.

        Args:
            place: A place id, name or address, or "here".
            label: What the user calls it, such as "gym".
        """
        found, key = self.resolve(place), _plain(label)
        if not key or key in _HERE:
            raise ToolError('`label` must be a name for the place, such as "gym".')
        if key in self.saved:
            self.saved.update(key, place=found.id)
        else:
            self.saved.add(label=key, place=found.id)
        return {"label": key} | self._view(found)

    @tool
    def remove_saved_place(self, label: Words) -> SavedPlace:
        """Forget a saved place.

        Args:
            label: Its label in `list_saved_places`.
        """
        return self.saved.remove(self.saved.require(_plain(label)).label)

    def resolve(self, where: str) -> Place:
        """Return the one place with this id, saved label, name or address. Nothing means where the user is."""
        text = _plain(where)
        if not text or text in _HERE:
            self.settings.require_location()
            if here := self.places.get(self.position.row.place or ""):
                return here
            raise ToolError("The phone cannot tell where it is. Name a place instead.")
        saved = self.saved.get(text)
        if known := self.places.get(saved.place if saved else where):
            return known
        parts = {part.strip() for part in text.split(",")} - {""}
        found = (
            [place for place in self.places if _plain(place.address) in parts]
            or [place for place in self.places if _plain(place.name) in parts]
            or [place for place in self.places if mentions(text, place.label)]
        )
        found = [place for place in found if _plain(place.city) in parts] or found
        if not found:
            raise ToolError(f'No place matches "{where}". Give a place id, a saved label, or a name or street address.')
        if len(found) > 1:
            options = "; ".join(f"{place.id} ({place.label})" for place in found[:8])
            raise ToolError(f'{len(found)} places match "{where}". Give the id of one: {options}.')
        return found[0]

    def journey(self, origin: str, destination: str) -> tuple[Place, Place]:
        """Return the two ends of a journey, which must differ."""
        start, end = self.resolve(origin), self.resolve(destination)
        if start.id == end.id:
            raise ToolError(f"The journey would start and end at {end.label}. Give another `destination`.")
        return start, end

    def _view(self, place: Place) -> dict[str, Any]:
        view = place.model_dump(exclude={"hours", "closed_on"}, exclude_defaults=True)
        return view | {"hours": place.opening, "open_now": place.is_open(self.now)} if place.name else view


def _plain(text: str) -> str:
    return " ".join(folded(text).split())
