import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sandbox import ToolError


def names(page):
    return [contact["name"] for contact in page["items"]]


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ({"name": "mira"}, ["Mira Chen", "Mira Patel"]),
        ({"query": "landlord"}, ["Tom Alvarez"]),
        ({"query": "(206) 555-0114"}, ["Samir Haddad"]),
        ({"name": "Mira", "query": "larkspur"}, ["Mira Chen"]),
        ({"favorites_only": True}, ["Leila Haddad", "Mira Patel", "Sam Okafor"]),
        ({"query": "()"}, []),
    ],
)
def test_contacts_are_found_by_any_detail(device, search, found):
    assert names(device("contacts").find_contacts(**search)) == found


@pytest.mark.parametrize("who", ["c58", "Sam", "sam okafor", "503-555-0113", "Sam.Okafor@example.com"])
def test_other_apps_name_a_contact_in_any_way(device, who):
    assert device("contacts").world.app("contacts").resolve(who).name == "Sam Okafor"


@pytest.mark.parametrize(
    ("who", "cause"), [("Mira", "Mira Patel.*Mira Chen"), ("Zed", "No contact"), ("", "No contact")]
)
def test_a_name_that_fits_none_or_several_is_refused(device, who, cause):
    with pytest.raises(ToolError, match=cause):
        device("contacts").world.app("contacts").resolve(who)


def test_a_chinese_given_name_finds_its_contact(device):
    phone = device("contacts", data={"contacts": {"contacts": [{"name": "王小明"}, {"name": "李华"}]}})
    assert phone.world.app("contacts").resolve("小明").name == "王小明"


def test_numbers_and_addresses_are_stored_in_one_spelling(device):
    phone = device("contacts")
    added = phone.add_contact(name=" Wren ", phone="(503) 555-0142", email="Wren@Example.net")
    assert (added["name"], added["phone"], added["email"]) == ("Wren", "+15035550142", "wren@example.net")
    assert "Wren" in phone.refused("add_contact", name="Other", phone="1 503 555 0142")
    assert "country code" in phone.refused("add_contact", name="Other", phone="555-0142")


def test_an_update_touches_only_what_it_names(device):
    phone = device("contacts")
    before = phone.find_contacts(name="Grace")["items"][0]
    after = phone.update_contact(contact_id=before["id"], company="Kiln Coffee", clear=["note"])
    assert after == before | {"company": "Kiln Coffee", "note": None}
    assert "not both" in phone.refused("update_contact", contact_id=before["id"], note="x", clear=["note"])
    assert "at least one" in phone.refused("update_contact", contact_id=before["id"])


def test_a_contact_is_favored_blocked_and_deleted(device):
    phone = device("contacts")
    phone.favorite_contact(contact_id="c12")
    assert "Tom Alvarez" in names(phone.find_contacts(favorites_only=True))
    assert phone.block_contact(contact_id="c12")["blocked"]
    phone.delete_contact(contact_id="c12")
    assert names(phone.find_contacts(name="Tom")) == ["Tom Becker"]
    assert "no contact" in phone.refused("delete_contact", contact_id="c12")


NUMBERS = st.sampled_from(["503 555 0111", "+15035550111", "5035550150", "+1 (503) 555-0150"])
IDS = st.sampled_from(["c41", "c17", "contact_13"])
CALLS = st.one_of(
    st.tuples(st.just("add_contact"), st.fixed_dictionaries({"name": st.just("New"), "phone": NUMBERS})),
    st.tuples(st.just("update_contact"), st.fixed_dictionaries({"contact_id": IDS, "phone": NUMBERS})),
    st.tuples(st.just("delete_contact"), st.fixed_dictionaries({"contact_id": IDS})),
)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(CALLS, max_size=10))
def test_a_number_always_leads_to_its_one_contact(device, calls):
    world = device("contacts").world
    for call in calls:
        world.call(*call)
    app = world.app("contacts")
    assert all(app.resolve(contact.phone) == contact for contact in app.contacts if contact.phone)


@pytest.mark.parametrize(("saved", "asked"), [("Pat O'Neil-Ray", "o’neil‑ray"), ("Pat O’Neil", "O'Neil")])
def test_a_name_is_found_whichever_way_its_punctuation_is_set(device, saved, asked):
    phone = device("contacts")
    phone.add_contact(name=saved, phone="+15035550191")
    assert names(phone.find_contacts(name=asked)) == [saved]
    assert phone.world.app("contacts").resolve(asked).name == saved
