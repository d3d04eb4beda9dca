"""Fixtures: all that they hold is read or warned of, episodes share it, and an edit is seen."""

import gzip
import json
import sqlite3
import tracemalloc
from contextlib import closing
from pathlib import Path

import pytest

import sandbox

pytestmark = pytest.mark.filterwarnings("error")
ANN = "contacts: [{id: c1, name: Ann, phone: '+15035550101'}]"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("world").mkdir()
    Path("world/fixture.yaml").write_text("format: 1")


def episode(world, app="contacts", name="e", **more):
    return json.dumps({"format": 1, "id": name, "apps": [app], "world": world, "turns": [{"user": "Hi"}], **more})


def start(world, app="contacts", **more):
    Path("e.json").write_text(episode(world, app, **more))
    env = sandbox.make("e.json")
    env.reset(seed=0)
    return env


def call(env, tool, **arguments):
    return json.loads(env.step({"name": tool, "arguments": arguments})[0]["messages"][0]["content"])


def names(world):
    return [row.name for row in start(world).world["contacts"].contacts]


def people(count):
    Path("people.csv").write_text("id,name,phone\n" + "".join(f"c{n},Name {n},+1503{n:07}\n" for n in range(count)))
    Path("people.yaml").write_text("format: 1\ncontacts: {contacts: people.csv}")


@pytest.mark.parametrize("name", ["contacts.yml", "contacts.json", "contacts.yaml.gz"])
def test_an_apps_file_may_be_of_any_kind_that_is_read(name):
    data = json.dumps({"contacts": [{"id": "c1", "name": "Ann", "phone": "+15035550101"}]}).encode()
    Path("world", name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    assert names("world") == ["Ann"]


@pytest.mark.parametrize(
    ("name", "text", "world", "warning"),
    [
        ("a.yaml", f"format: 1\nContacts:\n  {ANN}", "a.yaml", r'a\.yaml:2: "Contacts" is no app.* "contacts"\?'),
        ("a.yaml", "format: 1\nworld: phone", "a.yaml", '"world" is no app'),
        ("world/fixture.yaml", f"format: 1\ncontacts:\n  {ANN}", "world", "each app has a file of its own"),
        ("world/contact.yaml", ANN, "world", r'contact\.yaml is left out.* "contacts"\?'),
        ("world/contacts.csv", "id,name\nc1,Ann", "world", r"contacts\.csv is left out"),
    ],
)
def test_what_no_app_reads_is_warned_of(name, text, world, warning):
    Path(name).write_text(text)
    with pytest.warns(UserWarning, match=warning):
        assert names(world) == []


def test_other_apps_data_anchors_and_named_files_bring_no_warning():
    Path("a.yaml").write_text(f"format: 1\n_shared: &x {{{ANN}}}\ncontacts: *x\nnotes: {{}}")
    assert names("a.yaml") == ["Ann"]
    Path("world/sql.yaml").write_text("database: [contacts.json, t.csv]")
    Path("world/contacts.json").write_text('[{"a": 1}]')
    Path("world/t.csv").write_text("a\n1\n")
    assert names("world") == []


def test_a_suite_folder_holds_every_kind_of_file_and_warns_of_what_it_leaves_out():
    Path("suite").mkdir()
    Path("suite/a.ndjson").write_text(episode(None, name="a"))
    Path("suite/b.jsonl.gz").write_bytes(gzip.compress(episode(None, name="b").encode()))
    assert [each.id for each in sandbox.load("suite")] == ["a", "b"]
    Path("suite/c.yaml").write_text("ID: c\nApps: [contacts]\nTurns: [user: Hi]")
    with pytest.warns(UserWarning, match=r"c\.yaml:1: this is not read as an episode"):
        assert len(sandbox.load("suite")) == 2


@pytest.mark.parametrize(
    "world",
    ["people.yaml", {"contacts": {"contacts": {"csv": "people.csv"}}}, ["people.yaml", {"contacts": {"contacts": []}}]],
)
def test_a_new_env_sees_an_edited_csv(world):
    people(2)
    assert names(world) == ["Name 0", "Name 1"]
    Path("people.csv").write_text(Path("people.csv").read_text().replace("Name 1", "Mane 1"))
    assert names(world) == ["Name 0", "Mane 1"]


def test_a_new_env_sees_an_edited_database_or_a_file_that_was_missing():
    Path("world/sql.yaml").write_text("database: [shop, {tables: {u: {csv: u.csv}}}]")
    with closing(sqlite3.connect("world/shop", isolation_level=None)) as connection:
        connection.execute("CREATE TABLE t (a)")
        with pytest.raises(sandbox.InputError, match="no such file"):
            start("world", "sql")
        for count in (1, 2):
            Path("world/u.csv").write_text("a\n" + "7\n" * count)
            assert call(start("world", "sql"), "describe_table", table="u")["row_count"] == count
        connection.execute("INSERT INTO t VALUES (1)")
        assert call(start("world", "sql"), "describe_table", table="t")["row_count"] == 1


@pytest.mark.parametrize("count", [3, 300])
def test_a_layer_changes_and_adds_rows_for_its_own_episode_alone(count):
    people(count)
    layer = [{"id": "c1", "name": "Bo"}, {"name": "Zed", "phone": "+15035550100"}]
    env = start(["people.yaml", {"contacts": {"contacts": layer}}])
    rows = list(env.world["contacts"].contacts)
    assert (rows[1].name, rows[1].phone, rows[-1].id) == ("Bo", "+15030000001", f"contact_{count + 1}")
    assert (len(rows), list(env.changes())) == (count + 1, [])
    assert call(env, "add_contact", name="New", phone="+15035550102")["id"] == f"contact_{count + 2}"
    call(env, "delete_contact", contact_id="c1")
    assert [change.before and change.before["name"] for change in env.changes() if not change.after] == ["Bo"]
    assert names("people.yaml")[1] == "Name 1"


@pytest.mark.parametrize("layered", [False, True])
def test_episodes_share_a_large_table(layered):
    people(3000)

    def load():
        own = [["people.yaml", {"contacts": {"contacts": [{"id": f"c{n}", "name": "Bo"}]}}] for n in range(10)]
        worlds = own if layered else [{"contacts": {"contacts": "people.csv"}}] * 10
        Path("e.jsonl").write_text("\n".join(episode(world, name=f"e{n}") for n, world in enumerate(worlds)))
        return sandbox.load("e.jsonl")

    load()
    tracemalloc.start()
    episodes = load()
    used = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert used / len(episodes) < 40_000


def test_a_zone_is_spelled_the_same_on_any_disk():
    env = start(None, "calendar", timezone="america/lima")
    assert "(America/Lima)" in env.conversation()["messages"][0]["content"]
    event = call(env, "create_event", title="Call", start="2031-03-05T10:00", timezone="Europe/berlin")
    assert event["start"] == "2031-03-05T04:00:00"
