"""How large SQL becomes while SQLite compiles it, which happens before any step is counted.

SQLite copies a CTE or view at each use, and a column's expression wherever its name stands, so a short chain can grow
exponentially. This follows the same copying over tokens, erring on the large side, and stops at the limit.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from sandbox.apis.sql.syntax import fold, tokens_of

MAX_EXPANSION = 500_000
MAX_GENERATED = 500
MAX_DEPTH = 150
_FREE = 10  # each written token may cost this much, so that SQL which is merely long is never refused
_SELECT = 50
_MOST_COPIES = 500  # SQLite's own cap on repeating a query for each arm of a UNION ALL that it reads
_COMPOUNDS = ("union", "intersect", "except")
_AFTER_FROM = ("where", "group", "having", "order", "limit", "returning", "set")
_TARGETS = ("into", "update", "replace", "ignore", "abort", "fail", "rollback")
_BEFORE_OPERAND = (",", "where", "having", "on", "and", "or", "when", "then", "else")
_WORD = re.compile(r"\w+")

Tree = list[Any]
"""Tokens, and a Tree for each pair of brackets. A quoted name starts with `"`, and a string with `'`."""
Scope = Mapping[str, tuple[Tree, Any]]
"""Each CTE's definition, with the Scope around it."""


class TooComplex(ValueError):
    def __init__(self) -> None:
        super().__init__(
            "that is too complex to compile, once each view, subquery and column is written out wherever it is used. "
            "Use fewer levels, or keep a step's result in a table"
        )


@dataclass(frozen=True)
class Stored:
    """The definitions that a statement can pull in."""

    views: Mapping[str, Tree] = field(default_factory=dict)
    generated: Mapping[str, int] = field(default_factory=dict)
    total: int = 0
    """What compiling every view and trigger adds."""
    triggers: int = 0

    def growth(self, sql: str, room: int) -> int:
        """Return how many tokens compiling a statement adds, or raise TooComplex if that is over `room`."""
        text = sql.lower()
        growth = self.triggers * any(verb in text for verb in ("insert", "update", "delete", "replace", "drop"))
        growth += self.total * ("alter" in text or "pragma" in text)
        selects = text.count("select") + text.count("values")
        is_flat = selects <= 1 and (len(text) < 1000 or "select" not in text)
        if not is_flat or any(word in text for word in map(_first_word, (*self.views, *self.generated))):
            growth += _growth(*_parsed(sql), self, room - growth)
        if growth > room:
            raise TooComplex
        return growth


@lru_cache(maxsize=32)
def stored(definitions: tuple[tuple[str, str, str], ...]) -> Stored:
    """Read a schema's `(type, name, sql)` rows, or raise TooComplex."""
    parsed = [(kind, fold(name), *_parsed(sql)) for kind, name, sql in definitions]
    generated: dict[str, int] = {}
    for tree in (tree for kind, _, tree, _ in parsed if kind == "table"):
        _merge(generated, _generated(next((part for part in tree if isinstance(part, list)), [])))
    known = Stored({name: tree[2:] for kind, name, tree, _ in parsed if kind == "view"}, generated)
    total = triggers = 0
    for kind, _, tree, size in parsed:
        growth = 0 if kind == "table" else _growth(tree, size, known, MAX_EXPANSION - total)
        total, triggers = total + growth, triggers + growth * (kind == "trigger")
    return Stored(known.views, generated, total, triggers)


def _growth(tree: Tree, size: int, known: Stored, room: int) -> int:
    walk = _Walk(known.views, room + _FREE * size)
    for statement in _split(tree, (";",)):
        walk.query(statement, known.generated, {})
    return max(0, walk.spent - _FREE * size)


class _Columns(NamedTuple):
    sizes: Mapping[str, int]
    """By name. Under `*` is the size of them all, and under `` that of the largest one without a name."""
    widest: int
    copies: int


