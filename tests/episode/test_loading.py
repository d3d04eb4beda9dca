import json
import pickle

import pytest

import sandbox
from sandbox.reading import read_documents


@pytest.fixture
def replay(tmp_path, samples, command):
    def run(name="e.yaml"):
        return command("replay", tmp_path / name, "--plugin", samples / "garden.py")

    return run


@pytest.fixture
def episode(samples):
    return next(read_documents(samples / "format-1/episode.yaml")).data


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        (
            "water_plant",
            "water_plnat",
            12,
            'turn 1 calls "water_plnat", which no app offers. Did you mean "water_plant"?',
        ),
        ("plants.0.id", "plants.7.id", 12, 'there is no "7": the result at that point is a list of 2'),
        ("$ref: plants", "$ref: plant", 12, 'no earlier result is named "plant". Did you mean "plants"?'),
        ("$ref", "$rf", 12, 'unknown form "$rf"'),
        ("{$ref: plants.0.id}", "p9", 12, "which fails: There is no plant p9."),
        ("as: plants", "as: plants, fails: true", 11, "to fail, and it succeeds"),
        ("with: {name: Mint}", "wiht: {name: Mint}", 16, 'turn 2 has an unknown key "wiht". Did you mean "with"?'),
        ("{name: Mint}", "{nam: Mint}", 16, "`name` is required"),
        ("{name: Mint}", "{name: {$text: Mint, has: [sage]}}", 16, "breaks its own rule"),
        ("{name: Mint}", "{name: {$slot: herb}}", 16, "does not withhold"),
        ("[garden]", "[gardn]", 3, 'there is no app "gardn". Did you mean "garden"?'),
        ("  garden:", "  gardn:", 6, 'Did you mean "garden"?'),
        ("    plants:", "    plant:", 7, 'garden has no "plant"'),
        ("name: Cactus", "nme: Cactus", 7, 'no field "nme"'),
        ("format: 1", "format: 2", 1, "reads format 1"),
        ("format: 1\n", "", 1, 'needs the key "format"'),
        ("2031-03-04T11:40", "tomorrow", 4, 'bad "now"'),
        ("now:", "timezone: Mars/Base\nnow:", 4, "is no time zone"),
        ("now:", "hide: [dig]\nnow:", 4, 'hide names "dig"'),
        ("  - user: Add", "  - counts: garden.pots\n    user: Add", 13, 'counts "garden.pots"'),
        ("  - user: Add", "  - restraint: ask\n    user: Add", 13, "but its gold writes"),
        ("id: water", "id: [water", 3, ""),
    ],
)
def test_a_wrong_episode_gets_its_file_line_and_cause(tmp_path, samples, replay, old, new, line, cause):
    (tmp_path / "e.yaml").write_text((samples / "format-1/episode.yaml").read_text().replace(old, new))
    status, output, errors = replay()
    assert (status, output) == (2, "")
    assert errors.startswith(f"error: {tmp_path / 'e.yaml'}:{line}: ")
    assert cause in errors


def test_json_lists_lines_and_folders_hold_the_same_episodes(tmp_path, samples, episode):
    (tmp_path / "a.json").write_text(json.dumps([episode | {"id": "a"}, episode | {"id": "b"}], indent=2))
    (tmp_path / "b.jsonl").write_text(json.dumps(episode | {"id": "c", "world": "bed"}))
    (tmp_path / "bed.yaml").write_text(json.dumps({"format": 1, **episode["world"]}))
    assert [each.id for each in sandbox.load(tmp_path, apps=[samples / "garden.py"])] == ["a", "b", "c"]


def test_an_id_used_twice_names_both_places(tmp_path, episode, replay):
    (tmp_path / "e.jsonl").write_text(f"{json.dumps(episode)}\n\n{json.dumps(episode)}\n")
    assert f'e.jsonl:3: the id "water-the-fern" is also at {tmp_path}/e.jsonl:1' in replay("e.jsonl")[2]


def test_a_fault_in_a_fixture_is_placed_in_the_fixture(tmp_path, episode, replay):
    (tmp_path / "e.json").write_text(json.dumps(episode | {"world": "bed.yaml"}))
    (tmp_path / "bed.yaml").write_text("format: 1\ngarden:\n  plants:\n    - {id: p1, name: Fern}\n    - {id: p2}\n")
    assert 'bed.yaml:5: a row of garden.plants needs the field "name"' in replay("e.json")[2]


def test_later_layers_add_rows_and_change_them(tmp_path, samples, episode):
    more = {"garden": {"plants": [{"id": "p2", "watered": True}, {"name": "Ivy"}]}}
    (tmp_path / "e.json").write_text(
        json.dumps(episode | {"world": [str(samples / "format-1/fixture.yaml"), more], "now": None})
    )
    env = sandbox.make(tmp_path / "e.json", apps=[samples / "garden.py"])
    assert "2031-06-01 08:00 (Europe/Lisbon)" in env.reset()[0]["messages"][0]["content"]
    plants = json.loads(env.step({"name": "list_plants", "arguments": {}})[0]["messages"][0]["content"])
    assert [(plant["name"], plant["watered"]) for plant in plants] == [
        ("Fern", False),
        ("Cactus", True),
        ("Ivy", False),
    ]


def test_loading_proves_gold(tmp_path, samples, episode):
    (tmp_path / "e.json").write_text(json.dumps(episode | {"world": None}))
    with pytest.raises(sandbox.InputError, match="turn 1 refers to"):
        sandbox.load(tmp_path / "e.json", apps=[samples / "garden.py"])


def test_the_clock_moves_between_turns_and_the_agent_is_told(desk):
    env = desk("- {user: Hi.}\n- {user: Back., after: 1d 2h}")
    assert env.step("Hello.")[0]["messages"] == [
        {"role": "user", "content": "[It is Wednesday, 2031-03-05 11:00 (UTC).]\nBack."}
    ]


def test_core_covers_every_app_that_has_no_policy_with_long_and_cross_app_episodes(command):
    core = sandbox.load("core")
    apps = {tool["app"] for tool in json.loads(command("tools", "--json")[1])["tools"]}
    apps -= {"support", "bank", "staff"}  # these are the expert suite's
    assert len(core) >= 60
    assert min(sum(app in each.spec.apps for each in core) for app in apps) >= 3
    long = [each for each in core if len(each.spec.turns) >= 3 and any(turn.facts for turn in each.script.chain)]
    tools = [(each.script.origin.tools, [gold.call for turn in each.spec.turns for gold in turn.gold]) for each in core]
    crossing = [called for owners, called in tools if len({owners[name][0] for name in called}) > 1]
    assert (2 * len(long) >= len(core), 3 * len(crossing) >= len(core)) == (True, True)


def test_an_unpickled_episode_finds_its_fixture_from_any_folder(tmp_path, samples, episode, monkeypatch):
    (tmp_path / "bed.yaml").write_text(json.dumps(episode["world"]))
    (tmp_path / "e.json").write_text(json.dumps(episode | {"world": "bed.yaml"}))
    monkeypatch.chdir(tmp_path)
    env = sandbox.make("e.json", apps=[samples / "garden.py"])
    env.reset()
    monkeypatch.chdir(samples)
    assert (
        "Cactus"
        in pickle.loads(pickle.dumps(env)).step({"name": "list_plants", "arguments": {}})[0]["messages"][0]["content"]
    )
