import itertools
import json
import re
from dataclasses import replace
from types import SimpleNamespace

import jinja2
import pytest

import sandbox
from sandbox import App, InputError, tool
from sandbox.integrations.curriculum import Curriculum
from sandbox.integrations.demonstrations import demonstrations
from sandbox.integrations.tokens import Chat, Generated, TokenRollout, play
from sandbox.integrations.trl import Tasks

END = 0
PIECES = ("<|end|>", "<|start|>", "<tool_call>", "</tool_call>", "th")
TEMPLATE = """\
{% if tools %}<|start|>tools {{ dumps(tools) }}<|end|>
{% endif %}{% for m in messages %}<|start|>{{ m.role }}
{{ m.content }}{% for c in m.tool_calls %}<tool_call>{{ dumps(c.function) }}</tool_call>{% endfor %}<|end|>
{% endfor %}{% if add_generation_prompt %}<|start|>assistant
{% endif %}"""
FORGETFUL = TEMPLATE.replace("{{ m.content }}", "{{ m.content if loop.last else m.content.split('</think>')[-1] }}")


class Tokenizer:
    """A token for each character, and a few longer ones, so that a text has more than one spelling."""

    eos_token_id = END

    def __init__(self, template=TEMPLATE):
        self.chat_template, self._template = (
            template,
            jinja2.Environment(keep_trailing_newline=True).from_string(template),
        )

    def apply_chat_template(self, messages, *, tokenize, **values):
        return self._template.render(messages=messages, dumps=json.dumps, **values)

    def encode(self, text, add_special_tokens=False):
        for number, piece in enumerate(PIECES):
            text = text.replace(piece, chr(number))
        return list(map(ord, text))

    def decode(self, ids, skip_special_tokens=False, **_):
        text = "".join(map(chr, ids))
        for number, piece in enumerate(PIECES):
            text = text.replace(chr(number), "" if skip_special_tokens and "<" in piece else piece)
        return text


TOKENIZER = Tokenizer()
CHAT = Chat(TOKENIZER)
encode, decode = TOKENIZER.encode, TOKENIZER.decode


class Lamp(sandbox.Row):
    id: sandbox.Id
    room: str


class Lamps(App):
    name = "lamps"
    lamps: sandbox.Table[Lamp]

    @tool
    def add_lamp(self, room: str) -> Lamp:
        """Put a lamp in a room."""
        return self.lamps.add(room=room)

    @tool
    def buy_lamp(self, room: str) -> Lamp:
        """Buy a lamp for a room."""
        return self.lamps.add(room=room)


@pytest.fixture
def lamps(tmp_path):
    """Make an episode of two turns, with more keys for the second."""

    def load(**second):
        turns = [
            {"user": "A lamp in the attic.", "gold": [{"call": "add_lamp", "with": {"room": "attic"}}]},
            {"user": "Buy one for the hall.", "gold": [{"call": "buy_lamp", "with": {"room": "hall"}}], **second},
        ]
        path = tmp_path / "lamps.json"
        path.write_text(json.dumps({"format": 1, "id": "two-lamps", "apps": ["lamps"], "turns": turns}))
        return sandbox.load(path, apps=[Lamps])

    return load


def said(action):
    calls = [] if isinstance(action, str) else action if isinstance(action, list) else [action]
    return encode(("".join(f"<tool_call>{json.dumps(call)}</tool_call>" for call in calls) or action) + "<|end|>")


def start(episodes, chat=CHAT, max_length=10**6, seed=0, **settings):
    return TokenRollout(sandbox.make(episodes, **settings), chat, seed=seed, max_length=max_length)


def follow_gold(rollout, steps=1000):
    """Return each context with the reply that was sampled after it."""
    sampled = []
    while not rollout.done and len(sampled) < steps:
        sampled.append((rollout.context, said(rollout.env.gold())))
        rollout.step(sampled[-1][1])
    return sampled


