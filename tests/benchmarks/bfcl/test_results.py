import json

import pytest

import sandbox
from sandbox.benchmarks import Options, bfcl
from sandbox.benchmarks.bfcl.categories import SCORING, SIZES
from sandbox.checks.verdict import Verdict
from sandbox.errors import InputError
from sandbox.rollout import Rollout, Settings

pytestmark = pytest.mark.usefixtures("bfcl_wheel")


def verdicts(category, passed, total=None):
    return [
        Verdict(f"{category}_{n}", n < passed, (), suite=f"bfcl/{category}") for n in range(total or SIZES[category])
    ]


def test_every_category_loads_with_its_published_size():
    assert {name: len(bfcl.load(name, Options())) for name in SIZES} == SIZES


def test_an_unknown_part_or_mode_is_refused_with_the_choices():
    with pytest.raises(InputError, match='Did you mean "multi_turn"'):
        sandbox.load("bfcl/multiturn")
    with pytest.raises(InputError, match="fc or prompt"):
        sandbox.make("bfcl/multi_turn", mode="json")


def test_real_result_files_get_their_official_accuracy_with_the_mode_detected(conformance):
    folder = conformance / "bfcl/results"
    for name, official in json.loads((folder / "accuracy.json").read_text()).items():
        category = name.rpartition("BFCL_v4_")[2].removesuffix("_result.json")
        options = Options(underscore_to_dot=official["underscore_to_dot"])
        scored = bfcl.score(bfcl.load(category, options), [folder / name], Settings(), options)
        assert scored.notes == [f"1 file read as --mode {official['mode']}."]
        assert {each.episode for each in scored.verdicts if not each.passed} == set(official["failed_ids"])
        expected = {key: official[key] for key in ("accuracy", "correct_count", "total_count")}
        status = "partial" if official["partial"] else "complete"
        assert bfcl.metrics(scored.verdicts)["categories"][category] == expected | {"status": status}


def test_a_folder_is_searched_and_unknown_ids_are_returned(result_file, tmp_path):
    result_file({"multi_turn_base_0": [], "multi_turn_base_999": []})
    scored = bfcl.score(sandbox.load("bfcl/multi_turn_base"), [tmp_path], Settings(), Options())
    assert ([each.episode for each in scored.verdicts], scored.unknown) == (
        ["multi_turn_base_0"],
        ["multi_turn_base_999"],
    )


@pytest.mark.parametrize("line", ['{"id": "multi_turn_base_1", "res', '{"id": "multi_turn_base_1"}', "3"])
def test_a_bad_row_is_named_by_its_line(result_file, line):
    file = result_file({"multi_turn_base_0": []})
    file.write_text(file.read_text() + line)
    with pytest.raises(InputError, match=r"_result\.json:2"):
        bfcl.score(sandbox.load("bfcl/multi_turn_base"), [file], Settings(), Options())


def test_the_overall_index_weighs_its_parts_as_the_leaderboard_does():
    passes = dict(SCORING, simple_java=0, live_multiple=0, irrelevance=120, multi_turn_base=0, memory_kv=0)
    figures = bfcl.metrics([each for name in SCORING for each in verdicts(name, passes[name])])
    expected = 0.1 * (2 / 3 + 3) / 4 + 0.1 * 298 / 1351 + 0.1 * 0.75 + 0.3 * 0.75 + 0.4 * (1 + 2 / 3) / 2
    assert (figures["overall_index"], figures["overall_index_partial"]) == (pytest.approx(expected), False)


def test_a_category_that_was_not_run_shows_so_and_counts_as_zero():
    figures = bfcl.metrics(verdicts("live_simple", 258) * 3)
    assert (figures["overall_index"], figures["overall_index_partial"]) == (pytest.approx(0.1 * 258 / 1351), True)
    assert figures["overall_index_parts"]["live"]["status"] == "partial"
    assert figures["overall_index_parts"]["memory"] == {"weight": 0.2, "accuracy": None, "status": "not run"}
    assert figures["categories"]["parallel"]["status"] == "not run"


def test_format_sensitivity_gives_the_range_and_deviation_across_configurations():
    outcomes = [("a", True), ("a", True), ("b", True), ("b", False), ("c", False)]
    suite = "bfcl/format_sensitivity"
    figures = bfcl.metrics([Verdict(f"f_0:{name}:x", passed, (), suite=suite) for name, passed in outcomes])
    assert (figures["format_sensitivity_range"], figures["format_sensitivity_std"]) == (1, 0.5)


@pytest.mark.parametrize("mode", ["fc", "prompt"])
def test_exported_files_score_as_their_conversations_did(tmp_path, mode):
    options = Options(mode=mode, underscore_to_dot=mode == "fc")
    parts = ("multi_turn_miss_func", "parallel", "simple_java", "irrelevance", "memory_kv", "web_search_base")
    episodes = [episode for part in parts for episode in bfcl.load(part, options)[:4]]
    rollouts = [Rollout(episode) for episode in episodes]
    for number, rollout in enumerate(rollouts):
        while not rollout.done:
            rollout.step(rollout.gold() if number % 4 else "No.")
    played = [rollout.verdict() for rollout in rollouts]
    bfcl.export([rollout.conversation() for rollout in rollouts], played, tmp_path, "maker/model")
    again = bfcl.score(episodes, [tmp_path / "result"], Settings(), options).verdicts
    assert {each.episode: each.passed for each in again} == {each.episode: each.passed for each in played}
    scores = tmp_path / "score/maker_model/agentic/memory/kv/BFCL_v4_memory_kv_score.json"
    head, failure = map(json.loads, scores.read_text().splitlines())
    assert head == {"accuracy": 0.75, "correct_count": 3, "total_count": 4}
    assert failure["error"]["error_type"] == "agentic:answer_not_found"


def test_export_gives_each_question_a_row_and_each_repeat_a_folder(tmp_path):
    rollout = Rollout(sandbox.load("bfcl/memory_kv/scenarios")[0]).follow_gold()
    bfcl.export([rollout.conversation()] * 2, [rollout.verdict()] * 2, tmp_path, "m")
    scored = bfcl.score(sandbox.load("bfcl/memory_kv"), [tmp_path / "result/m-2"], Settings(), Options())
    assert [each.passed for each in scored.verdicts] == [True] * 30


def test_result_files_in_prompt_mode_get_toolaces_summary(conformance, command):
    folder = conformance / "bfcl/results/Qwen_Qwen3-4B-Instruct-2507/non_live"
    files = [folder / f"BFCL_v4_{name}_result.json" for name in ("parallel", "irrelevance")]
    metrics = json.loads(command("score", "bfcl/non_live", *files, "--json")[1])["metrics"]
    summary, categories = metrics["toolace"], metrics["categories"]
    assert (summary["ast"], summary["irrelevance"]) == tuple(
        categories[name]["accuracy"] for name in ("parallel", "irrelevance")
    )
    assert summary["ast"] < summary["exec"] <= 1
