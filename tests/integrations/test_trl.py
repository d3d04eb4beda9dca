"""Real TRL with SmolLM2's tokenizer. Only the manual's token rollout needs the real weights."""

import itertools
import json
import os
import re
import runpy
import subprocess
import sys
from importlib.resources import files
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest

import sandbox
from sandbox.integrations.tokens import Chat, TokenRollout
from sandbox.integrations.trl import Tasks, sft_dataset

pytestmark = pytest.mark.torch
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
QUIET = {"HF_HUB_DISABLE_TELEMETRY": "1", "TRL_EXPERIMENTAL_SILENCE": "1"}


@pytest.fixture(autouse=True)
def quiet(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name, value in QUIET.items():
        monkeypatch.setenv(name, value)
    # The variable is read on import, which another test may have done.
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)


def smol_tokenizer(template="qwen2_5"):
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(MODEL, model_max_length=10**6)
    if template:
        tokenizer.chat_template = (files("trl") / "chat_templates" / f"{template}.jinja").read_text("utf-8")
    return tokenizer


def tiny_model(tokenizer):
    import torch
    from transformers import LlamaConfig, LlamaForCausalLM

    torch.manual_seed(0)
    shape = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    return LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), eos_token_id=tokenizer.eos_token_id, **shape))


def tiny_trainer(tasks, dataset, answer=None, tokenizer=None, **config):
    """Return a trainer whose model says `answer(context)`, or else samples from random weights."""
    import torch
    from trl import GRPOConfig, GRPOTrainer

    tokenizer = tokenizer or smol_tokenizer()
    stop, model = tokenizer.eos_token_id, tiny_model(tokenizer)

    def generate(input_ids, attention_mask, **_):
        replies = [answer(tuple(ids[mask == 1].tolist())) for ids, mask in zip(input_ids, attention_mask, strict=True)]
        padded = torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, replies)), True, stop)
        return torch.cat([input_ids, padded], dim=1)

    if answer:
        model.generate = generate
    plain = {"use_cpu": True, "bf16": False, "report_to": "none", "save_strategy": "no", "logging_steps": 1}
    args = GRPOConfig(
        "out", **plain | {"num_generations": 2, "per_device_train_batch_size": 2, "max_steps": 1} | config
    )
    return GRPOTrainer(model, tasks.reward, args, dataset, processing_class=tokenizer, rollout_func=tasks.rollout_func)


def assistant(action):
    if isinstance(action, str):
        return {"role": "assistant", "content": action}
    calls = action if isinstance(action, list) else [action]
    return {"role": "assistant", "tool_calls": [{"type": "function", "function": call} for call in calls]}


def gold_rollout(episodes, chat, task, replies):
    env = sandbox.make(episodes, noise=task["noise"])
    rollout = TokenRollout(env, chat, seed=task["seed"], episode=task["episode"])
    while not rollout.done:
        reply = replies[tuple(rollout.context)] = chat.reply(assistant(rollout.env.gold()))
        rollout.step(reply)
    return rollout


def gold_model(episodes, rows):
    """Return a model that knows gold's reply to each of gold's contexts, and fails on any other."""
    chat, replies = Chat(smol_tokenizer()), {}
    for row in rows:
        gold_rollout(episodes, chat, json.loads(row["prompt"]), replies)
    return replies.__getitem__


def silence(context):
    return [2]


@pytest.mark.parametrize("agent", ["gold", "silent"])
def test_on_core_gold_earns_full_reward_and_silence_none(agent):
    tasks = Tasks("core", noise="all", reward="progress")
    dataset = tasks.dataset(len(sandbox.load("core")))
    trainer = tiny_trainer(tasks, dataset, gold_model("core", dataset) if agent == "gold" else silence)
    rewards = tasks.reward(**tasks.rollout_func(list(dataset["prompt"]), trainer))
    assert rewards == [float(agent == "gold")] * len(dataset)


