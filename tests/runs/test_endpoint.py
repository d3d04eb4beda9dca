import asyncio
import json
import socket
import threading
from base64 import b64encode

import pytest

from sandbox.models.refusals import retry_after

CALL = '<tool_call>{"name": "add_mark", "arguments": {"word": "w0"}}</tool_call>'
PASSING = {
    "rate_limit": lambda request: request.send(429, {"error": "slow down"}),
    "server_error": lambda request: request.send(500, "oops"),
    "bad_reply": lambda request: request.send(200, {"choices": []}),
    "connection": lambda request: request.drop(),
}
LASTING = {
    "cut_off": lambda request: request.say("length", content="I will"),
    "filtered": lambda request: request.say("content_filter"),
    "context_overflow": lambda request: request.send(400, {"error": "exceeds the available context size"}),
    "rejected": lambda request: request.send(422, {"error": "no"}),
}


@pytest.fixture(params=["with aiohttp", "the SDK alone"])
def transport(request, monkeypatch):
    if request.param == "the SDK alone":
        monkeypatch.setattr("sandbox.models.client.find_spec", lambda name: name == "openai")


def test_a_model_is_sent_the_tools_and_settings_and_its_tokens_are_counted(command, endpoint):
    result, _ = command("run", *endpoint.flags, "--temperature", 0, "--extra-body", '{"top_p": 0.5}')
    assert (result["passed"], result["metrics"]["prompt_tokens"], result["metrics"]["completion_tokens"]) == (
        6,
        120,
        12,
    )
    body = endpoint.requests[-1].body
    assert (body["model"], body["temperature"], body["top_p"]) == ("m", 0, 0.5)
    assert body["tools"][0]["function"]["name"] == "add_mark"
    assert [each["role"] for each in body["messages"]] == ["system", "user", "assistant", "tool"]


@pytest.mark.parametrize("mode", ["fc", "prompt"])
def test_a_call_written_as_text_is_answered_by_a_user_message(command, endpoint, mode):
    endpoint.behaviour = lambda request: request.say(content=CALL if len(endpoint.requests) == 1 else "Done.")
    assert command("run", *endpoint.flags, "--limit", 1, "--mode", mode)[0]["passed"] == 1
    body = endpoint.requests[-1].body
    system, _, said, result = body["messages"]
    assert said["content"] == CALL and result["role"] == "user" and result["content"].startswith("<tool_response>")
    assert ("tools" in body, "add_mark" in system["content"]) == (mode == "fc", mode == "prompt")


def test_broken_arguments_are_the_models_mistake_and_go_back_as_valid_json(command, endpoint):
    endpoint.behaviour = lambda request: request.call('{"word": ') if len(endpoint.requests) == 1 else request.play()
    result, _ = command("run", *endpoint.flags, "--limit", 1)
    assert (result["passed"], result["metrics"]["outages"]) == (0, 0)
    (call,) = endpoint.requests[-1].body["messages"][2]["tool_calls"]
    assert json.loads(call["function"]["arguments"]) == {"unreadable": '{"word": '}


def test_failures_that_pass_are_retried_and_cost_nothing(command, endpoint, transport):
    def half(request):
        request.send(200, '{"choices": [', Content_Length=500)
        request.drop()

    script = [half, lambda request: request.send(200, '{"choices": [{"mess'), *PASSING.values()]
    endpoint.behaviour = lambda request: script.pop()(request) if script else request.play()
    assert command("run", *endpoint.flags, "--limit", 1, "--retries", 6)[0]["passed"] == 1
    assert len(endpoint.requests) == 8


