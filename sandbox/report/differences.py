"""The state rule's failures, as the lines of a diff."""

import re
from typing import NamedTuple

_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_FAULT = re.compile(r"(?:(?P<field>[^:;]+): )?expected (?P<expected>.+?), got (?P<got>[^;]+)(?:; |$)")


class Difference(NamedTuple):
    row: str
    field: str
    """Empty where a whole row is missing or extra."""
    got: str
    expected: str


def differences(message: str) -> list[Difference]:
    """Split a failure into its fields. Return nothing unless all of it can be read, so that it is shown as it is."""
    # A value may itself say ", got ", so the cuts are found with every string blanked.
    blanked = _STRING.sub(lambda match: "_" * len(match[0]), message)
    end = blanked.find(": ")
    if end < 0 or '"' in blanked:
        return []
    found, at = [], end + 2
    while at < len(message):
        if not (match := _FAULT.match(blanked, at)):
            return []
        found.append(Difference(message[:end], *(message[slice(*match.span(n))] for n in ("field", "got", "expected"))))
        at = match.end()
    return found
