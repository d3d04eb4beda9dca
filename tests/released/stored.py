"""What users stored with a release. `python stored.py`, run with that release installed, writes `format-1/made/`."""

import gzip
import json
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SAMPLES = Path(__file__).parent / "format-1"
OURS = ("episodes.yaml", "--plugin", "garden.py")
CORE = ("core", *(f"--episode={name}" for name in ("health-new-prescription", "sql-new-order", "messages-gate-code")))
CONVERSATIONS = {
    "plain.jsonl": (OURS, ()),
    "noisy.jsonl": (OURS, ("--noise", "all", "--faults", "0.3", "--distractors", "2", "--seed", "5")),
    "core.jsonl": (CORE, ("--noise", "heavy", "--faults", "0.2")),
}
RUNS = {
    "agent.sqlite": (OURS, ("--agent", "agent.py:act", "--trials", "2", "--reward", "progress")),
    "gold.sqlite": (CORE, ("--agent", "gold", "--noise", "clean,union", "--faults", "0.2")),
    "model.sqlite": (OURS, ("--model", "refuser", "--temperature", "0.5", "--max-tokens", "64")),
}


class Refuser(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        choice = {"message": {"role": "assistant", "content": "Sorry, I can't do that."}, "finish_reason": "stop"}
        body = json.dumps({"choices": [choice], "usage": {"prompt_tokens": 9, "completion_tokens": 4}}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def run_line(name):
    """Give the command that makes or resumes a run, with its model listening."""
    episodes, flags = RUNS[name]
    with ThreadingHTTPServer(("127.0.0.1", 0), Refuser) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = ("--base-url", f"http://127.0.0.1:{server.server_port}/v1") if "--model" in flags else ()
        try:
            yield "run", *episodes, *flags, *address, "--out", name, "--json"
        finally:
            server.shutdown()


def lay_out(folder):
    shutil.copytree(SAMPLES, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("made", "__pycache__"))
    shutil.copy(SAMPLES.parents[1] / "samples/garden.py", folder)


def results(printed):
    """Return who passed and what failed, from a command's JSON."""
    return [
        [each["id"], each["passed"], sorted({f"{failure['turn']} {failure['kind']}" for failure in each["failures"]})]
        for each in json.loads(printed)["episodes"]
    ]


def make(folder):
    def command(*arguments):
        return subprocess.run([sys.executable, "-m", "sandbox", *arguments], cwd=folder, stdout=subprocess.PIPE).stdout

    lay_out(folder)
    found = {}
    for name, (episodes, flags) in CONVERSATIONS.items():
        found[name] = results(command("replay", *episodes, *flags, "--out", name, "--json"))
    for name in RUNS:
        with run_line(name) as line:
            found[name] = results(command(*line))
    (SAMPLES / "made").mkdir(exist_ok=True)
    for name in found:
        (SAMPLES / f"made/{name}.gz").write_bytes(gzip.compress(Path(folder, name).read_bytes(), mtime=0))
    lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(rows)}" for name, rows in found.items())
    (SAMPLES / "made/results.json").write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        make(scratch)
