"""YAML that people can read and that `read_documents` reads back unchanged."""

import json
import re
from collections.abc import Iterator
from typing import Any

from sandbox.reading.yaml_reader import TYPED

_WIDTH = 120
# Also quoted: the words that YAML 1.1 readers take for booleans.
_PLAIN = re.compile(r"(?!(?i:yes|no|on|off)\Z)(?!\.\.\.)[\w$/(.+](?:[^:#]|:(?=[^ ])|(?<! )#)*(?<! )\Z")
_FLOW_MARKS = re.compile(r"[,\[\]{}?]")
_LONGEST_SIMPLE_KEY = 200


def dump_yaml(data: Any) -> str:
    """Return JSON values as one YAML document. Mappings and lists that fit on a line are written on one."""
    return "\n".join(_block(data, 0) if _has_items(data) else [_scalar(data, flow=False)]) + "\n"


def _has_items(value: Any) -> bool:
    return isinstance(value, dict | list | tuple) and bool(value)


def _block(data: Any, indent: int) -> Iterator[str]:
    pad = " " * indent
    is_mapping = isinstance(data, dict)
    for key, value in data.items() if is_mapping else enumerate(data):
        head = pad + (_key(key, flow=False) + ":" if is_mapping else "-")
        if len(head) - indent > _LONGEST_SIMPLE_KEY:
            yield f"{pad}? {head[indent:-1]}"
            head = pad + ":"
        if isinstance(value, str) and _suits_literal(value):
            yield head + (" |" if value.endswith("\n") else " |-")
            yield from (line and f"{pad}  {line}" for line in value.removesuffix("\n").split("\n"))
        elif not _has_items(value):
            yield f"{head} {_scalar(value, flow=False)}"
        elif inline := _flow(value, _WIDTH - len(head) - 1, levels=3):
            yield f"{head} {inline}"
        elif is_mapping:
            yield head
            yield from _block(value, indent + 2)
        else:
            lines = _block(value, indent + 2)
            yield head + next(lines)[indent + 1 :]
            yield from lines


def _flow(value: Any, room: int, levels: int) -> str | None:
    """Return a value on one line, or None if it needs more room or reads better as a block."""
    if not _has_items(value):
        text = _scalar(value, flow=True)
        return text if len(text) <= room else None
    is_mapping = isinstance(value, dict)
    if not levels or (not is_mapping and any(isinstance(item, dict) for item in value)):
        return None
    parts = []
    for key, item in value.items() if is_mapping else enumerate(value):
        head = _key(key, flow=True) + ": " if is_mapping else ""
        part = _flow(item, room - len(head) - 2, levels - 1)
        if part is None:
            return None
        parts.append(head + part)
        room -= len(parts[-1]) + 2
    return ("{%s}" if is_mapping else "[%s]") % ", ".join(parts)


def _key(key: object, *, flow: bool) -> str:
    if not isinstance(key, str):
        raise TypeError(f"A key must be text, not {key!r}.")
    return _scalar(key, flow=flow)


def _suits_literal(text: str) -> bool:
    return "\n" in text and text[0] not in " \n" and not text.endswith("\n\n") and text.replace("\n", "").isprintable()


def _scalar(value: Any, *, flow: bool) -> str:
    if not isinstance(value, str):
        return json.dumps(value, allow_nan=False)
    is_plain = value.isprintable() and _PLAIN.match(value) and not TYPED.match(value)
    if is_plain and not (flow and _FLOW_MARKS.search(value)):
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return "".join(char if char.isprintable() else _escape(ord(char)) for char in quoted)


def _escape(code: int) -> str:
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
