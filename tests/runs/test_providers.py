"""What real providers demand of a request, and how they word their errors."""

import asyncio
import json
import re
import sqlite3
from itertools import pairwise

import pytest

import sandbox
from sandbox.formats import parse
from sandbox.models.history import acceptable
from sandbox.models.offer import Offer
from sandbox.models.refusals import Refusal
from sandbox.runs.store import read_records


def run(endpoint, **options):
    return sandbox.run("words.jsonl", apps=["tally.py"], model="m", base_url=endpoint.url, **{"limit": 1} | options)


def refuse(request, words, status=400, **more):
    request.send(status, {"error": {"message": words, "type": "invalid_request_error", "param": None, **more}})


def call(word, **more):
    function = {"name": "add_mark", "arguments": json.dumps({"word": word})}
    return {"id": "a", "type": "function", "function": function, **more}


def scripted(endpoint, *script):
    """Answer with each of these in turn, then "Done."."""
    left = list(script)
    endpoint.behaviour = lambda request: left.pop(0)(request) if left else request.say(content="Done.")


def replies(request):
    return [each for each in request.body["messages"] if each["role"] == "assistant"]


@pytest.fixture
def two_turns(folder):
    episode = json.loads((folder / "words.jsonl").read_text().splitlines()[0])
    (folder / "words.jsonl").write_text(json.dumps(episode | {"turns": episode["turns"] * 2}))


@pytest.fixture
def waits(monkeypatch):
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: (seconds and waits.append(seconds)) or sleep(0))
    return waits


def test_what_came_with_a_reply_goes_back_with_it_and_no_id_repeats(endpoint, two_turns):
    scripted(
        endpoint,
        lambda request: request.say(reasoning_content="", tool_calls=[call("w0", index=0, extra_content={"sig": 1})]),
        lambda request: request.say(content="Done.", reasoning_details=[{"data": "x"}], refusal=None, annotations=[]),
        lambda request: request.say(content="<think>Again.</think>", tool_calls=[call("w0", extra_content={"sig": 2})]),
    )
    assert run(endpoint).passed == 1
    first, words, second = replies(endpoint.requests[-1])
    assert first == {
        "role": "assistant",
        "content": None,
        "reasoning_content": "",
        "tool_calls": [call("w0", extra_content={"sig": 1})],
    }
    assert words == {"role": "assistant", "content": "Done.", "reasoning_details": [{"data": "x"}]}
    assert (second["content"], second["tool_calls"][0]["extra_content"]) == ("<think>Again.</think>", {"sig": 2})
    assert second["tool_calls"][0]["id"] == endpoint.requests[-1].body["messages"][-1]["tool_call_id"] != "a"


def test_rollouts_that_run_together_get_back_only_their_own_reasoning(endpoint, folder):
    def behave(request):
        if not replies(request):
            request.say(reasoning=request.word, tool_calls=[call(request.word)])
        else:
            request.say(content="Done.") if replies(request)[0]["reasoning"] == request.word else refuse(request, "no")

    endpoint.behaviour = behave
    assert run(endpoint, limit=6).passed == 6


@pytest.mark.parametrize(("options", "requests"), [({"drop_reasoning": True}, 4), ({}, 5)])
def test_reasoning_is_kept_from_a_server_that_refuses_it(endpoint, folder, options, requests):
    def behave(request):
        if any("reasoning_content" in each for each in replies(request)):
            refuse(request, "messages.2: property 'reasoning_content' is unsupported")
        else:
            request.say(content="Done.") if replies(request) else request.say(
                reasoning_content="Hm.", tool_calls=[call(request.word)]
            )

    endpoint.behaviour = behave
    assert run(endpoint, limit=2, concurrency=1, **options).passed == 2
    assert len(endpoint.requests) == requests


