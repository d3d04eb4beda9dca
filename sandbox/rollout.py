"""One episode being played. This is the only loop: the env, replay, scoring, MCP and trainers are faces over it."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

from sandbox import limits
from sandbox.calls import Call, Json, Message, Reply, Result, failed
from sandbox.checks.check import Check
from sandbox.checks.referee import Referee, RefereedEpisode
from sandbox.checks.rewards import Tally
from sandbox.checks.running import Judgement, run_checks
from sandbox.checks.verdict import Failure, Step, Trace, TurnVerdict, Verdict
from sandbox.conversation import Said, conversation_record
from sandbox.episode.base import Episode, Turn
from sandbox.episode.toolset import Toolset
from sandbox.errors import InputError
from sandbox.formats import assistant_message, broken_ids
from sandbox.perturb import Disguise, disguise, fault
from sandbox.settings import Settings as Settings
from sandbox.users.user import Answer, Cue, Recorded, fork_user, response
from sandbox.views.turn import TurnView
from sandbox.world.world import World

_OVER_BUDGET = failed("budget_exceeded", "This turn has used all of its calls, so this one was not run.")


class Rollout:
    """A world, a user and a list of checks. The same episode, settings, seed and actions always give the same bytes.

    Args:
        referee: Another than the episode's own.
        recorded: What a user and judges said when this was first played. They are not asked again.
    """

    # Defaults live on the class, so that a reset and a fork copy only what has changed.
    done = truncated = passed = False
    user: Any = None
    """This rollout's own copy of the user, unless that is the episode's."""
    said = Said()
    _recorded: Sequence[Judgement] = ()
    _disguise: Disguise | None = None
    _openings: tuple[str, ...] = ()
    _lapses: tuple[Failure, ...] = ()
    _before: World
    _view: TurnView | None = None
    _final: float | None = None
    _ids = 0
    _partial = 0.0
    _tally, _tallied = Tally(), 0

    def __init__(
        self,
        episode: Episode,
        settings: Settings = Settings(),
        seed: int = 0,
        *,
        referee: Referee | None = None,
        recorded: Said | None = None,
    ) -> None:
        self.episode, self.settings, self.seed = episode, settings, seed
        self.turns = episode.turns(settings.rules)
        self.world = episode.world()
        self.trace = Trace()
        self.fresh = True
        """Whether the latest messages start a new conversation."""
        self._referee = referee or referee_for(episode, settings.rules)
        if settings.replies == "marked":
            self.turns = self._referee.require_marks(self.turns)
        self._checks: Sequence[Check] = (*self._referee.checks, *episode.checks, *settings.checks)
        if recorded:
            self._recorded = recorded.judgements
        if recorded and recorded.user:
            self.user = Recorded(recorded.user)
        elif settings.user is not None:
            self.user = fork_user(settings.user)
        if settings.noise != "clean" or settings.distractors:
            self._disguise = disguise(self.turns, settings.noise, settings.distractors, f"{seed}/{episode.id}")
        self._verdicts: list[TurnVerdict] = []
        self._open_turn()

    @property
    def turn(self) -> Turn:
        return self.turns[self.trace.turn]

    @property
    def progress(self) -> float:
        """A score that ends at 1 only on a pass."""
        return (self._totals().progress.earned + self._partial) / len(self.turns)

    @property
    def score(self) -> float:
        """The reward so far."""
        reward = self.settings.reward
        if reward == "outcome":
            return 1.0 if self.passed else 0.0
        if isinstance(reward, str):
            return self.progress if reward == "progress" else self._totals().shaped(len(self.turns), passed=self.passed)
        if self.done and self._final is None:
            if not isinstance(paid := reward(self.verdict()), Real) or paid != paid:
                raise TypeError(f"A reward function returns a number, not {paid!r}.")
            self._final = float(paid)
        return self._final or 0.0

    @property
    def settled(self) -> float:
        """The reward so far, less what `progress` has advanced for the turn that is still open."""
        return self.score - self._partial / len(self.turns)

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
            user_lapses=self._lapses,
        )

    def messages(self) -> list[Message]:
        """Return the whole conversation in OpenAI's chat shape."""
        return [message for _, message in self.transcript()]

    def chat(self) -> list[Message]:
        """Return the messages since the last turn that started afresh."""
        start = max(
            (at for at, turn in enumerate(self.turns[: self.trace.turn + 1]) if turn.new_conversation), default=0
        )
        return [message for turn, message in self.transcript() if turn >= start]

    def conversation(self) -> dict[str, Json]:
        """Return the record that `score` grades again and fine-tuning libraries read."""
        played = {**self.settings.stored(), "seed": self.seed}
        return conversation_record(self.episode.id, played, self.messages(), self.tools.copy(), self.passed, self.said)

    def transcript(self, turns: int | None = None) -> Iterator[tuple[int, Message]]:
        """Yield each message with the index of its turn. `turns` is how many have been opened, if not all so far."""
        opened = issued = 0
        for step in (*self.trace.steps, None):
            while opened <= (step.turn if step else self.trace.turn if turns is None else turns - 1):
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
        twin._verdicts = self._verdicts.copy()
        if self.user is not None:
            twin.user = fork_user(self.user)
        return twin

    def __reduce__(self) -> Any:
        """Pickle the actions, not the state: replaying them is exact, and asks nothing of apps' own objects."""
        replies = [step.reply for step in self.trace.steps]
        return _replayed, (self.episode, self.settings, self.seed, self.said, replies), {"user": self.user}

    def _totals(self) -> Tally:
        """Add up the turns only when asked, which the outcome reward never does."""
        for verdict in self._verdicts[self._tallied :]:
            self._tallied += 1
            self._tally = self._tally.after(verdict, last=self._tallied == len(self.turns))
        return self._tally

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
            answer = self._hear(reply.text)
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
            if (skipped := self._referee.skip_turns(trace)) is not None:
                self.turns = [*self.turns[: index + 1], *self.turns[index + 1 + skipped :]]
            return self._close_turn(truncated=skipped is None) or messages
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
            self.turns, turn = [*self.turns[:index], briefed, *self.turns[index + 1 :]], briefed
        self.tools = self.offered(index)
        self._budget = self._referee.budget(index)
        self.world.begin_turn(turn.now, turn.events)
        if self._checks or self._recorded:
            self._before = self.world.fork()
        if self.user is not None:
            words = turn.messages and self._ask(Cue(self._heard(index), Answer(turn.messages[-1]["content"]), True, 0))
            self._openings += (words.text if words else "",)

    def _hear(self, text: str) -> Answer | None:
        """Return what the user says to a reply without calls, or None if the turn ends with it."""
        trace = self.trace
        if trace.taken - trace.spent >= limits.TURN_EXCHANGES:
            return None
        scripted = self._referee.hear(text, trace)
        if self.user is None or (withheld := self._referee.withheld(trace)) is None:
            return scripted
        messages = [*self._heard(trace.turn + 1), {"role": "assistant", "content": text}]
        return self._ask(Cue(messages, scripted, False, 0, *withheld))

    def _ask(self, cue: Cue) -> Answer | None:
        from sandbox.text.mentions import held, leaves  # slow to import

        calls = (call for turn in self.turns for step in turn.gold if not isinstance(step, str) for call in step)
        values = held(cue.scripted.text, leaves([call.arguments for call in calls])) if cue.scripted else ()
        answer = response(self.user, replace(cue, turn=self.trace.turn + 1, seed=self.seed, values=values))
        self.said = self.said._replace(user=(*self.said.user, answer))
        if answer and answer.lapse:
            kind, _, cause = answer.lapse.partition(": ")
            self._lapses += (Failure(self.trace.turn + 1, kind, cause),)
        return answer

    def _heard(self, turns: int) -> list[Message]:
        """Return what the user and the agent said to each other in the first so many turns."""
        spoken = (message for turn, message in self.transcript(turns) if message["role"] in ("user", "assistant"))
        return [{"role": each["role"], "content": each["content"]} for each in spoken if each.get("content")]

    def _graded(self) -> TurnVerdict:
        trace = self.trace
        if not (self._checks or self._recorded):
            return self._referee.grade(trace, self.world)
        opening = "\n".join(each["content"] for each in self.opening(trace.turn) if each["role"] == "user")
        view = TurnView(opening, trace.played(), self._before, self.world.fork(), self._view, self.turn.gold)
        try:
            failures, not_graded, judgements = run_checks(self._checks, view, self._recorded)
        except BaseException as bug:
            if not trace.steps[-1].shown:
                reply = self._take_back()
                bug.add_note(f"The turn is still open, so the reply can be sent again: {reply.calls or reply.text!r}")
            raise
        self._view, self.said = view, self.said._replace(judgements=(*self.said.judgements, *judgements))
        verdict = self._referee.grade(trace, self.world)._replace(not_graded=not_graded)
        if not failures:
            return verdict
        harmed = verdict.harmed or any(each.kind == "policy" for each in failures)
        return verdict._replace(failures=(*verdict.failures, *failures), credit=0.0, nearness=0.0, harmed=harmed)

    def _take_back(self) -> Reply:
        """Undo the reply that was to end this turn, and the user's letting it end."""
        step = self.trace.steps.pop()
        self._ids -= len(step.calls)
        self.trace.taken -= self.turn.executed
        if self.said.user[-1:] == (None,):
            self.said = self.said._replace(user=self.said.user[:-1])
        return step.reply

    def _close_turn(self, *, truncated: bool = False) -> list[Message]:
        trace, verdict = self.trace, self._graded()
        self.truncated = truncated
        self._verdicts.append(verdict)
        last = trace.turn + 1 == len(self.turns)
        self._partial = 0.0
        if last or self.truncated or (verdict.failures and self.settings.stop_on_failure):
            self.done, self.passed = True, last and not any(each.failures for each in self._verdicts)
            return []
        trace.turn += 1
        trace.start, trace.taken, trace.spent = len(trace.steps), 0, 0
        self._open_turn()
        self.fresh = self.turn.new_conversation
        return self.opening(trace.turn)


def referee_for(episode: Episode, rules: str) -> Referee:
    if isinstance(episode, RefereedEpisode):
        return episode.referee(rules)
    # Our own checks and the reader of replies take long to import, and a benchmark needs neither.
    from sandbox.checks import gold_referee
    from sandbox.episode import scripted

    if isinstance(episode, scripted.ScriptedEpisode):
        return gold_referee.GoldReferee(episode)
    raise InputError(f"{episode!r} has no gold to grade by. Episodes come from sandbox.load, which takes dicts too.")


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


def _replayed(episode: Episode, settings: Settings, seed: int, said: Said, replies: Sequence[Reply]) -> Rollout:
    rollout = Rollout(episode, settings, seed, recorded=said)
    for reply in replies:
        rollout.fresh = False
        rollout._advance(reply)
    return rollout