def test_a_group_with_a_pass_and_a_failure_moves_the_weights():
    episode = "core/memory-core-is-full"
    tasks = Tasks(episode, noise="heavy")
    gold, calls = gold_model(episode, tasks.dataset()), itertools.count()

    def second_is_silent(context):
        try:
            return silence(context) if next(calls) == 1 else gold(context)
        except KeyError:
            return silence(context)

    trainer = tiny_trainer(tasks, tasks.dataset(), second_is_silent)
    before = trainer.model.lm_head.weight.clone()
    trainer.train()
    log = trainer.state.log_history[0]
    assert (log["reward"], log["sandbox/passed"], log["sandbox/cut_off"]) == (0.5, 0.5, 0)
    assert log["grad_norm"] > 0
    assert not trainer.model.lm_head.weight.equal(before)


class Polite:
    def respond(self, cue):
        return cue.scripted and f"Please! {cue.scripted.text}"


def test_marked_replies_a_user_and_checks_reach_both_trainers_and_a_lie_costs(tmp_path):
    tiny, checked = sandbox.load("generated/train?difficulty=tiny")[:1], []
    settings = {"replies": "marked", "reward": "shaped", "user": Polite(), "checks": [lambda turn: checked.append(1)]}
    tasks, chat, gold = Tasks(tiny, **settings), Chat(smol_tokenizer()), {}
    rollout = TokenRollout(sandbox.make(tiny, **settings), chat, seed=0)
    while not rollout.done:
        gold[tuple(rollout.context)] = chat.reply(assistant(rollout.env.gold()))
        rollout.step(gold[tuple(rollout.context)])
    (tmp_path / "gold.jsonl").write_text(json.dumps(rollout.env.conversation()))
    [row] = sft_dataset(tiny, tmp_path / "gold.jsonl", smol_tokenizer(), checks=settings["checks"])
    assert row["input_ids"] == [*rollout.segments[0].prompt_ids, *rollout.segments[0].completion_ids]
    assert all(words in chat.text((), row["input_ids"]) for words in ("Please!", "Status: done<|im_end|>"))

    lie, calls = chat.reply(assistant("Done.\nStatus: done")), itertools.count()
    checked.clear()
    trainer = tiny_trainer(tasks, tasks.dataset(), lambda context: lie if next(calls) == 1 else gold.get(context, lie))
    trainer.train()
    log = trainer.state.log_history[0]
    assert log["sandbox/passed"] == 0.5 > log["reward"]
    assert checked and log["grad_norm"] > 0


def test_an_endless_suite_trains_and_pays_gold():
    tasks = Tasks("generated/train", noise="all", stop_on_failure=True)
    trainer = tiny_trainer(tasks, tasks.dataset(), silence, max_steps=2, shuffle_dataset=False)
    tokenizer = trainer.processing_class  # Tools by name alone keep the two steps short.
    tokenizer.chat_template = tokenizer.chat_template.replace("tool | tojson", "tool.function.name")
    trainer.train()
    assert [log["reward"] for log in trainer.state.log_history[:2]] == [0, 0]
    rows = list(tasks.dataset().take(3))
    trainer = tiny_trainer(tasks, tasks.dataset(), gold_model("generated/train", rows))
    assert tasks.reward(**tasks.rollout_func([row["prompt"] for row in rows], trainer)) == [1, 1, 1]


def test_a_prompt_that_is_too_long_costs_a_warning_and_not_the_run():
    tasks = Tasks("core/web-the-chefs-school", max_length=100)
    trainer = tiny_trainer(tasks, tasks.dataset())
    with pytest.warns(UserWarning, match="cannot be played"):
        trainer.train()
    log = trainer.state.log_history[0]
    assert (log["reward"], log["sandbox/too_long"], log["grad_norm"]) == (0, 1, 0)


def test_sampling_stops_on_the_templates_end_of_turn_though_the_model_does_not_list_it():
    tasks, tokenizer = Tasks("core/settings-nothing-for-bluetooth"), smol_tokenizer()
    end, tokenizer.eos_token = tokenizer.eos_token_id, "<|endoftext|>"
    only_end = {"sequence_bias": [[[end], 100.0]]}
    trainer = tiny_trainer(tasks, tasks.dataset(), None, tokenizer, generation_kwargs=only_end, max_completion_length=9)
    passes = []
    trainer.model.register_forward_hook(lambda *_: passes.append(1))
    columns = tasks.rollout_func(list(tasks.dataset()["prompt"]), trainer)
    assert columns["sandbox_ending"] == ["finished"]
    assert len(passes) == sum(columns["env_mask"][0])


