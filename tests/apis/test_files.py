import posixpath
import random

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from pyfakefs.fake_filesystem import FakeFilesystem
from pyfakefs.fake_open import FakeFileOpen
from pyfakefs.fake_os import FakeOsModule

from sandbox import InputError, Table, ToolError
from sandbox.checks.state import compare
from sandbox.fixtures.fake import fake_world


@pytest.fixture
def disk(device):
    def holding(texts, **settings):
        entries = [{"path": path, "text": text} for path, text in texts.items()]
        return device("files", data={"files": {"entries": entries, "disk": settings}})

    return holding


def tree(files):
    return files.world.app("files").export()


def paths(result):
    return [item["path"] for item in result["items"]]


def test_paths_start_from_the_working_directory_and_results_give_them_in_full(device):
    files = device("files")
    assert files.change_directory(path="Work/../Documents/Home/") == {"working_directory": "/home/noor/Documents/Home"}
    assert files.read_file(path="./appliances.csv")["path"] == "/home/noor/Documents/Home/appliances.csv"
    assert paths(files.list_files(path="~")) == [f"/home/noor/{name}" for name in ("Documents", "Downloads", "Work")]
    assert not files.world.call("change_directory", {"path": "/"}).wrote
    assert "not a folder" in files.refused("change_directory", path="~/Work/stock-count.csv")


def test_the_working_directory_falls_back_when_it_is_deleted(disk):
    files = disk({"/a/b/c/x": ""})
    files.change_directory(path="/a/b/c")
    files.delete_file(path="/a/b", recursive=True)
    assert files.get_disk_status()["working_directory"] == "/a"


def test_a_long_file_is_read_in_parts(disk):
    files = disk({"/x": "ab" * 15_000})
    first = files.read_file(path="x")
    last = files.read_file(path="x", offset=first["next_offset"])
    assert first["text"] + last["text"] == "ab" * 15_000
    assert "next_offset" not in last
    assert "past the end" in files.refused("read_file", path="x", offset=10**30)


@pytest.mark.parametrize("old", ["a", "a\n"])
@pytest.mark.parametrize("text", ["b", "b\n", "\nb", "\nb\n"])
def test_appending_gives_one_result_however_the_line_breaks_were_sent(disk, old, text):
    files = disk({"/x": old})
    files.append_to_file(path="x", text=text)
    assert tree(files)["/x"] == "a\nb\n"


def test_the_state_check_overlooks_the_route_and_a_final_newline_but_not_a_lost_line(disk):
    gold, other = disk({"/x": "a\n"}), disk({"/x": "a\n"})
    gold.copy_file(source="x", destination="d/")
    gold.append_to_file(path="x", text="b")
    other.create_folder(path="d")
    other.change_directory(path="d")
    other.write_file(path="x", text="a")
    other.write_file(path="../x", text="a\nb\n\n")
    assert not compare(gold.world.changes(), other.world.changes()).differences
    other.write_file(path="../x", text="b")
    assert compare(gold.world.changes(), other.world.changes()).differences


def test_an_edit_must_be_unambiguous(disk):
    files = disk({"/x": "one two one"})
    assert "2 times" in files.refused("edit_file", path="x", old_text="one", new_text="1")
    assert "does not contain" in files.refused("edit_file", path="x", old_text="One", new_text="1")
    files.edit_file(path="x", old_text="one", new_text="1", replace_all=True)
    assert tree(files)["/x"] == "1 two 1"


def test_the_quota_counts_bytes_and_a_copy_that_does_not_fit_leaves_nothing(disk):
    files = disk({"/d/a": "你好", "/d/b": "1234"}, quota=18)
    assert files.get_disk_status()["free"] == 8
    assert "disk is full" in files.refused("copy_file", source="d", destination="e")
    files.write_file(path="full", text="12345678")
    assert files.move_file(source="d", destination="new/")["path"] == "/new/d"
    assert files.delete_file(path="new", recursive=True)["bytes_freed"] == 10


def test_overwriting_by_a_move_must_be_asked_for(disk):
    files = disk({"/a": "new", "/d/a": "old"})
    assert "`overwrite`" in files.refused("move_file", source="a", destination="d")


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("REPORT", ["/a/Report.csv", "/a/b/report.txt"]),
        ("*.csv", ["/a/Report.csv"]),
        ("**/*.txt", ["/a/b/report.txt", "/c (1).txt"]),
        ("a/*.???", ["/a/Report.csv"]),
        ("[!r]*.txt", ["/c (1).txt"]),
        ("(1)", ["/c (1).txt"]),
        ("[", []),
    ],
)
def test_find_matches_names_by_part_or_by_wildcards(disk, pattern, found):
    files = disk({"/a/Report.csv": "", "/a/b/report.txt": "", "/c (1).txt": ""})
    assert paths(files.find_files(pattern=pattern)) == found


