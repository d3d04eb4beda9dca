"""How a user picks a row out in words, and how gold then finds it."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from sandbox.calls import Json
from sandbox.generate.derived import vocabulary
from sandbox.generate.derived.probing import Reader
from sandbox.generate.derived.resources import Record, Resource, nested
from sandbox.generate.derived.samples import is_a_name, ways_to_say
from sandbox.generate.stage import Stage
from sandbox.generate.tracked import Slot, Unfit, Value, derive
from sandbox.text.mentions import spelled

_MOST_PAGES = 3
_DEEPEST = 2
_IS_SAYABLE = re.compile(r'[^"\n]{1,80}')


@dataclass(frozen=True)
class Reference:
    """A row, and the fields by which the user names it. No other row has the same values in them."""

    resource: Resource
    row: Record
    stated: tuple[str, ...]
    parents: Mapping[str, "Reference"]
    words: str

    @property
    def key(self) -> Json:
        return self.row[self.resource.key.name]


@dataclass
class Finder:
    """One request's view of an app's rows."""

    stage: Stage
    app: str
    resources: Mapping[str, Resource]
    readers: Sequence[Reader]
    drawn: dict[str, dict[str, Reference]] = field(default_factory=dict)
    """The rows behind each slot's options."""

    def records(self, resource: Resource) -> list[Record]:
        return resource.records(self.stage.app(self.app))

    def slot(
        self,
        name: str,
        resource: Resource,
        fits: Callable[[Record], object] = lambda row: True,
        *,
        unsaid: Collection[str] = (),
        scope: Collection[str] = (),
        role: str = "",
    ) -> Slot:
        """Draw a slot whose options are rows.

        Args:
            name: The slot's name.
            resource: Their table.
            fits: Whether the request makes sense for a row.
            unsaid: Fields that the user must not name the row by.
            scope: Fields that must be given along with a key.
            role: What the row is to the request, if not just a row of its table.
        """
        random, rows = self.stage.random, self.records(resource)
        fitting = [row for row in rows if fits(row)]
        styles = [each for each in self._styles(resource, scope) if not {*unsaid} & {*each}]
        if self.stage.wants_vague and resource.label in styles:
            styles = [resource.label]
        for style in random.sample(styles, len(styles)):
            if found := [each for row in fitting if (each := self._reference(resource, row, rows, style, 0))]:
                break
        else:
            raise Unfit(f"no {resource.noun} suits the request")
        vague = ""
        if self.stage.wants_vague and style == resource.label and (families := _look_alikes(found)):
            vague, found = random.choice(families)
        self.drawn[name] = {each.words: each for each in found}
        role = role or resource.noun
        asks = ("which", *role.split(), *resource.noun.split(), *(("who", "whose") if resource.person else ()))
        return self.stage.slot(name, list(self.drawn[name]), f"Which {role}?", asks=asks, vague=vague)

    def written(self, resource: Resource) -> dict[Json, bool]:
        """Return the keys of the rows that earlier turns wrote, each with whether they made it."""
        changes = getattr(self.stage.app(self.app), resource.table).changes()
        return {change.key: change.before is None for change in changes}

    def reference(self, slot: Slot) -> Reference:
        return self.drawn[slot.name][slot.value]

    def every(self, resource: Resource, known: Mapping[str, Value]) -> list[Value]:
        """In gold, list all the rows with these values."""
        rows = [row for row in self.records(resource) if all(row[name] == each.value for name, each in known.items())]
        self.stage.require(rows)
        listing = Found(self, resource, rows[0], dict(known))
        listing.read(resource.key.name)
        assert listing.reader
        seen = [listing.reader.part_for(row, listing.parts) for row in rows]
        self.stage.require(all(seen))
        return list(filter(None, seen))

    def found(self, slot: Slot, reference: Reference | None = None) -> "Found":
        """In gold, start from what the user said. Nothing is called until a field is asked for."""
        reference = reference or self.reference(slot)
        known = {name: derive(reference.row[name], slot) for name in reference.stated if name not in reference.parents}
        parents = {name: self.found(slot, parent) for name, parent in reference.parents.items()}
        return Found(self, reference.resource, reference.row, known, parents, slot)

    def by_key(self, resource: Resource, key: Value) -> "Found":
        rows = [row for row in self.records(resource) if row[resource.key.name] == key.value]
        return Found(self, resource, self.stage.pick(rows), {resource.key.name: key})

    def _styles(self, resource: Resource, scope: Collection[str] = ()) -> Iterator[tuple[str, ...]]:
        """Yield the sets of fields that some reader can find a row by, each as often as a person would use it."""
        key, label = resource.key.name, resource.label
        plain = [each for each in resource.fields.values() if len(each.path) == 1]
        parent = tuple(each.name for each in plain if each.target and each.required)[:1]
        traits = [(each.name,) for each in plain if each.kind in ("choice", "money") and not each.words[1:]][:3]
        holder = [(each.name,) for each in plain if each.holds_a_person and each.name not in (*label, "assignee")][:1]
        if resource.person:
            usual = [label] * 8
        else:
            by_trait = [(*parent, *each) for each in traits if parent or not label]
            usual = [*[label] * 4, *[(*label, *parent)] * 2, parent, *by_trait, *holder, *holder]
        for reader in (each for each in self.readers if each.resource is resource and key not in each.needs.values()):
            for style in filter(None, usual):
                if reader.shows.keys() | reader.needs.values() >= {*style}:
                    yield tuple(dict.fromkeys([*style, *reader.needs.values()]))
        yield tuple(dict.fromkeys([key, *scope]))

    def _plainest(self, resource: Resource, key: Json, depth: int) -> Reference | None:
        rows = self.records(resource)
        styles = sorted(self._styles(resource), key=lambda each: (not {*each} & {*resource.label}, len(each)))
        found = (
            self._reference(resource, row, rows, style, depth)
            for row in rows
            if row[resource.key.name] == key
            for style in styles
        )
        return next(filter(None, found), None)

    def _reference(
        self, resource: Resource, row: Record, rows: Sequence[Record], style: tuple[str, ...], depth: int
    ) -> Reference | None:
        def said(record: Record) -> list[str]:
            return [str(record[name]).casefold() for name in style]

        if any(row[name] in (None, "") for name in style) or sum(said(each) == said(row) for each in rows) > 1:
            return None
        if any(not _IS_SAYABLE.fullmatch(str(row[name])) for name in style):
            return None
        if resource.key.name in style and resource.issued and self.written(resource).get(row[resource.key.name]):
            return None  # the agent's row may have been issued another id
        parents = {}
        for name in (name for name in style if resource.fields[name].target):
            target = self.resources[resource.fields[name].target]
            if depth == _DEEPEST or not (parent := self._plainest(target, row[name], depth + 1)):
                return None
            parents[name] = parent
        return Reference(resource, row, style, parents, self._worded(resource, row, style, parents))

    def _worded(self, resource: Resource, row: Record, style: Sequence[str], parents: Mapping[str, Reference]) -> str:
        today, traits, after, article = self.stage.now.date(), [], [], "the "
        for name in (name for name in style if name not in (*resource.label, resource.key.name, *resource.scope)):
            each = resource.fields[name]
            about = " ".join(each.stem)
            if parent := parents.get(name):
                if parent.resource.person and is_a_name(parent.words) and about in (parent.resource.noun, "owner"):
                    article = f"{parent.words}'s "
                elif parent.resource.noun.endswith(about) or each.words == parent.resource.key.words:
                    after.append(f"{preposition(parent.resource)} {parent.words}")
                else:
                    after.append(f"whose {about} is {parent.words}")
                continue
            value = ways_to_say(each, row[name], today, dollars=in_dollars(resource))[0]
            if each.holds_a_person and article == "the ":
                article = f"{value}'s "
            elif each.kind == "money" and value[0] == "$":
                traits.append(value)
            elif each.kind == "choice" and " " in value and each.words[-1] in vocabulary.STATES:
                after.append(f"that is {value}")
            elif each.kind == "choice" and not value.isdigit():
                traits.append(value if each.words[-1] in (*vocabulary.STATES, "type", "kind") else f"{value} {about}")
            else:
                after.append(f"{'and' if after else 'with'} {about} {value}")
        placed = {name for parent in parents.values() for name in parent.stated}
        if places := {name: row[name] for name in resource.scope if name in style and name not in placed}:
            where = ", ".join(f"{' '.join(resource.fields[name].words)} {value}" for name, value in places.items())
            after.append("in {owner}/{repo}".format(**places) if list(places) == ["owner", "repo"] else f"in {where}")
        return " ".join([_head(resource, row, style, article, " ".join([*traits, resource.noun])), *after])


