"""The runner's share of the ideal request rate, against a loopback endpoint in another process."""

import asyncio
import json
import multiprocessing
import re
import tempfile
import time
from pathlib import Path

import sandbox

LATENCY, CONCURRENCY, TRIALS = 0.1, 64, 32
_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


def measure() -> dict[str, float]:
    """Store a run of `core`, timed from the first request to the last record: warming up and draining count."""
    episodes = sandbox.load("core")
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=_serve, args=(theirs,), daemon=True)
    server.start()
    try:
        with tempfile.TemporaryDirectory() as folder:
            url = f"http://127.0.0.1:{ours.recv()}/v1"
            cpu = time.process_time()
            out = Path(folder) / "run.sqlite"
            run = sandbox.run(episodes, model="m", base_url=url, concurrency=CONCURRENCY, trials=TRIALS, out=out)
            seconds, cpu = time.monotonic() - ours.recv(), time.process_time() - cpu
    finally:
        server.kill()
        server.join()
    assert run.metrics["outages"] == 0
    requests = run.metrics["completion_tokens"]  # each reply counts one
    return {
        "runner_share_of_ideal": requests / seconds / (CONCURRENCY / LATENCY),
        "runner_cpu_ms_per_request": 1000 * cpu / requests,
    }


def _response(message):
    usage = {"prompt_tokens": 1, "completion_tokens": 1}
    body = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage}).encode()
    return b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)


def _answer(request):
    """Call the first tool on offer after each of the user's messages, and then speak."""
    chat, _, tools = request.partition(b'"tools":')
    roles, names = re.findall(rb'"role": ?"(\w+)"', chat), re.search(rb'"name": ?"(\w+)', tools)
    if roles[-1] != b"user" or not names:
        return _response({"role": "assistant", "content": "Done."})
    call = {"id": f"c{len(roles)}", "type": "function", "function": {"name": names[1].decode(), "arguments": "{}"}}
    return _response({"role": "assistant", "tool_calls": [call]})


def _serve(pipe):
    begun = False

    async def talk(reader, writer):
        nonlocal begun
        try:
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                request = await reader.readexactly(int(_LENGTH.search(head)[1]))
                if not begun:
                    begun = True
                    pipe.send(time.monotonic())
                asyncio.get_running_loop().call_later(LATENCY, writer.write, _answer(request))
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    async def main():
        server = await asyncio.start_server(talk, "127.0.0.1", 0, backlog=2 * CONCURRENCY, limit=2**20)
        pipe.send(server.sockets[0].getsockname()[1])
        await server.serve_forever()

    asyncio.run(main())


if __name__ == "__main__":
    print(json.dumps(measure()))
