import asyncio
import json
import signal
import socket
import subprocess
import sys

import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

import sandbox

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
SECRET = {"Authorization": "Bearer open-sesame"}


def request(method, params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def post(url, headers, method="initialize", params=HELLO):
    accept = {"Accept": "application/json, text/event-stream"}
    return httpx2.post(url, json=request(method, params), headers=accept | headers, trust_env=False, verify=False)


def client_of(server, **options):
    http = httpx2.AsyncClient(headers=SECRET, trust_env=False, verify=False, timeout=60)
    return Client(streamable_http_client(server.url, http_client=http), **options)


@pytest.fixture
def scored(command, garden):
    def scored(out):
        _, printed, _ = command("score", garden.episode, out, "--plugin", garden.plugin, "--json")
        return [
            [each["kind"] for each in row["failures"]] for row in json.loads(printed[printed.index("{") :])["episodes"]
        ]

    return scored


@pytest.fixture(scope="module")
def guarded(launch, garden):
    flags = ["--http", "--port", "0", "--max-worlds", "2", "--allow-host", "garden.test"]
    server = launch([*garden.serve, *flags], SANDBOX_TOKEN="open-sesame")
    yield server
    server.terminate()


def test_stdio_serves_gold_and_adds_the_conversation_to_the_file(garden, agents, scored, tmp_path):
    out, log = tmp_path / "out.jsonl", tmp_path / "log"
    out.write_text('{"episode": "planting", "messages": []}')
    program = StdioServerParameters(command=garden.serve[0], args=[*garden.serve[1:], "--out", str(out)])

    async def main(errors):
        async with Client(stdio_client(program, errors)) as client:
            await agents.gold(client, sandbox.load(garden.episode, apps=[garden.plugin])[0])

    with log.open("w") as errors:
        asyncio.run(main(errors))
    assert "PASS planting, reward 1" in log.read_text()
    assert scored(out) == [["unfinished"], []]


@pytest.mark.parametrize("ending", ["closed", pytest.param("terminated", marks=pytest.mark.slow)])
def test_stdio_carries_only_the_protocol_and_keeps_a_dropped_conversation(garden, scored, tmp_path, ending):
    out = tmp_path / "new" / "out.jsonl"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*garden.serve, "--out", out], text=True, **pipes) as server:
        for each in (("initialize", HELLO), ("tools/call", {"name": "add_plant", "arguments": {"name": "Fern"}})):
            print(json.dumps(request(*each)), file=server.stdin, flush=True)
            assert "result" in json.loads(server.stdout.readline())
        if ending == "terminated":
            server.terminate()
            server.wait(60)
        rest, errors = server.communicate()
    assert (rest, server.returncode) == ("", 0 if ending == "closed" else -signal.SIGTERM)
    assert all(text in errors for text in ("on loading", "printed by a tool", "written by a tool", "FAIL planting"))
    assert "Fern" in out.read_text()
    assert scored(out) == [["unfinished"]]


def test_http_clients_have_their_own_worlds_up_to_the_cap(guarded, agents):
    told = []

    async def note(message):
        told.append(type(message))

    async def main():
        async with client_of(guarded, message_handler=note) as one, client_of(guarded, mode="legacy") as two:
            await one.call_tool("add_plant", {"name": "Basil"})
            for client in (one, two):
                await agents.say(client, "Done.")
            assert "Basil" in (await one.call_tool("list_plants")).content[0].text
            assert "Basil" not in (await two.call_tool("list_plants")).content[0].text
            assert post(guarded.url, SECRET).status_code == 503
            await one.call_tool("add_plant", {"name": "Verbena"})
            assert (await agents.say(one, "Done."))["done"]

    asyncio.run(main())
    assert guarded.url.startswith("http://127.0.0.1:")
    assert [guarded.verdict(), guarded.verdict()] == ["PASS planting, reward 1", "FAIL planting, reward 0"]
    assert told == [types.ToolListChangedNotification]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        (SECRET, 200),
        (SECRET | {"Host": "garden.test:8000"}, 200),
        (SECRET | {"Origin": "OWN"}, 200),
        ({}, 401),
        ({"Authorization": "Bearer open"}, 401),
        ({"Authorization": "Bearer é".encode()}, 401),
        (SECRET | {"Origin": "http://elsewhere.test"}, 403),
        (SECRET | {"Origin": "http://localhost:1"}, 403),
        (SECRET | {"Host": "elsewhere.test"}, 421),
        (SECRET | {"Mcp-Session-Id": "unknown"}, 404),
    ],
)
def test_http_checks_the_token_origin_host_and_session(guarded, headers, status):
    own = guarded.url.removesuffix("/mcp")
    response = post(guarded.url, {name: own if value == "OWN" else value for name, value in headers.items()})
    assert response.status_code == status
    if status == 200:
        session = {"Mcp-Session-Id": response.headers["mcp-session-id"]}
        assert post(guarded.url, session, "tools/list", {}).status_code == 401
        httpx2.delete(guarded.url, headers=SECRET | session, trust_env=False, verify=False).raise_for_status()


