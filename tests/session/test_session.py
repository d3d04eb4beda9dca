import datetime
import inspect
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

import pydantic
import pytest

import sandbox
from sandbox.session.functions import as_function


def test_a_session_is_played_by_listening_calling_and_replying(evening):
    session = sandbox.Session(evening)
    assert session.system.startswith("It is ")
    assert session.listen() == session.listen() == "Put the phone on vibrate."
    assert session.call("set_ringer_mode", mode="loud!")["error"]["type"] == "invalid_arguments"
    assert session.call("nothing", name="x")["error"]["type"] == "unknown_tool"
    assert "error" not in session.call("set_ringer_mode", mode="vibrate")
    session.reply("Done.")
    assert (session.listen(), session.new_conversation) == ("Dim the screen to 30.", False)
    session.call("set_screen_brightness", percent=30)
    session.reply("Done.")
    assert session.listen() is None
    assert session.call("get_settings")["error"]["type"] == "conversation_over"
    assert session.verdict().passed and session.conversation()["passed"]


@pytest.mark.parametrize("noise", ["clean", "heavy"])
def test_gold_passes_through_the_functions(follow_gold, noise):
    for episode in sandbox.load("core")[::11]:
        assert follow_gold(episode, noise=noise).verdict().passed, episode.id


def test_a_session_takes_what_make_takes(evening):
    session = sandbox.Session(evening, noise="heavy", seed=3, checks=[lambda turn: "no"])
    assert session.tools == list(sandbox.make(evening, noise="heavy").reset(seed=3)[0]["tools"])
    session.reply("Hello.")
    assert "no" in [failure.message for failure in session.verdict().failures]
    with pytest.raises(sandbox.InputError, match="its own"):
        sandbox.Session(sandbox.make(evening), noise="heavy")


def test_calls_side_by_side_are_one_step_and_each_gets_its_own_result(evening, monkeypatch):
    monkeypatch.setattr("sandbox.session.session._GATHERING", 0.3)
    session, barrier = sandbox.Session(evening), threading.Barrier(4)

    def call(number):
        barrier.wait()
        return session.call(f"tool_{number}")["error"]["message"]

    with ThreadPoolExecutor(4) as pool:
        assert all(f'"tool_{number}"' in message for number, message in enumerate(pool.map(call, range(4))))
    session.call("get_settings")
    assert [len(each["tool_calls"]) for each in session.messages if "tool_calls" in each] == [4, 1]


def test_a_function_has_its_tools_signature_and_words_under_pythons_names():
    line = {"type": "object", "properties": {"sku": {"type": "string"}}, "required": ["sku"]}
    properties = {
        "reply-to": {"type": "string", "description": "Where answers go."},
        "from": {"type": "string", "format": "date"},
        "speed": {"enum": ["slow", "fast"], "default": "slow"},
        "lines": {"type": "array", "items": {"$ref": "#/$defs/Line"}},
    }
    schema = {"properties": properties, "required": ["from"], "$defs": {"Line": line}}
    send = as_function({"name": "post.send", "description": "Send it.", "parameters": schema}, lambda *sent: sent)
    parameters = inspect.signature(send).parameters
    assert (send.__name__, list(parameters)) == ("post_send", ["from_", "reply_to", "speed", "lines"])
    assert [each.annotation for each in parameters.values()][:3] == [str, str | None, Literal["slow", "fast"]]
    assert pydantic.TypeAdapter(parameters["lines"].annotation).json_schema()["$defs"]["Lines"]["required"] == ["sku"]
    assert send.__doc__ == 'Send it.\n\nArgs:\n    from_: (format: "date")\n    reply_to: Where answers go.'
    sent = send(datetime.date(2031, 3, 4), reply_to="a@example.com", lines=None)
    assert sent == ("post.send", {"from": "2031-03-04", "reply-to": "a@example.com"})
    assert send(**{"from": "x"}) == ("post.send", {"from": "x"})


def test_calls_that_wait_for_a_reply_outlive_a_checks_bug(evening):
    bugs = [0]
    session = sandbox.Session(evening, snapshots=True, checks=[lambda turn: bugs and 1 / bugs.pop()])
    session.call("set_ringer_mode", mode="vibrate")
    with pytest.raises(ZeroDivisionError):
        session.reply("Done.")
    session.reply("Done.")
    assert not session.verdict().turns[0].failures
