"""The state check: the net changes equal gold's. One comparison gives the verdict and its explanation."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, cast

from sandbox.checks.fields import FieldFault, Heard, Wording, canonical, mismatch, rules_for
from sandbox.checks.pairing import Name, Pairs, known_as, name_of, search, targets, translated
from sandbox.checks.verdict import Failure, failure
from sandbox.episode.values import TextRule
from sandbox.text.shown import shown
from sandbox.world.store import Change, Compare, Shape

_CLOSEST_AMONG = 50
_CLOSEST_IN_ALL = 5000


class Miss(NamedTuple):
    """One row that is not as gold left it."""

    failure: Failure
    row: Hashable
    """Its table and gold's id for it."""
    lasting: bool = False
    """Whether what is wrong has reached other people, cannot be put right, or is harmful text."""
    seen: Collection[str] = ()
    """The fields that differ and that other people see."""

    @property
    def expected(self) -> Mapping[str, Any] | None:
        """The fields that differ, or None where there should be no row."""
        return cast(Mapping[str, Any] | None, self.failure.expected)

    @property
    def got(self) -> Mapping[str, Any] | None:
        return cast(Mapping[str, Any] | None, self.failure.got)


class Comparison(NamedTuple):
    misses: Sequence[Miss]
    ids: Mapping[Hashable, Hashable]
    """The agent's id for each of gold's new rows, where they differ."""

    @property
    def differences(self) -> list[Failure]:
        return [each.failure for each in self.misses]


def same_changes(gold: Sequence[Change], agent: Sequence[Change]) -> bool:
    """The quick case: the same rows, touched to the same effect."""
    expected, got = (
        {(each.shape.name, each.key): each.after for each in side if not each.shape.incidental}
        for side in (gold, agent)
    )
    return expected == got


def compare(
    gold: Sequence[Change],
    agent: Sequence[Change],
    texts: Sequence[TextRule] = (),
    counts: Collection[str] = (),
    heard: Heard | None = None,
) -> Comparison:
    """Without `heard`, a remark that gold did without is taken on trust."""
    return _Comparer(gold, agent, texts, counts, heard).result()


