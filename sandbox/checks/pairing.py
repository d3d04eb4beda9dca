"""Pairing the agent's new rows with gold's, one to one, whatever ids they were issued."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from itertools import chain, filterfalse
from typing import Any

from pydantic import BaseModel

from sandbox import limits
from sandbox.world.store import Change, Shape

Name = tuple[str, Hashable]
"""A new row's table and id."""
Pairs = dict[Name, Hashable]
"""For each of the agent's new rows, the id of gold's."""


def name_of(change: Change) -> Name:
    return change.shape.name, change.key


def known_as(shape: Shape) -> tuple[str, ...]:
    """Return the names by which a reference may point at a table."""
    return shape.name, f"{shape.name.partition('.')[0]}:{shape.kind}", shape.kind, "*"


def targets(shape: Shape, field: str) -> list[str]:
    """Return the names that a field points at. Two apps may each have an Order, so its own app's come first."""
    kinds = shape.refs[field]
    return [*(f"{shape.name.partition('.')[0]}:{kind}" for kind in kinds), *kinds]


def translated(value: Any, kinds: Sequence[str], ids: Mapping[Name, Hashable]) -> Any:
    """Return a reference field's value with new rows' ids replaced. `ids` has each under all it is `known_as`."""
    if isinstance(value, BaseModel):
        value = vars(value)
    if isinstance(value, Mapping):
        return {key: translated(part, kinds, ids) for key, part in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        parts = [translated(part, kinds, ids) for part in value]
        return parts if isinstance(value, list | tuple) else frozenset(parts)
    return next((ids[kind, value] for kind in kinds if (kind, value) in ids), value)


def search(
    gold: Sequence[Change],
    agent: Sequence[Change],
    fixed: Sequence[tuple[Change, Change]],
    signature: Callable[[Change], Hashable],
    alike: Callable[[Change, Change], bool],
    proves: Callable[[Pairs], bool],
) -> Pairs | None:
    """Find a pairing that `proves` accepts, within the cap on tries.

    `fixed` are the two versions of each row that is not new. `signature` and `alike` look past references; following
    those prunes the search, so that many look-alike parents and children cost no more than a few.
    """
    if len(gold) != len(agent):
        return None
    buckets: dict[Hashable, dict[Name, Change]] = defaultdict(dict)
    for change in agent:
        buckets[signature(change)][name_of(change)] = change
    options = [buckets[signature(change)] for change in gold]
    if not all(options):
        return None
    links = _Links(gold, agent)
    if not all(alike(expected, got) and links.join(expected, got) for expected, got in fixed):
        return None
    # Rows with few candidates go first, and then those that point at others, since they settle their targets too.
    order = sorted(range(len(gold)), key=lambda at: (len(options[at]) > 1, -len(gold[at].shape.refs), len(options[at])))
    guesses = _guesses(gold, options)

    def candidates(at: int) -> Iterator[Change]:
        name, bucket = name_of(gold[at]), options[at]
        settled = links.forward.get(name)
        names = [settled] if settled else chain([guesses[at]], (other for other in bucket if other != guesses[at]))
        return (bucket[other] for other in names if other in bucket and (settled or other not in links.backward))

    stack: list[tuple[Iterator[Change], int]] = []
    descend = True
    tries = limits.PAIRING_TRIES + 2 * len(gold)
    while tries > 0:
        tries -= 1
        if descend and len(stack) < len(gold):
            stack.append((candidates(order[len(stack)]), len(links.forward)))
        elif descend and proves(pairs := {got: expected[1] for expected, got in links.forward.items()}):
            return pairs
        elif descend:
            tries -= (len(gold) + len(fixed)) // 8  # a proof reads every row
        if not stack:
            return None
        remaining, mark = stack[-1]
        links.undo(mark)
        expected, got = gold[order[len(stack) - 1]], next(remaining, None)
        if got is None:
            stack.pop()
        descend = (
            got is not None
            and alike(expected, got)
            and links.add(name_of(expected), name_of(got))
            and links.join(expected, got)
        )
    return None


def _guesses(gold: Sequence[Change], options: Sequence[Mapping[Name, Change]]) -> list[Name]:
    """Give each row a different candidate to try first: its namesake, or else the next that is nobody's namesake."""
    names = [name_of(change) for change in gold]
    taken = {name for name, bucket in zip(names, options, strict=True) if name in bucket}
    spare = {id(bucket): filterfalse(taken.__contains__, bucket) for bucket in options}
    return [name if name in taken else next(spare[id(options[at])], name) for at, name in enumerate(names)]


class _Links:
    """The identifications made so far between gold's new rows and the agent's."""

    def __init__(self, gold: Sequence[Change], agent: Sequence[Change]) -> None:
        self._gold, self._agent = (
            {(kind, change.key): name_of(change) for change in side for kind in known_as(change.shape)}
            for side in (gold, agent)
        )
        self.forward: dict[Name, Name] = {}
        self.backward: dict[Name, Name] = {}

    def add(self, expected: Name, got: Name) -> bool:
        if expected in self.forward or got in self.backward:
            return self.forward.get(expected) == got
        self.forward[expected], self.backward[got] = got, expected
        return True

    def join(self, expected: Change, got: Change) -> bool:
        """Identify the new rows that two paired rows point at, or say that they cannot be."""
        if expected.after is None or got.after is None:
            return True
        for field in expected.shape.refs:
            kinds = targets(expected.shape, field)
            ours, theirs = expected.after.get(field), got.after.get(field)
            if isinstance(ours, str | int) and isinstance(theirs, str | int):
                one = next((self._gold[kind, ours] for kind in kinds if (kind, ours) in self._gold), None)
                other = next((self._agent[kind, theirs] for kind in kinds if (kind, theirs) in self._agent), None)
                if not (self.add(one, other) if one and other else one == other and ours == theirs):
                    return False
        return True

    def undo(self, mark: int) -> None:
        while len(self.forward) > mark:
            del self.backward[self.forward.popitem()[1]]