def trained_on(segments):
    """Return each run of masked-in tokens with all that comes before it."""
    found = []
    for segment in segments:
        for run in re.finditer("1+", "".join(map(str, segment.mask))):
            before = segment.prompt_ids + segment.completion_ids[: run.start()]
            found.append((list(before), list(segment.completion_ids[run.start() : run.end()])))
    return found


def credit(rollout):
    return [(span.turn, span.reward) for segment in rollout.segments for span in segment.spans]


def whole(segment):
    return decode(segment.prompt_ids + segment.completion_ids)


def test_on_core_gold_earns_full_reward_and_is_trained_on_exactly_what_it_sampled():
    for seed, episode in enumerate(sandbox.load("core")):
        rollout = start(episode, seed=seed, reward=("outcome", "progress")[seed % 2], noise="heavy", faults=0.1)
        sampled = follow_gold(rollout)
        assert (rollout.reward, rollout.ending) == (1, "finished"), episode.id
        assert trained_on(rollout.segments) == sampled
        replies = [list(each.completion_ids[span.start : span.end]) for each in rollout.segments for span in each.spans]
        assert replies == [reply for _, reply in sampled]
        assert sum(reward for _, reward in credit(rollout)) == pytest.approx(1)


def test_on_core_silence_earns_nothing():
    rollouts = [start(episode, reward="progress") for episode in sandbox.load("core")]
    play(rollouts, lambda contexts: [Generated([END])] * len(contexts))
    assert {(rollout.reward, rollout.ending) for rollout in rollouts} == {(0, "finished")}


def test_the_sequence_reads_as_the_template_would_write_the_conversation(lamps):
    rollout = start(lamps())
    follow_gold(rollout)
    record = rollout.env.conversation()
    [segment] = rollout.segments
    expected = TOKENIZER.apply_chat_template(record["messages"], tools=record["tools"], tokenize=False)
    assert whole(segment) + "\n" == expected


def test_a_reply_keeps_its_own_spelling_and_its_reasoning_when_the_template_would_drop_it(lamps):
    rollout = start(lamps(), Chat(Tokenizer(FORGETFUL)))
    replies = []
    while not rollout.done:
        replies.append([*map(ord, "<think>this, then that</think>"), *said(rollout.env.gold())])
        rollout.step(replies[-1])
    assert encode(decode(replies[0])) != replies[0]
    assert [reply for _, reply in trained_on(rollout.segments)] == replies
    assert (len(rollout.segments), rollout.reward) == (1, 1)


def test_a_call_inside_reasoning_that_the_prompt_opened_is_not_run(lamps):
    rollout = start(lamps(), Chat(Tokenizer(TEMPLATE.replace("<|start|>assistant\n", "<|start|>assistant\n<think>\n"))))
    rollout.step(encode("Perhaps ") + said(rollout.env.gold()))
    assert not any('"room":"attic"' in message["content"] for message in rollout.env.conversation()["messages"])


def test_padding_is_dropped_and_logprobs_line_up_with_the_mask(lamps):
    rollout = start(lamps())
    while not rollout.done:
        reply = [*said(rollout.env.gold()), END, END]
        rollout.step(reply, [-1.0] * len(reply))
    [segment] = rollout.segments
    assert segment.logprobs == tuple(-float(own) for own in segment.mask)
    assert "<|end|><|end|>" not in whole(segment)


@pytest.mark.parametrize(("steps", "reward", "earned"), [(3, "outcome", 0), (3, "progress", 0.5), (1, "progress", 0)])
def test_a_cut_off_reply_is_not_heard_and_its_turn_earns_nothing(lamps, steps, reward, earned):
    rollout = start(lamps(), reward=reward)
    follow_gold(rollout, steps)
    before, reply = rollout.env.conversation(), said(rollout.env.gold())[:-1]
    rollout.step(reply)
    assert (rollout.ending, rollout.reward) == ("cut_off", earned)
    assert rollout.env.conversation() == before
    assert sum(reward for _, reward in credit(rollout)) == earned
    assert trained_on(rollout.segments)[-1][1] == reply


