"""Model output read as BFCL reads it, quirks and all, but without evaluating any of it."""

import ast
import json
import operator
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from sandbox.calls import Call
from sandbox.limits import ACTION_CHARACTERS, NESTING

Decoded = list[dict[Any, Any]]
"""One `{name: arguments}` for each call. Values may be tuples, bytes or complex, and a key need not be text."""

_INTEGER_BITS = 14_000  # just under what Python agrees to print
_FOLDED_SIZE = 200_000
_FILE = "<BFCL output>"
_CALLEE = re.compile(r"\b([a-zA-Z_]\w*+)\s*+(?=\()")
_OPERATORS: Mapping[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
    ast.Not: operator.not_,
}


class Undecodable(Exception):
    """BFCL's decoder would give up on this output."""


@contextmanager
def decoding() -> Iterator[None]:
    """Turn whatever bad output makes a parser raise into `Undecodable`."""
    try:
        yield
    except (RecursionError, MemoryError):
        raise Undecodable("it is nested too deeply") from None
    except (SyntaxError, ValueError, TypeError, ArithmeticError) as error:
        raise Undecodable(str(error.msg if isinstance(error, SyntaxError) else error)[:200]) from None


def decode_fc(output: object) -> Decoded:
    """Decode `[{name: JSON text}]` for AST matching. The JSON need not be an object."""
    if output in ("", {}):
        return []
    if not isinstance(output, list) or not all(isinstance(item, dict) and item for item in output):
        raise Undecodable("it is not a list of calls")
    firsts = [next(iter(item.items())) for item in output]
    return [{name: json_value(text)} for name, text in firsts]


def decode_python(output: object) -> Decoded:
    """Decode prompt-mode text such as `[f(a=1), g()]` for AST matching."""
    return python_calls(bracketed(output))


def step_calls(output: object, mode: str, instances: Mapping[str, str] = {}) -> tuple[Call, ...]:
    """Return the calls that BFCL would execute for one multi-turn step: none if it is empty or undecodable."""
    try:
        return tuple(executed_call(source, instances) for source in step_sources(output, mode))
    except Undecodable:
        return ()


def step_sources(output: object, mode: str) -> list[str]:
    """Return the calls of a multi-turn step, in mode `fc` or `prompt`, as the text that BFCL turns them back into."""
    with decoding():
        if mode == "prompt":
            return [_call_source(call) for call in decode_python(output)]
        items = [] if output == "" else [output] if isinstance(output, dict) else output
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise Undecodable("it is not a list of calls")
        sources = []
        for name, given in (pair for item in items for pair in item.items()):
            arguments = json_value(given) if isinstance(given, str) else shallow(given)
            if not isinstance(arguments, dict):
                raise Undecodable("the arguments are not an object")
            sources.append(f"{name}({','.join(f'{key}={value!r}' for key, value in arguments.items())})")
        return sources


def executed_call(source: str, instances: Mapping[str, str] = {}, parameters: Mapping[str, Sequence[str]] = {}) -> Call:
    """Return the call that BFCL makes of a call's text, a model's or gold's.

    BFCL first drops the space between any word and `(`, and puts `instances[word]` before it, inside strings too.
    `parameters` names each tool's positional arguments. Text that is not one call with literal arguments gives a
    call whose name is that whole text, which no tool has.
    """

    def rewritten(match: re.Match[str]) -> str:
        word = match[1]
        return f"{instances[word]}.{word}" if match.start() and word in instances else word

    try:
        with decoding():
            node = _expression(_CALLEE.sub(rewritten, source))
            if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name)):
                raise Undecodable("it is not a call")
            names = [*parameters.get(node.func.id, ())[: len(node.args)], *(each.arg or "" for each in node.keywords)]
            if "" in names or len(set(names)) < len(node.args) + len(node.keywords):
                raise Undecodable("each argument needs a name of its own")
            values = [_literal(each) for each in (*node.args, *(each.value for each in node.keywords))]
            return Call(node.func.id, dict(zip(names, values, strict=True)))
    except Undecodable:
        return Call(source, {})


def bracketed(output: object) -> str:
    """Return prompt-mode text without its backticks, and with the brackets that it lacks."""
    if not isinstance(output, str):
        raise Undecodable("it is not text")
    text = _sized(output).strip("`\n ")
    return f"{'' if text.startswith('[') else '['}{text}{'' if text.endswith(']') else ']'}"


def python_calls(source: str) -> Decoded:
    """Decode one call, or a list, tuple or set of calls."""
    with decoding():
        node = _expression(source.strip().strip("'"))
        nodes = node.elts if isinstance(node, ast.List | ast.Tuple | ast.Set) else [node]
        calls = [each for each in nodes if isinstance(each, ast.Call)]
        if len(calls) < len(nodes):
            raise Undecodable("it is not a list of calls")
        reader = _Reader()
        decoded: Decoded = shallow([reader.call(each) for each in calls])
        return decoded


def python_literal(source: str) -> Any:
    with decoding():
        return _literal(_expression(source.lstrip(" \t")))


