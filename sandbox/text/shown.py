"""Values as they are written in failures and diffs."""

from typing import Any

from pydantic_core import to_json

_LONGEST, _CONTEXT = 160, 40


def shown(value: Any) -> str:
    text = _written(value)
    return text if len(text) <= _LONGEST else f"{text[:100]}…{text[-50:]}"


def shown_apart(one: Any, other: Any) -> tuple[str, str]:
    """Return two values, each shortened around the first place where they differ."""
    first, second = _written(one), _written(other)
    if max(len(first), len(second)) <= _LONGEST:
        return first, second
    # A difference of case alone counts only where there is no other.
    alike = [first, second] if first.lower() == second.lower() else [first.lower(), second.lower()]
    differs = (at for at, (ours, theirs) in enumerate(zip(*alike, strict=False)) if ours != theirs)
    start = max(0, next(differs, min(map(len, alike))) - _CONTEXT)
    return _window(first, start), _window(second, start)


def _window(text: str, start: int) -> str:
    end = start + _LONGEST
    return f"{'…' if start else ''}{text[start:end]}{'…' if end < len(text) else ''}"


def _written(value: Any) -> str:
    try:
        return to_json(value, fallback=repr, bytes_mode="hex").decode()
    except ValueError:
        return ascii(value)
