import json
import shutil

import pytest

from sandbox.benchmarks import Options, rotbench
from sandbox.rollout import Rollout, Settings

RULES = {"official": "upstream", "strict": "corrected"}
STAGES = {"ts": "tool_selection", "pi": "parameter_identification", "cf": "content_filling"}
FILES = [f"First_Turn/{level}.json" for level in ("clean", "slight", "medium", "heavy", "union")]
FILES += ["Third_Turn/clean.json"]


@pytest.fixture(scope="module")
def folder(conformance):
    return conformance / "rotbench"


@pytest.fixture(scope="module")
def episodes(folder):
    return rotbench.load("", Options(folder))


@pytest.fixture(scope="module")
def totals(folder):
    return json.loads((folder / "predictions/totals.json").read_text())


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def name_of(row):
    return f"{row['file'].removesuffix('.json')}/{row['index']}"


def stages(verdict):
    return {short: int(verdict.turns[0].detail[stage]) for short, stage in STAGES.items()}


def percentages(figures):
    return {short: round(100 * figures[stage], 2) for short, stage in STAGES.items()}


def answered(episode, rules, output=None):
    rollout = Rollout(episode, Settings(rules=rules))
    rollout.step(rollout.gold() if output is None else output)
    return rollout.verdict()


@pytest.mark.parametrize("rules", RULES)
def test_every_prediction_has_the_expected_outcome(episodes, folder, totals, rules):
    scored = rotbench.score(episodes, [folder / "predictions"], Settings(rules=rules), Options())
    expected = {name_of(row): row[RULES[rules]] for row in lines(folder / "predictions/expected.jsonl")}
    assert {verdict.episode: stages(verdict) for verdict in scored.verdicts} == expected
    for name in FILES:
        figures = rotbench.metrics([each for each in scored.verdicts if each.episode.startswith(name[:-5])])
        groups = {"overall": figures, **figures["by_scenario"]}
        assert {key: percentages(group) for key, group in groups.items()} == totals[name][RULES[rules]]


@pytest.mark.parametrize("rules", RULES)
def test_edge_cases_agree_and_what_crashes_upstream_fails(episodes, folder, rules):
    by_id = {episode.id: episode for episode in episodes}
    for row in lines(folder / "predictions/edge_cases.jsonl"):
        outcome = dict.fromkeys(STAGES, 0) if row["bug"] == "crash" else row[RULES[rules]]
        assert stages(answered(by_id[name_of(row)], rules, row["output"])) == outcome


@pytest.mark.parametrize("rules", RULES)
def test_gold_scores_as_it_does_upstream(episodes, totals, rules):
    levels = rotbench.metrics([answered(episode, rules) for episode in episodes])["by_level"]
    for name in FILES:
        assert percentages(levels[name[:-5].lower()]) == totals[name]["first_gold_answer_as_prediction"][RULES[rules]]


@pytest.mark.parametrize("name", FILES)
def test_a_renamed_file_finds_its_level_by_content(episodes, folder, tmp_path, name):
    path = tmp_path / "run" / "out.json"
    path.parent.mkdir()
    shutil.copy(folder / "predictions" / name, path)
    scored = rotbench.score(episodes, [path], Settings(), Options())
    assert {verdict.suite for verdict in scored.verdicts} == {f"rotbench/{name[:-5].lower()}"}
