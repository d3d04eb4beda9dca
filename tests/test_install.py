"""The README's first command, as people meet it: from a wheel and from git, outside the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
pytestmark = pytest.mark.install


def run(*command, cwd):
    done = subprocess.run([str(part) for part in command], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


def test_it_replays_core_from_a_wheel_and_from_git_beside_other_folders_of_the_same_names(tmp_path):
    source, home, programs = tmp_path / "source", tmp_path / "home", tmp_path / "venv/bin"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__"))
    run("git", "init", "-q", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "Copy", cwd=source)
    for folder in ("apis", "fixtures", "episodes"):
        (home / folder).mkdir(parents=True)
        (home / folder / "__init__.py").write_text("raise RuntimeError('the wrong package')")
    run(sys.executable, "-m", "venv", programs.parent, cwd=home)
    run(programs / "pip", "wheel", "--no-deps", source, cwd=tmp_path)
    for package in (next(tmp_path.glob("*.whl")), f"git+{source.as_uri()}"):
        run(programs / "pip", "uninstall", "-y", "toolcall-sandbox", cwd=home)
        run(programs / "pip", "install", package, cwd=home)
        for folder in (home, source):
            assert " passed" in run(programs / "python", "-m", "sandbox", "replay", "core", cwd=folder)
        assert "3 of 3 passed" in run(programs / "sandbox", "replay", "generated/test", "--limit", "3", cwd=home)
        assert len(list(programs.parent.glob("lib/*/site-packages/sandbox/py.typed"))) == 1