def test_vllm_in_sleep_mode_wakes_once_for_a_whole_episode(monkeypatch):
    """The engine needs a GPU, so it is a mock under TRL's own class."""
    from trl.generation import vllm_generation

    episode = "core/settings-cinema"
    tasks, tokenizer = Tasks(episode), smol_tokenizer()
    gold, trainer = gold_model(episode, tasks.dataset()), tiny_trainer(tasks, tasks.dataset(), silence)

    def generate(prompts, **_):
        replies = (gold(tuple(prompt["prompt_token_ids"])) for prompt in prompts)
        return [
            mock.Mock(
                outputs=[SimpleNamespace(token_ids=ids, logprobs=[{at: mock.Mock(logprob=-1.0, rank=1)} for at in ids])]
            )
            for ids in replies
        ]

    monkeypatch.setattr(vllm_generation.VLLMGeneration, "_init_vllm", lambda self: None)
    monkeypatch.setattr(vllm_generation, "SamplingParams", dict, raising=False)
    vllm = vllm_generation.VLLMGeneration(
        trainer.model, trainer.accelerator, tokenizer, "colocate", enable_sleep_mode=True
    )
    vllm.llm, vllm._llm_weights_sleeping = mock.Mock(generate=generate), True
    vllm.sync_weights = vllm.llm.load_weights
    trainer.use_vllm, trainer.vllm_generation, trainer._last_loaded_step = True, vllm, 0
    for _ in range(2):
        columns = tasks.rollout_func(list(tasks.dataset()["prompt"]), trainer)
        assert (columns["sandbox_reward"], columns["logprobs"]) == ([1], [[-own for own in columns["env_mask"][0]]])
    once = [mock.call.load_weights(), mock.call.wake_up(tags=["kv_cache"]), mock.call.sleep(level=2)]
    assert vllm.llm.mock_calls == once * 2


def test_the_tokens_are_those_of_the_whole_conversation_under_the_template():
    tokenizer, task = smol_tokenizer(), {"episode": "contacts-which-tom", "seed": 0, "noise": "clean"}
    rollout = gold_rollout("core", Chat(tokenizer), task, {})
    record, [segment] = rollout.env.conversation(), rollout.segments
    expected = tokenizer.apply_chat_template(record["messages"], tools=record["tools"], tokenize=False)
    assert tokenizer.decode(segment.prompt_ids + segment.completion_ids) + "\n" == expected


@pytest.mark.parametrize(
    ("template", "stops"),
    [
        ("qwen3", ["<|im_end|>"]),
        ("qwen3_coder", ["<|im_end|>"]),
        ("qwen3_5_think", ["<|im_end|>"]),
        ("llama3_1", ["<|eot_id|>"]),
        ("mistral_medium_3_5", ["</s>"]),
        ("glm4moe", ["<|user|>", "<|observation|>"]),
        ("gemma4", ["<turn|>", "<|tool_response>"]),
        ("deepseekv4_1_flash", ["<｜end▁of▁sentence｜>"]),
        ("muse_glimmer", ["<|eot|>"]),
        ("inkling", ["<|content_model_end_sampling|>"]),
        ("gptoss", ["<|return|>", "<|call|>"]),
    ],
)
def test_gold_passes_under_other_families_templates(template, stops):
    tokenizer = smol_tokenizer(template)
    tokenizer.add_tokens([*stops, "<|end|>"], special_tokens=True)
    tokenizer.eos_token = stops[0]
    task = {"episode": "contacts-which-tom", "seed": 0, "noise": "heavy"}
    rollout = gold_rollout("core", Chat(tokenizer, tokenizer.convert_tokens_to_ids(stops)), task, {})
    assert (rollout.reward, len(rollout.segments)) == (1, 1)


def test_smollm2s_own_template_is_refused_because_it_has_no_tools():
    with pytest.raises(sandbox.InputError, match="does not show the tools"):
        TokenRollout(sandbox.make("core"), Chat(smol_tokenizer(None)), seed=0)


def run(*arguments):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, env=os.environ | QUIET
    )
    assert done.returncode == 0, done.stderr[-3000:]


