"""Where a generated world is set. One town decides its time zone, phone numbers, currency, units and neighbours."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

_SYMBOLS = {"USD": "$", "CAD": "$", "GBP": "£", "EUR": "€", "CNY": "¥"}
DOLLARS = ("USD", "CAD")
"""The currencies of a world whose apps name none."""


@dataclass(frozen=True)
class Town:
    name: str
    region: str
    zone: str
    centre: tuple[float, float]
    currency: str
    prefixes: tuple[str, ...]
    """With two more digits, each is a local phone number that is reserved for fiction."""
    airport: str
    neighbors: tuple[str, ...]
    """Five cities in the same country. The first is a train ride away, in the same time zone."""
    flight: tuple[str, str, str]
    """The airport code, name and time zone of a city on another clock."""

    @property
    def metric(self) -> bool:
        return self.currency != "USD"

    @property
    def symbol(self) -> str:
        return _SYMBOLS[self.currency]

    def money(self, amount: float | Decimal | str) -> str:
        """Return an amount as people here write it: $12 for the integer 12, and otherwise with cents."""
        return f"{self.symbol}{amount}" if isinstance(amount, int) else f"{self.symbol}{Decimal(str(amount)):.2f}"


def american(*area_codes: int) -> tuple[str, ...]:
    """Return the prefixes of the numbers from 555-0100 to 555-0199."""
    return tuple(f"+1{code}55501" for code in area_codes)


# fmt: off
_TOWNS = (
    Town("Portland", "Oregon", "America/Los_Angeles", (45.5, -122.6), "USD", american(503, 971), "PDX",
         ("Seattle", "Salem", "Bend", "Tacoma", "Eugene"), ("ORD", "Chicago", "America/Chicago")),
    Town("Denver", "Colorado", "America/Denver", (39.7, -105.0), "USD", american(303, 720), "DEN",
         ("Granby", "Boulder", "Pueblo", "Greeley", "Cheyenne"), ("ATL", "Atlanta", "America/New_York")),
    Town("Phoenix", "Arizona", "America/Phoenix", (33.4, -112.1), "USD", american(602, 480), "PHX",
         ("Tucson", "Mesa", "Yuma", "Flagstaff", "Prescott"), ("ORD", "Chicago", "America/Chicago")),
    Town("Austin", "Texas", "America/Chicago", (30.3, -97.7), "USD", american(512, 737), "AUS",
         ("Dallas", "Waco", "Houston", "Laredo", "Lubbock"), ("BOS", "Boston", "America/New_York")),
    Town("Richmond", "Virginia", "America/New_York", (37.5, -77.4), "USD", american(804, 757), "RIC",
         ("Baltimore", "Norfolk", "Raleigh", "Roanoke", "Annapolis"), ("DEN", "Denver", "America/Denver")),
    Town("Toronto", "Ontario", "America/Toronto", (43.7, -79.4), "CAD", american(416, 647), "YYZ",
         ("Ottawa", "Oshawa", "Guelph", "Barrie", "Sudbury"), ("YYC", "Calgary", "America/Edmonton")),
    Town("Vancouver", "British Columbia", "America/Vancouver", (49.25, -123.1), "CAD", american(604, 778), "YVR",
         ("Kamloops", "Kelowna", "Nanaimo", "Burnaby", "Whistler"), ("YWG", "Winnipeg", "America/Winnipeg")),
    Town("London", "England", "Europe/London", (51.5, -0.1), "GBP", ("+4477009001", "+4477009004"), "LHR",
         ("Newcastle", "Leeds", "Bristol", "Norwich", "Exeter"), ("ATH", "Athens", "Europe/Athens")),
    Town("Dublin", "Ireland", "Europe/Dublin", (53.35, -6.3), "EUR", ("+3532091001", "+3532091004"), "DUB",
         ("Cork", "Galway", "Limerick", "Sligo", "Waterford"), ("FCO", "Rome", "Europe/Rome")),
)
# China reserves no numbers for fiction, so these are American.
SHANGHAI = Town("上海", "上海", "Asia/Shanghai", (31.2, 121.4), "CNY", american(503, 971), "PVG",
                ("南京", "杭州", "成都", "西安", "青岛"), ("HND", "东京", "Asia/Tokyo"))
# fmt: on
TOWNS: Mapping[str, Town] = {town.zone: town for town in _TOWNS}
"""By time zone."""
PORTLAND = _TOWNS[0]
