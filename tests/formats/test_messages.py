import enum
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sandbox.calls import Call, Reply
from sandbox.errors import InputError
from sandbox.formats import assistant_message, broken_ids, export_tools, parse, plain_arguments

ARGS = {"to": "Ana"}
TEXT = json.dumps(ARGS)
BLOCK = f'<tool_call>{{"name": "send", "arguments": {TEXT}}}</tool_call>'


def tool_call(arguments=TEXT, id="c1"):
    return {"id": id, "type": "function", "function": {"name": "send", "arguments": arguments}}


def message(*calls, content=None):
    return {"role": "assistant", "content": content, "tool_calls": list(calls)}


def nested(levels):
    return {"a": nested(levels - 1)} if levels else 1


@pytest.mark.parametrize(
    "output",
    [
        *({"name": "send", key: ARGS} for key in ("arguments", "parameters", "input", "args")),
        {"name": "send", "arguments": TEXT},
        Call("send", ARGS),
        [Call("send", ARGS)],
        (tool_call(),),
        {"role": "assistant", "function_call": {"name": "send", "arguments": TEXT}},
        {"role": "assistant", "name": "Robo", "content": BLOCK, "tool_calls": None},
        {"role": "assistant", "content": [{"type": "text", "text": BLOCK[:20]}, {"type": "text", "text": BLOCK[20:]}]},
        message(tool_call(), content=f"<think>Hm.</think>{BLOCK}"),
        message(tool_call(), content="}\n</parameter>\n</function>\n</tool_call>"),
        message(tool_call(), tool_call()),
        message(tool_call()) | {"function_call": {"name": "send", "arguments": TEXT}},
        {
            "type": "ai",
            "content": [{"type": "tool_use", "id": "c1", "name": "send", "input": {}, "partial_json": TEXT}],
            "tool_calls": [{"type": "tool_call", "id": "c1", "name": "send", "args": ARGS}],
        },
        {"type": "ai", "content": "", "additional_kwargs": {"tool_calls": [tool_call()]}},
        {"choices": [{"finish_reason": "tool_calls", "message": message(tool_call())}]},
        [{"type": "reasoning", "summary": []}, {"type": "function_call", "name": "send", "arguments": TEXT}],
        {
            "role": "assistant",
            "content": [{"type": "thinking", "thinking": BLOCK}, {"type": "tool_use", "name": "send", "input": ARGS}],
        },
        {"role": "assistant", "content": [{"toolUse": {"toolUseId": "t", "name": "send", "input": ARGS}}]},
        {"parts": [{"text": BLOCK, "thought": True}, {"text": None, "function_call": {"name": "send", "args": ARGS}}]},
        {"candidates": [{"content": {"role": "model", "parts": [{"functionCall": {"name": "send", "args": ARGS}}]}}]},
    ],
)
def test_each_shape_gives_the_same_call(read, output):
    reply = read(output)
    assert ([call[:2] for call in reply.calls], reply.text, reply.error) == ([("send", ARGS)], "", None)


def test_sdk_objects_are_read_with_their_ids(read):
    chat = pytest.importorskip("openai.types.chat")
    sdk = chat.ChatCompletionMessage.model_validate(message(tool_call(), content="On it."))
    assert read(sdk) == Reply((Call("send", ARGS, "c1"),), "On it.")
    assert read(sdk.tool_calls).calls == (Call("send", ARGS, "c1"),)


def test_another_call_under_a_used_id_is_kept_without_it(read):
    assert read(message(tool_call(), tool_call("{}"))).calls == (Call("send", ARGS, "c1"), Call("send", {}))


def test_a_responses_call_is_answered_by_its_call_id(read):
    words = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "On it."}]}
    call = {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "send", "arguments": TEXT}
    assert read({"output": [words, call], "text": {"format": {"type": "text"}}}) == Reply(
        (Call("send", ARGS, "c1"),), "On it."
    )


@pytest.mark.parametrize("output", ["", [], {"role": "assistant", "content": None}])
def test_nothing_is_an_empty_reply(read, output):
    assert read(output)[:3] == ((), "", None)


class Failing:
    def model_dump(self):
        raise RuntimeError


