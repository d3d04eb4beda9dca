"""A ride-hailing app. The clock alone moves a ride from booked to completed."""

from datetime import datetime, timedelta
from decimal import Decimal
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from sandbox import App, Id, Moment, PageNumber, Ref, Row, Seen, Table, ToolError, paged, tool
from sandbox.apis.maps import Maps, Place, rush_hour, travel_minutes
from sandbox.apis.settings import Settings
from sandbox.apis.wallet import ZERO, Amount, Price, Wallet, Words, cents

Service = Literal["economy", "comfort", "xl"]
Stars = Annotated[int, Field(ge=1, le=5)]
MERCHANT = "Hopper Rides"
_CANCELLATION_FEE = Decimal("5.00")
_LONGEST_KM = 150


class Tariff(NamedTuple):
    service: Service
    seats: int
    wait_minutes: int
    base: Decimal
    per_km: Decimal

    def fare(self, km: float, pickup_at: datetime) -> Decimal:
        surge = Decimal("1.25") if rush_hour(pickup_at) else 1
        return cents((self.base + self.per_km * Decimal(str(km))) * surge)


TARIFFS = (
    Tariff("economy", 3, 7, Decimal("5.00"), Decimal("1.40")),
    Tariff("comfort", 4, 4, Decimal("7.00"), Decimal("1.90")),
    Tariff("xl", 6, 11, Decimal("9.00"), Decimal("2.50")),
)


class Ride(Row):
    id: Id
    pickup: Annotated[Ref[Place], Seen()]
    destination: Annotated[Ref[Place], Seen()]
    service: Service = "economy"
    booked_at: Moment
    pickup_at: Annotated[Moment, Seen()]
    arrive_at: Moment
    fare: Price
    cancelled: bool = False
    refunded: Price = ZERO
    tip: Price = ZERO
    stars: Stars | None = None


