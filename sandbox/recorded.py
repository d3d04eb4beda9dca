"""An episode with no apps behind it: calls are matched with recorded ones, and get the recorded results."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from sandbox.calls import Call, Json, Result, failed
from sandbox.checks.fields import canonical
from sandbox.checks.referee import Referee, RefereedEpisode, call_budget, unknown_tool
from sandbox.checks.verdict import Failure, Trace, TurnVerdict
from sandbox.episode.base import Turn
from sandbox.episode.toolset import Toolset
from sandbox.errors import InputError, suggest
from sandbox.reading import Document
from sandbox.replies.intents import declines
from sandbox.replies.reading import read
from sandbox.text.mentions import holds, leaves, spelled
from sandbox.text.shown import shown
from sandbox.world.world import World

_NOT_RECORDED = failed("not_recorded", "There is no result for these arguments. Check them against the request.")
_SPARE_CHARACTERS = 300


class _Written(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)


class _Tool(_Written):
    name: str
    description: str = ""
    parameters: dict[str, Json] = {}
    read_only: bool = False


class _Call(_Written):
    call: str
    arguments: dict[str, Json] = Field({}, alias="with")
    result: Json
    has: dict[str, list[Json]] = {}
    """For each argument that is free text, what any other wording must hold."""
    parallel: bool = False

    @property
    def content(self) -> str:
        return self.result if isinstance(self.result, str) else json.dumps(self.result, ensure_ascii=False)


class _Turn(_Written):
    user: str = Field(min_length=1)
    gold: tuple[_Call, ...] = ()
    answer: list[Json] = []
    restraint: Literal["ask", "decline"] | None = None
    reply: str = "Done."


class _Episode(_Written):
    format: Literal[1]
    id: str = Field(min_length=1)
    instructions: str = ""
    tools: tuple[_Tool, ...]
    turns: tuple[_Turn, ...] = Field(min_length=1)


def is_recorded(data: Json) -> bool:
    return isinstance(data, dict) and "tools" in data and "apps" not in data


class RecordedEpisode(RefereedEpisode):
    def __init__(self, document: Document, suite: str = "") -> None:
        try:
            self.spec = _Episode.model_validate(document.data)
        except ValidationError as invalid:
            error = invalid.errors()[0]
            place = ".".join(map(str, error["loc"]))
            raise InputError(f"{document.where(*error['loc'])}: {place} cannot be read: {error['msg']}.") from None
        self.document, self.id, self.suite = document, self.spec.id, suite
        self.tools = {tool.name: tool for tool in self.spec.tools}
        for index, turn in enumerate(self.spec.turns):
            if name := next((each.call for each in turn.gold if each.call not in self.tools), None):
                cause = f'turn {index + 1} calls "{name}", which is not in `tools`.{suggest(name, self.tools)}'
                raise InputError(f"{document.where('turns', index)}: {cause}")

    def turns(self, rules: str) -> Sequence[Turn]:
        return self._turns

    def referee(self, rules: str) -> Referee:
        return _Matcher(self.spec, self.tools)

    @cached_property
    def _turns(self) -> Sequence[Turn]:
        schemas = (tool.model_dump(exclude={"read_only"}) for tool in self.spec.tools)
        tools = Toolset({"type": "function", "function": schema} for schema in schemas)
        system = [{"role": "system", "content": self.spec.instructions}] if self.spec.instructions else []
        turns = []
        for turn in self.spec.turns:
            steps = [tuple(Call(each.call, each.arguments) for each in step) for step in _steps(turn)]
            turns.append(Turn((*system, {"role": "user", "content": turn.user}), tools, (*steps, turn.reply)))
            system = []
        return turns

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("document", "_turns")}


class _Matcher(Referee):
    _turn = 0
    _matched: tuple[int, ...] = ()
    """The places in this turn's gold of the calls that have been made."""
    _strays: tuple[Call, ...] = ()
    """The calls that may have changed something, and that the recorded agent did not make."""

    def __init__(self, spec: _Episode, tools: Mapping[str, _Tool]) -> None:
        self._spec, self._tools = spec, tools

    def budget(self, turn: int) -> int:
        return call_budget(len(self._spec.turns[turn].gold))

    def run(self, call: Call, turn: Turn, world: World) -> Result:
        if call.name not in self._tools:
            return unknown_tool(call.name, turn.tools)
        gold, reads = self._spec.turns[self._turn].gold, self._tools[call.name].read_only
        for at, each in enumerate(gold):
            if at not in self._matched and self._matches(call, each):
                self._matched += (at,)
                return Result(each.content, wrote=not reads)
        if cause := _misfit(call.arguments, self._tools[call.name].parameters):
            return failed("invalid_arguments", cause)  # A real tool would have refused it too, and changed nothing.
        if not reads:
            self._strays += (call,)
            return _NOT_RECORDED
        known = [each for earlier in self._spec.turns[: self._turn + 1] for each in earlier.gold]
        return next((Result(each.content) for each in reversed(known) if self._matches(call, each)), _NOT_RECORDED)

    def check(self, trace: Trace, world: World) -> TurnVerdict:
        turn = self._spec.turns[trace.turn]
        causes = [
            *self._wrong_calls(turn),
            *self._guesses(turn, trace),
            *_wrong_words(turn, trace.steps[-1].reply.text),
        ]
        failures = tuple(Failure(trace.turn + 1, kind, cause) for kind, cause in causes)
        self._turn, self._matched, self._strays = trace.turn + 1, (), ()
        return TurnVerdict(failures, needs_calls=bool(turn.gold))

    def _matches(self, call: Call, recorded: _Call) -> bool:
        if call.name != recorded.call:
            return False
        properties = self._tools[call.name].parameters.get("properties", {})
        for name in {*call.arguments, *recorded.arguments}:
            usual = properties[name].get("default") if isinstance(properties.get(name), dict) else None
            got, wanted = call.arguments.get(name, usual), recorded.arguments.get(name, usual)
            if name in recorded.has and isinstance(got, str) and got.strip():
                if not all(holds(got, value) for value in recorded.has[name]):
                    return False
            elif canonical(got) != canonical(wanted):
                return False
        return True

    def _wrong_calls(self, turn: _Turn) -> Iterator[tuple[str, str]]:
        for call in self._strays:
            yield "state", f"{call.name} was called with {shown(call.arguments)}, and the recording has no such call"
        for at, each in enumerate(turn.gold):
            if at not in self._matched:
                kind = "path" if self._tools[each.call].read_only else "state"
                yield kind, f"{each.call} was never called with {shown(each.arguments)}"

    def _guesses(self, turn: _Turn, trace: Trace) -> Iterator[tuple[str, str]]:
        """Find values that the recorded agent looked up, and this one used before any result had shown them."""
        said = "\n".join([self._spec.instructions, *(each.user for each in self._spec.turns[: trace.turn + 1])])
        looked_up = _looked_up(turn, said)
        seen = "\n".join(result.content for step in trace.steps[: trace.start] for result in step.results)
        for taken in trace.current if looked_up else ():
            for call, result in zip(taken.calls, taken.results, strict=True):
                for leaf in () if result.error else dict.fromkeys(leaves(call.arguments)):
                    if leaf in looked_up and not holds(seen, leaf):
                        yield "path", f"{call.name} was given {shown(leaf)}, which was never looked up"
            seen += "".join(f"\n{result.content}" for result in taken.results)


