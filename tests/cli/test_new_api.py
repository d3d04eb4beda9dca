import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from sandbox.cli import execute


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("name", "app"), [("Plant-Shop", "plant_shop"), ("class", "class"), ("null", "null")])
def test_the_episode_replays_before_installing_and_nothing_is_required(name, app):
    assert execute(["new-api", name]) == 0
    assert execute(["replay", f"{name}/episodes", "--plugin", f"{name}/{app}_api.py"]) == 0
    project = tomllib.loads(Path(name, "pyproject.toml").read_text())["project"]
    assert project["dependencies"] == []
    assert list(project["entry-points"]["sandbox.apis"]) == [app]


def test_the_generated_tests_pass():
    execute(["new-api", "todo"])
    subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd="todo", check=True)


@pytest.mark.install
def test_the_package_installs_and_is_then_found_by_name(tmp_path):
    execute(["new-api", "todo"])
    subprocess.run([sys.executable, "-m", "pip", "install", "--target", "site", "./todo"], check=True)
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    for command in (["replay", "todo/episodes"], ["check-api", "todo"]):
        subprocess.run([sys.executable, "-m", "sandbox", *command], env=environment, check=True)


@pytest.mark.parametrize("name", ["", "2fast", "a b", "../up", "a/b", "café", "a--b", "x" * 41, "notes"])
def test_an_unusable_name_writes_nothing(name, capsys):
    assert execute(["new-api", name]) == 2
    assert ("already installed" if name == "notes" else "cannot name an app") in capsys.readouterr().err
    assert os.listdir() == []


def test_an_existing_folder_is_left_alone(capsys):
    Path("todo").mkdir()
    Path("todo/README.md").write_text("mine")
    assert execute(["new-api", "todo"]) == 2
    assert "already exists" in capsys.readouterr().err
    assert os.listdir("todo") == ["README.md"]
