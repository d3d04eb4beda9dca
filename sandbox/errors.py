"""The two errors that are not bugs: one is meant for the model, the other for the person."""

from collections.abc import Iterable


class ToolError(Exception):
    """An app's refusal. The call is undone and the model reads the message, so say what would work instead."""


class Denied(ToolError):
    """A refusal of a wrong PIN or password. A lock counts such tries, so one that gold does not make fails the turn."""


class InputError(ValueError):
    """A file, name or option that cannot be used. The message says what is wrong, where, and what would work."""


def suggest(name: str, known: Iterable[str]) -> str:
    """Return ` Did you mean "x"?` for the closest known name, or nothing when none is close."""
    from difflib import get_close_matches

    close = get_close_matches(name[:100], sorted(known), n=1)
    return f' Did you mean "{close[0]}"?' if close else ""
