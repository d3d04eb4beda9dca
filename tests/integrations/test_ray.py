"""Ray runs only in child processes, whose environment keeps it on loopback."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from pathlib import Path
from textwrap import dedent

import pytest

from sandbox.benchmarks.bfcl.wheel import find_wheel
from sandbox.errors import InputError
from sandbox.integrations.ray import Cluster

HEAD = """
import sys, ray
context = ray.init(
    "local", _node_ip_address="127.0.0.1", include_dashboard=False, num_cpus=2, num_gpus=0,
    resources={"TPU": 0},  # a TPU is looked up in the cloud's metadata
    object_store_memory=100 << 20, _temp_dir=sys.argv[1], log_to_driver=False,
)
try:
    print(context.address_info["gcs_address"], flush=True)
    sys.stdin.read()
finally:
    ray.shutdown()
"""
PLUGIN = '''
import os
import signal
from pathlib import Path

from sandbox import App, Id, Row, Table, tool


class Plant(Row):
    id: Id
    name: str


class Garden(App):
    plants: Table[Plant]

    @tool
    def add_plant(self, name: str) -> Plant:
        """Put a new plant in the garden."""
        if name == "Hemlock" or (name == "Foxglove" and not Path("killed").exists()):
            Path("killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return self.plants.add(name=name)
'''


def untimed(printed):
    """Return a command's JSON without the one figure that no two runs share."""
    result = json.loads(printed)
    result.get("metrics", {}).pop("latency", None)
    return json.dumps(result)


