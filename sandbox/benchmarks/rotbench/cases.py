"""RoTBench's data files as episodes."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from sandbox.benchmarks.answers import graded_step, records, typed
from sandbox.benchmarks.rotbench.stages import REACT, STAGES, StageReached, decode, grade
from sandbox.calls import Call, Json, Message, Reply
from sandbox.checks.referee import Referee, RefereedEpisode
from sandbox.checks.verdict import Failure, Trace, TurnVerdict
from sandbox.episode.base import Turn
from sandbox.episode.toolset import Toolset
from sandbox.errors import InputError
from sandbox.world.world import World

TURNS = ("first_turn", "third_turn")
LEVELS = ("clean", "slight", "medium", "heavy", "union")
_SHAPE = "{id, scenario, conversations}, with the tools in the first value and a list of answers as the last"
_CALL_A_TOOL = "Take the next step of the user's task by calling exactly one tool."


@dataclass(frozen=True, eq=False, repr=False)
class RotCase(RefereedEpisode):
    id: str = field()
    suite: str = field()
    labels: Mapping[str, Sequence[str]] = field()
    question: str
    """The authors' id, which repeats within a file and between levels."""
    system: str
    history: tuple[Message, ...]
    answers: tuple[Call, ...]
    mode: str | None
    exclusive: bool = False

    @cached_property
    def tools(self) -> list[dict[str, Json]]:
        """In the authors' order, which ends with the ask and finish tools. A few lists repeat a name."""
        return _tools(self.system)

    def turns(self, rules: str) -> Sequence[Turn]:
        return self._turns

    def referee(self, rules: str) -> Referee:
        return _CaseReferee(self, rules == "strict")

    @cached_property
    def _turns(self) -> tuple[Turn]:
        gold = self.answers[0]
        offered: dict[str, Json] = {}
        for tool in () if self.mode == "prompt" else self.tools:
            # Endpoints refuse a repeated name, so the tool that can take gold's call keeps it.
            if tool["name"] not in offered or not fits(gold, offered[tool["name"]]):
                offered[tool["name"]] = tool
        tools = Toolset(map(_schema, offered.values()))
        system = {"role": "system", "content": _CALL_A_TOOL if self.mode == "fc" else self.system}
        return (Turn((system, *self.history), tools, ((gold,),), executed=False),)

    def __getstate__(self) -> dict[str, Json]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


def _schema(tool: Mapping[str, Json]) -> dict[str, Json]:
    """Noise gave two parameters of some tools one name, and JSON Schema allows it in `required` only once."""
    parameters = tool["parameters"]
    if parameters.get("required"):
        parameters = parameters | {"required": list(dict.fromkeys(parameters["required"]))}
    return {"type": "function", "function": {**tool, "parameters": parameters}}


def fits(call: Call, tool: Mapping[str, Json]) -> bool:
    return call.name == tool["name"] and all(key in tool["parameters"]["properties"] for key in call.arguments)


class _CaseReferee(Referee):
    def __init__(self, case: RotCase, strict: bool) -> None:
        self._case, self._strict = case, strict

    def read(self, action: object, tools: Toolset) -> Reply:
        return REACT.read(action, tools, self._case.exclusive)

    def check(self, trace: Trace, world: World) -> TurnVerdict:
        step, names = graded_step(trace, self._case._turns[0]), [tool["name"] for tool in self._case.tools]
        if len(step.calls) == 1:
            outcome = grade(step.calls[0], self._case.answers, names[-2], names[-1], self._strict)
        else:
            outcome = StageReached(0, step.reply.error or f"expected one call, got {len(step.calls)}")
        detail = {stage: outcome.passed > index for index, stage in enumerate(STAGES)}
        detail["invented_tools"] = any(call.name.strip() not in (*names, "finish") for call in step.calls)
        failures = [Failure(1, stage, outcome.cause) for stage in STAGES[outcome.passed :]]
        return TurnVerdict(tuple(failures[:1]), detail=detail)


def data_files(data: Path) -> dict[tuple[str, str], Path]:
    """Find the file of each turn and level in a clone, its `Data` folder or one turn's folder."""
    candidates = [data] if data.is_file() else [*data.glob("[Dd]ata/*/*"), *data.glob("*/*"), *data.glob("*")]
    found: dict[tuple[str, str], Path] = {}
    for path in candidates:
        if path.suffix == ".json":
            found.setdefault((path.absolute().parent.name.lower(), path.stem.lower()), path)
    files = {(turn, level): found[turn, level] for turn in TURNS for level in LEVELS if (turn, level) in found}
    if not files:
        raise InputError(f"{data}: RoTBench's data is not there. Name the folder that has Data/First_Turn/clean.json.")
    return files


def read_cases(path: Path, turn: str, level: str, mode: str | None) -> Iterator[RotCase]:
    found = list(records(path))
    if not found:
        raise InputError(f"{path}: there are no cases in this file. Each should be {_SHAPE}.")
    for index, record in enumerate(found):
        half = "tool" if 2 * index < len(found) else "parameter"
        labels = {"turn": (turn,), "level": (level,), "noise": ({"clean": "none", "union": "both"}.get(level, half),)}
        name = f"{turn.title()}/{level}/{index}"
        yield record.read(partial(_case, name, f"rotbench/{turn}/{level}", labels, mode), _SHAPE)


def _case(name: str, suite: str, labels: Mapping[str, Sequence[str]], mode: str | None, data: Json) -> RotCase:
    system, *history, last = data["conversations"]
    answers = tuple(decode(answer)[0] for answer in typed(last["value"], list))
    if not answers or len([typed(tool["parameters"]["properties"], dict) for tool in _tools(system["value"])]) < 2:
        raise ValueError
    labels = {**labels, "scenario": (typed(data["scenario"], str),)}
    return RotCase(name, suite, labels, str(data["id"]), system["value"], tuple(map(_message, history)), answers, mode)


def _tools(system: str) -> list[dict[str, Json]]:
    tools = json.JSONDecoder().raw_decode(system, system.index("["))[0]
    return [{**tool, "name": typed(tool["name"], str)} for tool in tools]


def _message(entry: Json) -> Message:
    # A tool message must answer a structured call, and the earlier steps are ReAct text.
    prefix = "Observation: " if entry["from"] == "function" else ""
    return {"role": "assistant" if entry["from"] == "assistant" else "user", "content": prefix + entry["value"]}
