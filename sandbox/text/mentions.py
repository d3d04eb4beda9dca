"""Whether a text holds a value as a whole, however numbers, dates, times and phone numbers are spelled."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from datetime import date, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple, TypeVar

from sandbox.calls import Json
from sandbox.text.numerals import has_number, in_digits, ordinals_in_digits, times_in_digits

T = TypeVar("T")
Keys = tuple[str | int, ...]
_BLOCK = 2000
_HOLDERS = (dict, list, tuple)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
NEAR_DAYS = {"yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1}
_STREETS = {
    "street": "st",
    "road": "rd",
    "avenue": "ave",
    "boulevard": "blvd",
    "drive": "dr",
    "lane": "ln",
    "court": "ct",
    "place": "pl",
}

_CJK = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_CJK}]|[^\W_{_CJK}]+(?:[._@][^\W_{_CJK}]+)*")
_MONTH = r"(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"  # noqa: E501
_DAY, _YEAR = r"(\d\d?)(?:st|nd|rd|th)?(?![\d:]|\.\d)", r"(?:,? (\d{4})(?!\d))?"
# The look-aheads at the start only save time: they pass over most characters without trying every form.
_DATE = re.compile(
    r"(?=\d|\b[adfjmnos])(?:"
    rf"(?<!\d)(\d{{4}})[-/.](\d\d?)[-/.](\d\d?)(?!\d)|\b{_MONTH} (?:the )?{_DAY}{_YEAR}|(?<![\d:.]){_DAY} (?:of )?{_MONTH}{_YEAR}"  # noqa: E501
    r"|(?:(\d{4})年)?(\d\d?)月(\d\d?)[日号]|(?<![\d/])([0-2]?\d|3[01])/([0-2]?\d|3[01])(?:/(\d{4}|\d\d))?(?![\d/]))"
)
_TIME = re.compile(
    r"(?=[\dmn])(?:"
    r"(?<![\d:.])(\d\d?)(?:[:.](\d\d))?(?::00)? ?([ap])\.?m\b|(?<![\d:.])(\d\d?):(\d\d)(?::\d\d)?(?!\d)"
    r"|(?<![\d:.])(\d\d?) ?(?:o'clock|点)|\b(noon|midday|midnight)\b)"
)
_RANGE_START = re.compile(r"(?<![\d:.])(\d\d?) ?(?:[-–]|to|until|and) ?(\d\d?)(?::\d\d)? ?([ap])\.?m\b")
_NUMBER = re.compile(
    r"(?<![a-z\d._])((?<![\d)])-[$€£¥]?)?(\d{1,3}(?:,\d{3}){1,9}(?!\d)|\d{1,40}(?!\d))(\.\d{1,40})?(?![._]?\d)"
)
_PHONE = re.compile(r"(?<![\d+])\+?\(?\d(?:[ ().-]{0,2}\d){6,15}(?!\d)")
_LIST_MARK = re.compile(r"^[ \t]{0,8}\d\d?[.)] (?=\S)", re.MULTILINE)
_LONGEST_CLAUSE = 500
_IS_NUMBER = re.compile(r"-?(0|[1-9]\d{0,39})(\.\d{1,40})?")
_IS_MOMENT = re.compile(r"(?:(\d{4}-\d\d-\d\d)[t ]?)?(?:(\d\d?):(\d\d)(?::\d\d)?(?:z|[+-]\d\d:\d\d)?)?")


def holds(text: str, value: Json, today: date | None = None) -> bool:
    """Say whether `text` holds `value`. Give `today` for words to a person, who knows what "tomorrow at 3" means."""
    return (_recent_text if len(text) <= _LONGEST_KEPT else _Text)(text).holds(value, today)


def held(text: str, values: Iterable[Json]) -> list[Json]:
    """Return the values that `text` holds, taking it apart only once."""
    return list(filter(_Text(text).holds, values))


class _Text:
    __slots__ = ("_parts", "text")

    def __init__(self, text: str) -> None:
        self.text = folded(text)
        self._parts: dict[object, Json] = {}

    def holds(self, value: Json, today: date | None = None) -> bool:
        kind, wanted = _classified(spelled(value))
        if kind == "number":
            return any(_same_number(*found, wanted) for found in self.each(_rounded_numbers))
        if kind == "phone":
            found = self.each(phones)
            return (
                wanted in found or any(_same_line(digits, wanted) for digits in found) or f" {wanted} " in self._words()
            )
        if kind == "moment":
            return _holds_moment(self, wanted[0], wanted[1], today)
        if kind == "marks":
            return wanted in self.text
        return wanted in self._words() or (wanted[1].isdigit() and _abbreviated(wanted) in self._words())

    def each(self, find: Callable[[str], Iterable[T]]) -> set[T]:
        if find not in self._parts:
            self._parts[find] = set(find(self.text))
        found: set[T] = self._parts[find]
        return found

    def _words(self) -> str:
        if words not in self._parts:
            self._parts[words] = words(self.text)
        return str(self._parts[words])


class _JoinedText(_Text):
    """Lines in blocks, of which only those that are new have to be taken apart."""

    def __init__(self, blocks: Iterable[str]) -> None:
        self._blocks = [_recent_text(each) for each in blocks]
        self.text = "\n".join(each.text for each in self._blocks)

    def each(self, find: Callable[[str], Iterable[T]]) -> set[T]:
        return set().union(*(each.each(find) for each in self._blocks))

    def _words(self) -> str:
        return " " + "".join(each._words()[1:] for each in self._blocks if not each._words().isspace())


class Transcript(NamedTuple):
    """A text that grows by lines. It shares all but its last block with the shorter one that it continues."""

    blocks: tuple[str, ...] = ()

    def followed_by(self, lines: Iterable[str]) -> "Transcript":
        kept = len(self.blocks) - bool(self.blocks and len(self.blocks[-1]) < _BLOCK)
        return Transcript((*self.blocks[:kept], "\n".join([*self.blocks[kept:], *lines])))

    def holds(self, value: Json) -> bool:
        return _JoinedText(self.blocks).holds(value) if self.blocks[1:] else holds(str(self), value)

    def __str__(self) -> str:
        return "\n".join(self.blocks)


# A long turn searches the same results and policy for each of its many values.
_recent_text, _LONGEST_KEPT = lru_cache(maxsize=128)(_Text), 20_000


def kind_of(value: Json) -> str:
    """Return `number`, `phone`, `moment`, `words` or `marks`."""
    return _classified(spelled(value))[0]


def spelled(value: Json) -> str:
    return (
        value if isinstance(value, str) else format(Decimal(repr(value)), "f") if type(value) is float else str(value)
    )


def words(text: str) -> str:
    """Return a text's words in lower case, with one space around each and no punctuation."""
    return f" {' '.join(_WORD.findall(folded(text)))} "


