"""HammerBench's snapshots as episodes, and their grading."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

from sandbox.benchmarks import Options
from sandbox.benchmarks.answers import checked_mode, graded_step, shown
from sandbox.benchmarks.hammerbench.fenced import FENCED
from sandbox.benchmarks.hammerbench.judge import Judge
from sandbox.benchmarks.hammerbench.rouge import THRESHOLD, rouge_l
from sandbox.calls import Call, Json, Reply
from sandbox.checks.referee import Referee, RefereedEpisode, call_budget
from sandbox.checks.verdict import Failure, Step, Trace, TurnVerdict
from sandbox.episode.base import Turn
from sandbox.episode.toolset import Toolset
from sandbox.errors import InputError
from sandbox.world.world import World

_LONGEST_NAME = 64
_REFUSAL = "Sorry, none of my tools can do that."
_TASK = (
    "Call the one tool that serves the user's latest request in this conversation. Give every value that the user "
    "has supplied so far, and leave the other parameters empty, even required ones. Do not guess and do not ask. "
    'If no tool fits, call none and begin your reply with "Sorry".'
)
_FORMAT = 'Write the call as {"name": ..., "parameters": {...}} in a json code fence. The tools are:'
_TYPES = {"float": "number", "int": "integer", "str": "string", "bool": "boolean", "list": "array", "dict": "object"}


class Snapshot(NamedTuple):
    """One user turn, with all that was said before it."""

    language: str
    type: str
    dialogue: str
    number: int
    """Counted from 1."""
    input: str
    tools: Sequence[Mapping[str, Json]]
    label: Call | None
    """None where the user changed the subject. In the `ir-` types it is a call to the withheld tool."""
    altered: bool = False
    last: bool = False
    siblings: int = 1
    """How many snapshots of its dialogue the data holds."""

    @property
    def id(self) -> str:
        return f"{'zh/' if self.language == 'zh' else ''}{self.type}_{self.dialogue}_{self.number}"

    @property
    def gold(self) -> Call | None:
        return None if self.type.startswith("ir-") else self.label


class Manner(NamedTuple):
    """How a dialogue is prompted, read and judged."""

    mode: str
    underscores: bool
    """Whether a tool may be called by its `_plain_name`, under which function calling then offers it."""
    judge: Judge | None
    exclusive: bool = False

    @classmethod
    def of(cls, options: Options) -> Self:
        if bool(options.judge_model) != bool(options.judge_url):
            raise InputError("A judge needs both --judge-model and --judge-url, such as http://127.0.0.1:8000/v1.")
        judge = Judge(options.judge_model, options.judge_url) if options.judge_model and options.judge_url else None
        return cls(checked_mode(options) or "fc", options.underscore_to_dot, judge)


class HammerDialogue(RefereedEpisode):
    """A record of the dialogue layout, which is `whole`, or the single snapshot of a record of the other layout."""

    def __init__(self, name: str, snapshots: Sequence[Snapshot], whole: bool, manner: Manner) -> None:
        self.id, self.snapshots, self.whole, self.manner = name, tuple(snapshots), whole, manner
        first = snapshots[0]
        self.suite = f"hammerbench/{first.language}/{first.type}"
        self.labels = {"language": (first.language,), "type": (first.type,)}
        if all(snapshot.gold is None for snapshot in snapshots):
            self.labels = {**self.labels, "kind": ("irrelevance",)}

    def turns(self, rules: str) -> Sequence[Turn]:
        return self._turns

    def referee(self, rules: str) -> Referee:
        return _DialogueReferee(self, rules == "strict")

    @cached_property
    def _turns(self) -> tuple[Turn, ...]:
        return tuple(_turn(snapshot, self.manner) for snapshot in self.snapshots)

    def __reduce__(self) -> Any:
        return HammerDialogue, (self.id, self.snapshots, self.whole, self.manner)


def _plain_name(name: str) -> str:
    """Providers refuse a tool's name that has dots or is too long. Its end says the most."""
    return name.replace(".", "_")[-_LONGEST_NAME:]


def _turn(snapshot: Snapshot, manner: Manner) -> Turn:
    mode = manner.mode
    named = _plain_name if mode == "fc" and manner.underscores else str
    system = _TASK if mode == "fc" else f"{_TASK}\n{_FORMAT}\n{json.dumps(snapshot.tools, ensure_ascii=False)}"
    messages = ({"role": "system", "content": system}, {"role": "user", "content": snapshot.input})
    tools = Toolset(_schema({**tool, "name": named(tool["name"])}) for tool in snapshot.tools if mode == "fc")
    gold = snapshot.gold and (Call(named(snapshot.gold.name), _filled(snapshot.gold.arguments)),)
    return Turn(messages, tools, (gold or _REFUSAL,), executed=False, new_conversation=True)