def test_grep_gives_numbered_lines_and_the_part_of_a_long_one_that_matches(disk):
    files = disk({"/a": "x\r\nTotal: 5\r\n", "/b": "é" * 900 + "total" + "z" * 900})
    assert files.grep_files(pattern=r"^total: \d$")["items"] == [{"path": "/a", "line": 2, "text": "Total: 5"}]
    [found] = files.grep_files(pattern="total", ignore_case=False)["items"]
    assert found["text"] == "…" + "é" * 100 + "total" + "z" * 195 + "…"


def test_no_pattern_hangs_or_prints(disk, capfd):
    files = disk({"/a": "a" * 5000 + "!", "/b": "ab" * 500_000, "/c": "x\n" * 2000})
    assert files.grep_files(pattern="(a+)+$", path="a")["total"] == 0
    assert "too much work" in files.refused("grep_files", pattern="[ab]*a[ab]{900}c", path="b")
    assert "not valid" in files.refused("grep_files", pattern=r"(?=a)\1")
    assert files.grep_files(pattern="x", path="c")["truncated"]
    assert capfd.readouterr().err == ""


def test_diff_numbers_each_line_in_its_own_file(disk):
    files = disk({"/a": "1\n2\n3\n4\n", "/b": "1\n3\nfour\n4"})
    changes = [tuple(item.values()) for item in files.diff_files(first="a", second="b")["items"]]
    assert changes == [("removed", 2, "2"), ("added", 3, "four")]
    assert files.diff_files(first="a", second="a")["identical"]


def test_diff_refuses_what_would_take_too_long(disk):
    pick = random.Random(0)
    files = disk({name: "".join(f"{pick.randrange(200)}\n" for _ in range(50_000)) for name in ("/a", "/b")})
    assert "too many places" in files.refused("diff_files", first="a", second="b")


def test_work_on_one_file_never_scans_the_table(disk, monkeypatch):
    files = disk({"/d/a": "1", "/d/b": "2"})
    monkeypatch.setattr(Table, "__iter__", None)
    files.write_file(path="d/e/c", text="3")
    files.append_to_file(path="d/a", text="4")
    files.copy_file(source="d/a", destination="d/e")
    files.move_file(source="d/b", destination="b")
    files.delete_file(path="d/a")
    assert files.grep_files(pattern="4", path="d/e/a")["total"] == 1
    assert paths(files.list_files(path="d/e")) == ["/d/e/a", "/d/e/c"]


def test_replace_changes_only_what_differs_and_minds_only_the_final_size(disk):
    files = disk({"/a": "", "/keep": "k", "/turn/x": "x", "/z": "12345678"}, quota=10)
    files.world.app("files").replace({"/a": "12345678", "/keep": "k", "/turn": "t", "/z": "", "/n/m": None})
    changed = {change.key for change in files.world.changes() if change.shape.name == "files.entries"}
    assert changed == {"/a", "/turn", "/turn/x", "/z", "/n", "/n/m"}
    assert tree(files) == {"/": None, "/a": "12345678", "/keep": "k", "/n": None, "/n/m": None, "/turn": "t", "/z": ""}


@pytest.mark.parametrize("entries", [{"/a": "x" * 11}, {"/a": "", "/a/b": ""}, {"a": ""}, {"/a": "\ud800"}, {"/": ""}])
def test_replace_refuses_a_tree_that_cannot_be(disk, entries):
    with pytest.raises(ToolError):
        disk({}, quota=10).world.app("files").replace(entries)


@pytest.mark.parametrize(
    ("texts", "cause"),
    [({"a.txt": ""}, 'as "/a.txt"'), ({"/a": "", "/a/b": ""}, "is a file"), ({"/a": "1234"}, "quota")],
)
def test_a_fixture_that_is_no_tree_is_refused(disk, texts, cause):
    with pytest.raises(InputError, match=cause):
        disk(texts, quota=3)


@pytest.mark.parametrize("locale", ["en_US", "zh_CN"])
@pytest.mark.parametrize("size", [1, 300])
def test_fake_disks_load(device, locale, size):
    files = device("files", data=fake_world(["files"], size=size, locale=locale))
    assert files.find_files(pattern="scan_")["total"] == max(2, size - 4)


