"""What grading reads, the trace, and what it gives, the verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sandbox.calls import Call, Json, Reply, Result
from sandbox.users.user import Answer


class Step(NamedTuple):
    """One action and what came of it."""

    turn: int
    reply: Reply
    """As the agent sent it, under the names on offer."""
    calls: tuple[Call, ...] = ()
    """Its calls under their true names. Empty if it was malformed or met an injected fault."""
    results: tuple[Result, ...] = ()
    """One for each of `calls`, in an executed turn."""
    shown: tuple[Result, ...] = ()
    """What the agent was told."""
    answer: Answer | None = None
    """What the user said to it, if that kept the turn open."""


class Trace:
    """A rollout's steps so far."""

    __slots__ = ("spent", "start", "steps", "taken", "turn")

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.turn = 0
        self.start = 0
        """Where the current turn's steps begin."""
        self.taken = 0
        """The current turn's steps, injected faults aside."""
        self.spent = 0
        """The current turn's calls, injected faults aside. A malformed action counts as one."""

    @property
    def current(self) -> list[Step]:
        return self.steps[self.start :]

    def fork(self) -> "Trace":
        twin = Trace()
        twin.steps = self.steps.copy()
        twin.turn, twin.start, twin.taken, twin.spent = self.turn, self.start, self.taken, self.spent
        return twin


class Failure(NamedTuple):
    turn: int
    """Counted from 1."""
    kind: str
    """`state`, `path`, `answer`, `restraint`, `budget` or `unfinished`, or a benchmark's own name for the error."""
    message: str


class TurnVerdict(NamedTuple):
    failures: tuple[Failure, ...] = ()
    credit: float | None = None
    """The progress that the turn earns, if not simply 1 for a pass and 0 for a failure. Below 1 for a failure."""
    needs_calls: bool = True
    """False where words alone pass. Such a turn earns progress only together with one that needs calls."""
    detail: Mapping[str, Json] | None = None
    """Whatever a benchmark's metrics need."""


@dataclass(frozen=True)
class Verdict:
    """How a rollout did. It has passed only when it is over and every turn passed."""

    episode: str
    passed: bool
    failures: tuple[Failure, ...]
    turns: tuple[TurnVerdict, ...] = field(default=(), repr=False)
    """Those that were played."""
    total_turns: int = field(default=0, repr=False)
    progress: float = 0.0
    questions: int = 0
    """How often the agent asked while a slot was withheld."""
    questions_on_target: int = 0
    suite: str = field(default="", repr=False)
    labels: Mapping[str, Sequence[str]] = field(default_factory=dict, repr=False)

    def __str__(self) -> str:
        lines = (f"  turn {failure.turn}, {failure.kind}: {failure.message}" for failure in self.failures)
        return "\n".join([f"{self.episode} {'passed' if self.passed else 'failed'}", *lines])
