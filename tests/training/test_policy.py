"""The packed model, beside transformers' own way of running it."""

import random
from functools import partial
from itertools import compress, islice
from types import SimpleNamespace

import pytest

from sandbox.errors import InputError
from sandbox.integrations.demonstrations import play_gold
from sandbox.integrations.tokens import Segment
from sandbox.training.tasks import CLEAN, NOISY, Tasks

pytestmark = pytest.mark.torch


@pytest.fixture
def policy(small):
    from sandbox.training.policy import Policy

    return Policy(small)


@pytest.fixture
def plain(policy, small):
    from transformers import AutoModelForCausalLM

    model = AutoModelForCausalLM.from_pretrained(small).to(policy.model.device)
    model.load_state_dict(policy.model.state_dict())
    return model


def ids(count, seed):
    return tuple(random.Random(seed).choices(range(2, 900), k=count))


class OneReply:
    def __init__(self, context):
        self.context, self.done = context, False

    def step(self, ids):
        self.ids, self.done = ids, True


def generate(policy, contexts, dice=None):
    policy.play(replies := [OneReply(context) for context in contexts], dice)
    return replies


def test_replies_are_those_of_each_context_alone(policy, plain):
    import torch

    start = ids(140, 0)
    for contexts in ([start, start, start[:90] + ids(200, 1), ids(3, 2)], [start + ids(9, 3), start[:20]]):
        for context, reply in zip(contexts, generate(policy, contexts), strict=True):
            logits = plain(torch.tensor([[*context, *reply.ids]], device=plain.device)).logits[0]
            assert logits[len(context) - 1 : -1].argmax(-1).tolist() == reply.ids


def test_sampling_follows_the_models_own_chances(policy, plain, monkeypatch):
    import torch

    monkeypatch.setattr("sandbox.training.policy.MOST_REPLY_TOKENS", 1)
    chances = plain(torch.tensor([ids(5, 0)], device=plain.device)).logits[0, -1].softmax(-1).detach().cpu()
    replies = generate(policy, [ids(5, 0)] * 4000, torch.Generator().manual_seed(0))
    shares = torch.tensor([reply.ids[0] for reply in replies]).bincount(minlength=len(chances)) / len(replies)
    assert float((shares.cumsum(0) - chances.cumsum(0)).abs().max()) < 0.03


def test_loss_and_gradient_are_those_of_the_masked_tokens(policy, plain):
    import torch

    lessons = [(Segment(ids(20, at), ids(150, at + 9), (0, 1, 1) * 49 + (0,) * 3), at - 1.5) for at in range(7)]
    for at, (shared, more) in enumerate([(60, 30), (60, 0), (90, 1), (0, 9), (60, 30), (89, 200), (1, 1)]):
        branch = ids(90, 20)[:shared] + ids(more, 21 + at % 4)
        lessons.append((Segment(ids(20, 3), branch, tuple(int(at % 5 != 1) for at in range(len(branch)))), at - 2.5))
    expected = 0
    for segment, weight in lessons:
        tokens = torch.tensor([*segment.prompt_ids, *segment.completion_ids], device=plain.device)
        losses = torch.nn.functional.cross_entropy(plain(tokens[None]).logits[0, 19:-1], tokens[20:], reduction="none")
        expected = expected + weight * losses @ losses.new_tensor(segment.mask)
    expected.backward()
    assert policy.backward(lessons) == pytest.approx(float(expected.detach()), rel=1e-4)
    for ours, theirs in zip(policy.model.model.layers.parameters(), plain.model.layers.parameters(), strict=True):
        assert float((ours.grad - theirs.grad).norm() / theirs.grad.norm()) < 1e-3


def test_gold_earns_1_under_the_compact_template_at_every_noise_level(policy):
    for task in islice(Tasks(1).gold(0, CLEAN + NOISY), 40):
        play_gold(rollout := task.rollout(policy.chat), policy.chat)
        assert rollout.reward == 1, rollout.env.verdict()


def test_a_group_teaches_the_tokens_at_which_its_rollouts_part():
    from sandbox.training.grpo import lessons_of

    def played(reward, *later):
        return SimpleNamespace(reward=reward, segments=[Segment((1,), (2, 9, *later), (1, 0, *[1] * len(later)))])

    group = [played(1, 3, 5, 7), played(0, 3, 6, 7), played(0, 4, 5), played(0, 4, 6)]
    taught = {(segment.completion_ids, segment.mask): weight for segment, weight in lessons_of(group)}
    assert taught == {
        ((2, 9, 3), (0, 0, 1)): 1 / 8,
        ((2, 9, 4), (0, 0, 1)): -1 / 8,
        ((2, 9, 3, 5), (0, 0, 0, 1)): 1 / 8,
        ((2, 9, 3, 6), (0, 0, 0, 1)): -1 / 8,
    }
    assert lessons_of(group[1:]) == []


def test_practice_ends_at_a_failed_call_and_not_before(policy, monkeypatch):
    from sandbox.training.grpo import _erred

    first = next(Tasks(1).practice(0)).rollout(policy.chat)
    play_gold(gold := first.fork(), policy.chat)
    [segment] = gold.segments
    right = list(compress(segment.completion_ids, segment.mask))
    monkeypatch.setattr("sandbox.training.policy.MOST_REPLY_TOKENS", len(right))
    for tokens, reward in ((iter(right), 1), (iter(policy.tokenizer.encode("[no_such_tool()]<|im_end|>")), 0)):
        monkeypatch.setattr(policy, "_next", lambda ends, _, tokens=tokens: ([ends[0][0]], [next(tokens)]))
        policy.play([rollout := first.fork()], stop=_erred)
        assert (rollout.reward, list(tokens)) == (reward, [])


def test_grpo_makes_what_is_paid_likelier(policy, tmp_path, monkeypatch):
    import torch

    from sandbox.training.grpo import practise
    from sandbox.training.learner import Learner

    def paid_for_even_tokens(rollouts, dice, stop):
        plain_play(rollouts, dice, stop)
        for rollout in rollouts:
            rollout.reward = float(rollout.segments[0].completion_ids[0] % 2 == 0)

    monkeypatch.setattr("sandbox.training.policy.MOST_REPLY_TOKENS", 1)
    plain_play = policy.play
    task, learner = next(Tasks(1).practice(0)), Learner(policy, tmp_path / "grpo.pt")
    sample = partial(generate, policy, [task.rollout(policy.chat).context] * 500, torch.Generator().manual_seed(0))
    assert sum(reply.ids[0] % 2 == 0 for reply in sample()) < 350
    with monkeypatch.context() as patch:
        patch.setattr(policy, "play", paid_for_even_tokens)
        for _ in range(12):
            practise(learner, iter([task] * 8), 0.02)
    assert sum(reply.ids[0] % 2 == 0 for reply in sample()) > 450


def test_a_model_that_sees_only_a_window_is_refused(small, tmp_path):
    from transformers import MistralConfig, MistralForCausalLM

    from sandbox.training.policy import Policy

    shape = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1, "num_key_value_heads": 1}
    MistralForCausalLM(MistralConfig(vocab_size=8, num_hidden_layers=1, **shape)).save_pretrained(tmp_path)
    with pytest.raises(InputError, match="other layers than plain attention"):
        Policy(tmp_path)
