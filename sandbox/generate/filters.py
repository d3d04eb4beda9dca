"""The filters after a suite's `?`, which narrow generated suites, `core` and files alike."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields

from sandbox.errors import InputError, suggest

DIFFICULTIES = ("tiny", "easy", "medium", "hard", "expert")


@dataclass(frozen=True)
class Filters:
    """What every episode must have, as it is written. An empty filter lets all through."""

    app: str = ""
    pattern: str = ""
    difficulty: str = ""
    template: str = ""
    only: str = ""
    turns: str = ""

    def __post_init__(self) -> None:
        if self.turns and not (re.fullmatch(r"[1-9][0-9]?(-[1-9][0-9]?)?", self.turns) and self.lengths):
            raise InputError(f'turns is a number or a range, such as 2 or 1-3, not "{self.turns}".')

    @classmethod
    def of(cls, options: Mapping[str, str], besides: Sequence[str] = ()) -> "Filters":
        for key in options:
            require("filter", key, [*besides, *(each.name for each in fields(cls))])
        return cls(**{key: value for key, value in options.items() if key not in besides})

    @property
    def given(self) -> dict[str, str]:
        return {key: value for key, value in vars(self).items() if value}

    @property
    def apps(self) -> list[str]:
        """The apps that `only` names."""
        return self.only.split("+") if self.only else []

    @property
    def lengths(self) -> range:
        """How many turns an episode may have."""
        ends = (self.turns or "1-999").split("-")
        return range(int(ends[0]), int(ends[-1]) + 1)

    def allow(self, apps: Iterable[str]) -> bool:
        return not self.only or set(apps) <= set(self.apps)


def read_options(pairs: Iterable[str]) -> dict[str, str]:
    options: dict[str, str] = {}
    for key, _, value in (pair.partition("=") for pair in pairs if pair):
        if not value or key in options:
            raise InputError(f'give the filter "{key}" once and with a value, as in generated/train?app=calendar.')
        options[key] = value
    return options


def require(what: str, value: str, known: Collection[str]) -> None:
    if value not in known:
        hint = suggest(value, known) or (f" Choose from {', '.join(known)}." if known else "")
        raise InputError(f'there is no {what} "{value}".{hint}')


def difficulty_of(calls: int, turns: int, patterns: int) -> str:
    effort = calls + turns + patterns
    return "easy" if effort <= 7 else "medium" if effort <= 13 else "hard"
