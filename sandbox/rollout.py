"""One episode being played. This is the only loop: the env, replay, scoring, MCP and trainers are faces over it."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sandbox.calls import Call, Json, Message, Reply, Result, failed
from sandbox.checks.referee import Referee, RefereedEpisode
from sandbox.checks.rules import FiveRules
from sandbox.checks.verdict import Failure, Step, Trace, TurnVerdict, Verdict
from sandbox.episode.base import Episode, Turn
from sandbox.episode.toolset import Toolset
from sandbox.errors import InputError
from sandbox.formats import assistant_message, broken_ids
from sandbox.perturb import NOISE_LEVELS, Disguise, disguise, fault
from sandbox.users.user import SCRIPTED, Answer, User

CONVERSATION_FORMAT = 1
_OVER_BUDGET = failed("budget_exceeded", "This turn has used all of its calls, so this one was not run.")


@dataclass(frozen=True)
class Settings:
    """How episodes are played and paid."""

    reward: str = "outcome"
    rules: str = "official"
    noise: str = "clean"
    faults: float = 0.0
    distractors: int = 0
    stop_on_failure: bool = False

    def __post_init__(self) -> None:
        choices = {"reward": ("outcome", "progress"), "rules": ("official", "strict"), "noise": NOISE_LEVELS}
        for name, allowed in choices.items():
            if getattr(self, name) not in allowed:
                raise InputError(f"{name} is one of {', '.join(allowed)}, not {getattr(self, name)!r}.")
        if not (isinstance(self.faults, int | float) and 0 <= self.faults <= 1):
            raise InputError(f"faults is the chance that a step fails, from 0 to 1, not {self.faults!r}.")
        if not (isinstance(self.distractors, int) and self.distractors >= 0):
            raise InputError(f"distractors is a number of tools, 0 or more, not {self.distractors!r}.")


class Rollout:
    """The same episode, settings, seed and actions always give the same bytes."""

    def __init__(
        self,
        episode: Episode,
        settings: Settings = Settings(),
        seed: int = 0,
        *,
        user: User = SCRIPTED,
        referee: Referee | None = None,
    ) -> None:
        self.episode, self.settings, self.seed, self._user = episode, settings, seed, user
        self.turns = episode.turns(settings.rules)
        self.world = episode.world()
        self.trace = Trace()
        self.done = self.truncated = False
        self.fresh = True
        """Whether the latest messages start a new conversation."""
        self._referee = referee or referee_for(episode, settings.rules)
        self._disguise: Disguise | None = None
        if settings.noise != "clean" or settings.distractors:
            self._disguise = disguise(self.turns, settings.noise, settings.distractors, f"{seed}/{episode.id}")
        self._verdicts: list[TurnVerdict] = []
        self._openings: list[str] = []
        self._ids = self._held = 0
        self._earned = self._partial = 0.0
        self._failed = self._lapsed = False
        self._open_turn()

    @property
    def turn(self) -> Turn:
        return self.turns[self.trace.turn]

    @property
    def passed(self) -> bool:
        return self.done and not self._failed and len(self._verdicts) == len(self.turns)

    @property
    def progress(self) -> float:
        """A score that ends at 1 only on a pass."""
        return (self._earned + self._partial) / len(self.turns)

    @property
    def score(self) -> float:
        """The reward so far."""
        return self.progress if self.settings.reward == "progress" else float(self.passed)

    def opening(self, turn: int = 0) -> list[Message]:
        """Return the messages that opened a turn."""
        # A role and a text need no deep copy.
        messages = [each.copy() if len(each) == 2 else copy.deepcopy(each) for each in self.turns[turn].messages]
        if self._openings and messages:
            messages[-1]["content"] = self._openings[turn]
        return messages

    def step(self, action: object) -> list[Message]:
        """Take one action and return the new messages. Nothing that an agent sends makes this raise."""
        self.fresh = False
        return [] if self.done else self._advance(self._referee.read(action, self.tools))

    def gold(self) -> Json:
        """Return gold's next action, for an agent that has followed gold through this turn."""
        steps = self.turn.gold
        step = steps[self.trace.taken] if self.trace.taken < len(steps) else ""
        if isinstance(step, str):
            return step
        calls = [{"name": call.name, "arguments": copy.deepcopy(call.arguments)} for call in self.as_offered(step)]
        return calls[0] if len(calls) == 1 else calls

    def follow_gold(self) -> "Rollout":
        """Play gold to the end."""
        while not self.done:
            self.step(self.gold())
        return self

    def as_offered(self, calls: Sequence[Call]) -> Sequence[Call]:
        """Return calls as they are written under this rollout's noise."""
        return [self._disguise.outward(call) for call in calls] if self._disguise else calls

    def offered(self, turn: int) -> Toolset:
        tools = self.turns[turn].tools
        return self._disguise.tools(tools) if self._disguise else tools

    def verdict(self) -> Verdict:
        failures: Sequence[Failure] = [failure for turn in self._verdicts for failure in turn.failures]
        if len(self._verdicts) < len(self.turns):
            failures = self._referee.unfinished(self.trace, failures)
        answers = [step.answer for step in self.trace.steps if step.answer and step.answer.slots]
        return Verdict(
            episode=self.episode.id,
            passed=self.passed,
            failures=tuple(failures),
            turns=tuple(self._verdicts),
            total_turns=len(self.turns),
            progress=self.progress,
            questions=len(answers),
            questions_on_target=sum(answer.on_target for answer in answers),
            suite=self.episode.suite,
            labels=self.episode.labels,
        )

    def messages(self) -> list[Message]:
        """Return the whole conversation in OpenAI's chat shape."""
        return [message for _, message in self.transcript()]

    def conversation(self) -> dict[str, Json]:
        """Return the record that `score` grades again and fine-tuning libraries read."""
        settings = self.settings
        return {
            "format": CONVERSATION_FORMAT,
            "episode": self.episode.id,
            "seed": self.seed,
            "noise": settings.noise,
            "faults": float(settings.faults),
            "rules": settings.rules,
            **({"distractors": settings.distractors} if settings.distractors else {}),
            "messages": self.messages(),
            "tools": self.tools.copy(),
            "passed": self.passed,
        }

    def transcript(self) -> Iterator[tuple[int, Message]]:
        """Yield each message with the index of its turn."""
        opened = issued = 0
        for step in (*self.trace.steps, None):
            while opened <= (step.turn if step else self.trace.turn):
                yield from ((opened, message) for message in self.opening(opened))
                opened += 1
            if step:
                ids = _call_ids(step.reply, issued)
                issued += len(ids)
                yield step.turn, assistant_message(step.reply, ids[: len(step.reply.calls)])
                yield from ((step.turn, message) for message in _responses(step, ids))

    def fork(self) -> "Rollout":
        """Return a rollout that is independent from here on."""
        twin = object.__new__(Rollout)
        twin.__dict__.update(self.__dict__)
        twin.world, twin.trace, twin._referee = self.world.fork(), self.trace.fork(), self._referee.fork()
        twin._verdicts, twin._openings = self._verdicts.copy(), self._openings.copy()
        if self._user is not SCRIPTED:
            twin._user = copy.copy(self._user)
        return twin

    def __reduce__(self) -> Any:
        """Pickle the actions, not the state: replaying them is exact, and asks nothing of apps' own objects."""
        steps = [(step.reply, step.answer) for step in self.trace.steps]
        return _replayed, (self.episode, self.settings, self.seed, self._user, self._openings, steps)

    def _advance(self, reply: Reply) -> list[Message]:
        trace = self.trace
        index = trace.turn
        turn = self.turns[index]
        ids = _call_ids(reply, self._ids)
        self._ids += len(ids)
        if not turn.executed:
            calls = tuple(self._disguise.inward(call)[0] for call in reply.calls) if self._disguise else reply.calls
            trace.steps.append(Step(index, reply, calls))
            return self._close_turn()
        if not ids:
            answer = self._referee.hear(reply.text, trace, self.world, self._user)
            trace.taken += 1
            trace.steps.append(Step(index, reply, answer=answer))
            return _responses(trace.steps[-1], ids) if answer else self._close_turn()
        if reply.error is not None:
            trace.spent += 1
            trace.steps.append(Step(index, reply, shown=(failed("malformed_action", reply.error),) * len(ids)))
        elif self.settings.faults and (trouble := self._fault()):
            trace.steps.append(Step(index, reply, shown=(trouble,) * len(ids)))
            return _responses(trace.steps[-1], ids)
        else:
            self._execute(reply, turn)
        trace.taken += 1
        messages = _responses(trace.steps[-1], ids)
        if trace.spent > self._budget or self._referee.halts(trace):
            self.truncated = True
            self._close_turn()
        elif self.settings.reward == "progress":
            self._partial = self._referee.partial(trace, self.world)
        return messages

    def _execute(self, reply: Reply, turn: Turn) -> None:
        trace, disguised = self.trace, self._disguise
        calls: list[Call] = []
        results: list[Result] = []
        try:
            for sent in reply.calls:
                call, result = disguised.inward(sent, self.tools) if disguised else (sent, None)
                if trace.spent >= self._budget:
                    result = _OVER_BUDGET
                results.append(result or self._referee.run(call, turn, self.world))
                calls.append(call)
                trace.spent += 1
        except BaseException:
            # An app's bug. Its call was undone, but those before it stand, and the trace must say so.
            if calls:
                self._record(Reply(reply.calls[: len(calls)], reply.text), calls, results)
            self._ids -= len(reply.calls) - len(calls)
            raise
        self._record(reply, calls, results)

    def _record(self, reply: Reply, calls: list[Call], results: list[Result]) -> None:
        shown = true = tuple(results)
        if self._disguise:
            shown = tuple(map(self._disguise.reword, calls, results))
        self.trace.steps.append(
            Step(self.trace.turn, reply, tuple(calls) if self._disguise else reply.calls, true, shown)
        )

    def _fault(self) -> Result | None:
        steps = self.trace.steps
        streak = sum(bool(step.reply.calls and not step.calls) for step in steps[-2:])
        return None if streak == 2 else fault(self.settings.faults, f"{self.seed}/{self.episode.id}/{len(steps)}")

    def _open_turn(self) -> None:
        index = self.trace.turn
        turn = self.turns[index]
        if turn.new_conversation and (briefed := self._referee.brief(turn, self.world)) is not turn:
            self.turns = [*self.turns[:index], briefed, *self.turns[index + 1 :]]
        self.tools = self.offered(index)
        self._budget = self._referee.budget(index)
        if turn.now is not None:
            self.world.now = turn.now
        if self._user is not SCRIPTED:
            self._openings.append(self._user.open(turn.messages[-1]["content"]) if turn.messages else "")

    def _close_turn(self) -> list[Message]:
        trace = self.trace
        if trace.spent > self._budget:
            cause = f"{trace.spent} calls were made, and the turn allows {self._budget}"
            verdict = TurnVerdict((Failure(trace.turn + 1, "budget", cause),))
        else:
            verdict = self._referee.check(trace, self.world)
        self._verdicts.append(verdict)
        self._pay(verdict)
        last = trace.turn + 1 == len(self.turns)
        if last or self.truncated or (verdict.failures and self.settings.stop_on_failure):
            self.done = True
            if last and not self._lapsed:
                self._earned += self._held
            return []
        trace.turn += 1
        trace.start, trace.taken, trace.spent = len(trace.steps), 0, 0
        self._open_turn()
        self.fresh = self.turn.new_conversation
        return self.opening(trace.turn)

    def _pay(self, verdict: TurnVerdict) -> None:
        """Credit a turn. One that words alone pass shares the fate of the next that needs calls, or of the last."""
        self._partial = 0.0
        self._failed |= bool(verdict.failures)
        credit = float(not verdict.failures) if verdict.credit is None else verdict.credit
        if verdict.needs_calls:
            self._lapsed = credit < 1
            self._earned += credit if self._lapsed else 1 + self._held
            self._held = 0
        else:
            self._held += credit == 1


