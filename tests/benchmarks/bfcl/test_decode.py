import gzip
import json
import warnings
from contextlib import suppress

import pytest

from sandbox.benchmarks.bfcl.decode import (
    Undecodable,
    decode_fc,
    decode_python,
    executed_call,
    step_calls,
    step_sources,
)
from sandbox.calls import Call


def rows(conformance, name):
    with gzip.open(conformance / "bfcl" / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def test_single_turn_output_decodes_as_it_does_officially(conformance):
    for row in rows(conformance, "single_turn"):
        if row["mode"] == "prompt" and row["category"].startswith(("simple_java", "format")):
            continue
        decoded = None
        with suppress(Undecodable):
            decoded = (decode_fc if row["mode"] == "fc" else decode_python)(row["result"])
        assert json.dumps(decoded, default=str) == json.dumps(row["decoded"]), row["id"]


def test_multi_turn_steps_become_the_official_call_texts(conformance):
    for row in rows(conformance, "multi_turn"):
        if row["decoded"] is None:
            continue
        turns = [[] for _ in row["result"]]
        for steps, turn in zip(row["result"], turns, strict=True):
            for step in steps:
                with suppress(Undecodable):
                    turn.append(step_sources(step, row["mode"]))
        assert [[step for step in turn if step] for turn in turns] == row["decoded"], row["id"]


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("1/4 + 2**3", 8.25),
        ("'ab' * 2 + 'c'", "ababc"),
        ("[0] * 3", [0, 0, 0]),
        ("+5", -5),
        ("1 + +5", 6),
        ("...", "..."),
        ("data['x']", "data['x']"),
        ("len( 'a' )", "len('a')"),
        ("g(b=(1, x))", {"g": {"b": (1, "x")}}),
    ],
)
def test_values_follow_the_official_rules(source, value):
    assert decode_python(f"```\nm.f(7, a=0, a={source})\n```") == [{"m.f": {"a": value}}]


@pytest.mark.parametrize(
    "source",
    [
        *("9**9**9", "1 << 10**12", "'a' * 10**12", "[[[0] * 999] * 999] * 999", "'%999999999d' % 1", "1/0"),
        *("0x" + "f" * 9000, "[" * 50 + "]" * 50, "[" * 5000, "-" * 20_000 + "1", "1+" * 20_000 + "1"),
        *("len('a') + 1", "x + 1", "math.pi", "lambda: 1", "{1, 2}", "{**x}", "{[]: 1}", "-x", "'\0'", "'\ud800'"),
    ],
    ids=lambda source: ascii(source[:20]),
)
def test_code_and_oversized_values_are_undecodable(source):
    with pytest.raises(Undecodable):
        decode_python(f"[f(a={source})]")


def test_a_bad_escape_is_read_the_same_when_warnings_are_errors():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert decode_python(r"f(a='\d')") == [{"f": {"a": r"\d"}}]


@pytest.mark.parametrize(
    "output", ["Hello", None, [{}], [{"f": {}}], [{"f": "{"}], [{"f": "[" * 100_000}], {"f": "{}"}]
)
def test_anything_but_calls_with_json_text_is_undecodable(output):
    with pytest.raises(Undecodable):
        decode_fc(output)


@pytest.mark.parametrize(
    ("output", "mode", "calls"),
    [
        ("[f(a={1: 2})]", "prompt", [Call("f", {"a": {"1": 2}})]),
        ("[f(a={}), g()]", "prompt", []),
        ("[f(a={'g': {'b': 1}})]", "prompt", [Call("f(a=g(b=1))", {})]),
        ("[f(a='see (this) or ls (that)')]", "prompt", [Call("f", {"a": "see(this) or disk.ls(that)"})]),
        ({"ls": {"a": {}}}, "fc", [Call("ls", {"a": {}})]),
        ([{"f": '{"a b": 1}'}], "fc", [Call("f(a b=1)", {})]),
        ([{"f": "[]"}], "fc", []),
        ("Done.", "fc", []),
    ],
)
def test_multi_turn_calls_keep_the_quirks_of_being_rendered_again(output, mode, calls):
    assert list(step_calls(output, mode, {"ls": "disk"})) == calls


def test_positional_arguments_of_gold_get_their_names():
    parameters = {"mv": ["source", "to"]}
    assert executed_call("mv('a', to='b')", parameters=parameters) == Call("mv", {"source": "a", "to": "b"})
    assert executed_call("mv('a', source='b')", parameters=parameters) == Call("mv('a', source='b')", {})