@pytest.mark.parametrize("kind", [*PASSING, *LASTING])
def test_an_outage_stays_in_the_totals_and_is_tried_again_on_resume(command, endpoint, kind):
    endpoint.behaviour = lambda request: (PASSING | LASTING)[kind](request) if request.word == "w1" else request.play()
    flags = (*endpoint.flags, "--limit", 2, "--retries", 1, "--out", "run.sqlite")
    result, warning = command("run", *flags)
    assert (result["total"], result["passed"], result["metrics"]["outages_by_kind"]) == (2, 1, {kind: 1})
    assert result["metrics"]["accuracy_without_outages"] == 1 and "1 of 2" in warning
    assert [failure["kind"] for failure in result["episodes"][1]["failures"]] == ["outage"]
    assert sum(request.word == "w1" for request in endpoint.requests) == (2 if kind in PASSING else 1)
    scored, _ = command("score", "run.sqlite")
    assert scored["episodes"] == result["episodes"] and scored["metrics"]["outages"] == 1
    endpoint.requests, endpoint.behaviour = [], lambda request: request.play()
    assert command("run", *flags)[0]["passed"] == 2
    assert [request.word for request in endpoint.requests] == ["w1", "w1"]


def test_an_endpoint_that_never_answers_times_out(command, endpoint):
    over = threading.Event()
    endpoint.behaviour = lambda request: over.wait()
    result, _ = command("run", *endpoint.flags, "--timeout", 0.05, "--retries", 0)
    over.set()
    assert result["metrics"]["outages_by_kind"] == {"timeout": 6}


def test_the_wait_is_the_one_that_the_server_asks_for(command, endpoint, monkeypatch):
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: waits.append(seconds) or sleep(0))
    endpoint.behaviour = lambda request: request.send(429, "", Retry_After=17)
    command("run", *endpoint.flags, "--limit", 1, "--retries", 2)
    assert [wait for wait in waits if wait] == [17, 17]


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after-ms": "250", "retry-after": "1"}, 0.25),
        ({"retry-after": "Tue, 04 Mar 2031 11:40:30 GMT", "date": "Tue, 04 Mar 2031 11:40:00 GMT"}, 30),
        ({"retry-after": "-1"}, 0),
        ({"retry-after": "soon"}, None),
    ],
)
def test_retry_after_is_read_in_each_of_its_forms(headers, seconds):
    assert retry_after(headers) == seconds


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [(401, "", "OPENAI_API_KEY"), (404, "", "/v1"), (429, "insufficient_quota", "credit"), (200, "<html>", "web page")],
)
def test_a_bad_key_or_path_stops_the_run_at_once(command, endpoint, status, body, cause):
    endpoint.behaviour = lambda request: request.send(status, body)
    result, error = command("run", *endpoint.flags, "--concurrency", 1)
    assert result is None and cause in error and len(endpoint.requests) == 1


def test_a_dead_address_stops_the_run_and_leaves_the_file_free_for_the_right_one(command, endpoint, transport):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"
        result, error = command("run", "--model", "m", "--base-url", url, "--out", "run.sqlite")
    assert result is None and "cannot be reached" in error
    assert command("run", *endpoint.flags, "--out", "run.sqlite")[0]["passed"] == 6


@pytest.mark.parametrize("status", [400, 404])
@pytest.mark.parametrize("user", ["", "me:in-the-url@"])
def test_secrets_reach_the_endpoint_and_nothing_else(command, endpoint, folder, monkeypatch, status, user):
    monkeypatch.setenv("MY_KEY", "in-the-variable\n")
    endpoint.behaviour = lambda request: request.send(status, f"{request.path} {request.headers['Authorization']}")
    url = endpoint.url.replace("//", f"//{user}") + "?key=in-the-query"
    shown = command("run", "--model", "m", "--base-url", url, "--api-key-env", "MY_KEY", "--out", "run.sqlite")
    sent = f"Basic {b64encode(b'me:in-the-url').decode()}" if user else "Bearer in-the-variable"
    request = endpoint.requests[0]
    assert (request.path, request.headers["Authorization"]) == ("/v1/chat/completions?key=in-the-query", sent)
    everything = repr(shown) + repr((folder / "run.sqlite").read_bytes())
    assert "[hidden]" in everything and "in-the-" not in everything and sent not in everything


def test_without_the_sdk_the_error_names_the_extra(command, endpoint, monkeypatch):
    monkeypatch.setattr("sandbox.models.model.find_spec", lambda name: None)
    assert "toolcall-sandbox[openai]" in command("run", *endpoint.flags)[1]
