"""Episodes as a text environment for SkyRL."""

from functools import partial
from math import inf
from typing import Any

import skyrl_gym
from skyrl_gym.envs.base_text_env import BaseTextEnv

from sandbox.calls import Json, Message
from sandbox.env import ToolsEnv
from sandbox.integrations.dialogue import start_in, starts
from sandbox.integrations.stopping import stopped_reward
from sandbox.runs.chat import for_prompting

__all__ = ["register", "rows"]


def register(env: ToolsEnv, name: str = "sandbox") -> None:
    """Let SkyRL make this env under a name. Each rollout gets a fork."""
    skyrl_gym.register(name, entry_point=partial(TextEnv, env))


def rows(env: ToolsEnv, count: int | None = None, *, seed: int = 0, name: str = "sandbox") -> list[dict[str, Json]]:
    """Return a dataset's rows: one for each episode, or `count`. The model never sees their prompts."""
    return [
        {"prompt": [{"role": "user", "content": start.episode}], "env_class": name, **start._asdict()}
        for start in starts(env, count, seed)
    ]


class TextEnv(BaseTextEnv):
    """SkyRL gives its chat template no tools, so they are listed in the system message, and again if they change."""

    def __init__(self, env: ToolsEnv, *, extras: dict[str, Json], env_config: Any = None) -> None:
        super().__init__()
        self.env, self._start = env.fork(), start_in(extras)
        self.max_turns = extras.get("max_turns", inf)  # SkyRL leaves it to each env to keep to this
        self._tools: list[Json] = []

    def init(self, prompt: list[Message]) -> tuple[list[Message], dict[str, Any]]:
        observation, info = self.env.reset(seed=self._start.seed, options={"episode": self._start.episode})
        self._tools = list(observation["tools"])
        return for_prompting(observation["messages"], self._tools), info

    def step(self, action: str) -> dict[str, Any]:
        self.turns += 1
        observation, reward, terminated, truncated, info = self.env.step(action)
        if not (terminated or truncated) and self.turns >= self.max_turns:
            played = self.env._started()
            reward += stopped_reward(self.env, played.settled) - played.score
            return {"observations": [], "reward": reward, "done": True, "metadata": info}
        messages, tools = observation["messages"], list(observation["tools"])
        if info["new_conversation"] or tools != self._tools:
            self._tools, shown = tools, _as_the_users(for_prompting(messages, tools))
        else:
            shown = for_prompting(messages, ())
        return {"observations": shown, "reward": reward, "done": terminated or truncated, "metadata": info}

    def get_metrics(self) -> dict[str, Any]:
        return {"passed": float(self.env.verdict().passed), "steps": self.turns}


def _as_the_users(messages: list[Message]) -> list[Message]:
    """SkyRL can only add to a chat, and many templates refuse a system message that is not the first."""
    return [{"role": "user", "content": "\n\n".join(message["content"] for message in messages)}] if messages else []