def test_no_length_cap_is_passed_or_pays_for_a_turn_that_did_not_fit(lamps):
    episodes = lamps()
    ends = [len(context) + len(reply) for context, reply in follow_gold(start(episodes))]
    first = len(start(episodes).context)
    for cap in {*range(first + 1, ends[-1], 7), *ends, *(end - 1 for end in ends)}:
        rollout = start(episodes, max_length=cap, reward="progress")
        follow_gold(rollout)
        [segment] = rollout.segments
        assert len(segment.prompt_ids + segment.completion_ids) <= cap
        assert segment.mask[-1] == 1
        assert rollout.reward == (cap >= ends[1]) / 2 + (cap >= ends[3]) / 2
        assert rollout.ending == ("finished" if cap == ends[3] else "too_long")


def test_a_prompt_over_the_cap_is_reported_and_not_played(lamps):
    with pytest.warns(UserWarning, match="two-lamps cannot be played"):
        rollout = start(lamps(), max_length=10)
    assert (rollout.ending, rollout.reward, rollout.segments) == ("too_long", 0, [])


def test_a_tool_is_unseen_until_its_turn_and_the_chat_so_far_becomes_the_prompt(lamps):
    rollout = start(lamps(offer=["buy_lamp"]))
    sampled = follow_gold(rollout)
    before, after = rollout.segments
    assert "buy_lamp" not in whole(before)
    assert "Buy a lamp for a room." in decode(after.prompt_ids)
    assert decode(before.completion_ids) in decode(after.prompt_ids)
    assert (trained_on(rollout.segments), rollout.reward) == (sampled, 1)


def test_a_new_conversation_cannot_see_the_old_one(lamps):
    rollout = start(lamps(new_conversation=True))
    sampled = follow_gold(rollout)
    assert ["attic" in whole(segment) for segment in rollout.segments] == [True, False]
    assert (trained_on(rollout.segments), rollout.reward) == (sampled, 1)


def test_a_broken_call_is_answered_and_a_spent_budget_ends_the_rollout(lamps):
    rollout = start(lamps(), reward="progress")
    play([rollout], lambda contexts: [Generated(encode('<tool_call>{"name": </tool_call><|end|>'))])
    assert "malformed_action" in whole(rollout.segments[0])
    assert (rollout.ending, rollout.reward) == ("finished", 0)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("if tools", "if false", "does not show the tools"),
        ("in messages", "in messages if m.role != 'tool'", "leaves out tool messages"),
        ("{% endfor %}<|end|>", "{% endfor %}{{ '' if m.role == 'assistant' else '<|end|>' }}", "no stop token"),
        ("{{ m.content }}", "{{ m.missing.key }}", "refuses the conversation"),
    ],
)
def test_a_template_that_would_hide_something_is_refused(lamps, old, new, cause):
    with pytest.raises(InputError, match=cause):
        follow_gold(start(lamps(), Chat(Tokenizer(TEMPLATE.replace(old, new)))))


def test_a_generator_that_loses_count_is_refused(lamps):
    rollout = start(lamps())
    with pytest.raises(InputError, match="1 contexts and returned 0"):
        play([rollout], lambda contexts: [])
    with pytest.raises(InputError, match="one for each id"):
        rollout.step([END], [])
    follow_gold(rollout)
    with pytest.raises(InputError, match="is done"):
        rollout.step([END])


@pytest.mark.parametrize("second", [{}, {"new_conversation": True}])
def test_each_reply_has_its_turn_and_what_the_env_paid_for_it(lamps, second):
    episodes = lamps(**second)
    rollout, env = start(episodes, reward="progress"), sandbox.make(episodes, reward="progress")
    follow_gold(rollout)
    env.reset(seed=0)
    assert credit(rollout) == [(turn, pytest.approx(env.step(env.gold())[1])) for turn in (1, 1, 2, 2)]


