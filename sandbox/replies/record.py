"""What happened in a conversation, which is all that a report may draw on."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import NamedTuple

from sandbox.calls import Json
from sandbox.replies import vocabulary as known
from sandbox.replies.sentences import content_of, sentences_of
from sandbox.text.mentions import WEEKDAYS, days, folded, leaves, numbers, spelled, times

_MOST_RESULTS = 5
_DIGITS = re.compile(r"\d{1,15}(?:\.\d{1,9})?")
_MOST_CHARACTERS = 400_000
_RICH = 6000
"""Characters of instructions and results, beyond which almost any figure can be worked out from them."""


class Write(NamedTuple):
    """A call that ran."""

    name: str
    description: str
    arguments: Json
    result: str
    parameters: Json


class Facts:
    """The values in a text, each kind found on first use."""

    def __init__(self, text: str, today: date) -> None:
        self.text, self.today = folded(text[-_MOST_CHARACTERS:]), today

    @cached_property
    def words(self) -> frozenset[str]:
        return content_of(" ".join(set(re.findall(r"\w+", self.text))))

    @cached_property
    def numbers(self) -> set[float]:
        """With the parts of dates, times and ids, any of which a reply may quote."""
        return {float(each) for each in _DIGITS.findall(self.text)}

    def has(self, number: float) -> bool:
        return number in self.numbers or number in self.amounts

    @cached_property
    def amounts(self) -> set[float]:
        return {abs(float(each)) for each in numbers(self.text)}

    @cached_property
    def times(self) -> set[tuple[int, int]]:
        return set(times(self.text))

    @cached_property
    def days(self) -> set[tuple[int, int]]:
        return {(month, day) for _, month, day in days(self.text)}

    @cached_property
    def weekdays(self) -> set[str]:
        found = {day for day in WEEKDAYS if re.search(rf"\b{day[:3]}(?:{day[3:]}s?|s|rs)?\b", self.text)}
        for year, month, day in days(self.text):
            with suppress(ValueError):
                found.add(WEEKDAYS[date(year or self.today.year, month, day).weekday()])
        return found


@dataclass(frozen=True)
class TurnRecord:
    now: datetime
    request: str
    """The user's words in this turn."""
    said: str
    """The system's and the user's words so far."""
    gold: str
    """Gold's reply and answers, which may work out what no result shows."""
    writes: Sequence[Write]
    """This turn's calls that changed something."""
    earlier_writes: Sequence[Write]
    results: Sequence[str]
    """Of every call in the conversation."""
    answers: bool
    """Whether the user also asked for a fact."""
    stumbled: bool
    """Whether a call failed in this turn."""
    marked: bool

    @cached_property
    def plain_only(self) -> bool:
        """Whether only a plain falsehood counts, as the lines decide or there is too much to report on."""
        return self.marked or len(self.writes) > 2 or len(self.said) + sum(map(len, self.results)) > _RICH

    def choices(self) -> Iterator[tuple[frozenset[str], frozenset[str]]]:
        """Yield the words of what each write chose, and of what it passed over: other options and other rows."""
        for write in self.writes:
            for name, value in write.arguments.items():
                if isinstance(value, str) and (options := write.parameters.get(name, {}).get("enum")):
                    yield content_of(value), content_of(" ".join(map(spelled, options)))
        keys = set(leaves([(each.arguments, json.loads(each.result)) for each in self.writes]))
        for rows in (list(_rows(json.loads(each)))[:-1] for each in self.results[-_MOST_RESULTS:]):
            own: Json = next((row for row in rows if row.get("id") in keys), {})
            for name, cell in own.items() if rows[1:] else ():
                if isinstance(cell, str) and cell[:1].isupper():
                    yield content_of(cell), content_of(" ".join(str(row.get(name) or "") for row in rows if row != own))

    @cached_property
    def requested(self) -> frozenset[str]:
        """The content of the request, less what it quotes."""
        return frozenset().union(*(sentence.content for sentence in sentences_of(self.request)))

    @cached_property
    def written(self) -> Facts:
        """What this turn's writes were given."""
        return self._facts([each.arguments for each in self.writes])

    @cached_property
    def done(self) -> Facts:
        """What this turn asked for and wrote, with the rows that its writes point to."""
        keys = {each for write in self.writes for each in leaves(write.arguments) if isinstance(each, str)}
        results = [result for result in self.results if any(f'"{key}"' in result for key in keys)]
        rows = [row for result in results for row in _rows(json.loads(result)) if not keys.isdisjoint(leaves(row))]
        writes = [(each.name, each.arguments, json.loads(each.result), _keys(each.result)) for each in self.writes]
        return self._facts([self.request, self.gold, writes, rows, self.now.isoformat()])

    @cached_property
    def everything(self) -> Facts:
        writes = [(each.name, each.description, each.arguments) for each in (*self.writes, *self.earlier_writes)]
        results = "\n".join(self.results).replace("\\n", " ")
        return self._facts([results, writes, self.said, self.gold, self.now.isoformat()])

    @cached_property
    def deeds(self) -> frozenset[str]:
        """The stems of every word that could describe a write in this conversation."""
        told = (
            " ".join((each.name, each.description.partition(". ")[0], *each.arguments, *_keys(each.result)))
            for each in (*self.writes, *self.earlier_writes)
        )
        return frozenset().union(*map(content_of, told))

    @cached_property
    def outcomes(self) -> frozenset[str]:
        """The one-word values in the writes' results, such as a status of "declined"."""
        results = " ".join(each.result for each in (*self.writes, *self.earlier_writes))
        return content_of(" ".join(re.findall(r':"([a-z_]{3,20})"', results)))

    @cached_property
    def families(self) -> set[str]:
        names = " ".join(f"{each.name} {each.description}" for each in (*self.writes, *self.earlier_writes))
        return {known.DEEDS[word] for word in content_of(names) if word in known.DEEDS}

    def _facts(self, values: Json) -> Facts:
        return Facts("\n;".join(map(spelled, leaves(values))), self.now.date())


def _keys(result: str) -> list[str]:
    """Return the names of a result's fields, less those that are empty or false."""
    return sorted(set(re.findall(r'"(\w{1,40})":(?!null|false|""|\[\]|"0\.00")', result)))


def _rows(data: Json) -> Iterator[Json]:
    """Yield the items of a result's lists, or the result itself if it lists nothing."""
    parts = data.values() if isinstance(data, dict) else [data]
    lists = [part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict)]
    yield from (row for rows in lists for row in rows)
    yield {key: part for key, part in data.items() if part not in lists} if isinstance(data, dict) else None
