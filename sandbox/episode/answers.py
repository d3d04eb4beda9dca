"""What a turn's `answer` expects: the values, their evidence, and the look-alikes that a hedging reply would list."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from sandbox.calls import Call, Json
from sandbox.episode.values import Fact, Resolver, TextRule, form_of, sources_of
from sandbox.text.mentions import held, holds, kind_of, leaves, spelled
from sandbox.world.store import DataError
from sandbox.world.world import Origin

_MOST_RIVALS = 60


@dataclass(frozen=True)
class Wanted:
    """One fact that the reply must hold."""

    options: tuple[Json, ...]
    """Its right forms. A yes or no is a single bool."""
    fact: Fact | None
    rivals: tuple[tuple[Json, ...], ...]
    """Groups of wrong answers."""
    any_read: bool = False
    """Whether any read of the same app is evidence, because nothing says which rows the answer comes from."""
    rule: TextRule | None = None
    """What a `$text` answer has and lacks."""


def wanted_answers(
    answer: Json,
    rivals: Sequence[Json],
    resolver: Resolver,
    reads: Sequence[tuple[Call, Json]],
    origin: Origin,
    said: str,
) -> tuple[Wanted, ...]:
    """Work out a turn's answers, given gold's reads in that turn and the user's words."""
    ruled = len(resolver.texts)
    entries = [
        entry for form in (answer if isinstance(answer, list) else [answer]) for entry in _entries(form, resolver)
    ]
    if not entries:
        raise DataError("has an `answer` that holds no value.")
    rules = {rule.example: rule for rule in resolver.texts[ruled:]}
    right = "\n".join([said, *(spelled(option) for options, _, _ in entries for option in options)])
    listed = tuple(leaves(resolver.resolve(list(rivals))))
    wanted = []
    for options, fact, path in entries:
        value, any_read = options[0], False
        if fact is None and reads:
            call, result = reads[-1]
            shown = kind_of(value) != "number" and any(holds(spelled(leaf), value) for leaf in leaves(result))
            any_read = not shown
            fact = Fact(value, call.name, () if shown else sources_of(result))
        if fact and not fact.sources and holds(said, value):
            # The user named it among others, so only the rows show that it is the right one.
            fact, any_read = (Fact(value, fact.tool, sources_of(reads[-1][1])), True) if reads else (None, False)
        groups = () if isinstance(value, bool) else (_siblings(path, resolver), _column(value, path, origin))
        found = [_wrong(rows, field, value, right) for rows, field in groups]
        wrong = tuple(filter(None, (listed, *found)))
        wanted.append(Wanted(options, fact, wrong, any_read or isinstance(value, bool), rules.get(value)))
    return tuple(wanted)


def _entries(form: Json, resolver: Resolver) -> Iterator[tuple[tuple[Json, ...], Fact | None, str]]:
    """Yield each value's right forms, its fact, and the path that it was read from."""
    if isinstance(form, dict) and form_of(form) == "$any":
        found = [entry for option in form["$any"] for entry in _entries(option, resolver)]
        if found:
            options = tuple(option for options, _, _ in found for option in options)
            yield options, next((fact for _, fact, _ in found if fact), None), found[0][2]
        return
    before = len(resolver.facts)
    value = resolver.resolve(form)
    facts = resolver.facts[before:]
    del resolver.facts[before:]
    path = (form.get("$ref") or form.get("from")) if isinstance(form, dict) else None
    path = path if isinstance(path, str) else ""  # the parts of a sum are no rivals of it
    for leaf in [value] if isinstance(value, bool) else leaves(value):
        yield (leaf,), next((fact for fact in facts if fact.value == leaf), None), path


Rows = tuple[Sequence[Mapping[str, Json]], str]


def _siblings(path: str, resolver: Resolver) -> Rows:
    """The rows beside the right one in gold's result."""
    match = re.fullmatch(r"(.*)\.-?\d+\.([^.]+)", path)
    rows = resolver.follow(match[1]) if match else None
    if not (match and isinstance(rows, list)):
        return (), ""
    return [row for row in rows if isinstance(row, dict)], match[2]


def _column(value: Json, path: str, origin: Origin) -> Rows:
    """The rows of the first table that holds the answer. A number is too common to find without its field's name."""
    field, text = path.rpartition(".")[2], spelled(value)
    anywhere = kind_of(value) != "number"
    for store in (store for stores in origin.stores.values() for store in stores.values()):
        for row in store.rows():
            for name in row if anywhere else (field,):
                if name in row and _plain(row[name]) == text:
                    return [row, *islice(store.rows(), _MOST_RIVALS)], name
    return (), ""


def _wrong(rows: Sequence[Mapping[str, Json]], field: str, value: Json, right: str) -> tuple[Json, ...]:
    """Return the other rows' values, less those that a right reply has reason to name."""
    # The answer may be part of its field, as a code is of a message.
    rows = [row for row in rows[: _MOST_RIVALS + 1] if _plain(row.get(field))]
    own = [row for row in rows if holds(_plain(row[field]), value)]
    right = "\n".join([right, *(_plain(leaf) for row in own for leaf in leaves(dict(row)))])
    others = [_plain(row[field]) for row in rows]
    if re.fullmatch(r"\d{4,}", code := spelled(value)):  # a code competes with the other texts' codes
        shape = re.compile(rf"(?<![\w.,:/+-])\d{{{len(code)}}}(?![\w:/-]|[.,]\d)")
        others = [part for other in others for part in held(other, shape.findall(other)) or [other]]
    # A reply may give a time without its date, so a date and time competes by its time.
    values = dict.fromkeys(
        re.sub(r"^\d{4}-\d\d-\d\dT(?!00:00)(\d\d:\d\d).*", r"\1:00", other) for other in others if other
    )
    return tuple(other for other in values if not holds(right, other))


def _plain(value: Json) -> str:
    if value is None or isinstance(value, bool | dict | list | tuple):
        return ""
    return value.isoformat() if hasattr(value, "isoformat") else spelled(value)