@pytest.mark.parametrize("steps", range(4))
def test_a_fork_and_its_parent_go_their_own_ways(lamps, steps):
    episodes = lamps(offer=["buy_lamp"])
    parent, alone = start(episodes), start(episodes)
    follow_gold(parent, steps)
    first, second = parent.fork(), parent.fork()
    first.step(said({"name": "add_lamp", "arguments": {"room": "cellar"}}))
    for rollout in (parent, second, alone):
        follow_gold(rollout)
    play([first], lambda contexts: [Generated([END])])
    assert parent.segments == second.segments == alone.segments != first.segments
    assert (parent.reward, second.reward, first.reward) == (1, 1, 0)


@pytest.mark.parametrize("second", [{}, {"offer": ["buy_lamp"]}, {"new_conversation": True}])
@pytest.mark.parametrize(("steps", "earned"), [(0, 0), (1, 0), (2, 0.5), (3, 0.5)])
def test_without_a_seed_a_rollout_goes_on_from_where_the_env_is(lamps, second, steps, earned):
    played = start(lamps(**second), reward="progress")
    follow_gold(played, steps)
    rollout = TokenRollout(played.env, CHAT)
    assert (rollout.context, rollout.reward) == (played.context, earned)
    sampled = follow_gold(rollout)
    assert trained_on(rollout.segments) == sampled == follow_gold(played)
    assert (rollout.reward, credit(rollout)) == (1, credit(played)[steps:])


def test_a_seed_starts_afresh_and_says_so_only_where_an_episode_was_under_way(lamps, recwarn):
    played = start(lamps())
    first = played.context
    follow_gold(played, 1)
    with pytest.warns(UserWarning, match="midway through two-lamps"):
        assert TokenRollout(played.env, CHAT, seed=0).context == first
    follow_gold(played)
    for env in (played.env, sandbox.make(lamps())):
        assert TokenRollout(env, CHAT, seed=0).context == first
        with pytest.raises(InputError, match="Give a seed"):
            TokenRollout(env, CHAT)
    assert not recwarn


@pytest.mark.parametrize("reward", ["shaped", lambda verdict: 1 if verdict else -1])
def test_being_cut_off_does_not_escape_a_penalty(lamps, reward):
    rollout = start(lamps(), reward=reward, replies="marked")
    for _ in range(3):
        rollout.step(said({"name": "add_lamp", "arguments": {"room": "attic"}}))
    rollout.step(encode("And so on, and so"))
    assert rollout.ending == "cut_off"
    assert sum(paid for _, paid in credit(rollout)) == rollout.reward < 0


class Polite:
    def respond(self, cue):
        return cue.scripted and f"Please! {cue.scripted.text}"


def never_in_the_hall(turn):
    return "touched the hall" if any(call.arguments["room"] == "hall" for call in turn.calls) else None


@pytest.mark.parametrize(("checks", "passed"), [([], True), ([never_in_the_hall], False)])
def test_marked_replies_shaped_reward_checks_and_a_user_reach_the_trainer(lamps, checks, passed):
    settings = {"replies": "marked", "reward": "shaped", "checks": checks, "user": Polite()}
    rollout, tasks, trainer = start(lamps(), **settings), Tasks(lamps(), **settings), silent_trainer()
    replies = (reply for _, reply in follow_gold(rollout))
    trainer._generate_single_turn = lambda *_: ([next(replies)], None)
    columns = tasks.rollout_func([next(tasks.rows())["prompt"]], trainer)
    assert (tasks.reward(**columns), columns["sandbox_passed"]) == ([rollout.reward], [passed])
    assert (rollout.reward == 1) == passed
    assert "Please! Buy one" in decode(columns["completion_ids"][0])

    trainer._generate_single_turn = lambda *_: ([said("Done.\nStatus: done")], None)
    assert tasks.reward(**tasks.rollout_func([next(tasks.rows())["prompt"]], trainer))[0] < 0


