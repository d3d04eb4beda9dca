"""How episodes are played and paid: the one value that every face hands to a rollout."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from sandbox.calls import Json
from sandbox.checks.check import Check, check
from sandbox.checks.verdict import Verdict
from sandbox.errors import InputError
from sandbox.hosting.named import imported
from sandbox.perturb import NOISE_LEVELS
from sandbox.users.user import AnyUser, require_user

Reward = str | Callable[[Verdict], float]
_CHOICES = {
    "reward": ("outcome", "progress", "shaped"),
    "rules": ("official", "strict"),
    "noise": NOISE_LEVELS,
    "replies": ("prose", "marked"),
}
_ALWAYS_STORED = ("reward", "rules", "noise", "faults", "distractors", "stop_on_failure")


@dataclass(frozen=True)
class Settings:
    """`sandbox.make` describes each of these."""

    reward: Reward = "outcome"
    rules: str = "official"
    noise: str = "clean"
    faults: float = 0.0
    distractors: int = 0
    stop_on_failure: bool = False
    checks: Iterable[Any] = ()
    """Functions are taken too, and are made checks."""
    user: AnyUser | str | None = field(default=None, hash=False)
    """The `MODULE:NAME` of an instance or a class is taken too."""
    replies: str = "prose"

    def __post_init__(self) -> None:
        for name, allowed in _CHOICES.items():
            value = getattr(self, name)
            if value not in allowed and not (name == "reward" and callable(value)):
                raise InputError(f"{name} is one of {', '.join(allowed)}, not {value!r}.")
        if not (isinstance(self.faults, int | float) and 0 <= self.faults <= 1):
            raise InputError(f"faults is the chance that a step fails, from 0 to 1, not {self.faults!r}.")
        if not (isinstance(self.distractors, int) and self.distractors >= 0):
            raise InputError(f"distractors is a number of tools, 0 or more, not {self.distractors!r}.")
        if self.checks != ():
            given = [self.checks] if callable(self.checks) or isinstance(self.checks, str) else self.checks
            if named := [each for each in given if not callable(each)]:
                raise InputError(f"a check is a function of a turn, not {named[0]!r}. Give a plugin file in `apps`.")
            object.__setattr__(self, "checks", tuple(map(check, given)))
        if isinstance(self.user, str):
            found = imported(self.user, "user", Path.cwd())
            object.__setattr__(self, "user", found() if isinstance(found, type) else found)
        if self.user is not None:
            require_user(self.user)

    def stored(self) -> dict[str, Json]:
        """Return the settings as a run keeps them: code by its name, and a newer setting only where it is set."""
        values = {each.name: (getattr(self, each.name), each.default) for each in fields(self)}
        return {
            name: _named(value) for name, (value, usual) in values.items() if value != usual or name in _ALWAYS_STORED
        }


def _named(value: object) -> Json:
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, tuple):
        return [_named(each) for each in value]
    name = value.name if isinstance(value, Check) else getattr(value, "__qualname__", type(value).__qualname__)
    return f"{name} ({asks})" if (asks := getattr(value, "asks", "")) else name
