"""Text as the apps compare it, and the names of time zones."""

from functools import lru_cache
from importlib.resources import files
from types import MappingProxyType

_TYPOGRAPHIC = str.maketrans("‘’ʼ“”‐‑\xa0\u202f", "'''\"\"--  ")


def folded(text: str) -> str:
    """Return text in lower case and with a keyboard's punctuation, so that O’Neil finds O'Neil."""
    return text.lower() if text.isascii() else text.casefold().translate(_TYPOGRAPHIC)


@lru_cache(maxsize=1)
def zones() -> MappingProxyType[str, str]:
    """Map each zone's name in lower case to the name. The list is tzdata's, because the system's differs by machine."""
    listed = (files("tzdata") / "zones").read_text(encoding="utf-8").split()
    return MappingProxyType({zone.lower(): zone for zone in listed})


def known_zone(name: str) -> str:
    if name.lower() not in zones():
        raise ValueError("write an IANA time zone, such as Europe/Berlin")
    return zones()[name.lower()]