class Rides(App):
    name = "rides"
    rides: Table[Ride]
    maps: Maps
    settings: Settings
    wallet: Wallet

    @tool(read_only=True)
    def quote_ride(self, destination: Words, pickup: Words = "", pickup_at: Moment | None = None) -> dict[str, Any]:
        """Show each service's fare, seats and times for a ride. Fares are a quarter higher in weekday rush hours.

        Args:
            destination: A place id, a saved label such as "home", a name or an address.
            pickup: Where to be picked up, if not where the user is.
            pickup_at: When to be picked up, if not as soon as possible.
        """
        start, end = self._journey(pickup, destination)
        km = start.km_to(end)
        options = [self._offer(tariff, km, pickup_at) | {"seats": tariff.seats} for tariff in TARIFFS]
        return {"from": start.label, "to": end.label, "km": km, "options": options}

    @tool
    def book_ride(
        self,
        destination: Words,
        service: Service = "economy",
        pickup: Words = "",
        pickup_at: Moment | None = None,
        card_id: str | None = None,
    ) -> dict[str, Any]:
        """Book a ride and charge its fare to the wallet. Location services must be on.

        Args:
            destination: A place id, a saved label such as "home", a name or an address.
            service: The kind of car: economy seats 3, comfort 4 and xl 6.
            pickup: Where to be picked up, if not where the user is.
            pickup_at: When to be picked up, up to 30 days ahead, if not as soon as possible.
            card_id: The wallet card to pay with, if not the default one.
        """
        start, end = self._journey(pickup, destination)
        tariff = next(tariff for tariff in TARIFFS if tariff.service == service)
        offer = self._offer(tariff, start.km_to(end), pickup_at)
        for other in self.rides.where(pickup=start.id, destination=end.id, cancelled=False):
            if other.pickup_at < offer["arrive_at"] and offer["pickup_at"] < other.arrive_at:
                raise ToolError(f"Ride {other.id} already makes this journey then. `cancel_ride` would free the time.")
        ride = self.rides.add(pickup=start.id, destination=end.id, booked_at=self.now, **offer)
        self.wallet.charge(MERCHANT, ride.fare, ride.id, card_id)
        return self._view(ride)

    @tool(read_only=True)
    def list_rides(self, page: PageNumber = 1) -> dict[str, Any]:
        """List the user's booked and past rides, latest first."""
        shown = paged(sorted(self.rides, key=lambda ride: ride.pickup_at, reverse=True), page)
        return {**shown, "items": [self._view(ride) for ride in shown["items"]]}

    @tool
    def cancel_ride(self, ride_id: str) -> dict[str, Any]:
        """Cancel a ride before pickup. It is free within 2 minutes of booking or an hour or more ahead, else 5.00.

        Args:
            ride_id: A ride from `list_rides`.
        """
        ride = self._require(ride_id, "booked", "cancelled")
        refund = ride.fare - self._fee(ride)
        self.wallet.refund(ride.id, refund)
        return self._view(self.rides.update(ride.id, cancelled=True, refunded=refund))

    @tool
    def rate_ride(self, ride_id: str, stars: Stars) -> dict[str, Any]:
        """Rate a completed ride, replacing any earlier rating.

        Args:
            ride_id: A ride from `list_rides`.
            stars: From 1, the worst, to 5.
        """
        return self._view(self.rides.update(self._require(ride_id, "completed", "rated").id, stars=stars))

    @tool
    def tip_driver(self, ride_id: str, amount: Amount, card_id: str | None = None) -> dict[str, Any]:
        """Tip the driver of a completed ride from the wallet. A ride takes one tip, which cannot be taken back.

        Args:
            ride_id: A ride from `list_rides`.
            amount: The tip, up to 100.
            card_id: The wallet card to pay with, if not the default one.
        """
        ride = self._require(ride_id, "completed", "tipped")
        if ride.tip:
            raise ToolError(f"That ride already has a tip of {ride.tip}.")
        if amount > 100:
            raise ToolError("A tip is at most 100.00.")
        self.wallet.charge(MERCHANT, amount, ride.id, card_id)
        return self._view(self.rides.update(ride.id, tip=amount))

    def _journey(self, pickup: str, destination: str) -> tuple[Place, Place]:
        self.settings.require_network()
        self.settings.require_location()
        start, end = self.maps.journey(pickup, destination)
        if (km := start.km_to(end)) > _LONGEST_KM:
            raise ToolError(f"From {start.label} to {end.label} is {km} km. Rides go up to {_LONGEST_KM} km.")
        return start, end

    def _offer(self, tariff: Tariff, km: float, wanted: datetime | None) -> dict[str, Any]:
        if wanted and not self.now <= wanted <= self.now + timedelta(days=30):
            raise ToolError(f"`pickup_at` must be within 30 days from now, {self.now:%Y-%m-%dT%H:%M}.")
        pickup_at = max(wanted or self.now, self.now + timedelta(minutes=tariff.wait_minutes))
        arrive_at = pickup_at + timedelta(minutes=travel_minutes(km, "drive", pickup_at))
        fare = tariff.fare(km, pickup_at)
        return {"service": tariff.service, "pickup_at": pickup_at, "arrive_at": arrive_at, "fare": fare}

    def _require(self, ride_id: str, status: str, action: str) -> Ride:
        self.settings.require_network()
        ride = self.rides.require(ride_id)
        if self._status(ride) != status:
            raise ToolError(f"That ride is {self._status(ride)}. Only a {status} ride can be {action}.")
        return ride

    def _status(self, ride: Ride) -> str:
        if ride.cancelled:
            return "cancelled"
        return "booked" if self.now < ride.pickup_at else "under way" if self.now < ride.arrive_at else "completed"

    def _fee(self, ride: Ride) -> Decimal:
        free = self.now - ride.booked_at <= timedelta(minutes=2) or ride.pickup_at - self.now >= timedelta(hours=1)
        return ZERO if free else min(_CANCELLATION_FEE, ride.fare)

    def _view(self, ride: Ride) -> dict[str, Any]:
        ends = {
            "from": self.maps.places.require(ride.pickup).label,
            "to": self.maps.places.require(ride.destination).label,
        }
        view = ride.model_dump(exclude={"cancelled", "booked_at"}) | ends | {"status": self._status(ride)}
        return view | {"cancellation_fee": self._fee(ride)} if view["status"] == "booked" else view
