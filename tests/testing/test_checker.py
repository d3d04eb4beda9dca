import json
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest

import sandbox.cli.check_api
from sandbox import InputError
from sandbox.cli import execute
from sandbox.fixtures.fake import fake_world
from sandbox.hosting.plugins import entry_points, load_plugin
from sandbox.testing import check_app
from sandbox.testing.checker import check_source

BUILT_IN = [name for name, point in entry_points().items() if point.value.startswith("sandbox.apis.")]
CLOCK = "import time, datetime as dt\nfrom datetime import date, datetime\nfrom time import time as seconds"
DISK = "import os, pathlib, shutil, sqlite3, subprocess, io\nfrom pathlib import Path\nEARLY = Path('made').absolute()"
RANDOM = "import os, random, secrets, uuid, numpy\nfrom uuid import uuid4\nfrom os import urandom\nimport numpy.random"
BROKEN = {
    "exception": [
        {"body": "return {'Fern': 1}[plant.name + '!']"},
        {"body": "raise ValueError('no')"},
        {"body": "raise SystemExit(3)"},
    ],
    "read_only": [{"body": "return self.plants.update(plant_id, watered=True)"}],
    "state": [
        {"body": "self.last = plant_id"},
        {"body": "self.seen.append(plant_id)", "member": "def __init__(self): self.seen = []"},
        {"body": "self.seen.add(1)", "member": "seen = set()"},
        {"body": "Garden.opened = True", "member": "opened = False"},
        {"body": "global COUNT; COUNT += 1", "top": "COUNT = 0"},
        {"body": "SEEN['ids'].append(plant_id)", "top": "SEEN = {'ids': []}"},
        {"body": "LOG.last = plant_id", "top": "class Log: pass\nLOG = Log()"},
        {"body": "return next(IDS)", "top": "import itertools\nIDS = itertools.count()"},
        {"body": "return DICE.random()", "top": "import random\nDICE = random.Random(1)"},
        {"body": "note(plant_id)", "top": "def note(value, seen=[]): seen.append(value)"},
        {"body": "os.environ['LAST_PLANT'] = plant_id", "top": "import os"},
        {"body": "plant.notes.append('seen')", "field": "notes: list[str] = []"},
    ],
    "randomness": [
        {"body": f"return {value}", "top": RANDOM}
        for value in (
            *("random.random() > 2", "random.Random().randint(1, 2)", "str(uuid.uuid4())", "uuid4().hex"),
            *("secrets.choice('ab')", "urandom(8).hex()", "float(numpy.random.rand())"),
        )
    ],
    "json": [
        {"body": f"return {value}"}
        for value in ("{'tags': {'a', 'b'}}", "[float('nan')]", "float('inf')", "object()", "b'bytes'", "self.plants")
    ],
    "clock": [
        {"body": f"return {value}", "top": CLOCK}
        for value in (
            *("time.time()", "seconds() > 0", "datetime.now()", "dt.datetime.now(dt.UTC).year"),
            *("date.today()", "time.strftime('%Y')", "time.sleep(60)"),
        )
    ],
    "disk": [
        {"body": body, "top": DISK}
        for body in (
            *("open('made', 'w').write('x')", "return open('garden.py').read()", "Path('made').write_text('x')"),
            *("EARLY.touch()", "return os.path.exists('made')", "return os.listdir('/')", "os.remove('garden.py')"),
            *("import os as late\nlate.mkdir('made')", "sqlite3.connect('made').execute('CREATE TABLE t (a)')"),
            *("io.FileIO('made', 'w')", "subprocess.run(['touch', 'made'])"),
            "try:\n    shutil.copy('garden.py', 'made')\nexcept OSError:\n    pass",
        )
    ],
}
HOSTED = '''
import os
from datetime import datetime
from sandbox import host

class Log:
    def __init__(self):
        self.started = datetime.now()

    def add(self, text: str):
        """Add a line."""
        with open("log.txt", "a") as file:
            file.write(f"{datetime.now()} {text}")

APP = host(Log, %s)
'''


def findings(source, world=None, seed=0, calls=8):
    return [finding for report in check_source(source, world, seed, calls) for finding in report.findings]