CYCLE = []
CYCLE.append(CYCLE)
SHARED = [0]
for _ in range(30):
    SHARED = [SHARED, SHARED]


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (None, "null"),
        (7, "int"),
        (b"Done.", "bytes"),
        ({}, "neither a call nor a message"),
        (["Done."], "str"),
        (CYCLE, "nested"),
        (Failing(), "RuntimeError"),
        ({"role": "user", "content": "Hi"}, "role"),
        ({"arguments": ARGS}, "no tool name"),
        ({"name": 7, "arguments": ARGS}, "no tool name"),
        ({"name": "send", "to": "Ana"}, "outside its arguments"),
        ({"name": "send", "arguments": [1]}, "one JSON object"),
        ({"name": "\ud800", "arguments": {}}, "not a tool's name"),
        (message(tool_call(), "junk"), "no tool name"),
        (message(tool_call('{"a": 1, "a": 2}')), "twice"),
        (message(tool_call(), content=BLOCK.replace("Ana", "Bo")), "in its text"),
        ({"choices": [{"finish_reason": "length", "message": message(tool_call(""))}]}, "cut off"),
        ({"role": "assistant", "stop_reason": "max_tokens", "content": [{"name": "send", "input": {}}]}, "cut off"),
        (message(tool_call(), content='{"name": "alarms"}</tool_call>'), "outside a call"),
        ({"type": "ai", "content": "Sent.", "invalid_tool_calls": [{"name": "send", "args": "{"}]}, "not valid JSON"),
        ([tool_call()] * 257, "256 calls"),
        ([{"name": "send", "arguments": {"to": "a" * 900_000}}] * 3, "characters"),
        ({"name": "send", "arguments": {"to": "\0" * 400_000}}, "characters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_junk_is_an_error_that_says_why(read, output, cause):
    assert cause in read(output).error


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"a": float("nan")}, "NaN"),
        ({"a": float("-inf")}, "NaN"),
        ({"a": 10**100}, "digits"),
        ({"a": "\udc00"}, "surrogate"),
        ({"\udc00": 1}, "surrogate"),
        ({1: 1}, "key"),
        ({"a": {1, 2}}, "set"),
        ({"a": CYCLE}, "nested"),
        ({"a": SHARED}, "values"),
        (nested(33), "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_arguments_that_are_not_plain_json_are_refused(read, arguments, cause):
    assert cause in read({"name": "send", "arguments": arguments}).error
    with pytest.raises(ValueError, match=cause):
        plain_arguments(arguments)


def test_arguments_at_the_limits_pass(read):
    for arguments in (nested(32), {"a": 10**100 - 1}, {"a": 1e300}, {"a": "é" * 1_900_000}):
        assert read({"name": "send", "arguments": arguments}).calls[0].arguments == arguments
    assert len(read([tool_call(id=f"c{n}") for n in range(256)]).calls) == 256


def test_a_reply_shares_nothing_with_its_output():
    flat, deep = {"a": 1}, {"a": [1]}
    replies = [parse({"name": "send", "arguments": arguments}) for arguments in (flat, deep)]
    flat["a"] = 2
    deep["a"].append(2)
    assert [reply.calls[0].arguments for reply in replies] == [{"a": 1}, {"a": [1]}]


def test_subclasses_become_plain_values():
    size, colour = enum.IntEnum("Size", "small").small, enum.StrEnum("Colour", "red").red
    assert repr(plain_arguments({colour: (size, colour)})) == "{'red': [1, 'red']}"


def test_a_broken_message_keeps_every_id_once():
    reply = parse(message(tool_call(), tool_call("{", "c2"), tool_call(id="c2"), tool_call(id=None)))
    assert broken_ids(reply) == ("c1", "c2", "broken_2", "broken_3")
    assistant_message(reply, [])["tool_calls"].clear()
    assert assistant_message(reply, [])["tool_calls"][:2] == [tool_call(), tool_call("{", "c2")]
    assert broken_ids(parse("<tool_call>")) == ()


def test_calls_are_recorded_under_the_given_ids_and_text_as_it_came():
    assert assistant_message(parse({"name": "send", "arguments": ARGS}), ["c1"]) == message(tool_call())
    assert assistant_message(parse(f" {BLOCK}"), ["c1"]) == {"role": "assistant", "content": f" {BLOCK}"}


KEYS = st.sampled_from(
    ["name", "arguments", "role", "content", "tool_calls", "function", "type", "text", "id", "parts"]
)
LEAVES = st.sampled_from(["assistant", "function", "send", TEXT, BLOCK, "\ud800", None, 1, float("nan"), b""])


@given(st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=12))
def test_any_object_gives_a_reply_that_can_be_recorded(read, output):
    assert "could not be read" not in (read(output).error or "")


def test_tools_are_exported_in_each_providers_shape():
    written = {"type": "dict", "properties": {"type": {"type": "float", "default": {"type": "dict"}}}}
    schema = {"type": "object", "properties": {"type": {"type": "number", "default": {"type": "dict"}}}}
    head = {"name": "find", "description": "Find it."}
    tools = [{"type": "function", "function": head | {"parameters": written}}]
    assert export_tools(tools, "openai") == [{"type": "function", "function": head | {"parameters": schema}}]
    assert export_tools(tools, "anthropic") == [head | {"input_schema": schema}]
    assert export_tools(tools, "mcp", ["find"]) == [
        head | {"inputSchema": schema, "annotations": {"readOnlyHint": True}}
    ]
    export_tools(tools, "mcp")[0]["inputSchema"]["properties"]["type"]["default"].clear()
    assert written["properties"]["type"]["default"]
    with pytest.raises(InputError, match="anthropic"):
        export_tools(tools, "gemini")
