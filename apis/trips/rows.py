"""Timetables, hotels and bookings, with their prices and refund rules."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import Field

from sandbox import Day, Id, Ignored, Moment, Money, Ref, Row, Seen
from sandbox.apis.maps import Weekday
from sandbox.apis.wallet import ZERO, Amount, cents

CabinName = Literal["economy", "business"]
Fare = Literal["saver", "flex"]
Kind = Literal["train", "flight"]


class Traveller(Row):
    name: str = "Me"


class Station(Row):
    """A railway station or an airport. Its id is its code."""

    id: Id
    name: str
    city: str
    zone: ZoneInfo


class Cabin(Row):
    name: CabinName = "economy"
    price: Amount
    seats: Annotated[int, Field(ge=0, le=100)] = 20
    """How many are on sale here each day."""
    sold_out: tuple[Day, ...] = ()

    def cost(self, fare: Fare) -> Decimal:
        return cents(self.price * Decimal("1.3")) if fare == "flex" else self.price

    def seat_names(self) -> list[str]:
        first_row = 1 if self.name == "business" else 26
        return [f"{first_row + seat // 4}{'ABCD'[seat % 4]}" for seat in range(self.seats)]


class Departure(Row):
    """A train or flight that runs every day, apart from `not_on`."""

    id: Id
    kind: Kind
    carrier: str
    number: str
    origin: Ref[Station]
    destination: Ref[Station]
    leaves: time
    """On the origin's clock."""
    minutes: Annotated[int, Field(ge=1, le=10_000)]
    cabins: tuple[Cabin, ...]
    not_on: tuple[Weekday, ...] = ()


class Ticket(Row):
    id: Id
    departure: Annotated[Ref[Departure], Seen()]
    day: Annotated[Day, Seen()]
    passenger: Annotated[str, Seen()]
    cabin: CabinName = "economy"
    fare: Fare = "saver"
    seat: Ignored[str]
    """The first free one, so it depends on the order of booking."""
    price: Money
    booked_at: Moment
    checked_in: bool = False
    cancelled: bool = False
    refunded: Money = ZERO


class Hotel(Row):
    id: Id
    name: str
    city: str
    address: str
    zone: ZoneInfo
    rating: float | None = None

    def check_in_time(self, day: date) -> datetime:
        return datetime.combine(day, time(15), self.zone).astimezone(UTC)


class HotelRoom(Row):
    id: Id
    hotel: Ref[Hotel]
    name: str
    sleeps: int = 2
    nightly: Amount
    refundable: bool = True
    count: int = 3
    sold_out: tuple[Day, ...] = ()


class HotelStay(Row):
    id: Id
    room: Annotated[Ref[HotelRoom], Seen()]
    check_in: Annotated[Day, Seen()]
    check_out: Annotated[Day, Seen()]
    guests: int = 1
    price: Money
    cancelled: bool = False
    refunded: Money = ZERO


def nights(check_in: date, check_out: date) -> list[date]:
    return [check_in + timedelta(days=night) for night in range((check_out - check_in).days)]