PATHS = st.lists(st.sampled_from("ab"), min_size=1, max_size=3).map("/".join)
TEXTS = st.sampled_from(["x\n", "héllo\n", "0123456789\n"])
QUOTA = 40


class AgainstPyfakefs(RuleBasedStateMachine):
    """Each call is also made with ordinary file operations. Both must fail, or both leave the same tree."""

    def __init__(self, files):
        super().__init__()
        self.files = files
        self.mount({"/": None}, "/")

    def mount(self, entries, cwd):
        self.fs = FakeFilesystem(path_separator="/", total_size=QUOTA, create_temp_dir=False)
        self.os, self.open = FakeOsModule(self.fs), FakeFileOpen(self.fs)
        for path, text in entries.items():
            self.os.makedirs(path, exist_ok=True) if text is None else self.save(path, text)
        self.os.chdir(cwd)

    def save(self, path, text, mode="w"):
        self.os.makedirs(posixpath.dirname(path), exist_ok=True)
        with self.open(path, mode, encoding="utf-8") as file:
            file.write(text)

    def load(self, path):
        if self.os.path.isdir(path):
            return None
        with self.open(path, encoding="utf-8") as file:
            return file.read()

    def walk(self, top="/"):
        below = [posixpath.join(at, name) for at, folders, names in self.os.walk(top) for name in folders + names]
        return {path: self.load(path) for path in [top, *sorted(below)]}

    def both(self, tool, arguments, operation):
        before, cwd = self.walk(), self.os.getcwd()
        named = [arguments[name] for name in ("path", "source", "destination") if name in arguments]
        result = self.files.world.call(tool, arguments)
        try:
            operation(*(self.os.path.abspath(path) for path in named))
        except OSError:
            assert result.error, result.content
            self.mount(before, cwd)
        else:
            assert not result.error, result.content
            while not self.os.path.isdir(cwd := self.os.getcwd()):
                self.os.chdir(posixpath.dirname(cwd))

    @rule(path=PATHS, text=TEXTS)
    def write(self, path, text):
        self.both("write_file", {"path": path, "text": text}, lambda full: self.save(full, text))

    @rule(path=PATHS, text=TEXTS)
    def append(self, path, text):
        self.both(
            "append_to_file", {"path": path, "text": text}, lambda at: (self.os.stat(at), self.save(at, text, "a"))
        )

    @rule(path=PATHS)
    def mkdir(self, path):
        self.both("create_folder", {"path": path}, lambda full: self.os.makedirs(full, exist_ok=True))

    @rule(path=PATHS | st.sampled_from(["..", "/"]))
    def cd(self, path):
        self.both("change_directory", {"path": path}, self.os.chdir)

    @rule(path=PATHS, recursive=st.booleans())
    def delete(self, path, recursive):
        def remove(full):
            for each in reversed(self.walk(full)) if recursive else [full]:
                (self.os.rmdir if self.os.path.isdir(each) else self.os.remove)(each)

        self.both("delete_file", {"path": path, "recursive": recursive}, remove)

    @rule(tool=st.sampled_from(["move_file", "copy_file"]), source=PATHS, destination=PATHS | st.just("/"))
    def transfer(self, tool, source, destination):
        def carry(old, new):
            new = posixpath.join(new, posixpath.basename(old)) if self.os.path.isdir(new) else new
            if f"{new}/".startswith(f"{old}/") or self.os.path.isdir(new):
                raise OSError("the app neither merges folders nor puts one inside itself")
            self.os.makedirs(posixpath.dirname(new), exist_ok=True)
            if tool == "move_file":
                return self.os.replace(old, new)
            for path, text in self.walk(old).items():
                copy = new + path.removeprefix(old)
                self.os.mkdir(copy) if text is None else self.save(copy, text)

        self.both(tool, {"source": source, "destination": destination, "overwrite": True}, carry)

    @invariant()
    def agree(self):
        entries, status = self.walk(), self.files.get_disk_status()
        assert tree(self.files) == entries
        assert status["used"] == sum(len(text.encode()) for text in entries.values() if text)
        assert status["working_directory"] == self.os.getcwd()
        listed = [self.os.path.abspath(name) for name in sorted(self.os.listdir("."))]
        assert paths(self.files.list_files()) == listed


def test_the_app_behaves_as_a_file_system_does(disk):
    empty = disk({}, quota=QUOTA)
    run_state_machine_as_test(
        lambda: AgainstPyfakefs(empty.fork()), settings=settings(max_examples=30, stateful_step_count=25)
    )
