import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sandbox.benchmarks import Options
from sandbox.benchmarks.bfcl import single
from sandbox.rollout import Rollout, Settings

UNDECODED = "ast_decoder:decoder_failed"
WRITTEN = {
    "python": "[pot.fill(x=[1, 2])]",
    "json": '```json\n[{"function": "pot.fill", "parameters": {"x": [1, 2]}}]\n```',
    "verbose_xml": '<functions><function name="pot.fill"><params><param name="x" value="[1, 2]" type="array"/>'
    "</params></function></functions>",
    "concise_xml": '<functions><function name="pot.fill"><param name="x" type="array"> [1, 2] </param>'
    "</function></functions>",
}


@pytest.mark.parametrize("tagged", [False, True])
@pytest.mark.parametrize("asked", WRITTEN)
def test_only_the_notation_that_was_asked_for_passes(made_up, error, asked, tagged):
    configuration = f"ret_fmt={asked}&tool_call_tag={tagged}"
    episode = made_up([[1, 2]], declared="array", item="integer", configuration=configuration)
    for notation, text in WRITTEN.items():
        assert (error(episode, f"<TOOLCALL>{text}</TOOLCALL>" if tagged else text) is None) == (notation == asked)
        assert not tagged or error(episode, text) == UNDECODED


def test_prompt_mode_puts_the_docs_in_the_system_message_and_offers_no_tools(made_up):
    rollout = Rollout(made_up([1], category="simple_java"))
    system, user = rollout.opening()
    assert (system["role"], user["content"], rollout.tools.schemas) == ("system", "Fill it.", ())
    assert all(words in system["content"] for words in ('"name": "pot.fill"', "Java", '"type": "string"'))


def test_prompt_mode_reads_messages_and_skips_reasoning(made_up, error):
    content = "<think>[pot.fill(x=2)]</think>\n\n[pot.fill(x=1)]"
    assert error(made_up([1]), {"role": "assistant", "content": content}) is None
    assert error(made_up([1]), {"role": "assistant", "content": ""}) == "simple_function_checker:wrong_count"


def test_function_calling_expects_the_name_on_offer(made_up, error):
    episode = made_up([1], mode="fc")
    assert error(episode, '<tool_call>{"name": "pot_fill", "arguments": {"x": 1}}</tool_call>') is None
    assert error(episode, {"name": "pot.fill", "arguments": {"x": 1}}) == "simple_function_checker:wrong_func_name"
    assert error(episode, "Which pot?") == UNDECODED


@pytest.mark.parametrize("underscored", [False, True])
@pytest.mark.parametrize("name", ["pot.fill", "pot_fill"])
def test_a_result_file_has_underscores_only_if_the_option_says_so(made_up, name, underscored):
    options = Options(underscore_to_dot=underscored)
    for result in ([{name: '{"x": 1}'}], f"{name}(x=1)"):
        assert single.play(made_up([1], mode="fc"), result, Settings(), options).verdict.passed == (
            underscored == ("_" in name)
        )


@pytest.mark.parametrize(
    ("mode", "result", "strict"),
    [
        ("prompt", "No tool does that; pot.fill() only fills pots.", True),
        ("fc", "I cannot.", True),
        ("fc", ["I cannot.", "Sorry."], True),
        ("prompt", "Error during inference: timed out", False),
        ("fc", "Error during inference: timed out", False),
        ("prompt", "[pot.fill(x='1)]", False),
        ("prompt", "```python\npot.fill(x=1)\n```", False),
        ("prompt", "Here you go: [pot.fill(x=1)]", False),
        ("prompt", '<tool_call>{"name": "pot.fill", "arguments": {}}</tool_call>', False),
        ("prompt", "[]", False),
        ("fc", [{"pot_fill": '{"x": '}], False),
        ("fc", [{"pot_fill": "[1]"}], False),
        ("fc", "", False),
        ("fc", None, False),
    ],
)
def test_strict_irrelevance_needs_words_that_decline(made_up, mode, result, strict):
    episode, options = made_up(category="irrelevance"), Options(mode=mode)
    assert episode.labels == {"kind": ["irrelevance"]}
    assert single.play(episode, result, Settings(), options).verdict.passed
    assert single.play(episode, result, Settings(rules="strict"), options).verdict.passed == strict


def test_strict_relevance_needs_a_tool_on_offer(made_up, error):
    episode = made_up(category="live_relevance")
    assert error(episode, "[pan.fill()]") is None
    assert error(episode, "[pan.fill()]", "strict") == "simple_function_checker:wrong_func_name"
    assert error(episode, "[pot.fill()]", "strict") is None


def test_a_rollout_pickles_small_and_its_record_scores_the_same(made_up, error):
    episode = made_up([[1, 2]], declared="array", item="integer")
    rollout = Rollout(episode)
    rollout.step("[pot.fill(x=(1, 2))]")
    assert len(pickle.dumps(episode)) < 1500
    assert pickle.loads(pickle.dumps(rollout)).verdict() == rollout.verdict()
    assert error(episode, rollout.messages()[-1]) == rollout.verdict().failures[0].kind == "type_error:simple"


PIECES = [*"[](){}<>\"',:=1x \n\0\ud800", "pot.fill(x=", "new int[", "<functions>", "</functions>", "9" * 5000]


@given(st.lists(st.sampled_from([*PIECES, *WRITTEN.values()]), max_size=8).map("".join))
def test_no_text_makes_a_step_raise_or_a_wrong_answer_pass(made_up, error, text):
    episodes = [made_up([7], category=category) for category in ("simple_java", "simple_javascript")]
    episodes += [made_up([7], configuration=f"ret_fmt={notation}") for notation in WRITTEN]
    assert all(error(episode, action) for episode in episodes for action in (text, f"pot.fill(x={text})"))
