"""Episodes as an agent loop for verl."""

import random
from functools import partial
from typing import Any
from uuid import uuid4

from omegaconf import OmegaConf
from verl.experimental.agent_loop.agent_loop import AgentLoopBase, AgentLoopOutput

from sandbox.calls import Json
from sandbox.env import ToolsEnv
from sandbox.integrations.dialogue import beside_the_loop, env_for, start_in, starts
from sandbox.integrations.tokens import Chat, TokenRollout, one_segment

__all__ = ["AgentLoop", "rows"]


def rows(env: ToolsEnv, count: int | None = None, *, seed: int = 0, name: str = "sandbox") -> list[dict[str, Json]]:
    """Return a dataset's rows: one for each episode, or `count`. The model never sees their prompts."""
    return [
        {
            "prompt": [{"role": "user", "content": start.episode}],
            "agent_name": name,
            "data_source": name,
            "reward_model": {"style": "rule", "ground_truth": ""},
            "extra_info": {"index": index, **start._asdict()},
        }
        for index, start in enumerate(starts(env, count, seed))
    ]


class AgentLoop(AgentLoopBase):
    """Name it in verl's `agent_loop_config_path` file. `@register` would replace that entry, and lose its settings.

    Args:
        make: The arguments of `sandbox.make`. Checks come in a plugin file among `apps`, and a user as MODULE:NAME.
        stop_ids: The tokens that end a reply. By default the tokenizer's end token.
    """

    def __init__(self, *arguments: Any, make: Any = None, stop_ids: Any = (), **others: Any) -> None:
        super().__init__(*arguments, **others)
        self._env = env_for(_plain(make or {}))
        self._chat = Chat(self.tokenizer, stop_ids, _plain(self.apply_chat_template_kwargs))

    async def run(self, sampling_params: dict[str, Any], **row: Any) -> AgentLoopOutput:
        episode, seed = start_in(row.get("extra_info") or {})
        prompt_length, response_length = self.rollout_config.prompt_length, self.rollout_config.response_length
        rollout = TokenRollout(
            self._env, self._chat, seed=seed, episode=episode, max_length=prompt_length + response_length
        )
        rollout.max_length = min(len(rollout.context), prompt_length) + response_length
        request = uuid4().hex
        extra: dict[str, Any] = {}
        while not rollout.done:
            context = rollout.context
            sampling = {**sampling_params, "max_tokens": rollout.max_length - len(context)}
            reply = await self.server_manager.generate(request_id=request, prompt_ids=context, sampling_params=sampling)
            await beside_the_loop(rollout.env, partial(rollout.step, reply.token_ids, reply.log_probs))
            extra = extra or reply.extra_fields
        # verl takes one sequence a rollout, and pads its two parts apart. A long prompt runs on into the response.
        segment = one_segment(rollout.segments, random.getrandbits(32), min(self._chat.stop_ids))
        prompt, rest = segment.prompt_ids[:prompt_length], segment.prompt_ids[prompt_length:]
        logprobs = segment.logprobs if sampling_params.get("logprobs") else None
        return AgentLoopOutput(
            prompt_ids=prompt,
            response_ids=(rest + segment.completion_ids)[:response_length],
            response_mask=((0,) * len(rest) + segment.mask)[:response_length],
            response_logprobs=logprobs and ((0.0,) * len(rest) + logprobs)[:response_length],
            reward_score=rollout.reward,
            num_turns=2 * len(segment.spans),
            metrics={},
            extra_fields={**extra, "reward_extra_info": {"passed": float(rollout.env.verdict().passed)}},
        )


def _plain(config: Any) -> Any:
    return OmegaConf.to_container(OmegaConf.create(config), resolve=True)
