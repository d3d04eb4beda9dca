"""Fine-tune a LoRA adapter on gold, under every level of name noise.

sandbox replay core --noise all --out gold.jsonl
python lora.py core gold.jsonl --out tuned
"""

import argparse
from pathlib import Path

import torch
from peft import LoraConfig
from transformers import AutoTokenizer
from trl import SFTConfig, SFTTrainer
from trl.chat_template_utils import qwen2_5_chat_template

from sandbox.integrations.trl import sft_dataset

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("episodes", help="the suite, file or folder that was replayed")
parser.add_argument("conversations", help="the file that `sandbox replay --out` wrote")
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--out", type=Path, default=Path("tuned"), help="a folder for the merged model")
parser.add_argument("--steps", type=int, default=200)
parser.add_argument("--batch", type=int, default=4, help="sequences in a step")
parser.add_argument("--learning-rate", type=float, default=5e-4)
parser.add_argument("--replies", default="marked", choices=["marked", "prose"])
parser.add_argument("--max-length", type=int, default=8192, help="tokens in a sequence")
args = parser.parse_args()

tokenizer = AutoTokenizer.from_pretrained(args.model)
if "tools" not in str(tokenizer.chat_template):  # SmolLM2's own has no tools, and its control tokens are Qwen's.
    tokenizer.chat_template = qwen2_5_chat_template

trainer = SFTTrainer(
    args.model,
    processing_class=tokenizer,
    train_dataset=sft_dataset(
        args.episodes, args.conversations, tokenizer, max_length=args.max_length, replies=args.replies
    ),
    peft_config=LoraConfig(r=16, lora_alpha=32, target_modules="all-linear", task_type="CAUSAL_LM"),
    args=SFTConfig(
        str(args.out),
        max_steps=args.steps,
        per_device_train_batch_size=1,
        gradient_accumulation_steps=args.batch,
        learning_rate=args.learning_rate,
        max_length=None,  # The default, 1,024, would cut most sequences before their first reply.
        bf16=torch.cuda.is_available(),
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    ),
)
trainer.train()
trainer.save_state()
trainer.save_model(str(args.out / "adapter"))
merged = trainer.model.merge_and_unload()
merged.config.use_cache = True  # The trainer turned it off.
merged.save_pretrained(args.out)
tokenizer.save_pretrained(args.out)