@pytest.mark.parametrize("mode", ["fc", "prompt"])
@pytest.mark.parametrize("content", [None, "", " \n", []])
def test_an_empty_reply_goes_back_as_words(endpoint, two_turns, content, mode):
    scripted(endpoint, lambda request: request.say(content=content))
    run(endpoint, mode=mode)
    assert [each["content"] for each in replies(endpoint.requests[-1])] == ["(no reply)"]


def test_a_chat_never_ends_on_the_assistant():
    chat = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "One moment."}]
    assert [each["role"] for each in acceptable(chat, Offer(), echo=True)] == ["user", "assistant", "user"]


def test_names_that_providers_refuse_are_mapped_there_and_back():
    names = ["shed.open", "shed_open", "shed open", "Garden." * 12 + "rake", "Orchard." + "Garden." * 11 + "rake"]
    parameters = {"type": "object", "properties": {"año": {}, "a_o": {}, "q": {}}, "required": ["q", "año", "q"]}
    offer = Offer([{"type": "function", "function": {"name": name, "parameters": parameters}} for name in names])
    shown = [each["function"] for each in offer.schemas]
    assert len({each["name"] for each in shown}) == 5 and shown[1]["name"] == "shed_open"
    for name, function in zip(names, shown, strict=True):
        keys = list(function["parameters"]["properties"])
        assert all(re.fullmatch(r"[\w-]{1,64}", each, re.ASCII) for each in (function["name"], *keys))
        assert function["parameters"]["required"] == ["q", keys[0]]
        theirs = {"name": function["name"], "arguments": json.dumps(dict(zip(keys, (1, 2, 3), strict=True)))}
        for message in (
            {"tool_calls": [{"function": theirs}]},
            {"content": f"<tool_call>{json.dumps(theirs)}</tool_call>"},
        ):
            (true,) = parse(offer.inward({"role": "assistant", **message})).calls
            assert true[:2] == (name, {"año": 1, "a_o": 2, "q": 3})
        assert offer.outward({"name": name, "arguments": json.dumps(true.arguments)}) == theirs
    assert offer.outward({"name": "made.up", "arguments": "{}"})["name"] == "made_up"


@pytest.mark.parametrize(
    "complaint",
    [
        lambda request: refuse(
            request,
            "Failed to call a function.",
            code="tool_use_failed",
            failed_generation=json.dumps(call("w0")["function"]),
        ),
        lambda request: request.send(500, {"error": "error parsing tool call: raw='{\"word\": context length'"}),
        lambda request: refuse(request, "Failed to parse tool call arguments as JSON", 500),
        lambda request: request.send(
            200, {"choices": [{"finish_reason": "function_call_filter: MALFORMED_FUNCTION_CALL"}]}
        ),
        lambda request: request.send(200, {"error": {"code": 502, "message": "Tool call validation failed"}}),
    ],
)
def test_a_servers_complaint_about_the_models_call_is_a_malformed_action(endpoint, folder, complaint):
    endpoint.behaviour = complaint
    result = run(endpoint)
    assert (result.passed, result.metrics["outages"], result.metrics["retries"]) == (0, 0, 0)
    assert [failure.kind for failure in result.verdicts[0].failures] == ["budget"]
    *_, said, told = endpoint.requests[1].body["messages"]
    assert said["content"] and "tool_calls" not in said and "malformed_action" in told["content"]


@pytest.mark.parametrize(
    "words",
    [
        "Input length (70 tokens) exceeds the maximum allowed length (64 tokens).",
        "max_tokens must be at least 1, got -6.",
        "The input token count (70) exceeds the maximum number of tokens allowed (64).",
        "Your request exceeded model token limit: 64",
        "Range of input length should be [1, 64]",
        "prompt is too long: 70 tokens > 64 maximum",
        "'max_tokens' or 'max_completion_tokens' is too large: 9. This model's maximum context length is 64 tokens",
        "Prompt contains 70 tokens, too large for model with 64 maximum context length",
        "Please reduce the length of the messages or completion.",
        "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 64",
        "Total tokens of image and text exceed max message tokens.",
    ],
)
def test_an_overflow_is_known_in_each_providers_words(words):
    assert Refusal(400, json.dumps({"error": {"message": words}}), {}).kind == "context_overflow"


