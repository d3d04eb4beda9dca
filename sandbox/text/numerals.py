"""Numbers and times that are written in words, rewritten in digits. All text here is in lower case."""

import re
from decimal import Decimal

from text_to_num import alpha2digit

_CARDINAL = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen|seventeen"
    "|eighteen|nineteen|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety|hundred|thousand|million|billion"
)
_NUMBER = re.compile(rf"\d|\b(?:{_CARDINAL})\b")
_RUN = re.compile(
    rf"\b(?:{_CARDINAL})\b(?:(?:[ -]| point |(?<=dred) and |(?<=sand) and |(?<=sand), )(?:{_CARDINAL})\b){{0,24}}"
)
_PRONOUN = re.compile(r"\b(?:the|this|that|no|which|each|any|other|new|old|first|last|next|right|nearest|closest) \Z")
_SCALES = {"k": 3, "thousand": 3, "million": 6, "billion": 9}
_SCALED = re.compile(r"(?<![\w.,])(\d{1,3}(?:\.\d{1,9})?)(k| thousand| million| billion)\b")
_AND_A_HALF = re.compile(r"(?<![\d.])(\d{1,9}) and a half\b")
_ORDINAL = re.compile(r"\b(?:(?:twenty|thirty)[ -])?(?:first|second|third|[a-z]{3,9}th)\b")
_PAST = re.compile(r"\b(half|quarter|\d\d?)(?: minutes)? past (\d\d?)\b|\bquarter to (\d\d?)\b")
_SPOKEN = re.compile(r"(?<![\d:.,])(\d\d?) (?:oh )?(\d\d?)(?= ?[ap]\.?m\b| in the )|(?<=\bat )(\d\d?) ([0-5]\d)\b")
_DAY_PARTS = ("morning", "afternoon", "evening", "night")
_DAY_PART = re.compile(r"(?<=\d)(?: o'clock)? (?:(?:in the|this) (morning|afternoon|evening)|at night|tonight)\b")


def has_number(text: str) -> bool:
    return bool(_NUMBER.search(text))


def in_digits(text: str) -> str:
    """Rewrite "two hundred and eight" as 208, and "85 thousand" as 85000."""
    text = _SCALED.sub(lambda match: format(Decimal(match[1]).scaleb(_SCALES[match[2].strip()]), "f"), text)
    text = _RUN.sub(_run_in_digits, text)
    return _AND_A_HALF.sub(r"\1.5", text) if "half" in text else text


def _run_in_digits(run: re.Match[str]) -> str:
    if run[0] == "one" and _PRONOUN.search(run.string[max(0, run.start() - 9) : run.start()]):
        return run[0]
    parts = alpha2digit(run[0].replace(",", ""), "en", 0).split()
    is_year = len(parts) == 2 and parts[0] in ("18", "19", "20") and len(parts[1]) == 2
    is_code = len(run[0].split()) > 2 and all(len(part.lstrip("0")) <= 1 for part in parts)
    return ("" if is_year or is_code else " ").join(parts)


def ordinals_in_digits(text: str) -> str:
    """Rewrite "the ninth of April" as "the 9th of april"."""
    return _ORDINAL.sub(lambda word: str(alpha2digit(word[0], "en", 0)), text)


def times_in_digits(text: str) -> str:
    """Rewrite "half past three in the afternoon" as 3:30pm, in a text whose numbers are in digits."""
    # Looking for a word first is many times quicker than trying a pattern at every character.
    text = _PAST.sub(_clock, text) if " past " in text or "quarter to " in text else text
    text = _SPOKEN.sub(lambda match: f"{match[1] or match[3]}:{match[2] or match[4]:0>2}", text)
    return _DAY_PART.sub(_half_day, text) if any(map(text.__contains__, _DAY_PARTS)) else text


def _clock(match: re.Match[str]) -> str:
    if match[3]:
        return f"{int(match[3]) - 1 or 12}:45"
    return f"{match[2]}:{ {'half': '30', 'quarter': '15'}.get(match[1], match[1]):0>2}"


def _half_day(match: re.Match[str]) -> str:
    """Only a time takes am or pm: "61 in the morning" is a temperature."""
    before = match.string[max(0, match.start() - 6) : match.start()]
    is_time = "o'clock" in match[0] or re.search(r"(?::\d\d|\bat (?:\d|1[0-2]))\Z", before)
    return (("am" if match[1] == "morning" else "pm") + match[0]) if is_time else match[0]
