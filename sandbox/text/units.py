"""The units that people write beside numbers, and what each is worth in the others."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from sandbox.text.mentions import folded, quantities


class Unit(NamedTuple):
    name: str
    measures: str
    size: float = 0.0
    """In the first unit of its kind, or 0 where no fixed factor converts it."""


_TABLE: dict[str, dict[str, float]] = {
    "length": {
        "km kilometer kilometre": 1,
        "mi mile": 1.609344,
        "meter metre": 0.001,
        "cm centimeter centimetre": 1e-5,
        "ft foot feet": 0.0003048,
        "inch inches": 2.54e-5,
    },
    "speed": {"kph kmh km/h": 1, "mph": 1.609344},
    "volume": {"ml milliliter millilitre": 1, "l liter litre": 1000, "oz ounce": 29.5735, "gallon": 3785.41},
    "mass": {"kg kilo kilogram": 1, "lb pound": 0.453592, "g gram": 0.001, "mg milligram": 1e-6, "mcg": 1e-9},
    "time": {"minute min": 1, "hour hr h": 60, "second sec": 1 / 60, "day night": 1440, "week": 10080, "month": 43800},
    "age": {"year": 1},
    "data": {"byte": 1, "kb kilobyte": 1e3, "mb megabyte": 1e6, "gb gigabyte": 1e9},
    "heat": {"°f fahrenheit f": 0, "°c celsius c": 0},
    "money": {"$ dollar usd buck": 0, "€ euro eur": 0, "£ gbp": 0, "¥ yen yuan jpy cny 元": 0, "cent": 0},
    "share": {"% percent": 0},
    "steps": {"step": 0},
    "energy": {"calorie kcal cal": 0},
}
_UNITS = {
    name + plural: Unit(names.split()[0], measures, size)
    for measures, units in _TABLE.items()
    for names, size in units.items()
    for name in names.split()
    for plural in ("", "s" if len(name) > 1 else "")
}
_AFTER = re.compile(
    r"[*_]{0,2}[ -]?(?:degrees? |fl |fluid |° )?(km/h|°?[a-z]+)(?! per | an hour)\b|[*_]{0,2} ?([%$€£¥元])(?!\d)"
)
_NAMED = re.compile(r"°[cf]|km/h|[%$€£¥元]|[a-z]{2,}|(?<=\")[cfgl](?=\")|(?<=_)[cfgl]\b")


def measured(text: str) -> Iterator[tuple[Decimal, Unit | None]]:
    """Yield a text's numbers, each with the unit that stands beside it."""
    for number, before, after in quantities(text):
        match = _AFTER.match(after)
        yield (
            number,
            _UNITS.get(before[-1:] if before[-1:] in "$€£¥" else "")
            or (_UNITS.get(match[1] or match[2]) if match else None),
        )


def units_named(text: str) -> set[Unit]:
    """Return every unit that a text names, whether in a sentence or in a key such as `distance_km`."""
    return {_UNITS[name] for name in set(_NAMED.findall(folded(text))) if name in _UNITS}


def converted(number: float, unit: Unit) -> Iterator[float]:
    """Yield what a number in `unit` is in each other unit of its kind."""
    if unit.measures == "heat":
        yield (number - 32) / 1.8 if unit.name == "°f" else number * 1.8 + 32
    elif unit.size:
        yield from (number * unit.size / size for size in _TABLE[unit.measures].values())