@pytest.mark.parametrize(
    ("words", "kind"),
    [
        ("Model produced invalid sequence as part of ToolUse.", "broken_call"),
        ("Failed to generate a valid tool call", "broken_call"),
        ("Your request resulted in an invalid tool generation.", "broken_call"),
        ("Invalid schema for function 'add_mark'.", "rejected"),
        ("An assistant message with 'tool_calls' must be followed by tool messages.", "rejected"),
    ],
)
def test_a_complaint_about_the_request_is_not_put_down_to_the_model(words, kind):
    assert Refusal(400, json.dumps({"error": {"message": words}}), {}).kind == kind


def test_max_tokens_takes_its_newer_name_where_the_server_wants_that(endpoint, folder):
    words = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    endpoint.behaviour = lambda request: (
        refuse(request, words, param="max_tokens") if "max_tokens" in request.body else request.play()
    )
    result = run(endpoint, max_tokens=50, limit=3, concurrency=1, retries=0)
    assert (result.passed, result.metrics["retries"], len(endpoint.requests)) == (3, 0, 7)
    assert endpoint.requests[-1].body["max_completion_tokens"] == 50


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("Unsupported value: 'temperature' does not support 0.2 with this model.", "the setting temperature"),
        ("Unrecognized request argument supplied: min_p", "the setting min_p"),
        (
            "Function tools with reasoning_effort are not supported. Please use /v1/responses instead.",
            "--api responses",
        ),
        ("tiny:latest does not support tools", "--mode prompt"),
    ],
)
def test_a_refused_setting_stops_the_run_at_once(endpoint, folder, words, advice):
    endpoint.behaviour = lambda request: refuse(request, words)
    with pytest.raises(sandbox.InputError, match=advice):
        run(endpoint, limit=6, concurrency=1, temperature=0.2, extra_body={"min_p": 0.1})
    assert len(endpoint.requests) == 1


def test_retries_outlast_a_limit_by_the_minute_and_are_counted(endpoint, folder, waits, monkeypatch):
    monkeypatch.setattr("sandbox.models.exchange._FIRST_PAUSE", 0.5)
    endpoint.behaviour = lambda request: request.play() if sum(waits) > 60 else refuse(request, "Slow down.", 429)
    result = run(endpoint, out="run.sqlite")
    assert result.passed == 1 and result.metrics["retries"] == len(waits) > 3
    assert run(endpoint, out="run.sqlite").metrics == result.metrics


@pytest.mark.parametrize(
    ("body", "seconds"),
    [
        ({"error": {"message": "Please try again in 1m6.5s."}}, 66.5),
        ([{"error": {"details": [{"retryDelay": "34s"}]}}], 34),
    ],
)
def test_a_wait_that_is_given_in_the_body_is_kept(endpoint, folder, waits, body, seconds):
    scripted(endpoint, lambda request: request.send(429, body))
    run(endpoint)
    assert waits == [seconds]


def test_each_requests_latency_is_stored_and_summed_up(endpoint, folder):
    latency = run(endpoint, limit=2, out="run.sqlite").metrics["latency"]
    stored = [record.latencies for record in read_records(folder / "run.sqlite")]
    assert list(map(len, stored)) == [2, 2] and latency["requests"] == 4
    assert 0 < latency["p50"] <= latency["p95"] == latency["max"] == max(map(max, stored))


def test_a_token_count_that_is_no_count_is_ignored(endpoint, folder):
    usage = {"prompt_tokens": 2**64, "completion_tokens": -1}
    endpoint.behaviour = lambda request: request.send(
        200, {"choices": [{"message": {"content": "No."}}], "usage": usage}
    )
    run(endpoint, out="run.sqlite")
    assert sqlite3.connect("run.sqlite").execute(
        "SELECT prompt_tokens, completion_tokens FROM rollouts"
    ).fetchall() == [(0, 0)]


