import json
import pickle

import pytest

from sandbox.benchmarks import Options, api_bank
from sandbox.errors import InputError
from sandbox.rollout import Rollout, Settings

GOLD = {
    "AddReminder": {"content": "Water the tall fern"},
    "AddAgenda": {"content": "Water the tall fern"},
    "DeleteAgenda": {"content": "Water the tall fern"},
    "Calculator": {"formula": "1 + 2"},
    "QueryScene": {"name": "Dusk"},
    "Invite": {"guests": "['Ann', 'Bo']", "seats": "2", "note": "Bo's turn, at last"},
}
TYPES = {"guests": "list(str)", "seats": "int"}


def description(name, keys):
    parameters = {key: {"type": TYPES.get(key, "str"), "description": key} for key in keys}
    return {"description": name, "input_parameters": parameters, "output_parameters": {}}


def api(name, arguments, output="done"):
    return {"role": "API", "api_name": name, "param_dict": arguments, "result": {"output": output}}


def save(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    root = tmp_path_factory.mktemp("clone") / "api-bank"
    (root / "apis").mkdir(parents=True)
    for name, keys in {**GOLD, "ToolSearcher": ["keywords"]}.items():
        body = "".join(f"    {key} = {value!r}\n" for key, value in description(name, keys).items())
        (root / f"apis/{name}.py").write_text(f"raise SystemExit('never run')\nclass {name}(API):\n{body}")
    user = {"role": "User", "text": "Please."}
    for name, arguments in GOLD.items():
        save(root / f"lv1-lv2-samples/level-1-given-desc/{name}.jsonl", [user, api(name, arguments)])
    save(root / "lv1-lv2-samples/level-1-given-desc/empty.jsonl", [])
    search = api("ToolSearcher", {"keywords": "sum"}, {"name": "Calculator", **description("Calculator", ["formula"])})
    save(root / "lv1-lv2-samples/level-2-toolsearcher/sum.jsonl", [user, search, api("Calculator", GOLD["Calculator"])])
    return root.parent


@pytest.fixture(scope="module")
def items(clone):
    return {item.id: item for item in api_bank.load("", Options(clone))}


@pytest.mark.parametrize(
    ("name", "action", "kind"),
    [
        ("AddReminder", "[AddReminder(content='water THE fern')]", None),
        ("AddAgenda", "[AddAgenda(content='Water the fern')]", None),
        ("AddAgenda", "[AddAgenda(content='water THE fern')]", "INPUT_MISMATCH"),
        ("AddAgenda", "[AddAgenda(content='Water the')]", "INPUT_MISMATCH"),
        ("DeleteAgenda", "[DeleteAgenda(content='Water the fern')]", "INPUT_MISMATCH"),
        ("Calculator", 'Here: [Calculator(formula="1+2")] ok', None),
        ("Calculator", "[Calculator(formula='1+2'", "FAILED_PARSE_API_CALL"),
        ("Calculator", "[Calculator()]", "MISS_INPUT_ARGUMENT"),
        ("Calculator", "[Calculator(formula='1+2', base=10)]", "INVALID_INPUT_PARAMETER"),
        ("Calculator", "[Sum(formula='1+2')]", "API_NAME_MISMATCH"),
        ("Calculator", "It is 3.", "NO_API_CALL"),
        ("QueryScene", "[QueryScene(name=' dusk ')]", None),
        ("Invite", "[Invite(guests='['Ann', 'Bo']', seats='2', note='Bo's turn, at last')]", None),
        ("Invite", r"""[Invite(seats=2, note='Bo\'s turn, at last', guests=["Ann","Bo"],)]""", None),
        ("Invite", {"name": "Invite", "arguments": {**GOLD["Invite"], "guests": ["Ann", "Bo"], "seats": 2}}, None),
        ("Invite", {"name": "Invite", "arguments": {**GOLD["Invite"], "guests": ["Ann"]}}, "INPUT_MISMATCH"),
    ],
)
def test_calls_are_compared_with_the_authors_leniencies(items, name, action, kind):
    rollout = Rollout(pickle.loads(pickle.dumps(items[f"{name}/0"])))
    rollout.step(action)
    assert [failure.kind for failure in rollout.verdict().failures] == ([kind] if kind else [])


def test_gold_has_the_types_that_its_tool_declares(items):
    assert Rollout(items["Invite/0"]).gold()["arguments"] == {**GOLD["Invite"], "guests": ["Ann", "Bo"], "seats": 2}


def test_a_tool_is_offered_once_a_search_has_found_it(items):
    assert list(Rollout(items["sum/0"]).tools.by_name) == ["ToolSearcher"]
    assert list(Rollout(items["sum/2"]).tools.by_name) == ["ToolSearcher", "Calculator"]


def test_a_result_file_gives_approximate_figures_with_searches_apart(items, tmp_path):
    rows = [(0, "[ToolSearcher(keywords='add')]"), (1, "Found it."), (2, "[Calculator(formula='3')]"), (4, None)]
    path = save(tmp_path / "out.json", [{"file": "sum.jsonl", "id": number, "pred": text} for number, text in rows])
    scored = api_bank.score(list(items.values()), [path], Settings(), Options())
    figures = api_bank.metrics(scored.verdicts)
    assert "approximate" in figures.pop("notes")[0]
    assert figures == {"retrieval_call": 0.5, "searches": 1, "retrieved_calls": 0, "approximate": True}
    assert scored.unknown == ["sum/4"]
    assert "not scored" in scored.notes[0]


def test_bad_input_names_its_cause(clone, tmp_path):
    with pytest.raises(InputError, match="It has call and retrieval_call"):
        api_bank.load("plan", Options(clone))
    with pytest.raises(InputError, match="data is not there"):
        api_bank.load("", Options(tmp_path))
    save(tmp_path / "lv1-lv2-samples/level-1-given-desc/a.jsonl", [api("Calculator", {})])
    with pytest.raises(InputError, match="apis folder"):
        api_bank.load("", Options(tmp_path))
    (tmp_path / "out.jsonl").write_text('{"file": "a", "id": 0, "pred": ""}\n{"file": "a", "id": 2, "pr')
    with pytest.raises(InputError, match=r"out\.jsonl:2: the last line is cut off"):
        api_bank.score([], [tmp_path / "out.jsonl"], Settings(), Options())