class _Walk:
    def __init__(self, views: Mapping[str, Tree], limit: int) -> None:
        self.spent = 0
        self._views, self._limit = views, limit
        self._open: list[int] = []

    def query(self, tree: Tree, outer: Mapping[str, int], scope: Scope) -> _Columns:
        self._enter(tree)
        self._charge(_SELECT + len(outer) // 20 + len(scope) // 20)
        if "with" in tree:
            tree, scope = self._without_ctes(tree, scope)
        arms = [self._arm(arm, outer, scope) for arm in _split(tree, _COMPOUNDS)]
        self._open.pop()
        if len(arms) == 1:
            return arms[0]
        # A later arm fills the first one's columns by position.
        widest = max(arm.widest for arm in arms)
        sizes = dict.fromkeys(arms[0].sizes, widest) | {"*": max(arm.sizes["*"] for arm in arms)}
        return _Columns(sizes, widest, sum(arm.copies for arm in arms))

    def _without_ctes(self, tree: Tree, around: Scope) -> tuple[Tree, Scope]:
        scope, at = dict(around), 0
        rest: Tree = []
        while at < len(tree):
            start = at + 1 + (tree[at + 1 : at + 2] == ["recursive"])
            end = start + 1 + (start + 1 < len(tree) and isinstance(tree[start + 1], list))
            body = end + 1
            while body < len(tree) and tree[body] in ("not", "materialized"):
                body += 1
            follows = tree[at] == "with" or (tree[at] == "," and rest[-1:] == [""])
            if follows and body < len(tree) and tree[end] == "as" and isinstance(tree[body], list):
                scope[_name(tree[start])] = [*tree[start : end + 1], tree[body]], scope
                rest.append("")
                self._charge(1)
                at = body + 1
            else:
                rest.append(tree[at])
                at += 1
        return [token for token in rest if token != ""], scope

    def _arm(self, tree: Tree, outer: Mapping[str, int], scope: Scope) -> _Columns:
        head: Tree = []
        tail: Tree = []
        sources: list[_Columns] = []
        part, in_from = head, False
        for at, token in enumerate(tree):
            before = tree[at - 1] if at else ""
            if (token == "from" and before != "distinct") or token in _AFTER_FROM:
                part, in_from = tail, token == "from"
            if isinstance(token, list) and in_from and before in ("from", "join", ","):
                sources.append(self.query(token if _is_query(token) else ["*", "from", *token], outer, scope))
                continue
            if isinstance(token, str) and before in (("from", "join", ",") if in_from else _TARGETS):
                sources += self._named(_name(token), outer, scope)
            part.append(token)
        sizes, copies = dict(outer), 1
        for source in sources:
            self._charge(len(source.sizes) // 5)
            _merge(sizes, source.sizes)
            copies = min(copies * source.copies, _MOST_COPIES)
        sizes["*"] = _SELECT + sum(source.sizes["*"] for source in sources)
        start = self.spent
        for at in range(1, len(tail) - 1):
            if tail[at] == "as" and isinstance(tail[at + 1], list):  # a named window
                _merge(sizes, {_name(tail[at - 1]): self._size([tail[at + 1]], sizes, scope)})
                tail[at + 1] = []
        whole, widest = self._select_list(head, sizes, scope, max((source.widest for source in sources), default=1))
        self._size(tail, sizes, scope)
        by_position = (a in ("by", ",") and not _name(b)[:1].isalpha() for a, b in pairwise(tail))
        self._charge(widest * sum(by_position) * ("by" in tail))
        self._charge((self.spent - start) * (copies - 1))
        return _Columns(sizes | {"*": whole}, widest, 1 if "group" in tail else copies)

    def _select_list(self, head: Tree, sizes: dict[str, int], scope: Scope, inherited: int) -> tuple[int, int]:
        """Add the names that a select list gives to `sizes`, and return its whole size and its widest column's."""
        start, widest = self.spent, 1
        named: dict[str, int] = {}
        first = head.index("select") + 1 if "select" in head else 0
        self._size(head[:first], sizes, scope)
        for item in filter(None, _split(head[first:], (",",))):
            size = self._size(item, sizes, scope)
            if item[-1] == "*":
                self._charge(sizes["*"])
                size = inherited
            elif item[-2:-1] == ["as"] or (item[-2:-1] in ([], ["."]) and isinstance(item[-1], str)):
                _merge(named, {_name(item[-1]): size})
            else:
                _merge(named, {_name(item[-1]): size, "": size})
            widest = max(widest, size)
        _merge(named, {"column": widest})
        _merge(sizes, named)
        return self.spent - start, widest

    def _named(self, name: str, outer: Mapping[str, int], scope: Scope) -> Iterator[_Columns]:
        """Expand the CTE and the view of a name. Each is written as its name, its columns if any, AS and its query."""
        found = [scope[name]] if name in scope else []
        for definition, around in found + ([(self._views[name], {})] if name in self._views else []):
            if id(definition) in self._open or "as" not in definition:
                continue
            self._enter(definition)
            at = definition.index("as")
            body = definition[at + 1 :]
            columns = self.query(body[0] if len(body) == 1 and isinstance(body[0], list) else body, outer, around)
            self._open.pop()
            listed = definition[at - 1] if isinstance(definition[at - 1], list) else []
            yield columns._replace(sizes={**columns.sizes, **dict.fromkeys(map(_name, listed), columns.widest)})

    def _size(self, tree: Tree, sizes: Mapping[str, int], scope: Scope) -> int:
        start, before = self.spent, ""
        operands = [start]
        self._enter(tree)
        for at, token in enumerate(tree):
            spent = self.spent
            if isinstance(token, list):
                (self.query if _is_query(token) else self._size)(token, sizes, scope)
            elif before == "in" and (_name(token) in scope or _name(token) in self._views):
                list(self._named(_name(token), sizes, scope))
            elif before == "as" or not (token[0] == '"' or token[0].isalpha() or _is_name(token, before)):
                self._charge(1 + len(token) // 50)
            else:
                self._charge(_size_of(_name(token), sizes))
            # The planner copies BETWEEN's left side for both bounds, and IN's right side for each part of a row value.
            if token == "between":
                self._charge(2 * (spent - operands[-1]))
            elif before == "in" and at > 1 and isinstance(tree[at - 2], list):
                self._charge((self.spent - spent) * list(_flat(tree[at - 2])).count(",") * 2)
            elif token == "case":
                operands.append(spent)
            elif token == "end" and operands[1:]:
                operands.pop()
            elif token in _BEFORE_OPERAND:
                operands[-1] = self.spent
            before = token
        self._open.pop()
        return self.spent - start

    def _enter(self, tree: Tree) -> None:
        self._open.append(id(tree))
        if len(self._open) > MAX_DEPTH:
            raise TooComplex

    def _charge(self, size: int) -> None:
        self.spent += size
        if self.spent > self._limit:
            raise TooComplex


def _is_name(token: str, before: Any) -> bool:
    return token[0] == "_" or not token[0].isascii() or (token[0] == "'" and before == ".")


def _size_of(name: str, sizes: Mapping[str, int]) -> int:
    """SQLite names a column by its expression's text, as `column1`, or as `a:1` when `a` is taken."""
    size = sizes.get(name, 1)
    if name.startswith("column") and name[6:7].isdigit():
        return max(size, sizes.get("column", 1))
    if name.isidentifier():
        return size
    return max(size, sizes.get(name.rpartition(":")[0], 1), sizes.get("", 1))


def _generated(columns: Tree) -> dict[str, int]:
    """Return the size of each generated column of a table, with those that it uses written out."""
    formulas = {
        _name(column[0]): list(_flat(column[column.index("as") + 1 :][:1]))
        for column in _split(columns, (",",))
        if "as" in column
    }
    sizes = dict.fromkeys(formulas, 1)
    while True:
        grown = {name: 1 + sum(sizes.get(token, 1) for token in formula) for name, formula in formulas.items()}
        if grown == sizes:
            return sizes
        if max(grown.values()) > MAX_GENERATED:
            raise TooComplex
        sizes = grown


def _parsed(sql: str) -> tuple[Tree, int]:
    stack: list[Tree] = [[]]
    tokens = tokens_of(sql)
    for token in tokens:
        if token == "(":
            stack.append([])
            stack[-2].append(stack[-1])
            if len(stack) > MAX_DEPTH:
                raise TooComplex
        elif token == ")" and stack[1:]:
            stack.pop()
        elif token == "." and stack[-1] and _name(stack[-1][-1]) == "main":
            stack[-1].pop()
        else:
            stack[-1].append(token)
    return stack[0], len(tokens)


def _split(tree: Tree, marks: Sequence[str]) -> list[Tree]:
    parts: list[Tree] = [[]]
    for token in tree:
        if token in marks:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _flat(tree: Tree) -> Iterator[str]:
    for token in tree:
        yield from _flat(token) if isinstance(token, list) else (_name(token),)


def _merge(sizes: dict[str, int], more: Mapping[str, int]) -> None:
    sizes.update({name: size for name, size in more.items() if size > sizes.get(name, 0)})


def _is_query(tree: Tree) -> bool:
    return bool(tree) and tree[0] in ("select", "with", "values")


def _name(token: Any) -> str:
    return "" if isinstance(token, list) else token[1:] if token[0] in "\"'" else token


def _first_word(name: str) -> str:
    return word[0] if name.isascii() and (word := _WORD.search(name)) else ""
