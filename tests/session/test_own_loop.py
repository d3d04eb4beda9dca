import asyncio
import json
import sys
import threading

import pytest

import sandbox
from sandbox.cli import execute
from sandbox.testing import assert_passes


def act(session, words):
    if "vibrate" in words:
        return session.call("set_ringer_mode", mode="vibrate")
    return session.call("set_screen_brightness", percent=30)


@sandbox.own_loop
def careful(session):
    while (words := session.listen()) is not None:
        act(session, words)
        session.reply("Done.")


@sandbox.own_loop
async def awaiting(session):
    while (words := session.listen()) is not None:
        await asyncio.to_thread(act, session, words)
        session.reply("Done.")


@sandbox.own_loop
def idle(session):
    while session.listen() is not None:
        session.call("get_settings")
        session.reply("All set, enjoy.")


@pytest.mark.parametrize("agent", [careful, awaiting])
def test_an_agent_with_its_own_loop_runs_like_any_other(evening, agent):
    assert sandbox.run(evening, agent, trials=4, concurrency=3).passed == 4


def test_its_run_is_stored_resumed_scored_and_reported(evening, tmp_path):
    played, out = [], tmp_path / "run.sqlite"

    @sandbox.own_loop
    def counted(session):
        careful(session)
        played.append(session.system)

    assert [sandbox.run(evening, counted, out=out, system="Be brief.").passed for _ in range(2)] == [1, 1]
    assert len(played) == 1 and played[0].endswith("Be brief.")
    assert execute(["score", str(evening), str(out)]) == 0
    assert execute(["report", str(out), "--out", str(tmp_path / "report.html")]) == 0
    assert execute(["run", str(evening), "--agent", f"{__file__}:awaiting", "--fail-under", "1"]) == 0


async def exits(session):
    sys.exit(3)


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        (lambda session: session.reply("Hello."), "agent_error: RuntimeError: the agent returned before"),
        (lambda session: 1 / 0, "agent_error: ZeroDivisionError"),
        (exits, "SystemExit(3)"),
        (lambda session: threading.Event().wait(2), "timeout"),
    ],
)
def test_a_loop_that_stops_short_fails_and_the_run_goes_on(evening, agent, cause):
    finished = sandbox.run(evening, sandbox.own_loop(agent), trials=2, timeout=0.3)
    assert [cause in verdict.failures[-1].message for verdict in finished.verdicts] == [True, True]


def test_a_loop_that_calls_for_ever_is_told_when_the_conversation_is_over(evening):
    @sandbox.own_loop
    def reader(session):
        while "error" not in session.call("get_settings"):
            pass
        raise RuntimeError("too many steps")

    assert [failure.kind for failure in sandbox.run(evening, reader).verdicts[0].failures] == ["budget"]


def test_own_loop_refuses_an_agent_of_messages_and_tools():
    with pytest.raises(sandbox.InputError, match="one argument"):
        sandbox.own_loop(lambda messages, tools: "")


def test_assert_passes_shows_the_conversation_and_the_verdict(evening):
    assert assert_passes(evening, careful).passed == 1
    with pytest.raises(AssertionError) as raised:
        assert_passes(evening, idle)
    for part in ("user: Put the phone on vibrate.", "call: get_settings {}", "assistant: All set", "turn 1, state"):
        assert part in str(raised.value)


async def unmarked_async(session):
    session.reply("Done.")


@pytest.mark.parametrize("agent", [lambda session: session.listen(), unmarked_async])
def test_a_loop_that_was_not_marked_is_told_so(evening, agent):
    with pytest.raises(sandbox.InputError, match=r"mark it with @sandbox\.own_loop"):
        sandbox.run(evening, agent)


def test_another_slip_with_an_observation_is_still_the_agents_error(evening):
    assert sandbox.run(evening, lambda observation: observation.messages).metrics["outages"] == 1


def test_a_session_a_run_and_a_score_show_the_same_shaped_reward(evening, tmp_path, command):
    session, out = sandbox.Session(evening, reward="shaped"), tmp_path / "run.sqlite"
    idle(session)
    assert session.reward < 0
    for _ in range(2):  # the second time it is read from the file
        assert sandbox.run(evening, idle, reward="shaped", out=out).metrics["reward"] == session.reward
    assert f"Mean reward {session.reward:.3f}" in command("score", evening, out, "--reward", "shaped")[1]
    scored = json.loads(command("score", evening, out, "--reward", "shaped", "--json")[1])
    assert scored["episodes"][0]["reward"] == session.reward
    assert "reward" not in sandbox.run(evening, idle).metrics
