"""Episodes as an OpenEnv server."""

from functools import partial
from typing import Any

from openenv.core.env_server import Action, Environment, Observation, State, create_app
from pydantic import Field

from sandbox.env import ToolsEnv

__all__ = ["ToolsAction", "ToolsEnvironment", "ToolsObservation", "app"]


class ToolsAction(Action):
    reply: str | dict[str, Any] | list[Any] = Field(
        description='Words for the user, a call as {"name": ..., "arguments": {...}}, a list of calls, or a message.'
    )


class ToolsObservation(Observation):
    messages: list[dict[str, Any]] = Field(description="The new messages, in OpenAI's chat shape.")
    tools: list[dict[str, Any]] = Field(description="The tools now on offer.")
    new_conversation: bool = Field(description="Whether the messages replace the chat so far.")


class ToolsEnvironment(Environment):
    """One client's fork of an env."""

    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, env: ToolsEnv) -> None:
        super().__init__()
        self.env, self._state = env.fork(), State()

    def reset(self, seed: int | None = None, episode_id: str | None = None, **options: Any) -> ToolsObservation:
        """`options` are those of the env's reset: `episode`, `difficulty` and `noise`."""
        observation, info = self.env.reset(seed=seed, options=options)
        self._state = State(episode_id=episode_id or info["episode_id"], **_for_the_trainer(info))
        return ToolsObservation(**observation, new_conversation=True)

    def step(self, action: ToolsAction, timeout_s: float | None = None, **_: Any) -> ToolsObservation:
        observation, reward, terminated, truncated, info = self.env.step(action.reply)
        self._state = State(
            episode_id=self._state.episode_id, step_count=self._state.step_count + 1, **_for_the_trainer(info)
        )
        done = terminated or truncated
        return ToolsObservation(**observation, new_conversation=info["new_conversation"], reward=reward, done=done)

    @property
    def state(self) -> State:
        return self._state


def app(env: ToolsEnv, *, sessions: int = 64) -> Any:
    """Return an ASGI app in which each of up to `sessions` WebSocket clients plays its own episodes."""
    factory = partial(ToolsEnvironment, env)
    return create_app(factory, ToolsAction, ToolsObservation, env_name="sandbox", max_concurrent_envs=sessions)


def _for_the_trainer(info: dict[str, Any]) -> dict[str, Any]:
    """Observations are often shown to the model whole, and an episode's id can give its solution away."""
    return {"episode": info["episode_id"], "seed": info["seed"], "turn": info["turn"], "passed": info["passed"]}
