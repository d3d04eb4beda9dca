"""An episode played in token ids, for any trainer."""

import copy
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self

from sandbox.env import Observation, ToolsEnv
from sandbox.episode.base import Episode
from sandbox.errors import InputError
from sandbox.formats import parse
from sandbox.integrations.chat import Chat
from sandbox.integrations.stopping import stopped_reward

__all__ = ["Chat", "Generated", "Segment", "Span", "TokenRollout", "play"]

MAX_LENGTH = 32768


class Generated(NamedTuple):
    """One reply as it was sampled, its stop token included."""

    ids: Sequence[int]
    logprobs: Sequence[float] | None = None


class Span(NamedTuple):
    """One reply: `completion_ids[start:end]` of its segment."""

    start: int
    end: int
    turn: int
    """From 1."""
    reward: float = 0.0
    """What the env paid for it. If the rollout stops early, the last reply also settles the open turn."""


@dataclass(frozen=True)
class Segment:
    """One sequence to train on. Each generated token follows exactly the ids that it was sampled after."""

    prompt_ids: tuple[int, ...]
    completion_ids: tuple[int, ...] = ()
    mask: tuple[int, ...] = ()
    """For each completion id, 1 if the model generated it."""
    logprobs: tuple[float, ...] | None = ()
    """For each completion id, and 0 where the mask is. None if a reply came without them."""
    spans: tuple[Span, ...] = ()


