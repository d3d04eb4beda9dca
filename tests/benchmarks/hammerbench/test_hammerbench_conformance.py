import json
import pickle
import shutil
from collections import defaultdict

import pytest
from jsonschema import Draft202012Validator

from sandbox.benchmarks import Options, hammerbench
from sandbox.benchmarks.hammerbench.rouge import THRESHOLD, rouge_l
from sandbox.rollout import Rollout, Settings

RULES = {"official": "upstream", "strict": "corrected"}
SNAPSHOTS = ["snapshots_en_parseable.json", "snapshots_en.json", "snapshots_zh.json", "snapshots_en_irrelevant.json"]
DIALOGUES = ["HammerBench_Based/MT_res.json"]
DIALOGUES += [f"logs/GPT-4o/HammerBench_{kind}/MT_res.json" for kind in ("mQmA", "mQsA", "sQmA")]


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.fixture(scope="module")
def folder(conformance):
    return conformance / "hammerbench"


@pytest.fixture(scope="module")
def episodes(folder):
    return hammerbench.load("", Options(folder))


@pytest.fixture(scope="module")
def expected(folder):
    rows = defaultdict(list)
    for row in lines(folder / "predictions/expected.jsonl") + lines(folder / "predictions/expected_gpt4o.jsonl"):
        rows[row["file"]].append(row)
    return rows


def graded(episodes, folder, name, rules):
    path = folder / name if name.startswith("logs") else folder / "predictions" / name
    scored = hammerbench.score(episodes, [path], Settings(rules=rules), Options())
    assert not scored.unknown
    assert not scored.notes
    totals = json.loads((folder / "predictions/totals.json").read_text())[name][RULES[rules]]
    figures = hammerbench.metrics(scored.verdicts)
    assert {key: figures[key] for key in totals} == pytest.approx(totals, abs=1e-6)
    return scored.verdicts


def test_rouge_l_gives_the_authors_scores(folder):
    for row in lines(folder / "predictions/rouge_l_vectors.jsonl"):
        score = rouge_l(row["gold"], row["predicted"], row["language"])
        assert (score, score >= THRESHOLD) == (pytest.approx(row["f"], abs=1e-8), row["passes"]), row


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("name", SNAPSHOTS)
def test_every_snapshot_has_the_expected_outcome(episodes, folder, expected, name, rules):
    for verdict, row in zip(graded(episodes, folder, name, rules), expected[name], strict=True):
        detail = verdict.turns[0].detail
        got = {**detail, "correct": detail["name_ok"] and detail["args_ok"]}
        assert {key: got[key] for key in row[RULES[rules]]} == row[RULES[rules]], row
        assert verdict.episode.removeprefix("zh/") == row["id"]
        assert verdict.passed == (row["upstream"]["rejected"] if "ir-" in row["id"] else row["corrected"]["correct"])


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("name", DIALOGUES)
def test_every_dialogue_has_the_expected_outcome(episodes, folder, expected, name, rules):
    for verdict, row in zip(graded(episodes, folder, name, rules), expected[name], strict=True):
        outcome = row[RULES[rules]]
        turns = {**row["turns"], "missing": outcome.get("missing", row["turns"]["missing"])}
        assert {key: [turn.detail[key] for turn in verdict.turns] for key in turns} == turns, row
        assert verdict.episode.endswith(f"/{row['index']}")
        assert verdict.passed == outcome["success"]
        assert hammerbench.metrics([verdict])["pr"] == pytest.approx(outcome["pr"], abs=1e-6)


@pytest.mark.parametrize("name", SNAPSHOTS[1:])
def test_the_env_reads_the_authors_format_as_the_scorer_does(episodes, folder, expected, name):
    rollout = Rollout(episodes[0])
    rows = json.loads((folder / "predictions" / name).read_text(encoding="utf-8"))
    for row, outcome in zip(rows, expected[name], strict=True):
        twin = rollout.fork()
        twin.step(row["predict"])
        assert twin.verdict().turns[0].detail["parsed"] == (outcome["parsed"] is not None), row


@pytest.mark.parametrize("kind", ["mQmA", "sQmA"])
def test_a_renamed_and_reordered_file_finds_its_dialogues(episodes, folder, expected, tmp_path, kind):
    name = f"logs/GPT-4o/HammerBench_{kind}/MT_res.json"
    rows = json.loads((folder / name).read_text(encoding="utf-8"))
    (tmp_path / "out.json").write_text(json.dumps(rows[:0:-1]))
    scored = hammerbench.score(episodes, [tmp_path / "out.json"], Settings(), Options())
    assert [(verdict.episode, verdict.passed) for verdict in scored.verdicts] == [
        (f"en/HammerBench_{kind}/{row['index']}", row["upstream"]["success"]) for row in expected[name][:0:-1]
    ]


def test_gold_passes_every_record(episodes):
    verdicts = []
    for episode in episodes:
        rollout = Rollout(episode, Settings(rules="strict"))
        while not rollout.done:
            rollout.step(rollout.gold())
        verdicts.append(rollout.verdict())
    assert len(verdicts) == 5268
    assert [verdict.episode for verdict in verdicts if not verdict.passed] == []
    figures = hammerbench.metrics(verdicts)
    assert len(figures["by_type"]) == 16
    assert figures["by_type"]["en/IS"]["rejection_rate"] == 1
    assert figures["altered_turns"]["en/SO-case2"]["snapshots"] == 393


def test_episodes_pickle_small_and_offer_valid_schemas(episodes):
    for episode in episodes[::250]:
        for tool in episode.turns("official")[0].tools.schemas:
            Draft202012Validator.check_schema(tool["function"]["parameters"])
        assert len(pickle.dumps(episode)) < 30_000


def test_the_authors_example_loads_where_it_is_all_that_there_is(folder, tmp_path):
    for language in ("en", "zh"):
        (tmp_path / "data" / language).mkdir(parents=True)
        shutil.copy(folder / "data" / language / "examples.json", tmp_path / "data" / language)
    assert [episode.id for episode in hammerbench.load("", Options(tmp_path))] == ["Based_0_3", "zh/Based_0_3"]