def numbers(text: str) -> Iterator[Decimal]:
    """Yield a text's numbers, leaving out those in dates and times and those that number a list."""
    return (number for number, _, _ in quantities(text))


def quantities(text: str) -> Iterator[tuple[Decimal, str, str]]:
    """Yield each of `numbers` with the characters before and after it, where a unit would stand."""
    return iter(_recent_quantities(text)) if len(text) <= _LONGEST_CLAUSE else _quantities(text)


@lru_cache(maxsize=512)
def _recent_quantities(text: str) -> tuple[tuple[Decimal, str, str], ...]:
    """Several rules ask about each clause of a reply, and most clauses have no number."""
    return tuple(_quantities(text)) if has_number(folded(text)) else ()


def _quantities(text: str) -> Iterator[tuple[Decimal, str, str]]:
    text = _DATE.sub(" ", _TIME.sub(" ", _LIST_MARK.sub(" ", folded(text))))
    text = _TIME.sub(" ", times_in_digits(in_digits(text)))
    for match in _NUMBER.finditer(text):
        sign, whole, fraction = match.groups("")
        before, after = text[max(0, match.start(2) - 20) : match.start(2)], text[match.end() : match.end() + 30]
        yield Decimal(sign[:1] + whole.replace(",", "") + fraction), before, after


def leaves(value: Json) -> list[Json]:
    """Return the texts and numbers in a JSON value."""
    found = []
    for part in value.values() if isinstance(value, dict) else value if isinstance(value, _HOLDERS) else (value,):
        if isinstance(part, str):
            if part:
                found.append(part)
        elif isinstance(part, _HOLDERS):
            found += leaves(part)
        elif part is not None and part is not True and part is not False:
            found.append(part)
    return found


def located(data: Json, keys: Keys = ()) -> Iterator[tuple[Keys, Json]]:
    """Yield each text and number in a JSON value, with the keys that lead to it."""
    if isinstance(data, dict | list):
        for key, part in data.items() if isinstance(data, dict) else enumerate(data):
            yield from located(part, (*keys, key))
    elif not isinstance(data, bool | None) and data != "":
        yield keys, data


