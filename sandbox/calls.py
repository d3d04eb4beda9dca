"""The values that travel between an agent and a world."""

import json
from typing import Any, NamedTuple

Json = Any
Message = dict[str, Json]


class Call(NamedTuple):
    """A request to run one tool."""

    name: str
    arguments: dict[str, Json]
    id: str = ""
    """The agent's own id for the call, if it gave one."""


class Reply(NamedTuple):
    """What an agent's output holds. One broken call spoils it whole: `error` is set and `calls` is empty."""

    calls: tuple[Call, ...] = ()
    text: str = ""
    """The words meant for the user, without reasoning, calls or control tokens."""
    error: str | None = None
    raw: str | Message | None = None
    """What to record so that it reads the same again: model text as it came, or a broken message in OpenAI's shape."""


class Result(NamedTuple):
    """What came of one call."""

    content: str
    """The tool message's text."""
    error: str | None = None
    """The error's type, or None if the call succeeded."""
    wrote: bool = False
    """Whether it changed state that is not incidental."""
    denied: bool = False
    """Whether it was refused for a wrong PIN or password."""


def failed(kind: str, message: str) -> Result:
    """Return the result that tells a model why its call did nothing."""
    return Result(json.dumps({"error": {"type": kind, "message": message}}, ensure_ascii=False), kind)
