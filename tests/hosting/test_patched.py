import glob
import json
import os
import pickle
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

import sandbox
from sandbox import InputError, host
from sandbox.world.world import World

SETTINGS = Path("/home/ada/title.txt")


class Diary:
    def __init__(self, folder="~/diary"):
        self.folder = Path(folder).expanduser()
        self.folder.mkdir(exist_ok=True)
        self.title = SETTINGS.read_text()
        self.opened = datetime.now()

    def write(self, text: str):
        with open(self.folder / f"{date.today()}.txt", "a") as file:
            file.write(f"{datetime.now():%H:%M} {text}\n")
        if text == "oops":
            raise ValueError("not that")
        if text == "bug":
            raise RuntimeError("a bug")

    def about(self):
        return {
            "title": self.title,
            "opened": self.opened,
            "pages": os.listdir(self.folder),
            "root": sorted(os.listdir("/")),
        }

    def pages(self):
        here = Path(str(self.folder))
        assert here == self.folder and self.folder == here and here in {self.folder} and here != SETTINGS
        assert (here / "a").is_relative_to(self.folder) and self.folder.is_relative_to(here.parent)
        found = [*self.folder.glob("*.txt"), *self.folder.iterdir(), *self.folder.rglob("*")]
        return [isinstance(self.folder, Path), self.folder.resolve().is_dir(), *(each.read_text() for each in found)]

    def times(self):
        named = datetime.now(ZoneInfo("Asia/Kathmandu"))
        return [
            datetime.now(),
            datetime.now(UTC),
            named,
            time.time(),
            time.strftime("%H:%M"),
            datetime.now().astimezone(),
        ]

    def do(self, how: str, path: str):
        return WAYS[how](path)


def _imported_late(path):
    import os

    os.makedirs(path)


def _through_a_draft(path):
    with tempfile.NamedTemporaryFile("w", delete=False) as draft:
        draft.write("x")
    os.replace(draft.name, path)


WAYS = {
    "unclosed": lambda path: open(path, "w").write("x"),  # noqa: SIM115
    "pathlib": lambda path: Path(path).write_text("x"),
    "copy": lambda path: shutil.copy("title.txt", path),
    "draft": _through_a_draft,
    "late": _imported_late,
    "import": lambda name: __import__(name).__name__,
    "remove": lambda path: os.remove(path),
    "glob": lambda path: [glob.glob(path + "/*.txt"), [str(each) for each in Path(path).glob("*.txt")]],
    "modified": lambda path: os.path.getmtime(path),
    "binary": lambda path: Path(path).write_bytes(b"\xff"),
    "link": lambda path: os.symlink("title.txt", path),
    "sqlite": lambda path: sqlite3.connect(path).execute("CREATE TABLE t (a)") and None,
}
APP = host(Diary, files=True, clock=True, read_only=["about", "times"])
FILES = {"disk": {"home": "/home/ada"}, "entries": [{"path": "/home/ada/title.txt", "text": "Mine"}]}
NOON = datetime(2031, 7, 4, 11, 40)


def opened(app=APP, files=FILES):
    return World.of([app], {"files": files}, now=NOON, zone=ZoneInfo("America/Los_Angeles"))


def changed(world):
    found = (change for change in world.changes() if change.shape.name == "files.entries")
    return {change.key: change.after["text"] if change.after else "gone" for change in found}


def test_the_constructor_sees_the_worlds_files_and_time_and_a_read_stays_a_read():
    world = opened()
    result = world.call("about", {})
    assert json.loads(result.content) == {
        "title": "Mine",
        "opened": "2031-07-04T11:40:00",
        "pages": [],
        "root": ["home", "tmp"],
    }
    assert not result.wrote
    assert world.changes() == []
    assert world.call("write", {"text": "hello"}).wrote
    assert changed(world) == {"/home/ada/diary": None, "/home/ada/diary/2031-07-04.txt": "11:40 hello\n"}
    assert json.loads(world.call("pages", {}).content) == [True, True, *["11:40 hello\n"] * 3]


def test_every_way_to_ask_the_time_gives_the_same_instant():
    assert json.loads(opened().call("times", {}).content) == [
        "2031-07-04T11:40:00",
        "2031-07-04T18:40:00Z",
        "2031-07-05T00:25:00+05:45",
        datetime(2031, 7, 4, 18, 40, tzinfo=UTC).timestamp(),
        "11:40",
        "2031-07-04T11:40:00-07:00",
    ]


@pytest.mark.parametrize(
    ("how", "text"), [("unclosed", "x"), ("pathlib", "x"), ("copy", "Mine"), ("draft", "x"), ("late", None)]
)
def test_a_write_lands_in_the_world_and_not_on_the_real_disk(how, text, tmp_path):
    path = f"{tmp_path}/made"
    world = opened(files=FILES | {"entries": [*FILES["entries"], {"path": str(tmp_path)}]})
    assert world.call("do", {"how": how, "path": path}).error is None
    assert changed(world) == {"/home/ada/diary": None, path: text}
    assert list(tmp_path.iterdir()) == []


def test_files_can_be_listed_dated_and_removed():
    world = opened()
    assert json.loads(world.call("do", {"how": "glob", "path": "/home/ada"}).content) == [[str(SETTINGS)]] * 2
    modified = json.loads(world.call("do", {"how": "modified", "path": "title.txt"}).content)
    assert modified == datetime(2031, 7, 4, 18, 40, tzinfo=UTC).timestamp()
    world.call("do", {"how": "remove", "path": "title.txt"})
    assert changed(world)[str(SETTINGS)] == "gone"


