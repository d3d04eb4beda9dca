"""The token rollout as TRL's trainers take it."""

import itertools
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from sandbox.checks.check import Check, Function
from sandbox.env import ToolsEnv
from sandbox.episode.base import Endless, Episode
from sandbox.errors import InputError
from sandbox.hosting.plugins import AppSource
from sandbox.integrations.demonstrations import demonstrations
from sandbox.integrations.tokens import MAX_LENGTH, Chat, Generated, Segment, TokenRollout, one_segment, play
from sandbox.perturb import NOISE_LEVELS
from sandbox.settings import Reward, Settings
from sandbox.suites import Episodes, find_episode, load
from sandbox.users.user import AnyUser

__all__ = ["Tasks", "sft_dataset"]

_PROMPT_FORMAT = 1


class Tasks:
    """A dataset, a `rollout_func` and a reward function for `GRPOTrainer`. The other arguments are `sandbox.make`'s.

    Args:
        episodes: A suite's name, a file or folder, or episodes from `sandbox.load`.
        noise: A level, several, or `all`. The dataset's rows take turns with them.
        max_length: The most tokens in a sequence. TRL's `max_completion_length` limits each reply.
        settings: Any others, such as `checks` and `replies`.
    """

    def __init__(
        self,
        episodes: Episodes = "core",
        *,
        noise: str | Sequence[str] = "clean",
        max_length: int = MAX_LENGTH,
        apps: Iterable[AppSource] = (),
        reward: Reward = "outcome",
        rules: str = "official",
        faults: float = 0.0,
        distractors: int = 0,
        stop_on_failure: bool = False,
        user: AnyUser | str | None = None,
        **settings: Any,
    ) -> None:
        levels = NOISE_LEVELS if noise == "all" else [noise] if isinstance(noise, str) else noise
        if not levels:
            raise InputError(f"noise is all, or at least one of {', '.join(NOISE_LEVELS)}.")
        clean = Settings(reward, rules, "clean", faults, distractors, stop_on_failure, user=user, **settings)
        self._settings = [replace(clean, noise=level) for level in levels]
        self._episodes, self._max_length = load(episodes, apps=apps), max_length

    def dataset(self, count: int | None = None, *, seed: int = 0) -> Any:
        """Return `count` rows, each with its own seed. By default each episode comes once at each noise level.

        An endless suite without `count` gives an `IterableDataset`, with which the trainer needs `max_steps`.
        """
        import datasets

        if count is not None and count < 1:
            raise InputError(f"count is a number of rows, 1 or more, not {count!r}.")
        if count is None and len(self._episodes) == Endless.length:
            features = datasets.Features({"prompt": datasets.Value("string")})
            return datasets.IterableDataset.from_generator(self.rows, features, gen_kwargs={"seed": seed})
        rows = itertools.islice(self.rows(seed), count or len(self._episodes) * len(self._settings))
        return datasets.Dataset.from_list(list(rows))

    def rows(self, seed: int = 0) -> Iterator[dict[str, str]]:
        """Yield rows without end. TRL gives a rollout nothing but the prompt, so the prompt names the task."""
        for row in itertools.count():
            lap, index = divmod(row, len(self._episodes))
            noise = self._settings[(lap + index) % len(self._settings)].noise
            task = {"format": _PROMPT_FORMAT, "episode": self._episodes[index].id, "seed": seed + row, "noise": noise}
            yield {"prompt": json.dumps(task, ensure_ascii=False)}

    def rollout_func(self, prompts: Sequence[str], trainer: Any) -> dict[str, Any]:
        """Play each prompt's task with the trainer's model, all in one batch."""
        _refuse_what_would_be_lost(trainer)
        chat = _chat(trainer)
        tasks = [_task(prompt) for prompt in prompts]
        found = {name: find_episode(self._episodes, name) for name in dict.fromkeys(task[0] for task in tasks)}
        rollouts = [self._start(found[name], seed, noise, chat) for name, seed, noise in tasks]
        with _awake(getattr(trainer, "vllm_generation", None)):
            play(rollouts, lambda contexts: _generate(trainer, contexts) or [])
            while _generate(trainer, []) is not None:
                pass
        # TRL takes one sequence for each prompt. Joining segments would train on contexts that were never sampled.
        stop = trainer.eos_token_ids[0]
        segments = [
            one_segment(rollout.segments, seed + trainer.state.global_step, stop)
            for (_, seed, _), rollout in zip(tasks, rollouts, strict=True)
        ]
        logprobs = [list(segment.logprobs) for segment in segments if segment.logprobs is not None]
        return {
            "prompt_ids": [list(segment.prompt_ids) for segment in segments],
            "completion_ids": [list(segment.completion_ids) for segment in segments],
            "env_mask": [list(segment.mask) for segment in segments],
            "logprobs": logprobs if len(logprobs) == len(segments) else None,
            "sandbox_reward": [rollout.reward for rollout in rollouts],
            "sandbox_passed": [rollout.env.verdict().passed for rollout in rollouts],
            "sandbox_ending": [rollout.ending for rollout in rollouts],
        }

    @staticmethod
    def reward(log_metric: Callable[[str, float], None] | None = None, **columns: Any) -> list[float]:
        """Return what each rollout earned, and log the shares that passed, were cut off and grew too long."""
        if "sandbox_reward" not in columns:
            raise InputError("This reward comes from the rollout. Give the trainer rollout_func=tasks.rollout_func.")
        endings = columns["sandbox_ending"]
        if log_metric:
            log_metric("sandbox/passed", sum(columns["sandbox_passed"]) / len(endings))
            for ending in ("cut_off", "too_long"):
                log_metric(f"sandbox/{ending}", endings.count(ending) / len(endings))
        return list(columns["sandbox_reward"])

    def _start(self, episode: Episode, seed: int, noise: str, chat: Chat) -> TokenRollout:
        env = ToolsEnv([episode], replace(self._settings[0], noise=noise))
        return TokenRollout(env, chat, seed=seed, max_length=self._max_length)