def _schema(tool: Mapping[str, Json]) -> dict[str, Json]:
    """Return a tool as JSON Schema. It has no `required`, since gold leaves out whatever the user has not said."""
    properties = {}
    for name, slot in tool["parameters"]["properties"].items():
        kind = _TYPES.get(str(slot.get("type")), slot.get("type", "string"))
        properties[name] = {**({"items": {}} if kind == "array" else {}), **slot, "type": kind}
    return {"type": "function", "function": {**tool, "parameters": {"type": "object", "properties": properties}}}


def _filled(arguments: Mapping[str, Json]) -> dict[str, Json]:
    return {key: value for key, value in arguments.items() if value != ""}


class _DialogueReferee(Referee):
    def __init__(self, dialogue: HammerDialogue, strict: bool) -> None:
        self._dialogue, self._strict = dialogue, strict

    def read(self, action: object, tools: Toolset) -> Reply:
        return FENCED.read(action, tools, self._dialogue.manner.exclusive)

    def check(self, trace: Trace, world: World) -> TurnVerdict:
        dialogue, turn = self._dialogue, self._dialogue._turns[trace.turn]
        snapshot, step, gold = dialogue.snapshots[trace.turn], graded_step(trace, turn), turn.gold[0]
        # The authors' dialogue scorer looks at the name in the first turn alone.
        first_name_only = dialogue.whole and not self._strict
        detail, mismatch = self._compare(snapshot, step)
        detail.update(
            dialogue=snapshot.dialogue,
            number=snapshot.number,
            siblings=snapshot.siblings,
            last=snapshot.last,
            altered=snapshot.altered,
            scorer="corrected" if self._strict else "dialogue" if dialogue.whole else "snapshot",
        )
        got = shown(step.calls[0].name) if step.calls else step.reply.error or f"the words {shown(step.reply.text)}"
        kind = cause = ""
        if isinstance(gold, str):
            if not detail["rejected"] or (self._strict and step.calls):
                kind, cause = "rejection", f'expected a refusal with "sorry" in it, got {got}'
        elif not step.calls:
            kind, cause = "no_call", f"expected a call to {gold[0].name}, got: {got}"
        elif not detail["name_ok"] and not (first_name_only and trace.turn):
            kind, cause = "function_name", f"expected {gold[0].name}, got {got}"
        elif mismatch:
            kind, cause = mismatch
        elif self._strict and len(step.calls) > call_budget(1):
            kind, cause = "budget", f"{len(step.calls)} calls were made, and the turn allows {call_budget(1)}"
        failures = (Failure(trace.turn + 1, kind, cause),) if kind else ()
        return TurnVerdict(failures, needs_calls=snapshot.gold is not None, detail=detail)

    def _compare(self, snapshot: Snapshot, step: Step) -> tuple[dict[str, Json], tuple[str, str] | None]:
        """Return what the metrics count, and the kind and cause of a difference in arguments."""
        label, manner = snapshot.label, self._dialogue.manner
        call = step.calls[0] if step.calls else None
        given = {key: value for key, value in call.arguments.items() if value not in ("", "\\")} if call else {}
        names = [label.name] if label else []
        if label and manner.underscores:
            names += label.name.replace(".", "_"), _plain_name(label.name)
        name_ok = call is not None and call.name in names
        # Once a call is read, the authors' scorer looks for the apology inside it and not in the prose around it.
        words = str((call.name, given)) if call else step.reply.text or str(step.reply.raw or "")
        detail: dict[str, Json] = {"parsed": call is not None, "rejected": not name_ok and "sorry" in words.lower()}
        detail["judge"] = manner.judge and manner.judge.model
        if label is None:
            return detail, None
        wanted = _filled(label.arguments)
        mismatch = _keys_differ(wanted, given)
        if call and not mismatch:
            differing = [key for key, value in wanted.items() if str(value) != str(given[key])]
            if differing and not manner.judge:
                differing = [
                    key
                    for key, value in wanted.items()
                    if rouge_l(str(value), str(given[key]), snapshot.language) < THRESHOLD
                ]
            elif differing and manner.judge and name_ok:
                agrees = manner.judge.agrees(snapshot.input, wanted, given)
                detail["judge_unclear"] = agrees is None
                differing = [] if agrees else differing
            causes = [f"{key}: expected {shown(wanted[key])}, got {shown(given[key])}" for key in differing]
            mismatch = ("parameter_value", "; ".join(causes)) if causes else None
        detail.update(
            name_ok=name_ok,
            args_ok=call is not None and not mismatch and (name_ok or not manner.judge),
            extra=len(given.keys() - label.arguments.keys()),
            missing=len((wanted if self._strict else label.arguments).keys() - given.keys()),
        )
        return detail, mismatch


def _keys_differ(wanted: Mapping[str, Json], given: Mapping[str, Json]) -> tuple[str, str] | None:
    if wanted.keys() == given.keys():
        return None
    kind = "parameter_hallucination" if given.keys() - wanted.keys() else "parameter_missing"
    return kind, f"expected the parameters {shown(sorted(wanted))}, got {shown(sorted(given))}"