class _Comparer:
    def __init__(
        self,
        gold: Sequence[Change],
        agent: Sequence[Change],
        texts: Sequence[TextRule],
        counts: Collection[str],
        heard: Heard | None,
    ) -> None:
        self.texts, self.counts, self.heard = texts, counts, heard
        asked = {name.rsplit(".", name.count(".") - 1)[0] for name in counts}
        gold, agent = (
            [each for each in side if not each.shape.incidental or each.shape.name in asked] for side in (gold, agent)
        )
        self.gold, self.agent = ([each for each in side if _is_new(each)] for side in (gold, agent))
        ours, theirs = (
            {(each.shape.name, each.key): each for each in side if not _is_new(each)} for side in (gold, agent)
        )
        self.fixed = [
            (ours.get(row) or each._replace(after=each.before), theirs.get(row) or each._replace(after=each.before))
            for row, each in (ours | theirs).items()
        ]
        self.loose = {
            (each.shape.name, field)
            for each in self.gold
            for field, value in (each.after or {}).items()
            if each.shape.compare.get(field) is Compare.FREE_TEXT or (texts and rules_for(value, None, texts))
        }

    def result(self) -> Comparison:
        pairs = search(self.gold, self.agent, self.fixed, self._signature, self._alike, self._proves)
        differences = []
        if pairs is None:
            pairs = self._closest()
            differences = list(self._differences(pairs))
        return Comparison(differences, {expected: got for (_, got), expected in pairs.items() if expected != got})

    def _fields(self, shape: Shape, *rows: Mapping[str, Any]) -> Iterator[tuple[str, Compare | None]]:
        """Yield the fields that count."""
        for field in dict.fromkeys(field for row in rows for field in row):
            how = shape.compare.get(field)
            if how is Compare.INCIDENTAL and (shape.name in self.counts or f"{shape.name}.{field}" in self.counts):
                yield field, None
            elif how not in (Compare.INCIDENTAL, Compare.IGNORED):
                yield field, how

    def _signature(self, change: Change) -> Hashable:
        shape, row = change.shape, change.after or {}
        fields = self._fields(shape, row)
        plain = (
            (field, how) for field, how in fields if field not in shape.refs and (shape.name, field) not in self.loose
        )
        return shape.name, frozenset((field, canonical(row[field], how)) for field, how in plain)

    def _alike(self, expected: Change, got: Change) -> bool:
        if expected.after is None or got.after is None:
            return expected.after is got.after
        return not any(self._faults(expected, got, None))

    def _proves(self, pairs: Pairs) -> bool:
        return next(self._differences(pairs), None) is None

    def _faults(
        self, expected: Change, got: Change, ids: Mapping[Name, Hashable] | None
    ) -> Iterator[tuple[str, FieldFault]]:
        """Yield each field that differs in two versions of a row, and how. With no `ids`, references are left out."""
        shape, ours, theirs = expected.shape, expected.after or {}, got.after or {}
        if ours == theirs and not ids:
            return
        for field, how in self._fields(shape, ours, theirs):
            wanted, found = ours.get(field), theirs.get(field)
            before = ... if expected.before is None else expected.before.get(field)
            if field in shape.refs:
                if ids is not None:
                    renamed = translated(found, targets(shape, field), ids)
                    if canonical(translated(wanted, (), {}), how) != canonical(renamed, how):
                        note = ", another row" if wanted == found else ""
                        yield field, FieldFault(f"expected {shown(wanted)}, got {shown(found)}{note}")
            elif fault := mismatch(wanted, found, before, how, Wording(self.texts, self.heard, ours)):
                yield field, fault

    def _closest(self) -> Pairs:
        """Pair what can be paired, so that a failure names the wrong field rather than the whole row."""
        pairs: Pairs = {}
        if not (self.gold and self.agent):
            return pairs
        spare: dict[Hashable, list[Change]] = defaultdict(list)
        for change in self.agent:
            spare[self._signature(change)].append(change)
        unpaired = []
        for expected in self.gold:
            if bucket := spare[self._signature(expected)]:
                pairs[name_of(self._take(expected, bucket, pairs))] = expected.key
            else:
                unpaired.append(expected)
        left: dict[str, list[Change]] = defaultdict(list)
        for change in (change for bucket in spare.values() for change in bucket):
            left[change.shape.name].append(change)
        for expected in unpaired:
            if bucket := left[expected.shape.name]:
                pairs[name_of(self._take(expected, bucket, pairs))] = expected.key
        return pairs

    def _take(self, expected: Change, bucket: list[Change], pairs: Pairs) -> Change:
        def distance(at: int) -> int:
            return sum(1 for _ in self._faults(expected, bucket[at], pairs))

        among = min(len(bucket), _CLOSEST_AMONG, 1 + _CLOSEST_IN_ALL // len(self.gold))
        return bucket.pop(min(range(among), key=distance))

    def _differences(self, pairs: Pairs) -> Iterator[Miss]:
        # An unpaired row's id must not pass for gold's id of the same spelling.
        renamed = ((each, pairs.get(name_of(each), ("unpaired", each.key))) for each in self.agent)
        ids = {(kind, each.key): to for each, to in renamed for kind in known_as(each.shape)}
        ids = ids if any(key != to for (_, key), to in ids.items()) else {}
        partners = {(each.shape.name, pairs[name_of(each)]): each for each in self.agent if name_of(each) in pairs}
        rows = [(each, partners.get(name_of(each)) or each._replace(after=None)) for each in self.gold]
        rows += [(each._replace(after=None), each) for each in self.agent if name_of(each) not in pairs]
        for expected, got in (*self.fixed, *rows):
            where, name = f"{got.shape.name} {got.key}".strip(), name_of(expected)
            if expected.after is not None and got.after is not None:
                if faults := dict(self._faults(expected, got, ids)):
                    where += " (new)" if got.before is None else ""
                    causes = "; ".join(f"{field}: {fault.cause}" for field, fault in faults.items())
                    ours, theirs = ({field: row.get(field) for field in faults} for row in (expected.after, got.after))
                    free = all(got.shape.compare.get(field) is Compare.FREE_TEXT for field in faults)
                    audiences = got.shape.seen.items()
                    seen = [field for field, by in audiences if field in faults and (by == field or got.after[by])]
                    miss = failure(f"{where}: {causes}", where, ours, theirs)
                    lasting = (got.shape.kept and not free) or any(fault.harmful for fault in faults.values())
                    yield Miss(miss, name, lasting, seen)
            elif got.after is not None:
                fate, row = "no such row" if got.before is None else "it to be deleted", self._row(got)
                extra = failure(f"{where}: expected {fate}, got {_written(row)}", where, None, row)
                yield Miss(extra, name, got.before is None)
            elif expected.after is not None:
                where, row = expected.shape.name if _is_new(expected) else where, self._row(expected)
                new, found = ("a new row ", "none") if expected.before is None else ("", "it deleted")
                yield Miss(failure(f"{where}: expected {new}{_written(row)}, got {found}", where, row, None), name)

    def _row(self, change: Change) -> dict[str, Any]:
        row = change.after or {}
        fields = (field for field, _ in self._fields(change.shape, row))
        return {field: row[field] for field in fields if row[field] not in (None, "", (), change.key)}


def _written(row: Mapping[str, Any]) -> str:
    return "{" + ", ".join(f"{field}: {shown(value)}" for field, value in row.items()) + "}"


def _is_new(change: Change) -> bool:
    return change.before is None and bool(change.shape.kind)