@pytest.fixture(scope="module")
def cluster():
    """Run Python beside a two-CPU cluster, whose `address` it has."""
    if find_spec("ray") is None:
        pytest.skip("needs the ray extra")
    with tempfile.TemporaryDirectory(prefix="ray") as home:  # short, for the sockets' paths
        # Without this file, Ray asks the clouds' metadata addresses where it is, even with usage reporting off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        environment = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
        environment |= {"HOME": home, "RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}

        def python(*arguments, **variables):
            line = [sys.executable, *map(str, arguments)]
            done = subprocess.run(line, env=environment | variables, capture_output=True, text=True, timeout=300)
            return done.returncode, done.stdout, done.stderr

        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-c", HEAD, home], env=environment, **pipes) as head:
            python.address = next(line.strip() for line in head.stdout if line.startswith("127.0.0.1:"))
            python.sandbox = lambda *arguments: python("-m", "sandbox", *arguments, "--ray", python.address)
            yield python


@pytest.fixture
def garden(tmp_path, monkeypatch):
    """Write an episode for each plant, with a plugin and a fixture at relative paths. Return the arguments."""
    monkeypatch.chdir(tmp_path)
    Path("garden.py").write_text(PLUGIN)
    Path("bed.yaml").write_text("format: 1\ngarden: {plants: [{id: p1, name: Fern}]}")

    def garden(*plants):
        turns = ([{"user": f"Add {name}.", "gold": [{"call": "add_plant", "with": {"name": name}}]}] for name in plants)
        episodes = [
            {"format": 1, "id": f"plant-{at}", "apps": ["garden"], "world": "bed.yaml", "turns": each}
            for at, each in enumerate(turns)
        ]
        Path("plants.json").write_text(json.dumps(episodes))
        return "plants.json", "--plugin", "garden.py"

    return garden


@pytest.mark.parametrize("address", ["local", "", "127.0.0.1", "127.0.0.1:99999", "local://", "ray://127.0.0.1:10001"])
def test_only_a_running_clusters_address_is_taken(address):
    with pytest.raises(InputError, match="HOST:PORT"):
        Cluster(address)


def test_the_environment_cannot_turn_auto_into_a_new_cluster(monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "local")
    with pytest.raises(InputError, match=r'RAY_ADDRESS is .* not "local"'):
        Cluster("auto")


def test_without_the_extra_the_command_says_what_to_install(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    status, _, errors = command("replay", "settings-cinema", "--ray", "127.0.0.1:6379")
    assert status == 2 and "toolcall-sandbox[ray]" in errors


@pytest.mark.ray
@pytest.mark.parametrize(
    "arguments",
    [
        ("replay", "core", "--noise", "clean,heavy", "--out", "out.jsonl"),
        ("audit", "core", "--limit", 6),
        ("generate", "--seed", 3, "--count", 20, "--out", "out.jsonl"),
        ("run", "core", "--limit", 20, "--agent", "gold", "--trials", 2),
        ("run", "core", "--limit", 6, "--agent", "quiet.py:agent"),
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_cluster_gives_the_same_bytes_as_one_process(cluster, command, arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("quiet.py").write_text("def agent(messages, tools):\n    return 'No.'")
    out = Path("out.jsonl")

    def result(run):
        out.write_text("")
        status, printed, errors = run(*arguments, "--json")
        assert printed, errors
        return status, untimed(printed), out.read_text()

    assert result(cluster.sandbox) == result(command)


@pytest.mark.ray
def test_workers_ask_a_model_behind_an_endpoint(cluster, command):
    class Refusing(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()
            choice = {"message": {"role": "assistant", "content": "No."}, "finish_reason": "stop"}
            self.wfile.write(json.dumps({"choices": [choice]}).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        arguments = "run", "core", "--limit", 4, "--model", "refusing", "--base-url", url, "--json"
        there, here = cluster.sandbox(*arguments), command(*arguments)
        server.shutdown()
    assert (there[0], untimed(there[1])) == (here[0], untimed(here[1]))
    assert json.loads(there[1])["metrics"]["outages"] == 0


@pytest.mark.ray
def test_workers_open_a_benchmarks_data_themselves(cluster):
    try:
        wheel = find_wheel().path
    except InputError as error:
        pytest.skip(str(error))
    status, printed, errors = cluster.sandbox(
        "replay", "bfcl/multi_turn_base", "--limit", 10, "--data", wheel, "--json"
    )
    assert (status, json.loads(printed)["passed"]) == (0, 10), errors


@pytest.mark.ray
def test_a_killed_worker_costs_no_result(cluster, garden):
    status, printed, errors = cluster.sandbox("replay", *garden(*["Mint"] * 20, "Foxglove", *["Sage"] * 19), "--json")
    assert status == 0, errors
    assert Path("killed").exists()
    assert [each["id"] for each in json.loads(printed)["episodes"]] == [f"plant-{at}" for at in range(40)]


@pytest.mark.ray
def test_work_that_kills_every_worker_is_given_up(cluster, garden):
    status, _, errors = cluster.sandbox("replay", *garden("Hemlock"))
    assert status == 2 and "killed 6 Ray workers" in errors


@pytest.mark.ray
def test_bad_input_in_a_worker_reads_as_it_does_locally(cluster, command, garden):
    arguments = "replay", *garden("Mint", ["not a name"])
    status, _, errors = cluster.sandbox(*arguments)
    assert status == 2 and "Traceback" not in errors
    local = command(*arguments)[2].strip()
    assert local.startswith("error: plants.json:1")
    assert local.replace("plants.json", str(Path("plants.json").absolute())) in errors  # a node gets the full path


@pytest.mark.ray
def test_a_plugin_that_the_workers_lack_is_named(cluster, garden):
    arguments = garden("Mint")
    vanishes = (
        "from sandbox.integrations.ray import Cluster\nspread = Cluster.__call__\n"
        "Cluster.__call__ = lambda *given: os.remove(__file__) or spread(*given)"
    )
    Path("garden.py").write_text(f"{PLUGIN}\n{vanishes}")
    status, _, errors = cluster.sandbox("replay", *arguments)
    assert status == 2 and "garden.py: there is no such plugin file" in errors and "same paths" in errors


@pytest.mark.ray
def test_auto_joins_the_cluster_that_the_environment_names(cluster):
    status, printed, errors = cluster("-m", "sandbox", "replay", "core", "--ray", "auto", RAY_ADDRESS=cluster.address)
    assert status == 0 and "passed" in printed, errors


@pytest.mark.ray
def test_an_address_with_no_cluster_is_refused(cluster):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        status, _, errors = cluster("-m", "sandbox", "replay", "settings-cinema", "--ray", "auto", RAY_ADDRESS=address)
    assert status == 2 and f'cannot join a Ray cluster at "{address}"' in errors


@pytest.mark.ray
def test_a_job_is_loaded_once_a_worker_and_runs_only_a_little_ahead(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    job = """
        import os

        class Job:
            def __reduce__(self):
                return load, ()

            def __call__(self, index):
                with open("ran", "a") as file:
                    print(index, file=file)
                return index

        def load():
            with open("loaded", "a") as file:
                print(os.getpid(), file=file)
            return Job()
    """
    script = """
        import sys, ray
        from pathlib import Path
        from job import Job
        from sandbox.integrations.ray import Cluster

        ray.init(sys.argv[1])
        results = Cluster("auto")(Job(), 3000)
        assert next(results) == 0
        ray.get(ray.remote(num_cpus=2)(lambda: None).remote())  # needs the whole cluster, so the tasks have drained
        assert len(Path("ran").read_text().split()) <= 8 * 64
        assert list(results) == list(range(1, 3000))
        assert ray.is_initialized()
        ray.shutdown()
    """
    Path("job.py").write_text(dedent(job))
    status, _, errors = cluster("-c", dedent(script), cluster.address)
    assert status == 0, errors
    loaded = Path("loaded").read_text().split()
    assert len(loaded) == len(set(loaded))


@pytest.mark.ray
def test_envs_are_made_in_actors_and_travel_to_them_mid_episode(cluster, garden):
    garden("Mint")
    script = """
        import sys, ray, sandbox

        @ray.remote
        class Player:
            def make(self):
                self.env = sandbox.make("core")
                return self.env.reset(seed=0)[0]

            def finish(self, env):
                return env.step("Done.")[1], env

        ray.init(sys.argv[1])
        player = Player.remote()
        assert ray.get(player.make.remote()) == sandbox.make("core").reset(seed=0)[0]
        env = sandbox.make(sys.argv[2], apps=["garden.py"])
        env.reset(seed=0)
        env.step({"name": "add_plant", "arguments": {"name": "Mint"}})
        reward, returned = ray.get(player.finish.remote(env))
        assert reward == 1 and returned.verdict().passed and not env.verdict().passed
        ray.shutdown()
    """
    status, _, errors = cluster("-c", dedent(script), cluster.address, Path("plants.json").resolve())
    assert status == 0, errors
