"""Trains, flights and hotels. Times are worked out in UTC and shown on the clock of the place where they happen."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Annotated, Any, get_args

from pydantic import Field

from sandbox import App, Day, PageNumber, Single, Table, ToolError, paged, tool
from sandbox.apis._text import folded
from sandbox.apis.contacts import Contacts
from sandbox.apis.maps import Weekday
from sandbox.apis.settings import Settings
from sandbox.apis.trips.rows import (
    Cabin,
    CabinName,
    Departure,
    Fare,
    Hotel,
    HotelRoom,
    HotelStay,
    Kind,
    Station,
    Ticket,
    Traveller,
    nights,
)
from sandbox.apis.wallet import ZERO, Wallet, Words, cents, mentions

Guests = Annotated[int, Field(ge=1, le=12)]
_DAY = timedelta(hours=24)


class Trips(App):
    name = "trips"
    traveller: Single[Traveller]
    stations: Table[Station]
    departures: Table[Departure]
    tickets: Table[Ticket]
    hotels: Table[Hotel]
    rooms: Table[HotelRoom]
    stays: Table[HotelStay]
    contacts: Contacts
    settings: Settings
    wallet: Wallet

    @tool(read_only=True)
    def search_trains(self, origin: Words, destination: Words, day: Day, page: PageNumber = 1) -> dict[str, Any]:
        """List a day's direct trains, earliest first, with fares and free seats. Times are local to each station.

        Args:
            origin: The city or station code to leave from.
            destination: The city or station code to go to.
            day: The day of departure.
        """
        return self._search("train", origin, destination, day, page)

    @tool(read_only=True)
    def search_flights(self, origin: Words, destination: Words, day: Day, page: PageNumber = 1) -> dict[str, Any]:
        """List a day's direct flights, earliest first, with fares and free seats. Times are local to each airport.

        Args:
            origin: The city or airport code to leave from.
            destination: The city or airport code to go to.
            day: The day of departure.
        """
        return self._search("flight", origin, destination, day, page)

    @tool
    def book_ticket(
        self,
        departure_id: str,
        day: Day,
        cabin: CabinName = "economy",
        fare: Fare = "saver",
        passenger: Words = "",
        card_id: str | None = None,
    ) -> dict[str, Any]:
        """Book one seat one way on a train or flight, and charge it to the wallet.

        Args:
            departure_id: A train from `search_trains` or a flight from `search_flights`.
            day: The day of departure.
            cabin: The class of travel.
            fare: Saver is refunded only within 24 hours of booking. Flex costs more and is refunded until departure.
            passenger: The contact who travels, by full name or id. Leave it out for the user.
            card_id: The wallet card to pay with, if not the default one.
        """
        self.settings.require_network()
        departure = self.departures.require(departure_id)
        if not self._runs(departure, day):
            raise ToolError(f"{departure.number} is not on sale for {day}: it has left, or does not run that day.")
        section = next((each for each in departure.cabins if each.name == cabin), None)
        if section is None or not (free := self._free_seats(departure, section, day)):
            state = "is sold out in" if section else "has no"
            raise ToolError(f"{departure.number} on {day} {state} {cabin} class. Try another `cabin` or departure.")
        name = self.traveller.row.name
        if folded(passenger.strip()) not in ("", "me", folded(name)):
            name = self.contacts.resolve(passenger).name
        for held in self.tickets.where(departure=departure.id, day=day, passenger=name, cancelled=False):
            raise ToolError(f"{name} already has ticket {held.id} for {departure.number} on {day}.")
        terms = {"cabin": cabin, "fare": fare, "seat": free[0], "price": section.cost(fare)}
        ticket = self.tickets.add(departure=departure.id, day=day, passenger=name, booked_at=self.now, **terms)
        self.wallet.charge(departure.carrier, ticket.price, ticket.id, card_id)
        return self._ticket_view(ticket)

    @tool(read_only=True)
    def list_tickets(self, page: PageNumber = 1) -> dict[str, Any]:
        """List the user's train and flight tickets, latest day first, with what cancelling each now would refund."""
        shown = paged(sorted(self.tickets, key=lambda ticket: ticket.day, reverse=True), page)
        return {**shown, "items": [self._ticket_view(ticket) for ticket in shown["items"]]}

    @tool
    def cancel_ticket(self, ticket_id: str) -> dict[str, Any]:
        """Cancel a ticket before departure. Flex is refunded in full; saver only within 24 hours of booking.

        Args:
            ticket_id: A ticket from `list_tickets`.
        """
        ticket = self._live_ticket(ticket_id)
        refund = self._ticket_refund(ticket)
        self.wallet.refund(ticket.id, refund)
        return self._ticket_view(self.tickets.update(ticket.id, cancelled=True, refunded=refund))

    @tool
    def check_in_for_flight(self, ticket_id: str) -> dict[str, Any]:
        """Check in for a flight. Check-in opens 24 hours before departure and closes 45 minutes before.

        Args:
            ticket_id: A flight ticket from `list_tickets`.
        """
        ticket = self._live_ticket(ticket_id)
        departure = self.departures[ticket.departure]
        if departure.kind != "flight":
            raise ToolError("That is a train ticket, which needs no check-in.")
        leaves = self._leaves(departure, ticket.day)
        if not timedelta(minutes=45) <= leaves - self._instant <= _DAY:
            opens = self._local(leaves - _DAY, departure.origin)
            raise ToolError(f"Check-in for {departure.number} is open from {opens} until 45 minutes before departure.")
        return self._ticket_view(self.tickets.update(ticket.id, checked_in=True))

    @tool(read_only=True)
    def search_hotels(
        self, city: Words, check_in: Day, check_out: Day, guests: Guests = 1, page: PageNumber = 1
    ) -> dict[str, Any]:
        """List a city's hotel rooms for some nights, cheapest first, with the total price and how many are left.

        Args:
            city: Where to stay.
            check_in: The day of arrival.
            check_out: The day of leaving.
            guests: How many people share the room.
        """
        self.settings.require_network()
        hotels = [hotel for hotel in self.hotels if mentions(city.partition(",")[0], hotel.city)]
        if not hotels:
            cities = ", ".join(sorted({hotel.city for hotel in self.hotels})[:20]) or "no city"
            raise ToolError(f'There are no hotels in "{city}". There are some in: {cities}.')
        wanted = self._nights(hotels[0], check_in, check_out)
        rooms = [room for hotel in hotels for room in self.rooms.where(hotel=hotel.id) if room.sleeps >= guests]
        shown = paged(sorted(rooms, key=lambda room: room.nightly), page)
        offers = [
            self._room_view(room) | {"total": room.nightly * len(wanted), "rooms_left": self._rooms_left(room, wanted)}
            for room in shown["items"]
        ]
        return {**shown, "items": offers}

    @tool
    def book_hotel(
        self, room_id: str, check_in: Day, check_out: Day, guests: Guests = 1, card_id: str | None = None
    ) -> dict[str, Any]:
        """Book one hotel room and charge the whole stay to the wallet.

        Args:
            room_id: A room from `search_hotels`.
            check_in: The day of arrival.
            check_out: The day of leaving.
            guests: How many people share the room.
            card_id: The wallet card to pay with, if not the default one.
        """
        self.settings.require_network()
        room = self.rooms.require(room_id)
        hotel = self.hotels[room.hotel]
        wanted = self._nights(hotel, check_in, check_out)
        if guests > room.sleeps:
            raise ToolError(f"{room.name} at {hotel.name} sleeps {room.sleeps}, not {guests}.")
        if full := [str(night) for night in wanted if not self._rooms_left(room, [night])]:
            raise ToolError(f"{room.name} at {hotel.name} is sold out on {', '.join(full)}. Try another room.")
        price = room.nightly * len(wanted)
        stay = self.stays.add(room=room.id, check_in=check_in, check_out=check_out, guests=guests, price=price)
        self.wallet.charge(hotel.name, price, stay.id, card_id)
        return self._stay_view(stay)

    @tool(read_only=True)
    def list_hotel_stays(self, page: PageNumber = 1) -> dict[str, Any]:
        """List the user's hotel bookings, latest first, with what cancelling each now would refund."""
        shown = paged(sorted(self.stays, key=lambda stay: stay.check_in, reverse=True), page)
        return {**shown, "items": [self._stay_view(stay) for stay in shown["items"]]}

    @tool
    def cancel_hotel_stay(self, stay_id: str) -> dict[str, Any]:
        """Cancel a hotel booking before check-in, which is at 15:00 hotel time.

        A refundable room is refunded in full until 48 hours before, and less one night after that. Others are not.

        Args:
            stay_id: A booking from `list_hotel_stays`.
        """
        self.settings.require_network()
        stay = self.stays.require(stay_id)
        if (status := self._stay_status(stay)) != "booked":
            raise ToolError(f"That stay is already {status}, so it cannot be cancelled.")
        refund = self._stay_refund(stay)
        self.wallet.refund(stay.id, refund)
        return self._stay_view(self.stays.update(stay.id, cancelled=True, refunded=refund))

    @property
    def _instant(self) -> datetime:
        return self.now.replace(tzinfo=self.zone).astimezone(UTC)

    def _search(self, kind: Kind, origin: str, destination: str, day: date, page: int) -> dict[str, Any]:
        self.settings.require_network()
        if not -1 <= (day - self.now.date()).days <= 365:
            raise ToolError(f"`day` must be within a year from today, {self.now.date()}.")
        starts, ends = self._stations(origin), self._stations(destination)
        leaving = (each for start in starts for each in self.departures.where(origin=start, kind=kind))
        found = [each for each in leaving if each.destination in ends and self._runs(each, day)]
        shown = paged(sorted(found, key=lambda each: self._leaves(each, day)), page)
        return {**shown, "items": [self._offer(each, day) for each in shown["items"]]}

    def _stations(self, where: str) -> list[str]:
        text = where.partition(",")[0].strip()
        if text.upper() in self.stations:
            return [text.upper()]
        found = [each.id for each in self.stations if text and mentions(text, each.city, each.name)]
        if not found:
            cities = ", ".join(sorted({each.city for each in self.stations})[:20]) or "none"
            raise ToolError(f'No station or airport matches "{where}". The cities served are: {cities}.')
        return found

    def _leaves(self, departure: Departure, day: date) -> datetime:
        return datetime.combine(day, departure.leaves, self.stations[departure.origin].zone).astimezone(UTC)

    def _local(self, instant: datetime, station: str) -> str:
        return instant.astimezone(self.stations[station].zone).isoformat(timespec="minutes")

    def _runs(self, departure: Departure, day: date) -> bool:
        on_sale = timedelta() < self._leaves(departure, day) - self._instant <= 367 * _DAY
        return on_sale and get_args(Weekday)[day.weekday()] not in departure.not_on

    def _free_seats(self, departure: Departure, cabin: Cabin, day: date) -> list[str]:
        taken = {ticket.seat for ticket in self.tickets.where(departure=departure.id, day=day, cancelled=False)}
        return [] if day in cabin.sold_out else [seat for seat in cabin.seat_names() if seat not in taken]

    def _timetable(self, departure: Departure, day: date) -> dict[str, Any]:
        leaves = self._leaves(departure, day)
        start, end = self.stations[departure.origin], self.stations[departure.destination]
        return departure.model_dump(include={"kind", "carrier", "number", "minutes"}) | {
            "from": f"{start.name}, {start.city}",
            "to": f"{end.name}, {end.city}",
            "leaves": self._local(leaves, start.id),
            "arrives": self._local(leaves + timedelta(minutes=departure.minutes), end.id),
        }

    def _offer(self, departure: Departure, day: date) -> dict[str, Any]:
        cabins = {
            cabin.name: {fare: cabin.cost(fare) for fare in get_args(Fare)}
            | {"seats_left": len(self._free_seats(departure, cabin, day))}
            for cabin in departure.cabins
        }
        return {"id": departure.id} | self._timetable(departure, day) | cabins

    def _ticket_status(self, ticket: Ticket) -> str:
        left = self._leaves(self.departures[ticket.departure], ticket.day) <= self._instant
        return "cancelled" if ticket.cancelled else "departed" if left else "booked"

    def _live_ticket(self, ticket_id: str) -> Ticket:
        self.settings.require_network()
        ticket = self.tickets.require(ticket_id)
        if (status := self._ticket_status(ticket)) != "booked":
            raise ToolError(f"That ticket can no longer be used or changed: its status is {status}.")
        return ticket

    def _ticket_refund(self, ticket: Ticket) -> Decimal:
        return ticket.price if ticket.fare == "flex" or self.now - ticket.booked_at <= _DAY else ZERO

    def _ticket_view(self, ticket: Ticket) -> dict[str, Any]:
        view = ticket.model_dump(exclude={"cancelled"}) | self._timetable(self.departures[ticket.departure], ticket.day)
        view["status"] = self._ticket_status(ticket)
        return view | {"refund_if_cancelled": self._ticket_refund(ticket)} if view["status"] == "booked" else view

    def _nights(self, hotel: Hotel, check_in: date, check_out: date) -> list[date]:
        today = self._instant.astimezone(hotel.zone).date()
        if not 0 <= (check_in - today).days <= 365:
            raise ToolError(f"`check_in` must be within a year from today, which is {today} in {hotel.city}.")
        if not 1 <= (check_out - check_in).days <= 30:
            raise ToolError("`check_out` must be 1 to 30 days after `check_in`.")
        return nights(check_in, check_out)

    def _rooms_left(self, room: HotelRoom, wanted: list[date]) -> int:
        if any(night in room.sold_out for night in wanted):
            return 0
        stays = self.stays.where(room=room.id, cancelled=False)
        busiest = max(sum(stay.check_in <= night < stay.check_out for stay in stays) for night in wanted)
        return max(room.count - busiest, 0)

    def _room_view(self, room: HotelRoom) -> dict[str, Any]:
        hotel = self.hotels[room.hotel]
        about = {"hotel": hotel.name, "address": hotel.address, "city": hotel.city, "rating": hotel.rating}
        return {"room_id": room.id, **about} | room.model_dump(include={"name", "sleeps", "nightly", "refundable"})

    def _notice(self, stay: HotelStay) -> timedelta:
        return self.hotels[self.rooms[stay.room].hotel].check_in_time(stay.check_in) - self._instant

    def _stay_status(self, stay: HotelStay) -> str:
        if stay.cancelled:
            return "cancelled"
        return "booked" if self._notice(stay) > timedelta() else "begun" if self.now.date() < stay.check_out else "over"

    def _stay_refund(self, stay: HotelStay) -> Decimal:
        if not self.rooms[stay.room].refundable:
            return ZERO
        first_night = cents(stay.price / max((stay.check_out - stay.check_in).days, 1))
        return stay.price if self._notice(stay) >= 2 * _DAY else stay.price - first_night

    def _stay_view(self, stay: HotelStay) -> dict[str, Any]:
        view = stay.model_dump(exclude={"cancelled", "room"}) | self._room_view(self.rooms[stay.room])
        view["status"] = self._stay_status(stay)
        return view | {"refund_if_cancelled": self._stay_refund(stay)} if view["status"] == "booked" else view
