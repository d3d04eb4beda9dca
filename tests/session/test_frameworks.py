"""The manual's three framework agents, against a loopback server that answers as gold does."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import sandbox

pytestmark = pytest.mark.frameworks
PAGE = (Path(__file__).parents[2] / "docs" / "agents.md").read_text("utf-8")
EXAMPLES = re.findall(r'^```python tested="[^"]*"\n(.*?)^```', PAGE, re.MULTILINE | re.DOTALL)
EPISODES = ("messages-gate-code", "calendar-call-with-berlin", "sql-amend-an-order")
QUIET = {"OPENAI_AGENTS_DISABLE_TRACING": "1", "LANGSMITH_TRACING": "false", "LANGSMITH_TRACING_V2": "false"}


def chat_reply(words, calls):
    listed = [{"id": id, "type": "function", "function": function} for id, function in calls]
    message = {"role": "assistant", "content": words} | ({"tool_calls": listed} if listed else {})
    choice = {"index": 0, "finish_reason": "tool_calls" if calls else "stop", "message": message}
    return {"object": "chat.completion", "created": 1, "choices": [choice]}


def responses_reply(words, calls):
    items = [{"type": "function_call", "call_id": id, **function} for id, function in calls]
    content = [{"type": "output_text", "text": words, "annotations": []}]
    said = {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": content}
    return {"object": "response", "created_at": 1, "status": "completed", "output": items or [said]}


@pytest.fixture
def script(monkeypatch):
    """Serve the actions that are put in the list that this yields."""
    actions = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            action = actions.pop(0)
            made = [] if isinstance(action, str) else action if isinstance(action, list) else [action]
            calls = [
                (f"c{len(actions)}_{at}", each | {"arguments": json.dumps(each["arguments"])})
                for at, each in enumerate(made)
            ]
            reply = (responses_reply if self.path.endswith("responses") else chat_reply)(
                None if made else action, calls
            )
            body = json.dumps({"id": f"r{len(actions)}", "model": "gold", **reply}).encode()
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        for name, value in {**QUIET, "OPENAI_BASE_URL": url, "OPENAI_API_BASE": url, "OPENAI_API_KEY": "none"}.items():
            monkeypatch.setenv(name, value)
        yield actions
        server.shutdown()


@pytest.mark.parametrize("name", ["with_pydantic_ai", "with_openai_agents", "with_langgraph"])
def test_a_frameworks_agent_of_ten_lines_passes_with_a_perfect_model(script, name, tmp_path):
    [code] = [each for each in EXAMPLES if name in each]
    assert len([line for line in code.splitlines() if line]) <= 10
    (tmp_path / "agent.py").write_text(code)
    episodes, levels = [sandbox.load(f"core/{each}")[0] for each in EPISODES], ["clean", "heavy"]
    for episode in episodes:
        for noise in levels:
            env, done = sandbox.make([episode], noise=noise), False
            env.reset(seed=0)
            while not done:
                script.append(env.gold())
                done = env.step(script[-1])[2]
    agent = f"{tmp_path / 'agent.py'}:{name}"
    assert sandbox.testing.assert_passes(episodes, agent, noise=levels, out=tmp_path / "run.sqlite").passed == 6
    assert not script
