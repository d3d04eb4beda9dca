"""Choosing what to train on next. A group of rollouts that all pass, or all fail, teaches nothing."""

from collections import deque
from collections.abc import Iterable

from sandbox.checks.verdict import Verdict
from sandbox.errors import InputError

__all__ = ["Curriculum"]


class Curriculum:
    """Recent pass rates by level and template, from the verdicts that it is given.

    Args:
        suite: The suite whose filters it returns.
        window: How many of the latest verdicts count, for each level and template.
    """

    def __init__(self, suite: str = "generated/train", *, window: int = 32) -> None:
        if not (isinstance(window, int) and window >= 2):
            raise InputError(f"window is a number of verdicts, 2 or more, not {window!r}.")
        if "difficulty=" in suite or "template=" in suite:
            raise InputError(f'A curriculum picks the difficulty and the template itself. Take them out of "{suite}".')
        self._start, self._window = suite + ("&" if "?" in suite else "?"), window
        self._passes: dict[str, deque[bool]] = {}

    def record(self, verdicts: Iterable[Verdict]) -> None:
        """Count each verdict for its level, and for each of its templates at that level."""
        for verdict in verdicts:
            if "difficulty" not in verdict.labels:
                raise InputError(f"{verdict.episode} has no difficulty. A curriculum is for generated episodes.")
            for level in verdict.labels["difficulty"]:
                templates = (f"&template={name}" for name in dict.fromkeys(verdict.labels.get("template", ())))
                for template in ("", *templates):
                    suite = f"{self._start}difficulty={level}{template}"
                    self._passes.setdefault(suite, deque(maxlen=self._window)).append(verdict.passed)

    @property
    def rates(self) -> dict[str, float]:
        """The pass rate of each level and template that has been seen, under its name as a suite."""
        return {suite: sum(passes) / len(passes) for suite, passes in sorted(self._passes.items())}

    def suites(self) -> list[str]:
        """Return those whose pass rate is neither 0 nor 1, the nearest to a half first."""
        mixed = {suite: abs(rate - 0.5) for suite, rate in self.rates.items() if 0 < rate < 1}
        return sorted(mixed, key=mixed.__getitem__)
