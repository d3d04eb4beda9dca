import json
import shutil
from pathlib import Path

import pytest

from sandbox.cli import execute
from sandbox.runs import data_version

FILES = {
    "episode.yaml": "{format: 1, id: count, apps: [sql], world: shop, turns: [{user: Sing., restraint: decline}]}",
    "shop/fixture.yaml": "format: 1",
    "shop/sql.yaml": "database: {tables: {stock: stock.csv}}",
    "shop/stock.csv": "name,count\nkettle,2",
    "plugin.py": "import sandbox",
}


@pytest.fixture
def version(capsys):
    def version(*words):
        execute([*words, "--json"])
        return json.loads(capsys.readouterr().out)["data"]

    return version


@pytest.fixture
def own(tmp_path, monkeypatch, version):
    monkeypatch.chdir(tmp_path)
    Path("shop").mkdir()
    for name, text in FILES.items():
        Path(name).write_text(text)
    return lambda: version("replay", "episode.yaml", "--plugin", "plugin.py")


def test_every_command_names_one_version_for_any_part_of_a_suite(version, tmp_path, capsys):
    log = str(tmp_path / "gold.jsonl")
    replayed = version("replay", "core", "--limit", "1", "--out", log)
    assert replayed == version("run", "core", "--agent", "gold", "--limit", "2") == version("score", "core", log)
    execute(["replay", "core", "--limit", "1"])
    assert f"Data version {replayed}" in capsys.readouterr().out


@pytest.mark.parametrize("name", FILES)
def test_the_version_follows_each_file_that_an_episode_is_made_from(own, name):
    before = own()
    Path("notes.txt").write_text("This is no part of the data.")
    assert own() == before
    Path(name).write_text(FILES[name] + ("0" if name.endswith("csv") else " # edited"))
    assert own() != before


@pytest.mark.parametrize("suite", ["core", "generated/test"])
@pytest.mark.parametrize(("package", "pattern"), [("episodes", "templates/*.py"), ("fixtures", "phone/*.yaml")])
def test_the_version_follows_built_in_templates_and_fixtures(version, tmp_path, monkeypatch, suite, package, pattern):
    found = data_version._folder_of
    copy = shutil.copytree(found(f"sandbox.{package}"), tmp_path / package)
    monkeypatch.setattr(data_version, "_folder_of", lambda name: copy if name.endswith(package) else found(name))
    before = version("replay", suite, "--limit", "1")
    max(copy.glob(pattern)).write_text("")
    assert version("replay", suite, "--limit", "1") != before
