"""Episodes as a task for Inspect: `inspect eval sandbox/episodes -T suite=core`."""

import json
from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
    ContentReasoning,
    ContentText,
    get_model,
)
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolCall, ToolInfo

from sandbox.calls import Message
from sandbox.env import ToolsEnv, make
from sandbox.formats.records import UNREADABLE
from sandbox.integrations.dialogue import Dialogue, start_in, starts
from sandbox.suites import Episodes

__all__ = ["episodes"]

_RESULT = "sandbox"


@task
def episodes(suite: Episodes = "core", count: int | None = None, seed: int = 0, **settings: Any) -> Task:
    """A sample for each episode, or `count` of them. `settings` are the other arguments of `sandbox.make`."""
    env = make(suite, **settings)
    samples = [
        Sample(start.episode, id=f"{start.episode}#{start.seed}", metadata=start._asdict())
        for start in starts(env, count, seed)
    ]
    return Task(samples, solver=_playing(env), scorer=verdict())


def _playing(env: ToolsEnv) -> Solver:
    @solver
    def play() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            dialogue = Dialogue(env, start_in(state.metadata))
            try:
                while not dialogue.done:
                    state.messages = _chat(dialogue.messages)
                    tools = [ToolInfo(**{"description": "", **tool["function"]}) for tool in dialogue.tools]
                    state.output = await get_model().generate(state.messages, tools)
                    await dialogue.step(_reply(state.output.message))
                state.messages = [*state.messages, state.output.message]
            finally:  # Inspect's limits end a sample with an exception, and it is still scored.
                found = dialogue.env.verdict()
                value = {"passed": float(found.passed), "reward": dialogue.reward()}
                state.store.set(_RESULT, {"value": value, "explanation": str(found)})
            return state

        return solve

    return play()


@scorer(metrics={"passed": [mean(), stderr()], "reward": [mean(), stderr()]})
def verdict() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        return Score(**state.store.get(_RESULT))

    return score


def _reply(message: ChatMessageAssistant) -> Message:
    calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.function, "arguments": UNREADABLE if call.parse_error else call.arguments},
        }
        for call in message.tool_calls or ()
    ]
    thoughts = [part for part in message.content_list if isinstance(part, ContentReasoning)]
    return {"role": "assistant", "content": message.text, "tool_calls": calls, "thoughts": thoughts}


def _chat(messages: list[Message]) -> list[ChatMessage]:
    chat: list[ChatMessage] = []
    names: dict[str, str] = {}
    for message in messages:
        role, text = message["role"], message["content"]
        if role == "assistant":
            calls = [
                ToolCall(call["id"], call["function"]["name"], json.loads(call["function"]["arguments"]))
                for call in message.get("tool_calls", ())
            ]
            names = {call.id: call.function for call in calls}
            parts = [*message.get("thoughts", ()), *([ContentText(text=text)] if text else [])]
            chat.append(ChatMessageAssistant(content=parts, tool_calls=calls or None))
        elif role == "tool":
            call_id = message["tool_call_id"]
            chat.append(ChatMessageTool(content=text, tool_call_id=call_id, function=names[call_id]))
        else:
            chat.append((ChatMessageSystem if role == "system" else ChatMessageUser)(content=text))
    return chat
