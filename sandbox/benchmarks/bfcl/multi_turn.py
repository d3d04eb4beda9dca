"""The multi-turn categories as episodes."""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

from sandbox.benchmarks.bfcl import steps
from sandbox.benchmarks.bfcl.categories import COMPOSITE, data_files
from sandbox.benchmarks.bfcl.decode import executed_call, step_calls
from sandbox.benchmarks.bfcl.hosting import BackendWorld, apps_and_tools, origin
from sandbox.benchmarks.bfcl.multi_turn_rules import ExpectedTurn, MultiTurnReferee, ReplayedTurn, Replaying, replayed
from sandbox.benchmarks.bfcl.retyped import with_real_results
from sandbox.benchmarks.bfcl.wheel import Wheel
from sandbox.calls import Call, Json, Message, Reply
from sandbox.checks.referee import Referee, RefereedEpisode
from sandbox.checks.verdict import Failure, Verdict
from sandbox.episode.base import GoldStep, Turn
from sandbox.episode.toolset import Toolset
from sandbox.outcome import Outcome, outcome_of
from sandbox.rollout import Rollout, Settings
from sandbox.world.world import Origin, World

_DONE = "Done."
_ASKING = "I cannot do that with what I have. Can you give me what is missing?"


class MultiTurn(RefereedEpisode):
    def __init__(self, wheel: Wheel, category: str, mode: str, entry: Json, gold: Sequence[Sequence[str]]) -> None:
        self._wheel, self._category, self._mode, self._entry, self._sources = wheel, category, mode, entry, gold
        self._classes = tuple(entry["involved_classes"])
        self.id, self.suite, self.labels = entry["id"], f"bfcl/{category}", {"app": self._classes}
        if category == COMPOSITE:  # no gold call of a maintained category gets an error
            runs = not any(turn.refused for turn in self._replayed)
            self.labels = {**self.labels, "gold": ("runs" if runs else "erratum",)}

    def __reduce__(self) -> tuple[Any, ...]:
        return _find, (self._wheel, self._category, self._mode, self.id)

    def turns(self, rules: str) -> Sequence[Turn]:
        return self._turns

    def world(self) -> World:
        return BackendWorld(self._origin)

    def referee(self, rules: str) -> Referee:
        return MultiTurnReferee(self.accepted(rules), self._mode, rules == "strict")

    def accepted(self, rules: str) -> Sequence[Sequence[ExpectedTurn]]:
        """Return each way to pass, BFCL's own first."""
        return self._strictly_accepted if rules == "strict" else (self.expected,)

    @cached_property
    def expected(self) -> Sequence[ExpectedTurn]:
        return self._expecting(self._replayed)

    @cached_property
    def _strictly_accepted(self) -> Sequence[Sequence[ExpectedTurn]]:
        said = "\n".join(message["content"] for turn in self._entry["question"] for message in turn)
        gold = with_real_results(self._replayed, said)
        if gold == self._gold:
            return (self.expected,)
        return self.expected, self._expecting(replayed(self.world(), gold))

    def _expecting(self, gold: Sequence[ReplayedTurn]) -> list[ExpectedTurn]:
        return [ExpectedTurn(turn, self._offered[at], at in self._ask_turns) for at, turn in enumerate(gold)]

    @cached_property
    def _origin(self) -> Origin:
        config, padded = self._entry["initial_config"], self._category.endswith(("long_context", "composite"))
        return origin(self._wheel, {name: (config.get(name, {}), padded) for name in self._classes})

    @cached_property
    def _replayed(self) -> list[ReplayedTurn]:
        turns = iter(_shared_replay(self._wheel, self._origin, tuple(tuple(turn) for turn in self._sources if turn)))
        return [next(turns) if turn else ReplayedTurn() for turn in self._sources]

    @cached_property
    def _gold(self) -> list[list[Call]]:
        return [[_gold_call(self._wheel, self._classes, source) for source in turn] for turn in self._sources]

    @cached_property
    def _ask_turns(self) -> Sequence[int]:
        """The turns in which a function or a parameter is missing. They have no gold, and a composite has both."""
        empty = [index for index, turn in enumerate(self._sources) if not turn]
        return empty if self._category == COMPOSITE else empty[:1] if "miss" in self._category else ()

    @cached_property
    def _turns(self) -> list[Turn]:
        return [
            Turn(
                tuple(self._opening(index)),
                self._offered[index] if self._mode == "fc" else steps.NO_TOOLS,
                (*_gold_steps(calls), _ASKING if index in self._ask_turns else _DONE),
            )
            for index, calls in enumerate(self._gold)
        ]

    @cached_property
    def _offered(self) -> list[Toolset]:
        count = len(self._sources)
        if "missed_function" not in self._entry:
            return [steps.toolset(self._wheel, self._classes)] * count
        ((turn, names),) = self._entry["missed_function"].items()
        before = steps.toolset(self._wheel, self._classes, withheld=tuple(names))
        after = steps.toolset(self._wheel, self._classes, late=tuple(names))
        return [before if index < int(turn) else after for index in range(count)]

    def _opening(self, index: int) -> Sequence[Message]:
        wheel, messages = self._wheel, self._entry["question"][index]
        if added := self._entry.get("missed_function", {}).get(str(index)):
            style = "FC" if self._mode == "fc" else "PROMPTING"
            words = wheel.constant("default_prompts", f"DEFAULT_USER_PROMPT_FOR_ADDITIONAL_FUNCTION_{style}")
            found = [doc for name in added for doc in steps.docs(wheel, self._classes) if doc["name"] == name]
            messages = [{"role": "user", "content": words if style == "FC" else words.format(functions=found)}]
        if index or self._mode == "fc":
            return list(messages)
        offered = self._offered[0].by_name
        return steps.prompted(
            wheel, messages, [doc for doc in steps.docs(wheel, self._classes) if doc["name"] in offered]
        )


