"""Episodes as a taskset for verifiers. It finds one in a top-level module, so import these names into yours."""

from collections.abc import Iterator
from typing import Any

import verifiers.v1 as vf
from openai import AsyncOpenAI, omit
from pydantic import Field

from sandbox.integrations.dialogue import Dialogue, Start, env_for, every_start, is_endless, starts
from sandbox.runs.chat import with_system

__all__ = ["LocalEnv", "ToolsHarness", "ToolsTaskset"]


class ToolsConfig(vf.TasksetConfig):
    suite: str = "core"
    settings: dict[str, Any] = Field(default_factory=dict)
    """The other arguments of `sandbox.make`. Checks come in a plugin file among `apps`, and a user as MODULE:NAME."""
    seed: int = 0


class ToolsData(vf.TaskData):
    arguments: dict[str, Any]
    seed: int


class ToolsTask(vf.Task[ToolsData]):
    async def validate(self, runtime: vf.Runtime) -> bool:
        return _dialogue(self.data).env._started().follow_gold().passed


class ToolsTaskset(vf.Taskset[ToolsTask, ToolsConfig]):
    def __init__(self, config: ToolsConfig) -> None:
        super().__init__(config)
        self._arguments = {"episodes": config.suite, **config.settings}
        self.INFINITE = is_endless(env_for(self._arguments))

    def load(self) -> Iterator[ToolsTask]:
        env, seed = env_for(self._arguments), self.config.seed
        for episode, own in every_start(env, seed) if self.INFINITE else starts(env, seed=seed):
            # The prompt is only a label: the harness takes every message from the episode.
            data = ToolsData(id=episode, name=episode, prompt=episode, arguments=self._arguments, seed=own)
            yield ToolsTask(data, self.config.task)


class ToolsHarness(vf.Harness[vf.HarnessConfig]):
    """Plays the whole episode in this process, so that a trace has one reward over all its conversations."""

    APPENDS_SYSTEM_PROMPT = True
    EXECUTES_CODE = NEEDS_CONTAINER = False

    async def launch(
        self,
        ctx: vf.ModelContext,
        trace: vf.Trace,
        runtime: vf.Runtime,
        endpoint: str,
        secret: str,
        mcp_urls: dict[str, str],
        data: ToolsData,
    ) -> vf.ProgramResult:
        dialogue = _dialogue(data)
        try:
            async with AsyncOpenAI(base_url=endpoint, api_key=secret, timeout=None) as client:
                while not dialogue.done:
                    messages: Any = with_system(dialogue.messages, data.system_prompt or "")
                    completion = await client.chat.completions.create(
                        model=ctx.model, messages=messages, tools=dialogue.tools or omit
                    )
                    await dialogue.step(completion.choices[0].message.to_dict())
        finally:  # At one of its limits verifiers refuses the request, and the trace is still scored.
            trace.record_reward("sandbox", dialogue.reward())
            trace.record_metric("passed", dialogue.env.verdict().passed)
        return vf.ProgramResult(exit_code=0, stdout="", stderr="")


class LocalAgentConfig(vf.AgentConfig):
    runtime: vf.RuntimeConfig = vf.SubprocessConfig()
    """The default would rent a remote machine, on which nothing would run."""


class LocalEnvConfig(vf.EnvConfig):
    agent: LocalAgentConfig = LocalAgentConfig()


class LocalEnv(vf.Env[LocalEnvConfig]):
    async def run(self, task: ToolsTask, agents: vf.Agents) -> None:
        await agents.agent.run(task)


def _dialogue(data: ToolsData) -> Dialogue:
    return Dialogue(env_for(data.arguments), Start(data.id, data.seed))
