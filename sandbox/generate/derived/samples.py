"""Believable values for a field, and the ways in which a person says one."""

import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta
from math import ceil, floor
from random import Random
from string import ascii_uppercase
from uuid import UUID

from jsonschema import Draft202012Validator

from sandbox.calls import Json
from sandbox.generate.derived import vocabulary
from sandbox.generate.derived.resources import Field
from sandbox.generate.derived.vocabulary import about
from sandbox.generate.wording import day_words, spoken, time_words
from sandbox.text.mentions import spelled

_HOW_MANY = 12
_LIMITS = ("pattern", "minLength", "maxLength", "multipleOf", "exclusiveMinimum", "exclusiveMaximum")
_CODES = (
    "AAA-9999",
    "AA-999",
    "AAA999",
    "AA9999",
    "A999",
    "AAA-999",
    "AA-9999",
    "99999",
    "9" * 10,
    "9" * 13,
    "AAA",
    "AA",
)
_LISTED = re.compile(
    r"(?:^|: |one of |either )((?:['\"`]?\w+['\"`]?, )+['\"`]?\w+['\"`]?,? or ['\"`]?\w+)", re.IGNORECASE
)
_PAST = (
    "created",
    "updated",
    "opened",
    "issued",
    "joined",
    "placed",
    "hired",
    "added",
    "modified",
    "published",
    "last",
)


def samples(field: Field, noun: str, random: Random, now: datetime, person: str = "") -> list[Json]:
    """Return distinct values that the schema allows, in which neighbours may pair up as look-alikes.

    Args:
        field: Whose values.
        noun: What the row is.
        random: The only source of chance.
        now: What dates are near to.
        person: Whom the row is about, for an address that matches the name.
    """
    found = _drawn(field, noun.split(), random, now, person)
    if limits := {key: field.schema[key] for key in _LIMITS if key in field.schema}:
        allowed = Draft202012Validator(limits).is_valid
        spare = [*_examples(field.schema), *(_code(shape, random) for shape in _CODES * 4)]
        found = list(filter(allowed, found)) or list(filter(allowed, spare if field.schema["type"] == "string" else ()))
    return [each for at, each in enumerate(found) if each not in found[:at]]


def ways_to_say(field: Field, value: Json, today: date, *, dollars: bool = True) -> list[str]:
    """Return the wordings that leave no doubt about the value. The first holds on any day."""
    text = spelled(value)
    match field.kind:
        case "choice":
            return [text.replace("_", " ")]
        case "money":
            return [f"{'$' if dollars else ''}{float(value):.2f}".removesuffix(".00")]
        case "count" if field.words[-1] in vocabulary.UNITS:
            return [f"{text} {field.words[-1]}"]
        case "day" if 0 < (date.fromisoformat(text) - today).days < 60:
            return day_words(date.fromisoformat(text), today)
        case "day":
            return [spoken(text)]
        case "moment":
            moment = datetime.fromisoformat(text)
            return [f"{day} at {time_words(moment.time())[0]}" for day in day_words(moment.date(), today)]
        case "title" | "text":
            return [f'"{text}"']
        case "flag":
            return ["yes" if value else "no"]
        case "name" | "word" | "unknown" if " " in text and not is_a_name(text):
            return [f'"{text}"']
    return [text]


def is_a_name(text: str) -> bool:
    return len(text.split()) <= 3 and all(word[0].isupper() for word in text.split())


def people(random: Random) -> list[str]:
    firsts = random.sample(vocabulary.FIRST_NAMES, _HOW_MANY)
    lasts = random.sample(vocabulary.LAST_NAMES, _HOW_MANY)
    return [f"{firsts[at // 2]} {last}" for at, last in enumerate(lasts)]