@pytest.mark.parametrize(
    ("kind", "parts"),
    [pytest.param(kind, parts, id=f"{kind}: {parts['body']}") for kind, ways in BROKEN.items() for parts in ways],
)
def test_each_fault_is_found_with_the_fewest_calls_and_the_real_disk_is_untouched(garden, kind, parts):
    (finding,) = findings(garden(**parts))
    assert (finding.kind, finding.tool) == (kind, "inspect_plant")
    assert [call.name for call in finding.calls] == ["add_plant", "inspect_plant"]
    assert finding.calls[1].arguments == {"plant_id": "plant_1"}
    assert os.listdir() == ["garden.py"]


@pytest.mark.parametrize(
    "parts",
    [
        {},
        {
            "body": "return self.now.replace(tzinfo=Z('Asia/Thimphu')).utcoffset()",
            "top": "from zoneinfo import ZoneInfo as Z",
        },
        {"body": "from dateutil import tz\nreturn str(self.now.replace(tzinfo=tz.gettz('Asia/Dili')))"},
        {"body": "import colorsys, logging\nlogging.getLogger('a').error('b')\nreturn self.random(plant_id).random()"},
        {
            "body": "return self.sizes",
            "top": "import functools",
            "member": "sizes = functools.cached_property(lambda _: [1])",
        },
        {"body": "return Visit(at=self.now)", "top": "import datetime\nclass Visit(Row): at: datetime.datetime"},
    ],
)
def test_sound_plugins_raise_no_alarm(garden, parts):
    assert findings(garden(**parts)) == []


def test_a_fault_behind_several_calls_keeps_just_those(garden):
    (finding,) = findings(garden("return 1 / (not plant.watered)"), calls=30)
    assert [call.name for call in finding.calls] == ["add_plant", "water_plant", "inspect_plant"]


def test_faults_that_spring_no_trap_show_when_calls_are_repeated(garden):
    top = "from datetime import datetime\nfrom pydantic import Field"
    stamped = findings(garden(top=top, field="at: datetime = Field(default_factory=datetime.now)"))
    assert [(each.kind, len(each.calls)) for each in stamped] == [("clock", 1)]
    member = "names = functools.cache(lambda self: [each.name for each in self.plants])"
    cached = findings(garden("return self.names()", top="import functools", member=member), calls=30)
    assert [each.kind for each in cached] == ["state"]


def test_the_report_is_raised_for_a_class_and_names_the_line(garden):
    path = Path(garden("return 1 / 0", member="@tool\n    def prune(self): pass"))
    with pytest.raises(AssertionError) as raised:
        check_app(load_plugin(path).Garden, calls=10)
    report = str(raised.value)
    assert "description: a missing description" in report
    assert "prune has no description" in report
    assert f"(garden.py:{len(path.read_text().splitlines())})" in report
    assert '1. add_plant(name="a")\n    2. inspect_plant(plant_id="plant_1")' in report


def test_a_given_world_supplies_ids_and_its_rows_are_left_as_they_were(garden):
    world = {"garden": {"plants": [{"id": "zq81", "name": "Old oak", "notes": []}]}}
    Path("yard.json").write_text(json.dumps({"format": 1, **world}))
    path = garden("if plant.name == 'Old ' + 'oak'.lower(): plant.notes.append(1)", field="notes: list[int] = []")
    for given in (world, "yard.json", "yard.json"):
        (finding,) = findings(path, given, calls=20)
        assert (finding.kind, finding.world) == ("state", "the given world")
        assert [call.arguments for call in finding.calls] == [{"plant_id": "zq81"}]


@pytest.mark.parametrize(
    "parts", [{"top": "LOG = open('made', 'a')"}, {"member": "def prepare(self): open('made', 'w')"}]
)
def test_writes_on_import_or_in_setup_are_stopped_too(garden, parts):
    assert [each.kind for each in findings(garden(**parts))] == ["disk"]
    assert os.listdir() == ["garden.py"]


def test_a_hosted_class_passes_only_once_it_opts_in(tmp_path):
    (tmp_path / "plain.py").write_text(HOSTED % "")
    (tmp_path / "opted.py").write_text(HOSTED % "files=True, clock=True")
    found = {(each.kind, each.tool) for each in findings(tmp_path / "plain.py")}
    assert found == {("clock", ""), ("clock", "add"), ("disk", "add")}
    assert findings(tmp_path / "opted.py") == []


