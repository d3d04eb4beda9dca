"""verl's own loop classes, with a scripted model in place of its servers. Ray is imported, but never started."""

import asyncio

import pytest

import sandbox

pytestmark = pytest.mark.verl

TEMPLATE = """\
{% if tools %}tools {{ tools | tojson }}<|end|>{% endif %}{% for m in messages %}{{ m.role }}
{{ m.content }}{% for c in m.tool_calls %}{{ c.function | tojson }}{% endfor %}<|end|>\
{% endfor %}{% if add_generation_prompt %}assistant
{% endif %}"""


@pytest.fixture(scope="module")
def tokenizer():
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    by_byte = Tokenizer(models.BPE({letter: at for at, letter in enumerate(alphabet)}, []))
    by_byte.pre_tokenizer, by_byte.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    return PreTrainedTokenizerFast(tokenizer_object=by_byte, eos_token="<|end|>", chat_template=TEMPLATE)


@pytest.fixture
def played(tokenizer):
    """Builds a loop for each play as verl's worker does, and runs them all at once."""
    import hydra
    from omegaconf import OmegaConf
    from verl.experimental.agent_loop.agent_loop import DictConfigWrap
    from verl.workers.rollout.replica import TokenOutput

    from sandbox.integrations.verl import rows

    class Server:
        def __init__(self, texts):
            self.texts = iter(texts)

        async def generate(self, request_id, *, prompt_ids, sampling_params):
            await asyncio.sleep(0)
            ids = tokenizer.encode(f"{next(self.texts)}<|end|>")[: sampling_params["max_tokens"]]
            return TokenOutput(token_ids=ids, log_probs=[-1.0] * len(ids))

    async def one(make, texts, row, lengths):
        loop = hydra.utils.instantiate(
            OmegaConf.create({"name": "sandbox", "_target_": "sandbox.integrations.verl.AgentLoop", "make": make}),
            trainer_config=DictConfigWrap(OmegaConf.create({"actor_rollout_ref": {"rollout": lengths}})),
            server_manager=Server(texts),
            tokenizer=tokenizer,
            processor=None,
            dataset_cls=None,
            data_config=DictConfigWrap(OmegaConf.create({})),
        )
        return await loop.run({"logprobs": True}, **row)

    async def run(make, plays, prompt_length=8000, response_length=8000):
        lengths = {"prompt_length": prompt_length, "response_length": response_length}
        pairs = zip(plays, rows(sandbox.make(**make), len(plays)), strict=True)
        return await asyncio.gather(*(one(make, texts, row, lengths) for texts, row in pairs))

    return lambda *arguments, **lengths: asyncio.run(run(*arguments, **lengths))


@pytest.mark.parametrize("prompt_length", [8000, 50])
def test_gold_earns_1_and_cheats_beside_it_do_not(played, lamps, plays, tokenizer, prompt_length):
    outputs = played(lamps, plays.texts, prompt_length=prompt_length)
    assert [output.reward_score for output in outputs] == plays.rewards
    segments = [plays.texts[0][:3], plays.texts[0][3:5], plays.texts[0][5:]]
    for output in (outputs[0], outputs[3]):
        own = [token for token, mask in zip(output.response_ids, output.response_mask, strict=True) if mask]
        assert tokenizer.decode(own).split("<|end|>")[:-1] in segments
        assert output.response_logprobs == [-mask for mask in output.response_mask]
        assert len(output.prompt_ids) <= prompt_length
        assert output.as_dict()["rm_scores"].sum() == 1


def test_a_rollout_ends_where_verl_has_no_more_room(played, lamps, plays):
    [output] = played(lamps, plays.texts[:1], response_length=80)
    assert (len(output.response_ids), output.reward_score) == (80, 0)


def test_rows_of_an_endless_suite_are_different_episodes(played):
    first, second = played({"episodes": "generated/train?difficulty=tiny"}, [["Done."] * 20] * 2)
    assert first.prompt_ids != second.prompt_ids