@dataclass
class Found:
    """A row as gold has come to know it."""

    finder: Finder
    resource: Resource
    row: Record
    known: dict[str, Value]
    parents: Mapping[str, "Found"] = field(default_factory=dict)
    slot: Slot | None = None
    """The user's words for it."""
    seen: Value | None = None
    """The row in the latest result."""
    reader: Reader | None = None
    parts: Sequence[Value] = ()
    """Every mapping in that result."""

    @property
    def key(self) -> Value:
        return self[self.resource.key.name]

    def __getitem__(self, name: str) -> Value:
        """Return a field, looking it up if need be."""
        if name in self.parents and name not in self.known:
            self.known[name] = self.parents[name].key
        if name not in self.known:
            key = self.resource.key.name
            if name != key:
                self[key]
        if name not in self.known:
            self.read(name)
        return self.known[name]

    def read(self, name: str) -> None:
        """Call the narrowest reader that shows a field. The first call must also tell this row from the others."""
        stage, given = self.finder.stage, {*self.known, *self.parents}
        wanted = {name} if self.resource.key.name in given else {name, *given}
        readers = [
            each
            for each in self.finder.readers
            if each.resource is self.resource
            and given >= {*each.needs.values()}
            and name in each.shows
            and each.shows.keys() | each.needs.values() >= wanted
        ]
        stage.require(readers)
        reader = max(readers, key=lambda each: len(given & {*each.needs.values(), *each.filters.values()}))
        taken = {each: name for each, name in (*reader.needs.items(), *reader.filters.items()) if name in given}
        for parent in self.parents if self.resource.key.name not in given else ():
            self[parent]
        arguments = nested({each: self[name] for each, name in taken.items()})
        for page in range(1, _MOST_PAGES + 1 if reader.paged else 2):
            turned = arguments | ({"page": derive(page)} if page > 1 else {})
            stage.require(not stage.attempt(reader.tool, **turned).failed)
            self.reader, self.parts = reader, list(_parts(stage.call(reader.tool, **turned)))
            if seen := reader.part_for(self.row, self.parts):
                shown = {name: seen[there] for name, there in reader.shows.items() if there in seen.value}
                if self.slot and self.slot.withheld:  # so that gold asks which row before it uses the key
                    key = self.resource.key.name
                    shown[key] = derive(shown[key].value, shown[key], self.slot)
                self.seen, self.known = seen, shown | self.known
                stage.require(name in self.known)
                return
        raise Unfit(f"{reader.tool} does not show the {self.resource.noun}")