@pytest.mark.parametrize(("how", "cause"), [("binary", "not UTF-8"), ("link", "is a link"), ("sqlite", "real disk")])
def test_what_the_files_app_cannot_hold_is_refused(how, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    world = opened()
    assert cause in world.call("do", {"how": how, "path": "made"}).content
    assert world.changes() == []
    assert list(tmp_path.iterdir()) == []


def test_a_failed_call_is_undone_and_a_fork_is_independent():
    world = opened()
    world.call("write", {"text": "one"})
    before, twin = world.changes(), world.fork()
    assert world.call("write", {"text": "oops"}).error == "refused"
    with pytest.raises(RuntimeError):
        world.call("write", {"text": "bug"})
    twin.call("write", {"text": "two"})
    assert world.changes() == before
    assert changed(twin)["/home/ada/diary/2031-07-04.txt"] == "11:40 one\n11:40 two\n"


def test_the_process_is_left_as_it_was():
    def process():
        return random.getstate(), dict(os.environ), time.tzname, os.getcwd(), open, time.time, datetime, Path, os

    before = process()
    world = opened()
    world.call("about", {})
    world.call("write", {"text": "oops"})
    assert process() == before


def test_a_module_first_imported_in_a_call_stays_imported_and_gets_the_real_disk_back(tmp_path, monkeypatch):
    (tmp_path / "late_arrival.py").write_text("import os\nfrom os import stat, path\nfrom pathlib import Path")
    monkeypatch.syspath_prepend(tmp_path)
    assert opened().call("do", {"how": "import", "path": "late_arrival"}).error is None
    late = sys.modules.pop("late_arrival")
    assert (late.os, late.stat, late.path, late.Path) == (os, os.stat, os.path, Path)


def test_a_constructor_that_misses_a_file_is_the_authors_error_and_not_the_agents():
    with pytest.raises(InputError, match=r"Diary cannot be built from this world's files.*title\.txt"):
        opened(files={"disk": {"home": "/home/ada"}}).call("about", {})


def test_other_threads_are_refused_unless_allowed_and_then_take_turns():
    def play(app, text):
        world = opened(app)
        world.call("write", {"text": text})
        return changed(world)["/home/ada/diary/2031-07-04.txt"]

    allowed = host(Diary, files=True, clock=True, threads=True)
    play(allowed, "warm")
    with ThreadPoolExecutor(4) as pool:
        with pytest.raises(InputError, match=r"other threads are running.*threads=True"):
            pool.submit(play, APP, "x").result()
        assert list(pool.map(play, [allowed] * 4, "abcd")) == [f"11:40 {text}\n" for text in "abcd"]


def test_someone_elses_fake_disk_is_not_wiped():
    from pyfakefs.fake_filesystem_unittest import Patcher

    world = opened()
    world.call("about", {})
    with Patcher(), pytest.raises(InputError, match="already at work"):
        world.call("about", {})


def test_the_state_check_sees_the_writes_and_the_env_pickles(tmp_path):
    turn = {"user": "Write hello.", "gold": [{"call": "write", "with": {"text": "hello"}}]}
    episode = {"format": 1, "id": "diary", "apps": ["diary"], "world": {"files": FILES}, "turns": [turn]}
    (tmp_path / "diary.json").write_text(json.dumps(episode))
    (tmp_path / "diary.py").write_text(Path(__file__).read_text())
    verdicts = {}
    for text in ("hello", "bye"):
        env = sandbox.make(tmp_path / "diary.json", apps=[tmp_path / "diary.py"])
        env.reset(seed=0)
        env.step({"name": "write", "arguments": {"text": text}})
        env = pickle.loads(pickle.dumps(env))
        env.step("Done.")
        verdicts[text] = env.verdict()
    assert verdicts["hello"].passed
    assert "files.entries" in str(verdicts["bye"])


def test_hosting_imports_no_patching_library_until_a_call():
    code = "import sandbox, sys; sandbox.host(dict, files=True); assert not {'pyfakefs', 'freezegun'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)


LEDGER = '''
import json
from datetime import datetime
from zoneinfo import ZoneInfo
from sandbox import host
from sandbox.testing import check_app
from sandbox.world.world import World

class Ledger:
    def total(self) -> str:
        """Add up the ledger."""
        import pandas

        pandas.DataFrame({"sum": [1, 2]}).to_csv("/tmp/ledger.csv")
        return f"{pandas.read_csv('/tmp/ledger.csv')['sum'].sum()} on {pandas.Timestamp(datetime.now()).date()}"

app = host(Ledger, files=True, clock=True)
'''


@pytest.mark.torch
@pytest.mark.parametrize(
    "use",
    [
        "check_app(app, calls=3)",
        "world = World.of([app], {}, now=datetime(2031, 7, 4), zone=ZoneInfo('UTC'))\n"
        "assert [json.loads(world.call('total', {}).content) for _ in range(2)] == ['3 on 2031-07-04'] * 2",
    ],
    ids=["checked", "hosted"],
)
def test_a_compiled_library_that_extends_datetime_can_first_load_under_the_stopped_clock(use, tmp_path):
    pytest.importorskip("pandas")
    (tmp_path / "ledger.py").write_text(LEDGER + use)
    subprocess.run([sys.executable, "-W", "error::RuntimeWarning", tmp_path / "ledger.py"], check=True)
