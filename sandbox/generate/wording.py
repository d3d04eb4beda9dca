"""From a template's phrasings to what a person types."""

import re
from collections.abc import Collection, Mapping, Sequence
from datetime import date, datetime, time
from math import log2
from random import Random
from typing import TypeVar

from sandbox.text.mentions import spelled

T = TypeVar("T")
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November"),
    "December",
)
_CHOICE = re.compile(r"\(([^()]*\|[^()]*)\)")
_OPTIONAL = re.compile(r"\[([^\[\]|]*)\|?([^\[\]]*)\]")
_FIELD = re.compile(r"\{(\w+)(:they)?\}('s)?")
_KEEPS_ITS_CASE = re.compile(r"I\b|\S+[A-Z]|\S*[./_@]\w")
_PRONOUNS = {"her": ("she", "her"), "him": ("he", "his")}
_ORDER = re.compile(
    r"(?i)(add|archive|block|book|cancel|change|check|create|delete|email|find|forward|get|invite|log|make|mark|move"
    r"|order|pay|play|put|remind|remove|rename|reply|save|schedule|send|set|star|start|switch|tell|text|turn|update) "
)
_SLIPS = {"the": "teh", "please": "pls", "tomorrow": "tmrw", "you": "u", "and": "n", "with": "w/", "message": "msg"}
_SLIPS |= {"calendar": "calender", "what's": "whats", "about": "abt", "minutes": "mins"}


class Dice(Random):
    """Counts how unlikely the choices that show in an episode's words are, which is what keeps episodes distinct."""

    bits = 0.0

    def shown(self, options: Sequence[T]) -> T:
        self.bits += log2(len(options))
        return self.choice(options)


def spun(phrase: str, dice: Dice) -> str:
    """Choose within each `(this|that)`."""
    while match := _CHOICE.search(phrase):
        phrase = phrase[: match.start()] + dice.shown(match[1].split("|")) + phrase[match.end() :]
    return phrase


def fields_in(phrase: str) -> list[str]:
    return [match[1] for match in _FIELD.finditer(phrase)]


def optional_in(phrase: str) -> list[str]:
    """Return the slots that a phrase can do without."""
    needed = fields_in(_OPTIONAL.sub("", phrase))
    return [name for name in dict.fromkeys(fields_in(phrase)) if name not in needed]


def hinted_in(phrase: str) -> list[str]:
    """Return the slots whose absence shows, because other words take their place."""
    return [name for match in _OPTIONAL.finditer(phrase) if match[2] for name in fields_in(match[1])]


def worded(phrase: str, words: Mapping[str, str], without: Collection[str] = ()) -> str:
    """Fill a phrase in. `[ at {time}]` is left out with its slot, and `[{who}|someone]` falls back."""

    def field(match: re.Match[str]) -> str:
        said = words[match[1]]
        if said in _PRONOUNS and (match[2] or match[3]):
            return _PRONOUNS[said][bool(match[3])]
        return said + (match[3] or "")

    phrase = _OPTIONAL.sub(lambda match: match[2 if set(fields_in(match[1])) & set(without) else 1], phrase)
    return _FIELD.sub(field, phrase).strip()


def sentence(words: str) -> str:
    """Return words with a capital and a full stop, so that more can follow them."""
    return capitalized(words) + "." * (words[-1] not in ".?!")


def capitalized(words: str) -> str:
    return words if _KEEPS_ITS_CASE.match(words) else words[0].upper() + words[1:]


def continued(words: str) -> str:
    """Return a sentence as it stands after a comma."""
    return words if _KEEPS_ITS_CASE.match(words) else words[0].lower() + words[1:]


def typed(words: str, dice: Dice) -> str:
    """Return a request in one of the manners in which people type it."""
    if _ORDER.match(words) and not re.search(r'[.?!:"]', words):
        manner = dice.shown(("{}",) * 6 + ("Can you {}?", "Please {}", "Could you {}?", "{} please", "{}, thanks"))
        dice.bits -= 2
        words = manner.format(words if manner[0] == "{" else continued(words))
    manner = dice.choice(("full", "bare", "bare", "low"))
    return sentence(words) if manner == "full" else continued(words) if manner == "low" else words


def careless(phrase: str, dice: Dice) -> str:
    """Return a phrase as typed in a hurry. Its slots, and so its facts, stay whole."""

    def slip(match: re.Match[str]) -> str:
        word = match[0]
        return _SLIPS.get(word.lower(), word) if dice.random() < 0.7 else word

    phrase = re.sub(r"\{[^}]*\}|\"[^\"]*\"|[A-Za-z']+", slip, continued(phrase)).rstrip(".?")
    return dice.shown(("", "", "uh ", "hey ", "ok so ", "hmm ")) + phrase + dice.shown(("", "", " pls", " thx", "..."))


def day_words(day: date, today: date) -> list[str]:
    """Return the ways to name a day that leave no doubt. The first holds on any day."""
    month, ahead = _MONTHS[day.month - 1], (day - today).days
    suffix = "th" if 10 < day.day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    ways = [f"{month} {day.day}", f"{month[:3]} {day.day}", f"{month} {day.day}{suffix}"]
    if near := {-1: "yesterday", 0: "today", 1: "tomorrow"}.get(ahead):
        return [ways[0], *[near] * 9]
    if 1 < ahead < 7:
        return [ways[0], *[WEEKDAYS[day.weekday()]] * 5]
    return ways + [f"the {day.day}{suffix}"] * (0 < ahead < 25)


def time_words(moment: time) -> list[str]:
    hour, half = moment.hour % 12 or 12, "am" if moment.hour < 12 else "pm"
    clock = f"{hour}:{moment.minute:02}" if moment.minute else str(hour)
    ways = [f"{clock}{half}", f"{clock}{half}", f"{clock} {half}", f"{clock} {half.upper()}"]
    return ways + [f"{moment:%H:%M}"] * (moment.hour > 12) + ["noon"] * 3 * (moment == time(12))


def spoken(value: object) -> str:
    """Return an answer as it is said to a person."""
    if not (isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d(T\d\d:\d\d(:00)?)?", value)):
        return spelled(value)
    moment = datetime.fromisoformat(value)
    day = f"{_MONTHS[moment.month - 1]} {moment.day}, {moment.year}"
    return f"{day} at {time_words(moment.time())[0]}" if "T" in value else day
