import json
import pickle
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sandbox.benchmarks import Options, hammerbench
from sandbox.cli import execute
from sandbox.errors import InputError
from sandbox.rollout import Rollout, Settings


def tool(name, **types):
    properties = {key: {"type": kind, "description": key} for key, kind in types.items()}
    return {"name": name, "description": name, "parameters": {"type": "object", "properties": properties}}


SOW, RAKE = tool("Garden.sow", seed="string", depth="float"), tool("Garden.rake")
LABELS = [{"name": "Garden.sow", "arguments": each} for each in ({}, {"seed": "red kale"})]
INPUTS = ["user:Sow something", "user:Sow something\nassistant:Which seed?\nuser:Red kale"]
MESSAGES = [
    {"role": "user", "content": "Sow something"},
    {"role": "function call", "content": LABELS[0]},
    {"role": "assistant", "content": "Which seed?"},
    {"role": "user", "content": "Red kale"},
    {"role": "function call", "content": LABELS[1]},
]
TOOLS = {"multiple_tools": [RAKE, SOW], "single_tool": [SOW]}
DIALOGUES = [{"id": 7, "messages": MESSAGES, **TOOLS}]
SNAPSHOTS = [
    {"id": "Based_7_1", "messages": MESSAGES[:2], **TOOLS},
    {"id": "Based_7_2", "messages": MESSAGES, "tools": [SOW]},
]
LAYOUTS = {"en/multi-turn/HammerBench_Based.json": DIALOGUES, "en/multi-turn.json": SNAPSHOTS}


def save(path, data, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(data, indent=1), encoding=encoding)
    return path


def fenced(name="Garden.sow", **arguments):
    return f"```json\n{json.dumps({'name': name, 'parameters': arguments})}\n```"


def results(*outputs, whole=True):
    rows = [{"input": text, "predict": out, "label": label} for text, out, label in zip(INPUTS, outputs, LABELS)]  # noqa: B905
    return [{"FC_res": rows}] if whole else [{"id": f"Based_7_{at}", **row} for at, row in enumerate(rows, 1)]


def score(folder, rows, rules="official", name="out.json", part="", **options):
    options = Options(folder, **options)
    episodes = hammerbench.load(part, options)
    scored = hammerbench.score(episodes, [save(folder / "logs" / name, rows)], Settings(rules=rules), options)
    return scored, hammerbench.metrics(scored.verdicts)


@pytest.fixture
def folder(tmp_path):
    save(tmp_path / "data/en/multi-turn/HammerBench_Based.json", DIALOGUES)
    return tmp_path


@pytest.fixture(scope="module")
def episode(tmp_path_factory):
    path = save(tmp_path_factory.mktemp("data") / "HammerBench_Based.json", DIALOGUES)
    return hammerbench.load("", Options(path))[0]


@pytest.fixture
def judge(monkeypatch):
    """An endpoint on loopback that says what `answers` holds."""
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("OPENAI_API_KEY", "test")

    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self):
            server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            answer = server.answer(json.loads(server.requests[-1]["messages"][-1]["content"]))
            self.send_response(200 if answer else 404)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": answer}}]}).encode())

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.requests = []
        server.options = {"judge_model": "umpire", "judge_url": f"http://127.0.0.1:{server.server_port}/v1"}
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_either_layout_of_results_scores_against_either_layout_of_data(tmp_path, layout, whole):
    save(tmp_path / "data" / layout, LAYOUTS[layout], "utf-16")
    scored, figures = score(tmp_path, results(fenced(seed=""), fenced(seed="leek", depth=2), whole=whole))
    assert len(scored.verdicts) == (1 if whole else 2)
    assert scored.expected == [verdict.episode for verdict in scored.verdicts]
    wanted = {"func_acc": 1, "args_acc": 0.5, "phr": 0.5, "pmr": 0, "pr": 0.5, "sr": 0, "rejection_rate": 0}
    assert wanted.items() <= figures.items()
    assert wanted.items() <= figures["by_type"]["en/Based"].items()
    assert [figures["by_snapshot"][key]["args_acc"] for key in ("first", "last")] == [1, 0]
    assert "not comparable" in figures["notes"][0]


def test_later_turns_start_afresh_with_one_tool_and_no_earlier_call(episode):
    rollout = Rollout(episode)
    assert list(rollout.tools.by_name) == ["Garden_rake", "Garden_sow"]
    assert rollout.step(rollout.gold())[-1] == {"role": "user", "content": INPUTS[1]}
    assert rollout.fresh
    assert rollout.tools.by_name["Garden_sow"]["function"]["parameters"]["properties"]["depth"]["type"] == "number"
    assert len(rollout.tools.schemas) == 1


