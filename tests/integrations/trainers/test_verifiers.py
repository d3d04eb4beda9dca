import asyncio
import json
import socket

import pytest

pytestmark = pytest.mark.verifiers


@pytest.fixture(autouse=True)
def taskset_module(tmp_path, monkeypatch):
    (tmp_path / "toolcalls.py").write_text(
        "from sandbox.integrations.verifiers import *\nfrom sandbox.integrations.verifiers import __all__\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))


def loaded(suite, settings, **agent):
    from verifiers.v1.utils.loaders import load_environment, resolve_env_config

    taskset = {"id": "toolcalls", "suite": suite, "settings": settings}
    env = load_environment(resolve_env_config({"taskset": taskset, "agent": agent}))
    assert env.config.agent.runtime.type == "subprocess"  # any other would reach beyond this machine
    return env


def played(env, plays):
    """Play the first task once for each play, all at once, with a model on loopback. Return traces and requests."""
    import verifiers.v1 as vf
    from aiohttp import web

    left, requests = [iter(play) for play in plays], [[] for _ in plays]

    async def complete(request):
        body = await request.json()
        seen, action = requests[int(body["model"])], next(left[int(body["model"])])
        seen.append(body)
        message = {"role": "assistant", "content": action, "reasoning_content": "Hmm."}
        if not isinstance(action, str):
            function = action | {"arguments": json.dumps(action["arguments"], indent=1)}
            message |= {
                "content": None,
                "tool_calls": [{"id": f"c{len(seen)}", "type": "function", "function": function}],
            }
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return web.json_response(
            {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}
        )

    async def run(listener):
        app = web.Application()
        app.router.add_post("/v1/chat/completions", complete)
        runner = web.AppRunner(app)
        await runner.setup()
        await web.SockSite(runner, listener).start()
        client = vf.EvalClientConfig(base_url=f"http://127.0.0.1:{listener.getsockname()[1]}/v1", api_key_var="NO_KEY")
        task = next(iter(env.taskset))
        async with env.serving():
            runs = (env.run_episode(task, vf.ModelContext(str(at), client)) for at in range(len(plays)))
            episodes = await asyncio.gather(*runs)
        await runner.cleanup()
        assert all(each.ok for each in episodes), [(each.errors, each.traces[0].errors) for each in episodes]
        return [each.traces[0] for each in episodes], requests

    with socket.create_server(("127.0.0.1", 0)) as listener:
        return asyncio.run(run(listener))


def test_gold_earns_1_and_cheats_beside_it_do_not(lamps, plays):
    traces, requests = played(loaded(lamps["episodes"], {"apps": lamps["apps"]}), [*plays.actions, plays.texts[0]])
    assert [trace.reward for trace in traces] == [*plays.rewards, 1]
    assert [len(request["tools"]) for request in requests[0]] == [1] * 3 + [2] * 4
    assert requests[0][1]["messages"][-1]["content"] == "In the attic."
    assert "attic" not in json.dumps(requests[0][-1]["messages"])
    assert len(traces[0].branches) == 3  # one more for the new tool, and one for the new conversation


def test_a_rollout_that_meets_a_limit_earns_its_finished_turns(lamps, plays):
    env = loaded(lamps["episodes"], {"apps": lamps["apps"], "reward": "progress"}, max_turns=4)
    [trace], _ = played(env, plays.actions[:1])
    assert (trace.reward, trace.metrics["passed"]) == (pytest.approx(1 / 3), 0)


def test_an_endless_suite_is_an_infinite_taskset_whose_tasks_are_valid():
    taskset = loaded("generated/train?difficulty=tiny", {}).taskset
    assert not taskset.bounded
    assert [asyncio.run(task.validate(None)) for task in taskset.take(2)] == [True, True]