def test_a_curriculum_picks_what_sometimes_passes_and_forgets_old_results():
    env, curriculum = sandbox.make("generated/train?difficulty=tiny"), Curriculum(window=4)
    env.reset(seed=0)
    failed = env.verdict()
    passed, level = replace(failed, passed=True), "generated/train?difficulty=tiny"
    curriculum.record([failed, replace(passed, labels={"difficulty": ["easy"]})])
    assert curriculum.suites() == []
    curriculum.record([passed])
    assert curriculum.suites() == [level, *sorted(f"{level}&template={name}" for name in failed.labels["template"])]
    assert min(failed.labels["template"]) in sandbox.load(curriculum.suites()[1])[0].labels["template"]
    curriculum.record([passed] * 3)
    assert (curriculum.suites(), curriculum.rates[level]) == ([], 1)
    with pytest.raises(InputError, match="has no difficulty"):
        curriculum.record([replace(passed, labels={})])


def record(episodes, agent=lambda env: env.gold(), **settings):
    env = sandbox.make(episodes, **settings)
    env.reset(seed=3)
    while not any(env.step(agent(env))[2:4]):
        pass
    return json.dumps(env.conversation()) + "\n"


@pytest.mark.parametrize("second", [{}, {"offer": ["buy_lamp"]}, {"new_conversation": True}])
def test_demonstrations_are_the_tokens_that_a_gold_rollout_gives(lamps, tmp_path, second):
    episodes, path = lamps(**second), tmp_path / "gold.jsonl"
    path.write_text(record(episodes, noise="heavy"))
    rollout = start(episodes, seed=3, noise="heavy")
    follow_gold(rollout)
    assert list(demonstrations(episodes, path, CHAT)) == rollout.segments


def test_demonstrations_keep_a_users_words_and_marks_and_leave_out_what_failed_a_check(lamps, tmp_path):
    episodes, path = lamps(), tmp_path / "gold.jsonl"
    settings = {"replies": "marked", "reward": "shaped", "user": Polite()}
    path.write_text(record(episodes, **settings))
    with pytest.raises(InputError, match="1 do not pass"):
        list(demonstrations(episodes, path, CHAT, checks=[never_in_the_hall]))
    [segment] = demonstrations(episodes, path, CHAT, checks=[lambda turn: None])
    rollout = start(episodes, seed=3, **settings)
    follow_gold(rollout)
    assert whole(segment) == whole(rollout.segments[0])


def test_a_conversation_in_prose_gets_its_lines_for_marked_training(lamps, tmp_path):
    episodes, path = lamps(), tmp_path / "gold.jsonl"
    path.write_text(record(episodes))
    rollout = start(episodes, seed=3, replies="marked")
    follow_gold(rollout)
    assert list(demonstrations(episodes, path, CHAT, replies="marked")) == rollout.segments


def test_conversations_that_cannot_be_trained_on_are_counted(lamps, tmp_path):
    episodes, path = lamps(), tmp_path / "mixed.jsonl"
    gold = record(episodes)
    path.write_text(gold + record(episodes, lambda env: "No.") + gold.replace("two-lamps", "other"))
    with pytest.warns(UserWarning, match="of 3 .* 1 are not among these episodes .* 1 do not pass"):
        assert len(list(demonstrations(episodes, path, CHAT))) == 1
    with pytest.raises(InputError, match="1 are longer than max_length"):
        list(demonstrations(episodes, path, CHAT, max_length=50))
    with pytest.raises(InputError, match="1 do not pass as the chat template writes them"):
        list(demonstrations(episodes, path, Chat(Tokenizer(TEMPLATE.replace("c.function", "c.function.arguments")))))


def silent_trainer(step=0):
    return SimpleNamespace(
        processing_class=TOKENIZER,
        chat_template=None,
        chat_template_kwargs={},
        eos_token_ids=[END],
        state=SimpleNamespace(global_step=step),
        accelerator=SimpleNamespace(num_processes=1),
        _generate_single_turn=lambda contexts, *_: ([[END]] * len(contexts), None, None),
    )


