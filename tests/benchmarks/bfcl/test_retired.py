import json

import pytest

import sandbox
from sandbox.benchmarks import Options, bfcl
from sandbox.cli import execute
from sandbox.rollout import Rollout, Settings

pytestmark = pytest.mark.usefixtures("bfcl_wheel")


def gold_verdicts(suite, rules="official"):
    return [Rollout(episode, Settings(rules=rules)).follow_gold().verdict() for episode in sandbox.load(suite)]


def test_composite_gold_passes_strict_rules_exactly_where_it_is_no_erratum():
    verdicts = gold_verdicts("bfcl/multi_turn_composite", "strict")
    figures = bfcl.metrics(verdicts)
    assert figures["errata"] == [verdict.episode for verdict in verdicts if not verdict.passed]
    assert figures["composite_without_errata"] == {"accuracy": 1, "correct_count": 35, "total_count": 35}
    assert (figures["categories"]["multi_turn_composite"]["total_count"], figures["overall_index"]) == (200, 0)


def test_composite_withholds_a_tool_pads_results_and_wants_two_questions():
    episode = sandbox.load("bfcl/multi_turn_composite/without_errata")[0]
    turns = episode.turns("strict")
    assert turns[-1].tools.by_name.keys() - turns[0].tools.by_name.keys() == {"sort"}
    assert max(len(message["content"] or "") for message in Rollout(episode).follow_gold().messages()) > 3000
    silent = Rollout(episode, Settings(rules="strict"))
    while not silent.done:
        silent.step("" if len(silent.turn.gold) == 1 else silent.gold())
    assert [failure.kind for failure in silent.verdict().failures] == ["restraint"] * 2


def test_executable_gold_passes_but_for_one_erratum_and_the_scores_are_called_ours():
    verdicts = gold_verdicts("bfcl/executable")
    assert (len(verdicts), [each.episode for each in verdicts if not each.passed]) == (240, ["exec_multiple_45"])
    figures = bfcl.metrics(verdicts)
    assert figures["overall_index"] == 0 and "ours, not BFCL's" in figures["notes"][-1]


def test_no_changed_value_passes_an_executable_entry():
    for episode in sandbox.load("bfcl/executable"):
        first, *rest = episode.turns("official")[0].gold[0]
        for key, value in first.arguments.items():
            wrong = not value if isinstance(value, bool) else value + (value if isinstance(value, str | list) else 1)
            rollout = Rollout(episode)
            calls = [first._replace(arguments=first.arguments | {key: wrong}), *rest]
            rollout.step([{"name": call.name, "arguments": call.arguments} for call in calls])
            assert not rollout.passed, (episode.id, key)


@pytest.mark.parametrize(
    ("episode", "result", "passes"),
    [
        ("exec_multiple_0", "[calc_binomial_probability(k=5, n=20.0, p=1/6)]", True),
        ("exec_multiple_0", "[calc_binomial_probability(n=20, k=5, p=0.16666666667)]", True),
        ("exec_multiple_0", "[calc_binomial_probability(n=20, k=5, p=0.17)]", False),
        ("exec_multiple_0", "[calc_binomial_probability(n='20', k=5, p=1/6)]", False),
        ("exec_multiple_0", "[calc_binomial_probability(n=20, k=5)]", False),
    ],
)
def test_executable_results_are_compared_by_value(result_file, episode, result, passes):
    scored = bfcl.score(sandbox.load("bfcl/executable"), [result_file({episode: result})], Settings(), Options())
    assert [verdict.passed for verdict in scored.verdicts] == [passes]


@pytest.mark.parametrize(
    ("key", "old", "new", "passes"),
    [
        ("function", "lambda x:x**2", "lambda x: x ** 2", True),
        ("function", "lambda x:x**2", "lambda x:x*2", False),
        ("reverse", False, None, True),
        ("reverse", True, None, False),
        ("reverse", True, 1, False),
        ("diffandsplits", "false", None, True),
    ],
)
def test_spaces_and_defaults_do_not_matter_in_an_executable_entry(key, old, new, passes):
    rollouts = map(Rollout, sandbox.load("bfcl/executable"))
    rollout = next(each for each in rollouts if any(call.arguments.get(key) == old for call in each.turn.gold[0]))
    calls = [{"name": call.name, "arguments": dict(call.arguments)} for call in rollout.turn.gold[0]]
    arguments = next(call["arguments"] for call in calls if call["arguments"].get(key) == old)
    del arguments[key]
    arguments |= {} if new is None else {key: new}
    rollout.step(calls)
    assert rollout.passed == passes


@pytest.mark.parametrize("suite", ["bfcl/multi_turn_composite", "bfcl/exec_parallel"])
def test_retired_conversations_are_exported_and_graded_again(suite, tmp_path, capsys):
    gold, folder = str(tmp_path / "gold.jsonl"), str(tmp_path / "files")
    assert execute(["replay", suite, "--limit", "2", "--out", gold]) == 0
    assert execute(["score", suite, gold, "--export", folder]) == 0
    capsys.readouterr()
    execute(["score", suite, f"{folder}/result", "--json"])
    assert json.loads(capsys.readouterr().out)["passed"] == 2
