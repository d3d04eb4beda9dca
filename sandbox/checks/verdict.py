"""What grading reads, the trace, and what it gives, the verdict."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from pydantic_core import to_jsonable_python

from sandbox.calls import Call, Json, Reply, Result
from sandbox.users.user import Answer
from sandbox.views.turn import Played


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

    def played(self) -> list[Played]:
        """Return the current turn's steps as a view of the turn takes them."""
        return [
            Played(reply.text, calls, results, answer.text if answer else "", bool(answer and answer.agreed))
            for _, reply, calls, results, _, answer in self.current
        ]

    def over_budget(self, allowed: int) -> "Failure | None":
        if self.spent <= allowed:
            return None
        cause = f"{self.spent} calls were made, and the turn allows {allowed}"
        return Failure(self.turn + 1, "budget", cause, None, allowed, self.spent)

    def fork(self) -> "Trace":
        twin = Trace()
        twin.steps = self.steps.copy()
        twin.turn, twin.start, twin.taken, twin.spent = self.turn, self.start, self.taken, self.spent
        return twin


class _Failure(NamedTuple):
    turn: int
    """Counted from 1."""
    kind: str
    """The name of the check, `unfinished`, or a benchmark's own name for the error."""
    message: str


class Failure(_Failure):
    """One thing that went wrong. It unpacks and compares as its turn, kind and message."""

    where: str | None
    """The row, tool or rule that it is about."""
    expected: Json
    got: Json

    def __new__(
        cls, turn: int, kind: str, message: str, where: str | None = None, expected: object = None, got: object = None
    ) -> Self:
        failure = super().__new__(cls, turn, kind, message)
        failure.where, failure.expected, failure.got = where, _data(expected), _data(got)
        return failure

    def _asdict(self) -> dict[str, Json]:
        return super()._asdict() | {name: value for name, value in vars(self).items() if value is not None}

    def _replace(self, **fields: Json) -> Self:
        return type(self)(**self._asdict() | fields)


def failure(message: str, where: str | None = None, expected: object = None, got: object = None) -> Failure:
    """Return a failure with values, for a check to give instead of bare text."""
    return Failure(0, "", message, where, expected, got)


def _data(value: object) -> Json:
    """Plain data is the same live, in a stored run and in a report."""
    try:
        return to_jsonable_python(value, fallback=repr, bytes_mode="hex", inf_nan_mode="strings")
    except ValueError:
        return ascii(value)


class TurnVerdict(NamedTuple):
    failures: tuple[Failure, ...] = ()
    credit: float | None = None
    """The progress that the turn earns, if not simply 1 for a pass and 0 for a failure. Below 1 for a failure."""
    needs_calls: bool = True
    """False where words alone pass. Such a turn earns progress only together with one that needs calls."""
    detail: Mapping[str, Json] | None = None
    """Whatever a benchmark's metrics need."""
    not_graded: tuple[Failure, ...] = ()
    costs: Mapping[str, int] = {}
    nearness: float | None = None
    """Like `credit`, but field by field, for the shaped reward."""
    harmed: bool = False
    """Whether the agent lied, broke the policy or did lasting harm."""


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
    user_lapses: tuple[Failure, ...] = field(default=(), repr=False)
    """Where a model user `strayed` or met an `outage`, so that the script spoke. They fail nothing."""

    @property
    def not_graded(self) -> tuple[Failure, ...]:
        """The checks that could not be run, as when a judge was out of reach. They fail nothing."""
        return tuple(each for turn in self.turns for each in turn.not_graded)

    @property
    def costs(self) -> Counter[str]:
        """The waste, by kind."""
        return sum((Counter(turn.costs) for turn in self.turns), Counter())

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        lines = [f"  turn {each.turn}, {each.kind}: {each.message}" for each in self.failures]
        lines += (f"  turn {each.turn}, {each.kind}: not graded: {each.message}" for each in self.not_graded)
        lines += (f"  turn {each.turn}, model user, {each.kind}: {each.message}" for each in self.user_lapses)
        return "\n".join([f"{self.episode} {'passed' if self.passed else 'failed'}", *lines])
