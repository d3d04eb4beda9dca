import pytest
from hypothesis import given, settings
from hypothesis import strategies as st


@pytest.fixture
def phone(device):
    return device("maps", "settings")


def ids(found):
    return [place["id"] for place in found["items"]]


def test_places_come_nearest_first(phone):
    assert ids(phone.search_places(query="Pharmacy")) == ["pl23", "pl68", "pl14"]
    assert ids(phone.search_places(query="pharmacy", near="home")) == ["pl68", "pl14", "pl23"]


@pytest.mark.parametrize(
    ("query", "at", "found"),
    [
        ("pharmacy", "2031-03-04T19:00", ["pl68", "pl14"]),
        ("verde", "2031-03-05T00:30", ["pl82"]),
        ("verde", "2031-03-05T01:00", []),
        ("osteria", "2031-03-10T19:00", []),
        ("golden lotus", "2031-03-04T15:00", []),
        ("golden lotus", "2031-03-04T17:00", ["pl25"]),
    ],
)
def test_opening_hours_know_breaks_midnight_and_closing_days(phone, query, at, found):
    assert ids(phone.search_places(query=query, open_at=at)) == found


@pytest.mark.parametrize(
    "name",
    ["pl46", "osteria verde", "215 Quince Avenue", "Osteria Verde, 215 Quince Avenue, Portland, OR", "215 Quince Ave"],
)
def test_a_place_answers_to_its_id_name_and_address(phone, name):
    assert phone.save_place(place=name, label="dinner")["id"] == "pl46"


def test_a_name_that_fits_several_places_or_none_is_refused(phone):
    assert "pl68" in phone.refused("get_route", destination="Marigold Pharmacy")
    assert "No place" in phone.refused("get_route", destination="8 Alder Court")


def test_a_route_depends_on_the_mode_and_the_hour(phone):
    assert phone.get_route(destination="home")["arrive_at"] == "2031-03-04T11:53:00"
    assert phone.get_route(destination="home", arrive_by="2031-03-04T17:30")["leave_at"] == "2031-03-04T17:11:00"
    assert phone.get_route(destination="home", mode="walk")["minutes"] == 66
    assert "up to 50 km" in phone.refused("get_route", destination="Hotel Cormorant", mode="walk")


def test_only_what_starts_from_here_needs_location(phone):
    phone.set_location_services(on=False)
    assert "Location" in phone.refused("start_navigation", destination="home")
    assert phone.get_route(origin="work", destination="home")["km"] == 5.5


def test_navigation_runs_until_stopped(phone):
    phone.start_navigation(destination="gym", mode="bike")
    here = phone.get_current_location()
    assert (here["name"], here["navigating"]["id"], here["navigating"]["mode"]) == ("Larkspur Labs", "pl39", "bike")
    phone.stop_navigation()
    assert "not running" in phone.refused("stop_navigation")


def test_moving_a_label_equals_removing_and_saving_it(phone):
    other = phone.fork()
    phone.save_place(place="Ironwood Climbing", label=" Gym")
    other.remove_saved_place(label="GYM")
    other.save_place(place="pl86", label="gym")
    assert phone.world.changes() == other.world.changes() != []


def test_every_contacts_address_is_on_the_map(device):
    world = device("maps", "contacts").world
    addresses = [contact.address for contact in world.app("contacts").contacts if contact.address]
    assert addresses
    assert all(address.startswith(world.app("maps").resolve(address).address) for address in addresses)


@settings(max_examples=20, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.sampled_from(["gym", "Gym ", "spot"]), st.sampled_from(["pl86", "pl57", "pl31", None]))))
def test_a_label_always_leads_to_the_place_last_saved(device, steps):
    phone, expected = device("maps"), {"home": "pl17", "work": "pl62", "gym": "pl39", "choir": "pl90"}
    for label, place in steps:
        if place:
            phone.save_place(place=place, label=label)
            expected[label.strip().lower()] = place
        elif expected.pop(label.strip().lower(), None):
            phone.remove_saved_place(label=label)
        else:
            phone.refused("remove_saved_place", label=label)
    assert {row["label"]: row["id"] for row in phone.list_saved_places()["items"]} == expected
