"""What the multi-turn and agentic categories share: the tools on offer, and how one step is read."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from sandbox.benchmarks.bfcl.decode import step_calls
from sandbox.benchmarks.bfcl.single.entries import Entry
from sandbox.benchmarks.bfcl.single.prompts import function_tools, prompt_messages
from sandbox.benchmarks.bfcl.single.replies import read_prompt
from sandbox.benchmarks.bfcl.wheel import Wheel
from sandbox.calls import Json, Message, Reply
from sandbox.checks.referee import Referee
from sandbox.episode.toolset import Toolset
from sandbox.formats import parse

STEP_LIMIT = 20
"""BFCL stops a turn after one more executed step than this."""
NO_TOOLS = Toolset()

_PYTHON_ENTRY = "multi_turn_base_0"  # BFCL reads a language and a prompt format from an id
_UNREADABLE = "(an action that could not be read)"


def docs(wheel: Wheel, classes: Sequence[str]) -> list[Mapping[str, Json]]:
    return [doc for name in classes for doc in _docs(wheel, name)]


@lru_cache(maxsize=512)
def toolset(
    wheel: Wheel, classes: tuple[str, ...], withheld: tuple[str, ...] = (), late: tuple[str, ...] = ()
) -> Toolset:
    """Return the classes' tools without those `withheld`, and with those that came `late` at the end."""
    schemas = {name: schema for each in classes for name, schema in _schemas(wheel, each).by_name.items()}
    early = [name for name in schemas if name not in withheld and name not in late]
    return Toolset(schemas[name] for name in (*early, *late) if name in schemas)


def prompted(wheel: Wheel, messages: Sequence[Message], offered: Sequence[Mapping[str, Json]]) -> list[Message]:
    """Return a conversation's opening behind the system prompt that lists its tools."""
    return prompt_messages(wheel, Entry(_PYTHON_ENTRY, "", messages, offered, ()), _PYTHON_ENTRY)


class StepReferee(Referee):
    def __init__(self, mode: str, strict: bool) -> None:
        self._mode, self._strict = mode, strict

    def read(self, action: object, tools: Toolset) -> Reply:
        """Under official rules an action that cannot be read ends the turn. Under strict ones it gets an error."""
        reply = parse(action, tools.schemas)
        if self._mode == "prompt" and isinstance(reply.raw, str):
            reply = _read_python(reply.raw)
        if reply.error is None or self._strict:
            return reply
        return Reply(text=reply.raw, raw=reply.raw) if isinstance(reply.raw, str) else Reply(text=_UNREADABLE)


def recorded_text(step: object) -> str:
    """Return the words of a result file's step that holds no call. Claude's are a list of text blocks."""
    if isinstance(step, list) and all(isinstance(each, str) for each in step):
        return "\n".join(step)
    return step if isinstance(step, str) else ""


def _read_python(text: str) -> Reply:
    if calls := step_calls(text.rpartition("</think>")[2], "prompt"):
        return Reply(calls, raw=text)
    reply = read_prompt(text, "python", tagged=False)
    return Reply(error="A value in the call cannot be used, such as an empty dict.", raw=text) if reply.calls else reply


@lru_cache(maxsize=16)
def _docs(wheel: Wheel, name: str) -> list[Mapping[str, Json]]:
    file = wheel.constant("executable_backend_config", "MULTI_TURN_FUNC_DOC_FILE_MAPPING")[name]
    return wheel.records(f"data/multi_turn_func_doc/{file}")


@lru_cache(maxsize=16)
def _schemas(wheel: Wheel, name: str) -> Toolset:
    return function_tools(wheel, Entry(_PYTHON_ENTRY, "", (), _docs(wheel, name), ()), underscored=True)
