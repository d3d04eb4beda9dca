import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from sandbox.errors import InputError
from sandbox.reading import dump_yaml, read_documents


@pytest.fixture(params=["C", "Python"])
def either_parser(request, monkeypatch):
    if request.param == "Python":
        monkeypatch.delattr(yaml, "CBaseLoader", raising=False)


def data(path):
    return [document.data for document in read_documents(path)]


def test_yaml_leaves_times_words_dates_and_codes_as_text(saved, either_parser):
    texts = ["10:30", "no", "on", "2031-03-04", "+14155550100", "007", "1_000", "1.2.3", "="]
    assert data(saved("a.yaml", f"[{', '.join(texts)}]")) == [texts]
    typed = data(saved("a.yaml", "[1, -2, 0x1F, 1.5, 1e3, true, False, null, ~, '1', !!str 2, !!float 3, {4: 5}]"))
    assert repr(typed) == repr([[1, -2, 31, 1.5, 1000.0, True, False, None, None, "1", "2", 3.0, {"4": 5}]])


def test_aliases_and_merges_give_independent_copies(saved, either_parser):
    [document] = data(saved("a.yml", "a: &x {n: 1, m: [2]}\nb: *x\nc: {n: 3, <<: *x}\n"))
    document["a"]["m"].clear()
    assert (document["b"], document["c"]) == ({"n": 1, "m": [2]}, {"n": 3, "m": [2]})


def test_an_anchors_name_can_be_used_again(saved, either_parser):
    assert data(saved("a.yaml", "[&x 1, *x, &x 2, *x]")) == [[1, 1, 2, 2]]


def test_a_bare_tag_makes_text(saved, either_parser):
    assert data(saved("a.yaml", "- ! 1")) == [["1"]]


def test_json_that_is_not_strict_may_hold_what_a_model_wrote(saved):
    [document] = read_documents(str(saved("a.json", '{"a": 1, "a": "\\ud83d", "b": NaN}')), strict=False)
    assert ascii(document.data) == "{'a': '\\ud83d', 'b': nan}"


