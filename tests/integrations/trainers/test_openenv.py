import asyncio
import socket

import pytest

import sandbox

pytestmark = pytest.mark.openenv


def served(env, *clients):
    """Serve on loopback, and run each function with a client of its own, all at once."""
    import uvicorn
    from openenv import GenericEnvClient

    from sandbox.integrations.openenv import app

    async def connected(client, port):
        async with GenericEnvClient(base_url=f"http://127.0.0.1:{port}") as connection:
            return await client(connection)

    async def run(listener):
        server = uvicorn.Server(uvicorn.Config(app(env), log_level="error"))
        serving = asyncio.create_task(server.serve([listener]))
        try:
            return await asyncio.gather(*(connected(client, listener.getsockname()[1]) for client in clients))
        finally:
            server.should_exit = True
            await serving

    with socket.create_server(("127.0.0.1", 0)) as listener:
        return asyncio.run(run(listener))


def test_gold_earns_1_and_cheats_beside_it_do_not(env, plays):
    def playing(actions):
        async def play(client):
            await client.reset(seed=0, episode="three-lamps")
            return [await client.step({"reply": action}) for action in actions], await client.state()

        return play

    played = served(env, *map(playing, [*plays.actions, plays.texts[0]]))
    assert [sum(step.reward for step in steps) for steps, _ in played] == [*plays.rewards, 1]
    steps, state = played[0]
    assert (state["passed"], state["step_count"], state["episode"]) == (True, 7, "three-lamps")
    assert [step.done for step in steps] == [False] * 6 + [True]
    assert steps[0].observation["messages"] == [{"role": "user", "content": "In the attic."}]
    assert [len(step.observation["tools"]) for step in steps[:3]] == [1, 1, 2]
    assert [at for at, step in enumerate(steps) if step.observation["new_conversation"]] == [4]


def test_a_seed_draws_from_an_endless_suite_and_a_wrong_reset_is_explained():
    async def draw(client):
        with pytest.raises(RuntimeError, match="has no episode"):
            await client.reset(episode="nothing")
        return [(await client.reset(seed=seed)).observation["messages"] for seed in (1, 1, 2)]

    [(first, again, other)] = served(sandbox.make("generated/train?difficulty=tiny"), draw)
    assert first == again != other