def referee_for(episode: Episode, rules: str) -> Referee:
    return episode.referee(rules) if isinstance(episode, RefereedEpisode) else FiveRules(episode)


def _call_ids(reply: Reply, issued: int) -> Sequence[str]:
    """Return the ids that must be answered: the agent's own, or else the next in the conversation."""
    if reply.error is not None:
        return broken_ids(reply) or (f"call_{issued}",)
    if len(reply.calls) < 2:  # nearly every step, and worth sparing a loop
        return (reply.calls[0].id or f"call_{issued}",) if reply.calls else ()
    return [call.id or f"call_{number}" for number, call in enumerate(reply.calls, issued)]


def _responses(step: Step, ids: Sequence[str]) -> list[Message]:
    if len(ids) == len(step.shown) == 1:
        return [{"role": "tool", "tool_call_id": ids[0], "content": step.shown[0].content}]
    if step.answer:
        return [{"role": "user", "content": step.answer.text}]
    return [
        {"role": "tool", "tool_call_id": ids[at], "content": result.content} for at, result in enumerate(step.shown)
    ]


class _Recorded:
    """Says again what a user of someone's own said, so that unpickling does not ask it twice."""

    def __init__(self, openings: Sequence[str]) -> None:
        self._openings = iter(openings)
        self.said: Answer | None = None
        """What the user said to the step that is being replayed."""

    def open(self, scripted: str) -> str:
        return next(self._openings)

    def answer(self, question: str, withheld: object, exchange: object) -> Answer:
        assert self.said
        return self.said

    def confirm(self, question: str) -> str | None:
        return self.said.text if self.said else None


def _replayed(
    episode: Episode,
    settings: Settings,
    seed: int,
    user: User,
    openings: Sequence[str],
    steps: Sequence[tuple[Reply, Answer | None]],
) -> Rollout:
    recorded = _Recorded(openings)
    rollout = Rollout(episode, settings, seed, user=user if user is SCRIPTED else recorded)
    for reply, answer in steps:
        recorded.said, rollout.fresh = answer, False
        rollout._advance(reply)
    rollout._user = user
    return rollout