@lru_cache(maxsize=8)
def episodes(wheel: Wheel, category: str, mode: str) -> Mapping[str, MultiTurn]:
    pairs = zip(*map(wheel.records, data_files(category)), strict=True)
    return {entry["id"]: MultiTurn(wheel, category, mode, entry, answer["ground_truth"]) for entry, answer in pairs}


def play(episode: MultiTurn, result: object, settings: Settings, mode: str) -> Outcome:
    """Grade the `result` of one row of a result file: a list of turns, each a list of steps."""
    total = len(episode.expected)
    if not isinstance(result, list) or not all(isinstance(turn, list) for turn in result):
        failure = Failure(1, "multi_turn:inference_error", f"expected a list of turns, got {str(result)[:200]!r}")
    elif len(result) != total:
        cause = f"expected {total} turns, got {len(result)}"
        failure = Failure(min(len(result) + 1, total), "multi_turn:force_terminated", cause)
    else:
        referee = Replaying(episode.accepted(settings.rules), mode, settings.rules == "strict")
        rollout = Rollout(episode, settings, referee=referee)
        for turn in result:
            words = ""
            for step in turn:
                if calls := step_calls(step, mode):
                    rollout.step(Reply(calls))
                else:
                    words = steps.recorded_text(step).strip() or words
            rollout.step(Reply(text=words))
        return outcome_of(rollout)
    return Outcome(
        Verdict(episode.id, False, (failure,), total_turns=total, suite=episode.suite, labels=episode.labels)
    )


def _find(wheel: Wheel, category: str, mode: str, episode: str) -> MultiTurn:
    return episodes(wheel, category, mode)[episode]


def _gold_steps(calls: Sequence[Call]) -> list[GoldStep]:
    return [(call,) for call in calls] if len(calls) <= steps.STEP_LIMIT else [tuple(calls)]


@lru_cache(maxsize=1024)  # the categories share most of their gold, and differ in where a turn without calls stands
def _shared_replay(wheel: Wheel, start: Origin, sources: tuple[tuple[str, ...], ...]) -> Sequence[ReplayedTurn]:
    classes = tuple(start.apps)
    return replayed(BackendWorld(start), [[_gold_call(wheel, classes, source) for source in turn] for turn in sources])


@lru_cache(maxsize=2048)
def _gold_call(wheel: Wheel, classes: tuple[str, ...], source: str) -> Call:
    name = source.partition("(")[0].strip()
    tools = apps_and_tools(wheel, classes)[1]
    if name not in tools:  # retired gold calls functions that have since been removed
        return executed_call(source)
    code = tools[name][1].function.__code__
    return executed_call(source, parameters={name: code.co_varnames[1 : code.co_argcount]})
