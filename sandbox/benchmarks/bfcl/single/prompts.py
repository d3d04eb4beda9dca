"""What a model is shown. Part of BFCL's wording lives in its functions, so the wheel's own write all of it."""

import json
from functools import lru_cache
from types import ModuleType

from sandbox.benchmarks.bfcl.single.entries import Entry
from sandbox.benchmarks.bfcl.wheel import Wheel
from sandbox.calls import Json, Message
from sandbox.episode.toolset import Toolset

# Only BFCL's file handling, requests and decoding use these. The first makes folders when it is imported.
_UNUSED = (
    *("bfcl_eval.constants.eval_config", "filelock", "tenacity"),
    *("bfcl_eval.model_handler.parser.java_parser", "bfcl_eval.model_handler.parser.js_parser"),
)


def configurations(wheel: Wheel) -> list[str]:
    """Return the names of the format-sensitivity configurations."""
    return list(_writer(wheel).get_all_format_sensitivity_configs())


def function_tools(wheel: Wheel, entry: Entry, underscored: bool) -> Toolset:
    """Return the tools that BFCL sends to OpenAI's chat endpoint, with or without the dots in their names."""
    writer = _writer(wheel)
    docs = _docs(wheel, entry)
    tools = writer.convert_to_tool(docs, writer.GORILLA_TO_OPENAPI, writer.ModelStyle.OPENAI_COMPLETIONS)
    if not underscored:
        for tool, doc in zip(tools, docs, strict=True):
            tool["function"]["name"] = doc["name"]
    return Toolset(tools)


def prompt_messages(wheel: Wheel, entry: Entry, episode_id: str) -> list[Message]:
    """Return the question behind the system prompt of the configuration that the id names, or the default one."""
    messages = [dict(message) for message in entry.messages]
    return list(_writer(wheel).system_prompt_pre_processing_chat_model(messages, _docs(wheel, entry), episode_id))


def _docs(wheel: Wheel, entry: Entry) -> Json:
    question = {"id": entry.id, "function": json.loads(json.dumps(entry.docs))}
    _writer(wheel).add_language_specific_hint_to_function_doc([question])
    return question["function"]


class _Absent(ModuleType):
    __all__ = ()

    def __getattr__(self, name: str) -> type:
        return object


@lru_cache(maxsize=1)
def _writer(wheel: Wheel) -> ModuleType:
    return wheel.module("model_handler.utils", {name: _Absent(name) for name in _UNUSED})