@pytest.mark.parametrize(
    "action",
    [
        fenced(seed="Red Kale!"),
        {"role": "assistant", "content": fenced(seed="red kale", depth="\\")},
        {"role": "assistant", "content": [{"type": "text", "text": fenced(seed="red kale")}]},
        {"tool_calls": [{"id": "a", "function": {"name": "Garden.sow", "arguments": '{"seed": "red kale"}'}}]},
        f"<think>{fenced(seed='leek')}</think>{fenced(seed='red kale')}",
        f"<tool_call>\n{json.dumps(LABELS[1])}\n</tool_call>",
        f"[TOOL_CALLS]{json.dumps([LABELS[1]])}",
        "[Garden.sow(seed='red kale')]",
    ],
)
def test_a_call_passes_in_any_shape_and_again_from_its_record(episode, action):
    rollout, again = Rollout(episode), Rollout(episode)
    rollout.step(LABELS[0])
    rollout.step(action)
    for message in rollout.messages():
        if message["role"] == "assistant":
            again.step(message)
    assert rollout.passed
    assert again.passed
    assert pickle.loads(pickle.dumps(rollout)).passed


@given(st.lists(st.sampled_from(["```json", "```", '{"name"', ": 1", '"a"', "}", "\n", "[" * 2000, "\ud800", "NaN"])))
def test_no_text_makes_a_step_raise(episode, pieces):
    rollout = Rollout(episode)
    rollout.step("".join(pieces))
    assert rollout.verdict().turns[0].failures
    json.dumps(rollout.messages(), ensure_ascii=False, allow_nan=False).encode()


@pytest.mark.parametrize("mode", ["fc", "prompt"])
def test_gold_passes_under_name_noise(folder, mode):
    [episode] = hammerbench.load("", Options(folder, mode))
    rollout = Rollout(episode, Settings(rules="strict", noise="union"), seed=1)
    while not rollout.done:
        rollout.step(rollout.gold())
    assert rollout.passed


@pytest.mark.parametrize(("rules", "passed"), [("official", True), ("strict", False)])
def test_only_strict_rules_check_later_names_and_the_budget(folder, rules, passed):
    for last in (fenced("Garden.rake", seed="red kale"), fenced(seed="red kale") * 9):
        assert score(folder, results(fenced(), last), rules)[0].verdicts[0].passed == passed


def test_result_files_are_read_in_the_authors_format_unless_told_otherwise(folder):
    rows = results("[Garden.sow()]", "[Garden.sow(seed='red kale')]")
    assert score(folder, rows)[1]["sr"] == 0
    assert score(folder, rows, mode="fc")[1]["sr"] == 1
    assert score(folder, rows, name="ToolACE-8B/out.json")[1]["sr"] == 1


def test_underscores_stand_for_dots_on_request(folder):
    rows = results(fenced("Garden_sow"), fenced("Garden_sow", seed="red kale"))
    assert [score(folder, rows, underscore_to_dot=flag)[1]["sr"] for flag in (False, True)] == [0, 1]


@pytest.mark.parametrize(("last", "passed"), [("SORRY, I cannot.", True), ("No.", False), (fenced(), False)])
def test_a_change_of_subject_must_be_refused(tmp_path, last, passed):
    messages = [*MESSAGES[:4], {"role": "assistant", "content": "I cannot."}]
    save(tmp_path / "HammerBench_IS.json", [{"messages": messages, "single_tool": [SOW]}])
    rows = results(fenced(), last)
    rows[0]["FC_res"][1]["label"] = "I cannot."
    _, figures = score(tmp_path, rows)
    assert (figures["rejection_rate"], figures["sr"], figures["args_acc"]) == (passed, passed, 1)
    assert figures["altered_turns"]["en/IS"]["passed"] == passed


def test_altered_turns_come_from_the_authors_list(tmp_path):
    save(tmp_path / "HammerBench_SO_case1.json", DIALOGUES)
    listing = save(tmp_path / "snapshot_id/snap_shot_id_SO_case1.json", [[1]])
    altered = score(tmp_path, results(fenced(), fenced()))[1]["altered_turns"]["en/SO-case1"]
    assert (altered["snapshots"], altered["args_acc"], altered["pmr"]) == (1, 0, 1)
    save(listing, [[1], [1]])
    with pytest.raises(InputError, match="lists 2 dialogues"):
        hammerbench.load("", Options(tmp_path))


def test_the_path_or_the_part_tells_types_with_the_same_content_apart(tmp_path):
    for name in ("ST_Perfect", "ir_ST_Perfect"):
        save(tmp_path / f"{name}.json", [{"messages": MESSAGES[:2], **TOOLS}])
    rows = results("Sorry.")
    with pytest.raises(InputError, match="Name the part"):
        score(tmp_path, rows)
    assert score(tmp_path, rows, name="ir_ST_Perfect/MT_res.json")[0].verdicts[0].passed
    assert not score(tmp_path, rows, part="en/st_perfect")[0].verdicts[0].passed
    assert score(tmp_path, rows, name="ir_ST_Perfect/MT_res.json", part="ST-Perfect")[0].unknown


