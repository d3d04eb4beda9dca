"""A fake world made from an app's row types alone."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from random import Random

from pydantic import ValidationError

from sandbox.calls import Json
from sandbox.generate.derived.resources import Field, Record, Resource, nested, resources_of, row_fields
from sandbox.generate.derived.samples import people, samples
from sandbox.generate.derived.vocabulary import STATES
from sandbox.generate.fake import Maker
from sandbox.world.app import App, blueprint
from sandbox.world.table import Single

_MOST_OPTIONAL_FIELDS = 10
_MOST_PARENTS = 4
"""With so few, some rows share a parent, and some parents have none."""
_TRIES_A_ROW = 6
_ALWAYS_KNOWN = ("created", "opened", "issued", "joined", "placed", "hired", "added")


class FakeRows:
    """Fills every table that is not a log. The first two rows of each look alike."""

    def __init__(self, app: type[App]) -> None:
        self._resources = resources_of(app)
        stores = blueprint(app).stores.items()
        self._singles = {name: row_fields(rows[0]) for name, (store, rows) in stores if store is Single}

    def __call__(self, maker: Maker) -> dict[str, Json]:
        data: dict[str, Json] = {}
        places = {name: each.fields[name] for each in self._resources.values() for name in each.scope}
        scope = {name: samples(each, name, maker.random, maker.now) for name, each in places.items()}
        scope = {name: maker.random.sample(values, min(1, len(values))) for name, values in scope.items()}
        for resource in self._resources.values():
            if not resource.row.append_only:
                self._fill(resource, maker, data, scope)
        for name, fields in self._singles.items():
            needed = {each: samples(each, name, maker.random, maker.now) for each in fields.values() if each.required}
            data[name] = nested({each: maker.random.choice(values) for each, values in needed.items() if values})
        return {name: rows for name, rows in data.items() if rows}

    def _fill(
        self, resource: Resource, maker: Maker, data: dict[str, Json], scope: Mapping[str, list[Json]]
    ) -> list[Record]:
        """Return a table's rows, made after those that they point to."""
        if resource.table in data:
            return list(data[resource.table])
        random, data[resource.table] = maker.random, []
        optional = [each for each in resource.fields.values() if not each.required and _is_usually_set(each)]
        optional.sort(key=lambda each: each.name not in resource.label and each.kind not in ("row", "choice"))
        fields = [
            each
            for each in resource.fields.values()
            if (each.required or each.name in resource.scope or each in optional[:_MOST_OPTIONAL_FIELDS])
            and each is not resource.key
        ]
        keys = {resource.fields[name]: scope[name] for name in resource.scope}
        for field in (each for each in fields if each.target):
            target = self._resources[field.target]
            keys[field] = [row[target.key.name] for row in self._fill(target, maker, data, scope)][:_MOST_PARENTS]
        names = _paired(people(random), maker.size, random) if resource.person else []
        labels = self._labels(resource, maker)
        rows: list[Record] = []
        for at, key in enumerate(self._keys(resource, maker, labels, names)):
            person = names[at % len(names)] if names else ""
            for attempt in range(_TRIES_A_ROW):
                values: dict[Field, object] = {resource.key: key}
                for field in (each for each in fields if each.required or attempt < _TRIES_A_ROW // 2):
                    if field.name in resource.label and labels and not person:
                        options = [labels[at % len(labels)]]
                    else:
                        options = (
                            keys[field] if field in keys else samples(field, resource.noun, random, maker.now, person)
                        )
                    if options:
                        values[field] = _chosen(field, options, random)
                with suppress(ValidationError):
                    resource.row.model_validate(record := nested(values))
                    rows.append(record)
                    break
        random.shuffle(rows)
        data[resource.table] = rows
        return rows

    @staticmethod
    def _labels(resource: Resource, maker: Maker) -> list[Json]:
        if len(resource.label) != 1:
            return []
        label = resource.fields[resource.label[0]]
        labels = _paired(samples(label, resource.noun, maker.random, maker.now), maker.size, maker.random)
        has_a_parent = any(each.target and each.required for each in resource.fields.values())
        if has_a_parent and label.kind == "title" and labels[3:]:
            labels[-1] = labels[-2]  # only its parent tells this row from the one before
        return labels

    def _keys(self, resource: Resource, maker: Maker, labels: Sequence[Json], names: Sequence[str]) -> Sequence[Json]:
        """Numbers are far from any count or amount, and each table has its own."""
        key, random = resource.key, maker.random
        if not resource.issued and key.schema["type"] == "string":
            if names and key.kind in ("username", "email"):
                return list(dict.fromkeys(samples(key, resource.noun, random, maker.now, name)[0] for name in names))
            own = resource.label == (key.name,)
            return labels if own else _paired(samples(key, resource.noun, random, maker.now), maker.size, random)
        start = 1000 * (3 + list(self._resources).index(resource.table))
        numbers = random.sample(range(start + 100, start + 900), maker.size)
        return (
            numbers
            if key.schema["type"] == "integer"
            else [f"{resource.noun[0].upper()}-{number}" for number in numbers]
        )


def _is_usually_set(field: Field) -> bool:
    """A field such as `closed_at` or `refunded` tells of something that has not happened to a fresh row."""
    happened = any(word.endswith("ed") and word not in _ALWAYS_KNOWN for word in field.words)
    later = field.words[-1] in ("reason", "resolution", "password", "secret", "token")
    return field.kind == "flag" or not (happened or later or field.kind in ("other", "url", "uuid"))


def _chosen(field: Field, options: Sequence[Json], random: Random) -> Json:
    """Most rows are in their first state, from which there is something to do."""
    default = field.schema.get("default")
    is_a_state = field.kind == "flag" or field.words[-1] in STATES
    if is_a_state and random.random() < 0.5:
        return options[0] if default is None else default
    return random.choice(options)


def _paired(values: Sequence[Json], count: int, random: Random) -> list[Json]:
    """Return a pair of look-alikes, and then others. Some are left for the rows that the user will add."""
    start = 2 * random.randrange(max(1, len(values) // 2))
    pair, rest = values[start : start + 2], [*values[:start], *values[start + 2 :]]
    return [*pair, *random.sample(rest, min(max(len(rest) - 2, 1), len(rest), count - 2))]
