import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sandbox import InputError


@pytest.fixture
def phone(device):
    return device("home", "settings")


def state(phone, **arguments):
    return {each["id"]: each for each in phone.list_home_devices(**arguments)["items"]}


def test_devices_are_listed_by_room_and_kind_without_pins(phone):
    assert set(state(phone, room="living", kind="light")) == {"lt27", "lt64"}
    assert "4821" not in str(state(phone))
    assert "Bedroom, Hall" in phone.refused("list_home_devices", room="Attic")


def test_nothing_is_reached_without_a_connection(phone):
    phone.set_airplane_mode(on=True)
    assert "airplane" in phone.refused("switch_plug", plug_id="pg21", on=False)
    phone.set_airplane_mode(on=False)
    assert not phone.switch_plug(plug_id="pg21", on=False)["on"]


def test_dimming_switches_a_light_on_and_dimming_to_nothing_is_switching_off(phone):
    assert phone.set_lights(light_ids=["lt64"], brightness=30)[0]["on"]
    twin = phone.fork()
    phone.set_lights(light_ids=["lt64", "lt52"], brightness=0)
    twin.set_lights(light_ids=["lt64", "lt52"], on=False)
    assert phone.world.changes() == twin.world.changes()


@pytest.mark.parametrize(
    ("light", "change", "cause"),
    [("lt43", {"on": True}, "offline"), ("lt52", {"brightness": 50}, "dimmed"), ("lt27", {"color": "red"}, "colour")],
)
def test_one_light_that_cannot_obey_leaves_them_all_as_they_were(phone, light, change, cause):
    assert cause in phone.refused("set_lights", light_ids=["lt64", light], **change)


def test_a_thermostat_takes_targets_in_its_own_unit_while_it_is_on(phone):
    assert "°F" in phone.refused("set_thermostat", thermostat_id="th34", target=21)
    phone.set_thermostat(thermostat_id="th34", mode="off")
    assert "`mode`" in phone.refused("set_thermostat", thermostat_id="th34", target=70)
    assert phone.set_thermostat(thermostat_id="th34", target=69.8, mode="heat")["target"] == 70


def test_unlocking_needs_that_locks_pin_and_stays_on_record(phone):
    assert "PIN" in phone.refused("unlock_door", lock_id="lk46", pin="7305")
    assert not phone.unlock_door(lock_id="lk46", pin=4821)["locked"]
    assert phone.lock_door(lock_id="lk46")["locked"]
    assert [change.shape.name for change in phone.world.changes()] == ["home.unlockings"]


def test_an_open_door_is_locked_neither_directly_nor_by_a_scene(device):
    lock = {"id": "k", "name": "Gate", "room": "Yard", "pin": "1", "locked": False, "door_open": True}
    phone = device("home", data={"home": {"locks": [lock]}})
    assert "open" in phone.refused("lock_door", lock_id="k")
    scene = phone.save_home_scene(name="Shut", device_ids=["k"])
    assert phone.run_home_scene(scene_id=scene["id"])["skipped"] == [{"device": "Gate (Yard)", "reason": "door open"}]


def test_a_scene_skips_offline_devices_and_sets_the_rest(phone):
    assert phone.run_home_scene(scene_id="sc70")["skipped"] == [
        {"device": "Porch light (Outside)", "reason": "offline"}
    ]
    devices = state(phone)
    assert (devices["lk83"]["locked"], devices["th34"]["target"], devices["lt43"]["on"]) == (True, 60, False)


def test_saving_a_scene_under_its_name_replaces_it(phone):
    phone.save_home_scene(name="movie NIGHT", device_ids=["pg77"])
    phone.delete_home_scene(scene_id="sc48")
    scenes = phone.list_home_scenes()["items"]
    assert [(scene["name"], len(scene["steps"])) for scene in scenes] == [("Good night", 6), ("Movie night", 1)]


@pytest.mark.parametrize(("step", "cause"), [({"device_id": "x"}, "no device"), ({"target": 9}, "does not have")])
def test_a_scene_that_could_not_run_is_bad_input(device, step, cause):
    plugs, scenes = [{"id": "p", "name": "Fan", "room": "Den"}], [{"name": "S", "steps": [{"device_id": "p"} | step]}]
    with pytest.raises(InputError, match=cause):
        device("home", data={"home": {"plugs": plugs, "scenes": scenes}})


DEVICES = st.lists(st.sampled_from(["lt43", "lt64", "lt52", "lk46", "lk83"]), min_size=1, max_size=3)
CALLS = st.one_of(
    st.builds(lambda ids, level: ("set_lights", {"light_ids": ids, "brightness": level}), DEVICES, st.integers(0, 100)),
    DEVICES.map(lambda ids: ("save_home_scene", {"name": "Good night", "device_ids": ids})),
    st.sampled_from(["lk46", "lk83"]).map(lambda lock: ("lock_door", {"lock_id": lock})),
    st.just(("run_home_scene", {"scene_id": "sc70"})),
)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(CALLS, max_size=8))
def test_no_door_opens_without_a_pin_and_no_offline_device_changes(device, calls):
    phone = device("home")
    before = state(phone)
    for name, arguments in calls:
        phone.world.call(name, arguments)
        after = state(phone)
        assert after["lt43"] == before["lt43"]
        assert all(after[lock]["locked"] >= before[lock]["locked"] for lock in ("lk46", "lk83"))
        before = after
