"""A very small model, built from a config and really trained."""

import json
import math
import random
import shutil

import pytest

import sandbox
from sandbox.contamination.local_model import LocalModel
from sandbox.contamination.passages import Line

pytestmark = pytest.mark.torch
WINDOW = 64


def write_suite(path, seed, letters="abcdefgh"):
    rng = random.Random(seed)
    words = ["".join(rng.choices(letters, k=12)) for _ in range(12)]
    turns = [{"user": f"Find {word}", "gold": [{"call": "find_contacts", "with": {"name": word}}]} for word in words]
    common = {"format": 1, "world": "phone", "apps": ["contacts"]}
    path.write_text(json.dumps([{**common, "id": f"e{at}", "turns": [turn]} for at, turn in enumerate(turns)]))
    return path


def chats(path):
    return [f"User:\n{episode.turns('official')[0].messages[-1]['content']}" for episode in sandbox.load(path)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """`base` and `sibling` know the style of every suite but `odd`, and `tuned` went on to train on `seen`."""
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

    folder = tmp_path_factory.mktemp("models")
    by_byte = Tokenizer(
        models.BPE({each: at for at, each in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}, [])
    )
    by_byte.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=by_byte)
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=256, max_position_embeddings=WINDOW, **shape))
    rng = random.Random(9)

    def fresh():
        return [f"User:\nFind {''.join(rng.choices('abcdefgh', k=12))}" for _ in range(12)]

    def train(name, batches, rate):
        optimizer = torch.optim.AdamW(model.parameters(), rate)
        for texts in batches:
            ids = torch.tensor(tokenizer(texts)["input_ids"])
            model(ids, labels=ids).loss.backward()
            optimizer.step()
            optimizer.zero_grad()
        model.save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)

    for seed, name in enumerate(("seen", "unseen", "new")):
        write_suite(folder / f"{name}.json", seed)
    write_suite(folder / "odd.json", 3, "stuvwxyz")
    train("base", (fresh() for _ in range(40)), 1e-2)
    train("sibling", (fresh() for _ in range(10)), 1e-4)
    train("tuned", [chats(folder / "seen.json")] * 60, 1e-2)
    return folder


@pytest.fixture
def contamination(command, folder, monkeypatch):
    monkeypatch.chdir(folder)
    return lambda old, new, *flags: command("contamination", f"{old}.json", f"{new}.json", "--model", *flags)


@pytest.mark.parametrize("reference", [(), ("--reference", "base")])
@pytest.mark.parametrize(("old", "model"), [("seen", "tuned"), ("unseen", "tuned"), ("seen", "sibling")])
def test_a_suite_is_flagged_only_for_a_model_that_was_trained_on_it(contamination, old, model, reference):
    status, out, _ = contamination(old, "new", model, *reference, "--json")
    found = json.loads(out)
    assert (status, found["looks_seen"]) == (0, (old, model) == ("seen", "tuned"))
    words = found["metrics"]["words"]
    assert words["low"] < words["ratio"] < words["high"] and words["old"]["episodes"] == 12


def test_a_difference_in_style_gets_a_warning_and_a_reference_clears_it(contamination):
    assert "looks seen, unless it is only plainer" in contamination("unseen", "odd", "sibling")[1]
    assert "does not look seen" in contamination("unseen", "odd", "sibling", "--reference", "base")[1]


def test_every_token_of_a_text_longer_than_the_window_is_scored_once(folder, tmp_path):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    uniform = AutoModelForCausalLM.from_pretrained(folder / "base")
    uniform.lm_head.weight.data = uniform.lm_head.weight.data * 0
    uniform.save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(folder / "base").save_pretrained(tmp_path)
    [losses] = LocalModel(str(tmp_path)).losses([(Line("words", "a" * 5 * WINDOW), Line("calls", "{}"))])
    assert losses == pytest.approx({"words": 5 * WINDOW * math.log(256), "calls": 2 * math.log(256)})


def test_an_adapters_folder_is_a_model(folder, tmp_path):
    from peft import LoraConfig, get_peft_model
    from transformers import AutoModelForCausalLM, AutoTokenizer

    base, passages = str(folder / "base"), [(Line("words", "Find abc"),)]
    get_peft_model(AutoModelForCausalLM.from_pretrained(base), LoraConfig(init_lora_weights=False)).save_pretrained(
        tmp_path
    )
    AutoTokenizer.from_pretrained(base).save_pretrained(tmp_path)
    assert list(LocalModel(str(tmp_path)).losses(passages)) != list(LocalModel(base).losses(passages))


@pytest.mark.parametrize("lost", ["*", "tokenizer*", "*.safetensors"])
def test_a_folder_without_a_whole_model_is_refused(contamination, folder, tmp_path, lost):
    shutil.copytree(folder / "base", tmp_path / "part", ignore=shutil.ignore_patterns(lost))
    status, _, error = contamination("seen", "new", tmp_path / "part")
    assert status == 2 and f'"{tmp_path / "part"}"' in error
