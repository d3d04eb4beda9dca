"""YAML, built from the parser's events: no recursion, no constructors, and a count of what aliases add."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from sandbox import limits
from sandbox.reading.values import DEPTH, TOO_DEEP, BadValue, Keys, finite, integer, repeated, shown

# YAML 1.2's core schema, except that `007` and `+1415` are text: they are codes and phone numbers.
TYPED = re.compile(
    r"(?:(?P<null>~|null|Null|NULL|)|(?P<bool>true|True|TRUE|false|False|FALSE)"
    r"|(?P<int>-?(?:0|[1-9][0-9]*+)|0o[0-7]+|0x[0-9a-fA-F]+)"
    r"|(?P<float>(?!\+[0-9]+\Z)[-+]?(?:\.[0-9]+|(?:0|[1-9][0-9]*+)(?:\.[0-9]*+)?)(?:[eE][-+]?[0-9]+)?"
    r"|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)))\Z"
)
_CORE = "tag:yaml.org,2002:"
_SURROGATE = re.compile("[\ud800-\udfff]")
_MERGE = object()


class _Written:
    """A number that prints as it was written, so that a field of text gets `1.10` and not `1.1`."""

    text: str

    def __str__(self) -> str:
        return self.text


class _WrittenInt(_Written, int):
    pass


class _WrittenFloat(_Written, float):
    pass


@dataclass(slots=True)
class _Node:
    value: Any
    line: int
    anchor: str | None
    size: int = 1
    height: int = 0
    key: Any = None
    merged: list[dict[str, Any]] = field(default_factory=list)


def read_yaml(text: str) -> Iterator[tuple[Any, int]]:
    """Yield each document that is not empty, with the line of its first node."""
    stack: list[_Node] = []
    anchors: dict[str, _Node | None] = {}
    allowance = limits.YAML_ALIAS_VALUES
    for kind, event, line in _events(text):
        parent = stack[-1] if stack else None
        is_key = parent is not None and parent.key is None and type(parent.value) is dict
        if kind == "ScalarEvent":
            # Long text counts for more, since each use of it is written out in full later.
            node = _Node(_scalar(event, line, is_key), line, event.anchor, 1 + len(event.value) // 100)
            if parent is None and not event.value and not event.style:
                continue
        elif kind in ("MappingStartEvent", "SequenceStartEvent"):
            is_mapping = kind == "MappingStartEvent"
            if event.tag not in (None, "!", _CORE + ("map" if is_mapping else "seq")):
                raise _bad_tag(event.tag, line)
            if len(stack) >= DEPTH:
                raise BadValue(line, TOO_DEEP)
            if event.anchor:
                anchors[event.anchor] = None
            stack.append(_Node({} if is_mapping else [], line, event.anchor, height=1))
            continue
        elif kind in ("MappingEndEvent", "SequenceEndEvent"):
            node = stack.pop()
            for mapping in node.merged:
                node.value.update({key: value for key, value in mapping.items() if key not in node.value})
        elif kind == "AliasEvent":
            target = _target(anchors, event.anchor, line)
            allowance -= target.size
            if allowance < 0:
                raise BadValue(line, f"aliases expand to over {limits.YAML_ALIAS_VALUES:,} values. Use fewer of them.")
            if len(stack) + target.height > DEPTH:
                raise BadValue(line, TOO_DEEP)
            node = _Node(_copy(target.value), line, None, target.size, target.height)
        else:
            anchors.clear()
            continue
        if node.anchor:
            anchors[node.anchor] = node
        if stack:
            _attach(stack[-1], node)
        else:
            yield node.value, node.line


def yaml_lines(text: str, first_line: int) -> Iterator[tuple[Keys, int]]:
    """Yield the key path and line of every node of the document that starts on a line."""
    keys: list[str | int] = []
    wants_key = False
    for kind, event, line in _events(text):
        if line < first_line or kind.startswith(("Document", "Stream")):
            continue
        if kind.endswith("EndEvent"):
            if not keys:
                continue  # A block of the document before ends where this one starts.
            keys.pop()
        elif wants_key:
            keys[-1], wants_key = getattr(event, "value", ""), False
            yield tuple(keys), line
            continue
        elif not keys and kind == "ScalarEvent":
            continue
        else:
            if keys and isinstance(keys[-1], int):
                keys[-1] += 1
            yield tuple(keys), line
            if kind.endswith("StartEvent"):
                keys.append(-1 if kind == "SequenceStartEvent" else "")
        if not keys:
            return
        wants_key = isinstance(keys[-1], str)


def _events(text: str) -> Iterator[tuple[str, Any, int]]:
    import yaml

    try:
        for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            yield type(event).__name__, event, event.start_mark.line + 1 if event.start_mark else 1
    except yaml.MarkedYAMLError as error:
        lines = text.split("\n")
        line = min(error.problem_mark.line + 1 if error.problem_mark else 1, len(lines))
        if "nesting depth" in str(error.problem):
            raise BadValue(line, TOO_DEEP) from None
        context = f" {error.context} from line {error.context_mark.line + 1}" if error.context_mark else ""
        fix = (
            "Indent with spaces, not tabs."
            if lines[line - 1].lstrip(" ").startswith("\t")
            else "Replace the no-break spaces (U+00A0) with ordinary ones."
            if any("\xa0" in near for near in lines[max(line - 2, 0) : line])
            else 'Check the indentation and brackets, and quote text that holds ": " or starts with punctuation.'
        )
        raise BadValue(line, f"invalid YAML: {error.problem}{context}. {fix}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, max(text.find(chr(error.character)), 0)) + 1
        raise BadValue(line, f"YAML cannot hold the control character U+{error.character:04X}. Remove it.") from None
    except (ValueError, OverflowError):
        raise BadValue(1, "invalid YAML: a tag or an escape names no character. Remove it.") from None


def _scalar(event: Any, line: int, is_key: bool) -> Any:
    text, tag = event.value, event.tag
    if event.style == '"' and _SURROGATE.search(text):
        raise BadValue(line, "the text holds half of a surrogate pair. Write the character itself.")
    if tag in ("!", _CORE + "str") or (tag is None and event.style):
        return text
    if tag is None and is_key:
        return _MERGE if text == "<<" else text
    match = TYPED.match(text)
    kind = match.lastgroup if match else None
    if tag == _CORE + "float" and kind == "int" and text.lstrip("-").isdigit():
        kind = "float"
    if tag is not None and tag != f"{_CORE}{kind}":
        raise _bad_tag(tag, line)
    try:
        if kind == "int":
            return _as_written(integer(text, 0), text)
        if kind == "float":
            return _as_written(finite(text), text)
    except ValueError as error:
        raise BadValue(line, str(error)) from None
    return text if kind is None else text[0] in "tT" if kind == "bool" else None


def _as_written(number: float, text: str) -> float:
    if str(number) == text:
        return number
    written = _WrittenInt(number) if isinstance(number, int) else _WrittenFloat(number)
    written.text = text
    return written


def _bad_tag(tag: str, line: int) -> BadValue:
    tag = shown(tag.replace(_CORE, "!!"))
    return BadValue(
        line, f"the tag {tag} cannot be used here: only plain values are read. Remove it, or quote the text."
    )


def _target(anchors: dict[str, _Node | None], name: str, line: int) -> _Node:
    if name not in anchors:
        raise BadValue(line, f"the alias {shown('*' + name)} has no anchor before it. Put it in quotes if it is text.")
    target = anchors[name]
    if target is None:
        raise BadValue(line, f"the alias {shown('*' + name)} is inside the value that it names. Write the value out.")
    return target


def _attach(parent: _Node, node: _Node) -> None:
    parent.size += node.size
    parent.height = max(parent.height, node.height + 1)
    value = node.value
    if type(parent.value) is list:
        parent.value.append(value)
    elif parent.key is None:
        if type(value) is not str and value is not _MERGE:
            raise BadValue(node.line, "a key must be text. Quote a value that starts with a bracket or a brace.")
        if value in parent.value:
            raise BadValue(node.line, repeated(str(value)))
        parent.key = value
    else:
        if parent.key is _MERGE:
            mappings = value if type(value) is list else [value]
            if any(type(mapping) is not dict for mapping in mappings):
                raise BadValue(node.line, '"<<" merges a mapping or a list of mappings. Quote it if it is a key.')
            parent.merged += mappings
        else:
            parent.value[parent.key] = value
        parent.key = None


def _copy(value: Any) -> Any:
    if type(value) is dict:
        return {key: _copy(item) for key, item in value.items()}
    if type(value) is list:
        return [_copy(item) for item in value]
    return "<<" if value is _MERGE else value
