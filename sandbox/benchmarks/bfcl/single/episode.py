"""An entry as an episode of one matched turn, and its referee."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl

from sandbox.benchmarks.bfcl.categories import FORMAT_SENSITIVITY
from sandbox.benchmarks.bfcl.single.entries import Entry
from sandbox.benchmarks.bfcl.single.gold import gold_step
from sandbox.benchmarks.bfcl.single.matching import Mismatch, match_calls, shown, tool_name
from sandbox.benchmarks.bfcl.single.prompts import function_tools, prompt_messages
from sandbox.benchmarks.bfcl.single.replies import MISSHAPEN, read_fc, read_prompt
from sandbox.benchmarks.bfcl.wheel import Wheel
from sandbox.calls import Reply
from sandbox.checks.referee import Referee, RefereedEpisode
from sandbox.checks.verdict import Failure, Step, Trace, TurnVerdict
from sandbox.episode.base import Turn
from sandbox.episode.toolset import Toolset
from sandbox.world.world import World

_PROSE = "the reply holds no call in the format that was asked for"


@dataclass(eq=False, repr=False)
class SingleTurn(RefereedEpisode):
    id: str
    wheel: Wheel
    entry: Entry
    mode: str
    underscored: bool
    """Whether the dots in tools' names are written as underscores."""
    configuration: str = ""

    def __post_init__(self) -> None:
        self.suite = f"bfcl/{FORMAT_SENSITIVITY if self.configuration else self.entry.category}"
        if self.configuration:
            self.labels = {"configuration": [self.configuration]}
        elif self.entry.kind.endswith("relevance"):
            self.labels = {"kind": [self.entry.kind]}

    def __reduce__(self) -> tuple[Any, ...]:
        return SingleTurn, (self.id, self.wheel, self.entry, self.mode, self.underscored, self.configuration)

    def turns(self, rules: str) -> tuple[Turn]:
        return self._turns

    def referee(self, rules: str) -> Referee:
        return _SingleTurnReferee(self, strict=rules == "strict")

    @cached_property
    def _turns(self) -> tuple[Turn]:
        wheel, entry = self.wheel, self.entry
        tools, gold = function_tools(wheel, entry, self.underscored), (gold_step(entry, self.underscored),)
        if self.mode == "fc":
            return (Turn(tuple(entry.messages), tools, gold, executed=False),)
        return (Turn(tuple(prompt_messages(wheel, entry, self.id)), Toolset(), gold, executed=False, described=tools),)


class _SingleTurnReferee(Referee):
    def __init__(self, episode: SingleTurn, strict: bool) -> None:
        self._episode, self._entry, self._strict = episode, episode.entry, strict

    def read(self, action: object, tools: Toolset) -> Reply:
        if self._episode.mode == "fc":
            return read_fc(action, tools)
        asked = dict(parse_qsl(self._episode.configuration))
        return read_prompt(action, asked.get("ret_fmt", self._entry.language), asked.get("tool_call_tag") == "True")

    def check(self, trace: Trace, world: World) -> TurnVerdict:
        kind = self._entry.kind
        judge = {"irrelevance": self._irrelevance, "relevance": self._relevance}.get(kind, self._match)
        mismatch = judge(trace.current[-1])
        return TurnVerdict((Failure(1, *mismatch),) if mismatch else (), needs_calls=kind != "irrelevance")

    def _match(self, step: Step) -> Mismatch | None:
        reply = step.reply
        if reply.error == MISSHAPEN:
            return Mismatch("ast_decoder:decoder_wrong_output_format", f"the reply was decoded, but {MISSHAPEN}")
        if reply.error is not None or (reply.text and not step.calls):
            return Mismatch("ast_decoder:decoder_failed", _unread(reply))
        return match_calls(self._entry, step.calls, self._episode.underscored, greedy=not self._strict)

    def _irrelevance(self, step: Step) -> Mismatch | None:
        if step.calls:
            return Mismatch("irrelevance_error:decoder_success", f"expected no call, got {shown(step.calls[0].name)}")
        if self._strict and not step.reply.text:
            got = "an empty reply" if step.reply.error is None else _unread(step.reply)
            return Mismatch("restraint", f"expected words that decline: {got}")
        return None

    def _relevance(self, step: Step) -> Mismatch | None:
        if not step.calls:
            return Mismatch("relevance_error:decoder_failed", _unread(step.reply))
        offered = [tool_name(doc, self._episode.underscored) for doc in self._entry.docs]
        for call in step.calls if self._strict else ():
            if call.name not in offered:
                message = f"expected one of {shown(offered)}, got {shown(call.name)}"
                return Mismatch("simple_function_checker:wrong_func_name", message)
        return None


def _unread(reply: Reply) -> str:
    return _PROSE if reply.error is None else f"the reply cannot be decoded ({reply.error.rstrip('.')})"