def folded(text: str) -> str:
    """Return a text in lower case, with one form for each character."""
    if text.isascii():
        return text.lower()
    # Two Arabic ligatures unfold into whole phrases, and would make a long text 18 times longer.
    text = unicodedata.normalize("NFKC", text.replace("\ufdfa", " ").replace("\ufdfb", " "))
    return re.sub("[\u2010\u2011\u2212]", "-", text.casefold()).replace("’", "'")


@lru_cache(maxsize=2048)
def _classified(value: str) -> tuple[str, Json]:
    value = folded(value).strip()
    if (moment := _IS_MOMENT.fullmatch(value)) and value:
        day = tuple(map(int, moment[1].split("-"))) if moment[1] else None
        return "moment", (day, (int(moment[2]), int(moment[3])) if moment[2] else None)
    if _IS_NUMBER.fullmatch(value):
        return "number", Decimal(value)
    if _PHONE.fullmatch(value):
        return "phone", re.sub(r"\D", "", value)
    return ("words", words(value)) if words(value).strip() else ("marks", value)


def _abbreviated(address: str) -> str:
    return " ".join(_STREETS.get(word, word) for word in address.split(" "))


def _rounded_numbers(text: str) -> Iterator[tuple[Decimal, int]]:
    return ((number, -int(number.as_tuple().exponent)) for number in numbers(text))


def phones(text: str) -> Iterator[str]:
    return (re.sub(r"\D", "", match) for match in _PHONE.findall(text))


def _same_number(found: Decimal, places: int, wanted: Decimal) -> bool:
    """Equal, or rounded to two or more decimal places."""
    return found == wanted or (places >= 2 and abs(float(found) - float(wanted)) <= 0.5 * 10.0**-places)


def _same_line(one: str, other: str) -> bool:
    """The same number, with and without its country code."""
    short, long = sorted((one, other), key=len)
    return len(short) >= 9 and len(long) - len(short) <= 3 and long.endswith(short.removeprefix("0"))


def _holds_moment(text: _Text, day: tuple[int, ...] | None, time: tuple[int, int] | None, today: date | None) -> bool:
    if time and not (day and time == (0, 0)) and time not in text.each(times):
        return False
    if not day:
        return True
    dates = text.each(days)
    if dates or today is None:
        return day in dates or (0, *day[1:]) in dates
    named = [word for word in (*WEEKDAYS, *NEAR_DAYS) if word in text.text]
    near = {today + timedelta(days=offset): offset for offset in range(-6, 8)}
    right = {
        word
        for each, offset in near.items()
        for word in named
        if (each.year, each.month, each.day) == day
        and offset == NEAR_DAYS.get(word, offset if word == WEEKDAYS[each.weekday()] else None)
    }
    return len(named) - len(right) <= 1 and bool(right) if named else bool(time and time != (0, 0))


def times(text: str) -> Iterator[tuple[int, int]]:
    """Yield each hour and minute that a folded text may mean: 3:30 is in the morning or the afternoon."""
    text = times_in_digits(in_digits(text))
    for start, end, half in _RANGE_START.findall(text):  # "3-4pm" starts at 15:00, and "11-1pm" at 11:00
        yield int(start) % 12 + 12 * ((half == "p") != (int(start) % 12 > int(end) % 12)), 0
    for match in _TIME.finditer(text):
        hour, minute, half, bare_hour, bare_minute, whole, named = match.groups()
        if named:
            yield (0 if named == "midnight" else 12), 0
        elif half:
            yield int(hour) % 12 + 12 * (half == "p"), int(minute or 0)
        else:
            hour = bare_hour or whole
            yield int(hour), int(bare_minute or 0)
            written_in_full = (
                hour[0] == "0" or match[0].count(":") == 2 or text[match.start() - 1 : match.start()] == "t"
            )
            if int(hour) < 12 and not written_in_full:
                yield int(hour) + 12, int(bare_minute or 0)


def days(text: str) -> Iterator[tuple[int, int, int]]:
    """Yield each year, month and day in a folded text, with year 0 where none is written."""
    for match in _DATE.finditer(ordinals_in_digits(text)):
        parts = match.groups()
        for at, order in (
            (0, (0, 1, 2)),
            (3, (2, 0, 1)),
            (6, (2, 1, 0)),
            (9, (0, 1, 2)),
            (12, (2, 0, 1)),
            (12, (2, 1, 0)),
        ):
            year, month, day = (parts[at + place] for place in order)
            if month and day:
                number = int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1
                yield int(year or 0) + (2000 if year and len(year) == 2 else 0), number, int(day)