def json_value(text: object) -> Any:
    if not isinstance(text, str):
        raise Undecodable("the arguments are not JSON text")
    with decoding():
        return shallow(json.loads(_sized(text)))


def shallow(value: Any, levels: int = NESTING + 2) -> Any:
    """Return a value that is safe to compare and print, or refuse it."""
    if isinstance(value, dict | list | tuple | set):
        if not levels:
            raise Undecodable("it is nested too deeply")
        for each in (*value, *value.values()) if isinstance(value, dict) else value:
            shallow(each, levels - 1)
    elif isinstance(value, int) and value.bit_length() > _INTEGER_BITS:
        raise Undecodable("a number is too large")
    return value


def _sized(text: str) -> str:
    if len(text) > ACTION_CHARACTERS:
        raise Undecodable(f"it is longer than {ACTION_CHARACTERS:,} characters")
    return text


def _expression(source: str) -> ast.expr:
    # Python warns of escapes such as "\d". `catch_warnings` is not thread-safe, so mute this file name alone.
    if not warnings.filters or getattr(warnings.filters[0][3], "pattern", None) != _FILE:
        warnings.filterwarnings("ignore", module=_FILE)
    return ast.parse(_sized(source), _FILE, "eval").body


def _literal(node: ast.expr) -> Any:
    try:
        return shallow(node.value if isinstance(node, ast.Constant) else ast.literal_eval(node))
    except ValueError:  # its own message holds a memory address
        raise Undecodable("a value is not a literal") from None


class _Reader:
    """Reads the values of one output, whose arithmetic shares one allowance."""

    def __init__(self) -> None:
        self._room = _FOLDED_SIZE

    def call(self, node: ast.Call) -> dict[str, dict[str | None, Any]]:
        parts, callee = [], node.func
        while isinstance(callee, ast.Attribute):
            parts.append(callee.attr)
            callee = callee.value
        if isinstance(callee, ast.Name):
            parts.append(callee.id)
        return {".".join(parts[::-1]): {each.arg: self._value(each.value) for each in node.keywords}}

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return "..." if value is ... else value
            case ast.UnaryOp(operand=ast.Constant(int() | float() | complex() as number)):
                return -number  # whatever the operator
            case ast.Name(name):
                return name
            case ast.Call():
                return self.call(node) if node.keywords else ast.unparse(node)
            case ast.Subscript(whole, part):
                return f"{ast.unparse(whole)}[{ast.unparse(part)}]"
            case ast.BinOp():
                return self._folded(node)
        return _container(node, self._value)

    def _folded(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return shallow(value)
            case ast.UnaryOp(sign, operand):
                return _OPERATORS[type(sign)](self._folded(operand))
            case ast.BinOp(first, sign, second) if type(sign) in _OPERATORS:
                left, right = self._folded(first), self._folded(second)
                self._room -= _cost(sign, left, right)
                if self._room < 0:
                    raise Undecodable("its arithmetic is too large")
                return shallow(_OPERATORS[type(sign)](left, right))
        return _container(node, self._folded)


def _container(node: ast.expr, read: Callable[[ast.expr], Any]) -> Any:
    match node:
        case ast.List(items):
            return [read(each) for each in items]
        case ast.Tuple(items):
            return tuple(read(each) for each in items)
        case ast.Dict(keys, values) if None not in keys:
            return {read(key): read(value) for key, value in zip(filter(None, keys), values, strict=True)}
    raise Undecodable(f"a value is not a literal ({type(node).__name__})")


def _cost(sign: ast.operator, left: Any, right: Any) -> int:
    """Return an upper bound on the size of a result, before it is worked out."""
    if isinstance(sign, ast.Mod) and isinstance(left, str | bytes):
        raise Undecodable("it formats a string")
    if isinstance(left, int) and isinstance(right, int):
        if isinstance(sign, ast.Pow) and abs(left) > 1:
            return left.bit_length() * max(right, 1)
        if isinstance(sign, ast.LShift):
            return _size(left) + max(right, 0)
    elif isinstance(sign, ast.Mult):
        for repeated, times in ((left, right), (right, left)):
            if isinstance(repeated, str | bytes | list | tuple) and isinstance(times, int):
                return _size(repeated) * max(times, 1)
    return _size(left) + _size(right)


def _size(value: Any) -> int:
    if isinstance(value, dict | list | tuple):
        return 1 + sum(map(_size, value.items() if isinstance(value, dict) else value))
    return 1 + (len(value) if isinstance(value, str | bytes) else value.bit_length() if isinstance(value, int) else 0)


def _call_source(call: dict[Any, Any]) -> str:
    if not call:
        raise Undecodable("BFCL takes an empty dict for a call without a name")
    name, arguments = next(iter(call.items()))
    return f"{name}({', '.join(f'{key}={_value_source(value)}' for key, value in arguments.items())})"


def _value_source(value: Any) -> str:
    if not isinstance(value, dict):
        return repr(value)
    if all(isinstance(each, dict) for each in value.values()):
        return _call_source(value)
    return "{" + ", ".join(f"'{key}': {_value_source(each)}" for key, each in value.items()) + "}"