class TokenRollout:
    """Sample a reply after `context` and give it to `step`, until `done`.

    Args:
        env: What to play. It is forked, so one env serves a whole batch.
        chat: The model's tokenizer and template.
        seed: Decides the noise, the faults and, if none is named, the episode. Without a seed, the rollout goes on
            from where the env is, and the chat so far is its prompt.
        episode: An episode or its id.
        max_length: The most tokens in a segment, prompt and completion together.
    """

    def __init__(
        self,
        env: ToolsEnv,
        chat: Chat,
        *,
        seed: int | None = None,
        episode: str | Episode | None = None,
        max_length: int = MAX_LENGTH,
    ) -> None:
        if max_length < 1:
            raise InputError(f"max_length is a number of tokens, 1 or more, not {max_length!r}.")
        self.env, self._chat, self.max_length = env.fork(), chat, max_length
        self.segments: list[Segment] = []
        self._continues = False
        self.reward = self._paid = 0.0
        """What the episode's finished turns have earned. One that is stopped midway earns nothing, but can cost."""
        self.ending: Literal["finished", "cut_off", "too_long"] | None = None
        self._start(self._go_on(episode) if seed is None else self._reset(seed, episode))
        self._turn = self.env._started().trace.turn + 1
        if len(self.context) >= max_length:
            self.ending = "too_long"
            size = f"{len(self.context)} tokens, and max_length is {max_length}"
            warnings.warn(f"{self.env.verdict().episode} cannot be played: its prompt has {size}.", stacklevel=2)

    @property
    def done(self) -> bool:
        return self.ending is not None

    @property
    def context(self) -> list[int]:
        """The ids to generate after."""
        return self._head + self._history

    def fork(self) -> Self:
        """Return a rollout with the same tokens and state, independent from here on."""
        twin = copy.copy(self)
        twin.env, twin.segments, twin._history = self.env.fork(), self.segments.copy(), self._history.copy()
        return twin

    def step(self, ids: Sequence[int], logprobs: Sequence[float] | None = None) -> None:
        """Take a reply. What follows its first stop token is padding; with no stop token it is cut off, and not run."""
        if self.done:
            raise InputError("This rollout is done, and takes no more replies.")
        if logprobs is not None and len(logprobs) != len(ids):
            raise InputError(f"A reply has {len(ids)} ids and {len(logprobs)} logprobs. Give one for each id.")
        context, stops = self.context, self._chat.stop_ids
        room = self.max_length - len(context)
        reply = [int(token) for token in ids[:room]]
        end = next((at + 1 for at, token in enumerate(reply) if token in stops), None)
        reply = reply[:end]
        if end is None:
            if reply:
                self._record(context, reply, logprobs)
            self._stop("too_long" if len(reply) == room else "cut_off")
            return
        text = self._chat.text(context, reply[:-1])
        stepped = self.env.step(text)  # first, so that a check's bug leaves no tokens that the env did not take
        self._record(context, reply, logprobs)
        self._follow(text, *stepped)

    def _reset(self, seed: int, episode: str | Episode | None) -> Observation:
        if (played := self.env._rollout) and played.trace.steps and not played.done:
            cause = f"The env is midway through {played.episode.id}, and a seed starts afresh"
            warnings.warn(f"{cause}. Leave the seed out to go on from there.", stacklevel=3)
        return self.env.reset(seed=seed, options=None if episode is None else {"episode": episode})[0]

    def _go_on(self, episode: str | Episode | None) -> Observation:
        played = self.env._rollout
        if episode is not None or played is None or played.done:
            raise InputError("Give a seed to start an episode. Without one, the env must have an episode under way.")
        self._paid, self.reward = played.score, _rounded(played.settled)
        return {"messages": played.chat(), "tools": played.tools.copy()}

    def _record(self, context: list[int], reply: list[int], logprobs: Sequence[float] | None) -> None:
        segment = self.segments.pop() if self._continues else Segment(tuple(context))
        said = context[len(segment.prompt_ids) + len(segment.completion_ids) :]
        known = None
        if logprobs is not None and segment.logprobs is not None:
            known = (*segment.logprobs, *[0.0] * len(said), *logprobs[: len(reply)])
        completion, mask = (
            (*segment.completion_ids, *said, *reply),
            (*segment.mask, *[0] * len(said), *[1] * len(reply)),
        )
        spans = (*segment.spans, Span(len(completion) - len(reply), len(completion), self._turn))
        self.segments.append(Segment(segment.prompt_ids, completion, mask, known, spans))
        self._history += reply
        self._continues = True

    def _follow(
        self, text: str, observation: Observation, paid: float, terminated: bool, truncated: bool, info: dict[str, Any]
    ) -> None:
        self._pay(paid)
        if terminated or truncated or info["turn"] != self._turn:
            self._turn, self.reward = info["turn"], _rounded(self._paid)
        if terminated or truncated:
            self.ending = "finished"
            return
        if info["new_conversation"]:
            self._start(observation)
        else:
            self._hear(text, observation)
        if len(self.context) >= self.max_length:
            self._stop("too_long")

    def _pay(self, paid: float) -> None:
        self._paid += paid
        if paid and self.segments:
            *earlier, last = self.segments[-1].spans
            spans = (*earlier, last._replace(reward=_rounded(last.reward + paid)))
            self.segments[-1] = replace(self.segments[-1], spans=spans)

    def _stop(self, ending: Literal["cut_off", "too_long"]) -> None:
        self.ending, self.reward = ending, _rounded(stopped_reward(self.env, self.reward))
        self._pay(self.reward - self._paid)

    def _start(self, observation: Observation) -> None:
        self._opening, self._tools = observation["messages"], list(observation["tools"])
        self._head = self._chat.opening(self._opening, self._tools)
        self._history: list[int] = []
        self._continues = False

    def _hear(self, text: str, observation: Observation) -> None:
        called = [call.name for call in parse(text, self._tools).calls]
        if observation["tools"] != self._tools:
            # Templates list the tools at the top, so what follows has another prefix and is another segment.
            self._tools = list(observation["tools"])
            self._head, self._continues = self._chat.opening(self._opening, self._tools), False
        self._history += self._chat.between(self._opening, called, observation["messages"], self._tools)


def one_segment(segments: Sequence[Segment], turn: int, stop: int) -> Segment:
    """Take the segments in turn. A rollout that could not start has none, and gets a token that is not trained on."""
    return segments[turn % len(segments)] if segments else Segment((stop,), (stop,), (0,), (0.0,))


def _rounded(reward: float) -> float:
    """The sum of a progress score's changes can miss the score by a rounding error."""
    return round(reward, 12) + 0.0


def play(rollouts: Sequence[TokenRollout], generate: Callable[[list[list[int]]], Sequence[Generated]]) -> None:
    """Play rollouts to their ends. `generate` gets the contexts of all that are unfinished, and gives a reply each."""
    while active := [rollout for rollout in rollouts if not rollout.done]:
        replies = generate([rollout.context for rollout in active])
        if len(replies) != len(active):
            raise InputError(f"generate was given {len(active)} contexts and returned {len(replies)} replies.")
        for rollout, reply in zip(active, replies, strict=True):
            rollout.step(reply.ids, reply.logprobs)
