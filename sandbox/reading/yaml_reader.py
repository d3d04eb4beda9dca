"""YAML: PyYAML builds the nodes, and they become plain values within our limits. No constructor runs."""

import re
from collections.abc import Iterator
from typing import Any, TypeVar

import yaml
from yaml.composer import Composer
from yaml.resolver import BaseResolver

from sandbox import limits
from sandbox.reading.values import DEPTH, HALF_CHARACTER, TOO_DEEP, BadValue, Keys, finite, integer, repeated, shown

R = TypeVar("R", bound=type[BaseResolver])
_CORE = "tag:yaml.org,2002:"
# YAML 1.2's core schema, except that `007` and `+1415` are text: they are codes and phone numbers.
_TYPES = {
    "null": (r"~|null|Null|NULL|", ["", *"~nN"]),
    "bool": (r"true|True|TRUE|false|False|FALSE", [*"tTfF"]),
    "int": (r"-?(?:0|[1-9][0-9]*+)|0o[0-7]+|0x[0-9a-fA-F]+", [*"-0123456789"]),
    "float": (
        r"(?!\+[0-9]+\Z)[-+]?(?:\.[0-9]+|(?:0|[1-9][0-9]*+)(?:\.[0-9]*+)?)(?:[eE][-+]?[0-9]+)?"
        r"|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)",
        [*"-+.0123456789"],
    ),
    "merge": (r"<<", ["<"]),
}
_FORMS = {_CORE + kind: re.compile(rf"(?:{form})\Z") for kind, (form, _) in _TYPES.items()}
_SURROGATE = re.compile("[\ud800-\udfff]")


def add_types(resolver: R) -> R:
    for kind, (_, first_characters) in _TYPES.items():
        resolver.add_implicit_resolver(_CORE + kind, _FORMS[_CORE + kind], first_characters)
    return resolver


@add_types
class _Composer(Composer, BaseResolver):
    """Python's composer on the C parser's events, because the C composer overflows its stack on deep nesting."""

    def __init__(self, text: str) -> None:
        Composer.__init__(self)
        BaseResolver.__init__(self)
        parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)(text)
        self.check_event, self.peek_event, self.get_event = parser.check_event, parser.peek_event, parser.get_event

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()
        if event.anchor and not isinstance(event, yaml.AliasEvent):
            self.anchors.pop(event.anchor, None)  # YAML lets an anchor's name be used again, and PyYAML does not
        if isinstance(event, yaml.ScalarEvent) and event.tag == "!":
            event.tag = _CORE + "str"  # as YAML has it, where PyYAML would read `! 1` as a number
        return super().compose_node(parent, index)


class _Written:
    """A number that prints as it was written, so that a field of text gets `1.10` and not `1.1`."""

    text: str

    def __str__(self) -> str:
        return self.text


class _WrittenInt(_Written, int):
    pass


class _WrittenFloat(_Written, float):
    pass


def read_yaml(text: str) -> Iterator[tuple[Any, int]]:
    """Yield each document that is not empty, with the line of its first node."""
    values = _Values()
    for node in _documents(text):
        values.seen.clear()
        yield values.of(node, 0), _line(node)


def node_lines(text: str, first_line: int, offset: int = 0) -> Iterator[tuple[Keys, int]]:
    """Yield the key path and line of every node of the document that starts on a line. JSON is YAML too."""

    def under(node: yaml.Node, keys: Keys, line: int) -> Iterator[tuple[Keys, int]]:
        yield keys, line + offset
        if isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                yield from under(value, (*keys, key.value), _line(key))
        elif isinstance(node, yaml.SequenceNode):
            for index, item in enumerate(node.value):
                yield from under(item, (*keys, index), _line(item))

    for node in _documents(text):
        if _line(node) >= first_line:
            yield from under(node, (), first_line)
            return


def _documents(text: str) -> Iterator[yaml.Node]:
    try:
        composer = _Composer(text)
        while composer.check_node():
            node: Any = composer.get_node()
            if node.value != "" or node.style:
                yield node
    except RecursionError:
        raise BadValue(_line(composer.peek_event()), TOO_DEEP) from None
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


class _Values:
    """Writes out one file's nodes. Each use of an alias gets its own copy, which is counted."""

    def __init__(self) -> None:
        self.seen: set[yaml.Node] = set()
        self._allowance = limits.YAML_ALIAS_VALUES

    def of(self, node: yaml.Node, depth: int) -> Any:
        is_scalar = isinstance(node, yaml.ScalarNode)
        if node in self.seen:
            # Long text counts for more, since each use of it is written out in full later.
            self._allowance -= 1 + len(node.value) // 100 if is_scalar else 1
            if self._allowance < 0:
                cause = f"aliases expand to over {limits.YAML_ALIAS_VALUES:,} values. Use fewer of them."
                raise BadValue(_line(node), cause)
        self.seen.add(node)
        if is_scalar:
            return _scalar(node)
        if depth >= DEPTH:
            raise BadValue(_line(node), f"{TOO_DEEP} An alias inside the value that it names does this too.")
        if node.tag == _CORE + "seq" and isinstance(node, yaml.SequenceNode):
            return [self.of(item, depth + 1) for item in node.value]
        if node.tag == _CORE + "map" and isinstance(node, yaml.MappingNode):
            return self._mapping(node, depth + 1)
        raise _bad_tag(node)

    def _mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged = []
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise BadValue(_line(key), "a key must be text. Quote a value that starts with a bracket or a brace.")
            if key.tag not in _FORMS:
                self.of(key, depth)  # a key stays as it is written, but is checked and counted
            if key.value in own and key.tag != _CORE + "merge":
                raise BadValue(_line(key), repeated(key.value))
            data = self.of(value, depth)
            if key.tag != _CORE + "merge":
                own[key.value] = data
                continue
            mappings = data if isinstance(data, list) else [data]
            if not all(isinstance(mapping, dict) for mapping in mappings):
                raise BadValue(_line(key), '"<<" merges a mapping or a list of mappings. Quote it if it is a key.')
            merged += mappings
        for mapping in merged:
            own |= {name: data for name, data in mapping.items() if name not in own}
        return own


def _scalar(node: yaml.Node) -> Any:
    text, kind = node.value, node.tag.removeprefix(_CORE)
    if kind in ("str", "merge"):
        if not text.isascii() and _SURROGATE.search(text):
            raise BadValue(_line(node), HALF_CHARACTER)
        return text
    if node.tag not in _FORMS or not _FORMS[node.tag].match(text):
        raise _bad_tag(node)
    if kind in ("null", "bool"):
        return None if kind == "null" else text.lower() == "true"
    try:
        number = integer(text, 0) if kind == "int" else finite(text)
    except ValueError as error:
        raise BadValue(_line(node), str(error)) from None
    if str(number) == text:
        return number
    written = _WrittenInt(number) if kind == "int" else _WrittenFloat(number)
    written.text = text
    return written


def _bad_tag(node: yaml.Node) -> BadValue:
    cause = f"the tag {shown(node.tag.replace(_CORE, '!!'))} cannot be used here: only plain values are read."
    return BadValue(_line(node), f"{cause} Remove it, or quote the text.")


def _line(node: Any) -> int:
    return int(node.start_mark.line) + 1
