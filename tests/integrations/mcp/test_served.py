import asyncio
import json

import pytest
from mcp import MCPError, types

import sandbox
from sandbox.checks.referee import Referee
from sandbox.checks.verdict import TurnVerdict
from sandbox.episode.base import Episode, Turn
from sandbox.episode.toolset import Toolset
from sandbox.errors import InputError
from sandbox.integrations.mcp.served import ServedSession
from sandbox.rollout import Rollout, Settings


@pytest.fixture
def planting(garden):
    return sandbox.load(garden.episode, apps=[garden.plugin])[0]


@pytest.fixture
def rewards(connect):
    """Play episodes through the official client, and return what the operator is told of each."""

    async def play(agent, episodes, settings):
        reported = []
        for episode in episodes:
            async with connect(ServedSession(Rollout(episode, settings), reported.append), mode="legacy") as client:
                await agent(client, episode, settings)
        assert len(reported) == len(episodes)
        return {rollout.episode.id: rollout.score for rollout in reported}

    return lambda agent, episodes, **settings: asyncio.run(play(agent, episodes, Settings(**settings)))


def bfcl(suite):
    try:
        return sandbox.load(f"bfcl/{suite}")
    except InputError as error:
        pytest.skip(str(error))


def test_on_core_gold_earns_full_reward_and_silence_none(rewards, agents):
    core = sandbox.load("core")
    assert rewards(agents.gold, core) == {episode.id: 1 for episode in core}
    assert rewards(agents.silent, core) == {episode.id: 0 for episode in core}


def test_gold_passes_under_noise_and_distractors(rewards, agents):
    assert set(rewards(agents.gold, sandbox.load("core")[::15], noise="union", distractors=3).values()) == {1}


@pytest.mark.parametrize("suite", ["multi_turn_base", "multi_turn_miss_func", "parallel"])
def test_bfcl_is_played_one_call_at_a_time(rewards, agents, suite):
    async def listing(client, *rest):
        assert all(tool.input_schema["type"] == "object" for tool in (await client.list_tools()).tools)
        await agents.gold(client, *rest)

    assert set(rewards(listing, bfcl(suite)[:2]).values()) == {1}
    assert set(rewards(agents.silent, bfcl(suite)[:2]).values()) == {0}


@pytest.mark.slow
def test_only_the_turns_that_need_parallel_calls_keep_gold_from_passing_bfcl(rewards, agents):
    episodes = bfcl("multi_turn")
    failed = {name for name, reward in rewards(agents.gold, episodes).items() if not reward}
    longest = {
        each.id: max(
            sum(len(step) for step in turn.gold if not isinstance(step, str)) for turn in each.turns("official")
        )
        for each in episodes
    }
    assert failed == {name for name, calls in longest.items() if calls > 20}
    assert len(failed) == 2


def test_a_right_and_a_wrong_agent_are_shown_the_same(connect, planting):
    async def seen(herb):
        reported = []
        async with connect(ServedSession(Rollout(planting), reported.append)) as client:
            calls = [("user-listen", {}), ("add_plant", {"name": "Basil"}), ("user-reply", {"text": "Done."})]
            calls += [("add_plant", {"name": herb}), *[("user-reply", {"text": "Done."})] * 2, ("user-listen", {})]
            shown = [await client.list_tools(), *[await client.call_tool(*call) for call in calls]]
            text = client.instructions + "".join(each.model_dump_json() for each in shown)
        return text.replace(herb, "HERB"), reported[0].passed

    (right, passed), (wrong, also_passed) = asyncio.run(seen("Verbena")), asyncio.run(seen("Nettle"))
    assert (passed, also_passed) == (True, False)
    assert right == wrong
    assert "Add a basil." in right and "herb for tea" in right


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
def test_the_client_is_told_when_the_tools_change(connect, planting, agents, mode):
    told = []

    async def note(message):
        told.append(message)

    async def main():
        async with connect(ServedSession(Rollout(planting), print), mode=mode, message_handler=note) as client:
            before = {tool.name for tool in (await client.list_tools()).tools}
            await client.call_tool("add_plant", {"name": "Basil"})
            assert not told
            if mode == "legacy":
                assert client.server_capabilities.tools.list_changed
                await agents.say(client, "Done.")
            else:
                async with client.listen(tools_list_changed=True) as changes, asyncio.timeout(30):
                    await agents.say(client, "Done.")
                    await anext(aiter(changes))
            return {tool.name for tool in (await client.list_tools()).tools} - before

    assert asyncio.run(main()) == {"list_plants"}
    assert sum(isinstance(message, types.ToolListChangedNotification) for message in told) == 1


def test_an_apps_bug_reaches_the_operator_and_not_the_agent(connect, planting, caplog):
    async def main():
        async with connect(ServedSession(Rollout(planting), print), mode="legacy") as client:
            with pytest.raises(MCPError, match="no fault of yours") as caught:
                await client.call_tool("add_plant", {"name": "Bug"})
            assert "private" not in caught.value.error.model_dump_json()
            assert not (await client.call_tool("add_plant", {"name": "Basil"})).is_error

    asyncio.run(main())
    assert "a private detail" in caplog.text


@pytest.mark.parametrize(
    ("name", "arguments", "kind"),
    [
        ("list_plants", {}, "unknown_tool"),
        ("add_plant", {}, "invalid_arguments"),
        ("user-reply", {}, "invalid_arguments"),
        ("user-reply", {"text": {"name": "add_plant", "arguments": {"name": "Basil"}}}, "invalid_arguments"),
    ],
)
def test_a_bad_call_is_an_error_that_the_model_can_read(planting, name, arguments, kind):
    response = ServedSession(Rollout(planting), print).respond(name, arguments)
    assert response.is_error
    assert json.loads(response.texts[0])["error"]["type"] == kind


def test_running_out_of_calls_ends_the_conversation_and_is_reported_once(planting):
    reported = []
    session = ServedSession(Rollout(planting), reported.append)
    responses = [session.respond("add_plant", {"name": "Basil"}) for _ in range(10)]
    session.close()
    assert json.loads(responses[8].texts[1]) == {"messages": [], "done": True}
    assert "conversation_over" in responses[9].texts[0]
    assert [failure.kind for rollout in reported for failure in rollout.verdict().failures] == ["budget"]


def test_a_client_counts_once_it_has_listed_the_tools(planting):
    reported = []
    probe, idler = ServedSession(Rollout(planting), reported.append), ServedSession(Rollout(planting), reported.append)
    idler.listed()
    probe.close()
    idler.close()
    assert [rollout.passed for rollout in reported] == [False]


def test_the_users_tools_give_way_to_an_episodes_own():
    class Clashing(Episode):
        id = "clashing"

        def turns(self, rules):
            schemas = [{"type": "function", "function": {"name": "user-reply"}}]
            return [Turn((), Toolset(), ("",)), Turn((), Toolset(schemas), ("",))]

    class Lenient(Referee):
        def check(self, trace, world):
            return TurnVerdict(())

    session = ServedSession(Rollout(Clashing(), referee=Lenient()), print)
    session.respond("user-reply-", {"text": "Hello."})
    assert [tool["name"] for tool in session.listed()] == ["user-listen", "user-reply-", "user-reply"]
    assert "user-reply-." in session.instructions
