"""The choice of heavy test groups in .ci/run."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
GROUPS = tomllib.loads((ROOT / ".ci/groups.toml").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", GROUPS)
def test_a_group_lists_every_file_with_its_marker_and_only_paths_that_exist(name):
    files = (ROOT / "tests").rglob("test_*.py")
    marked = {path for path in files if re.search(rf"mark\.{name}\b", path.read_text(encoding="utf-8"))}
    assert marked == {ROOT / path for path in GROUPS[name]["tests"]}
    assert [path for path in GROUPS[name]["paths"] if not any(ROOT.glob(path))] == []


def test_the_gate_takes_the_groups_whose_files_changed_since_the_base(tmp_path):
    def git(*arguments):
        subprocess.run(
            ["git", "-c", "user.name=T", "-c", "user.email=t@example.com", *arguments], cwd=tmp_path, check=True
        )

    def commit(path):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text("changed")
        git("add", ".")
        git("commit", "-qm", path)

    def chosen(base=""):
        line = [sys.executable, ROOT / ".ci/groups.py", "--list"]
        return subprocess.check_output(line, cwd=tmp_path, env=os.environ | {"CI_BASE": base}, text=True).split()

    git("init", "-q")
    commit("README.md")
    assert chosen() == list(GROUPS)
    commit("tests/integrations/test_ray.py")
    git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert chosen() == ["ray"]
    commit("sandbox/report/style.css")
    commit("LICENSE")
    assert chosen() == ["browser"]
    assert chosen("HEAD~3") == ["ray", "browser"]
    assert chosen("HEAD^") == []
    with pytest.raises(subprocess.CalledProcessError):
        chosen("no-such-commit")