def test_a_seed_gives_the_same_report_and_the_process_is_left_as_it_was(garden):
    path = garden("random.seed(1)\nreturn 1 / len(plant.name[3:])", top="import random")
    before = random.getstate(), time.time, open, os.urandom
    assert findings(path, seed=3) == findings(path, seed=3) != []
    assert (random.getstate(), time.time, open, os.urandom) == before


def test_other_threads_and_empty_files_are_refused(garden):
    with ThreadPoolExecutor(1) as pool, pytest.raises(InputError, match="other threads are running"):
        pool.submit(check_app, garden()).result()
    Path("empty.py").write_text("")
    with pytest.raises(InputError, match="no app here"):
        check_app("empty.py")


def test_the_command_takes_files_and_names_and_its_json_is_one_object(garden, capsys):
    path = garden("print('noise')\nreturn {1}")
    for arguments in ([path], ["--plugin", path], ["garden", "--plugin", path]):
        assert execute(["check-api", *arguments, "--json", "--calls", "8"]) == 1
        (app,) = json.loads(capsys.readouterr().out)["apps"]
        assert [each["kind"] for each in app["findings"]] == ["json"]
    assert execute(["check-api", "web", "--calls", "3"]) == 0
    assert "web: passed" in capsys.readouterr().out
    assert execute(["check-api", "notse"]) == 2
    assert 'Did you mean "notes"' in capsys.readouterr().err


def test_with_no_name_every_installed_app_is_checked_and_a_broken_one_stops_no_other(monkeypatch, capsys):
    installed = {"attic": EntryPoint("attic", "no_such_module:Attic", "sandbox.apis"), "web": entry_points()["web"]}
    for module in (sandbox.hosting.plugins, sandbox.cli.check_api):
        monkeypatch.setattr(module, "entry_points", lambda: installed)
    assert execute(["check-api", "--json", "--calls", "2"]) == 1
    reports = json.loads(capsys.readouterr().out)["apps"]
    assert [(each["app"], each["passed"]) for each in reports] == [("attic", False), ("web", True)]


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.parametrize("calls", [6, pytest.param(200, marks=pytest.mark.soak)])
def test_built_in_apps_pass(name, calls):
    check_app(name, calls=calls)


@pytest.mark.parametrize("name", ["bank", "staff", "support"])
@pytest.mark.parametrize("calls", [3, pytest.param(200, marks=pytest.mark.soak)])
def test_apps_that_no_fixture_fills_pass_on_a_fake_world(name, calls):
    check_app(name, world=fake_world([name], size=1), calls=calls)


@pytest.mark.parametrize(
    ("body", "cause", "calls"),
    [
        (
            "return turn.calls[0].name and None",
            "A turn with no calls is followed by the rule care, which raises IndexError",
            0,
        ),
        (
            "return next((each.result['nothing'] for each in turn.calls if each.name == 'add_plant'), None)",
            "KeyError",
            1,
        ),
        ("return bool(turn.calls)", "returns False", 0),
    ],
)
def test_a_rule_that_fails_is_found_once(garden, body, cause, calls):
    member = f'@rule\n    def care(self, turn):\n        """Take care."""\n        {body}'
    (report,) = check_source(garden(top="from sandbox import rule", member=member), None, 0, 10)
    (finding,) = report.findings
    assert finding.kind == "rule" and cause in finding.message and len(finding.calls) == calls


def test_a_rule_with_no_docstring_is_reported(garden, command):
    status, _, error = command(
        "check-api", garden(top="from sandbox import rule", member="@rule\n    def care(self, turn): pass")
    )
    assert status and "care needs a docstring" in error


@pytest.mark.parametrize("body", ["while True: pass", "while True: time.sleep(1)", "threading.Event().wait()"])
def test_a_tool_that_never_returns_is_stopped(garden, body):
    (report,) = check_source(garden(body, top="import threading, time"), None, 0, 10, timeout=0.3)
    (finding,) = report.findings
    assert (finding.kind, finding.tool) == ("timeout", "inspect_plant") and finding.where.startswith("garden.py:")
