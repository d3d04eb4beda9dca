import pytest
from hypothesis import given
from hypothesis import strategies as st

from sandbox import InputError
from sandbox.fixtures.fake import fake_world


def texts(result):
    return [item["text"] for item in result["items"]]


def test_search_puts_the_best_match_first_and_leaves_core_memory_out(device):
    memory = device("memory")
    found = memory.search_archival_memory(query="Which lockers do I have for climbing?")
    assert [item["id"] for item in found["items"]] == ["a72", "a38"]
    assert memory.search_archival_memory(query="coffee")["total"] == 0
    assert memory.search_archival_memory()["total"] == 8


@pytest.mark.parametrize(("query", "found"), [("车位", 0), ("CAFE", 1), ("21", 2), ("allergies", 3)])
def test_search_reads_chinese_accents_whole_numbers_and_word_endings(device, query, found):
    memory, saved = (
        device("memory", data={}),
        ["王芳的车位是214号。", "Meet at the café", "Gate 21", "Allergic to figs"],
    )
    for text in saved:
        memory.add_archival_memory(text=text)
    assert texts(memory.search_archival_memory(query=query)) == [saved[found]]


def test_full_core_memory_says_how_to_make_room(device):
    memory = device("memory")
    assert "at most 300" in memory.refused("add_core_memory", text="x" * 301)
    memory.add_core_memory(text="Cycles to work.")
    assert "`move_memory`" in memory.refused("add_core_memory", text="Sings alto.")
    memory.move_memory(memory_id="k29")
    memory.add_core_memory(text="Sings alto.")
    assert texts(memory.search_archival_memory(query="tea")) == ["Noor's usual tea is jasmine."]
    assert "no room" in memory.refused("move_memory", memory_id="a72")


def test_replacing_leaves_the_same_state_as_deleting_and_adding(device):
    one, other = device("memory"), device("memory")
    one.replace_memory(memory_id="k83", text="Drinks cortados.")
    other.delete_memory(memory_id="k83")
    other.add_core_memory(text="Drinks cortados.")
    assert one.world.changes() == other.world.changes()
    assert "no entry" in one.refused("delete_memory", memory_id="k83")


@pytest.mark.parametrize(
    "data",
    [{"core": [{"text": "x" * 301}]}, {"core": [{"id": "m", "text": "a"}], "archival": [{"id": "m", "text": "b"}]}],
)
def test_a_fixture_that_breaks_the_rules_is_refused(device, data):
    with pytest.raises(InputError, match="core"):
        device("memory", data={"memory": data})


@pytest.mark.parametrize("locale", ["en_US", "zh_CN"])
@pytest.mark.parametrize("size", [1, 600])
def test_fake_entries_are_found_by_their_own_words(device, locale, size):
    data = fake_world(["memory"], size=size, locale=locale)
    entry = data["memory"]["archival"][-1]
    assert device("memory", data=data).search_archival_memory(query=entry["text"])["items"][0]["id"] == entry["id"]


TOOLS = st.sampled_from(["add_core_memory", "add_archival_memory", "replace_memory", "move_memory", "delete_memory"])


@given(st.lists(st.tuples(TOOLS, st.integers(0, 9), st.text("ab ", max_size=5)), max_size=20))
def test_limits_hold_and_only_deleting_loses_an_entry(device, calls):
    capacity = {"core_entries": 2, "core_characters": 2, "archival_entries": 3}
    memory, ids, count = device("memory", data={"memory": {"capacity": capacity}}), ["none"], 0
    for tool, index, text in calls:
        arguments = {} if tool.startswith("add") else {"memory_id": ids[index % len(ids)]}
        result = memory.world.call(tool, arguments | ({"text": text} if tool.startswith(("add", "replace")) else {}))
        count += 0 if result.error else tool.startswith("add") - tool.startswith("delete")
        core, archival = memory.read_core_memory(), memory.search_archival_memory()
        ids = [item["id"] for item in core["items"] + archival["items"]] or ["none"]
        assert len(set(texts(core))) + len(set(texts(archival))) == count
        assert core["free_entries"] >= 0
        assert archival["total"] <= 3
        assert all(0 < len(text) <= 2 for text in texts(core))
