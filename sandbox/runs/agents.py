"""What a run needs of an agent, and the two that need no endpoint: gold, and a Python callable."""

import asyncio
import inspect
import os
import threading
import time
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from sandbox.calls import Json
from sandbox.errors import InputError
from sandbox.hosting.named import imported, located_error
from sandbox.models.completion import Outage, Tokens, redacted
from sandbox.rollout import Rollout
from sandbox.runs.agent_code import SECRET_NAME, code_digest
from sandbox.runs.chat import chat_of, for_prompting, with_system
from sandbox.runs.stepper import settle
from sandbox.session import Session


class AgentReply(NamedTuple):
    """An agent's next action, or the outage that kept it from giving one."""

    action: object = None
    tokens: Tokens = Tokens()
    outage: Outage | None = None
    retries: int = 0
    seconds: float | None = None


Ask = Callable[[Rollout, int], Awaitable[AgentReply]]
"""Given a rollout, and the turn at which its present conversation began."""


class Agent(Protocol):
    """It pickles, and holds no secret."""

    @property
    def name(self) -> str: ...

    @property
    def settings(self) -> Mapping[str, Json]:
        """Whatever may change its answers."""

    def opened(self) -> AbstractAsyncContextManager[Ask]:
        """Get ready to answer, many times at once, in this process. Code is imported at the call, not on entering."""


@dataclass(frozen=True)
class Gold:
    name: str = "gold"

    @property
    def settings(self) -> Mapping[str, Json]:
        return {"agent": self.name}

    def opened(self) -> AbstractAsyncContextManager[Ask]:
        async def ask(rollout: Rollout, start: int) -> AgentReply:
            return AgentReply(rollout.gold())

        return nullcontext(ask)


@dataclass(frozen=True)
class PythonAgent:
    """A callable, or the `MODULE:NAME` or `FILE.py:NAME` of one, which each worker then imports for itself."""

    source: str | Callable[..., object]
    prompting: bool = False
    timeout: float | None = None
    system: str = ""
    folder: Path = field(default_factory=Path.cwd)

    @property
    def name(self) -> str:
        if isinstance(self.source, str):
            return self.source
        named = self.source if hasattr(self.source, "__qualname__") else type(self.source)
        return f"{named.__module__}:{named.__qualname__}"

    @property
    def settings(self) -> Mapping[str, Json]:
        system = {"system": self.system} if self.system else {}
        return {"agent": self.name, "agent_code": code_digest(self.function()), **system}

    def opened(self) -> AbstractAsyncContextManager[Ask]:
        function = self.function()
        is_async = inspect.iscoroutinefunction(function)
        return nullcontext(partial(self._ask, _with_two_parameters(function, self.name), is_async))

    def function(self) -> Any:
        return imported(self.source, "agent", self.folder) if isinstance(self.source, str) else self.source

    async def _ask(self, function: Callable[..., object], is_async: bool, rollout: Rollout, start: int) -> AgentReply:
        messages, tools = with_system(chat_of(rollout, start), self.system), rollout.tools.copy()
        if self.prompting:
            messages, tools = for_prompting(messages, tools), []
        return await self.timed(partial(function, messages, tools), is_async)

    async def timed(self, call: Callable[[], object], is_async: bool) -> AgentReply:
        """Return the action that a call gives, or an outage if it fails or takes too long."""
        # In a task of its own, so that the agent's being cancelled can be told from the run's being stopped.
        task = asyncio.create_task(_answered(call, is_async))
        try:
            done, _ = await asyncio.wait([task], timeout=self.timeout)
        finally:
            task.cancel()
        if not done:
            return AgentReply(outage=Outage("timeout", f"the agent gave no action in {self.timeout:g} s"))
        return (
            AgentReply(outage=Outage("agent_error", "the agent was cancelled")) if task.cancelled() else task.result()
        )


async def _answered(call: Callable[[], object], is_async: bool) -> AgentReply:
    began = time.perf_counter()
    try:
        action = call() if is_async else await _in_a_thread(call)
        action = await action if inspect.isawaitable(action) else action
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        if isinstance(error, AttributeError) and _wanted_a_session(error):
            cause = f"the agent asked for session.{error.name}, but was given the messages and tools of one step"
            raise InputError(f"{cause}. To be given a Session, mark it with @sandbox.own_loop.") from None
        secrets = [value for name, value in os.environ.items() if value and SECRET_NAME.search(name)]
        return AgentReply(outage=Outage("agent_error", redacted(located_error(error), secrets)))
    return AgentReply(action, seconds=time.perf_counter() - began)


def _wanted_a_session(error: AttributeError) -> bool:
    given, name = error.obj, str(error.name)
    if not (isinstance(given, dict) and given.keys() == {"messages", "tools"}):
        return False
    return name not in given and hasattr(Session, name)


def _in_a_thread(call: Callable[[], object]) -> Awaitable[object]:
    """Unlike an executor's thread, this one does not hold up Ctrl-C until the agent returns."""
    future: Future[object] = Future()
    threading.Thread(target=settle, args=(future, call), daemon=True).start()
    return asyncio.wrap_future(future)


def _with_two_parameters(function: Any, name: str) -> Callable[..., object]:
    if callable(function) and not isinstance(function, type):
        if _accepts(function, 2) and not _asks_for_an_observation(function):
            return partial(function)
        if _accepts(function, 1):
            return lambda messages, tools: function({"messages": messages, "tools": tools})
    raise InputError(f"{name} is not an agent. Give a function or an instance that takes (messages, tools).")


def _asks_for_an_observation(function: Callable[..., object]) -> bool:
    """Tell `agent(observation, temperature=0)` from `agent(messages, tools=None)`."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:
        return False
    return len(parameters) > 1 and parameters[1].default is not parameters[1].empty and parameters[1].name != "tools"


def _accepts(function: Callable[..., object], count: int) -> bool:
    try:
        inspect.signature(function).bind(*[None] * count)
    except TypeError:
        return False
    except ValueError:  # compiled code may have no signature
        pass
    return True
