"""What a run keeps: its settings, and one record for each rollout. Reading them needs no episodes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sandbox.calls import Call, Json, Message
from sandbox.checks.verdict import Failure
from sandbox.conversation import Said, conversation_record
from sandbox.episode.base import GoldStep
from sandbox.models.completion import Outage as Outage
from sandbox.models.completion import Tokens as Tokens
from sandbox.outcome import Outcome, outcome_of
from sandbox.rollout import Rollout


@dataclass(frozen=True)
class Header:
    """What a run is. It can be resumed only with the same `settings`."""

    name: str
    """The model or the agent."""
    settings: Mapping[str, Json]
    """Flat, under the names of the flags, such as `episodes`, `model`, `noise` (a list), `rules` and `trials`."""
    planned: int
    """How many records the finished run has: episodes × noise levels × trials."""


@dataclass(frozen=True)
class Record:
    """One rollout. Turns are indexed from 0 here, and counted from 1 in a verdict's failures."""

    outcome: Outcome
    transcript: Sequence[tuple[int, Message]]
    """Each message in OpenAI's chat shape, with the index of its turn."""
    gold: Sequence[Sequence[GoldStep]]
    """For each turn, played or not, gold's steps under the names on offer: a tuple of calls, or words."""
    tools: Sequence[Sequence[Mapping[str, Json]]] = field(repr=False)
    """For each turn that was opened, the schemas on offer. They are shared between records."""
    new_conversations: Sequence[int] = ()
    """The later turns whose messages replaced the chat so far."""
    position: int = 0
    """The episode's place in the run."""
    trial: int = 1
    """Counted from 1."""
    tokens: Tokens = field(default_factory=Tokens)
    outage: Outage | None = None
    """If set, the verdict has not passed, and its last failure is of the kind `outage`."""
    fingerprint: str = ""
    """Of the episode as it was then."""
    said: Said = field(default_factory=Said)
    retries: int = 0
    """How many requests were sent again."""
    latencies: Sequence[float] = field(default=(), compare=False)
    """The seconds that each of the agent's replies took, without failed tries."""
    renamed: Mapping[str, str] | None = None
    """The name that noise offered for each `tool` and `tool.parameter` that it changed. Early runs did not keep it."""

    def conversation(self, settings: Mapping[str, Json]) -> dict[str, Json]:
        """Return the recorded conversation, given the run's settings."""
        messages, verdict = [message for _, message in self.transcript], self.outcome.verdict
        played = {**settings, "noise": self.outcome.noise}
        return {
            **conversation_record(verdict.episode, played, messages, self.tools[-1], verdict.passed, self.said),
            **({"trial": self.trial} if settings.get("trials", 1) > 1 else {}),
            **({"outage": self.outage._asdict()} if self.outage else {}),
        }


def interrupted(outcome: Outcome, outage: Outage) -> Outcome:
    """Put the turn that was not finished down to the outage. The agent's earlier failures stand."""
    turns = outcome.verdict.turns
    earlier = (failure for turn in turns for failure in turn.failures)
    cause = Failure(len(turns) + 1, "outage", f"{outage.kind}: {outage.message}")
    return replace(outcome, verdict=replace(outcome.verdict, failures=(*earlier, cause)))


def record_of(rollout: Rollout) -> Record:
    """Return a rollout's record. Whoever played it adds the trial, the tokens and the rest."""
    turns = rollout.turns
    return Record(
        outcome_of(rollout),
        list(rollout.transcript()),
        [[step if isinstance(step, str) else tuple(rollout.as_offered(step)) for step in turn.gold] for turn in turns],
        [rollout.offered(index).schemas for index in range(rollout.trace.turn + 1)],
        [index for index, turn in enumerate(turns) if index and turn.new_conversation],
        said=rollout.said,
        renamed={} if rollout.settings.noise == "clean" else dict(_renamed(rollout)),
    )


def _renamed(rollout: Rollout) -> Iterator[tuple[str, str]]:
    schemas = {name: schema["function"] for turn in rollout.turns for name, schema in turn.tools.by_name.items()}
    for name, schema in schemas.items():
        parameters = (schema.get("parameters") or {}).get("properties") or {}
        (offered,) = rollout.as_offered([Call(name, dict.fromkeys(parameters))])
        if offered.name != name:
            yield name, offered.name
        for true, shown in zip(parameters, offered.arguments, strict=False):
            if shown != true:
                yield f"{name}.{true}", f"{offered.name}.{shown}"
