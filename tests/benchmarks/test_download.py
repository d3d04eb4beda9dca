import csv
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from sandbox.benchmarks import Options, api_bank, hammerbench, rotbench
from sandbox.benchmarks.download import Pin, fetch, read_pins, sha256, version
from sandbox.cli import execute
from sandbox.errors import InputError

FILES = {"a.json": b"[1]", "deep/b.json": b"[2, 3]"}
PINS = [Pin("c0ffee0123", sha256(content), path) for path, content in FILES.items()]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SANDBOX_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def mirror(monkeypatch, cache):
    """Stands in for GitHub on loopback, serving what `find` returns for a path in a repository."""

    class Host(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            content = server.find(self.path.split("/", 4)[4])
            self.send_response(404 if content is None else 200)
            self.send_header("Content-Length", str(len(content or b"") + server.unsent))
            self.end_headers()
            self.wfile.write(content or b"")

        def log_message(self, *arguments):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Host) as server:
        server.requests, server.find, server.unsent = [], FILES.get, 0
        monkeypatch.setenv("SANDBOX_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "*")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def held(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_files_are_fetched_at_their_commit_and_only_once(mirror, cache):
    assert fetch("toy", "ann/toy", PINS) == fetch("toy", "ann/toy", PINS) == cache / "toy"
    assert held(cache / "toy") == FILES
    assert sorted(mirror.requests) == [f"/ann/toy/c0ffee0123/{path}" for path in FILES]


@pytest.mark.parametrize(
    ("content", "unsent"), [(None, 0), (b"[2, 4]", 0), (b"[2,", 3)], ids=["absent", "other", "cut"]
)
def test_a_failed_download_leaves_nothing_and_can_be_tried_again(mirror, cache, content, unsent):
    mirror.find, mirror.unsent = {**FILES, "deep/b.json": content}.get, unsent
    with pytest.raises(InputError, match=r"\.json .* --data"):
        fetch("toy", "ann/toy", PINS)
    assert not cache.exists()
    mirror.find, mirror.unsent = FILES.get, 0
    assert held(fetch("toy", "ann/toy", PINS)) == FILES


def test_a_damaged_file_in_the_cache_is_fetched_again(mirror):
    (fetch("toy", "ann/toy", PINS) / "a.json").write_text("[")
    assert held(fetch("toy", "ann/toy", PINS)) == FILES
    assert len(mirror.requests) == 3


def test_a_cache_that_cannot_be_written_is_named(mirror, cache):
    cache.write_text("a file")
    with pytest.raises(InputError, match="SANDBOX_CACHE"):
        fetch("toy", "ann/toy", PINS)


def test_the_version_is_the_commit_only_while_the_data_is_unchanged(mirror):
    path = fetch("toy", "ann/toy", PINS) / "a.json"
    assert version([path], PINS) == "c0ffee0"
    path.write_text("[0]")
    assert version([path], PINS).startswith("unpinned, sha256 ")


def test_a_list_of_pins_is_read(tmp_path):
    (tmp_path / "pins.txt").write_text("# format 1\ncommit abc\n12  a b.json\ncommit def\n34  c.json\n")
    assert read_pins(tmp_path / "pins.txt") == [Pin("abc", "12", "a b.json"), Pin("def", "34", "c.json")]


@pytest.fixture
def command(capsys):
    def run(*words):
        assert execute([*map(str, words), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


@pytest.fixture
def serve(mirror, monkeypatch):
    """Serve a benchmark's conformance files. They are most of the pinned ones, so the other pins are set aside."""

    def serve(package, folder):
        mirror.find = lambda path: (folder / path).read_bytes()
        monkeypatch.setattr(
            package, "read_pins", lambda path: [pin for pin in read_pins(path) if (folder / pin.path).exists()]
        )

    return serve


def pinned(package):
    return {pin.path for pin in read_pins(Path(package.__file__).with_name("pins.txt"))}


def test_every_language_turn_and_level_is_pinned():
    english, chinese = ({path[8:] for path in pinned(hammerbench) if f"/{each}/" in path} for each in ("en", "zh"))
    assert english == chinese and len(english) == 18
    assert len(pinned(rotbench) - {"LICENSE"}) == len(rotbench.TURNS) * len(rotbench.LEVELS)


def test_hammerbench_is_pulled_replayed_and_scored(serve, conformance, command):
    folder = conformance / "hammerbench"
    serve(hammerbench, folder)
    assert command("pull", "hammerbench")["version"] == "cdbe885+ef86859+fe65a4b"
    assert command("replay", "hammerbench/zh", "--rules", "strict")["passed"] == 100
    scored = command("score", "hammerbench/en/mQmA", folder / "logs/GPT-4o/HammerBench_mQmA/MT_res.json")
    assert (scored["passed"], scored["total"], scored["missing"]) == (72, 404, [])


def test_rotbench_is_pulled_replayed_and_scored(serve, conformance, command):
    serve(rotbench, conformance / "rotbench")
    assert command("pull", "rotbench")["version"] == "637e43a"
    assert command("replay", "rotbench/first_turn/heavy", "--rules", "strict")["passed"] == 210
    levels = command("score", "rotbench", conformance / "rotbench/predictions/First_Turn")["metrics"]["by_level"]
    assert levels["first_turn/clean"]["tool_selection"] == 61 / 105


def test_api_bank_is_pulled_with_its_descriptions_in_python_files(mirror, conformance, command, tmp_path):
    data = conformance / "api-bank" / "data"
    with (data / "all_apis.csv").open(encoding="utf-8") as file:
        paths = {"ToolSearcher": "apis/tool_search.py"} | {row[-1]: row[-2] for row in csv.reader(file)}
    sources = {}
    for tool in json.loads((data / "tools.json").read_text(encoding="utf-8")):
        body = "".join(f"    {key} = {value!r}\n" for key, value in tool.items() if key != "name")
        sources[f"api-bank/{paths.get(tool['name'])}"] = f"import absent\nclass {tool['name']}(API):\n{body}".encode()
    mirror.find = lambda path: sources.get(path) or (conformance / path).read_bytes()
    assert command("pull", "api-bank")["version"] == "483554e"
    assert command("replay", "api-bank", "--rules", "strict")["passed"] == 508
    (tmp_path / "out.jsonl").write_text(
        json.dumps({"file": "GetToday-level-1-1.jsonl", "id": 0, "pred": "[GetToday()]"})
    )
    assert command("score", "api-bank/call", tmp_path / "out.jsonl")["metrics"]["call"] == 1
    (api_bank.pull(Options()).path / "apis/wiki.py").unlink()
    sources["api-bank/apis/wiki.py"] = sources["api-bank/apis/wiki.py"].replace(b"keyword", b"password")
    with pytest.raises(InputError, match=r"wiki\.py came cut off or changed"):
        api_bank.pull(Options())
