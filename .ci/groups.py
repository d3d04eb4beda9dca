"""Runs the groups in groups.toml whose files changed, or with --all every one. Needs uv, and the repository as cwd."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

GROUPS = tomllib.loads(Path(__file__).with_name("groups.toml").read_text(encoding="utf-8"))


def git(*arguments):
    return subprocess.run(["git", *arguments], capture_output=True, text=True).stdout.strip()


def base():
    """The commit that a change is measured from, or "" in a repository with no history."""
    if named := os.environ.get("CI_BASE"):
        return git("rev-parse", "--verify", "-q", f"{named}^{{commit}}") or sys.exit(f"CI_BASE is no commit: {named}")
    fork = git("merge-base", "HEAD", "origin/main")
    return fork if fork and fork != git("rev-parse", "HEAD") else git("rev-parse", "--verify", "-q", "HEAD^")


def changed():
    since = base()
    return [
        name
        for name, group in GROUPS.items()
        if not since or git("diff", "--name-only", since, "--", *group["tests"], *group["paths"])
    ]


def commands(name, venv):
    group, python = GROUPS[name], f"{venv}/bin/python"
    if "program" in group and not shutil.which(group["program"]):
        yield ["apt-get", "update", "-q"]
        yield ["apt-get", "install", "-y", "-q", group["program"]]
    yield [sys.executable, "-m", "venv", venv]
    if "pip" in group:  # unlike uv, pip follows the machine's own settings, which can choose a CPU build of torch
        yield [python, "-m", "pip", "install", "-q", *group["pip"]]
    yield ["uv", "pip", "install", "-q", "--python", python, f".[{','.join(group['extras'])}]", *group.get("pip", [])]
    yield [f"{venv}/bin/pytest", "-m", name, *group["tests"]]


def passes(name):
    print(f"== Group: {name}", flush=True)
    with tempfile.TemporaryDirectory() as venv:
        environment = os.environ | {"PATH": f"{venv}/bin{os.pathsep}{os.environ['PATH']}", "VIRTUAL_ENV": venv}
        return all(subprocess.run(command, env=environment).returncode == 0 for command in commands(name, venv))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="take every group, changed or not")
    parser.add_argument("--list", action="store_true", help="print the groups' names and run nothing")
    options = parser.parse_args()
    names = list(GROUPS) if options.all else changed()
    if options.list:
        print(*names)
    elif failed := [name for name in names if not passes(name)]:
        sys.exit(f"Failed groups: {', '.join(failed)}")
