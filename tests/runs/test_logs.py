"""`score` on gold, as each provider and framework would have logged it."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sandbox
from sandbox.benchmarks import Options
from sandbox.formats.logs import BadMessage, messages_of
from sandbox.runs.score import regraded, score_files


def calls(message):
    return [
        (each["id"], each["function"]["name"], each["function"]["arguments"]) for each in message.get("tool_calls", ())
    ]


def split(m):
    words = [{"role": "assistant", "content": "One moment."}] if calls(m) else []
    return [*words, *({"role": "assistant", "tool_calls": [each]} for each in m.get("tool_calls", ()))] or [m]


def greeted(m):
    return [m, {"role": "assistant", "content": "Hello, how can I help?"}] if m["role"] == "system" else [m]


def responses(m):
    if m["role"] == "tool":
        return [{"type": "function_call_output", "call_id": m["tool_call_id"], "output": m["content"]}]
    items = [{"type": "function_call", "call_id": id, "name": name, "arguments": text} for id, name, text in calls(m)]
    words = {"type": "message", "role": m["role"], "content": [{"type": "output_text", "text": m["content"]}]}
    return [{"type": "reasoning", "summary": []}, *(items or [words])]


def sharegpt(m):
    if calls(m):
        written = [{"name": name, "arguments": json.loads(text)} for _, name, text in calls(m)]
        return [{"from": "function_call", "value": json.dumps(written if written[1:] else written[0])}]
    speaker = {"system": "system", "user": "human", "assistant": "gpt", "tool": "observation"}[m["role"]]
    return [{"from": speaker, "value": m["content"]}]


def langchain(m):
    kind = {"user": "human", "assistant": "ai"}.get(m["role"], m["role"])
    listed = [{"id": id, "name": name, "args": json.loads(text)} for id, name, text in calls(m)]
    data = {"content": m["content"] or "", "tool_call_id": m.get("tool_call_id"), "name": None, "additional_kwargs": {}}
    return [{"type": kind, "data": data | ({"tool_calls": listed, "invalid_tool_calls": []} if kind == "ai" else {})}]


def serialized(m):
    [message] = langchain(m)
    name = {"ai": "AI"}.get(message["type"], message["type"].title())
    return [{"lc": 1, "type": "constructor", "id": ["langchain", f"{name}Message"], "kwargs": message["data"]}]


def anthropic(m):
    if m["role"] == "tool":
        result = {
            "type": "tool_result",
            "tool_use_id": m["tool_call_id"],
            "content": [{"type": "text", "text": m["content"]}],
        }
        return [{"role": "user", "content": [result]}]
    blocks = [{"type": "tool_use", "id": id, "name": name, "input": json.loads(text)} for id, name, text in calls(m)]
    return [{"role": m["role"], "content": blocks or [{"type": "text", "text": m["content"]}]}]


def gemini(m):
    if m["role"] == "tool":
        return [{"role": "user", "parts": [{"functionResponse": {"name": "f", "response": json.loads(m["content"])}}]}]
    parts = [{"functionCall": {"name": name, "args": json.loads(text)}} for _, name, text in calls(m)]
    return [{"role": m["role"].replace("assistant", "model"), "parts": parts or [{"text": m["content"]}]}]


def without_results(m):
    return [] if m["role"] == "tool" else [m]


def actions_alone(m):
    return [m] if m["role"] == "assistant" else []


SHAPES = {
    **dict.fromkeys([split, greeted, langchain, serialized, anthropic], "messages"),
    responses: "input",
    sharegpt: "conversations",
    gemini: "contents",
}


@pytest.fixture(scope="module")
def gold():
    records = []
    for episode in sandbox.load("core")[::8]:
        env = sandbox.make([episode])
        env.reset(seed=0)
        while not env.step(env.gold())[2]:
            pass
        records.append(env.conversation())
    return records


def scored(tmp_path, records):
    path = tmp_path / "logs.jsonl"
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return score_files(sandbox.load("core"), [path], {}, Options())


def logged(record, shape):
    messages = [each for message in record["messages"] for each in shape(message)]
    return {"episode": record["episode"], SHAPES.get(shape, "messages"): messages}


@pytest.mark.parametrize("shape", [*SHAPES, without_results, actions_alone])
def test_gold_passes_however_it_was_logged(gold, tmp_path, shape):
    scores = scored(tmp_path, [logged(record, shape) for record in gold])
    assert [str(each.verdict) for each in scores.outcomes if not each.verdict.passed] == []
    assert len(scores.outcomes) == len(gold) and not scores.notes


@pytest.mark.parametrize("shape", SHAPES)
def test_results_and_the_users_words_are_read_too(gold, shape):
    def heard(messages):
        return [
            json.loads(each["content"]) if each["role"] == "tool" else each["content"]
            for each in messages
            if each["role"] != "assistant"
        ]

    assert [heard(messages_of(logged(each, shape))) for each in gold] == [heard(each["messages"]) for each in gold]


def test_what_a_model_may_write_does_not_stop_a_file(gold, tmp_path):
    call = {"role": "assistant", "tool_calls": [{"name": "get_settings", "arguments": {"a": float("nan")}}]}
    odd = {
        "episode": gold[0]["episode"],
        "seed": float("nan"),
        "messages": [call, {"type": "web_search_call"}, {"role": "assistant", "content": "Half \ud83d"}],
    }
    assert [each.verdict.passed for each in scored(tmp_path, [odd, gold[1]]).outcomes] == [False, True]


KEYS = st.sampled_from(["content", "parts", "value", "tool_calls", "type", "text", "name", "data", "functionResponse"])
LEAVES = st.sampled_from(["tool_result", "ai", "Hi", "<tool_response>1", "[1]", "\ud83d", None, 1, float("nan")])
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner), max_leaves=5)
ROLES = st.sampled_from(["system", "user", "assistant", "model", "tool", "function_call"])


@given(st.lists(st.tuples(ROLES, st.dictionaries(KEYS, VALUES, max_size=3)), max_size=5))
def test_any_messages_are_graded_or_refused_by_name(messages):
    with suppress(BadMessage):
        read = messages_of({"messages": [fields | {"role": role} for role, fields in messages]})
        rollout = regraded(sandbox.load("core/settings-cinema")[0], {"messages": read}, {})
        assert not rollout.passed and json.dumps(rollout.conversation(), ensure_ascii=False).encode()