@pytest.mark.parametrize("mode", ["fc", "prompt"])
def test_system_text_is_added_to_the_episodes_own(endpoint, folder, mode):
    run(endpoint, mode=mode)
    run(endpoint, mode=mode, system="Be brief.", out="run.sqlite")
    plain, added = (request.body["messages"][0]["content"] for request in (endpoint.requests[0], endpoint.requests[-1]))
    assert added.replace("\n\nBe brief.", "") == plain != added
    with pytest.raises(sandbox.InputError, match="system was"):
        run(endpoint, mode=mode, out="run.sqlite")


def respond(request, *output, **more):
    request.send(
        200,
        {
            "status": "completed",
            "error": None,
            "output": output,
            "usage": {"input_tokens": 7, "output_tokens": 2},
            **more,
        },
    )


def thinker(request):
    """A reasoning model behind the Responses API, with that API's rules."""
    body, items = request.body, request.body["input"]
    thought = {"type": "reasoning", "id": f"rs_{len(items)}", "summary": []}
    thought["encrypted_content"] = "secret" if "reasoning.encrypted_content" in body.get("include", ()) else None
    for before, item in pairwise(items):
        if item.get("type") == "reasoning" and not item["encrypted_content"]:
            return refuse(request, "Item not found. Items are not persisted.", 404)
        if item.get("id", "").startswith(("fc_", "msg_")) != (before.get("type") == "reasoning"):
            return refuse(request, "An item was provided without its required item.")
    if items[-1].get("role") == "user":
        made = {"type": "function_call", "id": "fc_1", "call_id": "c", **call(request.word)["function"]}
        return respond(request, thought, made)
    text = {"type": "output_text", "text": "Done.", "annotations": []}
    return respond(request, thought, {"type": "message", "id": "msg_1", "role": "assistant", "content": [text]})


@pytest.mark.parametrize("drop", [False, True])
def test_the_responses_api_is_spoken_with_its_reasoning_passed_back(endpoint, two_turns, drop):
    endpoint.behaviour = thinker
    result = run(endpoint, api="responses", max_tokens=99, drop_reasoning=drop)
    assert (result.passed, result.metrics["prompt_tokens"], result.metrics["completion_tokens"]) == (1, 28, 8)
    request = endpoint.requests[-1]
    body, items = request.body, request.body["input"]
    assert (request.path, body["max_output_tokens"], body["store"]) == ("/v1/responses", 99, False)
    assert (body["tools"][0]["name"], body["tools"][0]["strict"]) == ("add_mark", False)
    assert sum(item.get("type") == "reasoning" for item in items) == (0 if drop else 3)
    first, answered, second, answered_too = (item["call_id"] for item in items if "call_id" in item)
    assert first == answered != second == answered_too


def test_encrypted_reasoning_is_not_asked_of_a_model_that_has_none(endpoint, folder):
    words = "Encrypted content is not supported with this model."
    endpoint.behaviour = lambda request: (
        refuse(request, words, param="include") if "include" in request.body else thinker(request)
    )
    assert run(endpoint, api="responses").passed == 1


@pytest.mark.parametrize(
    ("fields", "kind"),
    [
        ({"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}, "cut_off"),
        ({"status": "incomplete", "incomplete_details": {"reason": "content_filter"}}, "filtered"),
        ({"status": "failed", "error": {"code": "server_error", "message": "Oops."}}, "server_error"),
        ({"status": "failed", "error": {"code": "context_length_exceeded", "message": "No room."}}, "context_overflow"),
        ({"output": [3]}, "bad_reply"),
    ],
)
def test_a_response_that_did_not_complete_is_an_outage(endpoint, folder, fields, kind):
    endpoint.behaviour = lambda request: (
        respond(request, **fields) if "output" not in fields else request.send(200, fields)
    )
    assert run(endpoint, api="responses", retries=0).metrics["outages_by_kind"] == {kind: 1}
