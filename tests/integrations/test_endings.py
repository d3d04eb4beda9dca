"""Templates whose replies do not simply end on the tokenizer's end token."""

import json

import jinja2
import pytest

import sandbox
from sandbox.integrations.demonstrations import demonstrations
from sandbox.integrations.tokens import Chat, TokenRollout

MARKS = ["<|eos|>", "<|user|>", "<|tool|>", "<|return|>", "<|call|>", "<|end|>"]
EOS, USER, TOOL, RETURN, CALL, END = range(6)
NEXT_ROLE = """{{ dumps(tools) }}{% for m in messages %}<|{{ m.role }}|>{{ m.content }}\
{% for c in m.tool_calls %}<tool_call>{{ dumps(c.function) }}</tool_call>{% endfor %}{% endfor %}\
{% if add_generation_prompt %}<|assistant|>{% endif %}"""
CHANNELS = """{{ dumps(tools) }}{% for m in messages %}<|start|>{{ m.role }}{% if m.tool_calls %}\
{% set f = m.tool_calls[0].function %} to=functions.{{ f.name }}<|channel|>commentary<|message|>{{ dumps(f.arguments) }}<|call|>\
{% elif m.role != "assistant" %}<|message|>{{ m.content }}<|end|>\
{% else %}<|channel|>final<|message|>{{ m.content }}{{ "<|return|>" if loop.last else "<|end|>" }}{% endif %}{% endfor %}\
{% if add_generation_prompt %}<|start|>assistant{% endif %}"""


class Tokenizer:
    eos_token_id = EOS

    def __init__(self, template):
        self.template = jinja2.Template(template)

    def apply_chat_template(self, messages, **values):
        return self.template.render(messages=messages, dumps=json.dumps, **values)

    def encode(self, text, **_):
        for number, mark in enumerate(MARKS):
            text = text.replace(mark, chr(number))
        return list(map(ord, text))

    def decode(self, ids, **_):
        return "".join(MARKS[each] if each < len(MARKS) else chr(each) for each in ids)


@pytest.fixture
def gold(tmp_path):
    """Return episodes and their recorded gold: two calls at once and words, then one call and words."""
    ringer = {"call": "set_ringer_mode", "with": {"mode": "vibrate"}}
    dim, bright = ({"call": "set_screen_brightness", "with": {"percent": percent}} for percent in (30, 90))
    turns = [
        {"user": "Vibrate, and dim to 30.", "gold": [ringer, dim | {"parallel": True}]},
        {"user": "Back up to 90.", "gold": [bright]},
    ]
    path, recorded = tmp_path / "dim.json", tmp_path / "gold.jsonl"
    path.write_text(json.dumps({"format": 1, "id": "dim", "world": "phone", "apps": ["settings"], "turns": turns}))
    env = sandbox.make(path)
    env.reset(seed=0)
    while not env.step(env.gold())[2]:
        pass
    recorded.write_text(json.dumps(env.conversation()))
    return path, recorded


@pytest.mark.parametrize(
    ("template", "stops", "endings"),
    [
        (NEXT_ROLE, [EOS, USER, TOOL], [TOOL, USER, TOOL, USER]),
        (CHANNELS, [RETURN, CALL], [CALL, CALL, RETURN, CALL, RETURN]),
    ],
)
def test_demonstrations_end_each_reply_on_the_token_that_the_model_ends_on(gold, template, stops, endings):
    [segment] = demonstrations(*gold, Chat(Tokenizer(template), stops))
    own = [token for token, mask in zip(segment.completion_ids, segment.mask, strict=True) if mask]
    assert [token for token in own if token < len(MARKS)] == endings
    assert EOS not in segment.completion_ids


def test_a_past_replys_closing_token_is_not_added_after_the_stop_token(gold):
    tokenizer = Tokenizer(CHANNELS)
    rollout = TokenRollout(sandbox.make(gold[0]), Chat(tokenizer, [RETURN, CALL]), seed=0)
    thought = "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant"
    rollout.step(tokenizer.encode(f"{thought}<|channel|>final<|message|>Done.<|return|>"))
    assert "Done.<|return|><|start|>user<|message|>" in tokenizer.decode(rollout.context)


@pytest.mark.parametrize(
    ("template", "stops", "cause"), [(NEXT_ROLE, [EOS], "no stop token"), (CHANNELS, [RETURN, CALL, END], "reasoning")]
)
def test_wrong_stop_tokens_are_refused(gold, template, stops, cause):
    with pytest.raises(sandbox.InputError, match=cause):
        list(demonstrations(*gold, Chat(Tokenizer(template), stops)))
