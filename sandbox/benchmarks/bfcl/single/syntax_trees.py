"""Java and JavaScript calls in prompt mode. Every argument comes out as source text."""

from collections.abc import Iterator
from functools import lru_cache
from importlib import import_module
from typing import TYPE_CHECKING

from sandbox.benchmarks.bfcl.decode import Decoded, Undecodable
from sandbox.benchmarks.bfcl.single.literals import unquoted

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_SOURCE_CHARACTERS = 20_000  # tree-sitter's recovery from errors is not linear
_Argument = tuple[str | None, str]


def java_call(source: str) -> Decoded | None:
    """Decode the first method call, if there is one."""
    for node in _nodes(source, "java"):
        if node.type == "method_invocation":
            parts = (node.child_by_field_name(field) for field in ("object", "name"))
            name = ".".join(_slice(source, part) for part in parts if part)
            return _call(name, list(_java_arguments(source, _field(node, "arguments"))))
    return None


def javascript_call(source: str) -> Decoded | None:
    """Decode the first statement that is a call, if there is one."""
    statements = [each for each in _nodes(source, "javascript")[0].children if each.type == "expression_statement"]
    for node in (child for statement in statements for child in statement.children):
        if node.type == "call_expression":
            callee, arguments = node.children[:2]
            return _call(_text(callee), list(_javascript_arguments(arguments)))
    return None


def _call(name: str, arguments: list[_Argument]) -> Decoded:
    if len(dict(arguments)) < len(arguments):
        raise Undecodable("two arguments have the same name, or none")
    return [{name: dict(arguments)}]


def _javascript_arguments(arguments: "Node") -> Iterator[_Argument]:
    for node in arguments.children:
        if node.type == "assignment_expression":
            yield _text(node.children[0]), unquoted(_text(node.children[2]))
        elif node.type in ("identifier", "true"):
            yield None, _text(node)


def _java_arguments(source: str, arguments: "Node") -> Iterator[_Argument]:
    for node in arguments.children:
        if node.type == "assignment_expression":
            name, _, value = node.children[:3]
            text = _rejoined(source, value)
            yield _slice(source, name), text[1:-1] if value.type in ("string_literal", "character_literal") else text
        elif node.type in ("identifier", "class_literal"):
            yield None, _slice(source, node)


def _rejoined(source: str, node: "Node") -> str:
    """Return a Java value without the space between its tokens, and a constructor without its body."""

    def field(name: str) -> str:
        return _rejoined(source, _field(node, name))

    if node.type == "array_creation_expression":
        return f"new {field('type')}[]{field('value')}"
    if node.type == "object_creation_expression":
        given = [each for each in _field(node, "arguments").children if each.type not in ("(", ",", ")")]
        return f"new {field('type')}({', '.join(_rejoined(source, each) for each in given)})"
    if node.type in ("string_literal", "class_literal", "method_invocation") or not node.children:
        return _slice(source, node)
    return "".join(_rejoined(source, each) for each in node.children)


def _field(node: "Node", name: str) -> "Node":
    child = node.child_by_field_name(name)
    if child is None:
        raise Undecodable(f"the {node.type.replace('_', ' ')} has no {name}")
    return child


def _slice(source: str, node: "Node") -> str:
    # BFCL cuts characters at byte offsets, which shifts whatever follows a letter outside ASCII.
    return source[node.start_byte : node.end_byte]


def _text(node: "Node") -> str:
    return (node.text or b"").decode()


def _nodes(source: str, language: str) -> list["Node"]:
    """Return every node, parents first. A token that is merely missing, such as the last `;`, is no error."""
    from tree_sitter import Parser

    if len(source) > _SOURCE_CHARACTERS:
        raise Undecodable(f"it is longer than {_SOURCE_CHARACTERS:,} characters")
    nodes, waiting = [], [Parser(_grammar(language)).parse(source.encode()).root_node]
    while waiting:
        node = waiting.pop()
        if node.is_error:
            raise Undecodable("invalid syntax")
        nodes.append(node)
        waiting += node.children[::-1]
    return nodes


@lru_cache(maxsize=2)
def _grammar(language: str) -> "Language":
    from tree_sitter import Language

    return Language(import_module(f"tree_sitter_{language}").language())
