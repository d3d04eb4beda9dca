"""What a run needs of an agent, and the two that need no endpoint: gold, and a Python callable."""

import asyncio
import importlib
import inspect
import os
import re
import sys
import threading
import traceback
from collections.abc import Awaitable, Callable, Iterable, Mapping
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from sandbox.calls import Json, Message
from sandbox.errors import InputError, suggest
from sandbox.hosting.plugins import load_plugin
from sandbox.rollout import Rollout
from sandbox.runs.chat import for_prompting
from sandbox.runs.record import Outage, Tokens

_SECRET_NAME = re.compile("(KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
_LONGEST_MESSAGE = 500


class AgentReply(NamedTuple):
    """An agent's next action, or the outage that kept it from giving one."""

    action: object = None
    tokens: Tokens = Tokens()
    outage: Outage | None = None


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


def chat_of(rollout: Rollout, start: int) -> list[Message]:
    return [message for turn, message in rollout.transcript() if turn >= start]


def redacted(text: str, secrets: Iterable[str]) -> str:
    """Return a short message that is safe to store and print."""
    text = re.sub(r"(?<=://)[^/\s]*@", "", text)
    for secret in sorted(secrets, key=len, reverse=True):
        # A placeholder such as "x" is hidden only as a whole word, or the message could not be read.
        text = re.sub(re.escape(secret) if len(secret) > 7 else rf"\b{re.escape(secret)}\b", "[hidden]", text)
    return " ".join(text.split())[:_LONGEST_MESSAGE]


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
    folder: Path = field(default_factory=Path.cwd)

    @property
    def name(self) -> str:
        if isinstance(self.source, str):
            return self.source
        named = self.source if hasattr(self.source, "__qualname__") else type(self.source)
        return f"{named.__module__}:{named.__qualname__}"

    @property
    def settings(self) -> Mapping[str, Json]:
        return {"agent": self.name}

    def opened(self) -> AbstractAsyncContextManager[Ask]:
        function = _imported(self.source, self.folder) if isinstance(self.source, str) else self.source
        is_async = inspect.iscoroutinefunction(function)
        return nullcontext(partial(self._ask, _with_two_parameters(function, self.name), is_async))

    async def _ask(self, function: Callable[..., object], is_async: bool, rollout: Rollout, start: int) -> AgentReply:
        messages, tools = chat_of(rollout, start), rollout.tools.copy()
        if self.prompting:
            messages, tools = for_prompting(messages, tools), []
        limit = asyncio.timeout(self.timeout)
        try:
            async with limit:
                call = partial(function, messages, tools)
                action = call() if is_async else await _in_a_thread(call)
                return AgentReply(await action if inspect.isawaitable(action) else action)
        except Exception as error:
            if limit.expired():
                return AgentReply(outage=Outage("timeout", f"the agent gave no action in {self.timeout:g} s"))
            secrets = [value for name, value in os.environ.items() if value and _SECRET_NAME.search(name)]
            return AgentReply(outage=Outage("agent_error", redacted(_located(error), secrets)))


def _in_a_thread(call: Callable[[], object]) -> Awaitable[object]:
    """Unlike an executor's thread, this one does not hold up Ctrl-C until the agent returns."""
    future: Future[object] = Future()

    def work() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(call())
            except StopIteration as error:  # a future that holds this one never wakes its waiter
                future.set_exception(RuntimeError(repr(error)).with_traceback(error.__traceback__))
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return asyncio.wrap_future(future)


def _located(error: BaseException) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} (at {Path(frame.filename).name}:{frame.lineno})"


def _imported(source: str, folder: Path) -> Any:
    place, _, name = source.rpartition(":")
    if not (place and name):
        raise InputError(f'an agent is gold, MODULE:NAME or FILE.py:NAME, not "{source}".')
    if place.endswith(".py"):
        if not (folder / place).is_file():
            raise InputError(f"{place}: there is no such file in {folder}.")
        found: Any = load_plugin(folder / place)
    else:
        if str(folder) not in sys.path:
            sys.path.insert(0, str(folder))
        try:
            found = importlib.import_module(place)
        except Exception as error:
            missing = isinstance(error, ModuleNotFoundError) and f"{place}.".startswith(f"{error.name}.")
            cause = f"there is no such module, installed or in {folder}" if missing else _located(error)
            raise InputError(f'the agent\'s module "{place}" cannot be imported: {cause}.') from error
    for part in name.split("."):
        if not hasattr(found, part):
            raise InputError(f'{place} has no "{name}".{suggest(part, dir(found))}')
        found = getattr(found, part)
    return found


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