def test_a_request_without_a_handshake_takes_up_no_world(guarded):
    assert [post(guarded.url, SECRET, "tools/list", {}).status_code for _ in range(4)] == [400] * 4


def test_a_client_that_insists_on_no_sessions_is_told_what_works(guarded):
    async def main():
        async with client_of(guarded, mode="2026-07-28") as client:
            with pytest.raises(MCPError, match="Each world needs a session"):
                await client.list_tools()

    asyncio.run(main())


@pytest.mark.slow
def test_an_idle_world_expires_and_an_open_one_is_kept_when_the_server_stops(launch, garden, scored, tmp_path):
    out = tmp_path / "out.jsonl"
    server = launch([*garden.serve, "--http", "--port", "0", "--idle-seconds", "2", "--max-worlds", "1", "--out", out])

    def begin():
        session = {"Mcp-Session-Id": post(server.url, {}).headers["mcp-session-id"]}
        post(server.url, session, "tools/call", {"name": "user-listen"}).raise_for_status()
        return session

    session = begin()
    assert server.verdict() == "FAIL planting, reward 0"
    assert post(server.url, session, "tools/list", {}).status_code == 404
    begin()
    server.terminate()
    server.wait(60)
    assert scored(out) == [["unfinished"]] * 2


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        *((["--http", "--host", host], "SANDBOX_TOKEN") for host in ("0.0.0.0", "::", "", "garden.test")),
        (["--http", "--token", "two words"], "one word"),
        (["--port", "9"], "need --http"),
        (["--http", "--out", "EPISODE"], "something other than conversations"),
    ],
)
def test_a_bad_command_is_refused_before_anything_listens(command, garden, monkeypatch, flags, cause):
    monkeypatch.delenv("SANDBOX_TOKEN", raising=False)
    monkeypatch.setattr(socket, "create_server", lambda *given, **named: pytest.fail("it tried to listen"))
    flags = [garden.episode if flag == "EPISODE" else flag for flag in flags]
    status, _, errors = command("serve", garden.episode, "--plugin", garden.plugin, *flags)
    assert status == 2 and cause in errors


def test_a_port_in_use_is_explained(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, errors = command("serve", "settings-cinema", "--http", "--port", taken.getsockname()[1])
    assert status == 2 and "Choose another --host or --port" in errors


def test_serving_without_the_extra_says_what_to_install(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    status, _, errors = command("serve", "settings-cinema")
    assert status == 2 and "toolcall-sandbox[mcp]" in errors


@pytest.mark.slow
@pytest.mark.parametrize("episode", sandbox.load("core")[::22], ids=lambda episode: episode.id)
def test_gold_and_silence_on_core_over_both_transports(episode, launch, agents, tmp_path):
    out = tmp_path / "out.jsonl"
    arguments = ["-m", "sandbox", "serve", episode.id, "--out", str(out)]
    server = launch([sys.executable, *arguments, "--http", "--port", "0"])

    async def main():
        for target in (server.url, StdioServerParameters(command=sys.executable, args=arguments)):
            for agent in (agents.gold, agents.silent):
                async with Client(target) as client:
                    await agent(client, episode)

    asyncio.run(main())
    server.terminate()
    assert [json.loads(line)["passed"] for line in out.read_text().splitlines()] == [True, False] * 2
