"""Train a LoRA adapter with GRPO on multi-turn episodes.

python grpo.py generated/train --model tuned --out trained
"""

import argparse

import torch
from peft import LoraConfig
from transformers import AutoTokenizer
from trl import GRPOConfig, GRPOTrainer
from trl.chat_template_utils import qwen2_5_chat_template

from sandbox.integrations.trl import Tasks

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("episodes", help="a suite, file or folder")
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--out", default="trained", help="a folder for the adapter")
parser.add_argument("--steps", type=int, default=200)
parser.add_argument("--group", type=int, default=8, help="rollouts of one task")
parser.add_argument("--noise", default="all")
parser.add_argument("--replies", default="marked", choices=["marked", "prose"])
parser.add_argument("--max-reply", type=int, default=256, help="tokens in one reply")
parser.add_argument("--max-length", type=int, default=8192, help="tokens in a sequence")
args = parser.parse_args()

tokenizer = AutoTokenizer.from_pretrained(args.model)
if "tools" not in str(tokenizer.chat_template):  # SmolLM2's own has no tools, and its control tokens are Qwen's.
    tokenizer.chat_template = qwen2_5_chat_template

tasks = Tasks(
    args.episodes, noise=args.noise, reward="progress", rules="strict", replies=args.replies, max_length=args.max_length
)
trainer = GRPOTrainer(
    args.model,
    processing_class=tokenizer,
    train_dataset=tasks.dataset(),
    rollout_func=tasks.rollout_func,
    reward_funcs=tasks.reward,
    peft_config=LoraConfig(r=16, lora_alpha=32, target_modules="all-linear", task_type="CAUSAL_LM"),
    args=GRPOConfig(
        args.out,
        max_steps=args.steps,
        shuffle_dataset=not args.episodes.startswith("generated/"),
        num_generations=args.group,
        per_device_train_batch_size=1,
        gradient_accumulation_steps=args.group,
        max_completion_length=args.max_reply,
        learning_rate=1e-5,
        bf16=torch.cuda.is_available(),
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    ),
)
trainer.train()
trainer.save_state()
trainer.save_model()
