"""The models of a run other than its agent: the ready judge, and the voice of the user."""

from dataclasses import dataclass, replace
from typing import Any

from sandbox.benchmarks import benchmark
from sandbox.checks.judge import truth_judge
from sandbox.errors import InputError
from sandbox.models.model import KEY_VARIABLE
from sandbox.runs.agents import Agent
from sandbox.runs.endpoint import Endpoint
from sandbox.settings import Settings
from sandbox.users.model_user import ModelUser


@dataclass(frozen=True)
class SupportingModels:
    """A judge and a user.

    Args:
        judge_model: Let this model judge whether replies are truthful, and free text means what was asked.
        judge_url: The judge's endpoint; the agent's by default.
        judge_key_env: The environment variable that holds the judge's key.
        user_model: Let this model put the user's words in its own.
        user_url: That model's endpoint; the agent's by default.
        user_key_env: The environment variable that holds that model's key.
    """

    judge_model: str | None = None
    judge_url: str | None = None
    judge_key_env: str | None = None
    user_model: str | None = None
    user_url: str | None = None
    user_key_env: str | None = None

    def added_to(self, settings: Settings, agent: Agent, suite: str) -> Settings:
        judge = _options("judge", self.judge_model, self.judge_url, self.judge_key_env, agent)
        user = _options("user", self.user_model, self.user_url, self.user_key_env, agent)
        if (judge or user) and benchmark(suite):
            raise InputError(
                "a public benchmark keeps its authors' words and grading. HammerBench's judge is in score."
            )
        if user and settings.user is not None:
            raise InputError("give --user or --user-model, not both.")
        checks = (*settings.checks, truth_judge(**judge)) if judge else settings.checks
        return replace(settings, checks=checks, user=ModelUser(**user) if user else settings.user)


def _options(role: str, name: str | None, url: str | None, key_env: str | None, agent: Agent) -> dict[str, Any]:
    if not (name or url or key_env):
        return {}
    if name and url:  # the agent's key is not for another address
        return {"model": name, "base_url": url, "api_key_env": key_env or KEY_VARIABLE}
    if name and isinstance(agent, Endpoint):
        own = agent.model
        return {"model": name, "base_url": own.url, "api_key_env": key_env or own.key_variable, "api": own.api}
    raise InputError(f"a {role} needs both --{role}-model and --{role}-url, such as http://127.0.0.1:8000/v1.")
