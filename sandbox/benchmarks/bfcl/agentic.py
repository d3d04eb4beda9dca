"""The memory and web-search categories, which are graded on the words of the last reply alone."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from sandbox.benchmarks.bfcl import steps
from sandbox.benchmarks.bfcl.decode import step_calls
from sandbox.benchmarks.bfcl.hosting import BackendWorld, Frozen, execute, origin, running
from sandbox.benchmarks.bfcl.wheel import Wheel
from sandbox.calls import Call, Message, Reply, Result, failed
from sandbox.checks.referee import Referee, RefereedEpisode, unknown_tool
from sandbox.checks.verdict import Failure, Trace, TurnVerdict, Verdict
from sandbox.episode.base import Turn
from sandbox.episode.toolset import Toolset
from sandbox.outcome import Outcome
from sandbox.rollout import Rollout, Settings
from sandbox.world.world import Origin, World

NO_LIVE_SEARCH = (
    "BFCL's web search needs the internet and a paid SerpAPI key, so its tools do not run here. Grade a run of BFCL's "
    "own harness with `sandbox score`, or use the built-in `web` app, which works offline."
)

_IGNORED = str.maketrans("'", '"', ",./-_*^()")
_MEMORY_SLOT = "<the core memory>"


class MemoryQuestion(NamedTuple):
    id: str
    messages: Sequence[Message]
    answers: Sequence[str]


@dataclass(eq=False, repr=False)
class Agentic(RefereedEpisode):
    """Some questions, after the conversations that fill the memory. Each of both starts a new chat."""

    id: str
    wheel: Wheel
    category: str
    mode: str
    questions: Sequence[MemoryQuestion]
    scenario: str = ""

    def __post_init__(self) -> None:
        self.suite = f"bfcl/{self.category}"
        self.labels = {"scenario": [self.scenario]} if self.scenario else {}
        self.searches = self.category.startswith("web_search")
        self.backend = "WebSearchAPI" if self.searches else self.category.replace("memory", "MemoryAPI")

    def __reduce__(self) -> tuple[Any, ...]:
        return Agentic, (self.id, self.wheel, self.category, self.mode, self.questions, self.scenario)

    def turns(self, rules: str) -> Sequence[Turn]:
        return self._turns

    def world(self) -> World:
        return BackendWorld(self._origin)

    def referee(self, rules: str) -> Referee:
        return _AgenticReferee(self, rules == "strict")

    @cached_property
    def _origin(self) -> Origin:
        return origin(self.wheel, {self.backend: None} if self.scenario else {})

    @cached_property
    def _turns(self) -> list[Turn]:
        wheel, system = self.wheel, []
        if self.scenario:
            system.append(_memory_prompt(wheel, self.backend, self.scenario))
        turns = list(_prerequisites(wheel, self.backend, self.mode, self.scenario) if self.scenario else ())
        system.append(wheel.constant("default_prompts", "ADDITIONAL_SYSTEM_PROMPT_FOR_AGENTIC_RESPONSE_FORMAT"))
        for question in self.questions:
            gold = next((each for each in question.answers if _holds(each, [each])), question.answers[0])
            turns.append(_turn(wheel, self.backend, self.mode, "\n\n".join(system), question.messages, gold))
        return turns


class _AgenticReferee(steps.StepReferee):
    def __init__(self, episode: Agentic, strict: bool) -> None:
        super().__init__(episode.mode, strict)
        self._episode = episode
        self._first_question = len(episode.turns("")) - len(episode.questions)
        self._memory: Frozen | None = None
        self._skipped = 0

    def brief(self, turn: Turn, world: World) -> Turn:
        if not self._episode.scenario:
            return turn
        memory = running(world, self._episode.backend).live()._dump_core_memory_to_context()
        system, *rest = turn.messages
        return replace(turn, messages=(system | {"content": system["content"].replace(_MEMORY_SLOT, memory)}, *rest))

    def halts(self, trace: Trace) -> bool:
        return trace.taken > steps.STEP_LIMIT

    def skip_turns(self, trace: Trace) -> int:
        """At the step limit BFCL drops the rest of that conversation, and keeps what was stored."""
        later = self._episode.turns("")[trace.turn + self._skipped + 1 :]
        count = next((index for index, turn in enumerate(later) if turn.new_conversation), 0)
        self._skipped += count
        return count

    def run(self, call: Call, turn: Turn, world: World) -> Result:
        if self._episode.searches:
            return failed("refused", NO_LIVE_SEARCH)
        if self._strict and call.name not in world.origin.tools:
            return unknown_tool(call.name, steps.toolset(self._episode.wheel, (self._episode.backend,)))
        return execute(call, world)

    def check(self, trace: Trace, world: World) -> TurnVerdict:
        episode, asked = self._episode, trace.turn + self._skipped - self._first_question
        if len(episode.questions) > 1 and asked >= -1:  # each question starts from what the conversations left
            store = running(world, episode.backend)
            self._memory = self._memory or store.snapshot()
            store.restore(self._memory)
        if asked < 0:
            return TurnVerdict(needs_calls=False, detail={"questions": len(episode.questions)})
        question, words = episode.questions[asked], "" if self.halts(trace) else trace.steps[-1].reply.text
        detail = {"question": question.id, "offline": episode.searches and not isinstance(self, _Replaying)}
        if _holds(words, question.answers):
            return TurnVerdict(detail=detail)
        kind = "agentic:answer_not_found" if words else "agentic:no_last_message"
        cause = f"expected a last reply with {' or '.join(map(repr, question.answers))}, got {words[:200]!r}"
        return TurnVerdict((Failure(trace.turn + 1, kind, cause),), detail=detail)


class _Replaying(_AgenticReferee):
    def read(self, action: object, tools: Toolset) -> Reply:
        return Reply(text=str(action))


def episodes(wheel: Wheel, category: str, mode: str) -> list[Agentic]:
    """Return an episode for each question."""
    family = "memory" if category.startswith("memory") else "web_search"
    entries = wheel.records(f"data/BFCL_v4_{family}.json")
    found = []
    for entry, answer in zip(entries, wheel.records(f"data/possible_answer/BFCL_v4_{family}.json"), strict=True):
        question = MemoryQuestion(entry["id"].replace(family, category), entry["question"][0], answer["ground_truth"])
        found.append(Agentic(question.id, wheel, category, mode, (question,), entry.get("scenario", "")))
    return found


def scenarios(wheel: Wheel, category: str, mode: str) -> list[Agentic]:
    """Return an episode for each memory scenario, which plays its conversations once for all of its questions."""
    asked: dict[str, list[MemoryQuestion]] = {}
    for episode in episodes(wheel, category, mode):
        asked.setdefault(episode.scenario, []).extend(episode.questions)
    return [Agentic(f"{category}/{name}", wheel, category, mode, tuple(each), name) for name, each in asked.items()]


def play(episode: Agentic, result: object, settings: Settings, mode: str) -> Outcome:
    """Grade the `result` of one row of a result file. Its calls and the conversations before it do not count."""
    if not (isinstance(result, list) and len(result) == 1 and isinstance(result[0], list)):
        failure = Failure(1, "agentic:inference_error", f"expected a list of one turn, got {str(result)[:200]!r}")
        return Outcome(
            Verdict(episode.id, False, (failure,), total_turns=1, suite=episode.suite, labels=episode.labels)
        )
    last = next((step for step in reversed(result[0]) if not step_calls(step, mode)), None) or ""
    alone = replace(episode, scenario="")
    rollout = Rollout(alone, settings, referee=_Replaying(alone, settings.rules == "strict"))
    rollout.step(last[0] if isinstance(last, list) else last)
    return Outcome(replace(rollout.verdict(), labels=episode.labels))


def _holds(words: str, answers: Sequence[str]) -> bool:
    said = words.translate(_IGNORED).lower()
    return any(re.search(rf"\b{re.escape(answer.translate(_IGNORED).lower())}\b", said) for answer in answers)


def _memory_prompt(wheel: Wheel, backend: str, scenario: str) -> str:
    layout = "UNIFIED" if backend.endswith("rec_sum") else "CORE_ARCHIVAL"
    template: str = wheel.constant("default_prompts", f"MEMORY_BACKEND_INSTRUCTION_{layout}")
    settings: Mapping[str, str] = wheel.constant("default_prompts", "MEMORY_AGENT_SETTINGS")
    return template.format(scenario_setting=settings[scenario], memory_content=_MEMORY_SLOT)


@lru_cache(maxsize=32)
def _prerequisites(wheel: Wheel, backend: str, mode: str, scenario: str) -> list[Turn]:
    system = _memory_prompt(wheel, backend, scenario)
    return [
        _turn(wheel, backend, mode, "" if index else system, messages, "Noted.")
        for conversation in wheel.records(f"data/memory_prereq_conversation/memory_{scenario}.json")
        for index, messages in enumerate(conversation["question"])
    ]


def _turn(wheel: Wheel, backend: str, mode: str, system: str, messages: Sequence[Message], gold: str) -> Turn:
    """Return a turn, which starts a new chat if it has a system prompt."""
    if system:
        messages = [{"role": "system", "content": system}, *messages]
        if mode == "prompt":
            messages = steps.prompted(wheel, messages, steps.docs(wheel, [backend]))
    tools = steps.toolset(wheel, (backend,)) if mode == "fc" else steps.NO_TOOLS
    return Turn(tuple(messages), tools, (gold,), new_conversation=bool(system))
