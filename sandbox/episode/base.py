"""What a rollout needs of an episode, whether it is one of ours or a benchmark's."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self, overload

from sandbox.calls import Call, Message
from sandbox.episode.toolset import Toolset
from sandbox.world.events import Event
from sandbox.world.world import Origin, World

GoldStep = tuple[Call, ...] | str
"""Calls made together, or words."""


@dataclass(frozen=True)
class Turn:
    """One request by the user, as the agent meets it."""

    messages: tuple[Message, ...]
    """What opens the turn, in OpenAI's chat shape, with text as `content`."""
    tools: Toolset
    gold: tuple[GoldStep, ...]
    """The steps that pass the turn, its closing words included."""
    executed: bool = True
    """False for a matched turn: nothing runs, and the agent's first action ends it."""
    new_conversation: bool = False
    """Whether `messages` replace the chat so far, rather than continue it."""
    now: datetime | None = None
    described: Toolset | None = None
    """The tools, where the prompt describes them instead of offering them."""
    events: Sequence[Event] = ()


class Episode(ABC):
    """A task of one or more turns. It never changes, is shared between envs and threads, and pickles."""

    id: str
    suite: str = ""
    """Such as `core` or `bfcl/multi_turn_base`."""
    labels: Mapping[str, Sequence[str]] = {}
    """What reports group by, such as `app` and `pattern`."""
    checks: Sequence[Any] = ()
    """Those of the plugin files that it was loaded with."""

    @abstractmethod
    def turns(self, rules: str) -> Sequence[Turn]:
        """Return the turns. Every reset asks, so work them out once."""

    def world(self) -> World:
        """Return a fresh starting world."""
        return World(Origin({}, {}, {}))

    def release(self) -> None:  # noqa: B027 (optional)
        """Drop whatever was worked out for playing, so that one pass over a large suite stays small."""

    def with_checks(self, checks: Sequence[Any]) -> Self:
        """Return this episode with these checks in place of its own."""
        if tuple(checks) == tuple(self.checks):
            return self
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), checks=tuple(checks))
        return twin

    def __reduce_ex__(self, protocol: Any) -> Any:
        # A subclass may pickle as the way to load it, which would lose them.
        if self.checks:
            return Episode.with_checks, (self.with_checks(()), self.checks)
        return super().__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return f"<Episode {self.id}>"

    def __deepcopy__(self, memo: Any) -> Self:
        return self


class Endless(Sequence[Episode]):
    """A stream of episodes, each made when it is asked for. Its length is only the range of its indexes."""

    @abstractmethod
    def make(self, index: int) -> Episode:
        """Return the episode at an index, always the same one."""

    @abstractmethod
    def find(self, wanted: str) -> Episode:
        """Return the episode with this id, or raise InputError."""

    length = 2**31 - 1
    checks: Sequence[Any] = ()
    """Those that each episode is given."""

    def with_checks(self, checks: Sequence[Any]) -> Self:
        twin = copy.copy(self)
        twin.checks = checks
        return twin

    def first(self, count: int) -> Self:
        """Return the start of the stream, still made on demand."""
        start = copy.copy(self)
        start.length = count
        return start

    def __len__(self) -> int:
        return self.length

    @overload
    def __getitem__(self, index: int) -> Episode: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Episode]: ...
    def __getitem__(self, index: int | slice) -> Episode | Sequence[Episode]:
        picked = range(len(self))[index]
        return self.make(picked).with_checks(self.checks) if isinstance(picked, int) else [self[at] for at in picked]