def sft_dataset(
    episodes: Episodes,
    file: str | Path,
    tokenizer: Any,
    *,
    max_length: int = MAX_LENGTH,
    stop_ids: Sequence[int] = (),
    chat_template_kwargs: Mapping[str, Any] | None = None,
    replies: str | None = None,
    checks: Iterable[Check | Function] = (),
) -> Any:
    """Return recorded conversations as `input_ids` and `labels`, with loss on the assistant's tokens alone.

    With `replies="marked"`, conversations that were recorded in prose get their status and answer lines.
    Those that fail one of `checks` are left out.
    """
    import datasets

    chat = Chat(_tokenizer(tokenizer), stop_ids, chat_template_kwargs)
    segments = demonstrations(episodes, file, chat, max_length=max_length, replies=replies, checks=checks)
    return datasets.Dataset.from_list(list(map(_labelled, segments)))


def _labelled(segment: Segment) -> dict[str, list[int]]:
    ids, mask = segment.prompt_ids + segment.completion_ids, (0,) * len(segment.prompt_ids) + segment.mask
    return {"input_ids": list(ids), "labels": [token if own else -100 for token, own in zip(ids, mask, strict=True)]}


def _task(prompt: str) -> tuple[str, int, str]:
    try:
        task = json.loads(prompt)
    except (TypeError, ValueError):
        task = None
    match task:
        case {"episode": str(episode), "seed": int(seed), "noise": str(noise)} if task.get("format") == _PROMPT_FORMAT:
            return episode, seed, noise
    raise InputError(f"The prompt {str(prompt)[:80]!r} names no task. Train on the rows of tasks.dataset().")


def _generate(trainer: Any, contexts: list[list[int]]) -> list[Generated] | None:
    """Return a reply to each context, or None once no process has any. Processes must generate in step."""
    size = len(contexts)
    if trainer.accelerator.num_processes > 1:
        import torch

        size = int(trainer.accelerator.gather(torch.tensor([size], device=trainer.accelerator.device)).max())
    if not size:
        return None
    fillers = [trainer.eos_token_ids[:1]] * (size - len(contexts))
    # The one way to TRL's own sampling settings and back ends that takes token ids.
    ids, logprobs, *_ = trainer._generate_single_turn(contexts + fillers, None, {}, 1)
    return [Generated(ids[at], logprobs and logprobs[at]) for at in range(len(contexts))]


def _refuse_what_would_be_lost(trainer: Any) -> None:
    if getattr(trainer, "tools", None):
        raise InputError(
            "Episodes bring their own tools, and with others TRL would train on the user's words and tools' results. "
            "Give the trainer neither tools nor environment_factory."
        )
    config: Any = getattr(trainer, "args", None)
    corrects = getattr(config, "use_vllm", False) and config.vllm_importance_sampling_correction
    if corrects and (config.top_p < 1 or config.top_k > 0 or config.min_p):
        raise InputError(
            "TRL takes no sampling mask from a rollout_func, so top_p, top_k and min_p would bias vLLM's importance "
            "ratio. Leave them unset, or set vllm_importance_sampling_correction=False."
        )


def _chat(trainer: Any) -> Chat:
    """TRL stops on the template's own end of turn only for datasets of messages, and our prompts are text."""
    tokenizer, options = _tokenizer(trainer.processing_class), _template_options(trainer)
    if (stop := Chat(tokenizer, trainer.eos_token_ids, options).missing_stop()) is not None:
        trainer.eos_token_ids.append(stop)  # in place, since every back end's settings hold this same list
    chat = Chat(tokenizer, trainer.eos_token_ids, options)
    chat.check()
    return chat


@contextmanager
def _awake(vllm: Any) -> Iterator[None]:
    """In sleep mode, TRL would drop vLLM's weights and load them again at every step of an episode."""
    if vllm is None or vllm.mode != "colocate" or not vllm.enable_sleep_mode:
        yield
        return
    if vllm._llm_weights_sleeping:
        vllm.sync_weights()
    vllm.llm.wake_up(tags=["kv_cache"])
    vllm.enable_sleep_mode = False
    try:
        yield
    finally:
        vllm.llm.sleep(level=2)
        vllm.enable_sleep_mode = vllm._llm_weights_sleeping = True


def _tokenizer(processing_class: Any) -> Any:
    return getattr(processing_class, "tokenizer", processing_class)


def _template_options(trainer: Any) -> dict[str, Any]:
    template = trainer.chat_template or trainer.processing_class.chat_template
    return {"chat_template": template, **trainer.chat_template_kwargs}
