"""API-Bank's dialogues as episodes, one for each call in them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from sandbox.benchmarks.answers import graded_step, records, typed
from sandbox.benchmarks.api_bank.matching import BRACKETED, SEARCH, difference, with_types
from sandbox.benchmarks.api_bank.tools import Description, described, schema
from sandbox.calls import Call, Json, Message, Reply
from sandbox.checks.referee import Referee, RefereedEpisode
from sandbox.checks.verdict import Failure, Trace, TurnVerdict
from sandbox.episode.base import Turn
from sandbox.episode.toolset import Toolset
from sandbox.world.world import World

LEVELS = {"level-1-given-desc": "call", "level-2-toolsearcher": "retrieval_call"}
_SHAPE = "{role: User or AI, text} or {role: API, api_name, param_dict, result}"
_TASK = "Make the one API call that comes next in this conversation. The year is 2023."
_FORMAT = "Write it as [ApiName(key='value', ...)], and write nothing else. The APIs are:"
_GO_ON = "Make the API call now."


@dataclass(frozen=True, eq=False, repr=False)
class Item(RefereedEpisode):
    id: str = field()
    suite: str = field()
    labels: Mapping[str, Sequence[str]] = field()
    history: tuple[Message, ...]
    shown: tuple[Description, ...]
    retrieved: tuple[Description, ...]
    """The tools that searches in the history have found."""
    gold: Call
    mode: str | None
    exclusive: bool = False

    def turns(self, rules: str) -> Sequence[Turn]:
        return self._turns

    def referee(self, rules: str) -> Referee:
        return _ItemReferee(self)

    @cached_property
    def _turns(self) -> tuple[Turn]:
        offered = () if self.mode == "prompt" else (*self.shown, *self.retrieved)
        tools = Toolset({tool["name"]: schema(tool) for tool in offered}.values())
        lines = [_TASK] if self.mode == "fc" else [_TASK, _FORMAT, *map(json.dumps, self.shown)]
        gold = with_types(self.gold, tools.by_name.get(self.gold.name))
        messages = [{"role": "system", "content": "\n".join(lines)}, *self.history]
        if messages[-1]["role"] != "user":  # some providers refuse such a chat, and others continue the last message
            messages.append({"role": "user", "content": _GO_ON})
        return (Turn(tuple(messages), tools, ((gold,),), False),)

    def __getstate__(self) -> dict[str, Json]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


class _ItemReferee(Referee):
    def __init__(self, item: Item) -> None:
        self._item = item

    def read(self, action: object, tools: Toolset) -> Reply:
        reply = BRACKETED.read(action, tools, self._item.exclusive)
        return reply._replace(calls=tuple(with_types(call, tools.by_name.get(call.name)) for call in reply.calls))

    def check(self, trace: Trace, world: World) -> TurnVerdict:
        step = graded_step(trace, self._item._turns[0])
        wrong: tuple[str, str] | None
        if step.reply.error:
            wrong = "FAILED_PARSE_API_CALL", step.reply.error
        elif len(step.calls) != 1:
            kind = "API_NAME_MISMATCH" if step.calls else "NO_API_CALL"
            wrong = kind, f"expected one call, to {self._item.gold.name}, got {len(step.calls)}"
        else:
            wrong = difference(self._item.gold, step.calls[0])
        return TurnVerdict((Failure(1, *wrong),) if wrong else ())


class _Utterance(NamedTuple):
    message: Message
    call: Call | None = None
    retrieved: tuple[Description, ...] = ()


def dialogue_files(root: Path) -> list[Path]:
    return [path for level in LEVELS for path in sorted((root / "lv1-lv2-samples" / level).glob("*.jsonl"))]


def read_items(path: Path, tools: Mapping[str, Description], mode: str | None) -> Iterator[Item]:
    level = LEVELS[path.parent.name]
    lines, shown = [], {}
    for record in records(path):
        lines.append(line := record.read(_line, _SHAPE))
        if line.call:
            name = line.call.name if level == "call" else SEARCH
            if name not in tools:
                raise record.fault(f"the tool {name} has no description. Copy the authors' whole apis folder.")
            shown[name] = tools[name]
    # Sorted, since the order of first use would give the answer away.
    offered = tuple(shown[name] for name in sorted(shown))
    calls = [(place, line.call) for place, line in enumerate(lines) if line.call]
    for number, (place, call) in enumerate(calls):
        history = tuple(line.message for line in lines[:place])
        retrieved = tuple(tool for line in lines[:place] for tool in line.retrieved)
        labels = {"step": ("search" if call.name == SEARCH else "call",)}
        yield Item(f"{path.stem}/{2 * number}", f"api-bank/{level}", labels, history, offered, retrieved, call, mode)


def _line(data: Json) -> _Utterance:
    if data["role"] != "API":
        role = {"User": "user", "AI": "assistant"}.get(data["role"])
        return _Utterance({"role": typed(role, str), "content": typed(data["text"], str)})
    call, output = Call(typed(data["api_name"], str), typed(data["param_dict"], dict)), data["result"]["output"]
    arguments = ", ".join(f"{key}='{value}'" for key, value in call.arguments.items())
    # The authors send this as a system message, which many chat templates refuse after the first.
    message = {"role": "user", "content": f"[{call.name}({arguments})] Response: {output}"}
    found = (output if isinstance(output, list) else [output]) if call.name == SEARCH and output else []
    return _Utterance(message, call, tuple(map(described, found)))