def test_rows_cover_each_episode_at_each_noise_level_with_a_seed_each():
    episodes = sandbox.load("core")[:4]
    rows = itertools.islice(Tasks(episodes, noise=["clean", "heavy"]).rows(seed=5), 8)
    tasks = [json.loads(row["prompt"]) for row in rows]
    assert len({(task["episode"], task["noise"]) for task in tasks}) == 8
    assert [task["seed"] for task in tasks] == list(range(5, 13))


def test_stop_tokens_that_end_no_reply_are_refused_before_anything_is_sampled(lamps):
    trainer, tasks = silent_trainer(), Tasks(lamps())
    trainer.processing_class, trainer._generate_single_turn = Tokenizer(TEMPLATE.replace("<|end|>", ".")), None
    with pytest.raises(InputError, match="no stop token"):
        tasks.rollout_func([next(tasks.rows())["prompt"]], trainer)
    assert trainer.eos_token_ids == [END]


@pytest.mark.parametrize("setting", [{"top_p": 0.9}, {"top_k": 20}, {"min_p": 0.1}])
def test_sampling_that_would_bias_vllms_importance_ratio_is_refused(lamps, setting):
    trainer, tasks = silent_trainer(), Tasks(lamps())
    prompts, plain = [next(tasks.rows())["prompt"]], {"top_p": 1, "top_k": 0, "min_p": None}
    biased = plain | setting | {"use_vllm": True, "vllm_importance_sampling_correction": True}
    for mended in (plain, {"use_vllm": False}, {"vllm_importance_sampling_correction": False}):
        trainer.args = SimpleNamespace(**biased | mended)
        assert tasks.rollout_func(prompts, trainer)["sandbox_ending"] == ["finished"]
    trainer.args = SimpleNamespace(**biased)
    with pytest.raises(InputError, match="bias vLLM's importance ratio"):
        tasks.rollout_func(prompts, trainer)


def test_a_trainers_own_tools_are_refused(lamps):
    trainer, tasks = silent_trainer(), Tasks(lamps())
    trainer.tools = [len]
    with pytest.raises(InputError, match="bring their own tools"):
        tasks.rollout_func([next(tasks.rows())["prompt"]], trainer)


def test_a_reply_that_a_check_raised_on_leaves_no_tokens_and_can_be_sent_again(lamps):
    bugs = [1]
    rollout, plain = start(lamps(), checks=[lambda turn: bugs and 1 / (bugs.pop() - 1)]), start(lamps())
    with pytest.raises(ZeroDivisionError):
        rollout.step(said("No."))
    for each in (rollout, plain):
        each.step(said("No."))
    assert (rollout.segments, rollout.context) == (plain.segments, plain.context)


def test_a_prompt_alone_decides_the_task(lamps):
    prompt = '{"format": 1, "episode": "two-lamps", "seed": 7, "noise": "heavy"}'
    prompts = [prompt, prompt, prompt.replace("7", "8")]
    first, second, third = Tasks(lamps()).rollout_func(prompts, silent_trainer())["prompt_ids"]
    assert first == second == start(lamps(), seed=7, noise="heavy").context != third
    for wrong in ("Hello", [{"role": "user", "content": "Hello"}], prompt.replace('"format": 1', '"format": 2')):
        with pytest.raises(InputError, match="names no task"):
            Tasks(lamps()).rollout_func([wrong], silent_trainer())


def test_a_trainer_with_one_sequence_a_prompt_gets_the_segments_in_turn(lamps):
    tasks = Tasks(lamps(new_conversation=True))
    prompts = [next(tasks.rows())["prompt"]]
    seen = [decode(tasks.rollout_func(prompts, silent_trainer(step))["prompt_ids"][0]) for step in range(2)]
    assert [("attic" in text, "hall" in text) for text in seen] == [(True, False), (False, True)]
