"""A small suite, and a loopback endpoint that plays it correctly unless told to misbehave."""

import copy
import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sandbox.cli import execute

TALLY = '''
from sandbox import App, Id, Row, Table, tool

class Mark(Row):
    id: Id
    word: str

class Tally(App):
    name = "tally"
    marks: Table[Mark]

    @tool
    def add_mark(self, word: str) -> Mark:
        """Write a word down."""
        return self.marks.add(word=word)
'''
AGENTS = """
import asyncio, signal

# As some libraries do on import, which needs the main thread and no running event loop.
signal.signal(signal.SIGTERM, signal.getsignal(signal.SIGTERM))
asyncio.run(asyncio.sleep(0))
def right(messages, tools):
    if messages[-1]["role"] != "user":
        return "Done."
    return {"name": "add_mark", "arguments": {"word": messages[-1]["content"].split()[-1]}}

async def patient(messages, tools):
    print("thinking")
    return right(messages, tools)

def observant(observation, temperature=0):
    return right(**observation)

number = 3
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current folder, with `tally.py`, `tally_agents.py` and six episodes in `words.jsonl`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    (tmp_path / "tally.py").write_text(TALLY)
    (tmp_path / "tally_agents.py").write_text(AGENTS)
    (tmp_path / "world.yaml").write_text("format: 1\ntally: {marks: [{id: m1, word: old}]}\n")
    with (tmp_path / "words.jsonl").open("w") as file:
        for word in (f"w{number}" for number in range(6)):
            turns = [{"user": f"Write {word}", "gold": [{"call": "add_mark", "with": {"word": word}}]}]
            episode = {"format": 1, "id": word, "apps": ["tally"], "world": "world.yaml", "turns": turns}
            print(json.dumps(episode), file=file)
    return tmp_path


@pytest.fixture
def command(folder, capsys):
    """Run `sandbox VERB words.jsonl …`. Return its JSON, or None if it was refused, and its standard error."""

    def run(verb, *flags):
        status = execute([verb, "words.jsonl", *map(str, flags), "--plugin", "tally.py", "--json"])
        out, err = capsys.readouterr()
        assert status == (0 if out else 2)
        return json.loads(out or "null"), err

    return run


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.word = (self.body.get("messages") or self.body["input"])[1]["content"].split()[-1]
        self.server.requests.append(copy.copy(self))  # one handler serves a whole connection
        self.server.behaviour(self)

    def send(self, status, body, **headers):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(data), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(data)

    def say(self, reason="stop", **message):
        usage = {"prompt_tokens": 10, "completion_tokens": 1}
        self.send(200, {"choices": [{"message": message, "finish_reason": reason}], "usage": usage})

    def call(self, arguments):
        self.say(tool_calls=[{"id": "a", "type": "function", "function": {"name": "add_mark", "arguments": arguments}}])

    def drop(self):
        self.close_connection = True

    def play(self):
        if len(self.body["messages"]) > 2:
            self.say(content="Done.")
        else:
            self.call(json.dumps({"word": self.word}))

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint(monkeypatch):
    monkeypatch.setattr("sandbox.models.exchange._FIRST_PAUSE", 0.001)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.socket.listen(64)
    server.handle_error = lambda *_: None  # a killed client
    server.requests, server.behaviour = [], Handler.play
    server.url = f"http://127.0.0.1:{server.server_port}/v1"
    server.flags = ("--model", "m", "--base-url", server.url)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()