def preposition(resource: Resource) -> str:
    noun = resource.noun.split()[-1]
    return "in" if noun in vocabulary.CONTAINERS else "from" if noun in vocabulary.SUPPLIERS else "for"


def in_dollars(resource: Resource | None) -> bool:
    return not (resource and any("currency" in each.words for each in resource.fields.values()))


def label_of(resource: Resource, row: Record) -> str:
    return " ".join(spelled(row[name]) for name in resource.label)


def _head(resource: Resource, row: Record, style: Sequence[str], article: str, noun: str) -> str:
    """Return "Dana Lee", "the desk lamp", "the Office Move project", "invoice 4182" or "the open ticket"."""
    owner = "" if article == "the " else article
    if not (resource.label and resource.label[0] in style):
        if resource.key.name not in style:
            return f"{article}{noun}"
        key = spelled(row[resource.key.name])
        return f"{owner}{key if key.startswith(resource.noun.replace(' ', '_')) else f'{noun} {key}'}"
    label, kind = label_of(resource, row), resource.fields[resource.label[0]].kind
    bare = noun == resource.noun
    if (
        kind == "name"
        and is_a_name(label)
        and (resource.person or resource.noun in (*vocabulary.PETS, *vocabulary.SUPPLIERS))
    ):
        return label if bare and not owner else f"{article}{noun} {label}"
    if kind == "name" and bare and resource.noun.split()[-1] in vocabulary.THINGS and label[-1].islower():
        return f"{article}{label}"
    if kind in ("code", "email", "uuid", "count") or (resource.person and " " not in label):
        return f"{owner}{noun} {label}"
    if kind == "name" and bare and (is_a_name(label) or " " not in label):
        return f"{article}{label} {noun}"
    return f'{article}{noun} "{label}"'


def _look_alikes(references: Sequence[Reference]) -> list[tuple[str, list[Reference]]]:
    """Return words that fit several of these rows, each with those rows."""
    resource = references[0].resource
    labels = [label_of(resource, each.row).split() for each in references]
    if resource.person:
        shared = Counter(words[0] for words in labels if words[1:])
    else:
        shared = Counter(word for words in labels for word in {words[0]: None, words[-1]: None} if len(word) > 2)
    found = []
    for word in (word for word, count in shared.items() if count > 1 and word.lower() not in vocabulary.FILLERS):
        family = [each for each, words in zip(references, labels, strict=True) if word in words]
        whole = all(each.words.endswith(word) for each in family) and word.islower()
        vague = word if resource.person else f"the {word}" if whole else f"the {word} {resource.noun}"
        if [word] not in labels:
            found.append((vague, family))
    return found


def _parts(result: Value) -> Iterator[Value]:
    """Yield every mapping in a result."""
    if isinstance(result.value, dict):
        yield result
    if isinstance(result.value, dict | list):
        steps = result.value if isinstance(result.value, dict) else range(len(result.value))
        for step in steps:
            if isinstance(result.value[step], dict | list):
                yield from _parts(result[step])
