"""What JSON and YAML files may hold, and how a fault in one travels to the place that knows the file's name."""

import math

from sandbox import limits

Keys = tuple[str | int, ...]

# A file wraps the deepest allowed arguments in levels of its own.
DEPTH = 2 * limits.NESTING
TOO_DEEP = f"values are nested over {DEPTH} levels deep. Flatten them."
HALF_CHARACTER = "a \\u escape is half of a surrogate pair. Remove it, or write the character itself."


class BadValue(Exception):
    """Something wrong on a line of the text being read."""

    def __init__(self, line: int, cause: str) -> None:
        self.line, self.cause = line, cause


def shown(text: str) -> str:
    """Quote a piece of a file for a message."""
    return '"' + (text if len(text) <= 60 else text[:57] + "...").replace("\n", "\\n") + '"'


def repeated(key: str) -> str:
    return f"the key {shown(key)} appears twice in one mapping. Keep one of them."


def integer(text: str, base: int = 10) -> int:
    if len(text.lstrip("-")) > limits.INTEGER_DIGITS or abs(value := int(text, base)) >= 10**limits.INTEGER_DIGITS:
        raise ValueError(f"{shown(text)} has over {limits.INTEGER_DIGITS} digits. Put it in quotes if it is text.")
    return value


def finite(text: str) -> float:
    if text[-1].isalpha() or not math.isfinite(value := float(text)):
        raise ValueError(f"{shown(text)} is not a finite number. Use null, or put it in quotes if it is text.")
    return value
