import pytest
from hypothesis import given, settings
from hypothesis import strategies as st


@pytest.fixture
def phone(device):
    return device("notes")


def found(phone, **arguments):
    return [note["id"] for note in phone.search_notes(**arguments)["items"]]


def checklist(note):
    return {item["text"]: item["checked"] for item in note["checklist"]}


def test_search_reads_titles_bodies_and_checklists_and_puts_pinned_notes_first(phone):
    assert found(phone, query="LENTIL") == ["nt47", "nt28", "nt63"]
    assert found(phone, query="lentils lemon") == ["nt63"]
    assert found(phone, query="eggs", folder="travel") == ["nt82"]


def test_search_shows_only_the_start_of_a_body(phone):
    assert "4821" not in str(phone.search_notes(query="door codes"))
    assert "4821" in phone.read_note(note_id="nt95")["body"]


def test_a_note_needs_a_folder_that_exists(phone):
    assert "`create_note_folder`" in phone.refused("create_note", title="Plan", folder="Garden")
    phone.create_note_folder(name="Garden")
    assert "already" in phone.refused("create_note_folder", name="garden")
    note = phone.create_note(title="Plan", folder="garden", checklist=["Dig", "dig", "Sow"])
    assert checklist(note) == {"Dig": False, "Sow": False}
    assert {"name": "Garden", "notes": 1} in phone.list_note_folders()


def test_appending_keeps_the_body_and_other_fields(phone):
    before = phone.read_note(note_id="nt63")
    after = phone.update_note(note_id="nt63", append="Freezes well.")
    assert after == before | {"body": before["body"] + "\nFreezes well.", "edited": "2031-03-04T11:40:00"}
    assert phone.update_note(note_id="nt63", body="", folder="Notes")["body"] == ""
    assert "nt63" in found(phone, folder="Notes")
    assert "at most" in phone.refused("update_note", note_id="nt36", append="x" * 50_000)


def test_adding_an_item_that_is_ticked_off_is_the_same_as_unticking_it(phone):
    twin = phone.fork()
    assert not checklist(phone.edit_note_checklist(note_id="nt47", add=["coffee beans"]))["Coffee beans"]
    twin.edit_note_checklist(note_id="nt47", uncheck=["Coffee beans"])
    assert phone.world.changes() == twin.world.changes()


def test_an_unknown_item_is_refused_with_the_items_that_exist(phone):
    assert '"Oat milk"' in phone.refused("edit_note_checklist", note_id="nt47", add=["Tea"], check=["milk"])


def test_a_trashed_note_is_hidden_and_frozen_until_restored(phone):
    phone.trash_note(note_id="nt82")
    assert found(phone, query="cabin") == []
    assert "`restore_note`" in phone.refused("update_note", note_id="nt82", title="Cabin")
    assert phone.restore_note(note_id="nt82")["folder"] == "Travel"
    assert "not in the trash" in phone.refused("restore_note", note_id="nt82")
    assert phone.empty_note_trash() == {"erased": 2}
    assert found(phone, trashed=True) == []


ITEMS = st.lists(st.sampled_from(["Eggs", "eggs", "Tea", "Firelighters"]), max_size=2)
EDITS = st.dictionaries(st.sampled_from(["add", "check", "uncheck", "remove"]), ITEMS, min_size=1)
STEPS = EDITS | st.sampled_from(["trash_note", "restore_note", "empty_note_trash"])


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from(["nt47", "nt82"]), STEPS), max_size=10))
def test_every_item_belongs_to_a_note_and_is_on_it_once(device, steps):
    world = device("notes").world
    for note, step in steps:
        name, arguments = (step, {}) if isinstance(step, str) else ("edit_note_checklist", step)
        world.call(name, {} if name == "empty_note_trash" else {"note_id": note, **arguments})
        app = world.app("notes")
        assert all(item.note_id in app.notes for item in app.items)
        assert len({(item.note_id, item.text.lower()) for item in app.items}) == len(app.items)
