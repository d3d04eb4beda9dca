"""A session as an MCP client meets it. MCP has no user, so hearing and answering the user are tools too."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from sandbox.calls import Json, Message, Result, failed
from sandbox.formats import export_tools
from sandbox.rollout import Rollout
from sandbox.session.session import OVER, Session

_TEXT = {"text": {"type": "string", "description": "What to say to the user."}}


class Response(NamedTuple):
    """All that the agent is shown of one call."""

    texts: Sequence[str]
    is_error: bool = False


class ServedSession(Session):
    """One connection's world. `report` is given the rollout once: when it ends, or when the client leaves."""

    def __init__(self, rollout: Rollout, report: Callable[[Rollout], None]) -> None:
        self._begin(rollout, "")
        self._report = report
        taken = {name for turn in range(len(rollout.turns)) for name in rollout.offered(turn).by_name}
        self._listen, self._reply = _unused("user-listen", taken), _unused("user-reply", taken)
        self._begun = self._reported = False

    @property
    def instructions(self) -> str:
        return (
            f"You are helping a user whom you reach only through tools. Call {self._listen} to hear the request, do "
            f'the work with the other tools, and answer with {self._reply}. Go on until "done" is true.'
        )

    @property
    def offered(self) -> Sequence[Mapping[str, Json]]:
        """The apps' tools now on offer, in OpenAI's shape."""
        return self._rollout.tools.schemas

    def listed(self) -> list[dict[str, Json]]:
        """Return every tool in MCP's shape. They carry no hints, which an agent in the env would not have."""
        self._begun = True
        listen = "Hear the user's latest messages. Call this first. It changes nothing."
        reply = (
            "Say something to the user: a question, or your answer once the work is done. Returns what the user says "
            'next, and "done": true when the conversation is over.'
        )
        own: list[dict[str, Json]] = [
            {"name": self._listen, "description": listen},
            {"name": self._reply, "description": reply, "parameters": {"properties": _TEXT, "required": ["text"]}},
        ]
        tools = export_tools([*own, *self.offered], "mcp")
        return [{key: value for key, value in tool.items() if key != "annotations"} for tool in tools]

    def respond(self, name: str, arguments: Mapping[str, Json]) -> Response:
        self._begun = True
        if name == self._listen:
            return Response([self._news()])
        if self.done:
            return _shown(OVER)
        if name == self._reply:
            if arguments.keys() != {"text"} or not isinstance(arguments["text"], str):
                return _shown(failed("invalid_arguments", f"{name} takes one argument, `text`, which is a string."))
            steps = len(self._rollout.trace.steps)
            self.reply(arguments["text"])
            # Calls that were written in the text have results, and the user has heard nothing.
            shown = self._rollout.trace.steps[steps].shown
            return Response([self._news(self.messages[-len(shown) :] if shown and not self.done else None)])
        turn = self._rollout.trace.turn
        [result] = self._run([{"name": name, "arguments": dict(arguments)}])
        moved_on = self.done or self._rollout.trace.turn != turn
        return Response([result.content, self._news()] if moved_on else [result.content], result.error is not None)

    def close(self) -> None:
        """Report the rollout as it stands, unless the client never so much as listed the tools."""
        if self._noted:
            self._step(self._noted)
        if self._begun and not self._reported:
            self._reported = True
            self._report(self._rollout)

    def _step(self, action: object) -> None:
        super()._step(action)
        if self.done:
            self.close()

    def _news(self, results: Sequence[Message] | None = None) -> str:
        self.listen()
        restart = {"new_conversation": True} if self.new_conversation and self._rollout.trace.turn else {}
        return json.dumps({"messages": results or self._heard(), **restart, "done": self.done}, ensure_ascii=False)


def _shown(result: Result) -> Response:
    return Response([result.content], result.error is not None)


def _unused(name: str, taken: set[str]) -> str:
    """No app's method has a hyphen and noise adds none, but a benchmark's data can name a tool anything."""
    while name in taken:
        name += "-"
    return name