def test_results_that_are_short_unknown_or_relabelled_are_named(folder):
    scored, figures = score(folder, results(fenced()))
    assert (figures["args_acc"], "stop early" in scored.notes[0]) == (0.5, True)
    rows = [*results(fenced(), whole=False), {"id": "Based_8_1", "predict": None}]
    rows[0]["label"] = LABELS[1]
    scored, figures = score(folder, rows)
    assert scored.unknown == ["Based_8_1"]
    assert "other labels" in scored.notes[0]
    assert "en/Based_7" in figures["notes"][-1]


def test_a_reworded_dialogue_is_found_and_another_with_its_labels_is_not(folder):
    rows = results(fenced(), fenced()) + results(fenced(), fenced())
    rows[0]["FC_res"][1]["input"] = "user:I would like some greens in the far bed"
    rows[1]["FC_res"][1]["input"] += " please"
    scored, _ = score(folder, rows)
    assert (len(scored.verdicts), [name[-10:] for name in scored.unknown]) == (1, ["out.json/0"])


def test_repeated_snapshots_make_dialogues_of_their_own(folder):
    rows = results(fenced(), fenced(seed="red kale"), whole=False) + results(fenced(), "", whole=False)
    assert score(folder, rows)[1]["sr"] == 0.5


def test_bad_input_names_its_cause(folder):
    with pytest.raises(InputError, match=r"out\.json:2: this record has no 'predict'"):
        score(folder, [{"id": "Based_7_1"}])
    with pytest.raises(InputError, match='Did you mean "mQmA"'):
        hammerbench.load("mQmB", Options(folder))
    with pytest.raises(InputError, match="holds nothing of hammerbench/zh"):
        hammerbench.load("zh", Options(folder))
    with pytest.raises(InputError, match="both --judge-model and --judge-url"):
        hammerbench.load("", Options(folder, judge_model="umpire"))
    with pytest.raises(InputError, match="data is not there"):
        hammerbench.load("", Options(folder / "nowhere"))
    with pytest.raises(InputError, match=r"mSv\.json:2: this record cannot be used"):
        hammerbench.load("", Options(save(folder / "mSv.json", [{"messages": MESSAGES[:4], **TOOLS}])))


@pytest.mark.parametrize(("answer", "sr"), [("True", 1), ("<think>True?</think> false.", 0), ("Hard to say", 0)])
def test_a_judge_decides_values_that_differ(folder, judge, answer, sr):
    judge.answer = lambda case: answer
    _, figures = score(folder, results(fenced(), fenced(seed="crimson borecole")), **judge.options)
    assert figures["sr"] == sr
    assert [request["model"] for request in judge.requests] == ["umpire"]
    assert "crimson borecole" in judge.requests[0]["messages"][-1]["content"]
    assert "judged by umpire" in figures["notes"][0]
    assert ("neither True nor False" in figures["notes"][-1]) == (answer == "Hard to say")


def test_the_command_takes_a_judge(folder, judge, capsys):
    judge.answer = lambda case: "True"
    logs = save(folder / "logs/out.json", results(fenced(), fenced(seed="borecole"))).parent
    flags = ["--judge-model", "umpire", "--judge-url", judge.options["judge_url"], "--data", str(folder), "--json"]
    assert execute(["score", "hammerbench", str(logs), *flags]) == 0
    assert json.loads(capsys.readouterr().out)["metrics"]["sr"] == 1


def test_a_judge_cannot_excuse_a_wrong_name_or_key(folder, judge):
    judge.answer = lambda case: "True"
    for last in (fenced("Garden.rake", seed="kale"), fenced(seed="kale", depth=1)):
        assert score(folder, results(fenced(), last), **judge.options)[1]["sr"] == 0
    assert not judge.requests


def test_a_judge_that_fails_stops_the_scoring(folder, judge):
    judge.answer = lambda case: None
    with pytest.raises(InputError, match="Check --judge-url"):
        score(folder, results(fenced(), fenced(seed="leek")), **judge.options)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["mQmA", "mQsA", "sQmA"])
def test_the_authors_judge_verdicts_come_close_to_their_figures(conformance, judge, kind):
    folder, name = conformance / "hammerbench", f"logs/GPT-4o/HammerBench_{kind}/MT_res.json"
    options = Options(folder, **judge.options)
    episodes = hammerbench.load(f"en/{kind}", options)
    flags = json.loads((folder / name).with_name("turn_flags_res.json").read_text())
    snapshots = [snapshot for episode in episodes for snapshot in episode.snapshots]
    said = dict(zip((snapshot.input for snapshot in snapshots), (flag for row in flags for flag in row), strict=True))
    judge.answer = lambda case: str(said[case["conversation"]])
    figures = hammerbench.metrics(hammerbench.score(episodes, [folder / name], Settings(), options).verdicts)
    totals = json.loads((folder / "predictions/totals.json").read_text())[name]["with_authors_llm_judge_verdicts"]
    # Their stored verdicts also pass some calls with other keys and fail some with equal values. We ask about neither.
    assert {key: figures[key] for key in totals} == pytest.approx(totals, abs=0.003)