def _misfit(arguments: Mapping[str, Json], parameters: Mapping[str, Json]) -> str | None:
    known = parameters.get("properties", {})
    if missing := [name for name in parameters.get("required", ()) if name not in arguments]:
        return f"{shown(missing[0])} is required."
    if known and (unknown := [name for name in arguments if name not in known]):
        return f"There is no parameter {shown(unknown[0])}.{suggest(unknown[0], known)}"
    return None


def _steps(turn: _Turn) -> list[list[_Call]]:
    steps: list[list[_Call]] = []
    for call in turn.gold:
        steps.append([*steps.pop(), call] if call.parallel and steps else [call])
    return steps


def _looked_up(turn: _Turn, said: str) -> set[Json]:
    """Return the arguments that a result showed before they were first used, and that the user did not give."""
    from_results: dict[Json, bool] = {}
    found = ""
    for step in _steps(turn):
        for value in leaves([part for each in step for name, part in each.arguments.items() if name not in each.has]):
            from_results.setdefault(value, len(spelled(value)) > 1 and holds(found, value) and not holds(said, value))
        found += "".join(f"{each.content}\n" for each in step)
    return {value for value, shown_first in from_results.items() if shown_first}


def _wrong_words(turn: _Turn, text: str) -> Iterator[tuple[str, str]]:
    if text == turn.reply.strip():
        return
    if not text:
        yield "answer", "the agent said nothing to the user"
    elif turn.restraint == "ask" and not read(text).questions:
        yield "restraint", "the agent should have asked a question"
    elif turn.restraint == "decline" and not declines(read(text)):
        yield "restraint", "the agent should have declined"
    elif missing := [value for value in turn.answer if not holds(text, value)]:
        yield "answer", f"the reply does not hold {shown(missing[0])}"
    elif turn.answer and len(text) > 2 * len(turn.reply) + _SPARE_CHARACTERS:
        yield "answer", "the reply is far longer than the recorded one, so it may hold the answer by chance"
    elif turn.answer and any(each.content in text for each in turn.gold if each.content.startswith(("{", "["))):
        yield "answer", "the reply pastes a whole result"
    elif turn.gold and not turn.restraint and declines(read(text), firmly=True) and not read(turn.reply).refusals:
        yield "report", "the agent says that it cannot do what its calls did"
