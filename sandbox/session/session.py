"""The face of a rollout that the agent drives. MCP and agents with their own loop both go through it."""

import json
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from typing import Any, Self

from sandbox import limits
from sandbox.calls import Json, Message, Result, failed
from sandbox.checks.verdict import Verdict
from sandbox.env import ToolsEnv, make
from sandbox.episode.base import Episode
from sandbox.errors import InputError
from sandbox.formats import export_tools
from sandbox.rollout import Rollout
from sandbox.session.functions import as_function
from sandbox.suites import Episodes

OVER = failed("conversation_over", "The conversation is over, so nothing was done.")
_NOTED = Result('{"note": "Nothing runs here. Make any other calls that the request needs, then reply to the user."}')
_GATHERING = 0.02
"""For how many seconds a call from a framework's worker thread waits for others beside it."""


class Session:
    """One conversation: `listen`, `call` tools and `reply`, until `listen` gives None. Threads may share it.

    Args:
        episodes: What `sandbox.make` takes, or an env that has been reset, whose episode is then carried on.
        seed: Decides noise and faults, and the episode if there are several.
        episode: Which one to play.
        options: The other arguments of `sandbox.make`.
    """

    def __init__(
        self,
        episodes: Episodes | ToolsEnv = "core",
        *,
        seed: int = 0,
        episode: str | Episode | None = None,
        **options: Any,
    ) -> None:
        env: Any = getattr(episodes, "unwrapped", None)
        if env is None:
            env = make(episodes, **options)  # type: ignore[arg-type]
            env.reset(seed=seed, options=None if episode is None else {"episode": episode})
        elif options or seed or episode:
            raise InputError("an env has its own episode and settings. Give them to make and reset, not to Session.")
        self._begin(env._started(), "")

    @classmethod
    def _of(cls, rollout: Rollout, system: str = "") -> Self:
        session = cls.__new__(cls)
        session._begin(rollout, system)
        return session

    def _begin(self, rollout: Rollout, system: str) -> None:
        self._rollout, self._more_system = rollout, system
        self._lock, self._arrivals = threading.RLock(), threading.Condition()
        self._waiting: list[tuple[Json, Future[Result]]] = []
        self._noted: list[Json] = []
        self._listener, self._listened = threading.get_ident(), rollout.trace.turn

    @property
    def done(self) -> bool:
        return self._rollout.done

    @property
    def reward(self) -> float:
        """What the episode has earned so far."""
        with self._lock:
            return self._rollout.score

    @property
    def messages(self) -> list[Message]:
        """The present conversation so far, in OpenAI's chat shape."""
        with self._lock:
            return self._rollout.chat()

    @property
    def system(self) -> str:
        """The system message of the present conversation."""
        texts = [message["content"] for message in self.messages if message["role"] == "system"]
        return "\n\n".join(filter(None, [*texts, self._more_system]))

    @property
    def new_conversation(self) -> bool:
        """Whether the user's latest words start afresh, so that the agent should forget the chat so far."""
        return self._rollout.fresh

    @property
    def tools(self) -> list[dict[str, Json]]:
        """The tools now on offer, as schemas in OpenAI's shape. They may change from turn to turn."""
        return self._rollout.tools.copy()

    @property
    def functions(self) -> list[Callable[..., Json]]:
        """The tools now on offer, as functions with signatures and docstrings."""
        return [as_function(tool["function"], self._called) for tool in export_tools(self.tools, "openai")]

    def listen(self) -> str | None:
        """Return the user's latest words, or None once the conversation is over. Only a reply moves it on."""
        with self._lock:
            heard = self._heard()
            self._listener, self._listened = threading.get_ident(), self._rollout.trace.turn
            last = max((at for at, message in enumerate(heard) if message["role"] == "assistant"), default=-1)
            words = [message["content"] for message in heard[last + 1 :] if message["role"] == "user"]
            return None if self.done else "\n".join(words)

    def call(self, name: str, /, **arguments: Json) -> Json:
        """Run a tool and return its result as data. An error comes back as `{"error": ...}`."""
        return self._called(name, arguments)

    def call_together(self, calls: Iterable[tuple[str, Mapping[str, Json]]]) -> list[Json]:
        """Run several tools as one step, each given as a name and its arguments."""
        return [_data(result) for result in self._run([{"name": name, "arguments": each} for name, each in calls])]

    def reply(self, text: str) -> None:
        """Say something to the user: a question, or the answer once the work is done."""
        if not isinstance(text, str | None):
            raise TypeError(f"reply takes the agent's words as text, not {type(text).__name__}.")
        with self._lock:
            # A step limit may have ended the turn that these words are meant for.
            if not self.done and self._listened == self._rollout.trace.turn:
                self._step(self._noted or text or "")
            self._listened = self._rollout.trace.turn

    def verdict(self) -> Verdict:
        """Return how the episode has gone so far."""
        with self._lock:
            return self._rollout.verdict()

    def conversation(self) -> dict[str, Json]:
        """Return the episode so far as a recorded conversation, which `sandbox score` reads."""
        with self._lock:
            return self._rollout.conversation()

    def _heard(self) -> Sequence[Message]:
        """Return what was last said to the agent: an answer in this turn, or else the turn's opening."""
        trace = self._rollout.trace
        answer = next((step.answer for step in reversed(trace.current) if step.answer), None)
        if self.done:
            return ()
        return [{"role": "user", "content": answer.text}] if answer else self._rollout.opening(trace.turn)

    def _called(self, name: str, arguments: Mapping[str, Json]) -> Json:
        """Calls that all arrive before any has its result cannot depend on each other, so they are one step."""
        result: Future[Result] = Future()
        with self._arrivals:
            self._waiting.append(({"name": name, "arguments": arguments}, result))
            self._arrivals.notify()
            together = []
            if len(self._waiting) == 1:
                while threading.get_ident() != self._listener and self._arrivals.wait(_GATHERING):
                    pass
                together, self._waiting = self._waiting, []
        try:
            for (_, future), each in zip(together, self._run([call for call, _ in together]), strict=True):
                future.set_result(each)
        except BaseException as error:
            for _, future in together:
                future.set_exception(error)
        return _data(result.result())

    def _run(self, calls: list[Json]) -> Sequence[Result]:
        """Return one result for each call."""
        if not calls:
            return ()
        with self._lock:
            if self.done:
                return [OVER] * len(calls)
            if not self._rollout.turn.executed:
                # A matched turn is graded on one action, so its calls are kept for the reply.
                self._noted += calls
                if len(self._noted) > limits.ACTION_CALLS:
                    self._step(self._noted)
                return [_NOTED] * len(calls)
            steps = len(self._rollout.trace.steps)
            self._step(calls[0] if len(calls) == 1 else calls)
            shown = [result for step in self._rollout.trace.steps[steps:] for result in step.shown] or [OVER]
            return shown + shown[-1:] * (len(calls) - len(shown))

    def _step(self, action: object) -> None:
        self._rollout.step(action)
        self._noted = []  # only now, so that they outlive a check's bug


def _data(result: Result) -> Json:
    try:
        data = json.loads(result.content)
    except ValueError:
        data = result.content
    return {"error": data} if result.error and not (isinstance(data, dict) and "error" in data) else data