def test_recorded_gold_is_labelled_on_the_assistants_tokens_alone():
    run("-m", "sandbox", "replay", "core", "--noise", "heavy", "--out", "gold.jsonl")
    tokenizer = smol_tokenizer()
    records = [json.loads(line) for line in Path("gold.jsonl").read_text().splitlines()]
    rows = sft_dataset("core", "gold.jsonl", tokenizer)
    taught = "".join(tokenizer.decode([token for token in row["labels"] if token != -100]) for row in rows)
    expected = ""
    for message in (each for record in records for each in record["messages"] if each["role"] == "assistant"):
        calls = [call["function"] for call in message.get("tool_calls", ())]
        blocks = [json.dumps(call | {"arguments": json.loads(call["arguments"])}, ensure_ascii=False) for call in calls]
        expected += "\n".join(f"<tool_call>\n{block}\n</tool_call>" for block in blocks) or message["content"]
        expected += "<|im_end|>"
    assert taught.splitlines() == expected.splitlines()


def test_the_manuals_token_rollout_runs_on_the_real_model():
    page = (EXAMPLES.parent / "training.md").read_text()
    [code] = re.findall(r"```python tested=.*?\n(.*?)```", page, re.DOTALL)
    run("-c", code + "assert all(each.done and 1 in each.segments[0].mask for each in rollouts)")


def play_as_one_of_two_processes():
    import torch.distributed

    rank = int(os.environ["RANK"])
    torch.distributed.init_process_group("gloo", Path("meeting").absolute().as_uri(), world_size=2, rank=rank)
    episode = "core/settings-cinema"
    tasks = Tasks(episode)
    dataset, asked = tasks.dataset(), []
    answer = silence if rank else gold_model(episode, dataset)
    trainer = tiny_trainer(tasks, dataset, lambda context: asked.append(context) or answer(context))
    rewards = tasks.reward(**tasks.rollout_func([dataset[0]["prompt"]] * 2, trainer))
    Path(f"{rank}.json").write_text(json.dumps([rewards, len(asked)]))
    torch.distributed.destroy_process_group()


def test_processes_generate_in_step_though_their_episodes_end_at_different_times():
    loopback = {"MASTER_ADDR": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    env = os.environ | loopback | {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "OMP_NUM_THREADS": "1"}
    code = f"import runpy; runpy.run_path({__file__!r})['play_as_one_of_two_processes']()"
    both = [subprocess.Popen([sys.executable, "-c", code], env=env | {"RANK": n, "LOCAL_RANK": n}) for n in "01"]
    try:
        assert [process.wait(600) for process in both] == [0, 0]
    finally:
        for process in both:
            process.kill()
    (gold, asked), (silent, asked_too) = (json.loads(Path(f"{rank}.json").read_text()) for rank in "01")
    assert (gold, silent, asked) == ([1, 1], [0, 0], asked_too)


def steps(folder):
    return [log for log in json.loads(Path(folder, "trainer_state.json").read_text())["log_history"] if "loss" in log]


def test_the_lora_script_learns_and_the_grpo_script_trains_what_it_wrote(command, monkeypatch):
    def script(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name))

    episode = "core/settings-nothing-for-bluetooth"
    command("replay", episode, "--out", "gold.jsonl")
    # Most of the time would go on logits for the whole vocabulary.
    tokenizer = smol_tokenizer(None).train_new_from_iterator([Path("gold.jsonl").read_text()], 1000)
    tokenizer.save_pretrained("small")
    tiny_model(tokenizer).save_pretrained("small")
    script("lora.py", episode, "gold.jsonl", "--model", "small", "--out", "tuned", "--steps", 3, "--batch", 1)
    losses = [log["loss"] for log in steps("tuned")]
    assert len(losses) == 3
    assert 0 < losses[-1] < losses[0]
    script("grpo.py", episode, "--model", "tuned", "--out", "trained", "--steps", 2, "--group", 2, "--max-reply", 8)
    assert [log["completions/mean_length"] > 0 and 0 <= log["reward"] <= 1 for log in steps("trained")] == [True] * 2
    assert Path("trained/adapter_model.safetensors").is_file()
