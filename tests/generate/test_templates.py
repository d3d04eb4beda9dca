import json
import pickle

import pytest

import sandbox
from sandbox.cli import execute
from sandbox.generate.catalog import find_templates

PLUGIN = """
from sandbox import App, Id, Row, Table, tool
from sandbox.generate.template import Request, template

class Plant(Row):
    id: Id
    name: str
    ml: int = 0

class Garden(App):
    plants: Table[Plant]

    @tool(read_only=True)
    def list_plants(self) -> list[Plant]:
        '''List every plant.'''
        return list(self.plants)

    @tool
    def water(self, plant_id: str, ml: int) -> Plant:
        '''Water a plant.'''
        return self.plants.update(self.plants.require(plant_id).id, ml=ml)

@template("garden")
def water(s):
    names = ["fern", "cactus"]
    for name in names:
        s.plant("garden.plants", name=name)
    s.slot("plant", names, "Which plant?")
    s.slot("ml", range(51, 500), "How much?")

    def gold(plant, ml):
        s.call("water", plant_id=s.call("list_plants").one(name=plant)["id"], ml=ml)

    return Request(["Water [the {plant}|a plant][ with {ml} ml]"], gold)
"""


@pytest.fixture
def plugin(tmp_path):
    def written(old="", new=""):
        assert old in PLUGIN
        path = tmp_path / "garden.py"
        path.write_text(PLUGIN.replace(old, new) if old else PLUGIN)
        return path

    return written


def bugs_in(template, count):
    stream = sandbox.load(f"generated/{template.split}?template={template.name}")
    return [each for index in range(count) for each in stream.composed(index)[1] if each.fault]


def test_every_built_in_template_makes_an_episode_without_a_bug():
    assert len(find_templates()) >= 60
    assert [bug for template in find_templates() for bug in bugs_in(template, 1)] == []


@pytest.mark.soak
@pytest.mark.parametrize("template", find_templates(), ids=lambda template: template.name)
def test_a_built_in_template_has_no_rare_bug(template):
    assert bugs_in(template, 30) == []


def test_a_plugin_brings_its_templates_to_a_stream_that_pickles(plugin):
    stream = sandbox.load("generated/train?app=garden&pattern=mQmA", apps=[plugin()])
    episode = pickle.loads(pickle.dumps(stream))[0]
    assert "garden.water" in episode.spec.templates
    assert sorted(row["name"] for row in episode.spec.world["garden"]["plants"]) == ["cactus", "fern"]
    assert stream.find(episode.id).document.data == episode.document.data


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("ml=ml)\n\n    return", "ml=7777)\n\n    return", "7777, which the agent cannot know"),
        ("[ with {ml} ml]", "", "must hold exactly the slots plant, ml"),
        ('s.call("water"', 's.call("watr"', "none of the apps offers"),
        ('["id"]', '["name"]', "There is no plant"),
        ('["id"]', '["key"]', "KeyError"),
        ('["fern", "cactus"]\n', '["fern", "fern"]\n', "fits several rows"),
    ],
)
def test_a_template_that_cannot_work_says_why(plugin, monkeypatch, old, new, cause):
    monkeypatch.setattr("sandbox.generate.composer._ATTEMPTS", 10)
    stream = sandbox.load("generated/train?template=garden.water&pattern=imperfect", apps=[plugin(old, new)])
    with pytest.raises(sandbox.InputError, match=f"garden.water: .*{cause}"):
        stream[0]


def test_a_bug_that_only_sometimes_shows_is_reported(plugin, tmp_path, capsys):
    path = plugin("ml=ml)\n\n    return", "ml=ml if ml.value % 2 else 7777)\n\n    return")
    flags = ["--plugin", str(path), "--app", "garden", "--count", "8", "--out", str(tmp_path / "out.jsonl"), "--json"]
    assert execute(["generate", *flags]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["template_bugs"]["garden.water"] > 0
    assert "a bug in garden.water" in printed.err