def test_where_finds_a_line_in_json_with_tabs_and_escaped_emoji(saved):
    path = saved("a.json", json.dumps({"a": "🙂/", "b": [1, {"c": 2}]}, indent="\t"))
    assert next(read_documents(path)).where("b", 1, "c") == f"{path}:6"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "---\na: 1\n---\n# nothing\n---\nb: 2\n---\n"),
        ("a.yaml", "```yaml\na: 1\n---\nb: 2\n```\n"),
        ("a.jsonl", '{"a": 1}\n\n\ufeff{"b": 2}'),
        ("a.JSON", '{"a": 1}\n{"b": 2}\n'),
        ("a.txt", '{\n "a": 1\n}\n{\n "b": 2\n}\n'),
    ],
)
def test_a_file_may_hold_several_documents(saved, name, text):
    assert data(saved(name, text)) == [{"a": 1}, {"b": 2}]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "z: 0\n---\nid: x\nturns:\n  - user: a\n  - user: b\n    gold: [1]\n"),
        (
            "a.json",
            '{"z": 0}\n\n{"id": "x", "k": {"turns": "]"},\n"turns": [\n{"user": "a"},\n{"user": "b",\n"gold": [1]}]}',
        ),
    ],
)
def test_where_names_the_deepest_node_that_exists(saved, either_parser, name, text):
    path = saved(name, text)
    document = list(read_documents(path))[1]
    lines = {(): 3, ("z",): 3, ("turns",): 4, ("turns", 9): 4, ("turns", 1, "x"): 6, ("turns", 1, "gold", 0): 7}
    assert {keys: document.where(*keys) for keys in lines} == {keys: f"{path}:{line}" for keys, line in lines.items()}


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 10}]\n" for n in range(1, 10))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.yaml", "a: 1\na: 2", ':2: the key "a" appears twice'),
        ("a.yaml", "a: 1\nb: !!python/object/apply:print [x]", ":2: the tag"),
        ("a.yaml", "a: !!binary eA==", ":1: the tag"),
        ("a.yaml", BOMB, r":\d: aliases expand"),
        ("a.yaml", "a: &x\n  - *x", ":1: .* An alias inside"),
        ("a.yaml", "a: *x", ":1: .* undefined alias"),
        ("a.yaml", "[" * 100_000, ":1: values are nested"),
        ("a.yaml", "- &x " + "[" * 40 + "]" * 40 + "\n- " + "[" * 40 + "*x" + "]" * 40, ":1: values are nested"),
        ("a.yaml", "a: 1\nb: .nan", ":2: .* not a finite number"),
        ("a.yaml", "a: 1e999", ":1: .* not a finite number"),
        ("a.yaml", "a: " + "9" * 5000, ":1: .* over 100 digits"),
        ("a.yaml", "a: {{name}}", ":1: a key must be text"),
        ("a.yaml", "a:\n\tb: 1", ":2: .*not tabs"),
        ("a.yaml", "a: 1\nb: c: d", ":2: invalid YAML"),
        ("a.yaml", "a: é\nb: \x07", ":2: .*U\\+0007"),
        ("a.yaml", 'a: "\\ud800"', ":1: "),
        ("a.json", '{"a": {"b": 1,\n"b": 2}}', ':1: the key "b" appears twice'),
        ("a.json", "[1,\nNaN]", ":1: .* not a finite number"),
        ("a.json", "[1,\n" + "9" * 101 + "]", ":1: .* over 100 digits"),
        ("a.json", '[1,\n"\\ud800"]', ":1: .* surrogate"),
        ("a.json", "[" * 100_000, ":1: values are nested"),
        ("a.json", "[" * 65 + "]" * 65, ":1: values are nested"),
        ("a.json", '{\n"a": 1,\n"b": 2,}', ":3: invalid JSON"),
        ("a.json", '{\n"a": [1,\n', ":1: the file is cut off"),
        ("a.jsonl", '{"a": 1}\n{"a": "b', ":2: the last line is cut off"),
        ("a.jsonl", '{"a": 1}\n{"a": tr\n', ":2: the last line is cut off"),
        ("a.jsonl", '{"a": 1}\n{"a":\n{"a": 3}\n{"a": 4}\n', ":4: invalid JSON .* starts on line 2"),
        ("a.jsonl", '{"a": "b\n{"a": 3}\n', ":1: invalid JSON"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_a_bad_file_is_refused_with_its_line_and_cause(saved, either_parser, name, text, cause):
    with pytest.raises(InputError, match=name + cause):
        data(saved(name, text))


TRICKY = [
    "",
    "null",
    "1",
    "1e3",
    "no",
    "<<",
    ": ",
    " #",
    "- ",
    "\n",
    " ",
    "---",
    "...",
    "a",
    "[",
    ",",
    "\x85",
    "k" * 600,
]
texts = st.lists(st.sampled_from(TRICKY) | st.text(max_size=3), max_size=3).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(texts, inner, max_size=4),
    max_leaves=12,
)


@given(values)
def test_what_is_dumped_reads_back_the_same(saved, value):
    assert repr(data(saved("a.yaml", dump_yaml(value)))) == repr([value])
    assert repr(data(saved("a.json", json.dumps(value, indent=1)))) == repr([value])


def test_dumped_yaml_keeps_small_things_on_one_line():
    turn = {"user": "Hi, Bo.\nAt 10:30?", "gold": [{"call": "add", "with": {"tags": ["a", "no"], "n": "1"}}]}
    assert dump_yaml({"apps": ["garden"], "turns": [turn]}) == (
        "apps: [garden]\nturns:\n  - user: |-\n      Hi, Bo.\n      At 10:30?\n    gold:\n"
        "      - {call: add, with: {tags: [a, 'no'], n: '1'}}\n"
    )