def _drawn(field: Field, noun: Sequence[str], random: Random, now: datetime, person: str) -> list[Json]:
    words, schema, some = field.words, field.schema, range(_HOW_MANY)
    match field.kind:
        case "choice":
            return list(schema["enum"])
        case "flag":
            return [True, False]
        case "money":
            return _numbers(schema, [random.randrange(20, 400) + random.choice((0, 0, 0.5)) for _ in some])
        case "count":
            usual = next((vocabulary.RANGES[word] for word in words[::-1] if word in vocabulary.RANGES), range(2, 60))
            return _numbers(schema, [random.choice(usual) for _ in some])
        case "day" | "written day":
            return [str(_moment(words, random, now).date()) for _ in some]
        case "moment":
            return [_moment(words, random, now).isoformat(timespec="minutes") for _ in some]
        case "stamp":
            return [f"{_moment(words, random, now).isoformat()}Z" for _ in some]
        case "clock":
            return [f"{random.randint(8, 18):02}:{random.choice(('00', '30'))}" for _ in some]
        case "email":
            users = [".".join(name.lower().split()) for name in ([person] * 3 if person else people(random))]
            return [f"{user}@example.{('com', 'org', 'net')[at % 3]}" for at, user in enumerate(users)]
        case "username":
            return [f"{name[0]}{name.split()[-1]}".lower() for name in ([person] if person else people(random))]
        case "phone":
            return [f"+1{random.choice((206, 312, 415, 503, 617))}55501{random.randrange(100):02}" for _ in some]
        case "url":
            return [f"https://example.com/{noun[-1]}/{random.randrange(100, 1000)}" for _ in some]
        case "address":
            return [f"{random.randint(2, 480)} {random.choice(vocabulary.STREETS)}" for _ in some]
        case "uuid":
            return [str(UUID(int=random.getrandbits(128), version=4)) for _ in some]
        case "code":
            start = words[-2] if words[1:] else words[0] if words[0] == "sku" else noun[-1]
            shape = "99999" if {"zip", "postal", "postcode"} & {*words} else f"{start[:3]}-9999"
            return [_code(shape, random).upper() for _ in some]
        case "person":
            return list(people(random))
        case "name":
            return list(_names(words, noun, random, person))
        case "title":
            role = about(vocabulary.WORDS, ["role"]) if noun[-1] in vocabulary.PEOPLE else ()
            return list(role or about(vocabulary.TITLES, ["thing", *noun]))
        case "text":
            problem = noun[-1] in vocabulary.TITLES and words[-1] in ("summary", "description", "text")
            return list(about(vocabulary.TITLES, noun) if problem else about(vocabulary.TEXTS, words))
        case "word" | "unknown":
            return _documented(schema) or list(about(vocabulary.WORDS, words) or about(vocabulary.NAMES, ["thing"]))
    return [{} if schema.get("type") == "object" else []]


def _names(words: Sequence[str], noun: Sequence[str], random: Random, person: str) -> Sequence[str]:
    if words[0] in ("first", "given", "last", "family"):
        parts = [name.split()[words[0] in ("last", "family")] for name in ([person] if person else people(random))]
        return parts
    whose = [word for word in words[:-1] if word not in ("display", "full", "new")] or noun
    if whose[-1] in vocabulary.PEOPLE:
        return [person] if person else people(random)
    lists = (vocabulary.THINGS, vocabulary.NAMES, vocabulary.TITLES)
    return next(filter(None, (about(each, whose) for each in lists)), about(vocabulary.NAMES, ["thing"]))


def _documented(schema: Mapping[str, Json]) -> list[Json]:
    """Return the values that a description lists, as in "low, normal or high", or else the examples."""
    if listed := _LISTED.search(schema.get("description", "")):
        first, *rest = (word for word in re.findall(r"\w+", listed[1]) if word != "or")
        return [first.lower() if rest[0].islower() else first, *rest]
    return _examples(schema) if _examples(schema)[1:] else []


def _examples(schema: Mapping[str, Json]) -> list[Json]:
    return [each for each in schema.get("examples", ()) if isinstance(each, str)]


def _numbers(schema: Mapping[str, Json], usual: Sequence[float]) -> list[Json]:
    low = schema.get("minimum", schema.get("exclusiveMinimum", float("-inf")))
    high = schema.get("maximum", schema.get("exclusiveMaximum", float("inf")))
    within = [each for each in usual if low <= each <= high]
    if len(set(within)) >= 3:
        return list(within)
    start = ceil(low) if low > float("-inf") else floor(high) - _HOW_MANY
    return [each for each in range(start, start + _HOW_MANY) if each <= high]


def _moment(words: Sequence[str], random: Random, now: datetime) -> datetime:
    """What ends comes after what starts, so that any pair of the two is valid."""
    if {"birth", "birthday", "dob", "born"} & {*words}:
        days = -random.randint(20 * 365, 60 * 365)
    elif {*_PAST} & {*words}:
        days = -random.randint(2, 200)
    else:
        days = random.randint(13, 20) if {"end", "ends", "out", "until", "to"} & {*words} else random.randint(1, 12)
    return datetime.combine(now.date() + timedelta(days=days), time(random.randint(9, 17), random.choice((0, 30))))


def _code(shape: str, random: Random) -> str:
    sets = {"A": ascii_uppercase, "9": "123456789"}
    return "".join(random.choice(sets.get(mark, mark)) for mark in shape)
